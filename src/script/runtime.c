#include "script/runtime.h"

#include <stdlib.h>

#include "base/error.h"
#include "flow/packet_clock.h"
#include "script/backlog.h"
#include "script/instance.h"
#include "script/state/state.h"

/* A handler's notice reaches other scripts. One that they raise for it reaches only the outputs. */
enum {
    MAX_DEPTH = 2
};

struct nidsd_script_runtime {
    const struct nidsd_scripts *scripts;
    struct nidsd_script_host host;
    const struct nidsd_rows *rows;
    unsigned depth;
    struct nidsd_script_backlog *backlog; /* NULL if starts cannot wait */
    NIDSD_VECTOR(struct nidsd_script_handler *) handlers[NIDSD_TOPIC_COUNT];
    size_t count;
    struct nidsd_script_instance *instances[]; /* by the script's index */
};

static bool add_instance(struct nidsd_script_runtime *runtime, struct nidsd_script *script,
                         struct nidsd_error *err)
{
    struct nidsd_script_instance *instance = nidsd_script_instance_new(script, &runtime->host, err);
    if (!instance)
        return false;
    runtime->instances[runtime->count++] = instance;
    for (size_t i = 0; i < instance->handlers.count; i++) {
        struct nidsd_script_handler *handler = &instance->handlers.items[i];
        instance->hears_starts |= handler->topic == NIDSD_TOPIC_START;
        if (!NIDSD_VECTOR_PUSH(&runtime->handlers[handler->topic], &handler))
            return nidsd_error_memory(err);
    }
    return true;
}

static bool is_heard(const struct nidsd_script_runtime *runtime, unsigned topic)
{
    return runtime->handlers[topic].count > 0;
}

/* Only by another script's notices, or by a dataset, could a script tell that it runs late. */
static bool starts_can_wait(const struct nidsd_script_runtime *runtime)
{
    for (size_t i = 0; i < runtime->handlers[NIDSD_TOPIC_START].count; i++) {
        if (runtime->handlers[NIDSD_TOPIC_START].items[i]->instance->context.reads_datasets)
            return false;
    }
    return is_heard(runtime, NIDSD_TOPIC_START) && !is_heard(runtime, NIDSD_ROW_NOTICE);
}

struct nidsd_script_runtime *nidsd_script_runtime_new(const struct nidsd_scripts *scripts,
                                                      const struct nidsd_script_host *host,
                                                      const struct nidsd_rows *rows,
                                                      struct nidsd_error *err)
{
    struct nidsd_script_runtime *runtime =
        calloc(1, sizeof(*runtime) + scripts->list.count * sizeof(void *));
    if (!runtime) {
        nidsd_error_memory(err);
        return NULL;
    }
    runtime->scripts = scripts;
    runtime->host = *host;
    runtime->rows = rows;
    for (size_t i = 0; i < scripts->list.count; i++) {
        if (!add_instance(runtime, scripts->list.items[i], err)) {
            nidsd_script_runtime_free(runtime);
            return NULL;
        }
    }
    if (!starts_can_wait(runtime))
        return runtime;
    runtime->backlog = calloc(1, sizeof(*runtime->backlog));
    if (runtime->backlog)
        return runtime;
    nidsd_script_runtime_free(runtime);
    nidsd_error_memory(err);
    return NULL;
}

void nidsd_script_runtime_free(struct nidsd_script_runtime *runtime)
{
    if (!runtime)
        return;
    for (size_t i = 0; i < runtime->count; i++)
        nidsd_script_instance_free(runtime->instances[i]);
    for (size_t topic = 0; topic < NIDSD_TOPIC_COUNT; topic++)
        free(runtime->handlers[topic].items);
    free(runtime->backlog);
    free(runtime);
}

struct nidsd_script_wishes nidsd_script_runtime_wishes(const struct nidsd_script_runtime *runtime)
{
    struct nidsd_script_wishes wishes = {
        .rows.digests = runtime->scripts->digests,
        .packet_counts =
            is_heard(runtime, NIDSD_TOPIC_START) || is_heard(runtime, NIDSD_TOPIC_GROWN),
        .alerts = is_heard(runtime, NIDSD_TOPIC_ALERT),
    };
    for (unsigned kind = 0; kind < NIDSD_ROW_COUNT; kind++)
        wishes.rows.kinds |= (uint32_t)is_heard(runtime, kind) << kind;
    for (unsigned app = 0; app < NIDSD_APP_COUNT; app++)
        wishes.protocols |= (uint32_t)is_heard(runtime, NIDSD_TOPIC_TRANSACTION + app) << app;
    return wishes;
}

static void begin(const struct nidsd_script_runtime *runtime, struct nidsd_occasion *occasion,
                  enum nidsd_topic topic, const struct nidsd_script_event *event,
                  const struct nidsd_row *row)
{
    occasion->event = *event;
    occasion->topic = topic;
    occasion->row = row;
    occasion->rows = runtime->rows;
    occasion->has_connection = false;
}

static bool call(struct nidsd_script_runtime *runtime, struct nidsd_script_handler *handler,
                 struct nidsd_occasion *occasion, bool last)
{
    runtime->depth++;
    bool done = nidsd_script_call(handler, occasion, last);
    runtime->depth--;
    return done;
}

static void deliver_start(struct nidsd_script_runtime *runtime,
                          const struct nidsd_script_instance *instance,
                          const struct nidsd_script_event *event)
{
    struct nidsd_occasion occasion;
    begin(runtime, &occasion, NIDSD_TOPIC_START, event, NULL);
    for (size_t i = 0; i < runtime->handlers[NIDSD_TOPIC_START].count; i++) {
        struct nidsd_script_handler *handler = runtime->handlers[NIDSD_TOPIC_START].items[i];
        if (handler->instance == instance && nidsd_script_filter_admits(handler->filter, &occasion))
            call(runtime, handler, &occasion, false);
    }
}

static void catch_up(struct nidsd_script_runtime *runtime, struct nidsd_script_instance *instance)
{
    const struct nidsd_script_backlog *backlog = runtime->backlog;
    while (backlog && instance->hears_starts && instance->starts_heard < backlog->count)
        deliver_start(runtime, instance, &backlog->starts[instance->starts_heard++].event);
}

void nidsd_script_catch_up(struct nidsd_script_runtime *runtime)
{
    if (!runtime->backlog || !runtime->backlog->count)
        return;
    for (size_t i = 0; i < runtime->count; i++) {
        catch_up(runtime, runtime->instances[i]);
        runtime->instances[i]->starts_heard = 0;
    }
    runtime->backlog->count = 0;
}

void nidsd_script_defer_start(struct nidsd_script_runtime *runtime,
                              const struct nidsd_script_event *event)
{
    if (!runtime->backlog) {
        nidsd_script_deliver(runtime, NIDSD_TOPIC_START, event, NULL);
        return;
    }
    nidsd_script_backlog_add(runtime->backlog, event);
    if (runtime->backlog->count == NIDSD_SCRIPT_BACKLOG_SIZE)
        nidsd_script_catch_up(runtime);
}

void nidsd_script_deliver(struct nidsd_script_runtime *runtime, enum nidsd_topic topic,
                          const struct nidsd_script_event *event, const struct nidsd_row *row)
{
    if (runtime->depth == MAX_DEPTH)
        return;
    struct nidsd_occasion occasion;
    begin(runtime, &occasion, topic, event, row);
    for (size_t i = 0; i < runtime->handlers[topic].count; i++) {
        struct nidsd_script_handler *handler = runtime->handlers[topic].items[i];
        /* A script does not hear its own notices. */
        if (!nidsd_script_filter_admits(handler->filter, &occasion) || handler->instance->occasion)
            continue;
        catch_up(runtime, handler->instance);
        call(runtime, handler, &occasion, false);
    }
}

bool nidsd_script_run(struct nidsd_script_runtime *runtime, const struct nidsd_script *script,
                      const struct nidsd_script_event *event, lua_CFunction function, void *user)
{
    struct nidsd_script_instance *instance = runtime->instances[script->index];
    catch_up(runtime, instance);
    struct nidsd_occasion occasion;
    begin(runtime, &occasion, NIDSD_TOPIC_TRANSACTION, event, NULL);
    instance->errand = function;
    instance->errand_user = user;
    bool done = call(runtime, &instance->condition, &occasion, false);
    instance->context.rule_call = NULL;
    return done;
}

static void call_timer(struct nidsd_script_runtime *runtime, struct nidsd_script_handler *timer,
                       uint64_t time_ns, bool last)
{
    struct nidsd_occasion occasion;
    begin(runtime, &occasion, NIDSD_TOPIC_TIMER, &(struct nidsd_script_event){ time_ns }, NULL);
    call(runtime, timer, &occasion, last);
}

static uint64_t due_after(const struct nidsd_script_handler *timer, uint64_t second)
{
    return (second / timer->period + 1) * timer->period;
}

static void take_states_back(const struct nidsd_scripts *scripts, struct nidsd_clock_step step)
{
    uint64_t end_ns =
        nidsd_state_store_later(step.abandoned * NIDSD_NS_PER_SECOND, NIDSD_NS_PER_SECOND);
    uint64_t now_ns = step.to * NIDSD_NS_PER_SECOND;
    for (size_t i = 0; i < scripts->list.count; i++) {
        nidsd_script_state_purge(scripts->list.items[i]->state, end_ns);
        if (nidsd_is_far_ahead(end_ns, now_ns))
            nidsd_script_state_rewind(scripts->list.items[i]->state, now_ns);
    }
}

/* In the order in which they were due, so that time does not run backwards for the scripts. */
void nidsd_script_run_timers(struct nidsd_script_runtime *runtime, struct nidsd_clock_step step)
{
    struct nidsd_script_handler *const *timers = runtime->handlers[NIDSD_TOPIC_TIMER].items;
    size_t count = runtime->handlers[NIDSD_TOPIC_TIMER].count;
    if (step.abandoned)
        take_states_back(runtime->scripts, step);
    for (uint64_t second = step.from, next; second <= step.to; second = next) {
        next = UINT64_MAX;
        for (size_t i = 0; i < count; i++) {
            uint64_t due = due_after(timers[i], step.from);
            if (due == second)
                call_timer(runtime, timers[i], due * NIDSD_NS_PER_SECOND, false);
            else if (due > second)
                next = nidsd_min(next, due);
        }
    }
}

void nidsd_script_finish_timers(struct nidsd_script_runtime *runtime, uint64_t time_ns)
{
    for (size_t i = 0; i < runtime->handlers[NIDSD_TOPIC_TIMER].count; i++)
        call_timer(runtime, runtime->handlers[NIDSD_TOPIC_TIMER].items[i], time_ns, true);
}

void nidsd_script_runtime_tally(struct nidsd_script_runtime *runtime)
{
    for (size_t i = 0; i < runtime->count; i++)
        nidsd_script_instance_tally(runtime->instances[i]);
}
