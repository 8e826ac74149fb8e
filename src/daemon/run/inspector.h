/* A worker, with its logger and its tally of alerts. One thread at a time uses it. */
#pragma once

#include "daemon/account/recent_alerts.h"
#include "daemon/account/totals.h"
#include "output/logs.h"

struct nidsd_tallies {
    struct nidsd_rule_tally *items; /* by the rule's index */
    size_t count;
};

struct nidsd_inspector {
    struct nidsd_worker *worker;
    struct nidsd_logger *logger;
    struct nidsd_tallies tallies;
    struct nidsd_recent_alerts *recent; /* the owner may set it */

    /* During a reload. The switch exchanges the two tallies. */
    struct nidsd_switchover *switchover;
    struct nidsd_tallies other_tallies;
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

/* The steps of a reload, in order. Only the second needs the worker's thread. */
bool nidsd_inspector_prepare_switch(struct nidsd_inspector *inspector,
                                    const struct nidsd_ruleset *successor, struct nidsd_error *err);
void nidsd_inspector_switch(struct nidsd_inspector *inspector);
/* As nidsd_inspector_add_alerts(), for the rules that it has left. */
void nidsd_inspector_add_former_alerts(const struct nidsd_inspector *inspector,
                                       struct nidsd_totals *totals);
/* Also after a failure, and before either rule set is freed. */
void nidsd_inspector_clear_switch(struct nidsd_inspector *inspector);
