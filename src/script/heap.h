/*
 * A Lua state's memory. Packets push a script out of the caches between two calls, so its small
 * objects lie close together, in a region of its own. What does not fit there comes from malloc.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NIDSD_LUA_HEAP_CLASSES = 16
};

/* All zeros is an empty one. */
struct nidsd_lua_heap {
    uint8_t *region;
    size_t region_used;
    void *returned[NIDSD_LUA_HEAP_CLASSES]; /* a list for each size */
};

/* As lua_Alloc: a size of 0 frees the block, and after a failure the block is as it was. */
void *nidsd_lua_heap_resize(struct nidsd_lua_heap *heap, void *block, size_t old_size, size_t size);
/* Takes the region now. False for want of memory. */
bool nidsd_lua_heap_reserve(struct nidsd_lua_heap *heap);
/* Grows a block, or makes one, in what was reserved, which has ample room for a new Lua state. */
void *nidsd_lua_heap_grow_in_reserve(struct nidsd_lua_heap *heap, void *block, size_t old_size,
                                     size_t size);
/* Free its blocks first. */
void nidsd_lua_heap_release(struct nidsd_lua_heap *heap);
