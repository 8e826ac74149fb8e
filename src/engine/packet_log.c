/* Which packets are logged: those that rules ask for, and those that a tag covers. */
#include "engine/recorder/recorder.h"
#include "engine/worker.h"
#include "ruleset/sequel.h"

static void report(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                   const struct nidsd_frame *frame, struct nidsd_slice ip)
{
    worker->counters[NIDSD_COUNTER_PACKETS_LOGGED]++;
    if (!worker->callback)
        return;
    worker->callback(worker->user, &(struct nidsd_event){
                                       .type = NIDSD_EVENT_PACKET,
                                       .time_ns = frame->time_ns,
                                       .ruleset = worker->ruleset,
                                       .packet = inspection->packet,
                                       .flow = inspection->flow,
                                       .direction = inspection->direction,
                                       .logged = { frame, ip },
                                   });
}

/* An IP packet that was not on the wire in one piece. */
static void report_made(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                        struct nidsd_slice ip)
{
    struct nidsd_frame frame = {
        .data = ip.data,
        .captured = ip.length,
        .length = ip.length,
        .time_ns = inspection->packet->time_ns,
        .link_type = NIDSD_LINK_RAW,
    };
    report(worker, inspection, &frame, ip);
}

/* What a tunnel carries is logged with the tunnel. */
static const struct nidsd_packet *outermost(const struct nidsd_packet *packet)
{
    while (packet->parent && !(packet->flags & NIDSD_PACKET_REASSEMBLED))
        packet = packet->parent;
    return packet;
}

static const struct nidsd_frame **last_logged(struct nidsd_worker *worker,
                                              const struct nidsd_packet *outer)
{
    return outer->flags & NIDSD_PACKET_REASSEMBLED ? &worker->logged_datagram
                                                   : &worker->logged_frame;
}

static void log_packet(struct nidsd_worker *worker, const struct nidsd_inspection *inspection)
{
    const struct nidsd_packet *outer = outermost(inspection->packet);
    const struct nidsd_frame **last = last_logged(worker, outer);
    if (!outer->frame || *last == outer->frame)
        return;
    *last = outer->frame;
    if (outer->flags & NIDSD_PACKET_REASSEMBLED) {
        report_made(worker, inspection, outer->bytes);
        return;
    }
    struct nidsd_slice ip = { 0 };
    if (outer->tuple.ip_version && outer->ip_header.length)
        ip = nidsd_slice_after(outer->bytes, outer->ip_header.data - outer->bytes.data);
    report(worker, inspection, outer->frame, ip);
}

static void log_stream(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                       struct nidsd_slice bytes)
{
    const struct nidsd_stream *stream = &inspection->flow->tcp->streams[inspection->direction];
    const struct nidsd_stream *peer = &inspection->flow->tcp->streams[!inspection->direction];
    uint32_t seq = stream->end_seq - (stream->end - nidsd_stream_ready(stream)) - bytes.length;
    uint8_t *space = nidsd_arena_take(&worker->scratch, NIDSD_SEGMENT_HEADERS + bytes.length);
    if (!space) {
        worker->counters[NIDSD_COUNTER_STATE_MEMCAP]++;
        return;
    }
    while (bytes.length) {
        struct nidsd_slice part = nidsd_slice_first(bytes, NIDSD_SEGMENT_BYTES);
        report_made(worker, inspection,
                    nidsd_build_segment(inspection->packet, seq, peer->end_seq, part, space));
        seq += part.length;
        bytes = nidsd_slice_after(bytes, part.length);
    }
}

/* A passive sensor inspects a stream's bytes on a later packet than those that brought them. */
static bool came_earlier(const struct nidsd_worker *worker, const struct nidsd_packet *packet,
                         struct nidsd_slice stream)
{
    if (stream.length == 0 || (worker->detector->inline_mode && packet->payload.length))
        return false;
    return !nidsd_slice_equal(stream, packet->payload);
}

void nidsd_worker_wish_for_segments(struct nidsd_worker *worker)
{
    worker->keeps_parsed = worker->keeps_more = true;
}

struct nidsd_slice nidsd_alert_segment(const struct nidsd_event *event, uint8_t *space)
{
    if (!event->alert.in_stream || !event->flow || !event->flow->tcp)
        return nidsd_slice_of(NULL, 0);
    const struct nidsd_stream *stream = &event->flow->tcp->streams[event->direction];
    const struct nidsd_stream *peer = &event->flow->tcp->streams[!event->direction];
    bool was_parsed = (event->tx && !event->alert.tx_guessed) || event->alert.frame;
    uint64_t to = nidsd_stream_ready(stream);
    struct nidsd_slice bytes = event->alert.chunk;
    if (was_parsed || bytes.length == 0)
        bytes = nidsd_stream_bytes(stream, 0, to);
    bytes = nidsd_slice_after(bytes, bytes.length - nidsd_min(bytes.length, NIDSD_SEGMENT_BYTES));
    if (bytes.length == 0 || nidsd_slice_equal(bytes, event->packet->payload))
        return nidsd_slice_of(NULL, 0);
    uint32_t seq = stream->end_seq - (stream->end - to) - bytes.length;
    return nidsd_build_segment(event->packet, seq, peer->end_seq, bytes, space);
}

static void wake_rules(const struct nidsd_rules *rules, uint32_t number, uint64_t time_ns)
{
    for (size_t i = 0; i < rules->sequels.count; i++) {
        struct nidsd_sequel *sleeper = rules->sequels.items[i];
        if (sleeper->activated_by != number)
            continue;
        if (!sleeper->matches_left)
            sleeper->woken_ns = time_ns;
        sleeper->matches_left = sleeper->count;
    }
}

static void start_sequel(struct nidsd_worker *worker, const struct nidsd_sequel *sequel,
                         const struct nidsd_inspection *inspection)
{
    struct nidsd_packet *packet = inspection->packet;
    uint64_t now = nidsd_packet_time(&worker->clock, packet, inspection->flow);
    if (sequel->activates)
        wake_rules(&worker->ruleset->rules, sequel->activates, now);
    if (!worker->logs_packets || !packet->tuple.ip_version)
        return;
    for (size_t i = 0; i < sequel->tag_count; i++) {
        if (!nidsd_tags_start(worker->ruleset->tags, &sequel->tags[i], packet, now))
            worker->counters[NIDSD_COUNTER_TAGS_EVICTED]++;
        worker->tags_live = worker->logs_after_packets = true;
        packet->flags |= NIDSD_PACKET_TAGGED;
    }
    if (worker->recorder && sequel->tag_count && inspection->flow)
        nidsd_recorder_tag_flow(worker->recorder, inspection->flow);
}

void nidsd_worker_log_matches(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection,
                              const struct nidsd_alert *alerts, size_t count)
{
    bool in_stream = false;
    bool in_packet = false;
    for (const struct nidsd_alert *alert = alerts; count--; alert++) {
        if (!(alert->rule->flags & NIDSD_RULE_LOGS) && !worker->logs_alert_packets)
            continue;
        in_stream |= alert->in_stream;
        in_packet |= !alert->in_stream;
        if (alert->rule->sequel)
            start_sequel(worker, nidsd_rules_sequel(&worker->ruleset->rules, alert->rule),
                         inspection);
    }
    if (!worker->logs_packets)
        return;
    struct nidsd_slice stream = { 0 };
    if (in_stream && worker->detector->stream)
        stream = nidsd_report_stream_bytes(worker->detector);
    if (came_earlier(worker, inspection->packet, stream))
        log_stream(worker, inspection, stream);
    else
        in_packet |= in_stream;
    if (in_packet)
        log_packet(worker, inspection);
}

static void log_tagged(struct nidsd_worker *worker, const struct nidsd_inspection *inspection)
{
    struct nidsd_packet *packet = inspection->packet;
    const struct nidsd_packet *outer = outermost(packet);
    if (*last_logged(worker, outer) == outer->frame) {
        if (worker->recorder &&
            nidsd_tags_cover(worker->ruleset->tags, packet, worker->clock.now_ns))
            packet->flags |= NIDSD_PACKET_TAGGED;
    } else if (nidsd_tags_take(worker->ruleset->tags, packet, worker->clock.now_ns)) {
        packet->flags |= NIDSD_PACKET_TAGGED;
        log_packet(worker, inspection);
    }
}

void nidsd_worker_wish_for_sniffing(struct nidsd_worker *worker)
{
    worker->sniffs = true;
}

void nidsd_worker_log_after_packet(struct nidsd_worker *worker,
                                   const struct nidsd_inspection *inspection)
{
    const struct nidsd_packet *packet = inspection->packet;
    if (worker->tags_live && packet->tuple.ip_version)
        log_tagged(worker, inspection);
    if (worker->recorder)
        nidsd_recorder_take(worker->recorder, packet, inspection->flow);
    if (worker->sniffs && nidsd_packet_is_frame(packet))
        nidsd_emit(worker, &(struct nidsd_event){
                               .type = NIDSD_EVENT_PACKET,
                               .time_ns = packet->time_ns,
                               .ruleset = worker->ruleset,
                               .logged = { .frame = packet->frame, .audience = NIDSD_FOR_SNIFFER },
                           });
}
