/* A transaction is a stream, or one frame that concerns the whole connection. */
#pragma once

#include "proto/dns/dns.h"
#include "proto/file.h"
#include "proto/http/decompress.h"

enum nidsd_http2_stage {
    NIDSD_HTTP2_STARTED,
    NIDSD_HTTP2_HAS_HEADERS,
    NIDSD_HTTP2_HAS_DATA,
    NIDSD_HTTP2_ENDED,  /* in this direction; frames about the stream may still follow */
    NIDSD_HTTP2_CLOSED, /* in both */
};

/* clang-format off */
#define NIDSD_HTTP2_EVENTS(X) \
    X(BAD_FRAME_HEADER, "invalid_frame_header") \
    X(BAD_PREFACE, "invalid_client_magic") \
    X(BAD_FRAME_DATA, "invalid_frame_data") \
    X(BAD_HEADER, "invalid_header") \
    X(BAD_FRAME_LENGTH, "invalid_frame_length") \
    X(EXTRA_HEADER_DATA, "extra_header_data") \
    X(LONG_FRAME, "long_frame_data") \
    X(STREAM_REUSED, "stream_id_reuse") \
    X(BAD_UPGRADE_SETTINGS, "invalid_http1_settings") \
    X(DECOMPRESSION_FAILED, "failed_decompression") \
    X(BAD_RANGE, "invalid_range") \
    X(NUMBER_OVERFLOW, "header_integer_overflow") \
    X(TOO_MANY_STREAMS, "too_many_streams") \
    X(HOST_MISMATCH, "authority_host_mismatch") \
    X(USER_IN_URI, "userinfo_in_uri") \
    X(LONG_BLOCK, "reassembly_limit_reached") \
    X(LONG_DNS_REQUEST, "dns_request_too_long") \
    X(LONG_DNS_RESPONSE, "dns_response_too_long") \
    X(DATA_ON_STREAM_ZERO, "data_stream_zero") \
    X(TOO_MANY_FRAMES, "too_many_frames") \
    X(COMPRESSION_BOMB, "compression_bomb") \
    X(TABLE_OVERFLOW, "header_table_overflow") \
    X(STRAY_CONTINUATION, "continuation_without_headers") \
    X(LONG_HEADERS, "too_long_repeated_headers") \
    X(TOO_MANY_HEADERS, "too_many_headers")

/* The headers that the parser, a keyword or the record asks for by name. */
#define NIDSD_HTTP2_KNOWN_HEADERS(X) \
    X(AUTHORITY, ":authority") \
    X(METHOD, ":method") \
    X(PATH, ":path") \
    X(STATUS, ":status") \
    X(ACCEPT, "accept") \
    X(ACCEPT_ENCODING, "accept-encoding") \
    X(ACCEPT_LANGUAGE, "accept-language") \
    X(CONNECTION, "connection") \
    X(CONTENT_ENCODING, "content-encoding") \
    X(CONTENT_LENGTH, "content-length") \
    X(CONTENT_RANGE, "content-range") \
    X(CONTENT_TYPE, "content-type") \
    X(COOKIE, "cookie") \
    X(HOST, "host") \
    X(LOCATION, "location") \
    X(REFERER, "referer") \
    X(SERVER, "server") \
    X(SET_COOKIE, "set-cookie") \
    X(USER_AGENT, "user-agent")

#define X(id, name) NIDSD_HTTP2_EVENT_##id,
enum nidsd_http2_event {
    NIDSD_HTTP2_EVENTS(X)
};
#undef X

#define X(id, name) NIDSD_HTTP2_##id,
enum nidsd_http2_header_kind {
    NIDSD_HTTP2_KNOWN_HEADERS(X)
    NIDSD_HTTP2_OTHER_HEADER,
};
#undef X
/* clang-format on */

/* The protocol's own parts of a transaction: a bit for each kind of header, and then one. */
enum {
    NIDSD_HTTP2_PART_DNS = 2 << NIDSD_HTTP2_OTHER_HEADER,
    NIDSD_HTTP2_ANY_HEADER = NIDSD_HTTP2_PART_DNS - 1,
};

/* One instruction of a header block. Only a header has a line in the message's text. */
struct nidsd_http2_entry {
    uint32_t start;
    uint32_t name_length;
    uint32_t value_length; /* or the size that an update names */
    uint8_t result;        /* enum nidsd_hpack_result */
    uint8_t kind;
};

/* The numbers in frames that keywords compare. */
enum nidsd_http2_note {
    NIDSD_HTTP2_NOTE_TYPE,
    NIDSD_HTTP2_NOTE_ERROR,
    NIDSD_HTTP2_NOTE_PRIORITY,
    NIDSD_HTTP2_NOTE_WINDOW,
    NIDSD_HTTP2_NOTE_SIZE_UPDATE,
    NIDSD_HTTP2_NOTE_SETTING, /* its identifier in the high half, its value in the low */
    NIDSD_HTTP2_NOTE_KINDS,
};

struct nidsd_http2_notes {
    struct nidsd_bytes lists[NIDSD_HTTP2_NOTE_KINDS]; /* of uint64_t */
};

/* A body while it arrives. */
struct nidsd_http2_content {
    struct nidsd_file *file;
    struct nidsd_http_decompressor decompressor;
    struct nidsd_bytes part; /* its bytes, if it is a range that is to be joined with others */
    bool is_part;
    bool is_dns;
    bool stopped; /* its further bytes are passed over */
};

struct nidsd_http2_dns {
    struct nidsd_bytes wire;
    struct nidsd_dns_tx tx; /* in no list; what DNS's keywords and record read */
    bool readable;
};

/* Where a keyword found its last header, so that reading all of them takes one pass. */
struct nidsd_http2_bookmark {
    uint32_t entry;
    uint32_t header;
};

/* What one end has sent on a stream. */
struct nidsd_http2_message {
    struct nidsd_bytes text;    /* "name: value\r\n" for each header, trailers included */
    struct nidsd_bytes entries; /* struct nidsd_http2_entry */
    uint32_t kinds;             /* a bit for each kind of header that keywords can ask for */
    uint32_t frame_count;
    struct nidsd_http2_bookmark bookmark;
    bool is_untidy;                  /* a header is a cookie, or has blanks around its value */
    bool has_gap;                    /* some of its body may be missing */
    struct nidsd_http2_notes *notes; /* these three are made when first needed */
    struct nidsd_http2_content *content;
    struct nidsd_http2_dns *dns;
};

struct nidsd_http2_tx {
    struct nidsd_tx base;
    struct nidsd_http2_message messages[2]; /* by direction */
    uint32_t stream_id;
    uint8_t has_settings; /* a bit for each direction */
    bool is_listed;       /* among the connection's streams */
};

static inline struct nidsd_http2_tx *nidsd_http2_tx_of(struct nidsd_tx *tx)
{
    return (struct nidsd_http2_tx *)tx;
}

/* The transaction may be NULL. */
static inline void nidsd_http2_raise(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                                     enum nidsd_http2_event event)
{
    if (tx)
        nidsd_tx_event(parser, &tx->base, event);
}

static inline size_t nidsd_http2_entry_count(const struct nidsd_http2_message *message)
{
    return message->entries.length / sizeof(struct nidsd_http2_entry);
}

static inline const struct nidsd_http2_entry *
nidsd_http2_entry_at(const struct nidsd_http2_message *message, size_t index)
{
    return (const struct nidsd_http2_entry *)message->entries.data + index;
}

/* The name, a colon, a space and the value. These three are empty for what is not a header. */
static inline struct nidsd_slice nidsd_http2_line(const struct nidsd_http2_message *message,
                                                  const struct nidsd_http2_entry *entry)
{
    size_t length = entry->name_length + strlen(": ") + entry->value_length;
    return nidsd_slice_first(nidsd_slice_after(nidsd_bytes_slice(&message->text), entry->start),
                             entry->name_length ? length : 0);
}

static inline struct nidsd_slice nidsd_http2_name(const struct nidsd_http2_message *message,
                                                  const struct nidsd_http2_entry *entry)
{
    return nidsd_slice_first(nidsd_http2_line(message, entry), entry->name_length);
}

static inline struct nidsd_slice nidsd_http2_value(const struct nidsd_http2_message *message,
                                                   const struct nidsd_http2_entry *entry)
{
    return nidsd_slice_after(nidsd_http2_line(message, entry), entry->name_length + strlen(": "));
}

static inline bool nidsd_http2_has(const struct nidsd_http2_message *message,
                                   enum nidsd_http2_header_kind kind)
{
    return message->kinds >> kind & 1;
}

/* The value of the first header of that kind; empty if there is none. */
struct nidsd_slice nidsd_http2_find(const struct nidsd_http2_message *message,
                                    enum nidsd_http2_header_kind kind);

static inline const uint64_t *nidsd_http2_notes_of(const struct nidsd_http2_message *message,
                                                   enum nidsd_http2_note kind, size_t *count)
{
    const struct nidsd_bytes *list = message->notes ? &message->notes->lists[kind] : NULL;
    *count = list ? list->length / sizeof(uint64_t) : 0;
    return list ? (const uint64_t *)list->data : NULL;
}

/* NULL unless that direction has carried a DNS message that could be read. */
static inline struct nidsd_tx *nidsd_http2_dns_of(const struct nidsd_http2_tx *tx,
                                                  enum nidsd_direction direction)
{
    struct nidsd_http2_dns *dns = tx->messages[direction].dns;
    return dns && dns->readable ? &dns->tx.head : NULL;
}
