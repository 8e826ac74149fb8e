#include "daemon/process/host_usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MICROSECONDS = 1000000,
    /* Columns of the "cpu" line in /proc/stat. */
    IOWAIT_COLUMN = 4,
    STEAL_COLUMN = 7,
};

static uint64_t microseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * MICROSECONDS + (uint64_t)time.tv_usec;
}

static void read_machine(struct nidsd_host_usage *usage)
{
    FILE *file = fopen("/proc/stat", "re");
    if (!file)
        return;
    char line[256];
    if (fgets(line, sizeof(line), file)) {
        uint64_t tick_us = MICROSECONDS / sysconf(_SC_CLK_TCK);
        uint64_t columns[STEAL_COLUMN + 1];
        char *rest = line + strcspn(line, " ");
        for (size_t i = 0; i <= STEAL_COLUMN; i++)
            columns[i] = strtoull(rest, &rest, 10);
        usage->iowait_us = columns[IOWAIT_COLUMN] * tick_us;
        usage->steal_us = columns[STEAL_COLUMN] * tick_us;
    }
    fclose(file);
}

uint64_t nidsd_host_resident_bytes(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return 0;
    char line[256];
    uint64_t pages = 0;
    if (fgets(line, sizeof(line), file))
        pages = strtoull(line + strcspn(line, " "), NULL, 10);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

struct nidsd_host_usage nidsd_host_usage_now(void)
{
    struct rusage own = { 0 };
    getrusage(RUSAGE_SELF, &own);
    struct nidsd_host_usage usage = {
        .user_us = microseconds(own.ru_utime),
        .system_us = microseconds(own.ru_stime),
        .max_rss = (uint64_t)own.ru_maxrss * 1024,
    };
    read_machine(&usage);
    return usage;
}

/* The kernel's count of I/O wait can go back. */
static uint64_t growth(uint64_t now, uint64_t start)
{
    return now > start ? now - start : 0;
}

struct nidsd_host_usage nidsd_host_usage_since(const struct nidsd_host_usage *start)
{
    struct nidsd_host_usage usage = nidsd_host_usage_now();
    usage.user_us = growth(usage.user_us, start->user_us);
    usage.system_us = growth(usage.system_us, start->system_us);
    usage.steal_us = growth(usage.steal_us, start->steal_us);
    usage.iowait_us = growth(usage.iowait_us, start->iowait_us);
    return usage;
}
