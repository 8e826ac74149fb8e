/* Builds DNP3 link frames. */
#pragma once

#include "proto/dnp3/link.h"

enum {
    DNP3_FROM_MASTER = 0xc4,
    DNP3_FROM_OUTSTATION = 0x44,
    DNP3_MAX_FRAME = 292,
};

/* From this source to address 2. "segment" starts with its transport byte. Returns the size. */
size_t dnp3_frame(uint8_t out[DNP3_MAX_FRAME], uint8_t control, uint8_t source,
                  struct nidsd_slice segment);
