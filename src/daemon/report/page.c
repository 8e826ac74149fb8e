/* The page's frame, its headline figures, its caveats and its list of files. */
#include "daemon/report/page.h"

#include <openssl/sha.h>

#include "base/base64.h"
#include "daemon/report/html.h"
#include "daemon/text/figures.h"

enum {
    MOST_FILES = 100
};

/* The policy allows the page's own style sheet, by its digest, and nothing else. */
static void write_head(const struct nidsd_page *page, FILE *out)
{
    uint8_t digest[SHA256_DIGEST_LENGTH] = { 0 };
    char encoded[2 * SHA256_DIGEST_LENGTH] = "";
    SHA256((const uint8_t *)nidsd_page_style, strlen(nidsd_page_style), digest);
    nidsd_base64_encode(encoded, nidsd_slice_of(digest, sizeof(digest)));
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta name=\"format-detection\" content=\"telephone=no\">\n",
            encoded);
    nidsd_html_between(out, "<title>nidsd report: ", page->folder, "</title>\n");
    fprintf(out, "<style>%s</style>\n</head>\n", nidsd_page_style);
}

static void write_title(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_timeline *timeline = &page->findings->timeline;
    nidsd_html_between(out, "<h1>nidsd report</h1>\n<p class=\"soft\"><code>", page->folder,
                       "</code>");
    if (timeline->count)
        fprintf(out, " \u00b7 alerts from %s to %s, %s", nidsd_moment_text(timeline->first).text,
                nidsd_moment_text(timeline->last).text,
                nidsd_moment_zone(page->findings->zone).text);
    fputs("</p>\n", out);
}

static void open_tile(const char *name, const char *figure, FILE *out)
{
    fprintf(out, "<div><dt>%s</dt><dd><b>%s</b> <small>", name, figure);
}

static void close_tile(FILE *out)
{
    fputs("</small></dd></div>\n", out);
}

/* A lower bound, once the ranking has forgotten some. */
static uint64_t distinct(const struct nidsd_ranking *ranking)
{
    return ranking->forgotten ? ranking->room : ranking->count;
}

static void write_kinds_tile(const char *name, const struct nidsd_ranking *ranking, FILE *out)
{
    char figure[48];
    snprintf(figure, sizeof(figure), "%s%s", ranking->forgotten ? "over " : "",
             nidsd_figure_count(distinct(ranking)).text);
    open_tile(name, figure, out);
}

static void write_packet_tiles(const struct nidsd_run_account *account, FILE *out)
{
    if (account->source == NIDSD_ACCOUNT_NONE)
        return;
    open_tile("Packets", nidsd_figure_count(account->seen).text, out);
    fprintf(out, "%s lost", nidsd_figure_count(account->lost).text);
    close_tile(out);
    if (account->source == NIDSD_ACCOUNT_FOREIGN_STATS || account->seen == 0)
        return;
    open_tile("Inspected in full", nidsd_html_share(account->inspected, account->seen).text, out);
    fprintf(out, "%s skipped", nidsd_figure_count(account->skipped).text);
    close_tile(out);
}

static void write_tiles(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_findings *findings = page->findings;
    fputs("<dl class=\"tiles\">\n", out);
    open_tile("Alerts", nidsd_figure_count(findings->alerts).text, out);
    fprintf(out, "%s of high severity", nidsd_figure_count(findings->by_grade[0]).text);
    if (findings->blocked)
        fprintf(out, ", %s blocked", nidsd_figure_count(findings->blocked).text);
    close_tile(out);
    write_kinds_tile("Rules", &findings->rules, out);
    fputs("raised an alert", out);
    close_tile(out);
    write_kinds_tile("Sources", &findings->sources, out);
    fputs(findings->destinations.forgotten ? "to over " : "to ", out);
    nidsd_html_counted(out, distinct(&findings->destinations), "destination");
    close_tile(out);
    write_packet_tiles(page->account, out);
    fputs("</dl>\n", out);
}

static void write_ledger_caveats(const struct nidsd_run_account *account, FILE *out)
{
    if (account->summary_problem[0])
        nidsd_html_between(out,
                           "<p class=\"note\">summary.json is not used: ", account->summary_problem,
                           ".</p>\n");
    if (account->source == NIDSD_ACCOUNT_STATS)
        fputs("<p class=\"note\">The last run left no usable summary, as when it was killed or "
              "is still going. The ledger ends at its last stats record.</p>\n",
              out);
    if (account->stats_differ)
        fputs("<p class=\"note\">summary.json and the last stats record differ, so they are of "
              "different runs. The ledger is that of summary.json.</p>\n",
              out);
    if (account->events_lost) {
        fputs("<p class=\"note\">The run lost ", out);
        nidsd_html_counted(out, account->events_lost, "event");
        fputs(" on the way to its logs, so alerts may be missing here.</p>\n", out);
    }
    uint64_t left_out = account->rules_malformed + account->rules_unsupported;
    if (left_out) {
        fputs("<p class=\"note\">", out);
        nidsd_html_counted(out, left_out, "rule");
        fputs(" did not load; see <a href=\"#ledger\">the ledger</a>.</p>\n", out);
    }
}

static void write_count_caveat(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_run_account *account = page->account;
    uint64_t logged = page->findings->alerts;
    if (account->source == NIDSD_ACCOUNT_NONE || logged == account->alerts)
        return;
    fputs("<p class=\"note\">The logs hold ", out);
    nidsd_html_counted(out, logged, "alert");
    fprintf(out, ", but the ledger's run raised %s. %s</p>\n",
            nidsd_figure_count(account->alerts).text,
            logged > account->alerts
                ? "Every run appends to the logs: the alerts here are those of all runs, and "
                  "the ledger is that of one."
                : "The others were rotated away, lost, damaged, or not logged to these files.");
}

static void write_left_out(uint64_t count, const char *noun, const char *rest, FILE *out)
{
    if (count == 0)
        return;
    fputs("<p class=\"note\">Left out of <a href=\"#files\">the logs</a>: ", out);
    nidsd_html_counted(out, count, noun);
    fprintf(out, "%s.</p>\n", rest);
}

static void write_file_caveat(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_line_counts *lines = &page->findings->lines;
    size_t troubled = 0;
    for (size_t i = 0; i < page->files->count; i++)
        troubled += page->files->items[i].problem[0] != '\0';
    if (page->files->count == 0)
        fputs("<p class=\"note\">The folder has no eve.json, so no alert is shown.</p>\n", out);
    write_left_out(lines->damaged, "damaged line", "", out);
    write_left_out(lines->overlong, "overlong line", "", out);
    write_left_out(troubled, "file", ", wholly or in part", out);
}

static void write_file(const struct nidsd_log_file *file, FILE *out)
{
    nidsd_html_between(out, "<tr><th scope=\"row\" class=\"text\"><code>", file->name, "</code>");
    if (file->problem[0])
        nidsd_html_between(out, " <small>", file->problem, "</small>");
    fprintf(out, "</th><td class=\"wide time\">%s</td>",
            nidsd_figure_scaled((double)file->size, "B").text);
    nidsd_html_count_cell(out, file->lines.all);
    nidsd_html_count_cell(out, file->alerts);
    nidsd_html_count_cell(out, file->lines.damaged + file->lines.overlong);
    fputs("</tr>\n", out);
}

static void write_files(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_log_files *files = page->files;
    nidsd_html_table(out, "Files read", "File|~Size|#Lines|#Alerts|#Unread");
    for (size_t i = 0; i < nidsd_min(files->count, MOST_FILES); i++)
        write_file(&files->items[files->count - 1 - i], out);
    nidsd_html_end_table(out);
    if (files->count > MOST_FILES)
        fprintf(out, "<p class=\"soft\">The list is cut after the newest %d of %s.</p>\n",
                MOST_FILES, nidsd_figure_count(files->count).text);
}

enum need {
    NEEDS_NOTHING,
    NEEDS_ALERT,
    NEEDS_FILE,
};

static const struct section {
    const char *id;
    const char *heading;
    void (*write)(const struct nidsd_page *page, FILE *out);
    enum need need;
} sections[] = {
    { "time", "Alerts over time", nidsd_page_chart, NEEDS_ALERT },
    { "rules", "By rule", nidsd_page_rules, NEEDS_ALERT },
    { "hosts", "By host", nidsd_page_hosts, NEEDS_ALERT },
    { "samples", "Sample alerts", nidsd_page_samples, NEEDS_ALERT },
    { "ledger", "Ledger", nidsd_page_ledger, NEEDS_NOTHING },
    { "files", "Files", write_files, NEEDS_FILE },
};

static bool is_shown(const struct section *section, const struct nidsd_page *page)
{
    if (section->need == NEEDS_ALERT)
        return page->findings->alerts > 0;
    return section->need == NEEDS_NOTHING || page->files->count > 0;
}

static void write_contents(const struct nidsd_page *page, FILE *out)
{
    fputs("<nav aria-label=\"Sections\">", out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(sections); i++) {
        if (is_shown(&sections[i], page))
            fprintf(out, "<a href=\"#%s\">%s</a> ", sections[i].id, sections[i].heading);
    }
    fputs("</nav>\n", out);
}

void nidsd_page_write(const struct nidsd_page *page, FILE *out)
{
    write_head(page, out);
    fputs("<body>\n<header>\n", out);
    write_title(page, out);
    write_contents(page, out);
    fputs("</header>\n<main>\n", out);
    write_tiles(page, out);
    write_count_caveat(page, out);
    write_ledger_caveats(page->account, out);
    write_file_caveat(page, out);
    for (size_t i = 0; i < NIDSD_COUNT_OF(sections); i++) {
        if (!is_shown(&sections[i], page))
            continue;
        fprintf(out, "<section id=\"%s\">\n<h2>%s</h2>\n", sections[i].id, sections[i].heading);
        sections[i].write(page, out);
        fputs("</section>\n", out);
    }
    fprintf(out, "</main>\n<footer class=\"soft\">Made by nidsd %s</footer>\n</body>\n</html>\n",
            nidsd_version());
}
