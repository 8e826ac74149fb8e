/* SSL 2 records, in which old clients also offer later versions. */
#include "proto/tls/tls.h"

enum message_type {
    ERROR,
    CLIENT_HELLO,
    CLIENT_MASTER_KEY,
    CLIENT_FINISHED,
    SERVER_HELLO,
    SERVER_VERIFY,
    SERVER_FINISHED,
    REQUEST_CERTIFICATE,
    CLIENT_CERTIFICATE,
};

/* The bits of a session's "sslv2". */
enum seen {
    SEEN_CLIENT_HELLO = 0x01,
    SEEN_SERVER_HELLO = 0x02,
    SEEN_NEW_SESSION = 0x04,
    SEEN_MASTER_KEY = 0x08,
    SEEN_CLIENT_ENCRYPTING = 0x10,
    SEEN_SERVER_ENCRYPTING = 0x20,
    SEEN_HELLOS = SEEN_CLIENT_HELLO | SEEN_SERVER_HELLO,
    SEEN_BOTH_ENCRYPTING = SEEN_CLIENT_ENCRYPTING | SEEN_SERVER_ENCRYPTING,
};

enum {
    SHORT_HEADER = 0x8000, /* no padding length follows */
    LONG_HEADER_LENGTH_MASK = 0x3fff,
};

static void read_client_hello(struct nidsd_parser *parser, struct nidsd_cursor *body)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    uint16_t offered = nidsd_cursor_be16(body);
    nidsd_cursor_be16(body); /* length of the ciphers */
    size_t session_id_length = nidsd_cursor_be16(body);
    if (body->failed) {
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_SSL_RECORD);
        return;
    }
    if (offered >= NIDSD_SSL_3)
        nidsd_tls_sender(parser)->version = offered;
    session->step = NIDSD_TLS_STEP_CLIENT_HELLO;
    session->sides[NIDSD_TO_SERVER].said_hello = true;
    session->sslv2 |= SEEN_CLIENT_HELLO | (session_id_length ? 0 : SEEN_NEW_SESSION);
    nidsd_tls_reach(parser, NIDSD_TO_SERVER, NIDSD_TLS_CLIENT_HELLO_DONE);
}

static void read_later_message(struct nidsd_parser *parser)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if ((session->sslv2 & SEEN_HELLOS) != SEEN_HELLOS)
        return;
    if (parser->direction == NIDSD_TO_CLIENT)
        session->sslv2 |= SEEN_SERVER_ENCRYPTING;
    else if (session->sslv2 & (SEEN_NEW_SESSION | SEEN_MASTER_KEY))
        session->sslv2 |= SEEN_CLIENT_ENCRYPTING;
    if ((session->sslv2 & SEEN_BOTH_ENCRYPTING) == SEEN_BOTH_ENCRYPTING)
        nidsd_tls_begin_encryption(parser);
}

static void read_message(struct nidsd_parser *parser, struct nidsd_cursor body)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    uint8_t type = nidsd_cursor_u8(&body);
    if (type == ERROR) {
        nidsd_tls_event(parser, NIDSD_TLS_ERROR_MESSAGE_ENCOUNTERED);
    } else if (type == CLIENT_HELLO) {
        read_client_hello(parser, &body);
    } else if (type == SERVER_HELLO) {
        session->step = NIDSD_TLS_STEP_SERVER_HELLO;
        session->sides[NIDSD_TO_CLIENT].said_hello = true;
        session->sslv2 |= SEEN_SERVER_HELLO;
        nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_HELLO);
    } else if (type == CLIENT_MASTER_KEY) {
        session->step = NIDSD_TLS_STEP_CLIENT_KEYS;
        session->sslv2 |= SEEN_MASTER_KEY;
    } else if (type <= CLIENT_CERTIFICATE) {
        read_later_message(parser);
    }
}

size_t nidsd_tls_read_sslv2(struct nidsd_parser *parser, struct nidsd_slice input, uint64_t offset)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(input);
    size_t length = nidsd_cursor_be16(&cursor);
    if (length & SHORT_HEADER) {
        length -= SHORT_HEADER;
    } else {
        length &= LONG_HEADER_LENGTH_MASK;
        nidsd_cursor_u8(&cursor);
    }
    size_t header_size = input.length - cursor.left;
    nidsd_tls_sender(parser)->version = NIDSD_SSL_2;
    struct nidsd_slice body = nidsd_cursor_take(&cursor, length);
    if (cursor.failed)
        return 0;
    if (length == 0) {
        nidsd_tls_event(parser, NIDSD_TLS_INVALID_SSLV2_HEADER);
        nidsd_tls_fail(parser, NIDSD_TLS_INVALID_SSL_RECORD);
        return 0;
    }
    /* The message's type counts as part of the header. */
    nidsd_frame_mark(parser, NIDSD_TLS_FRAME_SSLV2_HEADER, offset, offset + header_size + 1, NULL);
    nidsd_frame_mark(parser, NIDSD_TLS_FRAME_SSLV2_PDU, offset, offset + header_size + length,
                     NULL);
    read_message(parser, nidsd_cursor_of(body));
    return header_size + length;
}
