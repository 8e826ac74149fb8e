/* The prefix lengths that a table of networks has, which are all that a look-up need try. */
#pragma once

#include <stdint.h>
#include <string.h>

/* All zeros is an empty list. */
struct nidsd_prefix_lengths {
    uint8_t count;
    uint8_t items[128 + 1]; /* longest first */
};

static inline void nidsd_prefix_lengths_add(struct nidsd_prefix_lengths *lengths, uint8_t length)
{
    size_t place = 0;
    while (place < lengths->count && lengths->items[place] > length)
        place++;
    if (place < lengths->count && lengths->items[place] == length)
        return;
    memmove(lengths->items + place + 1, lengths->items + place, lengths->count++ - place);
    lengths->items[place] = length;
}
