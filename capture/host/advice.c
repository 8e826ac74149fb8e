/* Gathers the facts that findings.c judges. */
#include "capture/host/advice.h"

#include <dirent.h>
#include <limits.h>
#include <net/if_arp.h>
#include <stdio.h>

#include "capture/host/cpu_list.h"
#include "capture/host/ethtool.h"
#include "capture/host/findings.h"
#include "capture/host/interface.h"

static void read_driver(const char *name, struct nidsd_host_facts *facts)
{
    struct ethtool_ringparam rings = { .cmd = ETHTOOL_GRINGPARAM };
    if (nidsd_ethtool(name, &rings)) {
        facts->ring_size = rings.rx_pending;
        facts->largest_ring_size = rings.rx_max_pending;
    }
    struct ethtool_pauseparam pauses = { .cmd = ETHTOOL_GPAUSEPARAM };
    if (nidsd_ethtool(name, &pauses)) {
        facts->sends_pauses = pauses.tx_pause;
        facts->obeys_pauses = pauses.rx_pause;
    }
    facts->has_gro = nidsd_ethtool_has_feature(name, "rx-gro");
    facts->has_hardware_gro = nidsd_ethtool_has_feature(name, "rx-gro-hw");
    facts->has_lro = nidsd_ethtool_has_feature(name, "rx-lro");
}

static void read_interrupts(const char *name, struct nidsd_host_facts *facts)
{
    if (!nidsd_ethtool_card_path(name, "msi_irqs", facts->interrupt_folder,
                                 sizeof(facts->interrupt_folder)))
        return;
    DIR *folder = opendir(facts->interrupt_folder);
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "/proc/irq/%s/effective_affinity_list", entry->d_name);
        nidsd_cpu_list_add_file(&facts->interrupt_cpus, path);
    }
    closedir(folder);
}

void nidsd_advise(const struct nidsd_advice_request *request)
{
    const char *name = request->interface;
    struct nidsd_interface interface;
    struct nidsd_error unused;
    if (!nidsd_interface_read(name, &interface, &unused) || interface.hardware_type != ARPHRD_ETHER)
        return;

    struct nidsd_host_facts facts = { 0 };
    read_driver(name, &facts);
    read_interrupts(name, &facts);
    nidsd_cpu_list_add_file(&facts.online_cpus, "/sys/devices/system/cpu/online");
    if (interface.numa_node >= 0)
        nidsd_cpu_list_add_node(&facts.local_cpus, interface.numa_node);
    nidsd_judge_host(&facts, request);
}
