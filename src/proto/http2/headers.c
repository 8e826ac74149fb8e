/* Gathers header blocks, decodes them, and keeps their headers within bounds. */
#include "proto/http/headers.h"
#include "proto/http2/http2.h"

enum {
    /* One byte can stand for a whole table entry, so headers are paid for with bytes sent. */
    MAX_DEBT = 1 << 20,
    CREDIT_PER_BYTE = 256,
    LINE_MARKS = 4, /* ": " and the line end */
    FIRST_TEXT_ROOM = 512,
    FIRST_ENTRIES = 16,
    MAX_TEXT = 1 << 30,
};

static enum nidsd_http2_header_kind kind_of(struct nidsd_slice name)
{
#define X(id, known) nidsd_http_is_named(name, known, sizeof(known) - 1) ? NIDSD_HTTP2_##id:
    return NIDSD_HTTP2_KNOWN_HEADERS(X) NIDSD_HTTP2_OTHER_HEADER;
#undef X
}

struct nidsd_slice nidsd_http2_find(const struct nidsd_http2_message *message,
                                    enum nidsd_http2_header_kind kind)
{
    size_t count = nidsd_http2_has(message, kind) ? nidsd_http2_entry_count(message) : 0;
    for (size_t i = 0; i < count; i++) {
        if (nidsd_http2_entry_at(message, i)->kind == kind)
            return nidsd_http2_value(message, nidsd_http2_entry_at(message, i));
    }
    return nidsd_slice_text("");
}

static uint64_t block_limit(const struct nidsd_parser *parser)
{
    return nidsd_min(nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_BLOCK), MAX_TEXT);
}

static bool has_too_many(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    size_t count = nidsd_http2_entry_count(&tx->messages[parser->direction]);
    if (count < nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_HEADERS))
        return false;
    nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_TOO_MANY_HEADERS);
    return true;
}

/* Filler must not hide the path or the user agent, so the first of each known kind is exempt. */
static bool admit(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                  enum nidsd_http2_header_kind kind, size_t length)
{
    const struct nidsd_http2_message *message = &tx->messages[parser->direction];
    uint32_t *debt = &nidsd_http2_reader_of(parser)->header_debt;
    bool exempt = kind != NIDSD_HTTP2_OTHER_HEADER && !nidsd_http2_has(message, kind);
    if (has_too_many(parser, tx) && !exempt)
        return false;
    bool too_long = message->text.length + length > block_limit(parser);
    /* Nor may long entries crowd out short ones. */
    bool affordable = *debt + length <= MAX_DEBT || length <= CREDIT_PER_BYTE;
    if (too_long || !affordable)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_LONG_HEADERS);
    if (!affordable || (too_long && !exempt && length > CREDIT_PER_BYTE))
        return false;
    *debt = nidsd_min(*debt + length, MAX_DEBT);
    return true;
}

static bool add_entry(struct nidsd_parser *parser, struct nidsd_http2_message *message,
                      struct nidsd_http2_entry entry)
{
    if (!message->entries.capacity)
        nidsd_bytes_reserve(parser->pool, &message->entries, FIRST_ENTRIES * sizeof(entry));
    return nidsd_parser_append(parser, &message->entries, nidsd_slice_of(&entry, sizeof(entry)));
}

/* The room has been reserved. */
static inline void put(struct nidsd_bytes *text, struct nidsd_slice piece)
{
    memcpy(text->data + text->length, nidsd_slice_chars(piece), piece.length);
    text->length += piece.length;
}

void nidsd_http2_add_header(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                            struct nidsd_slice name, struct nidsd_slice value)
{
    struct nidsd_http2_message *message = &tx->messages[parser->direction];
    struct nidsd_bytes *text = &message->text;
    size_t length = name.length + value.length + LINE_MARKS;
    struct nidsd_http2_entry entry = { text->length, name.length, value.length, NIDSD_HPACK_HEADER,
                                       kind_of(name) };
    if (!admit(parser, tx, entry.kind, length))
        return;
    size_t room = text->capacity ? length : nidsd_max(length, FIRST_TEXT_ROOM);
    if (!nidsd_parser_reserve(parser, text, room))
        return;
    if (!add_entry(parser, message, entry))
        return;
    put(text, name);
    put(text, nidsd_slice_text(": "));
    put(text, value);
    put(text, nidsd_slice_text("\r\n"));
    message->is_untidy |= nidsd_slice_trim(value).length != value.length ||
                          entry.kind == NIDSD_HTTP2_COOKIE || entry.kind == NIDSD_HTTP2_SET_COOKIE;
    message->kinds |= 1U << entry.kind;
    tx->base.parts[parser->direction] |= message->kinds;
    tx->base.revised |= 1 << parser->direction;
}

static void keep_item(struct nidsd_parser *parser, struct nidsd_http2_tx *tx,
                      enum nidsd_hpack_result result, const struct nidsd_hpack_item *item)
{
    if (item->table_overflow)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_TABLE_OVERFLOW);
    if (result == NIDSD_HPACK_HEADER) {
        nidsd_http2_add_header(parser, tx, item->name, item->value);
        return;
    }
    if (result == NIDSD_HPACK_SIZE_UPDATE)
        nidsd_http2_note(parser, tx, NIDSD_HTTP2_NOTE_SIZE_UPDATE, item->size);
    else
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_BAD_HEADER);
    if (result == NIDSD_HPACK_OVERFLOW)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_NUMBER_OVERFLOW);
    struct nidsd_http2_entry entry = { .value_length = item->size,
                                       .result = result,
                                       .kind = NIDSD_HTTP2_OTHER_HEADER };
    if (!has_too_many(parser, tx))
        add_entry(parser, &tx->messages[parser->direction], entry);
}

/* Returns the start of an instruction that is not whole. The table changes even with no stream. */
static struct nidsd_slice decode(struct nidsd_parser *parser, struct nidsd_slice block)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    uint32_t limit =
        nidsd_min(nidsd_setting(parser->settings, NIDSD_SETTING_HTTP2_MAX_TABLE), INT32_MAX);
    while (block.length) {
        size_t before = block.length;
        struct nidsd_hpack_item item;
        enum nidsd_hpack_result result =
            nidsd_hpack_next(&reader->hpack, parser->pool, limit, &block, &item);
        if (result == NIDSD_HPACK_INCOMPLETE)
            break;
        uint64_t credit = (before - block.length) * CREDIT_PER_BYTE;
        reader->header_debt -= nidsd_min(reader->header_debt, credit);
        if (result == NIDSD_HPACK_NO_MEMORY)
            parser->requests |= NIDSD_PARSER_NO_MEMORY;
        else if (reader->tx)
            keep_item(parser, reader->tx, result, &item);
    }
    if (reader->tx)
        nidsd_http2_reach(parser, reader->tx, NIDSD_HTTP2_HAS_HEADERS);
    return block;
}

static void check_request(struct nidsd_parser *parser, struct nidsd_http2_tx *tx)
{
    const struct nidsd_http2_message *request = &tx->messages[NIDSD_TO_SERVER];
    struct nidsd_slice authority = nidsd_http2_find(request, NIDSD_HTTP2_AUTHORITY);
    if (nidsd_slice_find(authority, '@') < authority.length)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_USER_IN_URI);
    if (nidsd_http2_has(request, NIDSD_HTTP2_AUTHORITY) &&
        nidsd_http2_has(request, NIDSD_HTTP2_HOST) &&
        !nidsd_slice_equal_nocase(authority, nidsd_http2_find(request, NIDSD_HTTP2_HOST)))
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_HOST_MISMATCH);
    nidsd_doh_read_path(parser, tx);
}

static void decode_to_end(struct nidsd_parser *parser, struct nidsd_slice block)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    struct nidsd_http2_tx *tx = reader->tx;
    uint32_t kinds = tx ? tx->messages[NIDSD_TO_SERVER].kinds : 0;
    if (decode(parser, block).length && !reader->block_lost)
        nidsd_http2_raise(parser, tx, NIDSD_HTTP2_EVENT_BAD_FRAME_DATA);
    nidsd_bytes_release(parser->pool, &reader->block);
    /* The checks read the first header of each kind, so a flood of blocks does not repeat them. */
    if (tx && parser->direction == NIDSD_TO_SERVER &&
        (tx->messages[NIDSD_TO_SERVER].kinds != kinds || reader->decoded_early))
        check_request(parser, tx);
    reader->decoded_early = false;
}

void nidsd_http2_lose_block(struct nidsd_parser *parser)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    reader->block_lost = reader->in_block;
    if (reader->in_block)
        decode_to_end(parser, nidsd_bytes_slice(&reader->block));
    nidsd_hpack_forget(&reader->hpack, parser->pool);
}

/* A block that is too long is decoded in parts, which works unless one instruction is too long. */
static void gather(struct nidsd_parser *parser, struct nidsd_slice bytes)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    struct nidsd_bytes *block = &reader->block;
    uint64_t limit = block_limit(parser);
    while (bytes.length && !reader->block_lost) {
        if (block->length >= limit) {
            nidsd_http2_raise(parser, reader->tx, NIDSD_HTTP2_EVENT_LONG_BLOCK);
            size_t used = block->length - decode(parser, nidsd_bytes_slice(block)).length;
            reader->decoded_early = true;
            if (used)
                nidsd_bytes_drop_front(block, used);
        }
        struct nidsd_slice part = nidsd_slice_first(bytes, limit - block->length);
        bytes = nidsd_slice_after(bytes, part.length);
        if (part.length == 0 || !nidsd_parser_append(parser, block, part))
            nidsd_http2_lose_block(parser);
    }
}

void nidsd_http2_take_fragment(struct nidsd_parser *parser, struct nidsd_slice bytes, bool last)
{
    struct nidsd_http2_reader *reader = nidsd_http2_reader_of(parser);
    if (reader->block_lost)
        return;
    if (last && reader->block.length == 0 && bytes.length <= block_limit(parser)) {
        decode_to_end(parser, bytes);
        return;
    }
    gather(parser, bytes);
    if (last)
        decode_to_end(parser, nidsd_bytes_slice(&reader->block));
}
