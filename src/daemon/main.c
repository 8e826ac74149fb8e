/* nidsd: reads the flags and the settings, and does what they ask. */
#include <errno.h>
#include <stdlib.h>

#include "daemon/about.h"
#include "daemon/bench/bench.h"
#include "daemon/explain/explain.h"
#include "daemon/flags/alert_flag.h"
#include "daemon/flags/filter_flags.h"
#include "daemon/flags/intel_flag.h"
#include "daemon/flags/packets_flag.h"
#include "daemon/flags/sniff_flag.h"
#include "daemon/flags/zeek_flag.h"
#include "daemon/keyword_page.h"
#include "daemon/monitor/prometheus.h"
#include "daemon/offline/file_run.h"
#include "daemon/process/placement.h"
#include "daemon/process/process.h"
#include "daemon/process/signals.h"
#include "daemon/report/report.h"
#include "daemon/run/shard.h"
#include "daemon/sensor/live_run.h"
#include "daemon/settings/config.h"
#include "daemon/settings/settings_file.h"
#include "daemon/settings/unused.h"
#include "daemon/text/console.h"
#include "daemon/top/top.h"

enum status {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_USAGE
};

static enum status report(enum status status, const struct nidsd_error *err)
{
    nidsd_fail("%s", err->text);
    return err->code == NIDSD_ERR_MEMORY ? STATUS_FAILED : status;
}

static enum status load_settings(struct nidsd_settings *settings, const struct nidsd_flags *flags)
{
    struct nidsd_error err;
    if (flags->settings_file && !nidsd_settings_file_load(settings, flags, &err))
        return report(STATUS_FAILED, &err);
    if (!nidsd_sniff_is_bare(flags, settings) && !nidsd_config_default_outputs(settings, &err))
        return report(STATUS_FAILED, &err);
    for (size_t i = 0; i < flags->overrides.count; i++) {
        const struct nidsd_override *override = &flags->overrides.items[i];
        if (!nidsd_config_set(settings, override->key, override->value, &err))
            return report(STATUS_USAGE, &err);
    }
    if (!nidsd_alert_flag_apply(flags->alert_formats, settings, &err) ||
        !nidsd_intel_flag_apply(flags, settings, &err) ||
        !nidsd_packets_flag_apply(flags, settings, &err) ||
        !nidsd_zeek_flag_apply(flags, settings, &err) || !nidsd_sniff_settle(flags, settings, &err))
        return report(STATUS_FAILED, &err);
    struct nidsd_priority priority;
    if (!nidsd_priority_parse(nidsd_config_text(settings, NIDSD_CONFIG_PRIORITY), &priority, &err))
        return report(STATUS_USAGE, &err);
    if (!nidsd_shard_check(settings, &err))
        return report(STATUS_USAGE, &err);
    if (!nidsd_prometheus_check(settings, &err))
        return report(STATUS_USAGE, &err);
    if (!nidsd_process_check(settings, &err))
        return report(STATUS_USAGE, &err);
    if (!nidsd_filter_flags_apply(flags, settings, &err))
        return report(flags->filter_words.count ? STATUS_USAGE : STATUS_FAILED, &err);
    return STATUS_DONE;
}

static bool use_settings(struct nidsd_settings *settings, const struct nidsd_flags *flags)
{
    if (flags->command == NIDSD_COMMAND_DUMP_CONFIG) {
        nidsd_config_dump(settings, stdout);
        return true;
    }
    if (flags->command == NIDSD_COMMAND_TOP)
        return nidsd_run_top(settings);
    char *unused = nidsd_unused_settings(settings, flags->verbose);
    if (!unused)
        return nidsd_fail("out of memory");
    if (*unused)
        nidsd_warn("%s", unused);
    free(unused);
    if (flags->command == NIDSD_COMMAND_BENCH)
        return nidsd_run_bench(flags, settings);
    if (flags->command == NIDSD_COMMAND_EXPLAIN)
        return nidsd_run_explain(flags, settings);
    if (flags->command == NIDSD_COMMAND_TEST)
        return nidsd_check(flags, settings);
    if (nidsd_flags_are_live(flags))
        return nidsd_run_live(flags, settings);
    /* A capture waits while a worker stalls, and a link does not. */
    struct nidsd_error err;
    if (!nidsd_setting_given(settings, NIDSD_SETTING_HUGE_PAGES) &&
        !nidsd_config_set(settings, "flow.huge-pages", "yes", &err))
        return nidsd_fail("%s", err.text);
    return nidsd_run_files(flags, settings);
}

static enum status run_with_settings(const struct nidsd_flags *flags)
{
    if (flags->command == NIDSD_COMMAND_RUN && nidsd_flags_are_live(flags))
        nidsd_signals_handle_live();
    struct nidsd_settings *settings = nidsd_settings_new();
    if (!settings) {
        nidsd_fail("out of memory");
        return STATUS_FAILED;
    }
    enum status status = load_settings(settings, flags);
    if (status == STATUS_DONE && !use_settings(settings, flags))
        status = STATUS_FAILED;
    nidsd_settings_free(settings);
    return status;
}

static enum status obey(const struct nidsd_flags *flags, const char *program)
{
    switch (flags->command) {
    case NIDSD_COMMAND_HELP:
        nidsd_flags_help(stdout);
        return STATUS_DONE;
    case NIDSD_COMMAND_VERSION:
        nidsd_print_version(program, stdout);
        return STATUS_DONE;
    case NIDSD_COMMAND_BUILD_INFO:
        nidsd_print_build_info(program, stdout);
        return STATUS_DONE;
    case NIDSD_COMMAND_REPORT:
        return nidsd_run_report(flags->report_folder, flags->report_file) ? STATUS_DONE
                                                                          : STATUS_FAILED;
    case NIDSD_COMMAND_LIST_KEYWORDS:
        nidsd_print_keywords(stdout);
        return STATUS_DONE;
    case NIDSD_COMMAND_LIST_SETTINGS:
        nidsd_config_describe(stdout);
        return STATUS_DONE;
    default:
        return run_with_settings(flags);
    }
}

int main(int argc, char **argv)
{
    struct nidsd_settings_texts settings_texts = { 0 };
    struct nidsd_flags flags = { .settings_texts = &settings_texts };
    struct nidsd_error err;
    enum status status = nidsd_flags_parse(&flags, argc, argv, &err) ? obey(&flags, argv[0])
                                                                     : report(STATUS_USAGE, &err);
    nidsd_flags_release(&flags);
    nidsd_settings_texts_release(&settings_texts);
    if (fflush(stdout) != 0 && errno != EPIPE) {
        nidsd_fail("cannot write to standard output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    return (int)status;
}
