/* For outputs that gather the records of many sensors, and so must always name this one. */
#pragma once

#include <limits.h>

#include "base/settings.h"

struct nidsd_host_name {
    char text[HOST_NAME_MAX + 1];
};

/* The "sensor-name" setting or, without one, the machine's name, which is kept in *spare. */
const char *nidsd_sensor_name(const struct nidsd_settings *settings, struct nidsd_host_name *spare);
