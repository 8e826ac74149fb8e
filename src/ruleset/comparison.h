/* The numeric tests that many keywords share: "5", "!5", "<=5", "1<>9", "!1-9", "&0x0f=3". */
#pragma once

#include "ruleset/keyword.h"

/* True when (value & mask) lies from low to high, or, if negated, when it does not. */
struct nidsd_comparison {
    uint64_t low;
    uint64_t high;
    uint64_t mask;
    bool negated;
};

static inline bool nidsd_comparison_holds(const struct nidsd_comparison *test, uint64_t value)
{
    value &= test->mask;
    return (value >= test->low && value <= test->high) != test->negated;
}

/* A range leaves out its ends, but for Snort's "1<=>9" and "1-9". "named" is optional, and reads
 * numbers that have names. */
bool nidsd_comparison_parse(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                            bool (*named)(struct nidsd_slice name, uint64_t *value),
                            struct nidsd_comparison *test);
/* The same for dsize and urilen, whose ranges Snort 2 takes with their ends. */
bool nidsd_size_comparison_parse(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                                 struct nidsd_comparison *test);
/* Takes an operator and a number off a list, as in ">,200". */
bool nidsd_comparison_parse_items(struct nidsd_draft *draft, struct nidsd_slice *rest,
                                  uint64_t most, struct nidsd_comparison *test);
