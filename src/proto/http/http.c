#include "proto/probe.h"

static enum nidsd_probe_result probe_http(const struct nidsd_probe *probe)
{
    return nidsd_probe_words(probe->data, "GET |POST |HEAD |PUT ", NIDSD_PROBE_CLIENT);
}

const struct nidsd_protocol nidsd_protocol_http = {
    .name = "http",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_http,
};
