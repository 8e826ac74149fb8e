#include "engine/recorder/backlog.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/hash.h"
#include "base/pool.h"

enum {
    BYTES_PER_BUCKET = 512,
    MAX_BUCKETS = 1 << 22,
};

struct copy {
    STAILQ_ENTRY(copy) link;
    uint64_t time_ns;
    uint32_t captured;
    uint32_t length;
    uint16_t link_type;
    uint8_t data[];
};

/* None is empty, so the cap bounds their number too. */
struct queue {
    uint64_t key;
    struct queue *next_in_bucket;
    TAILQ_ENTRY(queue) by_age;
    STAILQ_HEAD(, copy) copies;
    size_t size;
};

struct nidsd_backlog {
    struct nidsd_pool pool;
    size_t queue_cap;
    uint64_t seed;
    TAILQ_HEAD(, queue) by_age; /* the one that has been quiet for longest is first */
    size_t mask;
    struct queue *buckets[];
};

struct nidsd_backlog *nidsd_backlog_new(size_t memcap, size_t queue_cap, uint64_t seed)
{
    size_t count = 1;
    while (count < MAX_BUCKETS && 2 * count * BYTES_PER_BUCKET <= memcap)
        count *= 2;
    size_t table_size = count * sizeof(struct queue *);
    struct nidsd_backlog *backlog = calloc(1, sizeof(*backlog) + table_size);
    if (!backlog)
        return NULL;
    backlog->pool.limit = memcap > table_size ? memcap - table_size : 1;
    backlog->queue_cap = nidsd_min(queue_cap, backlog->pool.limit / 2);
    backlog->seed = seed;
    backlog->mask = count - 1;
    TAILQ_INIT(&backlog->by_age);
    return backlog;
}

/* The pointer to the key's queue, or the NULL at the end of its bucket. */
static struct queue **place_of(struct nidsd_backlog *backlog, uint64_t key)
{
    struct queue **place = &backlog->buckets[nidsd_hash_word(backlog->seed, key) & backlog->mask];
    while (*place && (*place)->key != key)
        place = &(*place)->next_in_bucket;
    return place;
}

static void unlist(struct nidsd_backlog *backlog, struct queue *queue)
{
    *place_of(backlog, queue->key) = queue->next_in_bucket;
    TAILQ_REMOVE(&backlog->by_age, queue, by_age);
}

static void enlist(struct nidsd_backlog *backlog, struct queue *queue, uint64_t key)
{
    queue->key = key;
    queue->next_in_bucket = NULL;
    *place_of(backlog, key) = queue;
    TAILQ_INSERT_TAIL(&backlog->by_age, queue, by_age);
}

/* Returns false if that was its last frame, so that the queue is gone. */
static bool drop_first(struct nidsd_backlog *backlog, struct queue *queue)
{
    struct copy *copy = STAILQ_FIRST(&queue->copies);
    size_t size = sizeof(*copy) + copy->captured;
    STAILQ_REMOVE_HEAD(&queue->copies, link);
    nidsd_pool_give(&backlog->pool, copy, size);
    queue->size -= size;
    if (!STAILQ_EMPTY(&queue->copies))
        return true;
    unlist(backlog, queue);
    nidsd_pool_give(&backlog->pool, queue, sizeof(*queue));
    return false;
}

void nidsd_backlog_free(struct nidsd_backlog *backlog)
{
    if (!backlog)
        return;
    while (!TAILQ_EMPTY(&backlog->by_age))
        drop_first(backlog, TAILQ_FIRST(&backlog->by_age));
    nidsd_pool_drain(&backlog->pool);
    free(backlog);
}

/* Any queue may be gone afterwards. */
static void *take_room(struct nidsd_backlog *backlog, size_t size)
{
    void *block = nidsd_pool_take(&backlog->pool, size);
    while (!block && !TAILQ_EMPTY(&backlog->by_age)) {
        drop_first(backlog, TAILQ_FIRST(&backlog->by_age));
        block = nidsd_pool_take(&backlog->pool, size);
    }
    return block;
}

static void after_growth(struct nidsd_backlog *backlog, struct queue *queue)
{
    TAILQ_REMOVE(&backlog->by_age, queue, by_age);
    TAILQ_INSERT_TAIL(&backlog->by_age, queue, by_age);
    while (queue->size > backlog->queue_cap && drop_first(backlog, queue))
        continue;
}

static struct queue *find_or_add(struct nidsd_backlog *backlog, uint64_t key)
{
    struct queue *queue = *place_of(backlog, key);
    if (queue)
        return queue;
    queue = take_room(backlog, sizeof(*queue));
    if (!queue)
        return NULL;
    queue->size = 0;
    STAILQ_INIT(&queue->copies);
    enlist(backlog, queue, key);
    return queue;
}

void nidsd_backlog_add(struct nidsd_backlog *backlog, uint64_t key, const struct nidsd_frame *frame)
{
    size_t size = sizeof(struct copy) + frame->captured;
    struct copy *copy = size <= backlog->queue_cap ? take_room(backlog, size) : NULL;
    struct queue *queue = copy ? find_or_add(backlog, key) : NULL;
    if (!queue) {
        nidsd_pool_give(&backlog->pool, copy, size);
        return;
    }
    copy->time_ns = frame->time_ns;
    copy->captured = frame->captured;
    copy->length = frame->length;
    copy->link_type = frame->link_type;
    if (frame->captured)
        memcpy(copy->data, frame->data, frame->captured);
    STAILQ_INSERT_TAIL(&queue->copies, copy, link);
    queue->size += size;
    after_growth(backlog, queue);
}

void nidsd_backlog_move(struct nidsd_backlog *backlog, uint64_t from, uint64_t to)
{
    struct queue *source = *place_of(backlog, from);
    if (!source || from == to)
        return;
    unlist(backlog, source);
    struct queue *target = *place_of(backlog, to);
    if (!target) {
        enlist(backlog, source, to);
        return;
    }
    STAILQ_CONCAT(&target->copies, &source->copies);
    target->size += source->size;
    nidsd_pool_give(&backlog->pool, source, sizeof(*source));
    after_growth(backlog, target);
}

void nidsd_backlog_drain(struct nidsd_backlog *backlog, uint64_t key, nidsd_backlog_reader *reader,
                         void *user)
{
    struct queue *queue = *place_of(backlog, key);
    for (bool more = queue != NULL; more; more = drop_first(backlog, queue)) {
        const struct copy *copy = STAILQ_FIRST(&queue->copies);
        if (reader)
            reader(user, &(struct nidsd_frame){ .data = copy->data,
                                                .captured = copy->captured,
                                                .length = copy->length,
                                                .time_ns = copy->time_ns,
                                                .link_type = copy->link_type });
    }
}

void nidsd_backlog_expire(struct nidsd_backlog *backlog, uint64_t key, uint64_t time_ns)
{
    struct queue *queue = *place_of(backlog, key);
    while (queue && STAILQ_FIRST(&queue->copies)->time_ns < time_ns && drop_first(backlog, queue))
        continue;
}
