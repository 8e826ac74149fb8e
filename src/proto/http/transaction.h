/* A parsed request and its response. Rules' buffers and log records are made from this alone. */
#pragma once

#include "proto/file.h"
#include "proto/http/events.h"

/* Tools that read Suricata's logs know a response without a request by this text. */
#define NIDSD_HTTP_UNSEEN_TARGET "/libhtp::request_uri_not_seen"

enum {
    NIDSD_HTTP_LONGEST_FORM = 4096 /* that is kept for rows, though no rule reads it */
};

enum nidsd_http_stage {
    NIDSD_HTTP_NOT_STARTED,
    NIDSD_HTTP_LINE,
    NIDSD_HTTP_HEADERS,
    NIDSD_HTTP_BODY,
    NIDSD_HTTP_TRAILER,
    NIDSD_HTTP_COMPLETE,
};

/* The parts of a start line. */
enum nidsd_http_word {
    NIDSD_HTTP_PROTOCOL,
    NIDSD_HTTP_METHOD,
    NIDSD_HTTP_TARGET,
    NIDSD_HTTP_STATUS,
    NIDSD_HTTP_REASON,
    NIDSD_HTTP_WORD_COUNT,
};

/* The methods that change how a message is read. */
enum nidsd_http_method {
    NIDSD_HTTP_UNKNOWN_METHOD,
    NIDSD_HTTP_OTHER_METHOD,
    NIDSD_HTTP_UPLOAD, /* POST or PUT */
    NIDSD_HTTP_HEAD,
    NIDSD_HTTP_CONNECT,
};

/* clang-format off */
/* The headers that are found without a search. */
#define NIDSD_HTTP_KNOWN_HEADERS(X) \
    X(ACCEPT, "accept") \
    X(ACCEPT_ENCODING, "accept-encoding") \
    X(ACCEPT_LANGUAGE, "accept-language") \
    X(AUTHORIZATION, "authorization") \
    X(CONNECTION, "connection") \
    X(CONTENT_DISPOSITION, "content-disposition") \
    X(CONTENT_ENCODING, "content-encoding") \
    X(CONTENT_LENGTH, "content-length") \
    X(CONTENT_RANGE, "content-range") \
    X(CONTENT_TYPE, "content-type") \
    X(COOKIE, "cookie") \
    X(EXPECT, "expect") \
    X(HOST, "host") \
    X(LOCATION, "location") \
    X(REFERER, "referer") \
    X(SERVER, "server") \
    X(SET_COOKIE, "set-cookie") \
    X(TRANSFER_ENCODING, "transfer-encoding") \
    X(USER_AGENT, "user-agent") \
    X(X_FORWARDED_FOR, "x-forwarded-for")

#define X(id, name) NIDSD_HTTP_##id,
enum nidsd_http_header_kind {
    NIDSD_HTTP_KNOWN_HEADERS(X)
    NIDSD_HTTP_OTHER_HEADER
};
#undef X
/* clang-format on */

/* Bytes by position, as their store moves when it grows. */
struct nidsd_http_span {
    uint32_t start;
    uint32_t length;
};

/* All lines with one name make one header. */
struct nidsd_http_header {
    struct nidsd_http_span name;
    struct nidsd_http_span value;
    uint32_t name_hash; /* of a header that is not a known one */
    uint32_t to_join;   /* bytes that later lines will add to the value */
    uint8_t kind;
    bool joined; /* the value is in the message's "joined", not its "text" */
};

struct nidsd_http_message {
    struct nidsd_bytes text;    /* the start line, headers and trailers as they were sent */
    struct nidsd_bytes joined;  /* the values of folded and repeated headers */
    struct nidsd_bytes headers; /* struct nidsd_http_header */
    uint32_t line_length;       /* without its line end; 0 while there is no start line */
    uint32_t headers_start;
    uint32_t headers_end; /* of those that are parsed */
    struct nidsd_http_span words[NIDSD_HTTP_WORD_COUNT];
    uint16_t known[NIDSD_HTTP_OTHER_HEADER]; /* positions in "headers" from 1; 0 for none */
    uint64_t length;                         /* of the body as sent, chunk sizes included */
    uint64_t content_length;                 /* without those, or any excess */
    uint64_t missing_length;                 /* of that content */
    uint64_t decoded_length;                 /* of compressed content, if rows are made */
    struct nidsd_body body;                  /* empty unless a rule wants it */
};

struct nidsd_http_tx {
    struct nidsd_tx base;
    struct nidsd_http_message messages[2]; /* by direction */
    struct nidsd_bytes interim_reason;     /* of the latest interim response, if rows are made */
    uint16_t status;                       /* 0 unless it is a number from 100 to 999 */
    uint8_t method;
    bool simple;            /* HTTP/0.9: no headers either way */
    bool host_settled;      /* the request's head came to its end, so no other Host can follow */
    uint8_t interim_status; /* such as 100 or 103; 0 if none has come */
};

static inline struct nidsd_http_tx *nidsd_http_tx_of(struct nidsd_tx *tx)
{
    return (struct nidsd_http_tx *)tx;
}

static inline const struct nidsd_http_message *nidsd_http_request(const struct nidsd_http_tx *tx)
{
    return &tx->messages[NIDSD_TO_SERVER];
}

static inline const struct nidsd_http_message *nidsd_http_response(const struct nidsd_http_tx *tx)
{
    return &tx->messages[NIDSD_TO_CLIENT];
}

static inline void nidsd_http_raise(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                    enum nidsd_http_event event)
{
    nidsd_tx_event(parser, &tx->base, event);
}

static inline struct nidsd_slice nidsd_http_span_in(const struct nidsd_bytes *store,
                                                    struct nidsd_http_span span)
{
    return nidsd_slice_of(span.length ? store->data + span.start : NULL, span.length);
}

/* The part must lie in the store. */
static inline struct nidsd_http_span nidsd_http_span_of(const struct nidsd_bytes *store,
                                                        struct nidsd_slice part)
{
    return (struct nidsd_http_span){ part.length ? part.data - store->data : 0, part.length };
}

/* Empty if the start line does not have it. */
static inline struct nidsd_slice nidsd_http_word(const struct nidsd_http_message *message,
                                                 enum nidsd_http_word word)
{
    return nidsd_http_span_in(&message->text, message->words[word]);
}

/* Of the body, without its framing and, if rows are made, its compression. */
static inline uint64_t nidsd_http_plain_length(const struct nidsd_http_message *message)
{
    return message->decoded_length ? message->decoded_length : message->content_length;
}

static inline size_t nidsd_http_header_count(const struct nidsd_http_message *message)
{
    return message->headers.length / sizeof(struct nidsd_http_header);
}

static inline struct nidsd_http_header *
nidsd_http_header_at(const struct nidsd_http_message *message, size_t index)
{
    return (struct nidsd_http_header *)message->headers.data + index;
}

static inline struct nidsd_slice nidsd_http_name(const struct nidsd_http_message *message,
                                                 const struct nidsd_http_header *header)
{
    return nidsd_http_span_in(&message->text, header->name);
}

static inline struct nidsd_slice nidsd_http_value(const struct nidsd_http_message *message,
                                                  const struct nidsd_http_header *header)
{
    return nidsd_http_span_in(header->joined ? &message->joined : &message->text, header->value);
}

/* The value of a known header; false if the message has none. */
static inline bool nidsd_http_find(const struct nidsd_http_message *message,
                                   enum nidsd_http_header_kind kind, struct nidsd_slice *value)
{
    if (!message->known[kind])
        return false;
    *value = nidsd_http_value(message, nidsd_http_header_at(message, message->known[kind] - 1));
    return true;
}
