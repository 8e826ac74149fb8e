/* What every run does, whether it reads files or interfaces: its start and its end. */
#pragma once

#include "daemon/account/spare_room.h"
#include "daemon/account/totals.h"
#include "daemon/process/placement.h"
#include "daemon/process/process.h"
#include "daemon/rules/rule_files.h"
#include "daemon/rules/state_files.h"
#include "output/logs.h"

/* Set the first three, and leave the rest zero. */
struct nidsd_run {
    const struct nidsd_flags *flags;
    const struct nidsd_settings *settings;
    const char *log_folder; /* NULL to touch no log */

    struct nidsd_process process;
    struct nidsd_placement placement;
    struct nidsd_rule_files rules;
    struct nidsd_state_files *states;
    struct nidsd_logs *logs;
    struct nidsd_spare_room summary_room;
    struct nidsd_totals totals;

    struct nidsd_host_usage usage_at_start;
    uint64_t started; /* on the monotonic clock, as is the next */
    uint64_t next_stats;
    uint64_t stats_interval; /* 0 for none before the end */
};

/* The number of workers that the flags or the run mode fix; 0 if they leave it open. */
unsigned nidsd_run_fixed_workers(const struct nidsd_run *run);
/* With the placement planned: loads the rules and opens the logs. No interfaces means files. */
bool nidsd_run_set_up(struct nidsd_run *run, unsigned workers, size_t interfaces,
                      struct nidsd_error *err);
/* Before any worker starts. "kept" has a bit for each capability that capture still needs. */
bool nidsd_run_drop_privileges(const struct nidsd_run *run, uint64_t kept, struct nidsd_error *err);
void nidsd_run_announce(const struct nidsd_run *run, const char *news, const char *detail);
/* Starts the clocks, and says "engine started". */
void nidsd_run_begin(struct nidsd_run *run, const char *detail);

/* True once in each interval. */
bool nidsd_run_stats_due(struct nidsd_run *run, uint64_t now);
/* Adds the time, the host's figures and the lost events to the totals. */
void nidsd_run_update_totals(struct nidsd_run *run);
/* Writes the totals as a "stats" record, if those are wanted. */
void nidsd_run_log_stats(struct nidsd_run *run, struct nidsd_logger *logger);

/* Once the loggers are gone: closes the logs and gives the summary. Returns whether all went well.
 */
bool nidsd_run_conclude(struct nidsd_run *run, bool all_read);
void nidsd_run_release(struct nidsd_run *run);
