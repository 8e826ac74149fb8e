/*
 * The prefilter on raw bytes. A segment that lies after all earlier ones is scanned once, even
 * beyond a hole; its hits serve the packet at once, and are kept for the chunk that its bytes end
 * up in.
 */
#include "detect/phases.h"

enum {
    MAX_KEPT_HITS = 32, /* beyond that, the chunk is scanned again when it is due */
    CATCH_UP = 16384,   /* how far a scan that has fallen behind gains on the stream at a time */
    MAX_MESSAGE_KEPT = 65536, /* for rules that mix the stream with a body */
};

static struct nidsd_hit *kept_hits(const struct nidsd_stream *stream, size_t *count)
{
    *count = stream->hits.length / sizeof(struct nidsd_hit);
    return (struct nidsd_hit *)stream->hits.data;
}

static void consider(struct nidsd_detector *detector, uint32_t rule, unsigned flag)
{
    const struct nidsd_gate *gate = nidsd_gate_of(detector, rule);
    if ((gate->flags & flag) == flag && nidsd_gate_fits(gate, detector->profile->headers))
        nidsd_candidates_add(&detector->candidates, rule);
}

static void consider_for_packet(void *user, uint32_t rule)
{
    struct nidsd_detector *detector = user;
    consider(detector, rule, detector->inspection->in_stream ? NIDSD_GATE_IN_PACKET : 0);
}

static void consider_for_chunk(void *user, uint32_t rule)
{
    consider(user, rule, NIDSD_GATE_IN_STREAM);
}

static void consider_for_history(void *user, uint32_t rule)
{
    consider(user, rule, NIDSD_GATE_IN_STREAM | NIDSD_GATE_LOOKS_BACK);
}

static void consider_for_message(void *user, uint32_t rule)
{
    consider(user, rule, NIDSD_GATE_IN_STREAM | NIDSD_GATE_HAS_BODY);
}

static bool matters_to_stream(const struct nidsd_detector *detector, uint32_t pattern)
{
    const struct nidsd_index *index = &detector->plan->payload;
    const struct nidsd_profile *profile = detector->profile;
    bool app_known = detector->match.flow->app_id >= NIDSD_APP_FIRST;
    struct nidsd_rule_run run = index->runs[pattern];
    for (size_t i = 0; i < run.count; i++) {
        const struct nidsd_gate *gate = nidsd_gate_of(detector, index->rules[run.first + i]);
        if ((gate->flags & NIDSD_GATE_IN_STREAM) &&
            nidsd_gate_fits(gate, app_known ? profile->headers : profile->headers_of_any_app))
            return true;
    }
    return false;
}

static bool keep_hit(struct nidsd_detector *detector, struct nidsd_hit hit)
{
    size_t count;
    struct nidsd_hit *hits = kept_hits(detector->stream, &count);
    for (size_t i = 0; i < count; i++) {
        if (hits[i].pattern == hit.pattern) {
            hits[i].first = nidsd_min(hits[i].first, hit.first);
            hits[i].last = nidsd_max(hits[i].last, hit.last);
            return true;
        }
    }
    return count < MAX_KEPT_HITS &&
           nidsd_bytes_append(detector->stream_pool, &detector->stream->hits,
                              nidsd_slice_of(&hit, sizeof(hit)));
}

/*
 * Scans bytes that lie at "start" in the stream, of which "seen" have been scanned before. Leaves
 * the hits in the detector with their stream offsets. False if some could not be kept.
 */
static bool scan_and_keep(struct nidsd_detector *detector, struct nidsd_slice bytes, uint64_t start,
                          size_t seen)
{
    nidsd_detect_scan(detector, &detector->plan->payload, detector->profile->scan_group, bytes,
                      seen);
    bool all_kept = true;
    for (size_t i = 0; i < detector->hit_count; i++) {
        struct nidsd_hit *hit = &detector->hits[i];
        hit->first += start;
        hit->last += start;
        all_kept =
            all_kept && (!matters_to_stream(detector, hit->pattern) || keep_hit(detector, *hit));
    }
    return all_kept;
}

static void scan_stream(struct nidsd_detector *detector, uint64_t end)
{
    struct nidsd_stream *stream = detector->stream;
    uint64_t start = nidsd_stream_start(stream);
    uint64_t from = nidsd_max(stream->scanned, start);
    if (scan_and_keep(detector, nidsd_stream_bytes(stream, start, end), start, from - start))
        stream->scanned = end;
}

static uint64_t before(uint64_t offset, uint64_t distance)
{
    return offset - nidsd_min(offset, distance);
}

/* Scans a segment beyond a hole with the bytes before it. False if it was not scanned. */
static bool scan_ahead(struct nidsd_detector *detector)
{
    struct nidsd_stream *stream = detector->stream;
    if (!stream || !stream->islands.length || stream->unscanned != NIDSD_UNSCANNED_LATEST ||
        !detector->inspection->in_stream)
        return false;
    uint64_t to = nidsd_stream_far_end(stream);
    uint64_t own = to - detector->payload.length;
    uint64_t from = before(own, NIDSD_MAX_LITERAL - 1);
    uint8_t *copy = nidsd_arena_take(detector->match.scratch, to - from);
    size_t length = copy ? nidsd_stream_copy_island(stream, own, from, to, copy) : 0;
    if (length < detector->payload.length)
        return false;
    if (scan_and_keep(detector, nidsd_slice_of(copy, length), to - length,
                      length - detector->payload.length))
        stream->unscanned = NIDSD_UNSCANNED_NONE;
    return true;
}

static unsigned group_for_packet(const struct nidsd_detector *detector)
{
    bool is_stray = !detector->stream && !detector->inspection->established &&
                    detector->match.packet->tuple.protocol == IPPROTO_TCP;
    return is_stray ? nidsd_group_of_strays(&detector->plan->groups, detector->match.direction)
                    : detector->profile->scan_group;
}

static void prefilter_packet(struct nidsd_detector *detector)
{
    const struct nidsd_profile *profile = detector->profile;
    const struct nidsd_index *index = &detector->plan->payload;
    const struct nidsd_stream *stream = detector->stream;
    nidsd_index_look_up(index, profile->look_up_group, profile->payload_spots, detector->payload, 0,
                        consider_for_packet, detector);
    if (!profile->scans_payload)
        return;
    if (stream && detector->inspection->appended &&
        stream->scanned + detector->payload.length == stream->end)
        scan_stream(detector, stream->end);
    else if (!scan_ahead(detector))
        nidsd_detect_scan(detector, index, group_for_packet(detector), detector->payload, 0);
    nidsd_detect_visit_found(detector, index, consider_for_packet);
}

static inline void visit_hits(struct nidsd_detector *detector, const struct nidsd_hit *hits,
                              size_t count, uint64_t from, uint64_t to, nidsd_rule_visitor *visit)
{
    const struct nidsd_index *index = &detector->plan->payload;
    for (size_t i = 0; i < count; i++) {
        if (hits[i].first > to)
            continue;
        if (hits[i].last > from)
            nidsd_index_visit(index, hits[i].pattern, visit, detector);
        else if (detector->chunk.bytes.length)
            nidsd_index_visit(index, hits[i].pattern, consider_for_history, detector);
    }
}

static inline void prefilter_stream(struct nidsd_detector *detector, uint64_t from, uint64_t to,
                                    nidsd_rule_visitor *visit)
{
    struct nidsd_stream *stream = detector->stream;
    if (!detector->profile->scans_payload)
        return;
    if (stream->scanned < stream->end) {
        scan_stream(detector, nidsd_min(stream->end, nidsd_max(stream->scanned, to) + CATCH_UP));
        if (stream->scanned < to)
            visit_hits(detector, detector->hits, detector->hit_count, from, to, visit);
    }
    size_t count;
    const struct nidsd_hit *hits = kept_hits(stream, &count);
    visit_hits(detector, hits, count, from, to, visit);
}

static void prefilter_chunk(struct nidsd_detector *detector, uint64_t from, uint64_t to)
{
    nidsd_index_look_up(&detector->plan->payload, detector->profile->look_up_group,
                        detector->profile->payload_spots,
                        nidsd_stream_bytes(detector->stream, from, to), 0, consider_for_chunk,
                        detector);
    prefilter_stream(detector, nidsd_min(from, to - detector->chunk.message), to,
                     consider_for_chunk);
}

static uint64_t history_of(const struct nidsd_detector *detector, enum nidsd_direction direction)
{
    return detector->inline_mode ? nidsd_max(detector->look_back, detector->chunk_sizes[direction])
                                 : detector->look_back;
}

/* A passive chunk starts with a message. A window does not, so anchors get a second place. */
static void find_message(struct nidsd_detector *detector, uint64_t from, uint64_t to)
{
    const struct nidsd_flow *flow = detector->match.flow;
    if (flow->app_id < NIDSD_APP_FIRST)
        return;
    uint64_t message = flow->app ? flow->app->message_start[detector->match.direction]
                                 : detector->stream->inspected;
    if (message == from || message >= to || to - message > detector->chunk.bytes.length)
        return;
    detector->chunk.message = to - message;
    nidsd_index_look_up(&detector->plan->payload, detector->profile->look_up_group,
                        detector->profile->payload_spots,
                        nidsd_stream_bytes(detector->stream, message, to), 0, consider_for_chunk,
                        detector);
}

/* Inline, a chunk is a window that ends with the packet, and overlaps the one before. */
static void find_chunk(struct nidsd_detector *detector)
{
    const struct nidsd_inspection *inspection = detector->inspection;
    const struct nidsd_stream *stream = detector->stream;
    size_t size = detector->chunk_sizes[inspection->direction];
    uint64_t from = stream->inspected;
    uint64_t to = nidsd_stream_ready(stream);
    if (to <= from)
        return;
    if (detector->inline_mode)
        from = nidsd_min(from, before(to, nidsd_max(size, detector->payload.length + size / 3)));
    else if (to - from < size && !stream->released && !stream->closed && !inspection->flush)
        return;
    uint64_t start = nidsd_min(from, before(stream->inspected, detector->look_back));
    /* A segment that adds few of its bytes must not reach those that are held only by chance. */
    start =
        nidsd_max(start, before(stream->inspected, history_of(detector, inspection->direction)));
    start = nidsd_max(start, nidsd_stream_start(stream));
    from = nidsd_max(from, start);
    detector->chunk = (struct nidsd_chunk){ nidsd_stream_bytes(stream, start, to), from - start,
                                            nidsd_max(stream->inspected, start) - start };
    if (!detector->profile->reads_stream)
        return;
    if (detector->inline_mode)
        find_message(detector, from, to);
    prefilter_chunk(detector, from, to);
}

void nidsd_detect_prefilter_pending(struct nidsd_detector *detector)
{
    uint64_t ready = nidsd_stream_ready(detector->stream);
    if (ready > detector->stream->inspected)
        prefilter_stream(detector, detector->stream->inspected, ready, consider_for_message);
}

static void prefilter_island(struct nidsd_detector *detector)
{
    const struct nidsd_index *index = &detector->plan->payload;
    nidsd_detect_scan(detector, index, detector->profile->scan_group, detector->inspection->island,
                      0);
    nidsd_detect_visit_found(detector, index, consider_for_chunk);
}

void nidsd_detect_prefilter_payload(struct nidsd_detector *detector)
{
    if (detector->payload.length)
        prefilter_packet(detector);
    if (detector->inspection->island.length && detector->profile->scans_payload)
        prefilter_island(detector);
    if (detector->stream)
        find_chunk(detector);
}

void nidsd_detect_finish_chunk(struct nidsd_detector *detector)
{
    struct nidsd_stream *stream = detector->stream;
    struct nidsd_app *app = detector->match.flow->app;
    stream->inspected = nidsd_stream_ready(stream);
    if (app)
        app->message_start[detector->match.direction] = app->message_end[detector->match.direction];
    stream->released = false;

    uint64_t reach = before(stream->inspected, history_of(detector, detector->match.direction));
    stream->scanned = nidsd_max(stream->scanned, reach);
    size_t count;
    struct nidsd_hit *hits = kept_hits(stream, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (hits[i].last > reach)
            hits[kept++] = hits[i];
    }
    stream->hits.length = kept * sizeof(*hits);
}

void nidsd_detect_forget_hits(const struct nidsd_detector *detector, struct nidsd_stream *stream,
                              enum nidsd_direction direction)
{
    stream->hits.length = 0;
    stream->scanned = before(stream->inspected, history_of(detector, direction));
    stream->unscanned = NIDSD_UNSCANNED_ANY;
}

NIDSD_RARE void nidsd_detect_prefilter_held(struct nidsd_detector *detector)
{
    const struct nidsd_profile *profile = detector->profile;
    const struct nidsd_index *index = &detector->plan->payload;
    struct nidsd_slice held = nidsd_stream_bytes(detector->stream, 0, detector->stream->inspected);
    detector->chunk = (struct nidsd_chunk){ held };
    if (held.length == 0 || !profile->reads_stream)
        return;
    nidsd_index_look_up(index, profile->look_up_group, profile->payload_spots, held, 0,
                        consider_for_chunk, detector);
    if (!profile->scans_payload)
        return;
    nidsd_detect_scan(detector, index, profile->scan_group, held, 0);
    nidsd_detect_visit_found(detector, index, consider_for_chunk);
}

uint64_t nidsd_detect_keep_from(const struct nidsd_detector *detector,
                                const struct nidsd_flow *flow, enum nidsd_direction direction)
{
    const struct nidsd_stream *stream = &flow->tcp->streams[direction];
    uint64_t from = stream->end;
    if (!(flow->flags & (NIDSD_FLOW_ENCRYPTED | NIDSD_FLOW_PASSED)))
        from = before(stream->inspected,
                      nidsd_max(history_of(detector, direction), NIDSD_MAX_LITERAL));
    if (!flow->app || (flow->flags & NIDSD_FLOW_PASSED))
        return from;
    uint64_t message = flow->app->message_start[direction];
    if ((flow->app->keeps_message >> direction & 1) &&
        stream->inspected < message + MAX_MESSAGE_KEPT)
        from = nidsd_min(from, message);
    size_t count;
    const struct nidsd_app_frame *frames = nidsd_frames_of(&flow->app->frames[direction], &count);
    for (size_t i = 0; i < count; i++)
        from = nidsd_min(
            from, nidsd_max(frames[i].start, before(frames[i].inspected, detector->look_back)));
    return from;
}
