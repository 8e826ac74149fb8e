/* What one script has declared for all workers to share. A successor's script inherits it by name.
 */
#pragma once

#include <nidsd/nidsd.h>

#include "base/vector.h"
#include "script/state/store.h"

enum nidsd_shared_kind {
    NIDSD_SHARED_TABLE,
    NIDSD_SHARED_COUNTER,
    NIDSD_SHARED_DISTINCT,
};

struct nidsd_shared_spec {
    const char *name;
    enum nidsd_shared_kind kind;
    int parts; /* of a key */
    struct nidsd_state_store_shape shape;
};

struct nidsd_shared {
    struct nidsd_shared_spec spec;
    struct nidsd_state_store *store;
    char name[];
};

struct nidsd_script_state {
    uint64_t seed;
    size_t memory_left;
    const struct nidsd_script_state *predecessor; /* or NULL; read only while declaring */
    struct nidsd_state_store *suppressions;
    NIDSD_VECTOR(struct nidsd_shared *) declared;
};

/* The seed must be secret. NULL for want of memory. */
struct nidsd_script_state *nidsd_script_state_new(const struct nidsd_script_state *predecessor,
                                                  size_t memory, uint64_t seed);
void nidsd_script_state_free(struct nidsd_script_state *state);
/* These two are for all its stores: see store.h. */
void nidsd_script_state_purge(const struct nidsd_script_state *state, uint64_t time_ns);
void nidsd_script_state_rewind(const struct nidsd_script_state *state, uint64_t time_ns);

/* It starts empty, unless the predecessor has one with the same spec. */
const struct nidsd_shared *nidsd_script_state_declare(struct nidsd_script_state *state,
                                                      const struct nidsd_shared_spec *spec,
                                                      struct nidsd_error *err);
/* NULL unless one was declared with the same spec. */
const struct nidsd_shared *nidsd_script_state_find(const struct nidsd_script_state *state,
                                                   const struct nidsd_shared_spec *spec);
