#include "flow/defrag/pieces.h"

enum {
    /* Twice what the smallest fragments of the largest datagram need. It bounds an insertion. */
    MAX_PIECES = 16384,
    FEW_PIECES = 64,
};

struct piece {
    struct nidsd_span span;
    struct nidsd_span fragment; /* all of the fragment that its bytes came from */
    uint16_t stored_at;         /* in "data" */
};

static struct piece *list_of(const struct nidsd_pieces *pieces)
{
    return pieces->list.data ? (struct piece *)pieces->list.data + pieces->room_before : NULL;
}

static size_t count_of(const struct nidsd_pieces *pieces)
{
    return pieces->list.length / sizeof(struct piece) - pieces->room_before;
}

/* The index of the first piece that has bytes at or past the offset. */
static size_t find(const struct nidsd_pieces *pieces, uint16_t offset)
{
    size_t low = 0;
    size_t high = count_of(pieces);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list_of(pieces)[middle].span.end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(struct nidsd_pieces *pieces, size_t index, struct piece piece)
{
    if (pieces->room_before && index < count_of(pieces) / 2) {
        pieces->room_before--;
        memmove(list_of(pieces), list_of(pieces) + 1, index * sizeof(piece));
        list_of(pieces)[index] = piece;
        return;
    }
    struct piece *place = list_of(pieces) + index;
    memmove(place + 1, place, (count_of(pieces) - index) * sizeof(piece));
    *place = piece;
    pieces->list.length += sizeof(piece);
}

static void split(struct nidsd_pieces *pieces, size_t index, uint16_t offset)
{
    struct piece *front = &list_of(pieces)[index];
    struct piece back = *front;
    back.span.start = offset;
    back.stored_at += offset - front->span.start;
    front->span.end = offset;
    insert(pieces, index + 1, back);
}

struct nidsd_span nidsd_pieces_source(const struct nidsd_pieces *pieces, uint16_t offset)
{
    size_t index = find(pieces, offset);
    if (index == count_of(pieces) || list_of(pieces)[index].span.start > offset)
        return (struct nidsd_span){ 0 };
    return list_of(pieces)[index].fragment;
}

/* A new fragment, and the earlier ones that held its first byte and the byte before that. */
struct arrival {
    struct nidsd_span span;
    struct nidsd_span at_start;
    struct nidsd_span before_start;
};

static bool same_span(struct nidsd_span a, struct nidsd_span b)
{
    return a.start == b.start && a.end == b.end;
}

/* The target-based policies of Shankar and Paxson, and of Novak. */
static bool later_wins(enum nidsd_os_policy policy, struct nidsd_span earlier,
                       const struct arrival *arrival)
{
    struct nidsd_span later = arrival->span;
    switch (policy) {
    case NIDSD_OS_BSD:
    case NIDSD_OS_HPUX10:
    case NIDSD_OS_IRIX:
        return !same_span(earlier, arrival->at_start);
    case NIDSD_OS_LINUX:
    case NIDSD_OS_OLD_LINUX:
        return !same_span(earlier, arrival->before_start);
    case NIDSD_OS_BSD_RIGHT:
        return later.start >= earlier.start;
    case NIDSD_OS_WINDOWS:
    case NIDSD_OS_VISTA:
    case NIDSD_OS_WINDOWS2K3:
        return later.start < earlier.start && later.end > earlier.end;
    case NIDSD_OS_SOLARIS:
        return later.start < earlier.start && later.end >= earlier.end;
    case NIDSD_OS_LAST:
        return true;
    case NIDSD_OS_FIRST:
    case NIDSD_OS_OLD_SOLARIS:
    case NIDSD_OS_HPUX11:
    case NIDSD_OS_MACOS:
        break;
    }
    return false;
}

size_t nidsd_pieces_overlapping(const struct nidsd_pieces *pieces, struct nidsd_span span)
{
    size_t first = find(pieces, span.start);
    size_t past = first;
    while (past < count_of(pieces) && span.start < span.end &&
           list_of(pieces)[past].span.start < span.end)
        past++;
    return past - first;
}

bool nidsd_pieces_differ(const struct nidsd_pieces *pieces, struct nidsd_span span,
                         const uint8_t *data)
{
    size_t first = find(pieces, span.start);
    size_t past = first + nidsd_pieces_overlapping(pieces, span);
    for (size_t index = first; index < past; index++) {
        const struct piece *piece = &list_of(pieces)[index];
        size_t start = nidsd_max(piece->span.start, span.start);
        if (memcmp(pieces->data.data + piece->stored_at + (start - piece->span.start),
                   data + (start - span.start), nidsd_min(piece->span.end, span.end) - start) != 0)
            return true;
    }
    return false;
}

bool nidsd_pieces_full(const struct nidsd_pieces *pieces)
{
    return count_of(pieces) >= MAX_PIECES;
}

/* Fragments that come last first would otherwise each move the whole list. */
static void make_room_before(struct nidsd_pieces *pieces, struct nidsd_pool *pool)
{
    size_t size = pieces->list.length;
    size_t room = count_of(pieces) / 4;
    if (!nidsd_bytes_reserve(pool, &pieces->list, room * sizeof(struct piece)))
        return;
    memmove(list_of(pieces) + room, list_of(pieces), size);
    pieces->list.length += room * sizeof(struct piece);
    pieces->room_before = room;
}

bool nidsd_pieces_reserve(struct nidsd_pieces *pieces, struct nidsd_pool *pool,
                          struct nidsd_span span, size_t overlapping)
{
    size_t count = count_of(pieces);
    if (count > FEW_PIECES && !pieces->room_before && find(pieces, span.start) < count / 2)
        make_room_before(pieces, pool);
    /* Each end adds at most one piece, by a split or a hole; so does each hole between them. */
    return nidsd_bytes_reserve(pool, &pieces->list, (overlapping + 1) * sizeof(struct piece)) &&
           nidsd_bytes_reserve(pool, &pieces->data, span.end - span.start);
}

/* Returns the offset at which the hole, or the fragment, ends. */
static uint16_t fill_hole(struct nidsd_pieces *pieces, size_t index, uint16_t offset,
                          struct nidsd_span fragment, const uint8_t *data)
{
    uint16_t end = fragment.end;
    if (index < count_of(pieces))
        end = nidsd_min(end, list_of(pieces)[index].span.start);
    insert(pieces, index, (struct piece){ { offset, end }, fragment, pieces->data.length });
    memcpy(pieces->data.data + pieces->data.length, data + (offset - fragment.start), end - offset);
    pieces->data.length += end - offset;
    return end;
}

/* Returns the index of the piece that now holds the fragment's bytes. */
static size_t overwrite(struct nidsd_pieces *pieces, size_t index, struct nidsd_span fragment,
                        const uint8_t *data)
{
    if (list_of(pieces)[index].span.start < fragment.start)
        split(pieces, index++, fragment.start);
    if (list_of(pieces)[index].span.end > fragment.end)
        split(pieces, index, fragment.end);
    struct piece *piece = &list_of(pieces)[index];
    piece->fragment = fragment;
    memcpy(pieces->data.data + piece->stored_at, data + (piece->span.start - fragment.start),
           piece->span.end - piece->span.start);
    return index;
}

bool nidsd_pieces_add(struct nidsd_pieces *pieces, struct nidsd_span span, const uint8_t *data,
                      enum nidsd_os_policy policy)
{
    struct arrival arrival = { .span = span, .at_start = nidsd_pieces_source(pieces, span.start) };
    if (span.start)
        arrival.before_start = nidsd_pieces_source(pieces, span.start - 1);
    bool first_kept = true;
    uint16_t offset = span.start;
    for (size_t index = find(pieces, offset); offset < span.end; index++) {
        if (index == count_of(pieces) || list_of(pieces)[index].span.start > offset) {
            offset = fill_hole(pieces, index, offset, span, data);
            continue;
        }
        if (later_wins(policy, list_of(pieces)[index].fragment, &arrival))
            index = overwrite(pieces, index, span, data);
        else if (offset == span.start)
            first_kept = false;
        offset = list_of(pieces)[index].span.end;
    }

    size_t next = find(pieces, pieces->unbroken);
    while (next < count_of(pieces) && list_of(pieces)[next].span.start == pieces->unbroken)
        pieces->unbroken = list_of(pieces)[next++].span.end;
    return first_kept;
}

void nidsd_pieces_copy(const struct nidsd_pieces *pieces, uint8_t *out, size_t length)
{
    const struct piece *piece = list_of(pieces);
    for (size_t done = 0; done < length; done = piece++->span.end)
        memcpy(out + done, pieces->data.data + piece->stored_at,
               nidsd_min(piece->span.end, length) - done);
}

void nidsd_pieces_release(struct nidsd_pieces *pieces, struct nidsd_pool *pool)
{
    nidsd_bytes_release(pool, &pieces->list);
    pieces->room_before = 0;
    nidsd_bytes_release(pool, &pieces->data);
}
