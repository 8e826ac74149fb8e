#include "base/settings.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

enum {
    MAX_ENTRIES = 20000
};

#define X(id, key, type, fallback, choices, help) \
    { key, NIDSD_SETTING_TYPE_##type, fallback, choices, help },
const struct nidsd_setting_info nidsd_setting_info[] = { NIDSD_SETTINGS(X) };
#undef X

static bool key_matches(const char *pattern, const char *key)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, key) == 0;
    size_t head = star - pattern;
    size_t tail = strlen(star + 1);
    size_t length = strlen(key);
    return length > head + tail && strncmp(pattern, key, head) == 0 &&
           strcmp(star + 1, key + length - tail) == 0;
}

const struct nidsd_setting_info *nidsd_setting_find(const struct nidsd_setting_info *table,
                                                    size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (key_matches(table[i].key, key))
            return &table[i];
    }
    return NULL;
}

static bool refuse_choice(struct nidsd_slice text, const char *choices, struct nidsd_error *err)
{
    char words[256];
    snprintf(words, sizeof(words), "%s", choices);
    struct nidsd_nearest nearest = { .word = text };
    for (char *rest = words; rest;)
        nidsd_nearest_offer(&nearest, strsep(&rest, "|"));
    nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not one of %s", NIDSD_SLICE_ARGS(text),
                    choices);
    if (nearest.best)
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%s; did you mean %s?", err->text, nearest.best);
    return false;
}

static bool parse_choice(struct nidsd_slice text, const char *choices, uint64_t *number,
                         struct nidsd_error *err)
{
    int choice = nidsd_text_choice(text, choices);
    int truth = nidsd_text_choice(text, "false|true|off|on|0|1");
    if (choice < 0 && truth >= 0)
        choice = nidsd_text_choice(nidsd_slice_text(truth % 2 ? "yes" : "no"), choices);
    if (choice < 0)
        return refuse_choice(text, choices, err);
    *number = (uint64_t)choice;
    return true;
}

bool nidsd_setting_parse(const struct nidsd_setting_info *info, const char *value, uint64_t *number,
                         struct nidsd_error *err)
{
    struct nidsd_slice text = nidsd_slice_trim(nidsd_slice_text(value));
    *number = 0;
    switch (info->type) {
    case NIDSD_SETTING_TYPE_BOOL:
        return parse_choice(text, "no|yes", number, err);
    case NIDSD_SETTING_TYPE_CHOICE:
        return parse_choice(text, info->choices, number, err);
    case NIDSD_SETTING_TYPE_NUMBER:
        if (nidsd_text_unsigned(text, 0, number) && *number <= UINT32_MAX)
            return true;
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "'%.*s' is not a number from 0 to %u",
                               NIDSD_SLICE_ARGS(text), UINT32_MAX);
    case NIDSD_SETTING_TYPE_SIZE:
        if (nidsd_text_size(text, number) && *number <= INT64_MAX)
            return true;
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "'%.*s' is not a size such as 4096 or 32 MiB",
                               NIDSD_SLICE_ARGS(text));
    case NIDSD_SETTING_TYPE_TEXT:
        break;
    }
    return true;
}

struct nidsd_settings *nidsd_settings_new(void)
{
    struct nidsd_settings *settings = calloc(1, sizeof(*settings));
    if (!settings)
        return NULL;
    for (size_t id = 0; id < NIDSD_SETTING_COUNT; id++) {
        struct nidsd_error unused;
        const struct nidsd_setting_info *info = &nidsd_setting_info[id];
        nidsd_setting_parse(info, info->fallback, &settings->numbers[id], &unused);
    }
    return settings;
}

static struct nidsd_setting_entry *find_entry(const struct nidsd_settings *settings,
                                              const char *key)
{
    uint32_t place = nidsd_map_find(&settings->places, nidsd_slice_text(key));
    return place < settings->count ? &settings->entries[place] : NULL;
}

static struct nidsd_setting_entry *add_entry(struct nidsd_settings *settings, const char *key)
{
    struct nidsd_setting_entry *entries =
        reallocarray(settings->entries, settings->count + 1, sizeof(*entries));
    if (!entries)
        return NULL;
    settings->entries = entries;
    char *copy = strdup(key);
    if (!copy || nidsd_map_intern(&settings->places, nidsd_slice_text(key)) == NIDSD_MAP_NONE) {
        free(copy);
        return NULL;
    }
    entries[settings->count] = (struct nidsd_setting_entry){ .key = copy };
    return &entries[settings->count++];
}

bool nidsd_settings_set(struct nidsd_settings *settings, const char *key, const char *value,
                        struct nidsd_error *err)
{
    const struct nidsd_setting_info *info =
        nidsd_setting_find(nidsd_setting_info, NIDSD_SETTING_COUNT, key);
    uint64_t number = 0;
    if (info && !nidsd_setting_parse(info, value, &number, err))
        return nidsd_error_prefix(err, "%s", key);

    struct nidsd_setting_entry *entry = find_entry(settings, key);
    if (!entry && settings->count == MAX_ENTRIES)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "more than %d settings", MAX_ENTRIES);
    char *copy = strdup(value);
    if (copy && !entry)
        entry = add_entry(settings, key);
    if (!copy || !entry) {
        free(copy);
        return nidsd_error_memory(err);
    }
    free(entry->value);
    entry->value = copy;
    if (info)
        settings->numbers[info - nidsd_setting_info] = number;
    return true;
}

struct nidsd_settings *nidsd_settings_copy(const struct nidsd_settings *settings)
{
    struct nidsd_settings *copy = nidsd_settings_new();
    for (size_t i = 0; copy && i < settings->count; i++) {
        struct nidsd_error unused;
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        if (!nidsd_settings_set(copy, entry->key, entry->value, &unused)) {
            nidsd_settings_free(copy);
            return NULL;
        }
    }
    return copy;
}

struct nidsd_settings *nidsd_settings_renew(const struct nidsd_settings *settings,
                                            const struct nidsd_settings *fresh,
                                            bool (*is_renewed)(const char *key),
                                            struct nidsd_error *err)
{
    struct nidsd_settings *copy = nidsd_settings_new();
    bool ok = copy || nidsd_error_memory(err);
    for (size_t i = 0; ok && i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        ok = is_renewed(entry->key) || nidsd_settings_set(copy, entry->key, entry->value, err);
    }
    for (size_t i = 0; ok && i < fresh->count; i++) {
        const struct nidsd_setting_entry *entry = &fresh->entries[i];
        ok = !is_renewed(entry->key) || nidsd_settings_set(copy, entry->key, entry->value, err);
    }
    if (ok)
        return copy;
    nidsd_settings_free(copy);
    return NULL;
}

void nidsd_settings_free(struct nidsd_settings *settings)
{
    if (!settings)
        return;
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->entries[i].key);
        free(settings->entries[i].value);
    }
    free(settings->entries);
    nidsd_map_release(&settings->places);
    free(settings);
}

const char *nidsd_settings_lookup(const struct nidsd_settings *settings, const char *key)
{
    const struct nidsd_setting_entry *entry = find_entry(settings, key);
    return entry ? entry->value : NULL;
}

const char *nidsd_setting_text(const struct nidsd_settings *settings, enum nidsd_setting id)
{
    const char *value = nidsd_settings_lookup(settings, nidsd_setting_info[id].key);
    return value ? value : nidsd_setting_info[id].fallback;
}
