#include "proto/http/ranges.h"

#include <stdlib.h>

#include "proto/http/uri.h"

enum {
    MAX_WHOLES = 128,
    MAX_EARLY_PARTS = 256,
    PARTIAL_CONTENT = 206,
};

struct part {
    uint64_t start;
    struct nidsd_bytes bytes;
};

struct whole {
    uint64_t size;        /* 0 in a free place */
    uint32_t last_second; /* as a flow's active_second */
    struct nidsd_address client;
    struct nidsd_bytes host;
    struct nidsd_bytes target;
    struct nidsd_bytes joined; /* from its first byte on */
    struct nidsd_bytes early;  /* struct part: those beyond a hole, the furthest first */
    size_t held;
};

struct ranges {
    struct nidsd_pool *pool; /* the parser's, once anything is held */
    size_t held;
    struct whole wholes[MAX_WHOLES];
};

static struct part *early_parts(const struct whole *whole, size_t *count)
{
    *count = whole->early.length / sizeof(struct part);
    return (struct part *)whole->early.data;
}

static void forget(struct ranges *ranges, struct whole *whole)
{
    size_t count;
    struct part *parts = early_parts(whole, &count);
    for (size_t i = 0; i < count; i++)
        nidsd_bytes_release(ranges->pool, &parts[i].bytes);
    nidsd_bytes_release(ranges->pool, &whole->early);
    nidsd_bytes_release(ranges->pool, &whole->joined);
    nidsd_bytes_release(ranges->pool, &whole->host);
    nidsd_bytes_release(ranges->pool, &whole->target);
    ranges->held -= whole->held;
    *whole = (struct whole){ 0 };
}

void *nidsd_http_ranges_new(void)
{
    return calloc(1, sizeof(struct ranges));
}

void nidsd_http_ranges_free(void *local)
{
    struct ranges *ranges = local;
    for (size_t i = 0; i < MAX_WHOLES; i++) {
        if (ranges->wholes[i].size)
            forget(ranges, &ranges->wholes[i]);
    }
    free(ranges);
}

static bool read_range(const struct nidsd_http_tx *tx, struct nidsd_http_range *range)
{
    struct nidsd_slice value;
    return tx->status == PARTIAL_CONTENT &&
           nidsd_http_find(nidsd_http_response(tx), NIDSD_HTTP_CONTENT_RANGE, &value) &&
           nidsd_http_content_range(value, range) && range->has_bounds && range->has_size &&
           range->start <= range->end && range->end < range->size;
}

bool nidsd_http_is_joinable_part(const struct nidsd_http_tx *tx)
{
    struct nidsd_http_range range;
    if (!read_range(tx, &range) || range.size > NIDSD_HTTP_MAX_JOINED)
        return false;
    uint64_t length = range.end - range.start + 1;
    uint64_t limit = nidsd_http_response(tx)->body.limit;
    return length < range.size && (!limit || length <= limit);
}

/* NULL if nothing else is held. */
static struct whole *least_recent(struct ranges *ranges, const struct whole *spared)
{
    struct whole *found = NULL;
    for (struct whole *whole = ranges->wholes; whole < ranges->wholes + MAX_WHOLES; whole++) {
        if (whole->size && whole != spared &&
            (!found || (int32_t)(whole->last_second - found->last_second) < 0))
            found = whole;
    }
    return found;
}

static void give_up(struct nidsd_parser *parser, struct whole *whole)
{
    parser->counters[NIDSD_COUNTER_HTTP_RANGES_DROPPED]++;
    forget(parser->local, whole);
}

static struct whole *find_whole(struct nidsd_parser *parser, const struct nidsd_http_part *part)
{
    struct ranges *ranges = parser->local;
    const struct nidsd_address *client = &parser->flow->tuple.addresses[NIDSD_TO_SERVER];
    struct nidsd_slice host = part->host;
    struct nidsd_slice target = part->target;
    uint64_t size = part->range.size;
    uint32_t now = parser->flow->active_second;
    uint64_t seconds = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_RANGE_TIMEOUT);
    struct whole *vacant = NULL;
    for (struct whole *whole = ranges->wholes; whole < ranges->wholes + MAX_WHOLES; whole++) {
        if (whole->size && (int32_t)(now - whole->last_second) > (int64_t)seconds)
            forget(ranges, whole);
        if (whole->size == size && memcmp(&whole->client, client, sizeof(*client)) == 0 &&
            nidsd_slice_equal(nidsd_bytes_slice(&whole->target), target) &&
            nidsd_slice_equal(nidsd_bytes_slice(&whole->host), host))
            return whole;
        vacant = whole->size ? vacant : whole;
    }
    if (!vacant) {
        vacant = least_recent(ranges, NULL);
        give_up(parser, vacant);
    }
    *vacant = (struct whole){ .size = size, .client = *client };
    if (nidsd_bytes_append(parser->pool, &vacant->host, host) &&
        nidsd_bytes_append(parser->pool, &vacant->target, target))
        return vacant;
    give_up(parser, vacant);
    return NULL;
}

static bool make_room(struct nidsd_parser *parser, struct whole *whole, size_t length)
{
    struct ranges *ranges = parser->local;
    uint64_t memcap = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_RANGE_MEMCAP);
    while (ranges->held + length > memcap) {
        struct whole *other = least_recent(ranges, whole);
        if (!other)
            return false;
        give_up(parser, other);
    }
    whole->held += length;
    ranges->held += length;
    return true;
}

static bool keep_for_later(struct nidsd_pool *pool, struct whole *whole, uint64_t start,
                           struct nidsd_slice bytes)
{
    struct part part = { start };
    size_t count;
    early_parts(whole, &count);
    if (count == MAX_EARLY_PARTS || !nidsd_bytes_reserve(pool, &whole->early, sizeof(part)) ||
        !nidsd_bytes_append(pool, &part.bytes, bytes))
        return false;
    struct part *parts = early_parts(whole, &count);
    for (; count && parts[count - 1].start <= start; count--)
        parts[count] = parts[count - 1];
    parts[count] = part;
    whole->early.length += sizeof(part);
    return true;
}

/* Where parts overlap, the bytes that were joined first stay. */
static bool extend(struct nidsd_pool *pool, struct whole *whole, uint64_t start,
                   struct nidsd_slice bytes)
{
    return nidsd_bytes_append(pool, &whole->joined,
                              nidsd_slice_after(bytes, whole->joined.length - start));
}

static bool add(struct nidsd_pool *pool, struct whole *whole, uint64_t start,
                struct nidsd_slice bytes)
{
    if (start > whole->joined.length)
        return keep_for_later(pool, whole, start, bytes);
    size_t count;
    struct part *parts = early_parts(whole, &count);
    bool ok = extend(pool, whole, start, bytes);
    for (; ok && count && parts[count - 1].start <= whole->joined.length; count--) {
        struct part *next = &parts[count - 1];
        ok = extend(pool, whole, next->start, nidsd_bytes_slice(&next->bytes));
        nidsd_bytes_release(pool, &next->bytes);
        whole->early.length -= sizeof(*next);
    }
    return ok;
}

static void present(struct nidsd_parser *parser, struct nidsd_tx *tx, struct nidsd_slice name,
                    struct nidsd_slice bytes)
{
    const struct nidsd_file *part = nidsd_file_at(tx, NIDSD_TO_CLIENT, 0);
    struct nidsd_file *file = nidsd_file_open(parser, tx, NIDSD_TO_CLIENT, name);
    if (file) {
        file->body.limit = part->body.limit;
        file->is_unnamed = part->is_unnamed;
    }
    nidsd_file_add(parser, tx, file, bytes);
    nidsd_file_close(parser, tx, file, NIDSD_FILE_CLOSED);
}

void nidsd_http_join(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     const struct nidsd_http_part *part)
{
    struct ranges *ranges = parser->local;
    if (!ranges || part->body.length != part->range.end - part->range.start + 1)
        return;
    ranges->pool = parser->pool;
    struct whole *whole = find_whole(parser, part);
    if (!whole)
        return;
    whole->last_second = parser->flow->active_second;
    if (part->range.end < whole->joined.length)
        return;
    if (!make_room(parser, whole, part->body.length) ||
        !add(parser->pool, whole, part->range.start, part->body)) {
        give_up(parser, whole);
    } else if (whole->joined.length == whole->size) {
        present(parser, tx, part->name, nidsd_bytes_slice(&whole->joined));
        forget(ranges, whole);
    }
}

void nidsd_http_join_part(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                          struct nidsd_slice body)
{
    struct nidsd_http_part part = {
        .host = nidsd_http_host(parser, tx).name,
        .target = nidsd_http_word(nidsd_http_request(tx), NIDSD_HTTP_TARGET),
        .name = nidsd_bytes_slice(&nidsd_file_at(&tx->base, NIDSD_TO_CLIENT, 0)->name),
        .body = body,
    };
    if (read_range(tx, &part.range))
        nidsd_http_join(parser, &tx->base, &part);
}
