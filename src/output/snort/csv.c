/* Snort's 27 default columns for each alert. Each function writes the comma before its columns. */
#include <net/ethernet.h>
#include <stdlib.h>

#include "base/text.h"
#include "output/snort/text.h"

/* An apostrophe keeps a spreadsheet from running the text as a formula. */
static void put_message(const char *message, struct nidsd_json *out)
{
    char printable[NIDSD_SNORT_LONGEST_TEXT];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(message));
    char first = printable[strspn(printable, " ")];
    nidsd_snort_print(out, first && strchr("=+-@", first) ? ",\"'" : ",\"");
    for (const char *letter = printable; *letter; letter++) {
        if (*letter == '"')
            nidsd_json_raw(out, letter, 1);
        nidsd_json_raw(out, letter, 1);
    }
    nidsd_snort_print(out, "\"");
}

static void put_tuple(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    if (!packet->tuple.ip_version) {
        nidsd_snort_print(out, ",,,,,");
        return;
    }
    nidsd_snort_print(out, ",");
    nidsd_snort_protocol(out, &packet->tuple);
    for (unsigned side = 0; side < 2; side++) {
        nidsd_snort_print(out, ",");
        nidsd_snort_address(out, &packet->tuple, side);
        nidsd_snort_print(out, ",");
        if (packet->flags & NIDSD_PACKET_PORTS)
            nidsd_snort_print(out, "%u", packet->tuple.ports[side]);
    }
}

static void put_mac(const uint8_t *mac, struct nidsd_json *out)
{
    for (size_t i = 0; i < ETHER_ADDR_LEN; i++)
        nidsd_snort_print(out, "%c%02X", i ? ':' : ',', mac[i]);
}

static void put_ethernet(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    if (!packet->ethernet) {
        nidsd_snort_print(out, ",,,");
        return;
    }
    put_mac(packet->ethernet + ETHER_ADDR_LEN, out);
    put_mac(packet->ethernet, out);
    nidsd_snort_print(out, ",0x%X", packet->frame->length);
}

static void put_tcp(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    if (!nidsd_snort_has_headers(packet) || !nidsd_packet_is(packet, IPPROTO_TCP)) {
        nidsd_snort_print(out, ",,,,,");
        return;
    }
    nidsd_snort_print(out, ",");
    nidsd_snort_tcp_flags(out, packet->tcp.flags);
    nidsd_snort_print(out, ",0x%X,0x%X,%u,0x%X", packet->tcp.seq, packet->tcp.ack,
                      packet->transport_header_length, packet->tcp.window);
}

static void put_ip(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    if (nidsd_snort_has_headers(packet))
        nidsd_snort_print(out, ",%u,%u,%u,%zu,%zu", packet->ttl, packet->tos, packet->ip_id,
                          packet->ip_header.length + packet->transport.length,
                          packet->ip_header.length);
    else
        nidsd_snort_print(out, ",,,,,");
}

static void put_icmp(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    const struct nidsd_icmp_header *icmp = &packet->icmp;
    if (!nidsd_packet_is_icmp(packet))
        nidsd_snort_print(out, ",,,,");
    else if (icmp->has_id)
        nidsd_snort_print(out, ",%u,%u,%u,%u", icmp->type, icmp->code, icmp->id, icmp->seq);
    else
        nidsd_snort_print(out, ",%u,%u,,", icmp->type, icmp->code);
}

static bool write_row(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    const struct nidsd_rule_info *rule = event->alert.rule;
    nidsd_snort_time(out, instance, event->time_ns);
    nidsd_snort_print(out, " ,%u,%u,%u", rule->gid, rule->sid, rule->rev);
    put_message(rule->message, out);
    put_tuple(event->packet, out);
    put_ethernet(event->packet, out);
    put_tcp(event->packet, out);
    put_ip(event->packet, out);
    put_icmp(event->packet, out);
    nidsd_snort_print(out, "\n");
    return true;
}

const struct nidsd_format nidsd_format_snort_csv = {
    .name = "alert-csv",
    .filename = "alert.csv",
    .open = nidsd_snort_open,
    .write = write_row,
    .close = free,
};
