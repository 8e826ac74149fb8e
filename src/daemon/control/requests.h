/* The protocol that suricatasc speaks: JSON objects in, and one a line out. */
#pragma once

#include "daemon/control/commands.h"

enum {
    NIDSD_LONGEST_REQUEST = 16384
};

/* The length of the first request; 0 while it is not whole. */
size_t nidsd_request_measure(struct nidsd_slice input);
/* Appends a line to call->reply, unless the command sets call->awaited_reload. */
void nidsd_request_answer(struct nidsd_call *call, struct nidsd_slice request);
/* Appends the line for such a command, once the reload has ended. Returns whether it has. */
bool nidsd_request_conclude(struct nidsd_call *call);
/* Appends the line for input that has reached the limit without an end. */
void nidsd_request_refuse_long(struct nidsd_call *call);
