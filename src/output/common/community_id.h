/* The Community ID of a flow, version 1: a hash that other sensors compute too. */
#pragma once

#include "flow/flow.h"

enum {
    NIDSD_COMMUNITY_ID_LENGTH = 30
};

struct nidsd_community_id;

/* NULL for want of memory. */
struct nidsd_community_id *nidsd_community_id_new(uint16_t seed);
/* Writes no NUL. */
bool nidsd_community_id_text(struct nidsd_community_id *hasher, const struct nidsd_flow *flow,
                             char out[NIDSD_COMMUNITY_ID_LENGTH]);
/* The same for a packet of the flow. One-way ICMP has an ID for each code and direction. */
bool nidsd_community_id_of_packet(struct nidsd_community_id *hasher, const struct nidsd_flow *flow,
                                  const struct nidsd_packet *packet,
                                  char out[NIDSD_COMMUNITY_ID_LENGTH]);
void nidsd_community_id_free(struct nidsd_community_id *hasher);
