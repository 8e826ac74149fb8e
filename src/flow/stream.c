#include "flow/stream.h"

enum {
    MAX_ISLANDS = 4096
};

struct island {
    uint64_t start;
    uint32_t length;
    uint8_t *data;
};

struct extent {
    uint64_t start;
    uint64_t end;
};

static struct island *islands_of(const struct nidsd_stream *stream, size_t *count)
{
    *count = stream->islands.length / sizeof(struct island);
    return (struct island *)stream->islands.data;
}

static size_t droppable(const struct nidsd_stream *stream)
{
    uint64_t start = nidsd_stream_start(stream);
    return nidsd_min(nidsd_max(stream->keep_from, start), stream->end) - start;
}

/* Moves the bytes that are still needed to a block with room for "extra" more. */
static bool relocate(struct nidsd_pool *pool, struct nidsd_stream *stream, size_t extra)
{
    struct nidsd_slice kept =
        nidsd_slice_after(nidsd_bytes_slice(&stream->data), droppable(stream));
    struct nidsd_bytes moved = { 0 };
    if (!nidsd_bytes_reserve(pool, &moved, kept.length + extra))
        return false;
    nidsd_bytes_append(pool, &moved, kept);
    nidsd_bytes_release(pool, &stream->data);
    stream->data = moved;
    return true;
}

static bool make_room(struct nidsd_pool *pool, struct nidsd_stream *stream, size_t extra)
{
    /* Room for as much again as is kept, so that each byte is moved about once. */
    size_t kept = stream->data.length - droppable(stream);
    if (2 * kept + extra <= stream->data.capacity) {
        nidsd_bytes_drop_front(&stream->data, droppable(stream));
        return true;
    }
    return relocate(pool, stream, kept + 2 * extra) || relocate(pool, stream, kept / 8 + extra);
}

static bool append(struct nidsd_pool *pool, struct nidsd_stream *stream, struct nidsd_slice bytes)
{
    if (bytes.length > stream->data.capacity - stream->data.length &&
        !make_room(pool, stream, bytes.length))
        return false;
    nidsd_bytes_append(pool, &stream->data, bytes);
    stream->cuts[stream->next_cut++ % NIDSD_STREAM_CUTS] = (uint32_t)stream->end;
    stream->end += bytes.length;
    stream->end_seq += bytes.length;
    return true;
}

/* Which of two overlapping segments a system keeps, after Novak and Sturges's measurements. */
static bool newer_wins(enum nidsd_os_policy policy, struct extent newer, struct extent older)
{
    switch (policy) {
    case NIDSD_OS_LAST:
        return true;
    case NIDSD_OS_FIRST:
    case NIDSD_OS_VISTA:
        return false;
    case NIDSD_OS_LINUX:
        return newer.start < older.start || (newer.start == older.start && newer.end > older.end);
    case NIDSD_OS_OLD_LINUX:
        return newer.start < older.start || (newer.start == older.start && newer.end >= older.end);
    case NIDSD_OS_SOLARIS:
    case NIDSD_OS_OLD_SOLARIS:
    case NIDSD_OS_HPUX11:
        return newer.end > older.end || (newer.start == older.start && newer.end == older.end);
    default:
        return newer.start < older.start;
    }
}

/* Compares the segment with "held", the bytes of "part", which came in the segment "older". */
static void resolve(struct nidsd_stream *stream, struct nidsd_segment *segment, struct extent newer,
                    struct extent older, struct extent part, uint8_t *held)
{
    const uint8_t *offered = segment->bytes.data + (part.start - newer.start);
    size_t length = part.end - part.start;
    segment->overlapped = true;
    if (memcmp(held, offered, length) == 0)
        return;
    segment->differed = true;
    size_t fixed =
        nidsd_min(nidsd_max(nidsd_stream_ready(stream), part.start) - part.start, length);
    if (fixed == length || !segment->policies ||
        !newer_wins(nidsd_os_policy_of(segment->policies, segment->receiver), newer, older))
        return;
    memcpy(held + fixed, offered + fixed, length - fixed);
    stream->scanned = nidsd_min(stream->scanned, part.start + fixed);
}

/* The segment that brought a byte of the buffer, as far as the latest cuts tell. */
static struct extent segment_around(const struct nidsd_stream *stream, uint64_t offset)
{
    struct extent extent = { 0, stream->end };
    for (size_t i = 0; i < NIDSD_STREAM_CUTS; i++) {
        uint64_t cut = stream->end - (uint32_t)((uint32_t)stream->end - stream->cuts[i]);
        if (cut <= offset)
            extent.start = nidsd_max(extent.start, cut);
        else
            extent.end = nidsd_min(extent.end, cut);
    }
    return extent;
}

static void overlap_buffer(struct nidsd_stream *stream, struct nidsd_segment *segment,
                           struct extent newer)
{
    uint64_t start = nidsd_stream_start(stream);
    uint64_t end = nidsd_min(newer.end, stream->end);
    for (uint64_t at = nidsd_max(newer.start, nidsd_max(start, stream->settled)); at < end;) {
        struct extent older = segment_around(stream, at);
        struct extent part = { at, nidsd_min(older.end, end) };
        resolve(stream, segment, newer, older, part, stream->data.data + (at - start));
        at = part.end;
    }
}

static bool insert_island(struct nidsd_pool *pool, struct nidsd_stream *stream, size_t index,
                          uint64_t start, struct nidsd_slice bytes)
{
    if (stream->islands.length >= 2 * MAX_ISLANDS * sizeof(struct island) ||
        !nidsd_bytes_reserve(pool, &stream->islands, sizeof(struct island)))
        return false;
    uint8_t *copy = nidsd_pool_take(pool, bytes.length);
    if (!copy)
        return false;
    size_t count;
    struct island *islands = islands_of(stream, &count);
    memmove(&islands[index + 1], &islands[index], (count - index) * sizeof(*islands));
    islands[index] = (struct island){ start, bytes.length, memcpy(copy, bytes.data, bytes.length) };
    stream->islands.length += sizeof(*islands);
    return true;
}

static size_t first_island_past(const struct nidsd_stream *stream, uint64_t offset)
{
    size_t high;
    const struct island *islands = islands_of(stream, &high);
    size_t low = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (islands[middle].start + islands[middle].length <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_to_islands(struct nidsd_pool *pool, struct nidsd_stream *stream,
                           struct nidsd_segment *segment, struct extent newer)
{
    uint64_t at = nidsd_max(newer.start, stream->end);
    for (size_t index = first_island_past(stream, at); at < newer.end; index++) {
        size_t count;
        const struct island *islands = islands_of(stream, &count);
        struct extent older = { UINT64_MAX, UINT64_MAX };
        if (index < count)
            older = (struct extent){ islands[index].start,
                                     islands[index].start + islands[index].length };
        struct extent part = { at,
                               nidsd_min(at < older.start ? older.start : older.end, newer.end) };
        if (at >= older.start)
            resolve(stream, segment, newer, older, part, islands[index].data + (at - older.start));
        else if (!insert_island(
                     pool, stream, index, at,
                     nidsd_slice_of(segment->bytes.data + (at - newer.start), part.end - at)))
            return false;
        at = part.end;
    }
    return true;
}

/* The next sequence number carries no byte, so all later positions move down by one. */
static void take_out_urgent(struct nidsd_stream *stream)
{
    size_t count;
    struct island *islands = islands_of(stream, &count);
    for (size_t i = 0; i < count; i++)
        islands[i].start--;
    stream->acked -= stream->acked > stream->end;
    stream->end_seq++;
    stream->settled = stream->end;
    stream->urgent = 0;
    stream->urgent_taken += stream->urgent_taken < 2;
}

static bool append_island(struct nidsd_pool *pool, struct nidsd_stream *stream,
                          const struct island *island)
{
    struct nidsd_slice bytes = nidsd_slice_of(island->data, island->length);
    if (stream->urgent && stream->urgent <= stream->end + bytes.length) {
        size_t before = stream->urgent - 1 - stream->end;
        if (!append(pool, stream, nidsd_slice_first(bytes, before)))
            return false;
        take_out_urgent(stream);
        bytes = nidsd_slice_after(bytes, before + 1);
    }
    return append(pool, stream, bytes);
}

static bool join_islands(struct nidsd_pool *pool, struct nidsd_stream *stream)
{
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    size_t joined = 0;
    bool kept = true;
    for (; joined < count && islands[joined].start == stream->end; joined++) {
        kept &= append_island(pool, stream, &islands[joined]);
        nidsd_pool_give(pool, islands[joined].data, islands[joined].length);
    }
    /* With too many waiting, the first hole is given up so that inspection goes on. */
    if (count - joined > MAX_ISLANDS)
        stream->acked = nidsd_max(stream->acked, islands[joined].start);
    nidsd_bytes_drop_front(&stream->islands, joined * sizeof(*islands));
    if (stream->islands.length == 0)
        nidsd_bytes_release(pool, &stream->islands);
    return kept;
}

bool nidsd_stream_add(struct nidsd_pool *pool, struct nidsd_stream *stream,
                      struct nidsd_segment *segment)
{
    if (segment->seq == stream->end_seq && !stream->islands.length && !stream->urgent) {
        segment->appended = append(pool, stream, segment->bytes);
        return segment->appended;
    }
    int64_t offset = nidsd_stream_offset_of(stream, segment->seq);
    if (offset < 0) {
        segment->bytes = nidsd_slice_after(segment->bytes, -offset);
        offset = 0;
    }
    struct extent newer = { offset, offset + segment->bytes.length };
    overlap_buffer(stream, segment, newer);
    bool kept = add_to_islands(pool, stream, segment, newer);
    return join_islands(pool, stream) && kept;
}

bool nidsd_stream_copy(struct nidsd_pool *pool, struct nidsd_stream *copy,
                       const struct nidsd_stream *stream)
{
    *copy = *stream;
    copy->data = copy->hits = copy->islands = (struct nidsd_bytes){ 0 };
    bool kept = nidsd_bytes_append(pool, &copy->data,
                                   nidsd_stream_bytes(stream, stream->parsed, stream->end));
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    for (size_t i = 0; kept && i < count; i++)
        kept = insert_island(pool, copy, i, islands[i].start,
                             nidsd_slice_of(islands[i].data, islands[i].length));
    return kept;
}

/* Compares two runs of bytes where they overlap. */
static bool runs_differ(int64_t held_at, struct nidsd_slice held, int64_t offered_at,
                        struct nidsd_slice offered)
{
    if (held_at < offered_at)
        held = nidsd_slice_after(held, offered_at - held_at);
    else
        offered = nidsd_slice_after(offered, held_at - offered_at);
    size_t length = nidsd_min(held.length, offered.length);
    return length && memcmp(held.data, offered.data, length) != 0;
}

bool nidsd_stream_differs(const struct nidsd_stream *stream, uint64_t received, uint32_t seq,
                          struct nidsd_slice bytes)
{
    int64_t offset = nidsd_stream_offset_of(stream, seq);
    uint64_t start = nidsd_stream_start(stream);
    uint64_t settled = nidsd_max(start, stream->settled);
    if (runs_differ((int64_t)settled, nidsd_stream_bytes(stream, settled, stream->end), offset,
                    bytes))
        return true;
    /* Bytes before an urgent one lie a place further on than their numbers now say. */
    uint64_t from = stream->urgent_taken > 1 ? nidsd_max(start, received) : start;
    if (stream->urgent_taken &&
        runs_differ((int64_t)from - 1, nidsd_stream_bytes(stream, from, settled), offset, bytes))
        return true;
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    for (size_t i = first_island_past(stream, offset < 0 ? 0 : offset);
         i < count && (int64_t)islands[i].start < offset + (int64_t)bytes.length; i++) {
        if (runs_differ((int64_t)islands[i].start,
                        nidsd_slice_of(islands[i].data, islands[i].length), offset, bytes))
            return true;
    }
    return false;
}

size_t nidsd_stream_copy_island(const struct nidsd_stream *stream, uint64_t offset, uint64_t from,
                                uint64_t to, uint8_t *out)
{
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    size_t index = first_island_past(stream, offset);
    if (index == count || islands[index].start > offset)
        return 0;
    while (index && islands[index].start > from &&
           islands[index - 1].start + islands[index - 1].length == islands[index].start)
        index--;
    from = nidsd_max(from, islands[index].start);
    uint64_t at = from;
    for (; index < count && islands[index].start <= at && at < to; index++) {
        size_t length = nidsd_min(islands[index].start + islands[index].length, to) - at;
        memcpy(out + (at - from), islands[index].data + (at - islands[index].start), length);
        at += length;
    }
    return at - from;
}

/* A host keeps one urgent pointer, and only ever moves it forward. */
bool nidsd_stream_expect_urgent(struct nidsd_stream *stream, uint32_t seq)
{
    int64_t offset = nidsd_stream_offset_of(stream, seq);
    if (offset < (int64_t)nidsd_max(stream->end, stream->urgent))
        return false;
    stream->urgent = offset + 1;
    return true;
}

uint64_t nidsd_stream_gap(const struct nidsd_stream *stream)
{
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    return count && islands[0].start <= stream->acked ? islands[0].start - stream->end : 0;
}

bool nidsd_stream_skip_gap(struct nidsd_pool *pool, struct nidsd_stream *stream)
{
    uint64_t gap = nidsd_stream_gap(stream);
    stream->data.length = 0;
    stream->hits.length = 0;
    stream->end += gap;
    stream->end_seq += gap;
    stream->parsed = stream->offered = stream->settled = stream->end;
    stream->inspected = stream->scanned = stream->keep_from = stream->end;
    if (stream->urgent <= stream->end)
        stream->urgent = 0;
    return join_islands(pool, stream);
}

bool nidsd_stream_is_crowded(const struct nidsd_stream *stream)
{
    return stream->islands.length > MAX_ISLANDS * sizeof(struct island);
}

bool nidsd_stream_is_full(const struct nidsd_stream *stream)
{
    return stream->islands.length >= MAX_ISLANDS * sizeof(struct island);
}

void nidsd_stream_stop_waiting(struct nidsd_stream *stream)
{
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    uint64_t last = count ? islands[count - 1].start + islands[count - 1].length : stream->end;
    stream->acked = nidsd_max(stream->acked, last);
}

size_t nidsd_stream_size(const struct nidsd_stream *stream)
{
    enum {
        ISLAND_OVERHEAD = 32 /* the pool's smallest block */
    };
    size_t size = stream->data.capacity + stream->hits.capacity + stream->islands.capacity;
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    for (size_t i = 0; i < count; i++)
        size += islands[i].length + ISLAND_OVERHEAD;
    return size;
}

void nidsd_stream_shrink(struct nidsd_pool *pool, struct nidsd_stream *stream)
{
    /* The pool rounds a size up by at most a half. */
    size_t kept = stream->data.length - droppable(stream);
    if (stream->data.capacity > kept + kept / 2)
        relocate(pool, stream, 0);
    if (stream->hits.length == 0)
        nidsd_bytes_release(pool, &stream->hits);
}

void nidsd_stream_release(struct nidsd_pool *pool, struct nidsd_stream *stream)
{
    size_t count;
    const struct island *islands = islands_of(stream, &count);
    for (size_t i = 0; i < count; i++)
        nidsd_pool_give(pool, islands[i].data, islands[i].length);
    nidsd_bytes_release(pool, &stream->islands);
    nidsd_bytes_release(pool, &stream->data);
    nidsd_bytes_release(pool, &stream->hits);
    stream->closed = true;
    stream->parsed = stream->offered = stream->inspected = stream->scanned = stream->end;
}
