/*
 * What rules take over from the set that they replace. Each successor has a higher generation, and
 * each rule knows in which it was added and changed, so a flow that has slept through any number of
 * reloads can be brought up to date without the sets that are gone.
 */
#pragma once

#include "ruleset/rules.h"

struct nidsd_rule_place {
    uint64_t identity;
    struct nidsd_rule *rule;
};

/* Before any rule is added: every variable keeps its number, so flows' lists stay as they are. */
bool nidsd_rules_inherit_variables(struct nidsd_rules *rules, const struct nidsd_rules *earlier,
                                   struct nidsd_error *err);
/* Once both are finished, and the generation is set. Workers may be using the earlier ones. */
bool nidsd_rules_succeed(struct nidsd_rules *rules, const struct nidsd_rules *earlier,
                         struct nidsd_error *err);
/* After that. NULL if no rule has the identity. */
const struct nidsd_rule *nidsd_rules_find(const struct nidsd_rules *rules, uint64_t identity);
