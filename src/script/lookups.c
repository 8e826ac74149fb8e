/* What scripts can look up in the rule set's indicators, and in the list of public suffixes. */
#include <libpsl.h>

#include "datasets/datasets.h"
#include "script/binding.h"

enum {
    LONGEST_NAME = 255
};

static const char indicators_class[] = "indicators";

struct indicators {
    const struct nidsd_intel *intel;
    enum nidsd_intel_type type;
};

/* NULL leaves the field nil. */
static void set_text(lua_State *lua, const char *name, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

static void set_flag(lua_State *lua, const char *name, bool flag)
{
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, name);
}

static void push_item(lua_State *lua, const struct nidsd_intel_item *item)
{
    lua_newtable(lua);
    set_text(lua, "type", nidsd_intel_type_name(item->type));
    set_text(lua, "source", item->source);
    set_text(lua, "desc", item->description);
    set_text(lua, "url", item->url);
    set_text(lua, "if_in", item->if_in);
    set_flag(lua, "do_notice", item->do_notice);
    set_flag(lua, "whitelist", item->whitelist);
}

static int find(lua_State *lua)
{
    const struct indicators *indicators = luaL_checkudata(lua, 1, indicators_class);
    struct nidsd_intel_hits hits;
    nidsd_intel_find(indicators->intel, indicators->type, nidsd_lua_text(lua, 2), &hits);
    if (hits.count == 0) {
        lua_pushnil(lua);
        return 1;
    }
    lua_newtable(lua);
    int count = 0;
    for (size_t i = 0; i < hits.count; i++) {
        for (const struct nidsd_intel_item *item = hits.items[i]; item; item = item->next) {
            push_item(lua, item);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

static int open_indicators(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_loading(lua, "nidsd.indicators");
    const struct nidsd_intel *intel = &context->script->scripts->datasets->intel;
    enum nidsd_intel_type type = nidsd_intel_type_named(nidsd_lua_text(lua, 1));
    luaL_argcheck(lua, type != NIDSD_INTEL_TYPES, 1, "expected a type such as ADDR or DOMAIN");
    if (!nidsd_intel_has(intel, type)) {
        lua_pushnil(lua);
        return 1;
    }
    if (type == NIDSD_INTEL_FILE_HASH && context->phase == NIDSD_PHASE_TRIAL)
        context->script->scripts->digests |= intel->digests;
    struct indicators *indicators = lua_newuserdata(lua, sizeof(*indicators));
    *indicators = (struct indicators){ intel, type };
    if (luaL_newmetatable(lua, indicators_class)) {
        lua_newtable(lua);
        lua_pushcfunction(lua, find);
        lua_setfield(lua, -2, "find");
        lua_setfield(lua, -2, "__index");
        set_flag(lua, "__metatable", false);
    }
    lua_setmetatable(lua, -2);
    return 1;
}

static int registered_domain(lua_State *lua)
{
    struct nidsd_slice given = nidsd_lua_text(lua, 1);
    if (given.length && given.data[given.length - 1] == '.')
        given.length--;
    given = nidsd_slice_after(given, given.length - nidsd_min(given.length, LONGEST_NAME));
    char name[LONGEST_NAME + 1];
    for (size_t i = 0; i < given.length; i++)
        name[i] = (char)(given.data[i] ? nidsd_lower(given.data[i]) : '?');
    name[given.length] = '\0';
    if (!psl_builtin())
        return luaL_error(lua, "this libpsl has no list of public suffixes");
    /* A label may start with a dot, and libpsl takes no such name. */
    lua_pushstring(lua, psl_registrable_domain(psl_builtin(), name + strspn(name, ".")));
    return 1;
}

const luaL_Reg nidsd_script_lookup_functions[] = {
    { "indicators", open_indicators },
    { "domain", registered_domain },
    { NULL, NULL },
};
