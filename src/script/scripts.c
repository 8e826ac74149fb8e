#include "script/scripts.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "script/binding.h"
#include "script/lineage.h"
#include "script/log.h"
#include "script/state/state.h"

struct nidsd_scripts *nidsd_scripts_new(const struct nidsd_settings *settings,
                                        struct nidsd_datasets *datasets, uint64_t hash_seed,
                                        const struct nidsd_scripts *predecessor)
{
    struct nidsd_scripts *scripts = calloc(1, sizeof(*scripts));
    if (!scripts)
        return NULL;
    scripts->settings = settings;
    scripts->datasets = datasets;
    scripts->hash_seed = hash_seed;
    scripts->predecessor = predecessor;
    if (predecessor) {
        scripts->services = predecessor->services;
        scripts->lineage = predecessor->lineage;
        scripts->lineage->holders++;
    } else {
        scripts->lineage = nidsd_script_lineage_new();
    }
    scripts->settings_read = calloc(settings->count + 1, sizeof(*scripts->settings_read));
    if (scripts->lineage && scripts->settings_read)
        return scripts;
    nidsd_scripts_free(scripts);
    return NULL;
}

static struct nidsd_slice name_in(const char *path)
{
    static const char ending[] = ".lua";
    const char *slash = strrchr(path, '/');
    struct nidsd_slice name = nidsd_slice_text(slash ? slash + 1 : path);
    size_t stem = name.length - nidsd_min(name.length, strlen(ending));
    if (stem && nidsd_slice_is(nidsd_slice_after(name, stem), ending))
        return nidsd_slice_first(name, stem);
    return name;
}

static char *keep(char **space, struct nidsd_slice text)
{
    char *copy = *space;
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    *space += text.length + 1;
    return copy;
}

/* Rules that call one file share its state. A policy keeps its own though its file moves. */
static bool is_same(const struct nidsd_script *a, const struct nidsd_script *b)
{
    if (a->role != b->role)
        return false;
    return (a->role == NIDSD_SCRIPT_POLICY ? strcmp(a->name, b->name) : strcmp(a->path, b->path)) ==
           0;
}

static const struct nidsd_script_state *earlier_state(const struct nidsd_scripts *scripts,
                                                      const struct nidsd_script *script)
{
    for (size_t i = 0; i < scripts->list.count; i++) {
        if (is_same(scripts->list.items[i], script))
            return scripts->list.items[i]->state;
    }
    return scripts->predecessor ? earlier_state(scripts->predecessor, script) : NULL;
}

static void free_script(struct nidsd_script *script)
{
    nidsd_script_state_free(script->state);
    free(script);
}

static struct nidsd_script *append(struct nidsd_scripts *scripts, enum nidsd_script_role role,
                                   const char *path, struct nidsd_slice text)
{
    struct nidsd_script *script = malloc(sizeof(*script) + 2 * strlen(path) + text.length + 3);
    if (!script)
        return NULL;
    char *space = (char *)(script + 1);
    *script = (struct nidsd_script){ scripts, scripts->list.count, role };
    script->path = keep(&space, nidsd_slice_text(path));
    script->name = keep(&space, name_in(path));
    script->text = nidsd_slice_of(keep(&space, text), text.length);
    script->tally = nidsd_script_lineage_tally(scripts->lineage, script->name);
    script->state = nidsd_script_state_new(
        earlier_state(scripts, script),
        nidsd_setting(scripts->settings, NIDSD_SETTING_SCRIPT_STATE), scripts->hash_seed);
    if (script->tally && script->state && NIDSD_VECTOR_PUSH(&scripts->list, &script))
        return script;
    free_script(script);
    return NULL;
}

static struct nidsd_script *find_policy(const struct nidsd_scripts *scripts,
                                        struct nidsd_slice name)
{
    for (size_t i = 0; i < scripts->list.count; i++) {
        struct nidsd_script *script = scripts->list.items[i];
        if (script->role == NIDSD_SCRIPT_POLICY && nidsd_slice_is(name, script->name))
            return script;
    }
    return NULL;
}

struct nidsd_script *nidsd_scripts_add(struct nidsd_scripts *scripts, enum nidsd_script_role role,
                                       const char *path, struct nidsd_slice text,
                                       struct nidsd_error *err)
{
    struct nidsd_script *script =
        role == NIDSD_SCRIPT_POLICY ? find_policy(scripts, name_in(path)) : NULL;
    if (script && nidsd_slice_equal(script->text, text))
        return script;
    if (script) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%s: another script has the name %s: %s", path,
                        script->name, script->path);
        return NULL;
    }
    script = append(scripts, role, path, text);
    if (!script) {
        nidsd_error_memory(err);
        return NULL;
    }
    if (role == NIDSD_SCRIPT_CONDITION || nidsd_script_try(script, NULL, NULL, err))
        return script;
    nidsd_scripts_remove_last(scripts);
    return NULL;
}

void nidsd_scripts_remove_last(struct nidsd_scripts *scripts)
{
    free_script(scripts->list.items[--scripts->list.count]);
}

static void mention_unread_settings(const struct nidsd_scripts *scripts)
{
    for (size_t i = 0; i < scripts->settings->count; i++) {
        const char *key = scripts->settings->entries[i].key;
        if (scripts->settings_read[i] ||
            !nidsd_slice_starts(nidsd_slice_text(key), NIDSD_SCRIPT_SETTINGS))
            continue;
        struct nidsd_error remark;
        nidsd_error_set(&remark, NIDSD_ERR_INVALID, "%s: no script that is loaded reads it", key);
        scripts->services.say(true, remark.text);
    }
}

void nidsd_scripts_finish(struct nidsd_scripts *scripts)
{
    scripts->predecessor = NULL;
    if (scripts->list.count && scripts->services.say)
        mention_unread_settings(scripts);
}

void nidsd_scripts_free(struct nidsd_scripts *scripts)
{
    if (!scripts)
        return;
    while (scripts->list.count)
        nidsd_scripts_remove_last(scripts);
    for (size_t i = 0; i < scripts->logs.count; i++)
        nidsd_script_log_free(scripts->logs.items[i]);
    free(scripts->list.items);
    free(scripts->logs.items);
    free(scripts->settings_read);
    nidsd_script_lineage_leave(scripts->lineage);
    free(scripts);
}
