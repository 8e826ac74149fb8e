/*
 * Follows a connection past the stream's depth, for rows alone. At the depth, the parser and what
 * its streams have yet to give it are copied. The originals end as they would without rows, so
 * rules, verdicts and EVE cannot tell. The copy makes the rows from then on, within rows.memcap.
 */
#pragma once

#include "engine/worker.h"

/* After the tracker has had a segment of a flow that has a parser, and before that parser has. */
void nidsd_follower_take(struct nidsd_worker *worker, const struct nidsd_tcp_step *step);
/* Makes the last rows, and frees the follower of the flow's parser. */
void nidsd_follower_end(struct nidsd_worker *worker, struct nidsd_flow *flow);
