/* What the services see of a live sensor. They run on its main thread, so they need no lock. */
#pragma once

#include "daemon/live/systemd.h"
#include "daemon/run/run.h"

struct nidsd_sensor {
    /* While a service opens, only the flags, the settings and the log folder are set. Later the
     * totals are at most half a second old. */
    struct nidsd_run *run;
    bool hands_off; /* a reader feeds the workers */
    struct nidsd_crew *crew;
    struct nidsd_reloader *reloader;
    struct nidsd_systemd systemd;
    bool failed; /* a command left it unable to go on */
    struct nidsd_error fault;
};

/* What a signal or a command asks for. The first returns the reload's number. */
uint64_t nidsd_sensor_reload(struct nidsd_sensor *sensor);
void nidsd_sensor_reopen_logs(struct nidsd_sensor *sensor);
/* In each round: keeps the service manager informed. */
void nidsd_sensor_report(struct nidsd_sensor *sensor);
