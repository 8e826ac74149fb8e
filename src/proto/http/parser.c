#include "proto/http/parser.h"

#include "proto/http/checks.h"
#include "proto/http/framing.h"
#include "proto/http/headers.h"
#include "proto/http/start_line.h"

enum {
    HEAD_TO_FIELD_LIMIT = 8, /* a whole head may be this many times the longest field */
    USUAL_HEAD = 512,
    MAX_BEFORE_TUNNEL = 16 * 1024, /* bytes that may wait for the answer to a CONNECT */
    MAX_BLANK_TAIL = 16,           /* blanks after a message that mean nothing */
    STOPPED = NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED | NIDSD_PARSER_HAND_OVER,
};

/* One call's progress. Each read_ function consumes bytes, changes the phase or sets "waiting". */
struct scan {
    struct nidsd_parser *parser;
    struct nidsd_http_reader *reader;
    struct nidsd_slice input;
    bool last;    /* nothing follows the input, so nothing can be waited for */
    bool waiting; /* for more bytes, to tell what the input's are */
};

static bool is_request(const struct scan *scan)
{
    return scan->parser->direction == NIDSD_TO_SERVER;
}

static struct nidsd_http_message *message_of(const struct scan *scan)
{
    return &scan->reader->tx->messages[scan->parser->direction];
}

static void raise_sided(struct scan *scan, enum nidsd_http_event request_event)
{
    nidsd_http_raise(scan->parser, scan->reader->tx, nidsd_http_sided(scan->parser, request_event));
}

static struct nidsd_slice take(struct scan *scan, uint64_t count)
{
    struct nidsd_slice taken = nidsd_slice_first(scan->input, count);
    scan->input = nidsd_slice_after(scan->input, taken.length);
    scan->reader->offset += taken.length;
    return taken;
}

/* With its line feed, or as much as there is. */
static struct nidsd_slice take_line(struct scan *scan)
{
    return take(scan, nidsd_slice_find(scan->input, '\n') + 1);
}

static bool ends_line(struct nidsd_slice piece)
{
    return piece.length && piece.data[piece.length - 1] == '\n';
}

static size_t count_line_ends(struct nidsd_slice input)
{
    size_t count = 0;
    while (count < input.length && (input.data[count] == '\r' || input.data[count] == '\n'))
        count++;
    return count;
}

/* False too when it cannot be told yet, and then the scan is waiting. */
static bool starts_message(struct scan *scan, struct nidsd_slice bytes)
{
    enum nidsd_probe_result result =
        is_request(scan) ? nidsd_http_starts_request(bytes) : nidsd_http_starts_response(bytes);
    scan->waiting = result == NIDSD_PROBE_MAYBE && !scan->last;
    return result == NIDSD_PROBE_CLIENT || result == NIDSD_PROBE_SERVER;
}

static void add_body(struct scan *scan, struct nidsd_slice bytes)
{
    message_of(scan)->length += bytes.length;
    nidsd_http_content_take(scan->parser, scan->reader->tx, &scan->reader->content, bytes);
}

static uint64_t field_limit(const struct scan *scan)
{
    return nidsd_setting(scan->parser->settings, NIDSD_SETTING_HTTP_FIELD_LIMIT);
}

/* False if parsing has ended. */
static bool add_text(struct scan *scan, struct nidsd_slice bytes)
{
    struct nidsd_bytes *text = &message_of(scan)->text;
    if ((text->length + bytes.length) / HEAD_TO_FIELD_LIMIT > field_limit(scan)) {
        nidsd_http_give_up(scan->parser,
                           nidsd_http_sided(scan->parser, NIDSD_HTTP_EVENT_FIELD_TOO_LONG));
        return false;
    }
    if (!text->capacity)
        nidsd_bytes_reserve(scan->parser->pool, text, bytes.length + USUAL_HEAD);
    if (nidsd_parser_append(scan->parser, text, bytes))
        return true;
    scan->parser->requests |= NIDSD_PARSER_DONE;
    return false;
}

static void read_message_start(struct scan *scan)
{
    take(scan, count_line_ends(scan->input));
    if (scan->input.length == 0 || !nidsd_http_begin_message(scan->parser))
        return;
    if (is_request(scan)) {
        scan->reader->phase = NIDSD_HTTP_IN_REQUEST_LINE;
    } else if (scan->reader->tx->simple) {
        nidsd_http_reach(scan->parser, NIDSD_HTTP_BODY);
        scan->reader->phase = NIDSD_HTTP_IN_ENDLESS_BODY;
    } else {
        scan->reader->phase = NIDSD_HTTP_AT_STATUS_LINE;
    }
}

/* Lines that come in place of a status line count as body, but for a single one before it. */
static void read_status_line_start(struct scan *scan)
{
    struct nidsd_http_reader *reader = scan->reader;
    struct nidsd_http_message *message = message_of(scan);
    if (reader->stray_lines == 0)
        take(scan, count_line_ends(scan->input));
    if (scan->input.length == 0)
        return;
    if (starts_message(scan, scan->input)) {
        if (reader->stray_lines == 1 && reader->tx->base.stage[NIDSD_TO_CLIENT] < NIDSD_HTTP_BODY) {
            message->body.size = message->body.bytes.length = message->length = 0;
            message->body.complete = false;
        }
        nidsd_http_content_release(scan->parser->pool, &reader->content);
        reader->stray_lines = 0;
        reader->line_start = message->text.length;
        reader->phase = NIDSD_HTTP_IN_STATUS_LINE;
    } else if (!scan->waiting) {
        reader->stray_lines++;
        reader->phase = NIDSD_HTTP_IN_STRAY_LINE;
    }
}

static void read_stray_line(struct scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    add_body(scan, piece);
    const struct nidsd_body *body = &message_of(scan)->body;
    if (body->size >= body->minimum || body->complete)
        nidsd_http_reach(scan->parser, NIDSD_HTTP_BODY);
    if (ends_line(piece))
        scan->reader->phase = NIDSD_HTTP_AT_STATUS_LINE;
}

static void end_start_line(struct scan *scan)
{
    struct nidsd_bytes *text = &message_of(scan)->text;
    nidsd_bytes_drop_front(text, scan->reader->line_start); /* an interim response's line */
    if (text->length > field_limit(scan))
        raise_sided(scan, NIDSD_HTTP_EVENT_FIELD_TOO_LONG);
    nidsd_http_parse_start_line(scan->parser, scan->reader->tx);
    nidsd_http_reach_anew(scan->parser, NIDSD_HTTP_LINE);
    scan->reader->line_start = text->length;
    scan->reader->phase = NIDSD_HTTP_IN_HEADERS;
}

/* A request line without a protocol is HTTP/0.9, unless something like headers comes with it. */
static void read_missing_protocol(struct scan *scan)
{
    if (scan->input.length > MAX_BLANK_TAIL || nidsd_slice_trim(scan->input).length) {
        nidsd_http_raise(scan->parser, scan->reader->tx, NIDSD_HTTP_EVENT_MISSING_PROTOCOL);
        return;
    }
    scan->reader->tx->simple = true;
    nidsd_http_end_message(scan->parser);
    scan->reader->phase = NIDSD_HTTP_IGNORING;
}

static void read_request_line(struct scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    if (!add_text(scan, piece) || !ends_line(piece))
        return;
    struct nidsd_http_message *message = message_of(scan);
    if (nidsd_slice_trim(nidsd_bytes_slice(&message->text)).length == 0) {
        message->text.length = 0;
        return;
    }
    end_start_line(scan);
    if (message->words[NIDSD_HTTP_PROTOCOL].length == 0)
        read_missing_protocol(scan);
}

/* It ends with a line feed, a carriage return, or both. */
static void read_status_line(struct scan *scan)
{
    struct nidsd_slice input = scan->input;
    size_t length = 0;
    while (length < input.length && input.data[length] != '\r' && input.data[length] != '\n')
        length++;
    struct nidsd_slice end = nidsd_slice_after(input, length);
    scan->waiting = nidsd_slice_is(end, "\r") && !scan->last;
    bool ended = end.length && !scan->waiting;
    if (ended)
        length += nidsd_slice_starts(end, "\r\n") ? 2 : 1;
    if (add_text(scan, take(scan, length)) && ended)
        end_start_line(scan);
}

/* The byte that lies "back" bytes before a position in the input; it may be in the text. */
static uint8_t byte_before(const struct scan *scan, size_t position, size_t back)
{
    const struct nidsd_bytes *text = &message_of(scan)->text;
    if (back <= position)
        return scan->input.data[position - back];
    return back - position <= text->length ? text->data[text->length - (back - position)] : 0;
}

/* In a response a carriage return ends a line by itself, so two of them make an empty one. */
static bool is_last_line(const struct scan *scan, size_t line_feed, size_t length)
{
    if (length == 0)
        return true;
    if (length == 1)
        return byte_before(scan, line_feed, 1) == '\r';
    return !is_request(scan) && byte_before(scan, line_feed, 2) == '\r' &&
           byte_before(scan, line_feed, 1) == '\r';
}

/* Copies the input up to the end of a block of headers, in one piece. True if the block ended. */
static bool gather_block(struct scan *scan)
{
    struct nidsd_http_reader *reader = scan->reader;
    size_t gathered = message_of(scan)->text.length;
    size_t position = 0;
    bool ended = false;
    while (!ended) {
        position += nidsd_slice_find(nidsd_slice_after(scan->input, position), '\n');
        size_t length = gathered + position - reader->line_start;
        if (length > field_limit(scan))
            raise_sided(scan, NIDSD_HTTP_EVENT_FIELD_TOO_LONG);
        if (position == scan->input.length)
            break;
        ended = is_last_line(scan, position, length);
        position++;
        reader->line_start = gathered + position;
    }
    return add_text(scan, take(scan, position)) && ended;
}

/* Parses the whole lines that have gathered. False if parsing has ended. */
static bool parse_block(struct scan *scan)
{
    if (nidsd_http_parse_headers(scan->parser, scan->reader->tx, scan->reader->line_start))
        return true;
    nidsd_http_end_message(scan->parser);
    scan->parser->requests |= NIDSD_PARSER_FAILED;
    return false;
}

static void read_headers(struct scan *scan)
{
    if (!gather_block(scan) || !parse_block(scan))
        return;
    nidsd_http_check_head(scan->parser, scan->reader->tx);
    nidsd_http_frame_body(scan->parser);
}

static void end_trailers(struct scan *scan)
{
    const struct nidsd_http_message *message = message_of(scan);
    if (scan->reader->line_start - message->headers_end > strlen("\r\n")) {
        nidsd_http_reach_anew(scan->parser, NIDSD_HTTP_HEADERS);
        if (!parse_block(scan))
            return;
    }
    scan->reader->phase = NIDSD_HTTP_AT_END;
}

static void read_trailers(struct scan *scan)
{
    if (gather_block(scan))
        end_trailers(scan);
}

static void read_doubtful_body(struct scan *scan)
{
    if (starts_message(scan, scan->input))
        nidsd_http_end_message(scan->parser);
    else if (!scan->waiting)
        scan->reader->phase = scan->reader->body_phase;
}

/* Counts off bytes of a sized body or of a chunk, whether they came or are missing. */
static void count_off(struct nidsd_http_reader *reader, uint64_t count)
{
    reader->left -= count;
    if (reader->left == 0)
        reader->phase =
            reader->phase == NIDSD_HTTP_IN_CHUNK ? NIDSD_HTTP_AFTER_CHUNK : NIDSD_HTTP_AT_END;
}

static void read_counted_bytes(struct scan *scan)
{
    struct nidsd_slice bytes = take(scan, scan->reader->left);
    add_body(scan, bytes);
    count_off(scan->reader, bytes.length);
}

/* A response that turns out not to be in chunks runs until the connection closes. */
static void reject_chunk_size(struct scan *scan)
{
    if (is_request(scan)) {
        nidsd_http_give_up(scan->parser, NIDSD_HTTP_EVENT_BAD_CHUNK_LENGTH);
        return;
    }
    raise_sided(scan, NIDSD_HTTP_EVENT_BAD_CHUNK_LENGTH);
    scan->reader->phase = NIDSD_HTTP_IN_ENDLESS_BODY;
}

static void read_chunk_start(struct scan *scan)
{
    uint8_t byte = scan->input.data[0];
    if (nidsd_is_space(byte)) {
        message_of(scan)->length += take(scan, 1).length;
    } else if (nidsd_hex_value(byte) < 0) {
        reject_chunk_size(scan);
    } else {
        scan->reader->left = 0;
        scan->reader->phase = NIDSD_HTTP_IN_CHUNK_SIZE;
    }
}

static void read_chunk_digit(struct scan *scan)
{
    int digit = nidsd_hex_value(scan->input.data[0]);
    if (digit < 0) {
        scan->reader->phase = NIDSD_HTTP_AFTER_CHUNK_SIZE;
    } else if (scan->reader->left > INT32_MAX / 16) {
        reject_chunk_size(scan);
    } else {
        scan->reader->left = scan->reader->left * 16 + digit;
        message_of(scan)->length += take(scan, 1).length;
    }
}

static void read_after_chunk_size(struct scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    message_of(scan)->length += piece.length;
    if (nidsd_slice_find(piece, ';') < piece.length)
        raise_sided(scan, NIDSD_HTTP_EVENT_CHUNK_EXTENSION);
    if (!ends_line(piece))
        return;
    scan->reader->phase = scan->reader->left ? NIDSD_HTTP_IN_CHUNK : NIDSD_HTTP_IN_TRAILERS;
    if (scan->reader->left == 0)
        nidsd_http_reach(scan->parser, NIDSD_HTTP_TRAILER);
}

static void read_after_chunk(struct scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    message_of(scan)->length += piece.length;
    if (ends_line(piece))
        scan->reader->phase = NIDSD_HTTP_AT_CHUNK_SIZE;
}

/* For a method that is not a known one, the rest of a whole line has to tell. */
static bool is_request_line(struct nidsd_slice input)
{
    struct nidsd_slice line = nidsd_slice_trim(nidsd_slice_split(&input, '\n'));
    size_t tail = strlen(" HTTP/1.1");
    return line.length > tail &&
           nidsd_slice_starts(nidsd_slice_after(line, line.length - tail), " HTTP/1.");
}

static void end_unless_excess(struct scan *scan, struct nidsd_slice next)
{
    if (starts_message(scan, next) || (is_request(scan) && is_request_line(next))) {
        nidsd_http_end_message(scan->parser);
    } else if (!scan->waiting) {
        if (is_request(scan))
            nidsd_http_raise(scan->parser, scan->reader->tx, NIDSD_HTTP_EVENT_UNEXPECTED_BODY);
        scan->reader->phase = NIDSD_HTTP_IN_EXCESS_LINE;
    }
}

static void read_excess_line_start(struct scan *scan)
{
    end_unless_excess(scan, scan->input);
}

/* Some clients put a line end after a body without counting it. */
static void read_end(struct scan *scan)
{
    size_t line_ends = count_line_ends(nidsd_slice_first(scan->input, MAX_BLANK_TAIL));
    struct nidsd_slice next = nidsd_slice_after(scan->input, line_ends);
    if (next.length == 0)
        nidsd_http_end_message(scan->parser);
    else
        end_unless_excess(scan, next);
}

static void read_excess_line(struct scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    add_body(scan, piece);
    if (ends_line(piece))
        scan->reader->phase = NIDSD_HTTP_AT_EXCESS_LINE;
}

static void read_lost_line_start(struct scan *scan)
{
    if (starts_message(scan, scan->input))
        scan->reader->phase = NIDSD_HTTP_AT_MESSAGE;
    else if (!scan->waiting)
        scan->reader->phase = NIDSD_HTTP_IN_LOST_LINE;
}

static void read_lost_line(struct scan *scan)
{
    if (ends_line(take_line(scan)))
        scan->reader->phase = NIDSD_HTTP_AT_LOST_LINE;
}

static void read_tunnel_start(struct scan *scan)
{
    if (starts_message(scan, scan->input))
        scan->reader->phase = NIDSD_HTTP_AT_MESSAGE;
    else if (scan->input.length > MAX_BEFORE_TUNNEL)
        scan->parser->requests |= NIDSD_PARSER_HAND_OVER;
    else
        scan->waiting = true;
}

static void read_endless_body(struct scan *scan)
{
    add_body(scan, take(scan, scan->input.length));
}

static void read_nothing(struct scan *scan)
{
    take(scan, scan->input.length);
}

static void (*const phase_readers[])(struct scan *scan) = {
    [NIDSD_HTTP_AT_MESSAGE] = read_message_start,
    [NIDSD_HTTP_AT_STATUS_LINE] = read_status_line_start,
    [NIDSD_HTTP_IN_STRAY_LINE] = read_stray_line,
    [NIDSD_HTTP_IN_REQUEST_LINE] = read_request_line,
    [NIDSD_HTTP_IN_STATUS_LINE] = read_status_line,
    [NIDSD_HTTP_IN_HEADERS] = read_headers,
    [NIDSD_HTTP_AT_DOUBTFUL_BODY] = read_doubtful_body,
    [NIDSD_HTTP_IN_SIZED_BODY] = read_counted_bytes,
    [NIDSD_HTTP_IN_ENDLESS_BODY] = read_endless_body,
    [NIDSD_HTTP_AT_CHUNK_SIZE] = read_chunk_start,
    [NIDSD_HTTP_IN_CHUNK_SIZE] = read_chunk_digit,
    [NIDSD_HTTP_AFTER_CHUNK_SIZE] = read_after_chunk_size,
    [NIDSD_HTTP_IN_CHUNK] = read_counted_bytes,
    [NIDSD_HTTP_AFTER_CHUNK] = read_after_chunk,
    [NIDSD_HTTP_IN_TRAILERS] = read_trailers,
    [NIDSD_HTTP_AT_END] = read_end,
    [NIDSD_HTTP_AT_EXCESS_LINE] = read_excess_line_start,
    [NIDSD_HTTP_IN_EXCESS_LINE] = read_excess_line,
    [NIDSD_HTTP_AT_LOST_LINE] = read_lost_line_start,
    [NIDSD_HTTP_IN_LOST_LINE] = read_lost_line,
    [NIDSD_HTTP_AT_TUNNEL] = read_tunnel_start,
    [NIDSD_HTTP_IGNORING] = read_nothing,
};

static struct scan scan_all(struct nidsd_parser *parser, struct nidsd_slice input, bool last)
{
    struct scan scan = { parser, nidsd_http_reader_of(parser), input, last };
    scan.reader->offset = parser->offset;
    while (scan.input.length && !scan.waiting && !(parser->requests & STOPPED))
        phase_readers[scan.reader->phase](&scan);
    if (scan.reader->phase == NIDSD_HTTP_AT_END && scan.input.length == 0)
        nidsd_http_end_message(parser);
    return scan;
}

size_t nidsd_http_parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    return input.length - scan_all(parser, input, false).input.length;
}

/* Where a gap has swallowed the end of a body, the next message has to be looked for. */
static void skip_counted_bytes(struct scan *scan, uint64_t length)
{
    struct nidsd_http_reader *reader = scan->reader;
    bool within = length <= reader->left;
    uint64_t count = nidsd_min(length, reader->left);
    message_of(scan)->length += count;
    reader->offset += count;
    count_off(reader, count);
    if (reader->phase == NIDSD_HTTP_AT_END)
        nidsd_http_end_message(scan->parser);
    if (within)
        return;
    if (reader->tx)
        reader->phase = NIDSD_HTTP_AT_EXCESS_LINE;
    else if (is_request(scan))
        reader->phase = NIDSD_HTTP_AT_LOST_LINE;
}

void nidsd_http_gap(struct nidsd_parser *parser, struct nidsd_slice unconsumed, uint64_t length)
{
    struct scan scan = scan_all(parser, unconsumed, true);
    struct nidsd_http_reader *reader = scan.reader;
    if (reader->phase == NIDSD_HTTP_AT_DOUBTFUL_BODY)
        nidsd_http_end_message(parser);
    switch (reader->phase) {
    case NIDSD_HTTP_IN_SIZED_BODY:
    case NIDSD_HTTP_IN_CHUNK:
        skip_counted_bytes(&scan, length);
        break;
    case NIDSD_HTTP_AT_CHUNK_SIZE:
    case NIDSD_HTTP_IN_CHUNK_SIZE:
    case NIDSD_HTTP_AFTER_CHUNK_SIZE:
    case NIDSD_HTTP_AFTER_CHUNK:
    case NIDSD_HTTP_IN_EXCESS_LINE:
        reader->phase = NIDSD_HTTP_AT_EXCESS_LINE;
        break;
    case NIDSD_HTTP_IN_STRAY_LINE:
        reader->phase = NIDSD_HTTP_AT_STATUS_LINE;
        break;
    case NIDSD_HTTP_AT_MESSAGE:
    case NIDSD_HTTP_IN_LOST_LINE:
        if (is_request(&scan))
            reader->phase = NIDSD_HTTP_AT_LOST_LINE;
        break;
    default: /* in a head, the lines after the gap are still worth parsing */
        break;
    }
}

void nidsd_http_finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct scan scan = scan_all(parser, unconsumed, true);
    struct nidsd_http_reader *reader = scan.reader;
    if (reader->phase == NIDSD_HTTP_IN_REQUEST_LINE || reader->phase == NIDSD_HTTP_IN_STATUS_LINE)
        end_start_line(&scan);
    if (reader->phase == NIDSD_HTTP_IN_HEADERS && parse_block(&scan))
        nidsd_http_reach_anew(parser, NIDSD_HTTP_HEADERS);
    if (reader->phase == NIDSD_HTTP_IN_TRAILERS)
        end_trailers(&scan);
    if (reader->tx)
        nidsd_http_end_message(parser);
}
