/*
 * One thread's memory for one purpose, under a cap. Blocks that are given back wait in lists by
 * size, so that steady traffic does not reach malloc.
 */
#pragma once

#include "base/sanitizer.h"
#include "base/slice.h"

enum {
    NIDSD_POOL_CLASSES = 64,
    NIDSD_CACHE_LINE = 64,
};

struct nidsd_pool {
    size_t limit; /* 0 for none */
    size_t used;
    size_t idle;        /* bytes in the lists */
    uintptr_t prepared; /* up to here, the heap is taken to have its pages */
    bool huge_pages;    /* for its large blocks, and the shelves that it accounts for */
    uint64_t *failures; /* if not NULL, counts the times that the system had no more */
    void *lists[NIDSD_POOL_CLASSES];
};

static inline void nidsd_pool_count_failure(const struct nidsd_pool *pool)
{
    if (pool->failures)
        ++*pool->failures;
}

/* Aligned as by malloc. NULL at the cap, or when the system has no more. */
void *nidsd_pool_take(struct nidsd_pool *pool, size_t size);
void *nidsd_pool_take_zeroed(struct nidsd_pool *pool, size_t size);
/* With the size that was asked for. The block may be NULL. */
void nidsd_pool_give(struct nidsd_pool *pool, void *block, size_t size);
/* What a block of this size counts against the cap. */
size_t nidsd_pool_cost(size_t size);
/* Returns one idle block of each size. Without it, each list stays as long as it ever was. */
void nidsd_pool_wane(struct nidsd_pool *pool);
/* Returns the idle blocks to the system. */
void nidsd_pool_drain(struct nidsd_pool *pool);

/* A growing run of bytes in a pool. All zeros is an empty one. Growth moves the data. */
struct nidsd_bytes {
    uint8_t *data;
    uint32_t length;
    uint32_t capacity;
};

/* Makes room for "extra" more. On failure nothing changes. */
bool nidsd_bytes_reserve(struct nidsd_pool *pool, struct nidsd_bytes *bytes, size_t extra);
void nidsd_bytes_drop_front(struct nidsd_bytes *bytes, size_t count);

static inline void nidsd_bytes_release(struct nidsd_pool *pool, struct nidsd_bytes *bytes)
{
    if (bytes->data)
        nidsd_pool_give(pool, bytes->data, bytes->capacity);
    *bytes = (struct nidsd_bytes){ 0 };
}

static inline bool nidsd_bytes_append(struct nidsd_pool *pool, struct nidsd_bytes *bytes,
                                      struct nidsd_slice more)
{
    if (more.length == 0)
        return true;
    if (more.length > bytes->capacity - bytes->length &&
        !nidsd_bytes_reserve(pool, bytes, more.length))
        return false;
    nidsd_spare_expose(bytes->data, bytes->length, more.length);
    memcpy(bytes->data + bytes->length, more.data, more.length);
    bytes->length += more.length;
    return true;
}

static inline struct nidsd_slice nidsd_bytes_slice(const struct nidsd_bytes *bytes)
{
    return nidsd_slice_of(bytes->data, bytes->length);
}
