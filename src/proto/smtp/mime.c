/* The structure of a message: where headers, bodies and boundaries are. */
#include "proto/smtp/mime.h"

enum {
    MAX_PIECE = 4096, /* a longer line is read in pieces */
    LONGEST_LINE = 998,
    LONGEST_ENCODED_LINE = 76,
};

struct nidsd_mime *nidsd_mime_new(struct nidsd_parser *parser, struct nidsd_smtp_tx *tx)
{
    struct nidsd_mime *mime = nidsd_parser_take(parser, sizeof(*mime));
    if (!mime)
        return NULL;
    mime->tx = tx;
    if (parser->wanted.log && nidsd_setting(parser->settings, NIDSD_SETTING_SMTP_BODY_MD5))
        mime->body_digest = nidsd_parser_take(parser, sizeof(*mime->body_digest));
    if (mime->body_digest)
        nidsd_running_digests_start(mime->body_digest, 1 << NIDSD_MD5);
    return mime;
}

void nidsd_mime_free(struct nidsd_pool *pool, struct nidsd_mime *mime)
{
    if (!mime)
        return;
    nidsd_bytes_release(pool, &mime->urls.open);
    nidsd_bytes_release(pool, &mime->boundaries.text);
    nidsd_bytes_release(pool, &mime->boundaries.ends);
    nidsd_bytes_release(pool, &mime->line);
    nidsd_bytes_release(pool, &mime->header);
    nidsd_bytes_release(pool, &mime->name);
    nidsd_pool_give(pool, mime->body_digest, sizeof(*mime->body_digest));
    nidsd_pool_give(pool, mime, sizeof(*mime));
}

/* The byte is rare, and absent from base64, so it is looked for first. */
size_t nidsd_mime_next_line_with(struct nidsd_slice text, uint8_t first)
{
    for (size_t at = 1; at < text.length;) {
        at += nidsd_slice_find(nidsd_slice_after(text, at), first);
        if (at == text.length || text.data[at - 1] == '\n')
            return at;
        at += nidsd_slice_find(nidsd_slice_after(text, at), '\n') + 1;
    }
    return text.length;
}

void nidsd_mime_digest(struct nidsd_mime *mime, struct nidsd_slice bytes)
{
    if (mime->body_digest && mime->past_own_headers)
        nidsd_running_digests_add(mime->body_digest, bytes);
}

static void measure_lines(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice text)
{
    bool is_encoded =
        mime->entity.place == NIDSD_MIME_IN_BODY && mime->entity.encoding != NIDSD_MIME_PLAIN;
    uint64_t events = 1ULL << NIDSD_SMTP_MIME_LONG_LINE;
    events |= (uint64_t)is_encoded << NIDSD_SMTP_MIME_LONG_ENC_LINE;
    if (!(parser->wanted.events[0] & events & ~mime->tx->base.events[0])) {
        mime->line_length = 0;
        return;
    }
    size_t longest = 0;
    size_t length = mime->line_length;
    while (text.length) {
        size_t more = nidsd_slice_find(text, '\n');
        if (more)
            mime->ends_in_return = text.data[more - 1] == '\r';
        length += more;
        longest = nidsd_max(longest, length - (length && mime->ends_in_return));
        length = more < text.length ? 0 : length;
        text = nidsd_slice_after(text, more + 1);
    }
    mime->line_length = nidsd_min(length, MAX_PIECE);
    if (longest > LONGEST_LINE)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_LONG_LINE);
    if (is_encoded && longest > LONGEST_ENCODED_LINE)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_LONG_ENC_LINE);
}

/* Rules see the message's headers when all are there. */
static void end_headers(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    nidsd_mime_end_header(parser, mime);
    if (mime->past_own_headers)
        return;
    mime->past_own_headers = true;
    mime->tx->base.revised |= 1 << NIDSD_TO_SERVER;
}

static void end_entity(struct nidsd_parser *parser, struct nidsd_mime *mime,
                       enum nidsd_file_state state, bool at_boundary)
{
    if (mime->entity.place == NIDSD_MIME_IN_HEADERS)
        end_headers(parser, mime);
    nidsd_mime_end_content(parser, mime, state, at_boundary);
    mime->entity = (struct nidsd_mime_entity){ 0 };
    mime->name.length = 0;
}

static void begin_body(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    end_headers(parser, mime);
    if (entity->kind == NIDSD_MIME_MULTIPART) {
        end_entity(parser, mime, NIDSD_FILE_CLOSED, true);
        entity->place = NIDSD_MIME_BETWEEN_PARTS;
    } else if (entity->kind == NIDSD_MIME_MESSAGE && entity->encoding == NIDSD_MIME_PLAIN) {
        end_entity(parser, mime, NIDSD_FILE_CLOSED, true);
    } else {
        if (entity->encoding != NIDSD_MIME_PLAIN)
            nidsd_mime_end_part(mime);
        entity->place = NIDSD_MIME_IN_BODY;
        nidsd_mime_begin_content(parser, mime);
    }
}

static struct nidsd_slice without_line_end(struct nidsd_slice line)
{
    if (line.length == 0 || line.data[line.length - 1] != '\n')
        return line;
    line.length--;
    line.length -= line.length && line.data[line.length - 1] == '\r';
    return line;
}

/*
 * Mail programs disagree on a line that is no header: some start the body with it, and some pass
 * over it. Unless an encoding tells that the body is due, what follows is read both ways.
 */
static void take_stray_line(struct nidsd_parser *parser, struct nidsd_mime *mime,
                            struct nidsd_slice line)
{
    mime->entity.spills = true;
    if (mime->entity.is_doubtful && mime->entity.encoding == NIDSD_MIME_PLAIN)
        mime->entity.encoding = mime->entity.earlier_encoding;
    if (mime->entity.encoding == NIDSD_MIME_PLAIN || mime->entity.kind == NIDSD_MIME_MULTIPART)
        return;
    mime->entity.spills = false;
    begin_body(parser, mime);
    nidsd_mime_add_content(parser, mime, line);
}

static void take_header_line(struct nidsd_parser *parser, struct nidsd_mime *mime,
                             struct nidsd_slice line)
{
    struct nidsd_slice text = without_line_end(line);
    bool is_last = !mime->mid_line && text.length == 0;
    if (mime->mid_line || (text.length && nidsd_is_space(text.data[0]))) {
        if (mime->header.length)
            nidsd_mime_extend_header(parser, mime, nidsd_slice_after(text, !mime->mid_line));
        else
            mime->entity.spills = true;
    } else if (!is_last) {
        nidsd_mime_end_header(parser, mime);
        mime->entity.spills |= mime->entity.is_doubtful;
        if (nidsd_slice_find(text, ':') < text.length)
            nidsd_mime_extend_header(parser, mime, text);
        else
            take_stray_line(parser, mime, line);
    }
    if (mime->entity.spills)
        nidsd_mime_add_to_part(parser, mime, line);
    if (is_last)
        begin_body(parser, mime);
}

/*
 * The depth, from 1, of the boundary that the line has; 0 if it has none. A boundary need only
 * start the line (RFC 2046, 5.1.1), so the longest such wins, and *rest is what follows it.
 */
static uint32_t find_boundary(const struct nidsd_mime *mime, struct nidsd_slice line,
                              struct nidsd_slice *rest)
{
    if (!nidsd_slice_starts(line, "--"))
        return 0;
    line = nidsd_slice_after(line, 2);
    uint32_t found = 0;
    size_t longest = 0;
    const uint32_t *ends = (const uint32_t *)mime->boundaries.ends.data;
    for (uint32_t depth = nidsd_smtp_list_count(&mime->boundaries); depth > 0; depth--) {
        uint32_t start = depth > 1 ? ends[depth - 2] : 0;
        struct nidsd_slice boundary =
            nidsd_slice_of(mime->boundaries.text.data + start, ends[depth - 1] - start);
        /* Nested boundaries tend to differ at their ends. */
        if (boundary.length > longest && boundary.length <= line.length &&
            boundary.data[boundary.length - 1] == line.data[boundary.length - 1] &&
            nidsd_slice_equal(nidsd_slice_first(line, boundary.length), boundary)) {
            found = depth;
            longest = boundary.length;
        }
    }
    *rest = nidsd_slice_trim(nidsd_slice_after(line, longest));
    if (longest == NIDSD_MIME_MAX_BOUNDARY) /* its own end cannot be told from other text */
        rest->length = 0;
    return found;
}

static bool take_boundary(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice line)
{
    /* It may follow the header that declares it at once. */
    if (mime->entity.place == NIDSD_MIME_IN_HEADERS && nidsd_slice_starts(line, "--"))
        nidsd_mime_end_header(parser, mime);
    struct nidsd_slice rest;
    uint32_t depth = find_boundary(mime, line, &rest);
    if (depth == 0)
        return false;
    /* Many mail programs take a boundary with more text after it for content. */
    bool closes = nidsd_slice_starts(rest, "--");
    bool is_doubtful = rest.length && !nidsd_slice_is(rest, "--");
    if (is_doubtful)
        nidsd_smtp_event(parser, mime->tx, NIDSD_SMTP_MIME_MALFORMED_MSG);
    uint8_t encoding = mime->entity.encoding;
    end_entity(parser, mime, NIDSD_FILE_CLOSED, true);
    if (is_doubtful && closes) {
        mime->entity.encoding = encoding;
        begin_body(parser, mime);
        return true;
    }
    mime->entity.is_doubtful = is_doubtful;
    mime->entity.earlier_encoding = encoding;
    mime->entity.place = closes ? NIDSD_MIME_BETWEEN_PARTS : NIDSD_MIME_IN_HEADERS;
    while (nidsd_smtp_list_count(&mime->boundaries) > depth - closes) {
        uint32_t last = nidsd_smtp_list_count(&mime->boundaries) - 1;
        mime->boundaries.text.length -= nidsd_smtp_list_at(&mime->boundaries, last).length;
        mime->boundaries.ends.length -= sizeof(uint32_t);
    }
    return true;
}

/* A line, a piece of a long one, or a run of a body's lines of which none is a boundary. */
static void take_piece(struct nidsd_parser *parser, struct nidsd_mime *mime,
                       struct nidsd_slice piece)
{
    nidsd_mime_digest(mime, piece);
    if (mime->mid_line || !take_boundary(parser, mime, piece)) {
        measure_lines(parser, mime, piece);
        if (mime->entity.place == NIDSD_MIME_IN_HEADERS)
            take_header_line(parser, mime, piece);
        else if (mime->entity.place == NIDSD_MIME_IN_BODY)
            nidsd_mime_add_content(parser, mime, piece);
    }
    mime->mid_line = piece.data[piece.length - 1] != '\n';
}

static void take_gathered(struct nidsd_parser *parser, struct nidsd_mime *mime)
{
    if (mime->line.length)
        take_piece(parser, mime, nidsd_bytes_slice(&mime->line));
    mime->line.length = 0;
}

/* Returns how many bytes it took. */
static size_t gather_line(struct nidsd_parser *parser, struct nidsd_mime *mime,
                          struct nidsd_slice input)
{
    size_t room = MAX_PIECE - mime->line.length;
    input = nidsd_slice_first(input, room);
    input = nidsd_slice_first(input, nidsd_slice_find(input, '\n') + 1);
    bool is_whole = input.length == room || input.data[input.length - 1] == '\n';
    if (is_whole && mime->line.length == 0)
        take_piece(parser, mime, input);
    else if (!nidsd_parser_append(parser, &mime->line, input) || is_whole)
        take_gathered(parser, mime);
    return input.length;
}

void nidsd_mime_take(struct nidsd_parser *parser, struct nidsd_mime *mime, struct nidsd_slice input)
{
    while (input.length) {
        bool has_boundaries = nidsd_smtp_list_count(&mime->boundaries) > 0;
        size_t length;
        if (mime->entity.place == NIDSD_MIME_IN_HEADERS || mime->line.length ||
            (has_boundaries && !mime->mid_line && input.data[0] == '-')) {
            length = gather_line(parser, mime, input);
        } else {
            length = has_boundaries ? nidsd_mime_next_line_with(input, '-') : input.length;
            take_piece(parser, mime, nidsd_slice_first(input, length));
        }
        input = nidsd_slice_after(input, length);
    }
}

/* What follows is taken for more of the same entity, until a boundary or the end. */
void nidsd_mime_gap(struct nidsd_parser *parser, struct nidsd_mime *mime, uint64_t length)
{
    struct nidsd_mime_entity *entity = &mime->entity;
    take_gathered(parser, mime);
    mime->mid_line = false;
    mime->line_length = 0;
    nidsd_mime_end_urls(parser, mime);
    entity->escape_length = 0;
    entity->base64 = (struct nidsd_base64_stream){ 0 };
    entity->seeks_line = entity->encoding == NIDSD_MIME_BASE64;
    nidsd_file_gap(parser, entity->file, entity->seeks_line ? length - length / 4 : length);
}

void nidsd_mime_end(struct nidsd_parser *parser, struct nidsd_mime *mime,
                    enum nidsd_file_state state)
{
    take_gathered(parser, mime);
    bool has_body = mime->past_own_headers;
    end_entity(parser, mime, state, false);
    if (mime->body_digest && has_body) {
        nidsd_running_digests_end(mime->body_digest);
        memcpy(mime->tx->body_md5, mime->body_digest->results[NIDSD_MD5], NIDSD_MD5_SIZE);
        mime->tx->has_body_md5 = true;
    }
}
