/* Gives a flow its parser, and feeds that with datagrams or with the ready stream. */
#include "engine/worker.h"

static bool has_listeners(const struct nidsd_worker *worker, enum nidsd_app_id app)
{
    return worker->rows.listeners[app] | (worker->scripted_apps >> app & 1);
}

static inline struct nidsd_parser *point_parser(struct nidsd_worker *worker,
                                                struct nidsd_flow *flow)
{
    struct nidsd_parser *parser = &worker->parser;
    parser->protocol = nidsd_protocols[flow->app_id];
    parser->local = worker->locals[flow->app_id];
    parser->flow = flow;
    parser->app = &flow->app->state;
    parser->wanted = worker->ruleset->plan->wanted[flow->app_id];
    parser->wanted.log = worker->logs_app[flow->app_id];
    parser->wanted.files = worker->file_needs[flow->app_id];
    /* QUIC is parsed only if something is wanted of it, and a flow's record would show that. */
    if (worker->hears_anomalies && (worker->logs_anomalies || flow->app_id != NIDSD_APP_QUIC)) {
        parser->wanted.events[0] = parser->wanted.events[1] = UINT64_MAX;
        parser->wanted.events_for_rows = !worker->logs_anomalies;
        parser->ruled_events = worker->ruleset->plan->wanted[flow->app_id].events;
    }
    return parser;
}

struct nidsd_parser *nidsd_worker_parser(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    if (!flow->app)
        return NULL;
    struct nidsd_parser *parser = point_parser(worker, flow);
    return has_listeners(worker, flow->app_id) ? nidsd_worker_serve_listeners(worker) : parser;
}

/* While it parses, a protocol sees only the fields that this flow's rules want. */
static struct nidsd_parser *begin_call(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                       enum nidsd_direction direction, uint64_t offset)
{
    struct nidsd_parser *parser = point_parser(worker, flow);
    bool passed = flow->flags & NIDSD_FLOW_PASSED;
    for (size_t side = 0; side < 2; side++)
        parser->wanted.fields[side] = passed ? 0 : flow->app->wanted_fields[side];
    parser->wanted.frames = passed ? 0 : parser->wanted.frames;
    parser->direction = direction;
    parser->offset = offset;
    parser->requests = 0;
    parser->message_end = 0;
    parser->variant = NIDSD_APP_UNKNOWN;
    parser->frames = &flow->app->frames[direction];
    flow->app->changed = 3;
    flow->app->is_reported = flow->app->rows_are_current = false;
    return has_listeners(worker, flow->app_id) ? nidsd_worker_serve_listeners(worker) : parser;
}

static bool is_parsed(const struct nidsd_worker *worker, const struct nidsd_flow *flow,
                      enum nidsd_app_id id)
{
    return worker->ruleset->apps.modes[id][!flow->tcp] == NIDSD_APP_PARSED;
}

void nidsd_worker_note_wanted(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    for (size_t side = 0; side < 2; side++) {
        const struct nidsd_profile *profile = nidsd_detect_profile(worker->detector, flow, side);
        flow->app->wanted_fields[side] = profile ? profile->wanted_fields : UINT64_MAX;
        flow->app->keeps_message |= (profile && profile->mixes_stream_and_body) << side;
    }
}

static void become_variant(struct nidsd_worker *worker, struct nidsd_flow *flow,
                           enum nidsd_app_id id)
{
    if (id == flow->app_id || !is_parsed(worker, flow, id))
        return;
    flow->earlier_app_id = flow->app_id;
    flow->app_id = flow->side_app_id[0] = flow->side_app_id[1] = id;
    /* Hits were kept only for the rules of the protocol that it was. */
    for (size_t side = 0; flow->tcp && side < 2; side++)
        nidsd_stream_rescan(&flow->tcp->streams[side], flow->tcp->streams[side].inspected);
    nidsd_count_app(worker, flow, NIDSD_APP_FLOWS, 1);
    nidsd_worker_note_wanted(worker, flow);
}

static void end_call(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    const struct nidsd_parser *parser = &worker->parser;
    struct nidsd_flow *flow = inspection->flow;
    unsigned requests = parser->requests;
    uint64_t fresh = flow->app->state.next_id - flow->app->counted_txs;
    flow->app->counted_txs += fresh;
    fresh = requests & NIDSD_PARSER_UNCOUNTED ? 0 : fresh;
    flow->tx_count += fresh;
    nidsd_count_app(worker, flow, NIDSD_APP_TRANSACTIONS, fresh);
    if (parser->variant)
        become_variant(worker, flow, parser->variant);
    if (!requests)
        return;
    if (flow->tcp) {
        struct nidsd_stream *stream = &flow->tcp->streams[parser->direction];
        if (requests & NIDSD_PARSER_MESSAGE_END) {
            stream->released = true;
            flow->app->message_end[parser->direction] =
                parser->message_end ? parser->message_end : stream->parsed;
        }
        flow->tcp->streams[!parser->direction].released |=
            !!(requests & NIDSD_PARSER_PEER_MESSAGE_END);
    }
    inspection->flush_both |= !!(requests & NIDSD_PARSER_FLUSH);
    flow->flags |= requests & NIDSD_PARSER_ENCRYPTED ? NIDSD_FLOW_TO_ENCRYPTED : 0;
    flow->flags |= requests & NIDSD_PARSER_BYPASS ? NIDSD_FLOW_TO_BYPASS : 0;
    flow->flags |= requests & (NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED) ? NIDSD_FLOW_APP_DONE : 0;
    nidsd_count_app(worker, flow, NIDSD_APP_PARSER_ERRORS, !!(requests & NIDSD_PARSER_FAILED));
    if (requests & NIDSD_PARSER_NO_MEMORY) {
        nidsd_count_app(worker, flow, NIDSD_APP_MEMORY_ERRORS, 1);
        nidsd_packet_skip(inspection->packet, NIDSD_SKIP_APP_MEMCAP);
        flow->flags |= flow->flags & NIDSD_FLOW_APP_DONE ? NIDSD_FLOW_UNPARSED : 0;
    }
    if (requests & (NIDSD_PARSER_FAILED | NIDSD_PARSER_NO_MEMORY))
        nidsd_worker_except(worker, NIDSD_EXCEPTION_APP_ERROR, inspection);
}

static void mark_stream_frames(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    for (size_t side = 0; side < 2; side++) {
        uint64_t start = flow->tcp->streams[side].parsed;
        struct nidsd_parser *parser = begin_call(worker, flow, side, start);
        nidsd_frame_mark(parser, parser->protocol->frame_count, start, NIDSD_FRAME_OPEN, NULL);
    }
}

void nidsd_worker_adopt_app(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                            enum nidsd_app_id id)
{
    struct nidsd_flow *flow = inspection->flow;
    flow->app_id = id;
    nidsd_count_app(worker, flow, NIDSD_APP_FLOWS, 1);
    if (flow->expects_tls && id != NIDSD_APP_TLS)
        inspection->detection_events |=
            1 << NIDSD_DETECTION_NO_TLS | 1 << NIDSD_DETECTION_UNEXPECTED;
    if (is_parsed(worker, flow, id)) {
        flow->app = nidsd_app_new(&worker->app_pool, nidsd_protocols[id]);
        nidsd_count_app(worker, flow, NIDSD_APP_MEMORY_ERRORS, !flow->app);
        if (!flow->app) {
            flow->flags |= NIDSD_FLOW_UNPARSED;
            nidsd_packet_skip(inspection->packet, NIDSD_SKIP_APP_MEMCAP);
            nidsd_worker_except(worker, NIDSD_EXCEPTION_APP_ERROR, inspection);
        }
    }
    if (!flow->app) {
        flow->flags |= NIDSD_FLOW_APP_DONE;
        return;
    }
    nidsd_worker_note_wanted(worker, flow);
    if (worker->file_wishes.stores_all && nidsd_protocol_has_files(nidsd_protocols[id]))
        flow->app->state.to_store = 3;
    for (size_t side = 0; side < 2; side++) {
        flow->app->began[side] = flow->tcp ? flow->tcp->streams[side].parsed : 0;
        flow->app->message_start[side] = flow->app->message_end[side] = flow->app->began[side];
    }
    if (flow->tcp && worker->ruleset->plan->wanted[id].frames)
        mark_stream_frames(worker, flow);
}

void nidsd_worker_parse_datagram(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_slice payload = inspection->packet->payload;
    if (payload.length == 0)
        return;
    if (flow->app_id < NIDSD_APP_FIRST || !flow->side_app_id[inspection->direction])
        nidsd_worker_recognise_datagram(worker, inspection);
    if (!flow->app || (flow->flags & NIDSD_FLOW_APP_DONE))
        return;
    struct nidsd_parser *parser = begin_call(worker, flow, inspection->direction, 0);
    parser->protocol->parse(parser, payload);
    end_call(worker, inspection);
    if ((flow->flags & NIDSD_FLOW_APP_DONE) && !flow->app->state.first && !parser->frames->length)
        nidsd_worker_end_parser(worker, flow);
}

static void adopt_heir(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                       enum nidsd_app_id id, struct nidsd_slice bequest)
{
    struct nidsd_flow *flow = inspection->flow;
    flow->side_app_id[0] = flow->side_app_id[1] = id;
    flow->app_decided = 3;
    nidsd_worker_adopt_app(worker, inspection, id);
    if (!flow->app || !nidsd_protocols[id]->inherit)
        return;
    uint64_t offset = flow->tcp->streams[NIDSD_TO_SERVER].parsed;
    nidsd_protocols[id]->inherit(begin_call(worker, flow, NIDSD_TO_SERVER, offset), bequest);
    end_call(worker, inspection);
}

/* The flow goes on in another protocol, as after CONNECT. */
static void hand_over(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_parser *parser = &worker->parser;
    struct nidsd_bytes bequest = { 0 };
    enum nidsd_app_id heir = NIDSD_APP_UNKNOWN;
    if (parser->protocol->bequeath)
        heir = parser->protocol->bequeath(parser, &bequest);
    if (heir && worker->ruleset->apps.modes[heir][0] == NIDSD_APP_OFF) {
        flow->flags |= NIDSD_FLOW_APP_DONE; /* the flow keeps the name that it has */
        nidsd_bytes_release(parser->pool, &bequest);
        return;
    }
    for (size_t side = 0; side < 2; side++) {
        /* The bytes of the next protocol are left for a chunk of their own. */
        struct nidsd_stream *stream = &flow->tcp->streams[side];
        uint64_t acked = stream->acked;
        stream->acked = stream->parsed;
        nidsd_worker_flush_direction(worker, flow, side, true);
        stream->acked = acked;
        stream->offered = stream->parsed;
        nidsd_stream_rescan(stream, stream->parsed);
        flow->side_app_id[side] = NIDSD_APP_UNKNOWN;
    }
    inspection->parser = nidsd_worker_parser(worker, flow);
    nidsd_report_transactions(worker, inspection, true);
    nidsd_worker_end_parser(worker, flow);
    flow->earlier_app_id = flow->app_id;
    flow->app_id = NIDSD_APP_UNKNOWN;
    if (heir && is_parsed(worker, flow, heir))
        adopt_heir(worker, inspection, heir, nidsd_bytes_slice(&bequest));
    nidsd_bytes_release(parser->pool, &bequest);
}

/* Returns whether the parser handed the flow over. */
static bool feed(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                 enum nidsd_direction direction)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_stream *stream = &flow->tcp->streams[direction];
    uint64_t ready = nidsd_stream_ready(stream);
    if (!flow->app || (flow->flags & NIDSD_FLOW_APP_DONE) || stream->finished ||
        ready == stream->parsed)
        return false;
    struct nidsd_parser *parser = begin_call(worker, flow, direction, stream->parsed);
    stream->offered = ready;
    stream->parsed +=
        parser->protocol->parse(parser, nidsd_stream_bytes(stream, stream->parsed, ready));
    end_call(worker, inspection);
    if (!(parser->requests & NIDSD_PARSER_HAND_OVER))
        return false;
    flow->expects_tls = parser->requests & NIDSD_PARSER_EXPECT_TLS;
    const struct nidsd_stream *streams = flow->tcp->streams;
    bool was_probed = !flow->tcp->has_parent || flow->earlier_app_id;
    if (was_probed && streams[0].parsed == flow->app->began[0] &&
        streams[1].parsed == flow->app->began[1]) {
        flow->flags |= NIDSD_FLOW_APP_DONE; /* the same bytes would only find the same parser */
        return false;
    }
    hand_over(worker, inspection);
    return true;
}

static enum nidsd_direction deliver(struct nidsd_worker *worker,
                                    struct nidsd_inspection *inspection,
                                    enum nidsd_direction direction)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_stream *streams = flow->tcp->streams;
    while (streams[direction].offered < nidsd_stream_ready(&streams[direction])) {
        streams[direction].offered = nidsd_stream_ready(&streams[direction]);
        bool was_unknown = flow->app_id == NIDSD_APP_UNKNOWN;
        if (was_unknown || (flow->app_id != NIDSD_APP_FAILED && !flow->side_app_id[direction]))
            direction = nidsd_worker_recognise_stream(worker, inspection, direction);
        /* What the peer sent before anything was recognised comes first. */
        if (was_unknown && streams[!direction].offered)
            feed(worker, inspection, !direction);
        /* With no parser to say where a message ends, each delivery is taken for one. */
        if (!flow->app && flow->app_id >= NIDSD_APP_FIRST)
            streams[direction].released = true;
        if (feed(worker, inspection, direction) &&
            streams[direction].parsed == streams[direction].end)
            break;
    }
    return direction;
}

static void cross_gap(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                      enum nidsd_direction direction, uint64_t length)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_stream *stream = &flow->tcp->streams[direction];
    worker->counters[NIDSD_COUNTER_TCP_GAPS]++;
    flow->tcp->sides[direction].flags |= NIDSD_SIDE_GAP;
    inspection->stream_events |= 1ULL << NIDSD_STREAM_REASSEMBLY_SEQ_GAP;
    if (flow->app && !(flow->flags & NIDSD_FLOW_APP_DONE) && !stream->finished) {
        struct nidsd_parser *parser = begin_call(worker, flow, direction, stream->parsed);
        if (parser->protocol->gap)
            parser->protocol->gap(parser, nidsd_stream_bytes(stream, stream->parsed, stream->end),
                                  length);
        else
            parser->requests = NIDSD_PARSER_DONE;
        nidsd_count_app(worker, flow, NIDSD_APP_GAP_ERRORS, !parser->protocol->gap);
        if (!parser->protocol->gap)
            nidsd_worker_except(worker, NIDSD_EXCEPTION_APP_ERROR, inspection);
        end_call(worker, inspection);
    }
    nidsd_worker_flush_direction(worker, flow, direction, false);
    if (!nidsd_stream_skip_gap(&worker->tracker.data, stream)) {
        worker->counters[NIDSD_COUNTER_TCP_SEGMENT_MEMCAP]++;
        nidsd_packet_skip(inspection->packet, NIDSD_SKIP_STREAM_MEMCAP);
    }
    if (worker->tracker.inline_mode)
        stream->acked = nidsd_max(stream->acked, stream->end);
    if (direction == inspection->direction)
        inspection->appended = false;
    if (flow->app_id == NIDSD_APP_UNKNOWN)
        flow->side_app_id[direction] = NIDSD_APP_UNKNOWN;
}

/* An ACK can overtake its data on the way to the sensor, so a hole waits for the next one. */
static uint64_t gap_to_cross(const struct nidsd_worker *worker,
                             const struct nidsd_inspection *inspection,
                             enum nidsd_direction direction)
{
    const struct nidsd_tcp *tcp = inspection->flow->tcp;
    const struct nidsd_stream *stream = &tcp->streams[direction];
    if (stream->islands.length == 0)
        return 0;
    bool waits = direction == inspection->direction && !worker->tracker.inline_mode &&
                 !tcp->one_sided && !(inspection->packet->flags & NIDSD_PACKET_PSEUDO) &&
                 !nidsd_stream_is_crowded(stream);
    return waits ? 0 : nidsd_stream_gap(stream);
}

/* Where ACKs are waited for, a FIN counts once it has one: the host may never get it. */
static bool has_ended(const struct nidsd_worker *worker, const struct nidsd_tcp *tcp,
                      enum nidsd_direction direction)
{
    const struct nidsd_stream *stream = &tcp->streams[direction];
    const struct nidsd_tcp_side *side = &tcp->sides[direction];
    if (stream->closed)
        return stream->islands.length == 0;
    return (side->flags & NIDSD_SIDE_FIN) && stream->end_seq + 1 == side->next_seq &&
           (nidsd_tcp_fin_is_acked(side) || worker->tracker.inline_mode || tcp->one_sided);
}

void nidsd_worker_parse_stream(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                               enum nidsd_direction direction)
{
    const struct nidsd_tcp *tcp = inspection->flow->tcp;
    for (;;) {
        direction = deliver(worker, inspection, direction);
        uint64_t gap = gap_to_cross(worker, inspection, direction);
        if (!gap)
            break;
        cross_gap(worker, inspection, direction, gap);
    }
    const struct nidsd_stream *stream = &tcp->streams[direction];
    if (has_ended(worker, tcp, direction) && !stream->finished && stream->offered == stream->end)
        nidsd_worker_finish_stream(worker, inspection, direction);
}

void nidsd_worker_finish_stream(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                                enum nidsd_direction direction)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_stream *stream = &flow->tcp->streams[direction];
    if (stream->finished)
        return;
    if (flow->app_id == NIDSD_APP_UNKNOWN && stream->parsed < stream->end &&
        !nidsd_worker_adopt_if_expected(worker, inspection, direction))
        return;
    stream->finished = true;
    if (!flow->app || (flow->flags & NIDSD_FLOW_APP_DONE))
        return;
    struct nidsd_parser *parser = begin_call(worker, flow, direction, stream->parsed);
    if (parser->protocol->finish)
        parser->protocol->finish(parser, nidsd_stream_bytes(stream, stream->parsed, stream->end));
    stream->parsed = stream->end;
    end_call(worker, inspection);
}
