#include "daemon/explain/explain.h"

#include "base/error.h"
#include "base/text.h"
#include "daemon/explain/inputs.h"
#include "daemon/explain/text.h"
#include "daemon/rules/rule_files.h"
#include "daemon/text/console.h"
#include "engine/worker.h"

struct explain_run {
    struct nidsd_rule_sources sources;
    struct nidsd_rule_files rules;
    struct nidsd_explainer *explainer;
    struct nidsd_worker *worker;
};

bool nidsd_explain_parse_id(struct nidsd_rule_id *id, const char *text, struct nidsd_error *err)
{
    struct nidsd_slice rest = nidsd_slice_text(text);
    bool has_gid = strchr(text, ':');
    uint64_t gid = 1;
    uint64_t sid;
    if ((has_gid && !nidsd_text_unsigned(nidsd_slice_split(&rest, ':'), 10, &gid)) ||
        !nidsd_text_unsigned(rest, 10, &sid) || sid == 0 || nidsd_max(gid, sid) > UINT32_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--explain takes SID or GID:SID, not '%s'",
                               text);
    *id = (struct nidsd_rule_id){ gid, sid, has_gid };
    return true;
}

static bool start_worker(struct explain_run *run, const struct nidsd_rule *rule,
                         struct nidsd_error *err)
{
    struct nidsd_ruleset *ruleset = run->rules.ruleset;
    run->explainer = nidsd_explainer_new(&ruleset->rules, rule, &run->sources.outline);
    if (!run->explainer)
        return nidsd_error_memory(err);
    run->worker = nidsd_worker_new(ruleset, 1, NULL, NULL, err);
    if (run->worker)
        nidsd_worker_explain(run->worker, run->explainer);
    return run->worker != NULL;
}

static bool explain(struct explain_run *run, const struct nidsd_flags *flags,
                    const struct nidsd_settings *settings, struct nidsd_error *err)
{
    run->rules.observer = nidsd_rule_sources_observe(&run->sources, flags->explained);
    if (!nidsd_rule_files_load(&run->rules, settings, flags, err))
        return false;
    if (run->sources.incomplete)
        return nidsd_error_memory(err);
    struct nidsd_explain_report report = {
        .out = stdout,
        .settings = settings,
        .sources = &run->sources,
        .verbose = flags->verbose,
    };
    const struct nidsd_rule *rule =
        nidsd_rule_sources_rule(&run->sources, &run->rules.ruleset->rules);
    if (!rule) {
        nidsd_explain_print_unloaded(&report);
        return true;
    }
    if (!rule->header.kinds) {
        nidsd_explain_print_inert(&report);
        return true;
    }
    if (!start_worker(run, rule, err))
        return false;
    if (!nidsd_explain_read_inputs(run->worker, flags, settings, err))
        return false;
    if (run->worker->counters[NIDSD_COUNTER_NO_MEMORY])
        return nidsd_error_memory(err);
    report.packets = run->worker->counters[NIDSD_COUNTER_PACKETS];
    report.flows = run->worker->counters[NIDSD_COUNTER_FLOWS];
    nidsd_explain_print(&report, nidsd_explainer_finish(run->explainer));
    return true;
}

bool nidsd_run_explain(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    struct explain_run run = { 0 };
    struct nidsd_error err;
    bool done = explain(&run, flags, settings, &err) || nidsd_fail("%s", err.text);
    nidsd_worker_free(run.worker);
    nidsd_explainer_free(run.explainer);
    nidsd_rule_files_release(&run.rules);
    nidsd_rule_sources_release(&run.sources);
    return done;
}
