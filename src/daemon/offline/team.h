/*
 * The workers that inspect capture files. One worker runs on the caller's thread; several get
 * a thread each, and take turns to read.
 */
#pragma once

#include "daemon/account/totals.h"
#include "daemon/offline/turns.h"
#include "daemon/process/placement.h"
#include "output/logs.h"

struct nidsd_team;

/* The placement outlives the team. NULL fills *err. */
struct nidsd_team *nidsd_team_start(const struct nidsd_ruleset *ruleset, struct nidsd_logs *logs,
                                    unsigned count, const struct nidsd_placement *placement,
                                    struct nidsd_error *err);

/* Reads at most one burst, and returns whether more may come. One thread runs it at a time. */
typedef bool nidsd_team_step(void *user);
/* Runs steps until the last, and ends every flow and the threads. It is then settled for good. */
void nidsd_team_run(struct nidsd_team *team, nidsd_team_step *step, void *user);

/* These three are for a step. The flows that are open at the end, end at the last time set. */
void nidsd_team_set_time(struct nidsd_team *team, uint64_t time_ns);
/* The frames, up to NIDSD_BATCH_FRAMES, are of the capture's burst. */
void nidsd_team_inspect(struct nidsd_team *team, struct nidsd_capture *capture,
                        struct nidsd_frame *frames, size_t count);
/* Waits until the workers rest, and sends what they have logged to the files. */
void nidsd_team_settle(struct nidsd_team *team);

/* These three need a settled team. */
void nidsd_team_read_counters(const struct nidsd_team *team, struct nidsd_totals *totals);
void nidsd_team_add_alerts(const struct nidsd_team *team, struct nidsd_totals *totals);
struct nidsd_logger *nidsd_team_logger(struct nidsd_team *team);

void nidsd_team_free(struct nidsd_team *team);
