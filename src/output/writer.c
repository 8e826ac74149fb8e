#include "output/writer.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"

enum {
    MOST_PLACES = 1 << 18,
    PLACES_FOR_FILES = 32,

    RETRY_MS = 200,
    FINISHING_POLL_MS = 5,
    OPEN_WAIT_MS = 2000,
    CLOSE_WAIT_MS = 2000,
    TIMEOUTS_FOR_EXIT = 6, /* bounds the exit when a receiver reads, but only a trickle */
};

struct nidsd_writer {
    const struct nidsd_destination *destination;
    const struct nidsd_framing *framing;
    bool live;
    uint64_t timeout_ms;
    struct nidsd_account account;
    pthread_t thread;
    uint64_t started_at; /* 0 without a thread */

    void *state; /* these four are the thread's */
    bool opened;
    bool told_of_wait;
    uint64_t absent_since;

    atomic_bool sheds;
    atomic_bool broken; /* the last attempt FAILED */
    atomic_bool must_reopen;
    atomic_bool given_up;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    pthread_cond_t has_news;
    struct nidsd_record_queue queue;
    bool tried_to_open;
    struct nidsd_error open_error;
    uint64_t exit_began; /* or when, after that, the thread last got work while it had none */
    bool ending;
    bool done;
    bool abandoned; /* the thread frees the writer, if it ever returns */
};

static void wait_on(struct nidsd_writer *writer, pthread_cond_t *condition, uint64_t milliseconds)
{
    struct timespec until =
        nidsd_timespec((nidsd_account_now() + milliseconds) * NIDSD_MILLISECOND);
    pthread_cond_clockwait(condition, &writer->lock, CLOCK_MONOTONIC, &until);
}

static void release(struct nidsd_writer *writer)
{
    nidsd_record_queue_release(&writer->queue);
    free(writer);
}

/* The thread. */

/* Opens the destination if need be, and writes the parcel if there is one. */
static enum nidsd_delivery attempt(struct nidsd_writer *writer, struct nidsd_parcel *parcel,
                                   struct nidsd_error *err)
{
    const struct nidsd_destination *destination = writer->destination;
    if (atomic_exchange(&writer->must_reopen, false) && writer->opened && destination->reopen) {
        writer->account.told_of_refusal = false;
        destination->reopen(writer->state);
    }
    enum nidsd_delivery outcome = NIDSD_DELIVERY_OK;
    if (!writer->opened)
        outcome = destination->open(writer->state, err);
    writer->opened = outcome == NIDSD_DELIVERY_OK;
    if (writer->opened && parcel)
        outcome = destination->write(writer->state, parcel, err);
    writer->broken = outcome == NIDSD_DELIVERY_FAILED;
    if (outcome != NIDSD_DELIVERY_ABSENT)
        writer->absent_since = 0;
    else if (!writer->absent_since)
        writer->absent_since = nidsd_account_now();
    return outcome;
}

static bool is_gone(const struct nidsd_writer *writer)
{
    return writer->absent_since && nidsd_account_now() >= writer->absent_since + writer->timeout_ms;
}

static void tell_of_delay(struct nidsd_writer *writer, struct nidsd_error *err)
{
    if (writer->live) {
        nidsd_account_trouble(&writer->account,
                              writer->broken ? NIDSD_LOG_ERROR : NIDSD_LOG_WARNING, err->text,
                              "events wait up to the queue-limit, and are then lost");
    } else if (!writer->told_of_wait) {
        nidsd_error_prefix(err, "waiting up to %u s", (unsigned)(writer->timeout_ms / 1000));
        nidsd_account_say(&writer->account, NIDSD_LOG_NOTE, err->text);
        writer->told_of_wait = true;
    }
}

static void drop_rest(struct nidsd_writer *writer, const struct nidsd_parcel *parcel,
                      const struct nidsd_error *err)
{
    if (writer->broken || !writer->live) {
        nidsd_account_failed(&writer->account, parcel->count, err->text);
        return;
    }
    nidsd_account_trouble(&writer->account, NIDSD_LOG_WARNING, err->text, "events are being lost");
    writer->account.crowded_out += parcel->count;
}

static void deliver(struct nidsd_writer *writer, const struct nidsd_records *records)
{
    struct nidsd_parcel parcel = {
        .framing = writer->framing,
        .records = nidsd_slice_of(records->bytes.data, records->bytes.length),
        .count = records->count,
        .variant = records->variant,
    };
    while (parcel.records.length && !writer->given_up) {
        struct nidsd_error err;
        if (attempt(writer, &parcel, &err) == NIDSD_DELIVERY_OK)
            continue;
        if (!writer->sheds && (writer->broken || is_gone(writer))) {
            drop_rest(writer, &parcel, &err);
            return;
        }
        tell_of_delay(writer, &err);
        nanosleep(&(struct timespec){ .tv_nsec = RETRY_MS * 1000000L }, NULL);
    }
}

/* The next four are called with the lock held, and let go of it meanwhile. */

static void open_first(struct nidsd_writer *writer)
{
    pthread_mutex_unlock(&writer->lock);
    struct nidsd_error err;
    enum nidsd_delivery outcome = attempt(writer, NULL, &err);
    if (outcome == NIDSD_DELIVERY_ABSENT)
        tell_of_delay(writer, &err);
    pthread_mutex_lock(&writer->lock);
    if (outcome == NIDSD_DELIVERY_FAILED)
        writer->open_error = err;
    writer->tried_to_open = true;
    pthread_cond_broadcast(&writer->has_news);
}

static void write_first(struct nidsd_writer *writer)
{
    struct nidsd_records records = writer->queue.items[writer->queue.first];
    pthread_mutex_unlock(&writer->lock);
    deliver(writer, &records);
    nidsd_writer_review(writer);
    pthread_mutex_lock(&writer->lock);
    nidsd_record_queue_pop(&writer->queue);
    pthread_cond_broadcast(&writer->has_news);
}

static void idle(struct nidsd_writer *writer)
{
    if (!writer->must_reopen)
        wait_on(writer, &writer->has_work,
                writer->ending ? FINISHING_POLL_MS : NIDSD_DESTINATION_WAIT_MS);
    if (writer->queue.count)
        return;
    pthread_mutex_unlock(&writer->lock);
    struct nidsd_error unused;
    if (attempt(writer, NULL, &unused) == NIDSD_DELIVERY_OK && writer->destination->poll)
        writer->destination->poll(writer->state);
    nidsd_writer_review(writer);
    pthread_mutex_lock(&writer->lock);
}

static void close_destination(struct nidsd_writer *writer)
{
    pthread_mutex_unlock(&writer->lock);
    writer->destination->close(writer->state);
    pthread_mutex_lock(&writer->lock);
    writer->done = true;
    pthread_cond_broadcast(&writer->has_news);
}

static bool has_stalled(const struct nidsd_writer *writer, uint64_t since)
{
    uint64_t last_written = writer->account.last_written;
    return nidsd_account_now() >= nidsd_max(since, last_written) + writer->timeout_ms;
}

/* A pipe's reader that comes late to a run on files still gets to see the end of its input. */
static bool is_finished(struct nidsd_writer *writer, uint64_t drained_at)
{
    if (!writer->live && writer->absent_since && !writer->opened)
        return is_gone(writer);
    struct nidsd_output_figures figures;
    nidsd_account_read(&writer->account, &figures);
    return figures.waiting == 0 || has_stalled(writer, drained_at);
}

static void *drain(void *argument)
{
    struct nidsd_writer *writer = argument;
    uint64_t drained_at = 0;
    pthread_mutex_lock(&writer->lock);
    open_first(writer);
    while (!writer->given_up) {
        if (writer->queue.count) {
            write_first(writer);
            continue;
        }
        if (writer->ending && !drained_at)
            drained_at = nidsd_account_now();
        if (writer->ending && is_finished(writer, drained_at))
            break;
        idle(writer);
    }
    close_destination(writer);
    bool abandoned = writer->abandoned;
    pthread_mutex_unlock(&writer->lock);
    if (abandoned)
        release(writer);
    return NULL;
}

/* The other threads. */

struct nidsd_writer *nidsd_writer_new(const struct nidsd_writer_spec *spec,
                                      struct nidsd_destination_spec *destination,
                                      struct nidsd_error *err)
{
    struct nidsd_writer *writer = malloc(sizeof(*writer));
    if (!writer) {
        nidsd_error_memory(err);
        return NULL;
    }
    size_t most_places = destination->live ? MOST_PLACES : PLACES_FOR_FILES;
    *writer = (struct nidsd_writer){
        .destination = spec->destination,
        .framing = spec->framing,
        .live = destination->live,
        .timeout_ms = spec->timeout_ms,
        .sheds = destination->live,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .has_work = PTHREAD_COND_INITIALIZER,
        .has_news = PTHREAD_COND_INITIALIZER,
    };
    nidsd_account_init(&writer->account, spec->name, destination->path, spec->listener, spec->user);
    destination->account = &writer->account;
    if (nidsd_record_queue_init(&writer->queue, spec->queue_limit, most_places))
        writer->state = spec->destination->create(destination, err);
    else
        nidsd_error_memory(err);
    if (writer->state)
        return writer;
    release(writer);
    return NULL;
}

/* The thread takes no signal, so a broken pipe or a file at its limit is only an error code. */
bool nidsd_writer_start(struct nidsd_writer *writer, struct nidsd_error *err)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int cause = pthread_create(&writer->thread, NULL, drain, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause)
        return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot start the log writer: %s",
                               strerror(cause));
    pthread_setname_np(writer->thread, "writer");
    writer->started_at = nidsd_account_now();
    return true;
}

bool nidsd_writer_await_open(struct nidsd_writer *writer, struct nidsd_error *err)
{
    pthread_mutex_lock(&writer->lock);
    while (!writer->tried_to_open &&
           (!writer->live || nidsd_account_now() < writer->started_at + OPEN_WAIT_MS))
        wait_on(writer, &writer->has_news, NIDSD_DESTINATION_WAIT_MS);
    bool failed = writer->open_error.text[0] != '\0';
    if (failed)
        *err = writer->open_error;
    pthread_mutex_unlock(&writer->lock);
    return !failed;
}

void *nidsd_writer_destination(const struct nidsd_writer *writer)
{
    return writer->state;
}

size_t nidsd_writer_buffer_size(const struct nidsd_writer *writer)
{
    return writer->queue.buffer_size;
}

/* With the lock held. False, without waiting, once an exit has waited for long enough. */
static bool await_news(struct nidsd_writer *writer)
{
    uint64_t began = writer->exit_began;
    if (began && (has_stalled(writer, began) ||
                  nidsd_account_now() >= began + TIMEOUTS_FOR_EXIT * writer->timeout_ms))
        writer->given_up = true;
    if (writer->given_up)
        return false;
    wait_on(writer, &writer->has_news, NIDSD_DESTINATION_WAIT_MS);
    return true;
}

/* The time that an exit spends on other outputs is not held against one that was idle. */
static void note_new_work(struct nidsd_writer *writer)
{
    if (writer->exit_began && !writer->queue.count && !writer->ending)
        writer->exit_began = nidsd_account_now();
}

static bool take_place(struct nidsd_writer *writer, struct nidsd_records *records)
{
    while (nidsd_record_queue_is_full(&writer->queue)) {
        if (writer->sheds || !await_news(writer))
            return false;
    }
    note_new_work(writer);
    nidsd_record_queue_push(&writer->queue, records);
    return true;
}

bool nidsd_writer_submit(struct nidsd_writer *writer, struct nidsd_records *records)
{
    if ((writer->sheds || writer->given_up) && nidsd_record_queue_is_full(&writer->queue))
        return false;
    pthread_mutex_lock(&writer->lock);
    bool taken = nidsd_record_queue_top_up(&writer->queue, records) || take_place(writer, records);
    if (taken) {
        writer->account.made += records->count;
        records->count = 0;
    }
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->has_work);
    return taken;
}

bool nidsd_writer_is_crowded(const struct nidsd_writer *writer)
{
    return writer->sheds && writer->queue.count > writer->queue.places / 4 * 3;
}

void nidsd_writer_lack_memory(struct nidsd_writer *writer)
{
    writer->account.made++;
    nidsd_account_failed(&writer->account, 1, "out of memory");
}

void nidsd_writer_shed(struct nidsd_writer *writer, uint64_t count)
{
    writer->account.made += count;
    if (writer->broken)
        writer->account.failed += count;
    else
        writer->account.crowded_out += count;
}

void nidsd_writer_reopen(struct nidsd_writer *writer)
{
    writer->must_reopen = true;
    pthread_cond_signal(&writer->has_work);
}

void nidsd_writer_review(struct nidsd_writer *writer)
{
    nidsd_account_review(&writer->account, nidsd_account_now());
}

void nidsd_writer_figures(struct nidsd_writer *writer, struct nidsd_output_figures *figures)
{
    nidsd_account_read(&writer->account, figures);
}

void nidsd_writer_stop_shedding(struct nidsd_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    if (atomic_exchange(&writer->sheds, false))
        writer->exit_began = nidsd_account_now();
    pthread_mutex_unlock(&writer->lock);
}

void nidsd_writer_wait(struct nidsd_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->queue.count && await_news(writer))
        continue;
    pthread_mutex_unlock(&writer->lock);
}

void nidsd_writer_end(struct nidsd_writer *writer)
{
    nidsd_writer_stop_shedding(writer);
    pthread_mutex_lock(&writer->lock);
    note_new_work(writer);
    writer->ending = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->has_work);
}

/* With the lock held. A thread that is given up gets a moment to return from its last call. */
static void await_done(struct nidsd_writer *writer)
{
    while (!writer->done && await_news(writer))
        continue;
    uint64_t deadline = nidsd_account_now() + nidsd_min(writer->timeout_ms, CLOSE_WAIT_MS);
    while (!writer->done && nidsd_account_now() < deadline)
        wait_on(writer, &writer->has_news, NIDSD_DESTINATION_WAIT_MS);
}

void nidsd_writer_close(struct nidsd_writer *writer, struct nidsd_output_figures *figures)
{
    if (!writer->started_at) {
        writer->destination->close(writer->state);
        nidsd_account_settle(&writer->account, false, figures);
        release(writer);
        return;
    }
    nidsd_writer_end(writer);
    pthread_t thread = writer->thread;
    pthread_mutex_lock(&writer->lock);
    await_done(writer);
    nidsd_account_settle(&writer->account, writer->broken || !writer->live, figures);
    bool hangs = !writer->done;
    writer->abandoned = hangs;
    pthread_mutex_unlock(&writer->lock);
    if (hangs) {
        pthread_detach(thread);
        return;
    }
    pthread_join(thread, NULL);
    release(writer);
}
