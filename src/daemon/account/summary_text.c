/* The summary for a person. */
#include <limits.h>

#include "base/text.h"
#include "daemon/account/ledger.h"
#include "daemon/account/notices.h"
#include "daemon/account/script_tallies.h"
#include "daemon/account/summary.h"
#include "daemon/text/figures.h"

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
    NIDSD_COUNTER_ALERT_OVERFLOW, NIDSD_COUNTER_STATE_MEMCAP,    NIDSD_COUNTER_TAGS_EVICTED,
    NIDSD_COUNTER_SMB_FORGOTTEN,  NIDSD_COUNTER_APP_WORK_LIMIT,  NIDSD_COUNTER_APP_EVICTED,
};

static uint64_t counter(const struct nidsd_totals *totals, enum nidsd_counter id)
{
    return nidsd_counts_engine(&totals->all, id);
}

static const char *opening_words(const struct nidsd_totals *totals)
{
    if (totals->interface_count)
        return "Saw";
    return totals->interrupted ? "Stopped by a signal after" : "Read";
}

static void print_traffic(const struct nidsd_totals *totals, uint64_t packets, FILE *out)
{
    uint64_t flows = counter(totals, NIDSD_COUNTER_FLOWS);
    double bytes = (double)counter(totals, NIDSD_COUNTER_BYTES);
    fprintf(out, "%s %s packet%s (%s) of %s flow%s in %.2f s", opening_words(totals),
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

static void print_lines(const struct nidsd_totals *totals, const struct nidsd_ledger *ledger,
                        enum nidsd_port_entry entry, FILE *out)
{
    bool lost = entry == NIDSD_ENTRY_LOST;
    uint64_t sum = lost ? ledger->lost : ledger->skipped;
    if (sum == 0)
        return;
    fprintf(out, "\n%s packet%s (%.3g%%) %s:\n", nidsd_figure_count(sum).text, nidsd_plural(sum),
            100 * (double)sum / (double)ledger->seen,
            lost ? "lost before a worker" : "not inspected in full");
    for (const struct nidsd_ledger_line *line = ledger->lines;
         line < ledger->lines + ledger->line_count; line++) {
        if (line->entry == entry)
            print_count(line->count, nidsd_ledger_explain(line, totals).text, out);
    }
}

static void print_ledger(const struct nidsd_totals *totals, const struct nidsd_ledger *ledger,
                         FILE *out)
{
    if (ledger->seen && ledger->seen == ledger->inspected)
        fprintf(out, "\nEvery packet %swas inspected in full.\n",
                nidsd_totals_report_loss(totals) ? "" : "seen ");
    print_lines(totals, ledger, NIDSD_ENTRY_LOST, out);
    print_lines(totals, ledger, NIDSD_ENTRY_SKIPPED, out);
    for (size_t i = 0; i < totals->interface_count; i++) {
        char name[LONGEST_MESSAGE];
        nidsd_text_printable(name, sizeof(name), nidsd_slice_text(totals->interfaces[i].name));
        if (!totals->interfaces[i].reports_loss)
            fprintf(out, "\nLoss on %s is unknown: its driver does not report what it misses.\n",
                    name);
    }
}

static void print_verdicts(const struct nidsd_totals *totals, FILE *out)
{
    static const enum nidsd_port_counter details[] = {
        NIDSD_PORT_FORWARD_FAILED, NIDSD_PORT_DIVERTED,       NIDSD_PORT_DIVERT_FAILED,
        NIDSD_PORT_REJECTS_SENT,   NIDSD_PORT_REJECTS_FAILED,
    };
    struct nidsd_verdict_counts verdicts = nidsd_ledger_verdicts(totals);
    const uint64_t *port = totals->all.port;
    if (totals->forwards || verdicts.forwarded || verdicts.blocked)
        fprintf(out, "\n%s %s packet%s and blocked %s.\n",
                totals->forwards ? "Forwarded" : "Inline, it would have forwarded",
                nidsd_figure_count(verdicts.forwarded).text, nidsd_plural(verdicts.forwarded),
                nidsd_figure_count(verdicts.blocked).text);
    else if (port[NIDSD_PORT_REJECTS_SENT] || port[NIDSD_PORT_REJECTS_FAILED])
        fputs("\nRejects:\n", out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(details); i++)
        print_count(port[details[i]], nidsd_port_counter_info[details[i]].help, out);
}

/* In a virtual machine, the last two are the usual causes of loss. */
static void print_host(const struct nidsd_host_usage *host, FILE *out)
{
    fprintf(out,
            "\nUsed %.2f s of CPU and at most %s of memory. The machine had %.2f s of steal time "
            "and %.2f s of I/O wait.\n",
            (double)(host->user_us + host->system_us) / 1e6,
            nidsd_figure_scaled((double)host->max_rss, "B").text, (double)host->steal_us / 1e6,
            (double)host->iowait_us / 1e6);
}

static void print_logged(const struct nidsd_totals *totals, FILE *out)
{
    uint64_t count = counter(totals, NIDSD_COUNTER_PACKETS_LOGGED);
    if (count)
        fprintf(out, "\nRules and tags sent %s packet%s to the packet log.\n",
                nidsd_figure_count(count).text, nidsd_plural(count));
}

static void print_reloads(const struct nidsd_totals *totals, FILE *out)
{
    if (totals->reloads || totals->reloads_failed)
        fprintf(out, "\nThe rules were reloaded %s time%s, and %s reload%s failed.\n",
                nidsd_figure_count(totals->reloads).text, nidsd_plural(totals->reloads),
                nidsd_figure_count(totals->reloads_failed).text,
                nidsd_plural(totals->reloads_failed));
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

static void print_notices(const struct nidsd_totals *totals, FILE *out)
{
    struct nidsd_notices notices;
    nidsd_notices_gather(&notices, totals);
    if (notices.count)
        fputs("\nNoticed in the traffic:\n", out);
    for (size_t i = 0; i < notices.count; i++) {
        const struct nidsd_notice *notice = &notices.items[i];
        fprintf(out, "  - %s\n    %s\n", notice->what, notice->cost);
        if (notice->help[0])
            fprintf(out, "    %s\n", notice->help);
    }
}

void nidsd_summary_print(const char *folder, const struct nidsd_totals *totals, FILE *out)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &totals->all);
    print_traffic(totals, ledger.seen, out);
    print_alerts(totals, out);
    nidsd_script_tallies_print(totals->ruleset, out);
    print_reloads(totals, out);
    print_logged(totals, out);
    print_verdicts(totals, out);
    print_ledger(totals, &ledger, out);
    print_shortfalls(totals, out);
    print_notices(totals, out);
    if (totals->interface_count)
        print_host(&totals->host, out);

    char shown[PATH_MAX];
    nidsd_text_printable(shown, sizeof(shown), nidsd_slice_text(folder));
    fprintf(out, "\nThe logs are in %s\n", strcmp(folder, ".") == 0 ? "the current folder" : shown);
}
