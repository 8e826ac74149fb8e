/*
 * A hash table of keys with a note each, packed: a slot of 8 bytes and a record with no padding.
 * It has no lock, and the caller brings the hashes. All zeros is an empty table.
 */
#pragma once

#include "base/slice.h"

struct nidsd_packed_table {
    struct nidsd_packed_slot *slots;
    uint8_t *records;
    uint32_t slot_count;
    uint32_t count;
    uint32_t size;    /* of the records' block */
    uint32_t used;    /* of that */
    uint32_t garbage; /* of that: the records of removed keys */
};

struct nidsd_packed_entry {
    struct nidsd_slice key;
    struct nidsd_slice note;
};

/* The most memory that an entry takes, with its share of the free slots and the spare room. */
size_t nidsd_packed_cost(struct nidsd_packed_entry entry);

/* The note lasts until the table changes. */
bool nidsd_packed_find(const struct nidsd_packed_table *table, uint32_t hash,
                       struct nidsd_slice key, struct nidsd_slice *note);
/* The key must be absent. False for want of memory. */
bool nidsd_packed_add(struct nidsd_packed_table *table, uint32_t hash,
                      struct nidsd_packed_entry entry);
/* Returns the entry's cost, or 0 if it was absent. */
size_t nidsd_packed_remove(struct nidsd_packed_table *table, uint32_t hash, struct nidsd_slice key);

/* Start with *position at 0. False after the last. */
bool nidsd_packed_next(const struct nidsd_packed_table *table, uint32_t *position,
                       struct nidsd_packed_entry *entry);
/* False for want of memory. Release the copy either way. */
bool nidsd_packed_copy(struct nidsd_packed_table *copy, const struct nidsd_packed_table *table);
void nidsd_packed_release(struct nidsd_packed_table *table);
