#include "daemon/live/reload.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/live/rule_reread.h"
#include "daemon/process/heap.h"
#include "daemon/process/signals.h"
#include "daemon/text/console.h"

/* A reload ends only when its leftovers are gone, so there are never three rule sets. */
enum stage {
    IDLE,
    LOADING, /* on the thread */
    SWITCHING,
    CLEARING, /* on the thread */
};

/* What a run has for each rule set. */
struct outfit {
    struct nidsd_rule_files rules;
    struct nidsd_state_files *states;
    struct nidsd_rule_profile *profile;
};

struct nidsd_reloader {
    struct nidsd_run *run;
    struct nidsd_crew *crew;
    int alarm;
    enum stage stage;
    uint64_t requested; /* each of these three is the number of a reload */
    uint64_t begun;
    uint64_t ended;
    uint64_t begun_at; /* on the monotonic clock */
    uint64_t loaded_at;
    bool last_succeeded;
    struct nidsd_error last_failure;

    pthread_t thread;
    bool has_thread;
    atomic_bool thread_is_done;
    /* The thread's, while there is one. */
    void (*task)(struct nidsd_reloader *reloader);
    struct outfit spare; /* the new one; after the switch, the old one */
    bool succeeds;
    struct nidsd_error failure;
};

struct nidsd_reloader *nidsd_reloader_new(struct nidsd_run *run, struct nidsd_crew *crew, int alarm,
                                          struct nidsd_error *err)
{
    struct nidsd_reloader *reloader = malloc(sizeof(*reloader));
    if (reloader)
        *reloader = (struct nidsd_reloader){ run, crew, alarm,
                                             .loaded_at = nidsd_clock_ns(CLOCK_REALTIME) };
    else
        nidsd_error_memory(err);
    return reloader;
}

static bool fill_spare(struct nidsd_reloader *reloader, struct nidsd_error *err)
{
    const struct nidsd_run *run = reloader->run;
    struct outfit *spare = &reloader->spare;
    spare->rules.forgets_texts = !nidsd_logs_quote_rules(run->logs);
    if (!nidsd_rules_reread(&spare->rules, run, err))
        return false;
    if (run->flags->profile_rules) {
        spare->profile = nidsd_rule_profile_new(spare->rules.ruleset);
        if (!spare->profile)
            return nidsd_error_memory(err);
    }
    return nidsd_crew_prepare_switch(reloader->crew, spare->rules.ruleset, err);
}

static void load(struct nidsd_reloader *reloader)
{
    nidsd_heap_tighten();
    reloader->succeeds = fill_spare(reloader, &reloader->failure);
}

/* The old rules' sets are saved once more, as the new ones need not have them. */
static void clear(struct nidsd_reloader *reloader)
{
    struct outfit *spare = &reloader->spare;
    if (reloader->succeeds)
        nidsd_state_files_conclude(spare->states);
    nidsd_crew_clear_switch(reloader->crew);
    nidsd_state_files_free(spare->states);
    nidsd_rule_profile_free(spare->profile);
    nidsd_rule_files_release(&spare->rules);
    *spare = (struct outfit){ 0 };
    nidsd_heap_settle();
}

static void *work_in_background(void *argument)
{
    struct nidsd_reloader *reloader = argument;
    pthread_setname_np(pthread_self(), "reloader");
    nidsd_placement_enter_background(&reloader->run->placement, reloader->run->totals.workers);
    reloader->task(reloader);
    reloader->thread_is_done = true;
    eventfd_write(reloader->alarm, 1);
    return NULL;
}

/* Returns 0, or the cause of a failure. */
static int start_thread(struct nidsd_reloader *reloader, void (*task)(struct nidsd_reloader *))
{
    reloader->task = task;
    reloader->thread_is_done = false;
    nidsd_signals_hold(true);
    int cause = pthread_create(&reloader->thread, NULL, work_in_background, reloader);
    nidsd_signals_hold(false);
    reloader->has_thread = cause == 0;
    return cause;
}

static void join_thread(struct nidsd_reloader *reloader)
{
    if (reloader->has_thread)
        pthread_join(reloader->thread, NULL);
    reloader->has_thread = false;
}

static void begin_loading(struct nidsd_reloader *reloader)
{
    reloader->begun++;
    reloader->begun_at = nidsd_clock_ns(CLOCK_MONOTONIC);
    reloader->stage = LOADING;
    nidsd_note("reloading the rules");
    int cause = start_thread(reloader, load);
    if (cause)
        reloader->succeeds = nidsd_error_set(&reloader->failure, NIDSD_ERR_SYSTEM,
                                             "cannot start a thread: %s", strerror(cause));
}

static void begin_clearing(struct nidsd_reloader *reloader)
{
    reloader->stage = CLEARING;
    if (start_thread(reloader, clear) != 0)
        clear(reloader);
}

/* The saver starts from here, so that it gets this thread's cores and priority. */
static void begin_switching(struct nidsd_reloader *reloader)
{
    struct outfit *spare = &reloader->spare;
    if (reloader->succeeds)
        spare->states = nidsd_state_files_open(spare->rules.ruleset, reloader->run->settings, true,
                                               &reloader->failure);
    reloader->succeeds = spare->states != NULL;
    if (!reloader->succeeds) {
        begin_clearing(reloader);
        return;
    }
    reloader->stage = SWITCHING;
    nidsd_crew_order_switch(reloader->crew, spare->rules.ruleset);
}

static void exchange_outfits(struct nidsd_reloader *reloader)
{
    struct nidsd_run *run = reloader->run;
    struct outfit fresh = reloader->spare;
    reloader->spare = (struct outfit){ run->rules, run->states, run->totals.rule_profile };
    if (fresh.profile)
        nidsd_rule_profile_inherit(fresh.profile, fresh.rules.ruleset, run->totals.rule_profile);
    run->rules = fresh.rules;
    run->states = fresh.states;
    run->totals.rule_profile = fresh.profile;
    run->totals.ruleset = fresh.rules.ruleset;
    run->totals.reloads++;
    reloader->loaded_at = nidsd_clock_ns(CLOCK_REALTIME);
}

static void end_reload(struct nidsd_reloader *reloader)
{
    reloader->stage = IDLE;
    reloader->ended = reloader->begun;
    reloader->last_succeeded = reloader->succeeds;
    reloader->last_failure = reloader->failure;
    if (!reloader->succeeds) {
        reloader->run->totals.reloads_failed++;
        nidsd_warn("the reload failed, and the old rules stay: %s", reloader->failure.text);
        return;
    }
    char detail[sizeof(", in 18446744073.7 s")];
    uint64_t elapsed = nidsd_clock_ns(CLOCK_MONOTONIC) - reloader->begun_at;
    snprintf(detail, sizeof(detail), ", in %.1f s", (double)elapsed / NIDSD_SECOND);
    nidsd_run_announce(reloader->run, "rules reloaded", detail);
}

uint64_t nidsd_reloader_request(struct nidsd_reloader *reloader)
{
    reloader->requested = reloader->begun + 1;
    eventfd_write(reloader->alarm, 1);
    return reloader->requested;
}

void nidsd_reloader_advance(struct nidsd_reloader *reloader)
{
    if (reloader->has_thread && !reloader->thread_is_done)
        return;
    join_thread(reloader);
    if (reloader->stage == LOADING)
        begin_switching(reloader);
    if (reloader->stage == SWITCHING && nidsd_crew_complete_switch(reloader->crew)) {
        exchange_outfits(reloader);
        begin_clearing(reloader);
    }
    if (reloader->stage == CLEARING && !reloader->has_thread)
        end_reload(reloader);
    if (reloader->stage == IDLE && reloader->requested > reloader->begun)
        begin_loading(reloader);
}

enum nidsd_reload_outcome nidsd_reloader_outcome(const struct nidsd_reloader *reloader,
                                                 uint64_t number, struct nidsd_error *why)
{
    if (number > reloader->ended)
        return NIDSD_RELOAD_PENDING;
    if (reloader->last_succeeded)
        return NIDSD_RELOAD_DONE;
    *why = reloader->last_failure;
    return NIDSD_RELOAD_FAILED;
}

bool nidsd_reloader_is_busy(const struct nidsd_reloader *reloader)
{
    return reloader->requested > reloader->ended;
}

uint64_t nidsd_reloader_loaded_at(const struct nidsd_reloader *reloader)
{
    return reloader->loaded_at;
}

/* A switch that has been ordered is seen through, as some workers may have made it. */
void nidsd_reloader_free(struct nidsd_reloader *reloader)
{
    if (!reloader)
        return;
    join_thread(reloader);
    if (reloader->stage == LOADING) {
        reloader->succeeds = false;
        clear(reloader);
    } else if (reloader->stage == SWITCHING) {
        nidsd_crew_stop(reloader->crew, false);
        nidsd_crew_complete_switch(reloader->crew);
        exchange_outfits(reloader);
        clear(reloader);
    }
    free(reloader);
}
