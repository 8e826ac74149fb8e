/* DCERPC in a named pipe. Each direction is a stream of PDUs, however messages cut it. */
#include "proto/smb/payload.h"

enum {
    RPC_VERSION = 5,
    /* A longer stub is shown to rules again only when it has grown by a quarter, or ends. */
    SHORT_STUB = 16 << 10,
};

struct side {
    struct nidsd_bytes head;           /* of a call's fragment, its header; of another PDU, all */
    uint64_t tx_id;                    /* of the latest fragment */
    uint32_t gaps;                     /* the reader's, when this was last used */
    struct nidsd_dcerpc_layout layout; /* of that fragment */
    uint16_t stub_left;
    bool is_last_fragment;
};

struct nidsd_smb_pipe {
    struct side sides[2];
    struct nidsd_dcerpc_bindings bindings;
    struct nidsd_bytes address; /* only for rows: the first that a bind_ack named */
    bool is_bound;
};

void nidsd_smb_pipe_free(struct nidsd_parser *parser, struct nidsd_smb_pipe *pipe)
{
    if (!pipe)
        return;
    nidsd_bytes_release(parser->pool, &pipe->sides[0].head);
    nidsd_bytes_release(parser->pool, &pipe->sides[1].head);
    nidsd_bytes_release(parser->pool, &pipe->address);
    nidsd_dcerpc_bindings_release(parser, &pipe->bindings);
    nidsd_pool_give(parser->pool, pipe, sizeof(*pipe));
}

static struct side *side_of(struct nidsd_parser *parser, struct nidsd_smb_pipe *pipe)
{
    struct side *side = &pipe->sides[parser->direction];
    uint32_t gaps = nidsd_smb_reader(parser)->gaps;
    if (side->gaps != gaps) {
        side->head.length = side->stub_left = 0;
        side->gaps = gaps;
    }
    return side;
}

bool nidsd_smb_pipe_accepts(struct nidsd_parser *parser, const struct nidsd_smb_handle *handle,
                            struct nidsd_slice start)
{
    struct nidsd_smb_pipe *pipe = handle ? handle->pipe : NULL;
    const struct side *side = pipe ? side_of(parser, pipe) : NULL;
    if (side && (side->head.length || side->stub_left))
        return true;
    struct nidsd_dcerpc_pdu pdu;
    bool is_rpc = start.length < NIDSD_DCERPC_HEADER_SIZE ? start.data[0] == RPC_VERSION
                                                          : nidsd_dcerpc_read_pdu(start, &pdu);
    if (!is_rpc && pipe && pipe->is_bound && !side->gaps)
        nidsd_smb_flow_event(parser, NIDSD_SMB_MALFORMED_DATA);
    return is_rpc;
}

static struct nidsd_smb_tx *unfinished_tx(struct nidsd_parser *parser, uint64_t id)
{
    struct nidsd_smb_tx *tx = nidsd_smb_state(parser)->newest;
    while (tx && tx->head.id > id)
        tx = tx->older;
    return tx && tx->head.id == id ? tx : NULL;
}

static bool is_open_call(const struct nidsd_smb_tx *tx, const struct nidsd_smb_handle *handle,
                         enum nidsd_direction direction)
{
    return tx->kind == NIDSD_SMB_DCERPC && tx->call.pipe == handle->serial &&
           tx->head.stage[direction] != NIDSD_SMB_DONE;
}

/* The call that a PDU answers or continues. Servers do not insist on one ID for all fragments. */
static struct nidsd_smb_tx *find_call(struct nidsd_parser *parser, struct nidsd_smb_handle *handle,
                                      const struct nidsd_dcerpc_pdu *pdu)
{
    bool is_request = parser->direction == NIDSD_TO_SERVER;
    if (is_request &&
        (pdu->type != NIDSD_DCERPC_REQUEST || (pdu->flags & NIDSD_DCERPC_FIRST_FRAGMENT)))
        return NULL;
    struct nidsd_smb_tx *tx = nidsd_smb_state(parser)->newest;
    while (tx && !(is_open_call(tx, handle, parser->direction) && tx->call.id == pdu->call_id))
        tx = tx->older;
    if (tx || !is_request)
        return tx;
    tx = unfinished_tx(parser, handle->pipe->sides[NIDSD_TO_SERVER].tx_id);
    return tx && is_open_call(tx, handle, NIDSD_TO_SERVER) ? tx : NULL;
}

static void end_side(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    uint8_t type = tx->call.types[NIDSD_TO_SERVER];
    tx->head.stage[parser->direction] = NIDSD_SMB_DONE;
    if (parser->direction == NIDSD_TO_CLIENT || type == NIDSD_DCERPC_AUTH3 ||
        type == NIDSD_DCERPC_CO_CANCEL || type == NIDSD_DCERPC_ORPHANED)
        nidsd_smb_tx_end(parser, tx);
}

static void show_stub(struct nidsd_parser *parser, struct nidsd_smb_tx *tx,
                      struct nidsd_smb_stub *stub, bool is_whole)
{
    uint32_t length = stub->bytes.length;
    if (length == stub->shown ||
        (!is_whole && length > SHORT_STUB && length < (uint64_t)stub->shown + stub->shown / 4))
        return;
    stub->shown = length;
    tx->head.revised |= 1 << parser->direction;
}

/* The bytes are the fragment's next. Its padding is kept until the trailer says how long it is. */
static void keep_bare_stub(struct nidsd_parser *parser, const struct side *side,
                           struct nidsd_smb_stub *stub, struct nidsd_slice bytes)
{
    const struct nidsd_dcerpc_layout *layout = &side->layout;
    size_t place = layout->length - side->stub_left;
    struct nidsd_slice part = nidsd_slice_first(bytes, layout->end - nidsd_min(place, layout->end));
    nidsd_parser_append(parser, &stub->bytes,
                        nidsd_slice_after(part, layout->start - nidsd_min(place, layout->start)));
    if (layout->padding < place || layout->padding >= place + bytes.length)
        return;
    size_t padding = bytes.data[layout->padding - place];
    if (layout->start + padding <= layout->end && padding <= stub->bytes.length)
        stub->bytes.length -= padding;
    stub->shown = nidsd_min(stub->shown, stub->bytes.length);
}

static void keep_stub(struct nidsd_parser *parser, const struct side *side,
                      struct nidsd_smb_call *call, struct nidsd_slice bytes)
{
    enum nidsd_direction direction = parser->direction;
    bool wants_stub = nidsd_field_wanted(parser, direction, NIDSD_SMB_FIELD_STUB);
    bool wants_bare_stub = nidsd_field_wanted(parser, direction, NIDSD_SMB_FIELD_BARE_STUB);
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_SMB_MAX_STUB_SIZE);
    uint64_t before = call->sizes[direction];
    call->sizes[direction] += bytes.length;
    if ((!wants_stub && !wants_bare_stub) || (most && before > most))
        return;
    if (most && before + bytes.length > most) {
        bytes.length = most - before;
        parser->counters[NIDSD_COUNTER_APP_BODY_LIMIT]++;
    }
    if (wants_stub)
        nidsd_parser_append(parser, &call->stubs[direction].bytes, bytes);
    if (wants_bare_stub)
        keep_bare_stub(parser, side, &call->bare_stubs[direction], bytes);
}

static void add_stub(struct nidsd_parser *parser, struct side *side,
                     const struct nidsd_smb_header *header, struct nidsd_slice bytes,
                     bool ends_message)
{
    struct nidsd_smb_tx *tx = unfinished_tx(parser, side->tx_id);
    if (tx)
        keep_stub(parser, side, &tx->call, bytes);
    side->stub_left -= bytes.length;
    if (!tx)
        return;
    if (parser->direction == NIDSD_TO_CLIENT)
        nidsd_smb_set_status(tx, header);
    bool is_whole = side->stub_left == 0 && side->is_last_fragment;
    if (side->stub_left == 0 || ends_message) {
        show_stub(parser, tx, &tx->call.stubs[parser->direction], is_whole);
        show_stub(parser, tx, &tx->call.bare_stubs[parser->direction], is_whole);
    }
    if (is_whole)
        end_side(parser, tx);
}

/* A call in an unknown context is taken for one to the pipe's latest interface. */
static const struct nidsd_dcerpc_interface *interface_of(const struct nidsd_smb_pipe *pipe,
                                                         uint16_t context_id)
{
    const struct nidsd_dcerpc_interface *found =
        nidsd_dcerpc_bindings_find(&pipe->bindings, context_id);
    size_t count;
    const struct nidsd_dcerpc_context *contexts = nidsd_dcerpc_contexts(&pipe->bindings, &count);
    while (!found && count--) {
        if (contexts[count].answer.result == 0)
            found = &contexts[count].interface;
    }
    return found;
}

static void begin_fragment(struct nidsd_parser *parser, struct nidsd_smb_pipe *pipe,
                           struct nidsd_smb_tx *tx, const struct nidsd_dcerpc_pdu *pdu)
{
    struct nidsd_smb_call *call = &tx->call;
    struct nidsd_dcerpc_fragment fragment;
    if (!nidsd_dcerpc_read_fragment(pdu, &fragment))
        nidsd_tx_event(parser, &tx->head, NIDSD_SMB_MALFORMED_DATA);
    pipe->sides[parser->direction].layout = nidsd_dcerpc_layout_of(pdu);
    bool is_first = call->fragments[parser->direction]++ == 0;
    if (parser->direction == NIDSD_TO_CLIENT)
        return;
    const struct nidsd_dcerpc_interface *interface = interface_of(pipe, fragment.context_id);
    call->latest = (struct nidsd_smb_target){ .opnum = fragment.opnum, .has_interface = interface };
    if (interface)
        call->latest.interface = *interface;
    if (is_first) {
        call->first = call->latest;
        nidsd_bytes_append(parser->pool, &tx->texts[NIDSD_SMB_PATH],
                           nidsd_bytes_slice(&pipe->address));
    } else if (pdu->flags & NIDSD_DCERPC_LAST_FRAGMENT) {
        tx->head.revised |= 1 << NIDSD_TO_SERVER;
    }
}

static void note_binding(struct nidsd_parser *parser, struct nidsd_smb_pipe *pipe,
                         struct nidsd_smb_tx *tx, const struct nidsd_dcerpc_pdu *pdu)
{
    uint8_t type = pdu->type;
    if (parser->direction == NIDSD_TO_SERVER) {
        if (type == NIDSD_DCERPC_BIND)
            nidsd_dcerpc_bindings_offer(parser, &tx->call.offers, pdu);
        if ((type == NIDSD_DCERPC_BIND || type == NIDSD_DCERPC_ALTER_CONTEXT) &&
            !nidsd_dcerpc_bindings_offer(parser, &pipe->bindings, pdu))
            parser->counters[NIDSD_COUNTER_SMB_FORGOTTEN]++;
    } else if (type == NIDSD_DCERPC_BIND_ACK || type == NIDSD_DCERPC_BIND_NAK ||
               type == NIDSD_DCERPC_ALTER_CONTEXT_RESP) {
        nidsd_dcerpc_bindings_answer(&pipe->bindings, pdu);
        if (type == NIDSD_DCERPC_BIND_ACK) {
            nidsd_dcerpc_bindings_answer(&tx->call.offers, pdu);
            pipe->is_bound = true;
            if (parser->wanted.rows && !pipe->address.length)
                nidsd_bytes_append(parser->pool, &pipe->address, nidsd_dcerpc_address(pdu));
        }
    }
}

static bool has_stub(const struct nidsd_parser *parser, const struct nidsd_dcerpc_pdu *pdu)
{
    return pdu->type ==
           (parser->direction == NIDSD_TO_SERVER ? NIDSD_DCERPC_REQUEST : NIDSD_DCERPC_RESPONSE);
}

static void begin_pdu(struct nidsd_parser *parser, struct nidsd_smb_handle *handle,
                      const struct nidsd_smb_header *header, const struct nidsd_dcerpc_pdu *pdu)
{
    enum nidsd_direction direction = parser->direction;
    struct side *side = &handle->pipe->sides[direction];
    struct nidsd_smb_tx *tx = find_call(parser, handle, pdu);
    tx = tx ? tx : nidsd_smb_tx_new(parser, header, NIDSD_SMB_DCERPC);
    side->stub_left = pdu->length - side->head.length;
    side->is_last_fragment = pdu->flags & NIDSD_DCERPC_LAST_FRAGMENT;
    side->tx_id = tx ? tx->head.id : UINT64_MAX;
    if (!tx)
        return;
    struct nidsd_smb_call *call = &tx->call;
    if (!call->seen[direction])
        call->little_endian[direction] = pdu->little_endian;
    call->pipe = handle->serial;
    call->id = pdu->call_id;
    call->types[direction] = pdu->type;
    call->seen[direction] = true;
    if (direction == NIDSD_TO_CLIENT)
        nidsd_smb_set_status(tx, header);
    if (has_stub(parser, pdu)) {
        begin_fragment(parser, handle->pipe, tx, pdu);
        add_stub(parser, side, header, nidsd_slice_of(NULL, 0), false);
    } else {
        note_binding(parser, handle->pipe, tx, pdu);
        end_side(parser, tx);
    }
}

/* Takes from *bytes until the head has this size. False if they run out, or memory does. */
static bool gather(struct nidsd_parser *parser, struct side *side, struct nidsd_slice *bytes,
                   size_t size)
{
    struct nidsd_slice part = nidsd_slice_first(*bytes, size - nidsd_min(size, side->head.length));
    *bytes = nidsd_slice_after(*bytes, part.length);
    return nidsd_parser_append(parser, &side->head, part) && side->head.length >= size;
}

static bool take_head(struct nidsd_parser *parser, struct nidsd_smb_handle *handle,
                      const struct nidsd_smb_header *header, struct nidsd_slice *bytes)
{
    struct side *side = &handle->pipe->sides[parser->direction];
    struct nidsd_dcerpc_pdu pdu;
    if (!gather(parser, side, bytes, NIDSD_DCERPC_HEADER_SIZE))
        return true;
    if (!nidsd_dcerpc_read_pdu(nidsd_bytes_slice(&side->head), &pdu)) {
        side->head.length = 0;
        return false;
    }
    size_t size = has_stub(parser, &pdu) ? NIDSD_DCERPC_CALL_HEADER_SIZE : pdu.length;
    if (!gather(parser, side, bytes, nidsd_min(size, pdu.length)))
        return true;
    nidsd_dcerpc_read_pdu(nidsd_bytes_slice(&side->head), &pdu);
    begin_pdu(parser, handle, header, &pdu);
    side->head.length = 0;
    return true;
}

bool nidsd_smb_pipe_add(struct nidsd_parser *parser, struct nidsd_smb_handle *handle,
                        const struct nidsd_smb_header *header, struct nidsd_slice bytes,
                        bool is_last)
{
    if (!handle->pipe)
        handle->pipe = nidsd_parser_take(parser, sizeof(*handle->pipe));
    if (!handle->pipe)
        return false;
    struct side *side = side_of(parser, handle->pipe);
    while (bytes.length) {
        if (side->stub_left) {
            struct nidsd_slice stub = nidsd_slice_first(bytes, side->stub_left);
            bytes = nidsd_slice_after(bytes, stub.length);
            add_stub(parser, side, header, stub, is_last);
        } else if (!take_head(parser, handle, header, &bytes)) {
            return false;
        }
    }
    /* A few stray bytes after a PDU must not spoil the start of the next message. */
    if (is_last && side->head.length && side->head.data[0] != RPC_VERSION)
        side->head.length = 0;
    return true;
}
