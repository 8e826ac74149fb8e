/* The connection of --top to the control socket. It never blocks. */
#pragma once

#include <nidsd/nidsd.h>
#include <sys/un.h>

#include "base/json.h"
#include "daemon/top/readings.h"

/* Set the address, -1 as the descriptor, and leave the rest zero. */
struct nidsd_line {
    const struct sockaddr_un *address;
    int fd;
    bool greeted;   /* the sensor has accepted the protocol's version */
    bool awaits;    /* a snapshot */
    bool delivered; /* one, over this connection */
    struct nidsd_json input;
};

/* Each of the two hangs up if it fails. This one connects if need be; not while it awaits. */
bool nidsd_line_ask(struct nidsd_line *line, struct nidsd_error *err);
/* When the descriptor is readable. Adds the snapshot to the readings once it is whole. */
bool nidsd_line_listen(struct nidsd_line *line, struct nidsd_readings *readings,
                       struct nidsd_error *err);
void nidsd_line_hang_up(struct nidsd_line *line);
