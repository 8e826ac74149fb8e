#include "datasets/datasets.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MAX_SETS = 4096,
    USUAL_MEMCAP = 32 << 20,
    KEY_SIZE = 512,
};

struct nidsd_datasets *nidsd_datasets_new(const struct nidsd_settings *settings, uint64_t seed,
                                          nidsd_remark_fn *remark, void *user)
{
    struct nidsd_datasets *datasets = calloc(1, sizeof(*datasets));
    if (!datasets)
        return NULL;
    datasets->settings = settings;
    datasets->seed = datasets->reputation.seed = datasets->intel.seed = seed;
    datasets->remark = remark;
    datasets->remark_user = user;
    return datasets;
}

void nidsd_datasets_free(struct nidsd_datasets *datasets)
{
    if (!datasets)
        return;
    for (size_t i = 0; i < datasets->declared.count; i++)
        nidsd_dataset_free(datasets->declared.items[i]->set);
    free(datasets->declared.items);
    free(datasets->saved.items);
    nidsd_map_release(&datasets->names);
    nidsd_arena_release(&datasets->arena);
    nidsd_reputation_release(&datasets->reputation);
    nidsd_intel_release(&datasets->intel);
    free(datasets);
}

struct nidsd_dataset_spec nidsd_dataset_spec_empty(void)
{
    return (struct nidsd_dataset_spec){
        .name = "",
        .load = "",
        .save = "",
        .state = "",
        .layout = { .value_key = "", .array_key = "" },
    };
}

static struct nidsd_declared_dataset *find(const struct nidsd_datasets *datasets,
                                           struct nidsd_slice name)
{
    uint32_t index = nidsd_map_find(&datasets->names, name);
    return index < datasets->declared.count ? datasets->declared.items[index] : NULL;
}

struct nidsd_dataset *nidsd_datasets_find(const struct nidsd_datasets *datasets,
                                          struct nidsd_slice name)
{
    const struct nidsd_declared_dataset *declared = find(datasets, name);
    return declared ? declared->set : NULL;
}

/* Paths. */

static const char *file_read_by(const struct nidsd_dataset_spec *spec)
{
    return *spec->state ? spec->state : spec->load;
}

static const char *file_written_by(const struct nidsd_dataset_spec *spec)
{
    return *spec->state ? spec->state : spec->save;
}

/* Empty after the last. */
static struct nidsd_slice next_component(struct nidsd_slice *path)
{
    while (path->length) {
        struct nidsd_slice component = nidsd_slice_split(path, '/');
        if (component.length && !nidsd_slice_is(component, "."))
            return component;
    }
    return *path;
}

static bool are_one_path(const char *first, const char *second)
{
    struct nidsd_slice rests[] = { nidsd_slice_text(first), nidsd_slice_text(second) };
    while (rests[0].length || rests[1].length) {
        if (!nidsd_slice_equal(next_component(&rests[0]), next_component(&rests[1])))
            return false;
    }
    return (*first == '/') == (*second == '/');
}

static bool leaves_its_folder(const char *path)
{
    for (struct nidsd_slice rest = nidsd_slice_text(path); rest.length;) {
        if (nidsd_slice_is(next_component(&rest), ".."))
            return true;
    }
    return *path == '/';
}

static bool may_write(const struct nidsd_datasets *datasets, const struct nidsd_dataset_spec *spec,
                      struct nidsd_error *err)
{
    const char *path = file_written_by(spec);
    if (!*path)
        return true;
    if (spec->rules_name && !nidsd_setting(datasets->settings, NIDSD_SETTING_DATASET_WRITE))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "datasets.rules.allow-write forbids save and state");
    if (spec->rules_name && leaves_its_folder(path) &&
        !nidsd_setting(datasets->settings, NIDSD_SETTING_DATASET_ANYWHERE))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s is outside the data folder, which needs "
                               "datasets.rules.allow-absolute-filenames",
                               path);
    if (!*basename(path) || nidsd_text_choice(nidsd_slice_text(basename(path)), ".|..") >= 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s names a folder", path);
    for (size_t i = 0; i < datasets->declared.count; i++) {
        const struct nidsd_dataset_spec *other = &datasets->declared.items[i]->spec;
        if (are_one_path(other->save, path))
            return nidsd_error_set(err, NIDSD_ERR_INVALID, "the set %s is saved to %s already",
                                   other->name, path);
    }
    return true;
}

/* Only the caller knows which folders are one, so any file of the same name counts. */
static bool would_replace_damaged(const struct nidsd_datasets *datasets, const char *path)
{
    for (size_t i = 0; i < datasets->declared.count; i++) {
        const struct nidsd_declared_dataset *other = datasets->declared.items[i];
        if (other->damaged && strcmp(basename(file_read_by(&other->spec)), basename(path)) == 0)
            return true;
    }
    return false;
}

bool nidsd_datasets_finish(struct nidsd_datasets *datasets, struct nidsd_error *err)
{
    datasets->predecessor = NULL;
    for (size_t i = 0; i < datasets->declared.count; i++) {
        struct nidsd_declared_dataset *declared = datasets->declared.items[i];
        const struct nidsd_dataset_spec *spec = &declared->spec;
        if (!declared->set || !*spec->save)
            continue;
        if (would_replace_damaged(datasets, spec->save)) {
            struct nidsd_error remark;
            nidsd_error_set(&remark, NIDSD_ERR_INVALID,
                            "the set %s will not be saved: %s did not load in full, and stays as "
                            "it is",
                            spec->name, spec->save);
            datasets->remark(datasets->remark_user, remark.text);
        } else if (!NIDSD_VECTOR_PUSH(&datasets->saved, &declared)) {
            return nidsd_error_memory(err);
        }
    }
    return true;
}

/* Declaring. */

static struct nidsd_source source_of(const struct nidsd_datasets *datasets,
                                     enum nidsd_data_place place, const char *name,
                                     const char *rules_name)
{
    /* What was saved must load again, so its memcap is the only limit on a state. */
    uint64_t limit = place == NIDSD_DATA_STATE
                         ? UINT64_MAX
                         : nidsd_setting(datasets->settings, NIDSD_SETTING_DATASET_FILE_SIZE);
    return (struct nidsd_source){
        datasets->reader, datasets->reader_user, place, name, rules_name, limit,
    };
}

static bool load(struct nidsd_datasets *datasets, struct nidsd_declared_dataset *declared,
                 struct nidsd_error *err)
{
    const struct nidsd_dataset_spec *spec = &declared->spec;
    enum nidsd_data_place place = spec->rules_name ? NIDSD_DATA_OF_RULES : NIDSD_DATA_OF_SETTINGS;
    struct nidsd_source source = source_of(datasets, *spec->state ? NIDSD_DATA_STATE : place,
                                           file_read_by(spec), spec->rules_name);
    bool loaded = !*source.name || nidsd_dataset_load(declared->set, &spec->layout, &source, err);
    declared->damaged = !loaded || source.bad;
    if (loaded && source.bad)
        datasets->remark(datasets->remark_user, source.remark.text);
    return loaded;
}

static bool fill(struct nidsd_datasets *datasets, struct nidsd_declared_dataset *declared,
                 struct nidsd_error *err)
{
    const struct nidsd_dataset_spec *spec = &declared->spec;
    uint64_t memcap = spec->memcap;
    if (!memcap && spec->layout.format != NIDSD_FORMAT_DIGESTS)
        memcap = nidsd_setting(datasets->settings, NIDSD_SETTING_DATASET_MEMCAP);
    declared->set = nidsd_dataset_new(spec->type, datasets->seed);
    if (!declared->set)
        return nidsd_error_memory(err);
    if (memcap)
        declared->set->memcap = memcap;
    if (!load(datasets, declared, err))
        return false;
    if (!memcap)
        declared->set->memcap = nidsd_max(USUAL_MEMCAP, declared->set->memory);
    return true;
}

/* What rules have written is newer than any file, and workers go on writing during a reload. */
static bool inherit(const struct nidsd_datasets *datasets, struct nidsd_declared_dataset *declared)
{
    const struct nidsd_dataset_spec *spec = &declared->spec;
    const struct nidsd_declared_dataset *earlier =
        datasets->predecessor ? find(datasets->predecessor, nidsd_slice_text(spec->name)) : NULL;
    if (!earlier || !earlier->set || !earlier->set->written || earlier->spec.type != spec->type ||
        earlier->spec.layout.format != spec->layout.format ||
        !are_one_path(file_read_by(&earlier->spec), file_read_by(spec)))
        return false;
    if (earlier->set->only_by_hand && !*file_written_by(spec)) /* its file may have news */
        return false;
    declared->set = nidsd_dataset_share(earlier->set);
    declared->damaged = earlier->damaged;
    return true;
}

static bool keep_text(struct nidsd_datasets *datasets, const char **text)
{
    if (!*text)
        return true;
    *text = nidsd_arena_text(&datasets->arena, nidsd_slice_text(*text));
    return *text != NULL;
}

static struct nidsd_declared_dataset *enrol(struct nidsd_datasets *datasets,
                                            struct nidsd_dataset_spec spec)
{
    spec.save = file_written_by(&spec);
    const char **texts[] = {
        &spec.name,
        &spec.load,
        &spec.save,
        &spec.state,
        &spec.rules_name,
        &spec.layout.value_key,
        &spec.layout.array_key,
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(texts); i++) {
        if (!keep_text(datasets, texts[i]))
            return NULL;
    }
    struct nidsd_declared_dataset fresh = { .spec = spec };
    struct nidsd_declared_dataset *kept = nidsd_arena_copy(&datasets->arena, &fresh, sizeof(fresh));
    if (!kept || !NIDSD_VECTOR_PUSH(&datasets->declared, &kept))
        return NULL;
    if (nidsd_map_intern(&datasets->names, nidsd_slice_text(spec.name)) != NIDSD_MAP_NONE)
        return kept;
    datasets->declared.count--;
    return NULL;
}

/* A set whose file does not load keeps its name, so that no later rule starts it afresh. */
static struct nidsd_declared_dataset *create(struct nidsd_datasets *datasets,
                                             const struct nidsd_dataset_spec *spec,
                                             struct nidsd_error *err)
{
    struct nidsd_declared_dataset *declared = enrol(datasets, *spec);
    if (!declared) {
        nidsd_error_memory(err);
        return NULL;
    }
    if (inherit(datasets, declared) || fill(datasets, declared, err))
        return declared;
    nidsd_dataset_free(declared->set);
    declared->set = NULL;
    declared->failure_code = err->code;
    declared->failure = nidsd_arena_text(&datasets->arena, nidsd_slice_text(err->text));
    return NULL;
}

static bool may_create(const struct nidsd_datasets *datasets, const struct nidsd_dataset_spec *spec,
                       struct nidsd_error *err)
{
    if (!spec->type)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "the set %s is not defined; give it a type where it is first named",
                               spec->name);
    if (nidsd_format_is_json(spec->layout.format) && *file_written_by(spec))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "a set in JSON cannot be saved");
    if (datasets->declared.count == MAX_SETS)
        return nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "there are more than %d sets", MAX_SETS);
    return may_write(datasets, spec, err);
}

static bool are_one_layout(const struct nidsd_dataset_layout *first,
                           const struct nidsd_dataset_layout *second)
{
    return first->format == second->format && first->remove_key == second->remove_key &&
           strcmp(first->value_key, second->value_key) == 0 &&
           strcmp(first->array_key, second->array_key) == 0;
}

static bool agrees(const struct nidsd_declared_dataset *declared,
                   const struct nidsd_dataset_spec *spec, struct nidsd_error *err)
{
    const struct nidsd_dataset_spec *first = &declared->spec;
    if (!declared->set && !declared->failure)
        return nidsd_error_memory(err);
    if (!declared->set)
        return nidsd_error_set(err, declared->failure_code, "%s", declared->failure);
    if (spec->type && spec->type != first->type)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the set %s has the type %s", first->name,
                               nidsd_value_type_name(first->type));
    if ((*file_read_by(spec) && !are_one_path(file_read_by(spec), file_read_by(first))) ||
        (*file_written_by(spec) && !are_one_path(file_written_by(spec), first->save)))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the set %s was defined with other files",
                               first->name);
    if (spec->layout.format && !are_one_layout(&spec->layout, &first->layout))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "the set %s was defined with another format or other keys",
                               first->name);
    return true;
}

const struct nidsd_declared_dataset *nidsd_datasets_declare(struct nidsd_datasets *datasets,
                                                            const struct nidsd_dataset_spec *spec,
                                                            struct nidsd_error *err)
{
    if (*spec->state && (*spec->load || *spec->save)) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "state cannot be mixed with load or save");
        return NULL;
    }
    const struct nidsd_declared_dataset *declared = find(datasets, nidsd_slice_text(spec->name));
    if (declared)
        return agrees(declared, spec, err) ? declared : NULL;
    return may_create(datasets, spec, err) ? create(datasets, spec, err) : NULL;
}

/* The settings. */

static const char *option_of(const struct nidsd_settings *settings, struct nidsd_slice section,
                             const char *option)
{
    char key[KEY_SIZE];
    snprintf(key, sizeof(key), "%.*s.%s", (int)section.length, nidsd_slice_chars(section), option);
    const char *value = nidsd_settings_lookup(settings, key);
    return value ? value : "";
}

/* The key is "datasets.NAME.type", or in the older form of a list "datasets.N.NAME.type". */
static bool declare_configured(struct nidsd_datasets *datasets,
                               const struct nidsd_setting_entry *type, struct nidsd_error *err)
{
    const struct nidsd_settings *settings = datasets->settings;
    struct nidsd_slice section = nidsd_slice_of(type->key, strlen(type->key) - strlen(".type"));
    struct nidsd_slice name = nidsd_slice_after(section, strlen("datasets."));
    struct nidsd_slice rest = name;
    uint64_t position;
    if (nidsd_text_unsigned(nidsd_slice_split(&rest, '.'), 10, &position) && rest.length)
        name = rest;
    struct nidsd_dataset_spec spec = nidsd_dataset_spec_empty();
    spec.name = nidsd_arena_text(&datasets->arena, name);
    if (!spec.name)
        return nidsd_error_memory(err);
    spec.type = nidsd_value_type_named(nidsd_slice_trim(nidsd_slice_text(type->value)));
    spec.load = option_of(settings, section, "load");
    spec.save = option_of(settings, section, "save");
    spec.state = option_of(settings, section, "state");
    nidsd_text_size(nidsd_slice_text(option_of(settings, section, "memcap")), &spec.memcap);
    return nidsd_datasets_declare(datasets, &spec, err) ||
           nidsd_error_prefix(err, "datasets.%s", spec.name);
}

typedef bool reputation_loader(struct nidsd_reputation *reputation, struct nidsd_source *source,
                               struct nidsd_error *err);

static bool load_reputation(struct nidsd_datasets *datasets, reputation_loader *loader,
                            const char *folder, const char *name, struct nidsd_error *err)
{
    char path[PATH_MAX];
    bool inside = *folder && *name != '/';
    if (snprintf(path, sizeof(path), "%s%s%s", inside ? folder : "", inside ? "/" : "", name) >=
        PATH_MAX)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%.80s: the path is too long", name);
    struct nidsd_source source = source_of(datasets, NIDSD_DATA_OF_SETTINGS, path, NULL);
    if (!loader(&datasets->reputation, &source, err))
        return false;
    if (source.bad)
        datasets->remark(datasets->remark_user, source.remark.text);
    return true;
}

static bool load_intel(struct nidsd_datasets *datasets, const char *name, struct nidsd_error *err)
{
    struct nidsd_source source = source_of(datasets, NIDSD_DATA_OF_SETTINGS, name, NULL);
    return nidsd_intel_load(&datasets->intel, &source, datasets->remark, datasets->remark_user,
                            err);
}

bool nidsd_datasets_start(struct nidsd_datasets *datasets, struct nidsd_error *err)
{
    if (datasets->started)
        return true;
    datasets->started = true;
    const struct nidsd_settings *settings = datasets->settings;
    const char *categories = nidsd_setting_text(settings, NIDSD_SETTING_REPUTATION_CATEGORIES);
    const char *folder = nidsd_setting_text(settings, NIDSD_SETTING_REPUTATION_PATH);
    bool ok = !*categories ||
              load_reputation(datasets, nidsd_reputation_load_categories, "", categories, err);
    for (size_t i = 0; ok && i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (fnmatch("reputation-files.[0-9]*", entry->key, 0) == 0)
            ok = load_reputation(datasets, nidsd_reputation_load_scores, folder, entry->value, err);
        else if (fnmatch("intel-files.[0-9]*", entry->key, 0) == 0)
            ok = load_intel(datasets, entry->value, err);
        else if (fnmatch("datasets.?*.type", entry->key, 0) == 0)
            ok = declare_configured(datasets, entry, err);
    }
    return ok;
}
