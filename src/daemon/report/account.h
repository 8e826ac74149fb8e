/* The ledger of the last run, from summary.json or else from the last stats record. */
#pragma once

#include "daemon/report/findings.h"

enum {
    NIDSD_ACCOUNT_LINES = 96
};

enum nidsd_run_account_source {
    NIDSD_ACCOUNT_NONE,
    NIDSD_ACCOUNT_SUMMARY,
    NIDSD_ACCOUNT_STATS,
    NIDSD_ACCOUNT_FOREIGN_STATS, /* Suricata's, which say only what was seen and lost */
};

struct nidsd_run_account_line {
    bool is_lost; /* or else skipped */
    char name[64];
    const char *help; /* NULL for a reason that this version does not know */
    uint64_t count;
};

/* All zeros is an empty one. */
struct nidsd_run_account {
    enum nidsd_run_account_source source;
    json_t *summary;           /* NULL unless it is the source */
    char summary_problem[128]; /* why one that is there is not used */
    bool stats_differ;         /* the last stats record is not of the summary's run */

    int64_t duration;
    uint64_t seen;
    uint64_t inspected;
    uint64_t lost;
    uint64_t skipped;
    struct nidsd_run_account_line lines[NIDSD_ACCOUNT_LINES];
    size_t line_count;

    uint64_t alerts;
    uint64_t events_lost;
    bool enforced; /* the verdicts are not those of a simulation */
    uint64_t forwarded;
    uint64_t blocked;
    uint64_t failed;
    uint64_t rules_loaded;
    uint64_t rules_unsupported;
    uint64_t rules_malformed;
};

void nidsd_run_account_load(struct nidsd_run_account *account, int folder,
                            const struct nidsd_findings *findings);
/* The same for a summary in memory, or NULL, which it takes over. "written" is UTC. */
void nidsd_run_account_draw_up(struct nidsd_run_account *account, json_t *summary, int64_t written,
                               const struct nidsd_findings *findings);
void nidsd_run_account_release(struct nidsd_run_account *account);
