#include "daemon/run/run.h"

#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/account/stats.h"
#include "daemon/account/summary.h"
#include "daemon/flags/sniff_flag.h"
#include "daemon/process/heap.h"
#include "daemon/process/signals.h"
#include "daemon/run/sniff.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"
#include "engine/scripting.h"

static void hear_of_logs(void *user, enum nidsd_log_news news, const char *message)
{
    if (nidsd_sniff_reader_left())
        return;
    if (news == NIDSD_LOG_ERROR)
        nidsd_fail("%s", message);
    else if (news == NIDSD_LOG_WARNING)
        nidsd_warn("%s", message);
    else
        nidsd_note("%s", message);
}

static bool are_one_file(const char *path, const char *other)
{
    struct stat first;
    struct stat second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* By its name, in a folder, or on standard input. */
static bool is_input(const struct nidsd_flags *flags, const char *path)
{
    for (size_t i = 0; i < flags->inputs.count; i++) {
        const char *input = flags->inputs.items[i];
        char inside[PATH_MAX];
        snprintf(inside, sizeof(inside), "%s%s", input, strrchr(path, '/'));
        if (are_one_file(path, strcmp(input, "-") == 0 ? "/dev/stdin" : input) ||
            are_one_file(path, inside))
            return true;
    }
    return false;
}

/* A run that appended to what it reads would never reach the end. */
static bool add_packet_log(struct nidsd_run *run, struct nidsd_error *err)
{
    char path[PATH_MAX];
    if (!nidsd_logs_packet_path(run->settings, run->log_folder, path, err))
        return false;
    if (!is_input(run->flags, path))
        return nidsd_logs_add_packets(run->logs, run->settings, err);
    nidsd_note("%s is being read, so no packets are logged; -l chooses another folder", path);
    return true;
}

static bool passes_strict(const struct nidsd_run *run, struct nidsd_error *err)
{
    return !run->flags->strict || !nidsd_warned() ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "--strict makes the warnings above errors");
}

unsigned nidsd_run_fixed_workers(const struct nidsd_run *run)
{
    if (run->flags->workers)
        return run->flags->workers;
    if (run->flags->sniffs)
        return 1;
    return nidsd_config_number(run->settings, NIDSD_CONFIG_RUNMODE) == NIDSD_RUNMODE_SINGLE ? 1 : 0;
}

/* The threads that save the datasets and write the logs. */
static bool start_writers(void *argument, struct nidsd_error *err)
{
    struct nidsd_run *run = argument;
    bool is_live = run->totals.interface_count > 0;
    run->states =
        nidsd_state_files_open(run->rules.ruleset, run->settings, run->log_folder && is_live, err);
    if (!run->states)
        return false;
    nidsd_signals_hold(true);
    run->logs = nidsd_logs_open(run->settings, run->log_folder, is_live, hear_of_logs, NULL, err);
    nidsd_signals_hold(false);
    if (run->logs && !nidsd_logs_quote_rules(run->logs))
        nidsd_ruleset_forget_texts(run->rules.ruleset);
    nidsd_heap_settle();
    if (!run->logs || !run->log_folder)
        return run->logs != NULL;
    bool has_scripts = nidsd_ruleset_has_scripts(run->rules.ruleset);
    return add_packet_log(run, err) &&
           (!has_scripts || nidsd_logs_add_for_scripts(run->logs, run->settings, err)) &&
           (!run->flags->sniffs || nidsd_sniff_start(run->logs, run->flags, run->settings, err));
}

bool nidsd_run_set_up(struct nidsd_run *run, unsigned workers, size_t interfaces,
                      struct nidsd_error *err)
{
    if (!nidsd_process_use_files(&run->process, run->flags, run->settings, err) ||
        !nidsd_rule_files_load(&run->rules, run->settings, run->flags, err) ||
        !passes_strict(run, err))
        return false;
    if (!nidsd_totals_init(&run->totals, run->rules.ruleset, workers, interfaces))
        return nidsd_error_memory(err);
    if (run->flags->profile_rules) {
        run->totals.rule_profile = nidsd_rule_profile_new(run->rules.ruleset);
        if (!run->totals.rule_profile)
            return nidsd_error_memory(err);
    }
    tzset();
    nidsd_placement_settle(&run->placement, workers);
    if (run->log_folder && (!nidsd_process_make_log_folder(&run->process, run->log_folder, err) ||
                            !nidsd_placement_enter_management(&run->placement, err)))
        return false;
    return nidsd_identity_run_unprivileged(&run->process.identity, start_writers, run, err);
}

bool nidsd_run_drop_privileges(const struct nidsd_run *run, uint64_t kept, struct nidsd_error *err)
{
    /* Workers inherit a priority that was given, but take a high rank for themselves. */
    const struct nidsd_placement *placement = &run->placement;
    if (!placement->priority.given && (placement->default_rank == NIDSD_RANK_HIGH ||
                                       CPU_COUNT(&placement->ranked[NIDSD_RANK_HIGH])))
        kept |= UINT64_C(1) << CAP_SYS_NICE;
    return nidsd_identity_become(&run->process.identity, kept, err);
}

void nidsd_run_announce(const struct nidsd_run *run, const char *news, const char *detail)
{
    const struct nidsd_ruleset *ruleset = run->rules.ruleset;
    size_t loaded = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    nidsd_note("%s: %s rule%s (%s unsupported, %s malformed), %u worker%s%s", news,
               nidsd_figure_count(loaded).text, nidsd_plural(loaded),
               nidsd_figure_count(nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED)).text,
               nidsd_figure_count(nidsd_ruleset_count(ruleset, NIDSD_LOAD_MALFORMED)).text,
               run->totals.workers, nidsd_plural(run->totals.workers), detail);
}

void nidsd_run_begin(struct nidsd_run *run, const char *detail)
{
    uint64_t seconds = nidsd_config_number(run->settings, NIDSD_CONFIG_STATS_INTERVAL);
    run->stats_interval = nidsd_min(seconds, UINT32_MAX) * NIDSD_SECOND;
    run->started = nidsd_clock_ns(CLOCK_MONOTONIC);
    run->next_stats = run->started + run->stats_interval;
    run->usage_at_start = nidsd_host_usage_now();
    nidsd_signals_handle();
    if (run->log_folder && run->totals.interface_count)
        nidsd_spare_room_hold(&run->summary_room, run->log_folder);
    nidsd_run_announce(run, "engine started", detail);
}

bool nidsd_run_stats_due(struct nidsd_run *run, uint64_t now)
{
    if (run->stats_interval == 0 || now < run->next_stats)
        return false;
    run->next_stats = now + run->stats_interval - (now - run->next_stats) % run->stats_interval;
    return true;
}

void nidsd_run_update_totals(struct nidsd_run *run)
{
    struct nidsd_totals *totals = &run->totals;
    totals->seconds = (double)(nidsd_clock_ns(CLOCK_MONOTONIC) - run->started) / NIDSD_SECOND;
    totals->host = nidsd_host_usage_since(&run->usage_at_start);
    if (run->logs) {
        nidsd_logs_review(run->logs);
        totals->logs = run->logs;
        totals->events_shed = nidsd_logs_shed(run->logs);
        totals->events_lost = nidsd_logs_lost(run->logs);
    }
}

void nidsd_run_log_stats(struct nidsd_run *run, struct nidsd_logger *logger)
{
    nidsd_run_update_totals(run);
    if (nidsd_config_number(run->settings, NIDSD_CONFIG_STATS))
        nidsd_stats_log(logger, run->rules.ruleset, &run->totals);
}

/* A sniffer's standard output holds packets alone. */
static FILE *summary_stream(const struct nidsd_run *run)
{
    return run->flags->sniffs ? stderr : stdout;
}

/* A live sensor's exit does not wait for a reader that has stalled. */
static bool is_stalled(const struct nidsd_run *run)
{
    enum {
        WAIT_MS = 200
    };
    struct pollfd out = { .fd = fileno(summary_stream(run)), .events = POLLOUT };
    return run->totals.interface_count > 0 && poll(&out, 1, WAIT_MS) == 0;
}

static void print_summary(const struct nidsd_run *run)
{
    if (nidsd_sniff_reader_left() || is_stalled(run))
        return;
    if (!run->flags->sniffs || nidsd_ruleset_count(run->rules.ruleset, NIDSD_LOAD_OK))
        nidsd_summary_print(run->log_folder, &run->totals, summary_stream(run));
    else
        nidsd_sniff_summarise(&run->totals);
}

bool nidsd_run_conclude(struct nidsd_run *run, bool all_read)
{
    struct nidsd_totals *totals = &run->totals;
    nidsd_totals_rank_rules(totals);
    nidsd_logs_finish(run->logs);
    totals->interrupted = nidsd_stop_requested();
    nidsd_run_update_totals(run);

    bool ran = all_read || nidsd_counts_engine(&totals->all, NIDSD_COUNTER_PACKETS);
    bool saved = !ran || nidsd_state_files_conclude(run->states);
    if (ran)
        print_summary(run);
    nidsd_spare_room_release(&run->summary_room);
    struct nidsd_error err;
    if ((!nidsd_sniff_is_bare(run->flags, run->settings) &&
         !nidsd_summary_write(run->log_folder, totals, &run->rules, &err)) ||
        (ran && totals->rule_profile &&
         !nidsd_rule_profile_report(totals->rule_profile, run->log_folder, summary_stream(run),
                                    &err)) ||
        !passes_strict(run, &err))
        return nidsd_fail("%s", err.text);
    return all_read && saved &&
           (totals->events_lost == totals->events_shed || nidsd_sniff_reader_left());
}

void nidsd_run_release(struct nidsd_run *run)
{
    if (run->logs)
        nidsd_logs_close(run->logs);
    nidsd_spare_room_release(&run->summary_room);
    nidsd_state_files_free(run->states);
    nidsd_totals_release(&run->totals);
    nidsd_rule_files_release(&run->rules);
    nidsd_process_release(&run->process);
}
