/* HTTP/2, with streams that take turns, padding, and header blocks in pieces. */
#include "proto/http2/wire.h"
#include "tests/properties/traffic/conversation.h"

enum {
    MAX_STREAMS = 3,
    FIRST_STREAM = 3, /* an upgrade takes stream 1 */
};

static void add_frame(struct text *to, uint8_t type, uint8_t flags, uint32_t stream,
                      struct text payload)
{
    bool pads = (type == NIDSD_HTTP2_DATA || type == NIDSD_HTTP2_HEADERS) && oddly(4);
    size_t padding = pads ? below(40) : 0;
    add_big_endian(to, pads + payload.length + padding, 3);
    add_big_endian(to, type, 1);
    add_big_endian(to, flags | (pads ? NIDSD_HTTP2_PADDED : 0), 1);
    add_big_endian(to, stream, 4);
    add_big_endian(to, padding, pads);
    add(to, payload);
    add_big_endian(to, 0, padding);
}

/* Both are shorter than 127 bytes, or the value by less than 16 KiB longer. */
static void add_field(struct text *block, const char *name, struct text value)
{
    add_format(block, "%c%c%s", one_in(2) ? 0x40 : 0x10, (int)strlen(name), name);
    add_big_endian(block, nidsd_min(value.length, 127), 1);
    if (value.length >= 127) {
        add_big_endian(block, 0x80 | (value.length - 127) % 128, 1);
        add_big_endian(block, (value.length - 127) / 128, 1);
    }
    add(block, value);
}

static struct text headers_of(uint32_t stream, struct text block)
{
    struct text frames = { 0 };
    size_t most = oddly(2) ? some_size(100) : block.length;
    for (size_t at = 0; at < block.length; at += most)
        add_frame(&frames, at ? NIDSD_HTTP2_CONTINUATION : NIDSD_HTTP2_HEADERS,
                  at + most >= block.length ? NIDSD_HTTP2_END_HEADERS : 0, stream,
                  part_of(block, at, most));
    return as_a_whole(frames);
}

static struct text request_fields(void)
{
    struct text block = { 0 };
    add_field(&block, ":method", words("POST"));
    add_field(&block, ":path", disguised_path(needle(IN_HTTP2_URI, SHORT_SPAN)));
    add_field(&block, ":authority", words("a"));
    add_field(&block, "user-agent", needle(IN_HTTP2_USER_AGENT, 500));
    return block;
}

static void say_messages(struct conversation *conversation, enum nidsd_direction direction,
                         size_t count)
{
    struct text frames = { 0 };
    struct text bodies[MAX_STREAMS];
    for (size_t i = 0; i < count; i++) {
        struct text block = { 0 };
        if (direction == CLIENT)
            block = request_fields();
        else
            add_field(&block, ":status", words("200"));
        bodies[i] = body_with(direction == CLIENT ? IN_HTTP2_REQUEST_BODY : IN_HTTP2_DOWNLOAD,
                              planting.limits.bodies[direction]);
        const char *coding = compress_somehow(&bodies[i]);
        if (coding)
            add_field(&block, "content-encoding", words(coding));
        add(&frames, headers_of(FIRST_STREAM + 2 * i, block));
    }
    for (size_t open = count; open;) {
        size_t i = below(count);
        if (bodies[i].length == 0)
            continue;
        struct text data = part_of(bodies[i], 0, speaks_plainly ? 16000 : some_size(16000));
        bodies[i] = part_of(bodies[i], data.length, SIZE_MAX);
        open -= bodies[i].length == 0;
        add_frame(&frames, NIDSD_HTTP2_DATA, bodies[i].length ? 0 : NIDSD_HTTP2_END_STREAM,
                  FIRST_STREAM + 2 * i, data);
        if (oddly(10))
            add_frame(&frames, NIDSD_HTTP2_PING, 0, 0, words("12345678"));
    }
    say(conversation, direction, frames);
}

void talk_http2(struct conversation *conversation)
{
    struct text settings = { 0 };
    add_frame(&settings, NIDSD_HTTP2_SETTINGS, 0, 0,
              text_of(nidsd_slice_of("\0\3\0\0\0\x64", NIDSD_HTTP2_SETTING_SIZE)));
    size_t count = 1 + below(MAX_STREAMS);
    conversation->port = 80;
    if (oddly(4)) {
        conversation->needs_both_ways = true;
        say(conversation, CLIENT,
            words("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade, HTTP2-Settings\r\n"
                  "Upgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n\r\n"));
        say(conversation, SERVER, words("HTTP/1.1 101 Switching\r\nUpgrade: h2c\r\n\r\n"));
        say(conversation, SERVER, settings);
    }
    say(conversation, CLIENT, words(NIDSD_HTTP2_PREFACE));
    say(conversation, CLIENT, settings);
    say_messages(conversation, CLIENT, count);
    say(conversation, SERVER, settings);
    say_messages(conversation, SERVER, count);
}
