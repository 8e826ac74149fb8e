#include "matchers/simd/triples.h"

#include <float.h>
#include <stdlib.h>

#include "base/bitset.h"
#include "base/search.h"
#include "base/vector.h"
#include "matchers/simd/anchors.h"

enum {
    MAX_CLUSTERS = 128
};

static const float share_of_zero_runs = 0.03F;

/* The chance that a byte has a given high half and one of some low halves, which come in two parts.
 */
struct odds {
    float rows[16][2][256];
};

static uint16_t each_xor(uint64_t firsts, uint16_t seconds)
{
    uint16_t results = 0;
    while (firsts) {
        size_t first = nidsd_bit_pop(&firsts);
        for (uint64_t left = seconds; left;)
            results |= 1 << (first ^ nidsd_bit_pop(&left));
    }
    return results;
}

static struct nidsd_nibble_sets sets_of(const struct nidsd_pattern *pattern, size_t anchor)
{
    struct nidsd_nibble_sets sets = { 0 };
    for (size_t i = 0; i < NIDSD_TRIPLE; i++) {
        if (anchor + i >= pattern->length) {
            sets.low[i] = sets.high[i] = UINT16_MAX;
            continue;
        }
        uint8_t byte = pattern->bytes[anchor + i];
        sets.low[i] = 1 << (byte & 15);
        sets.high[i] = 1 << (byte >> 4);
        if (nidsd_pattern_is_nocase(pattern) && nidsd_is_letter(byte))
            sets.high[i] |= 1 << ((byte ^ NIDSD_CASE_BIT) >> 4);
    }
    sets.low[NIDSD_TRIPLE] = each_xor(sets.low[0], sets.high[1]);
    sets.high[NIDSD_TRIPLE] = each_xor(sets.high[0], sets.low[1]);
    return sets;
}

/* Half of the traffic is taken to be encrypted or compressed, and half to be like text. */
static void reckon(struct odds *odds)
{
    float weights[256];
    float total = 0;
    for (unsigned byte = 0; byte < 256; byte++) {
        weights[byte] = 1.0F / (float)(1 << nidsd_byte_rarity(byte));
        total += weights[byte];
    }
    for (unsigned row = 0; row < 32; row++) {
        float *sums = odds->rows[row / 2][row % 2];
        sums[0] = 0;
        for (unsigned set = 1; set < 256; set++)
            sums[set] = sums[set & (set - 1)] +
                        (weights[8 * row + __builtin_ctz(set)] / total + 1.0F / 256) / 2;
    }
}

static float chance(const struct odds *odds, const struct nidsd_nibble_sets *a,
                    const struct nidsd_nibble_sets *b)
{
    float product = 1;
    unsigned allows_zeros = 1;
    for (size_t i = 0; i < NIDSD_TRIPLE_ROWS; i++) {
        unsigned low = a->low[i] | b->low[i];
        uint64_t high = a->high[i] | b->high[i];
        allows_zeros &= low & high;
        float sum = 0;
        while (high) {
            const float(*row)[256] = odds->rows[nidsd_bit_pop(&high)];
            sum += row[0][low & 255] + row[1][low >> 8];
        }
        product *= sum;
    }
    return product + (allows_zeros ? share_of_zero_runs : 0);
}

static void unite(struct nidsd_nibble_sets *sets, const struct nidsd_nibble_sets *more)
{
    for (size_t i = 0; i < NIDSD_TRIPLE_ROWS; i++) {
        sets->low[i] |= more->low[i];
        sets->high[i] |= more->high[i];
    }
}

struct clusters {
    struct odds odds;
    struct nidsd_nibble_sets sets[MAX_CLUSTERS];
    bool merged[MAX_CLUSTERS];
    uint8_t merged_into[MAX_CLUSTERS]; /* an earlier one */
    float chances[MAX_CLUSTERS];
    float joint_chances[MAX_CLUSTERS][MAX_CLUSTERS]; /* with each earlier one */
    size_t count;
};

static void reckon_with(struct clusters *clusters, size_t one, size_t end)
{
    const struct nidsd_nibble_sets *sets = clusters->sets;
    clusters->chances[one] = chance(&clusters->odds, &sets[one], &sets[one]);
    for (size_t other = 0; other < end; other++) {
        if (!clusters->merged[other])
            clusters->joint_chances[nidsd_max(one, other)][nidsd_min(one, other)] =
                chance(&clusters->odds, &sets[one], &sets[other]);
    }
}

/* Merges the two that let the least more by as one than apart. */
static void merge_closest(struct clusters *clusters)
{
    size_t best[2] = { 0, 0 };
    float least = FLT_MAX;
    for (size_t later = 1; later < clusters->count; later++) {
        for (size_t earlier = 0; earlier < later && !clusters->merged[later]; earlier++) {
            float growth = clusters->joint_chances[later][earlier] - clusters->chances[later] -
                           clusters->chances[earlier];
            if (growth < least && !clusters->merged[earlier]) {
                least = growth;
                best[0] = earlier;
                best[1] = later;
            }
        }
    }
    unite(&clusters->sets[best[0]], &clusters->sets[best[1]]);
    clusters->merged[best[1]] = true;
    clusters->merged_into[best[1]] = best[0];
    reckon_with(clusters, best[0], clusters->count);
}

static int compare_sets(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct nidsd_nibble_sets));
}

static void fill_bucket(struct nidsd_triple_filter *filter, size_t bucket,
                        const struct nidsd_nibble_sets *sets)
{
    for (size_t i = 0; i < NIDSD_TRIPLE_ROWS; i++) {
        for (size_t value = 0; value < 16; value++) {
            filter->low[i][value] |= (sets->low[i] >> value & 1) << bucket;
            filter->high[i][value] |= (sets->high[i] >> value & 1) << bucket;
        }
    }
}

static void add_to_wide_rows(struct nidsd_triple_filter *filter, size_t bucket,
                             const struct nidsd_triple *triple)
{
    uint8_t bytes[NIDSD_TRIPLE][256];
    size_t counts[NIDSD_TRIPLE];
    for (size_t i = 0; i < NIDSD_TRIPLE; i++) {
        counts[i] = nidsd_spell(triple->pattern, triple->anchor + i, bytes[i]);
        for (size_t j = 0; j < counts[i]; j++)
            filter->wide[i][bytes[i][j] % 128] |= 1 << bucket;
    }
    for (size_t i = 0; i < counts[0]; i++) {
        for (size_t j = 0; j < counts[1]; j++)
            filter->wide[NIDSD_TRIPLE][nidsd_mean(bytes[0][i], bytes[1][j]) % 128] |= 1 << bucket;
    }
}

bool nidsd_triple_filter_build(struct nidsd_triple_filter *filter, struct nidsd_triple *triples,
                               size_t count, double *share)
{
    *filter = (struct nidsd_triple_filter){ .is_sparse = count <= NIDSD_TRIPLE_BUCKETS };
    *share = 0;
    struct clusters *clusters = count ? calloc(1, sizeof(*clusters)) : NULL;
    if (!clusters)
        return count == 0;
    reckon(&clusters->odds);
    for (size_t i = 0; i < count; i++)
        triples[i].sets = sets_of(triples[i].pattern, triples[i].anchor);
    /* Too many for a search of all pairs start out with their neighbours in order. */
    nidsd_sort(triples, count, sizeof(*triples), compare_sets);
    clusters->count = nidsd_min(count, (size_t)MAX_CLUSTERS);
    for (size_t i = 0; i < count; i++)
        unite(&clusters->sets[i * clusters->count / count], &triples[i].sets);
    for (size_t i = 0; i < clusters->count; i++)
        reckon_with(clusters, i, i);
    for (size_t left = clusters->count; left > NIDSD_TRIPLE_BUCKETS; left--)
        merge_closest(clusters);

    uint8_t buckets[MAX_CLUSTERS] = { 0 };
    for (size_t i = 0, used = 0; i < clusters->count; i++) {
        buckets[i] = clusters->merged[i] ? buckets[clusters->merged_into[i]] : used++;
        fill_bucket(filter, buckets[i], &clusters->sets[i]);
        *share += clusters->merged[i] ? 0 : clusters->chances[i];
    }
    for (size_t i = 0; i < count; i++)
        add_to_wide_rows(filter, buckets[i * clusters->count / count], &triples[i]);
    free(clusters);
    return true;
}
