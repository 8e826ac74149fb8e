#include "proto/quic/reassembly.h"

static bool extend(struct nidsd_pool *pool, struct nidsd_quic_stream *stream, size_t end)
{
    if (end <= stream->data.length)
        return true;
    size_t extra = end - stream->data.length;
    if (!nidsd_bytes_reserve(pool, &stream->data, extra) ||
        !nidsd_bytes_reserve(pool, &stream->present, extra))
        return false;
    memset(stream->present.data + stream->present.length, 0, extra);
    stream->data.length = stream->present.length = end;
    return true;
}

/* The first place from "start" on with this mark, or "end". */
static size_t find_mark(const struct nidsd_quic_stream *stream, size_t start, size_t end,
                        bool present)
{
    struct nidsd_slice marks = nidsd_slice_first(nidsd_bytes_slice(&stream->present), end);
    return start + nidsd_slice_find(nidsd_slice_after(marks, start), present);
}

bool nidsd_quic_stream_add(struct nidsd_pool *pool, struct nidsd_quic_stream *stream, size_t offset,
                           struct nidsd_slice piece)
{
    size_t end = offset + piece.length;
    if (piece.length == 0)
        return true;
    if (!extend(pool, stream, end))
        return false;
    for (size_t hole = find_mark(stream, offset, end, false); hole < end;) {
        size_t hole_end = find_mark(stream, hole, end, true);
        memcpy(stream->data.data + hole, piece.data + (hole - offset), hole_end - hole);
        memset(stream->present.data + hole, true, hole_end - hole);
        hole = find_mark(stream, hole_end, end, false);
    }
    stream->joined = find_mark(stream, stream->joined, stream->present.length, false);
    return true;
}

void nidsd_quic_stream_release(struct nidsd_pool *pool, struct nidsd_quic_stream *stream)
{
    nidsd_bytes_release(pool, &stream->data);
    nidsd_bytes_release(pool, &stream->present);
    *stream = (struct nidsd_quic_stream){ 0 };
}
