#include "proto/probe.h"

static enum nidsd_probe_result probe_dns(const struct nidsd_probe *probe)
{
    return probe->tuple->ports[1] == 53 ? NIDSD_PROBE_EITHER : NIDSD_PROBE_NO;
}

const struct nidsd_protocol nidsd_protocol_dns = {
    .name = "dns",
    .transports = NIDSD_OVER_TCP | NIDSD_OVER_UDP,
    .probe = probe_dns,
};
