#include "engine/ruleset.h"

#include <stdlib.h>
#include <sys/random.h>

#include "base/error.h"
#include "datasets/datasets.h"
#include "engine/event.h"
#include "rows/makers/tls/known_certificates.h"
#include "ruleset/succession.h"
#include "script/condition/condition.h"

const char *nidsd_version(void)
{
    return NIDSD_VERSION;
}

static bool found_lineage(struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    const struct nidsd_settings *settings = ruleset->settings;
    ruleset->lineage = calloc(1, sizeof(*ruleset->lineage));
    if (!ruleset->lineage)
        return nidsd_error_memory(err);
    ruleset->lineage->holders = 1;
    if (getrandom(&ruleset->hash_seed, sizeof(ruleset->hash_seed), 0) < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "the kernel gave no random bytes");
    ruleset->thresholds = nidsd_host_table_new(
        nidsd_setting(settings, NIDSD_SETTING_THRESHOLD_MEMCAP), ruleset->hash_seed);
    ruleset->host_bits = nidsd_host_table_new(nidsd_setting(settings, NIDSD_SETTING_HOST_MEMCAP),
                                              ruleset->hash_seed);
    ruleset->tags = nidsd_tags_new(ruleset->hash_seed);
    ruleset->expectations = nidsd_expectations_new(ruleset->hash_seed);
    ruleset->lineage->certificates = nidsd_known_certificates_new(ruleset->hash_seed);
    ruleset->rows.exchanges = nidsd_dhcp_exchanges_new(ruleset->hash_seed);
    ruleset->rows.transfers = nidsd_ftp_transfers_new();
    if (!ruleset->thresholds || !ruleset->host_bits || !ruleset->tags || !ruleset->expectations ||
        !ruleset->lineage->certificates || !ruleset->rows.exchanges || !ruleset->rows.transfers)
        return nidsd_error_memory(err);
    return nidsd_decoder_init(&ruleset->decoder, settings, err);
}

/* The decoder is not made anew: a variable in it could move flows to other workers. */
static void join_lineage(struct nidsd_ruleset *ruleset, const struct nidsd_ruleset *predecessor)
{
    ruleset->predecessor = predecessor;
    ruleset->predecessor_generation = predecessor->rules.generation;
    ruleset->lineage = predecessor->lineage;
    ruleset->lineage->holders++;
    ruleset->hash_seed = predecessor->hash_seed;
    ruleset->thresholds = predecessor->thresholds;
    ruleset->host_bits = predecessor->host_bits;
    ruleset->tags = predecessor->tags;
    ruleset->expectations = predecessor->expectations;
    ruleset->rows = predecessor->rows;
    ruleset->decoder = predecessor->decoder;
}

static void leave_lineage(struct nidsd_ruleset *ruleset)
{
    if (!ruleset->lineage || --ruleset->lineage->holders > 0)
        return;
    nidsd_host_table_free(ruleset->thresholds);
    nidsd_host_table_free(ruleset->host_bits);
    nidsd_tags_free(ruleset->tags);
    nidsd_expectations_free(ruleset->expectations);
    nidsd_dhcp_exchanges_free(ruleset->rows.exchanges);
    nidsd_ftp_transfers_free(ruleset->rows.transfers);
    nidsd_known_certificates_free(ruleset->lineage->certificates);
    free(ruleset->lineage);
}

static bool set_up(struct nidsd_ruleset *ruleset, nidsd_load_callback *callback, void *user,
                   struct nidsd_error *err)
{
    const struct nidsd_settings *settings = ruleset->settings;
    nidsd_exceptions_init(&ruleset->exceptions, settings);
    return nidsd_matcher_find(nidsd_setting_text(settings, NIDSD_SETTING_MATCHER), err) &&
           nidsd_os_policies_init(&ruleset->policies, settings, err) &&
           nidsd_app_config_init(&ruleset->apps, settings, err) &&
           nidsd_rules_init(&ruleset->rules, settings, callback, user, err);
}

static void hear_remark(void *rules, const char *text)
{
    nidsd_rules_remark(rules, "%s", text);
}

static bool add_datasets(struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    ruleset->datasets =
        nidsd_datasets_new(ruleset->settings, ruleset->hash_seed, hear_remark, &ruleset->rules);
    ruleset->rules.datasets = ruleset->datasets;
    return ruleset->datasets || nidsd_error_memory(err);
}

static bool add_scripts(struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    const struct nidsd_ruleset *predecessor = ruleset->predecessor;
    ruleset->scripts = nidsd_scripts_new(ruleset->settings, ruleset->datasets, ruleset->hash_seed,
                                         predecessor ? predecessor->scripts : NULL);
    ruleset->rules.scripts = nidsd_conditions_of(ruleset->scripts);
    return ruleset->scripts || nidsd_error_memory(err);
}

struct nidsd_ruleset *nidsd_ruleset_new(const struct nidsd_settings *settings,
                                        nidsd_load_callback *callback, void *user,
                                        struct nidsd_error *err)
{
    struct nidsd_ruleset *ruleset = calloc(1, sizeof(*ruleset));
    if (ruleset)
        ruleset->settings = nidsd_settings_copy(settings);
    if (!ruleset || !ruleset->settings)
        nidsd_error_memory(err);
    else if (found_lineage(ruleset, err) && set_up(ruleset, callback, user, err) &&
             add_datasets(ruleset, err) && add_scripts(ruleset, err))
        return ruleset;
    nidsd_ruleset_free(ruleset);
    return NULL;
}

static bool is_renewed(const char *key)
{
    struct nidsd_slice text = nidsd_slice_text(key);
    return nidsd_slice_starts(text, "vars.") || nidsd_slice_starts(text, "scripts.") ||
           nidsd_slice_starts(text, "intel-files.");
}

struct nidsd_ruleset *nidsd_ruleset_new_successor(const struct nidsd_ruleset *predecessor,
                                                  const struct nidsd_settings *settings,
                                                  nidsd_load_callback *callback, void *user,
                                                  struct nidsd_error *err)
{
    if (!predecessor->plan) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the predecessor has not been compiled");
        return NULL;
    }
    struct nidsd_ruleset *ruleset = calloc(1, sizeof(*ruleset));
    if (!ruleset) {
        nidsd_error_memory(err);
        return NULL;
    }
    join_lineage(ruleset, predecessor);
    ruleset->settings = nidsd_settings_renew(predecessor->settings, settings, is_renewed, err);
    if (!ruleset->settings || !set_up(ruleset, callback, user, err) ||
        !add_datasets(ruleset, err) || !add_scripts(ruleset, err) ||
        !nidsd_rules_inherit_variables(&ruleset->rules, &predecessor->rules, err)) {
        nidsd_ruleset_free(ruleset);
        return NULL;
    }
    ruleset->rules.generation = ++ruleset->lineage->generations;
    ruleset->rules.predecessor = &predecessor->rules;
    ruleset->datasets->predecessor = predecessor->datasets;
    return ruleset;
}

static bool is_open(const struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    return !ruleset->rules.finished ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "the rule set has been compiled");
}

bool nidsd_ruleset_add(struct nidsd_ruleset *ruleset, enum nidsd_text_kind kind, const char *name,
                       const char *text, size_t length, struct nidsd_error *err)
{
    return is_open(ruleset, err) && nidsd_datasets_start(ruleset->datasets, err) &&
           nidsd_rules_add(&ruleset->rules, kind, name, nidsd_slice_of(text, length), err);
}

bool nidsd_ruleset_compile(struct nidsd_ruleset *ruleset, struct nidsd_error *err)
{
    if (!is_open(ruleset, err) || !nidsd_rules_finish(&ruleset->rules, err) ||
        !nidsd_datasets_finish(ruleset->datasets, err) ||
        !nidsd_home_net_init(&ruleset->home, &ruleset->rules, err))
        return false;
    nidsd_scripts_finish(ruleset->scripts);
    struct nidsd_plan *plan = nidsd_plan_new(&ruleset->rules, err);
    const struct nidsd_ruleset *predecessor = ruleset->predecessor;
    ruleset->predecessor = NULL;
    if (plan && (!predecessor || nidsd_rules_succeed(&ruleset->rules, &predecessor->rules, err)))
        ruleset->plan = plan;
    else
        nidsd_plan_free(plan);
    return ruleset->plan != NULL;
}

size_t nidsd_ruleset_count(const struct nidsd_ruleset *ruleset, enum nidsd_load_outcome outcome)
{
    switch (outcome) {
    case NIDSD_LOAD_OK:
        return nidsd_rules_count(&ruleset->rules);
    case NIDSD_LOAD_WARNING:
        return ruleset->rules.remarks.count;
    case NIDSD_LOAD_UNSUPPORTED:
        return ruleset->rules.unsupported;
    case NIDSD_LOAD_MALFORMED:
        return ruleset->rules.malformed;
    }
    return 0;
}

void nidsd_ruleset_forget_texts(struct nidsd_ruleset *ruleset)
{
    nidsd_rules_forget_texts(&ruleset->rules);
}

void nidsd_ruleset_free(struct nidsd_ruleset *ruleset)
{
    if (!ruleset)
        return;
    nidsd_plan_free(ruleset->plan);
    nidsd_rules_destroy(&ruleset->rules);
    nidsd_ranges_release(&ruleset->home.ranges);
    nidsd_os_policies_release(&ruleset->policies);
    nidsd_app_config_release(&ruleset->apps);
    nidsd_scripts_free(ruleset->scripts);
    leave_lineage(ruleset);
    nidsd_datasets_free(ruleset->datasets);
    nidsd_settings_free(ruleset->settings);
    free(ruleset);
}

uint32_t nidsd_frame_hash(const struct nidsd_ruleset *ruleset, const struct nidsd_frame *frame)
{
    return nidsd_decode_dispatch_hash(&ruleset->decoder, frame);
}
