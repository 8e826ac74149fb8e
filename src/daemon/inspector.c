#include "daemon/inspector.h"

#include <stdlib.h>

#include "base/error.h"

static void hear_event(void *user, const struct nidsd_event *event)
{
    struct nidsd_inspector *inspector = user;
    if (event->type == NIDSD_EVENT_ALERT) {
        struct nidsd_rule_tally *tally = &inspector->tallies[event->alert.rule->index];
        tally->rule = event->alert.rule;
        tally->alerts++;
        if (inspector->recent)
            nidsd_recent_alerts_add(inspector->recent, event);
    }
    nidsd_logger_event(inspector->logger, event);
}

bool nidsd_inspector_init(struct nidsd_inspector *inspector, const struct nidsd_ruleset *ruleset,
                          struct nidsd_logs *logs, unsigned workers, struct nidsd_error *err)
{
    size_t rule_count = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    inspector->tallies = calloc(rule_count + 1, sizeof(*inspector->tallies));
    if (!inspector->tallies)
        return nidsd_error_memory(err);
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

void nidsd_inspector_add_alerts(const struct nidsd_inspector *inspector,
                                struct nidsd_totals *totals)
{
    for (size_t rule = 0; rule < totals->rule_count; rule++) {
        const struct nidsd_rule_tally *tally = &inspector->tallies[rule];
        if (tally->alerts == 0)
            continue;
        totals->rules[rule].rule = tally->rule;
        totals->rules[rule].alerts += tally->alerts;
    }
    add_networks(nidsd_worker_survey(inspector->worker), totals);
    if (totals->rule_profile)
        nidsd_rule_profile_add(totals->rule_profile, inspector->worker);
}

void nidsd_inspector_release(struct nidsd_inspector *inspector)
{
    nidsd_worker_free(inspector->worker);
    nidsd_logger_free(inspector->logger);
    free(inspector->tallies);
    *inspector = (struct nidsd_inspector){ 0 };
}
