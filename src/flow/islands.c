#include "flow/islands.h"

enum {
    POINTER = sizeof(struct nidsd_island *),
    LEAST_ROOM = 3,
};

/* What the list lies in. The cost is kept here, as a connection's cache lines are full. */
struct block {
    size_t islands_cost;
    struct nidsd_island *places[];
};

static size_t size_of(size_t length)
{
    return sizeof(struct nidsd_island) + length;
}

static size_t cost_of(const struct nidsd_island *island)
{
    return nidsd_pool_cost(size_of(island->length));
}

static struct block *block_of(const struct nidsd_islands *islands)
{
    char *places = (char *)(islands->data - islands->room_before);
    return (struct block *)(places - offsetof(struct block, places));
}

static size_t block_size(const struct nidsd_islands *islands)
{
    size_t places = islands->room_before + islands->length + islands->room_after;
    return sizeof(struct block) + places * POINTER;
}

static void free_list(struct nidsd_pool *pool, const struct nidsd_islands *islands)
{
    if (islands->data)
        nidsd_pool_give(pool, block_of(islands), block_size(islands));
}

static void free_island(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index)
{
    struct nidsd_island *island = islands->data[index];
    block_of(islands)->islands_cost -= cost_of(island);
    nidsd_pool_give(pool, island, size_of(island->length));
}

static void put_island(struct nidsd_islands *islands, size_t index, struct nidsd_island *island)
{
    block_of(islands)->islands_cost += cost_of(island);
    islands->data[index] = island;
}

/* Moves the list to the middle of a new block. */
static bool make_room(struct nidsd_pool *pool, struct nidsd_islands *islands)
{
    size_t room = nidsd_max(islands->length / 2, LEAST_ROOM);
    struct nidsd_islands moved = { NULL, islands->length, room, room };
    struct block *block = nidsd_pool_take(pool, block_size(&moved));
    if (!block)
        return false;
    moved.data = block->places + room;
    block->islands_cost = 0;
    if (islands->length) {
        block->islands_cost = block_of(islands)->islands_cost;
        memcpy(moved.data, islands->data, (size_t)islands->length * POINTER);
    }
    free_list(pool, islands);
    *islands = moved;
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
        free_island(pool, islands, i);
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
    put_island(islands, index, island);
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
    free_island(pool, islands, index);
    put_island(islands, index, whole);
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
    if (!islands->data)
        return 0;
    return nidsd_pool_cost(block_size(islands)) + block_of(islands)->islands_cost;
}
