/*
 * Objects of one size that packets visit at random, such as flows. They start on cache lines, which
 * saves a miss. They count against a pool's cap while they are in use, and their memory is kept for
 * others of their kind.
 */
#pragma once

#include "base/pool.h"

/* Set the size, and leave the rest zero. */
struct nidsd_shelf {
    size_t size;
    size_t idle; /* bytes of the objects that were given back */
    void *returned;
    uint8_t *fresh, *fresh_end;
    void *chunks;
};

/* NULL at the cap, or when the system has no more. */
void *nidsd_shelf_take(struct nidsd_shelf *shelf, struct nidsd_pool *pool);
void nidsd_shelf_give(struct nidsd_shelf *shelf, struct nidsd_pool *pool, void *object);
/* Give its objects back first. */
void nidsd_shelf_release(struct nidsd_shelf *shelf);
