/* A link as the sensor keeps it, through being closed and opened again, with its queues. */
#pragma once

#include <stdatomic.h>

#include "capture/filter.h"
#include "daemon/live/layout.h"
#include "daemon/process/placement.h"

/* One queue of one port. But for "published", it belongs to the thread that reads it. */
struct nidsd_source {
    struct nidsd_channel *channel;
    struct nidsd_queue *queue;
    unsigned side; /* which port of the link */

    unsigned worker;                   /* who reads it, unless one reader reads them all */
    const struct nidsd_filter *filter; /* NULL if there is none, or the back end applies it */
    bool stopped;
    bool ended;
    uint64_t counters[NIDSD_PORT_COUNTER_COUNT];
    uint64_t published[NIDSD_PORT_COUNTER_COUNT]; /* under the crew's lock */
};

struct nidsd_channel {
    const struct nidsd_live_ops *ops;
    struct nidsd_link_plan *plan;
    struct nidsd_link *link; /* NULL while it is closed */
    struct nidsd_source *sources;
    size_t source_count;
    struct nidsd_filter *filters[2];

    /* The first reader to meet a fault sets these. Read the fault once the readers have ended. */
    atomic_bool failed;
    struct nidsd_error fault;
};

/* Captures nothing yet, but tells how many queues there are. */
bool nidsd_channel_open(struct nidsd_channel *channel, struct nidsd_error *err);
/* Opens each queue on the core of the worker that will have it, and starts the capture. */
bool nidsd_channel_start(struct nidsd_channel *channel, const struct nidsd_placement *placement,
                         unsigned workers, struct nidsd_error *err);
/* At any point, also after a failure. */
void nidsd_channel_close(struct nidsd_channel *channel);
