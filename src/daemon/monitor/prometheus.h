/* The Prometheus endpoint. */
#pragma once

#include "daemon/live/sensor.h"
#include "daemon/live/server.h"

/* Whether the settings' address is well-formed. */
bool nidsd_prometheus_check(const struct nidsd_settings *settings, struct nidsd_error *err);
/* Leaves *server NULL unless the settings ask for it. */
bool nidsd_prometheus_open(struct nidsd_sensor *sensor, struct nidsd_server **server,
                           struct nidsd_error *err);
