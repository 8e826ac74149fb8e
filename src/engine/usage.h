/* What a worker holds at this moment. */
#pragma once

#include <nidsd/nidsd.h>

enum nidsd_memcap {
    NIDSD_MEMCAP_DEFRAG,
    NIDSD_MEMCAP_FLOW,
    NIDSD_MEMCAP_STREAM,
    NIDSD_MEMCAP_REASSEMBLY,
    NIDSD_MEMCAP_APP,
    NIDSD_MEMCAP_COUNT,
};

struct nidsd_usage {
    uint64_t flows;
    uint64_t used[NIDSD_MEMCAP_COUNT];  /* in bytes */
    uint64_t limit[NIDSD_MEMCAP_COUNT]; /* the worker's share; 0 for none */
};

/* The setting, such as "flow.memcap". */
const char *nidsd_memcap_name(enum nidsd_memcap memcap);
/* On the worker's thread. */
struct nidsd_usage nidsd_worker_usage(const struct nidsd_worker *worker);
