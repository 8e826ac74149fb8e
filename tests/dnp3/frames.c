#include "tests/dnp3/frames.h"

static uint8_t *put_block(uint8_t *out, struct nidsd_slice block)
{
    uint16_t crc = nidsd_dnp3_crc(block);
    out = mempcpy(out, block.data, block.length);
    *out++ = crc & 0xff;
    *out++ = crc >> 8;
    return out;
}

size_t dnp3_frame(uint8_t out[DNP3_MAX_FRAME], uint8_t control, uint8_t source,
                  struct nidsd_slice segment)
{
    segment = nidsd_slice_first(segment, NIDSD_DNP3_MAX_DATA);
    const uint8_t header[] = { 0x05, 0x64, segment.length + 5, control, 2, 0, source, 0 };
    uint8_t *end = put_block(out, nidsd_slice_of(header, sizeof(header)));
    for (; segment.length; segment = nidsd_slice_after(segment, 16))
        end = put_block(end, nidsd_slice_first(segment, 16));
    return end - out;
}
