/* A packet's way through its flow: look-up, TCP, parsers, rules, events. */
#include "detect/explain/explain.h"
#include "engine/follower.h"
#include "rows/makers/conn/conn.h"

enum {
    /* With more open, an idle direction is inspected unprompted, and walks of the list are saved.
     */
    MANY_TRANSACTIONS = 32,
};

/* A long list is not walked for each packet that only waits for its acknowledgement. */
static bool may_have_news(const struct nidsd_flow *flow)
{
    const struct nidsd_app *app = flow->app;
    return app->state.first && (app->state.open <= MANY_TRANSACTIONS || !app->is_reported ||
                                (flow->flags & (NIDSD_FLOW_PASSED | NIDSD_FLOW_APP_DONE)));
}

static void inspect(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    bool is_own = flow && !(inspection->packet->flags & NIDSD_PACKET_ICMP_ERROR);
    inspection->parser = is_own ? nidsd_worker_parser(worker, flow) : NULL;
    if (is_own && (flow->app_decided >> inspection->direction & 1)) {
        flow->app_decided &= ~(1 << inspection->direction);
        inspection->app_decided = true;
    }
    unsigned decided = flow ? flow->flags & (NIDSD_FLOW_PASSED | NIDSD_FLOW_DROPPED) : 0;
    if (decided || inspection->passed) {
        nidsd_packet_skip(inspection->packet, decided & NIDSD_FLOW_DROPPED
                                                  ? NIDSD_SKIP_FLOW_DROPPED
                                                  : NIDSD_SKIP_FLOW_PASSED);
    } else {
        nidsd_detect(worker->detector, inspection);
        if (worker->detector->alerts.length)
            nidsd_report_alerts(worker, inspection);
        if (flow && worker->detector->match.bypass)
            flow->flags |= NIDSD_FLOW_TO_BYPASS;
    }
    if (worker->hears_anomalies)
        nidsd_report_anomalies(worker, inspection);
    if (worker->detector->explainer)
        nidsd_explain_packet(worker->detector, inspection, !decided && !inspection->passed);
    if (inspection->parser && may_have_news(inspection->flow))
        nidsd_report_transactions(worker, inspection, false);
}

/* A server that has acknowledged the data in a SYN acts on it, however the handshake goes on. */
static bool is_established(const struct nidsd_flow *flow)
{
    if (flow->state != NIDSD_FLOW_NEW)
        return true;
    const struct nidsd_tcp_side *client = flow->tcp ? &flow->tcp->sides[NIDSD_TO_SERVER] : NULL;
    return client && client->acked - client->isn > 1;
}

static void make_pseudo_packet(struct nidsd_flow *flow, enum nidsd_direction direction,
                               struct nidsd_packet *packet, struct nidsd_inspection *inspection)
{
    *packet = (struct nidsd_packet){
        .tuple = flow->tuple,
        .time_ns = flow->last_ns,
        .flags = NIDSD_PACKET_PSEUDO | NIDSD_PACKET_TRANSPORT | NIDSD_PACKET_PORTS,
        .depth = flow->depth,
    };
    for (size_t side = 0; side < 2; side++) {
        packet->tuple.addresses[side] = flow->tuple.addresses[side ^ direction];
        packet->tuple.ports[side] = flow->tuple.ports[side ^ direction];
    }
    memcpy(packet->vlans, flow->vlans, sizeof(packet->vlans));
    while (packet->vlan_count < NIDSD_MAX_VLANS && packet->vlans[packet->vlan_count])
        packet->vlan_count++;
    *inspection = (struct nidsd_inspection){
        .packet = packet,
        .flow = flow,
        .direction = direction,
        .established = is_established(flow),
        .flush = true,
    };
}

static bool has_work(const struct nidsd_flow *flow, enum nidsd_direction direction)
{
    const struct nidsd_stream *stream = flow->tcp ? &flow->tcp->streams[direction] : NULL;
    if (stream && !(flow->flags & NIDSD_FLOW_ENCRYPTED) &&
        nidsd_stream_ready(stream) > stream->inspected)
        return true;
    return flow->app && (flow->app->frames[direction].length ||
                         (flow->app->state.first && (flow->app->changed >> direction & 1)));
}

/* A pseudo-packet cannot be answered, so the flow's next packets are. */
static void defer_rejects(const struct nidsd_inspection *inspection)
{
    if (inspection->packet->requests & NIDSD_REQUEST_REJECT_SOURCE)
        inspection->flow->flags |= NIDSD_FLOW_TO_REJECT << inspection->direction;
    if (inspection->packet->requests & NIDSD_REQUEST_REJECT_DESTINATION)
        inspection->flow->flags |= NIDSD_FLOW_TO_REJECT << !inspection->direction;
}

static void flush(struct nidsd_worker *worker, struct nidsd_flow *flow,
                  enum nidsd_direction direction, bool ended, unsigned packet_flags)
{
    if (ended && flow->app)
        flow->app->changed |= 1 << direction;
    if (!has_work(flow, direction))
        return;
    struct nidsd_packet packet;
    struct nidsd_inspection inspection;
    make_pseudo_packet(flow, direction, &packet, &inspection);
    packet.flags |= packet_flags;
    inspection.ended = ended;
    inspect(worker, &inspection);
    defer_rejects(&inspection);
}

void nidsd_worker_review_direction(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                   enum nidsd_direction direction, uint32_t since)
{
    struct nidsd_packet packet;
    struct nidsd_inspection inspection;
    make_pseudo_packet(flow, direction, &packet, &inspection);
    packet.flags |= NIDSD_PACKET_MID_FLOW;
    inspection.parser = nidsd_worker_parser(worker, flow);
    inspection.app_decided =
        flow->side_app_id[direction] != NIDSD_APP_UNKNOWN && !(flow->app_decided >> direction & 1);
    nidsd_detect_review(worker->detector, &inspection, since);
    if (worker->detector->alerts.length)
        nidsd_report_alerts(worker, &inspection);
    if (worker->detector->match.bypass)
        flow->flags |= NIDSD_FLOW_TO_BYPASS;
    defer_rejects(&inspection);
}

void nidsd_worker_flush_direction(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                  enum nidsd_direction direction, bool ended)
{
    flush(worker, flow, direction, ended, 0);
}

static void close_parser(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    struct nidsd_packet packet;
    struct nidsd_inspection inspection;
    make_pseudo_packet(flow, NIDSD_TO_SERVER, &packet, &inspection);
    inspection.parser = nidsd_worker_parser(worker, flow);
    if (inspection.parser)
        nidsd_report_transactions(worker, &inspection, true);
    nidsd_worker_end_parser(worker, flow);
    flow->flags |= NIDSD_FLOW_APP_DONE;
}

void nidsd_worker_stop_parsing(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    for (size_t side = 0; side < 2; side++)
        flush(worker, flow, side, true, NIDSD_PACKET_MID_FLOW);
    close_parser(worker, flow);
}

void nidsd_worker_drain(struct nidsd_worker *worker, struct nidsd_flow *flow, bool for_good)
{
    struct nidsd_packet packet;
    struct nidsd_inspection inspection;
    make_pseudo_packet(flow, NIDSD_TO_SERVER, &packet, &inspection);
    for (size_t side = 0; flow->tcp && side < 2; side++) {
        struct nidsd_stream *stream = &flow->tcp->streams[side];
        stream->acked = nidsd_max(stream->acked, stream->end);
        if (for_good)
            nidsd_stream_stop_waiting(stream);
    }
    /* Recognising the protocol may turn the flow round, so the first is looked at again. */
    for (size_t turn = 0; flow->tcp && turn < 3; turn++)
        nidsd_worker_parse_stream(worker, &inspection, turn % 2);
    for (size_t side = 0; flow->tcp && for_good && side < 2; side++)
        nidsd_worker_finish_stream(worker, &inspection, side);
    for (size_t side = 0; side < 2; side++)
        nidsd_worker_flush_direction(worker, flow, side, for_good);
    nidsd_worker_charge_parser(worker, flow);
    if (!for_good)
        return;
    close_parser(worker, flow);
    for (size_t side = 0; flow->tcp && side < 2; side++)
        nidsd_stream_release(&worker->tracker.data, &flow->tcp->streams[side]);
}

static bool starts_afresh(const struct nidsd_flow *flow, const struct nidsd_packet *packet,
                          enum nidsd_direction direction)
{
    if (!nidsd_packet_is(packet, IPPROTO_TCP) || (flow->flags & NIDSD_FLOW_DROPPED))
        return false;
    return (flow->flags & NIDSD_FLOW_LOST_TRACK) ||
           ((packet->tcp.flags & NIDSD_TCP_SYN) && nidsd_tcp_is_reuse(flow, packet, direction));
}

/* A connection that begins after a jump is a new one, whether or not the jump is to last. */
static bool has_expired(const struct nidsd_worker *worker, const struct nidsd_flow *flow,
                        const struct nidsd_packet *packet)
{
    if (worker->clock.stamp == NIDSD_STAMP_UNDECIDED && nidsd_packet_is(packet, IPPROTO_TCP))
        return (packet->tcp.flags & (NIDSD_TCP_SYN | NIDSD_TCP_ACK)) == NIDSD_TCP_SYN;
    return nidsd_flow_has_expired(&worker->flows, flow, worker->clock.steady_ns);
}

static struct nidsd_flow *find_flow(struct nidsd_worker *worker, struct nidsd_packet *packet,
                                    const struct nidsd_flow_key *key,
                                    enum nidsd_direction *direction)
{
    struct nidsd_flow *flow = nidsd_flow_find(&worker->flows, key, packet, direction);
    bool keeps_roles = false;
    if (flow && has_expired(worker, flow, packet)) {
        nidsd_worker_end_flow(worker, flow, NIDSD_FLOW_END_TIMEOUT);
    } else if (flow && starts_afresh(flow, packet, *direction)) {
        keeps_roles = flow->flags & NIDSD_FLOW_LOST_TRACK;
        worker->counters[NIDSD_COUNTER_FLOW_TCP_REUSE]++;
        nidsd_worker_end_flow(worker, flow, NIDSD_FLOW_END_REUSED);
    } else if (flow) {
        nidsd_worker_update_flow(worker, flow);
        return flow;
    }
    return nidsd_worker_start_flow(worker, packet, key, keeps_roles, direction);
}

static void count_packet(struct nidsd_flow *flow, const struct nidsd_packet *packet,
                         enum nidsd_direction direction)
{
    if (flow->packets[direction]++ == 0 && nidsd_packet_is_icmp(packet) &&
        flow->tuple.protocol == packet->tuple.protocol) {
        flow->icmp_type[direction] = packet->icmp.type;
        flow->icmp_code[direction] = packet->icmp.code;
    }
    flow->bytes[direction] += packet->bytes.length;
    if ((packet->flags & NIDSD_PACKET_REASSEMBLED) && packet->ethernet)
        flow->bytes[direction] += NIDSD_ETHERNET_SIZE + NIDSD_VLAN_SIZE * packet->vlan_count;
}

static bool lacks_handshake(const struct nidsd_flow *flow, const struct nidsd_packet *packet)
{
    uint8_t flags = packet->tcp.flags;
    return !flow->tcp && !(flow->flags & NIDSD_FLOW_PASSED) && !(flags & NIDSD_TCP_RST) &&
           (flags & (NIDSD_TCP_SYN | NIDSD_TCP_ACK)) != NIDSD_TCP_SYN;
}

/* The bytes around a segment beyond a hole, as far as a match may reach. */
static struct nidsd_slice island_of(struct nidsd_worker *worker,
                                    const struct nidsd_inspection *inspection)
{
    const struct nidsd_stream *stream = &inspection->flow->tcp->streams[inspection->direction];
    int64_t start = nidsd_stream_offset_of(stream, inspection->packet->tcp.seq);
    if (start <= (int64_t)stream->end || (inspection->flow->flags & NIDSD_FLOW_ENCRYPTED))
        return nidsd_slice_of(NULL, 0);
    uint64_t reach = nidsd_min(worker->detector->look_back, UINT16_MAX);
    uint64_t from = start - nidsd_min(start, reach);
    uint64_t to = start + inspection->packet->payload.length + reach;
    uint8_t *copy = nidsd_arena_take(&worker->scratch, to - from);
    return nidsd_slice_of(copy, copy ? nidsd_stream_copy_island(stream, start, from, to, copy) : 0);
}

/* Returns whether the flow has a connection. */
static bool track(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                  struct nidsd_tcp_step *step)
{
    struct nidsd_flow *flow = inspection->flow;
    if (lacks_handshake(flow, inspection->packet))
        nidsd_worker_except(worker, NIDSD_EXCEPTION_MIDSTREAM, inspection);
    if (inspection->packet->dropped == NIDSD_DROP_STREAM_MIDSTREAM ||
        (flow->flags & NIDSD_FLOW_TO_BYPASS))
        return false;
    nidsd_tcp_track(step);
    inspection->direction = step->direction;
    inspection->stream_events = step->events;
    inspection->refused = step->refused;
    if (inspection->packet->skipped == NIDSD_SKIP_STREAM_MEMCAP)
        nidsd_worker_except(
            worker, flow->tcp ? NIDSD_EXCEPTION_REASSEMBLY_MEMCAP : NIDSD_EXCEPTION_STREAM_MEMCAP,
            inspection);
    return flow->tcp != NULL;
}

/* An end that answers without acknowledging must not make the parser hear the two out of order. */
static void presume_peer_heard(const struct nidsd_inspection *inspection)
{
    const struct nidsd_flow *flow = inspection->flow;
    struct nidsd_stream *peer = &flow->tcp->streams[!inspection->direction];
    if (inspection->in_stream && peer->acked < peer->end &&
        (flow->app_id == NIDSD_APP_UNKNOWN || nidsd_protocols[flow->app_id]->needs_replies))
        peer->acked = peer->end;
}

static void parse_streams(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    bool was_parsed = flow->app;
    presume_peer_heard(inspection);
    /* An ACK releases the peer's data, which was sent before this packet's own. */
    nidsd_worker_parse_stream(worker, inspection, !inspection->direction);
    nidsd_worker_parse_stream(worker, inspection, inspection->direction);
    /* The answer has shown what the request was, and must not pass before rules have seen that. */
    if (worker->enforces && !was_parsed && flow->app &&
        flow->tcp->streams[!inspection->direction].parsed)
        nidsd_worker_flush_direction(worker, flow, !inspection->direction, false);
}

static void take_segment(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_tcp_step step = { &worker->tracker, flow, inspection->packet,
                                   inspection->direction };
    inspection->established = is_established(flow);
    bool was_open = flow->tcp;
    if (!track(worker, inspection, &step)) {
        inspect(worker, inspection);
        return;
    }
    enum nidsd_flow_state state = nidsd_tcp_flow_state(flow->tcp);
    if (state != flow->state)
        nidsd_flow_set_state(&worker->flows, flow, state);
    if (state == NIDSD_FLOW_ESTABLISHED && inspection->packet->payload.length)
        inspection->established = true;
    inspection->in_stream = step.in_stream;
    inspection->appended = step.appended;
    inspection->flush = flow->tcp->state > NIDSD_TCP_TIME_WAIT;

    if (worker->followed_apps && flow->app)
        nidsd_follower_take(worker, &step);
    parse_streams(worker, inspection);
    if (worker->tracker.guards && step.in_stream && !step.appended)
        inspection->island = island_of(worker, inspection);
    inspection->opens = !was_open && step.in_stream && flow->tcp->state == NIDSD_TCP_SYN_SENT &&
                        flow->app_id == NIDSD_APP_UNKNOWN;
    inspect(worker, inspection);
    if (inspection->opens && inspection->packet->dropped) {
        nidsd_tcp_free(&worker->tracker, flow);
        flow->side_app_id[inspection->direction] = NIDSD_APP_UNKNOWN;
        return;
    }
    for (size_t side = 0; inspection->flush_both && side < 2; side++)
        flush(worker, flow, side, false, NIDSD_PACKET_MID_FLOW);
    /* Before a bypass, the bytes that are pending still get their turn. */
    if ((flow->flags & (NIDSD_FLOW_TO_ENCRYPTED | NIDSD_FLOW_TO_BYPASS)) == NIDSD_FLOW_TO_ENCRYPTED)
        flow->flags |= NIDSD_FLOW_ENCRYPTED;
    /* After a lost end, no packet comes to have the last bytes inspected, or their memory freed. */
    bool rests = step.ended ||
                 (flow->tcp->state > NIDSD_TCP_ESTABLISHED && nidsd_tcp_seems_closed(flow->tcp));
    if (rests)
        nidsd_worker_drain(worker, flow, step.ended && !flow->tcp->was_reset);
    else if (flow->app && flow->app->state.open > MANY_TRANSACTIONS)
        nidsd_worker_flush_direction(worker, flow, !inspection->direction, false);
    nidsd_worker_retire_streams(worker, flow);
    if (rests)
        nidsd_worker_shrink(worker, flow);
}

static void take_datagram(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    if (flow->state == NIDSD_FLOW_NEW && flow->packets[0] && flow->packets[1] &&
        flow->tuple.protocol != IPPROTO_TCP &&
        !(inspection->packet->flags & NIDSD_PACKET_ICMP_ERROR))
        nidsd_flow_set_state(&worker->flows, flow, NIDSD_FLOW_ESTABLISHED);
    inspection->established = flow->state != NIDSD_FLOW_NEW;
    /* QUIC's parser ends at once if nothing is wanted of it, which rules must not notice. */
    if (nidsd_packet_is(inspection->packet, IPPROTO_UDP) &&
        (!(flow->flags & NIDSD_FLOW_APP_DONE) || flow->app_id == NIDSD_APP_QUIC ||
         flow->app_id == NIDSD_APP_FAILED))
        nidsd_worker_parse_datagram(worker, inspection);
    if (worker->rows.follows_flows && !flow->app &&
        nidsd_packet_is(inspection->packet, IPPROTO_UDP))
        nidsd_rows_datagram(&worker->rows, flow, inspection->packet->payload);
    inspect(worker, inspection);
}

/* Inline, both copies reach the receiver, so each needs its verdict. */
static bool is_copy_to_skip(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                            uint64_t previous_ns, uint64_t **sighting)
{
    if (worker->enforces)
        return false;
    enum nidsd_copy_kind kind = nidsd_copies_check(&worker->copies, inspection->flow,
                                                   inspection->packet, previous_ns, sighting);
    worker->counters[NIDSD_COUNTER_COPIES_INSPECTED] += kind == NIDSD_COPY_TO_INSPECT;
    return kind == NIDSD_COPY_TO_SKIP;
}

static void note_unread_payload(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    const struct nidsd_flow *flow = inspection->flow;
    nidsd_packet_skip(inspection->packet, flow->flags & NIDSD_FLOW_ENCRYPTED
                                              ? NIDSD_SKIP_ENCRYPTED
                                              : NIDSD_SKIP_APP_MEMCAP);
    /* A parser is shed between packets, so the policy waits for the flow's next one. */
    if ((flow->flags & NIDSD_FLOW_UNPARSED) && !(flow->exceptions >> NIDSD_EXCEPTION_APP_ERROR & 1))
        nidsd_worker_except(worker, NIDSD_EXCEPTION_APP_ERROR, inspection);
}

static void take_in_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_packet *packet = inspection->packet;
    uint64_t previous_ns = flow->last_ns;
    nidsd_flow_note_stamp(&worker->flows, flow, packet->time_ns);
    count_packet(flow, packet, inspection->direction);
    if (worker->rows.follows_flows)
        nidsd_rows_packet(&worker->rows, flow, packet, inspection->direction);
    if (worker->scripts_hear_counts)
        nidsd_scripts_hear_count(worker, inspection);
    if ((flow->flags & NIDSD_FLOW_DECIDED) && nidsd_worker_follow_flow(worker, inspection)) {
        if (worker->detector->explainer) {
            inspection->established = flow->state != NIDSD_FLOW_NEW;
            nidsd_explain_packet(worker->detector, inspection, false);
        }
        return;
    }
    uint64_t *sighting = NULL;
    if (nidsd_copies_may_come(&worker->copies, flow, inspection->direction) &&
        is_copy_to_skip(worker, inspection, previous_ns, &sighting)) {
        nidsd_packet_skip(packet, NIDSD_SKIP_DUPLICATE);
        return;
    }
    if ((flow->flags & (NIDSD_FLOW_ENCRYPTED | NIDSD_FLOW_UNPARSED)) && packet->payload.length)
        note_unread_payload(worker, inspection);
    if (nidsd_packet_is(packet, IPPROTO_TCP))
        take_segment(worker, inspection);
    else
        take_datagram(worker, inspection);
    if (sighting)
        nidsd_copies_review(sighting, packet);
    if (flow->flags & NIDSD_FLOW_DECIDED)
        nidsd_worker_settle_flow(worker, inspection);
}

void nidsd_worker_take_packet(struct nidsd_worker *worker, struct nidsd_packet *packet,
                              const struct nidsd_flow_key *key)
{
    struct nidsd_inspection inspection = { packet };
    inspection.flow = key->exists ? find_flow(worker, packet, key, &inspection.direction) : NULL;
    worker->detector->blocker = NULL;
    if (inspection.flow) {
        take_in_flow(worker, &inspection);
        nidsd_worker_charge_parser(worker, inspection.flow);
    } else {
        if (packet->skipped)
            nidsd_worker_judge_flowless(worker, &inspection);
        inspect(worker, &inspection);
    }
    if (nidsd_rows_want(&worker->rows, NIDSD_ROW_CONN))
        nidsd_conn_packet(&worker->rows, inspection.flow, packet, inspection.direction);
    if (worker->logs_after_packets)
        nidsd_worker_log_after_packet(worker, &inspection);
    if (packet->dropped && worker->logs_drops)
        nidsd_report_drop(worker, &inspection);
    if (nidsd_pool_is_near_cap(&worker->tracker.data))
        nidsd_worker_squeeze(worker);
    if (nidsd_pool_is_near_cap(&worker->app_pool))
        nidsd_worker_shed_parsers(worker);
}
