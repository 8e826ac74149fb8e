/* Chooses the bytes by which each pattern is found: those least likely in traffic. */
#pragma once

#include "matchers/simd/simd.h"

struct nidsd_anchors {
    uint16_t triple;
    uint16_t quad;      /* if the pattern has 4 bytes or more */
    uint16_t octets[2]; /* if it has 9 or more: at an even offset, and at an odd one */
};

/* One for each pattern. The caller ends them with free(). NULL for want of memory. */
struct nidsd_anchors *nidsd_anchors_choose(const struct nidsd_pattern *patterns, size_t count);

static inline uint8_t nidsd_significant_bits(const struct nidsd_pattern *pattern, size_t at)
{
    bool folds = nidsd_pattern_is_nocase(pattern) && nidsd_is_letter(pattern->bytes[at]);
    return folds ? (uint8_t)~NIDSD_CASE_BIT : UINT8_MAX;
}

/* The bytes that may stand at this offset; past the pattern's end, any. */
static inline size_t nidsd_spell(const struct nidsd_pattern *pattern, size_t at, uint8_t bytes[256])
{
    if (at < pattern->length) {
        bytes[0] = pattern->bytes[at];
        bytes[1] = bytes[0] ^ NIDSD_CASE_BIT;
        return nidsd_significant_bits(pattern, at) == UINT8_MAX ? 1 : 2;
    }
    for (size_t byte = 0; byte < 256; byte++)
        bytes[byte] = byte;
    return 256;
}

/*
 * For a loop that is at "index": the bytes of a large rule set's patterns lie far apart. Unless it
 * is inlined at once, GCC drops the call as having no effect.
 */
static inline __attribute__((always_inline)) void
nidsd_prefetch_pattern(const struct nidsd_pattern *patterns, size_t count, size_t index)
{
    const size_t ahead = 8;
    if (index + ahead < count)
        __builtin_prefetch(patterns[index + ahead].bytes);
}
