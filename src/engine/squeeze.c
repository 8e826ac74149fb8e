/* Keeps the memory of streams small: what each may forget, and what gives way near the cap. */
#include "engine/worker.h"

enum {
    MAX_KEPT_TO_RECOGNISE = 4096,
};

static void keep_more(const struct nidsd_worker *worker, struct nidsd_tcp *tcp,
                      enum nidsd_direction direction)
{
    struct nidsd_stream *stream = &tcp->streams[direction];
    if (worker->enforces)
        stream->keep_from =
            nidsd_min(stream->keep_from, nidsd_tcp_first_unreceived(tcp, direction));
    /* Bytes that only a log wants must not bring on a squeeze. */
    const struct nidsd_pool *pool = &worker->tracker.data;
    if (worker->keeps_parsed && (!pool->limit || pool->used < pool->limit / 4)) {
        uint64_t ready = nidsd_stream_ready(stream);
        stream->keep_from =
            nidsd_min(stream->keep_from, ready - nidsd_min(ready, NIDSD_SEGMENT_BYTES));
    }
}

static void update_keep_from(struct nidsd_worker *worker, struct nidsd_flow *flow,
                             enum nidsd_direction direction)
{
    struct nidsd_stream *stream = &flow->tcp->streams[direction];
    stream->keep_from = nidsd_detect_keep_from(worker->detector, flow, direction);
    if (!(flow->flags & NIDSD_FLOW_APP_DONE))
        stream->keep_from = nidsd_min(stream->keep_from, stream->parsed);
    if (worker->keeps_more)
        keep_more(worker, flow->tcp, direction);
}

/* Inline, bytes are kept until they are acknowledged, to compare retransmissions with. */
static bool may_come_again(const struct nidsd_worker *worker, const struct nidsd_tcp *tcp,
                           enum nidsd_direction direction)
{
    const struct nidsd_stream *stream = &tcp->streams[direction];
    return worker->enforces && stream->data.length && !tcp->one_sided &&
           nidsd_tcp_first_unreceived(tcp, direction) < stream->end;
}

static bool is_spent(const struct nidsd_app *app)
{
    return !app->state.first && !app->frames[0].length && !app->frames[1].length;
}

/* Streams that neither a parser nor a rule will read again are no longer reassembled. */
void nidsd_worker_retire_streams(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    struct nidsd_tcp *tcp = flow->tcp;
    bool unread = (flow->flags & (NIDSD_FLOW_ENCRYPTED | NIDSD_FLOW_PASSED)) &&
                  (flow->flags & NIDSD_FLOW_APP_DONE);
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_stream *stream = &tcp->streams[side];
        bool spent = stream->closed && stream->inspected == stream->end && stream->finished;
        bool framed = flow->app && flow->app->frames[side].length;
        bool retires = (unread || spent) && !framed && (stream->data.data || !stream->closed);
        if (retires && may_come_again(worker, tcp, side))
            stream->closed = true;
        else if (retires)
            nidsd_stream_release(&worker->tracker.data, stream);
        else if (!stream->closed)
            update_keep_from(worker, flow, side);
    }
    if (unread && (flow->flags & NIDSD_FLOW_ENCRYPTED) && flow->app && is_spent(flow->app))
        nidsd_worker_end_parser(worker, flow);
    if (worker->bypass_past_depth &&
        (tcp->sides[0].flags & tcp->sides[1].flags & NIDSD_SIDE_PAST_DEPTH))
        flow->flags |= NIDSD_FLOW_TO_BYPASS;
}

void nidsd_worker_shrink(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    for (size_t side = 0; side < 2; side++) {
        update_keep_from(worker, flow, side);
        nidsd_stream_shrink(&worker->tracker.data, &flow->tcp->streams[side]);
    }
}

static size_t stream_memory(const struct nidsd_flow *flow)
{
    return nidsd_stream_size(&flow->tcp->streams[0]) + nidsd_stream_size(&flow->tcp->streams[1]);
}

/* Inspects all that the streams hold, and keeps only what a parser has yet to consume. */
static void empty_streams(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    worker->counters[NIDSD_COUNTER_TCP_EARLY_FLUSH]++;
    nidsd_worker_update_flow(worker, flow);
    nidsd_stream_stop_waiting(&flow->tcp->streams[0]);
    nidsd_stream_stop_waiting(&flow->tcp->streams[1]);
    nidsd_worker_drain(worker, flow, false);
    if (flow->app_id == NIDSD_APP_UNKNOWN && stream_memory(flow) > MAX_KEPT_TO_RECOGNISE)
        nidsd_worker_give_up_recognising(worker, flow);
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_stream *stream = &flow->tcp->streams[side];
        stream->keep_from = flow->flags & NIDSD_FLOW_APP_DONE ? stream->end : stream->parsed;
        flow->tcp->sides[side].flags |= NIDSD_SIDE_STARVED;
        nidsd_stream_shrink(&worker->tracker.data, stream);
    }
    nidsd_arena_reset(&worker->scratch);
}

/* Returns how many flows still hold memory. */
static size_t squeeze_each(struct nidsd_worker *worker, size_t allowance)
{
    size_t holders = 0;
    struct nidsd_flow_walk walk = { &worker->flows };
    for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));) {
        if (!flow->tcp)
            continue;
        nidsd_worker_shrink(worker, flow);
        if (stream_memory(flow) > allowance)
            empty_streams(worker, flow);
        holders += stream_memory(flow) != 0;
    }
    return holders;
}

void nidsd_worker_squeeze(struct nidsd_worker *worker)
{
    struct nidsd_tcp_tracker *tracker = &worker->tracker;
    uint64_t segments = worker->counters[NIDSD_COUNTER_TCP];
    if (segments < tracker->next_squeeze)
        return;
    size_t holders = squeeze_each(worker, SIZE_MAX);
    size_t goal = nidsd_pool_goal(&tracker->data);
    if (holders && tracker->data.used > goal)
        squeeze_each(worker, tracker->data.limit / 2 / holders);
    if (tracker->data.used > goal)
        tracker->next_squeeze = segments + nidsd_worker_respite(worker);
}
