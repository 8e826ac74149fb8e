/* The account of every packet: seen = inspected + lost + skipped. */
#pragma once

#include "daemon/account/totals.h"

struct nidsd_ledger_line {
    enum nidsd_port_entry entry; /* lost or skipped */
    const char *name;            /* "capture.ring_full" */
    const char *full_name;       /* "packets.lost.capture.ring_full" */
    const char *help;
    bool is_fault; /* a shortage, rather than something that the traffic or the settings ask for */
    uint64_t count;
};

enum {
    NIDSD_LEDGER_LINES = NIDSD_PORT_COUNTER_COUNT + NIDSD_SKIP_COUNT
};

/* Every ledger has the same lines in the same order, that of the stages. */
struct nidsd_ledger {
    uint64_t seen;
    uint64_t inspected; /* for an interface: passed to the workers */
    uint64_t lost;
    uint64_t skipped;
    struct nidsd_ledger_line lines[NIDSD_LEDGER_LINES];
    size_t line_count;
};

void nidsd_ledger_draw_up(struct nidsd_ledger *ledger, const struct nidsd_counts *counts);

struct nidsd_advice_text {
    char text[256];
};

/* The line's help, with the back end's own setting where that is the remedy. */
struct nidsd_advice_text nidsd_ledger_explain(const struct nidsd_ledger_line *line,
                                              const struct nidsd_totals *totals);

struct nidsd_verdict_counts {
    uint64_t forwarded;
    uint64_t blocked;
    uint64_t failed;
};

/* What an inline sensor did, or what a simulated one would have done. */
struct nidsd_verdict_counts nidsd_ledger_verdicts(const struct nidsd_totals *totals);
