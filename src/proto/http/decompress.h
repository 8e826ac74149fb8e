/*
 * Undoes the layers of a Content-Encoding, as the bytes come. The transaction is there for HTTP/1's
 * events; HTTP/2 gives NULL.
 */
#pragma once

#include "proto/copy.h"
#include "proto/http/transaction.h"

/* Where decoded bytes go. take() returns false when it wants no more. */
struct nidsd_http_sink {
    bool (*take)(struct nidsd_parser *parser, void *context, struct nidsd_slice bytes);
    void *context;
};

enum {
    NIDSD_HTTP_MAX_LAYERS = 4
};

struct nidsd_http_decompressor {
    struct nidsd_http_layer *layers[NIDSD_HTTP_MAX_LAYERS]; /* made when first needed */
    uint8_t codings[NIDSD_HTTP_MAX_LAYERS];                 /* as listed: the last is outermost */
    uint8_t count;
    bool failed; /* a layer met bytes that it could not decode */
    bool found_bomb;
    bool is_for_rows; /* inspection has ended, so it raises no events */
    uint64_t taken;
    uint64_t produced; /* by all layers */
    uint64_t given;    /* to the sink */
};

/* Reads the Content-Encoding of this direction's message into a decompressor that is all zeros. */
void nidsd_http_decompressor_open(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                  struct nidsd_http_decompressor *decompressor);
/* The same, given that header's value. */
void nidsd_http_decompressor_open_list(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                       struct nidsd_http_decompressor *decompressor,
                                       struct nidsd_slice list);
/* Bytes that turn out not to be compressed pass as they are. False when no more are wanted. */
bool nidsd_http_decompress(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                           struct nidsd_http_decompressor *decompressor, struct nidsd_slice input,
                           struct nidsd_http_sink sink);
/* At the body's end: passes on the bytes of which no layer made anything. */
void nidsd_http_decompressor_flush(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                                   struct nidsd_http_decompressor *decompressor,
                                   struct nidsd_http_sink sink);
/* Whether HTTP/1 decodes past the body's limit, to tell rules or EVE if this is a bomb. */
bool nidsd_http_bomb_is_awaited(const struct nidsd_parser *parser,
                                const struct nidsd_http_decompressor *decompressor);
/* False if it cannot go on: Brotli's state can only be taken over, once nothing inspects it. */
bool nidsd_http_decompressor_copy(struct nidsd_copy *copy,
                                  struct nidsd_http_decompressor *decompressor);
/* Leaves it all zeros. */
void nidsd_http_decompressor_close(struct nidsd_pool *pool,
                                   struct nidsd_http_decompressor *decompressor);
