#include "proto/http/content.h"

#include "proto/http/fields.h"
#include "proto/http/ranges.h"

enum {
    /* Room is made ahead, to save moves, but only in proportion to the bytes that have come. */
    MAX_ROOM_AHEAD = 64 * 1024,
    ROOM_PER_BYTE = 12,
    /* For rows, a body is followed past its limit until it has grown by both of these. */
    ALWAYS_FOLLOWED = 1 << 20,
    MAX_FOLLOWED_RATIO = 100,
};

struct destination {
    struct nidsd_http_tx *tx;
    struct nidsd_http_content *content;
};

static void set_limits(const struct nidsd_parser *parser, struct nidsd_body *body,
                       enum nidsd_setting limit, enum nidsd_setting minimum,
                       enum nidsd_setting window)
{
    const struct nidsd_settings *settings = parser->settings;
    uint64_t choice = nidsd_setting(settings, NIDSD_SETTING_HTTP_BODY_INLINE);
    body->at_once = choice == NIDSD_AUTO ? parser->inline_mode : choice == NIDSD_YES;
    body->limit = nidsd_setting(settings, limit);
    body->minimum = nidsd_min(nidsd_setting(settings, minimum), UINT32_MAX);
    body->window = nidsd_min(nidsd_setting(settings, window), UINT32_MAX);
}

void nidsd_http_body_prepare(const struct nidsd_parser *parser, enum nidsd_direction direction,
                             struct nidsd_body *body)
{
    if (direction == NIDSD_TO_SERVER)
        set_limits(parser, body, NIDSD_SETTING_HTTP_REQUEST_BODY_LIMIT,
                   NIDSD_SETTING_HTTP_REQUEST_BODY_MINIMUM, NIDSD_SETTING_HTTP_REQUEST_BODY_WINDOW);
    else
        set_limits(parser, body, NIDSD_SETTING_HTTP_RESPONSE_BODY_LIMIT,
                   NIDSD_SETTING_HTTP_RESPONSE_BODY_MINIMUM,
                   NIDSD_SETTING_HTTP_RESPONSE_BODY_WINDOW);
}

void nidsd_http_content_prepare(const struct nidsd_parser *parser, struct nidsd_http_tx *tx)
{
    nidsd_http_body_prepare(parser, NIDSD_TO_SERVER, &tx->messages[NIDSD_TO_SERVER].body);
    nidsd_http_body_prepare(parser, NIDSD_TO_CLIENT, &tx->messages[NIDSD_TO_CLIENT].body);
}

static void start(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                  struct nidsd_http_content *content, size_t first_bytes)
{
    content->started = true;
    content->keep_body = nidsd_http_body_wanted(parser);
    content->keep_form = !content->keep_body && parser->wanted.rows &&
                         parser->direction == NIDSD_TO_SERVER &&
                         content->declared <= NIDSD_HTTP_LONGEST_FORM;
    content->keep_body |= content->keep_form;
    content->find_files = nidsd_files_wanted(parser, parser->direction);
    if (parser->direction == NIDSD_TO_SERVER)
        content->find_files = tx->method == NIDSD_HTTP_UPLOAD &&
                              (content->find_files || nidsd_http_events_wanted(parser));
    if (content->find_files)
        nidsd_http_uploads_begin(parser, tx, &content->form);
    nidsd_http_decompressor_open(parser, tx, &content->decompressor);
    content->measures = parser->wanted.rows && content->decompressor.count;
    content->is_part = parser->direction == NIDSD_TO_CLIENT && content->form.file &&
                       parser->local && !content->decompressor.count &&
                       nidsd_http_is_joinable_part(tx);

    struct nidsd_body *body = &tx->messages[parser->direction].body;
    uint64_t room = nidsd_min(first_bytes * ROOM_PER_BYTE, MAX_ROOM_AHEAD);
    if (content->keep_body && content->declared)
        nidsd_bytes_reserve(parser->pool, &body->bytes, nidsd_min(content->declared, room));
}

static bool feeds_store(const struct nidsd_parser *parser, const struct destination *to)
{
    const struct nidsd_file *file = to->content->form.file;
    if (!(parser->wanted.files & NIDSD_FILE_HOLD) || !to->content->find_files)
        return false;
    return (file && file->to_store) ||
           nidsd_files_all_chosen(parser, &to->tx->base, parser->direction);
}

static bool is_worth_following(const struct nidsd_http_decompressor *decompressor)
{
    return decompressor->produced <= ALWAYS_FOLLOWED ||
           decompressor->produced / MAX_FOLLOWED_RATIO <= decompressor->taken;
}

/* A message's own length tells the size of its file, but not those of a form's parts. */
static bool feeds_rows(const struct nidsd_parser *parser, const struct nidsd_http_content *content)
{
    unsigned needs = NIDSD_FILE_WHOLE | (content->form.delimiter.length ? NIDSD_FILE_SIZE : 0);
    return (parser->wanted.files & needs) && content->find_files;
}

/* Returns how many of the bytes lie within the limit. */
static size_t inspect(struct nidsd_parser *parser, const struct destination *to,
                      struct nidsd_slice bytes)
{
    struct nidsd_http_content *content = to->content;
    struct nidsd_body *body = &to->tx->messages[parser->direction].body;
    /* The limit is on inspection: a file that is stored is followed to its end. */
    uint64_t limit = feeds_store(parser, to) ? 0 : body->limit;
    if (limit)
        bytes = nidsd_slice_first(bytes, limit - nidsd_min(content->decoded, limit));
    content->decoded += bytes.length;
    /* No rule would make room in a chunked body that has turned out to be no form. */
    if (content->keep_form && body->size > NIDSD_HTTP_LONGEST_FORM)
        content->keep_body = false;
    if (content->keep_body)
        nidsd_body_append(parser, body, bytes);
    if (content->is_part && content->part.length < NIDSD_HTTP_MAX_JOINED)
        nidsd_bytes_append(parser->pool, &content->part, bytes);
    if (content->find_files)
        nidsd_http_uploads_take(parser, to->tx, &content->form, bytes);
    return bytes.length;
}

static void end_inspection(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                           struct nidsd_http_content *content, enum nidsd_file_state state)
{
    if (content->find_files)
        nidsd_http_uploads_end(parser, tx, &content->form, state);
    if (content->is_part && state == NIDSD_FILE_CLOSED)
        nidsd_http_join_part(parser, tx, nidsd_bytes_slice(&content->part));
    tx->messages[parser->direction].body.complete = true;
    content->keep_body = content->find_files = content->is_part = false;
}

/* Inspection ends just where it would without rows; they may want more. */
static bool take_decoded(struct nidsd_parser *parser, void *context, struct nidsd_slice bytes)
{
    const struct destination *to = context;
    struct nidsd_http_content *content = to->content;
    struct nidsd_http_decompressor *decompressor = &content->decompressor;
    if (content->measures)
        to->tx->messages[parser->direction].decoded_length += bytes.length;
    if (content->rest)
        nidsd_http_uploads_take(parser, to->tx, content->rest, bytes);
    if (content->keep_body || content->find_files) {
        struct nidsd_slice excess = nidsd_slice_after(bytes, inspect(parser, to, bytes));
        if (excess.length == 0)
            return true;
        if (!content->rest && feeds_rows(parser, content)) {
            content->rest = nidsd_http_form_pass_limit(parser, to->tx, &content->form);
            if (content->rest)
                nidsd_http_uploads_take(parser, to->tx, content->rest, excess);
        }
        if (!content->measures && !content->rest)
            return false;
        if (decompressor->count && nidsd_http_bomb_is_awaited(parser, decompressor))
            return true;
        end_inspection(parser, to->tx, content, NIDSD_FILE_TRUNCATED);
        decompressor->is_for_rows = true;
    }
    return is_worth_following(decompressor);
}

static void stop(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                 struct nidsd_http_content *content, enum nidsd_file_state state)
{
    end_inspection(parser, tx, content, state);
    if (content->rest)
        nidsd_http_uploads_end(parser, tx, content->rest, state);
    nidsd_http_content_release(parser->pool, content);
}

static bool decode(struct nidsd_parser *parser, struct destination *to, struct nidsd_slice bytes)
{
    struct nidsd_http_decompressor *decompressor = &to->content->decompressor;
    if (to->content->is_undecodable || (decompressor->is_for_rows && !parser->wanted.rows))
        return false;
    if (!decompressor->count)
        return take_decoded(parser, to, bytes);
    return nidsd_http_decompress(parser, to->tx, decompressor, bytes,
                                 (struct nidsd_http_sink){ take_decoded, to });
}

void nidsd_http_content_take(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                             struct nidsd_http_content *content, struct nidsd_slice bytes)
{
    if (!content->started)
        start(parser, tx, content, bytes.length);
    if (!content->keep_body && !content->find_files && !content->measures && !content->rest)
        return;
    struct destination to = { tx, content };
    if (!decode(parser, &to, bytes)) {
        stop(parser, tx, content, NIDSD_FILE_TRUNCATED);
        content->started = true; /* with nothing left to feed */
    }
}

void nidsd_http_content_gap(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_content *content, uint64_t length)
{
    if (!content->started)
        start(parser, tx, content, 0);
    nidsd_file_gap(parser, content->form.file, length);
    if (content->rest)
        nidsd_file_gap(parser, content->rest->file, length);
}

void nidsd_http_content_end(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                            struct nidsd_http_content *content)
{
    struct destination to = { tx, content };
    nidsd_http_decompressor_flush(parser, tx, &content->decompressor,
                                  (struct nidsd_http_sink){ take_decoded, &to });
    stop(parser, tx, content, content->cut_short ? NIDSD_FILE_TRUNCATED : NIDSD_FILE_CLOSED);
}

void nidsd_http_content_release(struct nidsd_pool *pool, struct nidsd_http_content *content)
{
    if (content->started) {
        nidsd_http_decompressor_close(pool, &content->decompressor);
        nidsd_http_form_release(pool, &content->form);
        nidsd_bytes_release(pool, &content->part);
    }
    if (content->rest) {
        nidsd_http_form_release(pool, content->rest);
        nidsd_pool_give(pool, content->rest, sizeof(*content->rest));
    }
    *content = (struct nidsd_http_content){ 0 };
}
