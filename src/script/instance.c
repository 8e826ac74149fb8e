#include "script/instance.h"

#include <stdlib.h>

#include "base/error.h"
#include "script/cells.h"
#include "script/condition/modules.h"
#include "script/lineage.h"

enum {
    FREE_STRIKES = 2,
    MAX_STRIKES = FREE_STRIKES + 8, /* each of the others makes the rest four times as long */
    CALLS_TO_FORGIVE = 4096,
    LONGEST_REST = 60, /* seconds: 65,536 events of a timer, or rare ones, could take months */
};

/* An output that is behind, or another script that hears a notice, is not this script's fault. */
static void emit_untimed(void *user, const struct nidsd_script_event *event,
                         const struct nidsd_row *row)
{
    const struct nidsd_script_instance *instance = user;
    uint64_t paused = nidsd_sandbox_pause(instance->sandbox);
    instance->worker_host->emit(instance->worker_host->worker, event, row);
    nidsd_sandbox_resume(instance->sandbox, paused);
}

static bool block(void *user, const struct nidsd_script_event *event)
{
    const struct nidsd_script_instance *instance = user;
    return instance->worker_host->block(instance->worker_host->worker, event);
}

static int run_errand(lua_State *lua)
{
    const struct nidsd_script_instance *instance = nidsd_script_instance_of(lua);
    lua_settop(lua, 0);
    lua_pushlightuserdata(lua, instance->errand_user);
    instance->errand(lua);
    return 0;
}

static int furnish(lua_State *lua)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_of(lua);
    nidsd_script_open_bindings(lua);
    nidsd_script_open_events(lua);
    if (instance->context.script->role == NIDSD_SCRIPT_CONDITION)
        nidsd_lua_open_modules(lua);
    lua_pushcfunction(lua, run_errand);
    instance->condition = (struct nidsd_script_handler){
        .instance = instance,
        .function = luaL_ref(lua, LUA_REGISTRYINDEX),
        .line = 1,
        .topic = NIDSD_TOPIC_TRANSACTION,
    };
    return 0;
}

static bool load(struct nidsd_script_instance *instance, struct nidsd_error *err)
{
    const struct nidsd_script *script = instance->context.script;
    const struct nidsd_settings *settings = script->scripts->settings;
    unsigned seconds = nidsd_min(nidsd_setting(settings, NIDSD_SETTING_SCRIPT_SECONDS),
                                 UINT32_MAX / NIDSD_LONG_CALL);
    instance->instructions = nidsd_min(nidsd_setting(settings, NIDSD_SETTING_SCRIPT_INSTRUCTIONS),
                                       UINT64_MAX / NIDSD_LONG_CALL);
    const struct nidsd_sandbox_config config = {
        .memory = nidsd_setting(settings, NIDSD_SETTING_SCRIPT_MEMORY),
        .instructions = NIDSD_LONG_CALL * instance->instructions,
        .seconds = NIDSD_LONG_CALL * seconds, /* a reload's thread may have to wait for a core */
        .now = seconds ? script->scripts->services.now : NULL,
        .user = instance,
        .hides_environment = true,
    };
    instance->sandbox = nidsd_sandbox_new(&config, err);
    if (!instance->sandbox || !nidsd_sandbox_call(instance->sandbox, furnish, NULL, err))
        return nidsd_error_prefix(err, "%s", script->path);
    instance->lua = nidsd_sandbox_state(instance->sandbox);
    if (!nidsd_sandbox_run(instance->sandbox, script->path, script->text, err))
        return false;
    if (instance->context.phase != NIDSD_PHASE_TRIAL)
        nidsd_sandbox_limit_time(instance->sandbox, seconds);
    return true;
}

struct nidsd_script_instance *nidsd_script_instance_new(struct nidsd_script *script,
                                                        const struct nidsd_script_host *host,
                                                        struct nidsd_error *err)
{
    struct nidsd_script_instance *instance = calloc(1, sizeof(*instance));
    if (!instance) {
        nidsd_error_memory(err);
        return NULL;
    }
    instance->context.script = script;
    instance->context.phase = host ? NIDSD_PHASE_LOADING : NIDSD_PHASE_TRIAL;
    if (!load(instance, err)) {
        nidsd_script_instance_free(instance);
        return NULL;
    }
    if (host) {
        instance->worker_host = host;
        instance->host =
            (struct nidsd_script_host){ instance, host->counters, emit_untimed, block };
        instance->context.host = &instance->host;
        instance->context.phase = NIDSD_PHASE_RUNNING;
    }
    return instance;
}

void nidsd_script_instance_tally(struct nidsd_script_instance *instance)
{
    if (instance->untallied_calls)
        instance->context.script->tally->calls += instance->untallied_calls;
    instance->untallied_calls = 0;
}

void nidsd_script_instance_free(struct nidsd_script_instance *instance)
{
    if (!instance)
        return;
    nidsd_script_instance_tally(instance);
    for (size_t i = 0; i < instance->handlers.count; i++)
        nidsd_script_filter_free(instance->handlers.items[i].filter);
    nidsd_script_filter_free(instance->filter_draft);
    free(instance->handlers.items);
    nidsd_sandbox_free(instance->sandbox);
    free(instance);
}

static bool try_errand(struct nidsd_script_instance *instance, lua_CFunction function, void *user,
                       struct nidsd_error *err)
{
    const char *path = instance->context.script->path;
    instance->errand = function;
    instance->errand_user = user;
    lua_rawgeti(instance->lua, LUA_REGISTRYINDEX, instance->condition.function);
    if (nidsd_sandbox_invoke(instance->sandbox, 0, NIDSD_LONG_CALL * instance->instructions, path,
                             err) == NIDSD_CALL_DONE)
        return true;
    return !nidsd_slice_starts(nidsd_slice_text(err->text), path) &&
           nidsd_error_prefix(err, "%s", path);
}

bool nidsd_script_try(struct nidsd_script *script, lua_CFunction function, void *user,
                      struct nidsd_error *err)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_new(script, NULL, err);
    bool done = instance && (!function || try_errand(instance, function, user, err));
    nidsd_script_instance_free(instance);
    return done;
}

int nidsd_script_first_line(lua_State *lua)
{
    lua_Debug about = { 0 };
    if (lua_isfunction(lua, -1)) {
        lua_pushvalue(lua, -1);
        lua_getinfo(lua, ">S", &about);
    }
    return about.linedefined > 0 ? about.linedefined : 1;
}

static void strike(struct nidsd_script_handler *handler, enum nidsd_call_outcome outcome)
{
    /* The time limit costs hundreds of times what the others do. */
    unsigned weight = outcome == NIDSD_CALL_OVER_TIME ? MAX_STRIKES / 2 : 1;
    handler->strikes = nidsd_min(handler->strikes + weight, MAX_STRIKES);
    handler->calls_since_strike = 0;
    if (handler->strikes > FREE_STRIKES)
        handler->rest = 1U << 2 * (handler->strikes - FREE_STRIKES);
}

/* Time that has jumped back ends a rest too. */
static bool is_resting(struct nidsd_script_handler *handler, uint64_t time_ns)
{
    uint64_t start_ns = handler->rest_start_ns;
    uint64_t apart_ns = nidsd_max(time_ns, start_ns) - nidsd_min(time_ns, start_ns);
    if (apart_ns >= LONGEST_REST * NIDSD_NS_PER_SECOND)
        handler->rest = 0;
    return handler->rest > 0;
}

static void take_fault(struct nidsd_script_handler *handler, enum nidsd_call_outcome outcome,
                       struct nidsd_error *fault)
{
    const struct nidsd_script *script = handler->instance->context.script;
    if (!nidsd_slice_starts(nidsd_slice_text(fault->text), script->path))
        nidsd_error_prefix(fault, "%s:%d", script->path, handler->line);
    if (outcome != NIDSD_CALL_FAILED)
        strike(handler, outcome);
    if (handler->rest) {
        struct nidsd_error cause = *fault;
        nidsd_error_set(fault, cause.code, "%s; its handler skips up to %u events", cause.text,
                        handler->rest);
    }
    handler->instance->host.counters[NIDSD_COUNTER_SCRIPT_FAULTS]++;
    handler->instance->host.counters[NIDSD_COUNTER_NO_MEMORY] += fault->code == NIDSD_ERR_MEMORY;
    nidsd_script_report_fault(script, fault);
}

static enum nidsd_call_outcome invoke(const struct nidsd_script_handler *handler, bool last,
                                      struct nidsd_error *fault)
{
    const struct nidsd_script_instance *instance = handler->instance;
    const char *path = instance->context.script->path;
    lua_State *lua = instance->lua;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, handler->function);
    if (handler->topic != NIDSD_TOPIC_TIMER) {
        lua_pushlightuserdata(lua, nidsd_script_event_handle(instance));
        return nidsd_sandbox_invoke(instance->sandbox, 1, instance->instructions, path, fault);
    }
    lua_pushnumber(lua, nidsd_script_seconds(instance->context.event->time_ns));
    lua_pushboolean(lua, last);
    return nidsd_sandbox_invoke(instance->sandbox, 2, NIDSD_LONG_CALL * instance->instructions,
                                path, fault);
}

bool nidsd_script_call(struct nidsd_script_handler *handler, struct nidsd_occasion *occasion,
                       bool last)
{
    struct nidsd_script_instance *instance = handler->instance;
    if (handler->rest && is_resting(handler, occasion->event.time_ns)) {
        handler->rest--;
        instance->host.counters[NIDSD_COUNTER_SCRIPT_SKIPPED]++;
        instance->context.script->tally->skipped++;
        return false;
    }
    instance->host.counters[NIDSD_COUNTER_SCRIPT_CALLS]++;
    instance->untallied_calls++;
    instance->serial++;
    instance->occasion = occasion;
    instance->context.event = &occasion->event;
    struct nidsd_error fault;
    enum nidsd_call_outcome outcome = invoke(handler, last, &fault);
    instance->occasion = NULL;
    instance->context.event = NULL;
    if (outcome != NIDSD_CALL_DONE) {
        handler->rest_start_ns = occasion->event.time_ns;
        take_fault(handler, outcome, &fault);
    } else if (handler->strikes && ++handler->calls_since_strike == CALLS_TO_FORGIVE) {
        handler->strikes--;
        handler->calls_since_strike = 0;
    }
    return outcome == NIDSD_CALL_DONE;
}
