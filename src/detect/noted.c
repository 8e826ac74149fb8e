#include "detect/noted.h"

#include <stdlib.h>

#include "ruleset/succession.h"

static size_t count_of(const struct nidsd_bytes *list)
{
    return list->length / sizeof(struct nidsd_noted_rule);
}

static int compare_noted(const void *a, const void *b)
{
    const struct nidsd_noted_rule *left = a;
    const struct nidsd_noted_rule *right = b;
    return NIDSD_COMPARE(left->rule, right->rule);
}

static void sort(struct nidsd_bytes *list)
{
    nidsd_sort(list->data, count_of(list), sizeof(struct nidsd_noted_rule), compare_noted);
}

/* Of a rule that has changed, only that it has fired still counts; else it starts afresh. */
void nidsd_noted_renumber(struct nidsd_bytes *list, const struct nidsd_rules *rules, uint32_t since)
{
    struct nidsd_noted_rule *entries = (struct nidsd_noted_rule *)list->data;
    size_t kept = 0;
    for (size_t i = 0; i < count_of(list); i++) {
        struct nidsd_noted_rule noted = entries[i];
        const struct nidsd_rule *rule = nidsd_rules_find(rules, noted.identity);
        if (!rule || (rule->changed > since && !noted.fired))
            continue;
        noted.rule = rule->info.index;
        if (rule->changed > since)
            noted.files = 0;
        entries[kept++] = noted;
    }
    list->length = kept * sizeof(*entries);
    sort(list);
}

bool nidsd_noted_has(const struct nidsd_bytes *list, uint32_t rule)
{
    struct nidsd_noted_rule key = { rule };
    return list->length && bsearch(&key, list->data, count_of(list), sizeof(key), compare_noted);
}

bool nidsd_noted_merge(struct nidsd_pool *pool, struct nidsd_bytes *list,
                       const struct nidsd_bytes *more)
{
    bool merged = nidsd_bytes_append(pool, list, nidsd_bytes_slice(more));
    sort(list);
    return merged;
}
