/* suricata.rule and suricata.log */
#include "base/text.h"
#include "script/condition/modules.h"
#include "script/lineage.h"

enum {
    LONGEST_LINE = 400
};

static const struct nidsd_rule_info *info_of(lua_State *lua)
{
    nidsd_lua_match(lua);
    return &nidsd_script_context(lua)->script->rule->info;
}

static int action(lua_State *lua)
{
    static const char *const names[] = { "pass", "drop", "reject", "alert", "config" };
    lua_pushstring(lua, names[info_of(lua)->action]);
    return 1;
}

static int class_description(lua_State *lua)
{
    lua_pushstring(lua, *info_of(lua)->category ? info_of(lua)->category : NULL);
    return 1;
}

static int message(lua_State *lua)
{
    lua_pushstring(lua, info_of(lua)->message);
    return 1;
}

static int gid(lua_State *lua)
{
    return nidsd_lua_push_number(lua, info_of(lua)->gid);
}

static int sid(lua_State *lua)
{
    return nidsd_lua_push_number(lua, info_of(lua)->sid);
}

static int rev(lua_State *lua)
{
    return nidsd_lua_push_number(lua, info_of(lua)->rev);
}

static int priority(lua_State *lua)
{
    return nidsd_lua_push_number(lua, info_of(lua)->priority);
}

static int get_rule(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "action", action },     { "class_description", class_description },
        { "msg", message },       { "gid", gid },
        { "sid", sid },           { "rev", rev },
        { "priority", priority }, { NULL, NULL },
    };
    return nidsd_lua_push_methods(lua, methods);
}

const luaL_Reg nidsd_lua_module_rule[] = {
    { "get_rule", get_rule },
    { NULL, NULL },
};

/* What the top level says is said once, in its trial. */
static int say(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_context(lua);
    char line[LONGEST_LINE];
    nidsd_text_printable(line, sizeof(line), nidsd_lua_check_bytes(lua, 1));
    if (context->phase != NIDSD_PHASE_LOADING || context->rule_call)
        nidsd_script_print(context->script, line);
    return 0;
}

/* For the levels that Suricata shows only when it is asked to. */
static int withhold(lua_State *lua)
{
    luaL_checkstring(lua, 1);
    return 0;
}

const luaL_Reg nidsd_lua_module_log[] = {
    { "error", say },     { "warning", say },     { "notice", say },     { "info", say },
    { "perf", withhold }, { "config", withhold }, { "debug", withhold }, { NULL, NULL },
};
