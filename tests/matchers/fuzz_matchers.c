/*
 * The input is a count of patterns; two bytes of length, case and groups for each, and its bytes;
 * and then the text. The patterns' own bytes are scanned too, so that hits come easily.
 */
#include <stdlib.h>

#include "tests/matchers/matcher_rig.h"
#include "tests/support/fuzz.h"

enum {
    MOST_PATTERNS = 170,
    LONGEST_PATTERN = 80,
    GROUPS = 2,
    LONGEST_INPUT = 8192,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || size > LONGEST_INPUT)
        return 0;
    struct nidsd_slice input = nidsd_slice_of(data, size);
    struct nidsd_slice rest = nidsd_slice_after(input, 1);
    struct nidsd_pattern patterns[MOST_PATTERNS];
    size_t count = 0;
    while (count < data[0] % (MOST_PATTERNS + 1U) && rest.length > 2) {
        uint32_t length = nidsd_min(1 + rest.data[0] % LONGEST_PATTERN, rest.length - 2);
        uint8_t options = rest.data[1];
        patterns[count++] =
            (struct nidsd_pattern){ rest.data + 2, length, options & 1 ? NIDSD_PATTERN_NOCASE : 0,
                                    (options >> 1) % (1U << GROUPS) };
        rest = nidsd_slice_after(rest, 2 + length);
    }
    struct matcher_rig *rig = matcher_rig_new(patterns, count);
    if (!rig)
        abort();
    for (unsigned group = 0; group < GROUPS; group++) {
        if (!matcher_rig_agrees(rig, group, input) || !matcher_rig_agrees(rig, group, rest))
            abort();
    }
    matcher_rig_free(rig);
    return 0;
}
