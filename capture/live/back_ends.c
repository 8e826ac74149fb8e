#include "capture/live/back_ends.h"

#include <linux/capability.h>

#define CAPABILITY(name) (UINT64_C(1) << CAP_##name)

#ifdef NIDSD_HAVE_AF_XDP
#define AF_XDP_OPS (&nidsd_live_af_xdp)
#else
#define AF_XDP_OPS NULL
#endif

#ifdef NIDSD_HAVE_DPDK
#define DPDK_OPS (&nidsd_live_dpdk)
#else
#define DPDK_OPS NULL
#endif

#ifdef NIDSD_HAVE_NFQUEUE
#define NFQUEUE_OPS (&nidsd_live_nfqueue)
#else
#define NFQUEUE_OPS NULL
#endif

const struct nidsd_back_end nidsd_back_ends[] = {
    { "af-packet", &nidsd_live_af_packet, "af-packet", "af-packet.N.ring-size",
      .steers_itself = true, .uses_kernel_names = true, .needs_to_reopen = CAPABILITY(NET_RAW) },
    { "af-xdp", AF_XDP_OPS, "af-xdp", "af-xdp.N.ring-size", .uses_kernel_names = true,
      .needs_to_reopen = CAPABILITY(NET_RAW) | CAPABILITY(NET_ADMIN) | CAPABILITY(BPF) |
                         CAPABILITY(PERFMON) | CAPABILITY(IPC_LOCK) },
    { "dpdk", DPDK_OPS, "dpdk.interfaces", "dpdk.interfaces.N.rx-descriptors",
      .needs_to_reopen = CAPABILITY(NET_RAW) },
    /* The kernel checks the sender of each verdict. */
    { "nfqueue", NFQUEUE_OPS, NULL, "nfq.queue-length", .needs_to_run = CAPABILITY(NET_ADMIN) },
    { "pcap", &nidsd_live_pcap, "pcap", "pcap.N.buffer-size", .steers_itself = true,
      .uses_kernel_names = true, .needs_to_reopen = CAPABILITY(NET_RAW) },
    { NULL },
};

const struct nidsd_back_end *nidsd_back_end_find(const char *name)
{
    for (const struct nidsd_back_end *back_end = nidsd_back_ends; back_end->name; back_end++) {
        if (strcmp(back_end->name, name) == 0)
            return back_end;
    }
    return NULL;
}
