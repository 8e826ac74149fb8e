/* Lua's patterns, matched with each step charged to the sandbox. LuaJIT's cannot be interrupted. */
#pragma once

#include <lua.h>

#include "base/slice.h"

enum {
    NIDSD_MAX_CAPTURES = 32
};

enum nidsd_capture_kind {
    NIDSD_CAPTURE_OPEN,
    NIDSD_CAPTURE_TEXT,
    NIDSD_CAPTURE_POSITION,
};

struct nidsd_pattern_capture {
    enum nidsd_capture_kind kind;
    size_t start;
    size_t end;
};

struct nidsd_pattern_match {
    lua_State *lua;
    struct nidsd_slice subject;
    struct nidsd_slice pattern; /* without its anchor */
    size_t start;
    size_t end;
    unsigned capture_count;
    struct nidsd_pattern_capture captures[NIDSD_MAX_CAPTURES];

    size_t unpaid_steps;
    unsigned depth;
};

/* Finds the first match that starts at or after "from". A malformed pattern raises an error. */
bool nidsd_pattern_search(struct nidsd_pattern_match *match, size_t from, bool anchored);

/* string_functions.c: replaces find, match, gmatch and gsub in the table "string". */
void nidsd_script_open_patterns(lua_State *lua);
