/* Alerts over time. Widths are percentages and heights pixels, so the labels never shrink. */
#include "daemon/report/html.h"
#include "daemon/report/page.h"
#include "daemon/report/time_steps.h"
#include "daemon/text/figures.h"

enum {
    MOST_BARS = 90,
    FEWEST_BARS = 12,
    BAR_ROOM = MOST_BARS + 4, /* rounding at the ends, and short months */
    MOST_TICKS = 8,
    MOST_GRID_LINES = 4,
    PLOT_TOP = 10,
    PLOT_HEIGHT = 190,
    BASELINE = PLOT_TOP + PLOT_HEIGHT,
    CHART_HEIGHT = BASELINE + 26,
    THINNEST = 2, /* so that one grave alert shows beside a flood */
};

struct chart {
    struct nidsd_time_step step;
    struct nidsd_time_cell bars[BAR_ROOM];
    size_t bar_count;
    int64_t start;
    int64_t end;
    const struct nidsd_time_cell *tallest;
    uint64_t grid_step;
    uint64_t ceiling;
};

static void fill_bars(struct chart *chart, const struct nidsd_timeline *timeline,
                      struct nidsd_cell_range range)
{
    const struct nidsd_time_cell *cell = &timeline->cells[range.begin];
    const struct nidsd_time_cell *end = &timeline->cells[range.end];
    int64_t span = end[-1].start - cell->start;
    /* A lone instant gets a second around it. */
    chart->step = nidsd_time_step_for(span ? span : NIDSD_SECOND_US, MOST_BARS, timeline->width);
    int64_t margin = FEWEST_BARS * chart->step.length - span;
    chart->start = nidsd_time_step_floor(chart->step, cell->start - (margin > 0 ? margin / 2 : 0));
    chart->end = chart->start;
    chart->tallest = chart->bars;
    while ((cell < end || chart->bar_count < FEWEST_BARS) && chart->bar_count < BAR_ROOM) {
        struct nidsd_time_cell *bar = &chart->bars[chart->bar_count++];
        bar->start = chart->end;
        chart->end = nidsd_time_step_next(chart->step, bar->start);
        for (; cell < end && cell->start < chart->end; cell++) {
            for (unsigned grade = 0; grade < NIDSD_GRADES; grade++)
                bar->counts[grade] += cell->counts[grade];
        }
        if (nidsd_time_cell_sum(bar) > nidsd_time_cell_sum(chart->tallest))
            chart->tallest = bar;
    }
}

static void choose_grid(struct chart *chart)
{
    static const uint64_t round_numbers[] = { 1, 2, 5 };
    uint64_t tallest = nidsd_max(nidsd_time_cell_sum(chart->tallest), 1);
    for (uint64_t power = 1;; power *= 10) {
        for (size_t i = 0; i < NIDSD_COUNT_OF(round_numbers); i++) {
            chart->grid_step = round_numbers[i] * power;
            uint64_t lines = (tallest + chart->grid_step - 1) / chart->grid_step;
            chart->ceiling = lines * chart->grid_step;
            if (lines <= MOST_GRID_LINES)
                return;
        }
    }
}

static double x_of(const struct chart *chart, int64_t time)
{
    return 100 * (double)(time - chart->start) / (double)(chart->end - chart->start);
}

static double height_of(const struct chart *chart, uint64_t count)
{
    return PLOT_HEIGHT * (double)count / (double)chart->ceiling;
}

static void draw_grid(const struct chart *chart, FILE *out)
{
    for (uint64_t count = 0; count <= chart->ceiling; count += chart->grid_step) {
        double y = BASELINE - height_of(chart, count);
        struct nidsd_figure label = chart->ceiling < 100000 || count == 0
                                        ? nidsd_figure_count(count)
                                        : nidsd_figure_scaled((double)count, "");
        fprintf(out,
                "<line class=\"%s\" x2=\"100%%\" y1=\"%.0f\" y2=\"%.0f\"/>"
                "<text class=\"count\" x=\"-8\" y=\"%.0f\">%s</text>\n",
                count ? "grid" : "axis", y, y, y + 4, label.text);
    }
}

static void draw_ticks(const struct chart *chart, FILE *out)
{
    struct nidsd_time_step step = nidsd_time_step_for(chart->end - chart->start, MOST_TICKS, 1);
    bool is_minor = false;
    for (int64_t time = nidsd_time_step_floor(step, chart->start); time < chart->end;
         time = nidsd_time_step_next(step, time)) {
        double x = x_of(chart, time);
        if (x < 0 || x > 95) /* its label would leave the page */
            continue;
        fprintf(out,
                "<line class=\"axis\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/>"
                "<text class=\"tick%s\" x=\"%.2f%%\" y=\"%d\">%s</text>\n",
                x, x, BASELINE, BASELINE + 5, is_minor ? " wide" : "", x, BASELINE + 20,
                nidsd_time_step_tick(step, time).text);
        is_minor = !is_minor;
    }
}

static void draw_bar(const struct chart *chart, const struct nidsd_time_cell *bar, FILE *out)
{
    double x = x_of(chart, bar->start);
    double width = x_of(chart, nidsd_time_step_next(chart->step, bar->start)) - x;
    fprintf(out, "<g><title>%s: ", nidsd_time_step_start(chart->step, bar->start).text);
    nidsd_html_counted(out, nidsd_time_cell_sum(bar), "alert");
    fputs("</title>", out);
    double y = BASELINE;
    for (unsigned grade = 0; grade < NIDSD_GRADES; grade++) {
        if (bar->counts[grade] == 0)
            continue;
        double height = height_of(chart, bar->counts[grade]);
        height = height < THINNEST ? THINNEST : height;
        y -= height;
        fprintf(out,
                "<rect class=\"g%u\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%.1f\" height=\"%.1f\"/>",
                grade, x + 0.08 * width, 0.84 * width, y, height);
    }
    fputs("</g>\n", out);
}

static void draw(const struct chart *chart, FILE *out)
{
    fprintf(out,
            "<div class=\"chart\"><svg width=\"100%%\" height=\"%d\" role=\"img\" aria-label=\"Bar "
            "chart of alerts over time. The peak is %s, at %s. The figures follow as a table.\">\n",
            CHART_HEIGHT, nidsd_figure_count(nidsd_time_cell_sum(chart->tallest)).text,
            nidsd_time_step_start(chart->step, chart->tallest->start).text);
    draw_grid(chart, out);
    draw_ticks(chart, out);
    for (size_t i = 0; i < chart->bar_count; i++) {
        if (nidsd_time_cell_sum(&chart->bars[i]))
            draw_bar(chart, &chart->bars[i], out);
    }
    fputs("</svg></div>\n", out);
}

static void write_figures(const struct chart *chart, FILE *out)
{
    fputs("<details><summary>The chart as a table</summary>\n", out);
    nidsd_html_table(out, "Alerts over time", "From|#High|#Medium|#Low|#Other");
    for (const struct nidsd_time_cell *bar = chart->bars; bar < chart->bars + chart->bar_count;
         bar++) {
        if (nidsd_time_cell_sum(bar) == 0)
            continue;
        fprintf(out, "<tr><th scope=\"row\">%s</th>",
                nidsd_time_step_start(chart->step, bar->start).text);
        for (unsigned grade = 0; grade < NIDSD_GRADES; grade++)
            nidsd_html_count_cell(out, bar->counts[grade]);
        fputs("</tr>\n", out);
    }
    nidsd_html_end_table(out);
    fputs("</details>\n", out);
}

static void write_legend(const struct nidsd_findings *findings, FILE *out)
{
    fputs("<ul class=\"legend\" aria-label=\"Alerts by severity\">", out);
    for (unsigned grade = 0; grade < NIDSD_GRADES; grade++) {
        if (findings->by_grade[grade] == 0)
            continue;
        fputs("<li>", out);
        nidsd_html_grade(out, grade);
        fprintf(out, " <b>%s</b></li>", nidsd_figure_count(findings->by_grade[grade]).text);
    }
    fputs("</ul>\n", out);
}

static void write_outliers(const struct nidsd_timeline *timeline, struct nidsd_cell_range range,
                           const char *side, FILE *out)
{
    if (range.begin == range.end)
        return;
    struct nidsd_time_step day = { NIDSD_DAY_US, 0 };
    struct nidsd_moment_text first = nidsd_time_step_start(day, timeline->cells[range.begin].start);
    struct nidsd_moment_text last =
        nidsd_time_step_start(day, timeline->cells[range.end - 1].start);
    fputs("<p class=\"note\">The chart leaves out ", out);
    nidsd_html_counted(out, nidsd_timeline_sum(timeline, range), "alert");
    fprintf(out, " from long %s the rest, dated %s", side, first.text);
    if (strcmp(first.text, last.text) != 0)
        fprintf(out, " to %s", last.text);
    fputs(". All other figures include them.</p>\n", out);
}

static void write_timeline(const struct nidsd_findings *findings, FILE *out)
{
    const struct nidsd_timeline *timeline = &findings->timeline;
    struct nidsd_cell_range bulk = nidsd_timeline_bulk(timeline);
    struct chart chart = { 0 };
    fill_bars(&chart, timeline, bulk);
    choose_grid(&chart);
    draw(&chart, out);
    fprintf(
        out, "<p class=\"soft\">Each bar is %s, from %s to %s, %s.</p>\n",
        nidsd_time_step_name(chart.step).text, nidsd_time_step_start(chart.step, chart.start).text,
        nidsd_time_step_start(chart.step, chart.end).text, nidsd_moment_zone(findings->zone).text);
    write_outliers(timeline, (struct nidsd_cell_range){ 0, bulk.begin }, "before", out);
    write_outliers(timeline, (struct nidsd_cell_range){ bulk.end, timeline->count }, "after", out);
    write_figures(&chart, out);
}

void nidsd_page_chart(const struct nidsd_page *page, FILE *out)
{
    const struct nidsd_findings *findings = page->findings;
    write_legend(findings, out);
    if (findings->timeline.count)
        write_timeline(findings, out);
    if (findings->without_time == 0)
        return;
    fputs("<p class=\"note\">The chart leaves out ", out);
    nidsd_html_counted(out, findings->without_time, "alert");
    fputs(" with no usable time.</p>\n", out);
}
