#include "matchers/simd/anchors.h"

#include <limits.h>
#include <stdlib.h>

#include "base/search.h"

enum {
    CENSUS_BITS = 17,
    CONSIDERED = 256, /* bytes at the start of a pattern */
    PER_DOUBLING = 3,
};

/*
 * Patterns are pieces of traffic, so what many of them hold is common on the wire too. Avoiding it
 * also keeps the directories' buckets short.
 */
struct census {
    uint8_t counts[1 << CENSUS_BITS]; /* of each run of four bytes, by its hash */
};

static size_t slot_of(const uint8_t *bytes)
{
    uint32_t quad;
    memcpy(&quad, bytes, sizeof(quad));
    return (quad | 0x20202020) * 0x9e3779b1 >> (32 - CENSUS_BITS);
}

static size_t considered(const struct nidsd_pattern *pattern)
{
    return nidsd_min(pattern->length, (uint32_t)CONSIDERED);
}

/* Sums from the pattern's start, in bits: how rare its bytes are, and how common its runs of four.
 */
struct ratings {
    int rarity[CONSIDERED + 1];
    int commonness[CONSIDERED + 1];
};

static void rate(const struct census *census, const struct nidsd_pattern *pattern,
                 struct ratings *ratings)
{
    const uint8_t *bytes = pattern->bytes;
    size_t length = considered(pattern);
    ratings->rarity[0] = ratings->commonness[0] = 0;
    for (size_t at = 0; at < length; at++) {
        /* The filter folds case, and traffic is full of runs. */
        bool repeats = at && bytes[at] == bytes[at - 1];
        int rarity = repeats ? 1 : (int)nidsd_byte_rarity(nidsd_lower(bytes[at]));
        unsigned count = at + NIDSD_QUAD <= length ? census->counts[slot_of(bytes + at)] : 1;
        ratings->rarity[at + 1] = ratings->rarity[at] + rarity;
        ratings->commonness[at + 1] = ratings->commonness[at] + 31 - __builtin_clz(count | 1);
    }
}

/* Of the windows at "first", and each "stride" bytes on. */
static uint16_t rarest(const struct ratings *ratings, size_t length, size_t width, size_t first,
                       size_t stride)
{
    size_t quads = width < NIDSD_QUAD ? 1 : width - NIDSD_QUAD + 1;
    int best_score = INT_MIN;
    size_t best = 0;
    for (size_t at = first; at + width <= length; at += stride) {
        int score = ratings->rarity[at + width] - ratings->rarity[at] -
                    PER_DOUBLING * (ratings->commonness[at + quads] - ratings->commonness[at]);
        if (score > best_score) {
            best_score = score;
            best = at;
        }
    }
    return best;
}

struct nidsd_anchors *nidsd_anchors_choose(const struct nidsd_pattern *patterns, size_t count)
{
    struct census *census = calloc(1, sizeof(*census));
    struct nidsd_anchors *anchors = census ? calloc(count + 1, sizeof(*anchors)) : NULL;
    for (size_t i = 0; anchors && i < count; i++) {
        nidsd_prefetch_pattern(patterns, count, i);
        for (size_t at = 0; at + NIDSD_QUAD <= considered(&patterns[i]); at++) {
            uint8_t *seen = &census->counts[slot_of(patterns[i].bytes + at)];
            *seen += *seen < UINT8_MAX;
        }
    }
    for (size_t i = 0; anchors && i < count; i++) {
        nidsd_prefetch_pattern(patterns, count, i);
        struct ratings ratings;
        size_t length = considered(&patterns[i]);
        rate(census, &patterns[i], &ratings);
        anchors[i] = (struct nidsd_anchors){
            .triple = rarest(&ratings, length, NIDSD_TRIPLE, 0, 1),
            .quad = rarest(&ratings, length, NIDSD_QUAD, 0, 1),
            .octets = { rarest(&ratings, length, NIDSD_OCTET, 0, 2),
                        rarest(&ratings, length, NIDSD_OCTET, 1, 2) },
        };
    }
    free(census);
    return anchors;
}
