/* The report as a table for the terminal. */
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "daemon/bench/render.h"
#include "daemon/text/figures.h"

enum {
    LEARNABLE_BYTES = 2 << 20, /* about what a branch predictor can learn by heart */
    LONGEST_TEXT = 512,
};

#define ROW "  %-14.*s%9s %9s %9s %6s %11s %7s %10s"

/* Three digits or more, and never an exponent. */
static struct nidsd_figure decimal(double value)
{
    if (value >= 999.5)
        return nidsd_figure_count(llround(value));
    int places = value > 0 ? 2 - (int)floor(log10(value)) : 0;
    struct nidsd_figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.*f", (int)fmin(places, 6), value);
    return figure;
}

static void print_text(const char *text, FILE *out)
{
    char printable[LONGEST_TEXT];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(text));
    fputs(printable, out);
}

static void print_name(const struct nidsd_bench_report *report, size_t matcher, FILE *out)
{
    fprintf(out, "%.*s", NIDSD_SLICE_ARGS(nidsd_matcher_name(report->options->matchers[matcher])));
}

static void print_sample(const struct nidsd_bench_sample *sample, FILE *out)
{
    fputs("Capture:   ", out);
    print_text(sample->path, out);
    fprintf(out, ": %s of %s payloads, %s%s\n", nidsd_figure_count(sample->payloads.count).text,
            nidsd_figure_count(sample->offered).text,
            nidsd_figure_scaled((double)sample->payloads.bytes, "B").text,
            sample->payloads.bytes < LEARNABLE_BYTES ? "; so little that speeds will be too high"
                                                     : "");
}

void nidsd_bench_print_head(const struct nidsd_bench_report *report, FILE *out)
{
    const struct nidsd_bench_options *options = report->options;
    fputs("Processor: ", out);
    print_text(report->processor, out);
    fputs(", one core\nPatterns:  ", out);
    if (report->rule_literals)
        fprintf(out, "the rules have %s distinct literal%s for %s\n",
                nidsd_figure_count(report->rule_literals).text, nidsd_plural(report->rule_literals),
                options->all_literals ? "all buffers" : "payloads");
    else
        fputs("generated to resemble those of rules; -S takes yours\n", out);
    for (size_t i = 0; i < report->sample_count; i++)
        print_sample(&report->samples[i], out);
    fprintf(out, "Method:    %zu case%s; the median of %u repeat%s, in %g s a matcher and case\n",
            report->cases.count, nidsd_plural(report->cases.count), options->repeats,
            nidsd_plural(options->repeats), (double)options->time_ns / NIDSD_SECOND);
}

static void print_title(const struct nidsd_bench_report *report,
                        const struct nidsd_bench_case *bench_case, FILE *out)
{
    size_t generated = nidsd_bench_generated(report, bench_case);
    fprintf(out, "\n%s pattern%s (", nidsd_figure_count(bench_case->patterns).text,
            nidsd_plural(bench_case->patterns));
    if (report->rule_literals == 0)
        fputs("generated", out);
    else if (generated)
        fprintf(out, "the rules' and %s generated", nidsd_figure_count(generated).text);
    else
        fputs(bench_case->patterns < report->rule_literals ? "a sample of the rules'"
                                                           : "the rules'",
              out);
    fputs("), ", out);
    print_text(bench_case->sample ? bench_case->sample->path
                                  : nidsd_bench_data_names[bench_case->data],
               out);
    fprintf(out, ", %.0f bytes a packet%s\n", nidsd_bench_mean_size(bench_case),
            bench_case->sample ? " on average" : "");
}

static void print_remarks(const struct nidsd_bench_report *report,
                          const struct nidsd_bench_case *bench_case,
                          const struct nidsd_bench_result *result, FILE *out)
{
    if (nidsd_bench_is_cut_short(bench_case, result)) {
        double percent = 100 * (double)result->covered / (double)bench_case->packets;
        fprintf(out, " * in %.2g%%", fmin(percent, 99));
    }
    if (result->check == NIDSD_BENCH_DIFFERENT) {
        fputs("  DIFFERS from ", out);
        print_name(report, bench_case->reference, out);
        fprintf(out, " at packet %zu", result->first_difference);
    }
}

static void print_row(const struct nidsd_bench_report *report,
                      const struct nidsd_bench_case *bench_case, size_t matcher, FILE *out)
{
    const struct nidsd_bench_result *result = &bench_case->results[matcher];
    struct nidsd_slice name = nidsd_matcher_name(report->options->matchers[matcher]);
    if (result->check == NIDSD_BENCH_FAILED) {
        fprintf(out, "  %-14.*s failed to build: ", NIDSD_SLICE_ARGS(name));
        print_text(result->error, out);
        return;
    }
    struct nidsd_figure spread = { "-" };
    if (report->options->repeats > 1)
        snprintf(spread.text, sizeof(spread.text), "%.0f%%",
                 100 * (result->gbps.high - result->gbps.low) / result->gbps.median);
    struct nidsd_figure ratio = { "-" };
    double times = nidsd_bench_ratio(report, bench_case, matcher);
    if (times > 0)
        snprintf(ratio.text, sizeof(ratio.text), "%s%.2fx", times < 0.01 ? "<" : "",
                 fmax(times, 0.01));
    fprintf(out, ROW, NIDSD_SLICE_ARGS(name), decimal(result->build_ms.median).text,
            nidsd_figure_scaled((double)result->memory, "B").text,
            decimal(result->gbps.median).text, spread.text,
            decimal(nidsd_bench_ns_per_packet(bench_case, result)).text, ratio.text,
            nidsd_figure_count(result->hits).text);
    print_remarks(report, bench_case, result, out);
}

void nidsd_bench_print_case(const struct nidsd_bench_report *report,
                            const struct nidsd_bench_case *bench_case, FILE *out)
{
    print_title(report, bench_case, out);
    fprintf(out, ROW "\n", NIDSD_SLICE_ARGS(nidsd_slice_text("matcher")), "build ms", "memory",
            "Gbit/s", "spread", "ns/packet", "vs hs", "hits");
    for (size_t matcher = 0; matcher < report->options->matcher_count; matcher++) {
        print_row(report, bench_case, matcher, out);
        fputc('\n', out);
    }
}

static void print_notes(const struct nidsd_bench_report *report, FILE *out)
{
    bool any_cut_short = false;
    for (size_t matcher = 0; matcher < report->options->matcher_count; matcher++) {
        const struct nidsd_matcher_ops *ops = report->options->matchers[matcher];
        const struct nidsd_matcher_ops *built_as = ops;
        for (size_t i = 0; i < report->cases.count; i++) {
            const struct nidsd_bench_case *bench_case = &report->cases.items[i];
            const struct nidsd_bench_result *result = &bench_case->results[matcher];
            any_cut_short |= nidsd_bench_is_cut_short(bench_case, result);
            built_as = result->built_as ? result->built_as : built_as;
        }
        if (built_as != ops)
            fprintf(out, "%.*s ran as %.*s.\n", NIDSD_SLICE_ARGS(nidsd_matcher_name(ops)),
                    NIDSD_SLICE_ARGS(nidsd_matcher_name(built_as)));
    }
    if (any_cut_short)
        fputs("* Cut short by --bench-seconds: hits were counted and compared in that share of the "
              "packets.\n",
              out);
    if (nidsd_bench_count_checks(report, NIDSD_BENCH_DIFFERENT))
        fputs("The matchers DISAGREE on the hits; see the rows marked DIFFERS.\n", out);
    else if (nidsd_bench_count_checks(report, NIDSD_BENCH_SAME))
        fputs("All matchers that ran found the same hits.\n", out);
    else
        fputs("Hits were not compared: that takes two matchers.\n", out);
}

/* A matcher that is best on average may still be the wrong one under attack. */
static void print_worst_case(const struct nidsd_bench_report *report, size_t best, FILE *out)
{
    double worst = 1;
    size_t winner = best;
    const struct nidsd_bench_case *where = NULL;
    for (size_t i = 0; i < report->cases.count; i++) {
        const struct nidsd_bench_case *bench_case = &report->cases.items[i];
        const struct nidsd_bench_spread *own = &bench_case->results[best].gbps;
        for (size_t matcher = 0; own->median > 0 && matcher < report->options->matcher_count;
             matcher++) {
            const struct nidsd_bench_spread *other = &bench_case->results[matcher].gbps;
            if (other->low > own->high && other->median / own->median > worst) {
                worst = other->median / own->median;
                winner = matcher;
                where = bench_case;
            }
        }
    }
    if (!where)
        return;
    fputs("  It is furthest behind on ", out);
    print_text(where->sample ? where->sample->path : nidsd_bench_data_names[where->data], out);
    fprintf(out, " (%s pattern%s, %.0f bytes), where ", nidsd_figure_count(where->patterns).text,
            nidsd_plural(where->patterns), nidsd_bench_mean_size(where));
    print_name(report, winner, out);
    fprintf(out, " is %.2f times as fast.\n", worst);
}

void nidsd_bench_print_verdict(const struct nidsd_bench_report *report, FILE *out)
{
    fputc('\n', out);
    print_notes(report, out);
    struct nidsd_bench_advice advice = nidsd_bench_advise(report);
    if (advice.best < 0) {
        fputs("\nRecommendation: none\n", out);
        return;
    }
    fputs("\nRecommendation: --matcher ", out);
    print_name(report, advice.best, out);
    if (advice.runner_up < 0) {
        fputs("\n  No other matcher was measured.\n", out);
        return;
    }
    fprintf(out, "\n  It is %.2f times as fast as the next, ", advice.lead);
    print_name(report, advice.runner_up, out);
    fprintf(out, ", over %zu case%s of %s", advice.cases, nidsd_plural(advice.cases),
            advice.on_captures ? "your traffic" : "generated data");
    if (advice.patterns)
        fprintf(out, " with %s pattern%s", nidsd_figure_count(advice.patterns).text,
                nidsd_plural(advice.patterns));
    fputs(".\n", out);
    if (advice.is_close)
        fputs("  Their spreads overlap; a larger --bench-seconds may tell them apart.\n", out);
    print_worst_case(report, advice.best, out);
}
