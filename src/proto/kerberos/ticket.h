/* Kerberos's names and tickets (RFC 4120), wherever they travel. Slices point into the input. */
#pragma once

#include "base/der.h"

/* A principal's name, such as "cifs" and "files.example.org". Reading it uses it up. */
struct nidsd_kerberos_name {
    struct nidsd_cursor parts;
};

struct nidsd_kerberos_ticket {
    struct nidsd_slice realm;
    struct nidsd_kerberos_name service;
    int32_t encryption;
};

static inline bool nidsd_kerberos_name_next(struct nidsd_kerberos_name *name,
                                            struct nidsd_slice *part)
{
    return nidsd_der_take(&name->parts, NIDSD_DER_GENERAL_STRING, part);
}

/* These two take the element that an explicit tag wraps. */
bool nidsd_kerberos_read_name(const struct nidsd_der *element, struct nidsd_kerberos_name *name);
bool nidsd_kerberos_read_ticket(const struct nidsd_der *element,
                                struct nidsd_kerberos_ticket *ticket);
/* The cipher that an EncryptedData names. */
bool nidsd_kerberos_read_encryption(const struct nidsd_der *element, int32_t *encryption);

/* The ticket of an AP-REQ, which may be bare or in a GSS-API token, as SPNEGO's mechToken is. */
bool nidsd_kerberos_ticket_of_request(struct nidsd_slice request,
                                      struct nidsd_kerberos_ticket *ticket);
