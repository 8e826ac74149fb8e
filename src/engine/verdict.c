/* What becomes of a packet because of its flow, or for want of one. */
#include "engine/worker.h"

/* Whether a receiver might get bytes from it that no stream has seen. */
static bool hides_data(const struct nidsd_packet *packet)
{
    if (packet->flags & NIDSD_PACKET_FRAGMENT)
        return packet->skipped == NIDSD_SKIP_DEFRAG_INVALID ||
               packet->skipped == NIDSD_SKIP_TRUNCATED;
    return packet->skipped == NIDSD_SKIP_TOO_DEEP ||
           (packet->skipped == NIDSD_SKIP_MALFORMED && packet->tuple.protocol == IPPROTO_TCP);
}

void nidsd_worker_judge_flowless(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_packet *packet = inspection->packet;
    if (packet->skipped == NIDSD_SKIP_DEFRAG_MEMCAP)
        nidsd_worker_except(worker, NIDSD_EXCEPTION_DEFRAG_MEMCAP, inspection);
    else if (packet->skipped == NIDSD_SKIP_FLOW_MEMCAP)
        nidsd_worker_except(worker, NIDSD_EXCEPTION_FLOW_MEMCAP, inspection);
    else if (worker->tracker.guards && hides_data(packet))
        nidsd_packet_drop(packet, packet->flags & NIDSD_PACKET_FRAGMENT ? NIDSD_DROP_DEFRAG_ERROR
                                                                        : NIDSD_DROP_DECODE_ERROR);
}

/* A back end knows a flow by its outermost headers, and would hide all that a tunnel carries. */
static void request_bypass(struct nidsd_packet *packet)
{
    if ((nidsd_packet_is(packet, IPPROTO_TCP) || nidsd_packet_is(packet, IPPROTO_UDP)) &&
        packet->tunnel == NIDSD_TUNNEL_NONE && !packet->dropped)
        packet->requests |= NIDSD_REQUEST_BYPASS;
}

static void take_rejects(struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    if (flow->flags & NIDSD_FLOW_TO_REJECT << inspection->direction)
        inspection->packet->requests |= NIDSD_REQUEST_REJECT_SOURCE;
    if (flow->flags & NIDSD_FLOW_TO_REJECT << !inspection->direction)
        inspection->packet->requests |= NIDSD_REQUEST_REJECT_DESTINATION;
    flow->flags &= ~(3 * NIDSD_FLOW_TO_REJECT);
}

static void drop_with_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    bool is_for_script = worker->blocked_by_script == inspection->flow;
    if (is_for_script)
        worker->blocked_by_script = NULL;
    nidsd_packet_drop(inspection->packet, is_for_script ? NIDSD_DROP_SCRIPT : NIDSD_DROP_FLOW);
}

bool nidsd_worker_follow_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_packet *packet = inspection->packet;
    if (inspection->flow->flags & NIDSD_FLOW_DROPPED) {
        nidsd_packet_skip(packet, NIDSD_SKIP_FLOW_DROPPED);
        drop_with_flow(worker, inspection);
        take_rejects(inspection);
        return true;
    }
    if (inspection->flow->state != NIDSD_FLOW_BYPASSED)
        return false;
    nidsd_packet_skip(packet, NIDSD_SKIP_FLOW_BYPASSED);
    worker->counters[NIDSD_COUNTER_BYPASSED_PACKETS]++;
    worker->counters[NIDSD_COUNTER_BYPASSED_BYTES] += packet->bytes.length;
    request_bypass(packet);
    return true;
}

void nidsd_worker_settle_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection)
{
    struct nidsd_flow *flow = inspection->flow;
    /* Before a bypass, the bytes that are pending get their turn, and may still block the flow. */
    if (flow->flags & (NIDSD_FLOW_DROPPED | NIDSD_FLOW_TO_BYPASS))
        nidsd_worker_drain(worker, flow, true);
    take_rejects(inspection);
    if (flow->flags & NIDSD_FLOW_DROPPED) {
        drop_with_flow(worker, inspection);
    } else if (flow->flags & NIDSD_FLOW_TO_BYPASS) {
        nidsd_flow_set_state(&worker->flows, flow, NIDSD_FLOW_BYPASSED);
        worker->counters[NIDSD_COUNTER_FLOWS_BYPASSED]++;
        request_bypass(inspection->packet);
    }
}
