#include "daemon/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_BYTES = 256 * 1024
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static bool resize(struct nidsd_batch *batch, size_t capacity)
{
    uint8_t *bytes = realloc(batch->bytes, capacity);
    if (!bytes)
        return false;
    batch->bytes = bytes;
    batch->capacity = capacity;
    return true;
}

struct nidsd_ring *nidsd_ring_new(void)
{
    struct nidsd_ring *ring = calloc(1, sizeof(*ring));
    if (!ring)
        return NULL;
    sem_init(&ring->vacant, 0, NIDSD_RING_BATCHES);
    sem_init(&ring->filled, 0, 0);
    for (size_t i = 0; i < NIDSD_RING_BATCHES; i++) {
        if (!resize(&ring->batches[i], BATCH_BYTES)) {
            nidsd_ring_free(ring);
            return NULL;
        }
    }
    return ring;
}

void nidsd_ring_free(struct nidsd_ring *ring)
{
    if (!ring)
        return;
    for (size_t i = 0; i < NIDSD_RING_BATCHES; i++)
        free(ring->batches[i].bytes);
    sem_destroy(&ring->vacant);
    sem_destroy(&ring->filled);
    free(ring);
}

static struct nidsd_batch *batch_to_fill(struct nidsd_ring *ring)
{
    if (!ring->filling) {
        wait_for(&ring->vacant);
        ring->filling = &ring->batches[ring->next_to_fill++ % NIDSD_RING_BATCHES];
        ring->filling->count = 0;
        ring->filling->used = 0;
    }
    return ring->filling;
}

void nidsd_ring_send(struct nidsd_ring *ring)
{
    if (!ring->filling)
        return;
    ring->filling = NULL;
    sem_post(&ring->filled);
}

bool nidsd_ring_push(struct nidsd_ring *ring, const struct nidsd_frame *frame)
{
    struct nidsd_batch *batch = batch_to_fill(ring);
    bool fits =
        batch->count < NIDSD_BATCH_FRAMES && frame->captured <= batch->capacity - batch->used;
    if (!fits && batch->count) {
        nidsd_ring_send(ring);
        batch = batch_to_fill(ring);
    }
    if (frame->captured > batch->capacity && !resize(batch, frame->captured))
        return false;

    struct nidsd_frame *copy = &batch->frames[batch->count++];
    *copy = *frame;
    copy->data = memcpy(batch->bytes + batch->used, frame->data, frame->captured);
    batch->used += frame->captured;
    return true;
}

void nidsd_ring_await_empty(struct nidsd_ring *ring)
{
    nidsd_ring_send(ring);
    for (size_t i = 0; i < NIDSD_RING_BATCHES; i++)
        wait_for(&ring->vacant);
    for (size_t i = 0; i < NIDSD_RING_BATCHES; i++)
        sem_post(&ring->vacant);
}

void nidsd_ring_close(struct nidsd_ring *ring)
{
    batch_to_fill(ring)->last = true;
    nidsd_ring_send(ring);
}

struct nidsd_batch *nidsd_ring_take(struct nidsd_ring *ring)
{
    wait_for(&ring->filled);
    return &ring->batches[ring->next_to_take++ % NIDSD_RING_BATCHES];
}

void nidsd_ring_give_back(struct nidsd_ring *ring)
{
    sem_post(&ring->vacant);
}
