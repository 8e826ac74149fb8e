#include "output/common/rule_texts.h"

#include <stdlib.h>

struct nidsd_rule_span {
    size_t start;
    uint32_t length; /* 0 until it is rendered */
    uint32_t generation;
};

bool nidsd_rule_texts_init(struct nidsd_rule_texts *texts, const struct nidsd_ruleset *ruleset,
                           nidsd_rule_renderer *render, const void *options)
{
    size_t rule_count = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    *texts = (struct nidsd_rule_texts){ .render = render, .options = options };
    texts->spans = calloc(rule_count + 1, sizeof(*texts->spans));
    texts->span_count = rule_count + 1;
    return texts->spans != NULL;
}

/* For a rule set that is larger than the first. */
static bool grow(struct nidsd_rule_texts *texts, size_t index)
{
    size_t count = index + 1 + index / 8;
    struct nidsd_rule_span *spans = realloc(texts->spans, count * sizeof(*spans));
    if (!spans)
        return false;
    memset(spans + texts->span_count, 0, (count - texts->span_count) * sizeof(*spans));
    texts->spans = spans;
    texts->span_count = count;
    return true;
}

void nidsd_rule_texts_append(struct nidsd_rule_texts *texts, const struct nidsd_rule_info *rule,
                             struct nidsd_json *out)
{
    if (rule->index >= texts->span_count && !grow(texts, rule->index)) {
        texts->render(texts->options, rule, out);
        return;
    }
    struct nidsd_rule_span *span = &texts->spans[rule->index];
    struct nidsd_json *store = &texts->store;
    if (span->length == 0 || span->generation != rule->generation) {
        if (texts->generation != rule->generation)
            store->length = 0;
        texts->generation = rule->generation;
        *span = (struct nidsd_rule_span){ .start = store->length, .generation = rule->generation };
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
