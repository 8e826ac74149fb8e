/* The control socket, as one of a sensor's services. */
#pragma once

#include "daemon/control/sensor.h"
#include "daemon/control/server.h"

bool nidsd_socket_open(struct nidsd_sensor *sensor, struct nidsd_server **server,
                       struct nidsd_error *err);
