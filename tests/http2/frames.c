#include "tests/http2/frames.h"

#include <stdlib.h>

struct buffer {
    uint8_t bytes[1 << 20];
    size_t length;
};

static struct buffer frames;
static struct buffer block;

static void append(struct buffer *buffer, struct nidsd_slice bytes)
{
    if (bytes.length > sizeof(buffer->bytes) - buffer->length)
        abort();
    memcpy(buffer->bytes + buffer->length, nidsd_slice_chars(bytes), bytes.length);
    buffer->length += bytes.length;
}

static void append_byte(struct buffer *buffer, uint8_t byte)
{
    append(buffer, nidsd_slice_of(&byte, 1));
}

static void append_string(struct nidsd_slice text)
{
    append_byte(&block, nidsd_min(text.length, 127));
    if (text.length >= 127) {
        size_t rest = text.length - 127;
        for (; rest >= 128; rest >>= 7)
            append_byte(&block, 0x80 | (rest & 0x7f));
        append_byte(&block, rest);
    }
    append(&block, text);
}

struct nidsd_slice block_of(const char *list)
{
    block.length = 0;
    for (struct nidsd_slice rest = nidsd_slice_text(list); rest.length;) {
        struct nidsd_slice value = nidsd_slice_split(&rest, '|');
        append_byte(&block, 0x40); /* a literal that joins the table */
        append_string(nidsd_slice_split(&value, '='));
        append_string(value);
    }
    return nidsd_slice_of(block.bytes, block.length);
}

void put(struct nidsd_slice bytes)
{
    append(&frames, bytes);
}

void put_frame(uint8_t type, uint8_t flags, uint32_t stream, struct nidsd_slice payload)
{
    size_t length = payload.length;
    const uint8_t header[] = { length >> 16, length >> 8,  length,      type,  flags,
                               stream >> 24, stream >> 16, stream >> 8, stream };
    put(nidsd_slice_of(header, sizeof(header)));
    put(payload);
}

void put_preface(void)
{
    put(BYTES(NIDSD_HTTP2_PREFACE));
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES(""));
}

void put_headers(uint32_t stream, uint8_t flags, const char *list)
{
    put_frame(NIDSD_HTTP2_HEADERS, flags | NIDSD_HTTP2_END_HEADERS, stream, block_of(list));
}

void put_data(uint32_t stream, uint8_t flags, struct nidsd_slice payload)
{
    put_frame(NIDSD_HTTP2_DATA, flags, stream, payload);
}

struct nidsd_slice wire(void)
{
    struct nidsd_slice bytes = nidsd_slice_of(frames.bytes, frames.length);
    frames.length = 0;
    return bytes;
}
