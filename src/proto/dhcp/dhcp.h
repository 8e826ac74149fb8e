/* What the parts of the DHCP preprocessor share. A transaction is one message (RFC 2131). */
#pragma once

#include "base/cursor.h"
#include "proto/protocol.h"

enum {
    NIDSD_DHCP_REQUEST = 1,
    NIDSD_DHCP_REPLY = 2,
    NIDSD_DHCP_FIXED_SIZE = 44, /* up to the end of the hardware address */
};

/* RFC 2132. */
enum nidsd_dhcp_option_code {
    NIDSD_DHCP_PAD = 0,
    NIDSD_DHCP_SUBNET_MASK = 1,
    NIDSD_DHCP_ROUTERS = 3,
    NIDSD_DHCP_DNS_SERVERS = 6,
    NIDSD_DHCP_HOSTNAME = 12,
    NIDSD_DHCP_DOMAIN = 15,
    NIDSD_DHCP_REQUESTED_ADDRESS = 50,
    NIDSD_DHCP_LEASE_TIME = 51,
    NIDSD_DHCP_MESSAGE_TYPE = 53,
    NIDSD_DHCP_PARAMETERS = 55,
    NIDSD_DHCP_MESSAGE = 56,
    NIDSD_DHCP_RENEWAL_TIME = 58,
    NIDSD_DHCP_REBINDING_TIME = 59,
    NIDSD_DHCP_VENDOR_CLASS = 60,
    NIDSD_DHCP_CLIENT_ID = 61,
    NIDSD_DHCP_CLIENT_FQDN = 81,
    NIDSD_DHCP_END = 255,
};

struct nidsd_dhcp_option {
    uint8_t code;
    struct nidsd_slice value;
};

struct nidsd_dhcp_tx {
    struct nidsd_tx head;
    uint8_t fixed[NIDSD_DHCP_FIXED_SIZE];
    struct nidsd_bytes options;
};

/* False at the end option, or with the cursor marked if the bytes end before it. */
bool nidsd_dhcp_next_option(struct nidsd_cursor *cursor, struct nidsd_dhcp_option *option);
bool nidsd_dhcp_option_is_malformed(const struct nidsd_dhcp_option *option);
/* The value of the first sound option with this code. */
bool nidsd_dhcp_find_option(const struct nidsd_dhcp_tx *tx, uint8_t code,
                            struct nidsd_cursor *value);

bool nidsd_dhcp_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                         const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_dhcp_log_options(const struct nidsd_settings *settings, const char *prefix,
                             struct nidsd_error *err);
