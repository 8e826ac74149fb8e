/* One script in one Lua state, and the calls into it. */
#pragma once

#include "script/filter.h"

enum {
    NIDSD_KNOWN_NAMES = 256,
    NIDSD_LONG_CALL = 20, /* times the instructions of an event */
};

struct nidsd_script_handler {
    struct nidsd_script_instance *instance;
    int function; /* its place in the registry */
    int line;     /* where it is defined */
    enum nidsd_topic topic;
    struct nidsd_script_filter *filter;
    uint64_t period; /* of a timer, in seconds */

    /* One that keeps hitting a limit rests for more and more of its events. */
    unsigned strikes;
    unsigned calls_since_strike;
    unsigned rest;
    uint64_t rest_start_ns;
};

/* Lua keeps one copy of each string, so a name that was looked up once is known by its address. */
struct nidsd_known_name {
    const char *name;
    uint16_t scope;
    int16_t meaning;
};

struct nidsd_script_instance {
    struct nidsd_script_context context; /* first: bindings know the instance by it */
    struct nidsd_sandbox *sandbox;
    lua_State *lua;
    struct nidsd_occasion *occasion; /* NULL between calls */
    uint32_t serial;                 /* of the latest call */
    uint64_t instructions;           /* for one event */
    uint64_t untallied_calls;
    bool hears_starts;
    size_t starts_heard;           /* of the runtime's backlog */
    struct nidsd_script_host host; /* the worker's, but for the time that emitting takes */
    const struct nidsd_script_host *worker_host;

    NIDSD_VECTOR(struct nidsd_script_handler) handlers;
    struct nidsd_script_filter *filter_draft; /* which an error may have left behind */
    struct nidsd_script_handler condition; /* calls the function that nidsd_script_run() is given */
    lua_CFunction errand;
    void *errand_user;

    size_t known_count;
    struct nidsd_known_name known[NIDSD_KNOWN_NAMES];
};

static inline struct nidsd_script_instance *nidsd_script_instance_of(lua_State *lua)
{
    return nidsd_sandbox_user(lua);
}

/* Runs the script's top level. The host is NULL for a trial. NULL fills *err. */
struct nidsd_script_instance *nidsd_script_instance_new(struct nidsd_script *script,
                                                        const struct nidsd_script_host *host,
                                                        struct nidsd_error *err);
void nidsd_script_instance_free(struct nidsd_script_instance *instance);
void nidsd_script_instance_tally(struct nidsd_script_instance *instance);

/* Of the function on top of the stack. */
int nidsd_script_first_line(lua_State *lua);

/* False after a fault, or if it was skipped. "last" is for a timer. */
bool nidsd_script_call(struct nidsd_script_handler *handler, struct nidsd_occasion *occasion,
                       bool last);

/* event_object.c */

void nidsd_script_open_events(lua_State *lua);

/* An event is a number in the guise of a pointer: it takes no memory, and cannot dangle. */
static inline void *nidsd_script_event_handle(const struct nidsd_script_instance *instance)
{
    union {
        uintptr_t number;
        void *pointer;
    } handle = { instance->serial };
    return handle.pointer;
}
