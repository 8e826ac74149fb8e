/* The clocks, for the program. The library takes its time from its caller, and never reads one. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NIDSD_MILLISECOND UINT64_C(1000000)
#define NIDSD_SECOND UINT64_C(1000000000)

static inline uint64_t nidsd_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NIDSD_SECOND + (uint64_t)now.tv_nsec;
}

/* The most by which nidsd_clock_steady() is behind. */
#define NIDSD_STEADY_STEP (10 * NIDSD_MILLISECOND)

/* The monotonic clock, read cheaply. */
static inline uint64_t nidsd_clock_steady(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC_COARSE);
}

static inline struct timespec nidsd_timespec(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NIDSD_SECOND), (long)(ns % NIDSD_SECOND) };
}
