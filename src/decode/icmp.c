/* ICMP and ICMPv6. Which types and codes count as known follows Suricata. */
#include "decode/layers.h"

enum {
    ICMP_SIZE = 8,
    QUOTED_TRANSPORT_SIZE = 8,
    ANY_CODE = 256,

    ICMPV4_UNREACHABLE = 3,
    ICMPV4_ROUTER_ADVERTISEMENT = 9,
    ICMPV4_TIMESTAMP = 13,
    ICMPV4_TIMESTAMP_REPLY = 14,
    ICMPV4_TIMESTAMP_SIZE = 20,
    ICMPV6_TOO_BIG = 2,
};

enum icmp_form {
    PLAIN,
    QUOTES,    /* the start of the packet that caused it follows */
    NUMBERED,  /* it has an id and a sequence number */
    MULTICAST, /* Multicast Listener Discovery, which must stay on its link */
};

struct icmp_type {
    uint16_t codes; /* how many it has, from 0; none for an unknown type */
    uint8_t form;
};

static const struct icmp_type icmpv4_types[256] = {
    [0] = { 1, NUMBERED },         /* echo reply */
    [3] = { 16, QUOTES },          /* unreachable */
    [4] = { 1, QUOTES },           /* source quench */
    [5] = { 4, QUOTES },           /* redirect */
    [8] = { 1, NUMBERED },         /* echo */
    [9] = { ANY_CODE, PLAIN },     /* router advertisement */
    [11] = { 2, QUOTES },          /* time exceeded */
    [12] = { 1, QUOTES },          /* parameter problem */
    [13 ... 18] = { 1, NUMBERED }, /* timestamp, information and address mask, with replies */
};

static const struct icmp_type icmpv6_types[256] = {
    [1] = { 7, QUOTES },                 /* unreachable */
    [2] = { 1, QUOTES },                 /* packet too big */
    [3] = { 2, QUOTES },                 /* time exceeded */
    [4] = { 3, QUOTES },                 /* parameter problem */
    [128 ... 129] = { 1, NUMBERED },     /* echo */
    [130 ... 132] = { 1, MULTICAST },    /* listener query, report and done */
    [133 ... 137] = { 1, PLAIN },        /* neighbour discovery */
    [138 ... 140] = { 3, PLAIN },        /* renumbering, node information */
    [141 ... 149] = { 1, PLAIN },        /* inverse discovery, mobility, certification paths */
    [150 ... 153] = { ANY_CODE, PLAIN }, /* experimental mobility, multicast routers */
    [154] = { 1, PLAIN },                /* fast handover */
    [155] = { 4, PLAIN },                /* RPL */
    [156 ... 159] = { 1, PLAIN },        /* locator update, duplicate address, MPL */
};

/* Reads the eight bytes that every message has, and says whether its code is one of its type's. */
static bool read_header(struct nidsd_packet *packet, struct nidsd_slice bytes,
                        const struct icmp_type *types)
{
    struct nidsd_cursor header = nidsd_cursor_of(bytes);
    packet->icmp.type = nidsd_cursor_u8(&header);
    packet->icmp.code = nidsd_cursor_u8(&header);
    nidsd_cursor_skip(&header, 2);
    const struct icmp_type *type = &types[packet->icmp.type];
    if (type->form == NUMBERED) {
        packet->icmp.has_id = true;
        packet->icmp.id = nidsd_cursor_be16(&header);
        packet->icmp.seq = nidsd_cursor_be16(&header);
    }
    packet->flags |= NIDSD_PACKET_TRANSPORT;
    return packet->icmp.code < type->codes;
}

static void set_header_size(struct nidsd_packet *packet, struct nidsd_slice bytes, size_t size)
{
    packet->transport_header_length = size;
    packet->payload = nidsd_slice_after(bytes, size);
}

static void read_quoted_flow(struct nidsd_packet *packet, struct nidsd_slice quoted)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(quoted);
    size_t header_size = nidsd_max((nidsd_cursor_u8(&cursor) & 0x0f) * 4, NIDSD_IPV4_SIZE);
    nidsd_cursor_skip(&cursor, 8);
    struct nidsd_tuple tuple = { .protocol = nidsd_cursor_u8(&cursor), .ip_version = 4 };
    if ((tuple.protocol != IPPROTO_TCP && tuple.protocol != IPPROTO_UDP) ||
        quoted.length < header_size + QUOTED_TRANSPORT_SIZE)
        return;
    nidsd_cursor_skip(&cursor, 2);
    tuple.addresses[0] = nidsd_address_v4(nidsd_cursor_take(&cursor, 4).data);
    tuple.addresses[1] = nidsd_address_v4(nidsd_cursor_take(&cursor, 4).data);
    nidsd_cursor_skip(&cursor, header_size - NIDSD_IPV4_SIZE);
    tuple.ports[0] = nidsd_cursor_be16(&cursor);
    tuple.ports[1] = nidsd_cursor_be16(&cursor);
    packet->quoted = tuple;
    packet->flags |= NIDSD_PACKET_ICMP_ERROR;
}

static void decode_quoted_ipv4(struct nidsd_decoding *d, struct nidsd_slice quoted)
{
    if (quoted.length == 0)
        return;
    if (quoted.length < NIDSD_IPV4_SIZE)
        nidsd_decode_flaw(d, NIDSD_DECODE_ICMPV4_IPV4_TRUNC_PKT);
    else if (nidsd_decode_ip_version(quoted) != 4)
        nidsd_decode_flaw(d, NIDSD_DECODE_ICMPV4_IPV4_UNKNOWN_VER);
    else if (d->packet->icmp.type == ICMPV4_UNREACHABLE)
        read_quoted_flow(d->packet, quoted);
}

static size_t icmpv4_header_size(struct nidsd_slice bytes)
{
    switch (bytes.data[0]) {
    case ICMPV4_TIMESTAMP:
    case ICMPV4_TIMESTAMP_REPLY:
        return ICMPV4_TIMESTAMP_SIZE;
    case ICMPV4_ROUTER_ADVERTISEMENT:
        return ICMP_SIZE + bytes.data[4] * bytes.data[5] * 4; /* entries, and words in each */
    default:
        return ICMP_SIZE;
    }
}

void nidsd_decode_icmpv4(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_packet *packet = d->packet;
    d->counters[NIDSD_COUNTER_ICMPV4]++;
    if (bytes.length < ICMP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_ICMPV4_PKT_TOO_SMALL);
        return;
    }
    bool known_code = read_header(packet, bytes, icmpv4_types);
    const struct icmp_type *type = &icmpv4_types[packet->icmp.type];
    if (type->codes == 0)
        nidsd_packet_raise(packet, NIDSD_DECODE_ICMPV4_UNKNOWN_TYPE);
    else if (!known_code)
        nidsd_packet_raise(packet, NIDSD_DECODE_ICMPV4_UNKNOWN_CODE);
    else if (type->form == QUOTES)
        decode_quoted_ipv4(d, nidsd_slice_after(bytes, ICMP_SIZE));

    size_t header_size = icmpv4_header_size(bytes);
    if (header_size > bytes.length) {
        nidsd_packet_raise(packet, NIDSD_DECODE_ICMPV4_IPV4_TRUNC_PKT);
        header_size = ICMP_SIZE;
    }
    set_header_size(packet, bytes, header_size);
}

static enum nidsd_decode_event unknown_icmpv6_event(uint8_t type)
{
    if (type == 100 || type == 101 || type == 200 || type == 201)
        return NIDSD_DECODE_ICMPV6_EXPERIMENTATION_TYPE;
    if (type == 0 || type == 127)
        return NIDSD_DECODE_ICMPV6_UNKNOWN_TYPE;
    return NIDSD_DECODE_ICMPV6_UNASSIGNED_TYPE;
}

static void decode_icmpv6_error(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(bytes, 4));
    uint32_t word = nidsd_cursor_be32(&cursor);
    if (d->packet->icmp.type == ICMPV6_TOO_BIG)
        d->packet->icmp.mtu = word;
    if (cursor.left < NIDSD_IPV6_SIZE)
        nidsd_decode_flaw(d, NIDSD_DECODE_ICMPV6_IPV6_TRUNC_PKT);
    else if (nidsd_decode_ip_version(nidsd_cursor_rest(&cursor)) != 6)
        nidsd_decode_flaw(d, NIDSD_DECODE_ICMPV6_IPV6_UNKNOWN_VERSION);
}

/* Rules are written for Suricata's view, which starts at byte 4 and lacks the last 8. */
static struct nidsd_slice other_icmpv6_payload(struct nidsd_slice bytes)
{
    struct nidsd_slice body = nidsd_slice_after(bytes, 4);
    return nidsd_slice_first(body, body.length - nidsd_min(body.length, ICMP_SIZE));
}

void nidsd_decode_icmpv6(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_packet *packet = d->packet;
    d->counters[NIDSD_COUNTER_ICMPV6]++;
    if (bytes.length < ICMP_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_ICMPV6_PKT_TOO_SMALL);
        return;
    }
    bool known_code = read_header(packet, bytes, icmpv6_types);
    const struct icmp_type *type = &icmpv6_types[packet->icmp.type];
    if (type->codes == 0)
        nidsd_packet_raise(packet, unknown_icmpv6_event(packet->icmp.type));
    else if (!known_code)
        nidsd_packet_raise(packet, NIDSD_DECODE_ICMPV6_UNKNOWN_CODE);
    else if (type->form == QUOTES)
        decode_icmpv6_error(d, bytes);
    if (type->form == MULTICAST && packet->ttl != 1)
        nidsd_packet_raise(packet, NIDSD_DECODE_ICMPV6_MLD_MESSAGE_WITH_INVALID_HL);

    set_header_size(packet, bytes, ICMP_SIZE);
    if (!known_code || (type->form != QUOTES && type->form != NUMBERED))
        packet->payload = other_icmpv6_payload(bytes);
}
