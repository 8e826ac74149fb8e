/* The page's account of packets, verdicts, events and rules. */
#include "capture/live/counters.h"
#include "daemon/report/html.h"
#include "daemon/report/page.h"
#include "daemon/text/figures.h"

enum {
    MOST_PROBLEMS = 500,
    MOST_INTERFACES = 256,
    MOST_NOTICES = 32,
};

static void write_source(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_run_account *account = page->account;
    fputs("<p class=\"soft\">Of the last run, from ", out);
    if (account->source == NIDSD_ACCOUNT_SUMMARY)
        fprintf(
            out, "summary.json. It took %s%s.</p>\n", nidsd_moment_duration(account->duration).text,
            json_is_true(nidsd_member(account->summary, "interrupted")) ? ", and a signal ended it"
                                                                        : "");
    else
        fprintf(out, "its last stats record, of %s %s, after %s.</p>\n",
                nidsd_moment_text(page->findings->stats_time + page->findings->zone).text,
                nidsd_moment_zone(page->findings->zone).text,
                account->duration ? nidsd_moment_duration(account->duration).text
                                  : "less than a second");
}

static void write_bar(const struct nidsd_run_account *account, FILE *out)
{
    const struct {
        const char *style;
        uint64_t count;
    } parts[] = {
        { "good", account->inspected },
        { "g1", account->skipped },
        { "g0", account->lost },
    };
    uint64_t whole = account->inspected + account->skipped + account->lost;
    fputs("<svg class=\"whole\" aria-hidden=\"true\">", out);
    double x = 0;
    for (size_t i = 0; i < NIDSD_COUNT_OF(parts); i++) {
        if (parts[i].count == 0)
            continue;
        double width = 100 * (double)parts[i].count / (double)whole;
        fprintf(out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                parts[i].style, x, width);
        x += width;
    }
    fputs("</svg>\n", out);
}

static void write_figures(uint64_t count, uint64_t seen, FILE *out)
{
    nidsd_html_count_cell(out, count);
    fprintf(out, "<td class=\"n\">%s</td></tr>\n", nidsd_html_share(count, seen).text);
}

static void write_sum(const char *style, const char *name, const char *meaning, uint64_t count,
                      uint64_t seen, FILE *out)
{
    fprintf(out,
            "<tr class=\"sum\"><th scope=\"row\" class=\"text\"><span class=\"grade %s\">%s</span> "
            "<small>%s</small></th>",
            style, name, meaning);
    write_figures(count, seen, out);
}

static void write_reasons(const struct nidsd_run_account *account, bool lost, FILE *out)
{
    for (size_t i = 0; i < account->line_count; i++) {
        const struct nidsd_run_account_line *line = &account->lines[i];
        if (line->is_lost != lost)
            continue;
        nidsd_html_between(out, "<tr class=\"reason\"><th scope=\"row\" class=\"text\"><code>",
                           line->name, "</code> ");
        nidsd_html_between(out, "<small>",
                           line->help ? line->help : "a reason that this version does not know",
                           "</small></th>");
        write_figures(line->count, account->seen, out);
    }
}

static void write_packets(const struct nidsd_run_account *account, FILE *out)
{
    uint64_t seen = account->seen;
    write_bar(account, out);
    nidsd_html_table(out, "The ledger", "What became of them|#Packets|#Share");
    write_sum("g3", "Seen", "each counts once below", seen, seen, out);
    write_sum("good", "Inspected", "in full", account->inspected, seen, out);
    write_sum("g1", "Skipped", "not inspected in full", account->skipped, seen, out);
    write_reasons(account, false, out);
    write_sum("g0", "Lost", "never reached a worker", account->lost, seen, out);
    write_reasons(account, true, out);
    nidsd_html_end_table(out);
    uint64_t sum = account->inspected + account->skipped + account->lost;
    if (sum != seen)
        fprintf(out, "<p class=\"note\">These add up to %s, not to the packets seen.</p>\n",
                nidsd_figure_count(sum).text);
}

static void write_foreign_packets(const struct nidsd_run_account *account, FILE *out)
{
    fputs("<p>These are Suricata's counters, which have no ledger: they do not say which packets "
          "were inspected in full.</p>\n",
          out);
    nidsd_html_table(out, "Packets", "What became of them|#Packets|#Share");
    write_sum("good", "Decoded", "decoder.pkts", account->seen - account->lost, account->seen, out);
    write_sum("g0", "Lost", "capture.kernel_drops", account->lost, account->seen, out);
    nidsd_html_end_table(out);
}

static uint64_t sum_of(json_t *counts)
{
    uint64_t sum = 0;
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
        sum += nidsd_member_count(json_object_iter_value(at), "");
    return sum;
}

static void write_cut(json_t *list, size_t most, FILE *out)
{
    if (json_array_size(list) > most)
        fprintf(out, "<p class=\"soft\">The list is cut after %zu; summary.json has all %s.</p>\n",
                most, nidsd_figure_count(json_array_size(list)).text);
}

static void write_interfaces(json_t *interfaces, FILE *out)
{
    if (json_array_size(interfaces) == 0)
        return;
    fputs("<h3>Interfaces</h3>\n", out);
    nidsd_html_table(out, "Interfaces", "Interface|#Seen|#To workers|#Lost");
    for (size_t i = 0; i < nidsd_min(json_array_size(interfaces), MOST_INTERFACES); i++) {
        json_t *interface = json_array_get(interfaces, i);
        fputs("<tr><th scope=\"row\" class=\"text\"><code>", out);
        nidsd_html_text(out, nidsd_member_text(interface, "name"));
        fputs("</code> <small>", out);
        nidsd_html_text(out, nidsd_member_text(interface, "capture"));
        if (json_is_false(nidsd_member(interface, "packets.loss_reported")))
            fputs("; its driver does not report what it misses", out);
        fputs("</small></th>", out);
        nidsd_html_count_cell(out, nidsd_member_count(interface, "packets.seen"));
        nidsd_html_count_cell(out, nidsd_member_count(interface, "packets.to_workers"));
        nidsd_html_count_cell(out, sum_of(nidsd_member(interface, "packets.lost")));
        fputs("</tr>\n", out);
    }
    nidsd_html_end_table(out);
    write_cut(interfaces, MOST_INTERFACES, out);
}

static void write_verdicts(const struct nidsd_run_account *account, FILE *out)
{
    if (!account->forwarded && !account->blocked && !account->failed)
        return;
    bool is_simulated = !account->enforced && account->source != NIDSD_ACCOUNT_FOREIGN_STATS;
    fprintf(out, "<h3>Inline verdicts</h3>\n<p>%s ",
            is_simulated ? "Simulated: inline, it would have forwarded" : "Forwarded");
    nidsd_html_counted(out, account->forwarded, "packet");
    fprintf(out, " and blocked %s.", nidsd_figure_count(account->blocked).text);
    if (account->failed)
        fprintf(out, " Another %s: %s.", nidsd_figure_count(account->failed).text,
                nidsd_port_counter_info[NIDSD_PORT_FORWARD_FAILED].help);
    fputs("</p>\n", out);
}

static void write_events(const struct nidsd_run_account *account, FILE *out)
{
    fputs("<h3>Events</h3>\n<p>", out);
    if (account->events_lost == 0) {
        fputs("No event was lost on the way to a log.</p>\n", out);
        return;
    }
    nidsd_html_counted(out, account->events_lost, "event");
    fputs(" could not be written, as when a disk is full or a receiver is behind.</p>\n", out);
}

static void write_notices(json_t *notices, FILE *out)
{
    static const char *const parts[] = { "what", "cost", "help" };
    if (json_array_size(notices) == 0)
        return;
    fputs("<h3>Noticed about the traffic</h3>\n<ul class=\"plain\">\n", out);
    for (size_t i = 0; i < nidsd_min(json_array_size(notices), MOST_NOTICES); i++) {
        fputs("<li>", out);
        for (size_t part = 0; part < NIDSD_COUNT_OF(parts); part++) {
            nidsd_html_text(out, nidsd_member_text(json_array_get(notices, i), parts[part]));
            fputc(' ', out);
        }
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
    write_cut(notices, MOST_NOTICES, out);
}

static void write_problems(json_t *problems, FILE *out)
{
    size_t count = nidsd_min(json_array_size(problems), MOST_PROBLEMS);
    if (count == 0)
        return;
    fprintf(out, "<details%s><summary>", count <= 10 ? " open" : "");
    nidsd_html_counted(out, json_array_size(problems), "message");
    fputs(" from loading</summary>\n", out);
    nidsd_html_table(out, "Messages from loading the rules", "Outcome|Message");
    for (size_t i = 0; i < count; i++) {
        fputs("<tr><td>", out);
        nidsd_html_text(out, nidsd_member_text(json_array_get(problems, i), "outcome"));
        fputs("</td><td class=\"text\">", out);
        nidsd_html_text(out, nidsd_member_text(json_array_get(problems, i), "message"));
        fputs("</td></tr>\n", out);
    }
    nidsd_html_end_table(out);
    write_cut(problems, MOST_PROBLEMS, out);
    fputs("</details>\n", out);
}

static void write_rules(const struct nidsd_run_account *account, FILE *out)
{
    fputs("<h3>Rules</h3>\n<p>", out);
    nidsd_html_counted(out, account->rules_loaded, "rule");
    fputs(" loaded.", out);
    if (account->rules_malformed || account->rules_unsupported)
        fprintf(out, " Left out, and so never able to alert: %s malformed and %s unsupported.",
                nidsd_figure_count(account->rules_malformed).text,
                nidsd_figure_count(account->rules_unsupported).text);
    fputs("</p>\n", out);
    write_problems(nidsd_member(account->summary, "rules.problems"), out);
}

void nidsd_page_ledger(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_run_account *account = page->account;
    if (account->source == NIDSD_ACCOUNT_NONE) {
        fputs("<p>There is no ledger: it takes a summary.json or a stats record.</p>\n", out);
        return;
    }
    bool is_foreign = account->source == NIDSD_ACCOUNT_FOREIGN_STATS;
    write_source(page, out);
    if (is_foreign)
        write_foreign_packets(account, out);
    else
        write_packets(account, out);
    write_interfaces(nidsd_member(account->summary, "interfaces"), out);
    write_verdicts(account, out);
    if (!is_foreign)
        write_events(account, out);
    write_notices(nidsd_member(account->summary, "noticed"), out);
    write_rules(account, out);
}
