/* One worker's scripts, and the events' way to their handlers. */
#pragma once

#include "script/clock.h"
#include "script/fields.h"

/* What the scripts have subscribed to. */
struct nidsd_script_wishes {
    struct nidsd_row_wishes rows;
    uint32_t protocols; /* a bit for each enum nidsd_app_id */
    bool packet_counts;
    bool alerts;
};

/* Runs every script's top level, on any thread. The host is copied. NULL fills *err. */
struct nidsd_script_runtime *nidsd_script_runtime_new(const struct nidsd_scripts *scripts,
                                                      const struct nidsd_script_host *host,
                                                      const struct nidsd_rows *rows,
                                                      struct nidsd_error *err);
void nidsd_script_runtime_free(struct nidsd_script_runtime *runtime);
/* The sink for the rows is left to the caller. */
struct nidsd_script_wishes nidsd_script_runtime_wishes(const struct nidsd_script_runtime *runtime);

/* The row is NULL for a topic without a kind. */
void nidsd_script_deliver(struct nidsd_script_runtime *runtime, enum nidsd_topic topic,
                          const struct nidsd_script_event *event, const struct nidsd_row *row);
/*
 * Delivers a connection's start, perhaps later, and so too late to block it. Each script still
 * hears its events in their order.
 */
void nidsd_script_defer_start(struct nidsd_script_runtime *runtime,
                              const struct nidsd_script_event *event);
/* Delivers those that are left. Due before the timers run, and before the worker rests. */
void nidsd_script_catch_up(struct nidsd_script_runtime *runtime);
/* Calls each timer that is due within the step once, however often it was due. */
void nidsd_script_run_timers(struct nidsd_script_runtime *runtime, struct nidsd_clock_step step);
void nidsd_script_finish_timers(struct nidsd_script_runtime *runtime, uint64_t time_ns);
/* Brings the scripts' counts of calls up to date. */
void nidsd_script_runtime_tally(struct nidsd_script_runtime *runtime);
