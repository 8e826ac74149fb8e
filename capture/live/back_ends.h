/* The live back ends by name, whether or not this build has them. */
#pragma once

#include "capture/live/live.h"

struct nidsd_back_end {
    const char *name;
    const struct nidsd_live_ops *ops; /* NULL if it was not built */
    const char *list;         /* the settings' list of its interfaces; NULL if it takes none */
    const char *ring_setting; /* what to raise when its ring overflows; may be NULL */
    bool steers_itself;       /* no card chooses the queues, so all of its links choose alike */
    bool uses_kernel_names;   /* its ports are the kernel's interfaces */
    /* A bit for each capability that it needs once its links are open, and to open one again. */
    uint64_t needs_to_run;
    uint64_t needs_to_reopen;
};

/* The first is the default. Ends with one that has no name. */
extern const struct nidsd_back_end nidsd_back_ends[];

/* NULL if there is none of that name. */
const struct nidsd_back_end *nidsd_back_end_find(const char *name);
