/*
 * For loops over all the rules, which are at "index". Running order is not the order in memory, so
 * in a large set each rule would miss the caches.
 */
#pragma once

#include "ruleset/rules.h"

enum {
    NIDSD_RULES_AHEAD = 4
};

/* Both are always inlined: GCC drops a call to a function that does nothing but prefetch. */

static inline __attribute__((always_inline)) void
nidsd_prefetch_header(const struct nidsd_rules *rules, size_t index)
{
    if (index + 4 * NIDSD_RULES_AHEAD >= nidsd_rules_count(rules))
        return;
    const struct nidsd_rule *rule = nidsd_rules_at(rules, index + 4 * NIDSD_RULES_AHEAD);
    __builtin_prefetch(&rule->header);
    __builtin_prefetch(&rule->header.other_services);
}

/* Each part is asked for once the pointer to it has had time to arrive. */
static inline __attribute__((always_inline)) void
nidsd_prefetch_rule(const struct nidsd_rules *rules, size_t index)
{
    if (index + 4 * NIDSD_RULES_AHEAD >= nidsd_rules_count(rules))
        return;
    const struct nidsd_rule *rule = nidsd_rules_at(rules, index + 4 * NIDSD_RULES_AHEAD);
    for (size_t at = 0; at < sizeof(*rule); at += 64)
        __builtin_prefetch((const char *)rule + at);
    __builtin_prefetch(nidsd_rules_at(rules, index + 3 * NIDSD_RULES_AHEAD)->sections);
    rule = nidsd_rules_at(rules, index + 2 * NIDSD_RULES_AHEAD);
    for (size_t i = 0; i < rule->section_count; i++)
        __builtin_prefetch(rule->sections[i].steps);
    rule = nidsd_rules_at(rules, index + NIDSD_RULES_AHEAD);
    for (size_t i = 0; i < rule->section_count; i++) {
        for (size_t j = 0; j < rule->sections[i].step_count; j++)
            __builtin_prefetch(rule->sections[i].steps[j].data);
    }
    rule = nidsd_rules_at(rules, index + NIDSD_RULES_AHEAD / 2);
    for (size_t i = 0; i < rule->section_count; i++) {
        for (size_t j = 0; j < rule->sections[i].step_count; j++) {
            const struct nidsd_step *step = &rule->sections[i].steps[j];
            if (step->flags & NIDSD_STEP_CONTENT)
                __builtin_prefetch(((const struct nidsd_content *)step->data)->needle.bytes);
        }
    }
}
