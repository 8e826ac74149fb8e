/* What becomes of a segment's payload: retransmissions, urgent data, the depth, the stream. */
#include "flow/tcp_internal.h"

/* One byte of any value, just before the next, which the receiver already has. */
static bool is_keep_alive(const struct nidsd_tcp_side *own, uint32_t seq, size_t length)
{
    return length == 1 && seq + 1 == own->acked && seq + 1 == own->next_seq;
}

/* For a segment that starts before the last one ended. Each state has its own names. */
static void name_retransmission(struct nidsd_tcp_step *step, uint32_t seq)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_stream *stream = &tcp->streams[step->direction];
    bool all_acked = !nidsd_seq_before(own->acked, seq + step->packet->payload.length);
    int64_t start = nidsd_stream_offset_of(stream, seq);
    bool was_missed = start < (int64_t)stream->settled ||
                      (stream->islands.length && start >= (int64_t)stream->end);
    if (all_acked)
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_SPURIOUS_RETRANSMISSION);
    if (all_acked && !was_missed)
        return;
    if (tcp->state > NIDSD_TCP_ESTABLISHED && tcp->state != NIDSD_TCP_CLOSED)
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_RETRANSMISSION);
    if (!nidsd_seq_before(seq, own->acked))
        return;
    if (tcp->state == NIDSD_TCP_ESTABLISHED)
        nidsd_tcp_raise(step, NIDSD_STREAM_EST_PKT_BEFORE_LAST_ACK);
    else if (tcp->state == NIDSD_TCP_CLOSE_WAIT)
        nidsd_tcp_raise(step, NIDSD_STREAM_CLOSEWAIT_PKT_BEFORE_LAST_ACK);
}

/* Returns whether the segment may go into the stream. */
static bool take_urgent_pointer(struct nidsd_tcp_step *step, struct nidsd_stream *stream)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    enum nidsd_urgent_policy policy = step->tracker->urgent;
    if (policy != NIDSD_URGENT_OUT_OF_BAND)
        return policy == NIDSD_URGENT_INLINE;
    if (header->urgent && nidsd_stream_expect_urgent(stream, header->seq + header->urgent - 1)) {
        step->tracker->counters[NIDSD_COUNTER_TCP_URGENT_OOB]++;
        if (tcp->urgent_bytes < UINT16_MAX && ++tcp->urgent_bytes == UINT16_MAX)
            nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_URGENT_OOB_LIMIT_REACHED);
    }
    return true;
}

/* One from before the next byte that is expected is not acceptable by RFC 9293, and is ignored. */
void nidsd_tcp_take_bare_urgent(struct nidsd_tcp_step *step)
{
    struct nidsd_stream *stream = &step->flow->tcp->streams[step->direction];
    if (!stream->closed && !nidsd_seq_before(step->packet->tcp.seq, stream->end_seq))
        take_urgent_pointer(step, stream);
}

static void store(struct nidsd_tcp_step *step, struct nidsd_stream *stream, uint32_t seq,
                  struct nidsd_slice bytes)
{
    struct nidsd_tcp_tracker *tracker = step->tracker;
    if ((step->packet->tcp.flags & NIDSD_TCP_URG) && !take_urgent_pointer(step, stream)) {
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
        return;
    }
    struct nidsd_segment segment = {
        .seq = seq,
        .bytes = bytes,
        .policies = tracker->inline_mode ? NULL : tracker->policies,
        .receiver = &step->packet->tuple.addresses[1],
    };
    step->in_stream = nidsd_stream_add(&tracker->data, stream, &segment);
    step->appended = segment.appended;
    if (!step->in_stream) {
        tracker->counters[NIDSD_COUNTER_TCP_SEGMENT_MEMCAP]++;
        step->flow->tcp->sides[step->direction].flags |= NIDSD_SIDE_STARVED;
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_MEMCAP);
    }
    tracker->counters[NIDSD_COUNTER_TCP_OVERLAP] += segment.overlapped;
    if (segment.differed) {
        tracker->counters[NIDSD_COUNTER_TCP_OVERLAP_DIFFERENT]++;
        nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_OVERLAP_DIFFERENT_DATA);
    }
}

static uint64_t depth_of(const struct nidsd_tcp_step *step)
{
    uint64_t depth = step->tracker->depths[step->flow->app_id];
    if (step->flow->flags & NIDSD_FLOW_STORES_FILES)
        return nidsd_max(depth, step->tracker->stored_depth);
    return depth;
}

/* One stray segment must not end reassembly while earlier data is still to come. */
static void close_at_depth(struct nidsd_tcp_step *step, struct nidsd_stream *stream)
{
    uint64_t reached = step->tracker->guards ? stream->end : nidsd_max(stream->end, stream->acked);
    if (reached < depth_of(step))
        return;
    step->flow->tcp->sides[step->direction].flags |= NIDSD_SIDE_PAST_DEPTH;
    stream->closed = true;
    step->tracker->counters[NIDSD_COUNTER_TCP_DEPTH_REACHED]++;
    nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_DEPTH_REACHED);
}

static void reassemble(struct nidsd_tcp_step *step, struct nidsd_stream *stream, uint32_t seq)
{
    const struct nidsd_tcp_tracker *tracker = step->tracker;
    struct nidsd_slice bytes = step->packet->payload;
    int64_t start = nidsd_stream_offset_of(stream, seq);
    int64_t end = start + (int64_t)bytes.length;
    uint64_t depth = depth_of(step);
    bool past_depth = end > 0 && (uint64_t)end > depth;
    if (past_depth) {
        step->past_depth = true;
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_DEPTH);
        bytes.length -= nidsd_min(end - depth, bytes.length);
    }
    /* The parser has gone past these bytes, or has been told that no more will come. */
    bool too_late =
        start < (int64_t)stream->settled || (stream->finished && end > (int64_t)stream->end);
    if (too_late)
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
    if (start < 0 && end > 0)
        nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_SEGMENT_BEFORE_BASE_SEQ);
    bool alone = past_depth || start < (int64_t)stream->settled ||
                 end <= (int64_t)nidsd_stream_ready(stream);
    if (bytes.length)
        store(step, stream, seq, bytes);
    if (alone)
        step->in_stream = step->appended = false;

    bool one_sided = step->flow->tcp->one_sided;
    if (tracker->inline_mode || one_sided)
        stream->acked = nidsd_max(stream->acked, stream->end);
    /* With no ACK to say that a hole will never be filled, give it up after a window's worth. */
    if (one_sided && !tracker->guards && start > (int64_t)stream->end + UINT16_MAX)
        stream->acked = nidsd_max(stream->acked, start - UINT16_MAX);
    if (past_depth)
        close_at_depth(step, stream);
}

void nidsd_tcp_take_payload(struct nidsd_tcp_step *step, uint32_t seq)
{
    const struct nidsd_tcp_side *own = &step->flow->tcp->sides[step->direction];
    struct nidsd_stream *stream = &step->flow->tcp->streams[step->direction];
    if (nidsd_seq_before(seq, own->next_seq)) {
        if (is_keep_alive(own, seq, step->packet->payload.length))
            return;
        name_retransmission(step, seq);
    }
    step->has_data = true;
    if (!stream->closed)
        reassemble(step, stream, seq);
    else if (own->flags & NIDSD_SIDE_PAST_DEPTH)
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_DEPTH);
}
