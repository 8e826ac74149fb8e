/* The addresses and ports in FTP's commands and replies (RFC 959, RFC 2428). */
#pragma once

#include "base/address.h"
#include "proto/ftp/commands.h"

struct nidsd_ftp_endpoint {
    struct nidsd_address address;
    uint16_t port;
};

/* The argument of PORT or EPRT. False if it is malformed, or the command is another. */
bool nidsd_ftp_active_endpoint(enum nidsd_ftp_kind kind, struct nidsd_slice argument,
                               struct nidsd_ftp_endpoint *endpoint);
/* The text of a 227 reply, or of a 229 reply, which leaves the address as it is. */
bool nidsd_ftp_passive_endpoint(struct nidsd_slice text, bool extended,
                                struct nidsd_ftp_endpoint *endpoint);
/* Only its port; 0 if there is none. */
uint16_t nidsd_ftp_passive_port(struct nidsd_slice text, bool extended);
/* Whether a line of the text is a PORT or EPRT command for another address than its sender's. */
bool nidsd_ftp_has_bounce(struct nidsd_slice text, const struct nidsd_address *sender);
