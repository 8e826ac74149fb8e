/* kerberos.log: one row for each request to a KDC, with its answer. */
#include "proto/kerberos/kerberos.h"

#include "proto/tls/certificate_details.h"
#include "rows/maker.h"
#include "rows/phrase.h"

enum column {
    REQUEST_TYPE = NIDSD_COMMON_COLUMN_COUNT,
    CLIENT,
    SERVICE,
    SUCCESS,
    ERROR_MSG,
    FROM,
    TILL,
    CIPHER,
    FORWARDABLE,
    RENEWABLE,
    CLIENT_CERT_SUBJECT,
    CLIENT_CERT_FUID,
    SERVER_CERT_SUBJECT,
    SERVER_CERT_FUID,
    COLUMN_COUNT,
};

static const struct nidsd_column columns[COLUMN_COUNT] = {
    NIDSD_COMMON_COLUMNS,
    [REQUEST_TYPE] = { "request_type", NIDSD_CELL_STRING },
    [CLIENT] = { "client", NIDSD_CELL_STRING },
    [SERVICE] = { "service", NIDSD_CELL_STRING },
    [SUCCESS] = { "success", NIDSD_CELL_BOOL },
    [ERROR_MSG] = { "error_msg", NIDSD_CELL_STRING },
    [FROM] = { "from", NIDSD_CELL_TIME },
    [TILL] = { "till", NIDSD_CELL_TIME },
    [CIPHER] = { "cipher", NIDSD_CELL_STRING },
    [FORWARDABLE] = { "forwardable", NIDSD_CELL_BOOL },
    [RENEWABLE] = { "renewable", NIDSD_CELL_BOOL },
    [CLIENT_CERT_SUBJECT] = { "client_cert_subject", NIDSD_CELL_STRING },
    [CLIENT_CERT_FUID] = { "client_cert_fuid", NIDSD_CELL_STRING },
    [SERVER_CERT_SUBJECT] = { "server_cert_subject", NIDSD_CELL_STRING },
    [SERVER_CERT_FUID] = { "server_cert_fuid", NIDSD_CELL_STRING },
};

enum {
    LONGEST_NAME = 1024,
    OPTION_FORWARDABLE = 1 << 30,
    OPTION_RENEWABLE = 1 << 23,
};

/* A request that waits for its answer; then the row of both. */
struct exchange {
    uint64_t started_ns;
    uint8_t request_type; /* 0 if there is none */
    struct nidsd_kerberos_terms terms;
    struct nidsd_bytes client;
    struct nidsd_bytes service;
    struct nidsd_bytes subjects[2]; /* by direction */
};

/* The parts of a name, and any realm, with slashes between them. An earlier name stays. */
static void keep_name(struct nidsd_making *making, struct nidsd_bytes *kept,
                      struct nidsd_slice parts, struct nidsd_slice realm)
{
    if (kept->length || parts.length == 0)
        return;
    uint8_t text[LONGEST_NAME + 1];
    size_t length = 0;
    struct nidsd_kerberos_name name = { nidsd_cursor_of(parts) };
    for (bool has_more = true; has_more && length < LONGEST_NAME;) {
        struct nidsd_slice part = realm;
        has_more = nidsd_kerberos_name_next(&name, &part);
        if (!has_more && realm.length == 0)
            break;
        part = nidsd_slice_first(part, LONGEST_NAME - length);
        memcpy(text + length, nidsd_slice_chars(part), part.length);
        length += part.length;
        text[length++] = '/';
    }
    nidsd_making_keep(making, kept, nidsd_slice_of(text, length ? length - 1 : 0));
}

static void keep_names(struct nidsd_making *making, struct exchange *exchange,
                       const struct nidsd_kerberos_message *message, enum nidsd_direction direction)
{
    const struct nidsd_slice *texts = message->texts;
    keep_name(making, &exchange->client, texts[NIDSD_KERBEROS_CLIENT], texts[NIDSD_KERBEROS_REALM]);
    keep_name(making, &exchange->service, texts[NIDSD_KERBEROS_SERVICE], nidsd_slice_of(NULL, 0));
    struct nidsd_slice subject = texts[NIDSD_KERBEROS_SIGNER];
    if (subject.length &&
        !nidsd_certificate_append_name(&making->rows->pool, &exchange->subjects[direction],
                                       nidsd_slice_first(subject, LONGEST_NAME)))
        exchange->subjects[direction].length = 0;
}

static void set_time(struct nidsd_row *row, enum column column, int64_t seconds)
{
    /* Clients ask for "never" with the year 9999, which is written as the latest that fits. */
    if (seconds >= 0)
        nidsd_row_time(row, column,
                       nidsd_min(seconds, INT64_MAX / NIDSD_NS_PER_SECOND) * NIDSD_NS_PER_SECOND);
}

static void begin(struct nidsd_making *making, struct nidsd_row *row,
                  const struct exchange *exchange)
{
    nidsd_row_begin(making, row, exchange->started_ns);
    nidsd_row_bytes_if_any(row, CLIENT, nidsd_bytes_slice(&exchange->client));
    nidsd_row_bytes_if_any(row, SERVICE, nidsd_bytes_slice(&exchange->service));
    nidsd_row_bytes_if_any(row, CLIENT_CERT_SUBJECT,
                           nidsd_bytes_slice(&exchange->subjects[NIDSD_TO_SERVER]));
    nidsd_row_bytes_if_any(row, SERVER_CERT_SUBJECT,
                           nidsd_bytes_slice(&exchange->subjects[NIDSD_TO_CLIENT]));
    if (!exchange->request_type)
        return;
    bool is_initial = exchange->request_type == NIDSD_KERBEROS_AS_REQ;
    nidsd_row_bytes(row, REQUEST_TYPE, nidsd_slice_text(is_initial ? "AS" : "TGS"));
    set_time(row, FROM, exchange->terms.from);
    set_time(row, TILL, exchange->terms.till);
    nidsd_row_bool(row, FORWARDABLE, exchange->terms.options & OPTION_FORWARDABLE);
    nidsd_row_bool(row, RENEWABLE, exchange->terms.options & OPTION_RENEWABLE);
}

static void forget(struct nidsd_making *making, struct exchange *exchange)
{
    struct nidsd_pool *pool = &making->rows->pool;
    nidsd_bytes_release(pool, &exchange->client);
    nidsd_bytes_release(pool, &exchange->service);
    nidsd_bytes_release(pool, &exchange->subjects[0]);
    nidsd_bytes_release(pool, &exchange->subjects[1]);
    *exchange = (struct exchange){ 0 };
}

static void give_up(struct nidsd_making *making, void *state)
{
    struct exchange *exchange = state;
    if (exchange->request_type) {
        struct nidsd_row row;
        begin(making, &row, exchange);
        nidsd_rows_emit(making->rows, &row);
    }
    forget(making, exchange);
}

static struct nidsd_slice name_or_number(const char *name, int64_t number,
                                         struct nidsd_arena *scratch)
{
    if (number < 0)
        return nidsd_name_or_number(name, "unknown--", -number, scratch);
    return nidsd_name_or_number(name, "unknown-", number, scratch);
}

static void take_answer(struct nidsd_making *making, struct exchange *exchange,
                        const struct nidsd_kerberos_message *message)
{
    struct nidsd_arena *scratch = making->rows->scratch;
    struct nidsd_row row;
    begin(making, &row, exchange);
    nidsd_row_bool(&row, SUCCESS, nidsd_kerberos_is_reply(message));
    struct nidsd_slice text = message->texts[NIDSD_KERBEROS_ERROR_TEXT];
    if (nidsd_kerberos_is_reply(message)) {
        int32_t cipher = message->ticket_encryption;
        nidsd_row_bytes(&row, REQUEST_TYPE,
                        nidsd_slice_text(message->type == NIDSD_KERBEROS_AS_REP ? "AS" : "TGS"));
        nidsd_row_bytes(&row, CIPHER,
                        name_or_number(nidsd_kerberos_cipher_name(cipher), cipher, scratch));
    } else {
        int32_t code = message->error_code;
        nidsd_row_bytes(
            &row, ERROR_MSG,
            text.length ? text : name_or_number(nidsd_kerberos_error_name(code), code, scratch));
    }
    /* With these words a KDC starts every ordinary login, and Zeek's log leaves them out. */
    if (nidsd_slice_is(text, "NEEDED_PREAUTH") ||
        nidsd_slice_is(text, "Need to use PA-ENC-TIMESTAMP/PA-PK-AS-REQ"))
        nidsd_rows_emit_to(making->rows, NIDSD_ROWS_FOR_SCRIPTS, &row);
    else
        nidsd_rows_emit(making->rows, &row);
    forget(making, exchange);
}

static void transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    const struct nidsd_kerberos_message *message = &((struct nidsd_kerberos_tx *)tx)->message;
    struct exchange *exchange = message->type ? nidsd_making_state(making) : NULL;
    if (!exchange)
        return;
    if (message->type == NIDSD_KERBEROS_AS_REQ || message->type == NIDSD_KERBEROS_TGS_REQ) {
        give_up(making, exchange);
        exchange->started_ns = tx->started_ns;
        exchange->request_type = message->type;
        exchange->terms = message->terms;
        keep_names(making, exchange, message, NIDSD_TO_SERVER);
        return;
    }
    if (!exchange->request_type)
        exchange->started_ns = tx->started_ns;
    keep_names(making, exchange, message, NIDSD_TO_CLIENT);
    take_answer(making, exchange, message);
}

const struct nidsd_row_maker nidsd_maker_kerberos = {
    .kind = { NIDSD_ROW_KERBEROS, "kerberos", columns, COLUMN_COUNT },
    .protocols = 1 << NIDSD_APP_KRB5,
    .state_size = sizeof(struct exchange),
    .transaction = transaction,
    .flow_end = give_up,
};
