/* The "stats" record: the counters, nested by the dots in their names. */
#include <stdlib.h>

#include "base/vector.h"
#include "output/eve/eve.h"

/* Not a counter: stands where the rule counts go. */
static const char engines[] = "detect.engines";

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct nidsd_stat *)a)->name, ((const struct nidsd_stat *)b)->name);
}

/* The length of the objects' names, with their dots, that both start with. */
static size_t shared_path(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++) {
        if (a[i] == '.')
            shared = i + 1;
    }
    return shared;
}

/* Closes the objects around the last name, opens those around the next, and returns its key. */
static const char *change_path(const char *last, const char *next, struct nidsd_json *json)
{
    size_t shared = shared_path(last, next);
    for (const char *dot = strchr(last + shared, '.'); dot; dot = strchr(dot + 1, '.'))
        nidsd_json_end_object(json);
    const char *part = next + shared;
    for (const char *dot = strchr(part, '.'); dot; dot = strchr(part, '.')) {
        nidsd_json_escaped_key(json, nidsd_slice_of(part, dot - part));
        nidsd_json_object(json, NULL);
        part = dot + 1;
    }
    return part;
}

static void write_engines(const char *key, const struct nidsd_ruleset *ruleset,
                          struct nidsd_json *json)
{
    nidsd_json_array(json, key);
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "id", 0);
    nidsd_json_number(json, "rules_loaded", nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK));
    nidsd_json_number(json, "rules_failed", nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED));
    nidsd_json_number(json, "rules_skipped", nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED));
    nidsd_json_end_object(json);
    nidsd_json_end_array(json);
}

static void write_entries(const struct nidsd_stat *entries, size_t count,
                          const struct nidsd_ruleset *ruleset, struct nidsd_json *json)
{
    const char *last = "";
    for (size_t i = 0; i < count; i++) {
        const char *key = change_path(last, entries[i].name, json);
        if (entries[i].name == engines)
            write_engines(key, ruleset, json);
        else
            nidsd_json_number(json, key, entries[i].value);
        last = entries[i].name;
    }
    change_path(last, "", json);
}

/* With a rule set, its counts are among the members. */
static void write_members(bool with_zeros, const struct nidsd_stat_group *group,
                          const struct nidsd_ruleset *ruleset, struct nidsd_json *json)
{
    struct nidsd_stat *entries = calloc(group->count + 1, sizeof(*entries));
    if (!entries) {
        json->failed = true;
        return;
    }
    size_t count = 0;
    if (ruleset)
        entries[count++].name = engines;
    for (size_t i = 0; i < group->count; i++) {
        if (group->items[i].value || with_zeros)
            entries[count++] = group->items[i];
    }
    nidsd_sort(entries, count, sizeof(*entries), compare_entries);
    write_entries(entries, count, ruleset, json);
    free(entries);
}

static void write_groups(bool with_zeros, const char *key, const struct nidsd_stat_group *groups,
                         size_t count, struct nidsd_json *json)
{
    if (count == 0)
        return;
    nidsd_json_object(json, key);
    for (size_t i = 0; i < count; i++) {
        nidsd_json_escaped_key(json, nidsd_slice_text(groups[i].name));
        nidsd_json_object(json, NULL);
        write_members(with_zeros, &groups[i], NULL, json);
        nidsd_json_end_object(json);
    }
    nidsd_json_end_object(json);
}

void nidsd_eve_stats_members(const struct nidsd_stats *stats, bool with_zeros,
                             struct nidsd_json *json)
{
    nidsd_json_number(json, "uptime", stats->uptime);
    write_members(with_zeros, &stats->totals, stats->ruleset, json);
    write_groups(with_zeros, "interfaces", stats->interfaces, stats->interface_count, json);
    write_groups(with_zeros, "threads", stats->workers, stats->worker_count, json);
}

bool nidsd_eve_stats(struct nidsd_eve *eve, const struct nidsd_stats *stats,
                     struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_eve_time(eve, "timestamp", stats->time_ns, json);
    nidsd_eve_word(json, "event_type", "stats");
    nidsd_json_object(json, "stats");
    nidsd_eve_stats_members(stats, eve->stats_zeros, json);
    nidsd_json_end_object(json);
    nidsd_eve_footer(eve, json);
    return true;
}
