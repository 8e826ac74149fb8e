/* Recognises Kerberos, and cuts datagrams and streams into its messages. */
#include "proto/kerberos/kerberos.h"

enum {
    KDC_PORT = 88,
    LENGTH_SIZE = 4,
    MAX_MESSAGE = 1 << 20,
    LONG_FORM = 0x80,
};

enum event {
    MALFORMED_DATA,
    WEAK_ENCRYPTION,
};

static const char *const events[] = {
    [MALFORMED_DATA] = "malformed_data",
    [WEAK_ENCRYPTION] = "weak_encryption",
};

struct state {
    uint64_t resume[2]; /* the offset of the next message, while the rest of one is passed over */
    bool adrift[2];     /* the next bytes need not start a message */
    uint8_t request;    /* the type of the latest that has no answer, or 0 */
};

static enum nidsd_probe_result sender_of(uint8_t type)
{
    switch (type) {
    case NIDSD_KERBEROS_AS_REQ:
    case NIDSD_KERBEROS_TGS_REQ:
    case NIDSD_KERBEROS_AP_REQ:
        return NIDSD_PROBE_CLIENT;
    case NIDSD_KERBEROS_AS_REP:
    case NIDSD_KERBEROS_TGS_REP:
    case NIDSD_KERBEROS_AP_REP:
    case NIDSD_KERBEROS_ERROR:
        return NIDSD_PROBE_SERVER;
    default:
        return NIDSD_PROBE_NO;
    }
}

/* Passes an element's tag and length, and returns the tag. */
static uint8_t enter(struct nidsd_cursor *cursor)
{
    uint8_t tag = nidsd_cursor_u8(cursor);
    uint8_t length = nidsd_cursor_u8(cursor);
    nidsd_cursor_skip(cursor, length & LONG_FORM ? length - LONG_FORM : 0);
    return tag;
}

/* Every message opens with its type, a SEQUENCE, and version 5 as member 0 or 1. */
static enum nidsd_probe_result probe_message(struct nidsd_slice data)
{
    enum {
        FIRST_MEMBER = NIDSD_DER_CONTEXT | NIDSD_DER_CONSTRUCTED,
        VERSION = 5,
    };
    if (data.length == 0)
        return NIDSD_PROBE_MAYBE;
    enum nidsd_probe_result sender = sender_of(nidsd_kerberos_type_of(data.data[0]));
    if (sender == NIDSD_PROBE_NO)
        return sender;
    struct nidsd_cursor cursor = nidsd_cursor_of(data);
    enter(&cursor);
    bool fits = enter(&cursor) == NIDSD_DER_SEQUENCE && (enter(&cursor) & ~1) == FIRST_MEMBER &&
                enter(&cursor) == NIDSD_DER_INTEGER && nidsd_cursor_u8(&cursor) == VERSION;
    if (cursor.failed)
        return NIDSD_PROBE_MAYBE;
    return fits ? sender : NIDSD_PROBE_NO;
}

static enum nidsd_probe_result probe_stream(struct nidsd_slice data)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(data);
    if (nidsd_cursor_u8(&cursor) != 0 || nidsd_cursor_be24(&cursor) > MAX_MESSAGE)
        return NIDSD_PROBE_NO;
    return probe_message(nidsd_slice_after(data, LENGTH_SIZE));
}

static enum nidsd_probe_result probe(const struct nidsd_probe *probe)
{
    return probe->tuple->protocol == IPPROTO_TCP ? probe_stream(probe->data)
                                                 : probe_message(probe->data);
}

static struct nidsd_kerberos_tx *add_tx(struct nidsd_parser *parser)
{
    return (struct nidsd_kerberos_tx *)nidsd_tx_new_one_way(parser, NIDSD_KERBEROS_STAGE_DONE);
}

static void raise_malformed(struct nidsd_parser *parser)
{
    struct nidsd_kerberos_tx *tx = add_tx(parser);
    if (tx)
        nidsd_tx_event(parser, &tx->head, MALFORMED_DATA);
}

/* Copies the names, so that the tickets, which are most of a message, need not be kept. */
static void keep_message(struct nidsd_parser *parser, struct nidsd_kerberos_tx *tx,
                         const struct nidsd_kerberos_message *message)
{
    size_t size = 1; /* so that an empty text has an address too */
    for (size_t i = 0; i < NIDSD_KERBEROS_TEXT_COUNT; i++)
        size += message->texts[i].length;
    if (!nidsd_parser_reserve(parser, &tx->texts, size))
        return;
    tx->message = *message;
    for (size_t i = 0; i < NIDSD_KERBEROS_TEXT_COUNT; i++) {
        if (!message->texts[i].data)
            continue;
        tx->message.texts[i].data = tx->texts.data + tx->texts.length;
        nidsd_parser_append(parser, &tx->texts, message->texts[i]);
    }
}

static bool has_too_many_parts(struct nidsd_slice parts)
{
    struct nidsd_kerberos_name name = { nidsd_cursor_of(parts) };
    struct nidsd_slice part;
    size_t count = 0;
    while (count <= NIDSD_KERBEROS_MAX_NAME_PARTS && nidsd_kerberos_name_next(&name, &part))
        count++;
    return count > NIDSD_KERBEROS_MAX_NAME_PARTS;
}

static void take_message(struct nidsd_parser *parser, struct nidsd_slice wire)
{
    struct state *state = parser->app->own;
    struct nidsd_kerberos_message message;
    if (!nidsd_kerberos_read_message(wire, parser->wanted.rows, &message)) {
        raise_malformed(parser);
        return;
    }
    uint8_t answered = state->request;
    enum nidsd_probe_result sender = sender_of(message.type);
    if (sender == NIDSD_PROBE_NO)
        return;
    state->request = sender == NIDSD_PROBE_CLIENT ? message.type : 0;
    if (message.type == NIDSD_KERBEROS_AP_REQ || message.type == NIDSD_KERBEROS_AP_REP)
        return;
    struct nidsd_kerberos_tx *tx = add_tx(parser);
    if (!tx)
        return;
    keep_message(parser, tx, &message);
    tx->failed_request = answered;
    if (nidsd_kerberos_is_reply(&message) && nidsd_kerberos_cipher_is_weak(message.encryption))
        nidsd_tx_event(parser, &tx->head, WEAK_ENCRYPTION);
    if (has_too_many_parts(message.texts[NIDSD_KERBEROS_CLIENT]) ||
        has_too_many_parts(message.texts[NIDSD_KERBEROS_SERVICE]))
        nidsd_tx_event(parser, &tx->head, MALFORMED_DATA);
}

/* Drops what cannot start a message. It stays adrift while the rest is too short to tell. */
static struct nidsd_slice find_message(bool *adrift, struct nidsd_slice rest)
{
    for (;; rest = nidsd_slice_after(rest, 1)) {
        rest = nidsd_slice_after(rest, nidsd_slice_find(rest, 0));
        enum nidsd_probe_result result = probe_stream(rest);
        if (result != NIDSD_PROBE_NO) {
            *adrift = result == NIDSD_PROBE_MAYBE;
            return rest;
        }
    }
}

static size_t parse_stream(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct state *state = parser->app->own;
    bool *adrift = &state->adrift[parser->direction];
    uint64_t resume = nidsd_max(state->resume[parser->direction], parser->offset);
    struct nidsd_slice rest = nidsd_slice_after(input, resume - parser->offset);
    for (;;) {
        if (*adrift)
            rest = find_message(adrift, rest);
        struct nidsd_cursor cursor = nidsd_cursor_of(rest);
        size_t length = nidsd_cursor_be32(&cursor);
        if (length > MAX_MESSAGE && !*adrift) {
            raise_malformed(parser);
            *adrift = true;
            continue;
        }
        struct nidsd_slice wire = nidsd_cursor_take(&cursor, length);
        if (cursor.failed || *adrift)
            return input.length - rest.length;
        if (length) /* zeros would otherwise make a transaction of every four bytes */
            take_message(parser, wire);
        parser->requests |= NIDSD_PARSER_MESSAGE_END;
        rest = nidsd_cursor_rest(&cursor);
    }
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (parser->flow->tuple.protocol == IPPROTO_TCP)
        return parse_stream(parser, input);
    take_message(parser, input);
    return input.length;
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct state *state = parser->app->own;
    uint64_t *resume = &state->resume[parser->direction];
    struct nidsd_cursor cursor = nidsd_cursor_of(unconsumed);
    size_t declared = nidsd_cursor_be32(&cursor);
    if (!cursor.failed && !state->adrift[parser->direction])
        *resume = parser->offset + LENGTH_SIZE + declared;
    state->adrift[parser->direction] = *resume < parser->offset + unconsumed.length + length;
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    nidsd_bytes_release(parser->pool, &((struct nidsd_kerberos_tx *)tx)->texts);
}

const struct nidsd_protocol nidsd_protocol_krb5 = {
    .name = "krb5",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .udp_port = KDC_PORT,
    .probe = probe,
    .logs_as_packet = true,
    .state_size = sizeof(struct state),
    .tx_size = sizeof(struct nidsd_kerberos_tx),
    .done_stage = { NIDSD_KERBEROS_STAGE_DONE, NIDSD_KERBEROS_STAGE_DONE },
    .log_stage = { NIDSD_KERBEROS_STAGE_DONE, NIDSD_KERBEROS_STAGE_DONE },
    .parse = parse,
    .gap = gap,
    .release_tx = release_tx,
    .fields = nidsd_kerberos_fields,
    .field_count = NIDSD_KERBEROS_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .describe = nidsd_kerberos_describe,
};
