#include "script/filter.h"

#include <stdlib.h>

#include "script/cells.h"

enum {
    MAX_VALUES = 256
};

/* One condition, and those after it. */
struct nidsd_script_filter {
    struct nidsd_script_filter *next;
    unsigned field;
    const struct nidsd_column *column;
    struct nidsd_ranges addresses; /* for such a field, in place of the values */
    size_t count;
    struct nidsd_cell values[];
};

static void read_addresses(lua_State *lua, struct nidsd_script_filter *filter, size_t count)
{
    int list = lua_gettop(lua);
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (size_t i = 0; i < count; i++) {
        luaL_addchar(&text, i ? ',' : '[');
        lua_rawgeti(lua, list, (int)i + 1);
        if (lua_type(lua, -1) != LUA_TSTRING)
            luaL_error(lua, "%s: a %s is no addr", filter->column->name, luaL_typename(lua, -1));
        luaL_addvalue(&text);
    }
    luaL_addchar(&text, ']');
    luaL_pushresult(&text);
    struct nidsd_ranges ranges;
    struct nidsd_error err;
    if (!nidsd_ranges_parse(&ranges, NIDSD_RANGE_ADDRESSES, nidsd_slice_text(lua_tostring(lua, -1)),
                            nidsd_script_context(lua)->script->scripts->settings, &err)) {
        nidsd_sandbox_check_memory(lua, &err);
        luaL_error(lua, "%s: %s", filter->column->name, err.text);
    }
    filter->addresses = ranges;
    lua_pop(lua, 1);
}

static void read_values(lua_State *lua, struct nidsd_script_filter *filter, size_t count)
{
    for (; filter->count < count; filter->count++) {
        lua_rawgeti(lua, -1, (int)filter->count + 1);
        nidsd_script_to_cell(lua, -1, filter->column, &filter->values[filter->count]);
        if (nidsd_cell_is_text(filter->column->type))
            luaL_ref(lua, LUA_REGISTRYINDEX); /* the cell borrows it for good */
        else
            lua_pop(lua, 1);
    }
}

/* The field's name and its value are on the stack. */
static void read_condition(lua_State *lua, enum nidsd_topic topic,
                           struct nidsd_script_filter **filters)
{
    if (lua_type(lua, -2) != LUA_TSTRING)
        luaL_error(lua, "a filter names fields, as in {resp_p = 22}");
    unsigned field = nidsd_topic_field_need(lua, topic, nidsd_lua_text(lua, -2));
    if (!lua_istable(lua, -1)) {
        lua_createtable(lua, 1, 0);
        lua_insert(lua, -2);
        lua_rawseti(lua, -2, 1);
    }
    size_t count = lua_objlen(lua, -1);
    if (count > MAX_VALUES)
        luaL_error(lua, "a filter has up to %d values for a field", MAX_VALUES);
    struct nidsd_script_filter *filter =
        calloc(1, sizeof(*filter) + count * sizeof(*filter->values));
    if (!filter) {
        nidsd_sandbox_lack_memory(lua);
        return;
    }
    filter->field = field;
    filter->column = nidsd_topic_field(topic, field);
    /* A column is the cheapest to test. */
    while (*filters && (*filters)->field < field)
        filters = &(*filters)->next;
    filter->next = *filters;
    *filters = filter;
    if (filter->column->type == NIDSD_CELL_ADDR && count)
        read_addresses(lua, filter, count);
    else
        read_values(lua, filter, count);
}

void nidsd_script_filter_read(lua_State *lua, int index, enum nidsd_topic topic,
                              struct nidsd_script_filter **filter)
{
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        read_condition(lua, topic, filter);
}

static bool are_equal(const struct nidsd_column *column, const struct nidsd_cell *a,
                      const struct nidsd_cell *b)
{
    if (nidsd_cell_is_text(column->type))
        return nidsd_slice_equal(a->text, b->text);
    return column->type == NIDSD_CELL_BOOL ? a->truth == b->truth : a->count == b->count;
}

static bool is_listed(const struct nidsd_script_filter *filter, const struct nidsd_cell *cell)
{
    if (filter->column->type == NIDSD_CELL_ADDR)
        return nidsd_ranges_contain(&filter->addresses, nidsd_address_number(&cell->address));
    for (size_t i = 0; i < filter->count; i++) {
        if (are_equal(filter->column, &filter->values[i], cell))
            return true;
    }
    return false;
}

static bool is_met(const struct nidsd_script_filter *filter, const struct nidsd_cell *cell)
{
    if (filter->column->shape == NIDSD_SINGLE)
        return is_listed(filter, cell);
    for (size_t i = 0; i < cell->list.count; i++) {
        if (is_listed(filter, &cell->list.items[i]))
            return true;
    }
    return false;
}

bool nidsd_script_filter_admits(const struct nidsd_script_filter *filter,
                                struct nidsd_occasion *occasion)
{
    for (; filter; filter = filter->next) {
        struct nidsd_cell space;
        const struct nidsd_cell *cell = nidsd_occasion_read(occasion, filter->field, &space);
        if (!cell || !is_met(filter, cell))
            return false;
    }
    return true;
}

void nidsd_script_filter_free(struct nidsd_script_filter *filter)
{
    for (struct nidsd_script_filter *next; filter; filter = next) {
        next = filter->next;
        nidsd_ranges_release(&filter->addresses);
        free(filter);
    }
}
