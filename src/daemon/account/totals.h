/* What a run has counted: in all, for each worker and for each interface. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/counters.h"
#include "base/map.h"
#include "capture/live/counters.h"
#include "daemon/account/rule_profile.h"
#include "daemon/process/host_usage.h"
#include "engine/survey.h"
#include "ruleset/rule_info.h"

struct nidsd_rule_tally {
    const struct nidsd_rule_info *rule; /* NULL until it fires */
    uint64_t alerts;
};

struct nidsd_counts {
    uint64_t port[NIDSD_PORT_COUNTER_COUNT];
    uint64_t *engine;    /* in the order of nidsd_counter_name() */
    size_t engine_count; /* 0 for an interface */
    uint64_t counted_at; /* live, on the monotonic clock: by the worker or, in all, the reader */
};

struct nidsd_interface_totals {
    const char *name;
    const char *capture;
    unsigned queues;
    bool reports_loss;
    struct nidsd_counts counts;
};

struct nidsd_logs;

struct nidsd_totals {
    const struct nidsd_ruleset *ruleset;
    struct nidsd_counts all;
    struct nidsd_counts *by_worker; /* with the port counters of the queues that it reads */
    unsigned workers;
    struct nidsd_interface_totals *interfaces; /* none for files */
    size_t interface_count;
    const char *ring_setting; /* what to raise when the capture ring overflows */
    bool forwards;            /* the sensor is inline */

    /* Those that fired, in any rule set; after ranking, the most frequent first. */
    struct nidsd_rule_tally *rules;
    size_t rule_count;
    size_t rule_capacity;
    struct nidsd_map rule_places;   /* until the ranking */
    struct nidsd_arena rule_copies; /* each with only its ids and its message */
    uint64_t alerts;
    uint64_t reloads;
    uint64_t reloads_failed;
    struct nidsd_rule_profile *rule_profile; /* NULL without --profile-rules */

    struct nidsd_busy_networks outside[2]; /* of HOME_NET: IPv4, IPv6 */

    const struct nidsd_logs *logs; /* for the figures of each output; NULL until the first update */
    uint64_t events_lost;
    uint64_t events_shed; /* those of them that a live sensor would not wait for */
    struct nidsd_host_usage host;
    double seconds;
    bool interrupted;
};

/* False for want of memory; release it all the same. */
bool nidsd_counts_init(struct nidsd_counts *counts);
void nidsd_counts_release(struct nidsd_counts *counts);
uint64_t nidsd_counts_engine(const struct nidsd_counts *counts, enum nidsd_counter id);
uint64_t nidsd_counts_skipped(const struct nidsd_counts *counts, enum nidsd_skip reason);

/* The same. */
bool nidsd_totals_init(struct nidsd_totals *totals, const struct nidsd_ruleset *ruleset,
                       unsigned workers, size_t interfaces);
void nidsd_totals_release(struct nidsd_totals *totals);

/* Sets the engine's counters in "all" from those of the workers. */
void nidsd_totals_add_workers(struct nidsd_totals *totals);
/* Keeps no pointer to the rule. Without memory, the alerts count only in the sum. */
void nidsd_totals_add_alerts(struct nidsd_totals *totals, const struct nidsd_rule_tally *tally);
void nidsd_totals_rank_rules(struct nidsd_totals *totals);
bool nidsd_totals_report_loss(const struct nidsd_totals *totals);
