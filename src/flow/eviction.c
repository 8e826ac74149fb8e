#include "flow/table.h"

enum rank {
    UNANSWERED, /* or closed, or bypassed */
    SILENT,
    ONE_END_SPOKE,
    BOTH_ENDS_SPOKE,
    RANKS
};

enum {
    FEW_PACKETS = 3,
    LEAST_SHARE = 8,   /* one flow in so many */
    IDLE_CLASSES = 65, /* by the number of bits in the nanoseconds */
    SAMPLE = 4096,
    SMALLEST_SAMPLE = 256,
    MAX_VISITS = 128, /* for each request, on average */
};

struct census {
    size_t counts[RANKS][IDLE_CLASSES];
    size_t total;
    uint32_t one_in; /* of all flows were counted; a power of two */
};

static bool has_spoken(const struct nidsd_flow *flow, size_t side)
{
    return flow->side_app_id[side] || (flow->tcp_flags[side] & NIDSD_TCP_PSH);
}

static enum rank rank_of(const struct nidsd_flow *flow)
{
    /* A flood of lone ACKs makes flows that are established in name only. */
    if (flow->state != NIDSD_FLOW_ESTABLISHED || flow->packets[0] + flow->packets[1] < FEW_PACKETS)
        return UNANSWERED;
    if (flow->flags & NIDSD_FLOW_DROPPED)
        return BOTH_ENDS_SPOKE; /* to forget it would lift the block */
    return SILENT + has_spoken(flow, 0) + has_spoken(flow, 1);
}

/* A flow from the future counts as idle, or it could never go. */
static uint64_t idle_ns(const struct nidsd_flow *flow, uint64_t time_ns)
{
    return nidsd_max(flow->last_ns, time_ns) - nidsd_min(flow->last_ns, time_ns);
}

static bool would_help(const struct nidsd_flow *flow, enum nidsd_shortage shortage)
{
    if (shortage == NIDSD_SHORT_OF_VARIABLES)
        return flow->variables || (flow->flags & NIDSD_FLOW_MIRRORED);
    return shortage == NIDSD_SHORT_OF_FLOWS || flow->tcp;
}

static void take_census(const struct nidsd_flow_table *table, enum nidsd_shortage shortage,
                        uint64_t time_ns, uint32_t one_in, struct census *census)
{
    *census = (struct census){ .one_in = one_in };
    for (size_t i = 0; i <= table->mask; i++) {
        const struct nidsd_flow_slot *slot = &table->slots[i];
        if ((slot->lot & (one_in - 1)) || !slot->flow || !would_help(slot->flow, shortage))
            continue;
        uint64_t idle = idle_ns(slot->flow, time_ns);
        census->counts[rank_of(slot->flow)][idle ? 64 - __builtin_clzll(idle) : 0]++;
        census->total++;
    }
}

/* Returns how many of the census fit the terms that it gives the hand. */
static size_t set_terms(struct nidsd_eviction_hand *hand, const struct census *census)
{
    size_t by_idleness[IDLE_CLASSES] = { 0 };
    size_t low = 0;
    for (unsigned rank = 0; low * LEAST_SHARE < census->total; rank++) {
        hand->highest_rank = rank;
        for (size_t bits = 0; bits < IDLE_CLASSES; bits++) {
            by_idleness[bits] += census->counts[rank][bits];
            low += census->counts[rank][bits];
        }
    }
    size_t bits = IDLE_CLASSES - 1;
    size_t fitting = by_idleness[bits];
    while (2 * fitting < low)
        fitting += by_idleness[--bits];
    hand->least_idle_ns = bits ? 1ULL << (bits - 1) : 0;
    return fitting;
}

static void start_round(struct nidsd_flow_table *table, enum nidsd_shortage shortage,
                        uint64_t time_ns)
{
    uint32_t one_in = 1;
    while (table->count / one_in > SAMPLE)
        one_in *= 2;
    struct census census;
    take_census(table, shortage, time_ns, one_in, &census);
    if (census.total < SMALLEST_SAMPLE && one_in > 1)
        take_census(table, shortage, time_ns, 1, &census);

    struct nidsd_eviction_hand *hand = &table->hands[shortage];
    *hand = (struct nidsd_eviction_hand){ .second = table->second,
                                          .last_second = table->second + NIDSD_WHEEL_SECONDS - 1 };
    /* It stops short, as a search for the last few would pass every other flow. */
    size_t fitting = set_terms(hand, &census) * census.one_in;
    hand->quota = fitting - fitting / 4;
    hand->refusals = nidsd_max(table->count / MAX_VISITS, hand->quota) - hand->quota;
}

static struct nidsd_flow *advance(struct nidsd_flow_table *table, enum nidsd_shortage shortage,
                                  uint64_t time_ns)
{
    struct nidsd_eviction_hand *hand = &table->hands[shortage];
    while (hand->quota) {
        while (!hand->next && hand->second <= hand->last_second)
            hand->next = table->wheel[hand->second++ % NIDSD_WHEEL_SECONDS];
        struct nidsd_flow *flow = hand->next;
        if (!flow)
            break;
        hand->next = flow->timer_next;
        if (idle_ns(flow, time_ns) >= hand->least_idle_ns && would_help(flow, shortage) &&
            rank_of(flow) <= hand->highest_rank) {
            hand->quota--;
            return flow;
        }
    }
    hand->quota = 0;
    return NULL;
}

/* Each victim was long idle, and so is in no cache. */
static inline __attribute__((always_inline)) void
prefetch_next_victim(const struct nidsd_flow_table *table, const struct nidsd_flow *next)
{
    __builtin_prefetch(&table->slots[next->hash & table->mask]);
    for (size_t at = 0; next->timer_next && at < sizeof(*next); at += NIDSD_CACHE_LINE)
        __builtin_prefetch((const char *)next->timer_next + at);
}

struct nidsd_flow *nidsd_flow_least_valuable(struct nidsd_flow_table *table,
                                             enum nidsd_shortage shortage, uint64_t time_ns)
{
    struct nidsd_eviction_hand *hand = &table->hands[shortage];
    struct nidsd_flow *victim = advance(table, shortage, time_ns);
    if (!victim && hand->refusals) {
        hand->refusals--;
    } else if (!victim) {
        start_round(table, shortage, time_ns);
        victim = advance(table, shortage, time_ns);
    }
    if (hand->next)
        prefetch_next_victim(table, hand->next);
    return victim;
}
