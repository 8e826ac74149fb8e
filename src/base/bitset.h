/* Sets of small numbers, as arrays of 64-bit words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NIDSD_BITSET_WORDS(bits) (((bits) + 63) / 64)

static inline bool nidsd_bit_test(const uint64_t *words, size_t bit)
{
    return words[bit / 64] >> (bit % 64) & 1;
}

static inline void nidsd_bit_set(uint64_t *words, size_t bit)
{
    words[bit / 64] |= 1ULL << (bit % 64);
}

/* Removes the lowest bit of a word that is not zero, and returns its position. */
static inline unsigned nidsd_bit_pop(uint64_t *word)
{
    unsigned bit = __builtin_ctzll(*word);
    *word &= *word - 1;
    return bit;
}

struct nidsd_port_map {
    uint64_t words[NIDSD_BITSET_WORDS(65536)];
};
