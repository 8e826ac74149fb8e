/* nidsd.log(name, columns), and the method "write" of what it returns. */
#include "script/log.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "script/binding.h"
#include "script/cells.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz0123456789_-"

enum {
    MAX_LOGS = 64,
    MAX_NAME = 64,
    MAX_ITEMS = 1024, /* in all the lists of one row */
    INSTRUCTIONS_PER_ROW = 50,
};

struct nidsd_script_log {
    struct nidsd_row_kind kind;
    char name[MAX_NAME + 1];
    struct nidsd_column columns[NIDSD_MAX_COLUMNS];
    char column_names[NIDSD_MAX_COLUMNS][MAX_NAME + 1];
};

struct draft {
    struct nidsd_row row;
    size_t bytes;
    size_t item_count;
    struct nidsd_cell items[MAX_ITEMS];
};

void nidsd_script_log_free(struct nidsd_script_log *log)
{
    free(log);
}

static void fill_cell(lua_State *lua, struct draft *draft, const struct nidsd_column *column,
                      struct nidsd_cell *cell)
{
    nidsd_script_to_cell(lua, -1, column, cell);
    draft->bytes += lua_type(lua, -1) == LUA_TSTRING ? lua_objlen(lua, -1) : 1;
}

static void fill_list(lua_State *lua, struct draft *draft, const struct nidsd_column *column,
                      struct nidsd_cell *cell)
{
    if (!lua_istable(lua, -1))
        luaL_error(lua, "%s: a %s is no list", column->name, luaL_typename(lua, -1));
    size_t count = lua_objlen(lua, -1);
    if (count > MAX_ITEMS - draft->item_count)
        luaL_error(lua, "%s: the lists of a row may have %d items", column->name, MAX_ITEMS);
    cell->list.items = draft->items + draft->item_count;
    cell->list.count = count;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, (int)i + 1);
        fill_cell(lua, draft, column, &draft->items[draft->item_count++]);
        lua_pop(lua, 1);
    }
}

/* Its upvalues are the log, and a table from its columns' names to their positions. */
static int write_row(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_running(lua, "a log's write");
    const struct nidsd_script_log *log = lua_touserdata(lua, lua_upvalueindex(1));
    if (!lua_istable(lua, 2))
        return luaL_error(lua, "write takes a table, as in log:write{ts = nidsd.now()}");
    struct draft draft;
    draft.bytes = draft.item_count = 0;
    nidsd_row_start(&draft.row, &log->kind, context->event->flow);
    for (lua_pushnil(lua); lua_next(lua, 2); lua_pop(lua, 1)) {
        lua_pushvalue(lua, -2);
        lua_rawget(lua, lua_upvalueindex(2));
        if (lua_isnil(lua, -1))
            return luaL_error(lua, "the log %s has no column '%s'", log->name,
                              lua_isstring(lua, -3) ? lua_tostring(lua, -3) : "?");
        unsigned position = lua_tointeger(lua, -1);
        lua_pop(lua, 1);
        const struct nidsd_column *column = &log->columns[position];
        if (column->shape == NIDSD_SINGLE)
            fill_cell(lua, &draft, column, nidsd_row_set(&draft.row, position));
        else
            fill_list(lua, &draft, column, nidsd_row_set(&draft.row, position));
    }
    nidsd_sandbox_charge(lua, (double)(INSTRUCTIONS_PER_ROW + draft.bytes));
    context->host->emit(context->host->worker, context->event, &draft.row);
    return 0;
}

static bool copy_name(lua_State *lua, int index, const char *allowed, char name[MAX_NAME + 1])
{
    size_t length = 0;
    const char *text =
        lua_type(lua, index) == LUA_TSTRING ? lua_tolstring(lua, index, &length) : "";
    if (length == 0 || length > MAX_NAME || strspn(text, allowed) != length || text[0] == '-')
        return false;
    memcpy(name, text, length + 1);
    return true;
}

/* As in "count", "set[addr]" or "vector[string]". */
static bool parse_type(struct nidsd_slice text, struct nidsd_column *column)
{
    if (text.length && text.data[text.length - 1] == ']') {
        text.length--;
        struct nidsd_slice shape = nidsd_slice_split(&text, '[');
        column->shape = nidsd_slice_is(shape, "set") ? NIDSD_SET : NIDSD_VECTOR;
        if (column->shape == NIDSD_VECTOR && !nidsd_slice_is(shape, "vector"))
            return false;
    }
    for (unsigned type = 0; type < NIDSD_CELL_TYPE_COUNT; type++) {
        column->type = type;
        if (nidsd_slice_is(text, nidsd_cell_type_names[type]))
            return true;
    }
    return false;
}

/* Adds the column that is on the stack. */
static void read_column(lua_State *lua, struct nidsd_script_log *log)
{
    size_t position = log->kind.column_count;
    char *name = log->column_names[position];
    if (!lua_istable(lua, -1))
        luaL_error(lua, "a column is a name and a type, as in {\"ts\", \"time\"}");
    lua_rawgeti(lua, -1, 1);
    lua_rawgeti(lua, -2, 2);
    if (!copy_name(lua, -2, LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ.", name))
        luaL_error(lua, "a column's name has up to %d letters, digits, '_', '-' and '.'", MAX_NAME);
    if (nidsd_row_column_find(&log->kind, nidsd_slice_text(name)) >= 0)
        luaL_error(lua, "two columns are named %s", name);
    log->columns[position].name = name;
    if (!lua_isstring(lua, -1) ||
        !parse_type(nidsd_slice_text(lua_tostring(lua, -1)), &log->columns[position]))
        luaL_error(lua,
                   "%s: a type is bool, count, int, double, time, interval, string, enum, addr "
                   "or port, or set[TYPE] or vector[TYPE] of one",
                   name);
    log->kind.column_count++;
    lua_pop(lua, 2);
}

static bool is_named_by_settings(const struct nidsd_settings *settings, const char *name)
{
    char file[MAX_NAME + sizeof(".log")];
    snprintf(file, sizeof(file), "%s.log", name);
    for (size_t i = 0; i < settings->count; i++) {
        const struct nidsd_setting_entry *entry = &settings->entries[i];
        const char *slash = strrchr(entry->value, '/');
        if (fnmatch("*outputs.*.filename", entry->key, 0) == 0 &&
            strcmp(slash ? slash + 1 : entry->value, file) == 0)
            return true;
    }
    return false;
}

static void read_declaration(lua_State *lua, struct nidsd_script_log *log)
{
    /* What the other outputs call their files, by default or by habit. */
    static const char taken[] = "nidsd|suricata|eve|fast|stats|alert|alerts|full|snort|unified2";
    log->kind = (struct nidsd_row_kind){ NIDSD_ROW_CUSTOM, log->name, log->columns };
    if (!copy_name(lua, 1, LOWER_CASE, log->name))
        luaL_error(lua, "a log's name has up to %d small letters, digits, '_' and '-'", MAX_NAME);
    struct nidsd_slice name = nidsd_slice_text(log->name);
    if (nidsd_row_kind_find(name) || nidsd_text_choice(name, taken) >= 0 ||
        is_named_by_settings(nidsd_script_context(lua)->script->scripts->settings, log->name))
        luaL_error(lua, "%s is the name of one of nidsd's own logs", log->name);
    luaL_checktype(lua, 2, LUA_TTABLE);
    size_t count = lua_objlen(lua, 2);
    if (count == 0 || count > NIDSD_MAX_COLUMNS)
        luaL_error(lua, "a log has a list of 1 to %d columns", NIDSD_MAX_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, 2, (int)i + 1);
        read_column(lua, log);
        lua_pop(lua, 1);
    }
}

static bool have_same_columns(const struct nidsd_row_kind *a, const struct nidsd_row_kind *b)
{
    bool same = a->column_count == b->column_count;
    for (size_t i = 0; same && i < a->column_count; i++)
        same = strcmp(a->columns[i].name, b->columns[i].name) == 0 &&
               a->columns[i].type == b->columns[i].type &&
               a->columns[i].shape == b->columns[i].shape;
    return same;
}

/* NULL for want of memory. */
static struct nidsd_script_log *keep(struct nidsd_scripts *scripts,
                                     const struct nidsd_script_log *declared)
{
    struct nidsd_script_log *log = malloc(sizeof(*log));
    if (!log || !NIDSD_VECTOR_PUSH(&scripts->logs, &log)) {
        free(log);
        return NULL;
    }
    *log = *declared;
    log->kind.name = log->name;
    log->kind.columns = log->columns;
    for (size_t i = 0; i < log->kind.column_count; i++)
        log->columns[i].name = log->column_names[i];
    return log;
}

static struct nidsd_script_log *enlist(lua_State *lua, const struct nidsd_script_context *context,
                                       const struct nidsd_script_log *declared)
{
    struct nidsd_scripts *scripts = context->script->scripts;
    for (size_t i = 0; i < scripts->logs.count; i++) {
        struct nidsd_script_log *log = scripts->logs.items[i];
        if (strcmp(log->name, declared->name) != 0)
            continue;
        if (!have_same_columns(&log->kind, &declared->kind))
            luaL_error(lua, "the log %s has been declared with other columns", log->name);
        return log;
    }
    if (context->phase != NIDSD_PHASE_TRIAL)
        luaL_error(lua, "the top level must declare the same logs each time it runs");
    if (scripts->logs.count == MAX_LOGS)
        luaL_error(lua, "scripts may have %d logs", MAX_LOGS);
    struct nidsd_script_log *log = keep(scripts, declared);
    if (!log)
        nidsd_sandbox_lack_memory(lua);
    return log;
}

static int declare_log(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_loading(lua, "nidsd.log");
    struct nidsd_script_log declared = { 0 };
    read_declaration(lua, &declared);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, enlist(lua, context, &declared));
    lua_newtable(lua);
    for (size_t i = 0; i < declared.kind.column_count; i++) {
        lua_pushinteger(lua, (lua_Integer)i);
        lua_setfield(lua, -2, declared.column_names[i]);
    }
    lua_pushcclosure(lua, write_row, 2);
    lua_setfield(lua, -2, "write");
    return 1;
}

const luaL_Reg nidsd_script_log_functions[] = { { "log", declare_log }, { NULL, NULL } };
