/* Fast hashing for tables. Give a table that traffic fills a secret seed. */
#pragma once

#include "base/slice.h"

/* The two halves of the 128-bit product, folded. */
static inline uint64_t nidsd_hash_mix(uint64_t a, uint64_t b)
{
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t nidsd_hash_word(uint64_t hash, uint64_t word)
{
    return nidsd_hash_mix(hash ^ word, 0x9e3779b97f4a7c15);
}

static inline uint64_t nidsd_hash_bytes(uint64_t seed, struct nidsd_slice bytes)
{
    uint64_t hash = nidsd_hash_word(seed, bytes.length + 1);
    while (bytes.length) {
        uint64_t word = 0;
        memcpy(&word, bytes.data, nidsd_min(bytes.length, sizeof(word)));
        hash = nidsd_hash_word(hash, word);
        bytes = nidsd_slice_after(bytes, sizeof(word));
    }
    return hash;
}
