/* The summary for a person. */
#include <limits.h>

#include "base/counters.h"
#include "base/text.h"
#include "daemon/figures.h"
#include "daemon/summary.h"

enum {
    RULES_SHOWN = 10,
    LONGEST_MESSAGE = 120,
    COUNT_WIDTH = 11
};

/* What was left undone apart from whole packets. */
static const enum nidsd_counter shortfalls[] = {
    NIDSD_COUNTER_TCP_GAPS,       NIDSD_COUNTER_TCP_EARLY_FLUSH, NIDSD_COUNTER_TCP_DEPTH_REACHED,
    NIDSD_COUNTER_DEFRAG_TIMEOUT, NIDSD_COUNTER_DEFRAG_EVICTED,  NIDSD_COUNTER_FLOW_EVICTED,
    NIDSD_COUNTER_APP_BODY_LIMIT, NIDSD_COUNTER_APP_TX_LIMIT,    NIDSD_COUNTER_APP_FRAME_LIMIT,
    NIDSD_COUNTER_ALERT_OVERFLOW, NIDSD_COUNTER_STATE_MEMCAP,
};

static uint64_t counter(const struct nidsd_totals *totals, enum nidsd_counter id)
{
    return nidsd_totals_counter(totals, "", nidsd_counter_info[id].name);
}

static void print_traffic(const struct nidsd_totals *totals, FILE *out)
{
    uint64_t packets = counter(totals, NIDSD_COUNTER_PACKETS) + totals->no_memory;
    uint64_t flows = counter(totals, NIDSD_COUNTER_FLOWS);
    double bytes = (double)counter(totals, NIDSD_COUNTER_BYTES);
    fprintf(out, "%s %s packet%s (%s) of %s flow%s in %.2f s",
            totals->interrupted ? "Stopped by a signal after" : "Read",
            nidsd_figure_count(packets).text, nidsd_plural(packets),
            nidsd_figure_scaled(bytes, "B").text, nidsd_figure_count(flows).text,
            nidsd_plural(flows), totals->seconds);
    if (totals->seconds >= 0.01) /* below that, the speed is that of setting out */
        fprintf(out, ": %s, %s", nidsd_figure_scaled(8 * bytes / totals->seconds, "bit/s").text,
                nidsd_figure_scaled((double)packets / totals->seconds, "pps").text);
    fputs(".\n", out);
}

static void print_alerts(const struct nidsd_totals *totals, FILE *out)
{
    if (totals->alerts == 0) {
        fputs("\nNo alerts.\n", out);
        return;
    }
    fprintf(out, "\n%s alert%s from %s rule%s%s:\n", nidsd_figure_count(totals->alerts).text,
            nidsd_plural(totals->alerts), nidsd_figure_count(totals->rule_count).text,
            nidsd_plural(totals->rule_count),
            totals->rule_count > RULES_SHOWN ? ", most often" : "");
    for (size_t i = 0; i < nidsd_min(totals->rule_count, RULES_SHOWN); i++) {
        const struct nidsd_rule_tally *tally = &totals->rules[i];
        char message[LONGEST_MESSAGE];
        nidsd_text_printable(message, sizeof(message), nidsd_slice_text(tally->rule->message));
        fprintf(out, "%*s  %s [sid %u]\n", COUNT_WIDTH, nidsd_figure_count(tally->alerts).text,
                message, tally->rule->sid);
    }
}

static void print_count(uint64_t count, const char *text, FILE *out)
{
    if (count)
        fprintf(out, "%*s  %c%s\n", COUNT_WIDTH, nidsd_figure_count(count).text,
                nidsd_lower(text[0]), text + 1);
}

static void print_skipped(const struct nidsd_totals *totals, FILE *out)
{
    uint64_t seen = counter(totals, NIDSD_COUNTER_PACKETS) + totals->no_memory;
    uint64_t missed = seen - counter(totals, NIDSD_COUNTER_INSPECTED);
    if (missed == 0) {
        fputs(seen ? "\nEvery packet was inspected in full.\n" : "", out);
        return;
    }
    fprintf(out, "\n%s packet%s (%.3g%%) not inspected in full:\n", nidsd_figure_count(missed).text,
            nidsd_plural(missed), 100 * (double)missed / (double)seen);
    print_count(totals->no_memory, "no memory to hand them to a worker", out);
    for (size_t reason = NIDSD_SKIP_NONE + 1; reason < NIDSD_SKIP_COUNT; reason++) {
        const struct nidsd_counter_info *info = &nidsd_skip_info[reason];
        print_count(nidsd_totals_counter(totals, NIDSD_SKIPPED_PREFIX, info->name), info->help,
                    out);
    }
}

static void print_shortfalls(const struct nidsd_totals *totals, FILE *out)
{
    uint64_t any = totals->events_lost;
    for (size_t i = 0; i < NIDSD_COUNT_OF(shortfalls); i++)
        any |= counter(totals, shortfalls[i]);
    if (any)
        fputs("\nGaps and limits:\n", out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(shortfalls); i++)
        print_count(counter(totals, shortfalls[i]), nidsd_counter_info[shortfalls[i]].help, out);
    print_count(totals->events_lost, "events that could not be written to the logs", out);
}

void nidsd_summary_print(const char *folder, const struct nidsd_totals *totals, FILE *out)
{
    print_traffic(totals, out);
    print_alerts(totals, out);
    print_skipped(totals, out);
    print_shortfalls(totals, out);

    char shown[PATH_MAX];
    nidsd_text_printable(shown, sizeof(shown), nidsd_slice_text(folder));
    fprintf(out, "\nThe logs are in %s\n", strcmp(folder, ".") == 0 ? "the current folder" : shown);
}
