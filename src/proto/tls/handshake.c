/* Joins handshake messages across records, and keeps the hellos and the certificates. */
#include "proto/tls/tls.h"
#include "proto/tls/wire.h"

enum {
    HEADER_SIZE = 4,
    LONGEST_KEPT_MESSAGE = 1 << 20,
    LONGEST_KEPT_KEYS = 4096,
};

static bool is_known(uint8_t type)
{
    return type <= NIDSD_TLS_MESSAGE_SERVER_HELLO || type == NIDSD_TLS_MESSAGE_TICKET ||
           (type >= NIDSD_TLS_MESSAGE_CERTIFICATE && type <= NIDSD_TLS_MESSAGE_CLIENT_KEYS) ||
           (type >= NIDSD_TLS_MESSAGE_FINISHED && type <= NIDSD_TLS_MESSAGE_CERTIFICATE_STATUS);
}

/* Has rules look again, if they have passed the stage of what was just learnt. */
static void reach_again(struct nidsd_parser *parser, unsigned stage)
{
    struct nidsd_tx *tx = parser->app->first;
    if (tx && tx->stage[parser->direction] >= stage)
        tx->revised |= 1 << parser->direction;
    nidsd_tls_reach(parser, parser->direction, stage);
}

static void keep_message(struct nidsd_tls_side *side, struct nidsd_bytes *kept)
{
    *kept = side->message;
    side->message = (struct nidsd_bytes){ 0 };
}

static void note_version(struct nidsd_parser *parser, const struct nidsd_tls_hello *hello)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    uint16_t version = hello->legacy_version;
    bool early_draft = version == NIDSD_TLS_1_3 ||
                       (version >= NIDSD_TLS_EARLY_DRAFT && version < NIDSD_TLS_DRAFT_16);
    if (version)
        side->version = early_draft ? NIDSD_TLS_EARLY_DRAFT : version;
    if (hello->supported_version)
        side->version = hello->supported_version;
    session->versions_offered |= !hello->from_server && hello->supported_version;
    bool agreed_on_1_3 = session->versions_offered && hello->supported_version > NIDSD_TLS_1_2;
    if (hello->from_server && (agreed_on_1_3 || nidsd_tls_is_early_draft_hello(hello)))
        session->hides_certificates = true;
}

static void note_server_name(struct nidsd_parser *parser, const struct nidsd_tls_hello *hello,
                             bool kept)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    if (hello->server_name.length == 0)
        return;
    if (hello->second_name || session->server_name.length)
        nidsd_tls_event(parser, NIDSD_TLS_MULTIPLE_SNI_EXTENSIONS);
    if (session->server_name.length)
        return;
    if (kept)
        session->server_name = hello->server_name;
    else if (nidsd_parser_append(parser, &session->late_name, hello->server_name))
        session->server_name = nidsd_bytes_slice(&session->late_name);
}

static void read_hello(struct nidsd_parser *parser, bool from_server)
{
    static const enum nidsd_tls_event events[] = {
        [NIDSD_TLS_HELLO_BAD_LENGTH] = NIDSD_TLS_HANDSHAKE_INVALID_LENGTH,
        [NIDSD_TLS_HELLO_BAD_NAME_TYPE] = NIDSD_TLS_INVALID_SNI_TYPE,
        [NIDSD_TLS_HELLO_BAD_NAME_LENGTH] = NIDSD_TLS_INVALID_SNI_LENGTH,
    };
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    struct nidsd_tls_hello hello;
    nidsd_tls_hello_read(&hello, nidsd_bytes_slice(&side->message), from_server);
    bool first = !side->hello.has_basics;
    if (first) {
        nidsd_bytes_release(parser->pool, &side->hello_bytes);
        side->hello = hello;
        keep_message(side, &side->hello_bytes);
    }
    session->step = from_server ? NIDSD_TLS_STEP_SERVER_HELLO : NIDSD_TLS_STEP_CLIENT_HELLO;
    session->sides[from_server].said_hello = true;
    note_version(parser, &hello);
    if (from_server && session->progress)
        nidsd_tls_note_server_hello(parser, &hello);
    if (parser->direction == NIDSD_TO_SERVER)
        note_server_name(parser, &hello, first);
    if (from_server) {
        struct nidsd_slice offered = session->sides[NIDSD_TO_SERVER].hello.session_id;
        session->resumption_offered |=
            offered.length && nidsd_slice_equal(offered, hello.session_id);
    } else {
        session->resumption_offered |= hello.session_ticket;
        session->early_data |= hello.early_data;
    }
    _Static_assert((int)NIDSD_TLS_CLIENT_HELLO_DONE == NIDSD_TLS_SERVER_HELLO, "one for both");
    if (hello.fault)
        nidsd_tls_event(parser, events[hello.fault]);
    if (hello.has_basics)
        reach_again(parser, NIDSD_TLS_CLIENT_HELLO_DONE);
}

static void read_leaf(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    static const enum nidsd_tls_event events[] = {
        [NIDSD_CERTIFICATE_BAD] = NIDSD_TLS_INVALID_CERTIFICATE,
        [NIDSD_CERTIFICATE_BAD_LENGTH] = NIDSD_TLS_CERTIFICATE_INVALID_LENGTH,
        [NIDSD_CERTIFICATE_BAD_DER] = NIDSD_TLS_CERTIFICATE_INVALID_DER,
        [NIDSD_CERTIFICATE_BAD_VERSION] = NIDSD_TLS_CERTIFICATE_INVALID_VERSION,
        [NIDSD_CERTIFICATE_BAD_SERIAL] = NIDSD_TLS_CERTIFICATE_INVALID_SERIAL,
        [NIDSD_CERTIFICATE_BAD_ALGORITHM] = NIDSD_TLS_CERTIFICATE_INVALID_ALGORITHMIDENTIFIER,
        [NIDSD_CERTIFICATE_BAD_DATE] = NIDSD_TLS_CERTIFICATE_INVALID_DATE,
        [NIDSD_CERTIFICATE_BAD_EXTENSIONS] = NIDSD_TLS_CERTIFICATE_INVALID_EXTENSIONS,
    };
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    enum nidsd_certificate_fault fault = nidsd_certificate_read(&side->leaf, bytes);
    side->has_leaf = fault == NIDSD_CERTIFICATE_SOUND;
    if (fault)
        nidsd_tls_event(parser, events[fault]);
    else if (side->leaf.alt_name_count == NIDSD_MAX_ALT_NAMES)
        nidsd_tls_event(parser, NIDSD_TLS_TOO_MANY_SUBJECT_ALTERNATIVE_NAMES);
}

static void read_chain(struct nidsd_parser *parser, struct nidsd_slice chain)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(chain);
    while (cursor.left) {
        struct nidsd_slice bytes = nidsd_cursor_take(&cursor, nidsd_cursor_be24(&cursor));
        if (cursor.failed) {
            nidsd_tls_event(parser, NIDSD_TLS_INVALID_CERTIFICATE);
            return;
        }
        if (side->chain_length++ == 0)
            read_leaf(parser, bytes);
        side->chain = nidsd_slice_first(chain, chain.length - cursor.left);
    }
}

static void read_certificates(struct nidsd_parser *parser)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_bytes_slice(&side->message));
    struct nidsd_slice chain = nidsd_cursor_take(&cursor, nidsd_cursor_be24(&cursor));
    if (chain.length && side->chain_bytes.length == 0) {
        keep_message(side, &side->chain_bytes);
        read_chain(parser, chain);
    }
    _Static_assert((int)NIDSD_TLS_CLIENT_CERT_DONE == NIDSD_TLS_SERVER_CERT_DONE, "one for both");
    reach_again(parser, NIDSD_TLS_CLIENT_CERT_DONE);
}

static void end_message(struct nidsd_parser *parser)
{
    struct nidsd_tls_session *session = nidsd_tls_session(parser);
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    bool to_client = parser->direction == NIDSD_TO_CLIENT;
    if (session->progress)
        nidsd_tls_note_message(parser, side->message_type, nidsd_bytes_slice(&side->message));
    switch (side->message_type) {
    case NIDSD_TLS_MESSAGE_CLIENT_HELLO:
    case NIDSD_TLS_MESSAGE_SERVER_HELLO:
        if (side->keep_message)
            read_hello(parser, side->message_type == NIDSD_TLS_MESSAGE_SERVER_HELLO);
        break;
    case NIDSD_TLS_MESSAGE_CERTIFICATE:
        read_certificates(parser);
        break;
    case NIDSD_TLS_MESSAGE_SERVER_KEYS:
        session->step = NIDSD_TLS_STEP_SERVER_KEYS;
        break;
    case NIDSD_TLS_MESSAGE_CLIENT_KEYS:
        session->step = NIDSD_TLS_STEP_CLIENT_KEYS;
        break;
    case NIDSD_TLS_MESSAGE_CERTIFICATE_REQUEST:
        if (to_client) {
            session->client_certificate_asked = true;
            session->step = 0;
        }
        break;
    case NIDSD_TLS_MESSAGE_SERVER_HELLO_DONE:
        if (to_client)
            nidsd_tls_reach(parser, NIDSD_TO_CLIENT, NIDSD_TLS_SERVER_HELLO_DONE);
        break;
    default:
        break;
    }
    if (side->message.data)
        nidsd_bytes_release(parser->pool, &side->message);
}

/* False if the header goes on in the next record. */
static bool begin_message(struct nidsd_parser *parser, struct nidsd_cursor *record)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    for (; side->header_length < HEADER_SIZE; side->header_length++) {
        if (record->left == 0)
            return false;
        side->header = side->header << 8 | nidsd_cursor_u8(record);
    }
    side->header_length = 0;
    uint8_t type = side->header >> 24;
    uint32_t length = side->header & 0xffffff;
    bool wanted = type == NIDSD_TLS_MESSAGE_CLIENT_HELLO ||
                  type == NIDSD_TLS_MESSAGE_SERVER_HELLO || type == NIDSD_TLS_MESSAGE_CERTIFICATE;
    bool readable = is_known(type) && !(wanted && length > LONGEST_KEPT_MESSAGE);
    if (!readable && !side->changed_cipher)
        nidsd_tls_event(parser, NIDSD_TLS_INVALID_HANDSHAKE_MESSAGE);
    side->message_type = type;
    side->keep_message = wanted && readable;
    if (type == NIDSD_TLS_MESSAGE_SERVER_KEYS && nidsd_tls_session(parser)->progress)
        side->keep_message = length <= LONGEST_KEPT_KEYS;
    /* What is of no known type may be ciphertext, whose length means nothing. */
    side->message_left = is_known(type) ? length : nidsd_min(length, record->left);
    return true;
}

void nidsd_tls_read_handshake(struct nidsd_parser *parser, struct nidsd_slice body)
{
    struct nidsd_tls_side *side = nidsd_tls_sender(parser);
    struct nidsd_cursor record = nidsd_cursor_of(body);
    while (record.left && (side->message_left || begin_message(parser, &record))) {
        struct nidsd_slice part =
            nidsd_cursor_take(&record, nidsd_min(side->message_left, record.left));
        side->message_left -= part.length;
        if (side->keep_message && !nidsd_parser_append(parser, &side->message, part)) {
            side->keep_message = false;
            nidsd_bytes_release(parser->pool, &side->message);
        }
        if (side->message_left == 0)
            end_message(parser);
    }
}
