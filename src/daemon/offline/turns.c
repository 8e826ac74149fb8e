#include "daemon/offline/turns.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    RUNNING_LOW = 2, /* with fewer batches waiting, a worker reads more */
    /* Waking a worker for each batch that comes free would slow the one that is behind. */
    WORTH_WAKING = NIDSD_TURN_BATCHES / 4,
    LARGEST_SPARE = NIDSD_TURN_BYTES / NIDSD_TURN_BATCHES,
};

/* The lock guards all of it but "filling", which is the reading worker's. */
struct nidsd_turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned workers;
    bool open, closed, reading;
    struct nidsd_batch *filling;
    struct nidsd_batch *spares[NIDSD_TURN_BATCHES]; /* the last is the likeliest to be in cache */
    size_t spare_count;
    struct nidsd_batch *in_order[NIDSD_TURN_BATCHES];
    size_t bytes_in_use; /* by the batches that a worker has yet to finish */
    uint64_t published;
    uint64_t finished[]; /* by worker */
};

struct nidsd_turns *nidsd_turns_new(unsigned workers)
{
    struct nidsd_turns *turns = calloc(1, sizeof(*turns) + workers * sizeof(*turns->finished));
    if (!turns)
        return NULL;
    pthread_mutex_init(&turns->lock, NULL);
    pthread_cond_init(&turns->changed, NULL);
    turns->workers = workers;
    while (turns->spare_count < NIDSD_TURN_BATCHES) {
        struct nidsd_batch *batch =
            calloc(1, sizeof(*batch) + (workers + 1) * sizeof(*batch->starts));
        if (!batch) {
            nidsd_turns_free(turns);
            return NULL;
        }
        turns->spares[turns->spare_count++] = batch;
    }
    return turns;
}

void nidsd_turns_free(struct nidsd_turns *turns)
{
    if (!turns)
        return;
    for (size_t i = 0; i < turns->spare_count; i++) {
        free(turns->spares[i]->block.bytes);
        free(turns->spares[i]);
    }
    pthread_mutex_destroy(&turns->lock);
    pthread_cond_destroy(&turns->changed);
    free(turns);
}

static void unlock_and_wake(struct nidsd_turns *turns)
{
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_broadcast(&turns->changed);
}

void nidsd_turns_open(struct nidsd_turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->open = true;
    unlock_and_wake(turns);
}

void nidsd_turns_close(struct nidsd_turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->closed = true;
    unlock_and_wake(turns);
}

static bool should_read(const struct nidsd_turns *turns, unsigned worker)
{
    return turns->open && !turns->closed && !turns->reading && turns->spare_count &&
           turns->bytes_in_use < NIDSD_TURN_BYTES &&
           turns->published - turns->finished[worker] < RUNNING_LOW;
}

enum nidsd_turn nidsd_turns_next(struct nidsd_turns *turns, unsigned worker)
{
    pthread_mutex_lock(&turns->lock);
    while (!turns->closed && turns->finished[worker] == turns->published &&
           !should_read(turns, worker))
        pthread_cond_wait(&turns->changed, &turns->lock);
    enum nidsd_turn turn =
        turns->finished[worker] < turns->published ? NIDSD_TURN_INSPECT : NIDSD_TURN_END;
    if (should_read(turns, worker)) {
        turns->reading = true;
        turns->filling = turns->spares[--turns->spare_count];
        turn = NIDSD_TURN_READ;
    }
    pthread_mutex_unlock(&turns->lock);
    return turn;
}

static struct nidsd_batch *oldest(const struct nidsd_turns *turns, unsigned worker)
{
    return turns->in_order[turns->finished[worker] % NIDSD_TURN_BATCHES];
}

struct nidsd_batch *nidsd_turns_pending(struct nidsd_turns *turns, unsigned worker)
{
    pthread_mutex_lock(&turns->lock);
    struct nidsd_batch *batch =
        turns->finished[worker] < turns->published ? oldest(turns, worker) : NULL;
    pthread_mutex_unlock(&turns->lock);
    return batch;
}

static bool all_are_finished(const struct nidsd_turns *turns)
{
    return turns->spare_count + (turns->filling != NULL) == NIDSD_TURN_BATCHES;
}

static void make_spare(struct nidsd_turns *turns, struct nidsd_batch *batch)
{
    turns->bytes_in_use -= batch->block.capacity;
    if (batch->block.capacity > LARGEST_SPARE) {
        free(batch->block.bytes);
        batch->block = (struct nidsd_capture_block){ 0 };
    }
    turns->spares[turns->spare_count++] = batch;
}

void nidsd_turns_finish_batch(struct nidsd_turns *turns, unsigned worker)
{
    pthread_mutex_lock(&turns->lock);
    struct nidsd_batch *batch = oldest(turns, worker);
    turns->finished[worker]++;
    bool wakes = false;
    if (--batch->users == 0) {
        make_spare(turns, batch);
        wakes = turns->spare_count == WORTH_WAKING || all_are_finished(turns);
    }
    if (wakes)
        unlock_and_wake(turns);
    else
        pthread_mutex_unlock(&turns->lock);
}

struct nidsd_batch *nidsd_turns_vacant(struct nidsd_turns *turns)
{
    return turns->filling;
}

void nidsd_turns_publish(struct nidsd_turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    turns->filling->users = turns->workers;
    turns->bytes_in_use += turns->filling->block.capacity;
    turns->in_order[turns->published++ % NIDSD_TURN_BATCHES] = turns->filling;
    turns->filling = NULL;
    unlock_and_wake(turns);
}

void nidsd_turns_await_rest(struct nidsd_turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    while (!all_are_finished(turns))
        pthread_cond_wait(&turns->changed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void nidsd_turns_end_reading(struct nidsd_turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    if (turns->filling)
        turns->spares[turns->spare_count++] = turns->filling;
    turns->filling = NULL;
    turns->reading = false;
    unlock_and_wake(turns);
}
