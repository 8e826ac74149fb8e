/* What the report takes from one alert record. */
#pragma once

#include <arpa/inet.h>

#include "base/address.h"
#include "daemon/report/members.h"
#include "daemon/report/moment.h"

enum {
    /* Severities 1 to 3 are the grades 0 to 2, and all others share the last. */
    NIDSD_GRADES = 4,
    NIDSD_MESSAGE_SIZE = 256,
};

struct nidsd_logged_alert {
    json_t *record;
    int64_t time; /* in the report's zone, or NIDSD_NO_TIME */
    uint64_t gid;
    uint64_t sid;
    unsigned grade;
    bool blocked;
};

struct nidsd_host_text {
    char text[INET6_ADDRSTRLEN];
};

/* The logs spell IPv6 out in full, which is too wide for a table. */
static inline struct nidsd_host_text nidsd_host_text(const struct nidsd_address *address)
{
    struct nidsd_host_text host = { "" };
    struct nidsd_address as_v4 = nidsd_address_v4(address->bytes + 12);
    if (nidsd_address_equal(address, &as_v4))
        inet_ntop(AF_INET, address->bytes + 12, host.text, sizeof(host.text));
    else
        inet_ntop(AF_INET6, address->bytes, host.text, sizeof(host.text));
    return host;
}
