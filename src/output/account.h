/*
 * What became of one output's records, and the few messages that say so: one when trouble begins,
 * and one when it is over. Any thread may call any of this.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    NIDSD_OUTPUT_NAME_SIZE = 64,
    NIDSD_OUTPUT_TARGET_SIZE = 256,
};

enum nidsd_log_news {
    NIDSD_LOG_ERROR,
    NIDSD_LOG_WARNING,
    NIDSD_LOG_NOTE,
};

/* Called on any thread but a live sensor's workers. */
typedef void nidsd_log_listener(void *user, enum nidsd_log_news news, const char *message);

/* Every record that an output was handed is written, lost or waiting. */
struct nidsd_output_figures {
    char name[NIDSD_OUTPUT_NAME_SIZE];     /* its place in the settings: "outputs.1.eve-log" */
    char target[NIDSD_OUTPUT_TARGET_SIZE]; /* a path, or the like */
    uint64_t written;
    uint64_t lost;
    uint64_t shed; /* those of the lost that a limit turned away, which is no error */
    uint64_t waiting;
    bool in_trouble;
};

struct nidsd_account {
    char name[NIDSD_OUTPUT_NAME_SIZE];
    char target[NIDSD_OUTPUT_TARGET_SIZE];
    nidsd_log_listener *listener;
    void *user;

    atomic_uint_fast64_t made;
    atomic_uint_fast64_t written;
    atomic_uint_fast64_t failed;
    atomic_uint_fast64_t crowded_out;
    atomic_uint_fast64_t refused;
    atomic_uint_fast64_t last_written; /* by nidsd_account_now() */
    atomic_bool told_of_refusal;
    atomic_bool closed;

    pthread_mutex_t lock; /* guards the rest */
    bool in_trouble;
    bool told_of_error; /* in this spell of trouble */
    uint64_t last_trouble;
    uint64_t calm_needed; /* how long all must be well before the trouble is over */
    uint64_t written_at_trouble;
    uint64_t crowded_out_seen;
    uint64_t lost_before;
};

/* For destinations. Each record taken from a parcel gets one of the first three, now or later. */

void nidsd_account_written(struct nidsd_account *account, uint64_t count);
/* Lost to a fault. "why" is like "cannot write x: No space left on device". */
void nidsd_account_failed(struct nidsd_account *account, uint64_t count, const char *why);
/* Lost to a limit, such as that on a record's size. "why" is the whole warning, given once. */
void nidsd_account_refused(struct nidsd_account *account, uint64_t count, const char *why);
/* Something went wrong that loses no record. */
void nidsd_account_say(struct nidsd_account *account, enum nidsd_log_news news, const char *text);

/* For the writer. */

/* Milliseconds on the monotonic clock. */
uint64_t nidsd_account_now(void);
void nidsd_account_init(struct nidsd_account *account, const char *name, const char *target,
                        nidsd_log_listener *listener, void *user);
/* Says "why; outlook", unless the output is in trouble already. A warning hides no error. */
void nidsd_account_trouble(struct nidsd_account *account, enum nidsd_log_news news, const char *why,
                           const char *outlook);
/* Says that records are being crowded out, or that the trouble is over, if either is news. */
void nidsd_account_review(struct nidsd_account *account, uint64_t now);
void nidsd_account_read(struct nidsd_account *account, struct nidsd_output_figures *figures);
/* The last figures, in which what still waits is lost. Nothing is said from then on. */
void nidsd_account_settle(struct nidsd_account *account, bool is_fault,
                          struct nidsd_output_figures *figures);
