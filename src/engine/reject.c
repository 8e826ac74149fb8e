/*
 * Builds packets: a reject rule's TCP reset or ICMP "administratively prohibited", and a segment
 * that shows a stream's bytes in the packet log.
 */
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "decode/checksum.h"
#include "engine/worker.h"

enum {
    MAC_SIZE = 6,
    TCP_SIZE = 20,
    ICMP_SIZE = 8,
    HOP_LIMIT = 64,
    QUOTED_TRANSPORT = 8,
    LONGEST_QUOTE = 512,
};

struct answer {
    const struct nidsd_packet *packet;
    bool goes_back;
    uint8_t *start;
    uint8_t *end;
};

static void put(struct answer *answer, const void *bytes, size_t length)
{
    answer->end = mempcpy(answer->end, bytes, length);
}

static void put_number(struct answer *answer, uint32_t number, size_t size)
{
    while (size--)
        *answer->end++ = (uint8_t)(number >> 8 * size);
}

/* "sum" is that of what else the checksum covers. */
static void set_checksum(const struct answer *answer, uint8_t *header, size_t at, uint32_t sum)
{
    sum += nidsd_checksum_sum(nidsd_slice_of(header, answer->end - header));
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    uint16_t checksum = ~sum;
    memcpy(header + at, &checksum, sizeof(checksum));
}

/* False for links, such as MPLS, on which the way back is not the way there. */
static bool put_link_header(struct answer *answer)
{
    const struct nidsd_packet *packet = answer->packet;
    const uint8_t *header = packet->frame->data;
    size_t length = packet->ip_header.data - header;
    if (length == 0)
        return true;
    if (!packet->ethernet || packet->ethernet != header ||
        length != NIDSD_ETHERNET_SIZE + (size_t)NIDSD_VLAN_SIZE * packet->vlan_count)
        return false;
    put(answer, answer->goes_back ? header + MAC_SIZE : header, MAC_SIZE);
    put(answer, answer->goes_back ? header : header + MAC_SIZE, MAC_SIZE);
    put(answer, header + 2 * MAC_SIZE, length - 2 * MAC_SIZE);
    return true;
}

/* Returns the sum of the pseudo-header. */
static uint32_t put_ip_header(struct answer *answer, uint8_t protocol, size_t carried)
{
    const struct nidsd_tuple *tuple = &answer->packet->tuple;
    uint8_t *header = answer->end;
    size_t address_size = tuple->ip_version == 4 ? 4 : 16;
    if (tuple->ip_version == 4) {
        put_number(answer, 0x4500, 2);
        put_number(answer, NIDSD_IPV4_SIZE + carried, 2);
        put_number(answer, IP_DF, 4);
        put_number(answer, HOP_LIMIT << 8 | protocol, 2);
        put_number(answer, 0, 2);
    } else {
        put_number(answer, 0x60000000, 4);
        put_number(answer, carried, 2);
        put_number(answer, protocol << 8 | HOP_LIMIT, 2);
    }
    const uint8_t *addresses = answer->end;
    put(answer, tuple->addresses[answer->goes_back].bytes + 16 - address_size, address_size);
    put(answer, tuple->addresses[!answer->goes_back].bytes + 16 - address_size, address_size);
    if (tuple->ip_version == 4)
        set_checksum(answer, header, offsetof(struct iphdr, check), 0);
    return nidsd_checksum_sum(nidsd_slice_of(addresses, 2 * address_size)) + htons(protocol) +
           htons(carried);
}

static void put_segment(struct answer *answer, const struct nidsd_tcp_header *tcp,
                        struct nidsd_slice payload)
{
    const uint16_t *ports = answer->packet->tuple.ports;
    uint32_t sum = put_ip_header(answer, IPPROTO_TCP, TCP_SIZE + payload.length);
    uint8_t *header = answer->end;
    put_number(answer, ports[answer->goes_back], 2);
    put_number(answer, ports[!answer->goes_back], 2);
    put_number(answer, tcp->seq, 4);
    put_number(answer, tcp->ack, 4);
    put_number(answer, TCP_SIZE / 4 << 12 | tcp->flags, 2);
    put_number(answer, tcp->window, 2);
    put_number(answer, 0, 4); /* the checksum and the urgent pointer */
    put(answer, payload.data, payload.length);
    set_checksum(answer, header, 16, sum);
}

/* A reset counts only if its sequence number is exactly the next that its receiver expects. */
static void put_reset(struct answer *answer)
{
    const struct nidsd_packet *packet = answer->packet;
    const struct nidsd_tcp_header *tcp = &packet->tcp;
    uint32_t after = tcp->seq + packet->payload.length + !!(tcp->flags & NIDSD_TCP_SYN) +
                     !!(tcp->flags & NIDSD_TCP_FIN);
    uint32_t expected = packet->frame->verdict == NIDSD_VERDICT_DROP ? tcp->seq : after;
    uint32_t acknowledged = tcp->flags & NIDSD_TCP_ACK ? tcp->ack : 0;

    struct nidsd_tcp_header reset = {
        .seq = answer->goes_back ? acknowledged : expected,
        .ack = answer->goes_back ? after : acknowledged,
        .flags = NIDSD_TCP_RST | NIDSD_TCP_ACK,
    };
    put_segment(answer, &reset, nidsd_slice_text(""));
}

struct nidsd_slice nidsd_build_segment(const struct nidsd_packet *like, uint32_t seq, uint32_t ack,
                                       struct nidsd_slice bytes, uint8_t *space)
{
    struct answer built = { like, false, space, space };
    struct nidsd_tcp_header tcp = {
        .seq = seq, .ack = ack, .window = UINT16_MAX, .flags = NIDSD_TCP_PSH | NIDSD_TCP_ACK
    };
    put_segment(&built, &tcp, bytes);
    return nidsd_slice_of(space, built.end - built.start);
}

static void put_unreachable(struct answer *answer)
{
    const struct nidsd_packet *packet = answer->packet;
    bool is_ipv4 = packet->tuple.ip_version == 4;
    size_t quoted =
        packet->ip_header.length + nidsd_min(packet->transport.length, QUOTED_TRANSPORT);
    quoted = nidsd_min(quoted, LONGEST_QUOTE);

    uint32_t sum =
        put_ip_header(answer, is_ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, ICMP_SIZE + quoted);
    uint8_t *header = answer->end;
    put_number(answer, is_ipv4 ? ICMP_DEST_UNREACH : ICMP6_DST_UNREACH, 1);
    put_number(answer, is_ipv4 ? ICMP_HOST_ANO : ICMP6_DST_UNREACH_ADMIN, 1);
    put_number(answer, 0, 2); /* the checksum */
    put_number(answer, 0, 4);
    put(answer, packet->ip_header.data, quoted);
    set_checksum(answer, header, 2, is_ipv4 ? 0 : sum);
}

static bool is_one_host(const struct nidsd_address *address, unsigned ip_version)
{
    if (ip_version == 4)
        return address->bytes[12] != 0 && address->bytes[12] < 224;
    return address->bytes[0] != 0xff && (address->words[0] || address->words[1]);
}

/* Answering an error, or a packet sent to many, could start a storm (RFC 1122, 3.2.2). */
static bool may_answer(const struct nidsd_packet *packet)
{
    const struct nidsd_tuple *tuple = &packet->tuple;
    if (!tuple->ip_version || (packet->flags & (NIDSD_PACKET_FRAGMENT | NIDSD_PACKET_INVALID)) ||
        packet->tunnel != NIDSD_TUNNEL_NONE)
        return false;
    if (!is_one_host(&tuple->addresses[0], tuple->ip_version) ||
        !is_one_host(&tuple->addresses[1], tuple->ip_version) ||
        (packet->ethernet && (packet->ethernet[0] & 1)))
        return false;
    if (nidsd_packet_is(packet, IPPROTO_TCP))
        return !(packet->tcp.flags & NIDSD_TCP_RST);
    if (nidsd_packet_is(packet, IPPROTO_ICMP))
        return ICMP_INFOTYPE(packet->icmp.type);
    if (nidsd_packet_is(packet, IPPROTO_ICMPV6))
        return packet->icmp.type & ICMP6_INFOMSG_MASK;
    return true;
}

size_t nidsd_frame_reject(const struct nidsd_ruleset *ruleset, const struct nidsd_frame *frame,
                          enum nidsd_frame_request request, uint8_t answer[NIDSD_REJECT_SIZE])
{
    uint64_t uncounted[NIDSD_COUNTER_COUNT] = { 0 };
    struct nidsd_packet packet;
    nidsd_decode_frame(&ruleset->decoder, frame, &packet, uncounted);
    struct answer built = { &packet, request == NIDSD_REQUEST_REJECT_SOURCE, answer, answer };
    if (!may_answer(&packet) || !put_link_header(&built))
        return 0;
    if (nidsd_packet_is(&packet, IPPROTO_TCP))
        put_reset(&built);
    else
        put_unreachable(&built);
    return built.end - built.start;
}
