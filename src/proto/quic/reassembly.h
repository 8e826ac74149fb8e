/* Joins the pieces of one direction's CRYPTO stream, in any order. The first copy of a byte wins.
 */
#pragma once

#include "base/pool.h"

enum {
    NIDSD_QUIC_LONGEST_STREAM = 1 << 16
};

/* All zeros is an empty one. */
struct nidsd_quic_stream {
    struct nidsd_bytes data;    /* up to the highest offset so far, with holes */
    struct nidsd_bytes present; /* for each of those bytes, 0 if it is in a hole */
    uint32_t joined;            /* where the first hole starts */
};

/* The piece ends within NIDSD_QUIC_LONGEST_STREAM. False for want of memory. */
bool nidsd_quic_stream_add(struct nidsd_pool *pool, struct nidsd_quic_stream *stream, size_t offset,
                           struct nidsd_slice piece);
void nidsd_quic_stream_release(struct nidsd_pool *pool, struct nidsd_quic_stream *stream);

static inline struct nidsd_slice nidsd_quic_stream_start(const struct nidsd_quic_stream *stream)
{
    return nidsd_slice_first(nidsd_bytes_slice(&stream->data), stream->joined);
}
