/* Which interfaces to open, and how: what the flags and the back end's section of the settings say.
 */
#pragma once

#include "capture/live/back_ends.h"
#include "daemon/flags/flags.h"
#include "daemon/run/shard.h"

enum {
    NIDSD_MAX_PORTS = 64
};

struct nidsd_link_plan {
    struct nidsd_link_config config;
    bool blocks;            /* false for a passive link, and for a pair that forwards everything */
    bool answers;           /* sends rejects; not if it only simulates an inline sensor */
    const char *filters[2]; /* of each port, or NULL */
    uint8_t hints[2];
    unsigned first_port;             /* ports are numbered through all links, from 0 */
    const struct nidsd_shard *shard; /* NULL to inspect all flows */
};

struct nidsd_layout {
    const struct nidsd_back_end *back_end;
    struct nidsd_link_plan links[NIDSD_MAX_PORTS];
    size_t link_count;
    unsigned port_count;
    unsigned threads;   /* the most that an interface's settings ask for; 0 if none does */
    const char *divert; /* one of the kernel's interfaces, or NULL */
    struct nidsd_shard shard;
};

/* Adds to the settings what the engine must know: the ports' names, and whether it is inline. */
bool nidsd_layout_plan(struct nidsd_layout *layout, const struct nidsd_flags *flags,
                       struct nidsd_settings *settings, struct nidsd_error *err);
