/* nidsd.counter and nidsd.distinct */
#include "script/state/objects.h"
#include "script/state/window.h"

enum {
    DEFAULT_MOST = 64,
    LARGEST_MOST = 4096,
};

static int push_number(lua_State *lua, double number)
{
    lua_pushnumber(lua, number);
    return 1;
}

static int forget(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    nidsd_window_remove(call.store, call.key);
    return 0;
}

static int add_amount(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 1);
    double total =
        nidsd_total_add(call.store, call.key, nidsd_object_amount(lua, &call), &call.now);
    nidsd_object_leave(&call);
    return push_number(lua, total);
}

static int get_total(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    return push_number(lua, nidsd_total_get(call.store, call.key, call.now.time_ns));
}

static int declare_counter(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "add", add_amount },
        { "get", get_total },
        { "remove", forget },
        { NULL, NULL },
    };
    nidsd_script_loading(lua, "nidsd.counter");
    nidsd_lua_options_check(lua, "nidsd.counter", "name|window|limit|parts");
    struct nidsd_shared_spec spec = nidsd_object_spec(lua, NIDSD_SHARED_COUNTER, "window");
    spec.shape = nidsd_total_shape(spec.shape.limit, spec.shape.lifetime_ns);
    return nidsd_object_push(lua, &spec, methods);
}

static int add_value(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 1);
    uint64_t value = nidsd_lua_hash(lua, call.rest, call.store, 0, "a value");
    struct nidsd_packed packed;
    packed.length = 0;
    nidsd_lua_pack_scalar(lua, call.rest, &packed, "a value");
    struct nidsd_slice sample = { packed.bytes, nidsd_min(packed.length, NIDSD_SAMPLE_SIZE) };
    size_t count = nidsd_distinct_add(call.store, call.key, value, sample, &call.now);
    nidsd_object_leave(&call);
    return push_number(lua, (double)count);
}

static int get_count(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    return push_number(lua, (double)nidsd_distinct_get(call.store, call.key, call.now.time_ns));
}

static int get_samples(lua_State *lua)
{
    struct nidsd_object_call call = nidsd_object_enter_key(lua, 0);
    struct nidsd_value_sample samples[NIDSD_WINDOW_SAMPLES];
    int count = (int)nidsd_distinct_samples(call.store, call.key, call.now.time_ns, samples);
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        nidsd_lua_unpack(lua, &(struct nidsd_slice){ samples[i].bytes, samples[i].length });
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static int declare_distinct(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "add", add_value }, { "get", get_count }, { "samples", get_samples },
        { "remove", forget }, { NULL, NULL },
    };
    nidsd_script_loading(lua, "nidsd.distinct");
    nidsd_lua_options_check(lua, "nidsd.distinct", "name|window|limit|parts|most");
    struct nidsd_shared_spec spec = nidsd_object_spec(lua, NIDSD_SHARED_DISTINCT, "window");
    double most = nidsd_lua_option_number(lua, "most", 1, LARGEST_MOST, DEFAULT_MOST);
    spec.shape = nidsd_distinct_shape(spec.shape.limit, spec.shape.lifetime_ns, (size_t)most);
    return nidsd_object_push(lua, &spec, methods);
}

const luaL_Reg nidsd_script_window_functions[] = {
    { "counter", declare_counter },
    { "distinct", declare_distinct },
    { NULL, NULL },
};
