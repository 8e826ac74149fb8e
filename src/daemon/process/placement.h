/* Where the threads run, and at what priority. */
#pragma once

#include "daemon/flags/flags.h"

enum nidsd_rank {
    NIDSD_RANK_LOW,
    NIDSD_RANK_MEDIUM,
    NIDSD_RANK_HIGH,
    NIDSD_RANK_COUNT
};

struct nidsd_priority {
    bool given;
    int policy; /* a SCHED_ value */
    int level;  /* the nice level, or the real-time priority */
};

/* An empty set means no pinning. */
struct nidsd_placement {
    cpu_set_t allowed; /* to the process */
    cpu_set_t workers;
    cpu_set_t reader;
    cpu_set_t management;
    bool chosen;   /* a person named the workers' cores */
    bool unpinned; /* a person asked for no pinning */
    double workers_per_core;
    struct nidsd_priority priority;
    /* Suricata's way to give a priority; "priority" comes first. */
    cpu_set_t ranked[NIDSD_RANK_COUNT];
    enum nidsd_rank default_rank;
};

bool nidsd_priority_parse(const char *text, struct nidsd_priority *priority,
                          struct nidsd_error *err);

/* From the flags and the "threading" section. */
bool nidsd_placement_plan(struct nidsd_placement *placement, const struct nidsd_flags *flags,
                          const struct nidsd_settings *settings, struct nidsd_error *err);
/* Unless cores were chosen, keeps the workers on this NUMA node. */
void nidsd_placement_prefer_node(struct nidsd_placement *placement, int node);
/* How many workers the cores call for; at most "limit", unless they were chosen. */
unsigned nidsd_placement_suggest(const struct nidsd_placement *placement, unsigned limit);
/* Once their number is known: a lone worker is pinned only on request. */
void nidsd_placement_settle(struct nidsd_placement *placement, unsigned workers);

/* Each of the rest acts on the calling thread. */

/* For the main thread, before it starts the log writer, which inherits from it. */
bool nidsd_placement_enter_management(const struct nidsd_placement *placement,
                                      struct nidsd_error *err);
/* Memory that a thread touches first comes from the node that it runs on. */
void nidsd_placement_visit_worker(const struct nidsd_placement *placement, unsigned index);
void nidsd_placement_return(const struct nidsd_placement *placement);
void nidsd_placement_enter_worker(const struct nidsd_placement *placement, unsigned index);
/* For long work beside running workers: on cores that they leave free, or else at a low priority.
 */
void nidsd_placement_enter_background(const struct nidsd_placement *placement, unsigned workers);
void nidsd_placement_enter_reader(const struct nidsd_placement *placement);
