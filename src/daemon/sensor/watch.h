/* Tells the operator what a running sensor is losing, and draws its status line. */
#pragma once

#include "daemon/account/ledger.h"

enum {
    NIDSD_OTHER_LOSSES = 8 /* those that are not lines of the ledger */
};

struct nidsd_watched_loss {
    uint64_t count;
    double last_rise; /* seconds into the run */
};

/* Start from all zeros. */
struct nidsd_watch {
    struct nidsd_watched_loss losses[NIDSD_LEDGER_LINES + NIDSD_OTHER_LOSSES];
    /* As of the last status line. */
    double drawn_at;
    uint64_t packets;
    uint64_t bytes;
};

/* Warns when a stage starts to lose, and again only if it had stopped for a while. */
void nidsd_watch_losses(struct nidsd_watch *watch, const struct nidsd_totals *totals);
void nidsd_watch_draw(struct nidsd_watch *watch, const struct nidsd_totals *totals);
