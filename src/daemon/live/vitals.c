#include "daemon/live/vitals.h"

void nidsd_vitals_note_usage(struct nidsd_vitals *vitals, const struct nidsd_worker *worker)
{
    struct nidsd_usage usage = nidsd_worker_usage(worker);
    vitals->flows = usage.flows;
    for (size_t i = 0; i < NIDSD_MEMCAP_COUNT; i++) {
        vitals->used[i] = usage.used[i];
        vitals->limit[i] = usage.limit[i];
    }
}

struct nidsd_usage nidsd_vitals_usage(const struct nidsd_vitals *vitals)
{
    struct nidsd_usage usage = { .flows = vitals->flows };
    for (size_t i = 0; i < NIDSD_MEMCAP_COUNT; i++) {
        usage.used[i] = vitals->used[i];
        usage.limit[i] = vitals->limit[i];
    }
    return usage;
}
