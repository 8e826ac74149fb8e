/* Chooses, for each rule, the one literal whose absence rules it out most cheaply. */
#pragma once

#include "ruleset/rules.h"

/* Longer literals are cut to their rarest part. A scan that resumes repeats one byte less. */
enum {
    NIDSD_MAX_LITERAL = 32
};

enum nidsd_literal_use {
    NIDSD_LITERAL_NONE,   /* the rule is evaluated whenever its header fits */
    NIDSD_LITERAL_SCAN,   /* by the matcher */
    NIDSD_LITERAL_LOOKUP, /* it has a fixed place, where a hash finds it */
};

struct nidsd_literal {
    enum nidsd_literal_use use;
    const struct nidsd_section *section;
    struct nidsd_slice bytes;
    bool nocase;
    int32_t place; /* of its first byte; from the end of the buffer if negative */
};

enum {
    NIDSD_GRAM_BITS = 1 << 16,
    NIDSD_POPULARITY_SLOTS = 1 << 18
};

struct nidsd_literal_chooser {
    uint64_t everyday_grams[NIDSD_BITSET_WORDS(NIDSD_GRAM_BITS)];
    uint16_t popularity[NIDSD_POPULARITY_SLOTS]; /* how many rules have a content, by its hash */
};

/* The caller ends it with free(). */
struct nidsd_literal_chooser *nidsd_literal_chooser_new(const struct nidsd_rules *rules);
struct nidsd_literal nidsd_literal_choose(const struct nidsd_literal_chooser *chooser,
                                          const struct nidsd_rule *rule, bool may_look_up);
/* For the matcher, and from this section alone. */
struct nidsd_literal nidsd_literal_to_scan(const struct nidsd_literal_chooser *chooser,
                                           const struct nidsd_section *section);

static inline bool nidsd_rule_has_body(const struct nidsd_rule *rule)
{
    for (size_t i = 0; i < rule->section_count; i++) {
        if (nidsd_buffer_is_body(rule->sections[i].buffer))
            return true;
    }
    return false;
}
