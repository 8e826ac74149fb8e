/* The servers of a live sensor, which its main thread attends to between its rounds. */
#pragma once

#include "daemon/live/sensor.h"
#include "daemon/live/server.h"

enum {
    NIDSD_MAX_SERVICES = 4
};

/* All zeros is none. */
struct nidsd_services {
    struct nidsd_server *servers[NIDSD_MAX_SERVICES];
    size_t count;
};

/* Before the rules load and privileges are dropped. Close them even after a failure. */
bool nidsd_services_open(struct nidsd_services *services, struct nidsd_sensor *sensor,
                         struct nidsd_error *err);
/* Serves until the time is up, a signal comes or the eventfd "alarm" is written, which it reads. */
void nidsd_services_attend(struct nidsd_services *services, int alarm, unsigned milliseconds);
void nidsd_services_close(struct nidsd_services *services);
