/* A worker, with its logger and its tally of alerts. One thread at a time uses it. */
#pragma once

#include "daemon/monitor/recent_alerts.h"
#include "daemon/totals.h"
#include "output/logs.h"

struct nidsd_inspector {
    struct nidsd_worker *worker;
    struct nidsd_logger *logger;
    struct nidsd_rule_tally *tallies;   /* by the rule's index */
    struct nidsd_recent_alerts *recent; /* the owner may set it */
};

/* Start from all zeros, and release it even after a failure. It must not move. */
bool nidsd_inspector_init(struct nidsd_inspector *inspector, const struct nidsd_ruleset *ruleset,
                          struct nidsd_logs *logs, unsigned workers, struct nidsd_error *err);
/* Ends every flow at that time, and flushes the logger. */
void nidsd_inspector_finish(struct nidsd_inspector *inspector, uint64_t time_ns);
void nidsd_inspector_read(const struct nidsd_inspector *inspector, struct nidsd_counts *counts);
/* Once, at the end. Adds the rules' costs too, if the totals have a profile. */
void nidsd_inspector_add_alerts(const struct nidsd_inspector *inspector,
                                struct nidsd_totals *totals);
void nidsd_inspector_release(struct nidsd_inspector *inspector);
