/* Which flags go together. */
#include "base/error.h"
#include "daemon/flags/flags.h"
#include "daemon/flags/sniff_flag.h"

static bool check_combination(const struct nidsd_flags *flags, struct nidsd_error *err)
{
    if (flags->single_thread && flags->workers > 1)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--runmode single has only one worker");
    if (flags->interfaces.count && !flags->interfaces.items[0].name)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--inline names the peer of an -i IFACE");
    if (flags->interfaces.count && flags->queue_numbers.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "-q takes its packets from the firewall, not from -i");
    if (flags->inputs.count && (flags->interfaces.count || flags->capture || flags->divert))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "-r cannot be combined with live capture");
    if (flags->command == NIDSD_COMMAND_EXPLAIN && !flags->inputs.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--explain needs a capture; give it with -r");
    if (flags->inputs.count && flags->prometheus)
        return nidsd_error_set(
            err, NIDSD_ERR_INVALID,
            "--prometheus needs live capture; -r has its figures in summary.json");
    if (flags->inputs.count && flags->command == NIDSD_COMMAND_TOP)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--top watches a live sensor, not -r");
    if (flags->filter_file && flags->filter_words.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "give the filter with -F or as words, not both");
    if ((flags->daemon || flags->needs_socket) && flags->command == NIDSD_COMMAND_RUN &&
        !nidsd_flags_are_live(flags))
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "%s is for live capture, such as -i IFACE",
                               flags->daemon ? "-D" : "--unix-socket");
    bool has_source = flags->inputs.count || nidsd_flags_are_live(flags);
    if (!has_source && flags->filter_words.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "'%s' follows no flag; put -r before each capture",
                               flags->filter_words.items[0]);
    if (!has_source && flags->command == NIDSD_COMMAND_RUN)
        return nidsd_error_set(
            err, NIDSD_ERR_INVALID,
            "nothing to inspect; give a capture with -r or an interface with -i, or see -h");
    return true;
}

static bool finish_bench(struct nidsd_flags *flags, struct nidsd_error *err)
{
    if (flags->command < NIDSD_COMMAND_BENCH && flags->bench_flag)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--%s needs --bench", flags->bench_flag);
    if (flags->command != NIDSD_COMMAND_BENCH)
        return true;
    if (flags->interfaces.count || flags->capture || flags->divert)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--bench takes its traffic from -r, not from live capture");
    if (flags->workers > 1)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--bench measures one core, not --workers");
    for (size_t i = 0; i < flags->overrides.count; i++) {
        const struct nidsd_override *override = &flags->overrides.items[i];
        if (strcmp(override->key, "mpm-algo") == 0 &&
            !nidsd_bench_options_add_matchers(&flags->bench, override->value, err))
            return false;
    }
    bool may_have_rules = flags->rule_paths.count || flags->settings_file;
    return nidsd_bench_options_finish(&flags->bench, may_have_rules, flags->inputs.count, err);
}

static bool check_report(const struct nidsd_flags *flags, struct nidsd_error *err)
{
    if (flags->report_file && !flags->report_folder)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--report-file needs --report LOGDIR");
    if (flags->command != NIDSD_COMMAND_REPORT)
        return true;
    if (flags->inputs.count || nidsd_flags_are_live(flags))
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "--report reads the logs of a finished run; inspect first, with -l");
    if (flags->filter_words.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID,
                               "'%s' follows no flag; name the page with --report-file",
                               flags->filter_words.items[0]);
    return true;
}

bool nidsd_flags_finish(struct nidsd_flags *flags, struct nidsd_error *err)
{
    return check_report(flags, err) && finish_bench(flags, err) && check_combination(flags, err) &&
           nidsd_sniff_check_flags(flags, err);
}
