/* Writes characters as UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    NIDSD_UTF8_LONGEST = 4
};

/* Returns how many bytes it wrote. */
static inline size_t nidsd_utf8_put(void *out, uint32_t character)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    uint8_t *bytes = out;
    size_t more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = more; i > 0; i--, character >>= 6)
        bytes[i] = 0x80 | (character & 0x3f);
    bytes[0] = leads[more] | character;
    return more + 1;
}
