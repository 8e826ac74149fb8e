/* The time-outs of a table's flows. Only table.c needs these two; table.h has the rest. */
#pragma once

#include "flow/table.h"

void nidsd_flow_schedule(struct nidsd_flow_table *table, struct nidsd_flow *flow);
void nidsd_flow_unschedule(struct nidsd_flow_table *table, struct nidsd_flow *flow);
