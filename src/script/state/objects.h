/* What the bindings of tables and counters have in common. */
#pragma once

#include "script/binding.h"
#include "script/state/packing.h"
#include "script/state/state.h"

extern const luaL_Reg nidsd_script_table_functions[];
extern const luaL_Reg nidsd_script_window_functions[];
extern const luaL_Reg nidsd_script_dataset_functions[];
extern const luaL_Reg nidsd_script_notice_functions[];

/* The options are a table at index 1. "names" lists all that it may have, as in "a|b". */
void nidsd_lua_options_check(lua_State *lua, const char *function, const char *names);
/* Pushes one. False if it is nil; an error if it has another type than this. */
bool nidsd_lua_option_push(lua_State *lua, const char *name, int type);
/* A "fallback" below "least" makes it required. */
double nidsd_lua_option_number(lua_State *lua, const char *name, double least, double most,
                               double fallback);

enum {
    NIDSD_MAX_SECONDS = 1000000000
};

/* Reads the name, the parts, the limit, and the option that gives the lifetime. */
struct nidsd_shared_spec nidsd_object_spec(lua_State *lua, enum nidsd_shared_kind kind,
                                           const char *lifetime);
/* Declares it, or finds what the trial declared, and pushes a table of its methods. */
int nidsd_object_push(lua_State *lua, const struct nidsd_shared_spec *spec,
                      const luaL_Reg *methods);

/* A call of a method, whose arguments start with the object and a key. */
struct nidsd_object_call {
    struct nidsd_state_store *store;
    uint64_t *counters;
    struct nidsd_moment now;
    uint64_t key;
    int rest; /* the index of the argument after the key */
};

/* Without a key. */
struct nidsd_object_call nidsd_object_enter(lua_State *lua);
/* Raises an error if more arguments than "extra" follow the key. */
struct nidsd_object_call nidsd_object_enter_key(lua_State *lua, int extra);
/* The argument after the key, or 1. */
double nidsd_object_amount(lua_State *lua, const struct nidsd_object_call *call);

static inline void nidsd_object_leave(const struct nidsd_object_call *call)
{
    call->counters[NIDSD_COUNTER_SCRIPT_EVICTIONS] += call->now.evictions;
}
