/* http rows: a request with its response, in HTTP/1 or HTTP/2. */
#include "base/base64.h"
#include "proto/http/start_line.h"
#include "proto/http/transaction.h"
#include "proto/http2/transaction.h"
#include "rows/maker.h"
#include "rows/phrase.h"

enum {
    MAX_FILES = 15, /* in each direction, as in Zeek */
    MAX_PROXIED = 16,
    UNAUTHORIZED = 401,
    UNAUTHORIZED_BY_PROXY = 407,
    LONGEST_SCHEME = 32,
};

enum column {
    TRANS_DEPTH = NIDSD_COMMON_COLUMN_COUNT,
    METHOD,
    HOST,
    URI,
    REFERRER,
    VERSION,
    USER_AGENT,
    ORIGIN,
    REQUEST_BODY_LEN,
    RESPONSE_BODY_LEN,
    STATUS_CODE,
    STATUS_MSG,
    INFO_CODE,
    INFO_MSG,
    TAGS,
    USERNAME,
    PASSWORD,
    PROXIED,
    ORIG_FUIDS,
    ORIG_FILENAMES,
    ORIG_MIME_TYPES,
    RESP_FUIDS,
    RESP_FILENAMES,
    RESP_MIME_TYPES,
    /* Only scripts have these. */
    AUTH_SCHEME,
    AUTHORIZATION,
    CHALLENGE,
    FORM,
};

static const struct nidsd_column columns[] = {
    NIDSD_COMMON_COLUMNS,
    [TRANS_DEPTH] = { "trans_depth", NIDSD_CELL_COUNT },
    [METHOD] = { "method", NIDSD_CELL_STRING },
    [HOST] = { "host", NIDSD_CELL_STRING },
    [URI] = { "uri", NIDSD_CELL_STRING },
    [REFERRER] = { "referrer", NIDSD_CELL_STRING },
    [VERSION] = { "version", NIDSD_CELL_STRING },
    [USER_AGENT] = { "user_agent", NIDSD_CELL_STRING },
    [ORIGIN] = { "origin", NIDSD_CELL_STRING },
    [REQUEST_BODY_LEN] = { "request_body_len", NIDSD_CELL_COUNT },
    [RESPONSE_BODY_LEN] = { "response_body_len", NIDSD_CELL_COUNT },
    [STATUS_CODE] = { "status_code", NIDSD_CELL_COUNT },
    [STATUS_MSG] = { "status_msg", NIDSD_CELL_STRING },
    [INFO_CODE] = { "info_code", NIDSD_CELL_COUNT },
    [INFO_MSG] = { "info_msg", NIDSD_CELL_STRING },
    [TAGS] = { "tags", NIDSD_CELL_ENUM, NIDSD_SET },
    [USERNAME] = { "username", NIDSD_CELL_STRING },
    [PASSWORD] = { "password", NIDSD_CELL_STRING },
    [PROXIED] = { "proxied", NIDSD_CELL_STRING, NIDSD_SET },
    [ORIG_FUIDS] = { "orig_fuids", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [ORIG_FILENAMES] = { "orig_filenames", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [ORIG_MIME_TYPES] = { "orig_mime_types", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [RESP_FUIDS] = { "resp_fuids", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [RESP_FILENAMES] = { "resp_filenames", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [RESP_MIME_TYPES] = { "resp_mime_types", NIDSD_CELL_STRING, NIDSD_VECTOR },
    [AUTH_SCHEME] = { "auth_scheme", NIDSD_CELL_STRING },
    [AUTHORIZATION] = { "authorization", NIDSD_CELL_STRING },
    [CHALLENGE] = { "challenge", NIDSD_CELL_STRING },
    [FORM] = { "form", NIDSD_CELL_STRING },
};

struct file_lists {
    struct nidsd_uid uids[MAX_FILES];
    struct nidsd_cell fuids[MAX_FILES];
    struct nidsd_cell names[MAX_FILES];
    struct nidsd_cell types[MAX_FILES];
};

/* A row, and the room for its lists. */
struct draft {
    struct nidsd_row row;
    struct nidsd_arena *scratch;
    struct nidsd_cell proxied[MAX_PROXIED];
    size_t proxied_count;
    uint8_t scheme[LONGEST_SCHEME];
    struct file_lists files[2];
};

static void begin_draft(struct nidsd_making *making, struct draft *draft, const struct nidsd_tx *tx,
                        uint64_t depth)
{
    nidsd_row_begin(making, &draft->row, tx->started_ns);
    nidsd_row_count(&draft->row, TRANS_DEPTH, depth);
    nidsd_row_list(&draft->row, TAGS, NULL, 0);
    draft->scratch = making->rows->scratch;
    draft->proxied_count = 0;
}

static void set_files(struct draft *draft, const struct nidsd_tx *tx,
                      enum nidsd_direction direction)
{
    struct file_lists *lists = &draft->files[direction];
    size_t count = 0;
    size_t names = 0;
    size_t types = 0;
    for (uint32_t i = 0; i < nidsd_row_files_in(tx, direction) && count < MAX_FILES; i++) {
        const struct nidsd_file *file = nidsd_row_file_at(tx, direction, i);
        if (file->size == 0)
            continue;
        lists->uids[count] = nidsd_file_uid(draft->row.flow, tx->id, direction, i);
        lists->fuids[count].text = nidsd_uid_slice(&lists->uids[count]);
        count++;
        if (!file->is_unnamed && file->name.length)
            lists->names[names++].text = nidsd_bytes_slice(&file->name);
        if (file->mime_type)
            lists->types[types++].text = nidsd_slice_text(file->mime_type);
    }
    unsigned shift = direction == NIDSD_TO_SERVER ? 0 : RESP_FUIDS - ORIG_FUIDS;
    nidsd_row_list_if_any(&draft->row, ORIG_FUIDS + shift, lists->fuids, count);
    nidsd_row_list_if_any(&draft->row, ORIG_FILENAMES + shift, lists->names, names);
    nidsd_row_list_if_any(&draft->row, ORIG_MIME_TYPES + shift, lists->types, types);
}

static void emit_draft(struct nidsd_making *making, struct draft *draft, const struct nidsd_tx *tx)
{
    nidsd_row_list_if_any(&draft->row, PROXIED, draft->proxied, draft->proxied_count);
    set_files(draft, tx, NIDSD_TO_SERVER);
    set_files(draft, tx, NIDSD_TO_CLIENT);
    nidsd_rows_emit(making->rows, &draft->row);
}

/* One round of percent-decoding, and no other change. */
static void set_uri(struct draft *draft, struct nidsd_slice target)
{
    bool has_escapes = nidsd_slice_find(target, '%') < target.length;
    uint8_t *plain = has_escapes ? nidsd_arena_take(draft->scratch, target.length) : NULL;
    size_t length = 0;
    for (size_t i = 0; plain && i < target.length; i++) {
        bool may_escape = target.data[i] == '%' && i + 2 < target.length;
        int high = may_escape ? nidsd_hex_value(target.data[i + 1]) : -1;
        int low = high >= 0 ? nidsd_hex_value(target.data[i + 2]) : -1;
        plain[length++] = low >= 0 ? high << 4 | low : target.data[i];
        i += low >= 0 ? 2 : 0;
    }
    nidsd_row_bytes(&draft->row, URI, plain ? nidsd_slice_of(plain, length) : target);
}

/* As by Zeek's default, the password stays out. */
static void set_credentials(struct draft *draft, struct nidsd_slice value)
{
    size_t length = nidsd_min(nidsd_slice_find(value, ' '), LONGEST_SCHEME);
    for (size_t i = 0; i < length; i++)
        draft->scheme[i] = nidsd_lower(value.data[i]);
    nidsd_row_bytes(&draft->row, AUTH_SCHEME, nidsd_slice_of(draft->scheme, length));
    nidsd_row_bytes(&draft->row, AUTHORIZATION, value);
    if (!nidsd_slice_starts_nocase(value, "basic "))
        return;
    struct nidsd_slice encoded = nidsd_slice_after(value, strlen("basic "));
    uint8_t *bytes = nidsd_arena_take(draft->scratch, encoded.length + 1);
    if (!bytes)
        return;
    struct nidsd_slice plain =
        nidsd_slice_of(bytes, nidsd_base64_decode(bytes, encoded, NIDSD_BASE64_RFC2045));
    size_t colon = nidsd_slice_find(plain, ':');
    if (colon < plain.length)
        nidsd_row_bytes(&draft->row, USERNAME, nidsd_slice_first(plain, colon));
}

static void note_if_proxied(struct draft *draft, struct nidsd_slice name, struct nidsd_slice value)
{
    static const struct {
        char name[sizeof("X-FORWARDED-FROM")];
        uint8_t length;
    } headers[] = {
        { "VIA", 3 },
        { "FORWARDED", 9 },
        { "CLIENT-IP", 9 },
        { "X-FORWARDED-FOR", 15 },
        { "X-FORWARDED-FROM", 16 },
        { "PROXY-CONNECTION", 16 },
        { "XROXY-CONNECTION", 16 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(headers); i++) {
        struct nidsd_slice known = nidsd_slice_of(headers[i].name, headers[i].length);
        if (!nidsd_slice_equal_nocase(name, known) || draft->proxied_count == MAX_PROXIED)
            continue;
        struct nidsd_phrase text =
            nidsd_phrase_new(draft->scratch, known.length + strlen(" -> ") + value.length);
        nidsd_phrase_add(&text, known);
        nidsd_phrase_put(&text, " -> ");
        nidsd_phrase_add(&text, value);
        draft->proxied[draft->proxied_count++].text = nidsd_phrase_slice(&text);
    }
}

static void take_other_header(struct draft *draft, struct nidsd_slice name,
                              struct nidsd_slice value)
{
    if (nidsd_slice_is_nocase(name, "origin"))
        nidsd_row_bytes(&draft->row, ORIGIN, value);
    else if (nidsd_slice_is_nocase(name, "authorization") ||
             nidsd_slice_is_nocase(name, "proxy-authorization"))
        set_credentials(draft, value);
    else
        note_if_proxied(draft, name, value);
}

/* HTTP/1 */

static void set_request_headers(struct draft *draft, const struct nidsd_http_message *request)
{
    for (size_t i = 0; i < nidsd_http_header_count(request); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(request, i);
        struct nidsd_slice value = nidsd_http_value(request, header);
        switch (header->kind) {
        case NIDSD_HTTP_HOST:
            nidsd_row_bytes(&draft->row, HOST, value);
            break;
        case NIDSD_HTTP_REFERER:
            nidsd_row_bytes(&draft->row, REFERRER, value);
            break;
        case NIDSD_HTTP_USER_AGENT:
            nidsd_row_bytes(&draft->row, USER_AGENT, value);
            break;
        case NIDSD_HTTP_AUTHORIZATION:
        case NIDSD_HTTP_X_FORWARDED_FOR:
        case NIDSD_HTTP_OTHER_HEADER:
            take_other_header(draft, nidsd_http_name(request, header), value);
            break;
        default:
            break;
        }
    }
}

static bool is_sound_request(const struct nidsd_http_tx *tx)
{
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    return request->words[NIDSD_HTTP_TARGET].length &&
           (tx->method != NIDSD_HTTP_UNKNOWN_METHOD ||
            nidsd_http_is_token(nidsd_http_word(request, NIDSD_HTTP_METHOD)));
}

static void set_form(struct nidsd_row *row, const struct nidsd_http_message *request)
{
    const struct nidsd_body *body = &request->body;
    struct nidsd_slice type;
    if (body->size == 0 || body->size > NIDSD_HTTP_LONGEST_FORM)
        return;
    if (!nidsd_http_find(request, NIDSD_HTTP_CONTENT_TYPE, &type) ||
        nidsd_slice_starts_nocase(type, "application/x-www-form-urlencoded") ||
        nidsd_slice_starts_nocase(type, "application/json"))
        nidsd_row_bytes(row, FORM, nidsd_bytes_slice(&body->bytes));
}

/* Returns whether it is in HTTP/0.9, which names no version. */
static bool set_request(struct draft *draft, const struct nidsd_http_message *request)
{
    struct nidsd_slice target = nidsd_http_word(request, NIDSD_HTTP_TARGET);
    bool lacks_last_word = request->words[NIDSD_HTTP_PROTOCOL].length == 0;
    bool lacks_target = lacks_last_word && nidsd_slice_starts(target, "HTTP/");
    nidsd_row_bytes(&draft->row, METHOD, nidsd_http_word(request, NIDSD_HTTP_METHOD));
    set_uri(draft, nidsd_slice_first(target, lacks_target ? 0 : target.length));
    set_request_headers(draft, request);
    set_form(&draft->row, request);
    return lacks_last_word && !lacks_target;
}

static void set_challenge(struct nidsd_row *row, const struct nidsd_http_message *response)
{
    for (size_t i = 0; i < nidsd_http_header_count(response); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(response, i);
        struct nidsd_slice name = nidsd_http_name(response, header);
        if (nidsd_slice_is_nocase(name, "www-authenticate") ||
            nidsd_slice_is_nocase(name, "proxy-authenticate"))
            nidsd_row_bytes(row, CHALLENGE, nidsd_http_value(response, header));
    }
}

static void set_status(struct nidsd_row *row, const struct nidsd_http_tx *tx)
{
    const struct nidsd_http_message *response = nidsd_http_response(tx);
    struct nidsd_slice version = nidsd_http_word(response, NIDSD_HTTP_PROTOCOL);
    struct nidsd_slice reason = nidsd_http_word(response, NIDSD_HTTP_REASON);
    reason = reason.length ? reason : nidsd_slice_text("<empty>");
    nidsd_slice_split(&version, '/');
    nidsd_row_bytes_if_any(row, VERSION, version);
    nidsd_row_count(row, STATUS_CODE, tx->status);
    nidsd_row_bytes(row, STATUS_MSG, reason);
    if (tx->status == UNAUTHORIZED || tx->status == UNAUTHORIZED_BY_PROXY)
        set_challenge(row, response);
    if (tx->status / 100 == 1) {
        nidsd_row_count(row, INFO_CODE, tx->status);
        nidsd_row_bytes(row, INFO_MSG, reason);
    } else if (tx->interim_status) {
        nidsd_row_count(row, INFO_CODE, tx->interim_status);
        nidsd_row_bytes(row, INFO_MSG, nidsd_bytes_slice(&tx->interim_reason));
    }
}

/* All that answers HTTP/0.9 is body, even if it looks like a head. */
static void set_simple_response(struct nidsd_row *row, const struct nidsd_http_message *response)
{
    uint64_t length = response->text.length + response->length;
    nidsd_row_count(row, RESPONSE_BODY_LEN, length);
    if (length == 0)
        return;
    nidsd_row_text(row, VERSION, "0.9");
    nidsd_row_count(row, STATUS_CODE, 0);
    nidsd_row_text(row, STATUS_MSG, "<empty>");
}

static void take_exchange(struct nidsd_making *making, const struct nidsd_http_tx *tx)
{
    const struct nidsd_http_message *request = nidsd_http_request(tx);
    const struct nidsd_http_message *response = nidsd_http_response(tx);
    bool has_request = is_sound_request(tx);
    if (!has_request && !response->line_length)
        return;
    struct draft draft;
    begin_draft(making, &draft, &tx->base, tx->base.id + 1);
    bool is_simple = has_request && set_request(&draft, request);
    nidsd_row_count(&draft.row, REQUEST_BODY_LEN, nidsd_http_plain_length(request));
    nidsd_row_count(&draft.row, RESPONSE_BODY_LEN, nidsd_http_plain_length(response));
    if (is_simple)
        set_simple_response(&draft.row, response);
    else if (response->line_length)
        set_status(&draft.row, tx);
    emit_draft(making, &draft, &tx->base);
}

/* HTTP/2 */

static void set_stream_request(struct draft *draft, const struct nidsd_http2_message *request)
{
    static const uint8_t column_of[NIDSD_HTTP2_OTHER_HEADER + 1] = {
        [NIDSD_HTTP2_METHOD] = METHOD,
        [NIDSD_HTTP2_AUTHORITY] = HOST,
        [NIDSD_HTTP2_HOST] = HOST,
        [NIDSD_HTTP2_REFERER] = REFERRER,
        [NIDSD_HTTP2_USER_AGENT] = USER_AGENT,
    };
    for (size_t i = 0; i < nidsd_http2_entry_count(request); i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(request, i);
        struct nidsd_slice value = nidsd_http2_value(request, entry);
        unsigned column = column_of[entry->kind];
        if (entry->name_length == 0)
            continue;
        if (column && !nidsd_row_has(&draft->row, column))
            nidsd_row_bytes(&draft->row, column, value);
        else if (entry->kind == NIDSD_HTTP2_PATH && !nidsd_row_has(&draft->row, URI))
            set_uri(draft, value);
        else if (entry->kind == NIDSD_HTTP2_OTHER_HEADER)
            take_other_header(draft, nidsd_http2_name(request, entry), value);
    }
}

static void set_stream_status(struct nidsd_row *row, const struct nidsd_http2_message *response)
{
    for (size_t i = 0; i < nidsd_http2_entry_count(response); i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(response, i);
        uint64_t status;
        if (entry->kind != NIDSD_HTTP2_STATUS ||
            !nidsd_text_unsigned(nidsd_http2_value(response, entry), 10, &status))
            continue;
        nidsd_row_count(row, STATUS_CODE, status);
        if (status / 100 != 1)
            return;
        nidsd_row_count(row, INFO_CODE, status);
    }
}

static uint64_t stream_length(const struct nidsd_tx *tx, enum nidsd_direction direction)
{
    const struct nidsd_file *body = nidsd_file_at(tx, direction, 0);
    return body ? body->size : 0;
}

static void take_stream(struct nidsd_making *making, const struct nidsd_http2_tx *tx)
{
    const struct nidsd_http2_message *request = &tx->messages[NIDSD_TO_SERVER];
    const struct nidsd_http2_message *response = &tx->messages[NIDSD_TO_CLIENT];
    if (request->text.length == 0 && response->text.length == 0)
        return;
    struct draft draft;
    begin_draft(making, &draft, &tx->base, ((uint64_t)tx->stream_id + 1) / 2);
    nidsd_row_text(&draft.row, VERSION, "2.0");
    set_stream_request(&draft, request);
    set_stream_status(&draft.row, response);
    nidsd_row_count(&draft.row, REQUEST_BODY_LEN, stream_length(&tx->base, NIDSD_TO_SERVER));
    nidsd_row_count(&draft.row, RESPONSE_BODY_LEN, stream_length(&tx->base, NIDSD_TO_CLIENT));
    emit_draft(making, &draft, &tx->base);
}

static void take_transaction(struct nidsd_making *making, struct nidsd_tx *tx)
{
    if (making->flow->app_id == NIDSD_APP_HTTP)
        take_exchange(making, nidsd_http_tx_of(tx));
    else
        take_stream(making, nidsd_http2_tx_of(tx));
}

static void add_needs(const struct nidsd_rows *rows, enum nidsd_app_id app,
                      struct nidsd_row_needs *needs)
{
    needs->files |= NIDSD_FILE_FACTS | NIDSD_FILE_SNIFF;
}

const struct nidsd_row_maker nidsd_maker_http = {
    .kind = { NIDSD_ROW_HTTP, "http", columns, NIDSD_COUNT_OF(columns), .unlogged_count = 4 },
    .protocols = 1 << NIDSD_APP_HTTP | 1 << NIDSD_APP_HTTP2 | 1 << NIDSD_APP_DOH2,
    .needs = add_needs,
    .transaction = take_transaction,
};
