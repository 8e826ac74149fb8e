/*
 * What the parts of the QUIC preprocessor share. Each packet that names a version is a transaction,
 * until its sender's TLS hello is whole.
 */
#pragma once

#include "proto/protocol.h"
#include "proto/tls/hello.h"

enum {
    NIDSD_QUIC_COMPLETE = 1 /* the only stage after the start */
};

enum nidsd_quic_field {
    NIDSD_QUIC_FIELD_VERSION,
    NIDSD_QUIC_FIELD_SNI,
    NIDSD_QUIC_FIELD_UA,
    NIDSD_QUIC_FIELD_CYU_HASH,
    NIDSD_QUIC_FIELD_CYU_STRING,
    NIDSD_QUIC_FIELD_JA3_HASH,
    NIDSD_QUIC_FIELD_JA3_STRING,
    NIDSD_QUIC_FIELD_JA3S_HASH,
    NIDSD_QUIC_FIELD_JA3S_STRING,
    NIDSD_QUIC_FIELD_JA4_HASH,
    NIDSD_QUIC_FIELD_COUNT,
};

struct nidsd_quic_tx {
    struct nidsd_tx head;
    uint32_t version;
    struct nidsd_bytes message;      /* holds the hello that this packet completed, if any */
    struct nidsd_slice google_hello; /* it is one of these two */
    struct nidsd_tls_hello hello;
};

extern const struct nidsd_field nidsd_quic_fields[NIDSD_QUIC_FIELD_COUNT];

/* A field, whatever the settings say of fingerprints. False if the packet has no such value. */
bool nidsd_quic_value(struct nidsd_parser *parser, const struct nidsd_quic_tx *tx,
                      enum nidsd_quic_field field, struct nidsd_slice *value);
/* The MD5 digest of a fingerprint's text, in hexadecimal. */
bool nidsd_quic_hash(struct nidsd_parser *parser, struct nidsd_slice text,
                     struct nidsd_slice *hash);

bool nidsd_quic_describe(struct nidsd_parser *parser, struct nidsd_tx *head,
                         const struct nidsd_describe *how, struct nidsd_json *json);
