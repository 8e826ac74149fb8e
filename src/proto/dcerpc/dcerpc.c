/* DCERPC on its own, over TCP and UDP: its row in the table of protocols, and its fields. */
#include "proto/copy.h"
#include "proto/dcerpc/call.h"
#include "proto/dcerpc/keywords.h"

enum {
    MAPPER_PORT = 135
};

static const char *const events[] = {
    [NIDSD_DCERPC_MALFORMED_DATA] = "malformed_data",
    [NIDSD_DCERPC_TOO_MANY_TRANSACTIONS] = "too_many_transactions",
    [NIDSD_DCERPC_TOO_MANY_CONTEXTS] = "too_many_contexts",
    [NIDSD_DCERPC_STUB_TOO_LARGE] = "stub_too_large",
    [NIDSD_DCERPC_MISSING_FRAGMENT] = "missing_fragment",
};

static const char *const frames[] = { "pdu", "hdr", "data" };

/* A datagram's call is tested on the way back only if something has come back. */
static bool names_target(const struct nidsd_parser *parser, const struct nidsd_field_query *query)
{
    const struct nidsd_dcerpc_call *call = (const struct nidsd_dcerpc_call *)query->tx;
    return nidsd_dcerpc_has_request(call) && (parser->flow->tuple.protocol == IPPROTO_TCP ||
                                              call->messages[query->direction].fragments);
}

static bool test_iface(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       const void *test)
{
    const struct nidsd_dcerpc_call *call = (const struct nidsd_dcerpc_call *)query->tx;
    if (!names_target(parser, query))
        return false;
    for (size_t i = 0; i < NIDSD_COUNT_OF(call->targets); i++) {
        const struct nidsd_dcerpc_context *context = &call->targets[i].context;
        if (call->targets[i].bound && !nidsd_dcerpc_is_rejected(context) &&
            nidsd_dcerpc_iface_matches(test, &context->interface, !context->in_later_fragment))
            return true;
    }
    return false;
}

static bool test_opnum(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       const void *test)
{
    const struct nidsd_dcerpc_call *call = (const struct nidsd_dcerpc_call *)query->tx;
    return names_target(parser, query) &&
           (nidsd_dcerpc_opnum_matches(test, call->targets[0].opnum) ||
            nidsd_dcerpc_opnum_matches(test, call->targets[1].opnum));
}

static const struct nidsd_dcerpc_message *message_of(const struct nidsd_field_query *query)
{
    return &((const struct nidsd_dcerpc_call *)query->tx)->messages[query->direction];
}

static bool get_byte_order(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           uint64_t *value)
{
    *value = message_of(query)->little_endian;
    return message_of(query)->fragments != 0;
}

static bool get_stub(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    *value = nidsd_bytes_slice(&message_of(query)->stubs[query->argument]);
    return value->length != 0;
}

static const struct nidsd_field fields[NIDSD_DCERPC_FIELD_COUNT] = {
    /* These two are known from the request, so they hold on the way back before its answer. */
    [NIDSD_DCERPC_FIELD_IFACE] = {
        NIDSD_DCERPC_IFACE_FIELD,
        .stage = { NIDSD_DCERPC_STAGE_BEGUN, 0 },
        .test = test_iface,
    },
    [NIDSD_DCERPC_FIELD_OPNUM] = {
        NIDSD_DCERPC_OPNUM_FIELD,
        .stage = { NIDSD_DCERPC_STAGE_BEGUN, 0 },
        .test = test_opnum,
    },
    [NIDSD_DCERPC_FIELD_BYTE_ORDER] = {
        NIDSD_DCERPC_BYTE_ORDER_FIELD,
        .stage = { NIDSD_DCERPC_STAGE_BEGUN, NIDSD_DCERPC_STAGE_BEGUN },
        .number = get_byte_order,
    },
    [NIDSD_DCERPC_FIELD_STUB] = {
        NIDSD_DCERPC_STUB_FIELD,
        .stage = { NIDSD_DCERPC_STAGE_BEGUN, NIDSD_DCERPC_STAGE_BEGUN },
        .bytes = get_stub,
    },
    [NIDSD_DCERPC_FIELD_BARE_STUB] = {
        NIDSD_DCERPC_BARE_STUB_FIELD,
        .stage = { NIDSD_DCERPC_STAGE_BEGUN, NIDSD_DCERPC_STAGE_BEGUN },
        .argument = 1,
        .bytes = get_stub,
    },
};

static enum nidsd_probe_result probe(const struct nidsd_probe *probe)
{
    return probe->tuple->protocol == IPPROTO_TCP ? nidsd_dcerpc_probe_stream(probe->data)
                                                 : nidsd_dcerpc_probe_datagram(probe->data);
}

static size_t parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    if (parser->flow->tuple.protocol == IPPROTO_TCP)
        return nidsd_dcerpc_parse_stream(parser, input);
    nidsd_dcerpc_parse_datagram(parser, input);
    return input.length;
}

static void finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    nidsd_dcerpc_show_pending(parser);
}

static void copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct nidsd_dcerpc_call *call = (struct nidsd_dcerpc_call *)to;
    call->next_pending = call->pending ? nidsd_copy_find_tx(copy, call->next_pending) : NULL;
    call->earlier_pending = call->pending ? nidsd_copy_find_tx(copy, call->earlier_pending) : NULL;
    nidsd_copy_bytes(copy, &call->offers.contexts);
    for (size_t side = 0; side < 2; side++) {
        nidsd_copy_bytes(copy, &call->messages[side].stubs[0]);
        nidsd_copy_bytes(copy, &call->messages[side].stubs[1]);
        nidsd_copy_bytes(copy, &call->messages[side].early);
    }
}

static void copy_state(struct nidsd_copy *copy)
{
    struct nidsd_dcerpc_state *state = copy->parser->app->own;
    state->pending = nidsd_copy_find_tx(copy, state->pending);
    state->last_pending = nidsd_copy_find_tx(copy, state->last_pending);
    nidsd_copy_bytes(copy, &state->bindings.contexts);
    nidsd_copy_bytes(copy, &state->address);
}

static void release_state(struct nidsd_parser *parser)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    nidsd_dcerpc_bindings_release(parser, &state->bindings);
    nidsd_bytes_release(parser->pool, &state->address);
}

const struct nidsd_protocol nidsd_protocol_dcerpc = {
    .name = "dcerpc",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .udp_port = MAPPER_PORT,
    .probe = probe,
    .state_size = sizeof(struct nidsd_dcerpc_state),
    .tx_size = sizeof(struct nidsd_dcerpc_call),
    .done_stage = { NIDSD_DCERPC_STAGE_DONE, NIDSD_DCERPC_STAGE_DONE },
    .log_stage = { NIDSD_DCERPC_STAGE_DONE, NIDSD_DCERPC_STAGE_DONE },
    .parse = parse,
    .gap = nidsd_dcerpc_gap,
    .finish = finish,
    .release_tx = nidsd_dcerpc_call_release,
    .release_state = release_state,
    .copy_tx = copy_tx,
    .copy_state = copy_state,
    .fields = fields,
    .field_count = NIDSD_COUNT_OF(fields),
    .events = events,
    .event_count = NIDSD_COUNT_OF(events),
    .limit_events = 1ULL << NIDSD_DCERPC_TOO_MANY_CONTEXTS | 1ULL << NIDSD_DCERPC_STUB_TOO_LARGE,
    .frames = frames,
    .frame_count = NIDSD_COUNT_OF(frames),
    .describe = nidsd_dcerpc_describe,
};
