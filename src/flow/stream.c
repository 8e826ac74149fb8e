#include "flow/stream.h"

enum {
    CROWD = NIDSD_MAX_ISLANDS / 2, /* with more islands than this, the first hole is given up */
    MANY_PIECES = 16,
    CRUMBS = 248, /* bytes, which with an island's header fill a block of the pool */
};

struct extent {
    uint64_t start;
    uint64_t end;
};

static struct extent island_at(const struct nidsd_stream *stream, size_t index)
{
    const struct nidsd_island *island = stream->islands.data[index];
    uint64_t start = stream->end + (island->seq - stream->end_seq);
    return (struct extent){ start, start + island->length };
}

uint64_t nidsd_stream_far_end(const struct nidsd_stream *stream)
{
    size_t count = stream->islands.length;
    return count ? island_at(stream, count - 1).end : stream->end;
}

static size_t first_island_past(const struct nidsd_stream *stream, uint64_t offset)
{
    uint64_t distance = nidsd_max(offset, stream->end) - stream->end;
    return nidsd_islands_find(&stream->islands, stream->end_seq, distance);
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
    nidsd_stream_rescan(stream, part.start + fixed);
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

/*
 * Many pieces that one segment covers become one, as on a host, so that the next such segment does
 * not visit each again.
 */
static void merge_covered(struct nidsd_pool *pool, struct nidsd_stream *stream, size_t first,
                          size_t past, struct extent newer)
{
    first += island_at(stream, first).start < newer.start;
    past -= island_at(stream, past - 1).end > newer.end;
    nidsd_islands_merge(pool, &stream->islands, first, past - first);
}

/* Where the first copy always stays, it does not matter which segment brought a byte. */
static void merge_crumbs(struct nidsd_pool *pool, struct nidsd_stream *stream, size_t index)
{
    if (index == 0 || index >= stream->islands.length)
        return;
    struct extent before = island_at(stream, index - 1);
    struct extent after = island_at(stream, index);
    if (before.end == after.start && after.end - before.start <= CRUMBS)
        nidsd_islands_merge(pool, &stream->islands, index - 1, 2);
}

static bool add_to_islands(struct nidsd_pool *pool, struct nidsd_stream *stream,
                           struct nidsd_segment *segment, struct extent newer)
{
    struct nidsd_islands *islands = &stream->islands;
    uint64_t at = nidsd_max(newer.start, stream->end);
    size_t first = first_island_past(stream, at);
    size_t index = first;
    for (; at < newer.end; index++) {
        struct extent older = { UINT64_MAX, UINT64_MAX };
        if (index < islands->length)
            older = island_at(stream, index);
        struct extent part = { at,
                               nidsd_min(at < older.start ? older.start : older.end, newer.end) };
        struct nidsd_slice bytes =
            nidsd_slice_of(segment->bytes.data + (at - newer.start), part.end - at);
        if (at >= older.start)
            resolve(stream, segment, newer, older, part,
                    islands->data[index]->bytes + (at - older.start));
        else if (!nidsd_islands_insert(pool, islands, index, stream->end_seq + (at - stream->end),
                                       bytes))
            return false;
        at = part.end;
    }
    if (index - first > MANY_PIECES) {
        merge_covered(pool, stream, first, index, newer);
    } else if (!segment->policies) {
        for (size_t seam = index + 1; seam-- > first;)
            merge_crumbs(pool, stream, seam);
    }
    return true;
}

/* The next sequence number carries no byte, so all later positions move down by one. */
static void take_out_urgent(struct nidsd_stream *stream)
{
    stream->acked -= stream->acked > stream->end;
    stream->end_seq++;
    stream->settled = stream->end;
    stream->urgent = 0;
    stream->urgent_taken += stream->urgent_taken < 2;
}

static bool append_island(struct nidsd_pool *pool, struct nidsd_stream *stream,
                          struct nidsd_slice bytes)
{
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
    struct nidsd_islands *islands = &stream->islands;
    bool kept = true;
    while (islands->length && islands->data[0]->seq == stream->end_seq) {
        kept &= append_island(pool, stream, nidsd_island_slice(islands->data[0]));
        nidsd_islands_drop_front(pool, islands, 1);
    }
    /* With too many waiting, the first hole is given up so that inspection goes on. */
    if (nidsd_stream_is_crowded(stream))
        stream->acked = nidsd_max(stream->acked, island_at(stream, 0).start);
    return kept;
}

/* Hits beyond a hole hold only while segments come as they do after a loss: in order, and once. */
static void note_unscanned(struct nidsd_stream *stream, struct extent newer)
{
    bool all_scanned = !stream->islands.length || stream->unscanned == NIDSD_UNSCANNED_NONE;
    bool lies_last = newer.start > stream->end && newer.start >= nidsd_stream_far_end(stream);
    stream->unscanned =
        all_scanned && lies_last && !stream->urgent ? NIDSD_UNSCANNED_LATEST : NIDSD_UNSCANNED_ANY;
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
    note_unscanned(stream, newer);
    overlap_buffer(stream, segment, newer);
    bool kept = add_to_islands(pool, stream, segment, newer);
    if (newer.start > stream->end && !nidsd_stream_is_crowded(stream))
        return kept;
    return join_islands(pool, stream) && kept;
}

bool nidsd_stream_copy(struct nidsd_pool *pool, struct nidsd_stream *copy,
                       const struct nidsd_stream *stream)
{
    *copy = *stream;
    copy->data = copy->hits = (struct nidsd_bytes){ 0 };
    copy->islands = (struct nidsd_islands){ 0 };
    bool kept = nidsd_bytes_append(pool, &copy->data,
                                   nidsd_stream_bytes(stream, stream->parsed, stream->end));
    for (size_t i = 0; kept && i < stream->islands.length; i++) {
        const struct nidsd_island *island = stream->islands.data[i];
        kept =
            nidsd_islands_insert(pool, &copy->islands, i, island->seq, nidsd_island_slice(island));
    }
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
    for (size_t i = first_island_past(stream, offset < 0 ? 0 : offset); i < stream->islands.length;
         i++) {
        int64_t held_at = (int64_t)island_at(stream, i).start;
        if (held_at >= offset + (int64_t)bytes.length)
            break;
        if (runs_differ(held_at, nidsd_island_slice(stream->islands.data[i]), offset, bytes))
            return true;
    }
    return false;
}

size_t nidsd_stream_copy_island(const struct nidsd_stream *stream, uint64_t offset, uint64_t from,
                                uint64_t to, uint8_t *out)
{
    size_t count = stream->islands.length;
    size_t index = first_island_past(stream, offset);
    if (index == count || island_at(stream, index).start > offset)
        return 0;
    while (index && island_at(stream, index).start > from &&
           island_at(stream, index - 1).end == island_at(stream, index).start)
        index--;
    from = nidsd_max(from, island_at(stream, index).start);
    uint64_t at = from;
    for (; index < count && island_at(stream, index).start <= at && at < to; index++) {
        struct extent island = island_at(stream, index);
        size_t length = nidsd_min(island.end, to) - at;
        memcpy(out + (at - from), stream->islands.data[index]->bytes + (at - island.start), length);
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
    nidsd_stream_rescan(stream, offset);
    return true;
}

uint64_t nidsd_stream_gap(const struct nidsd_stream *stream)
{
    if (stream->islands.length == 0 || stream->acked <= stream->end)
        return 0;
    uint64_t resumes = island_at(stream, 0).start;
    return resumes <= stream->acked ? resumes - stream->end : 0;
}

bool nidsd_stream_skip_gap(struct nidsd_pool *pool, struct nidsd_stream *stream)
{
    uint64_t gap = nidsd_stream_gap(stream);
    stream->data.length = 0;
    stream->end += gap;
    stream->end_seq += gap;
    stream->parsed = stream->offered = stream->settled = stream->end;
    stream->inspected = stream->scanned = stream->keep_from = stream->end;
    if (stream->urgent <= stream->end)
        stream->urgent = 0;
    bool kept = join_islands(pool, stream);
    if (stream->unscanned == NIDSD_UNSCANNED_NONE) {
        stream->scanned = stream->end;
    } else {
        stream->hits.length = 0;
        nidsd_stream_rescan(stream, stream->settled);
    }
    return kept;
}

bool nidsd_stream_is_crowded(const struct nidsd_stream *stream)
{
    return stream->islands.length > CROWD;
}

bool nidsd_stream_is_full(const struct nidsd_stream *stream)
{
    return stream->islands.length >= CROWD;
}

void nidsd_stream_stop_waiting(struct nidsd_stream *stream)
{
    stream->acked = nidsd_max(stream->acked, nidsd_stream_far_end(stream));
}

size_t nidsd_stream_size(const struct nidsd_stream *stream)
{
    return stream->data.capacity + stream->hits.capacity + nidsd_islands_size(&stream->islands);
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
    if (stream->islands.data)
        nidsd_islands_drop_front(pool, &stream->islands, stream->islands.length);
    nidsd_bytes_release(pool, &stream->data);
    nidsd_bytes_release(pool, &stream->hits);
    stream->closed = true;
    stream->parsed = stream->offered = stream->inspected = stream->scanned = stream->end;
}
