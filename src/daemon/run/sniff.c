#include "daemon/run/sniff.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/account/ledger.h"
#include "daemon/text/console.h"
#include "daemon/text/figures.h"
#include "output/sniffer/packet_text.h"
#include "output/snort/text.h"

/* There is one standard output. All but "taken" is set before any worker starts. */
static struct {
    bool started;
    bool dumps;
    uint64_t limit; /* 0 for none */
    atomic_uint_fast64_t taken;
} sniffer;

static void *open_sniffer(const struct nidsd_list_item *section,
                          const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                          struct nidsd_error *err)
{
    nidsd_worker_wish_for_sniffing(worker);
    return nidsd_snort_open(section, ruleset, worker, err);
}

static bool print_frame(void *calendar, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->logged.audience != NIDSD_FOR_SNIFFER)
        return false;
    if (sniffer.limit && sniffer.taken++ >= sniffer.limit)
        return false;
    nidsd_packet_text(out, nidsd_event_decoder(event), calendar, event->logged.frame,
                      sniffer.dumps);
    return true;
}

static const struct nidsd_framing paragraphs = { .record_end = "\n\n" };

static const struct nidsd_format format = {
    .name = "sniffer",
    .filename = "stdout",
    .framing = &paragraphs,
    .hears_packets = true,
    .open = open_sniffer,
    .write = print_frame,
    .close = free,
};

bool nidsd_sniff_start(struct nidsd_logs *logs, const struct nidsd_flags *flags,
                       const struct nidsd_settings *settings, struct nidsd_error *err)
{
    sniffer.started = true;
    sniffer.dumps = flags->sniffs_bytes;
    sniffer.limit = flags->sniff_count;
    return nidsd_logs_add(logs, &format, settings, err);
}

bool nidsd_sniff_reader_left(void)
{
    struct pollfd output = { .fd = STDOUT_FILENO };
    return sniffer.started && poll(&output, 1, 0) > 0;
}

bool nidsd_sniff_is_over(void)
{
    return (sniffer.limit && sniffer.taken >= sniffer.limit) || nidsd_sniff_reader_left();
}

size_t nidsd_sniff_room(size_t most)
{
    return sniffer.limit ? nidsd_min(most, sniffer.limit - sniffer.taken) : most;
}

void nidsd_sniff_summarise(const struct nidsd_totals *totals)
{
    struct nidsd_ledger ledger;
    nidsd_ledger_draw_up(&ledger, &totals->all);
    uint64_t reached = nidsd_counts_engine(&totals->all, NIDSD_COUNTER_PACKETS);
    uint64_t sniffed = sniffer.limit ? nidsd_min(reached, sniffer.limit) : reached;
    nidsd_note("sniffed %s packet%s of %s seen", nidsd_figure_count(sniffed).text,
               nidsd_plural(sniffed), nidsd_figure_count(ledger.seen).text);
    for (size_t i = 0; i < ledger.line_count; i++) {
        const struct nidsd_ledger_line *line = &ledger.lines[i];
        if (line->entry == NIDSD_ENTRY_LOST && line->count)
            nidsd_note("%s lost before a worker: %s", nidsd_figure_count(line->count).text,
                       nidsd_ledger_explain(line, totals).text);
    }
    if (totals->events_lost)
        nidsd_note("%s not printed or logged: the output was too slow, or failed",
                   nidsd_figure_count(totals->events_lost).text);
}
