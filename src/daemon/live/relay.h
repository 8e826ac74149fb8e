/*
 * Lends one reader's bursts to the workers, uncopied, and returns them in order with their
 * verdicts.
 *
 * Nothing is lost here: when every burst is out the reader waits, and the capture ring fills.
 */
#pragma once

#include "daemon/live/burst.h"
#include "daemon/live/load.h"

struct nidsd_relay;

/* NULL for want of memory. */
struct nidsd_relay *nidsd_relay_new(const struct nidsd_ruleset *ruleset, unsigned workers);
/* For the reader, after a reload. Flows keep their workers. */
void nidsd_relay_use(struct nidsd_relay *relay, const struct nidsd_ruleset *successor);
void nidsd_relay_free(struct nidsd_relay *relay);

/* The reader's side. */

/* The burst to fill next; NULL while all are out. */
struct nidsd_burst *nidsd_relay_vacant(struct nidsd_relay *relay);
/* Deals that burst's frames out by their flows. */
void nidsd_relay_send(struct nidsd_relay *relay);
/* The oldest burst, if its workers are done with it. It is vacant again after this call. */
struct nidsd_burst *nidsd_relay_collect(struct nidsd_relay *relay);
bool nidsd_relay_is_empty(const struct nidsd_relay *relay);
/* Sleeps until the oldest burst can be collected, or the time is up. */
void nidsd_relay_await(struct nidsd_relay *relay, uint64_t timeout_ns);
/* When it is empty: tells the workers that no more will come. */
void nidsd_relay_close(struct nidsd_relay *relay);

/* A worker's side. */

enum nidsd_relay_outcome {
    NIDSD_RELAY_INSPECTED,
    NIDSD_RELAY_IDLE,
    NIDSD_RELAY_CLOSED,
};

/* Inspects its share of one burst. It waits for one up to the deadline, on the monotonic clock. */
enum nidsd_relay_outcome nidsd_relay_work(struct nidsd_relay *relay, unsigned index,
                                          struct nidsd_worker *worker, struct nidsd_load *load,
                                          uint64_t deadline_ns);
