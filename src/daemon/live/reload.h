/*
 * Reloads the rules of a live sensor: loads them on a thread of its own, and has each worker switch
 * between two bursts. Only the main thread calls these functions, and none but the last blocks.
 */
#pragma once

#include "daemon/live/crew.h"

struct nidsd_reloader;

enum nidsd_reload_outcome {
    NIDSD_RELOAD_PENDING,
    NIDSD_RELOAD_DONE,   /* every worker has the new rules, and run->rules describes them */
    NIDSD_RELOAD_FAILED, /* the old rules stay */
};

/* "alarm" is an eventfd, written whenever nidsd_reloader_advance() has work. NULL fills *err. */
struct nidsd_reloader *nidsd_reloader_new(struct nidsd_run *run, struct nidsd_crew *crew, int alarm,
                                          struct nidsd_error *err);
/*
 * Returns the number, from 1, of a reload that has read no file yet. Requests during a reload
 * share the one that follows it.
 */
uint64_t nidsd_reloader_request(struct nidsd_reloader *reloader);
/*
 * Call it in each round. It may replace what run->rules holds, so keep no pointer into that. It
 * ends at most one reload, and tells the console.
 */
void nidsd_reloader_advance(struct nidsd_reloader *reloader);
/* Ask after each advance: a number before the latest that ended has the latest's outcome. */
enum nidsd_reload_outcome nidsd_reloader_outcome(const struct nidsd_reloader *reloader,
                                                 uint64_t number, struct nidsd_error *why);
/* Whether a reload is under way or waiting. */
bool nidsd_reloader_is_busy(const struct nidsd_reloader *reloader);
/* When the rules in use were loaded, in nanoseconds since 1970. */
uint64_t nidsd_reloader_loaded_at(const struct nidsd_reloader *reloader);
/* With the crew stopped, before it is finished: waits for a load in hand. Takes NULL. */
void nidsd_reloader_free(struct nidsd_reloader *reloader);
