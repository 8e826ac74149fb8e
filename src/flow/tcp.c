/* An open TCP connection: which segments its ends would accept, and how it closes. */
#include "flow/tcp_internal.h"

enum {
    UNKNOWN_WINDOW = 1 << 30, /* the largest that scaling allows */
    NEARBY = 1 << 24,         /* how far from the peer's first ACK a side may turn out to be */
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
    enum nidsd_switch at_once = nidsd_setting(settings, NIDSD_SETTING_STREAM_INLINE);
    bool enforces = nidsd_setting(settings, NIDSD_SETTING_INLINE);
    *tracker = (struct nidsd_tcp_tracker){
        .shelf.size = sizeof(struct nidsd_tcp),
        .sessions.limit = nidsd_setting(settings, NIDSD_SETTING_STREAM_MEMCAP) / workers,
        .sessions.huge_pages = nidsd_setting(settings, NIDSD_SETTING_HUGE_PAGES),
        .data.limit = nidsd_setting(settings, NIDSD_SETTING_REASSEMBLY_MEMCAP) / workers,
        .checksums = checksum_mode(settings),
        .wary_of_checksums =
            nidsd_setting(settings, NIDSD_SETTING_CHECKSUM_VALIDATION) == NIDSD_YES,
        .urgent = nidsd_setting(settings, NIDSD_SETTING_URGENT_POLICY),
        .midstream = nidsd_setting(settings, NIDSD_SETTING_MIDSTREAM),
        .guess_server = !nidsd_setting_given(settings, NIDSD_SETTING_MIDSTREAM),
        .one_sided = nidsd_setting(settings, NIDSD_SETTING_ASYNC_ONESIDE),
        .inline_mode = at_once == NIDSD_AUTO ? enforces : at_once == NIDSD_YES,
        .enforces = enforces,
        .drops_invalid =
            enforces && nidsd_setting(settings, NIDSD_SETTING_DROP_INVALID) == NIDSD_YES,
    };
}

void nidsd_tcp_tracker_release(struct nidsd_tcp_tracker *tracker)
{
    nidsd_shelf_release(&tracker->shelf);
    nidsd_pool_drain(&tracker->data);
}

void nidsd_tcp_free(struct nidsd_tcp_tracker *tracker, struct nidsd_flow *flow)
{
    if (!flow->tcp)
        return;
    nidsd_stream_release(&tracker->data, &flow->tcp->streams[0]);
    nidsd_stream_release(&tracker->data, &flow->tcp->streams[1]);
    nidsd_shelf_give(&tracker->shelf, &tracker->sessions, flow->tcp);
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
        tcp->midstream || own->timestamp == 0)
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

/* A host drops data that comes with an ACK from before its largest window (RFC 5961). */
static bool ack_is_stale(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *peer = &tcp->sides[!step->direction];
    uint32_t unacked = nidsd_seq_before(peer->acked, peer->next_seq) ? peer->acked : peer->next_seq;
    uint32_t largest_window = (uint32_t)UINT16_MAX << tcp->sides[step->direction].wscale;
    return !tcp->midstream && nidsd_seq_before(step->packet->tcp.ack, unacked - largest_window);
}

/* In mid-stream, all that is known of the end that has not spoken is its peer's word. */
static void hear_first_packet(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    uint32_t expected = tcp->sides[step->direction].next_seq;
    uint32_t seq = step->packet->tcp.seq;
    if (!nidsd_seq_within(seq, expected - NEARBY, expected + NEARBY))
        nidsd_tcp_pick_up_side(tcp, step->direction, seq);
}

static bool fits(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    const struct misfit_events *events = &misfits[tcp->state];
    size_t length = step->packet->payload.length;
    bool fin = header->flags & NIDSD_TCP_FIN;
    if (length && !(header->flags & NIDSD_TCP_ACK))
        return false;
    if (!(own->flags & NIDSD_SIDE_SPOKE))
        hear_first_packet(step);
    if (!timestamp_passes(step))
        return nidsd_tcp_reject(step, NIDSD_STREAM_PKT_INVALID_TIMESTAMP);
    if (!ack_passes(step) || (length && ack_is_stale(step))) {
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_INVALID_ACK);
        bool first_fin = fin && tcp->state == NIDSD_TCP_ESTABLISHED;
        return nidsd_tcp_reject(step, first_fin ? NIDSD_STREAM_FIN_INVALID_ACK : events->wrong_ack);
    }
    uint32_t end = header->seq + length;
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
    /* The host took data that was not taken here: the timestamp that it failed may be forged. */
    if (nidsd_seq_before(peer->next_seq, header->ack))
        peer->timestamp = 0;
    /* An end that is never heard is followed by its peer's ACKs, or its window would be left
     * behind. */
    if (tcp->one_sided && nidsd_seq_before(peer->next_seq + UNKNOWN_WINDOW / 4, header->ack))
        peer->next_seq = header->ack;
    peer->window_end = nidsd_seq_later(peer->window_end, end);
    peer->acked = nidsd_seq_later(peer->acked, header->ack);
    peer->rejected_end = nidsd_seq_later(peer->rejected_end, peer->acked);
    nidsd_stream_acknowledge(&tcp->streams[!step->direction], header->ack);
}

static void advance_closing(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *client = &tcp->sides[NIDSD_TO_SERVER];
    const struct nidsd_tcp_side *server = &tcp->sides[NIDSD_TO_CLIENT];
    if (!(client->flags & NIDSD_SIDE_FIN))
        tcp->state = nidsd_tcp_fin_is_acked(server) ? NIDSD_TCP_FIN_WAIT2 : NIDSD_TCP_FIN_WAIT1;
    else if (!(server->flags & NIDSD_SIDE_FIN))
        tcp->state = NIDSD_TCP_CLOSE_WAIT;
    else if (nidsd_tcp_fin_is_acked(client) && nidsd_tcp_fin_is_acked(server))
        tcp->state = NIDSD_TCP_CLOSED;
    else if (tcp->state == NIDSD_TCP_CLOSE_WAIT || tcp->state == NIDSD_TCP_LAST_ACK)
        tcp->state = NIDSD_TCP_LAST_ACK;
    else
        tcp->state =
            step->packet->tcp.flags & NIDSD_TCP_ACK ? NIDSD_TCP_TIME_WAIT : NIDSD_TCP_CLOSING;
    step->ended = tcp->state == NIDSD_TCP_CLOSED;
}

bool nidsd_tcp_seems_closed(const struct nidsd_tcp *tcp)
{
    const struct nidsd_tcp_side *sides = tcp->sides;
    if (tcp->state == NIDSD_TCP_CLOSED || !((sides[0].flags | sides[1].flags) & NIDSD_SIDE_FIN))
        return false;
    /* Only the last ACK is missing. That is worth waiting for where nothing has been lost. */
    if (sides[0].flags & sides[1].flags & NIDSD_SIDE_FIN)
        return (sides[0].flags | sides[1].flags) & NIDSD_SIDE_GAP;
    const struct nidsd_tcp_side *unclosed = &sides[!!(sides[0].flags & NIDSD_SIDE_FIN)];
    return nidsd_seq_before(unclosed->next_seq, unclosed->acked);
}

/* Data beyond a FIN that was never acknowledged shows that the FIN did not count. */
static void reconsider_fin(struct nidsd_tcp_step *step, uint32_t end)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    if (nidsd_tcp_fin_is_acked(own) || nidsd_seq_before(end, own->next_seq))
        return;
    own->flags &= ~NIDSD_SIDE_FIN;
    if (tcp->state != NIDSD_TCP_CLOSED)
        tcp->state = NIDSD_TCP_ESTABLISHED;
}

/* Segments without data are let off some checks, which hosts make before they read a pointer. */
static bool is_sound_and_empty(const struct nidsd_tcp_step *step)
{
    const struct nidsd_packet *packet = step->packet;
    return !packet->payload.length && packet->skipped != NIDSD_SKIP_TRUNCATED &&
           (packet->tcp.flags & (NIDSD_TCP_ACK | NIDSD_TCP_SYN)) == NIDSD_TCP_ACK &&
           !ack_is_stale(step);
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
    /* As in RFC 7323. Any later segment may have overtaken older ones, which are still welcome. */
    if ((header->options & NIDSD_TCP_HAS_TIMESTAMP) && own->acked - seq <= packet->payload.length)
        own->timestamp = header->ts_value;
    if (packet->payload.length && (own->flags & NIDSD_SIDE_FIN))
        reconsider_fin(step, seq + packet->payload.length);
    /* What the snap length cut off becomes a gap. Inline, the part that is left would pass for all.
     */
    if (packet->payload.length &&
        (packet->skipped != NIDSD_SKIP_TRUNCATED || !step->tracker->enforces))
        nidsd_tcp_take_payload(step, seq);
    else if ((header->flags & NIDSD_TCP_URG) && is_sound_and_empty(step))
        nidsd_tcp_take_bare_urgent(step);
    if (packet->payload.length || fin)
        own->next_seq = nidsd_seq_later(own->next_seq, seq + packet->payload.length + fin);
    if (fin)
        own->flags |= NIDSD_SIDE_FIN;
    if (((tcp->sides[0].flags | tcp->sides[1].flags) & NIDSD_SIDE_FIN) &&
        tcp->state != NIDSD_TCP_CLOSED)
        advance_closing(step);
}

static bool reset_is_in_place(const struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_side *own = &step->flow->tcp->sides[step->direction];
    const struct nidsd_tcp_side *peer = &step->flow->tcp->sides[!step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (own->flags & NIDSD_SIDE_KNOWN)
        return nidsd_seq_within(header->seq, own->acked - 1,
                                nidsd_seq_later(own->next_seq, own->acked));
    /* A refusal counts only if it acknowledges the SYN. */
    return (header->flags & NIDSD_TCP_ACK) &&
           nidsd_seq_within(header->ack, peer->isn + 1, peer->next_seq);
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
    if (tcp->state >= NIDSD_TCP_ESTABLISHED && !timestamp_passes(step)) {
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_INVALID_TIMESTAMP);
        return;
    }
    if ((tcp->sides[!step->direction].flags & NIDSD_SIDE_KNOWN) && header->ack &&
        !ack_passes(step)) {
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_INVALID_ACK);
        nidsd_tcp_raise(step, NIDSD_STREAM_RST_INVALID_ACK);
        return;
    }
    if (!reset_is_in_place(step))
        return;
    if (header->flags & NIDSD_TCP_ACK)
        take_ack(step);
    own->flags |= NIDSD_SIDE_RESET;
    tcp->was_reset = true;
    tcp->state = NIDSD_TCP_CLOSED;
    step->ended = true;
}

/* A handshake that goes on was not reset after all. */
static bool resumes_handshake(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    uint64_t events = step->events;
    tcp->state = NIDSD_TCP_SYN_SENT;
    if (!nidsd_tcp_handshake(step)) {
        tcp->state = NIDSD_TCP_CLOSED;
        step->events = events;
        return false;
    }
    tcp->was_reset = false;
    tcp->sides[0].flags &= ~NIDSD_SIDE_RESET;
    tcp->sides[1].flags &= ~NIDSD_SIDE_RESET;
    return true;
}

static bool belongs_after_reset(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    if (!(tcp->sides[0].flags & tcp->sides[1].flags & NIDSD_SIDE_KNOWN))
        return resumes_handshake(step);
    if (step->packet->tcp.flags & NIDSD_TCP_SYN)
        return false;
    if (tcp->sides[step->direction].flags & NIDSD_SIDE_RESET)
        nidsd_tcp_raise(step, NIDSD_STREAM_SUSPECTED_RST_INJECT);
    return fits(step);
}

static bool belongs(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp *tcp = step->flow->tcp;
    if (tcp->state == NIDSD_TCP_CLOSED)
        return tcp->was_reset && belongs_after_reset(step);
    if (tcp->state < NIDSD_TCP_ESTABLISHED || (step->packet->tcp.flags & NIDSD_TCP_SYN))
        return nidsd_tcp_handshake(step);
    return fits(step);
}

static void start_afresh(struct nidsd_tcp_step *step)
{
    if (step->tracker->midstream) {
        step->flow->flags |= NIDSD_FLOW_LOST_TRACK;
    } else if (step->tracker->guards && (step->packet->tcp.flags & NIDSD_TCP_SYN)) {
        /* Only a SYN can open the next connection, and losing its answer makes it come again. */
        nidsd_packet_drop(step->packet, NIDSD_DROP_STREAM_ERROR);
        step->flow->tcp->superseded = true;
    }
}

/* When one misfit acknowledges another, the two ends agree and it is the tracker that is wrong. */
static void leave_out(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp_side *own = &step->flow->tcp->sides[step->direction];
    const struct nidsd_tcp_side *peer = &step->flow->tcp->sides[!step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (step->packet->payload.length)
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_INVALID);
    if (step->tracker->enforces)
        nidsd_tcp_guard_misfit(step);
    if (step->packet->dropped) {
        /* A stray SYN must not stall a connection that it knows nothing of. */
        if (step->tracker->midstream && step->flow->tcp->state == NIDSD_TCP_SYN_SENT &&
            step->flow->tcp->streams[NIDSD_TO_SERVER].end == 0 && !(header->flags & NIDSD_TCP_SYN))
            step->flow->flags |= NIDSD_FLOW_LOST_TRACK;
        return;
    }
    if ((header->flags & NIDSD_TCP_ACK) && (peer->flags & NIDSD_SIDE_STRAYED) &&
        header->ack == peer->stray_end && !nidsd_seq_within(header->ack, peer->isn, peer->next_seq))
        start_afresh(step);
    uint32_t end = header->seq + step->packet->payload.length + !!(header->flags & NIDSD_TCP_SYN);
    if (end != header->seq && !nidsd_seq_within(end, own->isn, own->next_seq)) {
        own->stray_end = end;
        own->flags |= NIDSD_SIDE_STRAYED;
    }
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
    if (step->tracker->checksums != NIDSD_NO && !nidsd_tcp_checksum_passes(step, &right_checksum)) {
        nidsd_tcp_guard_damaged(step);
        return;
    }
    if (!flow->tcp)
        nidsd_tcp_open(step);
    if (!flow->tcp) {
        nidsd_tcp_guard_misfit(step);
        return;
    }
    flow->tcp_flags[step->direction] |= header->flags;
    if (right_checksum)
        nidsd_tcp_note_right_checksum(step);
    if (!(header->flags & NIDSD_TCP_ACK) && header->ack)
        nidsd_tcp_raise(step, NIDSD_STREAM_PKT_BROKEN_ACK);

    if (header->flags & NIDSD_TCP_RST)
        take_reset(step);
    else if (!belongs(step))
        leave_out(step);
    else if (!step->tracker->enforces || nidsd_tcp_guard(step))
        take_segment(step);
}
