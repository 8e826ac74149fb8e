/* The reader of logs, and the page. Text after a form feed is summary.json. */
#include "support/fuzz.h"

#include <stdlib.h>

#include "daemon/report/page.h"

enum {
    SMALL_ROOM = 4
};

/* A log's own text may well say "nan%". */
static bool has_percent_sign(const uint8_t *data, size_t size)
{
    return size && (memchr(data, '%', size) || memmem(data, size, "\\u0025", 6));
}

static void check_page(const struct nidsd_page *page, bool quotes_percent_sign)
{
    char *html = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&html, &length);
    nidsd_page_write(page, out);
    fclose(out);
    if (strlen(html) != length || strstr(html, "<script"))
        abort();
    if (!quotes_percent_sign && strstr(html, "nan%"))
        abort();
    free(html);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct nidsd_slice rest = nidsd_slice_of(data, size);
    struct nidsd_slice log = nidsd_slice_split(&rest, '\f');
    struct nidsd_findings *findings = nidsd_findings_new(SMALL_ROOM);
    nidsd_findings_feed(findings, nidsd_slice_first(log, size / 2));
    nidsd_findings_feed(findings, nidsd_slice_after(log, size / 2));
    nidsd_findings_end_file(findings);
    nidsd_findings_finish(findings);

    struct nidsd_run_account account = { 0 };
    json_t *summary = nidsd_members_parse(rest, &(bool){ false });
    nidsd_run_account_draw_up(&account, summary, size % 2 ? 0 : INT64_MAX, findings);
    struct nidsd_log_files files = { .folder = -1 };
    check_page(&(struct nidsd_page){ "logs", &files, findings, &account },
               has_percent_sign(data, size));
    nidsd_run_account_release(&account);
    nidsd_findings_free(findings);
    return 0;
}
