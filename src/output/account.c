#include "output/account.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/slice.h"

/* Trouble that keeps coming back takes ever longer to be over, so it cannot flood the console. */
enum {
    LEAST_CALM_MS = 500,
    MOST_CALM_MS = 10 * 60 * 1000,
    FORGOTTEN_AFTER_MS = 60 * 60 * 1000,
    CALM_GROWTH = 4,
    MESSAGE_SIZE = 1024,
};

uint64_t nidsd_account_now(void)
{
    return nidsd_clock_ns(CLOCK_MONOTONIC) / NIDSD_MILLISECOND;
}

void nidsd_account_init(struct nidsd_account *account, const char *name, const char *target,
                        nidsd_log_listener *listener, void *user)
{
    *account = (struct nidsd_account){
        .listener = listener,
        .user = user,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    snprintf(account->name, sizeof(account->name), "%.*s", NIDSD_OUTPUT_NAME_SIZE - 1, name);
    snprintf(account->target, sizeof(account->target), "%.*s", NIDSD_OUTPUT_TARGET_SIZE - 1,
             target);
}

static uint64_t lost_so_far(const struct nidsd_account *account)
{
    return account->failed + account->crowded_out + account->refused;
}

void nidsd_account_say(struct nidsd_account *account, enum nidsd_log_news news, const char *text)
{
    if (!account->closed)
        account->listener(account->user, news, text);
}

/* With the lock held. Returns whether this is its beginning. */
static bool note_trouble(struct nidsd_account *account, uint64_t now)
{
    bool begins = !account->in_trouble;
    if (begins) {
        bool recurs = account->calm_needed && now < account->last_trouble + FORGOTTEN_AFTER_MS;
        account->calm_needed =
            recurs ? nidsd_min(account->calm_needed * CALM_GROWTH, MOST_CALM_MS) : LEAST_CALM_MS;
    }
    account->in_trouble = true;
    account->last_trouble = now;
    account->written_at_trouble = account->written;
    return begins;
}

void nidsd_account_trouble(struct nidsd_account *account, enum nidsd_log_news news, const char *why,
                           const char *outlook)
{
    pthread_mutex_lock(&account->lock);
    bool begins = note_trouble(account, nidsd_account_now());
    bool is_first_error = news == NIDSD_LOG_ERROR && !account->told_of_error;
    account->told_of_error |= is_first_error;
    pthread_mutex_unlock(&account->lock);
    if (!begins && !is_first_error)
        return;
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof(message), "%s; %s", why, outlook);
    nidsd_account_say(account, news, message);
}

void nidsd_account_written(struct nidsd_account *account, uint64_t count)
{
    account->written += count;
    account->last_written = nidsd_account_now();
}

void nidsd_account_failed(struct nidsd_account *account, uint64_t count, const char *why)
{
    account->failed += count;
    nidsd_account_trouble(account, NIDSD_LOG_ERROR, why, "events are being lost");
}

void nidsd_account_refused(struct nidsd_account *account, uint64_t count, const char *why)
{
    account->refused += count;
    if (!atomic_exchange(&account->told_of_refusal, true))
        nidsd_account_say(account, NIDSD_LOG_WARNING, why);
}

/* A receiver that took a little and then stalled again, with records waiting, has not. */
static bool has_recovered(const struct nidsd_account *account, uint64_t now)
{
    uint64_t calm_from = account->last_trouble + account->calm_needed;
    if (!account->in_trouble || account->written == account->written_at_trouble || now < calm_from)
        return false;
    return account->last_written >= calm_from ||
           account->made <= account->written + lost_so_far(account);
}

void nidsd_account_review(struct nidsd_account *account, uint64_t now)
{
    pthread_mutex_lock(&account->lock);
    uint64_t crowded_out = account->crowded_out;
    bool begins = crowded_out != account->crowded_out_seen && note_trouble(account, now);
    account->crowded_out_seen = crowded_out;
    bool ends = has_recovered(account, now);
    uint64_t lost = lost_so_far(account) - account->lost_before;
    if (ends) {
        account->in_trouble = false;
        account->told_of_error = false;
        account->lost_before += lost;
    }
    pthread_mutex_unlock(&account->lock);

    char message[MESSAGE_SIZE];
    if (begins) {
        snprintf(message, sizeof(message),
                 "losing events at output: %s does not take them fast enough; log fewer types, "
                 "set thresholds, or raise %s.queue-limit",
                 account->target, account->name);
        nidsd_account_say(account, NIDSD_LOG_WARNING, message);
    } else if (ends) {
        snprintf(message, sizeof(message), "output to %s has resumed; events lost: %" PRIu64,
                 account->target, lost);
        nidsd_account_say(account, NIDSD_LOG_NOTE, message);
    }
}

void nidsd_account_read(struct nidsd_account *account, struct nidsd_output_figures *figures)
{
    memcpy(figures->name, account->name, sizeof(figures->name));
    memcpy(figures->target, account->target, sizeof(figures->target));
    figures->written = account->written;
    figures->shed = account->crowded_out + account->refused;
    figures->lost = account->failed + figures->shed;
    /* A record is made before it is anything else, so this is read last. */
    uint64_t made = account->made;
    figures->waiting = made - nidsd_min(made, figures->written + figures->lost);
    pthread_mutex_lock(&account->lock);
    figures->in_trouble = account->in_trouble;
    pthread_mutex_unlock(&account->lock);
}

void nidsd_account_settle(struct nidsd_account *account, bool is_fault,
                          struct nidsd_output_figures *figures)
{
    nidsd_account_review(account, nidsd_account_now());
    nidsd_account_read(account, figures);
    if (figures->waiting) {
        char why[MESSAGE_SIZE / 2];
        snprintf(why, sizeof(why), "%s did not take the last events in time", account->target);
        nidsd_account_trouble(account, is_fault ? NIDSD_LOG_ERROR : NIDSD_LOG_WARNING, why,
                              "they are lost");
    }
    figures->lost += figures->waiting;
    figures->shed += is_fault ? 0 : figures->waiting;
    figures->waiting = 0;
    account->closed = true;
}
