/* Keys and values as bytes, for nidsd.table. A value is never empty: that stands for none. */
#pragma once

#include "script/state/store.h"

enum {
    NIDSD_MAX_ENTRY = 4096
};

/* The first byte of a packed value. */
enum nidsd_packed_type {
    NIDSD_PACKED_FALSE,
    NIDSD_PACKED_TRUE,
    NIDSD_PACKED_NUMBER, /* then a double */
    NIDSD_PACKED_STRING, /* then two bytes of length, and the string */
    NIDSD_PACKED_RECORD, /* then how many items and fields, in two bytes each, and those */
};

struct nidsd_packed {
    size_t length; /* more than there is room for, if it was cut short */
    uint8_t bytes[NIDSD_MAX_ENTRY];
};

struct nidsd_table_key {
    uint64_t hash;
    const struct nidsd_packed *parts;
};

enum nidsd_table_outcome {
    NIDSD_TABLE_DONE,
    NIDSD_TABLE_OVERSIZED,
    NIDSD_TABLE_MISMATCH,
};

/* "size" is for a key and its value together. */
struct nidsd_state_store_shape nidsd_table_shape(size_t limit, uint64_t expire_ns, size_t size);

void nidsd_table_get(struct nidsd_state_store *store, uint64_t hash, uint64_t time_ns,
                     struct nidsd_packed *value);
/* Gets it and removes it. */
void nidsd_table_take(struct nidsd_state_store *store, uint64_t hash, uint64_t time_ns,
                      struct nidsd_packed *value);
/* Unless "expected" is NULL, any other value that the key has is a mismatch, and stays. */
enum nidsd_table_outcome nidsd_table_set(struct nidsd_state_store *store,
                                         struct nidsd_table_key key,
                                         const struct nidsd_packed *value,
                                         const struct nidsd_packed *expected,
                                         struct nidsd_moment *now);
/* Adds the key's number to *amount, and stores the sum. Any other kind of value is a mismatch. */
enum nidsd_table_outcome nidsd_table_add(struct nidsd_state_store *store,
                                         struct nidsd_table_key key, double *amount,
                                         struct nidsd_moment *now);
/* Gets the next key, followed by its value. *cursor starts at 0. False at the end. */
bool nidsd_table_next(struct nidsd_state_store *store, uint64_t *cursor, uint64_t time_ns,
                      struct nidsd_packed *entry);
