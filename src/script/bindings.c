/* The table "nidsd". */
#include "script/binding.h"

/* Each file's functions, in an array that ends with a row of NULLs. */
static const luaL_Reg *const groups[] = {
    NULL,
};

void nidsd_script_open_bindings(lua_State *lua)
{
    lua_newtable(lua);
    for (const luaL_Reg *const *group = groups; *group; group++)
        luaL_setfuncs(lua, *group, 0);
    lua_setglobal(lua, "nidsd");
}
