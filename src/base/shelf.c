#include "base/shelf.h"

#include <stdlib.h>

#include "base/pages.h"
#include "base/sanitizer.h"

enum {
    CHUNK = 256 << 10
};

static size_t stride_of(const struct nidsd_shelf *shelf)
{
    return (shelf->size + NIDSD_CACHE_LINE - 1) / NIDSD_CACHE_LINE * NIDSD_CACHE_LINE;
}

/* A chunk's first line links it to the one before. */
static bool add_chunk(struct nidsd_shelf *shelf, const struct nidsd_pool *pool)
{
    bool huge = pool->huge_pages && pool->used >= NIDSD_HUGE_PAGE / 2;
    size_t size = huge ? 2 * NIDSD_HUGE_PAGE : CHUNK;
    uint8_t *chunk = aligned_alloc(huge ? NIDSD_HUGE_PAGE : NIDSD_CACHE_LINE, size);
    if (!chunk)
        return false;
    nidsd_prefer_huge_pages(chunk, size);
    *(void **)chunk = shelf->chunks;
    shelf->chunks = chunk;
    shelf->fresh = chunk + NIDSD_CACHE_LINE;
    shelf->fresh_end = chunk + size;
    return true;
}

static void *find_room(struct nidsd_shelf *shelf, const struct nidsd_pool *pool)
{
    if (NIDSD_SANITIZED)
        return malloc(shelf->size);
    void *object = shelf->returned;
    if (object) {
        shelf->returned = *(void **)object;
        __builtin_prefetch(shelf->returned);
        return object;
    }
    if ((size_t)(shelf->fresh_end - shelf->fresh) < stride_of(shelf) && !add_chunk(shelf, pool))
        return NULL;
    object = shelf->fresh;
    shelf->fresh += stride_of(shelf);
    return object;
}

void *nidsd_shelf_take(struct nidsd_shelf *shelf, struct nidsd_pool *pool)
{
    if (pool->limit && pool->used + stride_of(shelf) > pool->limit)
        return NULL;
    void *object = find_room(shelf, pool);
    if (!object) {
        nidsd_pool_count_failure(pool);
        return NULL;
    }
    pool->used += stride_of(shelf);
    shelf->idle -= nidsd_min(shelf->idle, stride_of(shelf));
    return object;
}

void nidsd_shelf_give(struct nidsd_shelf *shelf, struct nidsd_pool *pool, void *object)
{
    pool->used -= stride_of(shelf);
    shelf->idle += stride_of(shelf);
    if (NIDSD_SANITIZED) {
        free(object);
        return;
    }
    *(void **)object = shelf->returned;
    shelf->returned = object;
}

void nidsd_shelf_release(struct nidsd_shelf *shelf)
{
    while (shelf->chunks) {
        void *chunk = shelf->chunks;
        shelf->chunks = *(void **)chunk;
        free(chunk);
    }
    *shelf = (struct nidsd_shelf){ .size = shelf->size };
}
