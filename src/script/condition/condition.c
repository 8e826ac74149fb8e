#include "script/condition/condition.h"

#include "base/error.h"
#include "base/text.h"
#include "script/condition/modules.h"
#include "script/instance.h"

/* In the order of their spellings. The last ones change nothing, here as in Suricata 8. */
enum need {
    PACKET,
    PAYLOAD,
    BUFFER,
    JA3,
    JA3S,
};

static const char need_names[] = "packet|payload|buffer|ja3|ja3s|stream|flowvar|flowint";

struct trial {
    struct nidsd_lua_call call;
    unsigned needs; /* a bit for each */
    bool lacks;     /* the error is about something that we do not support */
};

struct run {
    struct nidsd_lua_call call;
    const struct nidsd_view *view; /* of the buffer, or NULL */
    size_t cursor;
    bool matched;
};

static void start_thread(lua_State *lua)
{
    lua_getglobal(lua, "thread_init");
    if (lua_isnil(lua, -1))
        lua_pop(lua, 1);
    else
        lua_call(lua, 0, 0);
}

static void give(lua_State *lua, const char *name, struct nidsd_slice bytes)
{
    nidsd_lua_push_bytes(lua, bytes);
    lua_setfield(lua, -2, name);
}

static void push_arguments(lua_State *lua, const struct run *run)
{
    const struct nidsd_packet *packet = run->call.match->packet;
    lua_newtable(lua);
    if (run->call.test->gives_packet)
        give(lua, "packet", packet->bytes);
    if (run->call.test->gives_payload)
        give(lua, "payload", packet->payload);
    if (run->view) {
        give(lua, "buffer", run->view->bytes);
        lua_pushnumber(lua, (double)run->cursor + 1);
        lua_setfield(lua, -2, "offset");
    }
}

static int call_match(lua_State *lua)
{
    struct run *run = lua_touserdata(lua, 1);
    struct nidsd_script_context *context = nidsd_script_context(lua);
    context->rule_call = &run->call;
    if (!context->has_thread) {
        start_thread(lua);
        context->has_thread = true;
        lua_getglobal(lua, "match");
        nidsd_script_instance_of(lua)->condition.line = nidsd_script_first_line(lua);
    }
    lua_getglobal(lua, "match");
    push_arguments(lua, run);
    nidsd_script_push_event(lua);
    lua_call(lua, 2, 1);
    run->matched = lua_type(lua, -1) == LUA_TNUMBER && lua_tonumber(lua, -1) == 1;
    return 0;
}

/* A script that fails gives no match, even if it is negated. */
static bool holds(struct run *run)
{
    const struct nidsd_match *match = run->call.match;
    if (!match->scripts) /* the worker is being freed */
        return false;
    const struct nidsd_script_event event = {
        .time_ns = match->packet->time_ns,
        .flow = match->flow,
        .packet = match->packet,
        .direction = match->direction,
        .parser = match->tx ? match->parser : NULL,
        .tx = match->tx,
    };
    if (nidsd_script_run(match->scripts, run->call.test->script, &event, call_match, run))
        return run->matched != run->call.test->negated;
    nidsd_packet_skip(match->packet, NIDSD_SKIP_DETECT_LIMIT);
    return false;
}

static bool match_last(const void *data, struct nidsd_match *match)
{
    return holds(&(struct run){ .call = { data, .match = match } });
}

static bool match_buffer(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                         struct nidsd_position *position)
{
    const struct nidsd_lua_test *test = data;
    return !(test->negated && view->provisional) &&
           holds(&(struct run){ { test, .match = match }, view, position->cursor });
}

static void read_needs(lua_State *lua, struct trial *trial)
{
    if (!lua_istable(lua, -1))
        luaL_error(lua, "init must return a table");
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "a list";
        int need = nidsd_text_choice(nidsd_slice_text(name), need_names);
        trial->lacks = need < 0;
        if (need < 0)
            luaL_error(lua, "init asks for %s; as in Suricata 8, give the rule a hook instead",
                       name);
        else
            trial->needs |= 1U << need;
    }
}

static void need_function(lua_State *lua, const char *name)
{
    lua_getglobal(lua, name);
    if (!lua_isfunction(lua, -1))
        luaL_error(lua, "the script has no function %s", name);
}

/* With thread_init too, so that what it asks for is checked before the rule counts as loaded. */
static int call_init(lua_State *lua)
{
    struct trial *trial = lua_touserdata(lua, 1);
    struct nidsd_script_context *context = nidsd_script_context(lua);
    context->rule_call = &trial->call;
    context->phase = NIDSD_PHASE_LOADING; /* only the top level may declare */
    need_function(lua, "match");
    need_function(lua, "init");
    lua_newtable(lua);
    lua_call(lua, 1, 1);
    read_needs(lua, trial);
    start_thread(lua);
    return 0;
}

static bool run_from_hello(struct nidsd_draft *draft, const char *keyword)
{
    const struct nidsd_field *field =
        nidsd_field_find(&nidsd_protocol_tls, nidsd_slice_text(keyword));
    return nidsd_draft_stage(draft, NIDSD_APP_TLS, field->stage[0], field->stage[1]);
}

static bool add_test(struct nidsd_draft *draft, struct nidsd_lua_test *test, unsigned needs)
{
    test->gives_packet = needs >> PACKET & 1;
    test->gives_payload = needs >> PAYLOAD & 1;
    if (test->gives_payload)
        nidsd_draft_read_packet_start(draft);
    /* By the server's hello, both fingerprints are there. */
    if ((needs & (1 << JA3 | 1 << JA3S)) &&
        !run_from_hello(draft, needs >> JA3S & 1 ? "ja3s.hash" : "ja3.hash"))
        return false;
    if (!(needs >> BUFFER & 1) || !draft->sticky)
        return nidsd_draft_script(draft, match_last, test, sizeof(*test));
    for (unsigned slot = 0; slot < NIDSD_MAX_VALUES; slot++)
        draft->values_read |= (uint32_t)(test->value_names[slot] != NULL) << slot;
    struct nidsd_step step = { match_buffer, test, NIDSD_STEP_ANCHORED };
    return nidsd_draft_step(draft, NULL, false, step, sizeof(*test));
}

/* A rule may name any file, so only one that is called a script is quoted in a message. */
static bool explain_failure(struct nidsd_draft *draft, const char *path)
{
    struct nidsd_error cause = *draft->err;
    char *near = strstr(cause.text, " near '");
    const char *ending = strrchr(path, '.');
    if (!near)
        return false;
    char sign = near[strlen(" near '")];
    if (!ending || strcmp(ending, ".lua") != 0) {
        *near = '\0';
        return nidsd_draft_invalid(draft, "%s", cause.text);
    }
    if (sign && strchr("&|~<>/", sign))
        nidsd_draft_unsupported(draft,
                                "%s; the operators and attributes of Lua 5.4 are not supported, "
                                "but the library bit is",
                                cause.text);
    return false;
}

static bool add(void *scripts, struct nidsd_draft *draft, const char *path, struct nidsd_slice text,
                bool negated)
{
    if (!nidsd_lua_survey(draft, path, text))
        return false;
    struct nidsd_lua_test test = { .rules = draft->rules, .negated = negated };
    test.script = nidsd_scripts_add(scripts, NIDSD_SCRIPT_CONDITION, path, text, draft->err);
    if (!test.script)
        return false;
    draft->rules->fresh_scripts++;
    struct trial trial = { .call = { &test, draft, &test } };
    if (nidsd_script_try(test.script, call_init, &trial, draft->err))
        return add_test(draft, &test, trial.needs);
    if (trial.lacks)
        draft->err->code = NIDSD_ERR_UNSUPPORTED;
    return explain_failure(draft, path);
}

static void settle(void *user, size_t count, const struct nidsd_rule *rule)
{
    struct nidsd_scripts *scripts = user;
    for (size_t i = 1; i <= count; i++) {
        if (rule)
            scripts->list.items[scripts->list.count - i]->rule = rule;
        else
            nidsd_scripts_remove_last(scripts);
    }
}

struct nidsd_rule_scripts nidsd_conditions_of(struct nidsd_scripts *scripts)
{
    return (struct nidsd_rule_scripts){ scripts, add, settle };
}
