#include "daemon/totals.h"

#include <stdlib.h>
#include <string.h>

#include "base/vector.h"

bool nidsd_totals_init(struct nidsd_totals *totals, const struct nidsd_ruleset *ruleset)
{
    *totals = (struct nidsd_totals){ .rule_count = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK) };
    while (nidsd_counter_name(totals->counter_count))
        totals->counter_count++;
    totals->counters = calloc(totals->counter_count + 1, sizeof(*totals->counters));
    totals->rules = calloc(totals->rule_count + 1, sizeof(*totals->rules));
    return totals->counters && totals->rules;
}

void nidsd_totals_release(struct nidsd_totals *totals)
{
    free(totals->counters);
    free(totals->rules);
}

static int compare_tallies(const void *left, const void *right)
{
    const struct nidsd_rule_tally *a = left;
    const struct nidsd_rule_tally *b = right;
    if (a->alerts != b->alerts)
        return NIDSD_COMPARE(b->alerts, a->alerts);
    return NIDSD_COMPARE(a->rule->sid, b->rule->sid);
}

void nidsd_totals_rank_rules(struct nidsd_totals *totals)
{
    size_t fired = 0;
    for (size_t i = 0; i < totals->rule_count; i++) {
        totals->alerts += totals->rules[i].alerts;
        if (totals->rules[i].alerts)
            totals->rules[fired++] = totals->rules[i];
    }
    totals->rule_count = fired;
    nidsd_sort(totals->rules, fired, sizeof(*totals->rules), compare_tallies);
}

uint64_t nidsd_totals_counter(const struct nidsd_totals *totals, const char *prefix,
                              const char *name)
{
    size_t length = strlen(prefix);
    for (size_t i = 0; i < totals->counter_count; i++) {
        const char *known = nidsd_counter_name(i);
        if (strncmp(known, prefix, length) == 0 && strcmp(known + length, name) == 0)
            return totals->counters[i];
    }
    return 0;
}
