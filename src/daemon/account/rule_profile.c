#include "daemon/account/rule_profile.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/account/json_file.h"
#include "daemon/account/rule_reasons.h"
#include "daemon/text/figures.h"
#include "engine/worker.h"
#include "ruleset/succession.h"

enum {
    FORMAT_VERSION = 1,
    RULES_SHOWN = 15,
    LONGEST_MESSAGE = 100,
};

static const char file_name[] = "rule-profile.json";

struct entry {
    const struct nidsd_rule *rule;
    struct nidsd_rule_cost cost;
};

struct nidsd_rule_profile {
    struct nidsd_route *routes;
    struct nidsd_rule_cost total;
    size_t rule_count;
    size_t checked_count;
    struct entry entries[]; /* by index; after ranking, those that were checked, costliest first */
};

static uint64_t read_clock(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC);
}

struct nidsd_rule_profile *nidsd_rule_profile_new(struct nidsd_ruleset *ruleset)
{
    size_t count = nidsd_rules_count(&ruleset->rules);
    struct nidsd_rule_profile *profile = calloc(1, sizeof(*profile) + count * sizeof(struct entry));
    if (!profile)
        return NULL;
    profile->routes = nidsd_routes_new(ruleset->plan);
    if (!profile->routes) {
        free(profile);
        return NULL;
    }
    profile->rule_count = count;
    for (size_t i = 0; i < count; i++)
        profile->entries[i].rule = nidsd_rules_at(&ruleset->rules, i);
    ruleset->rule_clock = read_clock;
    return profile;
}

void nidsd_rule_profile_free(struct nidsd_rule_profile *profile)
{
    if (profile)
        free(profile->routes);
    free(profile);
}

static void add_cost(struct nidsd_rule_cost *sum, const struct nidsd_rule_cost *cost)
{
    sum->checks += cost->checks;
    sum->matches += cost->matches;
    sum->nanoseconds += cost->nanoseconds;
    sum->regex_limits += cost->regex_limits;
    sum->step_limits += cost->step_limits;
}

static void add_costs(struct nidsd_rule_profile *profile, const struct nidsd_detector *detector)
{
    for (size_t i = 0; i < profile->rule_count; i++)
        add_cost(&profile->entries[i].cost, &detector->meter->costs[i]);
}

void nidsd_rule_profile_add(struct nidsd_rule_profile *profile, const struct nidsd_worker *worker)
{
    add_costs(profile, worker->detector);
}

void nidsd_rule_profile_add_former(struct nidsd_rule_profile *profile,
                                   const struct nidsd_switchover *switchover)
{
    add_costs(profile, switchover->detector);
}

void nidsd_rule_profile_inherit(struct nidsd_rule_profile *profile,
                                const struct nidsd_ruleset *successor,
                                const struct nidsd_rule_profile *earlier)
{
    for (size_t i = 0; i < earlier->rule_count; i++) {
        const struct entry *entry = &earlier->entries[i];
        const struct nidsd_rule *rule =
            entry->cost.checks
                ? nidsd_rules_find(&successor->rules, nidsd_rule_identity(entry->rule))
                : NULL;
        if (rule)
            add_cost(&profile->entries[rule->info.index].cost, &entry->cost);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    if (a->cost.nanoseconds != b->cost.nanoseconds)
        return NIDSD_COMPARE(b->cost.nanoseconds, a->cost.nanoseconds);
    return NIDSD_COMPARE(a->rule->info.sid, b->rule->info.sid);
}

static void rank(struct nidsd_rule_profile *profile)
{
    for (size_t i = 0; i < profile->rule_count; i++) {
        struct entry entry = profile->entries[i];
        if (entry.cost.checks == 0)
            continue;
        add_cost(&profile->total, &entry.cost);
        profile->entries[profile->checked_count++] = entry;
    }
    nidsd_sort(profile->entries, profile->checked_count, sizeof(struct entry), compare_entries);
}

static struct nidsd_figure duration(double nanoseconds)
{
    static const char *const units[] = { "ns", "us", "ms", "s" };
    size_t unit = 0;
    double amount = nanoseconds;
    for (; amount >= 999.95 && unit + 1 < NIDSD_COUNT_OF(units); unit++)
        amount /= 1000;
    struct nidsd_figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.*f %s", unit != 0, amount, units[unit]);
    return figure;
}

static void print_entry(const struct nidsd_rule_profile *profile, const struct entry *entry,
                        FILE *out)
{
    const struct nidsd_rule_info *info = &entry->rule->info;
    const struct nidsd_rule_cost *cost = &entry->cost;
    double time = (double)cost->nanoseconds;
    char message[LONGEST_MESSAGE];
    nidsd_text_printable(message, sizeof(message), nidsd_slice_text(info->message));
    fprintf(out, "%10u %13s %11s %9s %5.1f%% %10s  %s\n", info->sid,
            nidsd_figure_count(cost->checks).text, nidsd_figure_count(cost->matches).text,
            duration(time).text, 100 * time / (double)nidsd_max(profile->total.nanoseconds, 1),
            duration(time / (double)cost->checks).text, message);

    struct nidsd_reasons reasons;
    nidsd_reasons_find(&reasons, entry->rule, &profile->routes[info->index], cost);
    for (size_t i = 0; i < reasons.count; i++) {
        char text[NIDSD_REASON_SIZE];
        nidsd_text_printable(text, sizeof(text), nidsd_slice_text(reasons.items[i].text));
        fprintf(out, "%10s - %s\n", "", text);
    }
}

static void print(const struct nidsd_rule_profile *profile, FILE *out)
{
    if (profile->checked_count == 0) {
        fputs("\nNo rule had to be checked.\n", out);
        return;
    }
    fprintf(out, "\n%s check%s of %s rule%s took %s. The costliest, from %s:\n",
            nidsd_figure_count(profile->total.checks).text, nidsd_plural(profile->total.checks),
            nidsd_figure_count(profile->checked_count).text, nidsd_plural(profile->checked_count),
            duration((double)profile->total.nanoseconds).text, file_name);
    fprintf(out, "%10s %13s %11s %9s %6s %10s  %s\n", "sid", "checks", "matches", "time", "share",
            "per check", "message");
    for (size_t i = 0; i < nidsd_min(profile->checked_count, RULES_SHOWN); i++)
        print_entry(profile, &profile->entries[i], out);
}

static void write_cost(const struct nidsd_rule_cost *cost, struct nidsd_json *json)
{
    nidsd_json_number(json, "checks", cost->checks);
    nidsd_json_number(json, "matches", cost->matches);
    nidsd_json_number(json, "nanoseconds", cost->nanoseconds);
    nidsd_json_number(json, "regex_limits", cost->regex_limits);
    nidsd_json_number(json, "step_limits", cost->step_limits);
}

static void write_literal(const struct nidsd_literal *literal, struct nidsd_json *json)
{
    char text[NIDSD_LITERAL_TEXT_SIZE];
    nidsd_literal_text(text, literal->bytes);
    nidsd_json_object(json, "literal");
    nidsd_json_text(json, "content", text);
    nidsd_json_text(json, "buffer", nidsd_section_name(literal->section));
    nidsd_json_bool(json, "nocase", literal->nocase);
    nidsd_json_bool(json, "fixed_place", literal->use == NIDSD_LITERAL_LOOKUP);
    nidsd_json_end_object(json);
}

static void write_entry(const struct entry *entry, const struct nidsd_route *route,
                        struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "gid", entry->rule->info.gid);
    nidsd_json_number(json, "signature_id", entry->rule->info.sid);
    nidsd_json_number(json, "rev", entry->rule->info.rev);
    nidsd_json_text(json, "signature", entry->rule->info.message);
    write_cost(&entry->cost, json);
    if (route->kind == NIDSD_ROUTE_LITERAL)
        write_literal(&route->literal, json);

    struct nidsd_reasons reasons;
    nidsd_reasons_find(&reasons, entry->rule, route, &entry->cost);
    nidsd_json_object(json, "reasons");
    for (size_t i = 0; i < reasons.count; i++)
        nidsd_json_text(json, reasons.items[i].code, reasons.items[i].text);
    nidsd_json_end_object(json);
    nidsd_json_end_object(json);
}

static void render(const struct nidsd_rule_profile *profile, struct nidsd_json *json)
{
    nidsd_json_object(json, NULL);
    nidsd_json_number(json, "format_version", FORMAT_VERSION);
    nidsd_json_text(json, "nidsd_version", nidsd_version());
    nidsd_json_number(json, "rules_loaded", profile->rule_count);
    nidsd_json_object(json, "total");
    write_cost(&profile->total, json);
    nidsd_json_end_object(json);
    nidsd_json_array(json, "rules");
    for (size_t i = 0; i < profile->checked_count; i++) {
        const struct entry *entry = &profile->entries[i];
        write_entry(entry, &profile->routes[entry->rule->info.index], json);
    }
    nidsd_json_end_array(json);
    nidsd_json_end_record(json);
}

bool nidsd_rule_profile_report(struct nidsd_rule_profile *profile, const char *folder, FILE *out,
                               struct nidsd_error *err)
{
    rank(profile);
    print(profile, out);
    struct nidsd_json json = { 0 };
    render(profile, &json);
    bool saved = nidsd_json_file_save(folder, file_name, &json, err);
    nidsd_json_release(&json);
    return saved;
}
