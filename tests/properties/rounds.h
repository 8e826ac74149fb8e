/* Which rounds a seeded test runs. A round depends only on its seed, so one can be run alone. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

struct rounds {
    uint64_t first; /* the seed of the first; each later one has the next number */
    uint64_t count;
};

static inline struct rounds rounds_from_environment(uint64_t usual_count)
{
    const char *seed = getenv("NIDSD_SEED");
    const char *count = getenv("NIDSD_ROUNDS");
    return (struct rounds){ seed ? strtoull(seed, NULL, 10) : 1,
                            count ? strtoull(count, NULL, 10) : usual_count };
}
