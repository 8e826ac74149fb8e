/* ssl rows: a handshake of TLS, over TCP or in QUIC. */
#include "proto/quic/quic.h"
#include "proto/tls/certificate_details.h"
#include "proto/tls/names.h"
#include "proto/tls/session.h"
#include "rows/maker.h"
#include "rows/makers/tls/certificates.h"
#include "rows/phrase.h"

enum column {
    VERSION = NIDSD_COMMON_COLUMN_COUNT,
    CIPHER,
    CURVE,
    SERVER_NAME,
    RESUMED,
    LAST_ALERT,
    NEXT_PROTOCOL,
    ESTABLISHED,
    SSL_HISTORY,
    CERT_CHAIN_FPS,
    CLIENT_CERT_CHAIN_FPS,
    SNI_MATCHES_CERT,
    /* Only scripts have the rest, which are about the server's own certificate. */
    SUBJECT,
    ISSUER,
    NOT_VALID_BEFORE,
    NOT_VALID_AFTER,
    SELF_SIGNED,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [VERSION] = { "version", NIDSD_CELL_STRING },
    [CIPHER] = { "cipher", NIDSD_CELL_STRING },
    [CURVE] = { "curve", NIDSD_CELL_STRING },
    [SERVER_NAME] = { "server_name", NIDSD_CELL_STRING },
    [RESUMED] = { "resumed", NIDSD_CELL_BOOL },
    [LAST_ALERT] = { "last_alert", NIDSD_CELL_STRING },
    [NEXT_PROTOCOL] = { "next_protocol", NIDSD_CELL_STRING },
    [ESTABLISHED] = { "established", NIDSD_CELL_BOOL },
    [SSL_HISTORY] = { "ssl_history", NIDSD_CELL_STRING },
    [CERT_CHAIN_FPS] = { "cert_chain_fps", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [CLIENT_CERT_CHAIN_FPS] = { "client_cert_chain_fps", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [SNI_MATCHES_CERT] = { "sni_matches_cert", NIDSD_CELL_BOOL },
    [SUBJECT] = { "subject", NIDSD_CELL_STRING },
    [ISSUER] = { "issuer", NIDSD_CELL_STRING },
    [NOT_VALID_BEFORE] = { "not_valid_before", NIDSD_CELL_TIME },
    [NOT_VALID_AFTER] = { "not_valid_after", NIDSD_CELL_TIME },
    [SELF_SIGNED] = { "self_signed", NIDSD_CELL_BOOL },
};

/* A QUIC client's hello, until the server's comes. */
struct offer {
    uint64_t time_ns;
    struct nidsd_bytes server_name;
};

static struct nidsd_slice version_text(uint16_t version, struct nidsd_arena *scratch)
{
    static const char *const releases[] = { "SSLv3", "TLSv10", "TLSv11", "TLSv12", "TLSv13" };
    if (version >= NIDSD_SSL_3 && version <= NIDSD_TLS_1_3)
        return nidsd_slice_text(releases[version - NIDSD_SSL_3]);
    if (version >> 8 == NIDSD_TLS_EARLY_DRAFT >> 8)
        return nidsd_name_or_number(NULL, "TLSv13-draft", version & 0xff, scratch);
    return nidsd_name_or_number(NULL, "unknown-", version, scratch);
}

static void set_choices(struct nidsd_row *row, const struct nidsd_tls_hello *hello, uint16_t group,
                        struct nidsd_arena *scratch)
{
    uint16_t version = hello->supported_version ? hello->supported_version : hello->legacy_version;
    struct nidsd_cursor list = nidsd_cursor_of(hello->ciphers);
    uint16_t cipher = nidsd_cursor_be16(&list);
    nidsd_row_bytes(row, VERSION, version_text(version, scratch));
    nidsd_row_bytes(
        row, CIPHER,
        nidsd_name_or_number(nidsd_tls_cipher_name(cipher), "unknown-", cipher, scratch));
    if (group)
        nidsd_row_bytes(
            row, CURVE,
            nidsd_name_or_number(nidsd_tls_group_name(group), "unknown-", group, scratch));
    struct nidsd_slice protocol;
    list = nidsd_cursor_of(hello->protocols);
    if (nidsd_tls_next_protocol(&list, &protocol))
        nidsd_row_bytes(row, NEXT_PROTOCOL, protocol);
}

static bool was_resumed(const struct nidsd_tls_session *session)
{
    const struct nidsd_tls_side *client = &session->sides[NIDSD_TO_SERVER];
    const struct nidsd_tls_side *server = &session->sides[NIDSD_TO_CLIENT];
    if (session->hides_certificates)
        return session->progress->key_was_pre_shared;
    if (client->hello.session_id.length &&
        nidsd_slice_equal(client->hello.session_id, server->hello.session_id))
        return true;
    return client->hello.has_ticket && client->changed_cipher && server->said_hello &&
           !session->progress->client_sent_keys;
}

static void set_leaf(struct nidsd_row *row, const struct nidsd_certificate *leaf,
                     const struct nidsd_certificate_facts *facts)
{
    nidsd_row_bytes(row, SUBJECT, facts->subject);
    nidsd_row_bytes(row, ISSUER, facts->issuer);
    nidsd_row_time(row, NOT_VALID_BEFORE, nidsd_certificate_time_ns(leaf->not_before));
    nidsd_row_time(row, NOT_VALID_AFTER, nidsd_certificate_time_ns(leaf->not_after));
    nidsd_row_bool(row, SELF_SIGNED, nidsd_slice_equal(leaf->subject, leaf->issuer));
}

static void set_chain(struct nidsd_making *making, struct nidsd_row *row,
                      enum nidsd_direction direction, struct nidsd_cell *cells)
{
    const struct nidsd_tls_side *side = &nidsd_tls_session(making->parser)->sides[direction];
    bool is_server = direction == NIDSD_TO_CLIENT;
    struct nidsd_cursor chain = nidsd_cursor_of(side->chain);
    size_t count = 0;
    for (size_t i = 0; chain.left && i < NIDSD_MAX_CHAIN_IN_ROWS; i++) {
        struct nidsd_slice bytes = nidsd_cursor_take(&chain, nidsd_cursor_be24(&chain));
        struct nidsd_certificate_facts facts;
        if (!nidsd_certificate_facts(making->rows, bytes, &facts))
            continue;
        cells[count++].text = facts.fingerprint;
        if (i == 0 && is_server && side->has_leaf)
            set_leaf(row, &side->leaf, &facts);
    }
    nidsd_row_list(row, is_server ? CERT_CHAIN_FPS : CLIENT_CERT_CHAIN_FPS, cells, count);
}

static void emit_handshake(struct nidsd_making *making, struct nidsd_tx *tx)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(making->parser);
    const struct nidsd_tls_side *client = &session->sides[NIDSD_TO_SERVER];
    const struct nidsd_tls_side *server = &session->sides[NIDSD_TO_CLIENT];
    struct nidsd_tls_progress *progress = session->progress;
    struct nidsd_arena *scratch = making->rows->scratch;
    if (!progress || progress->reported ||
        !(client->said_hello || server->said_hello || progress->has_alert))
        return;
    progress->reported = true;

    struct nidsd_row row;
    struct nidsd_cell chains[2][NIDSD_MAX_CHAIN_IN_ROWS];
    nidsd_row_begin(making, &row, tx->started_ns);
    if (server->hello.has_basics)
        set_choices(&row, &server->hello, progress->group, scratch);
    else if (server->said_hello && server->version == NIDSD_SSL_2)
        nidsd_row_text(&row, VERSION, "SSLv2");
    nidsd_row_bytes_if_any(&row, SERVER_NAME, session->server_name);
    nidsd_row_bool(&row, RESUMED, was_resumed(session));
    if (progress->has_alert)
        nidsd_row_bytes(&row, LAST_ALERT,
                        nidsd_name_or_number(nidsd_tls_alert_name(progress->alert), "unknown-",
                                             progress->alert, scratch));
    nidsd_row_bool(&row, ESTABLISHED, nidsd_tls_is_established(progress));
    nidsd_row_bytes(&row, SSL_HISTORY, nidsd_slice_of(progress->history, progress->history_length));
    if (server->chain_length || client->chain_length) {
        set_chain(making, &row, NIDSD_TO_CLIENT, chains[NIDSD_TO_CLIENT]);
        set_chain(making, &row, NIDSD_TO_SERVER, chains[NIDSD_TO_SERVER]);
    }
    if (server->has_leaf && session->server_name.length)
        nidsd_row_bool(&row, SNI_MATCHES_CERT,
                       nidsd_certificate_is_for(&server->leaf, session->server_name));
    nidsd_rows_emit(making->rows, &row);
}

/* All that follows the hellos is encrypted, so no such handshake is seen to be established. */
static void end_offer(struct nidsd_making *making, struct offer *offer,
                      const struct nidsd_tls_hello *answer)
{
    struct nidsd_row row;
    const char *history = "C";
    nidsd_row_begin(making, &row, offer->time_ns);
    if (answer) {
        set_choices(&row, answer, answer->chosen_group, making->rows->scratch);
        history = nidsd_tls_asks_for_retry(answer) ? "Cj" : "Cs";
    }
    nidsd_row_bytes_if_any(&row, SERVER_NAME, nidsd_bytes_slice(&offer->server_name));
    nidsd_row_bool(&row, RESUMED, answer && answer->pre_shared_key);
    nidsd_row_bool(&row, ESTABLISHED, false);
    nidsd_row_text(&row, SSL_HISTORY, history);
    nidsd_rows_emit(making->rows, &row);
    nidsd_bytes_release(&making->rows->pool, &offer->server_name);
}

static void take_quic_hello(struct nidsd_making *making, const struct nidsd_quic_tx *tx)
{
    const struct nidsd_tls_hello *hello = &tx->hello;
    struct offer *offer = nidsd_making_find_state(making, NIDSD_ROW_SSL);
    if (hello->from_server) {
        if (offer)
            end_offer(making, offer, hello);
        nidsd_making_drop_state(making);
        return;
    }
    /* After a Retry, the client says the same again. */
    if (offer && nidsd_slice_equal(nidsd_bytes_slice(&offer->server_name), hello->server_name))
        return;
    if (offer)
        end_offer(making, offer, NULL);
    offer = nidsd_making_state(making);
    if (!offer)
        return;
    offer->time_ns = tx->head.started_ns;
    nidsd_making_keep(making, &offer->server_name, hello->server_name);
}

static void follow_handshake(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (making->flow->app_id != NIDSD_APP_TLS)
        return;
    const struct nidsd_tls_progress *progress = nidsd_tls_session(making->parser)->progress;
    if (progress && nidsd_tls_is_established(progress))
        emit_handshake(making, tx);
}

static void end_transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (making->flow->app_id == NIDSD_APP_TLS)
        emit_handshake(making, tx);
}

static void take_transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (making->flow->app_id == NIDSD_APP_QUIC && ((struct nidsd_quic_tx *)tx)->hello.has_basics)
        take_quic_hello(making, (struct nidsd_quic_tx *)tx);
}

static void end_flow(struct nidsd_making *making, void *state)
{
    end_offer(making, state, NULL);
}

const struct nidsd_row_maker nidsd_maker_ssl = {
    .kind = { NIDSD_ROW_SSL, "ssl", columns, NIDSD_COUNT_OF(columns),
              .unlogged_count = NIDSD_COUNT_OF(columns) - SUBJECT },
    .protocols = 1 << NIDSD_APP_TLS | 1 << NIDSD_APP_QUIC,
    .state_size = sizeof(struct offer),
    .progress = follow_handshake,
    .transaction = take_transaction,
    .transaction_end = end_transaction,
    .flow_end = end_flow,
};
