/* The part of this maker that hears a flow's packets before any protocol is recognised. */
#pragma once

#include "rows/rows.h"

/*
 * For each packet from the first on, of a flow with an annex, until it returns false: the
 * connection has then succeeded, or was never an attempt.
 */
bool nidsd_failure_hear(struct nidsd_rows *rows, struct nidsd_flow *flow,
                        const struct nidsd_packet *packet, enum nidsd_direction direction);
/* Reports all that wait, oldest first. The order in which flows end varies with the workers. */
void nidsd_failure_flush(struct nidsd_rows *rows);
