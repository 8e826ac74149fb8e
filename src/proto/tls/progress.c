#include "proto/tls/progress.h"

#include "proto/tls/names.h"
#include "proto/tls/tls.h"
#include "proto/tls/wire.h"

enum {
    NAMED_CURVE = 3,
};

static void add_letter(struct nidsd_parser *parser, char capital)
{
    struct nidsd_tls_progress *progress = nidsd_tls_session(parser)->progress;
    if (progress->history_length < NIDSD_TLS_LONGEST_HISTORY && !nidsd_tls_is_established(progress))
        progress->history[progress->history_length++] =
            (char)(parser->direction == NIDSD_TO_SERVER ? capital : nidsd_lower(capital));
}

/* A change of cipher means nothing in TLS 1.3, where all that is encrypted passes for data. */
static bool is_encrypted(const struct nidsd_parser *parser, uint8_t type)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if (!session->sides[NIDSD_TO_CLIENT].said_hello)
        return false;
    if (session->hides_certificates)
        return type == NIDSD_TLS_RECORD_DATA;
    return nidsd_tls_sender(parser)->changed_cipher;
}

void nidsd_tls_note_record(struct nidsd_parser *parser, uint8_t type, struct nidsd_slice body)
{
    struct nidsd_tls_progress *progress = nidsd_tls_session(parser)->progress;
    if (is_encrypted(parser, type)) {
        progress->encrypting |= 1 << parser->direction;
    } else if (type == NIDSD_TLS_RECORD_CHANGE_CIPHER) {
        add_letter(parser, 'I');
    } else if (type == NIDSD_TLS_RECORD_HEARTBEAT) {
        add_letter(parser, 'B');
    } else if (type == NIDSD_TLS_RECORD_ALERT && body.length == 2) {
        add_letter(parser, 'L');
        progress->has_alert = true;
        progress->alert = body.data[1];
    }
}

static void note_key_exchange(struct nidsd_tls_session *session, struct nidsd_slice body)
{
    struct nidsd_cursor ciphers = nidsd_cursor_of(session->sides[NIDSD_TO_CLIENT].hello.ciphers);
    const char *cipher = nidsd_tls_cipher_name(nidsd_cursor_be16(&ciphers));
    struct nidsd_cursor parameters = nidsd_cursor_of(body);
    if (cipher && nidsd_slice_starts(nidsd_slice_text(cipher), "TLS_ECDH") &&
        nidsd_cursor_u8(&parameters) == NAMED_CURVE)
        session->progress->group = nidsd_cursor_be16(&parameters);
}

void nidsd_tls_note_message(struct nidsd_parser *parser, uint8_t type, struct nidsd_slice body)
{
    static const char letters[] = {
        [0] = 'H',  [1] = 'C',  [3] = 'V',  [4] = 'T',  [5] = 'E',  [6] = 'J',
        [8] = 'O',  [11] = 'X', [12] = 'K', [13] = 'R', [14] = 'N', [15] = 'Y',
        [16] = 'G', [20] = 'F', [21] = 'W', [22] = 'U', [23] = 'A', [24] = 'P',
    };
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if (type == NIDSD_TLS_MESSAGE_SERVER_HELLO)
        return;
    add_letter(parser, (char)(type < sizeof(letters) && letters[type] ? letters[type] : 'Z'));
    session->progress->client_sent_keys |= type == NIDSD_TLS_MESSAGE_CLIENT_KEYS;
    if (type == NIDSD_TLS_MESSAGE_SERVER_KEYS)
        note_key_exchange(session, body);
}

void nidsd_tls_note_server_hello(struct nidsd_parser *parser, const struct nidsd_tls_hello *hello)
{
    struct nidsd_tls_progress *progress = nidsd_tls_session(parser)->progress;
    add_letter(parser, nidsd_tls_asks_for_retry(hello) ? 'J' : 'S');
    progress->group = hello->chosen_group;
    progress->key_was_pre_shared = hello->pre_shared_key;
}

/* A ticket is still in the clear, and so are the hellos that follow a request to retry. */
void nidsd_tls_note_late_handshake(struct nidsd_parser *parser, struct nidsd_slice record)
{
    if (is_encrypted(parser, NIDSD_TLS_RECORD_HANDSHAKE))
        return;
    struct nidsd_cursor cursor = nidsd_cursor_of(record);
    uint8_t type = nidsd_cursor_u8(&cursor);
    struct nidsd_slice body = nidsd_cursor_take(&cursor, nidsd_cursor_be24(&cursor));
    if (cursor.failed)
        return;
    if (type == NIDSD_TLS_MESSAGE_CLIENT_HELLO || type == NIDSD_TLS_MESSAGE_TICKET) {
        nidsd_tls_note_message(parser, type, body);
    } else if (type == NIDSD_TLS_MESSAGE_SERVER_HELLO) {
        struct nidsd_tls_hello hello;
        nidsd_tls_hello_read(&hello, body, true);
        nidsd_tls_note_server_hello(parser, &hello);
    }
}
