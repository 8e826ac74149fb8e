/* PPP, alone or over Ethernet. */
#include "decode/layers.h"

enum {
    PPP_ADDRESS = 0xff,
    PPP_IPV4 = 0x0021,
    PPP_VJ_UNCOMPRESSED = 0x002f,
    PPP_IPV6 = 0x0057,

    PPPOE_SIZE = 6,
};

/* The link's own business: negotiation and authentication, and data that it compressed. */
static const uint16_t link_protocols[] = {
    0x00fd, 0x8021, 0x8057, 0x80fd, 0x8207, 0xc021, 0xc023, 0xc025, 0xc029, 0xc223,
};

/* Assigned to networks other than IP, and to their control protocols. */
static const uint16_t foreign_protocols[] = {
    0x0023, 0x0025, 0x0027, 0x0029, 0x002b, 0x002d, 0x0031, 0x0033, 0x0035, 0x0201, 0x0231,
    0x0233, 0x0281, 0x0283, 0x8023, 0x8025, 0x8027, 0x8029, 0x802b, 0x8033, 0x8035, 0x8281,
};

static bool is_listed(uint16_t protocol, const uint16_t *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i] == protocol)
            return true;
    }
    return false;
}

static void decode_other_protocol(struct nidsd_decoding *d, uint16_t protocol)
{
    if (is_listed(protocol, foreign_protocols, NIDSD_COUNT_OF(foreign_protocols)))
        nidsd_packet_raise(d->packet, NIDSD_DECODE_PPP_UNSUP_PROTO);
    else if (!is_listed(protocol, link_protocols, NIDSD_COUNT_OF(link_protocols)))
        nidsd_decode_reject(d, NIDSD_DECODE_PPP_WRONG_TYPE);
    nidsd_packet_skip(d->packet, NIDSD_SKIP_NOT_IP);
}

static void decode_protocol(struct nidsd_decoding *d, struct nidsd_slice bytes,
                            enum nidsd_decode_event too_small)
{
    /* A protocol number is odd, and may leave out a first byte of zero. */
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint16_t protocol = nidsd_cursor_u8(&cursor);
    if (protocol % 2 == 0)
        protocol = protocol << 8 | nidsd_cursor_u8(&cursor);
    struct nidsd_slice rest = nidsd_cursor_rest(&cursor);

    if (cursor.failed)
        nidsd_decode_too_short(d, bytes, too_small);
    else if (protocol == PPP_IPV4 && rest.length < NIDSD_IPV4_SIZE)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPP_IP4_PKT_TOO_SMALL);
    else if (protocol == PPP_VJ_UNCOMPRESSED && rest.length < NIDSD_IPV4_SIZE)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPP_VJU_PKT_TOO_SMALL);
    else if (protocol == PPP_IPV6 && rest.length < NIDSD_IPV6_SIZE)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPP_IP6_PKT_TOO_SMALL);
    else if (protocol == PPP_IPV4 || protocol == PPP_VJ_UNCOMPRESSED)
        nidsd_decode_ipv4(d, rest);
    else if (protocol == PPP_IPV6)
        nidsd_decode_ipv6(d, rest);
    else
        decode_other_protocol(d, protocol);
}

void nidsd_decode_ppp(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_PPP]++;
    if (!nidsd_decode_enter(d))
        return;
    /* The address and the control byte after it may be left out. */
    if (bytes.length && bytes.data[0] == PPP_ADDRESS)
        bytes = nidsd_slice_after(bytes, 2);
    decode_protocol(d, bytes, NIDSD_DECODE_PPP_PKT_TOO_SMALL);
}

void nidsd_decode_pppoe_session(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_PPPOE]++;
    if (bytes.length <= PPPOE_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPPOE_PKT_TOO_SMALL);
        return;
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 4); /* version, code, session */
    if (nidsd_cursor_be16(&cursor) == 0)
        nidsd_packet_skip(d->packet, NIDSD_SKIP_NOT_IP);
    else
        decode_protocol(d, nidsd_cursor_rest(&cursor), NIDSD_DECODE_PPPOE_PKT_TOO_SMALL);
}

static bool is_discovery_code(uint8_t code)
{
    switch (code) {
    case 0x09: /* initiation */
    case 0x07: /* offer */
    case 0x19: /* request */
    case 0x65: /* confirmation */
    case 0xa7: /* termination */
        return true;
    default:
        return false;
    }
}

void nidsd_decode_pppoe_discovery(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    d->counters[NIDSD_COUNTER_PPPOE]++;
    if (bytes.length < PPPOE_SIZE) {
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPPOE_PKT_TOO_SMALL);
        return;
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 1);
    uint8_t code = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 2);
    uint16_t tags_length = nidsd_cursor_be16(&cursor);
    if (!is_discovery_code(code))
        nidsd_decode_reject(d, NIDSD_DECODE_PPPOE_WRONG_CODE);
    else if (tags_length > cursor.left)
        nidsd_decode_too_short(d, bytes, NIDSD_DECODE_PPPOE_MALFORMED_TAGS);
    else
        nidsd_packet_skip(d->packet, NIDSD_SKIP_NOT_IP);
}
