#include "proto/http/parser.h"

#include "proto/http/head.h"

enum {
    MAX_BEFORE_TUNNEL = 16 * 1024, /* bytes that may wait for the answer to a CONNECT */
    STOPPED = NIDSD_PARSER_DONE | NIDSD_PARSER_FAILED | NIDSD_PARSER_HAND_OVER,
};

static void read_doubtful_body(struct nidsd_http_scan *scan)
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

static void note_body_end(struct nidsd_http_scan *scan)
{
    scan->reader->tx->base.body_ended |= 1 << scan->parser->direction;
}

static void read_counted_bytes(struct nidsd_http_scan *scan)
{
    struct nidsd_slice bytes = take(scan, scan->reader->left);
    message_of(scan)->content_length += bytes.length;
    add_body(scan, bytes);
    count_off(scan->reader, bytes.length);
    if (scan->reader->phase == NIDSD_HTTP_AT_END)
        note_body_end(scan);
}

/* A response that turns out not to be in chunks runs until the connection closes. */
static void reject_chunk_size(struct nidsd_http_scan *scan)
{
    if (is_request(scan)) {
        nidsd_http_give_up(scan->parser, NIDSD_HTTP_EVENT_BAD_CHUNK_LENGTH);
        return;
    }
    raise_sided(scan, NIDSD_HTTP_EVENT_BAD_CHUNK_LENGTH);
    scan->reader->phase = NIDSD_HTTP_IN_ENDLESS_BODY;
}

static void read_chunk_start(struct nidsd_http_scan *scan)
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

static void read_chunk_digit(struct nidsd_http_scan *scan)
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

static void read_after_chunk_size(struct nidsd_http_scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    message_of(scan)->length += piece.length;
    if (nidsd_slice_find(piece, ';') < piece.length)
        raise_sided(scan, NIDSD_HTTP_EVENT_CHUNK_EXTENSION);
    if (!ends_line(piece))
        return;
    scan->reader->phase = scan->reader->left ? NIDSD_HTTP_IN_CHUNK : NIDSD_HTTP_IN_TRAILERS;
    if (scan->reader->left == 0) {
        note_body_end(scan);
        nidsd_http_reach(scan->parser, NIDSD_HTTP_TRAILER);
    }
}

static void read_after_chunk(struct nidsd_http_scan *scan)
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

static void end_unless_excess(struct nidsd_http_scan *scan, struct nidsd_slice next)
{
    if (starts_message(scan, next) || (is_request(scan) && is_request_line(next))) {
        nidsd_http_end_message(scan->parser);
    } else if (!scan->waiting) {
        if (is_request(scan))
            nidsd_http_raise(scan->parser, scan->reader->tx, NIDSD_HTTP_EVENT_UNEXPECTED_BODY);
        scan->reader->phase = NIDSD_HTTP_IN_EXCESS_LINE;
    }
}

static void read_excess_line_start(struct nidsd_http_scan *scan)
{
    end_unless_excess(scan, scan->input);
}

/* Some clients put a line end after a body without counting it. */
static void read_end(struct nidsd_http_scan *scan)
{
    size_t line_ends = count_line_ends(nidsd_slice_first(scan->input, NIDSD_HTTP_MAX_BLANK_TAIL));
    struct nidsd_slice next = nidsd_slice_after(scan->input, line_ends);
    if (next.length == 0)
        nidsd_http_end_message(scan->parser);
    else
        end_unless_excess(scan, next);
}

static void read_excess_line(struct nidsd_http_scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    add_body(scan, piece);
    if (ends_line(piece))
        scan->reader->phase = NIDSD_HTTP_AT_EXCESS_LINE;
}

static void read_lost_line_start(struct nidsd_http_scan *scan)
{
    if (starts_message(scan, scan->input))
        scan->reader->phase = NIDSD_HTTP_AT_MESSAGE;
    else if (!scan->waiting)
        scan->reader->phase = NIDSD_HTTP_IN_LOST_LINE;
}

static void read_lost_line(struct nidsd_http_scan *scan)
{
    if (ends_line(take_line(scan)))
        scan->reader->phase = NIDSD_HTTP_AT_LOST_LINE;
}

static void read_tunnel_start(struct nidsd_http_scan *scan)
{
    if (count_line_ends(scan->input))
        take(scan, count_line_ends(scan->input));
    else if (starts_message(scan, scan->input))
        scan->reader->phase = NIDSD_HTTP_AT_MESSAGE;
    else if (scan->input.length > MAX_BEFORE_TUNNEL)
        scan->parser->requests |= NIDSD_PARSER_HAND_OVER;
    else
        scan->waiting = true;
}

static void read_endless_body(struct nidsd_http_scan *scan)
{
    message_of(scan)->content_length += scan->input.length;
    add_body(scan, take(scan, scan->input.length));
}

static void read_nothing(struct nidsd_http_scan *scan)
{
    take(scan, scan->input.length);
}

static void (*const phase_readers[])(struct nidsd_http_scan *scan) = {
    [NIDSD_HTTP_AT_MESSAGE] = nidsd_http_read_message_start,
    [NIDSD_HTTP_AT_STATUS_LINE] = nidsd_http_read_status_line_start,
    [NIDSD_HTTP_IN_STRAY_LINE] = nidsd_http_read_stray_line,
    [NIDSD_HTTP_IN_REQUEST_LINE] = nidsd_http_read_request_line,
    [NIDSD_HTTP_IN_STATUS_LINE] = nidsd_http_read_status_line,
    [NIDSD_HTTP_IN_HEADERS] = nidsd_http_read_headers,
    [NIDSD_HTTP_AT_DOUBTFUL_BODY] = read_doubtful_body,
    [NIDSD_HTTP_IN_SIZED_BODY] = read_counted_bytes,
    [NIDSD_HTTP_IN_ENDLESS_BODY] = read_endless_body,
    [NIDSD_HTTP_AT_CHUNK_SIZE] = read_chunk_start,
    [NIDSD_HTTP_IN_CHUNK_SIZE] = read_chunk_digit,
    [NIDSD_HTTP_AFTER_CHUNK_SIZE] = read_after_chunk_size,
    [NIDSD_HTTP_IN_CHUNK] = read_counted_bytes,
    [NIDSD_HTTP_AFTER_CHUNK] = read_after_chunk,
    [NIDSD_HTTP_IN_TRAILERS] = nidsd_http_read_trailers,
    [NIDSD_HTTP_AT_END] = read_end,
    [NIDSD_HTTP_AT_EXCESS_LINE] = read_excess_line_start,
    [NIDSD_HTTP_IN_EXCESS_LINE] = read_excess_line,
    [NIDSD_HTTP_AT_LOST_LINE] = read_lost_line_start,
    [NIDSD_HTTP_IN_LOST_LINE] = read_lost_line,
    [NIDSD_HTTP_AT_TUNNEL] = read_tunnel_start,
    [NIDSD_HTTP_IGNORING] = read_nothing,
};

/* The gap may have held the end of the head, as it does with a short snap length. */
static void resume_broken_head(struct nidsd_http_scan *scan)
{
    bool is_next = starts_message(scan, scan->input);
    scan->reader->head_broken = scan->waiting;
    if (!is_next)
        return;
    nidsd_http_finish_head(scan);
    if (scan->reader->tx)
        nidsd_http_end_message(scan->parser);
}

static struct nidsd_http_scan scan_all(struct nidsd_parser *parser, struct nidsd_slice input,
                                       bool last)
{
    struct nidsd_http_scan scan = { parser, nidsd_http_reader_of(parser), input, last };
    scan.reader->offset = parser->offset;
    if (scan.reader->head_broken && input.length)
        resume_broken_head(&scan);
    while (scan.input.length && !scan.waiting && !(parser->requests & STOPPED))
        phase_readers[scan.reader->phase](&scan);
    if (scan.reader->phase == NIDSD_HTTP_AT_END && scan.input.length == 0)
        nidsd_http_end_message(parser);
    /* A stray line end after the last head would keep the next protocol from being recognised. */
    if ((parser->requests & NIDSD_PARSER_HAND_OVER) &&
        count_line_ends(scan.input) == scan.input.length)
        take(&scan, scan.input.length);
    return scan;
}

size_t nidsd_http_parse(struct nidsd_parser *parser, struct nidsd_slice input)
{
    return input.length - scan_all(parser, input, false).input.length;
}

/* Where a gap has swallowed the end of a body, the next message has to be looked for. */
static void skip_counted_bytes(struct nidsd_http_scan *scan, uint64_t length)
{
    struct nidsd_http_reader *reader = scan->reader;
    bool within = length <= reader->left;
    uint64_t count = nidsd_min(length, reader->left);
    message_of(scan)->length += count;
    message_of(scan)->content_length += count;
    message_of(scan)->missing_length += count;
    nidsd_http_content_gap(scan->parser, reader->tx, &reader->content, count);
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
    struct nidsd_http_scan scan = scan_all(parser, unconsumed, true);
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
    case NIDSD_HTTP_IN_REQUEST_LINE:
    case NIDSD_HTTP_IN_STATUS_LINE:
    case NIDSD_HTTP_IN_HEADERS: /* the lines after the gap are still worth parsing */
        reader->head_broken = true;
        break;
    default:
        break;
    }
}

void nidsd_http_finish(struct nidsd_parser *parser, struct nidsd_slice unconsumed)
{
    struct nidsd_http_scan scan = scan_all(parser, unconsumed, true);
    nidsd_http_finish_head(&scan);
    scan.reader->content.cut_short =
        scan.reader->phase == NIDSD_HTTP_IN_SIZED_BODY || scan.reader->phase == NIDSD_HTTP_IN_CHUNK;
    if (scan.reader->tx)
        nidsd_http_end_message(parser);
}
