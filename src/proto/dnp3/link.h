/* DNP3's link layer (IEEE 1815): a header, then data in blocks of 16 bytes, each with a CRC. */
#pragma once

#include "base/cursor.h"

enum {
    NIDSD_DNP3_HEADER_SIZE = 10,
    NIDSD_DNP3_MIN_LENGTH = 5, /* the length counts the control byte and the addresses too */
    NIDSD_DNP3_MAX_DATA = UINT8_MAX - NIDSD_DNP3_MIN_LENGTH,
    NIDSD_DNP3_FROM_MASTER = 0x80,
    NIDSD_DNP3_LINK_FUNCTION = 0x0f,
};

struct nidsd_dnp3_link {
    uint8_t length;
    uint8_t control;
    uint16_t destination;
    uint16_t source;
};

uint16_t nidsd_dnp3_crc(struct nidsd_slice bytes);
/* Whether the bytes begin with as much of the start sequence as there is room for. */
bool nidsd_dnp3_has_start(struct nidsd_slice bytes);
/* False if the CRC is wrong or missing. */
bool nidsd_dnp3_read_header(struct nidsd_slice bytes, struct nidsd_dnp3_link *link);
size_t nidsd_dnp3_frame_size(const struct nidsd_dnp3_link *link);
/* Copies a whole frame's data without the CRCs. False if one of them is wrong. */
bool nidsd_dnp3_read_data(struct nidsd_slice frame, uint8_t data[NIDSD_DNP3_MAX_DATA],
                          size_t *length);
