/* What a handler gets: its fields, and the methods "field" and "matches". */
#include "base/text.h"
#include "script/cells.h"
#include "script/instance.h"

enum {
    /* A name's scope is a topic, or this plus a protocol for that protocol's keywords. */
    KEYWORD_SCOPE = NIDSD_TOPIC_COUNT,
    MOST_KNOWN = NIDSD_KNOWN_NAMES / 4 * 3,
    NO_SUCH_KEYWORD = -1,
    /* In place of a field: the negated upvalue of __index that has the method. */
    METHOD_FIELD = -1,
    METHOD_MATCHES = -2,
    INSTRUCTIONS_PER_TEST = 100,
};

typedef int meaning_finder(lua_State *lua, unsigned scope, struct nidsd_slice name);

/* Of the name at index 2. */
static inline int meaning_of(lua_State *lua, struct nidsd_script_instance *instance, unsigned scope,
                             meaning_finder *find)
{
    size_t length;
    const char *name = luaL_checklstring(lua, 2, &length);
    size_t slot = (((uintptr_t)name + scope) * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    struct nidsd_known_name *known;
    while ((known = &instance->known[slot++ % NIDSD_KNOWN_NAMES])->name) {
        if (known->name == name && known->scope == scope)
            return known->meaning;
    }
    int meaning = find(lua, scope, nidsd_slice_of(name, length));
    if (instance->known_count < MOST_KNOWN) {
        lua_pushvalue(lua, 2);
        luaL_ref(lua, LUA_REGISTRYINDEX); /* so that no other string gets its address */
        *known = (struct nidsd_known_name){ name, scope, (int16_t)meaning };
        instance->known_count++;
    }
    return meaning;
}

/* For a function that has the event at index 1. */
static inline struct nidsd_script_instance *check_event(lua_State *lua)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_of(lua);
    if (instance->occasion && lua_touserdata(lua, 1) == nidsd_script_event_handle(instance))
        return instance;
    if (lua_islightuserdata(lua, 1))
        luaL_error(lua, "an event can be read only during its own call; keep its fields instead");
    luaL_error(lua, "a method of an event is called with a colon, as in t:field(\"http.uri\")");
    return instance;
}

static int find_field(lua_State *lua, unsigned topic, struct nidsd_slice name)
{
    if (nidsd_slice_is(name, "field"))
        return METHOD_FIELD;
    if (nidsd_slice_is(name, "matches"))
        return METHOD_MATCHES;
    return (int)nidsd_topic_field_need(lua, topic, name);
}

static int read_field(lua_State *lua)
{
    struct nidsd_script_instance *instance = check_event(lua);
    struct nidsd_occasion *occasion = instance->occasion;
    int field = meaning_of(lua, instance, occasion->topic, find_field);
    if (field < 0) {
        lua_pushvalue(lua, lua_upvalueindex(-field));
        return 1;
    }
    struct nidsd_cell space;
    const struct nidsd_cell *cell = nidsd_occasion_read(occasion, field, &space);
    if (!cell)
        lua_pushnil(lua);
    else if (field < NIDSD_MAX_COLUMNS)
        nidsd_script_push_cell(lua, &occasion->row->kind->columns[field], cell);
    else
        nidsd_script_push_cell(lua, nidsd_topic_field(occasion->topic, field), cell);
    return 1;
}

/* Another protocol's keyword is no error, as one handler may hear several. */
static int find_keyword(lua_State *lua, unsigned scope, struct nidsd_slice name)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[scope - KEYWORD_SCOPE];
    const struct nidsd_field *field = nidsd_field_find(protocol, name);
    if (field && field->body)
        return luaL_error(lua, "%s is a body, which scripts cannot read", nidsd_slice_chars(name));
    if (field)
        return (int)(field - protocol->fields);
    for (size_t app = NIDSD_APP_FIRST; app < NIDSD_APP_COUNT; app++) {
        if (nidsd_field_find(nidsd_protocols[app], name))
            return NO_SUCH_KEYWORD;
    }
    return luaL_error(lua, "'%s' is no keyword of a protocol", nidsd_slice_chars(name));
}

/* Of the name at index 2. NULL if the event has no transaction with such a thing. */
static const struct nidsd_field *check_keyword(lua_State *lua,
                                               struct nidsd_script_instance *instance)
{
    const struct nidsd_script_event *event = &instance->occasion->event;
    if (instance->occasion->topic < NIDSD_TOPIC_START)
        luaL_error(lua, "a row has only its columns; a \"transaction:\" event has the keywords");
    unsigned app = event->tx ? event->flow->app_id : NIDSD_APP_UNKNOWN;
    int position = meaning_of(lua, instance, KEYWORD_SCOPE + app, find_keyword);
    return position == NO_SUCH_KEYWORD ? NULL : &nidsd_protocols[app]->fields[position];
}

/* A bit for each direction that is asked for, and in which the field is ready. */
static uint64_t directions_of(lua_State *lua, int index, const struct nidsd_tx *tx,
                              const struct nidsd_field *field)
{
    static const char *const names[] = { "to_server", "to_client", "either", NULL };
    uint64_t directions = luaL_checkoption(lua, index, "either", names) + 1;
    for (unsigned side = 0; side < 2; side++) {
        if (tx->stage[side] < field->stage[side])
            directions &= ~(1U << side);
    }
    return directions & ~tx->absent;
}

static bool push_value(lua_State *lua, struct nidsd_parser *parser, const struct nidsd_field *field,
                       const struct nidsd_field_query *query)
{
    struct nidsd_slice bytes;
    uint64_t number;
    if (field->bytes && field->bytes(parser, query, &bytes))
        lua_pushlstring(lua, bytes.length ? nidsd_slice_chars(bytes) : "", bytes.length);
    else if (field->number && field->number(parser, query, &number))
        lua_pushnumber(lua, (double)number);
    else
        return false;
    return true;
}

/* A getter may build its value in the scratch arena, which only the end of the packet empties. */
static void charge_for_value(lua_State *lua)
{
    size_t length = lua_type(lua, -1) == LUA_TSTRING ? lua_objlen(lua, -1) : 0;
    nidsd_sandbox_charge(lua, INSTRUCTIONS_PER_TEST + (double)length / 4);
}

/* event:field(keyword [, index [, direction]]) */
static int read_keyword(lua_State *lua)
{
    struct nidsd_script_instance *instance = check_event(lua);
    const struct nidsd_script_event *event = &instance->occasion->event;
    const struct nidsd_field *field = check_keyword(lua, instance);
    if (field && !field->bytes && !field->number)
        return luaL_error(lua, "%s is a condition, for the method matches", lua_tostring(lua, 2));
    double index = luaL_optnumber(lua, 3, 1);
    bool exists = field && index >= 1 && index <= (field->multiple ? UINT32_MAX : 1);
    for (uint64_t sides = exists ? directions_of(lua, 4, event->tx, field) : 0; sides;) {
        struct nidsd_field_query query = { event->tx, nidsd_bit_pop(&sides), (uint32_t)index - 1,
                                           field->argument };
        if (push_value(lua, event->parser, field, &query)) {
            charge_for_value(lua);
            return 1;
        }
    }
    lua_pushnil(lua);
    return 1;
}

/* event:matches(keyword [, value [, direction]]) */
static int test_keyword(lua_State *lua)
{
    struct nidsd_script_instance *instance = check_event(lua);
    const struct nidsd_script_event *event = &instance->occasion->event;
    const struct nidsd_field *field = check_keyword(lua, instance);
    if (!field) {
        lua_pushboolean(lua, false);
        return 1;
    }
    if (!field->test)
        return luaL_error(lua, "%s is a value, for the method field", lua_tostring(lua, 2));
    struct nidsd_slice value = nidsd_slice_text(luaL_optstring(lua, 3, ""));
    uint64_t sides = directions_of(lua, 4, event->tx, field);
    nidsd_sandbox_charge(lua, (double)(INSTRUCTIONS_PER_TEST + value.length));
    void *test = memset(lua_newuserdata(lua, field->syntax->size), 0, field->syntax->size);
    struct nidsd_error err = { 0 };
    if (!field->syntax->parse(nidsd_slice_trim(value), test, &err))
        return luaL_error(lua, "%s: %s%s", lua_tostring(lua, 2), err.code ? "" : "write it as in ",
                          err.code ? err.text : field->syntax->example);
    bool matches = false;
    while (sides && !matches) {
        struct nidsd_field_query query = { event->tx, nidsd_bit_pop(&sides), 0, field->argument };
        matches = field->test(event->parser, &query, test);
    }
    lua_pushboolean(lua, matches);
    return 1;
}

static int refuse_change(lua_State *lua)
{
    return luaL_error(lua, "an event cannot be changed");
}

/* All light userdata share one metatable. The first also makes Lua note its range of addresses. */
void nidsd_script_open_events(lua_State *lua)
{
    nidsd_script_push_event(lua);
    lua_newtable(lua);
    lua_pushcfunction(lua, read_keyword);
    lua_pushcfunction(lua, test_keyword);
    lua_pushcclosure(lua, read_field, 2);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_change);
    lua_setfield(lua, -2, "__newindex");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

void nidsd_script_push_event(lua_State *lua)
{
    lua_pushlightuserdata(lua, nidsd_script_event_handle(nidsd_script_instance_of(lua)));
}
