/* nidsd.notice and nidsd.ongoing */
#include <math.h>

#include "rows/cell_text.h"
#include "rows/notice.h"
#include "script/state/objects.h"
#include "script/state/suppression.h"

enum {
    DEFAULT_QUIET_SECONDS = 3600,
    MAX_KEY_PARTS = 8,
    MAX_LIST_ITEMS = 256, /* in all of a notice's evidence */
    MAX_TEXT = 4096,
    INSTRUCTIONS_TO_EMIT = 500,
};

static const double largest_whole = 9007199254740992.0;

/* It borrows its strings from the options, which stay on Lua's stack. */
struct evidence {
    struct nidsd_evidence items[NIDSD_MOST_EVIDENCE];
    size_t count;
    struct nidsd_cell cells[MAX_LIST_ITEMS];
    size_t cell_count;
};

/* The bytes count as instructions, because the time that writing them takes does not count. */
static struct nidsd_slice text_at(lua_State *lua, int index)
{
    struct nidsd_slice text = nidsd_slice_first(nidsd_lua_text(lua, index), MAX_TEXT);
    nidsd_sandbox_charge(lua, (double)text.length);
    return text;
}

static enum nidsd_cell_type read_number(double number, struct nidsd_cell *cell)
{
    if (!isfinite(number)) {
        cell->text = nidsd_slice_text(isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
        return NIDSD_CELL_STRING;
    }
    if (number == floor(number) && fabs(number) <= largest_whole) {
        cell->integer = (int64_t)number;
        return NIDSD_CELL_INT;
    }
    cell->real = number;
    return NIDSD_CELL_DOUBLE;
}

/* Of the value on top of the stack. */
static enum nidsd_cell_type read_scalar(lua_State *lua, const char *name, struct nidsd_cell *cell)
{
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return read_number(lua_tonumber(lua, -1), cell);
    if (lua_isboolean(lua, -1)) {
        cell->truth = lua_toboolean(lua, -1);
        return NIDSD_CELL_BOOL;
    }
    if (lua_type(lua, -1) != LUA_TSTRING)
        luaL_error(lua, "the evidence %s must be a string, a number, a boolean or a list of them",
                   name);
    cell->text = text_at(lua, -1);
    return NIDSD_CELL_STRING;
}

/* A list has one type, so a fraction makes fractions of the whole numbers beside it. */
static void join_types(lua_State *lua, struct nidsd_column *column, enum nidsd_cell_type type,
                       struct nidsd_cell *cells, size_t last)
{
    if (type == NIDSD_CELL_INT && column->type == NIDSD_CELL_DOUBLE) {
        cells[last].real = (double)cells[last].integer;
    } else if (type == NIDSD_CELL_DOUBLE && column->type == NIDSD_CELL_INT) {
        column->type = type;
        for (size_t i = 0; i < last; i++)
            cells[i].real = (double)cells[i].integer;
    } else if (type != column->type) {
        luaL_error(lua, "the evidence %s lists values of different types", column->name);
    }
}

static void read_list(lua_State *lua, struct evidence *evidence, struct nidsd_evidence *item)
{
    struct nidsd_cell *cells = evidence->cells + evidence->cell_count;
    size_t count = nidsd_min(lua_objlen(lua, -1), MAX_LIST_ITEMS - evidence->cell_count);
    item->column.shape = NIDSD_VECTOR;
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, (int)i + 1);
        enum nidsd_cell_type type = read_scalar(lua, item->column.name, &cells[i]);
        if (i == 0)
            item->column.type = type;
        join_types(lua, &item->column, type, cells, i);
        lua_pop(lua, 1);
    }
    item->cell.list.items = cells;
    item->cell.list.count = count;
    evidence->cell_count += count;
}

static int compare_names(const void *a, const void *b)
{
    const struct nidsd_evidence *first = a, *second = b;
    return strcmp(first->column.name, second->column.name);
}

/* Sorted, because the order of a Lua table differs from one worker to the next. */
static void read_evidence(lua_State *lua, struct evidence *evidence)
{
    evidence->count = evidence->cell_count = 0;
    if (!nidsd_lua_option_push(lua, "evidence", LUA_TTABLE))
        return;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING || lua_objlen(lua, -2) > MAX_TEXT ||
            evidence->count == NIDSD_MOST_EVIDENCE)
            luaL_error(lua, "evidence holds up to %d values, each with a name of up to %d bytes",
                       NIDSD_MOST_EVIDENCE, MAX_TEXT);
        nidsd_sandbox_charge(lua, (double)lua_objlen(lua, -2));
        struct nidsd_evidence *item = &evidence->items[evidence->count++];
        item->column = (struct nidsd_column){ lua_tostring(lua, -2), NIDSD_CELL_STRING };
        if (lua_istable(lua, -1))
            read_list(lua, evidence, item);
        else
            item->column.type = read_scalar(lua, item->column.name, &item->cell);
    }
    nidsd_sort(evidence->items, evidence->count, sizeof(*evidence->items), compare_names);
}

static void read_text(lua_State *lua, const char *name, struct nidsd_row *row, unsigned column)
{
    if (nidsd_lua_option_push(lua, name, LUA_TSTRING))
        nidsd_row_bytes(row, column, text_at(lua, -1));
    lua_pop(lua, 1);
}

static void read_address(lua_State *lua, const char *name, struct nidsd_row *row, unsigned column)
{
    if (nidsd_lua_option_push(lua, name, LUA_TSTRING) &&
        !nidsd_address_parse(text_at(lua, -1), &nidsd_row_set(row, column)->address))
        luaL_error(lua, "%s must be an IP address", name);
    lua_pop(lua, 1);
}

static void read_count(lua_State *lua, const char *name, double most, struct nidsd_row *row,
                       unsigned column)
{
    if (nidsd_lua_option_push(lua, name, LUA_TNUMBER))
        nidsd_row_count(row, column, (uint64_t)nidsd_lua_option_number(lua, name, 0, most, 0));
    lua_pop(lua, 1);
}

/* As if the script had given their texts as the key. */
static uint64_t hash_ends(const struct nidsd_state_store *store, uint64_t hash,
                          const struct nidsd_row *row)
{
    for (unsigned column = NIDSD_NOTICE_SRC; column <= NIDSD_NOTICE_DST; column++) {
        if (!nidsd_row_has(row, column))
            continue;
        char text[NIDSD_CELL_TEXT_SIZE];
        const char *end = nidsd_cell_text(text, NIDSD_CELL_ADDR, &row->cells[column]);
        hash = nidsd_state_store_hash_bytes(store, hash, nidsd_slice_of(text, end - text));
    }
    return hash;
}

static uint64_t hash_key(lua_State *lua, const struct nidsd_state_store *store, uint64_t hash,
                         const struct nidsd_row *row)
{
    lua_pushliteral(lua, "key");
    lua_rawget(lua, 1);
    int key = lua_gettop(lua);
    if (lua_isnil(lua, key))
        return hash_ends(store, hash, row);
    if (!lua_istable(lua, key))
        return nidsd_lua_hash(lua, key, store, hash, "a key");
    size_t count = lua_objlen(lua, key);
    if (count > MAX_KEY_PARTS)
        luaL_error(lua, "a notice's key has at most %d parts", MAX_KEY_PARTS);
    for (int part = 1; part <= (int)count; part++) {
        lua_rawgeti(lua, key, part);
        hash = nidsd_lua_hash(lua, key + 1, store, hash, "a key");
        lua_pop(lua, 1);
    }
    return hash;
}

/* Fills in as much as the key needs, and returns the key. */
static uint64_t start_notice(lua_State *lua, const struct nidsd_script_context *context,
                             struct nidsd_notice *notice)
{
    const struct nidsd_state_store *store = context->script->state->suppressions;
    bool has_conn = !nidsd_lua_option_push(lua, "conn", LUA_TBOOLEAN) || lua_toboolean(lua, -1);
    if (!nidsd_lua_option_push(lua, "note", LUA_TSTRING) || lua_objlen(lua, -1) == 0)
        luaL_error(lua, "a notice needs a note, such as \"Scan::Port_Scan\"");
    uint64_t hash = nidsd_lua_hash(lua, lua_gettop(lua), store, 0, "a note");
    nidsd_notice_start(notice, context->event->time_ns, has_conn ? context->event->flow : NULL,
                       text_at(lua, -1));
    read_address(lua, "src", &notice->row, NIDSD_NOTICE_SRC);
    read_address(lua, "dst", &notice->row, NIDSD_NOTICE_DST);
    return hash_key(lua, store, hash, &notice->row);
}

static void finish_notice(lua_State *lua, struct nidsd_notice *notice, struct evidence *evidence)
{
    read_text(lua, "msg", &notice->row, NIDSD_NOTICE_MSG);
    read_text(lua, "sub", &notice->row, NIDSD_NOTICE_SUB);
    read_text(lua, "fuid", &notice->row, NIDSD_NOTICE_FUID);
    read_count(lua, "p", UINT16_MAX, &notice->row, NIDSD_NOTICE_P);
    read_count(lua, "n", largest_whole, &notice->row, NIDSD_NOTICE_N);
    read_evidence(lua, evidence);
    nidsd_notice_give_evidence(notice, evidence->items, evidence->count);
    nidsd_sandbox_charge(lua, INSTRUCTIONS_TO_EMIT);
}

static int raise_notice(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_running(lua, "nidsd.notice");
    nidsd_lua_options_check(lua, "nidsd.notice",
                            "note|msg|sub|src|dst|p|n|evidence|key|suppress_for|conn|fuid");
    struct nidsd_state_store *store = context->script->state->suppressions;
    struct nidsd_moment now = { context->event->time_ns };
    struct nidsd_notice notice;
    struct evidence evidence;
    double quiet =
        nidsd_lua_option_number(lua, "suppress_for", 0, NIDSD_MAX_SECONDS, DEFAULT_QUIET_SECONDS);
    uint64_t quiet_ns = (uint64_t)(quiet * 1e9);
    uint64_t key = start_notice(lua, context, &notice);
    /* A suppression starts only once the notice is known to be sound. */
    bool is_new = !quiet_ns || !nidsd_suppression_extend(store, key, &now);
    if (is_new) {
        finish_notice(lua, &notice, &evidence);
        is_new = !quiet_ns || nidsd_suppression_raise(store, key, quiet_ns, &now);
    }
    if (is_new) {
        nidsd_row_interval(&notice.row, NIDSD_NOTICE_SUPPRESS_FOR, (int64_t)quiet_ns);
        context->host->counters[NIDSD_COUNTER_SCRIPT_EVICTIONS] += now.evictions;
        context->script->tally->notices++;
        context->host->emit(context->host->worker, context->event, &notice.row);
    }
    lua_pushboolean(lua, is_new);
    return 1;
}

static int is_ongoing(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_running(lua, "nidsd.ongoing");
    struct nidsd_state_store *store = context->script->state->suppressions;
    struct nidsd_moment now = { context->event->time_ns };
    luaL_checktype(lua, 1, LUA_TSTRING);
    uint64_t key = 0;
    for (int index = 1, top = lua_gettop(lua); index <= top; index++)
        key = nidsd_lua_hash(lua, index, store, key, "a key");
    lua_pushboolean(lua, nidsd_suppression_extend(store, key, &now));
    return 1;
}

const luaL_Reg nidsd_script_notice_functions[] = {
    { "notice", raise_notice },
    { "ongoing", is_ongoing },
    { NULL, NULL },
};
