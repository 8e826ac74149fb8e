/* The life of a transaction. Those that have not ended are on a list of their own. */
#include "flow/tcp.h"
#include "proto/smb/payload.h"

bool nidsd_smb_is_one_sided(const struct nidsd_parser *parser)
{
    return parser->flow->tcp && parser->flow->tcp->one_sided;
}

static void unlist(struct nidsd_smb_state *state, struct nidsd_smb_tx *tx)
{
    *(tx->older ? &tx->older->newer : &state->oldest) = tx->newer;
    *(tx->newer ? &tx->newer->older : &state->newest) = tx->older;
    state->unfinished--;
    tx->ended = true;
}

static bool has_unshown_bytes(const struct nidsd_smb_call *call, enum nidsd_direction side)
{
    return call->stubs[side].shown != call->stubs[side].bytes.length ||
           call->bare_stubs[side].shown != call->bare_stubs[side].bytes.length;
}

void nidsd_smb_tx_end(struct nidsd_parser *parser, struct nidsd_smb_tx *tx)
{
    if (tx->ended)
        return;
    unlist(nidsd_smb_state(parser), tx);
    if (tx->kind == NIDSD_SMB_FILE)
        nidsd_smb_transfer_stop(parser, tx);
    for (size_t side = 0; side < 2; side++) {
        if (tx->kind == NIDSD_SMB_DCERPC && has_unshown_bytes(&tx->call, side))
            tx->head.revised |= 1 << side;
        tx->head.stage[side] = NIDSD_SMB_DONE;
    }
    /* No packet would come to inspect that side, and the transaction would stay for good. */
    if (nidsd_smb_is_one_sided(parser))
        tx->head.absent |= 1 << !parser->direction;
}

/* Requests that wait for a response go first, as files and calls still have data to come. */
static void make_room(struct nidsd_parser *parser)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    uint32_t before = state->unfinished;
    nidsd_tx_event(parser, &state->newest->head, NIDSD_SMB_TOO_MANY_TRANSACTIONS);
    for (struct nidsd_smb_tx *tx = state->oldest; tx; tx = tx->newer) {
        if (tx->head.stage[NIDSD_TO_SERVER] == NIDSD_SMB_DONE)
            nidsd_smb_tx_end(parser, tx);
    }
    if (state->oldest && state->unfinished == before)
        nidsd_smb_tx_end(parser, state->oldest);
    parser->counters[NIDSD_COUNTER_APP_TX_LIMIT] += before - state->unfinished;
}

struct nidsd_smb_tx *nidsd_smb_tx_new(struct nidsd_parser *parser,
                                      const struct nidsd_smb_header *header,
                                      enum nidsd_smb_kind kind)
{
    struct nidsd_smb_state *state = nidsd_smb_state(parser);
    if (state->newest &&
        state->unfinished > nidsd_setting(parser->settings, NIDSD_SETTING_SMB_MAX_TX))
        make_room(parser);
    struct nidsd_smb_tx *tx = (struct nidsd_smb_tx *)nidsd_tx_new(parser);
    if (!tx)
        return NULL;
    tx->header = *header;
    tx->kind = kind;
    tx->older = state->newest;
    *(state->newest ? &state->newest->newer : &state->oldest) = tx;
    state->newest = tx;
    state->unfinished++;
    return tx;
}

struct nidsd_smb_tx *nidsd_smb_request(struct nidsd_parser *parser,
                                       const struct nidsd_smb_header *header,
                                       enum nidsd_smb_kind kind)
{
    struct nidsd_smb_tx *tx = nidsd_smb_tx_new(parser, header, kind);
    if (tx)
        tx->head.stage[NIDSD_TO_SERVER] = NIDSD_SMB_DONE;
    return tx;
}

struct nidsd_smb_tx *nidsd_smb_request_of(struct nidsd_parser *parser,
                                          const struct nidsd_smb_header *response)
{
    for (struct nidsd_smb_tx *tx = nidsd_smb_state(parser)->oldest; tx; tx = tx->newer) {
        if (tx->header.message_id == response->message_id &&
            tx->header.command == response->command && tx->header.version == response->version &&
            tx->kind != NIDSD_SMB_FILE)
            return tx;
    }
    return NULL;
}

void nidsd_smb_set_status(struct nidsd_smb_tx *tx, const struct nidsd_smb_header *response)
{
    tx->header.status = response->status;
    tx->header.dos_status = response->dos_status;
    tx->has_status = true;
}

void nidsd_smb_tx_release(struct nidsd_parser *parser, struct nidsd_tx *head)
{
    struct nidsd_smb_tx *tx = (struct nidsd_smb_tx *)head;
    if (!tx->ended)
        unlist(nidsd_smb_state(parser), tx);
    for (size_t i = 0; i < NIDSD_SMB_TEXT_COUNT; i++)
        nidsd_bytes_release(parser->pool, &tx->texts[i]);
    if (tx->kind == NIDSD_SMB_FILE)
        nidsd_smb_transfer_release(parser, tx);
    if (tx->kind == NIDSD_SMB_DCERPC) {
        for (size_t side = 0; side < 2; side++) {
            nidsd_bytes_release(parser->pool, &tx->call.stubs[side].bytes);
            nidsd_bytes_release(parser->pool, &tx->call.bare_stubs[side].bytes);
        }
        nidsd_dcerpc_bindings_release(parser, &tx->call.offers);
    }
}

/* It goes to the latest transaction. If rules are done with that, its first gets a new one. */
void nidsd_smb_flow_event(struct nidsd_parser *parser, enum nidsd_smb_event event)
{
    struct nidsd_smb_reader *reader = nidsd_smb_reader(parser);
    struct nidsd_tx *last = parser->app->last;
    bool is_first = !(reader->events >> event & 1);
    reader->events |= 1U << event;
    bool in_time = last && last->next_stage[parser->direction] <= NIDSD_SMB_DONE &&
                   !(last->absent >> parser->direction & 1);
    if (!in_time && is_first && (parser->wanted.events[0] >> event & 1)) {
        struct nidsd_smb_tx *tx =
            nidsd_smb_tx_new(parser, &(struct nidsd_smb_header){ 0 }, NIDSD_SMB_GENERIC);
        if (!tx)
            return;
        tx->only_events = true;
        tx->head.absent = 1 << !parser->direction;
        nidsd_smb_tx_end(parser, tx);
        last = &tx->head;
    }
    if (last)
        nidsd_tx_event(parser, last, event);
}

void nidsd_smb_malformed(struct nidsd_parser *parser, const struct nidsd_smb_header *header)
{
    const struct nidsd_smb_tx *newest = nidsd_smb_state(parser)->newest;
    bool has_tx = newest && newest->header.message_id == header->message_id &&
                  newest->header.command == header->command;
    if (parser->direction == NIDSD_TO_SERVER && !has_tx)
        nidsd_smb_request(parser, header, NIDSD_SMB_GENERIC);
    nidsd_smb_flow_event(parser, NIDSD_SMB_MALFORMED_DATA);
}

void nidsd_smb_add_text(struct nidsd_parser *parser, struct nidsd_bytes *text,
                        struct nidsd_slice wire)
{
    size_t room = NIDSD_SMB_MAX_TEXT - nidsd_min(text->length, NIDSD_SMB_MAX_TEXT);
    size_t end = text->length + nidsd_min(wire.length, room);
    if (!nidsd_parser_reserve(parser, text, end - text->length))
        return;
    for (size_t i = 0; i < wire.length && text->length < end; i++) {
        if (wire.data[i])
            text->data[text->length++] = wire.data[i];
    }
}

void nidsd_smb_add_item(struct nidsd_parser *parser, struct nidsd_bytes *list,
                        struct nidsd_slice wire)
{
    if (list->length >= NIDSD_SMB_MAX_TEXT)
        return;
    nidsd_smb_add_text(parser, list, wire);
    nidsd_parser_append(parser, list, nidsd_slice_of("", 1));
}
