/* Which system a host runs, and so which bytes it keeps when segments or fragments overlap. */
#pragma once

#include "base/address.h"
#include "base/ranges.h"

enum nidsd_os_policy {
    NIDSD_OS_BSD,
    NIDSD_OS_BSD_RIGHT,
    NIDSD_OS_OLD_LINUX,
    NIDSD_OS_LINUX,
    NIDSD_OS_OLD_SOLARIS,
    NIDSD_OS_SOLARIS,
    NIDSD_OS_HPUX10,
    NIDSD_OS_HPUX11,
    NIDSD_OS_IRIX,
    NIDSD_OS_MACOS,
    NIDSD_OS_WINDOWS,
    NIDSD_OS_VISTA,
    NIDSD_OS_WINDOWS2K3,
    NIDSD_OS_FIRST,
    NIDSD_OS_LAST,
};

struct nidsd_os_network {
    struct nidsd_range range;
    enum nidsd_os_policy policy;
};

struct nidsd_os_policies {
    NIDSD_VECTOR(struct nidsd_os_network) networks; /* narrowest first */
};

/* Release it even after a failure. */
bool nidsd_os_policies_init(struct nidsd_os_policies *policies,
                            const struct nidsd_settings *settings, struct nidsd_error *err);
void nidsd_os_policies_release(struct nidsd_os_policies *policies);

/* A search through the list: ask when an overlap is found, not for every packet. */
enum nidsd_os_policy nidsd_os_policy_of(const struct nidsd_os_policies *policies,
                                        const struct nidsd_address *receiver);
