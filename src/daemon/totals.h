/* What a run has counted, over all of its workers. */
#pragma once

#include <nidsd/nidsd.h>

#include "ruleset/rule_info.h"

struct nidsd_rule_tally {
    const struct nidsd_rule_info *rule; /* NULL until it fires */
    uint64_t alerts;
};

struct nidsd_totals {
    uint64_t *counters; /* in the order of nidsd_counter_name() */
    size_t counter_count;
    struct nidsd_rule_tally *rules; /* by index; after ranking, the most frequent first */
    size_t rule_count;              /* after ranking, only those that fired */
    uint64_t alerts;

    uint64_t no_memory; /* frames that the reader could not hand to a worker */
    uint64_t events_lost;
    unsigned workers;
    double seconds;
    bool interrupted;
};

/* False for want of memory; release it all the same. */
bool nidsd_totals_init(struct nidsd_totals *totals, const struct nidsd_ruleset *ruleset);
void nidsd_totals_release(struct nidsd_totals *totals);

void nidsd_totals_rank_rules(struct nidsd_totals *totals);
/* The counter whose name is the prefix and then the name; 0 if there is none. */
uint64_t nidsd_totals_counter(const struct nidsd_totals *totals, const char *prefix,
                              const char *name);
