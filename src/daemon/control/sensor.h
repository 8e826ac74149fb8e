/* What the services see of a live sensor. They run on its main thread, so they need no lock. */
#pragma once

#include "daemon/live/crew.h"

struct nidsd_sensor {
    /* While a service opens, only the flags, the settings and the log folder are set. Later the
     * totals are at most half a second old. */
    struct nidsd_run *run;
    const struct nidsd_crew *crew;
    bool hands_off; /* a reader feeds the workers */
};
