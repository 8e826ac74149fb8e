/*
 * Totals and distinct values over a window of packet time, which moves in tenths. A worker may be a
 * whole window behind another: what it adds lands in its own tenth, and it is told of the fullest
 * window that holds that tenth. So whether a threshold is reached does not depend on who is first.
 * A worker that is further behind, or a capture whose time jumps back, counts apart.
 */
#pragma once

#include "script/state/store.h"

enum {
    NIDSD_WINDOW_SAMPLES = 5,
    NIDSD_SAMPLE_SIZE = 63,
};

/* Keys are hashes, from the store's functions. A store's lifetime is its window. */
struct nidsd_state_store_shape nidsd_total_shape(size_t limit, uint64_t window_ns);
double nidsd_total_add(struct nidsd_state_store *store, uint64_t key, double amount,
                       struct nidsd_moment *now);
double nidsd_total_get(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns);

struct nidsd_value_sample {
    uint8_t length;
    uint8_t bytes[NIDSD_SAMPLE_SIZE];
};

/* A count stops at "most". */
struct nidsd_state_store_shape nidsd_distinct_shape(size_t limit, uint64_t window_ns, size_t most);
/* The value is a hash too. What fits of its sample may be kept. */
size_t nidsd_distinct_add(struct nidsd_state_store *store, uint64_t key, uint64_t value,
                          struct nidsd_slice sample, struct nidsd_moment *now);
size_t nidsd_distinct_get(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns);
size_t nidsd_distinct_samples(struct nidsd_state_store *store, uint64_t key, uint64_t time_ns,
                              struct nidsd_value_sample samples[NIDSD_WINDOW_SAMPLES]);

/* For either kind. */
void nidsd_window_remove(struct nidsd_state_store *store, uint64_t key);
