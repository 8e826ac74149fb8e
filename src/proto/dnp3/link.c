#include "proto/dnp3/link.h"

enum {
    CRC_SIZE = 2,
    BLOCK_SIZE = 16,
};

/* The polynomial is 0x3d65, reflected. The table has what shifting out four bits adds. */
uint16_t nidsd_dnp3_crc(struct nidsd_slice bytes)
{
    static const uint16_t nibbles[16] = {
        0x0000, 0xb26b, 0x29af, 0x9bc4, 0x535e, 0xe135, 0x7af1, 0xc89a,
        0xa6bc, 0x14d7, 0x8f13, 0x3d78, 0xf5e2, 0x4789, 0xdc4d, 0x6e26,
    };
    uint16_t crc = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        crc ^= bytes.data[i];
        crc = crc >> 4 ^ nibbles[crc & 15];
        crc = crc >> 4 ^ nibbles[crc & 15];
    }
    return (uint16_t)~crc;
}

bool nidsd_dnp3_has_start(struct nidsd_slice bytes)
{
    return bytes.length && bytes.data[0] == 0x05 && (bytes.length == 1 || bytes.data[1] == 0x64);
}

bool nidsd_dnp3_read_header(struct nidsd_slice bytes, struct nidsd_dnp3_link *link)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    nidsd_cursor_skip(&cursor, 2);
    link->length = nidsd_cursor_u8(&cursor);
    link->control = nidsd_cursor_u8(&cursor);
    link->destination = nidsd_cursor_le16(&cursor);
    link->source = nidsd_cursor_le16(&cursor);
    uint16_t crc = nidsd_cursor_le16(&cursor);
    return !cursor.failed &&
           crc == nidsd_dnp3_crc(nidsd_slice_first(bytes, NIDSD_DNP3_HEADER_SIZE - CRC_SIZE));
}

size_t nidsd_dnp3_frame_size(const struct nidsd_dnp3_link *link)
{
    size_t data = nidsd_max(link->length, NIDSD_DNP3_MIN_LENGTH) - NIDSD_DNP3_MIN_LENGTH;
    return NIDSD_DNP3_HEADER_SIZE + data + CRC_SIZE * ((data + BLOCK_SIZE - 1) / BLOCK_SIZE);
}

bool nidsd_dnp3_read_data(struct nidsd_slice frame, uint8_t data[NIDSD_DNP3_MAX_DATA],
                          size_t *length)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_after(frame, NIDSD_DNP3_HEADER_SIZE));
    *length = 0;
    while (cursor.left > CRC_SIZE) {
        struct nidsd_slice block =
            nidsd_cursor_take(&cursor, nidsd_min(BLOCK_SIZE, cursor.left - CRC_SIZE));
        if (nidsd_cursor_le16(&cursor) != nidsd_dnp3_crc(block) ||
            *length + block.length > NIDSD_DNP3_MAX_DATA)
            return false;
        memcpy(data + *length, block.data, block.length);
        *length += block.length;
    }
    return true;
}
