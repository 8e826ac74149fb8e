/* The table "nidsd", and print. */
#include "base/text.h"
#include "script/binding.h"
#include "script/lineage.h"
#include "script/state/objects.h"

enum {
    LONGEST_PRINT = 400
};

/* Each file's functions, in an array that ends with a row of NULLs. */
static const luaL_Reg *const groups[] = {
    nidsd_script_event_functions,  nidsd_script_log_functions,    nidsd_script_setting_functions,
    nidsd_script_table_functions,  nidsd_script_window_functions, nidsd_script_dataset_functions,
    nidsd_script_notice_functions, nidsd_script_lookup_functions, NULL,
};

/* Its upvalue is tostring. The top level prints only in its trial, and so only once. */
static int print(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_context(lua);
    char line[LONGEST_PRINT];
    size_t length = 0;
    for (int i = 1; i <= lua_gettop(lua) && length < sizeof(line); i++) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_pushvalue(lua, i);
        lua_call(lua, 1, 1);
        size_t size;
        const char *text = luaL_checklstring(lua, -1, &size);
        if (i > 1)
            line[length++] = ' ';
        size = nidsd_min(size, sizeof(line) - length);
        memcpy(line + length, text, size);
        length += size;
        lua_pop(lua, 1);
    }
    char printable[LONGEST_PRINT];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_of(line, length));
    nidsd_sandbox_charge(lua, (double)length);
    if (context->phase != NIDSD_PHASE_LOADING)
        nidsd_script_print(context->script, printable);
    return 0;
}

void nidsd_script_open_bindings(lua_State *lua)
{
    lua_newtable(lua);
    for (const luaL_Reg *const *group = groups; *group; group++)
        luaL_setfuncs(lua, *group, 0);
    lua_setglobal(lua, "nidsd");
    lua_getglobal(lua, "tostring");
    lua_pushcclosure(lua, print, 1);
    lua_setglobal(lua, "print");
}
