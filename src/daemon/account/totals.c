#include "daemon/account/totals.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/vector.h"

bool nidsd_counts_init(struct nidsd_counts *counts)
{
    *counts = (struct nidsd_counts){ 0 };
    while (nidsd_counter_name(counts->engine_count))
        counts->engine_count++;
    counts->engine = calloc(counts->engine_count + 1, sizeof(*counts->engine));
    return counts->engine != NULL;
}

void nidsd_counts_release(struct nidsd_counts *counts)
{
    free(counts->engine);
}

/* The counter whose name is the prefix and then the name; 0 if there is none. */
static uint64_t find_counter(const struct nidsd_counts *counts, const char *prefix,
                             const char *name)
{
    size_t length = strlen(prefix);
    for (size_t i = 0; i < counts->engine_count; i++) {
        const char *known = nidsd_counter_name(i);
        if (strncmp(known, prefix, length) == 0 && strcmp(known + length, name) == 0)
            return counts->engine[i];
    }
    return 0;
}

uint64_t nidsd_counts_engine(const struct nidsd_counts *counts, enum nidsd_counter id)
{
    return find_counter(counts, "", nidsd_counter_info[id].name);
}

uint64_t nidsd_counts_skipped(const struct nidsd_counts *counts, enum nidsd_skip reason)
{
    return find_counter(counts, "packets.skipped.", nidsd_skip_info[reason].name);
}

bool nidsd_totals_init(struct nidsd_totals *totals, const struct nidsd_ruleset *ruleset,
                       unsigned workers, size_t interfaces)
{
    *totals = (struct nidsd_totals){
        .ruleset = ruleset,
        .by_worker = calloc(workers, sizeof(*totals->by_worker)),
        .interfaces = calloc(interfaces + 1, sizeof(*totals->interfaces)),
        .interface_count = interfaces,
    };
    bool ok = totals->by_worker && totals->interfaces && nidsd_counts_init(&totals->all);
    while (ok && totals->workers < workers)
        ok = nidsd_counts_init(&totals->by_worker[totals->workers++]);
    return ok;
}

void nidsd_totals_release(struct nidsd_totals *totals)
{
    nidsd_counts_release(&totals->all);
    for (unsigned i = 0; i < totals->workers; i++)
        nidsd_counts_release(&totals->by_worker[i]);
    free(totals->by_worker);
    free(totals->interfaces);
    free(totals->rules);
    nidsd_map_release(&totals->rule_places);
    nidsd_arena_release(&totals->rule_copies);
    nidsd_rule_profile_free(totals->rule_profile);
}

void nidsd_totals_add_workers(struct nidsd_totals *totals)
{
    for (size_t counter = 0; counter < totals->all.engine_count; counter++) {
        totals->all.engine[counter] = 0;
        for (unsigned i = 0; i < totals->workers; i++)
            totals->all.engine[counter] += totals->by_worker[i].engine[counter];
    }
}

static const struct nidsd_rule_info *copy_rule(struct nidsd_totals *totals,
                                               const struct nidsd_rule_info *rule)
{
    struct nidsd_rule_info copy = {
        .gid = rule->gid,
        .sid = rule->sid,
        .message = nidsd_arena_text(&totals->rule_copies, nidsd_slice_text(rule->message)),
    };
    return copy.message ? nidsd_arena_copy(&totals->rule_copies, &copy, sizeof(copy)) : NULL;
}

/* Rules without a sid are told apart by their messages. NULL for want of memory. */
static struct nidsd_rule_tally *tally_of(struct nidsd_totals *totals,
                                         const struct nidsd_rule_info *rule)
{
    const uint64_t id[] = {
        rule->gid,
        rule->sid,
        rule->sid ? 0 : nidsd_hash_bytes(0, nidsd_slice_text(rule->message)),
    };
    struct nidsd_slice key = nidsd_slice_of(id, sizeof(id));
    uint32_t place = nidsd_map_find(&totals->rule_places, key);
    if (place != NIDSD_MAP_NONE)
        return &totals->rules[place];
    struct nidsd_rule_tally fresh = { copy_rule(totals, rule) };
    if (!fresh.rule || !nidsd_vector_push(&totals->rules, &totals->rule_count,
                                          &totals->rule_capacity, sizeof(fresh), &fresh))
        return NULL;
    place = nidsd_map_intern(&totals->rule_places, key);
    totals->rule_count = totals->rule_places.count;
    return place == NIDSD_MAP_NONE ? NULL : &totals->rules[place];
}

void nidsd_totals_add_alerts(struct nidsd_totals *totals, const struct nidsd_rule_tally *tally)
{
    totals->alerts += tally->alerts;
    struct nidsd_rule_tally *sum = tally_of(totals, tally->rule);
    if (!sum)
        return;
    sum->alerts += tally->alerts;
    if (strcmp(sum->rule->message, tally->rule->message) != 0) {
        const struct nidsd_rule_info *latest = copy_rule(totals, tally->rule);
        sum->rule = latest ? latest : sum->rule;
    }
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
    nidsd_sort(totals->rules, totals->rule_count, sizeof(*totals->rules), compare_tallies);
}

bool nidsd_totals_report_loss(const struct nidsd_totals *totals)
{
    for (size_t i = 0; i < totals->interface_count; i++) {
        if (!totals->interfaces[i].reports_loss)
            return false;
    }
    return true;
}
