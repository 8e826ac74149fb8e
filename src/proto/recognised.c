/* Protocols that are recognised but not parsed, so that rules such as "alert ftp" find them. */
#include "proto/probe.h"

static enum nidsd_probe_result probe_ftp(const struct nidsd_probe *probe)
{
    if (probe->tuple->ports[1] == 110) /* POP3 opens with the same commands */
        return NIDSD_PROBE_NO;
    if (probe->tuple->ports[1] == 21 && nidsd_slice_starts(probe->data, "220"))
        return NIDSD_PROBE_SERVER;
    if (nidsd_slice_starts(probe->data, "220 ("))
        return NIDSD_PROBE_SERVER;
    return nidsd_probe_words(probe->data, "USER |PASS |PORT |FEAT", NIDSD_PROBE_CLIENT);
}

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

const struct nidsd_protocol nidsd_protocol_ftp = {
    .name = "ftp",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_ftp,
};

const struct nidsd_protocol nidsd_protocol_smb = {
    .name = "smb",
    .transports = NIDSD_OVER_TCP,
    .probe = probe_smb,
};
