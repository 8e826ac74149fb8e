/* Keeps a notice from being repeated while it lasts. */
#pragma once

#include "script/state/store.h"

struct nidsd_state_store_shape nidsd_suppression_shape(size_t limit);
/* True if the notice is new. Either way it is suppressed until "quiet_ns" pass without a raise. */
bool nidsd_suppression_raise(struct nidsd_state_store *store, uint64_t key, uint64_t quiet_ns,
                             struct nidsd_moment *now);
/* Counts as a raise if the notice is suppressed, and does nothing if not. */
bool nidsd_suppression_extend(struct nidsd_state_store *store, uint64_t key,
                              struct nidsd_moment *now);
