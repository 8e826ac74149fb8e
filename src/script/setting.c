/* nidsd.setting(key, default) */
#include <math.h>

#include "base/text.h"
#include "script/binding.h"

enum {
    KEY = 1,
    DEFAULT = 2,
};

static const char *take(const struct nidsd_script_context *context, const char *key)
{
    struct nidsd_scripts *scripts = context->script->scripts;
    for (size_t i = 0; i < scripts->settings->count; i++) {
        if (strcmp(scripts->settings->entries[i].key, key) != 0)
            continue;
        if (context->phase == NIDSD_PHASE_TRIAL)
            scripts->settings_read[i] = true;
        return scripts->settings->entries[i].value;
    }
    return NULL;
}

/* Replaces the text on the stack. */
static void convert_to_number(lua_State *lua, const char *key)
{
    const char *text = lua_tostring(lua, -1);
    double number = lua_tonumber(lua, -1);
    uint64_t size;
    if (!lua_isnumber(lua, -1) && nidsd_text_size(nidsd_slice_text(text), &size))
        number = (double)size;
    else if (!lua_isnumber(lua, -1) || isnan(number))
        luaL_error(lua, "%s: '%s' is no number", key, text);
    lua_pop(lua, 1);
    lua_pushnumber(lua, number);
}

static void convert_to_boolean(lua_State *lua, const char *key)
{
    static const struct nidsd_setting_info info = { "", NIDSD_SETTING_TYPE_BOOL, "", "", "" };
    struct nidsd_error err;
    uint64_t truth;
    if (!nidsd_setting_parse(&info, lua_tostring(lua, -1), &truth, &err))
        luaL_error(lua, "%s: %s", key, err.text);
    lua_pop(lua, 1);
    lua_pushboolean(lua, truth != 0);
}

/* The items of an empty default have no type, and are numbers where they can be. */
static void push_value(lua_State *lua, const char *key, struct nidsd_slice text, int type)
{
    lua_pushlstring(lua, nidsd_slice_chars(text), text.length);
    if (type == LUA_TNUMBER ||
        (type == LUA_TNIL && text.length && nidsd_is_digit(text.data[0]) && lua_isnumber(lua, -1)))
        convert_to_number(lua, key);
    else if (type == LUA_TBOOLEAN)
        convert_to_boolean(lua, key);
}

/* As --set gives one: "a,b" or "[a, b]". */
static void split_list(lua_State *lua, const char *key, const char *text, int type)
{
    struct nidsd_slice rest = nidsd_slice_trim(nidsd_slice_text(text));
    if (nidsd_slice_starts(rest, "[") && rest.data[rest.length - 1] == ']')
        rest = nidsd_slice_trim(nidsd_slice_of(rest.data + 1, rest.length - 2));
    for (int count = 1; rest.length; count++) {
        push_value(lua, key, nidsd_slice_trim(nidsd_slice_split(&rest, ',')), type);
        lua_rawseti(lua, -2, count);
    }
}

/* False if it is not set. The whole list, from --set, outranks the items of a file. */
static bool push_list(lua_State *lua, const struct nidsd_script_context *context, const char *key)
{
    lua_rawgeti(lua, DEFAULT, 1);
    int type = lua_type(lua, -1);
    const char *whole = take(context, key);
    lua_newtable(lua);
    int count = 0;
    for (;;) {
        const char *item = take(context, lua_pushfstring(lua, "%s.%d", key, count));
        lua_pop(lua, 1);
        if (!item)
            break;
        push_value(lua, key, nidsd_slice_text(item), type);
        lua_rawseti(lua, -2, ++count);
    }
    if (whole && (*whole || count == 0)) {
        lua_newtable(lua);
        split_list(lua, key, whole, type);
    }
    return whole || count;
}

static int read_setting(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_loading(lua, "nidsd.setting");
    int type = lua_type(lua, DEFAULT);
    luaL_argcheck(lua,
                  type == LUA_TNUMBER || type == LUA_TSTRING || type == LUA_TBOOLEAN ||
                      type == LUA_TTABLE,
                  DEFAULT, "the default must be a number, a string, a boolean or a list");
    const char *key = lua_pushfstring(lua, NIDSD_SCRIPT_SETTINGS "%s.%s", context->script->name,
                                      luaL_checkstring(lua, KEY));
    const char *value = take(context, key);
    if (type != LUA_TTABLE && value)
        push_value(lua, key, nidsd_slice_text(value), type);
    else if (type != LUA_TTABLE || !push_list(lua, context, key))
        lua_pushvalue(lua, DEFAULT);
    return 1;
}

const luaL_Reg nidsd_script_setting_functions[] = { { "setting", read_setting }, { NULL, NULL } };
