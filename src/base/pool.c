#include "base/pool.h"

#include <stdlib.h>

#include "base/pages.h"

enum {
    SMALLEST = 32,
    LARGEST = 1 << 30,
    MALLOC_OVERHEAD = 16,  /* its header, and the padding after that */
    ALWAYS_KEPT = 4 << 20, /* idle bytes that are kept however little is in use */
    PREPARED = 112 << 10,  /* less than malloc would map by itself */
};

/* Sizes go up by 32 to 256, and from there in two steps for each doubling. */
static unsigned class_of(size_t size, size_t *rounded)
{
    if (size <= 256) {
        unsigned steps = size ? (size + SMALLEST - 1) / SMALLEST : 1;
        *rounded = (size_t)steps * SMALLEST;
        return steps - 1;
    }
    unsigned power = 63 - __builtin_clzll(size - 1);
    unsigned upper_half = (size - 1) >> (power - 1) & 1;
    *rounded = (size_t)(3 + upper_half) << (power - 1);
    return 8 + 2 * (power - 8) + upper_half;
}

static size_t size_of(unsigned class)
{
    if (class < 8)
        return (size_t)(class + 1) * SMALLEST;
    return (size_t)(3 + class % 2) << (class / 2 + 3);
}

size_t nidsd_pool_cost(size_t size)
{
    size_t rounded;
    class_of(size, &rounded);
    return rounded + MALLOC_OVERHEAD;
}

/* A heap that grows will go on, and one call for many pages costs half as much as their faults. */
static void prepare_heap(struct nidsd_pool *pool, uintptr_t end)
{
    if (end <= pool->prepared || NIDSD_SANITIZED)
        return;
    pool->prepared = end + PREPARED;
    void *next = malloc(PREPARED);
    nidsd_touch_pages(next, PREPARED);
    free(next);
}

static void *allocate(struct nidsd_pool *pool, size_t size)
{
    if (size % NIDSD_HUGE_PAGE == 0 && pool->huge_pages) {
        void *block = aligned_alloc(NIDSD_HUGE_PAGE, size);
        nidsd_prefer_huge_pages(block, size);
        return block;
    }
    void *block = malloc(size);
    if (block && size < PREPARED && pool->used > PREPARED)
        prepare_heap(pool, (uintptr_t)block + size);
    return block;
}

void *nidsd_pool_take(struct nidsd_pool *pool, size_t size)
{
    if (size > LARGEST)
        return NULL;
    size_t rounded;
    unsigned class = class_of(size, &rounded);
    size_t cost = rounded + MALLOC_OVERHEAD;
    if (pool->limit && pool->used + cost > pool->limit)
        return NULL;

    void *block = pool->lists[class];
    if (block) {
        pool->lists[class] = *(void **)block;
        __builtin_prefetch(pool->lists[class]);
        pool->idle -= cost;
    } else {
        if (pool->limit && pool->used + pool->idle + cost > pool->limit)
            nidsd_pool_drain(pool);
        block = allocate(pool, NIDSD_SANITIZED && size ? size : rounded);
        if (!block) {
            nidsd_pool_count_failure(pool);
            return NULL;
        }
    }
    pool->used += cost;
    return block;
}

void *nidsd_pool_take_zeroed(struct nidsd_pool *pool, size_t size)
{
    void *block = nidsd_pool_take(pool, size);
    return block ? memset(block, 0, size) : NULL;
}

void nidsd_pool_give(struct nidsd_pool *pool, void *block, size_t size)
{
    if (!block)
        return;
    size_t rounded;
    unsigned class = class_of(size, &rounded);
    size_t cost = rounded + MALLOC_OVERHEAD;
    pool->used -= cost;
    if (NIDSD_SANITIZED || pool->idle > ALWAYS_KEPT + pool->used / 8) {
        free(block);
        return;
    }
    *(void **)block = pool->lists[class];
    pool->lists[class] = block;
    pool->idle += cost;
}

void nidsd_pool_wane(struct nidsd_pool *pool)
{
    for (unsigned i = 0; pool->idle && i < NIDSD_POOL_CLASSES; i++) {
        void *block = pool->lists[i];
        if (!block)
            continue;
        pool->lists[i] = *(void **)block;
        pool->idle -= size_of(i) + MALLOC_OVERHEAD;
        free(block);
    }
}

void nidsd_pool_drain(struct nidsd_pool *pool)
{
    for (size_t i = 0; i < NIDSD_POOL_CLASSES; i++) {
        while (pool->lists[i]) {
            void *block = pool->lists[i];
            pool->lists[i] = *(void **)block;
            free(block);
        }
    }
    pool->idle = 0;
}

bool nidsd_bytes_reserve(struct nidsd_pool *pool, struct nidsd_bytes *bytes, size_t extra)
{
    if (extra <= bytes->capacity - bytes->length) {
        nidsd_spare_expose(bytes->data, bytes->length, extra);
        return true;
    }
    if (extra > LARGEST - bytes->length)
        return false;
    size_t capacity;
    class_of(nidsd_max(bytes->length + extra, 2 * (size_t)bytes->length), &capacity);
    uint8_t *data = nidsd_pool_take(pool, capacity);
    if (!data)
        return false;
    if (bytes->length)
        memcpy(data, bytes->data, bytes->length);
    nidsd_pool_give(pool, bytes->data, bytes->capacity);
    bytes->data = data;
    bytes->capacity = capacity;
    nidsd_spare_hide(data, bytes->length + extra, capacity - bytes->length - extra);
    return true;
}

void nidsd_bytes_drop_front(struct nidsd_bytes *bytes, size_t count)
{
    count = nidsd_min(count, bytes->length);
    bytes->length -= count;
    if (count && bytes->length)
        memmove(bytes->data, bytes->data + count, bytes->length);
    nidsd_spare_hide(bytes->data, bytes->length, count);
}
