/* Snort's one line for each alert, in a file, on standard output or in syslog. */
#include <stdlib.h>

#include "output/destinations/destination.h"
#include "output/snort/text.h"

static void end_line(const struct nidsd_event *event, struct nidsd_json *out)
{
    const struct nidsd_packet *packet = event->packet;
    nidsd_snort_print(out, " ");
    nidsd_snort_class(out, event->alert.rule);
    if (packet->tuple.ip_version) {
        nidsd_snort_print(out, "{");
        nidsd_snort_protocol(out, &packet->tuple);
        nidsd_snort_print(out, "} ");
        nidsd_snort_ends(out, packet);
    }
    nidsd_snort_print(out, "\n");
}

static bool write_line(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    const struct nidsd_packet *packet = event->packet;
    nidsd_snort_time(out, instance, event->time_ns);
    nidsd_snort_print(out, "  ");
    if (nidsd_action_blocks(event->alert.action))
        nidsd_snort_print(out, event->alert.blocked && packet->dropped ? "[Drop] " : "[WDrop] ");
    nidsd_snort_title(out, event->alert.rule);
    end_line(event, out);
    return true;
}

static bool write_message(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    const struct nidsd_rule_info *rule = event->alert.rule;
    nidsd_snort_print(out, "[%u:%u:%u] ", rule->gid, rule->sid, rule->rev);
    nidsd_snort_printable(out, nidsd_slice_text(rule->message));
    end_line(event, out);
    return true;
}

const struct nidsd_format nidsd_format_snort_fast = {
    .name = "alert-fast",
    .filename = "alert",
    .open = nidsd_snort_open,
    .write = write_line,
    .close = free,
};

const struct nidsd_format nidsd_format_snort_console = {
    .name = "alert-console",
    .filename = "stdout",
    .open = nidsd_snort_open,
    .write = write_line,
    .close = free,
};

const struct nidsd_format nidsd_format_snort_syslog = {
    .name = "alert-syslog",
    .destination = &nidsd_destination_syslog,
    .open = nidsd_snort_open,
    .write = write_message,
    .close = free,
};
