/* The part of an alert that depends only on its rule, rendered when the rule first fires. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"
#include "ruleset/rule_info.h"

typedef void nidsd_rule_renderer(const void *options, const struct nidsd_rule_info *rule,
                                 struct nidsd_json *out);

struct nidsd_rule_texts {
    nidsd_rule_renderer *render;
    const void *options;
    struct nidsd_rule_span *spans; /* by the rule's index */
    size_t span_count;
    uint32_t generation; /* of the rules in the store; a reload empties it */
    struct nidsd_json store;
};

/* False for want of memory. */
bool nidsd_rule_texts_init(struct nidsd_rule_texts *texts, const struct nidsd_ruleset *ruleset,
                           nidsd_rule_renderer *render, const void *options);
void nidsd_rule_texts_append(struct nidsd_rule_texts *texts, const struct nidsd_rule_info *rule,
                             struct nidsd_json *out);
void nidsd_rule_texts_release(struct nidsd_rule_texts *texts);
