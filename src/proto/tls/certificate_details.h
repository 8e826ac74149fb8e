/* What Zeek's rows tell of a certificate beyond what rules test, in OpenSSL's words. */
#pragma once

#include "base/pool.h"
#include "proto/tls/certificate.h"

enum {
    NIDSD_OID_TEXT_SIZE = 80
};

/* A text that is not known is empty, and such a number 0. */
struct nidsd_certificate_details {
    uint64_t version;
    char signature_algorithm[NIDSD_OID_TEXT_SIZE];
    char key_algorithm[NIDSD_OID_TEXT_SIZE];
    char curve[NIDSD_OID_TEXT_SIZE];
    const char *key_type; /* "rsa", "dsa", "ecdsa", or NULL */
    uint64_t key_bits;
    uint64_t exponent;
    bool has_constraints;
    bool is_authority;
    bool has_path_length;
    uint64_t path_length;
};

/* Of a certificate that was read without a fault. */
void nidsd_certificate_read_details(const struct nidsd_certificate *certificate,
                                    struct nidsd_certificate_details *details);

/* Appends a subject or an issuer as RFC 2253 has it: "CN=example.com,O=Example,C=US". */
bool nidsd_certificate_append_name(struct nidsd_pool *pool, struct nidsd_bytes *text,
                                   struct nidsd_slice name);
/* The same, always by OpenSSL, which takes many times as long. */
bool nidsd_certificate_append_any_name(struct nidsd_pool *pool, struct nidsd_bytes *text,
                                       struct nidsd_slice name);

/* Whether its DNS names, or if it has none its common name, cover the host. */
bool nidsd_certificate_is_for(const struct nidsd_certificate *certificate, struct nidsd_slice host);
