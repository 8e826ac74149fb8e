/* Lists of cores, as people and the kernel write them: "2,4-7". */
#pragma once

#include <sched.h>

#include "base/slice.h"

/* "4", or "4-7" with '-' as the separator. */
bool nidsd_span_parse(struct nidsd_slice text, char separator, uint64_t *first, uint64_t *last);
bool nidsd_cpu_list_add(cpu_set_t *cpus, struct nidsd_slice list);
/* From one of the kernel's files, or the cores of a NUMA node. What cannot be read adds none. */
void nidsd_cpu_list_add_file(cpu_set_t *cpus, const char *path);
void nidsd_cpu_list_add_node(cpu_set_t *cpus, int node);

/* Goes round the set, which is not empty. */
int nidsd_cpu_in_turn(const cpu_set_t *cpus, unsigned turn);
/* Confines the calling thread. A failure leaves its cause in errno. */
bool nidsd_cpu_pin(int cpu);
