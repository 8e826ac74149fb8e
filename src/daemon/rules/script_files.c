#include "daemon/rules/script_files.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/rules/rule_files.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"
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
    ruleset->scripts->services = (struct nidsd_script_services){ nidsd_clock_steady, say };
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

/* Rules that call one file share its tally. */
static bool is_repeated(const struct nidsd_script *script)
{
    for (size_t i = 0; i < script->index; i++) {
        if (script->scripts->list.items[i]->tally == script->tally)
            return true;
    }
    return false;
}

static void print_count(const char *before, uint64_t count, const char *noun, FILE *out)
{
    fprintf(out, "%s%s %s%s", before, nidsd_figure_count(count).text, noun, nidsd_plural(count));
}

void nidsd_script_files_print(const struct nidsd_ruleset *ruleset, FILE *out)
{
    for (size_t i = 0; i < ruleset->scripts->list.count; i++) {
        const struct nidsd_script *script = ruleset->scripts->list.items[i];
        const struct nidsd_script_tally *tally = script->tally;
        if (is_repeated(script))
            continue;
        char name[NAME_MAX];
        nidsd_text_printable(name, sizeof(name), nidsd_slice_text(script->name));
        fprintf(out, "%s  %s", i == 0 ? "\nScripts:\n" : "", name);
        print_count(": ", tally->calls, "call", out);
        if (tally->notices)
            print_count(", ", tally->notices, "notice", out);
        if (tally->faults)
            print_count(", ", tally->faults, "fault", out);
        if (tally->skipped)
            print_count(", ", tally->skipped, "skipped event", out);
        fputc('\n', out);
    }
}

void nidsd_script_files_summarise(const struct nidsd_ruleset *ruleset, struct nidsd_json *json)
{
    nidsd_json_array(json, "scripts");
    for (size_t i = 0; i < ruleset->scripts->list.count; i++) {
        const struct nidsd_script *script = ruleset->scripts->list.items[i];
        if (is_repeated(script))
            continue;
        struct nidsd_error fault;
        nidsd_script_last_fault(script, &fault);
        nidsd_json_object(json, NULL);
        nidsd_json_text(json, "name", script->name);
        nidsd_json_text(json, "file", script->path);
        nidsd_json_number(json, "calls", script->tally->calls);
        nidsd_json_number(json, "faults", script->tally->faults);
        nidsd_json_number(json, "skipped", script->tally->skipped);
        nidsd_json_number(json, "notices", script->tally->notices);
        if (fault.text[0])
            nidsd_json_text(json, "last_fault", fault.text);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_array(json);
}
