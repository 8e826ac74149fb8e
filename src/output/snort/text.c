#include "output/snort/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "output/common/names.h"

enum {
    LONGEST_PRINT = 128
};

void nidsd_snort_print(struct nidsd_json *out, const char *format, ...)
{
    char text[LONGEST_PRINT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    nidsd_json_raw(out, text, strlen(text));
}

void nidsd_snort_printable(struct nidsd_json *out, struct nidsd_slice text)
{
    char printable[NIDSD_SNORT_LONGEST_TEXT];
    nidsd_text_printable(printable, sizeof(printable), text);
    nidsd_json_raw(out, printable, strlen(printable));
}

void nidsd_snort_time(struct nidsd_json *out, struct nidsd_calendar *calendar, uint64_t time_ns)
{
    struct nidsd_time_text time;
    nidsd_calendar_text(calendar, time_ns, &time);
    nidsd_snort_print(out, "%.2s/%.2s-%.15s", time.month, time.day, time.clock);
}

void nidsd_snort_address(struct nidsd_json *out, const struct nidsd_tuple *tuple, unsigned side)
{
    char text[NIDSD_ADDRESS_TEXT_SIZE];
    nidsd_json_raw(out, text, nidsd_address_text(text, &tuple->addresses[side], tuple->ip_version));
}

void nidsd_snort_protocol(struct nidsd_json *out, const struct nidsd_tuple *tuple)
{
    const char *name = nidsd_ip_protocol_name(tuple->protocol);
    if (name)
        nidsd_snort_print(out, "%s", name);
    else
        nidsd_snort_print(out, "PROTO:%03u", tuple->protocol);
}

void nidsd_snort_tcp_flags(struct nidsd_json *out, uint8_t flags)
{
    static const char letters[] = "12UAPRSF";
    for (unsigned i = 0; letters[i]; i++)
        nidsd_json_raw(out, flags & NIDSD_TCP_CWR >> i ? &letters[i] : "*", 1);
}

void nidsd_snort_title(struct nidsd_json *out, const struct nidsd_rule_info *rule)
{
    nidsd_snort_print(out, "[**] [%u:%u:%u] ", rule->gid, rule->sid, rule->rev);
    nidsd_snort_printable(out, nidsd_slice_text(rule->message));
    nidsd_snort_print(out, " [**]");
}

void nidsd_snort_class(struct nidsd_json *out, const struct nidsd_rule_info *rule)
{
    if (*rule->category) {
        nidsd_snort_print(out, "[Classification: ");
        nidsd_snort_printable(out, nidsd_slice_text(rule->category));
        nidsd_snort_print(out, "] ");
    }
    nidsd_snort_print(out, "[Priority: %u] ", rule->priority);
}

void nidsd_snort_ends(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    for (unsigned side = 0; side < 2; side++) {
        if (side)
            nidsd_snort_print(out, " -> ");
        nidsd_snort_address(out, &packet->tuple, side);
        if (packet->flags & NIDSD_PACKET_PORTS)
            nidsd_snort_print(out, ":%u", packet->tuple.ports[side]);
    }
}

void *nidsd_snort_open(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
                       struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct nidsd_calendar *calendar = calloc(1, sizeof(*calendar));
    if (!calendar)
        nidsd_error_memory(err);
    return calendar;
}
