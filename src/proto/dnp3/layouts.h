/* What a point of each group and variation consists of, under the names that the record uses. */
#pragma once

#include "base/slice.h"

enum {
    NIDSD_DNP3_MAX_RUNS = 3,
    NIDSD_DNP3_REST = UINT8_MAX, /* as a width: what the point's size prefix leaves */
};

enum nidsd_dnp3_kind {
    NIDSD_DNP3_UNSIGNED,
    NIDSD_DNP3_SIGNED,
    NIDSD_DNP3_FLOAT,
    NIDSD_DNP3_LENGTH, /* unsigned, and the length of the next text or binary that has no width */
    NIDSD_DNP3_TEXT,
    NIDSD_DNP3_BINARY,
};

/* Numbers are little-endian, and those of less than a byte fill it from its lowest bit. */
struct nidsd_dnp3_member {
    const char *name;
    uint8_t bits;
    uint8_t kind;
};

struct nidsd_dnp3_layout {
    uint8_t group;
    uint8_t variation;
    const struct nidsd_dnp3_member *runs[NIDSD_DNP3_MAX_RUNS]; /* each ends with an empty member */
    bool packed; /* its points share bytes, and one prefix */
};

/* NULL if it is not known. */
const struct nidsd_dnp3_layout *nidsd_dnp3_layout_of(uint8_t group, uint8_t variation);
