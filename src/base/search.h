/* Finds one literal in a buffer. */
#pragma once

#include "base/slice.h"

struct nidsd_needle {
    const uint8_t *bytes; /* in lower case if "nocase" */
    uint16_t length;      /* at least 1 */
    uint16_t rare[2];     /* positions of two unusual bytes, which are compared first */
    bool nocase;
};

/* The bytes must outlive the needle, and are put in lower case if "nocase". */
struct nidsd_needle nidsd_needle_of(uint8_t *bytes, uint16_t length, bool nocase);

/* Whether the needle stands at "data", which has at least its length. */
static inline bool nidsd_needle_at(const struct nidsd_needle *needle, const uint8_t *data)
{
    if (!needle->nocase)
        return memcmp(needle->bytes, data, needle->length) == 0;
    for (size_t i = 0; i < needle->length; i++) {
        if (nidsd_lower(data[i]) != needle->bytes[i])
            return false;
    }
    return true;
}

/* The first place where it stands, or NULL. */
const uint8_t *nidsd_needle_find(const struct nidsd_needle *needle, struct nidsd_slice buffer);

/* Roughly how many bits of surprise a byte carries in ordinary traffic, from 2 to 8. */
unsigned nidsd_byte_rarity(uint8_t byte);
