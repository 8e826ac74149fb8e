/* One worker's flows: an open-addressed table, and a wheel of seconds that finds the idle ones. */
#pragma once

#include "base/hash.h"
#include "base/settings.h"
#include "base/shelf.h"
#include "flow/eviction.h"
#include "flow/packet_clock.h"

enum {
    NIDSD_WHEEL_SECONDS = 1024,
    NIDSD_GUESSED_PROBES = 3,
};

/* What a packet is looked up by. */
struct nidsd_flow_key {
    struct nidsd_tuple tuple;
    uint32_t hash;
    uint32_t guess;  /* the slot to try first */
    bool exists;     /* the packet is of a kind that has flows */
    bool only_joins; /* an ICMP error belongs to the flow that it quotes, and starts none */
};

struct nidsd_flow_slot {
    struct nidsd_flow *flow;
    uint32_t hash;
    uint32_t lot; /* for drawing a sample, which the hash key must not change */
};

struct nidsd_flow_table {
    struct nidsd_flow_slot *slots;
    size_t mask;
    size_t count;
    uint64_t seeds[3];
    enum nidsd_switch track_vlan;
    bool track_depth;
    bool has_twins;         /* some flow has been filed under its VLAN tags too */
    struct nidsd_pool pool; /* of flows, their variables, and the slots */
    struct nidsd_shelf shelf;
    const struct nidsd_settings *settings;
    const struct nidsd_packet_clock *clock; /* or NULL, to believe every stamp */

    /* A flow waits at or before the second in which it expires, and is looked at again then. */
    uint64_t second;
    struct nidsd_flow *wheel[NIDSD_WHEEL_SECONDS];
    struct nidsd_eviction_hand hands[NIDSD_SHORTAGE_COUNT];
};

bool nidsd_flow_table_init(struct nidsd_flow_table *table, const struct nidsd_settings *settings,
                           size_t memcap, uint64_t seed);
/* Remove its flows first. */
void nidsd_flow_table_release(struct nidsd_flow_table *table);

void nidsd_flow_key_of(const struct nidsd_flow_table *table, const struct nidsd_packet *packet,
                       struct nidsd_flow_key *key);

/* Two steps, some time apart, bring a packet's flow into the cache. */
static inline void nidsd_flow_prefetch_slots(const struct nidsd_flow_table *table,
                                             const struct nidsd_flow_key *key)
{
    __builtin_prefetch(&table->slots[key->hash & table->mask]);
    __builtin_prefetch(&table->slots[(key->hash + NIDSD_GUESSED_PROBES) & table->mask]);
}

/* With no branch, which the processor could not predict. */
static inline void nidsd_flow_guess(const struct nidsd_flow_table *table,
                                    struct nidsd_flow_key *key)
{
    for (size_t i = 0; i < NIDSD_GUESSED_PROBES; i++)
        key->guess += table->slots[key->guess & table->mask].hash != key->hash;
}

/* Most likely the key's flow; for prefetching only. */
static inline const struct nidsd_flow *nidsd_flow_guessed(const struct nidsd_flow_table *table,
                                                          const struct nidsd_flow_key *key)
{
    const struct nidsd_flow_slot *slot = &table->slots[key->guess & table->mask];
    return slot->hash == key->hash ? slot->flow : NULL;
}

struct nidsd_flow *nidsd_flow_find(struct nidsd_flow_table *table, const struct nidsd_flow_key *key,
                                   const struct nidsd_packet *packet,
                                   enum nidsd_direction *direction);
/* Whether a flow must go before another is added. Some memory is left for flows' variables. */
bool nidsd_flow_table_is_full(const struct nidsd_flow_table *table);
/* Whether variables have used half of that. The memory of ended flows serves only for new flows. */
bool nidsd_flow_variables_are_full(const struct nidsd_flow_table *table);
/* The packet's sender becomes the client. NULL if there is no room. */
struct nidsd_flow *nidsd_flow_add(struct nidsd_flow_table *table, const struct nidsd_flow_key *key,
                                  const struct nidsd_packet *packet);
/* Frees it. Its TCP and application state must be gone. */
void nidsd_flow_remove(struct nidsd_flow_table *table, struct nidsd_flow *flow);

void nidsd_flow_set_state(struct nidsd_flow_table *table, struct nidsd_flow *flow,
                          enum nidsd_flow_state state);
/* Makes the client the server. */
void nidsd_flow_reverse(struct nidsd_flow *flow);

void nidsd_flow_note_odd_stamp(const struct nidsd_flow_table *table, struct nidsd_flow *flow,
                               uint64_t stamp_ns);

/* For each of its packets. */
static inline void nidsd_flow_note_stamp(const struct nidsd_flow_table *table,
                                         struct nidsd_flow *flow, uint64_t stamp_ns)
{
    uint64_t second = nidsd_steady_time(table->clock, stamp_ns) / NIDSD_NS_PER_SECOND;
    flow->active_second = nidsd_max(second, nidsd_flow_active_second(flow, second));
    if (__builtin_expect(stamp_ns - flow->last_ns <= NIDSD_JUMP_NS, true))
        flow->last_ns = stamp_ns;
    else
        nidsd_flow_note_odd_stamp(table, flow, stamp_ns);
}

/* These two take the steady time. */
bool nidsd_flow_has_expired(const struct nidsd_flow_table *table, const struct nidsd_flow *flow,
                            uint64_t time_ns);
/* A flow that has been idle too long, which the caller must remove; NULL when there is no more. */
struct nidsd_flow *nidsd_flow_next_expired(struct nidsd_flow_table *table, uint64_t time_ns);

/* Visits every flow, in an order that the hash key does not change. Set only its table. */
struct nidsd_flow_walk {
    const struct nidsd_flow_table *table;
    size_t seconds_done;
    struct nidsd_flow *next;
};

/* NULL at the end. The caller may remove that flow, but no other, and must not set a state. */
static inline struct nidsd_flow *nidsd_flow_walk_next(struct nidsd_flow_walk *walk)
{
    const struct nidsd_flow_table *table = walk->table;
    while (!walk->next && walk->seconds_done < NIDSD_WHEEL_SECONDS)
        walk->next = table->wheel[(table->second + walk->seconds_done++) % NIDSD_WHEEL_SECONDS];
    struct nidsd_flow *flow = walk->next;
    walk->next = flow ? flow->timer_next : NULL;
    return flow;
}
