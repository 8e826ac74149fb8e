#include "base/map.h"

#include <stdlib.h>

#include "base/hash.h"

/* Small, so that a probe of a large map seldom misses the caches. */
struct nidsd_map_slot {
    uint32_t hash;
    uint32_t place; /* the key's number plus one; 0 in a free slot */
};

/* By number. They follow the slots, of which at most half are taken. */
static struct nidsd_slice *keys_of(const struct nidsd_map *map)
{
    return (struct nidsd_slice *)(map->slots + map->capacity);
}

static struct nidsd_map_slot *slot_for(const struct nidsd_map *map, struct nidsd_slice key,
                                       uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct nidsd_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->place ||
            (slot->hash == hash && nidsd_slice_equal(keys_of(map)[slot->place - 1], key)))
            return slot;
    }
}

static bool grow(struct nidsd_map *map)
{
    struct nidsd_map larger = *map;
    larger.capacity = map->capacity ? 2 * map->capacity : 64;
    larger.slots = calloc(larger.capacity, sizeof(*larger.slots) + sizeof(struct nidsd_slice) / 2);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->count; i++)
        keys_of(&larger)[i] = keys_of(map)[i];
    for (size_t i = 0; i < map->capacity; i++) {
        struct nidsd_map_slot slot = map->slots[i];
        if (!slot.place)
            continue;
        size_t at = slot.hash & (larger.capacity - 1);
        while (larger.slots[at].place)
            at = (at + 1) & (larger.capacity - 1);
        larger.slots[at] = slot;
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
    return slot->place ? slot->place - 1 : NIDSD_MAP_NONE;
}

uint32_t nidsd_map_intern(struct nidsd_map *map, struct nidsd_slice key)
{
    if (2 * (size_t)map->count >= map->capacity && !grow(map))
        return NIDSD_MAP_NONE;
    uint32_t hash = nidsd_hash_bytes(0, key);
    struct nidsd_map_slot *slot = slot_for(map, key, hash);
    if (!slot->place) {
        const char *copy = nidsd_arena_text(&map->keys, key);
        if (!copy)
            return NIDSD_MAP_NONE;
        keys_of(map)[map->count++] = nidsd_slice_of(copy, key.length);
        *slot = (struct nidsd_map_slot){ hash, map->count };
    }
    return slot->place - 1;
}

void nidsd_map_release(struct nidsd_map *map)
{
    free(map->slots);
    nidsd_arena_release(&map->keys);
    *map = (struct nidsd_map){ 0 };
}
