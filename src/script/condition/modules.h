/* What a condition gets from require("suricata.NAME"). */
#pragma once

#include "ruleset/keyword.h"
#include "script/binding.h"

/* One use of the keyword. It has a script of its own, and so its own globals. */
struct nidsd_lua_test {
    struct nidsd_script *script;
    const struct nidsd_rules *rules;
    bool negated;
    bool gives_packet, gives_payload;          /* to match() */
    const char *value_names[NIDSD_MAX_VALUES]; /* by slot; NULL unless the script maps it */
};

/* The call in hand. It has a draft in the trial, and else a match. */
struct nidsd_lua_call {
    const struct nidsd_lua_test *test;
    struct nidsd_draft *draft;
    struct nidsd_lua_test *drafted; /* the same test, while it may change */
    struct nidsd_match *match;
};

/* modules.c */

/* Gives the state its require(), and what it easily can of Lua 5.4. */
void nidsd_lua_open_modules(lua_State *lua);
bool nidsd_lua_has_module(struct nidsd_slice name);
/* These raise an error at the top level, and the second also outside match(). */
const struct nidsd_lua_call *nidsd_lua_call(lua_State *lua);
struct nidsd_match *nidsd_lua_match(lua_State *lua);

/* These return how many values they pushed. */
int nidsd_lua_push_bytes(lua_State *lua, struct nidsd_slice bytes);
int nidsd_lua_push_number(lua_State *lua, double number);
int nidsd_lua_push_address(lua_State *lua, const struct nidsd_address *address, unsigned version);
/* nil and the reason. */
int nidsd_lua_push_absence(lua_State *lua, const char *reason);
/* The one table with these methods. They ignore it, and read the call in hand. */
int nidsd_lua_push_methods(lua_State *lua, const luaL_Reg *methods);
/* The same if the match has a transaction of the protocol. */
int nidsd_lua_push_tx(lua_State *lua, enum nidsd_app_id app, const luaL_Reg *methods);
/* The match, or an error unless it has such a transaction. */
struct nidsd_match *nidsd_lua_tx_match(lua_State *lua, enum nidsd_app_id app);
/* What a rule would read with this keyword; nil and the reason if there is nothing. */
int nidsd_lua_push_field(lua_State *lua, enum nidsd_app_id app, enum nidsd_direction direction,
                         const char *keyword);

/* Defines a method that does that. */
#define NIDSD_LUA_FIELD(method, app, receiver, keyword) \
    static int method(lua_State *lua) \
    { \
        return nidsd_lua_push_field(lua, NIDSD_APP_##app, NIDSD_TO_##receiver, keyword); \
    }

/* A string argument, whose length is charged for. */
struct nidsd_slice nidsd_lua_check_bytes(lua_State *lua, int index);

/* survey.c: refuses a script that names something we lack, and has parsers keep what it names. */
bool nidsd_lua_survey(struct nidsd_draft *draft, const char *path, struct nidsd_slice text);

/* clang-format off */
#define NIDSD_LUA_MODULES(X) \
    X(base64) X(bytevar) X(dataset) X(dns) X(flow) X(flowint) X(flowvar) X(hashlib) X(http) \
    X(ja3) X(log) X(packet) X(rule) X(ssh) X(tls)
/* clang-format on */

#define X(name) extern const luaL_Reg nidsd_lua_module_##name[];
NIDSD_LUA_MODULES(X)
#undef X
