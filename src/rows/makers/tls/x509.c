/* x509 rows: each certificate that a TLS handshake shows, once a day. */
#include "proto/tls/certificate_details.h"
#include "proto/tls/session.h"
#include "rows/maker.h"
#include "rows/makers/tls/certificates.h"
#include "rows/makers/tls/known_certificates.h"
#include "rows/phrase.h"

enum column {
    TS,
    FINGERPRINT,
    VERSION,
    SERIAL,
    SUBJECT,
    ISSUER,
    NOT_VALID_BEFORE,
    NOT_VALID_AFTER,
    KEY_ALG,
    SIG_ALG,
    KEY_TYPE,
    KEY_LENGTH,
    EXPONENT,
    CURVE,
    SAN_DNS,
    SAN_URI,
    SAN_EMAIL,
    SAN_IP,
    IS_CA,
    PATH_LEN,
    HOST_CERT,
    CLIENT_CERT,
};

static const struct nidsd_column columns[] = {
    [TS] = { "ts", NIDSD_CELL_TIME },
    [FINGERPRINT] = { "fingerprint", NIDSD_CELL_STRING },
    [VERSION] = { "certificate.version", NIDSD_CELL_COUNT },
    [SERIAL] = { "certificate.serial", NIDSD_CELL_STRING },
    [SUBJECT] = { "certificate.subject", NIDSD_CELL_STRING },
    [ISSUER] = { "certificate.issuer", NIDSD_CELL_STRING },
    [NOT_VALID_BEFORE] = { "certificate.not_valid_before", NIDSD_CELL_TIME },
    [NOT_VALID_AFTER] = { "certificate.not_valid_after", NIDSD_CELL_TIME },
    [KEY_ALG] = { "certificate.key_alg", NIDSD_CELL_STRING },
    [SIG_ALG] = { "certificate.sig_alg", NIDSD_CELL_STRING },
    [KEY_TYPE] = { "certificate.key_type", NIDSD_CELL_STRING },
    [KEY_LENGTH] = { "certificate.key_length", NIDSD_CELL_COUNT },
    [EXPONENT] = { "certificate.exponent", NIDSD_CELL_STRING },
    [CURVE] = { "certificate.curve", NIDSD_CELL_STRING },
    [SAN_DNS] = { "san.dns", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [SAN_URI] = { "san.uri", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [SAN_EMAIL] = { "san.email", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [SAN_IP] = { "san.ip", NIDSD_CELL_ADDR, NIDSD_VECTOR },
    [IS_CA] = { "basic_constraints.ca", NIDSD_CELL_BOOL },
    [PATH_LEN] = { "basic_constraints.path_len", NIDSD_CELL_COUNT },
    [HOST_CERT] = { "host_cert", NIDSD_CELL_BOOL },
    [CLIENT_CERT] = { "client_cert", NIDSD_CELL_BOOL },
};

static bool read_alt_name(struct nidsd_cell *cell, enum nidsd_alt_name_kind kind,
                          struct nidsd_slice content)
{
    if (kind != NIDSD_ALT_NAME_ADDRESS)
        cell->text = content;
    else if (content.length == 4)
        cell->address = nidsd_address_v4(content.data);
    else if (content.length == sizeof(cell->address))
        cell->address = nidsd_address_v6(content.data);
    else
        return false;
    return true;
}

static void set_alt_names(struct nidsd_row *row, const struct nidsd_certificate *certificate,
                          struct nidsd_arena *scratch)
{
    /* In the order of their columns. */
    static const uint8_t kinds[] = { NIDSD_ALT_NAME_DNS, NIDSD_ALT_NAME_URI, NIDSD_ALT_NAME_EMAIL,
                                     NIDSD_ALT_NAME_ADDRESS };
    size_t most = certificate->alt_name_count;
    struct nidsd_cell *cells = most ? nidsd_arena_take(scratch, most * sizeof(*cells)) : NULL;
    for (size_t list = 0; cells && list < NIDSD_COUNT_OF(kinds); list++) {
        struct nidsd_cursor names = nidsd_cursor_of(certificate->alt_names);
        struct nidsd_der name;
        size_t count = 0;
        for (size_t i = 0; i < most && nidsd_der_next(&names, &name); i++) {
            if ((name.tag & NIDSD_DER_NUMBER_MASK) == kinds[list])
                count += read_alt_name(&cells[count], kinds[list], name.content);
        }
        nidsd_row_list_if_any(row, SAN_DNS + list, cells, count);
        cells += count;
    }
}

static void set_details(struct nidsd_row *row, const struct nidsd_certificate_details *details,
                        struct nidsd_arena *scratch)
{
    nidsd_row_count(row, VERSION, details->version);
    nidsd_row_bytes_if_any(row, KEY_ALG, nidsd_slice_text(details->key_algorithm));
    nidsd_row_bytes_if_any(row, SIG_ALG, nidsd_slice_text(details->signature_algorithm));
    nidsd_row_text(row, KEY_TYPE, details->key_type);
    if (details->key_bits)
        nidsd_row_count(row, KEY_LENGTH, details->key_bits);
    if (details->exponent)
        nidsd_row_bytes(row, EXPONENT, nidsd_name_or_number(NULL, "", details->exponent, scratch));
    nidsd_row_bytes_if_any(row, CURVE, nidsd_slice_text(details->curve));
    if (details->has_constraints)
        nidsd_row_bool(row, IS_CA, details->is_authority);
    if (details->has_path_length)
        nidsd_row_count(row, PATH_LEN, details->path_length);
}

static void take_certificate(struct nidsd_making *making, struct nidsd_slice bytes, bool is_leaf,
                             enum nidsd_direction direction)
{
    struct nidsd_rows *rows = making->rows;
    struct nidsd_certificate_facts facts;
    struct nidsd_certificate certificate;
    if (!nidsd_certificate_facts(rows, bytes, &facts) ||
        !nidsd_known_certificates_add(rows->known_certificates, facts.digest,
                                      2 * direction + is_leaf, making->time_ns) ||
        nidsd_certificate_read(&certificate, bytes) != NIDSD_CERTIFICATE_SOUND)
        return;
    struct nidsd_slice serial = certificate.serial;
    if (serial.length > 1 && serial.data[0] == 0) /* it only makes the number positive */
        serial = nidsd_slice_after(serial, 1);
    struct nidsd_certificate_details details;
    nidsd_certificate_read_details(&certificate, &details);

    struct nidsd_row row;
    nidsd_row_start(&row, &making->maker->kind, making->flow);
    nidsd_row_time(&row, TS, nidsd_making_data_ns(making, direction));
    nidsd_row_bytes(&row, FINGERPRINT, facts.fingerprint);
    nidsd_row_bytes(&row, SERIAL, nidsd_hex_text(serial, NIDSD_HEX_CAPITALS, rows->scratch));
    nidsd_row_bytes(&row, SUBJECT, facts.subject);
    nidsd_row_bytes(&row, ISSUER, facts.issuer);
    nidsd_row_time(&row, NOT_VALID_BEFORE, nidsd_certificate_time_ns(certificate.not_before));
    nidsd_row_time(&row, NOT_VALID_AFTER, nidsd_certificate_time_ns(certificate.not_after));
    set_details(&row, &details, rows->scratch);
    set_alt_names(&row, &certificate, rows->scratch);
    nidsd_row_bool(&row, HOST_CERT, is_leaf);
    nidsd_row_bool(&row, CLIENT_CERT, direction == NIDSD_TO_SERVER);
    nidsd_rows_emit(rows, &row);
}

static void follow_handshake(struct nidsd_making *making, struct nidsd_tx *tx)
{
    const struct nidsd_tls_session *session = nidsd_tls_session(making->parser);
    struct nidsd_tls_progress *progress = session->progress;
    for (size_t direction = 0; progress && direction < 2; direction++) {
        const struct nidsd_tls_side *side = &session->sides[direction];
        if (side->chain_length == 0 || (progress->chains_reported >> direction & 1))
            continue;
        progress->chains_reported |= 1 << direction;
        struct nidsd_cursor chain = nidsd_cursor_of(side->chain);
        for (size_t i = 0; chain.left && i < NIDSD_MAX_CHAIN_IN_ROWS; i++)
            take_certificate(making, nidsd_cursor_take(&chain, nidsd_cursor_be24(&chain)), i == 0,
                             direction);
    }
}

const struct nidsd_row_maker nidsd_maker_x509 = {
    .kind = { NIDSD_ROW_X509, "x509", columns, NIDSD_COUNT_OF(columns) },
    .protocols = 1 << NIDSD_APP_TLS,
    .progress = follow_handshake,
};
