/* The pieces of a stream that wait beyond a hole: in order, and without overlaps. */
#pragma once

#include "base/pool.h"

enum {
    NIDSD_MAX_ISLANDS = 8192
};

struct nidsd_island {
    uint32_t seq; /* not an offset, as all of those change when an urgent byte is taken out */
    uint32_t length;
    uint8_t bytes[];
};

/*
 * All zeros is an empty list. It has room at both ends, so a change moves only the pointers on its
 * shorter side, and none if it is at an end.
 */
struct nidsd_islands {
    struct nidsd_island **data;
    uint32_t length;
    uint16_t room_before;
    uint16_t room_after;
};

static inline struct nidsd_slice nidsd_island_slice(const struct nidsd_island *island)
{
    return nidsd_slice_of(island->bytes, island->length);
}

/*
 * The index of the first that has bytes at or past "distance" from the number "origin", before
 * which none starts; the length if none has.
 */
size_t nidsd_islands_find(const struct nidsd_islands *islands, uint32_t origin, uint64_t distance);
/* Copies the bytes. False for want of memory, or at NIDSD_MAX_ISLANDS. */
bool nidsd_islands_insert(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index,
                          uint32_t seq, struct nidsd_slice bytes);
/* Makes one of several that touch. Without the memory for that, they stay as they are. */
void nidsd_islands_merge(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t index,
                         size_t count);
void nidsd_islands_drop_front(struct nidsd_pool *pool, struct nidsd_islands *islands, size_t count);
/* What they count against their pool. It visits none of them. */
size_t nidsd_islands_size(const struct nidsd_islands *islands);
