/*
 * Counts alerts by time, in any order and in fixed room. Only the cells that have an alert are
 * kept, so a stray time costs one cell. When there are too many, all cells get wider.
 */
#pragma once

#include "daemon/report/alert.h"

struct nidsd_time_cell {
    int64_t start;
    uint64_t counts[NIDSD_GRADES];
};

struct nidsd_timeline {
    struct nidsd_time_cell *cells;
    size_t count;
    size_t room;
    int64_t width;
    int64_t first; /* of all alerts; NIDSD_NO_TIME without any */
    int64_t last;
};

/* Release the timeline even after a failure. */
bool nidsd_timeline_init(struct nidsd_timeline *timeline);
void nidsd_timeline_add(struct nidsd_timeline *timeline, int64_t time, unsigned grade);
/* Puts the cells in order, each start once. */
void nidsd_timeline_finish(struct nidsd_timeline *timeline);
void nidsd_timeline_release(struct nidsd_timeline *timeline);

/* The cells from "begin" up to "end". */
struct nidsd_cell_range {
    size_t begin;
    size_t end;
};

/* All cells but a few far from the rest, as a wrong clock makes. There must be a cell. */
struct nidsd_cell_range nidsd_timeline_bulk(const struct nidsd_timeline *timeline);
uint64_t nidsd_timeline_sum(const struct nidsd_timeline *timeline, struct nidsd_cell_range range);
uint64_t nidsd_time_cell_sum(const struct nidsd_time_cell *cell);
