/*
 * Carries frames from the reader to one worker, in batches.
 *
 * There is one producer and one consumer. Two semaphores count the batches, so a hand-over is one
 * atomic operation, and a side enters the kernel only to sleep or to wake the other.
 */
#pragma once

#include <nidsd/nidsd.h>
#include <semaphore.h>

enum {
    NIDSD_RING_BATCHES = 16,
    NIDSD_BATCH_FRAMES = 512
};

struct nidsd_batch {
    size_t count;
    bool last; /* no more will come */
    uint8_t *bytes;
    size_t used;
    size_t capacity;
    struct nidsd_frame frames[NIDSD_BATCH_FRAMES];
};

struct nidsd_ring {
    sem_t vacant;
    sem_t filled;
    struct nidsd_batch *filling; /* the producer's, or NULL */
    size_t next_to_fill;         /* the producer's */
    struct nidsd_batch batches[NIDSD_RING_BATCHES];
    size_t next_to_take; /* the consumer's */
};

struct nidsd_ring *nidsd_ring_new(void);
void nidsd_ring_free(struct nidsd_ring *ring);

/* The producer's side. Each waits while the ring is full. */

/* Copies the frame. False if there is no memory for one so large. */
bool nidsd_ring_push(struct nidsd_ring *ring, const struct nidsd_frame *frame);
/* Hands over a batch that is only partly full. */
void nidsd_ring_send(struct nidsd_ring *ring);
/* Waits until the consumer has given back all that was sent. */
void nidsd_ring_await_empty(struct nidsd_ring *ring);
void nidsd_ring_close(struct nidsd_ring *ring);

/* The consumer's side. Taking waits for a batch. */

struct nidsd_batch *nidsd_ring_take(struct nidsd_ring *ring);
void nidsd_ring_give_back(struct nidsd_ring *ring);
