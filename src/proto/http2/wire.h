/* HTTP/2's frames as RFC 9113 lays them out, and the names of their codes. */
#pragma once

#include "base/cursor.h"

#define NIDSD_HTTP2_PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

enum {
    NIDSD_HTTP2_HEADER_SIZE = 9,
    NIDSD_HTTP2_SETTING_SIZE = 6,
    NIDSD_HTTP2_PRIORITY_SIZE = 5,
    NIDSD_HTTP2_USUAL_FRAME = 16384, /* the longest that a peer takes unless it says otherwise */
};

enum nidsd_http2_frame_type {
    NIDSD_HTTP2_DATA,
    NIDSD_HTTP2_HEADERS,
    NIDSD_HTTP2_PRIORITY,
    NIDSD_HTTP2_RST_STREAM,
    NIDSD_HTTP2_SETTINGS,
    NIDSD_HTTP2_PUSH_PROMISE,
    NIDSD_HTTP2_PING,
    NIDSD_HTTP2_GOAWAY,
    NIDSD_HTTP2_WINDOW_UPDATE,
    NIDSD_HTTP2_CONTINUATION,
};

enum nidsd_http2_frame_flag {
    NIDSD_HTTP2_END_STREAM = 0x01,
    NIDSD_HTTP2_ACK = 0x01,
    NIDSD_HTTP2_END_HEADERS = 0x04,
    NIDSD_HTTP2_PADDED = 0x08,
    NIDSD_HTTP2_HAS_PRIORITY = 0x20,
};

struct nidsd_http2_frame {
    uint32_t length;
    uint8_t type;
    uint8_t flags;
    uint32_t stream_id;
};

/* Stream identifiers and window increments start with a reserved bit. */
static inline uint32_t nidsd_http2_read_31_bits(struct nidsd_cursor *cursor)
{
    return nidsd_cursor_be32(cursor) & INT32_MAX;
}

static inline struct nidsd_http2_frame nidsd_http2_read_frame(struct nidsd_cursor *cursor)
{
    struct nidsd_http2_frame frame;
    frame.length = nidsd_cursor_be24(cursor);
    frame.type = nidsd_cursor_u8(cursor);
    frame.flags = nidsd_cursor_u8(cursor);
    frame.stream_id = nidsd_http2_read_31_bits(cursor);
    return frame;
}

/* In mixed case and without underscores: "RefusedStream". NULL for a number that has no name. */
const char *nidsd_http2_error_name(uint32_t code);
const char *nidsd_http2_setting_name(uint32_t id);
/* These take a name in any case, with or without its underscores. */
bool nidsd_http2_error_named(struct nidsd_slice name, uint64_t *code);
bool nidsd_http2_setting_named(struct nidsd_slice name, uint64_t *id);
bool nidsd_http2_frame_type_named(struct nidsd_slice name, uint64_t *type);
