#include "daemon/sensor/watch.h"

#include <stdio.h>

#include "base/slice.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"

static const double quiet_seconds = 300;

/* State that is given up for want of memory, though the packets count as inspected. */
static const struct {
    enum nidsd_counter counter;
    const char *remedy;
} evictions[] = {
    { NIDSD_COUNTER_DEFRAG_EVICTED, "unfinished datagrams are given up; raise defrag.memcap" },
    { NIDSD_COUNTER_FLOW_EVICTED, "flows are ended early; raise flow.memcap" },
    { NIDSD_COUNTER_TCP_EARLY_FLUSH, "streams are emptied early; raise stream.reassembly.memcap" },
    { NIDSD_COUNTER_APP_EVICTED, "flows lose their parsers; raise app-layer.memcap" },
    { NIDSD_COUNTER_STATE_MEMCAP,
      "thresholds or bits are lost; raise detect.thresholds.memcap or host.memcap" },
};

static const enum nidsd_port_counter send_failures[] = { NIDSD_PORT_FORWARD_FAILED,
                                                         NIDSD_PORT_DIVERT_FAILED };

_Static_assert(NIDSD_COUNT_OF(evictions) + NIDSD_COUNT_OF(send_failures) < NIDSD_OTHER_LOSSES,
               "no room");

static bool starts_losing(struct nidsd_watched_loss *loss, uint64_t count, double now)
{
    if (count <= loss->count)
        return false;
    bool starts = loss->count == 0 || now - loss->last_rise >= quiet_seconds;
    *loss = (struct nidsd_watched_loss){ count, now };
    return starts;
}

void nidsd_watch_losses(struct nidsd_watch *watch, const struct nidsd_totals *totals)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &totals->all);
    struct nidsd_watched_loss *loss = watch->losses;
    for (const struct nidsd_ledger_line *line = ledger.lines;
         line < ledger.lines + ledger.line_count; line++) {
        if (line->is_fault && starts_losing(loss++, line->count, totals->seconds))
            nidsd_warn("%s packets at %s: %s",
                       line->entry == NIDSD_ENTRY_LOST ? "losing" : "skipping", line->name,
                       nidsd_ledger_explain(line, totals).text);
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(send_failures); i++) {
        const struct nidsd_port_counter_info *info = &nidsd_port_counter_info[send_failures[i]];
        if (starts_losing(loss++, totals->all.port[send_failures[i]], totals->seconds))
            nidsd_warn("losing packets at %s: %s", info->name, info->help);
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(evictions); i++) {
        if (starts_losing(loss++, nidsd_counts_engine(&totals->all, evictions[i].counter),
                          totals->seconds))
            nidsd_warn("losing state at %s: %s", nidsd_counter_info[evictions[i].counter].name,
                       evictions[i].remedy);
    }
}

static const struct nidsd_ledger_line *worst_loss(const struct nidsd_ledger *ledger)
{
    const struct nidsd_ledger_line *worst = NULL;
    for (const struct nidsd_ledger_line *line = ledger->lines;
         line < ledger->lines + ledger->line_count; line++) {
        if (line->entry == NIDSD_ENTRY_LOST && line->count > (worst ? worst->count : 0))
            worst = line;
    }
    return worst;
}

static void describe_loss(const struct nidsd_ledger *ledger, const struct nidsd_totals *totals,
                          FILE *out)
{
    const struct nidsd_ledger_line *worst = worst_loss(ledger);
    if (worst)
        fprintf(out, "  %s lost (%s)", nidsd_figure_count(ledger->lost).text, worst->name);
    else
        fputs(nidsd_totals_report_loss(totals) ? "  0 lost" : "  loss unknown", out);
    if (totals->events_lost)
        fprintf(out, "  %s events lost", nidsd_figure_count(totals->events_lost).text);
}

void nidsd_watch_draw(struct nidsd_watch *watch, const struct nidsd_totals *totals)
{
    char text[256] = "";
    double seconds = totals->seconds - watch->drawn_at;
    FILE *out = seconds >= 1 ? fmemopen(text, sizeof(text) - 1, "w") : NULL;
    if (!out)
        return;
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &totals->all);
    uint64_t bytes = totals->all.port[NIDSD_PORT_RECEIVED_BYTES];
    uint64_t alerts = nidsd_counts_engine(&totals->all, NIDSD_COUNTER_ALERTS);
    fprintf(out, "%s  %s  %s seen",
            nidsd_figure_scaled((double)(ledger.seen - watch->packets) / seconds, "pps").text,
            nidsd_figure_scaled(8 * (double)(bytes - watch->bytes) / seconds, "bit/s").text,
            nidsd_figure_count(ledger.seen).text);
    describe_loss(&ledger, totals, out);
    fprintf(out, "  %s alert%s", nidsd_figure_count(alerts).text, nidsd_plural(alerts));
    if (totals->forwards)
        fprintf(out, "  %s blocked", nidsd_figure_count(totals->all.port[NIDSD_PORT_BLOCKED]).text);
    fprintf(out, "  %s skipped", nidsd_figure_count(ledger.skipped).text);
    fclose(out);
    nidsd_status_line(text);
    watch->drawn_at = totals->seconds;
    watch->packets = ledger.seen;
    watch->bytes = bytes;
}
