#include "proto/dnp3/link.h"
#include "tests/fuzz/protocol.h"

enum {
    CRC_SIZE = 2,
    BLOCK_SIZE = 16,
};

/* Returns where the next block starts. */
static size_t mend_block(uint8_t *bytes, size_t length, size_t start, size_t size)
{
    if (start + size + CRC_SIZE <= length) {
        uint16_t crc = nidsd_dnp3_crc(nidsd_slice_of(bytes + start, size));
        bytes[start + size] = crc & 0xff;
        bytes[start + size + 1] = crc >> 8;
    }
    return start + size + CRC_SIZE;
}

/* A fuzzer seldom finds a CRC, so this corrects those of the frames that it sends. */
static void send_mended(struct protocol_rig *rig, const struct fuzz_step *step)
{
    static uint8_t bytes[UINT16_MAX];
    size_t length = step->bytes.length;
    memcpy(bytes, nidsd_slice_chars(step->bytes), length);
    for (size_t at = 0; at + NIDSD_DNP3_HEADER_SIZE <= length;) {
        size_t left = nidsd_max(bytes[at + 2], NIDSD_DNP3_MIN_LENGTH) - NIDSD_DNP3_MIN_LENGTH;
        at = mend_block(bytes, length, at, NIDSD_DNP3_HEADER_SIZE - CRC_SIZE);
        for (; left; left -= nidsd_min(left, BLOCK_SIZE))
            at = mend_block(bytes, length, at, nidsd_min(left, BLOCK_SIZE));
    }
    protocol_rig_send(rig, step->direction, nidsd_slice_of(bytes, length));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_protocol(&nidsd_protocol_dnp3, send_mended, nidsd_slice_of(data, size));
    return 0;
}
