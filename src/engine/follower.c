#include "engine/follower.h"

#include "proto/copy.h"

enum {
    STOPS = NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED | NIDSD_PARSER_HAND_OVER,
    MAX_HELD = 8 << 20, /* by each stream, which has no depth to bound it */
};

struct nidsd_follower {
    struct nidsd_tcp tcp;  /* for its streams, and for what parsers ask of a connection */
    struct nidsd_app *app; /* NULL once it has stopped */
};

/* One turn of a follower. */
struct turn {
    struct nidsd_worker *worker;
    struct nidsd_flow *flow;
    struct nidsd_follower *follower;
    struct nidsd_flow view; /* the flow as its parser sees it */
    struct nidsd_parser parser;
    bool has_parsed;
};

/* The parser gets nothing that other flows share: no counters, byte ranges or announcements. */
static void begin_turn(struct turn *turn, struct nidsd_worker *worker, struct nidsd_flow *flow,
                       struct nidsd_follower *follower)
{
    const struct nidsd_row_needs *needs = &worker->rows.needs[flow->app_id];
    uint64_t events = nidsd_rows_want(&worker->rows, NIDSD_ROW_WEIRD) ? UINT64_MAX : 0;
    turn->worker = worker;
    turn->flow = flow;
    turn->follower = follower;
    turn->has_parsed = false;
    turn->view = *flow;
    turn->view.tcp = &follower->tcp;
    turn->parser = (struct nidsd_parser){
        .protocol = nidsd_protocols[flow->app_id],
        .settings = worker->parser.settings,
        .pool = &worker->rows.pool,
        .scratch = &worker->scratch,
        .counters = worker->unreported,
        .flow = &turn->view,
        .app = follower->app ? &follower->app->state : NULL,
        .wanted = { .fields = { needs->fields[0], needs->fields[1] },
                    .events = { events, events },
                    .files = needs->files,
                    .unlogged_files = needs->files,
                    .log = needs->log,
                    .rows = true },
        .inline_mode = worker->parser.inline_mode,
    };
}

static struct nidsd_parser *parser_for(struct turn *turn, enum nidsd_direction direction)
{
    turn->has_parsed = true;
    turn->parser.direction = direction;
    turn->parser.offset = turn->follower->tcp.streams[direction].parsed;
    turn->parser.frames = &turn->follower->app->frames[direction];
    return &turn->parser;
}

static bool has_stopped(const struct turn *turn)
{
    return turn->parser.requests & STOPS;
}

static struct nidsd_slice unconsumed(const struct nidsd_stream *stream)
{
    return nidsd_stream_bytes(stream, stream->parsed, stream->end);
}

static void deliver(struct turn *turn, enum nidsd_direction direction, bool crosses_gaps)
{
    const struct nidsd_protocol *protocol = turn->parser.protocol;
    struct nidsd_stream *stream = &turn->follower->tcp.streams[direction];
    while (!stream->finished && !has_stopped(turn)) {
        uint64_t ready = nidsd_stream_ready(stream);
        if (stream->offered < ready) {
            stream->offered = ready;
            stream->parsed += protocol->parse(parser_for(turn, direction),
                                              nidsd_stream_bytes(stream, stream->parsed, ready));
            stream->keep_from = stream->parsed;
        }
        uint64_t gap =
            crosses_gaps || nidsd_stream_is_crowded(stream) ? nidsd_stream_gap(stream) : 0;
        if (!gap || has_stopped(turn))
            return;
        if (protocol->gap)
            protocol->gap(parser_for(turn, direction), unconsumed(stream), gap);
        else
            turn->parser.requests |= NIDSD_PARSER_DONE;
        if (!nidsd_stream_skip_gap(turn->parser.pool, stream))
            turn->parser.requests |= NIDSD_PARSER_NO_MEMORY;
    }
}

static void finish(struct turn *turn, enum nidsd_direction direction)
{
    struct nidsd_stream *stream = &turn->follower->tcp.streams[direction];
    if (stream->finished || has_stopped(turn))
        return;
    stream->finished = true;
    if (turn->parser.protocol->finish)
        turn->parser.protocol->finish(parser_for(turn, direction), unconsumed(stream));
    nidsd_stream_release(turn->parser.pool, stream);
}

static void release_streams(struct nidsd_pool *pool, struct nidsd_follower *follower)
{
    for (size_t side = 0; side < 2; side++)
        nidsd_stream_release(pool, &follower->tcp.streams[side]);
}

static void end_turn(struct turn *turn)
{
    struct nidsd_worker *worker = turn->worker;
    struct nidsd_parser *parser = &turn->parser;
    bool is_last = has_stopped(turn);
    if (turn->has_parsed || is_last)
        nidsd_report_rows_alone(worker, turn->flow, parser, is_last);
    worker->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !!(parser->requests & NIDSD_PARSER_NO_MEMORY);
    if (!is_last)
        return;
    nidsd_app_free(parser, turn->follower->app);
    turn->follower->app = NULL;
    release_streams(parser->pool, turn->follower);
}

/* NULL for want of memory. */
static struct nidsd_follower *start(struct nidsd_worker *worker, const struct nidsd_tcp_step *step)
{
    struct nidsd_flow *flow = step->flow;
    struct nidsd_pool *pool = &worker->rows.pool;
    struct nidsd_follower *follower = nidsd_pool_take_zeroed(pool, sizeof(*follower));
    if (!follower)
        return NULL;
    follower->tcp = *flow->tcp;
    follower->tcp.sides[step->direction].flags &= ~NIDSD_SIDE_PAST_DEPTH;
    bool copied = true;
    for (size_t side = 0; side < 2; side++)
        copied &= nidsd_stream_copy(pool, &follower->tcp.streams[side], &flow->tcp->streams[side]);
    struct turn turn;
    begin_turn(&turn, worker, flow, follower);
    follower->app = copied ? nidsd_app_copy(&turn.parser, flow->app) : NULL;
    if (follower->app)
        return follower;
    release_streams(pool, follower);
    nidsd_pool_give(pool, follower, sizeof(*follower));
    return NULL;
}

/* Most segments are parsed where they lie. The segment keeps what the parser leaves. */
static void parse_in_place(struct turn *turn, enum nidsd_direction direction,
                           struct nidsd_segment *segment)
{
    struct nidsd_stream *stream = &turn->follower->tcp.streams[direction];
    size_t used = turn->parser.protocol->parse(parser_for(turn, direction), segment->bytes);
    nidsd_stream_pass(stream, used);
    segment->seq += used;
    segment->bytes = nidsd_slice_after(segment->bytes, used);
    stream->offered += segment->bytes.length;
}

static void take_payload(struct turn *turn, const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    struct nidsd_stream *streams = turn->follower->tcp.streams;
    struct nidsd_stream *stream = &streams[step->direction];
    struct nidsd_segment segment = {
        .seq = header->seq + !!(header->flags & NIDSD_TCP_SYN),
        .bytes = step->packet->payload,
    };
    if ((header->flags & NIDSD_TCP_URG) && header->urgent &&
        step->tracker->urgent == NIDSD_URGENT_OUT_OF_BAND)
        nidsd_stream_expect_urgent(stream, header->seq + header->urgent - 1);
    /* An answer that has overtaken its request on the way to the sensor waits for its ACK. */
    const struct nidsd_stream *peer = &streams[!step->direction];
    bool waits = !peer->finished && peer->acked > peer->end && !step->tracker->inline_mode;
    if (!waits && nidsd_stream_may_pass(stream, segment.seq))
        parse_in_place(turn, step->direction, &segment);
    int64_t offset = nidsd_stream_offset_of(stream, segment.seq);
    if (segment.bytes.length && !nidsd_stream_add(turn->parser.pool, stream, &segment))
        turn->parser.requests |= NIDSD_PARSER_NO_MEMORY;
    if (!waits)
        stream->acked = nidsd_max(stream->acked, stream->end);
    /* With no ACK to say that a hole will never be filled, give it up after a window's worth. */
    if (step->flow->tcp->one_sided && offset > (int64_t)stream->end + UINT16_MAX)
        stream->acked = nidsd_max(stream->acked, offset - UINT16_MAX);
}

static void advance(struct turn *turn, enum nidsd_direction direction, bool crosses_gaps)
{
    const struct nidsd_tcp *tcp = turn->flow->tcp;
    const struct nidsd_tcp_side *side = &tcp->sides[direction];
    struct nidsd_stream *stream = &turn->follower->tcp.streams[direction];
    bool is_at_once = turn->worker->tracker.inline_mode || tcp->one_sided;
    if (side->flags & NIDSD_SIDE_KNOWN)
        nidsd_stream_acknowledge(stream, side->acked);
    deliver(turn, direction, crosses_gaps || is_at_once);
    if ((side->flags & NIDSD_SIDE_FIN) && stream->end_seq + 1 == side->next_seq &&
        stream->offered == stream->end && (is_at_once || nidsd_tcp_fin_is_acked(side)))
        finish(turn, direction);
}

/* Gives up waiting for ACKs and lost segments, and then on a parser that leaves so much unread. */
static void limit_memory(struct turn *turn, enum nidsd_direction direction)
{
    struct nidsd_stream *stream = &turn->follower->tcp.streams[direction];
    if (nidsd_stream_size(stream) <= MAX_HELD)
        return;
    nidsd_stream_stop_waiting(stream);
    deliver(turn, direction, true);
    nidsd_stream_shrink(turn->parser.pool, stream);
    if (nidsd_stream_size(stream) > MAX_HELD / 2)
        turn->parser.requests |= NIDSD_PARSER_NO_MEMORY | NIDSD_PARSER_DONE;
}

/* A copy that has failed is not tried again, or every stray segment could cost one. */
static bool is_due(const struct nidsd_worker *worker, const struct nidsd_tcp_step *step)
{
    const struct nidsd_flow *flow = step->flow;
    return step->past_depth && (worker->followed_apps >> flow->app_id & 1) &&
           !(flow->flags & NIDSD_FLOW_APP_DONE) && !flow->app->was_at_depth;
}

void nidsd_follower_take(struct nidsd_worker *worker, const struct nidsd_tcp_step *step)
{
    struct nidsd_app *app = step->flow->app;
    if (is_due(worker, step)) {
        app->was_at_depth = true;
        app->follower = start(worker, step);
        worker->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !app->follower;
    }
    if (!app->follower || !app->follower->app)
        return;
    struct turn turn;
    begin_turn(&turn, worker, step->flow, app->follower);
    /* An ACK releases the peer's data, which was sent before this packet's own. */
    advance(&turn, !step->direction, true);
    if (step->has_data && !has_stopped(&turn) &&
        !app->follower->tcp.streams[step->direction].finished) {
        take_payload(&turn, step);
        limit_memory(&turn, step->direction);
    }
    advance(&turn, step->direction, false);
    end_turn(&turn);
}

void nidsd_follower_end(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    struct nidsd_follower *follower = flow->app->follower;
    if (follower->app) {
        struct turn turn;
        begin_turn(&turn, worker, flow, follower);
        for (size_t side = 0; side < 2; side++) {
            nidsd_stream_stop_waiting(&follower->tcp.streams[side]);
            deliver(&turn, side, true);
        }
        for (size_t side = 0; side < 2; side++)
            finish(&turn, side);
        turn.parser.requests |= NIDSD_PARSER_DONE;
        end_turn(&turn);
    }
    nidsd_pool_give(&worker->rows.pool, follower, sizeof(*follower));
    flow->app->follower = NULL;
}
