/* Seeds from the logs and summaries that reports are made of. */
#include "daemon/report/account.h"
#include "tests/fuzz/seeds/seed.h"

SEED_WRAP(nidsd_findings_feed);
SEED_WRAP(nidsd_run_account_draw_up);

void wrap_nidsd_findings_feed(struct nidsd_findings *findings, struct nidsd_slice text)
{
    seed_save("report", text);
    real_nidsd_findings_feed(findings, text);
}

void wrap_nidsd_run_account_draw_up(struct nidsd_run_account *account, json_t *summary,
                                    int64_t written, const struct nidsd_findings *findings)
{
    if (summary && seeds_are_wanted()) {
        char text[SEED_SIZE] = "\f";
        size_t length = json_dumpb(summary, text + 1, sizeof(text) - 1, JSON_COMPACT);
        if (length < sizeof(text))
            seed_save("report", nidsd_slice_of(text, 1 + length));
    }
    real_nidsd_run_account_draw_up(account, summary, written, findings);
}
