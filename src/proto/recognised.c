/* Protocols that are recognised but not parsed, so that rules such as "alert smb" find them. */
#include "proto/probe.h"

static enum nidsd_probe_result probe_smb(const struct nidsd_probe *probe)
{
    enum {
        NETBIOS_HEADER = 4,
        SESSION_REQUEST = 0x81
    };
    uint8_t type = probe->data.data[0];
    if (type == SESSION_REQUEST && probe->tuple->ports[1] == 139)
        return NIDSD_PROBE_CLIENT;
    if (type != 0)
        return NIDSD_PROBE_NO;
    return nidsd_probe_words(nidsd_slice_after(probe->data, NETBIOS_HEADER),
                             "\xffSMB|\xfeSMB|\xfdSMB", NIDSD_PROBE_EITHER);
}

const struct nidsd_protocol nidsd_protocol_smb = {
    .name = "smb",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_smb,
};
