/*
 * How long a thread has been at work. CPU time cannot tell, because a thread that polls always
 * runs. The clock is read only where work starts or ends, so a thread with no time to spare never
 * reads it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"

/* Start from all zeros. One thread writes, and any may read. */
struct nidsd_load {
    /* Bit 0 is set during work. The rest is the time worked; during work, less the clock. */
    _Atomic uint64_t state;
};

static inline void nidsd_load_work(struct nidsd_load *load)
{
    uint64_t state = atomic_load_explicit(&load->state, memory_order_relaxed);
    if (state & 1)
        return;
    state -= nidsd_clock_ns(CLOCK_MONOTONIC) << 1;
    atomic_store_explicit(&load->state, state | 1, memory_order_relaxed);
}

/* The state in which the work ends now. */
static inline uint64_t nidsd_load_ended(uint64_t state)
{
    return state & 1 ? state - 1 + (nidsd_clock_ns(CLOCK_MONOTONIC) << 1) : state;
}

static inline void nidsd_load_rest(struct nidsd_load *load)
{
    uint64_t state = atomic_load_explicit(&load->state, memory_order_relaxed);
    if (state & 1)
        atomic_store_explicit(&load->state, nidsd_load_ended(state), memory_order_relaxed);
}

/* With the work in hand, so a stuck thread shows as busy. It may step back as that work ends. */
static inline uint64_t nidsd_load_busy_ns(const struct nidsd_load *load)
{
    return nidsd_load_ended(atomic_load(&load->state)) >> 1;
}
