#include "proto/probe.h"

static enum nidsd_probe_result probe_tls(const struct nidsd_probe *probe)
{
    return nidsd_probe_words(probe->data, "\x16\x03", NIDSD_PROBE_EITHER);
}

const struct nidsd_protocol nidsd_protocol_tls = {
    .name = "tls",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_tls,
};
