#include "output/stores/store.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "output/stores/store_folder.h"

enum {
    MOST_QUEUED = 64 << 20,
    MS_BETWEEN_MEASURES = 60 * 1000,
    TIMEOUTS_FOR_EXIT = 6,
};

enum step {
    APPEND,
    GIVE_UP,
    MEASURE,
};

struct piece {
    struct piece *next;
    enum step step;
    uint64_t id;
    uint64_t offset;
    size_t length;
    char name[NIDSD_STORE_NAME_SIZE]; /* empty but in the last */
    uint8_t bytes[];
};

struct nidsd_store {
    struct nidsd_store_spec spec;
    pthread_t thread;
    struct nidsd_store_folder folder; /* the thread's */
    struct nidsd_account account;
    _Atomic uint64_t last_id;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct piece *first; /* a piece keeps its place while it is being written */
    struct piece **end;
    uint64_t queued; /* by cost_of() */
    uint64_t on_disk;
    bool told_of_limit;
    uint64_t measured; /* by nidsd_account_now(), like the next two */
    uint64_t ended_at;
    uint64_t last_step;
    bool done;
    bool abandoned; /* the thread frees the store, if it ever returns */
    char path[];
};

static uint64_t cost_of(const struct piece *piece)
{
    return piece->length + (piece->step == APPEND && !piece->offset ? NIDSD_STORE_OVERHEAD : 0);
}

static void append(struct nidsd_store *store, const struct piece *piece)
{
    int cause = nidsd_store_folder_append(&store->folder, piece->id, piece->offset,
                                          nidsd_slice_of(piece->bytes, piece->length));
    if (!cause && piece->name[0])
        cause = nidsd_store_folder_keep(&store->folder, piece->id, piece->name);
    bool is_last = piece->name[0] != '\0';
    if (!cause) {
        nidsd_account_written(&store->account, is_last);
        return;
    }
    nidsd_store_folder_discard(&store->folder, piece->id);
    store->account.failed += is_last;
    struct nidsd_error err;
    nidsd_error_set(&err, NIDSD_ERR_SYSTEM, "cannot write in %s: %s", store->path, strerror(cause));
    nidsd_account_trouble(&store->account, NIDSD_LOG_ERROR, err.text, "files are being lost");
}

static void release(struct nidsd_store *store)
{
    while (store->first) {
        struct piece *piece = store->first;
        store->first = piece->next;
        free(piece);
    }
    close(store->folder.fd);
    free(store);
}

static void *drain(void *argument)
{
    struct nidsd_store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->abandoned && (store->first || !store->ended_at)) {
        struct piece *piece = store->first;
        if (!piece) {
            pthread_cond_wait(&store->changed, &store->lock);
            continue;
        }
        pthread_mutex_unlock(&store->lock);
        if (piece->step == APPEND)
            append(store, piece);
        else if (piece->step == GIVE_UP)
            nidsd_store_folder_discard(&store->folder, piece->id);
        else
            nidsd_store_folder_measure(&store->folder);
        pthread_mutex_lock(&store->lock);
        store->first = piece->next;
        store->end = piece->next ? store->end : &store->first;
        store->queued -= cost_of(piece);
        store->on_disk = store->folder.used;
        store->last_step = nidsd_account_now();
        free(piece);
        pthread_cond_broadcast(&store->changed);
    }
    store->done = true;
    bool abandoned = store->abandoned;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    if (abandoned)
        release(store);
    return NULL;
}

struct nidsd_store *nidsd_store_open(const struct nidsd_store_spec *spec, struct nidsd_error *err)
{
    size_t path_size = strlen(spec->folder) + 1;
    struct nidsd_store *store = calloc(1, sizeof(*store) + path_size);
    if (!store) {
        nidsd_error_memory(err);
        return NULL;
    }
    store->spec = *spec;
    store->spec.folder = memcpy(store->path, spec->folder, path_size);
    nidsd_account_init(&store->account, spec->name, spec->folder, spec->listener, spec->user);
    store->end = &store->first;
    store->measured = nidsd_account_now();
    pthread_mutex_init(&store->lock, NULL);
    pthread_cond_init(&store->changed, NULL);
    if (nidsd_store_folder_open(&store->folder, spec->folder, err)) {
        store->on_disk = store->folder.used;
        int cause = pthread_create(&store->thread, NULL, drain, store);
        if (!cause) {
            pthread_setname_np(store->thread, "store");
            return store;
        }
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start the store: %s", strerror(cause));
        close(store->folder.fd);
    }
    free(store);
    return NULL;
}

void nidsd_store_review(struct nidsd_store *store)
{
    nidsd_account_review(&store->account, nidsd_account_now());
}

void nidsd_store_figures(struct nidsd_store *store, struct nidsd_output_figures *figures)
{
    nidsd_account_read(&store->account, figures);
}

void nidsd_store_end(struct nidsd_store *store)
{
    pthread_mutex_lock(&store->lock);
    if (!store->ended_at)
        store->ended_at = nidsd_account_now();
    pthread_mutex_unlock(&store->lock);
    pthread_cond_broadcast(&store->changed);
}

static bool is_overdue(const struct nidsd_store *store)
{
    uint64_t timeout = store->spec.timeout_ms;
    uint64_t deadline = nidsd_min(nidsd_max(store->ended_at, store->last_step) + timeout,
                                  store->ended_at + TIMEOUTS_FOR_EXIT * timeout);
    return store->spec.sheds && nidsd_account_now() >= deadline;
}

void nidsd_store_close(struct nidsd_store *store, struct nidsd_output_figures *figures)
{
    nidsd_store_end(store);
    pthread_t thread = store->thread;
    pthread_mutex_lock(&store->lock);
    while (!store->done && !is_overdue(store)) {
        struct timespec until = { .tv_sec = (time_t)(nidsd_account_now() / 1000 + 2) };
        pthread_cond_clockwait(&store->changed, &store->lock, CLOCK_MONOTONIC, &until);
    }
    nidsd_account_settle(&store->account, false, figures);
    bool hangs = !store->done;
    store->abandoned = hangs;
    pthread_mutex_unlock(&store->lock);
    if (hangs) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    release(store);
}

uint64_t nidsd_store_new_id(struct nidsd_store *store)
{
    return ++store->last_id;
}

/* These four with the lock held. */

static void enqueue(struct nidsd_store *store, struct piece *piece)
{
    *store->end = piece;
    store->end = &piece->next;
    store->queued += cost_of(piece);
    pthread_cond_broadcast(&store->changed);
}

/* Without memory, the file stays in tmp/ until the next start. */
static void enqueue_step(struct nidsd_store *store, enum step step, uint64_t id)
{
    struct piece *piece = malloc(sizeof(*piece));
    if (!piece)
        return;
    *piece = (struct piece){ .step = step, .id = id };
    enqueue(store, piece);
}

static bool is_within_limit(const struct nidsd_store *store, uint64_t cost)
{
    return !store->spec.limit || store->on_disk + store->queued + cost <= store->spec.limit;
}

/* What is queued may turn out to be stored already, so from a capture it waits to find out. */
static bool find_room(struct nidsd_store *store, uint64_t cost)
{
    while (!store->spec.sheds && store->first &&
           (store->queued > MOST_QUEUED || !is_within_limit(store, cost)))
        pthread_cond_wait(&store->changed, &store->lock);
    if (is_within_limit(store, cost))
        return store->queued <= MOST_QUEUED;
    if (nidsd_account_now() - store->measured >= MS_BETWEEN_MEASURES) {
        store->measured = nidsd_account_now();
        enqueue_step(store, MEASURE, 0);
    }
    if (!store->told_of_limit) {
        struct nidsd_error err;
        nidsd_error_set(&err, NIDSD_ERR_SYSTEM,
                        "%s is at its limit; files that do not fit are not stored", store->path);
        nidsd_account_say(&store->account, NIDSD_LOG_WARNING, err.text);
    }
    store->told_of_limit = true;
    return false;
}

void nidsd_store_lose(struct nidsd_store *store)
{
    store->account.made++;
    nidsd_account_failed(&store->account, 1, "out of memory");
}

bool nidsd_store_put(struct nidsd_store *store, uint64_t id, uint64_t offset,
                     struct nidsd_slice bytes, const char *name)
{
    struct piece *piece = malloc(sizeof(*piece) + bytes.length);
    if (piece) {
        *piece = (struct piece){ NULL, APPEND, id, offset, bytes.length };
        snprintf(piece->name, sizeof(piece->name), "%s", name ? name : "");
        if (bytes.length)
            memcpy(piece->bytes, bytes.data, bytes.length);
    } else {
        nidsd_store_lose(store);
    }
    pthread_mutex_lock(&store->lock);
    bool taken = piece && find_room(store, cost_of(piece));
    store->account.made += taken && name;
    if (taken)
        enqueue(store, piece);
    else if (offset)
        enqueue_step(store, GIVE_UP, id);
    pthread_mutex_unlock(&store->lock);
    if (!taken)
        free(piece);
    return taken;
}

void nidsd_store_give_up(struct nidsd_store *store, uint64_t id)
{
    pthread_mutex_lock(&store->lock);
    enqueue_step(store, GIVE_UP, id);
    pthread_mutex_unlock(&store->lock);
}

/* The thread writes and names it in one step, so all such files can have the same id. */
bool nidsd_store_put_whole(struct nidsd_store *store, struct nidsd_slice bytes, const char *name)
{
    return nidsd_store_put(store, UINT64_MAX, 0, bytes, name);
}
