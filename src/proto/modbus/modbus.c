/* Cuts streams into Modbus messages, and pairs each response with its request. */
#include "proto/modbus/modbus.h"

enum {
    MAX_WAITING = 1024, /* requests, whatever request-flood says */
    MAX_STRAYS = 8,
};

enum event {
    INVALID_FUNCTION_CODE,
    INVALID_VALUE,
    INVALID_LENGTH,
    INVALID_EXCEPTION_CODE,
    VALUE_MISMATCH,
    INVALID_PROTOCOL_ID,
    UNSOLICITED_RESPONSE,
    FLOODED,
    INVALID_UNIT_IDENTIFIER, /* rules may name it, but Modbus/TCP gives every unit a meaning */
};

static const char *const events[] = {
    [INVALID_FUNCTION_CODE] = "invalid_function_code",
    [INVALID_VALUE] = "invalid_value",
    [INVALID_LENGTH] = "invalid_length",
    [INVALID_EXCEPTION_CODE] = "invalid_exception_code",
    [VALUE_MISMATCH] = "value_mismatch",
    [INVALID_PROTOCOL_ID] = "invalid_protocol_id",
    [UNSOLICITED_RESPONSE] = "unsolicited_response",
    [FLOODED] = "flooded",
    [INVALID_UNIT_IDENTIFIER] = "invalid_unit_identifier",
};

struct state {
    struct nidsd_tx *oldest; /* of those that wait; a delivery may leave very many before it */
    uint32_t waiting;        /* requests without a response */
    uint8_t strays;          /* responses without a request, since the last request */
    bool flooded;            /* the event was raised, and no response has come since */
    bool lost[2];            /* the next bytes need not start a message */
};

static bool is_waiting(const struct nidsd_tx *tx)
{
    return tx->stage[NIDSD_TO_SERVER] == NIDSD_MODBUS_STAGE_MESSAGE;
}

static void complete(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct state *state = parser->app->own;
    state->waiting -= is_waiting(tx);
    tx->stage[NIDSD_TO_SERVER] = tx->stage[NIDSD_TO_CLIENT] = NIDSD_MODBUS_STAGE_DONE;
    while (state->oldest && !is_waiting(state->oldest))
        state->oldest = state->oldest->next;
}

static void raise_events(struct nidsd_parser *parser, struct nidsd_tx *tx,
                         const struct nidsd_modbus_message *message)
{
    /* What is wrong in the answer to a read or write counts as not matching its request. */
    bool mismatch = parser->direction == NIDSD_TO_CLIENT && message->access;
    const struct {
        enum nidsd_modbus_fault fault;
        enum event event;
    } faults[] = {
        { NIDSD_MODBUS_BAD_VALUE, mismatch ? VALUE_MISMATCH : INVALID_VALUE },
        { NIDSD_MODBUS_BAD_LENGTH, mismatch ? VALUE_MISMATCH : INVALID_LENGTH },
        { NIDSD_MODBUS_BAD_EXCEPTION, INVALID_EXCEPTION_CODE },
        { NIDSD_MODBUS_BAD_FUNCTION, INVALID_FUNCTION_CODE },
        { NIDSD_MODBUS_BAD_PROTOCOL, INVALID_PROTOCOL_ID },
    };
    for (size_t i = 0; message->faults && i < NIDSD_COUNT_OF(faults); i++) {
        if (message->faults & faults[i].fault)
            nidsd_tx_event(parser, tx, faults[i].event);
    }
}

/* NULL for want of memory. */
static struct nidsd_modbus_message *keep(struct nidsd_parser *parser, struct nidsd_tx *tx,
                                         struct nidsd_slice wire)
{
    struct nidsd_modbus_tx *own = (struct nidsd_modbus_tx *)tx;
    struct nidsd_bytes *copy = &own->wires[parser->direction];
    struct nidsd_modbus_message *message = &own->messages[parser->direction];
    if (!nidsd_parser_append(parser, copy, wire))
        return NULL;
    nidsd_modbus_read(message, nidsd_bytes_slice(copy), parser->direction == NIDSD_TO_CLIENT);
    return message;
}

/* In a flood the oldest request stops waiting, so that later ones are still inspected. */
static void make_room(struct nidsd_parser *parser, struct nidsd_tx *newest)
{
    struct state *state = parser->app->own;
    uint64_t flood = nidsd_setting(parser->settings, NIDSD_SETTING_MODBUS_REQUEST_FLOOD);
    if (state->waiting <= (flood ? nidsd_min(flood, MAX_WAITING) : MAX_WAITING))
        return;
    if (flood && !state->flooded)
        nidsd_tx_event(parser, newest, FLOODED);
    state->flooded = true;
    parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
    struct nidsd_tx *oldest = state->oldest;
    complete(parser, oldest);
    oldest->absent = 1 << NIDSD_TO_CLIENT;
}

static void take_request(struct nidsd_parser *parser, struct nidsd_slice wire)
{
    struct state *state = parser->app->own;
    struct nidsd_tx *tx = nidsd_tx_new(parser);
    if (!tx)
        return;
    tx->stage[NIDSD_TO_SERVER] = NIDSD_MODBUS_STAGE_MESSAGE;
    if (state->waiting++ == 0)
        state->oldest = tx;
    state->strays = 0;
    const struct nidsd_modbus_message *request = keep(parser, tx, wire);
    if (request)
        raise_events(parser, tx, request);
    make_room(parser, tx);
}

static struct nidsd_tx *find_request(struct nidsd_parser *parser, struct nidsd_slice wire)
{
    const struct state *state = parser->app->own;
    struct nidsd_modbus_message response;
    nidsd_modbus_read(&response, wire, true);
    uint32_t left = state->waiting;
    for (struct nidsd_tx *tx = state->oldest; tx && left; tx = tx->next) {
        if (!is_waiting(tx))
            continue;
        const struct nidsd_modbus_message *request = nidsd_modbus_message_of(tx, NIDSD_TO_SERVER);
        if (request && nidsd_modbus_answers(&response, request))
            return tx;
        left--;
    }
    return NULL;
}

/* Where the client is not seen at all, none of its packets will come to end the transaction. */
static struct nidsd_tx *add_stray(struct nidsd_parser *parser)
{
    struct state *state = parser->app->own;
    struct nidsd_tx *tx = nidsd_tx_new(parser);
    if (state->strays < MAX_STRAYS)
        state->strays++;
    else if (tx)
        tx->absent = 1 << NIDSD_TO_SERVER;
    return tx;
}

static void take_response(struct nidsd_parser *parser, struct nidsd_slice wire)
{
    struct state *state = parser->app->own;
    struct nidsd_tx *tx = find_request(parser, wire);
    state->flooded = state->flooded && !tx;
    tx = tx ? tx : add_stray(parser);
    if (!tx)
        return;
    complete(parser, tx);
    const struct nidsd_modbus_message *request = nidsd_modbus_message_of(tx, NIDSD_TO_SERVER);
    struct nidsd_modbus_message *response = keep(parser, tx, wire);
    if (!response)
        return;
    if (!request)
        nidsd_tx_event(parser, tx, UNSOLICITED_RESPONSE);
    else if (!nidsd_modbus_agrees(response, request))
        response->faults |= NIDSD_MODBUS_BAD_VALUE;
    raise_events(parser, tx, response);
}

/* The number of bytes before the first that may start a header. */
static size_t skip_to_header(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct state *state = parser->app->own;
    for (size_t skipped = 0;; skipped++) {
        struct nidsd_slice rest = nidsd_slice_after(input, skipped);
        if (rest.length < NIDSD_MODBUS_HEADER_SIZE)
            return skipped;
        /* Register values are often zeros and small numbers, so the function must fit too. */
        if (nidsd_modbus_probe_header(rest) == NIDSD_PROBE_EITHER &&
            rest.data[NIDSD_MODBUS_HEADER_SIZE - 1] != 0) {
            state->lost[parser->direction] = false;
            return skipped;
        }
    }
}

/* Takes a message, or of one with an impossible length the header. Returns 0 to wait for more. */
static size_t take_message(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    struct state *state = parser->app->own;
    size_t size = nidsd_modbus_size(bytes);
    bool too_long = size > NIDSD_MODBUS_PREFIX_SIZE + NIDSD_MODBUS_MAX_LENGTH;
    size = too_long ? NIDSD_MODBUS_HEADER_SIZE : size;
    if (size == 0 || size > bytes.length)
        return 0;
    if (parser->direction == NIDSD_TO_SERVER)
        take_request(parser, nidsd_slice_first(bytes, size));
    else
        take_response(parser, nidsd_slice_first(bytes, size));
    state->lost[parser->direction] = too_long || size < NIDSD_MODBUS_HEADER_SIZE;
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    return size;
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    const bool *lost = &((const struct state *)parser->app->own)->lost[parser->direction];
    for (size_t consumed = 0;;) {
        if (*lost)
            consumed += skip_to_header(parser, nidsd_slice_after(input, consumed));
        size_t taken = *lost ? 0 : take_message(parser, nidsd_slice_after(input, consumed));
        if (!taken)
            return consumed;
        consumed += taken;
    }
}

/* Once the server has ended, no request will be answered. */
static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    if (parser->direction != NIDSD_TO_CLIENT)
        return;
    for (struct nidsd_tx *tx = parser->app->first; tx; tx = tx->next)
        complete(parser, tx);
}

static void gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct state *state = parser->app->own;
    state->lost[parser->direction] = true;
}

static void release_tx(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct nidsd_modbus_tx *own = (struct nidsd_modbus_tx *)tx;
    complete(parser, tx);
    nidsd_bytes_release(parser->pool, &own->wires[NIDSD_TO_SERVER]);
    nidsd_bytes_release(parser->pool, &own->wires[NIDSD_TO_CLIENT]);
}

const struct nidsd_protocol nidsd_protocol_modbus = {
    .name = "modbus",
    .transports = NIDSD_OVER_TCP,
    .probe_needs_port = true,
    .probe = nidsd_modbus_probe,
    .any_depth = true,
    .state_size = sizeof(struct state),
    .tx_size = sizeof(struct nidsd_modbus_tx),
    .done_stage = { NIDSD_MODBUS_STAGE_DONE, NIDSD_MODBUS_STAGE_DONE },
    .log_stage = { NIDSD_MODBUS_STAGE_DONE, NIDSD_MODBUS_STAGE_DONE },
    .logs_as_flow = true,
    .parse = parse,
    .gap = gap,
    .finish = finish,
    .release_tx = release_tx,
    .fields = nidsd_modbus_fields,
    .field_count = NIDSD_MODBUS_FIELD_COUNT,
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .describe = nidsd_modbus_describe,
};
