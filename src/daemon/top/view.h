/* What --top shows. */
#pragma once

#include "daemon/text/figures.h"
#include "daemon/top/canvas.h"
#include "daemon/top/readings.h"

/* "trouble" is why the figures are old, or NULL. Ends every line that it writes. */
void nidsd_view_draw(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                     const char *trouble);

/* Its panels. Each has a heading, and takes at most that many rows, which are at least 2. */
void nidsd_view_losses(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                       unsigned rows);
void nidsd_view_load(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                     unsigned rows);
void nidsd_view_alerts(struct nidsd_canvas *canvas, const struct nidsd_readings *readings,
                       unsigned rows);

/* A dash for one that is unknown. Without a unit: "12", "1.2k". */
struct nidsd_figure nidsd_view_rate(double rate, const char *unit);
/* Rounds to neither 0% nor 100%. */
struct nidsd_figure nidsd_view_share(uint64_t part, uint64_t whole);
