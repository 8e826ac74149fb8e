#include "daemon/account/ledger.h"

#include <stdio.h>

#define PREFIX_PLAIN ""
#define PREFIX_LOST "packets.lost."
#define PREFIX_SKIPPED "packets.skipped."

#define X(id, name, entry, help) PREFIX_##entry name,
static const char *const port_names[] = { NIDSD_PORT_COUNTERS(X) };
#undef X

#define X(id, name, help) [NIDSD_SKIP_##id] = PREFIX_SKIPPED name,
static const char *const skip_names[] = { NIDSD_SKIP_REASONS(X) };
#undef X

static bool is_shortage(enum nidsd_skip reason)
{
    switch (reason) {
    case NIDSD_SKIP_TRUNCATED:
    case NIDSD_SKIP_DEFRAG_MEMCAP:
    case NIDSD_SKIP_FLOW_MEMCAP:
    case NIDSD_SKIP_STREAM_MEMCAP:
    case NIDSD_SKIP_APP_MEMCAP:
    case NIDSD_SKIP_DETECT_LIMIT:
    case NIDSD_SKIP_NO_MEMORY:
        return true;
    default:
        return false;
    }
}

static void add_line(struct nidsd_ledger *ledger, struct nidsd_ledger_line line)
{
    ledger->lines[ledger->line_count++] = line;
    if (line.entry == NIDSD_ENTRY_LOST)
        ledger->lost += line.count;
    else
        ledger->skipped += line.count;
}

void nidsd_ledger_draw_up(struct nidsd_ledger *ledger, const struct nidsd_counts *counts)
{
    *ledger = (struct nidsd_ledger){ 0 };
    for (size_t i = 0; i < NIDSD_PORT_COUNTER_COUNT; i++) {
        const struct nidsd_port_counter_info *info = &nidsd_port_counter_info[i];
        if (info->entry != NIDSD_ENTRY_PLAIN)
            add_line(ledger, (struct nidsd_ledger_line){
                                 info->entry, info->name, port_names[i], info->help,
                                 info->entry == NIDSD_ENTRY_LOST, counts->port[i] });
    }
    /* What the workers were given is counted apart from what they did with it. */
    const uint64_t *port = counts->port;
    uint64_t given = counts->engine
                         ? nidsd_counts_engine(counts, NIDSD_COUNTER_PACKETS)
                         : port[NIDSD_PORT_RECEIVED] - port[NIDSD_PORT_FILTERED] -
                               port[NIDSD_PORT_OTHER_SHARD] - port[NIDSD_PORT_OVERLOAD_PASSED] -
                               port[NIDSD_PORT_CUT_SHORT];
    ledger->seen = given + ledger->lost + ledger->skipped;
    ledger->inspected =
        counts->engine ? nidsd_counts_engine(counts, NIDSD_COUNTER_INSPECTED) : given;

    for (size_t reason = NIDSD_SKIP_NONE + 1; reason < NIDSD_SKIP_COUNT; reason++) {
        const struct nidsd_counter_info *info = &nidsd_skip_info[reason];
        add_line(ledger, (struct nidsd_ledger_line){
                             NIDSD_ENTRY_SKIPPED, info->name, skip_names[reason], info->help,
                             is_shortage(reason), nidsd_counts_skipped(counts, reason) });
    }
}

struct nidsd_advice_text nidsd_ledger_explain(const struct nidsd_ledger_line *line,
                                              const struct nidsd_totals *totals)
{
    struct nidsd_advice_text advice;
    if (line->full_name == port_names[NIDSD_PORT_RING_FULL] && totals->ring_setting)
        snprintf(advice.text, sizeof(advice.text),
                 "%s; for bursts raise %s, and for a steady overload --workers", line->help,
                 totals->ring_setting);
    else
        snprintf(advice.text, sizeof(advice.text), "%s", line->help);
    return advice;
}

struct nidsd_verdict_counts nidsd_ledger_verdicts(const struct nidsd_totals *totals)
{
    const struct nidsd_counts *all = &totals->all;
    if (totals->forwards)
        return (struct nidsd_verdict_counts){ all->port[NIDSD_PORT_FORWARDED],
                                              all->port[NIDSD_PORT_BLOCKED],
                                              all->port[NIDSD_PORT_FORWARD_FAILED] };
    return (struct nidsd_verdict_counts){
        .forwarded = nidsd_counts_engine(all, NIDSD_COUNTER_ACCEPTED),
        .blocked = nidsd_counts_engine(all, NIDSD_COUNTER_BLOCKED) +
                   nidsd_counts_engine(all, NIDSD_COUNTER_REJECTED),
    };
}
