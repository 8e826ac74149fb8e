/* The Community ID of a flow, version 1: a hash that other sensors compute too. */
#pragma once

#include "flow/flow.h"

enum {
    NIDSD_COMMUNITY_ID_LENGTH = 30
};

/* Writes no NUL. */
void nidsd_community_id_text(uint16_t seed, const struct nidsd_flow *flow,
                             char out[NIDSD_COMMUNITY_ID_LENGTH]);
/* The same for a packet of the flow. One-way ICMP has an ID for each code and direction. */
void nidsd_community_id_of_packet(uint16_t seed, const struct nidsd_flow *flow,
                                  const struct nidsd_packet *packet,
                                  char out[NIDSD_COMMUNITY_ID_LENGTH]);
