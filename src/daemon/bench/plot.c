/* The report as an SVG picture: a legend, and a grid of panels with logarithmic scales. */
#include <math.h>

#include "base/text.h"
#include "daemon/bench/panels.h"
#include "daemon/bench/render.h"
#include "daemon/text/figures.h"

enum {
    COLUMNS = 2,
    PANEL_WIDTH = 520,
    PANEL_HEIGHT = 380,
    WIDTH = COLUMNS * PANEL_WIDTH,
    /* The area inside a panel's axes. */
    LEFT = 70,
    RIGHT = PANEL_WIDTH - 20,
    TOP = 40,
    BOTTOM = PANEL_HEIGHT - 55,
    INSET = 25,

    LEGEND_TOP = 78,
    LEGEND_COLUMNS = 7,
    LEGEND_STEP = 140,
    LINE_HEIGHT = 22,
    LETTER_WIDTH = 7,
    LONGEST_LABEL = 200,
    SPEED_DECADES = 3, /* more would squeeze the matchers that matter */
};

struct canvas {
    FILE *out;
    const struct nidsd_bench_report *report;
    const struct nidsd_bench_panel *panel;
    double low, high; /* the ends of the panel's vertical scale */
};

static const char *colour_of(size_t matcher)
{
    static const char *const colours[] = {
        "#0b5fc4", "#35a7e0", "#009e73", "#d62718", "#e69f00", "#8e44ad",
        "#8c564b", "#e377c2", "#7a8b00", "#222222", "#888888",
    };
    return colours[matcher % NIDSD_COUNT_OF(colours)];
}

static void put_escaped(const char *text, FILE *out)
{
    char printable[LONGEST_LABEL];
    nidsd_text_printable(printable, sizeof(printable), nidsd_slice_text(text));
    for (const char *at = printable; *at; at++) {
        if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0)
            at += 2; /* valid UTF-8, but not XML */
        else if (strchr("<>&\"", *at))
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
}

static void put_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    put_escaped(text, out);
    fputs("</text>\n", out);
}

static void put_line(FILE *out, double x1, double y1, double x2, double y2, const char *colour,
                     double width)
{
    fprintf(out,
            "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" stroke=\"%s\" "
            "stroke-width=\"%.1f\"/>\n",
            x1, y1, x2, y2, colour, width);
}

/* Shapes tell the matchers apart where colours do not. */
static void put_marker(FILE *out, double x, double y, size_t matcher, bool hollow)
{
    static const char *const shapes[] = {
        "m-3.5 -3.5h7v7h-7z",
        "m0 -5l5 5l-5 5l-5 -5z",
        "m0 -5l4.5 8h-9z",
        "m0 5l4.5 -8h-9z",
    };
    fprintf(out, "<path d=\"M%.1f %.1f%s\" fill=\"%s\" stroke=\"%s\"/>\n", x, y,
            shapes[matcher % NIDSD_COUNT_OF(shapes)], hollow ? "white" : colour_of(matcher),
            colour_of(matcher));
}

static struct nidsd_bench_spread value_of(const struct canvas *canvas, size_t index, size_t matcher)
{
    const struct nidsd_bench_result *result = &canvas->panel->cases.items[index]->results[matcher];
    double megabytes = (double)result->memory / 1e6;
    if (canvas->panel->quantity == NIDSD_BENCH_MEMORY)
        return (struct nidsd_bench_spread){ megabytes, megabytes, megabytes };
    return canvas->panel->quantity == NIDSD_BENCH_SPEED ? result->gbps : result->build_ms;
}

/* The nearest of 1, 2, 5, 10, 20 and so on, upwards or downwards. */
static double round_to_tick(double value, bool up)
{
    static const double ticks[] = { 1, 2, 5, 10 };
    double decade = pow(10, floor(log10(value)));
    size_t above = 1;
    while (above + 1 < NIDSD_COUNT_OF(ticks) && ticks[above] * decade <= value)
        above++;
    return ticks[up ? above : above - 1] * decade;
}

static void choose_scale(struct canvas *canvas)
{
    double low = INFINITY;
    double high = 0;
    for (size_t i = 0; i < canvas->panel->cases.count; i++) {
        for (size_t matcher = 0; matcher < canvas->report->options->matcher_count; matcher++) {
            struct nidsd_bench_spread value = value_of(canvas, i, matcher);
            low = value.low > 0 ? fmin(low, value.low) : low;
            high = fmax(high, value.high);
        }
    }
    canvas->high = high > 0 ? round_to_tick(high, true) : 10;
    canvas->low = high > 0 ? round_to_tick(low, false) : 1;
    if (canvas->panel->quantity == NIDSD_BENCH_SPEED)
        canvas->low = fmax(canvas->low, canvas->high / pow(10, SPEED_DECADES));
}

static double y_of(const struct canvas *canvas, double value)
{
    double share = log(fmax(value, canvas->low) / canvas->low) / log(canvas->high / canvas->low);
    return BOTTOM - share * (BOTTOM - TOP);
}

static size_t coordinate_of(const struct nidsd_bench_panel *panel, size_t index)
{
    const struct nidsd_bench_case *bench_case = panel->cases.items[index];
    return panel->axis == NIDSD_BENCH_BY_SIZE ? bench_case->size : bench_case->patterns;
}

static double slot_width(const struct nidsd_bench_panel *panel)
{
    return (RIGHT - LEFT) / (double)panel->cases.count;
}

/* Kinds of data have no order, so their points stand side by side and are not joined. */
static bool has_slots(const struct nidsd_bench_panel *panel)
{
    return panel->axis == NIDSD_BENCH_BY_DATA || panel->cases.count == 1;
}

static double x_of(const struct nidsd_bench_panel *panel, size_t index)
{
    if (has_slots(panel))
        return LEFT + ((double)index + 0.5) * slot_width(panel);
    double first = (double)coordinate_of(panel, 0);
    double last = (double)coordinate_of(panel, panel->cases.count - 1);
    double share = log((double)coordinate_of(panel, index) / first) / log(last / first);
    return LEFT + INSET + share * (RIGHT - LEFT - 2 * INSET);
}

static const char *data_name(const struct nidsd_bench_case *bench_case)
{
    if (!bench_case->sample)
        return nidsd_bench_data_names[bench_case->data];
    const char *name = basename(bench_case->sample->path);
    return *name ? name : bench_case->sample->path;
}

static void put_title(const struct canvas *canvas)
{
    const struct nidsd_bench_panel *panel = canvas->panel;
    const struct nidsd_bench_case *first = panel->cases.items[0];
    char size[48] = "";
    if (first->size && panel->axis != NIDSD_BENCH_BY_SIZE)
        snprintf(size, sizeof(size), ", %zu bytes%s", first->size,
                 panel->axis == NIDSD_BENCH_BY_DATA ? " if generated" : "");
    struct nidsd_figure patterns = nidsd_figure_count(first->patterns);
    char title[LONGEST_LABEL];
    if (panel->quantity != NIDSD_BENCH_SPEED)
        snprintf(title, sizeof(title), "%s",
                 panel->quantity == NIDSD_BENCH_MEMORY ? "Memory" : "Build time");
    else if (panel->axis == NIDSD_BENCH_BY_DATA)
        snprintf(title, sizeof(title), "Speed by data: %s patterns%s", patterns.text, size);
    else if (panel->axis == NIDSD_BENCH_BY_SIZE)
        snprintf(title, sizeof(title), "Speed by size: %s patterns, %s", patterns.text,
                 data_name(first));
    else
        snprintf(title, sizeof(title), "Speed by patterns: %.32s%s", data_name(first), size);
    put_text(canvas->out, LEFT, TOP - 12, "font-size=\"14\" font-weight=\"bold\"", title);
}

static void put_vertical_axis(const struct canvas *canvas)
{
    static const char *const units[] = { "Gbit/s", "milliseconds", "MB" };
    const double slack = 1.01; /* for rounding errors */
    bool only_decades = canvas->high / canvas->low > 1e4;
    double tick = canvas->low;
    while (tick < canvas->high * slack) {
        bool is_decade = fabs(remainder(log10(tick), 1)) < 0.01;
        if (is_decade || !only_decades) {
            char label[32];
            snprintf(label, sizeof(label), "%g", tick);
            double y = y_of(canvas, tick);
            put_line(canvas->out, LEFT, y, RIGHT, y, is_decade ? "#cccccc" : "#ececec", 1);
            put_text(canvas->out, LEFT - 6, y + 4, "text-anchor=\"end\"", label);
        }
        tick = round_to_tick(tick * slack, true);
    }
    put_line(canvas->out, LEFT, TOP, LEFT, BOTTOM, "#444444", 1);
    fprintf(canvas->out, "<g transform=\"translate(20 %d) rotate(-90)\">", (TOP + BOTTOM) / 2);
    put_text(canvas->out, 0, 0, "text-anchor=\"middle\"", units[canvas->panel->quantity]);
    fputs("</g>\n", canvas->out);
}

static void put_horizontal_axis(const struct canvas *canvas)
{
    static const char *const names[] = { "data", "patterns", "payload bytes" };
    const struct nidsd_bench_panel *panel = canvas->panel;
    double free_from[2] = { 0, 0 }; /* a label that has no room goes on a second line */
    for (size_t i = 0; i < panel->cases.count; i++) {
        struct nidsd_figure label = nidsd_figure_count(coordinate_of(panel, i));
        if (panel->axis == NIDSD_BENCH_BY_DATA)
            nidsd_text_printable(label.text, 24,
                                 nidsd_slice_text(data_name(panel->cases.items[i])));
        double x = x_of(panel, i);
        double half = (double)strlen(label.text) * LETTER_WIDTH / 2;
        int line = x - half < free_from[0];
        put_line(canvas->out, x, BOTTOM, x, BOTTOM + 5, "#444444", 1);
        if (x - half >= free_from[line]) {
            put_text(canvas->out, x, BOTTOM + 18 + 13 * line, "text-anchor=\"middle\"", label.text);
            free_from[line] = x + half;
        }
        double edge = x - slot_width(panel) / 2;
        if (has_slots(panel) && i)
            put_line(canvas->out, edge, TOP, edge, BOTTOM, "#cccccc", 1);
    }
    put_line(canvas->out, LEFT, BOTTOM, RIGHT, BOTTOM, "#444444", 1);
    put_text(canvas->out, (LEFT + RIGHT) / 2.0, BOTTOM + 45, "text-anchor=\"middle\"",
             names[panel->axis]);
}

static void put_series(const struct canvas *canvas, size_t matcher)
{
    const struct nidsd_bench_panel *panel = canvas->panel;
    double place = ((double)matcher + 0.5) / (double)canvas->report->options->matcher_count - 0.5;
    double shift = has_slots(panel) ? 0.8 * place * slot_width(panel) : 0;
    for (size_t i = 0; i < panel->cases.count; i++) {
        struct nidsd_bench_spread value = value_of(canvas, i, matcher);
        if (value.median <= 0)
            continue;
        double x = x_of(panel, i) + shift;
        double y = y_of(canvas, value.median);
        bool is_joined = !has_slots(panel) && i + 1 < panel->cases.count;
        double next = is_joined ? value_of(canvas, i + 1, matcher).median : 0;
        if (next > 0)
            put_line(canvas->out, x, y, x_of(panel, i + 1), y_of(canvas, next), colour_of(matcher),
                     1.6);
        put_line(canvas->out, x, y_of(canvas, value.low), x, y_of(canvas, value.high),
                 colour_of(matcher), 1);
        put_marker(canvas->out, x, y, matcher, value.median < canvas->low);
    }
}

static void put_panel(struct canvas *canvas, size_t x, size_t y)
{
    fprintf(canvas->out, "<g transform=\"translate(%zu %zu)\">\n", x, y);
    choose_scale(canvas);
    put_title(canvas);
    put_vertical_axis(canvas);
    put_horizontal_axis(canvas);
    for (size_t matcher = canvas->report->options->matcher_count; matcher--;)
        put_series(canvas, matcher);
    fputs("</g>\n", canvas->out);
}

static void put_head(const struct nidsd_bench_report *report, FILE *out)
{
    char text[LONGEST_LABEL];
    snprintf(text, sizeof(text), "Matchers on one core of %s", report->processor);
    put_text(out, LEFT, 28, "font-size=\"18\" font-weight=\"bold\"", text);
    snprintf(text, sizeof(text),
             "Medians of %u repeat%s, with bars from the least to the most. Scales are "
             "logarithmic; a hollow point is below its scale.",
             report->options->repeats, nidsd_plural(report->options->repeats));
    put_text(out, LEFT, 50, "fill=\"#555555\"", text);
    for (size_t matcher = 0; matcher < report->options->matcher_count; matcher++) {
        size_t line = matcher / LEGEND_COLUMNS;
        double x = (double)(LEFT + matcher % LEGEND_COLUMNS * LEGEND_STEP);
        double y = (double)(LEGEND_TOP + line * LINE_HEIGHT);
        put_line(out, x, y, x + 26, y, colour_of(matcher), 1.6);
        put_marker(out, x + 13, y, matcher, false);
        snprintf(text, sizeof(text), "%.*s",
                 NIDSD_SLICE_ARGS(nidsd_matcher_name(report->options->matchers[matcher])));
        put_text(out, x + 32, y + 4, "font-size=\"13\"", text);
    }
}

static void put_picture(const struct nidsd_bench_report *report,
                        const struct nidsd_bench_panels *panels, FILE *out)
{
    size_t legend_lines = (report->options->matcher_count + LEGEND_COLUMNS - 1) / LEGEND_COLUMNS;
    size_t top = LEGEND_TOP + legend_lines * LINE_HEIGHT;
    size_t height = top + (panels->list.count + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT;
    fprintf(out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"sans-serif\" font-size=\"12\">\n"
            "<rect width=\"%d\" height=\"%zu\" fill=\"white\"/>\n",
            WIDTH, height, WIDTH, height, WIDTH, height);
    put_head(report, out);
    for (size_t i = 0; i < panels->list.count; i++) {
        struct canvas canvas = { out, report, &panels->list.items[i] };
        put_panel(&canvas, i % COLUMNS * PANEL_WIDTH, top + i / COLUMNS * PANEL_HEIGHT);
    }
    fputs("</svg>\n", out);
}

bool nidsd_bench_write_plot(const struct nidsd_bench_report *report, FILE *out)
{
    struct nidsd_bench_panels panels = { 0 };
    bool ok = nidsd_bench_panels_choose(&panels, report);
    if (ok)
        put_picture(report, &panels, out);
    nidsd_bench_panels_release(&panels);
    return ok;
}
