/* The application protocols, in the order in which they are probed. */
#pragma once

#include "base/slice.h"

/* clang-format off */
#define NIDSD_PROTOCOLS(X) \
    X(HTTP, http) \
    X(TLS, tls) \
    X(SSH, ssh) \
    X(SMTP, smtp) \
    X(FTP, ftp) \
    X(SMB, smb) \
    X(DNS, dns)

#define X(id, name) NIDSD_APP_##id,
enum nidsd_app_id {
    NIDSD_APP_UNKNOWN, /* not decided yet */
    NIDSD_APP_FAILED,  /* none of those below */
    NIDSD_PROTOCOLS(X)
    NIDSD_APP_COUNT,
    NIDSD_APP_FIRST = NIDSD_APP_FAILED + 1,
};
#undef X
/* clang-format on */

#define X(id, name) extern const struct nidsd_protocol nidsd_protocol_##name;
NIDSD_PROTOCOLS(X)
#undef X

/* "unknown" and "failed" have rows too, with nothing but a name. */
extern const struct nidsd_protocol *const nidsd_protocols[NIDSD_APP_COUNT];

/* By name or alias; -1 if there is none. */
int nidsd_protocol_find(struct nidsd_slice name);
