#include "proto/http/fields.h"

#include "proto/http/headers.h"
#include "proto/http/uri.h"

static struct nidsd_http_message *message_of(const struct nidsd_field_query *query)
{
    return &nidsd_http_tx_of(query->tx)->messages[query->direction];
}

static enum nidsd_http_header_kind cookie_kind(const struct nidsd_field_query *query)
{
    return query->direction == NIDSD_TO_SERVER ? NIDSD_HTTP_COOKIE : NIDSD_HTTP_SET_COOKIE;
}

static bool get_word(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    *value = nidsd_http_word(message_of(query), query->argument);
    return value->length;
}

/* A status line keeps its line end, as it does in Suricata. */
static bool get_line(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    bool request = query->direction == NIDSD_TO_SERVER;
    *value =
        nidsd_slice_of(message->text.data, request ? message->line_length : message->headers_start);
    return message->line_length;
}

static bool get_uri(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                    struct nidsd_slice *value)
{
    *value = nidsd_http_uri(parser, nidsd_http_tx_of(query->tx));
    return message_of(query)->line_length;
}

static bool get_host(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                     struct nidsd_slice *value)
{
    *value = nidsd_http_host(parser, nidsd_http_tx_of(query->tx)).name;
    return value->length;
}

static bool get_raw_host(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                         struct nidsd_slice *value)
{
    *value = nidsd_http_target_host(parser, nidsd_http_tx_of(query->tx)).name;
    return value->length || nidsd_http_find(message_of(query), NIDSD_HTTP_HOST, value);
}

static bool get_known_header(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             struct nidsd_slice *value)
{
    return nidsd_http_find(message_of(query), query->argument, value);
}

static bool get_cookie(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                       struct nidsd_slice *value)
{
    return nidsd_http_find(message_of(query), cookie_kind(query), value);
}

static bool get_raw_headers(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                            struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    struct nidsd_http_span span = { message->headers_start,
                                    message->headers_end - message->headers_start };
    *value = nidsd_http_span_in(&message->text, span);
    return value->length;
}

/*
 * Builds a buffer from pieces. While they follow one another in the message's text, as they do in
 * a well-formed one, the buffer is that stretch of text and nothing is copied.
 */
struct builder {
    struct nidsd_arena *scratch;
    const struct nidsd_http_message *message;
    size_t most; /* bytes that it can come to */
    struct nidsd_slice built;
    uint8_t *copy;
    bool failed;
};

static struct builder builder_at(struct nidsd_parser *parser,
                                 const struct nidsd_http_message *message, uint32_t start)
{
    size_t separators = strlen(": \r\n") * (nidsd_http_header_count(message) + 1);
    return (struct builder){
        .scratch = parser->scratch,
        .message = message,
        .most = message->text.length + message->joined.length + separators,
        .built = nidsd_slice_of(message->text.data + start, 0),
    };
}

static bool start_copying(struct builder *builder)
{
    builder->copy = nidsd_arena_take(builder->scratch, builder->most);
    builder->failed = !builder->copy;
    if (builder->copy)
        builder->built.data = memcpy(builder->copy, builder->built.data, builder->built.length);
    return builder->copy;
}

static inline void add(struct builder *builder, struct nidsd_slice piece)
{
    if (piece.length == 0)
        return;
    if (!builder->copy) {
        const uint8_t *next = builder->built.data + builder->built.length;
        const struct nidsd_bytes *text = &builder->message->text;
        size_t left = text->data + text->length - next;
        if (piece.data == next ||
            (piece.length <= left && memcmp(next, piece.data, piece.length) == 0)) {
            builder->built.length += piece.length;
            return;
        }
        if (!start_copying(builder))
            return;
    }
    memcpy(builder->copy + builder->built.length, piece.data, piece.length);
    builder->built.length += piece.length;
}

static void add_line_end(struct builder *builder)
{
    add(builder, nidsd_slice_text("\r\n"));
}

static void add_header(struct builder *builder, const struct nidsd_http_header *header)
{
    add(builder, nidsd_http_name(builder->message, header));
    add(builder, nidsd_slice_text(": "));
    add(builder, nidsd_http_value(builder->message, header));
}

static bool finish(const struct builder *builder, struct nidsd_slice *value)
{
    *value = nidsd_slice_of(builder->built.data, builder->built.length);
    return value->length && !builder->failed;
}

static bool get_headers(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                        struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    if (nidsd_http_header_count(message) == 0)
        return false;
    struct builder builder = builder_at(parser, message, message->headers_start);
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        const struct nidsd_http_header *header = nidsd_http_header_at(message, i);
        if (header->kind == cookie_kind(query))
            continue;
        add_header(&builder, header);
        add_line_end(&builder);
    }
    return finish(&builder, value);
}

static bool get_header_names(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                             struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    if (nidsd_http_header_count(message) == 0)
        return false;
    struct builder builder = builder_at(parser, message, 0);
    add_line_end(&builder);
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        add(&builder, nidsd_http_name(message, nidsd_http_header_at(message, i)));
        add_line_end(&builder);
    }
    add_line_end(&builder);
    return finish(&builder, value);
}

static bool get_start(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                      struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    struct nidsd_slice line;
    if (!get_line(parser, query, &line))
        return false;
    struct builder builder = builder_at(parser, message, 0);
    add(&builder, line);
    add_line_end(&builder);
    for (size_t i = 0; i < nidsd_http_header_count(message); i++) {
        add_header(&builder, nidsd_http_header_at(message, i));
        add_line_end(&builder);
    }
    if (nidsd_http_header_count(message))
        add_line_end(&builder);
    return finish(&builder, value);
}

static bool get_one_header(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                           struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    if (query->index >= nidsd_http_header_count(message))
        return false;
    const struct nidsd_http_header *header = nidsd_http_header_at(message, query->index);
    struct builder builder = builder_at(parser, message, header->name.start);
    builder.most = header->name.length + strlen(": ") + header->value.length;
    add_header(&builder, header);
    return finish(&builder, value);
}

static struct nidsd_body *unless_empty(struct nidsd_body *body)
{
    return body->size || !body->complete ? body : NULL;
}

static struct nidsd_body *get_request_body(struct nidsd_parser *parser,
                                           const struct nidsd_field_query *query)
{
    return unless_empty(&message_of(query)->body);
}

/* A response's first file is its body, which is kept once. */
static struct nidsd_body *get_file_data(struct nidsd_parser *parser,
                                        const struct nidsd_field_query *query)
{
    if (query->direction == NIDSD_TO_SERVER || query->index)
        return nidsd_file_get_data(parser, query);
    return unless_empty(&message_of(query)->body);
}

static bool get_parameter(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                          struct nidsd_slice *value)
{
    const struct nidsd_http_message *message = message_of(query);
    return nidsd_http_parameter_at(nidsd_http_word(message, NIDSD_HTTP_TARGET),
                                   nidsd_bytes_slice(&message->body.bytes), query->index, value);
}

/* clang-format off */
#define REQUEST(part) .stage = { NIDSD_HTTP_##part, NIDSD_NEVER }
#define RESPONSE(part) .stage = { NIDSD_NEVER, NIDSD_HTTP_##part }
#define BOTH(part) .stage = { NIDSD_HTTP_##part, NIDSD_HTTP_##part }
#define WORD(word) .bytes = get_word, .argument = NIDSD_HTTP_##word
#define PART(kind) (1U << NIDSD_HTTP_##kind)
#define HEADER(kind) .bytes = get_known_header, .argument = NIDSD_HTTP_##kind, .needs = PART(kind)

const struct nidsd_field nidsd_http_fields[] = {
    [NIDSD_FILE_FIELD_DATA] =
    { "file.data|file_data", "A response's body, or each file that a request uploads",
      BOTH(BODY), .multiple = true, .body = get_file_data },
    [NIDSD_FILE_FIELD_NAME] =
    { "file.name", "Each file's name, or else the path",
      BOTH(BODY), .multiple = true, .bytes = nidsd_file_get_name, .needs = NIDSD_PART_FILE },
    [NIDSD_FILE_FIELD_MAGIC] =
    { "file.magic", "Each file's type, as libmagic describes it",
      BOTH(BODY), .multiple = true, .bytes = nidsd_file_get_magic, .needs = NIDSD_PART_FILE },
    [NIDSD_HTTP_FIELD_REQUEST_BODY] =
    { "http.request_body", "The request's body, decompressed",
      REQUEST(BODY), .body = get_request_body },
    [NIDSD_HTTP_FIELD_RESPONSE_BODY] =
    { "http.response_body", "The response's body, decompressed",
      RESPONSE(BODY), .multiple = true, .body = get_file_data },
    [NIDSD_HTTP_FIELD_PARAMETER] =
    { "http.parameter", "Each name=value of the query and the request's body, as it was sent",
      REQUEST(COMPLETE), .multiple = true, .bytes = get_parameter },

    { "http.request_line|http_request_line", "The request line, without its line end",
      REQUEST(LINE), .bytes = get_line },
    { "http.method", "The method",
      REQUEST(LINE), .weak = true, WORD(METHOD) },
    { "http.uri", "The path and query, normalised",
      REQUEST(LINE), .bytes = get_uri },
    { "http.uri.raw", "The request's target as it was sent",
      REQUEST(LINE), WORD(TARGET) },
    { "http.protocol|http_protocol", "The protocol in the start line",
      BOTH(LINE), .weak = true, WORD(PROTOCOL) },
    { "http.response_line|http_response_line", "The status line, with its line end",
      RESPONSE(LINE), .bytes = get_line },
    { "http.stat_code", "The status code",
      RESPONSE(LINE), .weak = true, WORD(STATUS) },
    { "http.stat_msg", "The text after the status code",
      RESPONSE(LINE), .weak = true, WORD(REASON) },

    { "http.start|http_start", "The start line and all headers, normalised",
      BOTH(HEADERS), .bytes = get_start },
    { "http.head", "The same, in a buffer that HTTP/2 has too",
      BOTH(HEADERS), .bytes = get_start },
    { "http.header", "The headers but for cookies, normalised",
      BOTH(HEADERS), .bytes = get_headers },
    { "http.header.raw", "The headers as they were sent",
      BOTH(HEADERS), .bytes = get_raw_headers },
    { "http.header_names|http_header_names", "The headers' names, each between line ends",
      BOTH(HEADERS), .bytes = get_header_names },
    { "http.request_header|http_request_header", "Each header of the request",
      REQUEST(HEADERS), .multiple = true, .bytes = get_one_header },
    { "http.response_header|http_response_header", "Each header of the response",
      RESPONSE(HEADERS), .multiple = true, .bytes = get_one_header },

    { "http.host", "The host, in lower case and without its port",
      REQUEST(HEADERS), .lower_case = true, .bytes = get_host },
    { "http.host.raw", "The target's host, or else the Host header",
      REQUEST(HEADERS), .bytes = get_raw_host },
    { "http.cookie", "The Cookie or Set-Cookie header",
      BOTH(HEADERS), .bytes = get_cookie, .needs = PART(COOKIE) | PART(SET_COOKIE) },
    { "http.user_agent", "The User-Agent header",
      REQUEST(HEADERS), HEADER(USER_AGENT) },
    { "http.accept|http_accept", "The Accept header",
      REQUEST(HEADERS), .weak = true, HEADER(ACCEPT) },
    { "http.accept_enc|http_accept_enc", "The Accept-Encoding header",
      REQUEST(HEADERS), .weak = true, HEADER(ACCEPT_ENCODING) },
    { "http.accept_lang|http_accept_lang", "The Accept-Language header",
      REQUEST(HEADERS), .weak = true, HEADER(ACCEPT_LANGUAGE) },
    { "http.referer|http_referer", "The Referer header",
      REQUEST(HEADERS), HEADER(REFERER) },
    { "http.connection|http_connection", "The Connection header",
      BOTH(HEADERS), .weak = true, HEADER(CONNECTION) },
    { "http.content_type|http_content_type", "The Content-Type header",
      BOTH(HEADERS), .weak = true, HEADER(CONTENT_TYPE) },
    { "http.content_len|http_content_len", "The Content-Length header",
      BOTH(HEADERS), .weak = true, HEADER(CONTENT_LENGTH) },
    { "http.server", "The Server header",
      RESPONSE(HEADERS), HEADER(SERVER) },
    { "http.location", "The Location header",
      RESPONSE(HEADERS), HEADER(LOCATION) },
};
/* clang-format on */
