#include "script/condition/modules.h"

enum {
    BYTES_IN_AN_INSTRUCTION = 4
};

/* clang-format off */
static const struct module {
    const char *name;
    const luaL_Reg *functions;
} modules[] = {
#define X(name) { "suricata." #name, nidsd_lua_module_##name },
    NIDSD_LUA_MODULES(X)
#undef X
};
/* clang-format on */

static const char newer_lua[] =
    "table.unpack = unpack\n"
    "function table.pack(...) return { n = select('#', ...), ... } end\n"
    "function rawlen(value) return #value end\n"
    "function math.tointeger(x) return type(x) == 'number' and x % 1 == 0 and x or nil end\n";

static const struct module *find_module(struct nidsd_slice name)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(modules); i++) {
        if (nidsd_slice_is(name, modules[i].name))
            return &modules[i];
    }
    return NULL;
}

bool nidsd_lua_has_module(struct nidsd_slice name)
{
    return find_module(name) != NULL;
}

static int require(lua_State *lua)
{
    const struct module *module = find_module(nidsd_lua_check_bytes(lua, 1));
    if (module)
        return nidsd_lua_push_methods(lua, module->functions);
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    return 1;
}

void nidsd_lua_open_modules(lua_State *lua)
{
    lua_getglobal(lua, "require");
    lua_pushcclosure(lua, require, 1);
    lua_setglobal(lua, "require");
    if (luaL_loadbuffer(lua, newer_lua, strlen(newer_lua), "=sandbox") != 0)
        lua_error(lua);
    lua_call(lua, 0, 0);
}

const struct nidsd_lua_call *nidsd_lua_call(lua_State *lua)
{
    const struct nidsd_lua_call *call = nidsd_script_context(lua)->rule_call;
    if (!call)
        luaL_error(lua, "this belongs in init, thread_init or match");
    return call;
}

struct nidsd_match *nidsd_lua_match(lua_State *lua)
{
    struct nidsd_match *match = nidsd_lua_call(lua)->match;
    if (!match)
        luaL_error(lua, "this belongs in match");
    return match;
}

int nidsd_lua_push_bytes(lua_State *lua, struct nidsd_slice bytes)
{
    nidsd_sandbox_charge(lua, (double)bytes.length / (8 * BYTES_IN_AN_INSTRUCTION));
    lua_pushlstring(lua, nidsd_slice_chars(bytes), bytes.length);
    return 1;
}

int nidsd_lua_push_number(lua_State *lua, double number)
{
    lua_pushnumber(lua, number);
    return 1;
}

int nidsd_lua_push_address(lua_State *lua, const struct nidsd_address *address, unsigned version)
{
    char text[NIDSD_ADDRESS_TEXT_SIZE];
    lua_pushlstring(lua, text, nidsd_address_text(text, address, version));
    return 1;
}

int nidsd_lua_push_absence(lua_State *lua, const char *reason)
{
    lua_pushnil(lua);
    lua_pushstring(lua, reason);
    return 2;
}

int nidsd_lua_push_methods(lua_State *lua, const luaL_Reg *methods)
{
    lua_pushlightuserdata(lua, (void *)methods);
    lua_rawget(lua, LUA_REGISTRYINDEX);
    if (lua_istable(lua, -1))
        return 1;
    lua_pop(lua, 1);
    lua_newtable(lua);
    luaL_setfuncs(lua, methods, 0);
    lua_pushlightuserdata(lua, (void *)methods);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, LUA_REGISTRYINDEX);
    return 1;
}

static bool has_tx(const struct nidsd_match *match, enum nidsd_app_id app)
{
    return match->tx && match->flow->app_id == app;
}

int nidsd_lua_push_tx(lua_State *lua, enum nidsd_app_id app, const luaL_Reg *methods)
{
    if (has_tx(nidsd_lua_match(lua), app))
        return nidsd_lua_push_methods(lua, methods);
    lua_pushnil(lua);
    lua_pushfstring(lua, "the rule has no %s transaction in hand", nidsd_protocols[app]->name);
    return 2;
}

struct nidsd_match *nidsd_lua_tx_match(lua_State *lua, enum nidsd_app_id app)
{
    struct nidsd_match *match = nidsd_lua_match(lua);
    if (!has_tx(match, app))
        luaL_error(lua, "the rule has no %s transaction in hand", nidsd_protocols[app]->name);
    return match;
}

/* A getter may build its value in the scratch arena, so it costs more than a copy. */
int nidsd_lua_push_field(lua_State *lua, enum nidsd_app_id app, enum nidsd_direction direction,
                         const char *keyword)
{
    struct nidsd_match *match = nidsd_lua_tx_match(lua, app);
    struct nidsd_slice value;
    if (!nidsd_field_read(match->parser, match->tx, direction, keyword, 0, &value))
        return nidsd_lua_push_absence(lua, "the transaction has no such value");
    nidsd_sandbox_charge(lua, 100 + (double)value.length / BYTES_IN_AN_INSTRUCTION);
    return nidsd_lua_push_bytes(lua, value);
}

struct nidsd_slice nidsd_lua_check_bytes(lua_State *lua, int index)
{
    struct nidsd_slice text = nidsd_lua_text(lua, index);
    nidsd_sandbox_charge(lua, (double)text.length / BYTES_IN_AN_INSTRUCTION);
    return text;
}
