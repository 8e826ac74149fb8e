/* Takes a body's bytes, without their framing, to the buffers that rules want. */
#pragma once

#include "proto/http/decompress.h"
#include "proto/http/uploads.h"

/* One direction's current body. All zeros before its first byte. */
struct nidsd_http_content {
    bool started;
    bool keep_body;
    bool keep_form; /* for rows, the body's start */
    bool find_files;
    bool measures;       /* it is decompressed past its limit, for its length */
    bool is_undecodable; /* it is a copy, and its decompressor could not be copied */
    bool cut_short;      /* it ends before its framing says that it does */
    bool is_part;        /* of a file that is fetched by range */
    struct nidsd_bytes part;
    uint64_t decoded;
    uint64_t declared; /* its Content-Length, if it has one */
    struct nidsd_http_decompressor decompressor;
    struct nidsd_http_form form;
    struct nidsd_http_form *rest; /* takes the bytes past the limit, for rows */
};

/* Gives a body the limits that the settings name for its direction. */
void nidsd_http_body_prepare(const struct nidsd_parser *parser, enum nidsd_direction direction,
                             struct nidsd_body *body);
/* Gives a new transaction's bodies their limits. */
void nidsd_http_content_prepare(const struct nidsd_parser *parser, struct nidsd_http_tx *tx);
void nidsd_http_content_take(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_content *content, struct nidsd_slice bytes);
void nidsd_http_content_gap(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_content *content, uint64_t length);
/* Completes the body, and releases the content for the next one. */
void nidsd_http_content_end(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_content *content);
void nidsd_http_content_release(struct nidsd_pool *pool, struct nidsd_http_content *content);
