/* suricata.flowvar, suricata.flowint, suricata.bytevar and suricata.dataset */
#include "flow/variables.h"

#include "datasets/datasets.h"
#include "script/condition/modules.h"

enum {
    MAX_TEXT = UINT16_MAX,
};

/* A table of methods, which have the number as their upvalue. */
static int push_handle(lua_State *lua, const luaL_Reg *methods, uint32_t number)
{
    lua_newtable(lua);
    lua_pushnumber(lua, number);
    luaL_setfuncs(lua, methods, 1);
    return 1;
}

static uint32_t handle_number(lua_State *lua)
{
    return (uint32_t)lua_tonumber(lua, lua_upvalueindex(1));
}

/* The rule then runs after those that only set such a variable, and before those that test one. */
static uint32_t variable_named(lua_State *lua, enum nidsd_state_kind kind)
{
    const struct nidsd_lua_call *call = nidsd_lua_call(lua);
    struct nidsd_slice name = nidsd_lua_check_bytes(lua, 1);
    if (call->draft && (nidsd_draft_variable(call->draft, kind, name, true) < 0 ||
                        nidsd_draft_variable(call->draft, kind, name, false) < 0))
        luaL_error(lua, "%s", call->draft->err->text);
    uint32_t id = nidsd_rules_variable(call->test->rules, kind, name);
    if (id == NIDSD_MAP_NONE)
        luaL_error(lua, "the variable %s was not registered in init", nidsd_slice_chars(name));
    return id;
}

static struct nidsd_variable *find_variable(lua_State *lua)
{
    const struct nidsd_flow *flow = nidsd_lua_match(lua)->flow;
    return flow ? nidsd_variable_find(flow->variables, handle_number(lua)) : NULL;
}

static int note_outcome(lua_State *lua, struct nidsd_match *match, bool stored)
{
    if (stored)
        match->flow->variable_filter |= 1ULL << nidsd_variable_bit(handle_number(lua));
    else if (match->flow)
        match->counters[NIDSD_COUNTER_STATE_MEMCAP]++;
    return 0;
}

/* The optional argument after a value says how much of it counts. */
static struct nidsd_slice check_prefix(lua_State *lua, size_t most)
{
    struct nidsd_slice value = nidsd_lua_check_bytes(lua, 2);
    double length = luaL_optnumber(lua, 3, (double)value.length);
    luaL_argcheck(lua, length >= 0 && length <= (double)nidsd_min(value.length, most), 3,
                  "the length is out of range");
    return nidsd_slice_first(value, (size_t)length);
}

static int text_value(lua_State *lua)
{
    const struct nidsd_variable *variable = find_variable(lua);
    if (variable)
        return nidsd_lua_push_bytes(lua, nidsd_slice_of(variable->text, variable->number));
    lua_pushnil(lua);
    return 1;
}

static int set_text(lua_State *lua)
{
    struct nidsd_match *match = nidsd_lua_match(lua);
    struct nidsd_slice text = check_prefix(lua, MAX_TEXT);
    bool stored = match->flow && nidsd_variable_set_text(match->flow_pool, &match->flow->variables,
                                                         handle_number(lua), text);
    return note_outcome(lua, match, stored);
}

static int register_text(lua_State *lua)
{
    variable_named(lua, NIDSD_STATE_FLOW_TEXT);
    return 0;
}

static int get_text(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "value", text_value },
        { "set", set_text },
        { NULL, NULL },
    };
    return push_handle(lua, methods, variable_named(lua, NIDSD_STATE_FLOW_TEXT));
}

const luaL_Reg nidsd_lua_module_flowvar[] = {
    { "register", register_text },
    { "get", get_text },
    { NULL, NULL },
};

static int number_value(lua_State *lua)
{
    const struct nidsd_variable *variable = find_variable(lua);
    if (variable)
        return nidsd_lua_push_number(lua, variable->number);
    lua_pushnil(lua);
    return 1;
}

static int store_number(lua_State *lua, uint32_t number)
{
    struct nidsd_match *match = nidsd_lua_match(lua);
    struct nidsd_variable *variable = NULL;
    if (match->flow)
        variable = nidsd_variable_add(match->flow_pool, &match->flow->variables, handle_number(lua),
                                      NIDSD_VARIABLE_NUMBER);
    if (variable)
        variable->number = number;
    note_outcome(lua, match, variable != NULL);
    return nidsd_lua_push_number(lua, number);
}

static int set_number(lua_State *lua)
{
    double number = luaL_checknumber(lua, 2);
    luaL_argcheck(lua, number >= 0 && number <= UINT32_MAX, 2, "the number is out of range");
    store_number(lua, (uint32_t)number);
    return 0;
}

static int increment(lua_State *lua)
{
    const struct nidsd_variable *variable = find_variable(lua);
    return store_number(lua, variable ? variable->number + 1 : 1);
}

static int decrement(lua_State *lua)
{
    const struct nidsd_variable *variable = find_variable(lua);
    return store_number(lua, variable && variable->number ? variable->number - 1 : 0);
}

static int register_number(lua_State *lua)
{
    variable_named(lua, NIDSD_STATE_FLOW_NUMBER);
    return 0;
}

static int get_number(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "value", number_value }, { "set", set_number }, { "incr", increment },
        { "decr", decrement },     { NULL, NULL },
    };
    return push_handle(lua, methods, variable_named(lua, NIDSD_STATE_FLOW_NUMBER));
}

const luaL_Reg nidsd_lua_module_flowint[] = {
    { "register", register_number },
    { "get", get_number },
    { NULL, NULL },
};

static int map_value(lua_State *lua)
{
    const struct nidsd_lua_call *call = nidsd_lua_call(lua);
    struct nidsd_slice name = nidsd_lua_check_bytes(lua, 2);
    for (unsigned slot = 0; call->draft && slot < call->draft->value_count; slot++) {
        const char **mapped = &call->drafted->value_names[slot];
        if (!nidsd_slice_equal(call->draft->value_names[slot], name))
            continue;
        *mapped = *mapped ? *mapped : nidsd_draft_text(call->draft, name);
        return 0;
    }
    return luaL_error(lua, "map belongs in init, and the rule must extract %s before the script",
                      nidsd_slice_chars(name));
}

static int extracted_value(lua_State *lua)
{
    return nidsd_lua_push_number(lua, (double)nidsd_lua_match(lua)->values[handle_number(lua)]);
}

static int get_value(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "value", extracted_value },
        { NULL, NULL },
    };
    const char *const *names = nidsd_lua_call(lua)->test->value_names;
    const char *name = luaL_checkstring(lua, 1);
    for (unsigned slot = 0; slot < NIDSD_MAX_VALUES; slot++) {
        if (names[slot] && strcmp(names[slot], name) == 0)
            return push_handle(lua, methods, slot);
    }
    return luaL_error(lua, "%s was not mapped in init", name);
}

const luaL_Reg nidsd_lua_module_bytevar[] = {
    { "map", map_value },
    { "get", get_value },
    { NULL, NULL },
};

/* Both methods of a dataset have, as their upvalue, the place where it is kept. */
static struct nidsd_dataset **place_of_set(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* Only the trial can give a set its locks: after that, workers may be reading it without. */
static int choose_set(lua_State *lua)
{
    const struct nidsd_lua_call *call = nidsd_lua_call(lua);
    struct nidsd_slice name = nidsd_lua_check_bytes(lua, 2);
    const struct nidsd_datasets *datasets = call->test->rules->datasets;
    struct nidsd_dataset *set = nidsd_datasets_find(datasets, name);
    if (!set)
        return luaL_error(lua, "neither the settings nor an earlier rule has loaded the dataset %s",
                          nidsd_slice_chars(name));
    uint32_t index = nidsd_map_find(&datasets->names, name);
    if (nidsd_format_is_json(datasets->declared.items[index]->spec.layout.format))
        return luaL_error(lua, "a set in JSON cannot be added to");
    if (call->draft && !set->written)
        set->written = true;
    if (!set->written)
        return luaL_error(lua, "get the dataset %s in thread_init", nidsd_slice_chars(name));
    *place_of_set(lua) = set;
    return 0;
}

static int add_to_set(lua_State *lua)
{
    struct nidsd_match *match = nidsd_lua_match(lua);
    struct nidsd_slice value = check_prefix(lua, NIDSD_MAX_VALUE);
    if (!*place_of_set(lua))
        return luaL_error(lua, "get a dataset before adding to it");
    enum nidsd_dataset_addition outcome = nidsd_dataset_add(*place_of_set(lua), value, NULL);
    if (outcome == NIDSD_DATASET_FULL)
        nidsd_match_gave_up(match, NIDSD_COUNTER_DATASET_MEMCAP);
    return nidsd_lua_push_number(lua, outcome == NIDSD_DATASET_ADDED);
}

static int new_set(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        { "get", choose_set },
        { "add", add_to_set },
        { NULL, NULL },
    };
    lua_newtable(lua);
    *(struct nidsd_dataset **)lua_newuserdata(lua, sizeof(struct nidsd_dataset *)) = NULL;
    luaL_setfuncs(lua, methods, 1);
    return 1;
}

const luaL_Reg nidsd_lua_module_dataset[] = {
    { "new", new_set },
    { NULL, NULL },
};
