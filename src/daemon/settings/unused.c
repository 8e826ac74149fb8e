#include "daemon/settings/unused.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/vector.h"
#include "daemon/settings/config.h"
#include "daemon/text/text_stream.h"
#include "output/format.h"

enum {
    NAMES_SHOWN = 6,
    SHORTEST_MISTYPED_WORD = 3
};

struct finding {
    char name[NIDSD_KEY_SIZE];
    char meant[NIDSD_KEY_SIZE]; /* or "" */
};

struct findings {
    NIDSD_VECTOR(struct finding) list;
    struct nidsd_map names;
    bool failed;
};

struct survey {
    const struct nidsd_settings *settings;
    bool *explained; /* for each entry: it needs no mention of its own */
    struct findings keys;
    struct findings logs;
};

static void add_finding(struct findings *findings, const struct finding *finding)
{
    uint32_t place = nidsd_map_intern(&findings->names, nidsd_slice_text(finding->name));
    if (place < findings->list.count)
        return;
    findings->failed |= place == NIDSD_MAP_NONE || !NIDSD_VECTOR_PUSH(&findings->list, finding);
}

/* Explains the entry that names a list's item and, if "whole", all that is under it. */
static void explain_item(struct survey *survey, const struct nidsd_list_item *item, bool whole)
{
    for (size_t i = 0; i < survey->settings->count; i++) {
        const char *key = survey->settings->entries[i].key;
        if (strncmp(key, item->prefix, item->item_length) == 0)
            survey->explained[i] |=
                !key[item->item_length] || (whole && key[item->item_length] == '.');
    }
}

static void add_missing_log(struct survey *survey, const char *name, const char *meant)
{
    struct finding finding;
    snprintf(finding.name, sizeof(finding.name), "%s", name);
    snprintf(finding.meant, sizeof(finding.meant), "%s", meant ? meant : "");
    add_finding(&survey->logs, &finding);
}

static void survey_types(struct survey *survey, const struct nidsd_format *format,
                         const struct nidsd_list_item *output)
{
    struct nidsd_list list = nidsd_list_of_types(output);
    struct nidsd_list_item type;
    while (nidsd_list_next(&list, &type)) {
        bool known = false;
        for (size_t i = 0; format->type_name(i); i++)
            known |= strcmp(format->type_name(i), type.name) == 0;
        bool enabled = nidsd_option(&type, NIDSD_OPTION_ENABLED);
        explain_item(survey, &type, !enabled || !known);
        if (enabled && !known)
            add_missing_log(survey, type.name, NULL);
    }
}

static void add_missing_output(struct survey *survey, const struct nidsd_list_item *output)
{
    const char *filetype = nidsd_option_text(output, NIDSD_OPTION_FILETYPE);
    char name[NIDSD_KEY_SIZE];
    if (strcmp(filetype, "regular") != 0) {
        snprintf(name, sizeof(name), "%s to %.32s", output->name, filetype);
        add_missing_log(survey, name, NULL);
        return;
    }
    struct nidsd_nearest nearest = { .word = nidsd_slice_text(output->name) };
    for (size_t i = 0; nidsd_formats[i]; i++)
        nidsd_nearest_offer(&nearest, nidsd_formats[i]->name);
    snprintf(name, sizeof(name), "the %s output", output->name);
    add_missing_log(survey, name, nearest.best);
}

static void survey_outputs(struct survey *survey)
{
    struct nidsd_list list = nidsd_list_of_outputs(survey->settings);
    struct nidsd_list_item output;
    while (nidsd_list_next(&list, &output)) {
        const struct nidsd_format *format = nidsd_format_for(&output);
        bool enabled = nidsd_option(&output, NIDSD_OPTION_ENABLED);
        explain_item(survey, &output, !enabled || !format);
        if (enabled && !format)
            add_missing_output(survey, &output);
        else if (enabled && format->type_name)
            survey_types(survey, format, &output);
    }
}

static bool part_matches(struct nidsd_slice known, struct nidsd_slice given)
{
    uint64_t position;
    return nidsd_slice_is(known, "*") || nidsd_slice_equal(known, given) ||
           (nidsd_slice_is(known, "N") && nidsd_list_position(given, &position));
}

/* If a known key differs from this one in just the part at "start", offers the key mended. */
static void offer_mended(const char *key, size_t start, struct nidsd_slice known_part,
                         struct finding *finding)
{
    size_t length = strcspn(key + start, ".");
    struct nidsd_nearest nearest = { .word = nidsd_slice_of(key + start, length) };
    char word[NIDSD_KEY_SIZE];
    *(char *)mempcpy(word, nidsd_slice_chars(known_part), known_part.length) = '\0';
    nidsd_nearest_offer(&nearest, word);
    if (!nearest.best || length < SHORTEST_MISTYPED_WORD)
        return;
    char mended[NIDSD_KEY_SIZE];
    int size =
        snprintf(mended, sizeof(mended), "%.*s%s%s", (int)start, key, word, key + start + length);
    if (size < (int)sizeof(mended) && nidsd_config_find(mended))
        memcpy(finding->meant, mended, sizeof(mended));
}

/* Returns where the key's first part that the known key lacks ends. */
static size_t compare_with(const char *key, const char *known_key, struct finding *finding)
{
    struct nidsd_slice given = nidsd_slice_text(key);
    struct nidsd_slice known = nidsd_slice_text(known_key);
    while (given.length) {
        struct nidsd_slice part = nidsd_slice_split(&given, '.');
        struct nidsd_slice known_part = nidsd_slice_split(&known, '.');
        size_t start = nidsd_slice_chars(part) - key;
        if (!part_matches(known_part, part)) {
            offer_mended(key, start, known_part, finding);
            return start + part.length;
        }
    }
    return strlen(key);
}

/* A whole section that nothing reads is named once, as "netmap". */
static void add_unknown_key(struct survey *survey, const char *key)
{
    struct finding finding = { .meant = "" };
    size_t length = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(nidsd_config_tables); i++) {
        const struct nidsd_config_table *table = &nidsd_config_tables[i];
        for (size_t row = 0; row < table->count; row++)
            length = nidsd_max(length, compare_with(key, table->rows[row].key, &finding));
    }
    if (nidsd_settings_lookup(survey->settings, finding.meant)) /* as spm-algo beside mpm-algo */
        finding.meant[0] = '\0';
    if (*finding.meant)
        length = strlen(key);
    snprintf(finding.name, sizeof(finding.name), "%.*s", (int)length, key);
    add_finding(&survey->keys, &finding);
}

/* An item of a list has an entry of its own, just before those of its members. */
static bool only_opens_item(const struct nidsd_settings *settings, size_t index)
{
    const char *key = settings->entries[index].key;
    const char *next = index + 1 < settings->count ? settings->entries[index + 1].key : "";
    const char *dot = strrchr(key, '.');
    uint64_t position;
    return dot && nidsd_list_position(nidsd_slice_text(dot + 1), &position) &&
           nidsd_slice_starts(nidsd_slice_text(next), key) && next[strlen(key)] == '.';
}

/* Likely slips come first, and are never cut. */
static void print_findings(const char *title, const struct findings *findings, bool list_all,
                           FILE *out)
{
    const struct finding *first = findings->list.items;
    size_t count = findings->list.count;
    size_t shown = 0;
    if (count == 0)
        return;
    fprintf(out, "%s%s: ", ftell(out) ? "; " : "", title);
    for (const struct finding *item = first; item < first + count; item++) {
        if (*item->meant)
            fprintf(out, "%s%s (did you mean %s?)", shown++ ? ", " : "", item->name, item->meant);
    }
    for (const struct finding *item = first; item < first + count; item++) {
        if (!*item->meant && (list_all || shown < NAMES_SHOWN))
            fprintf(out, "%s%s", shown++ ? ", " : "", item->name);
    }
    if (shown < count)
        fprintf(out, " and %zu more (-v lists them)", count - shown);
}

static char *describe(const struct survey *survey, bool list_all)
{
    struct nidsd_json text = { 0 };
    FILE *out = survey->keys.failed || survey->logs.failed ? NULL : nidsd_text_stream_open(&text);
    if (!out)
        return NULL;
    print_findings("settings without effect", &survey->keys, list_all, out);
    print_findings("logs that are not written", &survey->logs, list_all, out);
    return nidsd_text_stream_close(out, &text) ? text.data : NULL;
}

char *nidsd_unused_settings(const struct nidsd_settings *settings, bool list_all)
{
    struct survey survey = { settings, calloc(settings->count + 1, sizeof(bool)) };
    if (!survey.explained)
        return NULL;
    survey_outputs(&survey);
    for (size_t i = 0; i < settings->count; i++) {
        if (!survey.explained[i] && !only_opens_item(settings, i) &&
            !nidsd_config_find(settings->entries[i].key))
            add_unknown_key(&survey, settings->entries[i].key);
    }
    char *text = describe(&survey, list_all);
    free(survey.explained);
    free(survey.keys.list.items);
    free(survey.logs.list.items);
    nidsd_map_release(&survey.keys.names);
    nidsd_map_release(&survey.logs.names);
    return text;
}
