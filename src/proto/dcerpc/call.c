/* Pairs requests with their answers, and gathers the stubs of their fragments. */
#include "proto/dcerpc/call.h"

enum {
    ALWAYS_SHOWN = 8, /* fragments */
};

static bool is_done(const struct nidsd_dcerpc_call *call, enum nidsd_direction side)
{
    return call->head.stage[side] == NIDSD_DCERPC_STAGE_DONE;
}

struct nidsd_dcerpc_call *nidsd_dcerpc_call_find(struct nidsd_parser *parser,
                                                 const struct nidsd_dcerpc_key *key,
                                                 enum nidsd_direction side)
{
    const struct nidsd_dcerpc_state *state = parser->app->own;
    if (key->number > state->highest_number)
        return NULL;
    for (struct nidsd_dcerpc_call *call = state->pending; call; call = call->next_pending) {
        if (call->key.number == key->number && call->key.request_type == key->request_type &&
            !is_done(call, side) &&
            memcmp(call->key.activity, key->activity, sizeof(key->activity)) == 0)
            return call;
    }
    return NULL;
}

static void leave_pending(struct nidsd_dcerpc_state *state, struct nidsd_dcerpc_call *call)
{
    if (!call->pending)
        return;
    *(call->earlier_pending ? &call->earlier_pending->next_pending : &state->pending) =
        call->next_pending;
    *(call->next_pending ? &call->next_pending->earlier_pending : &state->last_pending) =
        call->earlier_pending;
    call->pending = false;
    state->pending_count--;
}

struct nidsd_dcerpc_call *nidsd_dcerpc_call_new(struct nidsd_parser *parser,
                                                const struct nidsd_dcerpc_key *key)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    struct nidsd_dcerpc_call *call = (struct nidsd_dcerpc_call *)nidsd_tx_new(parser);
    if (!call)
        return NULL;
    if (state->pending &&
        state->pending_count >= nidsd_setting(parser->settings, NIDSD_SETTING_DCERPC_MAX_TX)) {
        nidsd_dcerpc_call_abandon(parser, state->pending);
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
        nidsd_tx_event(parser, &call->head, NIDSD_DCERPC_TOO_MANY_TRANSACTIONS);
    }
    call->earlier_pending = state->last_pending;
    *(state->last_pending ? &state->last_pending->next_pending : &state->pending) = call;
    state->last_pending = call;
    state->highest_number = nidsd_max(state->highest_number, key->number);
    state->pending_count++;
    call->pending = true;
    call->key = *key;
    return call;
}

static void show(struct nidsd_dcerpc_call *call, enum nidsd_direction side)
{
    call->messages[side].shown = call->messages[side].size;
    call->head.revised |= 1 << side;
}

void nidsd_dcerpc_call_count(struct nidsd_dcerpc_call *call, enum nidsd_direction side,
                             uint8_t type, bool little_endian)
{
    struct nidsd_dcerpc_message *message = &call->messages[side];
    if (message->fragments++)
        return;
    message->type = type;
    message->little_endian = little_endian;
    call->head.stage[side] = NIDSD_DCERPC_STAGE_BEGUN;
}

/* A rule over both directions reads a request's stub while it runs for the response. */
static bool is_wanted(const struct nidsd_parser *parser, unsigned field)
{
    return nidsd_field_wanted(parser, NIDSD_TO_SERVER, field) ||
           nidsd_field_wanted(parser, NIDSD_TO_CLIENT, field);
}

void nidsd_dcerpc_call_append(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                              enum nidsd_direction side, struct nidsd_slice stub,
                              struct nidsd_slice bare_stub)
{
    struct nidsd_dcerpc_message *message = &call->messages[side];
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_DCERPC_MAX_STUB);
    limit = limit ? nidsd_min(limit, INT32_MAX) : INT32_MAX;
    const struct nidsd_slice parts[] = { stub, bare_stub };
    for (size_t i = 0; i < NIDSD_COUNT_OF(parts); i++) {
        struct nidsd_bytes *kept = &message->stubs[i];
        if (is_wanted(parser, NIDSD_DCERPC_FIELD_STUB + i))
            nidsd_parser_append(parser, kept, nidsd_slice_first(parts[i], limit - kept->length));
    }
    if (stub.length > limit - message->size)
        nidsd_tx_event(parser, &call->head, NIDSD_DCERPC_STUB_TOO_LARGE);
    message->size = nidsd_min(message->size + stub.length, limit);

    /* Rules search the whole stub each time, so it must grow by a share, or work is quadratic. */
    if (message->fragments <= ALWAYS_SHOWN || message->size - message->shown > message->shown / 4)
        show(call, side);
}

void nidsd_dcerpc_call_end(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                           enum nidsd_direction side)
{
    if (call->messages[side].fragments && !is_done(call, side))
        show(call, side);
    call->head.stage[side] = NIDSD_DCERPC_STAGE_DONE;
    nidsd_bytes_release(parser->pool, &call->messages[side].early);
    if (is_done(call, !side))
        leave_pending(parser->app->own, call);
}

void nidsd_dcerpc_call_abandon(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call)
{
    for (size_t side = 0; side < 2; side++) {
        nidsd_dcerpc_call_end(parser, call, side);
        /* In a flow that is seen one way, rules never come to the other side. */
        if (call->messages[side].fragments == 0)
            call->head.absent |= 1 << side;
    }
}

void nidsd_dcerpc_call_release(struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    struct nidsd_dcerpc_call *call = (struct nidsd_dcerpc_call *)tx;
    leave_pending(parser->app->own, call);
    nidsd_dcerpc_bindings_release(parser, &call->offers);
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_dcerpc_message *message = &call->messages[side];
        nidsd_bytes_release(parser->pool, &message->stubs[0]);
        nidsd_bytes_release(parser->pool, &message->stubs[1]);
        nidsd_bytes_release(parser->pool, &message->early);
    }
}

void nidsd_dcerpc_show_pending(struct nidsd_parser *parser)
{
    const struct nidsd_dcerpc_state *state = parser->app->own;
    for (struct nidsd_dcerpc_call *call = state->pending; call; call = call->next_pending) {
        const struct nidsd_dcerpc_message *message = &call->messages[parser->direction];
        if (message->shown != message->size)
            show(call, parser->direction);
    }
}

void nidsd_dcerpc_malformed(struct nidsd_parser *parser)
{
    struct nidsd_tx *tx = nidsd_tx_new_one_way(parser, NIDSD_DCERPC_STAGE_DONE);
    if (!tx)
        return;
    tx->logged = true;
    nidsd_tx_event(parser, tx, NIDSD_DCERPC_MALFORMED_DATA);
}
