/* An open TCP connection: which segments its ends would accept, and how it closes. */
#include "decode/decode.h"
#include "flow/tcp_internal.h"

enum {
    LARGEST_PLAIN_PAYLOAD = 1460,
    UNKNOWN_WINDOW = 1 << 30, /* the largest that scaling allows */
};

/* What a segment that does not fit is called, in each state. */
struct misfit_events {
    enum nidsd_stream_event wrong_seq;
    enum nidsd_stream_event wrong_fin;
    enum nidsd_stream_event wrong_ack;
};

static const struct misfit_events misfits[] = {
    [NIDSD_TCP_ESTABLISHED] = { NIDSD_STREAM_EST_PACKET_OUT_OF_WINDOW,
                                NIDSD_STREAM_FIN_OUT_OF_WINDOW, NIDSD_STREAM_EST_INVALID_ACK },
    [NIDSD_TCP_FIN_WAIT1] = { NIDSD_STREAM_FIN1_ACK_WRONG_SEQ, NIDSD_STREAM_FIN1_FIN_WRONG_SEQ,
                              NIDSD_STREAM_FIN1_INVALID_ACK },
    [NIDSD_TCP_FIN_WAIT2] = { NIDSD_STREAM_FIN2_ACK_WRONG_SEQ, NIDSD_STREAM_FIN2_FIN_WRONG_SEQ,
                              NIDSD_STREAM_FIN2_INVALID_ACK },
    [NIDSD_TCP_TIME_WAIT] = { NIDSD_STREAM_TIMEWAIT_ACK_WRONG_SEQ,
                              NIDSD_STREAM_TIMEWAIT_ACK_WRONG_SEQ,
                              NIDSD_STREAM_TIMEWAIT_INVALID_ACK },
    [NIDSD_TCP_LAST_ACK] = { NIDSD_STREAM_LASTACK_ACK_WRONG_SEQ, NIDSD_STREAM_LASTACK_ACK_WRONG_SEQ,
                             NIDSD_STREAM_LASTACK_INVALID_ACK },
    [NIDSD_TCP_CLOSE_WAIT] = { NIDSD_STREAM_CLOSEWAIT_ACK_OUT_OF_WINDOW,
                               NIDSD_STREAM_CLOSEWAIT_FIN_OUT_OF_WINDOW,
                               NIDSD_STREAM_CLOSEWAIT_INVALID_ACK },
    [NIDSD_TCP_CLOSING] = { NIDSD_STREAM_CLOSING_ACK_WRONG_SEQ, NIDSD_STREAM_CLOSING_ACK_WRONG_SEQ,
                            NIDSD_STREAM_CLOSING_INVALID_ACK },
    [NIDSD_TCP_CLOSED] = { NIDSD_STREAM_EST_PACKET_OUT_OF_WINDOW, NIDSD_STREAM_FIN_OUT_OF_WINDOW,
                           NIDSD_STREAM_EST_INVALID_ACK },
};

static enum nidsd_switch checksum_mode(const struct nidsd_settings *settings)
{
    enum nidsd_switch mode = nidsd_setting(settings, NIDSD_SETTING_CHECKSUM_VALIDATION);
    if (mode != NIDSD_NO && nidsd_setting_given(settings, NIDSD_SETTING_CHECKSUM_CHECKS))
        return nidsd_setting(settings, NIDSD_SETTING_CHECKSUM_CHECKS);
    return mode;
}

void nidsd_tcp_tracker_init(struct nidsd_tcp_tracker *tracker,
                            const struct nidsd_settings *settings, unsigned workers)
{
    uint64_t depth = nidsd_setting(settings, NIDSD_SETTING_REASSEMBLY_DEPTH);
    *tracker = (struct nidsd_tcp_tracker){
        .sessions.limit = nidsd_setting(settings, NIDSD_SETTING_STREAM_MEMCAP) / workers,
        .data.limit = nidsd_setting(settings, NIDSD_SETTING_REASSEMBLY_MEMCAP) / workers,
        .depth = depth ? depth : UINT64_MAX,
        .checksums = checksum_mode(settings),
        .wary_of_checksums =
            nidsd_setting(settings, NIDSD_SETTING_CHECKSUM_VALIDATION) == NIDSD_YES,
        .urgent = nidsd_setting(settings, NIDSD_SETTING_URGENT_POLICY),
        .midstream = nidsd_setting(settings, NIDSD_SETTING_MIDSTREAM),
        .guess_server = !nidsd_setting_given(settings, NIDSD_SETTING_MIDSTREAM),
        .one_sided = nidsd_setting(settings, NIDSD_SETTING_ASYNC_ONESIDE),
        .inline_mode = nidsd_setting(settings, NIDSD_SETTING_STREAM_INLINE) == NIDSD_YES,
    };
}

void nidsd_tcp_tracker_release(struct nidsd_tcp_tracker *tracker)
{
    nidsd_pool_drain(&tracker->sessions);
    nidsd_pool_drain(&tracker->data);
}

void nidsd_tcp_free(struct nidsd_tcp_tracker *tracker, struct nidsd_flow *flow)
{
    if (!flow->tcp)
        return;
    nidsd_stream_release(&tracker->data, &flow->tcp->streams[0]);
    nidsd_stream_release(&tracker->data, &flow->tcp->streams[1]);
    nidsd_pool_give(&tracker->sessions, flow->tcp, sizeof(*flow->tcp));
    flow->tcp = NULL;
}

void nidsd_tcp_reverse(struct nidsd_tcp *tcp)
{
    const struct nidsd_tcp old = *tcp;
    for (size_t side = 0; side < 2; side++) {
        tcp->sides[side] = old.sides[!side];
        tcp->streams[side] = old.streams[!side];
    }
}

void nidsd_tcp_summarise(const struct nidsd_tcp *tcp, struct nidsd_tcp_summary *summary)
{
    static const char *const names[] = {
        "syn_sent",  "syn_recv", "established", "fin_wait1", "fin_wait2",
        "time_wait", "last_ack", "close_wait",  "closing",   "closed",
    };
    summary->state = names[tcp->state];
    for (size_t side = 0; side < 2; side++)
        summary->gap[side] = tcp->sides[side].flags & NIDSD_SIDE_GAP;
}

/*
 * A sender whose card fills in checksums never shows a right one, and merged segments keep a stale
 * one. Any other wrong checksum is damage, or an attempt to feed the sensor what the host discards.
 */
static bool is_offloaded(const struct nidsd_tcp_step *step, enum nidsd_checksum checksum)
{
    enum {
        ENOUGH_TO_JUDGE = 100,
        ONE_IN = 10
    };
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const uint64_t *counters = step->tracker->counters;
    if (step->packet->payload.length > LARGEST_PLAIN_PAYLOAD)
        return true;
    if (tcp && (tcp->sides[step->direction].flags & NIDSD_SIDE_CHECKSUMS))
        return false;
    if (checksum == NIDSD_CHECKSUM_PARTIAL || !step->tracker->wary_of_checksums)
        return true;
    uint64_t wrong =
        counters[NIDSD_COUNTER_TCP_BAD_CHECKSUM] + counters[NIDSD_COUNTER_TCP_OFFLOADED];
    return wrong > ENOUGH_TO_JUDGE && wrong > counters[NIDSD_COUNTER_TCP] / ONE_IN;
}

static bool checksum_passes(struct nidsd_tcp_step *step, bool *is_right)
{
    uint64_t *counters = step->tracker->counters;
    enum nidsd_checksum checksum = nidsd_transport_checksum(step->packet);
    *is_right = checksum == NIDSD_CHECKSUM_VALID;
    if (*is_right)
        return true;
    if (step->tracker->checksums == NIDSD_AUTO && is_offloaded(step, checksum)) {
        counters[NIDSD_COUNTER_TCP_OFFLOADED]++;
        return true;
    }
    counters[NIDSD_COUNTER_TCP_BAD_CHECKSUM]++;
    nidsd_packet_skip(step->packet, NIDSD_SKIP_BAD_CHECKSUM);
    return false;
}

static uint32_t window_end(const struct nidsd_tcp *tcp, const struct nidsd_tcp_side *side)
{
    if (tcp->midstream || tcp->one_sided)
        return side->next_seq + UNKNOWN_WINDOW;
    return nidsd_seq_later(side->window_end, side->next_seq);
}

/* Protection against wrapped sequence numbers: a host drops a segment with an old timestamp. */
static bool timestamp_passes(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (!(own->flags & NIDSD_SIDE_TIMESTAMPS) || !(header->options & NIDSD_TCP_HAS_TIMESTAMP) ||
        tcp->midstream || header->ts_value == 0 || own->timestamp == 0)
        return true;
    return !nidsd_seq_before(header->ts_value + 1, own->timestamp);
}

static bool ack_passes(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *peer = &tcp->sides[!step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    /* If the receiver acknowledges what looked beyond its window, its own packets were missed. */
    uint32_t limit = nidsd_seq_later(window_end(tcp, peer), peer->rejected_end) + 1;
    return !(header->flags & NIDSD_TCP_ACK) || !nidsd_seq_before(limit, header->ack);
}

static bool fits(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    const struct misfit_events *events = &misfits[tcp->state];
    bool fin = header->flags & NIDSD_TCP_FIN;
    if (!timestamp_passes(step))
        return nidsd_tcp_reject(step, NIDSD_STREAM_PKT_INVALID_TIMESTAMP);
    if (!ack_passes(step)) {
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_INVALID_ACK);
        bool first_fin = fin && tcp->state == NIDSD_TCP_ESTABLISHED;
        return nidsd_tcp_reject(step, first_fin ? NIDSD_STREAM_FIN_INVALID_ACK : events->wrong_ack);
    }
    uint32_t end = header->seq + step->packet->payload.length;
    bool beyond = nidsd_seq_before(window_end(tcp, own), header->seq);
    if (beyond)
        own->rejected_end = end;
    if (beyond || (fin && nidsd_seq_before(end + 1, own->acked)))
        return nidsd_tcp_reject(step, fin ? events->wrong_fin : events->wrong_seq);
    return true;
}

static void take_ack(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    struct nidsd_tcp_side *peer = &tcp->sides[!step->direction];
    if (!(peer->flags & NIDSD_SIDE_KNOWN))
        return;
    /* The window in a SYN is never scaled. */
    unsigned scale = header->flags & NIDSD_TCP_SYN ? 0 : tcp->sides[step->direction].wscale;
    uint32_t end = header->ack + ((uint32_t)header->window << scale);
    if (nidsd_seq_before(peer->acked, header->ack) && nidsd_seq_before(end, peer->next_seq) &&
        !tcp->midstream && !(header->flags & (NIDSD_TCP_RST | NIDSD_TCP_FIN)) &&
        nidsd_seq_before(end, peer->window_end))
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_BAD_WINDOW_UPDATE);
    peer->window_end = nidsd_seq_later(peer->window_end, end);
    peer->acked = nidsd_seq_later(peer->acked, header->ack);
    peer->rejected_end = nidsd_seq_later(peer->rejected_end, peer->acked);
    nidsd_stream_acknowledge(&tcp->streams[!step->direction], header->ack);
}

/* Adds the bytes around the urgent one, which a host takes out of the stream. */
static bool add_urgent(struct nidsd_tcp_step *step, struct nidsd_stream *stream,
                       struct nidsd_segment *segment)
{
    struct nidsd_tcp_tracker *tracker = step->tracker;
    size_t pointer = step->packet->tcp.urgent;
    if (tracker->urgent == NIDSD_URGENT_INLINE || pointer == 0 || pointer > segment->bytes.length ||
        segment->seq != stream->end_seq || stream->islands.length)
        return nidsd_stream_add(&tracker->data, stream, segment);
    struct nidsd_slice whole = segment->bytes;
    segment->bytes = nidsd_slice_first(whole, pointer - 1);
    if (!nidsd_stream_add(&tracker->data, stream, segment))
        return false;
    nidsd_stream_skip_seq(stream);
    tracker->counters[NIDSD_COUNTER_TCP_URGENT_OOB]++;
    segment->seq = stream->end_seq;
    segment->bytes = nidsd_slice_after(whole, pointer);
    bool kept = nidsd_stream_add(&tracker->data, stream, segment);
    segment->appended = false;
    return kept;
}

static void store(struct nidsd_tcp_step *step, struct nidsd_stream *stream,
                  struct nidsd_segment *segment)
{
    struct nidsd_tcp_tracker *tracker = step->tracker;
    bool urgent = step->packet->tcp.flags & NIDSD_TCP_URG;
    if (urgent && tracker->urgent >= NIDSD_URGENT_GAP) {
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
        return;
    }
    step->in_stream = urgent ? add_urgent(step, stream, segment)
                             : nidsd_stream_add(&tracker->data, stream, segment);
    step->appended = segment->appended;
    if (!step->in_stream) {
        tracker->counters[NIDSD_COUNTER_TCP_SEGMENT_MEMCAP]++;
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_MEMCAP);
    }
    tracker->counters[NIDSD_COUNTER_TCP_OVERLAP] += segment->overlapped;
    if (segment->differed) {
        tracker->counters[NIDSD_COUNTER_TCP_OVERLAP_DIFFERENT]++;
        nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_OVERLAP_DIFFERENT_DATA);
    }
}

static void reassemble(struct nidsd_tcp_step *step, uint32_t seq)
{
    struct nidsd_tcp_tracker *tracker = step->tracker;
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    struct nidsd_stream *stream = &tcp->streams[step->direction];
    struct nidsd_packet *packet = step->packet;
    int64_t start = nidsd_stream_offset_of(stream, seq);
    int64_t end = start + (int64_t)packet->payload.length;
    if (stream->closed) {
        if (own->flags & NIDSD_SIDE_PAST_DEPTH)
            nidsd_packet_skip(packet, NIDSD_SKIP_STREAM_DEPTH);
        return;
    }
    struct nidsd_segment segment = {
        .seq = seq,
        .bytes = packet->payload,
        .policies = tracker->inline_mode ? NULL : tracker->policies,
        .receiver = &packet->tuple.addresses[1],
    };
    bool past_depth = end > 0 && (uint64_t)end > tracker->depth;
    if (past_depth) {
        nidsd_packet_skip(packet, NIDSD_SKIP_STREAM_DEPTH);
        /* One stray segment must not end reassembly while earlier data is still to come. */
        if (start > (int64_t)nidsd_max(stream->end, stream->acked))
            return;
        segment.bytes.length -= nidsd_min(end - tracker->depth, segment.bytes.length);
    }
    bool old = end <= (int64_t)nidsd_stream_ready(stream);
    if (old && !nidsd_seq_before(own->acked, seq + packet->payload.length))
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_SPURIOUS_RETRANSMISSION);
    else if (end <= (int64_t)stream->end)
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_RETRANSMISSION);
    if (segment.bytes.length)
        store(step, stream, &segment);
    if (old || past_depth)
        step->in_stream = step->appended = false;
    if (past_depth) {
        own->flags |= NIDSD_SIDE_PAST_DEPTH;
        stream->closed = true;
        tracker->counters[NIDSD_COUNTER_TCP_DEPTH_REACHED]++;
        nidsd_tcp_raise(step, NIDSD_STREAM_REASSEMBLY_DEPTH_REACHED);
    }
    if (tracker->inline_mode || tcp->one_sided)
        stream->acked = nidsd_max(stream->acked, stream->end);
    /* With no ACK to say that a hole will never be filled, give it up after a window's worth. */
    if (tcp->one_sided && start > (int64_t)stream->end + UINT16_MAX)
        stream->acked = nidsd_max(stream->acked, start - UINT16_MAX);
}

static bool fin_is_acked(const struct nidsd_tcp_side *side)
{
    return (side->flags & NIDSD_SIDE_FIN) && !nidsd_seq_before(side->acked, side->next_seq);
}

static void advance_closing(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *client = &tcp->sides[NIDSD_TO_SERVER];
    const struct nidsd_tcp_side *server = &tcp->sides[NIDSD_TO_CLIENT];
    if (!(client->flags & NIDSD_SIDE_FIN))
        tcp->state = fin_is_acked(server) ? NIDSD_TCP_FIN_WAIT2 : NIDSD_TCP_FIN_WAIT1;
    else if (!(server->flags & NIDSD_SIDE_FIN))
        tcp->state = NIDSD_TCP_CLOSE_WAIT;
    else if (fin_is_acked(client) && fin_is_acked(server))
        tcp->state = NIDSD_TCP_CLOSED;
    else if (tcp->state == NIDSD_TCP_CLOSE_WAIT || tcp->state == NIDSD_TCP_LAST_ACK)
        tcp->state = NIDSD_TCP_LAST_ACK;
    else
        tcp->state =
            step->packet->tcp.flags & NIDSD_TCP_ACK ? NIDSD_TCP_TIME_WAIT : NIDSD_TCP_CLOSING;
    step->ended = tcp->state == NIDSD_TCP_CLOSED;
}

static void take_segment(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_packet *packet = step->packet;
    const struct nidsd_tcp_header *header = &packet->tcp;
    bool syn = header->flags & NIDSD_TCP_SYN;
    bool fin = (header->flags & NIDSD_TCP_FIN) && !syn;
    uint32_t seq = header->seq + syn;

    own->flags |= NIDSD_SIDE_SPOKE;
    if (tcp->sides[!step->direction].flags & NIDSD_SIDE_SPOKE)
        tcp->one_sided = false;
    if (header->flags & NIDSD_TCP_ACK)
        take_ack(step);
    if (seq == own->next_seq && (header->options & NIDSD_TCP_HAS_TIMESTAMP))
        own->timestamp = header->ts_value;
    if (packet->payload.length && packet->skipped != NIDSD_SKIP_TRUNCATED)
        reassemble(step, seq);
    if (packet->payload.length || fin)
        own->next_seq = nidsd_seq_later(own->next_seq, seq + packet->payload.length + fin);
    if (fin)
        own->flags |= NIDSD_SIDE_FIN;
    if (((tcp->sides[0].flags | tcp->sides[1].flags) & NIDSD_SIDE_FIN) &&
        tcp->state != NIDSD_TCP_CLOSED)
        advance_closing(step);
}

/* The streams stay open after a reset, because the host may not have believed it. */
static void take_reset(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    bool signed_well =
        !(own->flags & NIDSD_SIDE_SIGNED) == !(header->options & NIDSD_TCP_HAS_SIGNATURE);
    if (tcp->state == NIDSD_TCP_CLOSED || !signed_well)
        return;
    if ((tcp->sides[!step->direction].flags & NIDSD_SIDE_KNOWN) && header->ack &&
        !ack_passes(step)) {
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_INVALID_ACK);
        nidsd_tcp_raise(step, NIDSD_STREAM_RST_INVALID_ACK);
        return;
    }
    uint32_t last = nidsd_seq_later(own->next_seq, own->acked);
    if ((own->flags & NIDSD_SIDE_KNOWN) && !nidsd_seq_within(header->seq, own->acked - 1, last))
        return;
    if (header->flags & NIDSD_TCP_ACK)
        take_ack(step);
    own->flags |= NIDSD_SIDE_RESET;
    tcp->was_reset = true;
    tcp->state = NIDSD_TCP_CLOSED;
    step->ended = true;
}

static bool belongs_after_close(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    if (!tcp->was_reset || (step->packet->tcp.flags & NIDSD_TCP_SYN) ||
        !(tcp->sides[0].flags & tcp->sides[1].flags & NIDSD_SIDE_KNOWN))
        return false;
    if (tcp->sides[step->direction].flags & NIDSD_SIDE_RESET)
        nidsd_tcp_raise(step, NIDSD_STREAM_SUSPECTED_RST_INJECT);
    return fits(step);
}

static bool belongs(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    if (tcp->state == NIDSD_TCP_CLOSED) {
        if (belongs_after_close(step))
            return true;
        if (step->packet->payload.length)
            nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
        return false;
    }
    if (tcp->state < NIDSD_TCP_ESTABLISHED || (step->packet->tcp.flags & NIDSD_TCP_SYN))
        return nidsd_tcp_handshake(step);
    return fits(step);
}

static void count_flags(uint64_t *counters, uint8_t flags)
{
    if (flags & NIDSD_TCP_SYN)
        counters[flags & NIDSD_TCP_ACK ? NIDSD_COUNTER_TCP_SYNACK : NIDSD_COUNTER_TCP_SYN]++;
    counters[NIDSD_COUNTER_TCP_RST] += !!(flags & NIDSD_TCP_RST);
    counters[NIDSD_COUNTER_TCP_URG] += !!(flags & NIDSD_TCP_URG);
}

void nidsd_tcp_track(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    struct nidsd_flow *flow = step->flow;
    if (header->flags & (NIDSD_TCP_SYN | NIDSD_TCP_RST | NIDSD_TCP_URG))
        count_flags(step->tracker->counters, header->flags);
    bool right_checksum = false;
    if (step->tracker->checksums != NIDSD_NO && !checksum_passes(step, &right_checksum))
        return;
    if (!flow->tcp && !nidsd_tcp_open(step))
        return;
    flow->tcp_flags[step->direction] |= header->flags;
    if (right_checksum && step->packet->skipped != NIDSD_SKIP_TRUNCATED)
        flow->tcp->sides[step->direction].flags |= NIDSD_SIDE_CHECKSUMS;
    if (!(header->flags & NIDSD_TCP_ACK) && header->ack)
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_BROKEN_ACK);

    if (header->flags & NIDSD_TCP_RST)
        take_reset(step);
    else if (belongs(step))
        take_segment(step);
}
