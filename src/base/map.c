#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"

struct nidsd_map_slot {
    struct nidsd_slice key; /* its data is NULL in a free slot */
    uint32_t hash;
    uint32_t number;
};

static struct nidsd_map_slot *slot_for(const struct nidsd_map *map, struct nidsd_slice key,
                                       uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct nidsd_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && nidsd_slice_equal(slot->key, key)))
            return slot;
    }
}

static bool grow(struct nidsd_map *map)
{
    struct nidsd_map larger = *map;
    larger.capacity = map->capacity ? 2 * map->capacity : 64;
    larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].key.data)
            *slot_for(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    }
    free(map->slots);
    *map = larger;
    return true;
}

uint32_t nidsd_map_find(const struct nidsd_map *map, struct nidsd_slice key)
{
    if (map->count == 0)
        return NIDSD_MAP_NONE;
    const struct nidsd_map_slot *slot = slot_for(map, key, nidsd_hash_bytes(0, key));
    return slot->key.data ? slot->number : NIDSD_MAP_NONE;
}

uint32_t nidsd_map_intern(struct nidsd_map *map, struct nidsd_slice key)
{
    if (2 * (size_t)map->count >= map->capacity && !grow(map))
        return NIDSD_MAP_NONE;
    uint32_t hash = nidsd_hash_bytes(0, key);
    struct nidsd_map_slot *slot = slot_for(map, key, hash);
    if (!slot->key.data) {
        const char *copy = nidsd_arena_text(&map->keys, key);
        if (!copy)
            return NIDSD_MAP_NONE;
        *slot = (struct nidsd_map_slot){ nidsd_slice_of(copy, key.length), hash, map->count++ };
    }
    return slot->number;
}

void nidsd_map_release(struct nidsd_map *map)
{
    free(map->slots);
    nidsd_arena_release(&map->keys);
    *map = (struct nidsd_map){ 0 };
}
