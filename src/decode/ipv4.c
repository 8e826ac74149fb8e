/* IPv4 and its options. */
#include "decode/fields.h"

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
};

/* Each check takes a whole option, and returns the event that it deserves, if any. */

static enum nidsd_decode_event check_route(struct nidsd_slice option)
{
    if (option.length < 3)
        return NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
    uint8_t pointer = option.data[2];
    if (pointer < 4 || pointer % 4 || pointer > option.length + 1)
        return NIDSD_DECODE_IPV4_OPT_MALFORMED;
    return NIDSD_DECODE_NO_EVENT;
}

static enum nidsd_decode_event check_timestamp(struct nidsd_slice option)
{
    if (option.length < 5)
        return NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
    uint8_t pointer = option.data[2];
    uint8_t format = option.data[3] & 0x0f;
    unsigned entry_size = format == 1 || format == 3 ? 8 : 4;
    if (pointer < 5 || (pointer - 5U) % entry_size || pointer > option.length + 1)
        return NIDSD_DECODE_IPV4_OPT_MALFORMED;
    return NIDSD_DECODE_NO_EVENT;
}

static enum nidsd_decode_event check_cipso(struct nidsd_slice option)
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
    return NIDSD_DECODE_NO_EVENT;
}

static enum nidsd_decode_event check_four_bytes(struct nidsd_slice option)
{
    return option.length == 4 ? NIDSD_DECODE_NO_EVENT : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static enum nidsd_decode_event check_security(struct nidsd_slice option)
{
    return option.length >= 3 ? NIDSD_DECODE_NO_EVENT : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static enum nidsd_decode_event check_quick_start(struct nidsd_slice option)
{
    return option.length >= 8 ? NIDSD_DECODE_NO_EVENT : NIDSD_DECODE_IPV4_OPT_INVALID_LEN;
}

static const struct known_option {
    uint8_t type;
    uint16_t flag;
    enum nidsd_decode_event (*check)(struct nidsd_slice option);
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
    enum nidsd_decode_event event = known_options[row].check(option);
    if (event != NIDSD_DECODE_NO_EVENT) {
        nidsd_decode_flaw(d, event);
        return;
    }
    nidsd_bit_set(seen, row);
    d->packet->ipv4_options |= known_options[row].flag;
}

static __attribute__((noinline)) bool decode_options(struct nidsd_decoding *d,
                                                     struct nidsd_slice options)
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

static void decode_protocol(struct nidsd_decoding *d)
{
    struct nidsd_packet *packet = d->packet;
    skip_authentication(packet);
    struct nidsd_slice bytes = packet->transport;
    if (nidsd_decode_transport(d, bytes))
        return;
    switch (packet->tuple.protocol) {
    case IPPROTO_ICMP:
        nidsd_decode_icmpv4(d, bytes);
        break;
    case IPPROTO_IPIP:
        nidsd_decode_carries(packet, NIDSD_TUNNEL_IPV4, bytes);
        break;
    case IPPROTO_IPV6:
        nidsd_decode_carries(packet, NIDSD_TUNNEL_IPV6, bytes);
        break;
    case IPPROTO_ICMPV6:
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_ICMPV6);
        break;
    default:
        break;
    }
}

/* False, with the packet rejected, unless its whole header is there and makes sense. */
static bool check_lengths(struct nidsd_decoding *d, struct nidsd_slice bytes, size_t header_size,
                          size_t length)
{
    if (nidsd_decode_ip_version(bytes) != 4)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_WRONG_IP_VERSION);
    else if (header_size < NIDSD_IPV4_SIZE)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_HLEN_TOO_SMALL);
    else if (length < header_size)
        nidsd_decode_reject(d, NIDSD_DECODE_IPV4_IPLEN_SMALLER_THAN_HLEN);
    else if (bytes.length < header_size)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_IPV4_TRUNC_PKT);
    else
        return length <= bytes.length ||
               nidsd_decode_truncated(d, bytes, length, NIDSD_DECODE_IPV4_TRUNC_PKT);
    return false;
}

void nidsd_decode_ipv4(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_IPV4]++;
    if (!nidsd_decode_enter(d))
        return;
    if (bytes.length < NIDSD_IPV4_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_IPV4_PKT_TOO_SMALL);
        return;
    }
    size_t header_size = (bytes.data[0] & 0x0f) * 4;
    size_t length = nidsd_ipv4_length(bytes.data);
    if (length == 0)
        length = nidsd_decode_offloaded_length(d, bytes);
    if (!check_lengths(d, bytes, header_size, length))
        return;

    struct nidsd_slice options =
        nidsd_slice_of(bytes.data + NIDSD_IPV4_SIZE, header_size - NIDSD_IPV4_SIZE);
    if (options.length && !decode_options(d, options))
        return;
    nidsd_fields_ipv4(d->packet, nidsd_slice_first(bytes, length), header_size);
    if (!(d->packet->flags & NIDSD_PACKET_FRAGMENT))
        decode_protocol(d);
}
