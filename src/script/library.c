#include "script/library.h"

#include <lauxlib.h>
#include <lualib.h>

#include "base/text.h"
#include "script/pattern.h"

/* Not newproxy, because no hook counts a finaliser; nor what reaches the collector or a caller. */
static const char allowed_globals[] =
    "_G|_VERSION|assert|bit|error|getmetatable|ipairs|math|next|os|pairs|pcall|rawequal|rawget|"
    "rawset|select|setmetatable|string|table|tonumber|tostring|type|unpack";

/*
 * No hook counts an error handler, a comparison or a loop in C either, so these are plain Lua. So
 * is the way into a function that calls what it is given: as its own metamethod it would call
 * itself for ever, and pcall would write past the end of the stack.
 */
static const char replacements[] =
    "local pcall, sort = pcall, table.sort\n"
    "local function counted(f) return function(...) return f(...) end end\n"
    "_G.pcall, tostring = counted(pcall), counted(tostring)\n"
    "string.format = counted(string.format)\n"
    "local function finish(handler, ok, ...)\n"
    "  if ok then return true, ... end\n"
    "  return false, handler((...))\n"
    "end\n"
    "function xpcall(f, handler, ...) return finish(handler, pcall(f, ...)) end\n"
    "function table.sort(list, less)\n"
    "  sort(list, function(a, b) if less then return less(a, b) end return a < b end)\n"
    "end\n"
    "local append, select, rawget, rawset = table.insert, select, rawget, rawset\n"
    "function table.insert(list, ...)\n"
    "  if select('#', ...) ~= 2 then return append(list, ...) end\n"
    "  local position, value = ...\n"
    "  for i = #list, position, -1 do rawset(list, i + 1, rawget(list, i)) end\n"
    "  rawset(list, position, value)\n"
    "end\n"
    "function print() end\n"
    "string.dump = nil\n"
    "os = { getenv = os.getenv }\n";

static void remove_other_globals(lua_State *lua)
{
    lua_pushnil(lua);
    while (lua_next(lua, LUA_GLOBALSINDEX)) {
        lua_pop(lua, 1);
        if (nidsd_text_choice(nidsd_slice_text(lua_tostring(lua, -1)), allowed_globals) >= 0)
            continue;
        lua_pushvalue(lua, -1);
        lua_pushnil(lua);
        lua_rawset(lua, LUA_GLOBALSINDEX);
    }
}

void nidsd_script_open_library(lua_State *lua)
{
    static const lua_CFunction openers[] = { luaopen_base, luaopen_string, luaopen_table,
                                             luaopen_math, luaopen_bit,    luaopen_os };
    for (size_t i = 0; i < NIDSD_COUNT_OF(openers); i++) {
        lua_pushcfunction(lua, openers[i]);
        lua_call(lua, 0, 0);
    }
    remove_other_globals(lua);
    nidsd_script_open_patterns(lua);
    if (luaL_loadbuffer(lua, replacements, strlen(replacements), "=sandbox") != 0)
        lua_error(lua);
    lua_call(lua, 0, 0);
}
