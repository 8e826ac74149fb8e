/* Turns what the stages found into events for the caller. */
#include "engine/worker.h"
#include "rows/makers/weird/weird.h"

const struct nidsd_decoder *nidsd_event_decoder(const struct nidsd_event *event)
{
    return &event->ruleset->decoder;
}

bool nidsd_event_is_inline(const struct nidsd_event *event)
{
    return nidsd_setting(event->ruleset->settings, NIDSD_SETTING_INLINE);
}

struct nidsd_slice nidsd_report_stream_bytes(const struct nidsd_detector *detector)
{
    const struct nidsd_stream *stream = detector->stream;
    if (detector->chunk.bytes.length)
        return nidsd_slice_after(detector->chunk.bytes, detector->chunk.history);
    return nidsd_stream_bytes(stream, stream->inspected, nidsd_stream_ready(stream));
}

void nidsd_report_alerts(struct nidsd_worker *worker, const struct nidsd_inspection *inspection)
{
    size_t count;
    const struct nidsd_alert *alerts = nidsd_detect_settle(worker->detector, &count);
    uint32_t flags = 0;
    for (const struct nidsd_alert *alert = alerts; alert < alerts + count; alert++) {
        flags |= alert->rule->flags;
        if (alert->only_logs)
            continue;
        inspection->packet->flags |= NIDSD_PACKET_ALERTED;
        if (inspection->flow)
            inspection->flow->flags |= NIDSD_FLOW_ALERTED;
        struct nidsd_event event =
            nidsd_event_about(worker, NIDSD_EVENT_ALERT, inspection, alert->tx);
        event.alert.rule = &alert->rule->info;
        event.alert.action = alert->action;
        event.alert.blocked = alert->action == NIDSD_ACTION_REJECT ||
                              (alert->action == NIDSD_ACTION_DROP && worker->enforces);
        event.alert.tx_guessed = alert->tx_guessed;
        event.alert.context = alert->context;
        event.alert.in_stream = alert->in_stream;
        event.alert.payload = alert->in_stream ? nidsd_report_stream_bytes(worker->detector)
                                               : inspection->packet->payload;
        event.alert.chunk = worker->detector->chunk.bytes;
        if (alert->has_frame) {
            const struct nidsd_protocol *protocol = inspection->parser->protocol;
            event.alert.frame = &alert->frame;
            event.alert.frame_name = alert->frame.type < protocol->frame_count
                                         ? protocol->frames[alert->frame.type]
                                         : "stream";
            event.alert.frame_bytes = alert->frame_bytes;
        }
        nidsd_emit(worker, &event);
        if (worker->scripts_hear_alerts)
            nidsd_scripts_hear_alert(worker, inspection, &event);
    }
    if ((flags & NIDSD_RULE_LOGS) || worker->logs_alert_packets)
        nidsd_worker_log_matches(worker, inspection, alerts, count);
}

void nidsd_report_drop(struct nidsd_worker *worker, const struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    const struct nidsd_rule *blocker = worker->detector->blocker;
    if (blocker && (blocker->flags & NIDSD_RULE_SILENT))
        return;
    unsigned reported = NIDSD_FLOW_DROP_REPORTED << inspection->direction;
    struct nidsd_event event = nidsd_event_about(worker, NIDSD_EVENT_DROP, inspection, NULL);
    event.packet_variables = blocker ? event.packet_variables : NULL;
    event.drop.rule = blocker ? &blocker->info : NULL;
    event.drop.is_first = !flow || !(flow->flags & reported);
    if (flow)
        flow->flags |= reported;
    nidsd_emit(worker, &event);
}

static void report_anomaly(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                           enum nidsd_anomaly_layer layer, const char *name, struct nidsd_tx *tx)
{
    struct nidsd_event event = nidsd_event_about(worker, NIDSD_EVENT_ANOMALY, inspection, tx);
    event.anomaly.layer = layer;
    event.anomaly.name = name;
    nidsd_emit(worker, &event);
}

void nidsd_report_anomalies(struct nidsd_worker *worker, const struct nidsd_inspection *inspection)
{
    const struct nidsd_packet *packet = inspection->packet;
    if (nidsd_rows_want(&worker->rows, NIDSD_ROW_WEIRD))
        nidsd_weird_packet(&worker->rows, inspection->flow, packet, inspection->stream_events,
                           inspection->detection_events);
    if (!worker->logs_anomalies)
        return;
    for (size_t i = 0; i < packet->event_count; i++)
        report_anomaly(worker, inspection, NIDSD_ANOMALY_DECODE,
                       nidsd_decode_event_name(packet->events[i]), NULL);
    for (uint64_t events = inspection->stream_events; events;)
        report_anomaly(worker, inspection, NIDSD_ANOMALY_STREAM,
                       nidsd_stream_event_name(nidsd_bit_pop(&events)), NULL);
    for (uint64_t events = inspection->detection_events; events;)
        report_anomaly(worker, inspection, NIDSD_ANOMALY_DETECTION,
                       nidsd_detection_event_names[nidsd_bit_pop(&events)], NULL);
}

static void report_tx_anomalies(struct nidsd_worker *worker,
                                const struct nidsd_inspection *inspection, struct nidsd_tx *tx)
{
    const char *const *names = inspection->parser->protocol->events;
    for (size_t word = 0; word < NIDSD_COUNT_OF(tx->events); word++) {
        uint64_t fresh = tx->events[word] & ~tx->events_logged[word];
        tx->events_logged[word] |= fresh;
        while (fresh) {
            unsigned event = 64 * word + nidsd_bit_pop(&fresh);
            if (worker->logs_anomalies)
                report_anomaly(worker, inspection, NIDSD_ANOMALY_PARSER, names[event], tx);
            if (nidsd_rows_want(&worker->rows, NIDSD_ROW_WEIRD) && !inspection->flow->app->follower)
                nidsd_weird_parser_event(&worker->rows, inspection->flow, inspection->packet,
                                         event);
        }
    }
}

/* Whether each direction has been parsed, or also inspected, up to these stages. */
static bool has_reached(const struct nidsd_tx *tx, const uint8_t stages[2], bool inspected)
{
    for (size_t side = 0; side < 2; side++) {
        bool reached =
            inspected ? tx->next_stage[side] > stages[side] : tx->stage[side] >= stages[side];
        if (!reached && !(tx->absent >> side & 1))
            return false;
    }
    return true;
}

static void report_transaction(struct nidsd_worker *worker,
                               const struct nidsd_inspection *inspection, struct nidsd_tx *tx,
                               bool done)
{
    const struct nidsd_flow *flow = inspection->flow;
    struct nidsd_parser *parser = inspection->parser;
    bool rules_first = !(flow->flags & NIDSD_FLOW_PASSED) && worker->ruleset->rules.steers_logs;
    if (worker->hears_anomalies)
        report_tx_anomalies(worker, inspection, tx);
    bool tells_rows = parser->wanted.rows && (done || !flow->app->rows_are_current);
    if (tells_rows)
        nidsd_rows_progress(&worker->rows, inspection->flow, parser, tx);
    if (tx->files && (worker->logs_files || worker->file_wishes.stores || tells_rows))
        nidsd_report_files(worker, inspection, tx, done);
    if (worker->logs_app[flow->app_id] && !tx->logged && !tx->hidden &&
        (done || (!tx->logs_late && has_reached(tx, parser->protocol->log_stage, rules_first)))) {
        struct nidsd_event event =
            nidsd_event_about(worker, NIDSD_EVENT_TRANSACTION, inspection, tx);
        tx->logged = true;
        nidsd_emit(worker, &event);
    }
    if (parser->wanted.rows && (done || (!tx->heard && !tx->logs_late &&
                                         has_reached(tx, parser->protocol->log_stage, false))))
        nidsd_rows_transaction(&worker->rows, inspection->flow, parser, tx, done);
    if ((worker->scripted_apps >> flow->app_id & 1) && !tx->scripted &&
        (done || (!tx->logs_late && has_reached(tx, parser->protocol->log_stage, false))))
        nidsd_scripts_hear_transaction(worker, inspection, tx);
}

void nidsd_report_transactions(struct nidsd_worker *worker,
                               const struct nidsd_inspection *inspection, bool all)
{
    const struct nidsd_flow *flow = inspection->flow;
    struct nidsd_parser *parser = inspection->parser;
    bool inspects = !(flow->flags & NIDSD_FLOW_PASSED);
    bool no_more =
        all || ((flow->flags & NIDSD_FLOW_APP_DONE) && !(inspects && flow->app->changed));
    const struct nidsd_arena_block *mark = worker->scratch.blocks;
    struct nidsd_tx *before = NULL;
    for (struct nidsd_tx *tx = parser->app->first, *next; tx; tx = next) {
        next = tx->next;
        bool done = no_more || has_reached(tx, parser->protocol->done_stage, inspects);
        report_transaction(worker, inspection, tx, done);
        if (done)
            nidsd_app_free_tx(parser, before);
        else
            before = tx;
        if (next && worker->scratch.blocks != mark)
            nidsd_arena_rewind(&worker->scratch, mark);
    }
    flow->app->is_reported = true;
    if (parser->wanted.rows)
        flow->app->rows_are_current = !flow->app->changed;
}

static void report_weird_events(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                struct nidsd_tx *tx)
{
    if (!memcmp(tx->events, tx->events_logged, sizeof(tx->events)))
        return;
    const struct nidsd_packet packet = { .tuple = flow->tuple, .time_ns = flow->last_ns };
    for (size_t word = 0; word < NIDSD_COUNT_OF(tx->events); word++) {
        uint64_t fresh = tx->events[word] & ~tx->events_logged[word];
        tx->events_logged[word] |= fresh;
        while (fresh)
            nidsd_weird_parser_event(&worker->rows, flow, &packet,
                                     64 * word + nidsd_bit_pop(&fresh));
    }
}

void nidsd_report_rows_alone(struct nidsd_worker *worker, struct nidsd_flow *flow,
                             struct nidsd_parser *parser, bool all)
{
    const struct nidsd_arena_block *mark = worker->scratch.blocks;
    struct nidsd_tx *before = NULL;
    for (struct nidsd_tx *tx = parser->app->first, *next; tx; tx = next) {
        next = tx->next;
        if (nidsd_rows_want(&worker->rows, NIDSD_ROW_WEIRD))
            report_weird_events(worker, flow, tx);
        bool done = all || has_reached(tx, parser->protocol->done_stage, false);
        nidsd_rows_progress(&worker->rows, flow, parser, tx);
        for (size_t direction = 0; tx->files && direction < 2; direction++) {
            if (done)
                nidsd_files_end(parser, tx, direction);
            nidsd_report_files_to_rows(worker, flow, parser, tx, direction, UINT32_MAX);
        }
        if (done ||
            (!tx->heard && !tx->logs_late && has_reached(tx, parser->protocol->log_stage, false)))
            nidsd_rows_transaction(&worker->rows, flow, parser, tx, done);
        if (done)
            nidsd_app_free_tx(parser, before);
        else
            before = tx;
        nidsd_arena_rewind(&worker->scratch, mark);
    }
}

void nidsd_report_flow(struct nidsd_worker *worker, const struct nidsd_flow *flow,
                       enum nidsd_flow_end reason)
{
    nidsd_emit(worker, &(struct nidsd_event){
                           .type = NIDSD_EVENT_FLOW,
                           .time_ns = nidsd_max(worker->clock.now_ns, flow->last_ns),
                           .ruleset = worker->ruleset,
                           .flow = flow,
                           .flow_end = reason,
                       });
}
