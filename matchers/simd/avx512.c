/* The filters, with AVX-512. */
#include "matchers/simd/simd.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#define KERNEL static inline __attribute__((always_inline)) TARGET

typedef uint16_t lanes __attribute__((vector_size(64)));

KERNEL lanes load(const void *bytes)
{
    lanes vector;
    memcpy(&vector, bytes, sizeof(vector));
    return vector;
}

KERNEL lanes load_table(const uint8_t table[16])
{
    return (lanes)_mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)table));
}

KERNEL lanes look_up(lanes table, lanes indexes)
{
    return (lanes)_mm512_permutexvar_epi8((__m512i)indexes, (__m512i)table);
}

KERNEL uint64_t any_bytes(lanes vector)
{
    return _mm512_test_epi8_mask((__m512i)vector, (__m512i)vector);
}

KERNEL uint64_t disjoint(lanes a, lanes b)
{
    return _pdep_u64(_mm512_testn_epi16_mask((__m512i)a, (__m512i)b), 0x5555555555555555);
}

/* Sixteen places are written whether or not they are there, so that the usual step has no branch.
 */
KERNEL uint16_t *add_places(uint16_t *end, uint64_t found, size_t base)
{
    const __m512i numbers = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    uint16_t *new_end = end + _mm_popcnt_u64(found);
    __m512i places = _mm512_maskz_compress_epi8(found, numbers);
    for (;;) {
        __m256i wide = _mm256_cvtepu8_epi16(_mm512_castsi512_si128(places));
        _mm256_storeu_si256((__m256i *)end, _mm256_add_epi16(wide, _mm256_set1_epi16((short)base)));
        end += 16;
        if (__builtin_expect(end >= new_end, true))
            return new_end;
        places = _mm512_alignr_epi64(places, places, 2);
    }
}

struct triple_tables {
    __m512i rows[NIDSD_TRIPLE_ROWS][2];
};

KERNEL void load_triple_tables(struct triple_tables *tables,
                               const struct nidsd_triple_filter *filter)
{
    for (size_t i = 0; i < NIDSD_TRIPLE_ROWS; i++) {
        tables->rows[i][0] = _mm512_loadu_si512(filter->wide[i]);
        tables->rows[i][1] = _mm512_loadu_si512(filter->wide[i] + sizeof(lanes));
    }
}

KERNEL uint64_t test_triples(const struct triple_tables *tables, size_t rows, lanes at0, lanes at1,
                             lanes at2)
{
    const __m512i bytes[NIDSD_TRIPLE_ROWS] = { (__m512i)at0, (__m512i)at1, (__m512i)at2,
                                               _mm512_avg_epu8((__m512i)at0, (__m512i)at1) };
    lanes buckets = ~(lanes){ 0 };
    for (size_t i = 0; i < rows; i++)
        buckets &=
            (lanes)_mm512_permutex2var_epi8(tables->rows[i][0], bytes[i], tables->rows[i][1]);
    return any_bytes(buckets);
}

KERNEL uint64_t find_triples(const struct triple_tables *tables, size_t rows, const uint8_t *step)
{
    return test_triples(tables, rows, load(step), load(step + 1), load(step + 2));
}

#include "matchers/simd/kernel.h"

TARGET size_t nidsd_simd_filter_avx512(const struct nidsd_simd_group *group, const uint8_t *block,
                                       size_t length, uint16_t *candidates)
{
    return filter_block(group, block, length, candidates);
}

/* "present" has a bit for each byte of the data. The others are not read, and come as zeros. */
KERNEL lanes load_part(const uint8_t *data, uint64_t present, size_t at)
{
    return (lanes)_mm512_maskz_loadu_epi8(present >> at, data + at);
}

KERNEL __m256i fetch_half(const uint16_t *table, __m256i indexes)
{
    return _mm256_set_m128i(fetch_piece(table, (index_pair *)&indexes + PIECE / 2),
                            fetch_piece(table, (index_pair *)&indexes));
}

KERNEL struct grams find_short_grams(const struct nidsd_gram_filter *filter, const uint8_t *data,
                                     uint64_t present)
{
    uint64_t whole_quads = present >> (NIDSD_QUAD - 1);
    lanes hashes = hash_words(load_part(data, present, 1), load_part(data, present, 2));
    __m512i indexes = (__m512i)(hashes >> (uint16_t)filter->shift);
    __m512i words =
        _mm512_zextsi256_si512(fetch_half(filter->words, _mm512_castsi512_si256(indexes)));
    if (whole_quads >> NIDSD_SIMD_STEP / 2) {
        __m256i upper = fetch_half(filter->words, _mm512_extracti64x4_epi64(indexes, 1));
        words = _mm512_inserti64x4(words, upper, 1);
    }
    return test_marks((lanes)words, hashes, load_part(data, present, 0),
                      load_part(data, present, 4), load_part(data, present, 6));
}

TARGET size_t nidsd_simd_short_filter_avx512(const struct nidsd_simd_group *group,
                                             const uint8_t *data, size_t length,
                                             uint16_t *candidates)
{
    uint64_t present = _bzhi_u64(UINT64_MAX, length);
    struct triple_tables tables;
    load_triple_tables(&tables, &group->triples);
    uint64_t triples = test_triples(&tables, NIDSD_TRIPLE_ROWS, load_part(data, present, 0),
                                    load_part(data, present, 1), load_part(data, present, 2));
    struct grams grams = { 0, 0 };
    if (group->grams.words)
        grams = find_short_grams(&group->grams, data, present);
    return list_short(present, triples, grams, candidates);
}
#endif
