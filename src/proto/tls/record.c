/* The record layer of SSL 3 and TLS, with alerts and heartbeats. */
#include "proto/tls/tls.h"
#include "proto/tls/wire.h"

enum {
    HEADER_SIZE = 5,
    LONGEST_RECORD = 16384 + 1024,

    PLAIN_ALERT_SIZE = 2,
    ALERT_FATAL = 2,
    HEARTBEAT_REQUEST = 1,
    HEARTBEAT_RESPONSE = 2,
    HEARTBEAT_PADDING = 16,
};

static bool cipher_changed(const struct nidsd_tls_session *session)
{
    return session->sides[0].changed_cipher || session->sides[1].changed_cipher;
}

static void read_alert(struct nidsd_parser *parser, struct nidsd_slice body)
{
    if (body.length < PLAIN_ALERT_SIZE) {
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_ALERT_MESSAGE);
    } else if (body.length == PLAIN_ALERT_SIZE && body.data[0] == ALERT_FATAL) {
        nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_FINISHED);
        nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_FINISHED);
    }
}

/* Heartbleed shows as a request that claims more than it has, or as an answer that is longer. */
static void read_heartbeat(struct nidsd_parser *parser, struct nidsd_slice body)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    bool encrypted = cipher_changed(session);
    struct nidsd_cursor cursor = nidsd_cursor_of(body);
    uint8_t type = nidsd_cursor_u8(&cursor);
    size_t claimed = nidsd_cursor_be16(&cursor);
    if (cursor.failed)
        return;
    bool known = encrypted || type == HEARTBEAT_REQUEST || type == HEARTBEAT_RESPONSE;
    if (!known || (session->heartbeats >> parser->direction & 1)) {
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_HEARTBEAT_MESSAGE);
        return;
    }
    if (session->heartbeats) {
        if (session->heartbeat_length && body.length > session->heartbeat_length)
            nidsd_tls_fail(parser, NIDSD_TLS_DATALEAK_HEARTBEAT_MISMATCH);
        session->heartbeats = 0;
        return;
    }
    session->heartbeats = 1 << parser->direction;
    session->heartbeat_length = encrypted ? body.length : 0;
    if (!encrypted && claimed > cursor.left)
        nidsd_tls_fail(parser, NIDSD_TLS_OVERFLOW_HEARTBEAT_MESSAGE);
    else if (!encrypted && claimed + HEARTBEAT_PADDING > cursor.left)
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_HEARTBEAT_MESSAGE);
}

/* TLS 1.3 sends a change of cipher that means nothing, perhaps before the server's hello. */
static bool handshake_is_encrypted(const struct nidsd_tls_session *session)
{
    const struct nidsd_tls_side *client = &session->sides[NIDSD_TO_SERVER];
    bool awaits_hello = client->said_hello && client->version > NIDSD_TLS_1_2 &&
                        !session->sides[NIDSD_TO_CLIENT].said_hello;
    return cipher_changed(session) && !awaits_hello;
}

static void read_application_data(struct nidsd_parser *parser)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if (session->early_data && !session->sides[NIDSD_TO_CLIENT].said_hello)
        return;
    if (parser->direction == NIDSD_TO_SERVER)
        nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_HANDSHAKE_DONE);
    else
        nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_HANDSHAKE_DONE);
    nidsd_tls_begin_encryption(parser);
}

static size_t read_body(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    if (input.length < side->record_left && side->record_type != NIDSD_TLS_RECORD_DATA)
        return 0;
    struct nidsd_slice body = nidsd_slice_first(input, side->record_left);
    if (nidsd_tls_session(parser)->progress)
        nidsd_tls_note_record(parser, side->record_type, body);
    switch (side->record_type) {
    case NIDSD_TLS_RECORD_CHANGE_CIPHER:
        side->changed_cipher = true;
        if (parser->direction == NIDSD_TO_SERVER)
            nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_HANDSHAKE_DONE);
        break;
    case NIDSD_TLS_RECORD_ALERT:
        nidsd_frame_mark(parser, NIDSD_TLS_FRAME_ALERT, offset, offset + body.length, NULL);
        read_alert(parser, body);
        break;
    case NIDSD_TLS_RECORD_HANDSHAKE:
        if (!handshake_is_encrypted(nidsd_tls_session(parser)))
            nidsd_tls_read_handshake(parser, body);
        else if (nidsd_tls_session(parser)->progress)
            nidsd_tls_note_late_handshake(parser, body);
        break;
    case NIDSD_TLS_RECORD_HEARTBEAT:
        nidsd_frame_mark(parser, NIDSD_TLS_FRAME_HEARTBEAT, offset, offset + body.length, NULL);
        read_heartbeat(parser, body);
        break;
    default:
        read_application_data(parser);
        break;
    }
    side->record_left -= body.length;
    if (side->record_left == 0) {
        side->record_type = 0;
        parser->requests |= NIDSD_PARSER_MESSAGE_END;
    }
    return body.length;
}

static void mark_frames(struct nidsd_parser *parser, uint64_t offset, size_t length)
{
    uint64_t end = offset + HEADER_SIZE + length;
    nidsd_frame_mark(parser, NIDSD_TLS_FRAME_PDU, offset, end, NULL);
    nidsd_frame_mark(parser, NIDSD_TLS_FRAME_HEADER, offset, offset + HEADER_SIZE, NULL);
    nidsd_frame_mark(parser, NIDSD_TLS_FRAME_DATA, offset + HEADER_SIZE, end, NULL);
}

static size_t read_header(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    uint8_t type = nidsd_cursor_u8(&cursor);
    uint16_t version = nidsd_cursor_be16(&cursor);
    uint16_t length = nidsd_cursor_be16(&cursor);
    if (cursor.failed)
        return 0;
    bool known = type >= NIDSD_TLS_RECORD_CHANGE_CIPHER && type <= NIDSD_TLS_RECORD_HEARTBEAT;
    if (!known && (side->version == NIDSD_TLS_1_0 || side->version == NIDSD_TLS_1_1)) {
        /* These versions tell a peer to ignore what it does not know. */
        nidsd_tls_event(parser, NIDSD_TLS_INVALID_RECORD_TYPE);
        return input.length;
    }
    if (!side->said_hello || side->version == 0 || side->version == NIDSD_SSL_2)
        side->version = version;
    if (!known)
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_RECORD_TYPE);
    else if (length && !nidsd_tls_version_known(side->version))
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_RECORD_VERSION);
    else if (length == 0 || length > LONGEST_RECORD)
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_RECORD_LENGTH);
    else if (parser->wanted.frames)
        mark_frames(parser, offset, length);
    side->record_type = type;
    side->record_left = length;
    return HEADER_SIZE;
}

size_t nidsd_tls_read_record(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    if (nidsd_tls_sender(parser)->record_type)
        return read_body(parser, input, offset);
    return read_header(parser, input, offset);
}
