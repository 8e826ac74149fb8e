#include "daemon/run.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "daemon/config.h"
#include "daemon/console.h"
#include "daemon/figures.h"
#include "daemon/progress.h"
#include "daemon/summary.h"
#include "daemon/team.h"

enum {
    BURST = 64,
    MAX_DEFAULT_WORKERS = 8, /* one reader feeds no more */
    LOG_FOLDER_MODE = 0750,
};

static const double progress_interval = 0.2;
static const double flush_interval = 1;

struct run {
    const struct nidsd_flags *flags;
    const struct nidsd_settings *settings;
    const char *log_folder;
    struct nidsd_rule_files rules;
    struct nidsd_logs *logs;
    struct nidsd_team *team;
    struct nidsd_totals totals;
    struct nidsd_capture *capture; /* the input being read */

    uint64_t packets;
    bool shows_progress;
    double stats_interval; /* 0 for none before the end */
    /* In seconds, on the monotonic clock. */
    double started, input_started;
    double next_progress, next_flush, next_stats;
};

static volatile sig_atomic_t stop_requested;

static void request_stop(int number)
{
    stop_requested = 1;
}

/* Threads inherit the mask, so signals are held while they start and then reach only the reader. */
static void mask_stop_signals(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(how, &signals, NULL);
}

/* A second signal ends the program at once. A failed write is an error, not a signal. */
static void handle_signals(void)
{
    struct sigaction stop = { .sa_handler = request_stop, .sa_flags = SA_RESETHAND };
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void hear_warning(void *user, const char *message)
{
    nidsd_warn("%s", message);
}

static void hear_write_error(void *user, const char *message)
{
    nidsd_fail("%s", message);
}

static bool open_input(struct run *run, const char *source, struct nidsd_error *err)
{
    const struct nidsd_capture_config config = { .source = source, .warn = hear_warning };
    run->capture = nidsd_capture_file.open(&config, err);
    return run->capture != NULL;
}

static void close_input(struct run *run)
{
    if (run->capture)
        run->capture->ops->close(run->capture);
    run->capture = NULL;
}

/* Finds a mistyped name before the wait for the rules. */
static bool prepare_inputs(struct run *run, struct nidsd_error *err)
{
    for (size_t i = 1; i < run->flags->inputs.count; i++) {
        const char *path = run->flags->inputs.items[i];
        if (strcmp(path, "-") != 0 && access(path, R_OK) != 0)
            return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
    }
    return open_input(run, run->flags->inputs.items[0], err);
}

static bool make_folder(const char *folder, struct nidsd_error *err)
{
    char path[PATH_MAX];
    size_t length = strlen(folder);
    if (length == 0 || length >= sizeof(path))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "the log folder's path is empty or too long");
    for (size_t end = 1; end <= length; end++) {
        if (folder[end] != '/' && end < length)
            continue;
        snprintf(path, end + 1, "%s", folder);
        if (mkdir(path, LOG_FOLDER_MODE) != 0 && errno != EEXIST)
            return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot create the log folder %s: %s",
                                   folder, strerror(errno));
    }
    return true;
}

/* Returns how many workers to start. A lone one is pinned only on request. */
static unsigned plan_workers(const struct run *run, cpu_set_t *cpus)
{
    const struct nidsd_flags *flags = run->flags;
    bool chosen = CPU_COUNT(&flags->cpus) > 0;
    *cpus = flags->cpus;
    if (!chosen && sched_getaffinity(0, sizeof(*cpus), cpus) != 0)
        CPU_ZERO(cpus);

    unsigned count = nidsd_min(CPU_COUNT(cpus), chosen ? NIDSD_MAX_WORKERS : MAX_DEFAULT_WORKERS);
    if (count == 0 ||
        nidsd_config_number(run->settings, NIDSD_CONFIG_RUNMODE) == NIDSD_RUNMODE_SINGLE)
        count = 1;
    if (flags->workers)
        count = flags->workers;
    if (count == 1 && !chosen)
        CPU_ZERO(cpus);
    return count;
}

static bool start_threads(struct run *run, struct nidsd_error *err)
{
    cpu_set_t cpus;
    run->totals.workers = plan_workers(run, &cpus);
    mask_stop_signals(SIG_BLOCK);
    run->logs = nidsd_logs_open(run->settings, run->log_folder, hear_write_error, NULL, err);
    if (run->logs)
        run->team =
            nidsd_team_start(run->rules.ruleset, run->logs, run->totals.workers, &cpus, err);
    mask_stop_signals(SIG_UNBLOCK);
    return run->team != NULL;
}

static bool passes_strict(const struct run *run, struct nidsd_error *err)
{
    return !run->flags->strict || !nidsd_warned() ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--strict makes the warnings above errors");
}

static bool set_up(struct run *run, struct nidsd_error *err)
{
    if (!nidsd_rule_files_load(&run->rules, run->settings, run->flags, err) ||
        !passes_strict(run, err))
        return false;
    if (!nidsd_totals_init(&run->totals, run->rules.ruleset))
        return nidsd_error_memory(err);
    tzset();
    return (!run->log_folder || make_folder(run->log_folder, err)) && start_threads(run, err);
}

static void tear_down(struct run *run)
{
    close_input(run);
    nidsd_team_free(run->team);
    if (run->logs)
        nidsd_logs_close(run->logs);
    nidsd_totals_release(&run->totals);
    nidsd_rule_files_release(&run->rules);
}

static void announce(const struct run *run, const char *news)
{
    const struct nidsd_ruleset *ruleset = run->rules.ruleset;
    size_t loaded = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    nidsd_note("%s: %s rule%s (%s unsupported, %s malformed), %u worker%s", news,
               nidsd_figure_count(loaded).text, nidsd_plural(loaded),
               nidsd_figure_count(nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED)).text,
               nidsd_figure_count(nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED)).text,
               run->totals.workers, nidsd_plural(run->totals.workers));
}

/* The team is settled. */
static void take_stats(struct run *run)
{
    nidsd_team_read_counters(run->team, &run->totals);
    if (!nidsd_config_number(run->settings, NIDSD_CONFIG_STATS))
        return;
    const struct nidsd_stats stats = {
        .time_ns = (uint64_t)(read_clock(CLOCK_REALTIME) * 1e9),
        .uptime = (uint64_t)(read_clock(CLOCK_MONOTONIC) - run->started),
        .ruleset = run->rules.ruleset,
        .counters = run->totals.counters,
        .counter_count = run->totals.counter_count,
    };
    nidsd_team_log_stats(run->team, &stats);
}

/* What is done by the wall clock. It changes when events are written, never which. */
static void keep_house(struct run *run, bool idle)
{
    double now = read_clock(CLOCK_MONOTONIC_COARSE);
    bool stats_due = run->stats_interval > 0 && now >= run->next_stats;
    if (idle || stats_due || now >= run->next_flush) {
        nidsd_team_settle(run->team);
        run->next_flush = now + flush_interval;
    }
    if (stats_due) {
        take_stats(run);
        run->next_stats = now + run->stats_interval;
    }
    if (run->shows_progress && now >= run->next_progress) {
        struct nidsd_capture_progress progress = run->capture->ops->progress(run->capture);
        nidsd_progress_draw(&progress, run->packets, now - run->input_started);
        run->next_progress = now + progress_interval;
    }
}

static bool read_input(struct run *run, struct nidsd_error *err)
{
    const struct nidsd_capture_ops *ops = run->capture->ops;
    run->input_started = read_clock(CLOCK_MONOTONIC_COARSE);
    while (!stop_requested) {
        struct nidsd_frame frames[BURST];
        size_t count;
        enum nidsd_capture_status status = ops->receive(run->capture, frames, BURST, &count, err);
        if (status == NIDSD_CAPTURE_END || status == NIDSD_CAPTURE_FAILED)
            return status == NIDSD_CAPTURE_END;
        if (status == NIDSD_CAPTURE_FRAMES) {
            nidsd_team_inspect(run->team, frames, count);
            ops->release(run->capture, frames, count);
            run->packets += count;
        }
        keep_house(run, status == NIDSD_CAPTURE_IDLE);
    }
    return true;
}

/* A bad input fails the run, but the others are still read. */
static bool read_inputs(struct run *run)
{
    run->shows_progress = nidsd_console_is_terminal();
    run->stats_interval = (double)nidsd_config_number(run->settings, NIDSD_CONFIG_STATS_INTERVAL);
    run->started = read_clock(CLOCK_MONOTONIC);
    run->next_progress = run->started + progress_interval;
    run->next_flush = run->started + flush_interval;
    run->next_stats = run->started + run->stats_interval;

    bool all_read = true;
    for (size_t i = 0; i < run->flags->inputs.count && !stop_requested; i++) {
        struct nidsd_error err;
        bool opened = run->capture || open_input(run, run->flags->inputs.items[i], &err);
        if (!opened || !read_input(run, &err))
            all_read = nidsd_fail("%s", err.text);
        close_input(run);
    }
    if (run->shows_progress)
        nidsd_progress_erase();
    return all_read;
}

static bool conclude(struct run *run, bool all_read)
{
    struct nidsd_totals *totals = &run->totals;
    nidsd_team_finish(run->team);
    take_stats(run);
    nidsd_team_add_alerts(run->team, totals);
    nidsd_totals_rank_rules(totals);
    nidsd_team_free(run->team);
    run->team = NULL;
    totals->events_lost = nidsd_logs_close(run->logs);
    run->logs = NULL;
    totals->interrupted = stop_requested;
    totals->seconds = read_clock(CLOCK_MONOTONIC) - run->started;

    if (all_read || run->packets)
        nidsd_summary_print(run->log_folder, totals, stdout);
    struct nidsd_error err;
    if (!nidsd_summary_write(run->log_folder, totals, &run->rules, &err) ||
        !passes_strict(run, &err))
        return nidsd_fail("%s", err.text);
    return all_read && totals->events_lost == 0;
}

bool nidsd_run(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    struct run run = {
        .flags = flags,
        .settings = settings,
        .log_folder = nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR),
    };
    struct nidsd_error err;
    bool done = (prepare_inputs(&run, &err) && set_up(&run, &err)) || nidsd_fail("%s", err.text);
    if (done) {
        handle_signals();
        announce(&run, "engine started");
        done = conclude(&run, read_inputs(&run));
    }
    tear_down(&run);
    return done;
}

bool nidsd_check(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    struct run run = { .flags = flags, .settings = settings };
    struct nidsd_error err;
    bool sound = set_up(&run, &err) || nidsd_fail("%s", err.text);
    size_t malformed = run.rules.problem_counts[NIDSD_LOAD_MALFORMED];
    if (sound && malformed)
        sound = nidsd_fail("%zu malformed line%s", malformed, nidsd_plural(malformed));
    if (sound)
        announce(&run, "the settings and rules load");
    tear_down(&run);
    return sound;
}
