/* Near app-layer.memcap, a few flows lose their parsers so that all the others keep theirs. */
#include "engine/worker.h"

enum {
    MODEST = 8 << 10, /* bytes; a flow with an ordinary message open holds less */
    IDLE_RANKS = 64,
    RANKS = IDLE_RANKS + 64,
};

static unsigned bit_width(uint64_t number)
{
    return number ? 64 - __builtin_clzll(number) : 0;
}

/* The highest go first, and 0 stays: any large parser ranks above any that is merely idle. */
static unsigned rank_of(const struct nidsd_worker *worker, const struct nidsd_flow *flow)
{
    if (!flow->app || flow->app->held <= 0)
        return 0;
    if (flow->app->held > MODEST)
        return IDLE_RANKS + bit_width(flow->app->held);
    uint64_t now = worker->clock.steady_ns / NIDSD_NS_PER_SECOND;
    uint64_t active = nidsd_flow_active_second(flow, now);
    /* The second before this one may have been a moment ago. */
    return active + 1 < now ? bit_width(now - active - 1) : 0;
}

/* The lowest rank that must give way to free so much, and how much that rank must give. */
static unsigned find_marginal_rank(const struct nidsd_worker *worker, uint64_t *excess)
{
    uint64_t held[RANKS] = { 0 };
    struct nidsd_flow_walk walk = { &worker->flows };
    for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));) {
        unsigned rank = rank_of(worker, flow);
        held[rank] += rank ? flow->app->held : 0;
    }
    unsigned rank = RANKS - 1;
    for (; rank > 1 && held[rank] < *excess; rank--)
        *excess -= held[rank];
    return rank;
}

static void shed(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    worker->counters[NIDSD_COUNTER_APP_EVICTED]++;
    nidsd_worker_update_flow(worker, flow);
    /* One that had ended by itself has nothing more to miss. */
    if (!(flow->flags & NIDSD_FLOW_APP_DONE))
        flow->flags |= NIDSD_FLOW_UNPARSED;
    nidsd_worker_stop_parsing(worker, flow);
    nidsd_arena_reset(&worker->scratch);
}

void nidsd_worker_shed_parsers(struct nidsd_worker *worker)
{
    uint64_t packets = worker->counters[NIDSD_COUNTER_PACKETS];
    if (packets < worker->next_app_shed)
        return;
    size_t goal = nidsd_pool_goal(&worker->app_pool);
    uint64_t excess = worker->app_pool.used - goal;
    unsigned marginal = find_marginal_rank(worker, &excess);
    struct nidsd_flow_walk walk = { &worker->flows };
    for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));) {
        unsigned rank = rank_of(worker, flow);
        if (rank < marginal || (rank == marginal && excess == 0))
            continue;
        if (rank == marginal)
            excess -= nidsd_min(excess, flow->app->held);
        shed(worker, flow);
    }
    if (worker->app_pool.used > goal)
        worker->next_app_shed = packets + nidsd_worker_respite(worker);
}
