/* The names of well-known RPC interfaces, and of their operations. */
#pragma once

#include "proto/dcerpc/pdu.h"

struct nidsd_rpc_endpoint {
    char uuid[NIDSD_DCERPC_UUID_LENGTH + 1];
    const char *name;
    const char *const *operations; /* by number; NULL for one that is not used */
    size_t operation_count;
};

/* Takes the text of nidsd_dcerpc_uuid_text(). NULL if it is not a well-known one. */
const struct nidsd_rpc_endpoint *nidsd_rpc_endpoint_find(const char *uuid);
