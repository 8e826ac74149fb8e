/*
 * One direction of a TCP connection, reassembled. Positions are offsets from its first byte.
 *
 * Data that is in order is appended to one buffer, which holds only what a reader can still use.
 * Data beyond a hole waits in islands until the hole is filled or given up.
 */
#pragma once

#include "base/pool.h"
#include "flow/islands.h"
#include "flow/os_policy.h"

enum {
    NIDSD_STREAM_CUTS = 4
};

/* Which islands the detector has yet to scan, and to keep the hits of. */
enum nidsd_unscanned {
    NIDSD_UNSCANNED_NONE,
    NIDSD_UNSCANNED_LATEST, /* only the segment that came last, which also lies last */
    NIDSD_UNSCANNED_ANY,    /* so each is scanned again when it joins the stream */
};

struct nidsd_stream {
    struct nidsd_bytes data; /* the last bytes before "end" */
    uint64_t end;
    uint64_t acked;     /* may lie beyond the end */
    uint64_t keep_from; /* set by the readers: earlier bytes may be dropped */
    uint32_t end_seq;
    bool closed;   /* it takes no more data */
    bool released; /* the pending bytes go to stream rules without waiting for a full chunk */
    bool finished; /* the parser has been told that it ended */
    uint8_t next_cut : 2;
    uint8_t urgent_taken : 2; /* urgent bytes so far: none, one, or more */
    uint8_t unscanned : 2;    /* enum nidsd_unscanned; of no meaning without islands */

    /* The parser's progress. */
    uint64_t parsed;
    uint64_t offered;
    /* The detector's. */
    uint64_t inspected;
    uint64_t scanned;
    struct nidsd_bytes hits;

    struct nidsd_islands islands;
    uint64_t settled; /* the latest gap or urgent byte: a segment before it has no place */
    uint64_t urgent;  /* one past the position of an urgent byte that is yet to come, or 0 */
    uint32_t cuts[NIDSD_STREAM_CUTS]; /* low bits of where the latest segments start */
};

/* A segment on its way in, and what came of it. */
struct nidsd_segment {
    uint32_t seq;
    struct nidsd_slice bytes;
    const struct nidsd_os_policies *policies; /* NULL: the first copy of a byte always stays */
    const struct nidsd_address *receiver;

    bool appended; /* it now is exactly the last bytes of the stream */
    bool overlapped;
    bool differed;
};

static inline int64_t nidsd_stream_offset_of(const struct nidsd_stream *stream, uint32_t seq)
{
    return (int64_t)stream->end + (int32_t)(seq - stream->end_seq);
}

static inline uint64_t nidsd_stream_start(const struct nidsd_stream *stream)
{
    return stream->end - stream->data.length;
}

/* How far readers may go. */
static inline uint64_t nidsd_stream_ready(const struct nidsd_stream *stream)
{
    return nidsd_min(stream->acked, stream->end);
}

/* As much of that range as is held. */
static inline struct nidsd_slice nidsd_stream_bytes(const struct nidsd_stream *stream,
                                                    uint64_t from, uint64_t to)
{
    uint64_t start = nidsd_stream_start(stream);
    struct nidsd_slice held =
        nidsd_slice_first(nidsd_bytes_slice(&stream->data), nidsd_max(to, start) - start);
    return nidsd_slice_after(held, nidsd_max(from, start) - start);
}

static inline void nidsd_stream_acknowledge(struct nidsd_stream *stream, uint32_t ack)
{
    int64_t offset = nidsd_stream_offset_of(stream, ack);
    if (offset > (int64_t)stream->acked)
        stream->acked = offset;
}

/* The hits that were kept no longer hold for the bytes from there on. */
static inline void nidsd_stream_rescan(struct nidsd_stream *stream, uint64_t from)
{
    stream->scanned = nidsd_min(stream->scanned, from);
    stream->unscanned = NIDSD_UNSCANNED_ANY;
}

/* Whether a segment comes next, to a stream whose only reader, the parser, has consumed all. */
static inline bool nidsd_stream_may_pass(const struct nidsd_stream *stream, uint32_t seq)
{
    return seq == stream->end_seq && stream->parsed == stream->end && !stream->islands.length &&
           !stream->urgent;
}

/* The parser has then consumed so many bytes straight from their packet. */
static inline void nidsd_stream_pass(struct nidsd_stream *stream, size_t length)
{
    stream->data.length = 0;
    stream->end += length;
    stream->end_seq += length;
    stream->parsed = stream->offered = stream->keep_from = stream->end;
}

/* Copies what the parser has yet to consume. Release the copy even after a failure. */
bool nidsd_stream_copy(struct nidsd_pool *pool, struct nidsd_stream *copy,
                       const struct nidsd_stream *stream);

/* False if some of it was not kept, for want of memory. */
bool nidsd_stream_add(struct nidsd_pool *pool, struct nidsd_stream *stream,
                      struct nidsd_segment *segment);
/*
 * Whether any byte that it holds, in order or not, differs from these for the same place. At most
 * one urgent byte lies after "received", up to which the receiver has acknowledged.
 */
bool nidsd_stream_differs(const struct nidsd_stream *stream, uint64_t received, uint32_t seq,
                          struct nidsd_slice bytes);
/*
 * Copies the unbroken bytes beyond a hole that surround "offset", no further back than "from" and
 * no further on than "to". Returns how many; 0 if no island has that offset.
 */
size_t nidsd_stream_copy_island(const struct nidsd_stream *stream, uint64_t offset, uint64_t from,
                                uint64_t to, uint8_t *out);
/* Takes the byte with this number out of the stream when it comes. False if that is no news. */
bool nidsd_stream_expect_urgent(struct nidsd_stream *stream, uint32_t seq);

/* Where the last island ends; without any, where the stream does. */
uint64_t nidsd_stream_far_end(const struct nidsd_stream *stream);
/* The length of the hole after the end, once the receiver has acknowledged all of it; else 0. */
uint64_t nidsd_stream_gap(const struct nidsd_stream *stream);
/* Drops what is held, and goes on after the hole. Readers start afresh there. False as for add. */
bool nidsd_stream_skip_gap(struct nidsd_pool *pool, struct nidsd_stream *stream);
/* Whether so many islands wait that the first hole must be skipped at once. */
bool nidsd_stream_is_crowded(const struct nidsd_stream *stream);
/* Whether one more would make it so. */
bool nidsd_stream_is_full(const struct nidsd_stream *stream);
/* Treats all that has arrived as acknowledged, and so every hole as a gap. */
void nidsd_stream_stop_waiting(struct nidsd_stream *stream);

/* Roughly the memory that it holds. */
size_t nidsd_stream_size(const struct nidsd_stream *stream);
/* Gives the memory of bytes before keep_from back, if that is much of it. */
void nidsd_stream_shrink(struct nidsd_pool *pool, struct nidsd_stream *stream);
/* Closes it, and frees all that it holds. */
void nidsd_stream_release(struct nidsd_pool *pool, struct nidsd_stream *stream);
