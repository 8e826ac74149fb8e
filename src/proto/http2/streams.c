/* A connection's streams: finding them, ending them, and keeping their number within bounds. */
#include "proto/http2/http2.h"

enum {
    MAX_STREAMS = 4096, /* whatever the settings say, as the list is searched */
    /* Transactions that have ended wait for rules, and one burst of bytes can hold very many. */
    MAX_OPEN = 16384,
    MAX_OPEN_FOR_CONTROL = 8192,
    MAX_PREAMBLE = 32, /* transactions for which a drop rule waits before the first request */
    MAX_NOTES = 4096,  /* of one kind */
};

struct listed {
    uint32_t id;
    struct nidsd_http2_tx *tx;
};

static struct listed *list_of(const struct nidsd_parser *parser, size_t *count)
{
    const struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    *count = state->streams.length / sizeof(struct listed) - state->vacant;
    return *count ? (struct listed *)state->streams.data + state->vacant : NULL;
}

static struct nidsd_http2_tx *find(const struct nidsd_parser *parser, uint32_t id)
{
    size_t count;
    const struct listed *list = list_of(parser, &count);
    if (id > nidsd_http2_state_of(parser)->highest_stream_id)
        return NULL;
    while (count--) {
        if (list[count].id == id)
            return list[count].tx;
    }
    return NULL;
}

static bool is_closed(const struct nidsd_http2_tx *tx)
{
    return tx->base.stage[NIDSD_TO_SERVER] == NIDSD_HTTP2_CLOSED;
}

/* Nothing is awaited on it: it is closed, or was named by frames that carry no message. */
static bool is_spent(const struct nidsd_http2_tx *tx)
{
    const uint8_t *stages = tx->base.stage;
    return is_closed(tx) || (stages[NIDSD_TO_SERVER] == NIDSD_HTTP2_STARTED &&
                             (stages[NIDSD_TO_CLIENT] == NIDSD_HTTP2_STARTED ||
                              stages[NIDSD_TO_CLIENT] == NIDSD_HTTP2_ENDED));
}

static void set_stage(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                      enum nidsd_direction direction, enum nidsd_http2_stage stage)
{
    uint32_t *spent = &nidsd_http2_state_of(parser)->spent;
    *spent -= tx->is_listed && is_spent(tx);
    tx->base.stage[direction] = stage;
    *spent += tx->is_listed && is_spent(tx);
}

static bool enlist(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    struct listed listed = { tx->stream_id, tx };
    tx->is_listed =
        nidsd_bytes_append(parser->pool, &state->streams, nidsd_slice_of(&listed, sizeof(listed)));
    state->spent += tx->is_listed && is_spent(tx);
    return tx->is_listed;
}

/* Old streams go first as a rule, so the older ones are moved up to close the gap. */
static void unlist(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    if (!tx->is_listed)
        return;
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    size_t count;
    struct listed *list = list_of(parser, &count);
    size_t older = 0;
    while (older + 1 < count && list[older].tx != tx)
        older++;
    memmove(list + 1, list, older * sizeof(*list));
    tx->is_listed = false;
    state->spent -= is_spent(tx);
    if (++state->vacant < count)
        return;
    nidsd_bytes_drop_front(&state->streams, state->vacant * sizeof(*list));
    state->vacant = 0;
}

/* The oldest spent stream, or else the oldest; but not the one that the peer is sending on. */
static struct nidsd_http2_tx *least_needed(const struct nidsd_parser *parser)
{
    const struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    const struct nidsd_http2_tx *busy = state->readers[!parser->direction].tx;
    size_t count;
    const struct listed *list = list_of(parser, &count);
    for (size_t i = 0; state->spent && i < count; i++) {
        if (list[i].tx != busy && is_spent(list[i].tx))
            return list[i].tx;
    }
    size_t oldest = count && list[0].tx == busy;
    return oldest < count ? list[oldest].tx : NULL;
}

/* A later frame of the stream that goes starts a new transaction, and is inspected there. */
static void make_room(struct nidsd_parser *parser)
{
    size_t count;
    list_of(parser, &count);
    uint64_t most = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_STREAMS);
    struct nidsd_http2_tx *victim =
        count < nidsd_min(most, MAX_STREAMS) ? NULL : least_needed(parser);
    if (!victim)
        return;
    if (!is_spent(victim)) {
        nidsd_http2_raise(parser, victim, NIDSD_HTTP2_EVENT_TOO_MANY_STREAMS);
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
    }
    nidsd_http2_close(parser, victim);
    unlist(parser, victim);
}

static struct nidsd_http2_tx *open_stream(struct nidsd_parser *parser, uint32_t id,
                                          bool for_message)
{
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    if (parser->app->open >= (id && for_message ? MAX_OPEN : MAX_OPEN_FOR_CONTROL)) {
        parser->counters[NIDSD_COUNTER_APP_TX_LIMIT]++;
        return NULL;
    }
    struct nidsd_http2_tx *tx = nidsd_http2_tx_of(nidsd_tx_new(parser));
    if (!tx || id == 0)
        return tx;
    make_room(parser);
    tx->stream_id = id;
    nidsd_parser_had_memory(parser, enlist(parser, tx));
    state->highest_stream_id = nidsd_max(state->highest_stream_id, id);
    return tx;
}

static struct nidsd_http2_tx *find_or_open(struct nidsd_parser *parser, uint32_t id,
                                           bool for_message)
{
    struct nidsd_http2_tx *known = id ? find(parser, id) : NULL;
    if (known && !(for_message && is_closed(known)))
        return known;
    if (known)
        unlist(parser, known);
    struct nidsd_http2_tx *tx = open_stream(parser, id, for_message);
    if (known)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_STREAM_REUSED);
    return tx;
}

struct nidsd_http2_tx *nidsd_http2_stream(struct nidsd_parser *parser, uint32_t id,
                                          bool for_message)
{
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    struct nidsd_http2_tx *tx = find_or_open(parser, id, for_message);
    if (tx && !state->past_preamble) {
        state->past_preamble = for_message || parser->app->next_id > MAX_PREAMBLE;
        parser->app->preamble = state->past_preamble ? tx->base.id : parser->app->next_id;
    }
    return tx;
}

void nidsd_http2_reach(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                       enum nidsd_http2_stage stage)
{
    if (stage > tx->base.stage[parser->direction])
        set_stage(parser, tx, parser->direction, stage);
}

void nidsd_http2_close(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    for (size_t direction = 0; direction < 2; direction++) {
        nidsd_http2_content_end(parser, tx, direction, NIDSD_FILE_TRUNCATED);
        set_stage(parser, tx, direction, NIDSD_HTTP2_CLOSED);
    }
}

void nidsd_http2_end_message(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             enum nidsd_file_state state)
{
    nidsd_http2_content_end(parser, tx, parser->direction, state);
    nidsd_http2_reach(parser, tx, NIDSD_HTTP2_ENDED);
    if (tx->base.stage[!parser->direction] >= NIDSD_HTTP2_ENDED)
        nidsd_http2_close(parser, tx);
}

void nidsd_http2_end_all(struct nidsd_parser *parser)
{
    size_t count;
    const struct listed *list = list_of(parser, &count);
    for (size_t i = 0; i < count; i++)
        nidsd_http2_end_message(parser, list[i].tx, NIDSD_FILE_TRUNCATED);
}

void nidsd_http2_damage_all(struct nidsd_parser *parser)
{
    size_t count;
    const struct listed *list = list_of(parser, &count);
    for (size_t i = 0; i < count; i++)
        nidsd_http2_content_gap(parser, list[i].tx, 0);
}

static bool is_noted(const struct nidsd_http2_message *message, enum nidsd_http2_note kind,
                     uint64_t value)
{
    size_t count;
    const uint64_t *values = nidsd_http2_notes_of(message, kind, &count);
    /* Types recur and are few. Of other numbers, only a run is worth finding. */
    size_t first = kind == NIDSD_HTTP2_NOTE_TYPE || count == 0 ? 0 : count - 1;
    for (size_t i = first; i < count; i++) {
        if (values[i] == value)
            return true;
    }
    return false;
}

void nidsd_http2_note(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                      enum nidsd_http2_note kind, uint64_t value)
{
    bool wanted = nidsd_field_wanted(parser, parser->direction, NIDSD_HTTP2_FIELD_NOTES + kind);
    bool logged = kind == NIDSD_HTTP2_NOTE_ERROR || kind == NIDSD_HTTP2_NOTE_PRIORITY ||
                  kind == NIDSD_HTTP2_NOTE_SETTING;
    if (!tx || !(wanted || logged))
        return;
    struct nidsd_http2_message *message = &tx->messages[parser->direction];
    if (!logged && is_noted(message, kind, value))
        return;
    if (!message->notes)
        message->notes = nidsd_parser_take(parser, sizeof(*message->notes));
    if (!message->notes)
        return;
    struct nidsd_bytes *list = &message->notes->lists[kind];
    if (list->length == MAX_NOTES * sizeof(value)) {
        nidsd_bytes_drop_front(list, list->length / 2);
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_TOO_MANY_FRAMES);
    }
    nidsd_parser_append(parser, list, nidsd_slice_of(&value, sizeof(value)));
    tx->base.revised |= wanted << parser->direction;
}

void nidsd_http2_release_tx(struct nidsd_parser *parser, struct nidsd_tx *base)
{
    struct nidsd_http2_reader *readers = nidsd_http2_state_of(parser)->readers;
    struct nidsd_http2_tx *tx = nidsd_http2_tx_of(base);
    unlist(parser, tx);
    for (size_t direction = 0; direction < 2; direction++) {
        struct nidsd_http2_message *message = &tx->messages[direction];
        if (readers[direction].tx == tx)
            readers[direction].tx = NULL;
        nidsd_bytes_release(parser->pool, &message->text);
        nidsd_bytes_release(parser->pool, &message->entries);
        for (size_t kind = 0; message->notes && kind < NIDSD_HTTP2_NOTE_KINDS; kind++)
            nidsd_bytes_release(parser->pool, &message->notes->lists[kind]);
        nidsd_pool_give(parser->pool, message->notes, sizeof(*message->notes));
        nidsd_http2_content_release(parser->pool, message);
        nidsd_doh_release(parser->pool, message);
    }
}

void nidsd_http2_release_state(struct nidsd_parser *parser)
{
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    for (size_t direction = 0; direction < 2; direction++) {
        nidsd_bytes_release(parser->pool, &state->readers[direction].block);
        nidsd_hpack_forget(&state->readers[direction].hpack, parser->pool);
    }
    nidsd_bytes_release(parser->pool, &state->streams);
}

/* Rows read neither the notes nor the DNS messages. */
void nidsd_http2_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from)
{
    for (size_t direction = 0; direction < 2; direction++) {
        struct nidsd_http2_message *message = &nidsd_http2_tx_of(to)->messages[direction];
        nidsd_copy_bytes(copy, &message->text);
        nidsd_copy_bytes(copy, &message->entries);
        message->notes = NULL;
        message->dns = NULL;
        nidsd_http2_content_copy(copy, message, to, from);
    }
}

void nidsd_http2_copy_state(struct nidsd_copy *copy)
{
    struct nidsd_parser *parser = copy->parser;
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    for (size_t direction = 0; direction < 2; direction++) {
        struct nidsd_http2_reader *reader = &state->readers[direction];
        reader->tx = nidsd_copy_find_tx(copy, reader->tx);
        nidsd_copy_bytes(copy, &reader->block);
        copy->failed |= !nidsd_hpack_copy(&reader->hpack, parser->pool);
    }
    state->streams = (struct nidsd_bytes){ 0 };
    state->vacant = state->spent = 0;
    for (struct nidsd_tx *base = parser->app->first; base; base = base->next) {
        struct nidsd_http2_tx *tx = nidsd_http2_tx_of(base);
        if (tx->is_listed)
            copy->failed |= !enlist(parser, tx);
    }
}
