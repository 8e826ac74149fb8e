#include "daemon/live/rule_reread.h"

#include "base/error.h"
#include "daemon/flags/intel_flag.h"
#include "daemon/settings/config.h"
#include "daemon/settings/settings_file.h"
#include "daemon/text/console.h"
#include "daemon/text/text_file.h"
#include "engine/scripting.h"

static bool is_about_rules(const char *key)
{
    static const char *const whole_keys[] = {
        "default-rule-path",
        "classification-file",
        "reference-config-file",
        "threshold-file",
    };
    struct nidsd_slice text = nidsd_slice_text(key);
    for (size_t i = 0; i < NIDSD_COUNT_OF(whole_keys); i++) {
        if (nidsd_slice_is(text, whole_keys[i]))
            return true;
    }
    return nidsd_slice_starts(text, "vars.") || nidsd_slice_starts(text, "rule-files.") ||
           nidsd_slice_starts(text, "scripts.") || nidsd_slice_starts(text, "intel-files.");
}

static bool read_settings(struct nidsd_settings *settings, const struct nidsd_flags *flags,
                          struct nidsd_error *err)
{
    bool ok = !flags->settings_file || (nidsd_check_rereadable(flags->settings_file, err) &&
                                        nidsd_settings_file_load(settings, flags, err));
    for (size_t i = 0; ok && i < flags->overrides.count; i++) {
        const struct nidsd_override *override = &flags->overrides.items[i];
        ok = !is_about_rules(override->key) ||
             nidsd_config_set(settings, override->key, override->value, err);
    }
    return ok && nidsd_intel_flag_apply(flags, settings, err);
}

static bool names_rules(const struct nidsd_settings *settings, const struct nidsd_flags *flags)
{
    return flags->only_these_rules || flags->settings_texts->names_rules ||
           nidsd_settings_lookup(settings, "rule-files.0");
}

/* A settings file that is read while it is being written must not bring in the starter set. */
static bool still_names_rules(const struct nidsd_settings *settings,
                              const struct nidsd_flags *flags, const struct nidsd_run *run,
                              struct nidsd_error *err)
{
    return names_rules(settings, flags) || !names_rules(run->settings, run->flags) ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "%s no longer names any rules",
                           flags->settings_file);
}

static bool is_fit_to_use(const struct nidsd_rule_files *rules, const struct nidsd_flags *flags,
                          struct nidsd_error *err)
{
    bool lives_on_scripts = nidsd_ruleset_has_scripts(rules->ruleset) &&
                            nidsd_ruleset_count(rules->predecessor, NIDSD_LOAD_OK) == 0;
    if (nidsd_ruleset_count(rules->ruleset, NIDSD_LOAD_OK) == 0 && !lives_on_scripts)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "it would leave no rules%s%s",
                               rules->problems.count ? "; " : "",
                               rules->problems.count ? rules->problems.items[0].message : "");
    return !flags->strict || rules->problems.count == 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--strict makes this an error: %s",
                           rules->problems.items[0].message);
}

bool nidsd_rules_reread(struct nidsd_rule_files *rules, const struct nidsd_run *run,
                        struct nidsd_error *err)
{
    struct nidsd_settings_texts texts = { 0 };
    struct nidsd_flags flags = *run->flags;
    flags.settings_texts = &texts;
    struct nidsd_settings *fresh = nidsd_settings_new();
    if (!fresh)
        return nidsd_error_memory(err);
    struct nidsd_settings *settings = NULL;
    if (read_settings(fresh, &flags, err))
        settings = nidsd_settings_renew(run->settings, fresh, is_about_rules, err);
    rules->predecessor = run->rules.ruleset;
    bool ok = settings && still_names_rules(settings, &flags, run, err) &&
              nidsd_rule_files_load(rules, settings, &flags, err) &&
              is_fit_to_use(rules, &flags, err);
    if (ok && nidsd_ruleset_has_script_logs(rules->ruleset) &&
        !nidsd_logs_have(run->logs, &nidsd_format_zeek))
        nidsd_warn("nidsd started without scripts, so their own logs need a restart");
    rules->predecessor = NULL;
    rules->data.settings = NULL;
    nidsd_settings_free(settings);
    nidsd_settings_free(fresh);
    nidsd_settings_texts_release(&texts);
    return ok;
}
