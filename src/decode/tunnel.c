/* GRE, and the tunnels over UDP: VXLAN, Geneve and Teredo. */
#include "decode/layers.h"

enum {
    GRE_CHECKSUM = 0x8000,
    GRE_ROUTING = 0x4000,
    GRE_KEY = 0x2000,
    GRE_SEQUENCE = 0x1000,
    GRE_STRICT_ROUTE = 0x0800,
    GRE_RECURSION = 0x0700,
    GRE_ACKNOWLEDGEMENT = 0x0080, /* in version 1 */
    GRE_RESERVED = 0x0078,
    GRE_VERSION = 0x0007,
    GRE_FIELD_SIZE = 4,

    VXLAN_SIZE = 8,
    VXLAN_HAS_ID = 0x08,
    TEREDO_ORIGIN = 0,
    TEREDO_ORIGIN_SIZE = 8,
};

/* Bits that a version of GRE forbids. The first that is set names the event. */
struct forbidden_bits {
    uint16_t bits;
    enum nidsd_decode_event event;
};

static const struct forbidden_bits gre_0_forbidden[] = {
    { GRE_RECURSION, NIDSD_DECODE_GRE_VERSION0_RECUR },
    { GRE_RESERVED, NIDSD_DECODE_GRE_VERSION0_FLAGS },
    { 0 },
};

static const struct forbidden_bits gre_1_forbidden[] = {
    { GRE_CHECKSUM, NIDSD_DECODE_GRE_VERSION1_CHKSUM },
    { GRE_ROUTING, NIDSD_DECODE_GRE_VERSION1_ROUTE },
    { GRE_STRICT_ROUTE, NIDSD_DECODE_GRE_VERSION1_SSR },
    { GRE_RECURSION, NIDSD_DECODE_GRE_VERSION1_RECUR },
    { GRE_RESERVED, NIDSD_DECODE_GRE_VERSION1_FLAGS },
    { 0 },
};

static bool allowed(struct nidsd_decoding *d, uint16_t flags, const struct forbidden_bits *row)
{
    while (row->bits && !(flags & row->bits))
        row++;
    if (row->bits)
        nidsd_decode_reject(d, row->event);
    return !row->bits;
}

static enum nidsd_tunnel tunnel_of(uint16_t type)
{
    switch (type) {
    case NIDSD_ETHERTYPE_IPV4:
        return NIDSD_TUNNEL_IPV4;
    case NIDSD_ETHERTYPE_IPV6:
        return NIDSD_TUNNEL_IPV6;
    case NIDSD_ETHERTYPE_BRIDGED:
        return NIDSD_TUNNEL_ETHERNET;
    case NIDSD_ETHERTYPE_VLAN:
        return NIDSD_TUNNEL_VLAN;
    case NIDSD_ETHERTYPE_PPP:
        return NIDSD_TUNNEL_PPP;
    case NIDSD_ETHERTYPE_MPLS:
    case NIDSD_ETHERTYPE_MPLS_MULTICAST:
        return NIDSD_TUNNEL_MPLS;
    case NIDSD_ETHERTYPE_ERSPAN:
    case NIDSD_ETHERTYPE_ERSPAN_3:
        return NIDSD_TUNNEL_ERSPAN;
    case NIDSD_ETHERTYPE_ARP:
        return NIDSD_TUNNEL_ARP;
    default:
        return NIDSD_TUNNEL_NONE;
    }
}

/* Source route entries end with an empty one of family 0. */
static void skip_gre_routes(struct nidsd_cursor *cursor)
{
    uint32_t entry;
    do {
        entry = nidsd_cursor_be32(cursor);
        nidsd_cursor_skip(cursor, entry & 0xff);
    } while (entry & 0xffff00ff);
}

static void decode_gre_0(struct nidsd_decoding *d, struct nidsd_cursor cursor, uint16_t flags,
                         uint16_t type)
{
    if (!allowed(d, flags, gre_0_forbidden))
        return;
    nidsd_cursor_skip(&cursor, flags & (GRE_CHECKSUM | GRE_ROUTING) ? GRE_FIELD_SIZE : 0);
    nidsd_cursor_skip(&cursor, flags & GRE_KEY ? GRE_FIELD_SIZE : 0);
    nidsd_cursor_skip(&cursor, flags & GRE_SEQUENCE ? GRE_FIELD_SIZE : 0);
    if (cursor.failed) {
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_VERSION0_HDR_TOO_BIG);
        return;
    }
    if (flags & GRE_ROUTING)
        skip_gre_routes(&cursor);
    if (cursor.failed)
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_VERSION0_MALFORMED_SRE_HDR);
    else if (type == NIDSD_ETHERTYPE_ERSPAN && !(flags & GRE_SEQUENCE))
        nidsd_decode_carries(d->packet, NIDSD_TUNNEL_ERSPAN_1, nidsd_cursor_rest(&cursor));
    else
        nidsd_decode_carries(d->packet, tunnel_of(type), nidsd_cursor_rest(&cursor));
}

/* PPTP's. Its key holds the payload's length, which is 0 in a bare acknowledgement. */
static void decode_gre_1(struct nidsd_decoding *d, struct nidsd_cursor cursor, uint16_t flags,
                         uint16_t type)
{
    if (!allowed(d, flags, gre_1_forbidden))
        return;
    uint16_t payload_length = nidsd_cursor_be32(&cursor) >> 16;
    nidsd_cursor_skip(&cursor, flags & GRE_SEQUENCE ? GRE_FIELD_SIZE : 0);
    nidsd_cursor_skip(&cursor, flags & GRE_ACKNOWLEDGEMENT ? GRE_FIELD_SIZE : 0);
    if (type != NIDSD_ETHERTYPE_PPP)
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_VERSION1_WRONG_PROTOCOL);
    else if (!(flags & GRE_KEY))
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_VERSION1_NO_KEY);
    else if (cursor.failed)
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_VERSION1_HDR_TOO_BIG);
    else if (payload_length)
        nidsd_decode_carries(d->packet, NIDSD_TUNNEL_PPP, nidsd_cursor_rest(&cursor));
}

void nidsd_decode_gre(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_GRE]++;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t flags = nidsd_cursor_be16(&cursor);
    uint16_t type = nidsd_cursor_be16(&cursor);
    if (cursor.failed) {
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_PKT_TOO_SMALL);
        return;
    }
    if (!nidsd_decode_enter(d))
        return;
    if ((flags & GRE_VERSION) == 0)
        decode_gre_0(d, cursor, flags, type);
    else if ((flags & GRE_VERSION) == 1)
        decode_gre_1(d, cursor, flags, type);
    else
        nidsd_decode_reject(d, NIDSD_DECODE_GRE_WRONG_VERSION);
}

/* Each of the three below says whether the datagram is of its kind. Any may use these ports. */

static bool decode_vxlan(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (bytes.length < VXLAN_SIZE + NIDSD_ETHERNET_SIZE || !(bytes.data[0] & VXLAN_HAS_ID))
        return false;
    if (!nidsd_decode_enter(d))
        return true;
    d->counters[NIDSD_COUNTER_VXLAN]++;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, VXLAN_SIZE + NIDSD_ETHERNET_SIZE - 2);
    uint16_t type = nidsd_cursor_be16(&cursor);
    switch (type) {
    case NIDSD_ETHERTYPE_IPV4:
    case NIDSD_ETHERTYPE_IPV6:
        nidsd_decode_carries(d->packet, tunnel_of(type), nidsd_cursor_rest(&cursor));
        break;
    case NIDSD_ETHERTYPE_VLAN:
    case NIDSD_ETHERTYPE_8021AD:
    case NIDSD_ETHERTYPE_QINQ:
        nidsd_decode_carries(d->packet, NIDSD_TUNNEL_VLAN, nidsd_cursor_rest(&cursor));
        break;
    case NIDSD_ETHERTYPE_ARP:
        break;
    default:
        nidsd_decode_flaw(d, NIDSD_DECODE_VXLAN_UNKNOWN_PAYLOAD_TYPE);
    }
    return true;
}

static bool geneve_options_fit(struct nidsd_slice options)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(options);
    while (cursor.left)
        nidsd_cursor_skip(&cursor, (nidsd_cursor_be32(&cursor) & 0x1f) * 4);
    return !cursor.failed;
}

static bool decode_geneve(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint8_t version_and_words = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 1);
    uint16_t type = nidsd_cursor_be16(&cursor);
    nidsd_cursor_skip(&cursor, 4); /* the network's id */
    struct nidsd_slice options = nidsd_cursor_take(&cursor, (version_and_words & 0x3f) * 4);
    if (cursor.failed || version_and_words >> 6 != 0 || !geneve_options_fit(options))
        return false;
    if (!nidsd_decode_enter(d))
        return true;
    d->counters[NIDSD_COUNTER_GENEVE]++;
    d->packet->flags |= NIDSD_PACKET_GENEVE;
    if (type == NIDSD_ETHERTYPE_IPV4 || type == NIDSD_ETHERTYPE_IPV6 ||
        type == NIDSD_ETHERTYPE_BRIDGED)
        nidsd_decode_carries(d->packet, tunnel_of(type), nidsd_cursor_rest(&cursor));
    else if (type != NIDSD_ETHERTYPE_ARP)
        nidsd_decode_flaw(d, NIDSD_DECODE_GENEVE_UNKNOWN_PAYLOAD_TYPE);
    return true;
}

static bool decode_teredo(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    if (nidsd_cursor_be16(&cursor) == TEREDO_ORIGIN)
        bytes = nidsd_slice_after(bytes, TEREDO_ORIGIN_SIZE);
    if (bytes.length < NIDSD_IPV6_SIZE || nidsd_decode_ip_version(bytes) != 6)
        return false;
    cursor = nidsd_cursor_of(nidsd_slice_after(bytes, 4));
    size_t length = NIDSD_IPV6_SIZE + nidsd_cursor_be16(&cursor);
    if (length != bytes.length + nidsd_decode_uncaptured(d->packet, bytes))
        return false;
    /* Suricata sees no packet in a bubble: an empty one, with no hops left, that opens a NAT. */
    nidsd_cursor_skip(&cursor, 1);
    if (length == NIDSD_IPV6_SIZE && nidsd_cursor_u8(&cursor) == 0)
        return false;
    nidsd_decode_carries(d->packet, NIDSD_TUNNEL_TEREDO, bytes);
    return true;
}

static bool has_either(const struct nidsd_port_map *map, const uint16_t ports[2])
{
    return nidsd_bit_test(map->words, ports[0]) || nidsd_bit_test(map->words, ports[1]);
}

void nidsd_decode_udp_tunnel(struct nidsd_decoding *d)
{
    const struct nidsd_decoder *decoder = d->decoder;
    const uint16_t *ports = d->packet->tuple.ports;
    struct nidsd_slice payload = d->packet->payload;
    if (has_either(&decoder->teredo_ports, ports) && decode_teredo(d, payload))
        return;
    if (has_either(&decoder->geneve_ports, ports) && decode_geneve(d, payload))
        return;
    if (nidsd_bit_test(decoder->vxlan_ports.words, ports[1]))
        decode_vxlan(d, payload);
}
