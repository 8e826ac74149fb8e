/* Picks a matcher for each set of patterns. docs/matchers.md has the measurements behind it. */
#include "base/bitset.h"
#include "matchers/matcher.h"

extern const struct nidsd_matcher_ops nidsd_matcher_simd, nidsd_matcher_simd_avx2,
    nidsd_matcher_hyperscan;

/*
 * Past these, in one group, simd's filters fill up and let too much through. In a large set it may
 * have more short patterns, as Hyperscan slows down too, and takes 70 times as long to build.
 */
enum {
    MOST_PATTERNS = 200000,
    SHORT_LENGTH = 3,
    MOST_SHORT = 150,
    PATTERNS_PER_SHORT = 20,
};

static bool suits_simd(const struct nidsd_pattern *patterns, size_t count)
{
    /* Hyperscan has a searcher for a lone literal, and vectors where the portable path has none. */
    if (count == 1 || !nidsd_matcher_simd_avx2.is_available())
        return false;
    size_t members[NIDSD_MATCHER_GROUPS] = { 0 };
    size_t short_members[NIDSD_MATCHER_GROUPS] = { 0 };
    for (size_t i = 0; i < count; i++) {
        for (uint64_t groups = patterns[i].groups; groups;) {
            size_t group = nidsd_bit_pop(&groups);
            short_members[group] += patterns[i].length <= SHORT_LENGTH;
            members[group]++;
        }
    }
    for (size_t group = 0; group < NIDSD_MATCHER_GROUPS; group++) {
        if (members[group] > MOST_PATTERNS ||
            short_members[group] > nidsd_max(MOST_SHORT, count / PATTERNS_PER_SHORT))
            return false;
    }
    return true;
}

static struct nidsd_matcher *build(const struct nidsd_pattern *patterns, size_t count,
                                   struct nidsd_error *err)
{
    if (nidsd_matcher_hyperscan.is_available() && !suits_simd(patterns, count))
        return nidsd_matcher_hyperscan.build(patterns, count, err);
    return nidsd_matcher_simd.build(patterns, count, err);
}

const struct nidsd_matcher_ops nidsd_matcher_auto = { .names = "auto", .build = build };
