/* Takes the bytes of DATA frames, decompressed, to a file and to DNS. */
#include "proto/http/content.h"

#include "proto/http/ranges.h"
#include "proto/http2/http2.h"

enum {
    BOMB_RATIO = 256,
    ALWAYS_DECOMPRESSED = 100 * 1024, /* of each body, so that a bomb cannot hide the next one */
};

struct destination {
    struct nidsd_http2_tx *tx;
    enum nidsd_direction direction;
};

/* The keywords for bodies read the file, which is kept only if file.data seems to be wanted. */
static void want_file_for_bodies(struct nidsd_parser *parser)
{
    const uint64_t readers = 1 << NIDSD_HTTP2_FIELD_REQUEST_BODY |
                             1 << NIDSD_HTTP2_FIELD_RESPONSE_BODY |
                             1 << NIDSD_HTTP2_FIELD_PARAMETER;
    if (parser->wanted.fields[parser->direction] & readers)
        parser->wanted.fields[parser->direction] |= 1 << NIDSD_FILE_FIELD_DATA;
}

static bool read_range(const struct nidsd_http2_message *response, struct nidsd_http_range *range)
{
    return nidsd_http_content_range(nidsd_http2_find(response, NIDSD_HTTP2_CONTENT_RANGE), range) &&
           (!range->has_bounds ||
            (range->start <= range->end && (!range->has_size || range->end < range->size)));
}

static void start_range(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    const struct nidsd_http2_message *response = &tx->messages[NIDSD_TO_CLIENT];
    struct nidsd_http2_content *content = response->content;
    struct nidsd_http_range range;
    if (!read_range(response, &range)) {
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_BAD_RANGE);
        return;
    }
    content->is_part = parser->local && content->file && !content->file->is_overflow &&
                       !content->decompressor.count && range.has_bounds && range.has_size &&
                       range.size <= NIDSD_HTTP_MAX_JOINED &&
                       range.end - range.start + 1 < range.size;
}

/* As in Suricata, the whole is named by the path from its last slash on. */
static void join_range(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    const struct nidsd_http2_message *request = &tx->messages[NIDSD_TO_SERVER];
    const struct nidsd_http2_message *response = &tx->messages[NIDSD_TO_CLIENT];
    struct nidsd_http_part part = {
        .host = nidsd_http2_find(request, NIDSD_HTTP2_AUTHORITY),
        .target = nidsd_http2_find(request, NIDSD_HTTP2_PATH),
        .body = nidsd_bytes_slice(&response->content->part),
    };
    if (part.target.length == 0 || !read_range(response, &part.range))
        return;
    struct nidsd_slice path = nidsd_slice_first(part.target, nidsd_slice_find(part.target, '?'));
    const uint8_t *slash = memrchr(path.data, '/', path.length);
    part.name = nidsd_slice_after(path, slash ? slash - path.data : 0);
    want_file_for_bodies(parser);
    nidsd_http_join(parser, &tx->base, &part);
}

static struct nidsd_http2_content *start(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    const uint64_t decoding_events =
        1 << NIDSD_HTTP2_EVENT_DECOMPRESSION_FAILED | 1 << NIDSD_HTTP2_EVENT_COMPRESSION_BOMB;
    struct nidsd_http2_message *message = &tx->messages[parser->direction];
    struct nidsd_http2_content *content = nidsd_parser_take(parser, sizeof(*content));
    if (!content)
        return NULL;
    message->content = content;
    message->has_gap |= message->text.length == 0;
    content->is_dns = nidsd_doh_is_body(message);
    want_file_for_bodies(parser);
    content->file = nidsd_file_open(parser, &tx->base, parser->direction, nidsd_slice_text(""));
    if (content->file) {
        nidsd_http_body_prepare(parser, parser->direction, &content->file->body);
        content->file->body.limit = 0; /* as in Suricata, only the stream's depth applies */
        content->file->is_message = content->file->is_unnamed = true;
    }
    content->stopped =
        !content->file && !content->is_dns && !(parser->wanted.events[0] & decoding_events);
    nidsd_http_decompressor_open_list(parser, NULL, &content->decompressor,
                                      nidsd_http2_find(message, NIDSD_HTTP2_CONTENT_ENCODING));
    if (parser->direction == NIDSD_TO_CLIENT && nidsd_http2_has(message, NIDSD_HTTP2_CONTENT_RANGE))
        start_range(parser, tx);
    nidsd_http2_reach(parser, tx, NIDSD_HTTP2_HAS_DATA);
    return content;
}

static void take_plain(struct nidsd_parser *parser, const struct destination *to,
                       struct nidsd_slice bytes)
{
    struct nidsd_http2_content *content = to->tx->messages[to->direction].content;
    nidsd_file_add(parser, &to->tx->base, content->file, bytes);
    content->is_part = content->is_part && content->part.length < NIDSD_HTTP_MAX_JOINED &&
                       nidsd_parser_append(parser, &content->part, bytes);
    content->is_dns = content->is_dns && nidsd_doh_take(parser, to->tx, to->direction, bytes);
}

static bool take_decompressed(struct nidsd_parser *parser, void *context, struct nidsd_slice bytes)
{
    const struct destination *to = context;
    struct nidsd_http2_state *state = nidsd_http2_state_of(parser);
    struct nidsd_http_decompressor *decompressor =
        &to->tx->messages[to->direction].content->decompressor;
    uint64_t limit = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_BOMB_LIMIT);
    take_plain(parser, to, bytes);
    state->decompressed += bytes.length;
    decompressor->found_bomb = state->decompressed > limit &&
                               state->decompressed / BOMB_RATIO > state->compressed &&
                               decompressor->produced > ALWAYS_DECOMPRESSED &&
                               decompressor->produced / BOMB_RATIO > decompressor->taken;
    return !decompressor->found_bomb;
}

void nidsd_http2_content_take(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                              struct nidsd_slice bytes)
{
    struct nidsd_http2_content *content = tx->messages[parser->direction].content;
    if (!content && tx->base.stage[parser->direction] != NIDSD_HTTP2_CLOSED)
        content = start(parser, tx);
    if (!content || content->stopped)
        return;
    struct destination to = { tx, parser->direction };
    if (content->decompressor.count == 0) {
        take_plain(parser, &to, bytes);
        return;
    }
    nidsd_http2_state_of(parser)->compressed += bytes.length;
    content->stopped = !nidsd_http_decompress(parser, NULL, &content->decompressor, bytes,
                                              (struct nidsd_http_sink){ take_decompressed, &to });
    if (content->decompressor.failed && !tx->messages[parser->direction].has_gap)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_DECOMPRESSION_FAILED);
    if (content->decompressor.found_bomb) {
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_COMPRESSION_BOMB);
        parser->counters[NIDSD_COUNTER_APP_BODY_LIMIT]++;
    }
    if (content->stopped) {
        nidsd_file_close(parser, &tx->base, content->file, NIDSD_FILE_TRUNCATED);
        nidsd_http_decompressor_close(parser->pool, &content->decompressor);
    }
}

void nidsd_http2_content_gap(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             uint64_t length)
{
    struct nidsd_http2_message *message = &tx->messages[parser->direction];
    /* No body can have been lost before its headers. */
    message->has_gap = tx->base.stage[parser->direction] != NIDSD_HTTP2_STARTED;
    if (message->content)
        nidsd_file_gap(parser, message->content->file, length);
}

void nidsd_http2_content_end(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                             enum nidsd_direction direction, enum nidsd_file_state state)
{
    struct nidsd_http2_content *content = tx->messages[direction].content;
    if (!content)
        return;
    struct destination to = { tx, direction };
    nidsd_http_decompressor_flush(parser, NULL, &content->decompressor,
                                  (struct nidsd_http_sink){ take_decompressed, &to });
    nidsd_file_close(parser, &tx->base, content->file,
                     tx->messages[direction].has_gap ? NIDSD_FILE_TRUNCATED : state);
    if (content->is_part && content->file->state == NIDSD_FILE_CLOSED)
        join_range(parser, tx);
    if (content->is_dns)
        nidsd_doh_end(parser, tx, direction);
    nidsd_http2_content_release(parser->pool, &tx->messages[direction]);
}

void nidsd_http2_content_release(struct nidsd_pool *pool, struct nidsd_http2_message *message)
{
    if (!message->content)
        return;
    nidsd_http_decompressor_close(pool, &message->content->decompressor);
    nidsd_bytes_release(pool, &message->content->part);
    nidsd_pool_give(pool, message->content, sizeof(*message->content));
    message->content = NULL;
}

void nidsd_http2_content_copy(struct nidsd_copy *copy, struct nidsd_http2_message *message,
                              const struct nidsd_tx *to, const struct nidsd_tx *from)
{
    struct nidsd_http2_content *content =
        nidsd_copy_block(copy, message->content, sizeof(*content));
    message->content = content;
    if (!content)
        return;
    content->file = nidsd_copy_find_file(to, from, content->file);
    content->part = (struct nidsd_bytes){ 0 };
    content->is_part = content->is_dns = false;
    if (!nidsd_http_decompressor_copy(copy, &content->decompressor))
        content->stopped = message->has_gap = true;
}
