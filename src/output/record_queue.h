/* The buffers that wait for an output's thread, and the empty ones. Its user has the lock. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"

/* Whole records of one variant, as a logger gathers them. */
struct nidsd_records {
    struct nidsd_json bytes;
    uint64_t count;
    uint32_t variant;
};

struct nidsd_record_queue {
    size_t places; /* these two never change */
    size_t buffer_size;
    struct nidsd_records *items; /* the first keeps its place while it is being written */
    size_t first;
    atomic_size_t count;       /* may be read without the lock */
    struct nidsd_json *spares; /* a stack, so that the warmest buffer is used next */
    size_t spare_count;
};

/* For "limit" bytes. Release it even after a failure, which is for want of memory. */
bool nidsd_record_queue_init(struct nidsd_record_queue *queue, uint64_t limit, size_t most_places);
void nidsd_record_queue_release(struct nidsd_record_queue *queue);

/* Both leave an empty buffer in place of the records. The first fails if none has room for them. */
bool nidsd_record_queue_top_up(struct nidsd_record_queue *queue, struct nidsd_records *records);
void nidsd_record_queue_push(struct nidsd_record_queue *queue, struct nidsd_records *records);
void nidsd_record_queue_pop(struct nidsd_record_queue *queue);

static inline bool nidsd_record_queue_is_full(const struct nidsd_record_queue *queue)
{
    return queue->count == queue->places;
}
