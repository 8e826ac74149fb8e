#include "capture/host/cpu_list.h"

#include <stdio.h>

#include "base/text.h"

bool nidsd_span_parse(struct nidsd_slice text, char separator, uint64_t *first, uint64_t *last)
{
    size_t split = nidsd_slice_find(text, separator);
    struct nidsd_slice low = nidsd_slice_first(text, split);
    struct nidsd_slice high = split < text.length ? nidsd_slice_after(text, split + 1) : low;
    return nidsd_text_unsigned(low, 10, first) && nidsd_text_unsigned(high, 10, last) &&
           *first <= *last;
}

bool nidsd_cpu_list_add(cpu_set_t *cpus, struct nidsd_slice list)
{
    do {
        uint64_t first;
        uint64_t last;
        struct nidsd_slice span = nidsd_slice_trim(nidsd_slice_split(&list, ','));
        if (!nidsd_span_parse(span, '-', &first, &last) || last >= CPU_SETSIZE)
            return false;
        for (uint64_t cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
    } while (list.length);
    return true;
}

void nidsd_cpu_list_add_file(cpu_set_t *cpus, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char list[4096];
    if (fgets(list, sizeof(list), file))
        nidsd_cpu_list_add(cpus, nidsd_slice_text(list));
    fclose(file);
}

void nidsd_cpu_list_add_node(cpu_set_t *cpus, int node)
{
    char path[64];
    snprintf(path, sizeof(path), "/sys/devices/system/node/node%d/cpulist", node);
    nidsd_cpu_list_add_file(cpus, path);
}

int nidsd_cpu_in_turn(const cpu_set_t *cpus, unsigned turn)
{
    int cpu = 0;
    for (unsigned left = turn % CPU_COUNT(cpus); !CPU_ISSET(cpu, cpus) || left--;)
        cpu++;
    return cpu;
}

bool nidsd_cpu_pin(int cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    return sched_setaffinity(0, sizeof(one), &one) == 0;
}
