#include "script/heap.h"

#include <stdlib.h>

#include "base/sanitizer.h"
#include "base/slice.h"

enum {
    STEP = 16,
    LARGEST = STEP * NIDSD_LUA_HEAP_CLASSES,
    /* Its blocks never change their size, so this is the most that can lie idle. */
    REGION = 256 << 10,
};

static size_t class_of(size_t size)
{
    return (size - 1) / STEP;
}

static bool is_in_region(const struct nidsd_lua_heap *heap, const void *block)
{
    return (uintptr_t)block - (uintptr_t)heap->region < heap->region_used;
}

bool nidsd_lua_heap_reserve(struct nidsd_lua_heap *heap)
{
    if (!heap->region)
        heap->region = malloc(REGION);
    return heap->region != NULL;
}

static void *take_fresh(struct nidsd_lua_heap *heap, size_t size)
{
    if (!nidsd_lua_heap_reserve(heap) || heap->region_used + size > REGION)
        return malloc(size);
    heap->region_used += size;
    return heap->region + heap->region_used - size;
}

static void *take(struct nidsd_lua_heap *heap, size_t size)
{
    if (NIDSD_SANITIZED || size > LARGEST)
        return malloc(size);
    size_t class = class_of(size);
    void *block = heap->returned[class];
    if (!block)
        return take_fresh(heap, (class + 1) * STEP);
    heap->returned[class] = *(void **)block;
    __builtin_prefetch(heap->returned[class]);
    return block;
}

static void give(struct nidsd_lua_heap *heap, void *block, size_t size)
{
    if (!is_in_region(heap, block)) {
        free(block);
        return;
    }
    if (size > LARGEST) /* it came from the reserve */
        return;
    *(void **)block = heap->returned[class_of(size)];
    heap->returned[class_of(size)] = block;
}

void *nidsd_lua_heap_resize(struct nidsd_lua_heap *heap, void *block, size_t old_size, size_t size)
{
    if (size == 0) {
        give(heap, block, old_size);
        return NULL;
    }
    if (!block)
        return take(heap, size);
    if (!is_in_region(heap, block))
        return realloc(block, size);
    void *moved = take(heap, size);
    if (moved) {
        memcpy(moved, block, nidsd_min(old_size, size));
        give(heap, block, old_size);
    }
    return moved;
}

void *nidsd_lua_heap_grow_in_reserve(struct nidsd_lua_heap *heap, void *block, size_t old_size,
                                     size_t size)
{
    void *moved = take_fresh(heap, (class_of(size) + 1) * STEP);
    if (moved && block) {
        memcpy(moved, block, old_size);
        give(heap, block, old_size);
    }
    return moved;
}

void nidsd_lua_heap_release(struct nidsd_lua_heap *heap)
{
    free(heap->region);
    *heap = (struct nidsd_lua_heap){ 0 };
}
