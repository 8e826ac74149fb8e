/* Connectionless DCERPC (C706, chapter 12): each datagram names its interface and operation. */
#include "proto/dcerpc/call.h"

enum {
    VERSION = 4,
    LITTLE_ENDIAN_BIT = 0x10,
    IS_LAST_FRAGMENT = 0x02,
    IS_FRAGMENT = 0x04,
    MAX_EARLY = 64, /* fragments */
};

struct datagram {
    struct nidsd_dcerpc_key key;
    struct nidsd_dcerpc_target target;
    struct nidsd_slice body;
    uint16_t fragment;
    uint8_t type;
    bool little_endian;
    bool is_last;
    bool has_undefined_bits;
};

/* What precedes each body among a message's early fragments. */
struct early_fragment {
    uint16_t number;
    uint16_t length;
    bool is_last;
};

static bool read_datagram(struct nidsd_slice bytes, struct datagram *datagram)
{
    enum {
        UNDEFINED_FLAGS = 0xfc,
        UNDEFINED_FORMATS = ~0x110300U,
    };
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    if (nidsd_cursor_u8(&cursor) != VERSION)
        return false;
    *datagram = (struct datagram){ .type = nidsd_cursor_u8(&cursor), .target.bound = true };
    uint8_t flags = nidsd_cursor_u8(&cursor);
    uint8_t more_flags = nidsd_cursor_u8(&cursor);
    uint32_t formats = nidsd_cursor_be24(&cursor);
    bool little = formats >> 16 & LITTLE_ENDIAN_BIT;
    datagram->little_endian = little;
    datagram->has_undefined_bits = (more_flags & UNDEFINED_FLAGS) || (formats & UNDEFINED_FORMATS);

    struct nidsd_dcerpc_interface *interface = &datagram->target.context.interface;
    nidsd_cursor_skip(&cursor, 1 + NIDSD_DCERPC_UUID_SIZE); /* half a serial number; the object */
    nidsd_dcerpc_read_uuid(&cursor, little, interface->uuid);
    nidsd_dcerpc_read_uuid(&cursor, true, datagram->key.activity); /* as Suricata logs it */
    nidsd_cursor_skip(&cursor, sizeof(uint32_t));                  /* when the server started */
    uint32_t version = nidsd_dcerpc_u32(&cursor, little);
    interface->major = version & UINT16_MAX;
    interface->minor = version >> 16;
    datagram->key.number = nidsd_dcerpc_u32(&cursor, little);
    datagram->target.opnum = nidsd_dcerpc_u16(&cursor, little);
    nidsd_cursor_skip(&cursor, 2 * sizeof(uint16_t)); /* hints */
    size_t length = nidsd_dcerpc_u16(&cursor, little);
    uint16_t fragment = nidsd_dcerpc_u16(&cursor, little);
    nidsd_cursor_skip(&cursor, 2); /* the kind of authentication; the other half */
    datagram->body = nidsd_cursor_take(&cursor, length);
    datagram->fragment = flags & IS_FRAGMENT ? fragment : 0;
    datagram->is_last = !(flags & IS_FRAGMENT) || (flags & IS_LAST_FRAGMENT);
    return !cursor.failed;
}

enum nidsd_probe_result nidsd_dcerpc_probe_datagram(struct nidsd_slice data)
{
    static const uint8_t nil[NIDSD_DCERPC_UUID_SIZE];
    struct datagram datagram;
    if (!read_datagram(data, &datagram) || datagram.has_undefined_bits)
        return NIDSD_PROBE_NO;
    /* A 4 and then zeros would pass for a request. */
    if (!datagram.little_endian && memcmp(datagram.key.activity, nil, sizeof(nil)) == 0)
        return NIDSD_PROBE_NO;
    if (datagram.type == NIDSD_DCERPC_REQUEST)
        return NIDSD_PROBE_CLIENT;
    return datagram.type == NIDSD_DCERPC_RESPONSE ? NIDSD_PROBE_SERVER : NIDSD_PROBE_NO;
}

static bool find_early(const struct nidsd_dcerpc_message *message, uint32_t number,
                       struct early_fragment *fragment, struct nidsd_slice *body)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&message->early));
    while (cursor.left >= sizeof(*fragment)) {
        memcpy(fragment, nidsd_cursor_take(&cursor, sizeof(*fragment)).data, sizeof(*fragment));
        *body = nidsd_cursor_take(&cursor, fragment->length);
        if (fragment->number == number)
            return true;
    }
    return false;
}

static void forget_early(struct nidsd_dcerpc_message *message)
{
    message->early.length = 0;
    message->early_count = 0;
    message->highest_early = 0;
}

/* Appends the fragment that is next, and then those that waited for it. */
static void append_in_order(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                            enum nidsd_direction side, const struct datagram *datagram)
{
    struct nidsd_dcerpc_message *message = &call->messages[side];
    struct early_fragment fragment = { .number = datagram->fragment, .is_last = datagram->is_last };
    struct nidsd_slice body = datagram->body;
    do {
        nidsd_dcerpc_call_append(parser, call, side, body, body);
        message->next_fragment = fragment.number + 1;
        if (fragment.is_last) {
            message->whole = true;
            nidsd_dcerpc_call_end(parser, call, side);
            return;
        }
    } while (find_early(message, message->next_fragment, &fragment, &body));
    if (message->next_fragment > message->highest_early)
        forget_early(message);
}

/* False if there is no room. */
static bool keep_early(struct nidsd_parser *parser, struct nidsd_dcerpc_message *message,
                       const struct datagram *datagram)
{
    struct early_fragment fragment;
    struct nidsd_slice repeated;
    if (find_early(message, datagram->fragment, &fragment, &repeated))
        return true;
    fragment =
        (struct early_fragment){ datagram->fragment, datagram->body.length, datagram->is_last };
    size_t size = sizeof(fragment) + datagram->body.length;
    if (message->early_count == MAX_EARLY ||
        !nidsd_bytes_reserve(parser->pool, &message->early, size))
        return false;
    nidsd_parser_append(parser, &message->early, nidsd_slice_of(&fragment, sizeof(fragment)));
    nidsd_parser_append(parser, &message->early, datagram->body);
    message->early_count++;
    message->highest_early = nidsd_max(message->highest_early, fragment.number);
    return true;
}

/* Gives up the fragments that are missing before this number, and keeps those that have come. */
static void skip_missing(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                         enum nidsd_direction side, uint32_t number)
{
    struct nidsd_dcerpc_message *message = &call->messages[side];
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&message->early));
    struct early_fragment fragment;
    while (cursor.left >= sizeof(fragment)) {
        memcpy(&fragment, nidsd_cursor_take(&cursor, sizeof(fragment)).data, sizeof(fragment));
        struct nidsd_slice body = nidsd_cursor_take(&cursor, fragment.length);
        if (fragment.number >= message->next_fragment)
            nidsd_dcerpc_call_append(parser, call, side, body, body);
    }
    forget_early(message);
    message->next_fragment = number;
    message->has_holes = true;
    nidsd_tx_event(parser, &call->head, NIDSD_DCERPC_MISSING_FRAGMENT);
}

static void take_fragment(struct nidsd_parser *parser, const struct datagram *datagram)
{
    enum nidsd_direction side =
        datagram->type == NIDSD_DCERPC_REQUEST ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    struct nidsd_dcerpc_call *call = nidsd_dcerpc_call_find(parser, &datagram->key, side);
    if (!call)
        call = nidsd_dcerpc_call_new(parser, &datagram->key);
    if (!call)
        return;
    struct nidsd_dcerpc_message *message = &call->messages[side];
    nidsd_dcerpc_call_count(call, side, datagram->type, datagram->little_endian);
    bool is_late = datagram->fragment < message->next_fragment;
    if (is_late && !message->has_holes)
        return;
    if (side == NIDSD_TO_SERVER) {
        if (message->fragments == 1 || datagram->fragment == 0)
            call->targets[0] = datagram->target;
        call->targets[1] = datagram->target;
    }
    if (is_late) { /* it may be one of those that were given up */
        nidsd_dcerpc_call_append(parser, call, side, datagram->body, datagram->body);
        if (datagram->is_last)
            nidsd_dcerpc_call_end(parser, call, side);
        return;
    }
    /* A server that answers has had the fragments that were missed here. */
    if (side == NIDSD_TO_CLIENT && call->messages[NIDSD_TO_SERVER].early.length)
        skip_missing(parser, call, NIDSD_TO_SERVER,
                     call->messages[NIDSD_TO_SERVER].highest_early + 1);
    if (datagram->fragment > message->next_fragment) {
        if (keep_early(parser, message, datagram))
            return;
        skip_missing(parser, call, side, datagram->fragment);
    }
    append_in_order(parser, call, side, datagram);
}

void nidsd_dcerpc_parse_datagram(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct datagram datagram;
    if (!read_datagram(input, &datagram)) {
        nidsd_dcerpc_malformed(parser);
    } else if (datagram.type == NIDSD_DCERPC_REQUEST || datagram.type == NIDSD_DCERPC_RESPONSE) {
        take_fragment(parser, &datagram);
    } else if (datagram.type == NIDSD_DCERPC_FAULT || datagram.type == NIDSD_DCERPC_REJECT) {
        struct nidsd_dcerpc_call *call =
            nidsd_dcerpc_call_find(parser, &datagram.key, NIDSD_TO_CLIENT);
        if (call)
            nidsd_dcerpc_call_end(parser, call, NIDSD_TO_CLIENT);
    }
}
