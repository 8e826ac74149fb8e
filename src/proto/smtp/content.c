/* Decodes the body of a part, for its file, for smtp.part and for the search for URLs. */
#include "proto/smtp/mime.h"

enum {
    BATCH = 4096,
    MAX_PARTS = 256, /* the last takes in the rest */
};

static void set_limits(const struct nidsd_parser *parser, struct nidsd_body *body)
{
    const struct nidsd_settings *settings = parser->settings;
    body->limit = nidsd_setting(settings, NIDSD_SETTING_SMTP_CONTENT_LIMIT);
    body->minimum =
        nidsd_min(nidsd_setting(settings, NIDSD_SETTING_SMTP_CONTENT_MINIMUM), UINT32_MAX);
    body->window =
        nidsd_min(nidsd_setting(settings, NIDSD_SETTING_SMTP_CONTENT_WINDOW), UINT32_MAX);
    body->at_once = parser->inline_mode;
}

struct nidsd_file *nidsd_mime_open_file(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx,
                                        struct nidsd_slice name)
{
    struct nidsd_file *file = nidsd_file_open(parser, &tx->base, NIDSD_TO_SERVER, name);
    if (file && file->size == 0 && file->body.size == 0)
        set_limits(parser, &file->body);
    return file;
}

/* A part stands in for Snort's file_data, so it is inspected at least as far as an upload is. */
static struct nidsd_body new_part(const struct nidsd_parser *parser)
{
    struct nidsd_body body = { 0 };
    uint64_t upload = nidsd_setting(parser->settings, NIDSD_SETTING_HTTP_REQUEST_BODY_LIMIT);
    set_limits(parser, &body);
    body.limit = body.limit && upload ? nidsd_max(body.limit, upload) : 0;
    return body;
}

static void open_part(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    struct nidsd_bytes *parts = &mime->tx->parts;
    struct nidsd_body body = new_part(parser);
    if (parts->length == MAX_PARTS * sizeof(body)) {
        struct nidsd_body *last = nidsd_smtp_part(mime->tx, MAX_PARTS - 1);
        parser->counters[NIDSD_COUNTER_FILE_LIMIT]++;
        last->complete = last->finished = false;
        last->limit = body.limit ? last->size + body.limit : 0;
    } else if (!nidsd_parser_append(parser, parts, nidsd_slice_of(&body, sizeof(body)))) {
        return;
    }
    mime->entity.part = parts->length / sizeof(body);
}

/* NULL until the entity has content. */
static struct nidsd_body *part_of(const struct nidsd_mime *mime)
{
    return mime->entity.part ? nidsd_smtp_part(mime->tx, mime->entity.part - 1) : NULL;
}

void nidsd_mime_add_to_part(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            struct nidsd_slice bytes)
{
    if (bytes.length == 0 || !nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_SMTP_FIELD_PART))
        return;
    if (!mime->entity.part)
        open_part(parser, mime);
    struct nidsd_body *part = part_of(mime);
    if (part)
        nidsd_body_append(parser, part, bytes);
}

void nidsd_mime_end_part(struct nidsd_mime *mime)
{
    struct nidsd_body *part = part_of(mime);
    if (part)
        part->complete = true;
    mime->entity.part = 0;
    mime->entity.keeps_part = false;
}

/* An attachment is not decoded only for the URLs that an alert might show. */
static bool wants_urls(const struct nidsd_parser *parser, const struct nidsd_mime *mime)
{
    if (!mime->tx->has_email || !nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_EXTRACT_URLS))
        return false;
    if (mime->entity.kind == NIDSD_MIME_TEXT)
        return true;
    bool logs_files = parser->wanted.files != parser->wanted.unlogged_files;
    return mime->name.length && (parser->wanted.log || logs_files ||
                                 nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_SMTP_FIELD_URL));
}

void nidsd_mime_begin_content(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    if (mime->name.length)
        entity->file = nidsd_mime_open_file(parser, mime->tx, nidsd_bytes_slice(&mime->name));
    entity->keeps_part = nidsd_field_wanted(parser, NIDSD_TO_SERVER, NIDSD_SMTP_FIELD_PART);
    entity->finds_urls = wants_urls(parser, mime);
}

static void emit(struct nidsd_parser *parser, struct nidsd_mime *mime, struct nidsd_slice bytes)
{
    if (bytes.length == 0)
        return;
    nidsd_file_add(parser, &mime->tx->base, mime->entity.file, bytes);
    if (mime->entity.keeps_part)
        nidsd_mime_add_to_part(parser, mime, bytes);
    if (mime->entity.finds_urls)
        nidsd_mime_find_urls(parser, mime, bytes);
}

static bool is_base64_text(struct nidsd_slice text)
{
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = text.data[i];
        if (!nidsd_is_letter(byte) && !nidsd_is_digit(byte) && !nidsd_is_space(byte) &&
            byte != '+' && byte != '/' && byte != '=')
            return false;
    }
    return true;
}

static void decode_base64(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice text)
{
    uint8_t decoded[BATCH];
    if (mime->entity.seeks_line) {
        text = nidsd_slice_after(text, nidsd_slice_find(text, '\n'));
        mime->entity.seeks_line = text.length == 0;
    }
    for (; text.length; text = nidsd_slice_after(text, BATCH)) {
        size_t length =
            nidsd_base64_decode_more(&mime->entity.base64, decoded, nidsd_slice_first(text, BATCH));
        emit(parser, mime, nidsd_slice_of(decoded, length));
    }
}

/* One that is malformed stays as it is (RFC 2045, 6.7). Returns how many bytes it wrote. */
static size_t abandon_escape(struct nidsd_parser *parser, struct nidsd_mime *mime, uint8_t *out)
{
    size_t length = mime->entity.escape_length;
    out[0] = '=';
    out[1] = mime->entity.escape_byte;
    mime->entity.escape_length = 0;
    nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_INVALID_QP);
    return length;
}

/* Takes the next byte of an escape, unless it cannot be one. Returns how many bytes it wrote. */
static size_t continue_escape(struct nidsd_parser *parser, struct nidsd_mime *mime,
                              struct nidsd_slice *text, uint8_t *out)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    uint8_t byte = text->data[0];
    int low = nidsd_hex_value(byte);
    int high = entity->escape_length == 2 ? nidsd_hex_value(entity->escape_byte) : -1;
    size_t written = 0;
    if (high >= 0 && low >= 0) {
        out[written++] = high << 4 | low;
        entity->escape_length = 0;
    } else if (high < 0 && byte == '\n') {
        entity->escape_length = 0;
    } else if (high < 0 && (nidsd_is_space(byte) || (low >= 0 && entity->escape_length == 1))) {
        /* Blanks may come between the sign and the end of its line. */
        entity->escape_byte = byte;
        entity->escape_length = 2;
    } else {
        return abandon_escape(parser, mime, out);
    }
    *text = nidsd_slice_after(*text, 1);
    return written;
}

static void decode_quoted(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice input)
{
    uint8_t decoded[BATCH + 2]; /* with an escape that began earlier */
    for (; input.length; input = nidsd_slice_after(input, BATCH - 1)) {
        struct nidsd_slice text = nidsd_slice_first(input, BATCH - 1);
        size_t length = 0;
        while (text.length) {
            if (mime->entity.escape_length) {
                length += continue_escape(parser, mime, &text, decoded + length);
                continue;
            }
            size_t plain = nidsd_slice_find(text, '=');
            memcpy(decoded + length, text.data, plain);
            length += plain;
            mime->entity.escape_length = plain < text.length;
            text = nidsd_slice_after(text, plain + 1);
        }
        emit(parser, mime, nidsd_slice_of(decoded, length));
    }
}

static void decode_text(struct nidsd_parser *parser, struct nidsd_mime *mime,
                        struct nidsd_slice text)
{
    if (text.length)
        mime->entity.line_has_text = text.data[text.length - 1] != '\n';
    if (mime->entity.encoding == NIDSD_MIME_QUOTED)
        decode_quoted(parser, mime, text);
    else
        emit(parser, mime, text);
}

static void release_held(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    decode_text(parser, mime, nidsd_slice_of(mime->entity.held, mime->entity.held_length));
    mime->entity.held_length = 0;
}

static void add_text(struct nidsd_parser *parser, struct nidsd_mime *mime, struct nidsd_slice text)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    if (entity->held_length == 1 && entity->held[0] == '\r' && nidsd_slice_is(text, "\n")) {
        entity->held[entity->held_length++] = '\n';
        return;
    }
    release_held(parser, mime);
    size_t length = text.length;
    length -= length && text.data[length - 1] == '\n';
    length -= length && text.data[length - 1] == '\r';
    decode_text(parser, mime, nidsd_slice_first(text, length));
    for (; length < text.length; length++)
        entity->held[entity->held_length++] = text.data[length];
}

static bool is_wanted(const struct nidsd_parser *parser, const struct nidsd_mime *mime)
{
    const struct nidsd_mime_entity *entity = &mime->entity;
    const struct nidsd_body *part = part_of(mime);
    if (entity->finds_urls || (entity->keeps_part && !(part && nidsd_body_full(part))))
        return true;
    if (entity->encoding == NIDSD_MIME_QUOTED &&
        nidsd_smtp_event_wanted(parser, NIDSD_SMTP_MIME_INVALID_QP))
        return true;
    /* Only decoding tells a file's size. */
    return (entity->file && parser->wanted.files) || nidsd_file_wants_bytes(entity->file);
}

void nidsd_mime_add_content(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            struct nidsd_slice bytes)
{
    if (mime->entity.encoding == NIDSD_MIME_BASE64 &&
        nidsd_smtp_event_wanted(parser, NIDSD_SMTP_MIME_INVALID_BASE64) && !is_base64_text(bytes))
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_INVALID_BASE64);
    if (!is_wanted(parser, mime))
        return;
    if (mime->entity.encoding == NIDSD_MIME_BASE64)
        decode_base64(parser, mime, bytes);
    else
        add_text(parser, mime, bytes);
}

/*
 * The last line's end is in a part unless a boundary follows, as Snort has it. It is in a file
 * only if that is cut off, or after quoted-printable text, so that hashes are Suricata's.
 */
void nidsd_mime_end_content(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            enum nidsd_file_state state, bool at_boundary)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    if (at_boundary)
        nidsd_mime_end_part(mime);
    if ((entity->encoding == NIDSD_MIME_QUOTED && entity->line_has_text) ||
        state != NIDSD_FILE_CLOSED)
        release_held(parser, mime);
    else if (entity->keeps_part)
        nidsd_mime_add_to_part(parser, mime, nidsd_slice_of(entity->held, entity->held_length));
    nidsd_mime_end_part(mime);
    nidsd_mime_end_urls(parser, mime);
    nidsd_file_close(parser, &mime->tx->base, entity->file, state);
}
