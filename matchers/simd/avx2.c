/* The filters, with AVX2. */
#include "matchers/simd/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define KERNEL static inline __attribute__((always_inline)) TARGET

typedef uint16_t lanes __attribute__((vector_size(32)));

KERNEL lanes load(const void *bytes)
{
    lanes vector;
    memcpy(&vector, bytes, sizeof(vector));
    return vector;
}

KERNEL lanes load_table(const uint8_t table[16])
{
    return (lanes)_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
}

/* The indexes are below 16. */
KERNEL lanes shuffle(lanes table, lanes indexes)
{
    return (lanes)_mm256_shuffle_epi8((__m256i)table, (__m256i)indexes);
}

KERNEL lanes look_up(lanes table, lanes indexes)
{
    return shuffle(table, indexes & 0x0f0f);
}

KERNEL uint64_t any_bytes(lanes vector)
{
    return ~(uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8((__m256i)vector, _mm256_setzero_si256()));
}

KERNEL uint64_t disjoint(lanes a, lanes b)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)((a & b) == 0)) & 0x55555555;
}

/* Two places are written whether or not they are there, so that the usual step has no branch. */
KERNEL uint16_t *add_places(uint16_t *end, uint64_t found, size_t base)
{
    uint16_t *new_end = end + _mm_popcnt_u64(found);
    do {
        end[0] = base + _tzcnt_u64(found);
        found = _blsr_u64(found);
        end[1] = base + _tzcnt_u64(found);
        found = _blsr_u64(found);
        end += 2;
    } while (found);
    return new_end;
}

struct triple_tables {
    lanes low[NIDSD_TRIPLE_ROWS];
    lanes high[NIDSD_TRIPLE_ROWS];
};

KERNEL void load_triple_tables(struct triple_tables *tables,
                               const struct nidsd_triple_filter *filter)
{
    for (size_t i = 0; i < NIDSD_TRIPLE_ROWS; i++) {
        tables->low[i] = load_table(filter->low[i]);
        tables->high[i] = load_table(filter->high[i]);
    }
}

KERNEL uint64_t test_triples(const struct triple_tables *tables, size_t rows, lanes at0, lanes at1,
                             lanes at2)
{
    lanes lows[NIDSD_TRIPLE_ROWS] = { at0 & 0x0f0f, at1 & 0x0f0f, at2 & 0x0f0f };
    lanes highs[NIDSD_TRIPLE_ROWS] = { at0 >> 4 & 0x0f0f, at1 >> 4 & 0x0f0f, at2 >> 4 & 0x0f0f };
    lows[NIDSD_TRIPLE] = lows[0] ^ highs[1];
    highs[NIDSD_TRIPLE] = highs[0] ^ lows[1];
    lanes buckets = ~(lanes){ 0 };
    for (size_t i = 0; i < rows; i++)
        buckets &= shuffle(tables->low[i], lows[i]) & shuffle(tables->high[i], highs[i]);
    return any_bytes(buckets);
}

KERNEL uint64_t find_triples(const struct triple_tables *tables, size_t rows, const uint8_t *step)
{
    uint64_t found = 0;
    for (size_t part = 0; part < NIDSD_SIMD_STEP; part += sizeof(lanes)) {
        const uint8_t *place = step + part;
        found |= test_triples(tables, rows, load(place), load(place + 1), load(place + 2)) << part;
    }
    return found;
}

#include "matchers/simd/kernel.h"

TARGET size_t nidsd_simd_filter_avx2(const struct nidsd_simd_group *group, const uint8_t *block,
                                     size_t length, uint16_t *candidates)
{
    return filter_block(group, block, length, candidates);
}

/* Moves the bytes down by up to 16 places, with zeros behind them. */
KERNEL __m128i drop_bytes(__m128i bytes, size_t count)
{
    static const int8_t sources[32] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                        11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
                                        -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 };
    return _mm_shuffle_epi8(bytes, _mm_loadu_si128((const __m128i *)(sources + count)));
}

/* Up to 32 bytes and then zeros. AVX2 cannot mask a load by bytes, so two loads overlap. */
KERNEL __m256i load_short(const uint8_t *data, size_t length)
{
    if (length >= 16) {
        __m128i last = _mm_loadu_si128((const __m128i *)(data + length - 16));
        return _mm256_set_m128i(drop_bytes(last, 32 - length),
                                _mm_loadu_si128((const __m128i *)data));
    }
    if (length >= 8) {
        __m128i rest = drop_bytes(_mm_loadu_si64(data + length - 8), 16 - length);
        return _mm256_zextsi128_si256(_mm_unpacklo_epi64(_mm_loadu_si64(data), rest));
    }
    uint64_t word = 0;
    for (size_t i = 0; i < length; i++)
        word |= (uint64_t)data[i] << 8 * i;
    return _mm256_set_epi64x(0, 0, 0, (int64_t)word);
}

TARGET size_t nidsd_simd_short_filter_avx2(const struct nidsd_simd_group *group,
                                           const uint8_t *data, size_t length, uint16_t *candidates)
{
    __m256i bytes = load_short(data, length);
    __m256i upper = _mm256_zextsi128_si256(_mm256_extracti128_si256(bytes, 1));
    lanes at1 = (lanes)_mm256_alignr_epi8(upper, bytes, 1);
    lanes at2 = (lanes)_mm256_alignr_epi8(upper, bytes, 2);
    uint64_t present = _bzhi_u64(UINT64_MAX, length);
    struct grams grams = { 0, 0 };
    if (group->grams.words) {
        const uint16_t *table = group->grams.words;
        lanes hashes = hash_words(at1, at2);
        __m256i indexes = (__m256i)(hashes >> (uint16_t)group->grams.shift);
        __m256i words = _mm256_zextsi128_si256(fetch_piece(table, (index_pair *)&indexes));
        if (length >= sizeof(__m128i) + NIDSD_QUAD)
            words = _mm256_inserti128_si256(
                words, fetch_piece(table, (index_pair *)&indexes + PIECE / 2), 1);
        grams = test_marks((lanes)words, hashes, (lanes)bytes,
                           (lanes)_mm256_alignr_epi8(upper, bytes, 4),
                           (lanes)_mm256_alignr_epi8(upper, bytes, 6));
    }
    struct triple_tables tables;
    load_triple_tables(&tables, &group->triples);
    uint64_t triples = test_triples(&tables, NIDSD_TRIPLE_ROWS, (lanes)bytes, at1, at2);
    return list_short(present, triples, grams, candidates);
}
#endif
