/* The socket's "snapshot" command: the figures of summary.json so far, and what --top adds. */
#pragma once

#include "daemon/control/commands.h"

enum {
    NIDSD_SNAPSHOT_VERSION = 1
};

bool nidsd_snapshot_take(struct nidsd_call *call);
