/* What the parts of the TLS preprocessor share. */
#pragma once

#include "proto/frame.h"
#include "proto/tls/session.h"

/* clang-format off */
#define NIDSD_TLS_EVENTS(X) \
    X(INVALID_SSLV2_HEADER) \
    X(INVALID_TLS_HEADER) \
    X(INVALID_RECORD_VERSION) \
    X(INVALID_RECORD_TYPE) \
    X(INVALID_RECORD_LENGTH) \
    X(INVALID_HANDSHAKE_MESSAGE) \
    X(HEARTBEAT_MESSAGE) \
    X(INVALID_HEARTBEAT_MESSAGE) \
    X(OVERFLOW_HEARTBEAT_MESSAGE) \
    X(DATALEAK_HEARTBEAT_MISMATCH) \
    X(HANDSHAKE_INVALID_LENGTH) \
    X(MULTIPLE_SNI_EXTENSIONS) \
    X(INVALID_SNI_TYPE) \
    X(INVALID_SNI_LENGTH) \
    X(TOO_MANY_RECORDS_IN_PACKET) \
    X(INVALID_ALERT_MESSAGE) \
    X(INVALID_CERTIFICATE) \
    X(CERTIFICATE_INVALID_LENGTH) \
    X(CERTIFICATE_INVALID_VERSION) \
    X(CERTIFICATE_INVALID_SERIAL) \
    X(CERTIFICATE_INVALID_ALGORITHMIDENTIFIER) \
    X(CERTIFICATE_INVALID_X509NAME) \
    X(CERTIFICATE_INVALID_DATE) \
    X(CERTIFICATE_INVALID_EXTENSIONS) \
    X(CERTIFICATE_INVALID_DER) \
    X(CERTIFICATE_INVALID_SUBJECT) \
    X(CERTIFICATE_INVALID_ISSUER) \
    X(CERTIFICATE_INVALID_VALIDITY) \
    X(ERROR_MESSAGE_ENCOUNTERED) \
    X(INVALID_SSL_RECORD) \
    X(TOO_MANY_SUBJECT_ALTERNATIVE_NAMES)
/* clang-format on */

#define X(id) NIDSD_TLS_##id,
enum nidsd_tls_event {
    NIDSD_TLS_EVENTS(X) NIDSD_TLS_EVENT_COUNT
};
#undef X

enum nidsd_tls_frame {
    NIDSD_TLS_FRAME_PDU,
    NIDSD_TLS_FRAME_HEADER,
    NIDSD_TLS_FRAME_DATA,
    NIDSD_TLS_FRAME_ALERT,
    NIDSD_TLS_FRAME_HEARTBEAT,
    NIDSD_TLS_FRAME_SSLV2_HEADER,
    NIDSD_TLS_FRAME_SSLV2_PDU,
};

enum nidsd_tls_field {
    NIDSD_TLS_FIELD_JA3_HASH,
    NIDSD_TLS_FIELD_JA3_STRING,
    NIDSD_TLS_FIELD_JA3S_HASH,
    NIDSD_TLS_FIELD_JA3S_STRING,
    NIDSD_TLS_FIELD_JA4_HASH,
    NIDSD_TLS_FIELD_SNI,
    NIDSD_TLS_FIELD_ALPN,
    NIDSD_TLS_FIELD_RANDOM,
    NIDSD_TLS_FIELD_RANDOM_TIME,
    NIDSD_TLS_FIELD_RANDOM_BYTES,
    NIDSD_TLS_FIELD_CERTS,
    NIDSD_TLS_FIELD_CHAIN_LENGTH,
    NIDSD_TLS_FIELD_SUBJECT,
    NIDSD_TLS_FIELD_ISSUER,
    NIDSD_TLS_FIELD_SERIAL,
    NIDSD_TLS_FIELD_FINGERPRINT,
    NIDSD_TLS_FIELD_ALT_NAME,
    NIDSD_TLS_FIELD_COUNT,
};

extern const struct nidsd_field nidsd_tls_fields[NIDSD_TLS_FIELD_COUNT];

static inline struct nidsd_tls_side *nidsd_tls_sender(const struct nidsd_parser *parser)
{
    return &nidsd_tls_session(parser)->sides[parser->direction];
}

/* Records may go on after the engine has freed the transaction; these then do nothing. */

static inline void nidsd_tls_event(struct nidsd_parser *parser, enum nidsd_tls_event event)
{
    if (parser->app->first)
        nidsd_tx_event_both_ways(parser, parser->app->first, event);
}

static inline void nidsd_tls_reach(struct nidsd_parser *parser, enum nidsd_direction direction,
                                   unsigned stage)
{
    struct nidsd_tx *tx = parser->app->first;
    if (tx && tx->stage[direction] < stage)
        tx->stage[direction] = stage;
}

/* Ends the parsing of the connection. */
static inline void nidsd_tls_fail(struct nidsd_parser *parser, enum nidsd_tls_event event)
{
    nidsd_tls_event(parser, event);
    parser->requests |= NIDSD_PARSER_FAILED;
}

static inline bool nidsd_tls_failed(const struct nidsd_parser *parser)
{
    return parser->requests & NIDSD_PARSER_FAILED;
}

/* Both take the bytes at this stream offset, and return how many they consumed; 0 to wait. */
size_t nidsd_tls_read_record(struct nidsd_parser *parser, struct nidsd_slice input,
                             uint64_t offset);
size_t nidsd_tls_read_sslv2(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset);
/* Takes the body of a handshake record. */
void nidsd_tls_read_handshake(struct nidsd_parser *parser, struct nidsd_slice body);
/* Does what the "encryption-handling" setting asks. */
void nidsd_tls_begin_encryption(struct nidsd_parser *parser);

/* A field of the session, whatever the stage. False if it has no such value. */
bool nidsd_tls_value(struct nidsd_parser *parser, enum nidsd_tls_field field,
                     enum nidsd_direction direction, uint32_t index, struct nidsd_slice *value);

bool nidsd_tls_describe(struct nidsd_parser *parser, struct nidsd_tx *tx,
                        const struct nidsd_describe *how, struct nidsd_json *json);
void *nidsd_tls_log_options(const struct nidsd_settings *settings, const char *prefix,
                            struct nidsd_error *err);
