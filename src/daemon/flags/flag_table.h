/* Every flag, with its help. flags.c says what one does, unless it only stands for a setting. */
#pragma once

#include <limits.h>

#include "daemon/flags/flags.h"

/* A flag with a letter has that as its id. */
enum long_flag {
    FLAG_SET = UCHAR_MAX + 1,
    FLAG_SCRIPT,
    FLAG_INTEL,
    FLAG_DATA_DIR,
    FLAG_CAPTURE,
    FLAG_AF_PACKET,
    FLAG_AF_XDP,
    FLAG_DPDK,
    FLAG_PCAP,
    FLAG_DPDK_EAL,
    FLAG_INLINE,
    FLAG_DIVERT,
    FLAG_SIMULATE_IPS,
    FLAG_PRIORITY,
    FLAG_RUNMODE,
    FLAG_WORKERS,
    FLAG_CPUS,
    FLAG_SHARD,
    FLAG_MATCHER,
    FLAG_PROMETHEUS,
    FLAG_PID_FILE,
    FLAG_USER,
    FLAG_GROUP,
    FLAG_UNIX_SOCKET,
    FLAG_TOP,
    FLAG_STRICT,
    FLAG_PROFILE_RULES,
    FLAG_SNIFF,
    FLAG_COUNT,
    FLAG_LOG_PACKETS,
    FLAG_ZEEK_LOGS,
    FLAG_EXPLAIN,
    FLAG_REPORT,
    FLAG_REPORT_FILE,
    FLAG_DUMP_CONFIG,
    FLAG_LIST_SETTINGS,
    FLAG_LIST_KEYWORDS,
    FLAG_BUILD_INFO,
    FLAG_BENCH,
    FLAG_OF_BENCH, /* the last; an enum nidsd_bench_flag is added to it */
};

#define BENCH_FLAG(name) (FLAG_OF_BENCH + NIDSD_BENCH_FLAG_##name)

struct nidsd_flag {
    int id;
    const char *name;
    const char *argument;
    const char *help;
    const char *setting; /* that takes its argument, or "yes" if it has none */
};

enum {
    NIDSD_MAX_FLAGS = 128
};

extern const struct nidsd_flag nidsd_known_flags[];
extern const size_t nidsd_flag_count;
