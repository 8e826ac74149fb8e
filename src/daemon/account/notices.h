/* What a run noticed about its traffic, what that costs, and what helps. */
#pragma once

#include "daemon/account/totals.h"

enum {
    NIDSD_MAX_NOTICES = 16,
    NIDSD_NOTICE_SIZE = 384
};

struct nidsd_notice {
    const char *kind;
    uint64_t count;
    char what[NIDSD_NOTICE_SIZE];
    char cost[NIDSD_NOTICE_SIZE];
    char help[NIDSD_NOTICE_SIZE]; /* empty if nothing needs doing */
};

struct nidsd_notices {
    struct nidsd_notice items[NIDSD_MAX_NOTICES];
    size_t count;
};

/* The most serious first; none for a clean capture. */
void nidsd_notices_gather(struct nidsd_notices *notices, const struct nidsd_totals *totals);
