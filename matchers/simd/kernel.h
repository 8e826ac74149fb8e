/*
 * The filters, for any width of vector. The file that includes this defines KERNEL (the attributes
 * of its functions), the type "lanes" (a vector of uint16_t), and these:
 *
 *   load()           a vector from anywhere
 *   load_table()     repeats 16 bytes through a vector
 *   look_up()        replaces each byte by the entry of such a table that its low half names
 *   any_bytes()      a bit for each byte that is not 0
 *   disjoint()       for each lane in which two vectors share no bit, the bit of its first byte
 *   add_places()     appends base plus the number of each bit that is set
 *   find_triples()   the triple filter's candidates in a step, by so many of the rows that
 *                    load_triple_tables() has loaded
 */
#pragma once

#include "base/bitset.h"

enum {
    WIDTH = sizeof(lanes),
    PARTS = NIDSD_SIMD_STEP / WIDTH,
    STEPS = NIDSD_SIMD_BLOCK / NIDSD_SIMD_STEP,
    PIECE = sizeof(__m128i) / sizeof(uint16_t),
    CROWD = 8, /* candidates in a step that suggest a run */
};

/* A bit for each place that is a candidate. */
struct grams {
    uint64_t quads;
    uint64_t octets;
};

/* The steps of a block that may hold an anchor, on their way through the filters. */
struct steps {
    /* A lane for each even place. The indexes of words are replaced by the words. */
    lanes hashes[STEPS][PARTS];
    union {
        lanes vectors[STEPS][PARTS];
        uint16_t each[STEPS][NIDSD_SIMD_STEP / 2];
    } words;
    uint64_t triples[STEPS];   /* a bit for each candidate */
    uint64_t grams[2 * STEPS]; /* the same: a step's quads, then its octets */
    uint16_t starts[STEPS];
};

_Static_assert(2 * STEPS <= 64, "a word has a bit for each entry of grams");

KERNEL uint64_t bytes_other_than(uint8_t byte, const uint8_t *step)
{
    uint64_t others = 0;
    for (size_t part = 0; part < NIDSD_SIMD_STEP; part += WIDTH)
        others |= any_bytes(load(step + part) ^ (uint16_t)(byte << 8 | byte)) << part;
    return others;
}

/* A bit for each of the step's places, and of the 8 after them. */
KERNEL __uint128_t breaks_in_run(uint8_t byte, const uint8_t *step)
{
    return bytes_other_than(byte, step) | (__uint128_t)bytes_other_than(byte, step + NIDSD_OCTET)
                                              << NIDSD_OCTET;
}

KERNEL bool is_dead_run(const struct nidsd_simd_group *group, const uint8_t *step)
{
    if (nidsd_load64(step) != nidsd_load64(step + NIDSD_SIMD_STEP - 1))
        return false;
    bool is_live = false;
    for (size_t kind = 0; kind < NIDSD_ANCHOR_KINDS; kind++)
        is_live |= nidsd_bit_test(group->directories[kind].live_runs, *step);
    return !is_live && !breaks_in_run(*step, step);
}

/* The lanes hold the pairs of bytes that stand so many bytes after each even place. */
KERNEL lanes hash_words(lanes at1, lanes at2)
{
    return (at1 | NIDSD_GRAM_FOLD) * NIDSD_GRAM_K1 + (at2 | NIDSD_GRAM_FOLD) * NIDSD_GRAM_K2;
}

KERNEL void hash_step(struct steps *steps, size_t number, const uint8_t *step, uint16_t shift)
{
    for (size_t i = 0; i < PARTS; i++) {
        lanes hashes = hash_words(load(step + i * WIDTH + 1), load(step + i * WIDTH + 2));
        steps->hashes[number][i] = hashes;
        steps->words.vectors[number][i] = hashes >> shift;
    }
}

typedef uint32_t __attribute__((may_alias)) index_pair;

/* The words for eight indexes. Plain loads are faster than the gather instructions. */
KERNEL __m128i fetch_piece(const uint16_t *table, const index_pair pairs[4])
{
    __m128i words = _mm_loadu_si32(table + (uint16_t)pairs[0]);
    words = _mm_insert_epi16(words, table[pairs[0] >> 16], 1);
    words = _mm_insert_epi16(words, table[(uint16_t)pairs[1]], 2);
    words = _mm_insert_epi16(words, table[pairs[1] >> 16], 3);
    words = _mm_insert_epi16(words, table[(uint16_t)pairs[2]], 4);
    words = _mm_insert_epi16(words, table[pairs[2] >> 16], 5);
    words = _mm_insert_epi16(words, table[(uint16_t)pairs[3]], 6);
    return _mm_insert_epi16(words, table[pairs[3] >> 16], 7);
}

KERNEL void fetch_step(const uint16_t *table, uint16_t *indexes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < NIDSD_SIMD_STEP / 2; i += PIECE)
        _mm_store_si128((__m128i *)(indexes + i), fetch_piece(table, (index_pair *)(indexes + i)));
}

KERNEL uint64_t marked(lanes words, lanes hashes)
{
    return disjoint(look_up(load_table(nidsd_gram_marks), hashes >> 4), words);
}

KERNEL struct grams test_marks(lanes words, lanes hashes, lanes at0, lanes at4, lanes at6)
{
    at4 |= NIDSD_GRAM_FOLD;
    lanes even = hashes + (at0 | NIDSD_GRAM_FOLD) * NIDSD_GRAM_K0;
    lanes odd = hashes + (at4 & 0xff) * NIDSD_GRAM_K4;
    lanes octet = even + at4 * NIDSD_GRAM_K4 + (at6 | NIDSD_GRAM_FOLD) * NIDSD_GRAM_K6;
    return (struct grams){ marked(words, even) | marked(words, odd) << 1, marked(words, octet) };
}

/* Returns a bit for whether there are quads, and one for octets. */
KERNEL uint64_t test_step(struct steps *steps, size_t number, const uint8_t *step)
{
    uint64_t quads = 0;
    uint64_t octets = 0;
    for (size_t i = 0; i < PARTS; i++) {
        const uint8_t *place = step + i * WIDTH;
        struct grams part = test_marks(steps->words.vectors[number][i], steps->hashes[number][i],
                                       load(place), load(place + 4), load(place + 6));
        quads |= part.quads << i * WIDTH;
        octets |= part.octets << i * WIDTH;
    }
    steps->grams[2 * number] = quads;
    steps->grams[2 * number + 1] = octets;
    return (quads != 0) + 2 * (octets != 0);
}

/* One false candidate in a run of one byte would be repeated at each of its places. */
KERNEL uint64_t forget_run(const struct nidsd_simd_group *group, enum nidsd_anchor_kind kind,
                           const uint8_t *step, uint64_t places)
{
    uint8_t byte = step[_tzcnt_u64(places) + NIDSD_TRIPLE - 1];
    if (nidsd_bit_test(group->directories[kind].live_runs, byte))
        return places;
    __uint128_t broken = breaks_in_run(byte, step);
    broken |= broken >> 1;
    broken |= broken >> (kind == NIDSD_ANCHOR_TRIPLE ? 1 : 2);
    if (kind == NIDSD_ANCHOR_OCTET)
        broken |= broken >> 4;
    return places & (uint64_t)broken;
}

KERNEL uint16_t *list_step(const struct nidsd_simd_group *group, enum nidsd_anchor_kind kind,
                           const uint8_t *block, size_t at, uint64_t places, uint16_t *end)
{
    if (__builtin_expect(_mm_popcnt_u64(places) > CROWD, false))
        places = forget_run(group, kind, block + at, places);
    return add_places(end, places, nidsd_candidate(kind, at));
}

/* In short loops: in a single one, too few steps would be under way at once to hide their delays.
 */
KERNEL uint16_t *filter_steps(const struct nidsd_simd_group *group, const uint8_t *block,
                              size_t length, uint16_t *end, size_t triple_rows, bool by_grams)
{
    struct triple_tables tables;
    if (triple_rows)
        load_triple_tables(&tables, &group->triples);
    const struct nidsd_gram_filter filter = group->grams;
    struct steps steps;
    size_t count = 0;
    for (size_t at = 0; at < length; at += NIDSD_SIMD_STEP) {
        if (__builtin_expect(is_dead_run(group, block + at), false))
            continue;
        if (by_grams)
            hash_step(&steps, count, block + at, filter.shift);
        steps.starts[count++] = at;
    }

    /* Fetching keeps the scalar units busy, and the triple filter the vector units. */
    uint64_t with_triples = 0;
    uint64_t with_grams = 0;
    for (size_t i = 0; i < count; i++) {
        if (by_grams)
            fetch_step(filter.words, steps.words.each[i]);
        if (triple_rows) {
            steps.triples[i] = find_triples(&tables, triple_rows, block + steps.starts[i]);
            with_triples |= (uint64_t)(steps.triples[i] != 0) << i;
        }
    }
    for (size_t i = 0; by_grams && i < count; i++)
        with_grams |= test_step(&steps, i, block + steps.starts[i]) << 2 * i;

    while (with_triples) {
        size_t i = nidsd_bit_pop(&with_triples);
        end = list_step(group, NIDSD_ANCHOR_TRIPLE, block, steps.starts[i], steps.triples[i], end);
    }
    while (with_grams) {
        size_t i = nidsd_bit_pop(&with_grams);
        end = list_step(group, NIDSD_ANCHOR_QUAD + i % 2, block, steps.starts[i / 2],
                        steps.grams[i], end);
    }
    return end;
}

KERNEL size_t filter_block(const struct nidsd_simd_group *group, const uint8_t *block,
                           size_t length, uint16_t *candidates)
{
    uint16_t *end;
    if (!group->grams.words)
        end = filter_steps(group, block, length, candidates, NIDSD_TRIPLE_ROWS, false);
    else if (!group->directories[NIDSD_ANCHOR_TRIPLE].count)
        end = filter_steps(group, block, length, candidates, 0, true);
    else if (group->triples.is_sparse)
        end = filter_steps(group, block, length, candidates, NIDSD_TRIPLE, true);
    else
        end = filter_steps(group, block, length, candidates, NIDSD_TRIPLE_ROWS, true);
    return end - candidates;
}

/* For a buffer of at most one step. "present" has a bit for each of its bytes. */
KERNEL size_t list_short(uint64_t present, uint64_t triples, struct grams grams,
                         uint16_t *candidates)
{
    triples &= present;
    grams.quads &= present >> (NIDSD_QUAD - 1);
    grams.octets &= present >> (NIDSD_OCTET - 1);
    if (!(triples | grams.quads | grams.octets))
        return 0;
    uint16_t *end = add_places(candidates, triples, nidsd_candidate(NIDSD_ANCHOR_TRIPLE, 0));
    end = add_places(end, grams.quads, nidsd_candidate(NIDSD_ANCHOR_QUAD, 0));
    return add_places(end, grams.octets, nidsd_candidate(NIDSD_ANCHOR_OCTET, 0)) - candidates;
}
