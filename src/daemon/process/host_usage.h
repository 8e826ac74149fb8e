/* What the process has used, and what the machine has lost to its hypervisor and its disks. */
#pragma once

#include <stdint.h>

struct nidsd_host_usage {
    uint64_t user_us;
    uint64_t system_us;
    /* Over all cores. 0 where the kernel does not say. */
    uint64_t steal_us;
    uint64_t iowait_us;
    uint64_t max_rss; /* in bytes */
};

/* Of the process, at this moment. 0 without /proc. */
uint64_t nidsd_host_resident_bytes(void);
struct nidsd_host_usage nidsd_host_usage_now(void);
struct nidsd_host_usage nidsd_host_usage_since(const struct nidsd_host_usage *start);
