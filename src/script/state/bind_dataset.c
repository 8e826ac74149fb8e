/* nidsd.dataset */
#include "datasets/datasets.h"
#include "script/state/objects.h"

enum {
    LONGEST_SPELLING = 64 /* a SHA-256 digest's */
};

/* A script has addresses and digests as text, and strings as they are. */
static bool holds(struct nidsd_dataset *set, struct nidsd_slice value)
{
    uint8_t room[LONGEST_SPELLING];
    if (set->type != NIDSD_TYPE_STRING &&
        (value.length > LONGEST_SPELLING || !nidsd_value_parse(set->type, value, room, &value)))
        return false;
    return nidsd_dataset_find(set, value, NULL);
}

/* nil, which is what an unset column reads as, is in no set. */
static int contains(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    size_t length;
    const char *text = luaL_optlstring(lua, 2, "", &length);
    struct nidsd_dataset *set = lua_touserdata(lua, lua_upvalueindex(1));
    lua_pushboolean(lua, holds(set, nidsd_slice_of(text, length)));
    return 1;
}

static int open_dataset(lua_State *lua)
{
    struct nidsd_script_context *context = nidsd_script_loading(lua, "nidsd.dataset");
    const char *name = luaL_checkstring(lua, 1);
    struct nidsd_dataset *set =
        nidsd_datasets_find(context->script->scripts->datasets, nidsd_slice_text(name));
    if (!set)
        return luaL_error(lua, "neither the settings nor a rule has loaded the dataset %s", name);
    context->reads_datasets = true;
    lua_newtable(lua);
    lua_pushlightuserdata(lua, set);
    lua_pushcclosure(lua, contains, 1);
    lua_setfield(lua, -2, "contains");
    return 1;
}

const luaL_Reg nidsd_script_dataset_functions[] = {
    { "dataset", open_dataset },
    { NULL, NULL },
};
