/* Link types, and the headers between a link's own and IP. */
#include "decode/layers.h"

enum {
    MAC_PAIR_SIZE = 12,
    VLAN_ID_MASK = 0x0fff,

    MPLS_ENTRY_SIZE = 4,
    MPLS_BOTTOM_OF_STACK = 0x100,
    MPLS_IPV4_NULL = 0,
    MPLS_ROUTER_ALERT = 1,
    MPLS_IPV6_NULL = 2,
    MPLS_IMPLICIT_NULL = 3,
    MPLS_LAST_RESERVED = 15,
    MPLS_CONTROL_WORD_SIZE = 4,

    ERSPAN_II = 1,
    ERSPAN_III = 2,
    ERSPAN_III_FRAME_IS_IP = 2,
    ERSPAN_III_SUBHEADER_SIZE = 8,
};

void nidsd_decode_ethernet(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_ETHERNET]++;
    if (bytes.length < NIDSD_ETHERNET_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_ETHERNET_PKT_TOO_SMALL);
        return;
    }
    if (!nidsd_decode_enter(d))
        return;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    d->packet->ethernet = nidsd_cursor_take(&cursor, MAC_PAIR_SIZE).data;
    uint16_t type = nidsd_cursor_be16(&cursor);
    nidsd_decode_ethertype(d, nidsd_cursor_rest(&cursor), type);
}

static bool add_vlan(struct nidsd_packet *packet, uint16_t tag)
{
    if (packet->vlan_count == NIDSD_MAX_VLANS)
        return false;
    packet->vlans[packet->vlan_count++] = tag & VLAN_ID_MASK;
    return true;
}

static void decode_vlan(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (d->packet->vlan_count < NIDSD_MAX_VLANS)
        d->counters[NIDSD_COUNTER_VLAN + d->packet->vlan_count]++;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t tag = nidsd_cursor_be16(&cursor);
    uint16_t type = nidsd_cursor_be16(&cursor);
    if (cursor.failed) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_VLAN_HEADER_TOO_SMALL);
        return;
    }
    if (!nidsd_decode_enter(d))
        return;
    if (!add_vlan(d->packet, tag))
        nidsd_decode_reject(d, NIDSD_DECODE_VLAN_TOO_MANY_LAYERS);
    else if (!nidsd_decode_ethertype(d, nidsd_cursor_rest(&cursor), type))
        nidsd_decode_flaw(d, NIDSD_DECODE_VLAN_UNKNOWN_TYPE);
}

/* A header of fixed size, of which only the Ethernet type matters. */
struct shim {
    enum nidsd_counter counter;
    enum nidsd_decode_event too_small;
    uint8_t size;
    uint8_t type_at;
};

static const struct shim sll = { NIDSD_COUNTER_SLL, NIDSD_DECODE_SLL_PKT_TOO_SMALL, 16, 14 };
static const struct shim sll2 = { NIDSD_COUNTER_SLL2, NIDSD_DECODE_SLL2_PKT_TOO_SMALL, 20, 0 };
static const struct shim chdlc = { NIDSD_COUNTER_CHDLC, NIDSD_DECODE_CHDLC_PKT_TOO_SMALL, 4, 2 };
static const struct shim vntag = { NIDSD_COUNTER_VNTAG, NIDSD_DECODE_VNTAG_HEADER_TOO_SMALL, 6, 4 };
static const struct shim backbone = { NIDSD_COUNTER_IEEE8021AH,
                                      NIDSD_DECODE_IEEE8021AH_HEADER_TOO_SMALL, 18, 16 };

/* False if it names an unknown type. */
static bool decode_shim(struct nidsd_decoding *d, struct nidsd_slice bytes, const struct shim *shim)
{
    d->counters[shim->counter]++;
    if (bytes.length < shim->size) {
        nidsd_decode_too_short(d, bytes, shim->too_small);
        return true;
    }
    if (!nidsd_decode_enter(d))
        return true;
    struct nidsd_cursor type = nidsd_cursor_of(nidsd_slice_after(bytes, shim->type_at));
    return nidsd_decode_ethertype(d, nidsd_slice_after(bytes, shim->size),
                                  nidsd_cursor_be16(&type));
}

static void decode_fabric_path(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    const size_t tag_size = 2;
    if (bytes.length < tag_size + NIDSD_ETHERNET_SIZE)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_DCE_PKT_TOO_SMALL);
    else
        nidsd_decode_ethernet(d, nidsd_slice_after(bytes, tag_size));
}

/* Labels do not say what they carry, so its first four bits must. */
static void decode_mpls_payload(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (bytes.length < MPLS_CONTROL_WORD_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_MPLS_PKT_TOO_SMALL);
        return;
    }
    switch (nidsd_decode_ip_version(bytes)) {
    case 4:
        nidsd_decode_ipv4(d, bytes);
        break;
    case 6:
        nidsd_decode_ipv6(d, bytes);
        break;
    case 0:
        nidsd_decode_ethernet(d, nidsd_slice_after(bytes, MPLS_CONTROL_WORD_SIZE));
        break;
    default:
        nidsd_decode_reject(d, NIDSD_DECODE_MPLS_UNKNOWN_PAYLOAD_TYPE);
    }
}

static void decode_mpls(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_MPLS]++;
    if (!nidsd_decode_enter(d))
        return;
    size_t first_end = bytes.data - d->packet->bytes.data + MPLS_ENTRY_SIZE;
    if (!d->packet->mpls_end && bytes.length >= MPLS_ENTRY_SIZE && first_end <= UINT16_MAX)
        d->packet->mpls_end = first_end;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint32_t entry = 0;
    while (!(entry & MPLS_BOTTOM_OF_STACK) && !cursor.failed)
        entry = nidsd_cursor_be32(&cursor);
    uint32_t label = entry >> 12;

    if (cursor.failed)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_MPLS_HEADER_TOO_SMALL);
    else if (label > MPLS_LAST_RESERVED)
        decode_mpls_payload(d, nidsd_cursor_rest(&cursor));
    else if (label == MPLS_IPV4_NULL)
        nidsd_decode_ipv4(d, nidsd_cursor_rest(&cursor));
    else if (label == MPLS_IPV6_NULL)
        nidsd_decode_ipv6(d, nidsd_cursor_rest(&cursor));
    else if (label == MPLS_ROUTER_ALERT)
        nidsd_decode_reject(d, NIDSD_DECODE_MPLS_BAD_LABEL_ROUTER_ALERT);
    else if (label == MPLS_IMPLICIT_NULL)
        nidsd_decode_reject(d, NIDSD_DECODE_MPLS_BAD_LABEL_IMPLICIT_NULL);
    else
        nidsd_decode_reject(d, NIDSD_DECODE_MPLS_BAD_LABEL_RESERVED);
}

static void decode_nsh_payload(struct nidsd_decoding *d, struct nidsd_slice bytes, uint8_t next)
{
    static const uint16_t ethertypes[] = {
        [1] = NIDSD_ETHERTYPE_IPV4,
        [2] = NIDSD_ETHERTYPE_IPV6,
        [5] = NIDSD_ETHERTYPE_MPLS,
    };
    const uint8_t ethernet = 3;
    if (next == ethernet)
        nidsd_decode_ethernet(d, bytes);
    else if (next < NIDSD_COUNT_OF(ethertypes) && ethertypes[next])
        nidsd_decode_ethertype(d, bytes, ethertypes[next]);
    else
        nidsd_decode_reject(d, NIDSD_DECODE_NSH_UNKNOWN_PAYLOAD);
}

/* The Network Service Header, RFC 8300. Metadata of type 1 has a fixed size; of type 2, any. */
static void decode_nsh(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    const size_t base_size = 8;
    const size_t fixed_size = 24;
    d->counters[NIDSD_COUNTER_NSH]++;
    if (bytes.length < base_size) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_NSH_HEADER_TOO_SMALL);
        return;
    }
    if (!nidsd_decode_enter(d))
        return;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t first = nidsd_cursor_be16(&cursor);
    size_t size = (first & 0x3f) * 4;
    uint8_t metadata = nidsd_cursor_u8(&cursor);
    uint8_t next = nidsd_cursor_u8(&cursor);

    if (first >> 14 != 0)
        nidsd_decode_reject(d, NIDSD_DECODE_NSH_UNSUPPORTED_VERSION);
    else if (size >= bytes.length || (metadata == 1 && size != fixed_size) ||
             (metadata == 2 && size < base_size))
        nidsd_decode_reject(d, NIDSD_DECODE_NSH_BAD_HEADER_LENGTH);
    else if (metadata == 0)
        nidsd_decode_reject(d, NIDSD_DECODE_NSH_RESERVED_TYPE);
    else if (metadata > 2)
        nidsd_decode_reject(d, NIDSD_DECODE_NSH_UNSUPPORTED_TYPE);
    else
        decode_nsh_payload(d, nidsd_slice_after(bytes, size), next);
}

struct nidsd_slice nidsd_packet_mpls(const struct nidsd_packet *packet)
{
    if (!packet->mpls_end)
        return nidsd_slice_of(NULL, 0);
    struct nidsd_slice stack = nidsd_slice_after(packet->bytes, packet->mpls_end - MPLS_ENTRY_SIZE);
    struct nidsd_cursor cursor = nidsd_cursor_of(stack);
    uint32_t entry = 0;
    while (!(entry & MPLS_BOTTOM_OF_STACK) && cursor.left >= MPLS_ENTRY_SIZE)
        entry = nidsd_cursor_be32(&cursor);
    return nidsd_slice_first(stack, stack.length - cursor.left);
}

static void leave_undecoded(struct nidsd_packet *packet, struct nidsd_slice bytes, uint16_t type)
{
    packet->ethertype = type;
    packet->inner = bytes;
    nidsd_packet_skip(packet, NIDSD_SKIP_NOT_IP);
}

bool nidsd_decode_ethertype(struct nidsd_decoding *d, struct nidsd_slice bytes, uint16_t type)
{
    switch (type) {
    case NIDSD_ETHERTYPE_IPV4:
        nidsd_decode_ipv4(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_IPV6:
        nidsd_decode_ipv6(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_VLAN:
    case NIDSD_ETHERTYPE_8021AD:
    case NIDSD_ETHERTYPE_QINQ:
        decode_vlan(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_MPLS:
    case NIDSD_ETHERTYPE_MPLS_MULTICAST:
        decode_mpls(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_PPPOE_SESSION:
        nidsd_decode_pppoe_session(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_PPPOE_DISCOVERY:
        nidsd_decode_pppoe_discovery(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_8021AH:
        decode_shim(d, bytes, &backbone);
        return true;
    case NIDSD_ETHERTYPE_VNTAG:
        if (!decode_shim(d, bytes, &vntag))
            nidsd_decode_flaw(d, NIDSD_DECODE_VNTAG_UNKNOWN_TYPE);
        return true;
    case NIDSD_ETHERTYPE_FABRIC_PATH:
        decode_fabric_path(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_NSH:
        decode_nsh(d, bytes);
        return true;
    case NIDSD_ETHERTYPE_ARP:
        d->counters[NIDSD_COUNTER_ARP]++;
        leave_undecoded(d->packet, bytes, type);
        return true;
    default:
        d->counters[NIDSD_COUNTER_UNKNOWN_ETHERTYPE]++;
        nidsd_packet_raise(d->packet, NIDSD_DECODE_ETHERNET_UNKNOWN_ETHERTYPE);
        leave_undecoded(d->packet, bytes, type);
        return false;
    }
}

static void decode_raw_ip(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    if (bytes.length < NIDSD_IPV4_SIZE)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_IPV4_PKT_TOO_SMALL);
    else if (nidsd_decode_ip_version(bytes) == 4)
        nidsd_decode_ipv4(d, bytes);
    else if (nidsd_decode_ip_version(bytes) == 6)
        nidsd_decode_ipv6(d, bytes);
    else
        nidsd_decode_reject(d, NIDSD_DECODE_IPRAW_INVALID_IP_VERSION);
}

/* Types II and III. Type I has no header. */
void nidsd_decode_erspan(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_ERSPAN]++;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t version_and_vlan = nidsd_cursor_be16(&cursor);
    unsigned version = version_and_vlan >> 12;
    nidsd_cursor_skip(&cursor, 6); /* the session, and an index or a time */
    bool carries_ip = false;
    if (version == ERSPAN_III) {
        uint32_t word = nidsd_cursor_be32(&cursor);
        carries_ip = (word >> 10 & 0x1f) == ERSPAN_III_FRAME_IS_IP;
        nidsd_cursor_skip(&cursor, word & 1 ? ERSPAN_III_SUBHEADER_SIZE : 0);
    }
    if (cursor.failed) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_ERSPAN_HEADER_TOO_SMALL);
        return;
    }
    if (!nidsd_decode_enter(d))
        return;
    if (version != ERSPAN_II && version != ERSPAN_III) {
        nidsd_decode_reject(d, NIDSD_DECODE_ERSPAN_UNSUPPORTED_VERSION);
        return;
    }
    if (version_and_vlan & VLAN_ID_MASK)
        add_vlan(d->packet, version_and_vlan);
    if (carries_ip)
        decode_raw_ip(d, nidsd_cursor_rest(&cursor));
    else
        nidsd_decode_ethernet(d, nidsd_cursor_rest(&cursor));
}

/* The header is an address family, in the byte order and with the numbers of the capturing host. */
static void decode_loopback(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_NULL_LINK]++;
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint32_t family = nidsd_cursor_le32(&cursor);
    if (cursor.failed) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_LTNULL_PKT_TOO_SMALL);
        return;
    }
    switch (nidsd_min(family, __builtin_bswap32(family))) {
    case 2:
        nidsd_decode_ipv4(d, nidsd_cursor_rest(&cursor));
        break;
    case 10: /* Linux */
    case 23: /* Windows */
    case 24: /* NetBSD, OpenBSD */
    case 26: /* Solaris */
    case 28: /* FreeBSD */
    case 30: /* macOS */
        nidsd_decode_ipv6(d, nidsd_cursor_rest(&cursor));
        break;
    default:
        nidsd_packet_raise(d->packet, NIDSD_DECODE_LTNULL_UNSUPPORTED_TYPE);
        nidsd_packet_skip(d->packet, NIDSD_SKIP_NOT_IP);
    }
}

void nidsd_decode_link(struct nidsd_decoding *d, struct nidsd_slice bytes, uint16_t link_type)
{
    switch (link_type) {
    case NIDSD_LINK_ETHERNET:
        nidsd_decode_ethernet(d, bytes);
        break;
    case NIDSD_LINK_LINUX_SLL:
        decode_shim(d, bytes, &sll);
        break;
    case NIDSD_LINK_LINUX_SLL2:
        decode_shim(d, bytes, &sll2);
        break;
    case NIDSD_LINK_CISCO_HDLC:
        decode_shim(d, bytes, &chdlc);
        break;
    case NIDSD_LINK_NULL:
    case NIDSD_LINK_LOOP:
        decode_loopback(d, bytes);
        break;
    case NIDSD_LINK_PPP:
    case NIDSD_LINK_PPP_HDLC:
        nidsd_decode_ppp(d, bytes);
        break;
    case NIDSD_LINK_PPPOE:
        nidsd_decode_pppoe_session(d, bytes);
        break;
    case NIDSD_LINK_RAW:
    case NIDSD_LINK_RAW_BSD:
    case NIDSD_LINK_RAW_OPENBSD:
    case NIDSD_LINK_IPV4:
    case NIDSD_LINK_IPV6:
        d->counters[NIDSD_COUNTER_RAW]++;
        decode_raw_ip(d, bytes);
        break;
    default:
        nidsd_packet_skip(d->packet, NIDSD_SKIP_UNKNOWN_LINK);
    }
}
