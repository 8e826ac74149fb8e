#include "proto/http/headers.h"

#include "base/text.h"

enum {
    MAX_HEADERS = UINT16_MAX - 1,
    USUAL_HEADERS = 16,
    NO_HEADER = UINT16_MAX,
};

/* What a folded line or a repeated name adds to a header's value. */
struct addition {
    struct nidsd_http_span text;
    uint16_t header;
    bool after_comma;
};

struct block {
    struct nidsd_parser *parser;
    struct nidsd_http_tx *tx;
    struct nidsd_http_message *message;
    struct nidsd_bytes additions;
    uint64_t hashes_seen; /* a bit for each name that may be there already */
    uint16_t last;        /* the header that a folded line would continue */
    bool last_empty;
};

static void raise_sided(struct block *block, enum nidsd_http_event request_event)
{
    nidsd_http_raise(block->parser, block->tx, nidsd_http_sided(block->parser, request_event));
}

static enum nidsd_http_header_kind kind_of(struct nidsd_slice name)
{
#define X(id, known) nidsd_http_is_named(name, known, sizeof(known) - 1) ? NIDSD_HTTP_##id:
    return NIDSD_HTTP_KNOWN_HEADERS(X) NIDSD_HTTP_OTHER_HEADER;
#undef X
}

static uint32_t hash_of(struct nidsd_slice name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (name.data[i] | 0x20);
    return hash;
}

static uint16_t find_earlier(struct block *block, const struct nidsd_http_header *header)
{
    const struct nidsd_http_message *message = block->message;
    if (header->kind != NIDSD_HTTP_OTHER_HEADER)
        return message->known[header->kind] ? message->known[header->kind] - 1 : NO_HEADER;

    uint64_t bit = 1ULL << (header->name_hash % 64);
    bool possible = block->hashes_seen & bit;
    block->hashes_seen |= bit;
    for (size_t i = 0; possible && i < nidsd_http_header_count(message); i++) {
        const struct nidsd_http_header *earlier = nidsd_http_header_at(message, i);
        if (earlier->name_hash == header->name_hash &&
            nidsd_slice_equal_nocase(nidsd_http_name(message, earlier),
                                     nidsd_http_name(message, header)))
            return i;
    }
    return NO_HEADER;
}

static bool add_to_last(struct block *block, struct nidsd_slice text, bool after_comma)
{
    struct addition addition = {
        .text = nidsd_http_span_of(&block->message->text, text),
        .header = block->last,
        .after_comma = after_comma,
    };
    if (!nidsd_parser_append(block->parser, &block->additions,
                             nidsd_slice_of(&addition, sizeof(addition))))
        return false;
    nidsd_http_header_at(block->message, block->last)->to_join += text.length + 2 * after_comma;
    return true;
}

/* The first Content-Length stands; any other repeated header becomes a list. */
static bool repeat_last(struct block *block, struct nidsd_slice value)
{
    const struct nidsd_http_header *first = nidsd_http_header_at(block->message, block->last);
    raise_sided(block, NIDSD_HTTP_EVENT_REPEATED_HEADER);
    if (first->kind != NIDSD_HTTP_CONTENT_LENGTH)
        return add_to_last(block, value, true);

    uint64_t lengths[2];
    if (!nidsd_http_content_length(nidsd_http_value(block->message, first), &lengths[0]) ||
        !nidsd_http_content_length(value, &lengths[1]) || lengths[0] != lengths[1])
        raise_sided(block, NIDSD_HTTP_EVENT_TWO_CONTENT_LENGTHS);
    return true;
}

static bool add_header(struct block *block, struct nidsd_slice name, struct nidsd_slice value)
{
    struct nidsd_http_message *message = block->message;
    struct nidsd_http_header header = {
        .name = nidsd_http_span_of(&message->text, name),
        .value = nidsd_http_span_of(&message->text, value),
        .kind = kind_of(name),
    };
    if (header.kind == NIDSD_HTTP_OTHER_HEADER)
        header.name_hash = hash_of(name);
    block->last_empty = value.length == 0;
    block->last = find_earlier(block, &header);
    if (block->last != NO_HEADER)
        return repeat_last(block, value);

    size_t count = nidsd_http_header_count(message);
    uint64_t limit = nidsd_setting(block->parser->settings, NIDSD_SETTING_HTTP_HEADERS_LIMIT);
    if (count >= nidsd_min(limit, MAX_HEADERS)) {
        raise_sided(block, NIDSD_HTTP_EVENT_TOO_MANY_HEADERS);
        return false;
    }
    if (!nidsd_parser_append(block->parser, &message->headers,
                             nidsd_slice_of(&header, sizeof(header))))
        return false;
    block->last = count;
    block->tx->base.parts[message - block->tx->messages] |= 1U << header.kind;
    if (header.kind != NIDSD_HTTP_OTHER_HEADER)
        message->known[header.kind] = count + 1;
    return true;
}

/* The line break goes, and the blanks after it stay. */
static bool fold_into_last(struct block *block, struct nidsd_slice line)
{
    struct nidsd_slice trimmed = nidsd_slice_trim(line);
    if (!block->last_empty)
        trimmed = nidsd_slice_first(line, trimmed.data + trimmed.length - line.data);
    block->last_empty = false;
    return add_to_last(block, trimmed, false);
}

static bool has_control_byte(struct nidsd_slice name)
{
    for (size_t i = 0; i < name.length; i++) {
        if (name.data[i] < ' ')
            return true;
    }
    return false;
}

static bool parse_line(struct block *block, struct nidsd_slice line)
{
    struct nidsd_slice trimmed = nidsd_slice_trim(line);
    if (trimmed.length == 0)
        return true;
    bool request = block->parser->direction == NIDSD_TO_SERVER;
    size_t colon = nidsd_slice_find(trimmed, ':');
    bool has_colon = colon < trimmed.length;

    /* Browsers read an indented line with a colon as a header of its own. */
    if (line.data[0] == ' ' || line.data[0] == '\t') {
        if (block->last != NO_HEADER && (request || !has_colon))
            return fold_into_last(block, line);
        raise_sided(block, NIDSD_HTTP_EVENT_BAD_FOLDING);
    }
    if (!has_colon || colon == 0)
        raise_sided(block, NIDSD_HTTP_EVENT_MISSING_COLON);
    if (!has_colon)
        return add_header(block, nidsd_slice_first(trimmed, 0), trimmed);

    struct nidsd_slice name = nidsd_slice_trim(nidsd_slice_first(trimmed, colon));
    if (nidsd_http_events_wanted(block->parser) && (line.data[0] == '\r' || has_control_byte(name)))
        raise_sided(block, NIDSD_HTTP_EVENT_BAD_HEADER);
    return add_header(block, name, nidsd_slice_trim(nidsd_slice_after(trimmed, colon + 1)));
}

/* In a response, a carriage return ends a line by itself. */
static bool parse_lines(struct block *block, struct nidsd_slice rest)
{
    bool response = block->parser->direction == NIDSD_TO_CLIENT;
    while (rest.length) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        while (response && line.length) {
            if (!parse_line(block, nidsd_slice_split(&line, '\r')))
                return false;
        }
        if (!parse_line(block, line))
            return false;
    }
    return true;
}

/* Moves a value to the end of "joined", with room after it for its additions. */
static bool make_room(struct block *block, struct nidsd_http_header *header)
{
    struct nidsd_bytes *joined = &block->message->joined;
    if (!nidsd_parser_reserve(block->parser, joined, header->value.length + header->to_join))
        return false;
    uint32_t start = joined->length;
    nidsd_bytes_append(block->parser->pool, joined, nidsd_http_value(block->message, header));
    joined->length += header->to_join;
    header->value.start = start;
    header->joined = true;
    header->to_join = 0;
    return true;
}

static bool join_additions(struct block *block)
{
    struct nidsd_http_message *message = block->message;
    const struct addition *additions = (const struct addition *)block->additions.data;
    for (size_t i = 0; i < block->additions.length / sizeof(*additions); i++) {
        struct nidsd_http_header *header = nidsd_http_header_at(message, additions[i].header);
        if (header->to_join && !make_room(block, header))
            return false;
        uint8_t *value = message->joined.data + header->value.start;
        if (additions[i].after_comma) {
            value[header->value.length++] = ',';
            value[header->value.length++] = ' ';
        }
        memcpy(value + header->value.length, message->text.data + additions[i].text.start,
               additions[i].text.length);
        header->value.length += additions[i].text.length;
    }
    return true;
}

bool nidsd_http_parse_headers(struct nidsd_parser *parser, struct nidsd_http_tx *tx, uint32_t end)
{
    struct nidsd_http_message *message = &tx->messages[parser->direction];
    struct block block = {
        .parser = parser,
        .tx = tx,
        .message = message,
        .hashes_seen = message->headers.length ? UINT64_MAX : 0,
        .last = NO_HEADER,
    };
    struct nidsd_http_span lines = { message->headers_end, end - message->headers_end };
    message->headers_end = end;
    if (!message->headers.capacity)
        nidsd_bytes_reserve(parser->pool, &message->headers,
                            USUAL_HEADERS * sizeof(struct nidsd_http_header));
    bool parsed = parse_lines(&block, nidsd_http_span_in(&message->text, lines));
    bool joined = join_additions(&block);
    nidsd_bytes_release(parser->pool, &block.additions);
    return parsed && joined;
}

static bool take_number(struct nidsd_slice *rest, uint64_t *number)
{
    size_t length = 0;
    while (length < rest->length && nidsd_is_digit(rest->data[length]))
        length++;
    struct nidsd_slice digits = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length);
    return nidsd_text_unsigned(digits, 10, number);
}

bool nidsd_http_content_length(struct nidsd_slice value, uint64_t *length)
{
    while (value.length && !nidsd_is_digit(value.data[0]))
        value = nidsd_slice_after(value, 1);
    return take_number(&value, length);
}

/* Takes what precedes the next semicolon that is not in quotes. */
static struct nidsd_slice take_parameter(struct nidsd_slice *rest)
{
    bool quoted = false;
    size_t length = 0;
    for (; length < rest->length && (quoted || rest->data[length] != ';'); length++) {
        if (rest->data[length] == '"')
            quoted = !quoted;
        else if (quoted && rest->data[length] == '\\')
            length++;
    }
    struct nidsd_slice parameter = nidsd_slice_first(*rest, length);
    *rest = nidsd_slice_after(*rest, length + 1);
    return parameter;
}

bool nidsd_http_parameter(struct nidsd_slice value, const char *name, struct nidsd_slice *found)
{
    while (value.length) {
        struct nidsd_slice text = take_parameter(&value);
        if (!nidsd_slice_is_nocase(nidsd_slice_trim(nidsd_slice_split(&text, '=')), name))
            continue;
        text = nidsd_slice_trim(text);
        if (nidsd_slice_starts(text, "\"")) {
            text = nidsd_slice_after(text, 1);
            text.length -= text.length && text.data[text.length - 1] == '"';
        }
        *found = text;
        return text.length;
    }
    return false;
}

bool nidsd_http_content_range(struct nidsd_slice value, struct nidsd_http_range *range)
{
    *range = (struct nidsd_http_range){ 0 };
    nidsd_slice_split(&value, ' '); /* the unit */
    struct nidsd_slice bounds = nidsd_slice_trim(nidsd_slice_split(&value, '/'));
    if (!nidsd_slice_is(bounds, "*")) {
        struct nidsd_slice start = nidsd_slice_split(&bounds, '-');
        if (!nidsd_text_unsigned(start, 10, &range->start) ||
            !nidsd_text_unsigned(bounds, 10, &range->end))
            return false;
        range->has_bounds = true;
    }
    if (nidsd_slice_starts(value, "*"))
        return true;
    range->has_size = take_number(&value, &range->size);
    return range->has_size;
}
