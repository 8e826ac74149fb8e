/* What the rule files say of the explained rule, and of the rules that set bits, loaded or not. */
#pragma once

#include "daemon/flags/flags.h"
#include "detect/explain/outline.h"

struct nidsd_rule_source {
    const char *file;
    unsigned line;
    const char *text;
    struct nidsd_rule_id id;
    bool commented;
    const char *refusal; /* why it did not load, or NULL */
};

/* All zeros is an empty one. */
struct nidsd_rule_sources {
    struct nidsd_rule_id wanted;
    NIDSD_VECTOR(struct nidsd_rule_source) lines;
    struct nidsd_outline outline; /* of the wanted rule; empty if it did not load */
    size_t loaded_line;           /* its place among the lines */
    bool incomplete;              /* memory ran out */

    struct nidsd_outline current;
    struct nidsd_arena texts;
    struct nidsd_rule_observer observer;
};

/* The result lasts as long as the sources. */
const struct nidsd_rule_observer *nidsd_rule_sources_observe(struct nidsd_rule_sources *sources,
                                                             struct nidsd_rule_id wanted);
void nidsd_rule_sources_release(struct nidsd_rule_sources *sources);

/* The wanted rule among those that are in force, or NULL. */
const struct nidsd_rule *nidsd_rule_sources_rule(const struct nidsd_rule_sources *sources,
                                                 const struct nidsd_rules *rules);
bool nidsd_rule_source_is_wanted(const struct nidsd_rule_sources *sources,
                                 const struct nidsd_rule_source *source);
/* Whether the line has an option of this keyword, such as flowbits, that sets this name. */
bool nidsd_rule_source_sets(const struct nidsd_rule_source *source, const char *keyword,
                            struct nidsd_slice name);
/* The next of the names in "a|b" or "a&b". */
struct nidsd_slice nidsd_next_bit_name(struct nidsd_slice *names);
