#include "engine/usage.h"

#include "engine/worker.h"

const char *nidsd_memcap_name(enum nidsd_memcap memcap)
{
    static const char *const names[NIDSD_MEMCAP_COUNT] = {
        [NIDSD_MEMCAP_DEFRAG] = "defrag.memcap",
        [NIDSD_MEMCAP_FLOW] = "flow.memcap",
        [NIDSD_MEMCAP_STREAM] = "stream.memcap",
        [NIDSD_MEMCAP_REASSEMBLY] = "stream.reassembly.memcap",
        [NIDSD_MEMCAP_APP] = "app-layer.memcap",
    };
    return names[memcap];
}

struct nidsd_usage nidsd_worker_usage(const struct nidsd_worker *worker)
{
    const struct nidsd_pool *pools[NIDSD_MEMCAP_COUNT] = {
        [NIDSD_MEMCAP_DEFRAG] = nidsd_defrag_pool(worker->defrag),
        [NIDSD_MEMCAP_FLOW] = &worker->flows.pool,
        [NIDSD_MEMCAP_STREAM] = &worker->tracker.sessions,
        [NIDSD_MEMCAP_REASSEMBLY] = &worker->tracker.data,
        [NIDSD_MEMCAP_APP] = &worker->app_pool,
    };
    struct nidsd_usage usage = { .flows = worker->flows.count };
    for (size_t i = 0; i < NIDSD_MEMCAP_COUNT; i++) {
        usage.used[i] = pools[i]->used;
        usage.limit[i] = pools[i]->limit;
    }
    return usage;
}
