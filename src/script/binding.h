/*
 * What a function of the table "nidsd" can know and do. To add some, write a file with a luaL_Reg
 * array, and list that in bindings.c.
 *
 * A script's top level runs several times: once as a trial, on the thread that loads the rule set,
 * and then once for each worker. Only the trial may add to what the rule set holds; the other runs
 * look up what it made, possibly on several threads at once.
 *
 * Any Lua call may raise an error, so a binding holds no lock and owns no memory across one.
 */
#pragma once

#include <lauxlib.h>

#include "flow/flow.h"
#include "script/sandbox.h"
#include "script/scripts.h"

struct nidsd_parser;
struct nidsd_row;
struct nidsd_tx;

enum nidsd_script_phase {
    NIDSD_PHASE_TRIAL,
    NIDSD_PHASE_LOADING, /* for a worker, though not on its thread */
    NIDSD_PHASE_RUNNING,
};

/* The event in hand. */
struct nidsd_script_event {
    uint64_t time_ns;                  /* the worker's packet time; for a timer, when it was due */
    const struct nidsd_flow *flow;     /* or NULL */
    const struct nidsd_packet *packet; /* or NULL; may be a pseudo-packet */
    enum nidsd_direction direction;    /* the packet's */
    struct nidsd_parser *parser;       /* these two are both set, or neither */
    struct nidsd_tx *tx;
};

/* How scripts act on their worker. */
struct nidsd_script_host {
    void *worker;
    uint64_t *counters;
    /* Hands a notice, or a row of a script's log, to the outputs and to other scripts. */
    void (*emit)(void *worker, const struct nidsd_script_event *event, const struct nidsd_row *row);
    /* False unless the sensor is inline, and the event has something to block. */
    bool (*block)(void *worker, const struct nidsd_script_event *event);
};

/* One script in one Lua state. */
struct nidsd_script_context {
    struct nidsd_script *script; /* script->scripts has what is shared */
    enum nidsd_script_phase phase;
    bool reads_datasets; /* which rules may change from one packet to the next */
    /* These two are for a handler. */
    const struct nidsd_script_host *host;
    const struct nidsd_script_event *event;
    /* Of a condition. */
    const struct nidsd_lua_call *rule_call; /* NULL unless its rule is calling */
    bool has_thread;                        /* thread_init has run */
};

static inline struct nidsd_script_context *nidsd_script_context(lua_State *lua)
{
    return nidsd_sandbox_user(lua);
}

/* For a function that declares something: raises an error that names it, but at the top level. */
static inline struct nidsd_script_context *nidsd_script_loading(lua_State *lua, const char *name)
{
    struct nidsd_script_context *context = nidsd_script_context(lua);
    if (context->phase == NIDSD_PHASE_RUNNING)
        luaL_error(lua, "%s belongs at the top level of the script, not in a handler", name);
    return context;
}

/* For a function that acts: raises an error that names it, but in a handler. */
static inline struct nidsd_script_context *nidsd_script_running(lua_State *lua, const char *name)
{
    struct nidsd_script_context *context = nidsd_script_context(lua);
    if (context->phase != NIDSD_PHASE_RUNNING)
        luaL_error(lua, "%s belongs in a handler, not at the top level of the script", name);
    return context;
}

extern const luaL_Reg nidsd_script_event_functions[];
extern const luaL_Reg nidsd_script_log_functions[];
extern const luaL_Reg nidsd_script_lookup_functions[];
extern const luaL_Reg nidsd_script_setting_functions[];

/* bindings.c: makes the table "nidsd". */
void nidsd_script_open_bindings(lua_State *lua);

/* For a rule's condition. Each function gets "user" as light userdata at index 1. */

struct nidsd_script_runtime;

/* Loads the script in a state of its own, as a trial, and runs the function there. */
bool nidsd_script_try(struct nidsd_script *script, lua_CFunction function, void *user,
                      struct nidsd_error *err);
/*
 * Runs the function in the worker's state for the script, as a handler would be: under the limits,
 * and counted. False after a fault, which has been reported, and while the script rests after one.
 */
bool nidsd_script_run(struct nidsd_script_runtime *runtime, const struct nidsd_script *script,
                      const struct nidsd_script_event *event, lua_CFunction function, void *user);
/* In such a function: pushes the event, as the object that a handler of transactions gets. */
void nidsd_script_push_event(lua_State *lua);
