/*
 * Inline, what keeps a receiver from getting other bytes than the rules saw. The first copy of a
 * byte that passes is binding, so it does not matter which copies the receiver prefers or discards.
 */
#include "flow/tcp_internal.h"

enum {
    /* With the largest window on top, still less than half of the sequence numbers. */
    FAR = 1 << 29
};

uint64_t nidsd_tcp_first_unreceived(const struct nidsd_tcp *tcp, enum nidsd_direction direction)
{
    const struct nidsd_stream *stream = &tcp->streams[direction];
    int64_t offset = tcp->one_sided ? (int64_t)stream->end - UINT16_MAX
                                    : nidsd_stream_offset_of(stream, tcp->sides[direction].acked);
    return offset < 0 ? 0 : offset;
}

static uint32_t first_seq(const struct nidsd_packet *packet)
{
    return packet->tcp.seq + !!(packet->tcp.flags & NIDSD_TCP_SYN);
}

/* A closed stream's end stands still, so in a long transfer its offsets come round again. */
static bool is_far_on(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_stream *stream = &tcp->streams[step->direction];
    uint32_t received = tcp->one_sided ? own->next_seq : own->acked;
    if (stream->closed && (int32_t)(received - stream->end_seq) > FAR)
        own->flags |= NIDSD_SIDE_FAR_ON;
    return own->flags & NIDSD_SIDE_FAR_ON;
}

/* A retransmission can be compared across only one urgent byte, so the next waits for its ACK. */
static bool is_urgent_too_soon(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    const struct nidsd_stream *stream = &step->flow->tcp->streams[step->direction];
    return (header->flags & NIDSD_TCP_URG) && header->urgent && stream->urgent_taken &&
           !stream->closed && !step->flow->tcp->one_sided &&
           nidsd_tcp_first_unreceived(step->flow->tcp, step->direction) < stream->settled &&
           nidsd_stream_offset_of(stream, header->seq + header->urgent - 1) >= (int64_t)stream->end;
}

static bool refuse(struct nidsd_tcp_step *step, enum nidsd_drop reason)
{
    nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
    nidsd_packet_drop(step->packet, reason);
    return false;
}

/* A keep-alive repeats the last acknowledged number, with a byte of any value. */
static bool contradicts(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_slice payload = step->packet->payload;
    uint32_t seq = first_seq(step->packet);
    if ((payload.length == 1 && seq + 1 == tcp->sides[step->direction].acked) ||
        !nidsd_stream_differs(&tcp->streams[step->direction],
                              nidsd_tcp_first_unreceived(tcp, step->direction), seq, payload))
        return false;
    step->tracker->counters[NIDSD_COUNTER_TCP_OVERLAP]++;
    step->tracker->counters[NIDSD_COUNTER_TCP_OVERLAP_DIFFERENT]++;
    nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_OVERLAP_DIFFERENT_DATA);
    step->refused = true;
    return true;
}

/* Whether the rules would miss some of these bytes, or see them without their neighbours. */
static bool has_no_place(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_stream *stream = &tcp->streams[step->direction];
    unsigned flags = tcp->sides[step->direction].flags;
    int64_t start = nidsd_stream_offset_of(stream, first_seq(step->packet));
    int64_t end = start + (int64_t)step->packet->payload.length;
    if (flags & NIDSD_SIDE_STARVED) {
        /* The sender is not to blame, so the exception policy decides. */
        int64_t unreceived = (int64_t)nidsd_tcp_first_unreceived(tcp, step->direction);
        int64_t held = (int64_t)nidsd_stream_start(stream);
        if (start < held && unreceived < held && unreceived < end)
            nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_MEMCAP);
    } else if ((flags & NIDSD_SIDE_GAP) && start < (int64_t)stream->settled) {
        return true; /* the ACK that skipped a hole may have been false */
    }
    if (stream->closed)
        return false;
    return (stream->finished && end > (int64_t)stream->end) ||
           (start > (int64_t)stream->end && nidsd_stream_is_full(stream));
}

bool nidsd_tcp_guard(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_tracker *tracker = step->tracker;
    const struct nidsd_packet *packet = step->packet;
    const struct nidsd_stream *stream = &step->flow->tcp->streams[step->direction];
    bool is_empty = packet->payload.length == 0;
    if ((is_empty && !(packet->tcp.flags & NIDSD_TCP_URG)) ||
        (step->flow->flags & NIDSD_FLOW_EXEMPT))
        return true;
    if ((packet->tcp.flags & NIDSD_TCP_URG) && tracker->urgent == NIDSD_URGENT_DROP)
        return refuse(step, NIDSD_DROP_STREAM_URGENT);
    if (is_far_on(step))
        return true;
    if (tracker->guards && is_urgent_too_soon(step))
        return refuse(step, NIDSD_DROP_STREAM_ERROR);
    if (is_empty)
        return true;
    if (packet->skipped == NIDSD_SKIP_TRUNCATED)
        return !tracker->guards || refuse(step, NIDSD_DROP_STREAM_ERROR);
    if (first_seq(packet) == stream->end_seq && !stream->islands.length && !stream->finished)
        return true;
    if (contradicts(step) || (tracker->guards && has_no_place(step)))
        return refuse(step, NIDSD_DROP_STREAM_ERROR);
    return true;
}

/* Whether the payload may be news to its receiver, and stream rules would want to see it. */
static bool may_hide_data(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    if (!tcp)
        return true;
    const struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    if (own->flags & NIDSD_SIDE_GAP)
        return true;
    if ((step->flow->flags & (NIDSD_FLOW_ENCRYPTED | NIDSD_FLOW_PASSED)) ||
        (own->flags & NIDSD_SIDE_PAST_DEPTH))
        return false;
    uint32_t end = first_seq(step->packet) + step->packet->payload.length;
    return !nidsd_seq_within(end, own->isn, own->acked) ||
           !nidsd_seq_within(end, own->isn, tcp->streams[step->direction].end_seq);
}

void nidsd_tcp_guard_damaged(struct nidsd_tcp_step *step)
{
    if (step->flow->tcp && is_far_on(step))
        return;
    if (step->tracker->guards && step->packet->payload.length &&
        !(step->flow->flags & NIDSD_FLOW_EXEMPT) && (may_hide_data(step) || contradicts(step)))
        nidsd_packet_drop(step->packet, NIDSD_DROP_STREAM_ERROR);
}

void nidsd_tcp_guard_misfit(struct nidsd_tcp_step *step)
{
    const uint64_t harmless = 1ULL << NIDSD_STREAM_PKT_BROKEN_ACK;
    if (step->tracker->drops_invalid && (step->events & ~harmless))
        nidsd_packet_drop(step->packet, NIDSD_DROP_STREAM_ERROR);
    else if (step->flow->tcp)
        nidsd_tcp_guard_damaged(step);
}
