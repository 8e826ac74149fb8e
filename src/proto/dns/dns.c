/* Cuts datagrams and streams into DNS messages, and makes a transaction of each. */
#include "proto/dns/dns.h"

#include "proto/copy.h"
#include "proto/frame.h"

enum {
    LENGTH_SIZE = 2,
    HIGHEST_OPCODE = 6,
    FRAME_PDU = 0,
    MAX_HIDDEN = 14,
    MAX_SEARCHED = 64,
};

enum event {
    MALFORMED_DATA,
    NOT_REQUEST,
    NOT_RESPONSE,
    Z_FLAG_SET,
    INVALID_OPCODE,
    NAME_TOO_LONG,
    INFINITE_LOOP,
    TOO_MANY_LABELS,
    INVALID_ADDITIONALS,
    INVALID_AUTHORITIES,
};

static const char *const events[] = {
    [MALFORMED_DATA] = "malformed_data",
    [NOT_REQUEST] = "not_request",
    [NOT_RESPONSE] = "not_response",
    [Z_FLAG_SET] = "z_flag_set",
    [INVALID_OPCODE] = "invalid_opcode",
    [NAME_TOO_LONG] = "name_too_long",
    [INFINITE_LOOP] = "infinite_loop",
    [TOO_MANY_LABELS] = "too_many_labels",
    [INVALID_ADDITIONALS] = "invalid_additionals",
    [INVALID_AUTHORITIES] = "invalid_authorities",
};

static const char *const frames[] = { [FRAME_PDU] = "pdu" };

struct state {
    bool after_gap[2]; /* the next bytes need not start a message */
    uint8_t hidden_count;
    uint16_t hidden_ids[MAX_HIDDEN]; /* of unanswered requests that a rule keeps out of the logs */
};

static void forget_hidden(struct state *state, size_t position)
{
    state->hidden_count--;
    memmove(state->hidden_ids + position, state->hidden_ids + position + 1,
            (state->hidden_count - position) * sizeof(state->hidden_ids[0]));
}

static void hide_if_noted(struct state *state, struct nidsd_dns_tx *response)
{
    for (size_t i = 0; i < state->hidden_count; i++) {
        if (state->hidden_ids[i] == response->message.id) {
            response->head.logged = true;
            forget_hidden(state, i);
            return;
        }
    }
}

/* On TCP, the response may be parsed before rules have seen the request. */
static void hide_response(struct nidsd_parser *parser, uint16_t id)
{
    struct nidsd_tx *tx = parser->app->first;
    for (size_t i = 0; tx && i < MAX_SEARCHED; i++, tx = tx->next) {
        if (tx->stage[NIDSD_TO_CLIENT] && ((struct nidsd_dns_tx *)tx)->message.id == id) {
            tx->logged = true;
            return;
        }
    }
    struct state *state = parser->app->own;
    if (state->hidden_count == MAX_HIDDEN)
        forget_hidden(state, 0);
    state->hidden_ids[state->hidden_count++] = id;
}

static void raise_events(struct nidsd_parser *parser, struct nidsd_dns_tx *tx)
{
    static const struct {
        enum nidsd_dns_fault fault;
        enum event event;
    } faults[] = {
        { NIDSD_DNS_NAME_CUT, NAME_TOO_LONG },
        { NIDSD_DNS_POINTER_LOOP, INFINITE_LOOP },
        { NIDSD_DNS_TOO_MANY_LABELS, TOO_MANY_LABELS },
        { NIDSD_DNS_BAD_AUTHORITIES, INVALID_AUTHORITIES },
        { NIDSD_DNS_BAD_ADDITIONALS, INVALID_ADDITIONALS },
    };
    const struct nidsd_dns_message *message = &tx->message;
    if (parser->direction == NIDSD_TO_CLIENT && !(message->flags & NIDSD_DNS_RESPONSE))
        nidsd_tx_event(parser, &tx->head, NOT_RESPONSE);
    if (message->flags & NIDSD_DNS_Z)
        nidsd_tx_event(parser, &tx->head, Z_FLAG_SET);
    if (nidsd_dns_opcode(message) > HIGHEST_OPCODE)
        nidsd_tx_event(parser, &tx->head, INVALID_OPCODE);
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++) {
        if (message->faults & faults[i].fault)
            nidsd_tx_event(parser, &tx->head, faults[i].event);
    }
}

static struct nidsd_tx *add_tx(struct nidsd_parser *parser, const struct nidsd_dns_message *message)
{
    uint8_t *copy = nidsd_pool_take(parser->pool, message->wire.length);
    struct nidsd_tx *head = copy ? nidsd_tx_new_one_way(parser, NIDSD_DNS_STAGE_DONE) : NULL;
    struct nidsd_dns_tx *tx = (struct nidsd_dns_tx *)head;
    if (!tx) {
        nidsd_pool_give(parser->pool, copy, message->wire.length);
        parser->requests |= NIDSD_PARSER_NO_MEMORY;
        return NULL;
    }
    tx->message = *message;
    tx->message.wire.data = memcpy(copy, message->wire.data, message->wire.length);
    raise_events(parser, tx);
    if (parser->direction == NIDSD_TO_CLIENT)
        hide_if_noted(parser->app->own, tx);
    return head;
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    const struct nidsd_dns_message *message = &((struct nidsd_dns_tx *)tx)->message;
    if (tx->hidden && tx->stage[NIDSD_TO_SERVER])
        hide_response(parser, message->id);
    nidsd_pool_give(parser->pool, (void *)message->wire.data, message->wire.length);
}

static void copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct nidsd_slice *wire = &((struct nidsd_dns_tx *)to)->message.wire;
    wire->data = nidsd_copy_block(copy, wire->data, wire->length);
}

/* A message that cannot be read has no transaction, so its event goes to the one before. */
static bool reject(struct nidsd_parser *parser, enum event event)
{
    if (parser->app->last)
        nidsd_tx_event(parser, parser->app->last, event);
    return false;
}

static bool read_body(struct nidsd_parser *parser, struct nidsd_dns_message *message)
{
    if (parser->direction == NIDSD_TO_SERVER && (message->flags & NIDSD_DNS_RESPONSE))
        return reject(parser, NOT_REQUEST);
    return nidsd_dns_read_sections(message) || reject(parser, MALFORMED_DATA);
}

/* False if the header is plausible and the rest is not, which ends a stream. */
static bool take_message(struct nidsd_parser *parser, struct nidsd_slice wire, uint64_t offset)
{
    struct nidsd_dns_message message;
    bool plausible = nidsd_dns_read_header(&message, wire, wire.length);
    bool readable = plausible && read_body(parser, &message);
    const struct nidsd_tx *tx = readable ? add_tx(parser, &message) : NULL;
    nidsd_frame_mark(parser, FRAME_PDU, offset, offset + wire.length, tx);
    return readable || !plausible;
}

static size_t parse_stream(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct state *state = parser->app->own;
    if (state->after_gap[parser->direction]) {
        enum nidsd_probe_result start = nidsd_dns_probe_stream(input, false);
        if (start == NIDSD_PROBE_NO)
            return input.length;
        if (start == NIDSD_PROBE_MAYBE)
            return 0;
        state->after_gap[parser->direction] = false;
    }

    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    for (;;) {
        size_t consumed = input.length - cursor.left;
        struct nidsd_slice wire = nidsd_cursor_take(&cursor, nidsd_cursor_be16(&cursor));
        if (cursor.failed)
            return consumed;
        if (wire.length == 0)
            continue;
        if (!take_message(parser, wire, parser->offset + consumed + LENGTH_SIZE)) {
            parser->requests |= NIDSD_PARSER_FAILED;
            return input.length;
        }
        parser->requests |= NIDSD_PARSER_MESSAGE_END;
    }
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (parser->flow->tuple.protocol == IPPROTO_TCP)
        return parse_stream(parser, input);
    take_message(parser, input, 0);
    return input.length;
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct state *state = parser->app->own;
    state->after_gap[parser->direction] = true;
}

const struct nidsd_protocol nidsd_protocol_dns = {
    .name = "dns",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .probe_needs_port = true,
    .udp_port = NIDSD_DNS_PORT,
    .probe = nidsd_dns_probe,
    .state_size = sizeof(struct state),
    .tx_size = sizeof(struct nidsd_dns_tx),
    .done_stage = { NIDSD_DNS_STAGE_DONE, NIDSD_DNS_STAGE_DONE },
    .log_stage = { NIDSD_DNS_STAGE_DONE, NIDSD_DNS_STAGE_DONE },
    .parse = parse,
    .gap = gap,
    .release_tx = release_tx,
    .copy_tx = copy_tx,
    .fields = nidsd_dns_fields,
    .field_count = NIDSD_DNS_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NAME_TOO_LONG | 1ULL << TOO_MANY_LABELS,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_dns_describe,
    .log_options = nidsd_dns_log_options,
};
