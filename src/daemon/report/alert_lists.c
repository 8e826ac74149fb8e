/* The page's lists of rules, hosts and sample alerts. */
#include <inttypes.h>

#include "daemon/report/html.h"
#include "daemon/report/page.h"
#include "daemon/text/figures.h"

enum {
    OPEN_ROWS = 15, /* the others are folded away */
    OPEN_SAMPLES = 10,
    MOST_RULES = 1000,
    MOST_HOSTS = 200,
};

struct list {
    const struct nidsd_ranking *ranking;
    const char *noun;
    const char *label;
    const char *columns;
    size_t most;
    void (*write_row)(const struct nidsd_ranked *rank, uint64_t largest, FILE *out);
};

static void write_count(const struct nidsd_ranked *rank, uint64_t largest, FILE *out)
{
    double share = 100 * (double)rank->count / (double)largest;
    share = share < 2 ? 2 : share;
    fprintf(out,
            "<td class=\"n\">%s%s<svg class=\"meter\" aria-hidden=\"true\">"
            "<rect class=\"g%u\" x=\"%.1f%%\" width=\"%.1f%%\" height=\"4\"/></svg></td>",
            rank->maybe_missed ? "\u2265\u00a0" : "", nidsd_figure_count(rank->count).text,
            rank->grade, 100 - share, share);
}

static void write_rule_id(uint64_t gid, uint64_t sid, FILE *out)
{
    if (gid != 1)
        fprintf(out, "gid %" PRIu64 ", ", gid);
    fprintf(out, "sid %" PRIu64, sid);
}

static void write_message(const char *message, FILE *out)
{
    nidsd_html_between(out, "<bdi>", *message ? message : "(no message)", "</bdi>");
}

static void write_rule(const struct nidsd_ranked *rule, uint64_t largest, FILE *out)
{
    fputs("<tr><th scope=\"row\" class=\"text\">", out);
    write_message(rule->message, out);
    fputs(" <small>", out);
    write_rule_id(rule->key.words[0], rule->key.words[1], out);
    if (*rule->category)
        nidsd_html_between(out, " \u00b7 <bdi>", rule->category, "</bdi>");
    if (rule->blocked)
        fprintf(out, " \u00b7 <b>%s blocked</b>", nidsd_figure_count(rule->blocked).text);
    fputs("</small></th><td>", out);
    nidsd_html_grade(out, rule->grade);
    fprintf(out, "</td><td class=\"wide time\">%s</td><td class=\"wide time\">%s</td>",
            nidsd_moment_text(rule->first).text, nidsd_moment_text(rule->last).text);
    write_count(rule, largest, out);
    fputs("</tr>\n", out);
}

static void write_host(const struct nidsd_ranked *host, uint64_t largest, FILE *out)
{
    fprintf(out, "<tr><th scope=\"row\" class=\"text\"><code>%s</code></th><td>",
            nidsd_host_text(&host->key).text);
    nidsd_html_grade(out, host->grade);
    fputs("</td>", out);
    write_count(host, largest, out);
    fputs("</tr>\n", out);
}

static void write_rows(const struct list *list, size_t begin, size_t end, FILE *out)
{
    const struct nidsd_ranked *ranks = list->ranking->items;
    nidsd_html_table(out, list->label, list->columns);
    for (size_t i = begin; i < end; i++)
        list->write_row(&ranks[i], ranks[0].count, out);
    nidsd_html_end_table(out);
}

static void write_cut(const struct list *list, FILE *out)
{
    const struct nidsd_ranking *ranking = list->ranking;
    if (ranking->forgotten) {
        fprintf(out,
                "<p class=\"note\">This list is approximate and cut: there were over %s %ss. A "
                "count marked \u2265 may be up to %s too low.</p>\n",
                nidsd_figure_count(ranking->room).text, list->noun,
                nidsd_figure_count(ranking->forgotten).text);
        return;
    }
    if (ranking->count <= list->most)
        return;
    uint64_t alerts = 0;
    for (size_t i = list->most; i < ranking->count; i++)
        alerts += ranking->items[i].count;
    fprintf(out, "<p class=\"soft\">The list is cut after %s, which leaves out ",
            nidsd_figure_count(list->most).text);
    nidsd_html_counted(out, ranking->count - list->most, list->noun);
    fputs(" with ", out);
    nidsd_html_counted(out, alerts, "alert");
    fputs(".</p>\n", out);
}

static void write_list(const struct list *list, FILE *out)
{
    size_t count = nidsd_min(list->ranking->count, list->most);
    if (count == 0) {
        fprintf(out, "<p class=\"soft\">No alert has a %s.</p>\n", list->noun);
        return;
    }
    write_rows(list, 0, nidsd_min(count, OPEN_ROWS), out);
    if (count > OPEN_ROWS) {
        fprintf(out, "<details><summary>%s more %s%s</summary>\n",
                nidsd_figure_count(count - OPEN_ROWS).text, list->noun,
                nidsd_plural(count - OPEN_ROWS));
        write_rows(list, OPEN_ROWS, count, out);
        fputs("</details>\n", out);
    }
    write_cut(list, out);
}

void nidsd_page_rules(const struct nidsd_page *page, FILE *out)
{
    struct list rules = {
        .ranking = &page->findings->rules,
        .noun = "rule",
        .label = "Alerts by rule",
        .columns = "Rule|Severity|~First|~Last|#Alerts",
        .most = MOST_RULES,
        .write_row = write_rule,
    };
    write_list(&rules, out);
}

static void write_hosts(const struct nidsd_ranking *ranking, const char *noun, const char *label,
                        FILE *out)
{
    struct list hosts = {
        .ranking = ranking,
        .noun = noun,
        .label = label,
        .columns = "Address|Gravest|#Alerts",
        .most = MOST_HOSTS,
        .write_row = write_host,
    };
    fprintf(out, "<div><h3>%s</h3>\n", label);
    write_list(&hosts, out);
    fputs("</div>\n", out);
}

void nidsd_page_hosts(const struct nidsd_page *page, FILE *out)
{
    fputs("<div class=\"pair\">\n", out);
    write_hosts(&page->findings->sources, "source", "Sources", out);
    write_hosts(&page->findings->destinations, "destination", "Destinations", out);
    fputs("</div>\n", out);
}

static void write_sample(const struct nidsd_alert_sample *sample, FILE *out)
{
    const struct nidsd_logged_alert *alert = &sample->alert;
    fprintf(out, "<li class=\"g%u\"><p class=\"message\">", alert->grade);
    write_message(sample->message, out);
    fprintf(out, "</p>\n<p class=\"soft\">%s \u00b7 ", nidsd_html_grade_name(alert->grade));
    write_rule_id(alert->gid, alert->sid, out);
    fprintf(out, " \u00b7 %s%s</p>\n<dl>", nidsd_moment_text(alert->time).text,
            alert->blocked ? " \u00b7 <b>blocked</b>" : "");
    if (*sample->source || *sample->destination) {
        nidsd_html_between(out, "<dt>", *sample->protocol ? sample->protocol : "IP", "</dt>");
        fprintf(out, "<dd><code>%s</code> to <code>%s</code></dd>", sample->source,
                sample->destination);
    }
    for (size_t i = 0; i < sample->context_count; i++) {
        fprintf(out, "<dt>%s</dt>", sample->context[i].label);
        nidsd_html_between(out, "<dd><code>", sample->context[i].text, "</code></dd>");
    }
    fputs("</dl></li>\n", out);
}

static void write_samples(const struct nidsd_alert_samples *samples, size_t begin, size_t end,
                          FILE *out)
{
    fputs("<ul class=\"samples\">\n", out);
    for (size_t i = begin; i < end; i++)
        write_sample(&samples->items[i], out);
    fputs("</ul>\n", out);
}

void nidsd_page_samples(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_alert_samples *samples = &page->findings->samples;
    if (samples->count < page->findings->alerts)
        fprintf(out,
                "<p class=\"soft\">%zu of %s alerts. Each rule has one before any has two, "
                "and the gravest come first.</p>\n",
                samples->count, nidsd_figure_count(page->findings->alerts).text);
    write_samples(samples, 0, nidsd_min(samples->count, OPEN_SAMPLES), out);
    if (samples->count <= OPEN_SAMPLES)
        return;
    size_t more = samples->count - OPEN_SAMPLES;
    fprintf(out, "<details><summary>%zu more sample%s</summary>\n", more, nidsd_plural(more));
    write_samples(samples, OPEN_SAMPLES, samples->count, out);
    fputs("</details>\n", out);
}
