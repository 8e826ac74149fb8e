/* What one thread of a live sensor shows of itself, beside its counters. Any thread may read it. */
#pragma once

#include "daemon/account/recent_alerts.h"
#include "daemon/live/load.h"
#include "engine/usage.h"

/* Start from all zeros. */
struct nidsd_vitals {
    struct nidsd_load load;
    struct nidsd_recent_alerts alerts;
    _Atomic uint64_t rounds; /* it grows while the thread is not stuck */
    _Atomic uint64_t flows;
    _Atomic uint64_t used[NIDSD_MEMCAP_COUNT];
    _Atomic uint64_t limit[NIDSD_MEMCAP_COUNT];
};

/* On the worker's thread. */
void nidsd_vitals_note_usage(struct nidsd_vitals *vitals, const struct nidsd_worker *worker);
struct nidsd_usage nidsd_vitals_usage(const struct nidsd_vitals *vitals);
