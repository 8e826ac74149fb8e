#include "decode/layers.h"

enum {
    OPTION_EOL = 0,
    OPTION_NOP = 1,
    OPTION_RECORD_ROUTE = 7,
    OPTION_QUICK_START = 25,
    OPTION_TIMESTAMP = 68,
    OPTION_SECURITY = 130,
    OPTION_LOOSE_ROUTE = 131,
    OPTION_EXTENDED_SECURITY = 133,
    OPTION_CIPSO = 134,
    OPTION_STREAM_ID = 136,
    OPTION_STRICT_ROUTE = 137,
    OPTION_ROUTER_ALERT = 148,

    SOUND = NIDSD_DECODE_EVENT_COUNT, /* in place of an event */
};

/* Each check takes a whole option, and returns the event that it deserves or SOUND. */

static unsigned check_route(struct nidsd_slice option)
{
    if (option.length < 3)
        return NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
    uint8_t pointer = option.data[2];
    if (pointer < 4 || pointer % 4 || pointer > option.length + 1)
        return NIDSD_DECODE_IPV4_OPT_MALFORMED;
    return SOUND;
}

static unsigned check_timestamp(struct nidsd_slice option)
{
    if (option.length < 5)
        return NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
    uint8_t pointer = option.data[2];
    uint8_t format = option.data[3] & 0x0f;
    unsigned entry_size = format == 1 || format == 3 ? 8 : 4;
    if (pointer < 5 || (pointer - 5U) % entry_size || pointer > option.length + 1)
        return NIDSD_DECODE_IPV4_OPT_MALFORMED;
    return SOUND;
}

static unsigned check_cipso(struct nidsd_slice option)
{
    if (option.length < 10)
        return NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
    struct nidsd_cursor tags = nidsd_cursor_of(nidsd_slice_after(option, 6));
    while (tags.left) {
        uint8_t type = nidsd_cursor_u8(&tags);
        uint8_t length = nidsd_cursor_u8(&tags);
        bool known = type == 1 || type == 2 || type == 5 || type == 6 || type == 7;
        if (!known || length < 4)
            return NIDSD_DECODE_IPV4_OPT_MALFORMED;
        uint8_t alignment = nidsd_cursor_u8(&tags);
        nidsd_cursor_skip(&tags, length - 3);
        if (tags.failed || (type != 7 && alignment != 0))
            return NIDSD_DECODE_IPV4_OPT_MALFORMED;
    }
    return SOUND;
}

static unsigned check_four_bytes(struct nidsd_slice option)
{
    return option.length == 4 ? SOUND : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static unsigned check_security(struct nidsd_slice option)
{
    return option.length >= 3 ? SOUND : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static unsigned check_quick_start(struct nidsd_slice option)
{
    return option.length >= 8 ? SOUND : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static const struct known_option {
    uint8_t type;
    uint16_t flag;
    unsigned (*check)(struct nidsd_slice option);
} known_options[] = {
    { OPTION_RECORD_ROUTE, NIDSD_IPV4_OPTION_RR, check_route },
    { OPTION_LOOSE_ROUTE, NIDSD_IPV4_OPTION_LSRR, check_route },
    { OPTION_STRICT_ROUTE, NIDSD_IPV4_OPTION_SSRR, check_route },
    { OPTION_TIMESTAMP, NIDSD_IPV4_OPTION_TS, check_timestamp },
    { OPTION_SECURITY, NIDSD_IPV4_OPTION_SEC, check_security },
    { OPTION_EXTENDED_SECURITY, NIDSD_IPV4_OPTION_ESEC, check_security },
    { OPTION_STREAM_ID, NIDSD_IPV4_OPTION_SATID, check_four_bytes },
    { OPTION_ROUTER_ALERT, NIDSD_IPV4_OPTION_OTHER, check_four_bytes },
    { OPTION_QUICK_START, NIDSD_IPV4_OPTION_OTHER, check_quick_start },
    { OPTION_CIPSO, NIDSD_IPV4_OPTION_OTHER, check_cipso },
};

/* "seen" has a bit for each known option that has come, and was sound. */
static void decode_option(struct nidsd_decoding *d, struct nidsd_slice option, uint64_t *seen)
{
    size_t row = 0;
    while (row < NIDSD_COUNT_OF(known_options) && known_options[row].type != option.data[0])
        row++;
    if (row == NIDSD_COUNT_OF(known_options)) {
        nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV4_OPT_INVALID);
        return;
    }
    if (nidsd_bit_test(seen, row)) {
        nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV4_OPT_DUPLICATE);
        return;
    }
    unsigned event = known_options[row].check(option);
    if (event != SOUND) {
        nidsd_decode_flaw(d, event);
        return;
    }
    nidsd_bit_set(seen, row);
    d->packet->ipv4_options |= known_options[row].flag;
}

static bool decode_options(struct nidsd_decoding *d, struct nidsd_slice options)
{
    if (options.length % 8)
        nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV4_OPT_PAD_REQUIRED);
    uint64_t seen = 0;
    while (options.length) {
        size_t length = 1;
        if (options.data[0] == OPTION_EOL) {
            d->packet->ipv4_options |= NIDSD_IPV4_OPTION_EOL;
            break;
        }
        if (options.data[0] == OPTION_NOP) {
            d->packet->ipv4_options |= NIDSD_IPV4_OPTION_NOP;
        } else if (options.length == 1) {
            nidsd_packet_raise(d->packet, NIDSD_DECODE_IPV4_OPT_EOL_REQUIRED);
        } else {
            length = options.data[1];
            if (length < 2 || length > options.length) {
                nidsd_decode_reject(d, NIDSD_DECODE_IPV4_OPT_INVALID_LEN);
                return false;
            }
            decode_option(d, nidsd_slice_first(options, length), &seen);
        }
        options = nidsd_slice_after(options, length);
    }
    return true;
}

/* What Authentication Headers protect is in the clear. */
static void skip_authentication(struct nidsd_packet *packet)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(packet->transport);
    while (packet->tuple.protocol == IPPROTO_AH) {
        uint8_t next = nidsd_cursor_u8(&cursor);
        size_t size = (nidsd_cursor_u8(&cursor) + 2) * 4;
        nidsd_cursor_skip(&cursor, size - 2);
        if (cursor.failed)
            return;
        packet->tuple.protocol = next;
        packet->transport = nidsd_cursor_rest(&cursor);
    }
}

static __attribute__((noinline)) void decode_other_protocol(struct nidsd_decoding *d)
{
    struct nidsd_packet *packet = d->packet;
    skip_authentication(packet);
    struct nidsd_slice bytes = packet->transport;
    switch (packet->tuple.protocol) {
    case IPPROTO_TCP:
        nidsd_decode_tcp(d, bytes);
        break;
    case IPPROTO_UDP:
        nidsd_decode_udp(d, bytes);
        break;
    case IPPROTO_ICMP:
        nidsd_decode_icmpv4(d, bytes);
        break;
    case IPPROTO_SCTP:
        nidsd_decode_sctp(d, bytes);
        break;
    case IPPROTO_ESP:
        nidsd_decode_esp(d, bytes);
        break;
    case IPPROTO_GRE:
        nidsd_decode_gre(d, bytes);
        break;
    case IPPROTO_IPIP:
        d->counters[NIDSD_COUNTER_IPV4_IN_IPV4]++;
        nidsd_decode_carries(packet, NIDSD_TUNNEL_IPV4, bytes);
        break;
    case IPPROTO_IPV6:
        d->counters[NIDSD_COUNTER_IPV6_IN_IPV4]++;
        nidsd_decode_carries(packet, NIDSD_TUNNEL_IPV6, bytes);
        break;
    case IPPROTO_ICMPV6:
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_ICMPV6);
        break;
    default:
        break;
    }
}

/* Takes the whole packet, whose lengths and options are known to be sound. */
static inline void decode_sound(struct nidsd_decoding *d, struct nidsd_slice bytes,
                                size_t header_size)
{
    struct nidsd_packet *packet = d->packet;
    struct nidsd_cursor header = { .pos = bytes.data + 1, .left = NIDSD_IPV4_SIZE - 1 };
    packet->tos = nidsd_cursor_u8(&header);
    nidsd_cursor_skip(&header, 2);
    packet->ip_id = nidsd_cursor_be16(&header);
    uint16_t fragment = nidsd_cursor_be16(&header);
    packet->ttl = nidsd_cursor_u8(&header);
    uint8_t protocol = nidsd_cursor_u8(&header);
    nidsd_cursor_skip(&header, 2);
    packet->tuple.addresses[0] = nidsd_address_v4(nidsd_cursor_take(&header, 4).data);
    packet->tuple.addresses[1] = nidsd_address_v4(nidsd_cursor_take(&header, 4).data);
    packet->tuple.protocol = protocol;
    packet->tuple.ip_version = 4;

    struct nidsd_slice carried =
        nidsd_slice_of(bytes.data + header_size, bytes.length - header_size);
    packet->ip_header = nidsd_slice_of(bytes.data, header_size);
    packet->transport = carried;
    _Static_assert(NIDSD_IPV4_MORE_FRAGMENTS >> 10 == NIDSD_PACKET_MORE_FRAGMENTS &&
                       NIDSD_IPV4_DONT_FRAGMENT >> 10 == NIDSD_PACKET_DONT_FRAGMENT &&
                       NIDSD_IPV4_RESERVED_BIT >> 10 == NIDSD_PACKET_RESERVED_BIT,
                   "the three flags move across in one shift");
    packet->flags |= (fragment & ~NIDSD_IPV4_OFFSET_MASK) >> 10;

    if (fragment & (NIDSD_IPV4_MORE_FRAGMENTS | NIDSD_IPV4_OFFSET_MASK)) {
        packet->flags |= NIDSD_PACKET_FRAGMENT;
        packet->fragment_offset = (fragment & NIDSD_IPV4_OFFSET_MASK) * 8;
    } else if (protocol == IPPROTO_TCP) {
        nidsd_decode_tcp(d, carried);
    } else if (protocol == IPPROTO_UDP) {
        nidsd_decode_udp(d, carried);
    } else {
        decode_other_protocol(d);
    }
}

/* A packet with options, or with something wrong. */
static __attribute__((noinline)) void decode_unusual(struct nidsd_decoding *d,
                                                     struct nidsd_slice bytes)
{
    struct nidsd_cursor header = nidsd_cursor_of(bytes);
    size_t header_size = (nidsd_cursor_u8(&header) & 0x0f) * 4;
    nidsd_cursor_skip(&header, 1);
    size_t length = nidsd_cursor_be16(&header);
    /* Segmentation offload leaves the length for the card to fill in. */
    if (length == 0)
        length = bytes.length + nidsd_decode_uncaptured(d->packet, bytes);

    if (bytes.length < NIDSD_IPV4_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_IPV4_PKT_TOO_SMALL);
    } else if (nidsd_decode_ip_version(bytes) != 4) {
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_WRONG_IP_VERSION);
    } else if (header_size < NIDSD_IPV4_SIZE) {
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_HLEN_TOO_SMALL);
    } else if (length < header_size) {
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_IPLEN_SMALLER_THAN_HLEN);
    } else if (bytes.length < header_size) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_IPV4_TRUNC_PKT);
    } else if (length <= bytes.length ||
               nidsd_decode_truncated(d, bytes, length, NIDSD_DECODE_IPV4_TRUNC_PKT)) {
        struct nidsd_slice whole_header = nidsd_slice_first(bytes, header_size);
        if (decode_options(d, nidsd_slice_after(whole_header, NIDSD_IPV4_SIZE)))
            decode_sound(d, nidsd_slice_first(bytes, length), header_size);
    }
}

void nidsd_decode_ipv4(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_IPV4]++;
    if (!nidsd_decode_enter(d))
        return;
    if (bytes.length >= NIDSD_IPV4_SIZE && bytes.data[0] == NIDSD_IPV4_WITHOUT_OPTIONS) {
        struct nidsd_cursor field = { .pos = bytes.data + 2, .left = 2 };
        size_t length = nidsd_cursor_be16(&field);
        if (length >= NIDSD_IPV4_SIZE && length <= bytes.length) {
            decode_sound(d, nidsd_slice_of(bytes.data, length), NIDSD_IPV4_SIZE);
            return;
        }
    }
    decode_unusual(d, bytes);
}
