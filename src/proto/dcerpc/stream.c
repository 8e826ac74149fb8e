/* Cuts a TCP stream into PDUs, and finds them again after a gap or after bytes that are none. */
#include "proto/dcerpc/call.h"
#include "proto/frame.h"

enum {
    VERSION = 5,
    FRAME_PDU = 0,
    FRAME_HEADER,
    FRAME_DATA,
};

static enum nidsd_probe_result sender_of(uint8_t type)
{
    switch (type) {
    case NIDSD_DCERPC_REQUEST:
    case NIDSD_DCERPC_BIND:
    case NIDSD_DCERPC_ALTER_CONTEXT:
    case NIDSD_DCERPC_AUTH3:
    case NIDSD_DCERPC_CO_CANCEL:
    case NIDSD_DCERPC_ORPHANED:
        return NIDSD_PROBE_CLIENT;
    case NIDSD_DCERPC_RESPONSE:
    case NIDSD_DCERPC_FAULT:
    case NIDSD_DCERPC_BIND_ACK:
    case NIDSD_DCERPC_BIND_NAK:
    case NIDSD_DCERPC_ALTER_CONTEXT_RESP:
    case NIDSD_DCERPC_SHUTDOWN:
        return NIDSD_PROBE_SERVER;
    case NIDSD_DCERPC_RTS:
        return NIDSD_PROBE_EITHER;
    default:
        return NIDSD_PROBE_NO;
    }
}

enum nidsd_probe_result nidsd_dcerpc_probe_stream(struct nidsd_slice data)
{
    enum {
        UNDEFINED_FORMATS = ~0x0311U /* all but the byte order, EBCDIC and four kinds of float */
    };
    /* What has not come yet reads as zero, which passes each of these tests. */
    struct nidsd_cursor cursor = nidsd_cursor_of(data);
    if (nidsd_cursor_u8(&cursor) != VERSION || nidsd_cursor_u8(&cursor) > 1)
        return NIDSD_PROBE_NO;
    enum nidsd_probe_result sender = sender_of(nidsd_cursor_u8(&cursor));
    nidsd_cursor_skip(&cursor, 1);
    if (sender == NIDSD_PROBE_NO || (nidsd_cursor_le32(&cursor) & UNDEFINED_FORMATS))
        return NIDSD_PROBE_NO;
    if (data.length < NIDSD_DCERPC_HEADER_SIZE)
        return NIDSD_PROBE_MAYBE;
    struct nidsd_dcerpc_pdu pdu;
    return nidsd_dcerpc_read_pdu(data, &pdu) && pdu.auth_length < pdu.length ? sender
                                                                             : NIDSD_PROBE_NO;
}

/* Servers do not insist on one ID, so a later fragment with a new one continues the last request.
 */
static void follow_call_id(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    struct nidsd_dcerpc_key key = { .number = pdu->call_id, .request_type = NIDSD_DCERPC_REQUEST };
    uint32_t previous = state->request_id;
    state->request_id = pdu->call_id;
    if ((pdu->flags & NIDSD_DCERPC_FIRST_FRAGMENT) || pdu->call_id == previous ||
        nidsd_dcerpc_call_find(parser, &key, NIDSD_TO_SERVER))
        return;
    key.number = previous;
    struct nidsd_dcerpc_call *call = nidsd_dcerpc_call_find(parser, &key, NIDSD_TO_SERVER);
    if (!call || !nidsd_dcerpc_has_request(call))
        return;
    call->key.number = pdu->call_id;
    state->highest_number = nidsd_max(state->highest_number, pdu->call_id);
}

/* The call that this PDU belongs to, with the PDU counted. NULL for want of memory. */
static struct nidsd_dcerpc_call *join_call(struct nidsd_parser *parser,
                                           const struct nidsd_dcerpc_pdu *pdu,
                                           enum nidsd_direction side, uint8_t request_type)
{
    const struct nidsd_dcerpc_key key = { .number = pdu->call_id, .request_type = request_type };
    struct nidsd_dcerpc_call *call = nidsd_dcerpc_call_find(parser, &key, side);
    bool starts_again = call && side == NIDSD_TO_SERVER && call->messages[side].fragments &&
                        (pdu->flags & NIDSD_DCERPC_FIRST_FRAGMENT);
    if (starts_again)
        nidsd_dcerpc_call_abandon(parser, call);
    if (!call || starts_again) {
        call = nidsd_dcerpc_call_new(parser, &key);
        if (!call)
            return NULL;
        call->minor_version = pdu->minor;
    }
    nidsd_dcerpc_call_count(call, side, pdu->type, pdu->little_endian);
    return call;
}

static void complete(struct nidsd_parser *parser, struct nidsd_dcerpc_call *call,
                     enum nidsd_direction side)
{
    call->messages[side].whole = true;
    nidsd_dcerpc_call_end(parser, call, side);
}

static void take_bind(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    bool had_room = nidsd_dcerpc_bindings_offer(parser, &state->bindings, pdu);
    struct nidsd_dcerpc_call *call = join_call(parser, pdu, NIDSD_TO_SERVER, pdu->type);
    if (!call)
        return;
    if (!had_room)
        nidsd_tx_event(parser, &call->head, NIDSD_DCERPC_TOO_MANY_CONTEXTS);
    if (pdu->type == NIDSD_DCERPC_BIND)
        nidsd_dcerpc_bindings_offer(parser, &call->offers, pdu);
    complete(parser, call, NIDSD_TO_SERVER);
}

static void take_bind_answer(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    nidsd_dcerpc_bindings_answer(&state->bindings, pdu);
    if (parser->wanted.rows && !state->address.length)
        nidsd_bytes_append(parser->pool, &state->address, nidsd_dcerpc_address(pdu));
    bool alters = pdu->type == NIDSD_DCERPC_ALTER_CONTEXT_RESP;
    struct nidsd_dcerpc_call *call = join_call(
        parser, pdu, NIDSD_TO_CLIENT, alters ? NIDSD_DCERPC_ALTER_CONTEXT : NIDSD_DCERPC_BIND);
    if (!call)
        return;
    nidsd_dcerpc_bindings_answer(&call->offers, pdu);
    complete(parser, call, NIDSD_TO_CLIENT);
}

/* It may refuse a call, a bind or an alter_context. */
static void take_refusal(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    static const uint8_t request_types[] = { NIDSD_DCERPC_REQUEST, NIDSD_DCERPC_BIND,
                                             NIDSD_DCERPC_ALTER_CONTEXT };
    struct nidsd_dcerpc_state *state = parser->app->own;
    if (pdu->type == NIDSD_DCERPC_BIND_NAK)
        nidsd_dcerpc_bindings_answer(&state->bindings, pdu);
    for (size_t i = 0; i < NIDSD_COUNT_OF(request_types); i++) {
        struct nidsd_dcerpc_key key = { .number = pdu->call_id, .request_type = request_types[i] };
        struct nidsd_dcerpc_call *call = nidsd_dcerpc_call_find(parser, &key, NIDSD_TO_CLIENT);
        if (call) {
            call->is_refused = true;
            nidsd_dcerpc_call_end(parser, call, NIDSD_TO_CLIENT);
            return;
        }
    }
}

static void aim(const struct nidsd_dcerpc_state *state, struct nidsd_dcerpc_call *call,
                const struct nidsd_dcerpc_fragment *fragment)
{
    const struct nidsd_dcerpc_context *context =
        nidsd_dcerpc_bindings_context(&state->bindings, fragment->context_id);
    struct nidsd_dcerpc_target *latest = &call->targets[1];
    *latest = (struct nidsd_dcerpc_target){ .opnum = fragment->opnum, .bound = context != NULL };
    if (context)
        latest->context = *context;
    if (call->messages[NIDSD_TO_SERVER].fragments == 1)
        call->targets[0] = *latest;
}

static void take_fragment(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    bool is_cut = pdu->body.length + NIDSD_DCERPC_HEADER_SIZE < pdu->length;
    struct nidsd_dcerpc_fragment fragment;
    if (!nidsd_dcerpc_read_fragment(pdu, &fragment)) {
        if (!is_cut)
            nidsd_dcerpc_malformed(parser);
        return;
    }
    bool is_request = pdu->type == NIDSD_DCERPC_REQUEST;
    enum nidsd_direction side = is_request ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    if (is_request)
        follow_call_id(parser, pdu);
    struct nidsd_dcerpc_call *call = join_call(parser, pdu, side, NIDSD_DCERPC_REQUEST);
    if (!call)
        return;
    if (is_request)
        aim(parser->app->own, call, &fragment);
    /* Suricata's rules count a response's offsets from the end of the common header. */
    nidsd_dcerpc_call_append(parser, call, side, is_request ? fragment.data : pdu->body,
                             fragment.stub);
    if (pdu->flags & NIDSD_DCERPC_LAST_FRAGMENT)
        complete(parser, call, side);
}

static void take_pdu(struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    struct nidsd_dcerpc_reader *reader = &state->readers[parser->direction];
    reader->has_read = true;
    reader->call_id = pdu->call_id;
    reader->little_endian = pdu->little_endian;
    switch (pdu->type) {
    case NIDSD_DCERPC_REQUEST:
    case NIDSD_DCERPC_RESPONSE:
        take_fragment(parser, pdu);
        break;
    case NIDSD_DCERPC_BIND:
    case NIDSD_DCERPC_ALTER_CONTEXT:
        take_bind(parser, pdu);
        break;
    case NIDSD_DCERPC_BIND_ACK:
    case NIDSD_DCERPC_ALTER_CONTEXT_RESP:
        take_bind_answer(parser, pdu);
        break;
    case NIDSD_DCERPC_FAULT:
    case NIDSD_DCERPC_BIND_NAK:
        take_refusal(parser, pdu);
        break;
    default:
        break;
    }
}

/* Arguments often look like a header, so it must also fit what this direction has sent before. */
static bool continues(const struct nidsd_dcerpc_reader *reader, struct nidsd_slice bytes)
{
    struct nidsd_dcerpc_pdu pdu;
    nidsd_dcerpc_read_pdu(bytes, &pdu);
    if (reader->has_read && pdu.little_endian != reader->little_endian)
        return false;
    return (pdu.flags & NIDSD_DCERPC_FIRST_FRAGMENT) || pdu.call_id == reader->call_id;
}

/* Drops what cannot start a PDU. The reader stays adrift while the rest is too short to tell. */
static struct nidsd_slice find_pdu(struct nidsd_dcerpc_reader *reader, struct nidsd_slice rest)
{
    for (;; rest = nidsd_slice_after(rest, 1)) {
        rest = nidsd_slice_after(rest, nidsd_slice_find(rest, VERSION));
        if (rest.length < NIDSD_DCERPC_HEADER_SIZE)
            return rest;
        if (nidsd_dcerpc_probe_stream(rest) != NIDSD_PROBE_NO && continues(reader, rest)) {
            reader->adrift = false;
            return rest;
        }
    }
}

static void mark_frames(struct nidsd_parser *parser, uint64_t start, size_t length)
{
    uint64_t body = start + NIDSD_DCERPC_HEADER_SIZE;
    nidsd_frame_mark(parser, FRAME_HEADER, start, body, NULL);
    nidsd_frame_mark(parser, FRAME_PDU, start, start + length, NULL);
    if (length > NIDSD_DCERPC_HEADER_SIZE)
        nidsd_frame_mark(parser, FRAME_DATA, body, start + length, NULL);
}

size_t nidsd_dcerpc_parse_stream(struct nidsd_parser *parser, struct nidsd_slice input)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    struct nidsd_dcerpc_reader *reader = &state->readers[parser->direction];
    struct nidsd_slice rest =
        nidsd_slice_after(input, nidsd_max(reader->resume, parser->offset) - parser->offset);
    for (;;) {
        if (reader->adrift)
            rest = find_pdu(reader, rest);
        size_t consumed = input.length - rest.length;
        if (rest.length < NIDSD_DCERPC_HEADER_SIZE)
            return consumed;
        struct nidsd_dcerpc_pdu pdu;
        if (!nidsd_dcerpc_read_pdu(rest, &pdu)) {
            nidsd_dcerpc_malformed(parser);
            reader->adrift = true;
            continue;
        }
        if (rest.length < pdu.length)
            return consumed;
        mark_frames(parser, parser->offset + consumed, pdu.length);
        take_pdu(parser, &pdu);
        if (pdu.type != NIDSD_DCERPC_AUTH3) /* stream rules see it with the request that follows */
            parser->requests |= NIDSD_PARSER_MESSAGE_END;
        rest = nidsd_slice_after(rest, pdu.length);
    }
}

void nidsd_dcerpc_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct nidsd_dcerpc_state *state = parser->app->own;
    struct nidsd_dcerpc_reader *reader = &state->readers[parser->direction];
    struct nidsd_dcerpc_pdu pdu;
    if (!reader->adrift && nidsd_dcerpc_read_pdu(unconsumed, &pdu)) {
        take_pdu(parser, &pdu);
        reader->resume = parser->offset + pdu.length;
    }
    reader->adrift = reader->resume < parser->offset + unconsumed.length + length;
}
