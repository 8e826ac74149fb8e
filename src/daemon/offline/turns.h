/*
 * Lets several workers share one input with no thread to feed them. A worker that is about to run
 * out of work reads the next batch for all, and each then inspects its own part, in place.
 */
#pragma once

#include "capture/capture.h"

enum {
    NIDSD_TURN_BATCHES = 64,
    NIDSD_BATCH_FRAMES = 2048,
    /* Reading pauses while the batches hold this much, which only long records bring about. */
    NIDSD_TURN_BYTES = 64 << 20,
};

struct nidsd_batch {
    struct nidsd_capture_block block;
    unsigned users;
    struct nidsd_frame frames[NIDSD_BATCH_FRAMES];
    uint16_t starts[]; /* of each worker's frames, and then their end */
};

enum nidsd_turn {
    NIDSD_TURN_INSPECT,
    NIDSD_TURN_READ,
    NIDSD_TURN_END,
};

struct nidsd_turns;

/* NULL for want of memory. No worker gets a turn until it is opened or closed. */
struct nidsd_turns *nidsd_turns_new(unsigned workers);
void nidsd_turns_free(struct nidsd_turns *turns);
void nidsd_turns_open(struct nidsd_turns *turns);
/* No more is read. Each worker ends once it has seen all that was published. */
void nidsd_turns_close(struct nidsd_turns *turns);

/* Waits until there is something for this worker to do. */
enum nidsd_turn nidsd_turns_next(struct nidsd_turns *turns, unsigned worker);

/* The oldest batch that the worker has yet to finish, or NULL. */
struct nidsd_batch *nidsd_turns_pending(struct nidsd_turns *turns, unsigned worker);
void nidsd_turns_finish_batch(struct nidsd_turns *turns, unsigned worker);

/* The rest is for the worker whose turn it is to read. It may fill and publish one batch. */
struct nidsd_batch *nidsd_turns_vacant(struct nidsd_turns *turns);
void nidsd_turns_publish(struct nidsd_turns *turns);
/* Waits until the others have finished every batch. The caller must have finished its own. */
void nidsd_turns_await_rest(struct nidsd_turns *turns);
void nidsd_turns_end_reading(struct nidsd_turns *turns);
