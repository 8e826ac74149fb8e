/* One line for each alert: fast.log, and the same for syslog without the time and the stars. */
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "output/common/calendar.h"
#include "output/common/names.h"
#include "output/common/rule_texts.h"
#include "output/destinations/destination.h"
#include "output/format.h"

enum {
    RAW_BYTES_SHOWN = 32,
    LONGEST_MESSAGE = 2048
};

struct fast {
    bool brief;
    struct nidsd_calendar calendar;
    struct nidsd_rule_texts rules;
};

static inline void put_text(struct nidsd_json *out, const char *text)
{
    nidsd_json_raw(out, text, strlen(text));
}

static void put_number(struct nidsd_json *out, uint64_t number, const char *after)
{
    nidsd_json_number_value(out, number);
    nidsd_json_drop_comma(out);
    put_text(out, after);
}

static void put_rule_text(struct nidsd_json *out, const char *text)
{
    char printable[LONGEST_MESSAGE];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(text));
    put_text(out, *text ? printable : "(null)");
}

static void render_rule(const void *options, const struct nidsd_rule_info *rule,
                        struct nidsd_json *out)
{
    const struct fast *fast = options;
    put_text(out, fast->brief ? "[" : "[**] [");
    put_number(out, rule->gid, ":");
    put_number(out, rule->sid, ":");
    put_number(out, rule->rev, "] ");
    put_rule_text(out, rule->message);
    put_text(out, fast->brief ? " [Classification: " : " [**] [Classification: ");
    put_rule_text(out, rule->category);
    put_text(out, "] [Priority: ");
    put_number(out, rule->priority, "] ");
}

static void put_time(struct fast *fast, uint64_t time_ns, struct nidsd_json *out)
{
    struct nidsd_time_text time;
    nidsd_calendar_text(&fast->calendar, time_ns, &time);
    nidsd_json_raw(out, time.month, sizeof(time.month));
    put_text(out, "/");
    nidsd_json_raw(out, time.day, sizeof(time.day));
    put_text(out, "/");
    nidsd_json_raw(out, time.year, sizeof(time.year));
    put_text(out, "-");
    nidsd_json_raw(out, time.clock, sizeof(time.clock));
    put_text(out, "  ");
}

static void put_address(const struct nidsd_tuple *tuple, unsigned side, struct nidsd_json *out)
{
    char text[NIDSD_ADDRESS_TEXT_SIZE];
    nidsd_json_raw(out, text, nidsd_address_text(text, &tuple->addresses[side], tuple->ip_version));
    put_text(out, ":");
}

static void put_tuple(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    const struct nidsd_tuple *tuple = &packet->tuple;
    const char *protocol = nidsd_ip_protocol_name(tuple->protocol);
    put_text(out, "{");
    if (protocol) {
        put_text(out, protocol);
    } else {
        put_text(out, "PROTO:");
        put_number(out, tuple->protocol, "");
    }
    put_text(out, "} ");
    bool icmp = nidsd_packet_is_icmp(packet);
    put_address(tuple, 0, out);
    put_number(out, icmp ? packet->icmp.type : tuple->ports[0], " -> ");
    put_address(tuple, 1, out);
    put_number(out, icmp ? packet->icmp.code : tuple->ports[1], "\n");
}

static void put_raw_packet(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    static const char hex[] = "0123456789ABCDEF";
    struct nidsd_slice bytes = nidsd_slice_first(packet->bytes, RAW_BYTES_SHOWN);
    put_text(out, "[**] [Raw pkt: ");
    for (size_t i = 0; i < bytes.length; i++) {
        const char shown[] = { hex[bytes.data[i] >> 4], hex[bytes.data[i] & 15], ' ' };
        nidsd_json_raw(out, shown, sizeof(shown));
    }
    if (packet->frame && packet->frame->number && !packet->parent) {
        put_text(out, "] [pcap file packet: ");
        put_number(out, packet->frame->number, "");
    }
    put_text(out, "]\n");
}

static bool fast_write(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    struct fast *fast = instance;
    if (!fast->brief)
        put_time(fast, event->time_ns, out);
    enum nidsd_action action = event->alert.action;
    if (event->alert.blocked && event->packet->dropped)
        put_text(out, "[Drop] ");
    else if (nidsd_action_blocks(action))
        put_text(out, "[wDrop] ");
    nidsd_rule_texts_append(&fast->rules, event->alert.rule, out);
    if (event->packet->tuple.ip_version)
        put_tuple(event->packet, out);
    else
        put_raw_packet(event->packet, out);
    return true;
}

static void *fast_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                       struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct fast *fast = calloc(1, sizeof(*fast));
    if (fast)
        fast->brief = strcmp(section->name, nidsd_format_syslog.name) == 0;
    if (fast && nidsd_rule_texts_init(&fast->rules, ruleset, render_rule, fast))
        return fast;
    free(fast);
    nidsd_error_memory(err);
    return NULL;
}

static void fast_close(void *instance)
{
    struct fast *fast = instance;
    nidsd_rule_texts_release(&fast->rules);
    free(fast);
}

const struct nidsd_format nidsd_format_fast = {
    .name = "fast",
    .filename = "fast.log",
    .open = fast_open,
    .write = fast_write,
    .close = fast_close,
};

const struct nidsd_format nidsd_format_syslog = {
    .name = "syslog",
    .destination = &nidsd_destination_syslog,
    .open = fast_open,
    .write = fast_write,
    .close = fast_close,
};
