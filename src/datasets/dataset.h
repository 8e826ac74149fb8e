/* One set of values, which all workers share. It is split into shards, each with its own lock. */
#pragma once

#include <nidsd/nidsd.h>
#include <pthread.h>
#include <stdatomic.h>

#include "datasets/table.h"
#include "datasets/value.h"

enum {
    NIDSD_DATASET_SHARDS = 64
};

struct nidsd_dataset {
    enum nidsd_value_type type;
    uint64_t seed;
    uint64_t memcap;
    /* Set it before any worker starts, if one may add or remove. Until then no lock is taken. */
    bool written;
    bool only_by_hand; /* it is written by the program, and by no rule */
    bool scored;       /* some value came with a score */
    struct nidsd_dataset_shard {
        pthread_mutex_t lock;
        struct nidsd_packed_table table;
    } shards[NIDSD_DATASET_SHARDS];
    /* The costs of the entries. The same entries always count the same, so what was saved fits. */
    _Atomic uint64_t memory;
    _Atomic uint64_t changes;
    atomic_uint holders;
};

/* What a value may have with it: one or the other. */
struct nidsd_dataset_note {
    bool has_score; /* only for adding, and only before any worker starts */
    uint16_t score;
    struct nidsd_slice context; /* a JSON object; only in a set that is never written */
};

enum nidsd_dataset_addition {
    NIDSD_DATASET_ADDED,
    NIDSD_DATASET_PRESENT, /* its note stays as it was */
    NIDSD_DATASET_MISFIT,  /* the bytes are no value of the set's type */
    NIDSD_DATASET_FULL,
};

/* It has no memcap yet. The seed must be secret. NULL for want of memory. */
struct nidsd_dataset *nidsd_dataset_new(enum nidsd_value_type type, uint64_t seed);
/* Returns it, with one more holder. The last holder to free it ends it. */
struct nidsd_dataset *nidsd_dataset_share(struct nidsd_dataset *set);
void nidsd_dataset_free(struct nidsd_dataset *set);

/* The note is optional, here and below. */
bool nidsd_dataset_find(struct nidsd_dataset *set, struct nidsd_slice value,
                        struct nidsd_dataset_note *note);
enum nidsd_dataset_addition nidsd_dataset_add(struct nidsd_dataset *set, struct nidsd_slice value,
                                              const struct nidsd_dataset_note *note);
/* What adding the value without a note would come to. */
enum nidsd_dataset_addition nidsd_dataset_foresee(struct nidsd_dataset *set,
                                                  struct nidsd_slice value);
bool nidsd_dataset_remove(struct nidsd_dataset *set, struct nidsd_slice value);

/* Gives the sink a line for each value. Workers may go on: each shard is locked only to copy it. */
bool nidsd_dataset_write(struct nidsd_dataset *set, nidsd_data_sink *sink, void *user,
                         struct nidsd_error *err);
