/* The panel of the threads' load: in columns if they are many, and then only the busiest. */
#include "base/vector.h"
#include "daemon/flags/flags.h"
#include "daemon/top/view.h"

enum {
    NAME_WIDTH = 12,
    PERCENT_WIDTH = 5,
    RATE_WIDTH = 11,
    NARROWEST_CELL = 26,
    NARROWEST_WITH_RATE = 38,
    LONGEST_BAR = 40,
    ROWS_BEFORE_COLUMNS = 4,
};

static const double high_load = 0.7;
static const double full_load = 0.9;

struct thread {
    size_t index;
    double load;
};

static int busiest_first(const void *left, const void *right)
{
    const struct thread *a = left;
    const struct thread *b = right;
    return a->load != b->load ? NIDSD_COMPARE(b->load, a->load) : NIDSD_COMPARE(a->index, b->index);
}

static enum nidsd_ink ink_of(double load)
{
    if (load >= full_load)
        return NIDSD_INK_BAD;
    return load >= high_load ? NIDSD_INK_WARNING : NIDSD_INK_GOOD;
}

static void draw_cell(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                      const struct thread *thread, unsigned width)
{
    const json_t *threads = json_object_get(readings->latest, "threads");
    unsigned start = canvas->column;
    bool with_rate = width >= NARROWEST_WITH_RATE;
    unsigned words = NAME_WIDTH + PERCENT_WIDTH + (with_rate ? RATE_WIDTH : 0) + 1;
    nidsd_canvas_tab(canvas, start + 1);
    nidsd_canvas_fit(canvas, NIDSD_INK_PLAIN,
                     nidsd_reading_text(json_array_get(threads, thread->index), "name"),
                     start + NAME_WIDTH - 1);
    nidsd_canvas_tab(canvas, start + NAME_WIDTH);
    nidsd_canvas_bar(canvas, ink_of(thread->load), thread->load,
                     nidsd_min(width > words ? width - words : 0, LONGEST_BAR));
    if (thread->load < 0)
        nidsd_canvas_print(canvas, NIDSD_INK_PLAIN, "%*s", PERCENT_WIDTH, "-");
    else
        nidsd_canvas_print(canvas, NIDSD_INK_STRONG, "%*.0f%%", PERCENT_WIDTH - 1,
                           100 * thread->load);
    if (!with_rate)
        return;
    bool is_reader = thread->index >= nidsd_reading(readings->latest, "workers");
    double rate =
        is_reader ? nidsd_readings_rate(readings, "counters/capture.received")
                  : nidsd_readings_worker_rate(readings, thread->index, "counters/decoder.pkts");
    nidsd_canvas_print(canvas, NIDSD_INK_PLAIN, "%*s", RATE_WIDTH,
                       nidsd_view_rate(rate, "pps").text);
}

static size_t divide_up(size_t amount, size_t by)
{
    return (amount + by - 1) / by;
}

void nidsd_view_load(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                     unsigned rows)
{
    struct thread threads[NIDSD_MAX_WORKERS + 1];
    size_t count = nidsd_min(json_array_size(json_object_get(readings->latest, "threads")),
                             NIDSD_COUNT_OF(threads));
    for (size_t i = 0; i < count; i++)
        threads[i] = (struct thread){ i, nidsd_readings_load(readings, i) };

    unsigned width = canvas->display.width;
    size_t at_ease = nidsd_min(divide_up(count, ROWS_BEFORE_COLUMNS), width / NARROWEST_WITH_RATE);
    size_t needed = nidsd_min(divide_up(count, rows - 1), width / NARROWEST_CELL);
    size_t columns = nidsd_max(nidsd_max(at_ease, needed), 1);
    size_t shown = nidsd_min(count, columns * (rows - 1));
    nidsd_canvas_print(canvas, NIDSD_INK_HEADING, " Load");
    if (shown < count) {
        nidsd_sort(threads, count, sizeof(*threads), busiest_first);
        nidsd_canvas_print(canvas, NIDSD_INK_FAINT, " (the busiest %zu of %zu)", shown, count);
    }
    nidsd_canvas_end_line(canvas);

    size_t lines = divide_up(shown, columns);
    unsigned cell = width / columns;
    for (size_t line = 0; line < lines; line++) {
        for (size_t i = line; i < shown; i += lines) {
            nidsd_canvas_tab(canvas, i / lines * cell);
            draw_cell(canvas, readings, &threads[i], cell);
        }
        nidsd_canvas_end_line(canvas);
    }
}
