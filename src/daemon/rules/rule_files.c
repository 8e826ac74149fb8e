#include "daemon/rules/rule_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/process/heap.h"
#include "daemon/rules/rule_archive.h"
#include "daemon/rules/script_files.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/encoding.h"
#include "daemon/text/paths.h"
#include "daemon/text/text_file.h"
#include "engine/ruleset.h"

enum {
    MAX_FILE_SIZE = 1 << 30,
    PROBLEMS_PRINTED = 10, /* of each outcome */
    PROBLEMS_KEPT = 100000,
};

static const char *const outcome_names[] = {
    [NIDSD_LOAD_WARNING] = "remarks on rules",
    [NIDSD_LOAD_UNSUPPORTED] = "unsupported rules",
    [NIDSD_LOAD_MALFORMED] = "malformed lines",
};

/* False for want of memory. */
static bool keep_problem(struct nidsd_rule_files *rules, enum nidsd_load_outcome outcome,
                         const char *message)
{
    if (rules->problems.count == PROBLEMS_KEPT)
        return true;
    struct nidsd_rule_problem problem = {
        .outcome = outcome,
        .message = nidsd_arena_text(&rules->messages, nidsd_slice_text(message)),
    };
    if (rules->ruleset && rules->ruleset->rules.refused.length)
        problem.rule = nidsd_arena_text(&rules->messages, rules->ruleset->rules.refused);
    return problem.message && NIDSD_VECTOR_PUSH(&rules->problems, &problem);
}

static void hear_problem(void *user, enum nidsd_load_outcome outcome, const char *message)
{
    static const char *const endings[] = {
        [NIDSD_LOAD_OK] = "",
        [NIDSD_LOAD_WARNING] = "",
        [NIDSD_LOAD_UNSUPPORTED] = " (unsupported, left out)",
        [NIDSD_LOAD_MALFORMED] = " (malformed, left out)",
    };
    struct nidsd_rule_files *rules = user;
    bool kept = keep_problem(rules, outcome, message);
    if (++rules->problem_counts[outcome] <= PROBLEMS_PRINTED || rules->print_all || !kept)
        nidsd_warn("%s%s", message, endings[outcome]);
}

static void mention_unprinted(const struct nidsd_rule_files *rules)
{
    bool all_kept = rules->problems.count < PROBLEMS_KEPT;
    for (size_t outcome = NIDSD_LOAD_WARNING; outcome <= NIDSD_LOAD_MALFORMED; outcome++) {
        if (!rules->print_all && rules->problem_counts[outcome] > PROBLEMS_PRINTED)
            nidsd_warn("%zu more %s; %s them", rules->problem_counts[outcome] - PROBLEMS_PRINTED,
                       outcome_names[outcome], all_kept ? "-v and summary.json list" : "-v lists");
    }
}

static size_t rules_met(const struct nidsd_ruleset *ruleset)
{
    return nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK) +
           nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED) +
           nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED);
}

static bool add_text(void *ruleset, enum nidsd_text_kind kind, const char *name,
                     struct nidsd_slice text, struct nidsd_error *err)
{
    return nidsd_ruleset_add(ruleset, kind, name, nidsd_slice_chars(text), text.length, err);
}

static bool add_archive(struct nidsd_rule_files *rules, const char *path, struct nidsd_slice tar,
                        struct nidsd_error *err)
{
    rules->data.archive_path = path;
    rules->data.archive = tar;
    bool added = nidsd_rule_archive_read(path, tar, MAX_FILE_SIZE, add_text, rules->ruleset, err);
    rules->data.archive_path = NULL;
    return added;
}

static bool add_bytes(struct nidsd_rule_files *rules, enum nidsd_text_kind kind, const char *path,
                      struct nidsd_json *bytes, struct nidsd_error *err)
{
    struct nidsd_slice raw = nidsd_slice_of(bytes->data, bytes->length);
    if (kind == NIDSD_TEXT_RULES && nidsd_is_tar(raw))
        return add_archive(rules, path, raw, err);
    if (kind != NIDSD_TEXT_RULES && bytes->length == 0)
        nidsd_note("%s is empty", path);
    /* Beside the rules in use, a reload should not hold both a whole file and its rules. */
    rules->ruleset->rules.done_with = rules->predecessor ? nidsd_heap_discard : NULL;
    bool added =
        nidsd_decode_file(path, bytes, err) &&
        add_text(rules->ruleset, kind, path, nidsd_slice_of(bytes->data, bytes->length), err);
    rules->ruleset->rules.done_with = NULL;
    return added;
}

static bool add_file(struct nidsd_rule_files *rules, enum nidsd_text_kind kind, const char *path,
                     struct nidsd_error *err)
{
    if (rules->predecessor && !nidsd_check_rereadable(path, err))
        return false;
    struct nidsd_json bytes = { 0 };
    bool added = nidsd_read_file(path, MAX_FILE_SIZE, &bytes, err) &&
                 add_bytes(rules, kind, path, &bytes, err);
    nidsd_json_release(&bytes);
    return added;
}

static int is_rule_file(const struct dirent *entry)
{
    return nidsd_is_rule_file_name(entry->d_name) ||
           fnmatch("*.rules.gz", entry->d_name, FNM_PERIOD) == 0;
}

static bool add_file_or_folder(struct nidsd_rule_files *rules, const char *path,
                               struct nidsd_error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_rule_file, alphasort);
    if (count < 0 && errno == ENOTDIR)
        return add_file(rules, NIDSD_TEXT_RULES, path, err);
    if (count < 0)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
    bool added = count > 0 || nidsd_error_set(err, NIDSD_ERR_INVALID,
                                              "%s: the folder holds no .rules file", path);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX];
        added = added && nidsd_path_join(file, nidsd_slice_text(path), entries[i]->d_name, err) &&
                nidsd_check_stored(file, err) && add_file(rules, NIDSD_TEXT_RULES, file, err);
        free(entries[i]);
    }
    free(entries);
    return added;
}

static bool add_path(struct nidsd_rule_files *rules, const char *path, struct nidsd_error *err)
{
    size_t before = rules_met(rules->ruleset);
    if (!add_file_or_folder(rules, path, err))
        return false;
    if (rules_met(rules->ruleset) == before)
        nidsd_warn("%s holds no rules", path);
    return true;
}

static bool add_pattern(struct nidsd_rule_files *rules, const char *pattern,
                        struct nidsd_error *err)
{
    glob_t found;
    bool added = glob(pattern, GLOB_NOCHECK, NULL, &found) == 0 || nidsd_error_memory(err);
    for (size_t i = 0; added && i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        added = (strcmp(path, pattern) == 0 || nidsd_check_stored(path, err)) &&
                add_path(rules, path, err);
    }
    globfree(&found);
    return added;
}

static bool add_starter_set(struct nidsd_rule_files *rules, struct nidsd_error *err)
{
    nidsd_note("using the built-in starter rules; -S loads others in their place");
    for (const struct nidsd_starter_file *file = nidsd_starter_files; file->name; file++) {
        if (!nidsd_ruleset_add(rules->ruleset, NIDSD_TEXT_RULES, file->name, file->text,
                               strlen(file->text), err))
            return false;
    }
    return true;
}

static bool is_rule_file_key(const char *key)
{
    return fnmatch("rule-files.[0-9]*", key, 0) == 0;
}

/* A file that is there but may not be read is not absent. */
static bool is_absent(const char *pattern)
{
    glob_t found;
    bool matches = glob(pattern, 0, NULL, &found) != GLOB_NOMATCH;
    globfree(&found);
    return !matches && access(pattern, F_OK) != 0 && errno == ENOENT;
}

static bool falls_back_on_starter_set(const struct nidsd_settings *settings)
{
    const char *folder = nidsd_config_text(settings, NIDSD_CONFIG_RULE_PATH);
    bool falls_back = nidsd_config_number(settings, NIDSD_CONFIG_STARTER_FALLBACK);
    for (size_t i = 0; falls_back && i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        struct nidsd_error unused;
        char pattern[PATH_MAX];
        if (is_rule_file_key(entry->key))
            falls_back =
                nidsd_path_join(pattern, nidsd_slice_text(folder), entry->value, &unused) &&
                is_absent(pattern);
    }
    return falls_back;
}

static bool add_configured(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                           const struct nidsd_flags *flags, struct nidsd_error *err)
{
    struct nidsd_settings_texts *texts = flags->settings_texts;
    if (!nidsd_settings_texts_give(texts, NIDSD_TEXT_RULES, rules->ruleset, err))
        return false;
    if (texts->names_rules && rules_met(rules->ruleset) == 0 &&
        !nidsd_settings_lookup(settings, "rule-files.0"))
        nidsd_warn("the files that the settings include hold no rules");
    const char *folder = nidsd_config_text(settings, NIDSD_CONFIG_RULE_PATH);
    bool any = texts->names_rules;
    /* A reload that finds the files gone must keep the rules in use. */
    if (!any && !rules->predecessor && falls_back_on_starter_set(settings)) {
        nidsd_note("no rule file is in %s yet", folder);
        return add_starter_set(rules, err);
    }
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (!is_rule_file_key(entry->key))
            continue;
        any = true;
        char pattern[PATH_MAX];
        if (!nidsd_path_join(pattern, nidsd_slice_text(folder), entry->value, err) ||
            !add_pattern(rules, pattern, err))
            return false;
    }
    return any || flags->sniffs || add_starter_set(rules, err);
}

/* A stock suricata.yaml names these at paths that only an installed Suricata has. */
static bool add_optional(struct nidsd_rule_files *rules, enum nidsd_text_kind kind,
                         const char *path, struct nidsd_error *err)
{
    if (!*path || add_file(rules, kind, path, err))
        return true;
    if (err->code != NIDSD_ERR_SYSTEM)
        return false;
    nidsd_warn("%s; going on without it", err->text);
    return true;
}

/* The rules' path may be a folder, or a file in one. */
static bool find_beside(const char *rules_path, const char *name, char path[PATH_MAX])
{
    const struct nidsd_slice folders[] = { nidsd_slice_text(rules_path),
                                           nidsd_path_folder(rules_path) };
    for (size_t i = 0; i < NIDSD_COUNT_OF(folders); i++) {
        struct nidsd_error unused;
        if (nidsd_path_join(path, folders[i], name, &unused) && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Rule sets are published with these files, and Suricata installs them. */
static bool find_companion(const struct nidsd_settings *settings, const struct nidsd_flags *flags,
                           const char *name, char path[PATH_MAX])
{
    for (size_t i = 0; i < flags->rule_paths.count; i++) {
        if (find_beside(flags->rule_paths.items[i], name, path))
            return true;
    }
    if (!flags->only_these_rules && nidsd_settings_lookup(settings, "rule-files.0") &&
        find_beside(nidsd_config_text(settings, NIDSD_CONFIG_RULE_PATH), name, path))
        return true;
    return find_beside("/etc/suricata/", name, path);
}

static bool add_companions(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                           const struct nidsd_flags *flags, struct nidsd_error *err)
{
    static const struct {
        enum nidsd_text_kind kind;
        enum nidsd_config_id setting;
        const char *usual_name;
    } companions[] = {
        { NIDSD_TEXT_CLASSIFICATIONS, NIDSD_CONFIG_CLASSIFICATION_FILE, "classification.config" },
        { NIDSD_TEXT_REFERENCES, NIDSD_CONFIG_REFERENCE_FILE, "reference.config" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(companions); i++) {
        char found[PATH_MAX];
        const char *path = nidsd_config_text(settings, companions[i].setting);
        if (!*path && find_companion(settings, flags, companions[i].usual_name, found))
            path = found;
        if (path == found && !nidsd_check_stored(path, err))
            return false;
        if (*path && flags->verbose)
            nidsd_note("reading %s", path);
        if (!add_optional(rules, companions[i].kind, path, err) ||
            !nidsd_settings_texts_give(flags->settings_texts, companions[i].kind, rules->ruleset,
                                       err))
            return false;
    }
    return true;
}

static bool add_all(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                    const struct nidsd_flags *flags, struct nidsd_error *err)
{
    if (!add_companions(rules, settings, flags, err))
        return false;
    if (!flags->only_these_rules && !add_configured(rules, settings, flags, err))
        return false;
    for (size_t i = 0; i < flags->rule_paths.count; i++) {
        if (!add_path(rules, flags->rule_paths.items[i], err))
            return false;
    }
    const char *thresholds = nidsd_config_text(settings, NIDSD_CONFIG_THRESHOLD_FILE);
    return nidsd_settings_texts_give(flags->settings_texts, NIDSD_TEXT_THRESHOLDS, rules->ruleset,
                                     err) &&
           add_optional(rules, NIDSD_TEXT_THRESHOLDS, thresholds, err);
}

static bool offer_data(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                       struct nidsd_error *err)
{
    const char *countries = nidsd_config_text(settings, NIDSD_CONFIG_GEOIP_DATABASE);
    rules->geoip = *countries ? nidsd_geoip_open(countries, err) : NULL;
    if (rules->geoip)
        nidsd_ruleset_find_countries(rules->ruleset, nidsd_geoip_find, rules->geoip);
    else if (*countries && err->code == NIDSD_ERR_MEMORY)
        return false;
    else if (*countries)
        nidsd_warn("geoip-database: %s; going on without it", err->text);
    rules->data.settings = settings;
    return nidsd_ruleset_read_data(rules->ruleset, nidsd_data_files_read, &rules->data, err);
}

bool nidsd_rule_files_load(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                           const struct nidsd_flags *flags, struct nidsd_error *err)
{
    rules->print_all = flags->verbose || flags->command == NIDSD_COMMAND_TEST;
    rules->ruleset = rules->predecessor ? nidsd_ruleset_new_successor(rules->predecessor, settings,
                                                                      hear_problem, rules, err)
                                        : nidsd_ruleset_new(settings, hear_problem, rules, err);
    if (rules->ruleset) {
        rules->ruleset->rules.observer = rules->observer;
        nidsd_script_files_serve(rules->ruleset);
    }
    if (rules->ruleset && rules->forgets_texts)
        nidsd_rules_forget_texts(&rules->ruleset->rules);
    if (!rules->ruleset || !offer_data(rules, settings, err) ||
        !add_all(rules, settings, flags, err) ||
        !nidsd_script_files_add(rules->ruleset, settings, flags, err) ||
        !nidsd_ruleset_compile(rules->ruleset, err))
        return false;
    mention_unprinted(rules);
    return true;
}

void nidsd_rule_files_release(struct nidsd_rule_files *rules)
{
    if (rules->ruleset)
        nidsd_ruleset_free(rules->ruleset);
    nidsd_geoip_close(rules->geoip);
    free(rules->problems.items);
    nidsd_arena_release(&rules->messages);
}
