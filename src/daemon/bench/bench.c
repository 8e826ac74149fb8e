#include "daemon/bench/bench.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "capture/host/cpu_list.h"
#include "daemon/bench/literals.h"
#include "daemon/bench/measure.h"
#include "daemon/bench/render.h"
#include "daemon/rules/rule_files.h"
#include "daemon/settings/config.h"
#include "daemon/text/console.h"

struct bench {
    const struct nidsd_flags *flags;
    struct nidsd_settings *settings;
    struct nidsd_bench_literals literals;
    struct nidsd_bench_lineup lineup;
    struct nidsd_bench_report report;
    FILE *files[NIDSD_BENCH_FORMAT_COUNT];
    bool prints_table; /* standard output is not taken by one of those */
};

static void name_processor(char *name, size_t size)
{
    snprintf(name, size, "an unknown processor");
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return;
    char line[256];
    while (fgets(line, sizeof(line), info)) {
        struct nidsd_slice rest = nidsd_slice_text(line);
        if (nidsd_slice_starts(nidsd_slice_split(&rest, ':'), "model name")) {
            snprintf(name, size, "%.*s", NIDSD_SLICE_ARGS(nidsd_slice_trim(rest)));
            break;
        }
    }
    fclose(info);
}

static bool pin(const cpu_set_t *cpus, struct nidsd_error *err)
{
    if (CPU_COUNT(cpus) == 0)
        return true;
    int core = nidsd_cpu_in_turn(cpus, 0);
    return nidsd_cpu_pin(core) ||
           nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot run on core %d: %s", core,
                           strerror(errno));
}

static bool read_captures(struct bench *bench, struct nidsd_error *err)
{
    struct nidsd_bench_report *report = &bench->report;
    report->samples = calloc(bench->flags->inputs.count + 1, sizeof(*report->samples));
    if (!report->samples)
        return nidsd_error_memory(err);
    for (size_t i = 0; i < bench->flags->inputs.count; i++) {
        struct nidsd_bench_sample *sample = &report->samples[report->sample_count++];
        sample->path = bench->flags->inputs.items[i];
        if (!nidsd_bench_sample_read(sample, bench->settings, report->options->bytes, err))
            return false;
    }
    return true;
}

static bool read_rules(struct bench *bench, struct nidsd_error *err)
{
    const struct nidsd_bench_options *options = bench->report.options;
    bool configured = nidsd_settings_lookup(bench->settings, "rule-files.0") ||
                      bench->flags->settings_texts->names_rules;
    if (bench->flags->rule_paths.count == 0 && !configured) {
        bool needs_rules = options->all_literals ||
                           nidsd_bench_list_has(&options->patterns, NIDSD_BENCH_OWN_COUNT);
        return !needs_rules || nidsd_error_set(err, NIDSD_ERR_INVALID,
                                               "the settings name no rules; give them with -S");
    }
    /* -s adds to the configured rules, but the starter set is no part of anyone's own. */
    struct nidsd_flags flags = *bench->flags;
    flags.only_these_rules |= !configured;
    struct nidsd_rule_files rules = { 0 };
    bool ok = nidsd_config_set(bench->settings, "mpm-algo", "auto", err) && /* it may be a list */
              nidsd_rule_files_load(&rules, bench->settings, &flags, err) &&
              (nidsd_bench_literals_take(&bench->literals, rules.ruleset, options->all_literals) ||
               nidsd_error_memory(err));
    nidsd_rule_files_release(&rules);
    bench->report.rule_literals = bench->literals.from_rules;
    if (ok && bench->literals.from_rules == 0)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the rules give the matcher no literal%s",
                               options->all_literals ? ""
                                                     : " for payloads; try --bench-all-literals");
    return ok;
}

/* Before the measuring, so that a mistyped path costs no minute. */
static bool open_files(struct bench *bench, struct nidsd_error *err)
{
    bench->prints_table = true;
    for (size_t i = 0; i < NIDSD_BENCH_FORMAT_COUNT; i++) {
        const char *path = bench->report.options->paths[i];
        if (!path)
            continue;
        bench->files[i] = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
        if (!bench->files[i])
            return nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write %s: %s", path,
                                   strerror(errno));
        bench->prints_table &= bench->files[i] != stdout;
    }
    return true;
}

static bool prepare(struct bench *bench, struct nidsd_error *err)
{
    struct nidsd_bench_report *report = &bench->report;
    name_processor(report->processor, sizeof(report->processor));
    if (!pin(&bench->flags->cpus, err) || !read_captures(bench, err) || !read_rules(bench, err))
        return false;
    if (bench->flags->strict && nidsd_warned())
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "--strict makes the warnings above errors");
    if (!nidsd_bench_plan_cases(report))
        return nidsd_error_memory(err);
    size_t most_patterns = report->cases.items[report->cases.count - 1].patterns;
    if (!nidsd_bench_literals_top_up(&bench->literals, most_patterns))
        return nidsd_error_memory(err);
    return open_files(bench, err);
}

static bool measure_case(struct bench *bench, struct nidsd_bench_case *bench_case)
{
    const struct nidsd_pattern *patterns = bench->literals.patterns.items;
    if (bench_case == bench->report.cases.items || bench_case->patterns != bench_case[-1].patterns)
        nidsd_bench_lineup_build(&bench->lineup, patterns, bench_case->patterns);
    if (bench_case->sample)
        return nidsd_bench_lineup_measure(&bench->lineup, &bench_case->sample->payloads,
                                          bench_case);
    struct nidsd_bench_payloads payloads = { 0 };
    bool ok = nidsd_bench_payloads_generate(&payloads, bench_case->data, bench_case->size,
                                            bench->report.options->bytes, patterns,
                                            bench_case->patterns) &&
              nidsd_bench_lineup_measure(&bench->lineup, &payloads, bench_case);
    nidsd_bench_payloads_release(&payloads);
    return ok;
}

static bool measure_cases(struct bench *bench, struct nidsd_error *err)
{
    struct nidsd_bench_report *report = &bench->report;
    bool shows_progress = nidsd_console_is_terminal();
    if (bench->prints_table)
        nidsd_bench_print_head(report, stdout);
    for (size_t i = 0; i < report->cases.count; i++) {
        char status[80];
        snprintf(status, sizeof(status), "measuring case %zu of %zu", i + 1, report->cases.count);
        fflush(stdout);
        if (shows_progress)
            nidsd_status_line(status);
        if (!measure_case(bench, &report->cases.items[i]))
            return nidsd_error_memory(err);
        if (shows_progress)
            nidsd_status_line("");
        if (bench->prints_table)
            nidsd_bench_print_case(report, &report->cases.items[i], stdout);
    }
    if (bench->prints_table)
        nidsd_bench_print_verdict(report, stdout);
    return true;
}

static bool write_files(struct bench *bench)
{
    static bool (*const writers[])(const struct nidsd_bench_report *, FILE *) = {
        [NIDSD_BENCH_JSON] = nidsd_bench_write_json,
        [NIDSD_BENCH_CSV] = nidsd_bench_write_csv,
        [NIDSD_BENCH_PLOT] = nidsd_bench_write_plot,
    };
    bool ok = true;
    for (size_t i = 0; i < NIDSD_BENCH_FORMAT_COUNT; i++) {
        FILE *file = bench->files[i];
        if (file && (!writers[i](&bench->report, file) || fflush(file) != 0 || ferror(file)))
            ok = nidsd_fail("cannot write %s: %s",
                            file == stdout ? "to standard output" : bench->report.options->paths[i],
                            strerror(errno));
    }
    return ok;
}

static bool judge(const struct nidsd_bench_report *report)
{
    if (nidsd_bench_count_checks(report, NIDSD_BENCH_DIFFERENT))
        return nidsd_fail("the matchers did not all find the same hits");
    return true;
}

static void release(struct bench *bench)
{
    for (size_t i = 0; i < NIDSD_BENCH_FORMAT_COUNT; i++) {
        if (bench->files[i] && bench->files[i] != stdout)
            fclose(bench->files[i]);
    }
    for (size_t i = 0; i < bench->report.sample_count; i++)
        nidsd_bench_payloads_release(&bench->report.samples[i].payloads);
    free(bench->report.samples);
    free(bench->report.cases.items);
    nidsd_bench_lineup_release(&bench->lineup);
    nidsd_bench_literals_release(&bench->literals);
}

bool nidsd_run_bench(const struct nidsd_flags *flags, struct nidsd_settings *settings)
{
    struct bench bench = {
        .flags = flags,
        .settings = settings,
        .lineup.options = &flags->bench,
        .report.options = &flags->bench,
    };
    struct nidsd_error err;
    bool done =
        (prepare(&bench, &err) && measure_cases(&bench, &err)) || nidsd_fail("%s", err.text);
    if (done) {
        bool written = write_files(&bench);
        done = judge(&bench.report) && written;
    }
    release(&bench);
    return done;
}
