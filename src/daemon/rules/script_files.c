#include "daemon/rules/script_files.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/rules/rule_files.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/paths.h"
#include "daemon/text/text_file.h"
#include "datasets/datasets.h"
#include "engine/ruleset.h"
#include "script/scripts.h"

enum {
    MAX_SCRIPT_SIZE = 16 << 20
};

static void say(bool is_fault, const char *line)
{
    if (is_fault)
        nidsd_warn("%s", line);
    else
        nidsd_note("%s", line);
}

void nidsd_script_files_serve(struct nidsd_ruleset *ruleset)
{
    nidsd_ruleset_time_scripts(ruleset, nidsd_clock_steady);
    ruleset->scripts->services.say = say;
}

static bool add_text(struct nidsd_ruleset *ruleset, const char *path, struct nidsd_slice text,
                     struct nidsd_error *err)
{
    return nidsd_datasets_start(ruleset->datasets, err) &&
           nidsd_scripts_add(ruleset->scripts, NIDSD_SCRIPT_POLICY, path, text, err) != NULL;
}

static bool add_file(struct nidsd_ruleset *ruleset, const char *path, struct nidsd_error *err)
{
    if (ruleset->predecessor && !nidsd_check_rereadable(path, err))
        return false;
    size_t length;
    char *text = nidsd_read_text_file(path, MAX_SCRIPT_SIZE, &length, err);
    bool added = text && add_text(ruleset, path, nidsd_slice_of(text, length), err);
    free(text);
    return added;
}

/* Of "built-in scans.lua", "scans". */
static struct nidsd_slice name_of(const struct nidsd_starter_file *shipped)
{
    const char *name = strchr(shipped->name, ' ') + 1;
    return nidsd_slice_of(name, strcspn(name, "."));
}

static bool is_meant(const struct nidsd_starter_file *shipped, const char *name)
{
    return strcmp(name, "all") == 0 || nidsd_slice_is(name_of(shipped), name);
}

static bool is_shipped(const char *name)
{
    for (const struct nidsd_starter_file *file = nidsd_shipped_scripts; file->name; file++) {
        if (is_meant(file, name))
            return true;
    }
    return false;
}

static bool is_loaded(const struct nidsd_scripts *scripts, struct nidsd_slice name)
{
    for (size_t i = 0; i < scripts->list.count; i++) {
        const struct nidsd_script *script = scripts->list.items[i];
        if (script->role == NIDSD_SCRIPT_POLICY && nidsd_slice_is(name, script->name))
            return true;
    }
    return false;
}

/* Those that the name means, unless a file of the same name has taken their place. */
static bool add_shipped(struct nidsd_ruleset *ruleset, const char *folder, const char *name,
                        struct nidsd_error *err)
{
    for (const struct nidsd_starter_file *file = nidsd_shipped_scripts; file->name; file++) {
        struct nidsd_slice own = name_of(file);
        if (!is_meant(file, name) || is_loaded(ruleset->scripts, own))
            continue;
        char path[NAME_MAX];
        snprintf(path, sizeof(path), "built-in/%.*s.lua", (int)own.length, nidsd_slice_chars(own));
        if (!add_text(ruleset, path, nidsd_slice_text(file->text), err))
            return false;
    }
    return true;
}

static bool refuse_unknown_name(const char *name, struct nidsd_error *err)
{
    nidsd_error_set(err, NIDSD_ERR_INVALID, "%.80s: no such file, and no shipped script: all",
                    name);
    for (const struct nidsd_starter_file *file = nidsd_shipped_scripts; file->name; file++) {
        size_t used = strlen(err->text);
        struct nidsd_slice own = name_of(file);
        snprintf(err->text + used, sizeof(err->text) - used, ", %.*s", (int)own.length,
                 nidsd_slice_chars(own));
    }
    return false;
}

/* A relative name is one in that folder. */
static bool add_unless_shipped(struct nidsd_ruleset *ruleset, const char *folder, const char *name,
                               struct nidsd_error *err)
{
    if (is_shipped(name))
        return true;
    char path[PATH_MAX];
    if (!nidsd_path_join(path, nidsd_slice_text(folder), name, err))
        return false;
    if (!strpbrk(name, "./") && access(path, F_OK) != 0)
        return refuse_unknown_name(name, err);
    return add_file(ruleset, path, err);
}

typedef bool script_adder(struct nidsd_ruleset *ruleset, const char *folder, const char *name,
                          struct nidsd_error *err);

static bool add_each(script_adder *add, struct nidsd_ruleset *ruleset,
                     const struct nidsd_settings *settings, const struct nidsd_flags *flags,
                     struct nidsd_error *err)
{
    const char *folder = nidsd_config_text(settings, NIDSD_CONFIG_RULE_PATH);
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (fnmatch("scripts.files.[0-9]*", entry->key, 0) == 0 &&
            !add(ruleset, folder, entry->value, err))
            return false;
    }
    for (size_t i = 0; i < flags->script_paths.count; i++) {
        if (!add(ruleset, ".", flags->script_paths.items[i], err))
            return false;
    }
    return true;
}

bool nidsd_script_files_add(struct nidsd_ruleset *ruleset, const struct nidsd_settings *settings,
                            const struct nidsd_flags *flags, struct nidsd_error *err)
{
    bool has_indicators = nidsd_settings_lookup(settings, "intel-files.0") != NULL;
    return add_each(add_unless_shipped, ruleset, settings, flags, err) &&
           add_each(add_shipped, ruleset, settings, flags, err) &&
           (!has_indicators || add_shipped(ruleset, ".", "intel", err));
}
