/* Allocators over a pool, for libraries that free a block without its size. */
#pragma once

#include "base/pool.h"

enum {
    NIDSD_BLOCK_PREFIX = 16 /* holds a block's size and keeps its alignment */
};

static inline void *nidsd_library_take(void *pool, size_t size)
{
    size_t *block = nidsd_pool_take(pool, size + NIDSD_BLOCK_PREFIX);
    if (!block)
        return NULL;
    *block = size;
    return (uint8_t *)block + NIDSD_BLOCK_PREFIX;
}

static inline size_t nidsd_library_size_of(const void *address)
{
    return *(const size_t *)((const uint8_t *)address - NIDSD_BLOCK_PREFIX);
}

static inline void nidsd_library_give(void *pool, void *address)
{
    if (address)
        nidsd_pool_give(pool, (uint8_t *)address - NIDSD_BLOCK_PREFIX,
                        nidsd_library_size_of(address) + NIDSD_BLOCK_PREFIX);
}
