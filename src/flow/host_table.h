/*
 * State that spans flows, such as thresholds and xbits. All workers share it, under a lock for each
 * bucket. Its size is fixed: a full bucket gives up an entry of the owner that has most of it, so
 * that a flood on one rule spares the others. That is the one with the lowest count, and of those
 * the first to expire.
 */
#pragma once

#include "base/address.h"

struct nidsd_host_key {
    struct nidsd_address addresses[2];
    uint64_t owner; /* which rule or name */
};

struct nidsd_host_entry {
    struct nidsd_host_key key;
    uint64_t expires_ns; /* 0 in a new entry, and set to 0 to remove one */
    uint32_t count;
    union {
        uint32_t next_count; /* of a threshold */
        uint32_t seconds;    /* how long a bit lasts */
    };
};

struct nidsd_host_table;

struct nidsd_host_table *nidsd_host_table_new(size_t memcap, uint64_t hash_seed);
void nidsd_host_table_free(struct nidsd_host_table *table);

/*
 * Returns the key's entry, locked; a new one if it had none or it has expired. *evicted says
 * whether that cost a live entry. Hold one lock at a time.
 */
struct nidsd_host_entry *nidsd_host_table_lock(struct nidsd_host_table *table,
                                               const struct nidsd_host_key *key, uint64_t time_ns,
                                               bool *evicted);
void nidsd_host_table_unlock(struct nidsd_host_table *table, struct nidsd_host_entry *entry);

/* If time has jumped back, an entry lasts from now at most as long as a new one would. */
void nidsd_host_entry_follow_time(struct nidsd_host_entry *entry, uint64_t time_ns,
                                  uint64_t seconds);

/* Whether the bit is set. */
bool nidsd_host_table_has(struct nidsd_host_table *table, const struct nidsd_host_key *key,
                          uint64_t time_ns);

/* A key for two hosts, the same whichever is named first. */
static inline struct nidsd_host_key nidsd_host_pair_key(const struct nidsd_address pair[2],
                                                        uint64_t owner)
{
    bool turned = nidsd_address_number(&pair[0]) > nidsd_address_number(&pair[1]);
    return (struct nidsd_host_key){ { pair[turned], pair[!turned] }, owner };
}
