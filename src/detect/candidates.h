/* The rules that are worth evaluating, as a bitmap that yields them in running order. */
#pragma once

#include "base/bitset.h"

struct nidsd_candidates {
    uint64_t *words;   /* a bit for each rule */
    uint64_t *summary; /* a bit for each word that is not zero */
    size_t count;
    size_t lowest; /* no earlier word of the summary has a bit */
};

static inline void nidsd_candidates_add(struct nidsd_candidates *set, uint32_t rule)
{
    size_t top = rule / 64 / 64;
    if (set->count == 0 || top < set->lowest)
        set->lowest = top;
    set->count += !nidsd_bit_test(set->words, rule);
    nidsd_bit_set(set->words, rule);
    nidsd_bit_set(set->summary, rule / 64);
}

/* Removes the first. There must be one. */
static inline uint32_t nidsd_candidates_pop(struct nidsd_candidates *set)
{
    while (set->summary[set->lowest] == 0)
        set->lowest++;
    size_t word = 64 * set->lowest + __builtin_ctzll(set->summary[set->lowest]);
    uint32_t rule = 64 * word + nidsd_bit_pop(&set->words[word]);
    if (set->words[word] == 0)
        nidsd_bit_pop(&set->summary[set->lowest]);
    set->count--;
    return rule;
}
