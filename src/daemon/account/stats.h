/* The "stats" record: the totals as named values. */
#pragma once

#include "daemon/account/totals.h"
#include "output/logs.h"

/* For want of memory, there is no record. */
void nidsd_stats_log(struct nidsd_logger *logger, const struct nidsd_ruleset *ruleset,
                     const struct nidsd_totals *totals);
/* The members of the record's "stats" object, with the counters that are zero. */
void nidsd_stats_write(struct nidsd_json *json, const struct nidsd_ruleset *ruleset,
                       const struct nidsd_totals *totals);
