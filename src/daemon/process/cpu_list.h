/* Lists of cores, as people and the kernel write them: "2,4-7". */
#pragma once

#include <sched.h>

#include "base/slice.h"

/* "4", or "4-7" with '-' as the separator. */
bool nidsd_span_parse(struct nidsd_slice text, char separator, uint64_t *first, uint64_t *last);
bool nidsd_cpu_list_add(cpu_set_t *cpus, struct nidsd_slice list);
/* Goes round the set, which is not empty. */
int nidsd_cpu_in_turn(const cpu_set_t *cpus, unsigned turn);
