#include "ruleset/succession.h"

#include <stdlib.h>

#include "base/error.h"
#include "ruleset/keyword.h"
#include "ruleset/sequel.h"

/* A variable's key is its kind and its name. */
static bool inherit_variable(struct nidsd_rules *rules, const struct nidsd_named *earlier,
                             uint32_t id, struct nidsd_error *err)
{
    struct nidsd_slice name = nidsd_slice_text(earlier->things.items[id]);
    struct nidsd_slice key;
    for (unsigned kind = 0; kind < NIDSD_STATE_COUNT; kind++) {
        if (!nidsd_rules_key(rules, nidsd_slice_of(&(uint8_t){ kind }, 1), name, &key, err))
            return false;
        if (nidsd_map_find(&earlier->names, key) == id)
            break;
    }
    char *copy = nidsd_arena_text(&rules->arena, name);
    return (copy && nidsd_named_put(&rules->variables, key, copy)) || nidsd_error_memory(err);
}

bool nidsd_rules_inherit_variables(struct nidsd_rules *rules, const struct nidsd_rules *earlier,
                                   struct nidsd_error *err)
{
    for (uint32_t id = 0; id < earlier->variables.things.count; id++) {
        nidsd_arena_reset(&rules->scratch);
        if (!inherit_variable(rules, &earlier->variables, id, err))
            return false;
    }
    return true;
}

static int compare_places(const void *a, const void *b)
{
    const struct nidsd_rule_place *left = a;
    const struct nidsd_rule_place *right = b;
    return NIDSD_COMPARE(left->identity, right->identity);
}

static struct nidsd_rule *find(const struct nidsd_rules *rules, uint64_t identity)
{
    const struct nidsd_rule_place *place =
        bsearch(&(struct nidsd_rule_place){ identity }, rules->places, nidsd_rules_count(rules),
                sizeof(*place), compare_places);
    return place ? place->rule : NULL;
}

const struct nidsd_rule *nidsd_rules_find(const struct nidsd_rules *rules, uint64_t identity)
{
    return find(rules, identity);
}

static bool are_one_set(const struct nidsd_set *first, const struct nidsd_set *second)
{
    if (!first || !second)
        return first == second;
    size_t count = first->ranges.list.count;
    return count == second->ranges.list.count &&
           (count == 0 || memcmp(first->ranges.list.items, second->ranges.list.items,
                                 count * sizeof(struct nidsd_range)) == 0);
}

/* The same text means something else once a variable in it has another value. */
static bool is_unchanged(const struct nidsd_rule *rule, const struct nidsd_rule *earlier)
{
    for (size_t side = 0; side < 2; side++) {
        if (!are_one_set(rule->header.addresses[side], earlier->header.addresses[side]) ||
            !are_one_set(rule->header.ports[side], earlier->header.ports[side]))
            return false;
    }
    return rule->digest == earlier->digest && rule->phase == earlier->phase &&
           rule->flags == earlier->flags;
}

/* A dynamic rule that is awake stays so. */
static void inherit_activation(struct nidsd_sequel *sequel, const struct nidsd_sequel *earlier)
{
    if (!sequel || !earlier || sequel->activated_by != earlier->activated_by)
        return;
    uint32_t left = earlier->matches_left;
    sequel->matches_left = nidsd_min(left, sequel->count);
    sequel->woken_ns = earlier->woken_ns;
}

bool nidsd_rules_succeed(struct nidsd_rules *rules, const struct nidsd_rules *earlier,
                         struct nidsd_error *err)
{
    size_t count = nidsd_rules_count(rules);
    rules->places = calloc(count + 1, sizeof(*rules->places));
    if (!rules->places)
        return nidsd_error_memory(err);
    for (size_t i = 0; i < count; i++) {
        struct nidsd_rule *rule = rules->rules.things.items[i];
        rule->info.generation = rule->added = rule->changed = rules->generation;
        rules->places[i] = (struct nidsd_rule_place){ nidsd_rule_identity(rule), rule };
    }
    nidsd_sort(rules->places, count, sizeof(*rules->places), compare_places);
    for (size_t i = 0; i < nidsd_rules_count(earlier); i++) {
        const struct nidsd_rule *old = nidsd_rules_at(earlier, i);
        struct nidsd_rule *rule = find(rules, nidsd_rule_identity(old));
        if (!rule)
            continue;
        rule->added = old->added;
        if (is_unchanged(rule, old))
            rule->changed = old->changed;
        inherit_activation(nidsd_rules_sequel(rules, rule), nidsd_rules_sequel(earlier, old));
    }
    for (size_t i = 0; i < count; i++)
        rules->last_change = nidsd_max(rules->last_change, nidsd_rules_at(rules, i)->changed);
    return true;
}
