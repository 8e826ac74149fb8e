/* The functions that ask for events, and those that are about the event in hand. */
#include <math.h>

#include "base/text.h"
#include "script/cells.h"
#include "script/instance.h"

#define TRANSACTION "transaction:"

enum {
    MAX_HANDLERS = 256
};

static const char *const other_topics[] = { "connection_start", "connection_grown", "alert" };

/* For the function at the top of the stack. The result is valid until the next is added. */
static struct nidsd_script_handler *add_handler(lua_State *lua, enum nidsd_topic topic)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_of(lua);
    luaL_checktype(lua, lua_gettop(lua), LUA_TFUNCTION);
    if (instance->handlers.count == MAX_HANDLERS)
        luaL_error(lua, "a script may have %d handlers", MAX_HANDLERS);
    int line = nidsd_script_first_line(lua);
    lua_pushvalue(lua, -1);
    struct nidsd_script_handler handler = {
        .instance = instance,
        .function = luaL_ref(lua, LUA_REGISTRYINDEX),
        .line = line,
        .topic = topic,
    };
    if (!NIDSD_VECTOR_PUSH(&instance->handlers, &handler))
        nidsd_sandbox_lack_memory(lua);
    return &instance->handlers.items[instance->handlers.count - 1];
}

/* The filter is read first: a script that catches its error must get no handler without one. */
static void subscribe(lua_State *lua, enum nidsd_topic topic)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_of(lua);
    struct nidsd_script_filter **draft = &instance->filter_draft;
    nidsd_script_filter_free(*draft);
    *draft = NULL;
    if (lua_gettop(lua) == 3)
        nidsd_script_filter_read(lua, 2, topic, draft);
    add_handler(lua, topic)->filter = *draft;
    *draft = NULL;
}

static void subscribe_to_transactions(lua_State *lua, const char *protocol)
{
    bool any = false;
    for (uint64_t apps = nidsd_protocols_named(nidsd_slice_text(protocol)); apps;) {
        unsigned app = nidsd_bit_pop(&apps);
        if (!nidsd_protocol_is_parsed(nidsd_protocols[app]))
            continue;
        subscribe(lua, NIDSD_TOPIC_TRANSACTION + app);
        any = true;
    }
    if (!any)
        luaL_error(lua, "'%s' is no protocol that nidsd parses", protocol);
}

static enum nidsd_topic find_topic(lua_State *lua, const char *name)
{
    struct nidsd_nearest nearest = { nidsd_slice_text(name) };
    for (unsigned topic = 0; topic < NIDSD_TOPIC_TIMER; topic++) {
        const char *known = topic < NIDSD_TOPIC_START ? nidsd_topic_kind(topic)->name
                                                      : other_topics[topic - NIDSD_TOPIC_START];
        if (strcmp(known, name) == 0)
            return topic;
        nidsd_nearest_offer(&nearest, known);
    }
    if (nidsd_protocol_find(nearest.word) >= NIDSD_APP_FIRST)
        nearest.best = lua_pushfstring(lua, TRANSACTION "%s", name);
    if (nearest.best)
        return luaL_error(lua, "'%s' is no event; did you mean %s?", name, nearest.best);
    return luaL_error(lua, "'%s' is no event", name);
}

static int on(lua_State *lua)
{
    nidsd_script_loading(lua, "nidsd.on");
    const char *name = luaL_checkstring(lua, 1);
    bool has_filter = lua_istable(lua, 2);
    lua_settop(lua, has_filter ? 3 : 2);
    if (nidsd_slice_starts(nidsd_slice_text(name), TRANSACTION))
        subscribe_to_transactions(lua, name + strlen(TRANSACTION));
    else
        subscribe(lua, find_topic(lua, name));
    return 0;
}

static int every(lua_State *lua)
{
    nidsd_script_loading(lua, "nidsd.every");
    double period = luaL_checknumber(lua, 1);
    luaL_argcheck(lua, period >= 1 && period <= UINT32_MAX && period == floor(period), 1,
                  "a whole number of seconds expected");
    lua_settop(lua, 2);
    add_handler(lua, NIDSD_TOPIC_TIMER)->period = (uint64_t)period;
    return 0;
}

static int hash_files(lua_State *lua)
{
    static const char *const names[] = { "md5", "sha1", "sha256", NULL };
    static const unsigned digests[] = { NIDSD_FILE_MD5, NIDSD_FILE_SHA1, NIDSD_FILE_SHA256 };
    const struct nidsd_script_context *context = nidsd_script_loading(lua, "nidsd.hash_files");
    luaL_checkany(lua, 1);
    for (int i = 1; i <= lua_gettop(lua); i++) {
        unsigned digest = digests[luaL_checkoption(lua, i, NULL, names)];
        if (context->phase == NIDSD_PHASE_TRIAL)
            context->script->scripts->digests |= digest;
    }
    return 0;
}

static int now(lua_State *lua)
{
    lua_pushnumber(lua,
                   nidsd_script_seconds(nidsd_script_running(lua, "nidsd.now")->event->time_ns));
    return 1;
}

static int block(lua_State *lua)
{
    const struct nidsd_script_context *context = nidsd_script_running(lua, "nidsd.block");
    bool has_ended = (int)nidsd_script_instance_of(lua)->occasion->topic == NIDSD_ROW_CONN;
    lua_pushboolean(lua, !has_ended && context->host->block(context->host->worker, context->event));
    return 1;
}

const luaL_Reg nidsd_script_event_functions[] = {
    { "on", on },   { "every", every }, { "hash_files", hash_files },
    { "now", now }, { "block", block }, { NULL, NULL },
};
