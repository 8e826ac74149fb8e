/* Lua's values as bytes and as hashes, which any worker can use. */
#pragma once

#include <lua.h>

#include "script/state/table.h"

/* These three take a positive index, and raise an error that starts with "what" for a wrong type.
 */

/* Takes a boolean, a number or a string into a hash. */
uint64_t nidsd_lua_hash(lua_State *lua, int index, const struct nidsd_state_store *store,
                        uint64_t hash, const char *what);
/* Appends a boolean, a number or a string. */
void nidsd_lua_pack_scalar(lua_State *lua, int index, struct nidsd_packed *packed,
                           const char *what);
/* Appends the same, a table of those, or nothing for nil. */
void nidsd_lua_pack(lua_State *lua, int index, struct nidsd_packed *packed, const char *what);

/* Pushes the first value, or nil if there is none, and takes it off. A string may be cut short. */
void nidsd_lua_unpack(lua_State *lua, struct nidsd_slice *bytes);
