/* Snort's paragraph for each alert, with the packet's headers. */
#include <netinet/ip_icmp.h>
#include <stdlib.h>

#include "output/snort/text.h"

static void put_ip(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    nidsd_snort_protocol(out, &packet->tuple);
    nidsd_snort_print(out, " TTL:%u TOS:0x%X ID:%u IpLen:%zu DgmLen:%zu%s%s%s\n", packet->ttl,
                      packet->tos, packet->ip_id, packet->ip_header.length,
                      packet->ip_header.length + packet->transport.length,
                      packet->flags & NIDSD_PACKET_RESERVED_BIT ? " RB" : "",
                      packet->flags & NIDSD_PACKET_DONT_FRAGMENT ? " DF" : "",
                      packet->flags & NIDSD_PACKET_MORE_FRAGMENTS ? " MF" : "");
    if (packet->flags & NIDSD_PACKET_FRAGMENT)
        nidsd_snort_print(out, "Frag Offset: 0x%04X   Frag Size: 0x%04zX\n",
                          packet->fragment_offset / 8U, packet->transport.length);
}

static void put_tcp(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    const struct nidsd_tcp_header *tcp = &packet->tcp;
    nidsd_snort_tcp_flags(out, tcp->flags);
    nidsd_snort_print(out, " Seq: 0x%X  Ack: 0x%X  Win: 0x%X  TcpLen: %u", tcp->seq, tcp->ack,
                      tcp->window, packet->transport_header_length);
    if (tcp->flags & NIDSD_TCP_URG)
        nidsd_snort_print(out, "  UrgPtr: 0x%X", tcp->urgent);
    nidsd_snort_print(out, "\n");
}

static void put_icmp(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    const struct nidsd_icmp_header *icmp = &packet->icmp;
    nidsd_snort_print(out, "Type:%u  Code:%u", icmp->type, icmp->code);
    if (icmp->has_id)
        nidsd_snort_print(out, "  ID:%u   Seq:%u", icmp->id, icmp->seq);
    if (packet->tuple.protocol == IPPROTO_ICMP && icmp->type == ICMP_ECHO)
        nidsd_snort_print(out, "  ECHO");
    else if (packet->tuple.protocol == IPPROTO_ICMP && icmp->type == ICMP_ECHOREPLY)
        nidsd_snort_print(out, "  ECHO REPLY");
    nidsd_snort_print(out, "\n");
}

static void put_headers(const struct nidsd_packet *packet, struct nidsd_json *out)
{
    put_ip(packet, out);
    if (nidsd_packet_is(packet, IPPROTO_TCP))
        put_tcp(packet, out);
    else if (nidsd_packet_is(packet, IPPROTO_UDP))
        nidsd_snort_print(out, "Len: %zu\n", packet->payload.length);
    else if (nidsd_packet_is_icmp(packet))
        put_icmp(packet, out);
}

static void put_references(const struct nidsd_rule_info *rule, struct nidsd_json *out)
{
    for (struct nidsd_slice rest = nidsd_slice_text(rule->references); rest.length;) {
        nidsd_snort_print(out, "[Xref => ");
        nidsd_snort_printable(out, nidsd_slice_split(&rest, '\n'));
        nidsd_snort_print(out, rest.length ? "]" : "]\n");
    }
}

static bool write_paragraph(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    nidsd_snort_title(out, event->alert.rule);
    nidsd_snort_print(out, "\n");
    nidsd_snort_class(out, event->alert.rule);
    nidsd_snort_print(out, "\n");
    nidsd_snort_time(out, instance, event->time_ns);
    if (event->packet->tuple.ip_version) {
        nidsd_snort_print(out, " ");
        nidsd_snort_ends(out, event->packet);
    }
    nidsd_snort_print(out, "\n");
    if (nidsd_snort_has_headers(event->packet))
        put_headers(event->packet, out);
    put_references(event->alert.rule, out);
    nidsd_snort_print(out, "\n");
    return true;
}

static const struct nidsd_framing paragraphs = { .record_end = "\n\n", .record_start = "[**] [" };

const struct nidsd_format nidsd_format_snort_full = {
    .name = "alert-full",
    .filename = "alert",
    .framing = &paragraphs,
    .open = nidsd_snort_open,
    .write = write_paragraph,
    .close = free,
};
