/* IPv6 and its extension headers. */
#include "decode/layers.h"

enum {
    NEXT_HEADER_AT = 6,
    PROTOCOL_HIP = 139,
    PROTOCOL_SHIM6 = 140,
    FRAGMENT_HEADER_SIZE = 8,
    FRAGMENT_OFFSET_MASK = 0xfff8,
    MORE_FRAGMENTS = 1,

    OPTION_PAD1 = 0,
    OPTION_PADN = 1,
    OPTION_ROUTER_ALERT = 5,
    OPTION_JUMBO = 0xc2,
    OPTION_HOME_ADDRESS = 0xc9,
};

/* How many of each extension header have come. */
struct extensions {
    unsigned hop_by_hop;
    unsigned destination;
    unsigned routing;
    unsigned fragment;
    unsigned authentication;
};

/* 0 for an option that is not known. */
static size_t least_option_length(uint8_t type)
{
    switch (type) {
    case OPTION_ROUTER_ALERT:
        return 2;
    case OPTION_JUMBO:
        return 4;
    case OPTION_HOME_ADDRESS:
        return 16;
    default:
        return 0;
    }
}

static void decode_options(struct nidsd_decoding *d, struct nidsd_slice header,
                           enum nidsd_decode_event unknown, enum nidsd_decode_event only_padding)
{
    struct nidsd_cursor options = nidsd_cursor_of(nidsd_slice_after(header, 2));
    bool padding = false;
    bool others = false;
    while (options.left) {
        uint8_t type = nidsd_cursor_u8(&options);
        uint8_t length = type == OPTION_PAD1 ? 0 : nidsd_cursor_u8(&options);
        nidsd_cursor_skip(&options, length);
        if (options.failed || length < least_option_length(type)) {
            nidsd_decode_flaw(d, NIDSD_DECODE_IPV6_EXTHDR_INVALID_OPTLEN);
            break;
        }
        if (type == OPTION_PADN && length == 0)
            nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV6_ZERO_LEN_PADN);
        if (type == OPTION_PAD1 || type == OPTION_PADN) {
            padding = true;
            continue;
        }
        others = true;
        if (least_option_length(type) == 0)
            nidsd_packet_raise(d->packet, unknown);
    }
    if (padding && !others)
        nidsd_packet_raise(d->packet, only_padding);
}

static void decode_fragment_header(struct nidsd_packet *packet, struct nidsd_slice header,
                                   struct extensions *seen)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(header, 1));
    uint8_t reserved = nidsd_cursor_u8(&cursor);
    uint16_t place = nidsd_cursor_be16(&cursor);
    packet->ip_id = nidsd_cursor_be32(&cursor);
    if (reserved)
        nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_FH_NON_ZERO_RESERVED_FIELD);
    bool repeated = seen->fragment++;
    if (repeated)
        nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_DUPL_FH);

    if (place & (FRAGMENT_OFFSET_MASK | MORE_FRAGMENTS)) {
        packet->fragment_offset = place & FRAGMENT_OFFSET_MASK;
        packet->flags |= NIDSD_PACKET_FRAGMENT;
        packet->flags |= place & MORE_FRAGMENTS ? NIDSD_PACKET_MORE_FRAGMENTS : 0;
    } else if (!repeated) {
        nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_USELESS_FH);
    }
}

/* The header is whole, and so at least eight bytes long. */
static void decode_extension(struct nidsd_decoding *d, uint8_t type, struct nidsd_slice header,
                             struct extensions *seen)
{
    struct nidsd_packet *packet = d->packet;
    switch (type) {
    case IPPROTO_HOPOPTS:
        if (seen->hop_by_hop++)
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_DUPL_HH);
        else
            decode_options(d, header, NIDSD_DECODE_IPV6_HOPOPTS_UNKNOWN_OPT,
                           NIDSD_DECODE_IPV6_HOPOPTS_ONLY_PADDING);
        break;
    case IPPROTO_DSTOPTS:
        /* There may be two: one for the hops of a routing header, and one for the end. */
        if (seen->destination++ >= 2)
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_DUPL_DH);
        else
            decode_options(d, header, NIDSD_DECODE_IPV6_DSTOPTS_UNKNOWN_OPT,
                           NIDSD_DECODE_IPV6_DSTOPTS_ONLY_PADDING);
        break;
    case IPPROTO_ROUTING:
        if (seen->routing++)
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_DUPL_RH);
        else if (header.data[2] == 0)
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_RH_TYPE_0);
        break;
    case IPPROTO_FRAGMENT:
        decode_fragment_header(packet, header, seen);
        break;
    case IPPROTO_AH:
        if (header.data[2] || header.data[3])
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_AH_RES_NOT_NULL);
        if (seen->authentication++)
            nidsd_packet_raise(packet, NIDSD_DECODE_IPV6_EXTHDR_DUPL_AH);
        break;
    default:
        break;
    }
}

/* 0 if the type is no extension header. */
static size_t extension_size(uint8_t type, struct nidsd_slice bytes)
{
    size_t units = bytes.length >= 2 ? bytes.data[1] : 0;
    switch (type) {
    case IPPROTO_HOPOPTS:
    case IPPROTO_DSTOPTS:
    case IPPROTO_ROUTING:
    case IPPROTO_MH:
    case PROTOCOL_HIP:
    case PROTOCOL_SHIM6:
        return (units + 1) * 8;
    case IPPROTO_FRAGMENT:
        return FRAGMENT_HEADER_SIZE;
    case IPPROTO_AH:
        return (units + 2) * 4;
    default:
        return 0;
    }
}

/* Moves the extension headers from "transport" to "ip_header". False if nothing can follow. */
static bool decode_extensions(struct nidsd_decoding *d)
{
    struct nidsd_packet *packet = d->packet;
    struct extensions seen = { 0 };
    size_t named_at = NEXT_HEADER_AT;
    for (;;) {
        uint8_t type = packet->tuple.protocol;
        size_t size = extension_size(type, packet->transport);
        bool nothing_follows = type != IPPROTO_NONE && packet->transport.length < 2 &&
                               packet->ip_header.length > NIDSD_IPV6_SIZE;
        if (size == 0 && !nothing_follows)
            return true;
        if (size > packet->transport.length || nothing_follows) {
            nidsd_decode_reject(d, NIDSD_DECODE_IPV6_TRUNC_EXTHDR);
            return false;
        }
        struct nidsd_slice header = nidsd_slice_first(packet->transport, size);
        decode_extension(d, type, header, &seen);
        packet->transport = nidsd_slice_after(packet->transport, size);
        packet->ip_header.length += size;
        if (packet->flags & NIDSD_PACKET_FRAGMENT) {
            packet->fragment_named_at = named_at;
            return false;
        }
        named_at = packet->ip_header.length - size;
        packet->tuple.protocol = header.data[0];
    }
}

static void decode_inner_ipv4(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (bytes.length < NIDSD_IPV4_SIZE)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV6_IPV4_IN_IPV6_TOO_SMALL);
    else if (nidsd_decode_ip_version(bytes) != 4)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV6_IPV4_IN_IPV6_WRONG_VERSION);
    else
        nidsd_decode_carries(d->packet, NIDSD_TUNNEL_IPV4, bytes);
}

static void decode_inner_ipv6(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (bytes.length < NIDSD_IPV6_SIZE)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV6_IPV6_IN_IPV6_TOO_SMALL);
    else if (nidsd_decode_ip_version(bytes) != 6)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV6_IPV6_IN_IPV6_WRONG_VERSION);
    else
        nidsd_decode_carries(d->packet, NIDSD_TUNNEL_IPV6, bytes);
}

static __attribute__((noinline)) void decode_other_protocol(struct nidsd_decoding *d)
{
    if (!decode_extensions(d))
        return;
    struct nidsd_slice bytes = d->packet->transport;
    if (nidsd_decode_transport(d, bytes))
        return;
    switch (d->packet->tuple.protocol) {
    case IPPROTO_ICMPV6:
        nidsd_decode_icmpv6(d, bytes);
        break;
    case IPPROTO_IPIP:
        decode_inner_ipv4(d, bytes);
        break;
    case IPPROTO_IPV6:
        decode_inner_ipv6(d, bytes);
        break;
    case IPPROTO_NONE:
        if (bytes.length)
            nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV6_DATA_AFTER_NONE_HEADER);
        break;
    case IPPROTO_ICMP:
        nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV6_ICMPV4);
        break;
    default:
        nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV6_UNKNOWN_NEXT_HEADER);
    }
}

void nidsd_decode_ipv6(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_packet *packet = d->packet;
    d->counters[NIDSD_COUNTER_IPV6]++;
    if (!nidsd_decode_enter(d))
        return;
    if (bytes.length < NIDSD_IPV6_SIZE) {
        /* Suricata knows "ipv6.pkt_too_small", and never raises it. */
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_NO_EVENT);
        return;
    }
    struct nidsd_cursor header = { .pos = bytes.data, .left = NIDSD_IPV6_SIZE };
    uint32_t first = nidsd_cursor_be32(&header);
    size_t length = NIDSD_IPV6_SIZE + nidsd_cursor_be16(&header);
    uint8_t protocol = nidsd_cursor_u8(&header);
    if (first >> 28 != 6) {
        nidsd_decode_reject(d, NIDSD_DECODE_IPV6_WRONG_IP_VERSION);
        return;
    }
    if (length == NIDSD_IPV6_SIZE && protocol == IPPROTO_TCP)
        length = nidsd_decode_offloaded_length(d, bytes);
    if (length > bytes.length &&
        !nidsd_decode_truncated(d, bytes, length, NIDSD_DECODE_IPV6_TRUNC_PKT))
        return;

    packet->tos = (uint8_t)(first >> 20);
    packet->ttl = nidsd_cursor_u8(&header);
    packet->tuple.addresses[0] = nidsd_address_v6(nidsd_cursor_take(&header, 16).data);
    packet->tuple.addresses[1] = nidsd_address_v6(nidsd_cursor_take(&header, 16).data);
    packet->tuple.protocol = protocol;
    packet->tuple.ip_version = 6;
    packet->ip_header = nidsd_slice_of(bytes.data, NIDSD_IPV6_SIZE);
    packet->transport = nidsd_slice_after(nidsd_slice_first(bytes, length), NIDSD_IPV6_SIZE);

    if (protocol == IPPROTO_TCP)
        nidsd_decode_tcp(d, packet->transport);
    else if (protocol == IPPROTO_UDP)
        nidsd_decode_udp(d, packet->transport);
    else
        decode_other_protocol(d);
}
