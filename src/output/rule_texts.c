#include "output/rule_texts.h"

#include <stdlib.h>

struct nidsd_rule_span {
    size_t start;
    size_t length; /* 0 until it is rendered */
};

bool nidsd_rule_texts_init(struct nidsd_rule_texts *texts, const struct nidsd_ruleset *ruleset,
                           nidsd_rule_renderer *render, const void *options)
{
    size_t rule_count = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    *texts = (struct nidsd_rule_texts){ .render = render, .options = options };
    texts->spans = calloc(rule_count + 1, sizeof(*texts->spans));
    return texts->spans != NULL;
}

void nidsd_rule_texts_append(struct nidsd_rule_texts *texts, const struct nidsd_rule_info *rule,
                             struct nidsd_json *out)
{
    struct nidsd_rule_span *span = &texts->spans[rule->index];
    struct nidsd_json *store = &texts->store;
    if (span->length == 0) {
        span->start = store->length;
        texts->render(texts->options, rule, store);
        if (store->failed) {
            store->length = span->start;
            store->failed = false;
            out->failed = true;
            return;
        }
        span->length = store->length - span->start;
    }
    nidsd_json_raw(out, store->data + span->start, span->length);
}

void nidsd_rule_texts_release(struct nidsd_rule_texts *texts)
{
    free(texts->spans);
    nidsd_json_release(&texts->store);
}
