/* The share of the flows that is this sensor's, when several see the same traffic. */
#pragma once

#include "decode/decode.h"

enum {
    NIDSD_MAX_SHARDS = 65536
};

/* Never changes once it is set up, so any thread may use it. */
struct nidsd_shard {
    unsigned number; /* from 1 */
    unsigned count;  /* 1 if all flows are this sensor's */
    struct nidsd_decoder decoder;
};

/* Whether the "shard" setting is unset or reads K/N. */
bool nidsd_shard_check(const struct nidsd_settings *settings, struct nidsd_error *err);
bool nidsd_shard_init(struct nidsd_shard *shard, const struct nidsd_settings *settings,
                      struct nidsd_error *err);

/* The shard, from 1, of a pair of addresses in either order. docs/fleet.md fixes the function. */
unsigned nidsd_shard_of(const struct nidsd_address addresses[2], unsigned count);
bool nidsd_shard_owns(const struct nidsd_shard *shard, const struct nidsd_frame *frame);
/* Keeps the shard's own frames, in order, and returns how many. */
size_t nidsd_shard_select(const struct nidsd_shard *shard, struct nidsd_frame *frames,
                          size_t count);
