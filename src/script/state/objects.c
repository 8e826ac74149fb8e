#include "script/state/objects.h"

#include <math.h>

enum {
    MAX_PARTS = 4,
    MAX_NAME = 64,
    DEFAULT_LIMIT = 16384,
    MAX_LIMIT = 1 << 28,
};

static bool is_listed(const char *name, const char *names)
{
    for (struct nidsd_slice rest = nidsd_slice_text(names); rest.length;) {
        if (nidsd_slice_is(nidsd_slice_split(&rest, '|'), name))
            return true;
    }
    return false;
}

void nidsd_lua_options_check(lua_State *lua, const char *function, const char *names)
{
    if (!lua_istable(lua, 1))
        luaL_error(lua, "%s takes a table, as in %s{...}", function, function);
    lua_settop(lua, 1);
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : NULL;
        if (!name || !is_listed(name, names))
            luaL_error(lua, "%s has no option %s; it has %s", function,
                       name ? name : "without a name", luaL_gsub(lua, names, "|", ", "));
    }
}

bool nidsd_lua_option_push(lua_State *lua, const char *name, int type)
{
    lua_pushstring(lua, name);
    lua_rawget(lua, 1);
    if (!lua_isnil(lua, -1) && lua_type(lua, -1) != type)
        luaL_error(lua, "%s must be a %s, not a %s", name, lua_typename(lua, type),
                   luaL_typename(lua, -1));
    return !lua_isnil(lua, -1);
}

double nidsd_lua_option_number(lua_State *lua, const char *name, double least, double most,
                               double fallback)
{
    double number =
        nidsd_lua_option_push(lua, name, LUA_TNUMBER) ? lua_tonumber(lua, -1) : fallback;
    if (!(number >= least && number <= most))
        luaL_error(lua, "%s must be a number from %f to %f", name, least, most);
    lua_pop(lua, 1);
    return number;
}

struct nidsd_shared_spec nidsd_object_spec(lua_State *lua, enum nidsd_shared_kind kind,
                                           const char *lifetime)
{
    size_t length = nidsd_lua_option_push(lua, "name", LUA_TSTRING) ? lua_objlen(lua, -1) : 0;
    if (length == 0 || length > MAX_NAME)
        luaL_error(lua, "name must be a string of 1 to %d bytes", MAX_NAME);
    struct nidsd_shared_spec spec = { lua_tostring(lua, -1), kind };
    spec.parts = (int)nidsd_lua_option_number(lua, "parts", 1, MAX_PARTS, 1);
    spec.shape.limit = (size_t)nidsd_lua_option_number(lua, "limit", 1, MAX_LIMIT, DEFAULT_LIMIT);
    spec.shape.lifetime_ns =
        (uint64_t)(nidsd_lua_option_number(lua, lifetime, 1, NIDSD_MAX_SECONDS, 0) * 1e9);
    return spec;
}

static const struct nidsd_shared *obtain(lua_State *lua, const struct nidsd_shared_spec *spec)
{
    const struct nidsd_script_context *context = nidsd_script_context(lua);
    struct nidsd_script_state *state = context->script->state;
    struct nidsd_error err;
    const struct nidsd_shared *shared = context->phase == NIDSD_PHASE_TRIAL
                                            ? nidsd_script_state_declare(state, spec, &err)
                                            : nidsd_script_state_find(state, spec);
    if (!shared && context->phase == NIDSD_PHASE_TRIAL) {
        nidsd_sandbox_check_memory(lua, &err);
        luaL_error(lua, "%s", err.text);
    }
    if (!shared)
        luaL_error(lua, "%s must be declared alike in every worker", spec->name);
    return shared;
}

/* A method has its object as an upvalue, which is faster than checking a userdata's type. */
int nidsd_object_push(lua_State *lua, const struct nidsd_shared_spec *spec, const luaL_Reg *methods)
{
    const struct nidsd_shared *shared = obtain(lua, spec);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, (void *)shared);
    luaL_setfuncs(lua, methods, 1);
    return 1;
}

struct nidsd_object_call nidsd_object_enter(lua_State *lua)
{
    const struct nidsd_shared *shared = lua_touserdata(lua, lua_upvalueindex(1));
    const struct nidsd_script_context *context = nidsd_script_running(lua, "using shared state");
    if (!lua_istable(lua, 1))
        luaL_error(lua, "call the methods of %s with a colon", shared->name);
    return (struct nidsd_object_call){
        .store = shared->store,
        .counters = context->host->counters,
        .now.time_ns = context->event->time_ns,
        .rest = 2 + shared->spec.parts,
    };
}

struct nidsd_object_call nidsd_object_enter_key(lua_State *lua, int extra)
{
    struct nidsd_object_call call = nidsd_object_enter(lua);
    if (lua_gettop(lua) - call.rest >= extra)
        luaL_error(lua, "too many arguments for a key with parts = %d", call.rest - 2);
    for (int index = 2; index < call.rest; index++)
        call.key = nidsd_lua_hash(lua, index, call.store, call.key, "a key");
    return call;
}

double nidsd_object_amount(lua_State *lua, const struct nidsd_object_call *call)
{
    int type = lua_type(lua, call->rest);
    if (type == LUA_TNONE)
        return 1;
    double amount = lua_tonumber(lua, call->rest);
    if (type != LUA_TNUMBER || !isfinite(amount))
        luaL_error(lua, "the amount after a key with parts = %d must be a finite number",
                   call->rest - 2);
    return amount;
}
