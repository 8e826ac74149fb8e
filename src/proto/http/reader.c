#include "proto/http/reader.h"

#include "proto/frame.h"

/* Ends the oldest open transaction, as when only one direction is seen. */
static void enforce_tx_limit(struct nidsd_parser *parser)
{
    struct nidsd_http_state *state = nidsd_http_state_of(parser);
    struct nidsd_http_tx *oldest = state->unanswered;
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_MAX_TX);
    if (!oldest || !limit || parser->app->next_id - oldest->base.id < limit)
        return;
    state->unanswered = nidsd_http_tx_of(oldest->base.next);
    oldest->base.stage[NIDSD_TO_CLIENT] = NIDSD_HTTP_COMPLETE;
    oldest->base.absent |= 1 << NIDSD_TO_CLIENT;
    parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
}

static struct nidsd_http_tx *new_tx(struct nidsd_parser *parser)
{
    struct nidsd_http_tx *tx = nidsd_http_tx_of(nidsd_tx_new(parser));
    if (tx)
        nidsd_http_content_prepare(parser, tx);
    return tx;
}

static struct nidsd_http_tx *tx_for_request(struct nidsd_parser *parser)
{
    struct nidsd_http_state *state = nidsd_http_state_of(parser);
    enforce_tx_limit(parser);
    struct nidsd_http_tx *tx = new_tx(parser);
    if (!state->unanswered)
        state->unanswered = tx;
    return tx;
}

static struct nidsd_http_tx *tx_for_response(struct nidsd_parser *parser)
{
    struct nidsd_http_state *state = nidsd_http_state_of(parser);
    struct nidsd_http_tx *tx = state->unanswered;
    if (tx) {
        state->unanswered = nidsd_http_tx_of(tx->base.next);
        return tx;
    }
    tx = new_tx(parser);
    if (tx) {
        tx->base.stage[NIDSD_TO_SERVER] = NIDSD_HTTP_COMPLETE;
        tx->base.absent |= 1 << NIDSD_TO_SERVER;
        nidsd_http_raise(parser, tx, NIDSD_HTTP_EVENT_NO_REQUEST);
    }
    return tx;
}

static enum nidsd_http_frame frame_of(const struct nidsd_parser *parser)
{
    return parser->direction == NIDSD_TO_SERVER ? NIDSD_HTTP_FRAME_REQUEST
                                                : NIDSD_HTTP_FRAME_RESPONSE;
}

bool nidsd_http_begin_message(struct nidsd_parser *parser)
{
    struct nidsd_http_reader *reader = nidsd_http_reader_of(parser);
    bool request = parser->direction == NIDSD_TO_SERVER;
    reader->tx = request ? tx_for_request(parser) : tx_for_response(parser);
    if (!reader->tx) {
        parser->requests |= NIDSD_PARSER_DONE;
        return false;
    }
    reader->line_start = 0;
    reader->stray_lines = 0;
    /* A request that its response cut short still has its frame open. */
    if (parser->wanted.frames)
        nidsd_frame_close(parser, frame_of(parser), reader->offset);
    nidsd_frame_mark(parser, frame_of(parser), reader->offset, NIDSD_FRAME_OPEN, &reader->tx->base);
    return true;
}

void nidsd_http_reach(struct nidsd_parser *parser, enum nidsd_http_stage stage)
{
    uint8_t *reached = &nidsd_http_reader_of(parser)->tx->base.stage[parser->direction];
    *reached = nidsd_max(*reached, stage);
}

void nidsd_http_reach_anew(struct nidsd_parser *parser, enum nidsd_http_stage stage)
{
    struct nidsd_tx *tx = &nidsd_http_reader_of(parser)->tx->base;
    if (tx->stage[parser->direction] >= stage)
        tx->revised |= 1 << parser->direction;
    nidsd_http_reach(parser, stage);
}

void nidsd_http_end_message(struct nidsd_parser *parser)
{
    struct nidsd_http_reader *reader = nidsd_http_reader_of(parser);
    nidsd_http_content_end(parser, reader->tx, &reader->content);
    nidsd_http_reach(parser, NIDSD_HTTP_COMPLETE);
    if (parser->wanted.frames)
        nidsd_frame_close(parser, frame_of(parser), reader->offset);
    parser->requests |= NIDSD_PARSER_MESSAGE_END;
    parser->message_end = reader->offset;
    reader->tx = NULL;
    reader->phase = NIDSD_HTTP_AT_MESSAGE;
}

void nidsd_http_give_up(struct nidsd_parser *parser, enum nidsd_http_event event)
{
    nidsd_http_raise(parser, nidsd_http_reader_of(parser)->tx, event);
    nidsd_http_end_message(parser);
    parser->requests |= NIDSD_PARSER_FAILED;
}

static void drop_message(struct nidsd_pool *pool, struct nidsd_http_reader *reader)
{
    nidsd_http_content_release(pool, &reader->content);
    reader->tx = NULL;
    reader->phase = NIDSD_HTTP_AT_MESSAGE;
}

void nidsd_http_abandon_request(struct nidsd_parser *parser)
{
    struct nidsd_http_reader *reader = &nidsd_http_state_of(parser)->readers[NIDSD_TO_SERVER];
    reader->tx->messages[NIDSD_TO_SERVER].body.complete = true;
    reader->tx->base.stage[NIDSD_TO_SERVER] = NIDSD_HTTP_COMPLETE;
    parser->requests |= NIDSD_PARSER_PEER_MESSAGE_END;
    drop_message(parser->pool, reader);
}

void nidsd_http_release_tx(struct nidsd_parser *parser, struct nidsd_tx *base)
{
    struct nidsd_http_state *state = nidsd_http_state_of(parser);
    struct nidsd_http_tx *tx = nidsd_http_tx_of(base);
    if (state->unanswered == tx)
        state->unanswered = nidsd_http_tx_of(base->next);
    nidsd_bytes_release(parser->pool, &tx->interim_reason);
    for (int direction = 0; direction < 2; direction++) {
        struct nidsd_http_message *message = &tx->messages[direction];
        if (state->readers[direction].tx == tx)
            drop_message(parser->pool, &state->readers[direction]);
        nidsd_bytes_release(parser->pool, &message->text);
        nidsd_bytes_release(parser->pool, &message->joined);
        nidsd_bytes_release(parser->pool, &message->headers);
        nidsd_body_release(parser->pool, &message->body);
    }
}
