#include "daemon/top/view.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

enum {
    LABEL_WIDTH = 10,
    FIGURE_WIDTH = 14,
    SMALLEST_PANEL = 2,
    AIRY_HEIGHT = 20, /* below it, no empty line is spent between panels */
    TITLE_SIZE = 512,
    INTERFACES_NAMED = 4,
};

typedef void draw_panel(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                        unsigned rows);

static draw_panel *const panels[] = { nidsd_view_losses, nidsd_view_load, nidsd_view_alerts };

struct nidsd_figure nidsd_view_rate(double rate, const char *unit)
{
    struct nidsd_figure figure = { "-" };
    if (rate >= 0)
        figure = nidsd_figure_scaled(rate < 100 ? round(rate) : rate, unit);
    char *blank = strchr(figure.text, ' ');
    if (blank && !*unit)
        memmove(blank, blank + 1, strlen(blank));
    return figure;
}

struct nidsd_figure nidsd_view_share(uint64_t part, uint64_t whole)
{
    if (part == 0)
        return (struct nidsd_figure){ "0%" };
    if (part >= whole)
        return (struct nidsd_figure){ "100%" };
    double percent = 100 * (double)part / (double)whole;
    if (percent < 0.01)
        return (struct nidsd_figure){ "<0.01%" };
    struct nidsd_figure figure;
    snprintf(figure.text, sizeof(figure.text), "%.2f%%", percent < 99.99 ? percent : 99.99);
    return figure;
}

static void describe_sensor(const json_t *snapshot, FILE *out)
{
    const json_t *interfaces = json_object_get(snapshot, "interfaces");
    size_t count = json_array_size(interfaces);
    fprintf(out, " nidsd %s ", nidsd_reading_text(snapshot, "nidsd_version"));
    for (size_t i = 0; i < nidsd_min(count, INTERFACES_NAMED); i++)
        fprintf(out, "%s %s", i ? "," : " ",
                nidsd_reading_text(json_array_get(interfaces, i), "name"));
    if (count > INTERFACES_NAMED)
        fprintf(out, " and %zu more", count - INTERFACES_NAMED);
    fprintf(out, " (%s)   up ", nidsd_reading_text(json_array_get(interfaces, 0), "capture"));

    uint64_t seconds = nidsd_reading(snapshot, "microseconds") / 1000000;
    uint64_t days = seconds / 86400;
    if (days)
        fprintf(out, "%s day%s, ", nidsd_figure_count(days).text, nidsd_plural(days));
    fprintf(out, "%u:%02u:%02u", (unsigned)(seconds / 3600 % 24), (unsigned)(seconds / 60 % 60),
            (unsigned)(seconds % 60));
}

static void draw_title(struct nidsd_canvas *canvas, const json_t *snapshot)
{
    static const char hint[] = "  q quits ";
    char title[TITLE_SIZE] = "";
    FILE *out = fmemopen(title, sizeof(title) - 1, "w");
    if (out) {
        describe_sensor(snapshot, out);
        fclose(out);
    }
    nidsd_canvas_fit(canvas, NIDSD_INK_TITLE, title, canvas->display.width);
    if (canvas->display.is_terminal) {
        int room = (int)nidsd_canvas_room(canvas);
        nidsd_canvas_print(canvas, NIDSD_INK_TITLE, "%*s", room,
                           room >= (int)strlen(hint) ? hint : "");
    }
    nidsd_canvas_end_line(canvas);
}

static void begin_row(struct nidsd_canvas *canvas, const char *label)
{
    nidsd_canvas_print(canvas, NIDSD_INK_HEADING, " %s", label);
    nidsd_canvas_tab(canvas, LABEL_WIDTH);
}

/* Half a figure would mislead, so one that does not fit is left out. */
static void add_figure(struct nidsd_canvas *canvas, enum nidsd_ink ink, struct nidsd_figure figure,
                       const char *words)
{
    unsigned start = canvas->column;
    if (canvas->display.is_terminal &&
        strlen(figure.text) + strlen(words) > nidsd_canvas_room(canvas))
        return;
    nidsd_canvas_print(canvas, ink, "%s", figure.text);
    nidsd_canvas_print(canvas, ink == NIDSD_INK_STRONG ? NIDSD_INK_PLAIN : ink, "%s", words);
    nidsd_canvas_tab(canvas, nidsd_max(canvas->column + 3, start + FIGURE_WIDTH));
}

static void add_count(struct nidsd_canvas *canvas, uint64_t count, const char *words)
{
    add_figure(canvas, NIDSD_INK_STRONG, nidsd_figure_count(count), words);
}

static void add_trouble(struct nidsd_canvas *canvas, enum nidsd_ink ink, uint64_t count,
                        const char *words)
{
    if (count)
        add_figure(canvas, ink, nidsd_figure_count(count), words);
}

static void draw_traffic(struct nidsd_canvas *canvas, const struct nidsd_readings *readings)
{
    begin_row(canvas, "Traffic");
    add_figure(canvas, NIDSD_INK_STRONG,
               nidsd_view_rate(nidsd_readings_rate(readings, "packets/seen"), "pps"), "");
    add_figure(
        canvas, NIDSD_INK_STRONG,
        nidsd_view_rate(8 * nidsd_readings_rate(readings, "counters/capture.bytes"), "bit/s"), "");
    unsigned room = nidsd_canvas_room(canvas);
    size_t shown = nidsd_min(readings->rate_count, room ? room - 1 : 0);
    double peak = 1;
    for (size_t i = 0; i < shown; i++)
        peak = readings->rates[i] > peak ? readings->rates[i] : peak;
    for (size_t i = shown; canvas->display.is_terminal && i > 0; i--)
        nidsd_canvas_spark(canvas, NIDSD_INK_GOOD, readings->rates[i - 1] / peak);
    nidsd_canvas_end_line(canvas);
}

static void draw_packets(struct nidsd_canvas *canvas, const json_t *snapshot)
{
    uint64_t seen = nidsd_reading(snapshot, "packets/seen");
    uint64_t lost = nidsd_reading(snapshot, "packets/lost");
    begin_row(canvas, "Packets");
    add_count(canvas, seen, " seen");
    if (lost || json_is_true(nidsd_reading_at(snapshot, "packets/loss_reported")))
        add_figure(canvas, lost ? NIDSD_INK_BAD : NIDSD_INK_STRONG, nidsd_view_share(lost, seen),
                   " lost");
    else
        add_figure(canvas, NIDSD_INK_WARNING, (struct nidsd_figure){ "loss unknown" }, "");
    if (seen)
        add_figure(canvas, NIDSD_INK_STRONG,
                   nidsd_view_share(nidsd_reading(snapshot, "packets/inspected"), seen),
                   " inspected in full");
    nidsd_canvas_end_line(canvas);
}

static void draw_verdicts(struct nidsd_canvas *canvas, const json_t *snapshot)
{
    if (nidsd_reading(snapshot, "inline") == 0)
        return;
    begin_row(canvas, "Inline");
    add_count(canvas, nidsd_reading(snapshot, "inline/forwarded"), " forwarded");
    add_count(canvas, nidsd_reading(snapshot, "inline/blocked"), " blocked");
    add_trouble(canvas, NIDSD_INK_BAD, nidsd_reading(snapshot, "inline/failed"), " failed");
    nidsd_canvas_end_line(canvas);
}

static void draw_alert_counts(struct nidsd_canvas *canvas, const struct nidsd_readings *readings)
{
    begin_row(canvas, "Alerts");
    add_figure(canvas, NIDSD_INK_STRONG,
               nidsd_view_rate(nidsd_readings_rate(readings, "counters/detect.alert"), ""), "/s");
    add_count(canvas, nidsd_reading(readings->latest, "alerts"), " in all");
    add_trouble(canvas, NIDSD_INK_BAD, nidsd_reading(readings->latest, "events_lost"),
                " events lost");
    nidsd_canvas_end_line(canvas);
}

static void draw_state(struct nidsd_canvas *canvas, const json_t *snapshot)
{
    const json_t *threads = json_object_get(snapshot, "threads");
    uint64_t rules = nidsd_reading(snapshot, "rules/loaded");
    uint64_t flows = 0;
    for (size_t i = 0; i < json_array_size(threads); i++)
        flows += nidsd_reading(json_array_get(threads, i), "flows");
    begin_row(canvas, "Engine");
    add_count(canvas, rules, rules == 1 ? " rule" : " rules");
    add_count(canvas, flows, flows == 1 ? " flow" : " flows");
    add_figure(canvas, NIDSD_INK_STRONG,
               nidsd_figure_scaled((double)nidsd_reading(snapshot, "resident_bytes"), "B"),
               " of memory");
    add_trouble(canvas, NIDSD_INK_WARNING,
                nidsd_reading(snapshot, "rules/unsupported") +
                    nidsd_reading(snapshot, "rules/malformed"),
                " not loaded");
    nidsd_canvas_end_line(canvas);
}

static unsigned rows_wanted(draw_panel *panel, const struct nidsd_canvas *canvas,
                            const struct nidsd_readings *readings)
{
    struct nidsd_canvas trial = { canvas->display };
    trial.display.height = 0; /* so that it only counts */
    panel(&trial, readings, UINT_MAX);
    return trial.row;
}

/* The panels get a row each in turn, until they have what they want or there is no more. */
static void draw_panels(struct nidsd_canvas *canvas, const struct nidsd_readings *readings)
{
    unsigned height = canvas->display.height;
    unsigned gap = height >= AIRY_HEIGHT;
    unsigned left = height - nidsd_min(canvas->row, height);
    unsigned wanted[NIDSD_COUNT_OF(panels)] = { 0 };
    unsigned given[NIDSD_COUNT_OF(panels)] = { 0 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(panels) && left >= gap + SMALLEST_PANEL; i++) {
        wanted[i] = rows_wanted(panels[i], canvas, readings);
        given[i] = SMALLEST_PANEL;
        left -= gap + SMALLEST_PANEL;
    }
    for (unsigned before = 0; before != left;) {
        before = left;
        for (size_t i = 0; i < NIDSD_COUNT_OF(panels) && left; i++) {
            if (given[i] < wanted[i]) {
                given[i]++;
                left--;
            }
        }
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(panels) && given[i]; i++) {
        if (gap)
            nidsd_canvas_end_line(canvas);
        /* The last takes what the others have left unused. */
        bool is_last = i + 1 == NIDSD_COUNT_OF(panels);
        panels[i](canvas, readings, is_last ? height - canvas->row : given[i]);
    }
}

void nidsd_view_draw(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                     const char *trouble)
{
    if (readings->latest)
        draw_title(canvas, readings->latest);
    if (trouble) {
        nidsd_canvas_tab(canvas, 1);
        nidsd_canvas_fit(canvas, NIDSD_INK_BAD, trouble, canvas->display.width);
    }
    if (trouble || (readings->latest && canvas->display.height >= AIRY_HEIGHT))
        nidsd_canvas_end_line(canvas);
    if (!readings->latest)
        return;
    draw_traffic(canvas, readings);
    draw_packets(canvas, readings->latest);
    draw_verdicts(canvas, readings->latest);
    draw_alert_counts(canvas, readings);
    draw_state(canvas, readings->latest);
    draw_panels(canvas, readings);
}
