/*
 * What is known of one TLS connection, which is the protocol's state. Its one transaction only
 * carries the stages and the events.
 */
#pragma once

#include "proto/protocol.h"
#include "proto/tls/certificate.h"
#include "proto/tls/fingerprint.h"
#include "proto/tls/progress.h"

enum nidsd_tls_client_stage {
    NIDSD_TLS_CLIENT_IN_PROGRESS,
    NIDSD_TLS_CLIENT_HELLO_DONE,
    NIDSD_TLS_CLIENT_CERT_DONE,
    NIDSD_TLS_CLIENT_HANDSHAKE_DONE,
    NIDSD_TLS_CLIENT_FINISHED,
};

enum nidsd_tls_server_stage {
    NIDSD_TLS_SERVER_IN_PROGRESS,
    NIDSD_TLS_SERVER_HELLO,
    NIDSD_TLS_SERVER_CERT_DONE,
    NIDSD_TLS_SERVER_HELLO_DONE,
    NIDSD_TLS_SERVER_HANDSHAKE_DONE,
    NIDSD_TLS_SERVER_FINISHED,
};

/* The handshake messages that "ssl_state" names. */
enum nidsd_tls_step {
    NIDSD_TLS_STEP_CLIENT_HELLO = 0x01,
    NIDSD_TLS_STEP_SERVER_HELLO = 0x02,
    NIDSD_TLS_STEP_CLIENT_KEYS = 0x04,
    NIDSD_TLS_STEP_SERVER_KEYS = 0x08,
};

/* Where a list's last value was found, so that reading all of them takes one pass. */
struct nidsd_tls_bookmark {
    const uint8_t *list;
    uint32_t index;
    uint32_t offset;
};

/* What one peer has sent. */
struct nidsd_tls_side {
    uint16_t version; /* of its hello; until then, of its last record */
    bool said_hello;
    bool changed_cipher;
    bool ended;

    /* The record that is being read. */
    uint8_t record_type; /* 0 between records */
    uint16_t record_left;

    /* The handshake message that is being read. */
    uint32_t header;
    uint8_t header_length; /* bytes of it so far */
    uint8_t message_type;
    bool keep_message;
    uint32_t message_left;
    struct nidsd_bytes message;

    struct nidsd_bytes hello_bytes;
    struct nidsd_tls_hello hello; /* the first that has its basics */
    bool has_ja3_hash;
    char ja3_hash[NIDSD_JA3_HASH_LENGTH];

    struct nidsd_bytes chain_bytes;
    struct nidsd_slice chain; /* the whole certificates, each after a 24-bit length */
    uint32_t chain_length;
    bool has_leaf; /* the first certificate could be read */
    bool has_sha1;
    uint8_t sha1[NIDSD_SHA1_SIZE];
    struct nidsd_certificate leaf;
};

struct nidsd_tls_session {
    bool encrypted;
    bool early_data;
    bool versions_offered; /* in the extension that TLS 1.3 needs */
    bool resumption_offered;
    bool hides_certificates; /* as TLS 1.3 does */
    bool client_certificate_asked;
    uint8_t step;       /* the last one in the bytes that were parsed last, or 0 */
    uint8_t heartbeats; /* a bit for the direction whose request is not yet answered */
    uint16_t heartbeat_length;
    uint8_t sslv2; /* what has been seen of such a handshake */
    struct nidsd_tls_side sides[2];
    struct nidsd_slice server_name;
    struct nidsd_bytes late_name; /* holds it, if it came in a later hello than the first */
    struct nidsd_tls_bookmark bookmark;
    struct nidsd_tls_progress *progress; /* NULL unless rows are made */
};

static inline struct nidsd_tls_session *nidsd_tls_session(const struct nidsd_parser *parser)
{
    return parser->app->own;
}
