/* The cells of rows as Lua values, and the reverse. */
#pragma once

#include <lua.h>

#include "rows/row.h"

/* A time or an interval becomes seconds, an address its text, and a set or a vector a list. */
void nidsd_script_push_cell(lua_State *lua, const struct nidsd_column *column,
                            const struct nidsd_cell *cell);
/* For one value, not a list. A string's cell borrows its bytes. Raises an error if it is unfit. */
void nidsd_script_to_cell(lua_State *lua, int index, const struct nidsd_column *column,
                          struct nidsd_cell *cell);

/* Whole seconds first, as a double has too few digits for the nanoseconds since 1970. */
static inline double nidsd_script_seconds(uint64_t ns)
{
    const uint64_t second = 1000000000;
    uint64_t whole = ns / second;
    return (double)whole + (double)(ns % second) / (double)second;
}
