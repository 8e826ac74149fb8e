#include "output/record_queue.h"

#include <stdlib.h>

enum {
    /* Large enough to make the hand-over cheap, and small enough to stay in the core's cache. */
    FULL_BUFFER = 240 * 1024,
    FEWEST_PLACES = 8,
    MOST_VARIANTS = 256,
};

bool nidsd_record_queue_init(struct nidsd_record_queue *queue, uint64_t limit, size_t most_places)
{
    size_t buffer_size = nidsd_max(nidsd_min(limit / FEWEST_PLACES, FULL_BUFFER), 1);
    size_t places = nidsd_min(nidsd_max(limit / buffer_size, FEWEST_PLACES), most_places);
    *queue = (struct nidsd_record_queue){
        .places = places,
        .buffer_size = buffer_size,
        .items = calloc(places, sizeof(*queue->items)),
        .spares = calloc(places, sizeof(*queue->spares)),
    };
    return queue->items && queue->spares;
}

static struct nidsd_records *item_at(const struct nidsd_record_queue *queue, size_t position)
{
    return &queue->items[(queue->first + position) % queue->places];
}

void nidsd_record_queue_release(struct nidsd_record_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        nidsd_json_release(&item_at(queue, i)->bytes);
    while (queue->spare_count)
        nidsd_json_release(&queue->spares[--queue->spare_count]);
    free(queue->items);
    free(queue->spares);
}

/* The latest of this variant, but not the first in the queue, which is being written. */
static struct nidsd_records *last_of(const struct nidsd_record_queue *queue, uint32_t variant)
{
    size_t count = queue->count;
    for (size_t back = 1; back < count && back <= MOST_VARIANTS; back++) {
        struct nidsd_records *records = item_at(queue, count - back);
        if (records->variant == variant)
            return records;
    }
    return NULL;
}

/* While the thread is behind, a flush of a few records must not use up a place of its own. */
bool nidsd_record_queue_top_up(struct nidsd_record_queue *queue, struct nidsd_records *records)
{
    struct nidsd_records *last = last_of(queue, records->variant);
    if (!last || last->bytes.length + records->bytes.length > queue->buffer_size)
        return false;
    nidsd_json_raw(&last->bytes, records->bytes.data, records->bytes.length);
    if (last->bytes.failed) {
        last->bytes.failed = false;
        return false;
    }
    last->count += records->count;
    records->bytes.length = 0;
    return true;
}

void nidsd_record_queue_push(struct nidsd_record_queue *queue, struct nidsd_records *records)
{
    *item_at(queue, queue->count++) = *records;
    records->bytes =
        queue->spare_count ? queue->spares[--queue->spare_count] : (struct nidsd_json){ 0 };
}

void nidsd_record_queue_pop(struct nidsd_record_queue *queue)
{
    struct nidsd_json *bytes = &item_at(queue, 0)->bytes;
    bytes->length = 0;
    queue->spares[queue->spare_count++] = *bytes;
    queue->first = (queue->first + 1) % queue->places;
    queue->count--;
}
