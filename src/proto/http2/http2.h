/* What the parts of the HTTP/2 preprocessor share. Functions act on the direction being parsed. */
#pragma once

#include "proto/http2/hpack.h"
#include "proto/http2/transaction.h"
#include "proto/http2/wire.h"

/* The fields that cost the parser work come first, so that it can ask whether they are wanted. */
enum {
    NIDSD_HTTP2_FIELD_REQUEST_BODY = NIDSD_FILE_FIELD_COUNT,
    NIDSD_HTTP2_FIELD_RESPONSE_BODY,
    NIDSD_HTTP2_FIELD_PARAMETER,
    NIDSD_HTTP2_FIELD_NOTES, /* one for each enum nidsd_http2_note */
    NIDSD_HTTP2_FIELD_COUNT = 40,
    NIDSD_DOH2_FIELD_COUNT = NIDSD_HTTP2_FIELD_COUNT + NIDSD_DNS_FIELD_COUNT,
};

/* The frames that rules can name. */
enum {
    NIDSD_HTTP2_FRAME_HDR,
    NIDSD_HTTP2_FRAME_DATA,
    NIDSD_HTTP2_FRAME_PDU,
};

enum nidsd_http2_phase {
    NIDSD_HTTP2_AT_START,
    NIDSD_HTTP2_AT_FRAME,
    NIDSD_HTTP2_IN_FRAME,
    NIDSD_HTTP2_LOST, /* looking for bytes that can be a frame's header */
};

struct nidsd_http2_reader {
    struct nidsd_http2_tx *tx;      /* of the frame or the header block being read; may be NULL */
    struct nidsd_http2_frame frame; /* being read */
    uint32_t left;                  /* of its payload, without the padding */
    uint8_t padding;
    uint8_t phase;

    bool in_block;      /* a header block lacks its last frame */
    bool block_lost;    /* and the rest of it cannot be decoded */
    bool decoded_early; /* in part, as it was too long to wait */
    bool ends_stream;   /* once the block is whole */
    struct nidsd_bytes block;
    struct nidsd_hpack hpack;
    uint32_t header_debt; /* bytes of headers that are not yet paid for by bytes on the wire */
};

struct nidsd_http2_state {
    struct nidsd_http2_reader readers[2];
    struct nidsd_bytes streams; /* oldest first */
    uint32_t vacant;            /* places at the start of that list */
    uint32_t spent;             /* streams in it on which nothing is awaited */
    uint32_t highest_stream_id;
    bool past_preamble;
    uint64_t compressed; /* bytes of all bodies, before and after decompression */
    uint64_t decompressed;
};

static inline struct nidsd_http2_state *nidsd_http2_state_of(const struct nidsd_parser *parser)
{
    return parser->app->own;
}

static inline struct nidsd_http2_reader *nidsd_http2_reader_of(const struct nidsd_parser *parser)
{
    return &nidsd_http2_state_of(parser)->readers[parser->direction];
}

/* probe.c */
enum nidsd_probe_result nidsd_http2_probe(const struct nidsd_probe *probe);
/* Whether an ordinary peer could have sent this header, on a connection that has got so far. */
bool nidsd_http2_is_plausible(struct nidsd_http2_frame frame, uint32_t highest_stream_id);

/* parser.c */
size_t nidsd_http2_parse(struct nidsd_parser *parser, struct nidsd_slice input);
void nidsd_http2_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length);
void nidsd_http2_finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed);
void nidsd_http2_take_settings(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                               struct nidsd_slice payload);

/* streams.c */
/*
 * The stream's transaction, which is a new one for stream 0, and for more of a message on a stream
 * that is closed. NULL for want of memory or room.
 */
struct nidsd_http2_tx *nidsd_http2_stream(struct nidsd_parser *parser, uint32_t id,
                                          bool for_message);
void nidsd_http2_reach(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                       enum nidsd_http2_stage stage);
void nidsd_http2_end_message(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             enum nidsd_file_state state);
void nidsd_http2_close(struct nidsd_parser *parser, struct nidsd_http2_tx *tx);
void nidsd_http2_end_all(struct nidsd_parser *parser);
void nidsd_http2_damage_all(struct nidsd_parser *parser);
void nidsd_http2_note(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                      enum nidsd_http2_note kind, uint64_t value);
void nidsd_http2_release_tx(struct nidsd_parser *parser, struct nidsd_tx *base);
void nidsd_http2_release_state(struct nidsd_parser *parser);
void nidsd_http2_copy_tx(struct nidsd_copy *copy, struct nidsd_tx *to, const struct nidsd_tx *from);
void nidsd_http2_copy_state(struct nidsd_copy *copy);

/* headers.c */
/* The next bytes of the reader's header block; "last" with those that end it. */
void nidsd_http2_take_fragment(struct nidsd_parser *parser, struct nidsd_slice bytes, bool last);
/* Decodes what has come of the block, if there is one, and gives up on the rest and the table. */
void nidsd_http2_lose_block(struct nidsd_parser *parser);
void nidsd_http2_add_header(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                            struct nidsd_slice name, struct nidsd_slice value);

/* content.c */
void nidsd_http2_content_take(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                              struct nidsd_slice bytes);
void nidsd_http2_content_gap(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             uint64_t length);
/* Does nothing unless a body is arriving in that direction. */
void nidsd_http2_content_end(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             enum nidsd_direction direction, enum nidsd_file_state state);
void nidsd_http2_content_release(struct nidsd_pool *pool, struct nidsd_http2_message *message);
void nidsd_http2_content_copy(struct nidsd_copy *copy, struct nidsd_http2_message *message,
                              const struct nidsd_tx *to, const struct nidsd_tx *from);

/* doh.c */
bool nidsd_doh_is_body(const struct nidsd_http2_message *message);
/* False once the message is too long to be one. */
bool nidsd_doh_take(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                    enum nidsd_direction direction, struct nidsd_slice bytes);
void nidsd_doh_end(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                   enum nidsd_direction direction);
/* Looks for a query in the request's path. */
void nidsd_doh_read_path(struct nidsd_parser *parser, struct nidsd_http2_tx *tx);
void nidsd_doh_release(struct nidsd_pool *pool, struct nidsd_http2_message *message);

/* upgrade.c */
/* Decodes up to the first byte that is not base64url, into parser->scratch. */
struct nidsd_slice nidsd_http2_base64url(struct nidsd_parser *parser, struct nidsd_slice text);
void nidsd_http2_inherit(struct nidsd_parser *parser, struct nidsd_slice bequest);

/* fields.c: HTTP/2's, then those that DNS over it has besides. */
extern const struct nidsd_field nidsd_http2_fields[NIDSD_DOH2_FIELD_COUNT];

/* setting_keyword.c */
extern const struct nidsd_test_syntax nidsd_http2_setting_syntax;
bool nidsd_http2_test_setting(struct nidsd_parser *parser, const struct nidsd_field_query *query,
                              const void *parsed);

/* eve.c */
const char *nidsd_http2_record_type(const struct nidsd_parser *parser, const struct nidsd_tx *base);
bool nidsd_http2_describe(struct nidsd_parser *parser, struct nidsd_tx *base,
                          const struct nidsd_describe *how, struct nidsd_json *json);
