#include "proto/http/head.h"

#include "proto/http/checks.h"
#include "proto/http/framing.h"
#include "proto/http/headers.h"

enum {
    LINE_TO_FIELD_LIMIT = 8, /* a line may be this many times the length that raises an event */
    MAX_HEAD = 1 << 28,
    USUAL_HEAD = 512,
};

static uint64_t field_limit(const struct nidsd_http_scan *scan)
{
    return nidsd_setting(scan->parser->settings, NIDSD_SETTING_HTTP_FIELD_LIMIT);
}

static bool give_up_at_limit(struct nidsd_http_scan *scan)
{
    scan->parser->counters[NIDSD_COUNTER_APP_WORK_LIMIT]++;
    nidsd_http_give_up(scan->parser,
                       nidsd_http_sided(scan->parser, NIDSD_HTTP_EVENT_FIELD_TOO_LONG));
    return false;
}

/* There is room for all the headers that the settings allow, so that filler hides none. */
static bool is_too_long(const struct nidsd_http_scan *scan, uint64_t head)
{
    if (head / LINE_TO_FIELD_LIMIT <= field_limit(scan))
        return false;
    uint64_t headers = nidsd_setting(scan->parser->settings, NIDSD_SETTING_HTTP_HEADERS_LIMIT);
    uint64_t line = head - scan->reader->line_start;
    return line / LINE_TO_FIELD_LIMIT > field_limit(scan) || head > MAX_HEAD ||
           head / (nidsd_min(headers, MAX_HEAD) + LINE_TO_FIELD_LIMIT) > field_limit(scan);
}

/* False if parsing has ended. */
static bool add_text(struct nidsd_http_scan *scan, struct nidsd_slice bytes)
{
    struct nidsd_bytes *text = &message_of(scan)->text;
    if (is_too_long(scan, text->length + bytes.length))
        return give_up_at_limit(scan);
    if (!text->capacity)
        nidsd_bytes_reserve(scan->parser->pool, text, bytes.length + USUAL_HEAD);
    if (nidsd_parser_append(scan->parser, text, bytes))
        return true;
    scan->parser->requests |= NIDSD_PARSER_DONE;
    return false;
}

void nidsd_http_read_message_start(struct nidsd_http_scan *scan)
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
void nidsd_http_read_status_line_start(struct nidsd_http_scan *scan)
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

void nidsd_http_read_stray_line(struct nidsd_http_scan *scan)
{
    struct nidsd_slice piece = take_line(scan);
    add_body(scan, piece);
    const struct nidsd_body *body = &message_of(scan)->body;
    if (!nidsd_body_is_gathering(body) || body->complete)
        nidsd_http_reach(scan->parser, NIDSD_HTTP_BODY);
    if (ends_line(piece))
        scan->reader->phase = NIDSD_HTTP_AT_STATUS_LINE;
}

static void end_start_line(struct nidsd_http_scan *scan)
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
static void read_missing_protocol(struct nidsd_http_scan *scan)
{
    if (scan->input.length > NIDSD_HTTP_MAX_BLANK_TAIL || nidsd_slice_trim(scan->input).length) {
        nidsd_http_raise(scan->parser, scan->reader->tx, NIDSD_HTTP_EVENT_MISSING_PROTOCOL);
        return;
    }
    scan->reader->tx->simple = true;
    scan->reader->tx->host_settled = true;
    nidsd_http_end_message(scan->parser);
    scan->reader->phase = NIDSD_HTTP_IGNORING;
}

void nidsd_http_read_request_line(struct nidsd_http_scan *scan)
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
void nidsd_http_read_status_line(struct nidsd_http_scan *scan)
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
static uint8_t byte_before(const struct nidsd_http_scan *scan, size_t position, size_t back)
{
    const struct nidsd_bytes *text = &message_of(scan)->text;
    if (back <= position)
        return scan->input.data[position - back];
    return back - position <= text->length ? text->data[text->length - (back - position)] : 0;
}

/* In a response a carriage return ends a line by itself, so two of them make an empty one. */
static bool is_last_line(const struct nidsd_http_scan *scan, size_t line_feed, size_t length)
{
    if (length == 0)
        return true;
    if (length == 1)
        return byte_before(scan, line_feed, 1) == '\r';
    return !is_request(scan) && byte_before(scan, line_feed, 2) == '\r' &&
           byte_before(scan, line_feed, 1) == '\r';
}

/* Copies the input up to the end of a block of headers, in one piece. True if the block ended. */
static bool gather_block(struct nidsd_http_scan *scan)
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
        if (length > field_limit(scan) && is_too_long(scan, gathered + position))
            return give_up_at_limit(scan);
        if (position == scan->input.length)
            break;
        ended = is_last_line(scan, position, length);
        position++;
        reader->line_start = gathered + position;
    }
    return add_text(scan, take(scan, position)) && ended;
}

/* Parses the whole lines that have gathered. False if parsing has ended. */
static bool parse_block(struct nidsd_http_scan *scan)
{
    if (nidsd_http_parse_headers(scan->parser, scan->reader->tx, scan->reader->line_start))
        return true;
    nidsd_http_end_message(scan->parser);
    scan->parser->requests |= NIDSD_PARSER_FAILED;
    return false;
}

void nidsd_http_read_headers(struct nidsd_http_scan *scan)
{
    if (!gather_block(scan) || !parse_block(scan))
        return;
    nidsd_http_check_head(scan->parser, scan->reader->tx);
    nidsd_http_frame_body(scan->parser);
}

static void end_trailers(struct nidsd_http_scan *scan)
{
    const struct nidsd_http_message *message = message_of(scan);
    if (scan->reader->line_start - message->headers_end > strlen("\r\n")) {
        nidsd_http_reach_anew(scan->parser, NIDSD_HTTP_HEADERS);
        if (!parse_block(scan))
            return;
    }
    scan->reader->phase = NIDSD_HTTP_AT_END;
}

void nidsd_http_read_trailers(struct nidsd_http_scan *scan)
{
    if (gather_block(scan))
        end_trailers(scan);
}

void nidsd_http_finish_head(struct nidsd_http_scan *scan)
{
    const struct nidsd_http_reader *reader = scan->reader;
    if (reader->phase == NIDSD_HTTP_IN_REQUEST_LINE || reader->phase == NIDSD_HTTP_IN_STATUS_LINE)
        end_start_line(scan);
    if (reader->phase == NIDSD_HTTP_IN_HEADERS && parse_block(scan))
        nidsd_http_reach_anew(scan->parser, NIDSD_HTTP_HEADERS);
    if (reader->phase == NIDSD_HTTP_IN_TRAILERS)
        end_trailers(scan);
}
