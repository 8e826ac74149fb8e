/* files rows: what HTTP, SMTP, FTP and SMB have carried. */
#include "proto/http/headers.h"
#include "proto/http2/transaction.h"
#include "rows/maker.h"
#include "rows/phrase.h"

/* The first seven are ts, fuid and the connection. */
enum column {
    FUID = NIDSD_COLUMN_TS + 1,
    CONNECTION,
    SOURCE = NIDSD_COMMON_COLUMN_COUNT + 1,
    DEPTH,
    ANALYZERS,
    MIME_TYPE,
    FILENAME,
    DURATION,
    LOCAL_ORIG,
    IS_ORIG,
    SEEN_BYTES,
    TOTAL_BYTES,
    MISSING_BYTES,
    OVERFLOW_BYTES,
    TIMEDOUT,
    PARENT_FUID,
    DIGESTS, /* in the order of enum nidsd_digest_kind */
    EXTRACTED = DIGESTS + NIDSD_DIGEST_KINDS,
    EXTRACTED_CUTOFF,
    EXTRACTED_SIZE,
};

static const struct nidsd_column columns[] = {
    { "ts", NIDSD_CELL_TIME },
    [FUID] = { "fuid", NIDSD_CELL_STRING },
    NIDSD_CONNECTION_COLUMNS,
    [SOURCE] = { "source", NIDSD_CELL_STRING },
    [DEPTH] = { "depth", NIDSD_CELL_COUNT },
    [ANALYZERS] = { "analyzers", NIDSD_CELL_STRING, NIDSD_SET },
    [MIME_TYPE] = { "mime_type", NIDSD_CELL_STRING },
    [FILENAME] = { "filename", NIDSD_CELL_STRING },
    [DURATION] = { "duration", NIDSD_CELL_INTERVAL },
    [LOCAL_ORIG] = { "local_orig", NIDSD_CELL_BOOL },
    [IS_ORIG] = { "is_orig", NIDSD_CELL_BOOL },
    [SEEN_BYTES] = { "seen_bytes", NIDSD_CELL_COUNT },
    [TOTAL_BYTES] = { "total_bytes", NIDSD_CELL_COUNT },
    [MISSING_BYTES] = { "missing_bytes", NIDSD_CELL_COUNT },
    [OVERFLOW_BYTES] = { "overflow_bytes", NIDSD_CELL_COUNT },
    [TIMEDOUT] = { "timedout", NIDSD_CELL_BOOL },
    [PARENT_FUID] = { "parent_fuid", NIDSD_CELL_STRING },
    [DIGESTS + NIDSD_MD5] = { "md5", NIDSD_CELL_STRING },
    [DIGESTS + NIDSD_SHA1] = { "sha1", NIDSD_CELL_STRING },
    [DIGESTS + NIDSD_SHA256] = { "sha256", NIDSD_CELL_STRING },
    [EXTRACTED] = { "extracted", NIDSD_CELL_STRING },
    [EXTRACTED_CUTOFF] = { "extracted_cutoff", NIDSD_CELL_BOOL },
    [EXTRACTED_SIZE] = { "extracted_size", NIDSD_CELL_COUNT },
};

static const char *const sources[NIDSD_APP_COUNT] = {
    [NIDSD_APP_HTTP] = "HTTP", [NIDSD_APP_HTTP2] = "HTTP",        [NIDSD_APP_DOH2] = "HTTP",
    [NIDSD_APP_SMTP] = "SMTP", [NIDSD_APP_FTP_DATA] = "FTP_DATA", [NIDSD_APP_SMB] = "SMB",
};

static unsigned wished_digests(const struct nidsd_rows *rows)
{
    unsigned digests = 0;
    for (size_t reader = 0; reader < NIDSD_ROW_READER_COUNT; reader++)
        digests |= rows->readers[reader].digests;
    return digests;
}

/* The digest of a part would match nothing, so only a whole file has any. */
static void set_digests(const struct nidsd_rows *rows, struct nidsd_row *row,
                        const struct nidsd_file *file, struct nidsd_cell *analyzers)
{
    static const char *const names[NIDSD_DIGEST_KINDS] = { "MD5", "SHA1", "SHA256" };
    size_t count = 0;
    for (uint64_t kinds = wished_digests(rows); kinds;) {
        unsigned kind = nidsd_bit_pop(&kinds);
        analyzers[count++].text = nidsd_slice_text(names[kind]);
        if (file->state == NIDSD_FILE_CLOSED)
            nidsd_row_bytes_if_any(row, DIGESTS + kind,
                                   nidsd_hex_text(nidsd_file_digest(file, kind), 0, rows->scratch));
    }
    nidsd_row_list(row, ANALYZERS, analyzers, count);
}

static void set_sizes(struct nidsd_row *row, uint64_t size, uint64_t missing)
{
    nidsd_row_count(row, SEEN_BYTES, size - nidsd_min(missing, size));
    nidsd_row_count(row, MISSING_BYTES, missing);
}

static void set_total(struct nidsd_row *row, struct nidsd_slice length, struct nidsd_slice range)
{
    struct nidsd_http_range bounds;
    uint64_t total;
    if (range.length && nidsd_http_content_range(range, &bounds) && bounds.has_size)
        nidsd_row_count(row, TOTAL_BYTES, bounds.size);
    else if (length.length && nidsd_http_content_length(length, &total))
        nidsd_row_count(row, TOTAL_BYTES, total);
}

/* The file ends at the limit of inspection, but its message knows how it went on. */
static void set_from_message(struct nidsd_making *making, struct nidsd_row *row,
                             struct nidsd_tx *tx, const struct nidsd_file *file)
{
    const struct nidsd_http_message *message = &nidsd_http_tx_of(tx)->messages[file->direction];
    struct nidsd_slice length = { 0 };
    struct nidsd_slice range = { 0 };
    bool is_sized = nidsd_http_find(message, NIDSD_HTTP_CONTENT_LENGTH, &length);
    bool is_chunked = message->known[NIDSD_HTTP_TRANSFER_ENCODING];
    nidsd_http_find(message, NIDSD_HTTP_CONTENT_RANGE, &range);
    if (!message->decoded_length && !is_chunked)
        set_total(row, length, range);
    if (file->state == NIDSD_FILE_CLOSED)
        return;
    set_sizes(row, nidsd_max(nidsd_http_plain_length(message), file->size),
              message->missing_length);
    nidsd_row_bool(row, TIMEDOUT,
                   (is_sized || is_chunked) && !(tx->body_ended >> file->direction & 1) &&
                       !message->missing_length);
    uint64_t last_ns = nidsd_max(nidsd_making_data_ns(making, file->direction), file->first_ns);
    nidsd_row_interval(row, DURATION, (int64_t)(last_ns - file->first_ns));
}

static void set_from_stream(struct nidsd_row *row, struct nidsd_tx *tx,
                            const struct nidsd_file *file)
{
    const struct nidsd_http2_message *message = &nidsd_http2_tx_of(tx)->messages[file->direction];
    if (!nidsd_http2_has(message, NIDSD_HTTP2_CONTENT_ENCODING))
        set_total(row, nidsd_http2_find(message, NIDSD_HTTP2_CONTENT_LENGTH),
                  nidsd_http2_find(message, NIDSD_HTTP2_CONTENT_RANGE));
}

static void emit_file(struct nidsd_making *making, struct nidsd_tx *tx,
                      const struct nidsd_file *file, uint32_t number)
{
    const struct nidsd_flow *flow = making->flow;
    if (file->size == 0)
        return;
    struct nidsd_row row;
    struct nidsd_cell analyzers[NIDSD_DIGEST_KINDS];
    struct nidsd_uid fuid = nidsd_file_uid(flow, tx->id, file->direction, number);
    nidsd_row_start(&row, &making->maker->kind, flow);
    nidsd_row_time(&row, NIDSD_COLUMN_TS, file->first_ns);
    nidsd_row_bytes(&row, FUID, nidsd_uid_slice(&fuid));
    nidsd_connection_of(flow, &making->connection);
    nidsd_row_connection(&row, CONNECTION, &making->connection);
    nidsd_row_text(&row, SOURCE, sources[flow->app_id]);
    nidsd_row_count(&row, DEPTH, flow->app_id == NIDSD_APP_SMTP ? number + 1 : 0);
    nidsd_row_text(&row, MIME_TYPE, file->mime_type);
    if (!file->is_unnamed)
        nidsd_row_bytes_if_any(&row, FILENAME, nidsd_bytes_slice(&file->name));
    nidsd_row_interval(&row, DURATION,
                       (int64_t)(nidsd_max(file->last_ns, file->first_ns) - file->first_ns));
    nidsd_row_bool(&row, LOCAL_ORIG,
                   nidsd_rows_is_local(making->rows, &flow->tuple.addresses[file->direction]));
    nidsd_row_bool(&row, IS_ORIG, file->direction == nidsd_flow_originator(flow));
    set_sizes(&row, file->size, file->missing);
    nidsd_row_count(&row, OVERFLOW_BYTES, 0);
    nidsd_row_bool(&row, TIMEDOUT, file->state != NIDSD_FILE_CLOSED && !file->has_gaps);
    set_digests(making->rows, &row, file, analyzers);
    if (file->is_message && flow->app_id == NIDSD_APP_HTTP)
        set_from_message(making, &row, tx, file);
    else if (file->is_message)
        set_from_stream(&row, tx, file);
    nidsd_rows_emit(making->rows, &row);
}

static bool waits_for_message(const struct nidsd_making *making, const struct nidsd_file *file)
{
    return making->flow->app_id == NIDSD_APP_HTTP && file->is_message &&
           file->state != NIDSD_FILE_CLOSED;
}

static void take_file(struct nidsd_making *making, struct nidsd_tx *tx, struct nidsd_file *file,
                      uint32_t number)
{
    if (!waits_for_message(making, file))
        emit_file(making, tx, file, number);
}

static void end_transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    for (size_t direction = 0; direction < 2; direction++) {
        for (uint32_t i = 0; i < nidsd_row_files_in(tx, direction); i++) {
            const struct nidsd_file *file = nidsd_row_file_at(tx, direction, i);
            if (waits_for_message(making, file))
                emit_file(making, tx, file, i);
        }
    }
}

static void add_needs(const struct nidsd_rows *rows, enum nidsd_app_id app,
                      struct nidsd_row_needs *needs)
{
    unsigned digests = wished_digests(rows);
    needs->files |= NIDSD_FILE_FACTS | NIDSD_FILE_SNIFF | NIDSD_FILE_SIZE | digests;
    needs->files |= digests ? NIDSD_FILE_WHOLE : 0;
}

const struct nidsd_row_maker nidsd_maker_files = {
    .kind = { NIDSD_ROW_FILES, "files", columns, NIDSD_COUNT_OF(columns) },
    .protocols = 1 << NIDSD_APP_HTTP | 1 << NIDSD_APP_HTTP2 | 1 << NIDSD_APP_DOH2 |
                 1 << NIDSD_APP_SMTP | 1 << NIDSD_APP_FTP_DATA | 1 << NIDSD_APP_SMB,
    .needs = add_needs,
    .file = take_file,
    .transaction_end = end_transaction,
};
