/* The counters as the public API numbers them: plain, reasons, events, each protocol's. */
#include "engine/worker.h"

#define X(id, name) "decoder.event." name,
static const char *const event_names[] = { NIDSD_DECODE_EVENTS(X) };
#undef X

#define X(id, name, help) "packets.skipped." name,
static const char *const skip_names[] = { NIDSD_SKIP_REASONS(X) };
#undef X

#define X(id, name, text) "ips.drop_reason." name,
static const char *const drop_names[] = { NIDSD_DROP_REASONS(X) };
#undef X

/* In the order of enum nidsd_app_counter. */
#define APP_NAMES(name) \
    { \
        "app_layer.flow." name, "app_layer.tx." name, "app_layer.error." name ".gap", \
            "app_layer.error." name ".parser", "app_layer.error." name ".alloc" \
    }
/* A protocol that runs over both transports is counted apart for each. */
#define X(id, symbol, name) { APP_NAMES(name "_tcp"), APP_NAMES(name "_udp"), APP_NAMES(name) },
static const char *const app_names[][3][NIDSD_APP_COUNTER_COUNT] = { X(, , "unknown") X(
    , , "failed") NIDSD_PROTOCOLS(X) };
#undef X

struct app_counter {
    size_t app;
    size_t transport;
    size_t counter;
    const char *name;
};

static bool find_app_counter(size_t index, struct app_counter *found)
{
    const unsigned both = NIDSD_OVER_TCP | NIDSD_OVER_UDP;
    for (size_t i = 2 * NIDSD_APP_FAILED; i < 2 * NIDSD_APP_COUNT; i++) {
        size_t app = i / 2;
        size_t transport = i % 2;
        unsigned transports = app == NIDSD_APP_FAILED ? both : nidsd_protocols[app]->transports;
        size_t count = nidsd_protocols[app]->parse ? NIDSD_APP_COUNTER_COUNT : 1;
        if (!(transports >> transport & 1))
            continue;
        if (index < count) {
            *found =
                (struct app_counter){ app, transport, index,
                                      app_names[app][transports == both ? transport : 2][index] };
            return true;
        }
        index -= count;
    }
    return false;
}

/* The worker may be NULL, and the value is then 0. */
static const char *read_counter(const struct nidsd_worker *worker, size_t index, uint64_t *value)
{
    if (index < NIDSD_COUNTER_COUNT) {
        *value = worker ? worker->counters[index] : 0;
        return nidsd_counter_info[index].name;
    }
    index -= NIDSD_COUNTER_COUNT;
    if (index < NIDSD_COUNT_OF(skip_names)) {
        *value = worker ? worker->skipped[index + 1] : 0;
        return skip_names[index];
    }
    index -= NIDSD_COUNT_OF(skip_names);
    if (index < NIDSD_COUNT_OF(drop_names)) {
        *value = worker ? worker->dropped[index + 1] : 0;
        return drop_names[index];
    }
    index -= NIDSD_COUNT_OF(drop_names);
    if (index < NIDSD_COUNT_OF(event_names)) {
        *value = worker ? worker->decode_events[index] : 0;
        return event_names[index];
    }
    struct app_counter found = { 0 };
    bool exists = find_app_counter(index - NIDSD_COUNT_OF(event_names), &found);
    *value = worker && exists ? worker->app_counters[found.counter][found.app][found.transport] : 0;
    return found.name;
}

const char *nidsd_counter_name(size_t index)
{
    uint64_t unused;
    return read_counter(NULL, index, &unused);
}

uint64_t nidsd_worker_counter(const struct nidsd_worker *worker, size_t index)
{
    uint64_t value;
    read_counter(worker, index, &value);
    return value;
}
