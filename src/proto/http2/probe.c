/* Tells HTTP/2's frames from other bytes: at the start of a flow, and after a gap. */
#include "proto/http2/http2.h"

enum {
    MOST_SETTINGS = 16,
    MOST_STREAMS_MISSED = 4096,
    MOST_STREAMS_EVER = 1 << 20,
    PREFACE_LINE = 16,
    /* HPACK's instructions for the fixed entries that a block starts with. */
    METHOD_GET = 0x82,
    METHOD_POST = 0x83,
    FIRST_STATUS = 0x88,
    LAST_STATUS = 0x8e,
};

bool nidsd_http2_is_plausible(struct nidsd_http2_frame frame, uint32_t highest_stream_id)
{
    const unsigned data_flags = NIDSD_HTTP2_END_STREAM | NIDSD_HTTP2_PADDED;
    bool in_stream = frame.stream_id != 0;
    if (frame.length > NIDSD_HTTP2_USUAL_FRAME ||
        frame.stream_id > highest_stream_id + MOST_STREAMS_MISSED)
        return false;
    switch (frame.type) {
    case NIDSD_HTTP2_DATA: /* its type is a zero, as so many bytes are */
        return in_stream && frame.stream_id <= highest_stream_id && !(frame.flags & ~data_flags) &&
               (frame.length || frame.flags == NIDSD_HTTP2_END_STREAM);
    case NIDSD_HTTP2_HEADERS:
        return in_stream && frame.length &&
               (frame.flags & ~(data_flags | NIDSD_HTTP2_HAS_PRIORITY)) == NIDSD_HTTP2_END_HEADERS;
    case NIDSD_HTTP2_RST_STREAM:
        return in_stream && !frame.flags && frame.length == sizeof(uint32_t);
    case NIDSD_HTTP2_WINDOW_UPDATE:
        return !frame.flags && frame.length == sizeof(uint32_t);
    case NIDSD_HTTP2_SETTINGS:
        return !in_stream && frame.length % NIDSD_HTTP2_SETTING_SIZE == 0 &&
               frame.length <= MOST_SETTINGS * NIDSD_HTTP2_SETTING_SIZE &&
               (!frame.flags || (frame.flags == NIDSD_HTTP2_ACK && !frame.length));
    case NIDSD_HTTP2_PING:
        return !in_stream && frame.flags <= NIDSD_HTTP2_ACK && frame.length == sizeof(uint64_t);
    case NIDSD_HTTP2_GOAWAY:
        return !in_stream && !frame.flags && frame.length >= sizeof(uint64_t);
    default:
        return false;
    }
}

/* In mid-stream, the first header tells a request from a response. */
static enum nidsd_probe_result probe_headers(struct nidsd_http2_frame frame,
                                             struct nidsd_cursor *cursor)
{
    nidsd_cursor_skip(cursor, frame.flags & NIDSD_HTTP2_PADDED ? 1 : 0);
    nidsd_cursor_skip(cursor,
                      frame.flags & NIDSD_HTTP2_HAS_PRIORITY ? NIDSD_HTTP2_PRIORITY_SIZE : 0);
    uint8_t first = nidsd_cursor_u8(cursor);
    if (cursor->failed)
        return NIDSD_PROBE_MAYBE;
    if (first == METHOD_GET || first == METHOD_POST)
        return NIDSD_PROBE_CLIENT;
    return first >= FIRST_STATUS && first <= LAST_STATUS ? NIDSD_PROBE_SERVER : NIDSD_PROBE_NO;
}

enum nidsd_probe_result nidsd_http2_probe(const struct nidsd_probe *probe)
{
    struct nidsd_slice data = probe->data;
    if (data.data[0]) {
        size_t length = nidsd_min(data.length, PREFACE_LINE);
        if (data.data[0] != 'P' || memcmp(data.data, NIDSD_HTTP2_PREFACE, length) != 0)
            return NIDSD_PROBE_NO;
        return length == PREFACE_LINE ? NIDSD_PROBE_CLIENT : NIDSD_PROBE_MAYBE;
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(data);
    struct nidsd_http2_frame frame = nidsd_http2_read_frame(&cursor);
    bool is_settings = frame.type == NIDSD_HTTP2_SETTINGS && !frame.flags;
    bool is_headers = frame.type == NIDSD_HTTP2_HEADERS;
    if (cursor.failed)
        return data.length <= 3 || is_settings || is_headers ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_NO;
    if (!nidsd_http2_is_plausible(frame, MOST_STREAMS_EVER))
        return NIDSD_PROBE_NO;
    if (is_settings)
        return NIDSD_PROBE_SERVER;
    return is_headers && frame.stream_id % 2 ? probe_headers(frame, &cursor) : NIDSD_PROBE_NO;
}
