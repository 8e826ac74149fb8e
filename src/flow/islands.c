#include "flow/islands.h"

enum {
    POINTER = sizeof(struct nidsd_island *),
    LEAST_ROOM = 4,
};

static size_t size_of(size_t length)
{
    return sizeof(struct nidsd_island) + length;
}

static size_t capacity_of(const struct nidsd_islands *islands)
{
    return islands->room_before + islands->length + islands->room_after;
}

static void free_list(struct nidsd_pool *pool, const struct nidsd_islands *islands)
{
    if (islands->data)
        nidsd_pool_give(pool, islands->data - islands->room_before, capacity_of(islands) * POINTER);
}

/* Moves the list to the middle of a new block. */
static bool make_room(struct nidsd_pool *pool, struct nidsd_islands *islands)
{
    size_t room = nidsd_max(islands->length / 2, LEAST_ROOM);
    struct nidsd_island **block = nidsd_pool_take(pool, (islands->length + 2 * room) * POINTER);
    if (!block)
        return false;
    if (islands->length)
        memcpy(block + room, islands->data, (size_t)islands->length * POINTER);
    free_list(pool, islands);
    *islands = (struct nidsd_islands){ block + room, islands->length, room, room };
    return true;
}

static bool open_place(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index)
{
    size_t after = islands->length - index;
    bool at_front = index < after;
    if (!(at_front ? islands->room_before : islands->room_after) && !make_room(pool, islands))
        return false;
    if (at_front) {
        islands->data--;
        islands->room_before--;
        memmove(islands->data, islands->data + 1, index * POINTER);
    } else {
        islands->room_after--;
        memmove(islands->data + index + 1, islands->data + index, after * POINTER);
    }
    islands->length++;
    return true;
}

static void remove_run(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index,
                       size_t count)
{
    for (size_t i = index; i < index + count; i++)
        nidsd_pool_give(pool, islands->data[i], size_of(islands->data[i]->length));
    size_t after = islands->length - index - count;
    if (index < after) {
        memmove(islands->data + count, islands->data, index * POINTER);
        islands->data += count;
        islands->room_before += count;
    } else {
        memmove(islands->data + index, islands->data + index + count, after * POINTER);
        islands->room_after += count;
    }
    islands->length -= count;
}

static uint32_t distance_to_end(const struct nidsd_island *island, uint32_t origin)
{
    return island->seq + island->length - origin;
}

size_t nidsd_islands_find(const struct nidsd_islands *islands, uint32_t origin, uint64_t distance)
{
    size_t low = 0;
    size_t high = islands->length;
    /* After a loss, most segments go at the end. */
    if (high && distance_to_end(islands->data[high - 1], origin) <= distance)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (distance_to_end(islands->data[middle], origin) <= distance)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool nidsd_islands_insert(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index,
                          uint32_t seq, struct nidsd_slice bytes)
{
    if (islands->length == NIDSD_MAX_ISLANDS)
        return false;
    struct nidsd_island *island = nidsd_pool_take(pool, size_of(bytes.length));
    if (!island || !open_place(pool, islands, index)) {
        nidsd_pool_give(pool, island, size_of(bytes.length));
        return false;
    }
    island->seq = seq;
    island->length = bytes.length;
    memcpy(island->bytes, bytes.data, bytes.length);
    islands->data[index] = island;
    return true;
}

void nidsd_islands_merge(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index,
                         size_t count)
{
    struct nidsd_island **run = islands->data + index;
    size_t length = distance_to_end(run[count - 1], run[0]->seq);
    struct nidsd_island *whole = nidsd_pool_take(pool, size_of(length));
    if (!whole)
        return;
    whole->seq = run[0]->seq;
    whole->length = length;
    for (size_t i = 0; i < count; i++)
        memcpy(whole->bytes + (run[i]->seq - whole->seq), run[i]->bytes, run[i]->length);
    nidsd_pool_give(pool, run[0], size_of(run[0]->length));
    run[0] = whole;
    remove_run(pool, islands, index + 1, count - 1);
}

void nidsd_islands_drop_front(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t count)
{
    if (count)
        remove_run(pool, islands, 0, count);
    if (islands->length == 0) {
        free_list(pool, islands);
        *islands = (struct nidsd_islands){ 0 };
    }
}

size_t nidsd_islands_size(const struct nidsd_islands *islands)
{
    size_t size = capacity_of(islands) * POINTER;
    for (size_t i = 0; i < islands->length; i++)
        size += nidsd_pool_cost(size_of(islands->data[i]->length));
    return size;
}
