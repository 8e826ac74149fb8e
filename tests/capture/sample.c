#include "tests/capture/sample.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "tests/support/test.h"

enum {
    COMPRESSION_OVERHEAD = 4096
};

void sample_release(struct sample *sample)
{
    nidsd_bytes_release(&sample->pool, &sample->bytes);
    nidsd_pool_drain(&sample->pool);
}

void sample_bytes(struct sample *sample, const void *bytes, size_t length)
{
    assert_true(nidsd_bytes_append(&sample->pool, &sample->bytes, nidsd_slice_of(bytes, length)));
}

void sample_number(struct sample *sample, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = value >> 8 * (sample->big_endian ? size - 1 - i : i);
        sample_bytes(sample, &byte, 1);
    }
}

void sample_pcap_header(struct sample *sample, uint32_t magic, uint32_t link_type)
{
    sample_number(sample, magic, 4);
    sample_number(sample, 2, 2);
    sample_number(sample, 4, 2);
    sample_number(sample, 0, 8);
    sample_number(sample, 1 << 20, 4);
    sample_number(sample, link_type, 4);
}

void sample_pcap_packet(struct sample *sample, uint32_t seconds, uint32_t ticks, size_t extra,
                        const char *text)
{
    sample_number(sample, seconds, 4);
    sample_number(sample, ticks, 4);
    sample_number(sample, strlen(text), 4);
    sample_number(sample, strlen(text) + 10, 4);
    sample_number(sample, 0, extra);
    sample_bytes(sample, text, strlen(text));
}

size_t sample_begin_block(struct sample *sample, uint32_t type)
{
    size_t start = sample->bytes.length;
    sample_number(sample, type, 4);
    sample_number(sample, 0, 4);
    return start;
}

static void pad(struct sample *sample)
{
    sample_number(sample, 0, (4 - sample->bytes.length % 4) % 4);
}

void sample_end_block(struct sample *sample, size_t start)
{
    pad(sample);
    sample_number(sample, sample->bytes.length + 4 - start, 4);
    memcpy(sample->bytes.data + start + 4, sample->bytes.data + sample->bytes.length - 4, 4);
}

void sample_section(struct sample *sample)
{
    size_t start = sample_begin_block(sample, 0x0a0d0d0a);
    sample_number(sample, 0x1a2b3c4d, 4);
    sample_number(sample, 1, 2);
    sample_number(sample, 0, 2);
    sample_number(sample, UINT64_MAX, 8);
    sample_end_block(sample, start);
}

static void add_option(struct sample *sample, uint16_t code, uint64_t value, size_t size)
{
    sample_number(sample, code, 2);
    sample_number(sample, size, 2);
    sample_number(sample, value, size);
    pad(sample);
}

void sample_interface(struct sample *sample, uint16_t link_type, uint32_t snap_length,
                      uint8_t resolution, int64_t offset)
{
    size_t start = sample_begin_block(sample, 1);
    sample_number(sample, link_type, 2);
    sample_number(sample, 0, 2);
    sample_number(sample, snap_length, 4);
    add_option(sample, 2, 0x6f6c6f, 3); /* a name */
    if (resolution)
        add_option(sample, 9, resolution, 1);
    if (offset)
        add_option(sample, 14, offset, 8);
    add_option(sample, 0, 0, 0);
    sample_end_block(sample, start);
}

void sample_enhanced_packet(struct sample *sample, uint32_t interface, uint64_t ticks,
                            const char *text)
{
    size_t start = sample_begin_block(sample, 6);
    sample_number(sample, interface, 4);
    sample_number(sample, ticks >> 32, 4);
    sample_number(sample, ticks, 4);
    sample_number(sample, strlen(text), 4);
    sample_number(sample, strlen(text) + 10, 4);
    sample_bytes(sample, text, strlen(text));
    pad(sample);
    add_option(sample, 2, 1, 4); /* flags */
    sample_end_block(sample, start);
}

void sample_gzip(struct sample *sample, struct nidsd_slice plain)
{
    size_t room = plain.length + COMPRESSION_OVERHEAD;
    assert_true(nidsd_bytes_reserve(&sample->pool, &sample->bytes, room));
    z_stream stream = {
        .next_in = plain.data,
        .avail_in = plain.length,
        .next_out = sample->bytes.data + sample->bytes.length,
        .avail_out = room,
    };
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    sample->bytes.length += stream.total_out;
    deflateEnd(&stream);
}

void sample_zstd(struct sample *sample, struct nidsd_slice plain)
{
    size_t room = plain.length + COMPRESSION_OVERHEAD;
    assert_true(nidsd_bytes_reserve(&sample->pool, &sample->bytes, room));
    size_t size =
        ZSTD_compress(sample->bytes.data + sample->bytes.length, room, plain.data, plain.length, 1);
    assert_false(ZSTD_isError(size));
    sample->bytes.length += size;
}
