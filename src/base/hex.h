/* Bytes as hexadecimal text. */
#pragma once

#include "base/slice.h"

enum nidsd_hex_style {
    NIDSD_HEX_PLAIN = 0,
    NIDSD_HEX_COLONS = 1,
    NIDSD_HEX_CAPITALS = 2,
};

static inline size_t nidsd_hex_room(size_t length)
{
    return 3 * length;
}

/* Returns how many characters it wrote. They do not end with a NUL. */
static inline size_t nidsd_hex_encode(char *out, struct nidsd_slice bytes, unsigned style)
{
    const char *digits = style & NIDSD_HEX_CAPITALS ? "0123456789ABCDEF" : "0123456789abcdef";
    size_t length = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        if (i && (style & NIDSD_HEX_COLONS))
            out[length++] = ':';
        out[length++] = digits[bytes.data[i] >> 4];
        out[length++] = digits[bytes.data[i] & 15];
    }
    return length;
}
