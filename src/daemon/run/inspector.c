#include "daemon/run/inspector.h"

#include <stdlib.h>

#include "base/error.h"

static void hear_event(void *user, const struct nidsd_event *event)
{
    struct nidsd_inspector *inspector = user;
    if (event->type == NIDSD_EVENT_ALERT) {
        struct nidsd_rule_tally *tally = &inspector->tallies.items[event->alert.rule->index];
        tally->rule = event->alert.rule;
        tally->alerts++;
        if (inspector->recent)
            nidsd_recent_alerts_add(inspector->recent, event);
    }
    nidsd_logger_event(inspector->logger, event);
}

static bool make_tallies(struct nidsd_tallies *tallies, const struct nidsd_ruleset *ruleset,
                         struct nidsd_error *err)
{
    size_t count = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    tallies->items = calloc(count + 1, sizeof(*tallies->items));
    tallies->count = tallies->items ? count : 0;
    return tallies->items || nidsd_error_memory(err);
}

bool nidsd_inspector_init(struct nidsd_inspector *inspector, const struct nidsd_ruleset *ruleset,
                          struct nidsd_logs *logs, unsigned workers, struct nidsd_error *err)
{
    if (!make_tallies(&inspector->tallies, ruleset, err))
        return false;
    inspector->worker = nidsd_worker_new(ruleset, workers, hear_event, inspector, err);
    if (inspector->worker)
        inspector->logger = nidsd_logger_new(logs, ruleset, inspector->worker, err);
    return inspector->logger != NULL;
}

void nidsd_inspector_finish(struct nidsd_inspector *inspector, uint64_t time_ns)
{
    nidsd_worker_tick(inspector->worker, time_ns);
    nidsd_worker_flush(inspector->worker);
    nidsd_logger_flush(inspector->logger);
}

void nidsd_inspector_read(const struct nidsd_inspector *inspector, struct nidsd_counts *counts)
{
    for (size_t i = 0; i < counts->engine_count; i++)
        counts->engine[i] = nidsd_worker_counter(inspector->worker, i);
}

static void add_networks(const struct nidsd_survey *survey, struct nidsd_totals *totals)
{
    for (size_t version = 0; version < NIDSD_COUNT_OF(totals->outside); version++) {
        for (size_t i = 0; i < NIDSD_SURVEY_NETWORKS; i++)
            nidsd_busy_networks_add(&totals->outside[version], survey->outside[version].tallies[i]);
    }
}

static void add_rules(const struct nidsd_tallies *tallies, struct nidsd_totals *totals)
{
    for (size_t rule = 0; rule < tallies->count; rule++) {
        if (tallies->items[rule].alerts)
            nidsd_totals_add_alerts(totals, &tallies->items[rule]);
    }
}

void nidsd_inspector_add_alerts(const struct nidsd_inspector *inspector,
                                struct nidsd_totals *totals)
{
    add_rules(&inspector->tallies, totals);
    if (totals->rule_profile)
        nidsd_rule_profile_add(totals->rule_profile, inspector->worker);
    add_networks(nidsd_worker_survey(inspector->worker), totals);
}

void nidsd_inspector_release(struct nidsd_inspector *inspector)
{
    nidsd_worker_free(inspector->worker);
    nidsd_logger_free(inspector->logger);
    free(inspector->tallies.items);
    *inspector = (struct nidsd_inspector){ 0 };
}

bool nidsd_inspector_prepare_switch(struct nidsd_inspector *inspector,
                                    const struct nidsd_ruleset *successor, struct nidsd_error *err)
{
    inspector->switchover = nidsd_switchover_new(inspector->worker, successor, err);
    return inspector->switchover && make_tallies(&inspector->other_tallies, successor, err);
}

void nidsd_inspector_switch(struct nidsd_inspector *inspector)
{
    struct nidsd_tallies former = inspector->tallies;
    nidsd_switchover_commit(inspector->switchover);
    inspector->tallies = inspector->other_tallies;
    inspector->other_tallies = former;
}

void nidsd_inspector_add_former_alerts(const struct nidsd_inspector *inspector,
                                       struct nidsd_totals *totals)
{
    add_rules(&inspector->other_tallies, totals);
    if (totals->rule_profile)
        nidsd_rule_profile_add_former(totals->rule_profile, inspector->switchover);
}

void nidsd_inspector_clear_switch(struct nidsd_inspector *inspector)
{
    nidsd_switchover_free(inspector->switchover);
    free(inspector->other_tallies.items);
    inspector->switchover = NULL;
    inspector->other_tallies = (struct nidsd_tallies){ 0 };
}
