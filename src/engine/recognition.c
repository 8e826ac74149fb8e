/* Finds out from its first bytes which protocol a flow speaks, and which end is the client. */
#include "engine/worker.h"

/* Bytes that one direction may send, unrecognised, while the other has not shown what it is. */
enum {
    MAX_UNRECOGNISED = 32 << 10
};

static void turn_round(struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    nidsd_flow_reverse(flow);
    inspection->direction = !inspection->direction;
    if (!flow->tcp)
        return;
    nidsd_tcp_reverse(flow->tcp);
    for (size_t side = 0; side < 2; side++)
        nidsd_stream_rescan(&flow->tcp->streams[side], 0); /* for this direction's rules */
}

static void note_second_opinion(struct nidsd_inspection *inspection, enum nidsd_app_id id)
{
    bool is_foreseen = id == NIDSD_APP_FAILED && inspection->flow->tcp->has_parent;
    if (id != inspection->flow->app_id && !is_foreseen)
        inspection->detection_events |= 1 << (id == NIDSD_APP_FAILED ? NIDSD_DETECTION_ONE_DIRECTION
                                                                     : NIDSD_DETECTION_MISMATCH);
}

/* Looks at a direction's first bytes. Returns that direction, which turning the flow changes. */
static enum nidsd_direction recognise(struct nidsd_worker *worker,
                                      struct nidsd_inspection *inspection,
                                      enum nidsd_direction direction, struct nidsd_slice data)
{
    struct nidsd_flow *flow = inspection->flow;
    bool backwards = false;
    enum nidsd_app_id id =
        nidsd_app_identify(&worker->ruleset->apps, flow, direction, data, &backwards);
    flow->side_app_id[direction] = id;
    if (id == NIDSD_APP_UNKNOWN)
        return direction;
    flow->app_decided |= 1 << direction;
    if (flow->app_id >= NIDSD_APP_FIRST) {
        if (flow->app && flow->tcp)
            note_second_opinion(inspection, id);
        flow->side_app_id[direction] = id == NIDSD_APP_FAILED ? flow->app_id : id;
        return direction;
    }
    if (id == NIDSD_APP_FAILED) {
        if (flow->side_app_id[!direction] == NIDSD_APP_FAILED)
            nidsd_worker_adopt_app(worker, inspection, NIDSD_APP_FAILED);
        return direction;
    }
    if (flow->side_app_id[!direction] == NIDSD_APP_FAILED) {
        flow->side_app_id[!direction] = id;
        if (flow->tcp && nidsd_protocol_is_parsed(nidsd_protocols[id]))
            inspection->detection_events |= 1 << NIDSD_DETECTION_ONE_DIRECTION;
    }
    if (backwards && flow->tcp && flow->tcp->roles_known) {
        inspection->detection_events |= 1 << NIDSD_DETECTION_WRONG_DIRECTION;
    } else if (backwards) {
        turn_round(inspection);
        direction = !direction;
    }
    nidsd_worker_adopt_app(worker, inspection, id);
    return direction;
}

static void recognise_late(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    const struct nidsd_app_config *apps = &worker->ruleset->apps;
    struct nidsd_slice payload = inspection->packet->payload;
    bool backwards;
    if (!nidsd_app_probes_each_datagram(apps, flow) ||
        (flow->flags & (NIDSD_FLOW_PASSED | NIDSD_FLOW_DECIDED)))
        return;
    /* Rules hear of a failure only once, so it must not reach recognise() again. */
    if (nidsd_app_identify(apps, flow, inspection->direction, payload, &backwards) ==
        NIDSD_APP_FAILED)
        return;
    flow->flags &= ~NIDSD_FLOW_APP_DONE;
    recognise(worker, inspection, inspection->direction, payload);
}

void nidsd_worker_recognise_datagram(struct nidsd_worker *worker,
                                     struct nidsd_inspection *inspection)
{
    if (inspection->flow->side_app_id[inspection->direction] == NIDSD_APP_UNKNOWN)
        recognise(worker, inspection, inspection->direction, inspection->packet->payload);
    else
        recognise_late(worker, inspection);
}

bool nidsd_worker_adopt_if_expected(struct nidsd_worker *worker,
                                    struct nidsd_inspection *inspection,
                                    enum nidsd_direction direction)
{
    struct nidsd_flow *flow = inspection->flow;
    struct nidsd_tcp *tcp = flow->tcp;
    if (flow->earlier_app_id || tcp->state < NIDSD_TCP_ESTABLISHED)
        return false;
    enum nidsd_app_id id = nidsd_expectation_claim(worker->ruleset->expectations, flow,
                                                   tcp->roles_known, &tcp->parent_id);
    if (id == NIDSD_APP_UNKNOWN || worker->ruleset->apps.modes[id][0] == NIDSD_APP_OFF)
        return false;
    tcp->has_parent = true;
    for (size_t side = 0; side < 2; side++) {
        if (flow->side_app_id[side] == NIDSD_APP_FAILED)
            flow->side_app_id[side] = id;
    }
    flow->app_decided |= 1 << direction;
    nidsd_worker_adopt_app(worker, inspection, id);
    return true;
}

enum nidsd_direction nidsd_worker_recognise_stream(struct nidsd_worker *worker,
                                                   struct nidsd_inspection *inspection,
                                                   enum nidsd_direction direction)
{
    struct nidsd_flow *flow = inspection->flow;
    const struct nidsd_stream *stream = &flow->tcp->streams[direction];
    struct nidsd_slice data = nidsd_stream_bytes(stream, stream->parsed, stream->offered);
    if (flow->app && stream->parsed != flow->app->began[direction]) {
        /* The parser has taken the first bytes, or they were lost: there is no more to learn. */
        flow->side_app_id[direction] = flow->app_id;
        flow->app_decided |= 1 << direction;
    }
    if (flow->side_app_id[direction] == NIDSD_APP_UNKNOWN && data.length)
        direction = recognise(worker, inspection, direction, data);
    /* Anew with each delivery, as an announcement may be late. Inline, bytes cannot wait. */
    if (flow->app_id == NIDSD_APP_UNKNOWN &&
        (flow->side_app_id[direction] == NIDSD_APP_FAILED || worker->tracker.inline_mode))
        nidsd_worker_adopt_if_expected(worker, inspection, direction);
    if (flow->app_id == NIDSD_APP_UNKNOWN && data.length > MAX_UNRECOGNISED) {
        inspection->detection_events |= 1 << NIDSD_DETECTION_SKIPPED;
        nidsd_worker_adopt_app(worker, inspection, NIDSD_APP_FAILED);
    }
    return direction;
}
