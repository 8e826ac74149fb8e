/* The panel of the ledger's lines, the worst first, with their advice where there is room. */
#include <stdio.h>

#include "base/vector.h"
#include "daemon/top/view.h"

enum {
    MOST_LINES = 64,
    PATH_SIZE = 128,
    /* Columns. */
    NAME_START = 10,
    NAME_END = 34,
    ADVICE_START = 70,
    NUMBERS_WIDTH = 34,
    NARROW_NUMBERS_WIDTH = 8,
};

struct line {
    const char *kind; /* "lost" or "skipped" */
    const char *name;
    const char *advice;
    bool is_shortage;
    uint64_t count;
    double rate;
};

struct lines {
    struct line items[MOST_LINES];
    size_t count;
    uint64_t seen;
};

static void gather(struct lines *lines, const struct nidsd_readings *readings, const char *kind)
{
    json_t *counts = json_object_get(json_object_get(readings->latest, "packets"), kind);
    for (void *member = json_object_iter(counts); member && lines->count < MOST_LINES;
         member = json_object_iter_next(counts, member)) {
        const char *name = json_object_iter_key(member);
        const json_t *advice = json_object_get(json_object_get(readings->latest, "advice"), name);
        char path[PATH_SIZE];
        snprintf(path, sizeof(path), "packets/%s/%s", kind, name);
        lines->items[lines->count++] = (struct line){
            .kind = kind,
            .name = name,
            .advice = nidsd_reading_text(advice, "text"),
            .is_shortage = json_is_true(json_object_get(advice, "shortage")),
            .count = nidsd_reading(readings->latest, path),
            .rate = nidsd_readings_rate(readings, path),
        };
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    if (a->is_shortage != b->is_shortage)
        return NIDSD_COMPARE(b->is_shortage, a->is_shortage);
    if (a->count != b->count)
        return NIDSD_COMPARE(b->count, a->count);
    return strcmp(a->name, b->name);
}

static bool is_narrow(const struct nidsd_canvas *canvas)
{
    return canvas->display.width < NAME_END + NUMBERS_WIDTH;
}

static unsigned name_end(const struct nidsd_canvas *canvas)
{
    unsigned width = nidsd_max(canvas->display.width, NARROW_NUMBERS_WIDTH);
    return nidsd_min(NAME_END, width - NARROW_NUMBERS_WIDTH);
}

static void draw_numbers(struct nidsd_canvas *canvas, enum nidsd_ink ink, const char *rate,
                         const char *count, const char *share)
{
    nidsd_canvas_tab(canvas, name_end(canvas));
    if (!is_narrow(canvas))
        nidsd_canvas_print(canvas, ink, "%8s%18s", rate, count);
    nidsd_canvas_print(canvas, ink, "%8s", share);
}

static void draw_line(struct nidsd_canvas *canvas, const struct line *line, uint64_t seen,
                      bool with_advice)
{
    enum nidsd_ink ink = NIDSD_INK_PLAIN;
    if (line->is_shortage)
        ink = line->rate > 0 ? NIDSD_INK_BAD : NIDSD_INK_WARNING;
    nidsd_canvas_print(canvas, ink, " %s", line->kind);
    nidsd_canvas_tab(canvas, NAME_START);
    nidsd_canvas_fit(canvas, ink, line->name, name_end(canvas));
    draw_numbers(canvas, ink, nidsd_view_rate(line->rate, "").text,
                 nidsd_figure_count(line->count).text, nidsd_view_share(line->count, seen).text);
    enum nidsd_ink advice_ink = line->is_shortage ? NIDSD_INK_PLAIN : NIDSD_INK_FAINT;
    if (ADVICE_START + strlen(line->advice) <= canvas->display.width) {
        nidsd_canvas_tab(canvas, ADVICE_START);
        nidsd_canvas_print(canvas, advice_ink, "%s", line->advice);
    } else if (with_advice && *line->advice) {
        nidsd_canvas_end_line(canvas);
        nidsd_canvas_tab(canvas, is_narrow(canvas) ? 3 : NAME_START + 2);
        nidsd_canvas_wrap(canvas, advice_ink, line->advice);
    }
    nidsd_canvas_end_line(canvas);
}

static unsigned rows_of_advice(const struct nidsd_canvas *canvas, const struct line *line)
{
    struct nidsd_canvas trial = { canvas->display };
    trial.display.height = 0;
    draw_line(&trial, line, 0, true);
    return trial.row - 1;
}

void nidsd_view_losses(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                       unsigned rows)
{
    struct lines lines = { .seen = nidsd_reading(readings->latest, "packets/seen") };
    gather(&lines, readings, "lost");
    gather(&lines, readings, "skipped");
    nidsd_sort(lines.items, lines.count, sizeof(*lines.items), worst_first);
    rows--;

    nidsd_canvas_print(canvas, NIDSD_INK_HEADING, " Not inspected");
    if (lines.count == 0) {
        nidsd_canvas_end_line(canvas);
        nidsd_canvas_print(canvas, NIDSD_INK_FAINT, " none");
        nidsd_canvas_end_line(canvas);
        return;
    }
    /* What to do about the worst shortage matters more than the lines at the end. */
    unsigned reserved = lines.items[0].is_shortage ? rows_of_advice(canvas, &lines.items[0]) : 0;
    size_t shown = nidsd_min(lines.count, reserved < rows ? rows - reserved : rows);
    if (shown < lines.count)
        nidsd_canvas_print(canvas, NIDSD_INK_FAINT, " (%zu of %zu)", shown, lines.count);
    draw_numbers(canvas, NIDSD_INK_FAINT, "per s", "in all", "share");
    nidsd_canvas_end_line(canvas);

    unsigned spare = rows - shown;
    for (size_t i = 0; i < shown; i++) {
        unsigned extra = rows_of_advice(canvas, &lines.items[i]);
        draw_line(canvas, &lines.items[i], lines.seen, extra <= spare);
        spare -= nidsd_min(extra, spare);
    }
}
