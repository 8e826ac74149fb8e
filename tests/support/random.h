/* Seeded numbers, the same on every machine. */
#pragma once

#include "base/hash.h"

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(nidsd_hash_word(++*state * 0xd1342543de82ef95, 0) % bound);
}
