/* One call's way through its input. Private to the files that read a stream. */
#pragma once

#include "proto/http/reader.h"
#include "proto/http/start_line.h"

enum {
    NIDSD_HTTP_MAX_BLANK_TAIL = 16 /* blanks after a message that mean nothing */
};

/* The function for each phase consumes bytes, changes the phase or sets "waiting". */
struct nidsd_http_scan {
    struct nidsd_parser *parser;
    struct nidsd_http_reader *reader;
    struct nidsd_slice input;
    bool last;    /* nothing follows the input, so nothing can be waited for */
    bool waiting; /* for more bytes, to tell what the input's are */
};

static inline bool is_request(const struct nidsd_http_scan *scan)
{
    return scan->parser->direction == NIDSD_TO_SERVER;
}

static inline struct nidsd_http_message *message_of(const struct nidsd_http_scan *scan)
{
    return &scan->reader->tx->messages[scan->parser->direction];
}

static inline void raise_sided(struct nidsd_http_scan *scan, enum nidsd_http_event request_event)
{
    nidsd_http_raise(scan->parser, scan->reader->tx, nidsd_http_sided(scan->parser, request_event));
}

static inline struct nidsd_slice take(struct nidsd_http_scan *scan, uint64_t count)
{
    struct nidsd_slice taken = nidsd_slice_first(scan->input, count);
    scan->input = nidsd_slice_after(scan->input, taken.length);
    scan->reader->offset += taken.length;
    return taken;
}

/* With its line feed, or as much as there is. */
static inline struct nidsd_slice take_line(struct nidsd_http_scan *scan)
{
    return take(scan, nidsd_slice_find(scan->input, '\n') + 1);
}

static inline bool ends_line(struct nidsd_slice piece)
{
    return piece.length && piece.data[piece.length - 1] == '\n';
}

static inline size_t count_line_ends(struct nidsd_slice input)
{
    size_t count = 0;
    while (count < input.length && (input.data[count] == '\r' || input.data[count] == '\n'))
        count++;
    return count;
}

/* False too when it cannot be told yet, and then the scan is waiting. */
static inline bool starts_message(struct nidsd_http_scan *scan, struct nidsd_slice bytes)
{
    enum nidsd_probe_result result =
        is_request(scan) ? nidsd_http_starts_request(bytes) : nidsd_http_starts_response(bytes);
    scan->waiting = result == NIDSD_PROBE_MAYBE && !scan->last;
    return result == NIDSD_PROBE_CLIENT || result == NIDSD_PROBE_SERVER;
}

static inline void add_body(struct nidsd_http_scan *scan, struct nidsd_slice bytes)
{
    message_of(scan)->length += bytes.length;
    nidsd_http_content_take(scan->parser, scan->reader->tx, &scan->reader->content, bytes);
}
