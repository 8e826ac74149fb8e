/*
 * Chooses the frames of a recording, and reports each at most once. Until a flow is chosen, its
 * frames wait in a backlog. It keeps nothing of the rule set.
 */
#pragma once

#include "flow/flow.h"

struct nidsd_recorder;

/* Each level of a frame after its inspection, innermost first. The flow may be NULL. */
void nidsd_recorder_take(struct nidsd_recorder *recorder, const struct nidsd_packet *packet,
                         const struct nidsd_flow *flow);
/* A rule has started a tag on it, perhaps with no frame in hand. */
void nidsd_recorder_tag_flow(struct nidsd_recorder *recorder, const struct nidsd_flow *flow);
void nidsd_recorder_end_flow(struct nidsd_recorder *recorder, const struct nidsd_flow *flow);
void nidsd_recorder_free(struct nidsd_recorder *recorder);
