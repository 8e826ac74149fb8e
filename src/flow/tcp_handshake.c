/* How a TCP connection opens: in three packets, four or five, or before the capture began. */
#include "flow/table.h"
#include "flow/tcp_internal.h"

enum {
    MAX_WSCALE = 14,
    FIRST_EPHEMERAL_PORT = 1024
};

static void start_side(struct nidsd_tcp_step *step, int index, uint32_t isn)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    nidsd_stream_release(&step->tracker->data, &tcp->streams[index]);
    nidsd_tcp_pick_up_side(tcp, index, isn + 1);
    tcp->sides[index].flags &= ~NIDSD_SIDE_CONFIRMED;
}

void nidsd_tcp_pick_up_side(struct nidsd_tcp *tcp, int side, uint32_t next_seq)
{
    struct nidsd_tcp_side *picked = &tcp->sides[side];
    picked->isn = next_seq - 1;
    picked->next_seq = picked->acked = picked->window_end = picked->rejected_end = next_seq;
    picked->flags |= NIDSD_SIDE_KNOWN | NIDSD_SIDE_CONFIRMED;
    tcp->streams[side] = (struct nidsd_stream){ .end_seq = next_seq };
}

static void take_options(struct nidsd_tcp_side *side, const struct nidsd_tcp_header *header)
{
    side->flags &= ~(NIDSD_SIDE_SCALES | NIDSD_SIDE_TIMESTAMPS | NIDSD_SIDE_SIGNED);
    side->flags |= header->options & NIDSD_TCP_HAS_WSCALE ? NIDSD_SIDE_SCALES : 0;
    side->flags |= header->options & NIDSD_TCP_HAS_TIMESTAMP ? NIDSD_SIDE_TIMESTAMPS : 0;
    side->flags |= header->options & NIDSD_TCP_HAS_SIGNATURE ? NIDSD_SIDE_SIGNED : 0;
    side->wscale = side->flags & NIDSD_SIDE_SCALES ? nidsd_min(header->wscale, MAX_WSCALE) : 0;
    side->timestamp = side->flags & NIDSD_SIDE_TIMESTAMPS ? header->ts_value : 0;
}

bool nidsd_tcp_would_open(const struct nidsd_tcp_tracker *tracker,
                          const struct nidsd_packet *packet)
{
    uint8_t flags = packet->tcp.flags;
    if ((flags & NIDSD_TCP_RST) ||
        ((flags & NIDSD_TCP_FIN) && !(tracker->midstream && packet->payload.length)))
        return false;
    if (flags & NIDSD_TCP_SYN)
        return !(flags & NIDSD_TCP_ACK) || tracker->midstream || tracker->one_sided;
    return (flags & NIDSD_TCP_ACK) && tracker->midstream;
}

static bool is_from_server(const struct nidsd_tcp_step *step)
{
    const struct nidsd_packet *packet = step->packet;
    if (packet->tcp.flags & NIDSD_TCP_SYN)
        return packet->tcp.flags & NIDSD_TCP_ACK;
    if (step->tracker->guess_server && (packet->tuple.ports[0] < FIRST_EPHEMERAL_PORT) !=
                                           (packet->tuple.ports[1] < FIRST_EPHEMERAL_PORT))
        return packet->tuple.ports[0] < FIRST_EPHEMERAL_PORT;
    return step->direction;
}

void nidsd_tcp_open(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp_tracker *tracker = step->tracker;
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (!nidsd_tcp_would_open(tracker, step->packet)) {
        if (header->flags & NIDSD_TCP_RST)
            nidsd_tcp_raise(step, NIDSD_STREAM_RST_BUT_NO_SESSION);
        else if (header->flags & NIDSD_TCP_FIN)
            nidsd_tcp_raise(step, NIDSD_STREAM_FIN_BUT_NO_SESSION);
        if (step->packet->payload.length)
            nidsd_packet_skip(step->packet, NIDSD_SKIP_NO_SESSION);
        return;
    }
    struct nidsd_tcp *tcp = nidsd_shelf_take(&tracker->shelf, &tracker->sessions);
    if (!tcp) {
        tracker->counters[NIDSD_COUNTER_TCP_SESSION_MEMCAP]++;
        nidsd_packet_skip(step->packet, NIDSD_SKIP_STREAM_MEMCAP);
        return;
    }
    *tcp = (struct nidsd_tcp){ 0 };
    tracker->counters[NIDSD_COUNTER_TCP_SESSIONS]++;
    step->flow->tcp = tcp;
    tcp->roles_known = header->flags & NIDSD_TCP_SYN;
    if (is_from_server(step) != step->direction) {
        nidsd_flow_reverse(step->flow);
        step->direction = !step->direction;
    }
    if (header->flags & NIDSD_TCP_ACK) {
        tracker->counters[NIDSD_COUNTER_TCP_MIDSTREAM]++;
        tcp->midstream = true;
        tcp->one_sided = tracker->one_sided;
        nidsd_tcp_pick_up_side(tcp, !step->direction, header->ack);
    }
    if (!(header->flags & NIDSD_TCP_SYN)) {
        nidsd_tcp_pick_up_side(tcp, step->direction, header->seq);
        tcp->state = NIDSD_TCP_ESTABLISHED;
    }
}

/* A SYN with another number than the last: keep both until the peer acknowledges one. */
static void replace_syn(struct nidsd_tcp_step *step, enum nidsd_stream_event flood)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    if (tcp->earlier_syn_count == NIDSD_TCP_EARLIER_SYNS) {
        nidsd_tcp_raise(step, flood);
        if (flood == NIDSD_STREAM_3WHS_SYNACK_FLOOD)
            nidsd_tcp_raise(step, NIDSD_STREAM_3WHS_SYNACK_RESEND_WITH_DIFF_SEQ);
        tcp->earlier_syn_count--;
    }
    tcp->earlier_syns[tcp->earlier_syn_count++] = tcp->sides[step->direction].isn;
    start_side(step, step->direction, step->packet->tcp.seq);
    tcp->midstream = true; /* the options that count may be those of either */
}

/* Whether the packet acknowledges the peer's SYN, or one of its earlier ones. */
static bool confirms_peer(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *peer = &tcp->sides[!step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (!(header->flags & NIDSD_TCP_ACK) || !(peer->flags & NIDSD_SIDE_KNOWN))
        return false;
    bool confirms = nidsd_seq_within(header->ack, peer->isn + 1, peer->next_seq);
    for (size_t i = 0; !confirms && i < tcp->earlier_syn_count; i++) {
        confirms = header->ack == tcp->earlier_syns[i] + 1;
        if (confirms)
            start_side(step, !step->direction, tcp->earlier_syns[i]);
    }
    if (confirms && !(peer->flags & NIDSD_SIDE_CONFIRMED)) {
        peer->flags |= NIDSD_SIDE_CONFIRMED;
        tcp->earlier_syn_count = 0;
    }
    return confirms;
}

static bool accept_syn(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    bool from_server = step->direction == NIDSD_TO_CLIENT;
    bool known = own->flags & NIDSD_SIDE_KNOWN;
    if (tcp->state == NIDSD_TCP_SYN_RECEIVED) {
        if (from_server)
            return nidsd_tcp_reject(step, NIDSD_STREAM_3WHS_SYN_TOCLIENT_ON_SYN_RECV);
        return header->seq == own->isn ||
               nidsd_tcp_reject(step, NIDSD_STREAM_3WHS_SYN_RESEND_DIFF_SEQ_ON_SYN_RECV);
    }
    if (!known)
        start_side(step, step->direction, header->seq);
    else if (header->seq != own->isn)
        replace_syn(step, NIDSD_STREAM_3WHS_SYN_FLOOD);
    take_options(own, header);
    tcp->simultaneous |= from_server;
    return true;
}

static bool accept_client_syn_ack(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    if (!tcp->simultaneous)
        return nidsd_tcp_reject(step, tcp->state == NIDSD_TCP_SYN_SENT
                                          ? NIDSD_STREAM_3WHS_SYNACK_IN_WRONG_DIRECTION
                                          : NIDSD_STREAM_3WHS_SYNACK_TOSERVER_ON_SYN_RECV);
    if (step->packet->tcp.seq != tcp->sides[NIDSD_TO_SERVER].isn)
        return nidsd_tcp_reject(step, NIDSD_STREAM_4WHS_SYNACK_WITH_WRONG_SYN);
    if (!confirms_peer(step))
        return nidsd_tcp_reject(step, NIDSD_STREAM_4WHS_SYNACK_WITH_WRONG_ACK);
    tcp->state = NIDSD_TCP_SYN_RECEIVED;
    return true;
}

/* The server has discarded the data in the SYN, and the client is free to send other bytes. */
static void discard_syn_data(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *client = &tcp->sides[NIDSD_TO_SERVER];
    nidsd_tcp_raise(step, NIDSD_STREAM_3WHS_SYNACK_TFO_DATA_IGNORED);
    if (step->packet->tcp.ack != client->isn + 1 || tcp->streams[NIDSD_TO_SERVER].offered)
        return;
    start_side(step, NIDSD_TO_SERVER, client->isn);
    client->flags |= NIDSD_SIDE_CONFIRMED;
}

static bool accept_server_syn_ack(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    struct nidsd_tcp_side *server = &tcp->sides[NIDSD_TO_CLIENT];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (!confirms_peer(step))
        return nidsd_tcp_reject(step, tcp->state == NIDSD_TCP_SYN_SENT
                                          ? NIDSD_STREAM_3WHS_SYNACK_WITH_WRONG_ACK
                                          : NIDSD_STREAM_3WHS_SYNACK_RESEND_WITH_DIFFERENT_ACK);
    if (header->ack != tcp->sides[NIDSD_TO_SERVER].next_seq)
        discard_syn_data(step);
    if (!(server->flags & NIDSD_SIDE_KNOWN))
        start_side(step, NIDSD_TO_CLIENT, header->seq);
    else if (header->seq != server->isn)
        replace_syn(step, NIDSD_STREAM_3WHS_SYNACK_FLOOD);
    take_options(server, header);
    tcp->state = NIDSD_TCP_SYN_RECEIVED;
    return true;
}

/* A SYN after the handshake changes nothing, unless it is the first word from the server. */
static bool note_late_syn(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    bool same_seq = header->seq == tcp->sides[step->direction].isn;
    bool from_server = step->direction == NIDSD_TO_CLIENT;
    const struct nidsd_tcp_side *client = &tcp->sides[NIDSD_TO_SERVER];
    if (tcp->state > NIDSD_TCP_ESTABLISHED)
        return nidsd_tcp_reject(step, NIDSD_STREAM_SHUTDOWN_SYN_RESEND);
    if (!(header->flags & NIDSD_TCP_ACK)) {
        if (from_server)
            return nidsd_tcp_reject(step, NIDSD_STREAM_EST_SYN_TOCLIENT);
        return nidsd_tcp_reject(step, same_seq ? NIDSD_STREAM_EST_SYN_RESEND
                                               : NIDSD_STREAM_EST_SYN_RESEND_DIFF_SEQ);
    }
    if (!from_server)
        return nidsd_tcp_reject(step, NIDSD_STREAM_EST_SYNACK_TOSERVER);
    if (!nidsd_seq_within(header->ack, client->isn + 1, client->next_seq))
        return nidsd_tcp_reject(step, NIDSD_STREAM_EST_SYNACK_RESEND_WITH_DIFFERENT_ACK);
    if (!same_seq && !(tcp->sides[NIDSD_TO_CLIENT].flags & NIDSD_SIDE_SPOKE))
        nidsd_tcp_pick_up_side(tcp, NIDSD_TO_CLIENT, header->seq + 1);
    else if (!same_seq)
        return nidsd_tcp_reject(step, NIDSD_STREAM_EST_SYNACK_RESEND_WITH_DIFF_SEQ);
    else if (tcp->sides[NIDSD_TO_CLIENT].next_seq != header->seq + 1 &&
             !step->packet->payload.length)
        nidsd_tcp_raise(step, NIDSD_STREAM_EST_SYNACK_RESEND); /* although it has sent data */
    return true;
}

/* An ACK although no SYN-ACK was seen: it was lost, or goes another way, or is yet to come. */
static bool accept_ack_after_syn(struct nidsd_tcp_step *step)
{
    const struct nidsd_tcp_tracker *tracker = step->tracker;
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    if (step->direction == NIDSD_TO_CLIENT) {
        if (!confirms_peer(step) || !step->packet->payload.length || !tracker->midstream)
            return false;
        if (!(tcp->sides[NIDSD_TO_CLIENT].flags & NIDSD_SIDE_KNOWN))
            nidsd_tcp_pick_up_side(tcp, NIDSD_TO_CLIENT, header->seq);
    } else {
        if (!tracker->one_sided)
            return false;
        if (header->seq != tcp->sides[NIDSD_TO_SERVER].next_seq)
            return nidsd_tcp_reject(step, NIDSD_STREAM_3WHS_ASYNC_WRONG_SEQ);
        if (!(tcp->sides[NIDSD_TO_CLIENT].flags & NIDSD_SIDE_KNOWN))
            nidsd_tcp_pick_up_side(tcp, NIDSD_TO_CLIENT, header->ack);
        tcp->one_sided = true;
    }
    tcp->midstream = true;
    return true;
}

static bool accept_ack_after_syn_ack(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    const struct nidsd_tcp_side *own = &tcp->sides[step->direction];
    const struct nidsd_tcp_header *header = &step->packet->tcp;
    bool right_seq = header->seq == own->next_seq;
    bool plausible_seq = nidsd_seq_within(header->seq, own->isn + 1, own->isn + UINT16_MAX);
    bool has_data = step->packet->payload.length != 0;
    if (plausible_seq && confirms_peer(step)) {
        /* The server may send data before the last ACK is seen, but an empty ACK proves nothing. */
        if (step->direction == NIDSD_TO_SERVER || has_data || tcp->simultaneous || tcp->one_sided)
            return true;
        return nidsd_tcp_reject(step, NIDSD_STREAM_3WHS_ACK_IN_WRONG_DIR);
    }
    /* The first data of the peer may have been lost, or be on its way. */
    const struct nidsd_tcp_side *peer = &tcp->sides[!step->direction];
    if (plausible_seq && (step->tracker->midstream || tcp->one_sided) &&
        nidsd_seq_within(header->ack, peer->isn + 1, peer->isn + UINT16_MAX))
        return true;
    if (tcp->simultaneous)
        return nidsd_tcp_reject(step, right_seq ? NIDSD_STREAM_4WHS_INVALID_ACK
                                                : NIDSD_STREAM_4WHS_WRONG_SEQ);
    if (step->direction == NIDSD_TO_CLIENT && has_data && step->tracker->inline_mode)
        return nidsd_tcp_reject(step, NIDSD_STREAM_3WHS_ACK_DATA_INJECT);
    return nidsd_tcp_reject(step, right_seq ? NIDSD_STREAM_3WHS_RIGHT_SEQ_WRONG_ACK_EVASION
                                            : NIDSD_STREAM_3WHS_WRONG_SEQ_WRONG_ACK);
}

static void establish(const struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    tcp->state = NIDSD_TCP_ESTABLISHED;
    unsigned shared = tcp->sides[0].flags & tcp->sides[1].flags;
    for (size_t side = 0; side < 2; side++) {
        if (!(shared & NIDSD_SIDE_SCALES))
            tcp->sides[side].wscale = 0;
        if (!(shared & NIDSD_SIDE_TIMESTAMPS))
            tcp->sides[side].flags &= ~NIDSD_SIDE_TIMESTAMPS;
    }
    if (!(shared & NIDSD_SIDE_CHECKSUMS))
        nidsd_tcp_note_offloaders(step);
}

bool nidsd_tcp_handshake(struct nidsd_tcp_step *step)
{
    struct nidsd_tcp *tcp = step->flow->tcp;
    uint8_t flags = step->packet->tcp.flags;
    if (flags & NIDSD_TCP_SYN) {
        if (flags & NIDSD_TCP_FIN)
            nidsd_tcp_raise(step, NIDSD_STREAM_FIN_SYN);
        if (tcp->state >= NIDSD_TCP_ESTABLISHED)
            return note_late_syn(step);
        if (!(flags & NIDSD_TCP_ACK))
            return accept_syn(step);
        return step->direction == NIDSD_TO_CLIENT ? accept_server_syn_ack(step)
                                                  : accept_client_syn_ack(step);
    }
    bool accepted = (flags & NIDSD_TCP_ACK) &&
                    (tcp->state == NIDSD_TCP_SYN_SENT ? accept_ack_after_syn(step)
                                                      : accept_ack_after_syn_ack(step));
    if (accepted)
        establish(step);
    else if (step->packet->payload.length && tcp->state == NIDSD_TCP_SYN_SENT)
        nidsd_packet_skip(step->packet, NIDSD_SKIP_NO_SESSION);
    return accepted;
}

/* A FIN behind a hole has closed nothing yet, so a SYN after it must not cost the flow its state.
 */
static bool has_hung_up(const struct nidsd_tcp *tcp, enum nidsd_direction direction)
{
    const struct nidsd_tcp_side *side = &tcp->sides[direction];
    const struct nidsd_stream *stream = &tcp->streams[direction];
    if (tcp->state == NIDSD_TCP_CLOSED || nidsd_tcp_fin_is_acked(side))
        return true;
    return (side->flags & NIDSD_SIDE_FIN) &&
           (tcp->one_sided || stream->closed || stream->end_seq + 1 == side->next_seq);
}

bool nidsd_tcp_is_reuse(const struct nidsd_flow *flow, const struct nidsd_packet *packet,
                        enum nidsd_direction direction)
{
    const struct nidsd_tcp *tcp = flow->tcp;
    if ((packet->tcp.flags & (NIDSD_TCP_SYN | NIDSD_TCP_ACK | NIDSD_TCP_RST)) != NIDSD_TCP_SYN)
        return false;
    if (!tcp || tcp->superseded)
        return true;
    if (flow->state == NIDSD_FLOW_BYPASSED) /* its end would not have been seen */
        return packet->tcp.seq != tcp->sides[direction].isn;
    if (tcp->one_sided && !tcp->roles_known)
        return true; /* nothing has confirmed the packets that it was picked up from */
    bool refused = tcp->was_reset && !(tcp->sides[!direction].flags & NIDSD_SIDE_KNOWN);
    return (packet->tcp.seq != tcp->sides[direction].isn || refused) &&
           tcp->state >= NIDSD_TCP_TIME_WAIT && has_hung_up(tcp, direction);
}
