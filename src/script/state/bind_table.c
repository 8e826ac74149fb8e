/* nidsd.table */
#include <limits.h>

#include "script/state/objects.h"

enum {
    DEFAULT_SIZE = 256,
    SMALLEST_SIZE = 16,
    SLOTS_IN_AN_INSTRUCTION = 16,
};

static struct nidsd_table_key pack_key(lua_State *lua, const struct nidsd_object_call *call,
                                       struct nidsd_packed *parts)
{
    parts->length = 0;
    for (int index = 2; index < call->rest; index++)
        nidsd_lua_pack_scalar(lua, index, parts, "a key");
    return (struct nidsd_table_key){ call->key, parts };
}

static void pack_value(lua_State *lua, int index, struct nidsd_packed *value)
{
    value->length = 0;
    nidsd_lua_pack(lua, index, value, "a value that is no record");
}

static int push_value(lua_State *lua, const struct nidsd_packed *value)
{
    nidsd_lua_unpack(lua, &(struct nidsd_slice){ value->bytes, value->length });
    return 1;
}

/* Traffic decides how long a string is, so an entry that is too large is no fault of the script. */
static bool conclude(const struct nidsd_object_call *call, enum nidsd_table_outcome outcome)
{
    nidsd_object_leave(call);
    call->counters[NIDSD_COUNTER_SCRIPT_OVERSIZED] += outcome == NIDSD_TABLE_OVERSIZED;
    return outcome == NIDSD_TABLE_DONE;
}

static int get(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    struct nidsd_packed value;
    nidsd_table_get(call.store, call.key, call.now.time_ns, &value);
    return push_value(lua, &value);
}

static int take(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    struct nidsd_packed value;
    nidsd_table_take(call.store, call.key, call.now.time_ns, &value);
    return push_value(lua, &value);
}

static int set(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 1);
    struct nidsd_packed parts, value;
    struct nidsd_table_key key = pack_key(lua, &call, &parts);
    pack_value(lua, call.rest, &value);
    enum nidsd_table_outcome outcome = nidsd_table_set(call.store, key, &value, NULL, &call.now);
    lua_pushboolean(lua, conclude(&call, outcome));
    return 1;
}

static int add(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 1);
    struct nidsd_packed parts;
    double sum = nidsd_object_amount(lua, &call);
    enum nidsd_table_outcome outcome =
        nidsd_table_add(call.store, pack_key(lua, &call, &parts), &sum, &call.now);
    if (outcome == NIDSD_TABLE_MISMATCH)
        return luaL_error(lua, "add found a value that is no number");
    conclude(&call, outcome);
    lua_pushnumber(lua, sum);
    return 1;
}

/* No lock is held while the script's function runs. Its result counts if nobody got in between. */
static int update(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, INT_MAX);
    struct nidsd_packed parts, old, value;
    struct nidsd_table_key key = pack_key(lua, &call, &parts);
    int top = lua_gettop(lua);
    luaL_checktype(lua, call.rest, LUA_TFUNCTION);
    luaL_checkstack(lua, top + LUA_MINSTACK, "update has too many arguments");
    enum nidsd_table_outcome outcome;
    do {
        nidsd_sandbox_charge(lua, 1); /* the function may be a builtin, which no hook sees */
        nidsd_table_get(call.store, call.key, call.now.time_ns, &old);
        lua_settop(lua, top);
        lua_pushvalue(lua, call.rest);
        push_value(lua, &old);
        for (int index = call.rest + 1; index <= top; index++)
            lua_pushvalue(lua, index);
        lua_call(lua, 1 + top - call.rest, 1);
        pack_value(lua, top + 1, &value);
        outcome = nidsd_table_set(call.store, key, &value, &old, &call.now);
    } while (outcome == NIDSD_TABLE_MISMATCH);
    conclude(&call, outcome);
    return 1;
}

static int next_entry(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter(lua);
    uint64_t cursor = (uint64_t)lua_tonumber(lua, lua_upvalueindex(2));
    struct nidsd_packed entry;
    if (!nidsd_table_next(call.store, &cursor, call.now.time_ns, &entry))
        return 0;
    lua_pushnumber(lua, (double)cursor);
    lua_replace(lua, lua_upvalueindex(2));
    int count = 0;
    for (struct nidsd_slice rest = { entry.bytes, entry.length }; rest.length; count++)
        nidsd_lua_unpack(lua, &rest);
    return count;
}

static int each(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter(lua);
    nidsd_sandbox_charge(lua, (double)call.store->shape.limit / SLOTS_IN_AN_INSTRUCTION);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushnumber(lua, 0);
    lua_pushcclosure(lua, next_entry, 2);
    lua_pushvalue(lua, 1);
    return 2;
}

static int declare(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "get", get },       { "set", set },   { "remove", take }, { "add", add },
        { "update", update }, { "each", each }, { NULL, NULL },
    };
    nidsd_script_loading(lua, "nidsd.table");
    nidsd_lua_options_check(lua, "nidsd.table", "name|expire|limit|parts|size");
    struct nidsd_shared_spec spec = nidsd_object_spec(lua, NIDSD_SHARED_TABLE, "expire");
    double size =
        nidsd_lua_option_number(lua, "size", SMALLEST_SIZE, NIDSD_MAX_ENTRY, DEFAULT_SIZE);
    spec.shape = nidsd_table_shape(spec.shape.limit, spec.shape.lifetime_ns, (size_t)size);
    return nidsd_object_push(lua, &spec, methods);
}

const luaL_Reg nidsd_script_table_functions[] = {
    { "table", declare },
    { NULL, NULL },
};
