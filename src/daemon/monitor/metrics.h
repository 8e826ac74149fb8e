/* The page of metrics. docs/monitoring.md lists them, and their names stay for good. */
#pragma once

#include "daemon/live/sensor.h"
#include "daemon/monitor/exposition.h"

/* Set the first two, and leave the rest zero. */
struct nidsd_metrics {
    const struct nidsd_sensor *sensor;
    uint64_t started_ns; /* since 1970 */
    /* As last written, because Prometheus takes a step back for a restart. The reader's too. */
    uint64_t busy_ns[NIDSD_MAX_WORKERS + 1];
};

/* False for want of memory. */
bool nidsd_metrics_write(struct nidsd_metrics *metrics, FILE *out);

/* Its parts. */
bool nidsd_metrics_write_ledgers(struct nidsd_exposition *page, const struct nidsd_totals *totals);
void nidsd_metrics_write_counters(struct nidsd_exposition *page, const struct nidsd_totals *totals);
