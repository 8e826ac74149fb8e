/* The counters as the public API numbers them: the plain ones, the skip reasons, each protocol's.
 */
#include "engine/worker.h"

enum {
    SKIP_REASONS = NIDSD_SKIP_COUNT - 1
};

#define X(id, name, help) "packets.skipped." name,
static const char *const skip_names[] = { NIDSD_SKIP_REASONS(X) };
#undef X

/* In the order of enum nidsd_app_counter. */
#define APP_NAMES(name) \
    { \
        "app_layer.flow." name, "app_layer.tx." name, "app_layer.error." name ".gap", \
            "app_layer.error." name ".parser", "app_layer.error." name ".alloc" \
    }
/* A protocol that runs over both transports is counted apart for each. */
#define X(id, name) { APP_NAMES(#name "_tcp"), APP_NAMES(#name "_udp"), APP_NAMES(#name) },
static const char *const app_names[][3][NIDSD_APP_COUNTER_COUNT] = { X(, unknown) X(, failed)
                                                                         NIDSD_PROTOCOLS(X) };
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

const char *nidsd_counter_name(size_t index)
{
    struct app_counter found;
    if (index < NIDSD_COUNTER_COUNT)
        return nidsd_counter_info[index].name;
    index -= NIDSD_COUNTER_COUNT;
    if (index < SKIP_REASONS)
        return skip_names[index];
    return find_app_counter(index - SKIP_REASONS, &found) ? found.name : NULL;
}

uint64_t nidsd_worker_counter(const struct nidsd_worker *worker, size_t index)
{
    struct app_counter found;
    if (index < NIDSD_COUNTER_COUNT)
        return worker->counters[index];
    index -= NIDSD_COUNTER_COUNT;
    if (index < SKIP_REASONS)
        return worker->skipped[index + 1];
    return find_app_counter(index - SKIP_REASONS, &found)
               ? worker->app_counters[found.counter][found.app][found.transport]
               : 0;
}
