#include "script/cells.h"

#include <lauxlib.h>
#include <math.h>

#include "rows/cell_text.h"

static const double ns_per_second = 1e9;
static const double most_seconds = 9e9; /* whose nanoseconds fit 63 bits */

static void push_single(lua_State *lua, enum nidsd_cell_type type, const struct nidsd_cell *cell)
{
    char text[NIDSD_CELL_TEXT_SIZE];
    switch (type) {
    case NIDSD_CELL_BOOL:
        lua_pushboolean(lua, cell->truth);
        break;
    case NIDSD_CELL_COUNT:
    case NIDSD_CELL_PORT:
        lua_pushnumber(lua, (double)cell->count);
        break;
    case NIDSD_CELL_INT:
        lua_pushnumber(lua, (double)cell->integer);
        break;
    case NIDSD_CELL_DOUBLE:
        lua_pushnumber(lua, cell->real);
        break;
    case NIDSD_CELL_TIME:
        lua_pushnumber(lua, nidsd_script_seconds(cell->time_ns));
        break;
    case NIDSD_CELL_INTERVAL:
        lua_pushnumber(lua, (double)cell->interval_ns / ns_per_second);
        break;
    case NIDSD_CELL_ADDR:
        lua_pushlstring(lua, text, nidsd_cell_text(text, type, cell) - text);
        break;
    default:
        lua_pushlstring(lua, cell->text.length ? nidsd_slice_chars(cell->text) : "",
                        cell->text.length);
    }
}

void nidsd_script_push_cell(lua_State *lua, const struct nidsd_column *column,
                            const struct nidsd_cell *cell)
{
    if (column->shape == NIDSD_SINGLE) {
        push_single(lua, column->type, cell);
        return;
    }
    lua_createtable(lua, (int)cell->list.count, 0);
    for (size_t i = 0; i < cell->list.count; i++) {
        push_single(lua, column->type, &cell->list.items[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
}

/* To the microsecond, which is all that a double holds of a time today. */
static int64_t nanoseconds(double seconds)
{
    return llround(seconds * 1e6) * 1000;
}

static bool is_whole(double number, double least, double beyond)
{
    return number >= least && number < beyond && number == floor(number);
}

static bool from_number(double number, enum nidsd_cell_type type, struct nidsd_cell *cell)
{
    if ((type == NIDSD_CELL_COUNT && is_whole(number, 0, 0x1p64)) ||
        (type == NIDSD_CELL_PORT && is_whole(number, 0, 0x1p16)))
        cell->count = (uint64_t)number;
    else if (type == NIDSD_CELL_INT && is_whole(number, -0x1p63, 0x1p63))
        cell->integer = (int64_t)number;
    else if (type == NIDSD_CELL_DOUBLE && isfinite(number))
        cell->real = number;
    else if (type == NIDSD_CELL_TIME && number >= 0 && number < most_seconds)
        cell->time_ns = nanoseconds(number);
    else if (type == NIDSD_CELL_INTERVAL && fabs(number) < most_seconds)
        cell->interval_ns = nanoseconds(number);
    else
        return false;
    return true;
}

static bool from_value(lua_State *lua, int index, enum nidsd_cell_type type,
                       struct nidsd_cell *cell)
{
    if (lua_type(lua, index) == LUA_TNUMBER)
        return from_number(lua_tonumber(lua, index), type, cell);
    if (lua_type(lua, index) == LUA_TBOOLEAN) {
        cell->truth = lua_toboolean(lua, index);
        return type == NIDSD_CELL_BOOL;
    }
    if (lua_type(lua, index) != LUA_TSTRING)
        return false;
    size_t length;
    const char *text = lua_tolstring(lua, index, &length);
    if (type == NIDSD_CELL_ADDR)
        return nidsd_address_parse(nidsd_slice_of(text, length), &cell->address) != 0;
    cell->text = nidsd_slice_of(text, length);
    return nidsd_cell_is_text(type);
}

void nidsd_script_to_cell(lua_State *lua, int index, const struct nidsd_column *column,
                          struct nidsd_cell *cell)
{
    if (from_value(lua, index, column->type, cell))
        return;
    const char *kind = luaL_typename(lua, index);
    const char *wanted = nidsd_cell_type_names[column->type];
    if (lua_isstring(lua, index))
        luaL_error(lua, "%s: the %s '%s' is no %s", column->name, kind, lua_tostring(lua, index),
                   wanted);
    luaL_error(lua, "%s: a %s is no %s", column->name, kind, wanted);
}
