/* The "drop" record, written for a packet that is blocked inline. */
#include "decode/decode.h"
#include "output/eve/eve.h"

void nidsd_eve_verdict(const struct nidsd_packet *packet, const char *otherwise,
                       struct nidsd_json *json)
{
    /* Suricata's words for the source and the destination, whichever way the packet goes. */
    static const char *const targets[] = { NULL, "to_client", "to_server", "both" };
    unsigned rejects =
        packet->requests & (NIDSD_REQUEST_REJECT_SOURCE | NIDSD_REQUEST_REJECT_DESTINATION);
    nidsd_json_object(json, "verdict");
    nidsd_eve_word(json, "action", packet->dropped ? "drop" : otherwise);
    if (rejects) {
        nidsd_eve_word(json, "reject-target", targets[rejects]);
        nidsd_json_array(json, "reject");
        nidsd_eve_word(json, NULL,
                       packet->tuple.protocol == IPPROTO_TCP ? "tcp-reset" : "icmp-prohib");
        nidsd_json_end_array(json);
    }
    nidsd_json_end_object(json);
}

static void write_ip(const struct nidsd_packet *packet, struct nidsd_json *json)
{
    enum {
        FLOW_LABEL_MASK = 0xfffff
    };
    size_t length = packet->ip_header.length + packet->transport.length;
    if (packet->tuple.ip_version == 4) {
        nidsd_json_number(json, "len", length);
        nidsd_json_number(json, "tos", packet->tos);
        nidsd_json_number(json, "ttl", packet->ttl);
        nidsd_json_number(json, "ipid", packet->ip_id);
    } else if (packet->ip_header.length >= NIDSD_IPV6_SIZE) {
        const uint8_t *header = packet->ip_header.data;
        nidsd_json_number(json, "len", length - NIDSD_IPV6_SIZE);
        nidsd_json_number(json, "tc", packet->tos);
        nidsd_json_number(json, "hoplimit", packet->ttl);
        nidsd_json_number(json, "flowlbl",
                          (header[1] << 16 | header[2] << 8 | header[3]) & FLOW_LABEL_MASK);
    }
}

static void write_tcp(const struct nidsd_packet *packet, struct nidsd_json *json)
{
    enum {
        RESERVED_AT = 12
    };
    const struct nidsd_tcp_header *tcp = &packet->tcp;
    nidsd_json_number(json, "tcpseq", tcp->seq);
    nidsd_json_number(json, "tcpack", tcp->ack);
    nidsd_json_number(json, "tcpwin", tcp->window);
    nidsd_json_bool(json, "syn", tcp->flags & NIDSD_TCP_SYN);
    nidsd_json_bool(json, "ack", tcp->flags & NIDSD_TCP_ACK);
    nidsd_json_bool(json, "psh", tcp->flags & NIDSD_TCP_PSH);
    nidsd_json_bool(json, "rst", tcp->flags & NIDSD_TCP_RST);
    nidsd_json_bool(json, "urg", tcp->flags & NIDSD_TCP_URG);
    nidsd_json_bool(json, "fin", tcp->flags & NIDSD_TCP_FIN);
    nidsd_json_number(json, "tcpres", packet->transport.data[RESERVED_AT] & 15);
    nidsd_json_number(json, "tcpurgp", tcp->urgent);
}

static void write_drop_object(const struct nidsd_packet *packet, struct nidsd_json *json)
{
#define X(id, name, text) text,
    static const char *const reasons[] = { "", NIDSD_DROP_REASONS(X) };
#undef X
    nidsd_json_object(json, "drop");
    write_ip(packet, json);
    if (nidsd_packet_is(packet, IPPROTO_TCP)) {
        write_tcp(packet, json);
    } else if (nidsd_packet_is(packet, IPPROTO_UDP)) {
        nidsd_json_number(json, "udplen", packet->transport_header_length + packet->payload.length);
    } else if (nidsd_packet_is_icmp(packet) && packet->icmp.has_id) {
        nidsd_json_number(json, "icmp_id", packet->icmp.id);
        nidsd_json_number(json, "icmp_seq", packet->icmp.seq);
    }
    nidsd_eve_word(json, "reason", reasons[packet->dropped]);
    nidsd_json_end_object(json);
}

bool nidsd_eve_drop(struct nidsd_eve *eve, const struct nidsd_event *event, struct nidsd_json *json)
{
    if (!eve->drops.all && !event->drop.is_first && !event->drop.rule)
        return false;
    struct nidsd_eve_ends ends;
    nidsd_eve_ends_of(&event->packet->tuple, false, &ends);
    nidsd_eve_header(eve, event, "drop", &ends, json);
    if (event->flow)
        nidsd_eve_word(json, "direction",
                       event->direction == NIDSD_TO_SERVER ? "to_server" : "to_client");
    write_drop_object(event->packet, json);
    if (eve->drops.verdict)
        nidsd_eve_verdict(event->packet, "drop", json);
    if (eve->drops.rule && event->drop.rule) {
        nidsd_json_object(json, "alert");
        nidsd_eve_word(json, "action", "blocked");
        nidsd_eve_rule(event->drop.rule, json);
        nidsd_json_end_object(json);
    }
    nidsd_eve_footer(eve, json);
    return true;
}
