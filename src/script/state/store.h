/*
 * A fixed number of entries of one size, which all workers share. Scripts' tables, counters and
 * suppressions are built on it. A key is known by its keyed hash alone.
 */
#pragma once

#include <stdatomic.h>

#include "base/hash.h"

struct nidsd_state_store_shape {
    size_t limit; /* entries */
    size_t entry_size;
    /* How long an entry lasts. With room to spare it stays as long again, for a late worker. */
    uint64_t lifetime_ns;
};

struct nidsd_state_store {
    struct nidsd_state_store_shape shape;
    uint64_t secrets[2];
    atomic_uint holders;
    uint32_t shard_count, shard_capacity, bucket_count;
    struct nidsd_state_store_shard *shards;
    uint8_t *memory;
};

/* A key's place, which is locked from nidsd_state_store_lock() to nidsd_state_store_unlock(). */
struct nidsd_hold {
    struct nidsd_state_store *store;
    struct nidsd_state_store_shard *shard;
    uint64_t hash;
    uint32_t index;
    void *entry; /* NULL if there is none. It may have expired. */
};

/* When something happens, and what it cost. */
struct nidsd_moment {
    uint64_t time_ns;
    unsigned evictions;
};

/* A capture can claim any time, so the sum stops at the largest. */
static inline uint64_t nidsd_state_store_later(uint64_t time_ns, uint64_t delay_ns)
{
    return time_ns + nidsd_min(delay_ns, UINT64_MAX - time_ns);
}

/* The most that such a store takes. A page is resident only once it is used. */
size_t nidsd_state_store_memory(const struct nidsd_state_store_shape *shape);
/* The seed must be secret. NULL for want of memory. */
struct nidsd_state_store *nidsd_state_store_new(const struct nidsd_state_store_shape *shape,
                                                uint64_t seed);
/* Returns it, with one more holder. The last holder to free it ends it. */
struct nidsd_state_store *nidsd_state_store_share(struct nidsd_state_store *store);
void nidsd_state_store_free(struct nidsd_state_store *store);

/* A key's hash starts at 0 and takes in one word or slice after another. */
static inline uint64_t nidsd_state_store_hash_word(const struct nidsd_state_store *store,
                                                   uint64_t hash, uint64_t word)
{
    return nidsd_hash_word(nidsd_hash_mix(word ^ store->secrets[0], hash ^ store->secrets[1]), 0);
}

uint64_t nidsd_state_store_hash_bytes(const struct nidsd_state_store *store, uint64_t hash,
                                      struct nidsd_slice bytes);

/* Hold one lock at a time. */
struct nidsd_hold nidsd_state_store_lock(struct nidsd_state_store *store, uint64_t hash);
void nidsd_state_store_unlock(const struct nidsd_hold *hold);
/* Turns to a second entry that every key may have, under the same lock. */
void nidsd_state_store_turn_to_twin(struct nidsd_hold *hold);

/*
 * Makes the entry if there is none, with any bytes in it, and has it last a lifetime from now. The
 * more often that is done, the later it gives way when the store is full.
 */
void nidsd_state_store_write(struct nidsd_hold *hold, struct nidsd_moment *now);
/* Has an entry last at least until then. */
void nidsd_state_store_extend(const struct nidsd_hold *hold, uint64_t expires_ns);
bool nidsd_state_store_is_live(const struct nidsd_hold *hold, uint64_t time_ns);
void nidsd_state_store_remove(struct nidsd_hold *hold);
/*
 * Removes every entry that need not stay at that time. Otherwise chance decides which of them are
 * still there, and so come back to life if time goes back. Hold no lock.
 */
void nidsd_state_store_purge(struct nidsd_state_store *store, uint64_t time_ns);
/* After time has jumped far back: no entry outlasts one that is written now. Hold no lock. */
void nidsd_state_store_rewind(struct nidsd_state_store *store, uint64_t time_ns);

/*
 * Locks the next live entry. *cursor starts at 0. False at the end, with nothing locked. Entries
 * never move, so one that lasts throughout is met once.
 */
bool nidsd_state_store_lock_next(struct nidsd_state_store *store, uint64_t *cursor,
                                 uint64_t time_ns, struct nidsd_hold *hold);
