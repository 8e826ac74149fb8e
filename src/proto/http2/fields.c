/* The keywords: HTTP's, HTTP/2's own, and DNS's. */
#include "proto/http/uri.h"
#include "proto/http2/http2.h"

static const struct nidsd_http2_message *message_of(const struct nidsd_field_query *query)
{
    return &nidsd_http2_tx_of(query->tx)->messages[query->direction];
}

static enum nidsd_http2_header_kind cookie_kind(const struct nidsd_field_query *query)
{
    return query->direction == NIDSD_TO_SERVER ? NIDSD_HTTP2_COOKIE : NIDSD_HTTP2_SET_COOKIE;
}

/* A buffer that is put together from a message's headers, and is at most a little longer. */
struct builder {
    uint8_t *data;
    size_t length;
};

static bool begin(struct nidsd_parser *parser, const struct nidsd_http2_message *message,
                  struct builder *builder)
{
    enum {
        MOST_ADDED = 16
    };
    if (message->text.length == 0)
        return false;
    *builder = (struct builder){ nidsd_parser_scratch(parser, message->text.length + MOST_ADDED) };
    return builder->data;
}

static void add(struct builder *builder, struct nidsd_slice piece)
{
    memcpy(builder->data + builder->length, nidsd_slice_chars(piece), piece.length);
    builder->length += piece.length;
}

static void add_text(struct builder *builder, const char *text)
{
    add(builder, nidsd_slice_text(text));
}

static bool finish(const struct builder *builder, struct nidsd_slice *value)
{
    *value = nidsd_slice_of(builder->data, builder->length);
    return true;
}

/* The values of all headers of one kind, with commas between them. */
static bool join(struct nidsd_parser *parser, const struct nidsd_http2_message *message,
                 enum nidsd_http2_header_kind kind, struct nidsd_slice *value)
{
    struct builder builder = { 0 };
    bool found = false;
    size_t count = nidsd_http2_has(message, kind) ? nidsd_http2_entry_count(message) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, i);
        if (entry->kind != kind)
            continue;
        if (!found) {
            *value = nidsd_http2_value(message, entry);
            found = true;
            continue;
        }
        if (!builder.data) {
            if (!begin(parser, message, &builder))
                break;
            add(&builder, *value);
        }
        add_text(&builder, ", ");
        add(&builder, nidsd_http2_value(message, entry));
        finish(&builder, value);
    }
    return found;
}

static bool get_joined(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    return join(parser, message_of(query), query->argument, value);
}

static bool get_cookie(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    return join(parser, message_of(query), cookie_kind(query), value);
}

static bool get_first(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    *value = nidsd_http2_find(message_of(query), query->argument);
    return nidsd_http2_has(message_of(query), query->argument);
}

static bool get_uri(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                    struct nidsd_slice *value)
{
    *value = nidsd_http_target_uri(parser, nidsd_http2_find(message_of(query), NIDSD_HTTP2_PATH));
    return nidsd_http2_has(message_of(query), NIDSD_HTTP2_PATH);
}

/* The latest, as an interim response must not hide the final one. */
static bool get_status(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    const struct nidsd_http2_message *message = message_of(query);
    for (size_t i = nidsd_http2_entry_count(message); i--;) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, i);
        if (entry->kind == NIDSD_HTTP2_STATUS) {
            *value = nidsd_http2_value(message, entry);
            return true;
        }
    }
    return false;
}

static enum nidsd_http2_header_kind host_kind(const struct nidsd_http2_message *message)
{
    return nidsd_http2_has(message, NIDSD_HTTP2_AUTHORITY) ? NIDSD_HTTP2_AUTHORITY
                                                           : NIDSD_HTTP2_HOST;
}

static bool get_host(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_http2_message *message = message_of(query);
    struct nidsd_slice authority = nidsd_http2_find(message, host_kind(message));
    size_t at = nidsd_slice_find(authority, '@');
    if (at < authority.length)
        authority = nidsd_slice_after(authority, at + 1);
    *value = nidsd_http_authority_host(parser, authority).name;
    return value->length;
}

static bool get_raw_host(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    return join(parser, message_of(query), host_kind(message_of(query)), value);
}

static bool get_protocol(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    *value = nidsd_slice_text("HTTP/2");
    return true;
}

static bool get_nothing(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    *value = nidsd_slice_text("");
    return true;
}

static bool get_request_line(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             struct nidsd_slice *value)
{
    const struct nidsd_http2_message *message = message_of(query);
    struct builder builder;
    if (!begin(parser, message, &builder))
        return false;
    add(&builder, nidsd_http2_find(message, NIDSD_HTTP2_METHOD));
    add_text(&builder, " ");
    add(&builder, nidsd_http2_find(message, NIDSD_HTTP2_PATH));
    add_text(&builder, " HTTP/2\r\n");
    return finish(&builder, value);
}

static bool get_response_line(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                              struct nidsd_slice *value)
{
    struct nidsd_slice status;
    struct builder builder;
    if (!begin(parser, message_of(query), &builder))
        return false;
    add_text(&builder, "HTTP/2 ");
    if (get_status(parser, query, &status))
        add(&builder, status);
    add_text(&builder, "\r\n");
    return finish(&builder, value);
}

static bool get_raw_headers(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    *value = nidsd_bytes_slice(&message_of(query)->text);
    return value->length;
}

static bool get_headers(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    const struct nidsd_http2_message *message = message_of(query);
    if (!message->is_untidy)
        return get_raw_headers(parser, query, value);
    struct builder builder;
    if (!begin(parser, message, &builder))
        return false;
    for (size_t i = 0; message->text.data && i < nidsd_http2_entry_count(message); i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, i);
        if (entry->result != NIDSD_HPACK_HEADER || entry->kind == cookie_kind(query))
            continue;
        add(&builder, nidsd_http2_name(message, entry));
        add_text(&builder, ": ");
        add(&builder, nidsd_slice_trim(nidsd_http2_value(message, entry)));
        add_text(&builder, "\r\n");
    }
    return finish(&builder, value);
}

static bool get_header_names(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             struct nidsd_slice *value)
{
    const struct nidsd_http2_message *message = message_of(query);
    struct builder builder;
    if (!begin(parser, message, &builder))
        return false;
    add_text(&builder, "\r\n");
    for (size_t i = 0; i < nidsd_http2_entry_count(message); i++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, i);
        if (entry->result != NIDSD_HPACK_HEADER)
            continue;
        add(&builder, nidsd_http2_name(message, entry));
        add_text(&builder, "\r\n");
    }
    add_text(&builder, "\r\n");
    return finish(&builder, value);
}

/* Counts only the entries that are headers. */
static const struct nidsd_http2_entry *header_at(const struct nidsd_field_query *query)
{
    struct nidsd_http2_tx *tx = nidsd_http2_tx_of(query->tx);
    const struct nidsd_http2_message *message = message_of(query);
    struct nidsd_http2_bookmark *mark = &tx->messages[query->direction].bookmark;
    if (mark->header > query->index)
        *mark = (struct nidsd_http2_bookmark){ 0 };
    for (; mark->entry < nidsd_http2_entry_count(message); mark->entry++) {
        const struct nidsd_http2_entry *entry = nidsd_http2_entry_at(message, mark->entry);
        if (entry->result != NIDSD_HPACK_HEADER)
            continue;
        if (mark->header == query->index)
            return entry;
        mark->header++;
    }
    return NULL;
}

static bool get_one_header(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           struct nidsd_slice *value)
{
    const struct nidsd_http2_entry *entry = header_at(query);
    if (entry)
        *value = nidsd_http2_line(message_of(query), entry);
    return entry;
}

static bool get_one_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    const struct nidsd_http2_entry *entry = header_at(query);
    if (entry)
        *value = nidsd_http2_name(message_of(query), entry);
    return entry;
}

static bool get_parameter(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    const struct nidsd_file *file = nidsd_file_at(query->tx, NIDSD_TO_SERVER, 0);
    return nidsd_http_parameter_at(
        nidsd_http2_find(message_of(query), NIDSD_HTTP2_PATH),
        file ? nidsd_bytes_slice(&file->body.bytes) : nidsd_slice_text(""), query->index, value);
}

static bool get_note(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     uint64_t *value)
{
    size_t count;
    const uint64_t *values = nidsd_http2_notes_of(message_of(query), query->argument, &count);
    if (query->index >= count)
        return false;
    *value = values[query->index];
    return true;
}

/* A DNS keyword's argument is its position among DNS's own fields, which do the work. */
static const struct nidsd_field *ask_dns(const struct nidsd_field_query *query,
                                         struct nidsd_field_query *inner)
{
    const struct nidsd_field *field = &nidsd_dns_fields[query->argument];
    *inner = *query;
    inner->tx = nidsd_http2_dns_of(nidsd_http2_tx_of(query->tx), query->direction);
    inner->argument = field->argument;
    return inner->tx ? field : NULL;
}

static bool get_dns_name(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    struct nidsd_field_query inner;
    const struct nidsd_field *field = ask_dns(query, &inner);
    return field && field->bytes(parser, &inner, value);
}

static bool get_dns_number(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           uint64_t *value)
{
    struct nidsd_field_query inner;
    const struct nidsd_field *field = ask_dns(query, &inner);
    return field && field->number(parser, &inner, value);
}

/* clang-format off */
#define REQUEST(part) .stage = { NIDSD_HTTP2_##part, NIDSD_NEVER }
#define RESPONSE(part) .stage = { NIDSD_NEVER, NIDSD_HTTP2_##part }
#define BOTH(part) .stage = { NIDSD_HTTP2_##part, NIDSD_HTTP2_##part }
#define PART(kind) (1U << NIDSD_HTTP2_##kind)
#define FIRST(kind) .bytes = get_first, .argument = NIDSD_HTTP2_##kind, .needs = PART(kind)
#define HEADER(kind) .bytes = get_joined, .argument = NIDSD_HTTP2_##kind, .needs = PART(kind)
#define OF_HEADERS(getter) .bytes = (getter), .needs = NIDSD_HTTP2_ANY_HEADER
#define OF_HOST(getter) .bytes = (getter), .needs = PART(AUTHORITY) | PART(HOST)
#define NOTE(kind) \
    BOTH(STARTED), .multiple = true, .number = get_note, .argument = NIDSD_HTTP2_NOTE_##kind
#define DNS_NAMES(field) \
    .multiple = true, .bytes = get_dns_name, .argument = NIDSD_DNS_FIELD_##field, \
    .needs = NIDSD_HTTP2_PART_DNS
#define DNS_NUMBER(field) .number = get_dns_number, .argument = NIDSD_DNS_FIELD_##field

const struct nidsd_field nidsd_http2_fields[] = {
    NIDSD_FILE_FIELDS(NIDSD_HTTP2_HAS_DATA, NIDSD_HTTP2_HAS_DATA),
    [NIDSD_HTTP2_FIELD_REQUEST_BODY] =
    { "http.request_body", "The request's body, decompressed",
      REQUEST(HAS_DATA), .body = nidsd_file_get_data, .needs = NIDSD_PART_FILE },
    [NIDSD_HTTP2_FIELD_RESPONSE_BODY] =
    { "http.response_body", "The response's body, decompressed",
      RESPONSE(HAS_DATA), .multiple = true, .body = nidsd_file_get_data, .needs = NIDSD_PART_FILE },
    [NIDSD_HTTP2_FIELD_PARAMETER] =
    { "http.parameter", "Each name=value of the query and the request's body, as it was sent",
      REQUEST(ENDED), .multiple = true, .bytes = get_parameter },

    [NIDSD_HTTP2_FIELD_NOTES] =
    { "http2.frametype", "Compare the type of each frame, as a number or a name such as GOAWAY",
      NOTE(TYPE), .number_named = nidsd_http2_frame_type_named },
    { "http2.errorcode", "Compare the code of each GOAWAY and RST_STREAM, as a number or a name",
      NOTE(ERROR), .number_named = nidsd_http2_error_named },
    { "http2.priority", "Compare the weight in each PRIORITY and HEADERS frame, from 0 to 255",
      NOTE(PRIORITY) },
    { "http2.window", "Compare the increment of each WINDOW_UPDATE",
      NOTE(WINDOW) },
    { "http2.size_update", "Compare each new size of the HPACK table",
      NOTE(SIZE_UPDATE) },
    { "http2.settings", "Test for a setting by name, and compare its value",
      BOTH(STARTED), .syntax = &nidsd_http2_setting_syntax, .test = nidsd_http2_test_setting },
    { "http2.header_name", "The name of each header",
      BOTH(HAS_HEADERS), .multiple = true, OF_HEADERS(get_one_name) },

    { "http.request_line|http_request_line", "The method, the path, HTTP/2 and a line end",
      REQUEST(HAS_HEADERS), OF_HEADERS(get_request_line) },
    { "http.method", "The :method header",
      REQUEST(HAS_HEADERS), .weak = true, FIRST(METHOD) },
    { "http.uri", "The :path header, normalised",
      REQUEST(HAS_HEADERS), .bytes = get_uri, .needs = PART(PATH) },
    { "http.uri.raw", "The :path header as it was sent",
      REQUEST(HAS_HEADERS), FIRST(PATH) },
    { "http.protocol|http_protocol", "Always HTTP/2",
      BOTH(HAS_HEADERS), .weak = true, .bytes = get_protocol },
    { "http.response_line|http_response_line", "HTTP/2, the status code and a line end",
      RESPONSE(HAS_HEADERS), OF_HEADERS(get_response_line) },
    { "http.stat_code", "The latest :status header",
      RESPONSE(HAS_HEADERS), .weak = true, .bytes = get_status, .needs = PART(STATUS) },
    { "http.stat_msg", "Always empty",
      RESPONSE(HAS_HEADERS), .weak = true, .bytes = get_nothing },

    { "http.header", "The headers but for cookies, with their values trimmed",
      BOTH(HAS_HEADERS), OF_HEADERS(get_headers) },
    { "http.header.raw", "The headers, a line each",
      BOTH(HAS_HEADERS), OF_HEADERS(get_raw_headers) },
    { "http.head", "The same, as there is no start line",
      BOTH(HAS_HEADERS), OF_HEADERS(get_raw_headers) },
    { "http.header_names|http_header_names", "The headers' names, each between line ends",
      BOTH(HAS_HEADERS), OF_HEADERS(get_header_names) },
    { "http.request_header|http_request_header", "Each header of the request",
      REQUEST(HAS_HEADERS), .multiple = true, OF_HEADERS(get_one_header) },
    { "http.response_header|http_response_header", "Each header of the response",
      RESPONSE(HAS_HEADERS), .multiple = true, OF_HEADERS(get_one_header) },

    { "http.host", "The host, in lower case and without its user and port",
      REQUEST(HAS_HEADERS), .lower_case = true, OF_HOST(get_host) },
    { "http.host.raw", "The :authority header, or else Host",
      REQUEST(HAS_HEADERS), OF_HOST(get_raw_host) },
    { "http.cookie", "The Cookie or Set-Cookie headers",
      BOTH(HAS_HEADERS), .bytes = get_cookie, .needs = PART(COOKIE) | PART(SET_COOKIE) },
    { "http.user_agent", "The User-Agent header",
      REQUEST(HAS_HEADERS), HEADER(USER_AGENT) },
    { "http.accept|http_accept", "The Accept header",
      REQUEST(HAS_HEADERS), .weak = true, HEADER(ACCEPT) },
    { "http.accept_enc|http_accept_enc", "The Accept-Encoding header",
      REQUEST(HAS_HEADERS), .weak = true, HEADER(ACCEPT_ENCODING) },
    { "http.accept_lang|http_accept_lang", "The Accept-Language header",
      REQUEST(HAS_HEADERS), .weak = true, HEADER(ACCEPT_LANGUAGE) },
    { "http.referer|http_referer", "The Referer header",
      REQUEST(HAS_HEADERS), HEADER(REFERER) },
    { "http.connection|http_connection", "The Connection header",
      BOTH(HAS_HEADERS), .weak = true, HEADER(CONNECTION) },
    { "http.content_type|http_content_type", "The Content-Type header",
      BOTH(HAS_HEADERS), .weak = true, HEADER(CONTENT_TYPE) },
    { "http.content_len|http_content_len", "The Content-Length header",
      BOTH(HAS_HEADERS), .weak = true, HEADER(CONTENT_LENGTH) },
    { "http.server", "The Server header",
      RESPONSE(HAS_HEADERS), HEADER(SERVER) },
    { "http.location", "The Location header",
      RESPONSE(HAS_HEADERS), HEADER(LOCATION) },

    [NIDSD_HTTP2_FIELD_COUNT] =
    { "dns.query|dns_query", "Each name that a request asks about",
      REQUEST(HAS_HEADERS), DNS_NAMES(QUERY) },
    { "dns.queries.rrname|dns.query.name", "Each name in the queries of a request or a response",
      BOTH(HAS_HEADERS), DNS_NAMES(QUERIES) },
    { "dns.answers.rrname|dns.answer.name", "The name of each answer",
      BOTH(HAS_HEADERS), DNS_NAMES(ANSWERS) },
    { "dns.authorities.rrname", "The name of each authority record",
      BOTH(HAS_HEADERS), DNS_NAMES(AUTHORITIES) },
    { "dns.additionals.rrname", "The name of each additional record",
      BOTH(HAS_HEADERS), DNS_NAMES(ADDITIONALS) },
    { "dns.response.rrname", "Each name in a response",
      RESPONSE(HAS_HEADERS), DNS_NAMES(RESPONSE) },
    { "dns.opcode", "Compare the header's opcode",
      BOTH(HAS_HEADERS), DNS_NUMBER(OPCODE) },
    { "dns.rcode", "Compare the header's response code",
      BOTH(HAS_HEADERS), DNS_NUMBER(RCODE), .number_named = nidsd_dns_rcode_named },
    { "dns.rrtype", "Compare the type of each query in a request, or of each answer in a response",
      BOTH(HAS_HEADERS), DNS_NUMBER(TYPE), .multiple = true,
      .number_named = nidsd_dns_type_named },
};
/* clang-format on */
