#include "script/state/state.h"

#include <stdlib.h>

#include "base/error.h"
#include "script/state/suppression.h"

enum {
    MAX_DECLARED = 256,
    SUPPRESSIONS = 32768,
};

struct nidsd_script_state *nidsd_script_state_new(const struct nidsd_script_state *predecessor,
                                                  size_t memory, uint64_t seed)
{
    struct nidsd_script_state *state = malloc(sizeof(*state));
    if (!state)
        return NULL;
    struct nidsd_state_store_shape shape = nidsd_suppression_shape(SUPPRESSIONS);
    *state = (struct nidsd_script_state){ seed, memory, predecessor };
    state->suppressions = predecessor ? nidsd_state_store_share(predecessor->suppressions)
                                      : nidsd_state_store_new(&shape, seed);
    if (state->suppressions)
        return state;
    free(state);
    return NULL;
}

static void free_shared(struct nidsd_shared *shared)
{
    nidsd_state_store_free(shared->store);
    free(shared);
}

void nidsd_script_state_free(struct nidsd_script_state *state)
{
    if (!state)
        return;
    for (size_t i = 0; i < state->declared.count; i++)
        free_shared(state->declared.items[i]);
    free(state->declared.items);
    nidsd_state_store_free(state->suppressions);
    free(state);
}

void nidsd_script_state_purge(const struct nidsd_script_state *state, uint64_t time_ns)
{
    for (size_t i = 0; i < state->declared.count; i++)
        nidsd_state_store_purge(state->declared.items[i]->store, time_ns);
    nidsd_state_store_purge(state->suppressions, time_ns);
}

void nidsd_script_state_rewind(const struct nidsd_script_state *state, uint64_t time_ns)
{
    for (size_t i = 0; i < state->declared.count; i++)
        nidsd_state_store_rewind(state->declared.items[i]->store, time_ns);
    nidsd_state_store_rewind(state->suppressions, time_ns);
}

static const struct nidsd_shared *find_named(const struct nidsd_script_state *state,
                                             const char *name)
{
    for (size_t i = 0; i < state->declared.count; i++) {
        if (strcmp(state->declared.items[i]->name, name) == 0)
            return state->declared.items[i];
    }
    return NULL;
}

static bool agree(const struct nidsd_shared_spec *a, const struct nidsd_shared_spec *b)
{
    return a->kind == b->kind && a->parts == b->parts && a->shape.limit == b->shape.limit &&
           a->shape.entry_size == b->shape.entry_size &&
           a->shape.lifetime_ns == b->shape.lifetime_ns;
}

const struct nidsd_shared *nidsd_script_state_find(const struct nidsd_script_state *state,
                                                   const struct nidsd_shared_spec *spec)
{
    const struct nidsd_shared *shared = find_named(state, spec->name);
    return shared && agree(&shared->spec, spec) ? shared : NULL;
}

static bool admits(const struct nidsd_script_state *state, const struct nidsd_shared_spec *spec,
                   struct nidsd_error *err)
{
    size_t memory = nidsd_state_store_memory(&spec->shape);
    if (find_named(state, spec->name))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the name %s is taken", spec->name);
    if (state->declared.count == MAX_DECLARED)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "a script may have %d tables and counters",
                               MAX_DECLARED);
    if (memory > state->memory_left)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "%s would take %zu KiB, and %zu are left; lower its limit or raise "
                               "scripts.limits.shared-memory",
                               spec->name, memory >> 10, state->memory_left >> 10);
    return true;
}

static struct nidsd_shared *make_shared(const struct nidsd_script_state *state,
                                        const struct nidsd_shared_spec *spec)
{
    size_t name_size = strlen(spec->name) + 1;
    struct nidsd_shared *shared = malloc(sizeof(*shared) + name_size);
    if (!shared)
        return NULL;
    const struct nidsd_shared *earlier =
        state->predecessor ? nidsd_script_state_find(state->predecessor, spec) : NULL;
    shared->spec = *spec;
    shared->spec.name = memcpy(shared->name, spec->name, name_size);
    shared->store = earlier ? nidsd_state_store_share(earlier->store)
                            : nidsd_state_store_new(&spec->shape, state->seed);
    return shared;
}

const struct nidsd_shared *nidsd_script_state_declare(struct nidsd_script_state *state,
                                                      const struct nidsd_shared_spec *spec,
                                                      struct nidsd_error *err)
{
    if (!admits(state, spec, err))
        return NULL;
    struct nidsd_shared *shared = make_shared(state, spec);
    if (shared && shared->store && NIDSD_VECTOR_PUSH(&state->declared, &shared)) {
        state->memory_left -= nidsd_state_store_memory(&spec->shape);
        return shared;
    }
    if (shared)
        free_shared(shared);
    nidsd_error_memory(err);
    return NULL;
}
