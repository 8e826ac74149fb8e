/* The command line. */
#pragma once

#include <nidsd/nidsd.h>
#include <sched.h>
#include <stdio.h>

#include "base/vector.h"
#include "daemon/bench/options.h"
#include "daemon/settings/settings_texts.h"

enum {
    NIDSD_MAX_WORKERS = 256
};

enum nidsd_command {
    NIDSD_COMMAND_RUN,
    NIDSD_COMMAND_EXPLAIN,
    NIDSD_COMMAND_TEST,
    NIDSD_COMMAND_TOP,
    NIDSD_COMMAND_BENCH,
    NIDSD_COMMAND_REPORT,
    NIDSD_COMMAND_DUMP_CONFIG,
    NIDSD_COMMAND_LIST_SETTINGS,
    NIDSD_COMMAND_LIST_KEYWORDS,
    NIDSD_COMMAND_BUILD_INFO,
    NIDSD_COMMAND_VERSION,
    NIDSD_COMMAND_HELP,
};

struct nidsd_override {
    const char *key;
    const char *value;
};

/* An interface to watch, or two to forward between. */
struct nidsd_interface_flag {
    const char *name;
    const char *peer; /* or NULL */
};

struct nidsd_rule_id {
    uint32_t gid;
    uint32_t sid;
    bool has_gid;
};

/* Its texts point into argv. */
struct nidsd_flags {
    enum nidsd_command command;
    NIDSD_VECTOR(const char *) inputs;
    NIDSD_VECTOR(struct nidsd_interface_flag) interfaces;
    NIDSD_VECTOR(unsigned) queue_numbers;
    const char *capture;  /* the live back end; NULL if not given */
    bool capture_is_live; /* its own flag named it, so the settings may name the interfaces */
    const char *divert;
    NIDSD_VECTOR(const char *) filter_words;
    const char *filter_file;
    NIDSD_VECTOR(const char *) rule_paths;
    bool only_these_rules;
    NIDSD_VECTOR(const char *) script_paths;
    NIDSD_VECTOR(const char *) intel_paths;
    const char *settings_file;
    struct nidsd_settings_texts
        *settings_texts; /* what it holds for the rule set; main() owns them */
    NIDSD_VECTOR(struct nidsd_override) overrides; /* --set, and the flags that stand for one */
    unsigned alert_formats;                        /* what -A chose; 0 if not given */
    const char *logged_packets;                    /* what --log-packets chose, or NULL */
    const char *zeek_format;                       /* "" for a bare --zeek-logs; NULL without */
    bool sniffs;
    bool sniffs_bytes;
    uint64_t sniff_count; /* 0 if not given */
    bool single_thread;
    unsigned workers; /* 0 if not given */
    cpu_set_t cpus;   /* empty if not given */
    bool prometheus;
    bool daemon;
    const char *pid_file;
    bool needs_socket;
    bool strict;
    bool profile_rules;
    struct nidsd_rule_id explained;
    const char *report_folder;
    const char *report_file; /* NULL if not given */
    bool verbose;
    struct nidsd_bench_options bench;
    const char *bench_flag; /* the name of one that was given, and that only --bench takes */
};

/* Start from all zeros, and release the flags even after a failure. Cuts up "KEY=VALUE" in argv. */
bool nidsd_flags_parse(struct nidsd_flags *flags, int argc, char **argv, struct nidsd_error *err);
/* The last step of parsing: refuses flags that do not go together. */
bool nidsd_flags_finish(struct nidsd_flags *flags, struct nidsd_error *err);
void nidsd_flags_release(struct nidsd_flags *flags);
void nidsd_flags_help(FILE *out);

static inline bool nidsd_flags_are_live(const struct nidsd_flags *flags)
{
    return flags->interfaces.count || flags->capture_is_live;
}
