#include "daemon/report/timeline.h"

#include <stdlib.h>

#include "base/vector.h"

enum {
    /* Half of it holds a cell for every day that nidsd_moment_parse() accepts. */
    ROOM = 128 * 1024,
    /* A gap sets alerts apart if it is this many times as long as the bulk, and over a week. */
    GAP_FACTOR = 5,
};

/* Each is a multiple of the one before. */
static const int64_t widths[] = {
    1000,
    10000,
    100000,
    NIDSD_SECOND_US,
    10 * NIDSD_SECOND_US,
    NIDSD_MINUTE_US,
    10 * NIDSD_MINUTE_US,
    NIDSD_HOUR_US,
    NIDSD_DAY_US,
};

bool nidsd_timeline_init(struct nidsd_timeline *timeline)
{
    *timeline = (struct nidsd_timeline){
        .cells = malloc(ROOM * sizeof(*timeline->cells)),
        .room = ROOM,
        .width = widths[0],
        .first = NIDSD_NO_TIME,
        .last = NIDSD_NO_TIME,
    };
    return timeline->cells;
}

static int compare_cells(const void *first, const void *second)
{
    const struct nidsd_time_cell *a = first;
    const struct nidsd_time_cell *b = second;
    return NIDSD_COMPARE(a->start, b->start);
}

static void merge_sorted(struct nidsd_timeline *timeline)
{
    size_t kept = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        struct nidsd_time_cell cell = timeline->cells[i];
        cell.start = nidsd_moment_floor(cell.start, timeline->width);
        if (kept == 0 || timeline->cells[kept - 1].start != cell.start) {
            timeline->cells[kept++] = cell;
            continue;
        }
        for (unsigned grade = 0; grade < NIDSD_GRADES; grade++)
            timeline->cells[kept - 1].counts[grade] += cell.counts[grade];
    }
    timeline->count = kept;
}

void nidsd_timeline_finish(struct nidsd_timeline *timeline)
{
    nidsd_sort(timeline->cells, timeline->count, sizeof(*timeline->cells), compare_cells);
    merge_sorted(timeline);
}

static void make_room(struct nidsd_timeline *timeline)
{
    nidsd_timeline_finish(timeline);
    for (size_t i = 0; i < NIDSD_COUNT_OF(widths) && timeline->count > timeline->room / 2; i++) {
        if (widths[i] > timeline->width) {
            timeline->width = widths[i];
            merge_sorted(timeline);
        }
    }
}

void nidsd_timeline_add(struct nidsd_timeline *timeline, int64_t time, unsigned grade)
{
    if (timeline->first == NIDSD_NO_TIME || time < timeline->first)
        timeline->first = time;
    if (time > timeline->last)
        timeline->last = time;
    if (timeline->count == timeline->room)
        make_room(timeline);
    int64_t start = nidsd_moment_floor(time, timeline->width);
    if (timeline->count == 0 || timeline->cells[timeline->count - 1].start != start)
        timeline->cells[timeline->count++] = (struct nidsd_time_cell){ .start = start };
    timeline->cells[timeline->count - 1].counts[grade]++;
}

void nidsd_timeline_release(struct nidsd_timeline *timeline)
{
    free(timeline->cells);
}

uint64_t nidsd_time_cell_sum(const struct nidsd_time_cell *cell)
{
    uint64_t sum = 0;
    for (unsigned grade = 0; grade < NIDSD_GRADES; grade++)
        sum += cell->counts[grade];
    return sum;
}

uint64_t nidsd_timeline_sum(const struct nidsd_timeline *timeline, struct nidsd_cell_range range)
{
    uint64_t sum = 0;
    for (size_t i = range.begin; i < range.end; i++)
        sum += nidsd_time_cell_sum(&timeline->cells[i]);
    return sum;
}

/* Leaves out up to a tenth of the alerts at each end. */
static struct nidsd_cell_range middle(const struct nidsd_timeline *timeline)
{
    struct nidsd_cell_range range = { 0, timeline->count };
    const struct nidsd_time_cell *cells = timeline->cells;
    uint64_t tenth = nidsd_timeline_sum(timeline, range) / 10;
    for (uint64_t left = tenth; nidsd_time_cell_sum(&cells[range.begin]) <= left; range.begin++)
        left -= nidsd_time_cell_sum(&cells[range.begin]);
    for (uint64_t left = tenth; nidsd_time_cell_sum(&cells[range.end - 1]) <= left; range.end--)
        left -= nidsd_time_cell_sum(&cells[range.end - 1]);
    return range;
}

struct nidsd_cell_range nidsd_timeline_bulk(const struct nidsd_timeline *timeline)
{
    const struct nidsd_time_cell *cells = timeline->cells;
    struct nidsd_cell_range range = middle(timeline);
    for (;;) {
        int64_t first = cells[range.begin].start;
        int64_t last = cells[range.end - 1].start;
        int64_t reach = (int64_t)nidsd_max(GAP_FACTOR * (last - first), 7 * NIDSD_DAY_US);
        if (range.begin > 0 && first - cells[range.begin - 1].start <= reach)
            range.begin--;
        else if (range.end < timeline->count && cells[range.end].start - last <= reach)
            range.end++;
        else
            return range;
    }
}
