#include "daemon/live/relay.h"

#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"

enum {
    /* One more burst of a queue's frames may wait to be merged. */
    SLOTS = NIDSD_MAX_LENT / NIDSD_MAX_BURST - 1,
    CACHE_LINE = 64,
};

struct slot {
    struct nidsd_burst burst;
    _Alignas(CACHE_LINE) atomic_uint workers_left;
};

/*
 * The semaphore counts the entries. NULL is the last. Each is atomic, and so publishes its slot
 * itself, because ThreadSanitizer does not know that sem_clockwait() orders memory.
 */
struct mailbox {
    _Alignas(CACHE_LINE) sem_t filled;
    _Atomic(struct slot *) entries[SLOTS];
    uint64_t posted; /* the reader's */
    uint64_t taken;  /* the worker's */
};

struct nidsd_relay {
    const struct nidsd_ruleset *ruleset;
    unsigned workers;
    uint64_t sent, collected; /* the reader's */
    atomic_bool reader_sleeps;
    sem_t progress;
    struct slot slots[SLOTS];
    struct mailbox mailboxes[];
};

struct nidsd_relay *nidsd_relay_new(const struct nidsd_ruleset *ruleset, unsigned workers)
{
    size_t size = sizeof(struct nidsd_relay) + workers * sizeof(struct mailbox);
    struct nidsd_relay *relay = aligned_alloc(CACHE_LINE, size);
    if (!relay)
        return NULL;
    memset(relay, 0, size);
    relay->ruleset = ruleset;
    relay->workers = workers;
    sem_init(&relay->progress, 0, 0);
    for (unsigned i = 0; i < workers; i++)
        sem_init(&relay->mailboxes[i].filled, 0, 0);
    return relay;
}

void nidsd_relay_use(struct nidsd_relay *relay, const struct nidsd_ruleset *successor)
{
    relay->ruleset = successor;
}

void nidsd_relay_free(struct nidsd_relay *relay)
{
    if (!relay)
        return;
    sem_destroy(&relay->progress);
    for (unsigned i = 0; i < relay->workers; i++)
        sem_destroy(&relay->mailboxes[i].filled);
    free(relay);
}

struct nidsd_burst *nidsd_relay_vacant(struct nidsd_relay *relay)
{
    return relay->sent - relay->collected < SLOTS ? &relay->slots[relay->sent % SLOTS].burst : NULL;
}

static void post(struct mailbox *mailbox, struct slot *slot)
{
    atomic_store_explicit(&mailbox->entries[mailbox->posted++ % SLOTS], slot, memory_order_release);
    sem_post(&mailbox->filled);
}

void nidsd_relay_send(struct nidsd_relay *relay)
{
    struct slot *slot = &relay->slots[relay->sent++ % SLOTS];
    struct nidsd_burst *burst = &slot->burst;
    bool is_involved[NIDSD_MAX_WORKERS] = { 0 };
    uint16_t involved[NIDSD_MAX_BURST];
    unsigned involved_count = 0;
    for (size_t i = 0; i < burst->count; i++) {
        if (burst->workers[i] == NIDSD_NO_WORKER)
            continue;
        uint16_t worker =
            (uint64_t)nidsd_frame_hash(relay->ruleset, &burst->frames[i]) * relay->workers >> 32;
        burst->workers[i] = worker;
        burst->sources[i]->counters[NIDSD_PORT_HANDED_OFF]++;
        if (!is_involved[worker])
            involved[involved_count++] = worker;
        is_involved[worker] = true;
    }
    slot->workers_left = involved_count;
    for (unsigned i = 0; i < involved_count; i++)
        post(&relay->mailboxes[involved[i]], slot);
    if (!nidsd_relay_vacant(relay))
        burst->sources[0]->counters[NIDSD_PORT_HANDOFF_WAITS]++;
}

bool nidsd_relay_is_empty(const struct nidsd_relay *relay)
{
    return relay->sent == relay->collected;
}

struct nidsd_burst *nidsd_relay_collect(struct nidsd_relay *relay)
{
    struct slot *oldest = &relay->slots[relay->collected % SLOTS];
    if (nidsd_relay_is_empty(relay) || oldest->workers_left)
        return NULL;
    relay->collected++;
    return &oldest->burst;
}

static bool wait_until(sem_t *semaphore, uint64_t deadline_ns)
{
    struct timespec deadline = nidsd_timespec(deadline_ns);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}

/* The reader says that it sleeps and then looks; a worker finishes and then looks. One sees the
 * other. */
void nidsd_relay_await(struct nidsd_relay *relay, uint64_t timeout_ns)
{
    relay->reader_sleeps = true;
    if (relay->slots[relay->collected % SLOTS].workers_left)
        wait_until(&relay->progress, nidsd_clock_ns(CLOCK_MONOTONIC) + timeout_ns);
    relay->reader_sleeps = false;
}

void nidsd_relay_close(struct nidsd_relay *relay)
{
    for (unsigned i = 0; i < relay->workers; i++)
        post(&relay->mailboxes[i], NULL);
}

enum nidsd_relay_outcome nidsd_relay_work(struct nidsd_relay *relay, unsigned index,
                                          struct nidsd_worker *worker, struct nidsd_load *load,
                                          uint64_t deadline_ns)
{
    struct mailbox *mailbox = &relay->mailboxes[index];
    if (sem_trywait(&mailbox->filled) != 0) {
        nidsd_load_rest(load);
        if (!wait_until(&mailbox->filled, deadline_ns))
            return NIDSD_RELAY_IDLE;
    }
    nidsd_load_work(load);
    struct slot *slot = mailbox->entries[mailbox->taken++ % SLOTS];
    if (!slot)
        return NIDSD_RELAY_CLOSED;
    nidsd_burst_inspect(&slot->burst, index, worker);
    if (--slot->workers_left == 0 && atomic_exchange(&relay->reader_sleeps, false))
        sem_post(&relay->progress);
    return NIDSD_RELAY_INSPECTED;
}
