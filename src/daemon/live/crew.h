/*
 * The threads of a live sensor. They are stopped and started again around a change of links, and
 * the workers keep their flows through that. Only the main thread calls these functions.
 *
 * Where the links keep each flow on one queue, each worker reads its own queues. Otherwise one
 * reader lends the frames of all queues to the workers.
 */
#pragma once

#include "capture/live/divert.h"
#include "daemon/live/channel.h"
#include "daemon/live/vitals.h"
#include "daemon/run/run.h"

struct nidsd_crew;

struct nidsd_crew_config {
    struct nidsd_run *run;
    struct nidsd_channel *channels;
    size_t channel_count;
    bool links_steer_alike;
    struct nidsd_divert *divert; /* or NULL */
    int alarm;                   /* an eventfd, written when a channel fails */
};

/* Makes the workers, and starts no thread. NULL fills *err. */
struct nidsd_crew *nidsd_crew_new(const struct nidsd_crew_config *config, struct nidsd_error *err);
/* On the channels that are open. */
bool nidsd_crew_start(struct nidsd_crew *crew, struct nidsd_error *err);
bool nidsd_crew_hands_off(const struct nidsd_crew *crew);
/* Ends the threads, once they have drained every channel or, without "all", the failed ones. */
void nidsd_crew_stop(struct nidsd_crew *crew, bool all);
/* While stopped: keeps a channel's counts, and moves what must be closed to *remains. */
void nidsd_crew_retire(struct nidsd_crew *crew, struct nidsd_channel *channel,
                       struct nidsd_channel *remains);
/* While stopped: ends every flow, and adds the alerts to the run's totals. */
void nidsd_crew_finish(struct nidsd_crew *crew);

/* The steps of a reload, in order. Another thread may take the first and the last. */
bool nidsd_crew_prepare_switch(struct nidsd_crew *crew, const struct nidsd_ruleset *successor,
                               struct nidsd_error *err);
/* Each thread obeys at its next upkeep, and then writes to the alarm. */
void nidsd_crew_order_switch(struct nidsd_crew *crew, const struct nidsd_ruleset *successor);
/* False until all have. Then it adds the former rules' alerts to the run's totals. */
bool nidsd_crew_complete_switch(struct nidsd_crew *crew);
/* Also after a failure, and before either rule set is freed. */
void nidsd_crew_clear_switch(struct nidsd_crew *crew);

/* At any time: sets the run's totals to what the threads last published. */
void nidsd_crew_read_counts(struct nidsd_crew *crew);
/* Those of a worker, or of the reader, whose index follows theirs. */
const struct nidsd_vitals *nidsd_crew_vitals(const struct nidsd_crew *crew, unsigned index);
/* For the main thread's records. */
struct nidsd_logger *nidsd_crew_logger(const struct nidsd_crew *crew);
void nidsd_crew_free(struct nidsd_crew *crew);
