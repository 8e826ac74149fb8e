/* The start of a flow: room for it, at the cost of others if need be, and who its client is. */
#include "engine/worker.h"

enum {
    MAX_VICTIMS = 8
};

static void count_new_flow(uint64_t *counters, uint8_t protocol)
{
    counters[NIDSD_COUNTER_FLOWS]++;
    counters[NIDSD_COUNTER_FLOWS_TCP] += protocol == IPPROTO_TCP;
    counters[NIDSD_COUNTER_FLOWS_UDP] += protocol == IPPROTO_UDP;
    counters[NIDSD_COUNTER_FLOWS_ICMPV4] += protocol == IPPROTO_ICMP;
    counters[NIDSD_COUNTER_FLOWS_ICMPV6] += protocol == IPPROTO_ICMPV6;
}

static void evict_one(struct nidsd_worker *worker, enum nidsd_shortage shortage)
{
    struct nidsd_flow *victim =
        nidsd_flow_least_valuable(&worker->flows, shortage, worker->clock.now_ns);
    if (!victim)
        return;
    worker->counters[NIDSD_COUNTER_FLOW_EVICTED]++;
    nidsd_worker_end_flow(worker, victim, NIDSD_FLOW_END_FORCED);
}

static bool needs_room_for_tcp(const struct nidsd_worker *worker, const struct nidsd_packet *packet)
{
    const struct nidsd_pool *sessions = &worker->tracker.sessions;
    return packet->tuple.protocol == IPPROTO_TCP && sessions->limit &&
           sessions->used + 2 * sizeof(struct nidsd_tcp) > sessions->limit &&
           nidsd_tcp_would_open(&worker->tracker, packet);
}

static struct nidsd_flow *add_flow(struct nidsd_worker *worker, struct nidsd_packet *packet,
                                   const struct nidsd_flow_key *key)
{
    if (needs_room_for_tcp(worker, packet))
        evict_one(worker, NIDSD_SHORT_OF_SESSIONS);
    if (nidsd_flow_table_is_full(&worker->flows))
        evict_one(worker, NIDSD_SHORT_OF_FLOWS);
    /* The flow to come may set more variables than one victim frees. */
    for (size_t i = 0; i < MAX_VICTIMS && nidsd_flow_variables_are_full(&worker->flows); i++)
        evict_one(worker, NIDSD_SHORT_OF_VARIABLES);
    struct nidsd_flow *flow = nidsd_flow_add(&worker->flows, key, packet);
    if (flow) {
        flow->generation = worker->generation;
        count_new_flow(worker->counters, flow->tuple.protocol);
        nidsd_survey_new_flow(&worker->survey, flow);
        if (worker->counters[NIDSD_COUNTER_VLAN] && !worker->enforces)
            worker->counters[NIDSD_COUNTER_COPIES_RETAGGED] +=
                nidsd_copies_opened_another(&worker->copies, packet);
    } else {
        worker->counters[NIDSD_COUNTER_FLOW_MEMCAP]++;
        nidsd_packet_skip(packet, NIDSD_SKIP_FLOW_MEMCAP);
    }
    return flow;
}

/* For the first packet of a flow. True if it tells the direction of an earlier connection. */
static bool recall_roles(struct nidsd_worker *worker, const struct nidsd_packet *packet,
                         enum nidsd_direction *direction)
{
    if (!nidsd_packet_is(packet, IPPROTO_TCP) ||
        (packet->tcp.flags & (NIDSD_TCP_SYN | NIDSD_TCP_RST)))
        return false;
    if (nidsd_survey_resumes(&worker->survey, &packet->tuple, direction))
        return worker->tracker.guess_server;
    worker->counters[NIDSD_COUNTER_TCP_JOINED_LATE] +=
        nidsd_tcp_would_open(&worker->tracker, packet);
    return false;
}

struct nidsd_flow *nidsd_worker_start_flow(struct nidsd_worker *worker, struct nidsd_packet *packet,
                                           const struct nidsd_flow_key *key, bool keeps_roles,
                                           enum nidsd_direction *direction)
{
    struct nidsd_flow *flow = key->only_joins ? NULL : add_flow(worker, packet, key);
    if (flow && (keeps_roles || recall_roles(worker, packet, direction)) &&
        *direction == NIDSD_TO_CLIENT)
        nidsd_flow_reverse(flow);
    else
        *direction = NIDSD_TO_SERVER;
    if (flow && worker->rows.follows_flows)
        nidsd_rows_start_flow(&worker->rows, flow);
    return flow;
}
