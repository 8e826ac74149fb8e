/* What one thread of a live sensor does, from its start to its stop. */
#pragma once

#include <pthread.h>

#include "daemon/live/intake.h"
#include "daemon/live/relay.h"
#include "daemon/live/vitals.h"
#include "daemon/run/inspector.h"

enum nidsd_order {
    NIDSD_ORDER_RUN,
    NIDSD_ORDER_PAUSE, /* drain the failed channels, and leave the others as they are */
    NIDSD_ORDER_DRAIN,
};

/* Shared by all the threads. */
struct nidsd_orders {
    const struct nidsd_placement *placement;
    struct nidsd_divert *divert;
    struct nidsd_relay *relay; /* NULL when the workers read for themselves */
    _Atomic enum nidsd_order order;
    int bell;             /* an eventfd, readable while the order is not "run" */
    int alarm;            /* the main thread's eventfd */
    pthread_mutex_t lock; /* guards what is published */
};

/* A worker has an inspector, a reader has sources, and a worker that reads for itself has both. */
struct nidsd_shift {
    struct nidsd_orders *orders;
    unsigned index;
    const struct nidsd_ruleset *ruleset;
    /* Set by the main thread once the inspector is prepared, and cleared by the switch. */
    const struct nidsd_ruleset *_Atomic successor;
    struct nidsd_inspector inspector;
    struct nidsd_counts published;
    uint64_t packets_at_upkeep;
    NIDSD_VECTOR(struct nidsd_source *) sources;
    struct nidsd_intake *intake;

    pthread_t thread;
    bool running;
    struct nidsd_vitals vitals;
};

/* Thread functions; the argument is the shift. */
void *nidsd_shift_read(void *argument);
void *nidsd_shift_inspect(void *argument);

/* These two on the shift's thread, or when that has ended. */
void nidsd_shift_switch_if_asked(struct nidsd_shift *shift);
void nidsd_shift_publish(struct nidsd_shift *shift);
