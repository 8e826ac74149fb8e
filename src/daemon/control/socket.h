/* The control socket, as one of a sensor's services. */
#pragma once

#include "daemon/live/sensor.h"
#include "daemon/live/server.h"

bool nidsd_socket_open(struct nidsd_sensor *sensor, struct nidsd_server **server,
                       struct nidsd_error *err);
