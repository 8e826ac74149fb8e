/* Gives each distinct key a number, for work done at load time. All zeros is an empty map. */
#pragma once

#include "base/arena.h"

#define NIDSD_MAP_NONE UINT32_MAX

struct nidsd_map {
    struct nidsd_map_slot *slots;
    size_t capacity;
    uint32_t count;
    struct nidsd_arena keys;
};

uint32_t nidsd_map_find(const struct nidsd_map *map, struct nidsd_slice key);
/* A new key is copied and gets the number "count". NIDSD_MAP_NONE when memory runs out. */
uint32_t nidsd_map_intern(struct nidsd_map *map, struct nidsd_slice key);
void nidsd_map_release(struct nidsd_map *map);
