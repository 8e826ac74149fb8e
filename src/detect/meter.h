/* Counts and times the evaluation of each rule, for one worker. The caller supplies the clock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In nanoseconds. It never goes back, and any thread may call it. */
typedef uint64_t nidsd_clock_fn(void);

struct nidsd_rule_cost {
    uint64_t checks;
    uint64_t matches;
    uint64_t nanoseconds;
    uint64_t regex_limits; /* how often it gave up at each */
    uint64_t step_limits;
};

struct nidsd_meter {
    nidsd_clock_fn *clock;
    uint64_t clock_cost;            /* what an empty interval measures */
    const uint64_t *counters;       /* the worker's */
    struct nidsd_rule_cost start;   /* the clock and the counters when the rule in hand began */
    struct nidsd_rule_cost costs[]; /* by the rule's index */
};

/* The caller ends it with free(). */
struct nidsd_meter *nidsd_meter_new(nidsd_clock_fn *clock, const uint64_t *counters,
                                    size_t rule_count);
void nidsd_meter_start(struct nidsd_meter *meter);
void nidsd_meter_stop(struct nidsd_meter *meter, uint32_t rule, bool matched);
