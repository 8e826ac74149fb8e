/* The messages that a client and a Kerberos KDC exchange (RFC 4120, 5.4 and 5.9). */
#pragma once

#include "proto/kerberos/ticket.h"

enum nidsd_kerberos_type {
    NIDSD_KERBEROS_AS_REQ = 10,
    NIDSD_KERBEROS_AS_REP,
    NIDSD_KERBEROS_TGS_REQ,
    NIDSD_KERBEROS_TGS_REP,
    NIDSD_KERBEROS_AP_REQ,
    NIDSD_KERBEROS_AP_REP,
    NIDSD_KERBEROS_ERROR = 30,
};

enum nidsd_kerberos_text {
    NIDSD_KERBEROS_CLIENT,
    NIDSD_KERBEROS_SERVICE,
    NIDSD_KERBEROS_REALM,
    NIDSD_KERBEROS_ERROR_TEXT, /* these two are details */
    NIDSD_KERBEROS_SIGNER,     /* the subject of a certificate, encoded */
    NIDSD_KERBEROS_TEXT_COUNT,
};

/* What a request asks for. */
struct nidsd_kerberos_terms {
    int64_t from; /* seconds since 1970, or negative if it names none */
    int64_t till;
    uint32_t options; /* the first is the highest bit */
};

struct nidsd_kerberos_message {
    /* A name is the encoded list of its parts. Each has NULL for data if the message lacks it. */
    struct nidsd_slice texts[NIDSD_KERBEROS_TEXT_COUNT];
    struct nidsd_kerberos_terms terms; /* a detail */
    int32_t error_code;
    int32_t encryption; /* these two are of a reply */
    int32_t ticket_encryption;
    uint8_t type;
};

static inline bool nidsd_kerberos_is_reply(const struct nidsd_kerberos_message *message)
{
    return message->type == NIDSD_KERBEROS_AS_REP || message->type == NIDSD_KERBEROS_TGS_REP;
}

/* The type that a message's first byte gives, or 0 if no message starts so. */
uint8_t nidsd_kerberos_type_of(uint8_t tag);
/*
 * False if it is malformed, which its details never make it. Of the types that a KDC does not use,
 * only the type is read.
 */
bool nidsd_kerberos_read_message(struct nidsd_slice wire, bool with_details,
                                 struct nidsd_kerberos_message *message);
/* Of the first certificate in a message's PA-DATA; empty if there is none. */
struct nidsd_slice nidsd_kerberos_signer(const struct nidsd_der *preauthentication);

/* These give NULL for a number that has no name. */
const char *nidsd_kerberos_type_name(uint8_t type);
const char *nidsd_kerberos_error_name(int32_t code);
const char *nidsd_kerberos_cipher_name(int32_t cipher);
bool nidsd_kerberos_cipher_named(struct nidsd_slice name, int32_t *cipher);
bool nidsd_kerberos_cipher_is_weak(int32_t cipher);
