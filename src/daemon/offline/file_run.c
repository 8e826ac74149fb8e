#include "daemon/offline/file_run.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/offline/file_filter.h"
#include "daemon/offline/progress.h"
#include "daemon/offline/team.h"
#include "daemon/process/signals.h"
#include "daemon/run/run.h"
#include "daemon/run/shard.h"
#include "daemon/run/sniff.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"

enum {
    MAX_DEFAULT_WORKERS = 8, /* reading, which they do one at a time, feeds no more */
};

static const uint64_t progress_interval = 200 * NIDSD_MILLISECOND;
static const uint64_t flush_interval = NIDSD_SECOND;

struct file_run {
    struct nidsd_run common;
    struct nidsd_team *team;
    struct nidsd_capture *capture; /* the input being read */
    size_t next_input;
    bool all_read;
    struct nidsd_file_filter filter;
    struct nidsd_shard shard;

    uint64_t packets;
    bool shows_progress;
    /* On the monotonic clock. */
    uint64_t input_started, next_progress, next_flush;
};

static bool open_next_input(struct file_run *run, struct nidsd_error *err)
{
    const char *source = run->common.flags->inputs.items[run->next_input++];
    run->input_started = nidsd_clock_steady();
    const struct nidsd_capture_config config = { .source = source, .warn = nidsd_hear_warning };
    run->capture = nidsd_capture_file.open(&config, err);
    return run->capture != NULL;
}

static void close_input(struct file_run *run)
{
    if (run->capture)
        run->capture->ops->close(run->capture);
    run->capture = NULL;
}

/* Finds a mistyped name before the wait for the rules. */
static bool prepare_inputs(struct file_run *run, struct nidsd_error *err)
{
    for (size_t i = 1; i < run->common.flags->inputs.count; i++) {
        const char *path = run->common.flags->inputs.items[i];
        if (strcmp(path, "-") != 0 && access(path, R_OK) != 0)
            return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "%s: %s", path, strerror(errno));
    }
    return open_next_input(run, err);
}

static bool set_up(struct file_run *run, struct nidsd_error *err)
{
    struct nidsd_run *common = &run->common;
    if (!nidsd_placement_plan(&common->placement, common->flags, common->settings, err) ||
        !nidsd_shard_init(&run->shard, common->settings, err))
        return false;
    unsigned workers = nidsd_run_fixed_workers(common);
    if (workers == 0)
        workers = nidsd_placement_suggest(&common->placement, MAX_DEFAULT_WORKERS);
    if (!nidsd_run_set_up(common, workers, 0, err) || !nidsd_run_drop_privileges(common, 0, err))
        return false;
    nidsd_signals_hold(true);
    run->team =
        nidsd_team_start(common->rules.ruleset, common->logs, workers, &common->placement, err);
    nidsd_signals_hold(false);
    return run->team != NULL;
}

static void tear_down(struct file_run *run)
{
    close_input(run);
    nidsd_team_free(run->team);
    nidsd_file_filter_release(&run->filter);
    nidsd_run_release(&run->common);
}

/* The team is settled. */
static void take_stats(struct file_run *run)
{
    nidsd_team_read_counters(run->team, &run->common.totals);
    nidsd_run_log_stats(&run->common, nidsd_team_logger(run->team));
}

/* What is done by the wall clock. It changes when events are written, never which. */
static void keep_house(struct file_run *run, bool idle)
{
    uint64_t now = nidsd_clock_steady();
    bool stats_due = nidsd_run_stats_due(&run->common, now);
    if (idle || stats_due || now >= run->next_flush) {
        nidsd_team_settle(run->team);
        run->next_flush = now + flush_interval;
    }
    if (stats_due)
        take_stats(run);
    if (run->shows_progress && now >= run->next_progress) {
        struct nidsd_capture_progress progress = run->capture->ops->progress(run->capture);
        nidsd_progress_draw(&progress, run->packets,
                            (double)(now - run->input_started) / NIDSD_SECOND);
        run->next_progress = now + progress_interval;
    }
}

static void inspect(struct file_run *run, struct nidsd_frame *frames, size_t count)
{
    run->packets += count;
    size_t matched =
        *run->filter.expression ? nidsd_file_filter_apply(&run->filter, frames, count) : count;
    run->common.totals.all.port[NIDSD_PORT_FILTERED] += count - matched;
    if (matched)
        nidsd_team_set_time(run->team, frames[matched - 1].time_ns);
    size_t own = run->shard.count > 1 ? nidsd_shard_select(&run->shard, frames, matched) : matched;
    run->common.totals.all.port[NIDSD_PORT_OTHER_SHARD] += matched - own;
    nidsd_team_inspect(run->team, run->capture, frames, own);
    run->capture->ops->release(run->capture, frames, own);
}

static bool read_burst(struct file_run *run, struct nidsd_error *err)
{
    struct nidsd_frame frames[NIDSD_BATCH_FRAMES];
    size_t count;
    enum nidsd_capture_status status = run->capture->ops->receive(
        run->capture, frames, nidsd_sniff_room(NIDSD_BATCH_FRAMES), &count, err);
    if (status == NIDSD_CAPTURE_END || status == NIDSD_CAPTURE_FAILED) {
        close_input(run);
        return status == NIDSD_CAPTURE_END;
    }
    if (status == NIDSD_CAPTURE_FRAMES)
        inspect(run, frames, count);
    keep_house(run, status == NIDSD_CAPTURE_IDLE);
    return true;
}

/* A bad input fails the run, but the others are still read. */
static bool step(void *user)
{
    struct file_run *run = user;
    if (nidsd_stop_requested() || nidsd_sniff_is_over() ||
        (!run->capture && run->next_input == run->common.flags->inputs.count))
        return false;
    struct nidsd_error err;
    if (!(run->capture ? read_burst(run, &err) : open_next_input(run, &err)))
        run->all_read = nidsd_fail("%s", err.text);
    return true;
}

static bool read_inputs(struct file_run *run)
{
    run->shows_progress = nidsd_console_is_terminal() && !run->common.flags->sniffs;
    run->input_started = run->common.started;
    run->next_progress = run->common.started + progress_interval;
    run->next_flush = run->common.started + flush_interval;
    run->all_read = true;
    nidsd_team_run(run->team, step, run);
    if (run->shows_progress)
        nidsd_status_line("");
    return run->all_read;
}

static bool conclude(struct file_run *run, bool all_read)
{
    take_stats(run);
    nidsd_team_add_alerts(run->team, &run->common.totals);
    nidsd_team_free(run->team);
    run->team = NULL;
    return nidsd_run_conclude(&run->common, all_read);
}

bool nidsd_run_files(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    struct file_run run = {
        .common = { flags, settings, nidsd_config_text(settings, NIDSD_CONFIG_LOG_DIR) },
        .filter.expression = nidsd_config_text(settings, NIDSD_CONFIG_FILTER),
    };
    struct nidsd_error err;
    bool done = (nidsd_process_start(&run.common.process, flags, settings, &err) &&
                 prepare_inputs(&run, &err) && set_up(&run, &err)) ||
                nidsd_fail("%s", err.text);
    if (done) {
        nidsd_run_begin(&run.common, "");
        done = conclude(&run, read_inputs(&run));
    }
    tear_down(&run);
    return done;
}

bool nidsd_check(const struct nidsd_flags *flags, const struct nidsd_settings *settings)
{
    struct file_run run = { .common = { flags, settings } };
    struct nidsd_error err;
    bool sound = set_up(&run, &err) || nidsd_fail("%s", err.text);
    size_t malformed = run.common.rules.problem_counts[NIDSD_LOAD_MALFORMED];
    if (sound && malformed)
        sound = nidsd_fail("%zu malformed line%s", malformed, nidsd_plural(malformed));
    if (sound)
        nidsd_run_announce(&run.common, "the settings and rules load", "");
    tear_down(&run);
    return sound;
}
