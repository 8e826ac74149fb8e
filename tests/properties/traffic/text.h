/* The chance and the memory of one round, and the texts that it builds. */
#pragma once

#include "base/slice.h"

#define PICK(array) ((array)[below(NIDSD_COUNT_OF(array))])

/* All zeros is an empty one. It lasts until the next round begins. */
struct text {
    uint8_t *data;
    size_t length;
    size_t capacity;
    size_t mark; /* a reader with this many bytes has the round's needle; 0 if it is elsewhere */
};

void begin_round(uint64_t seed);
void end_rounds(void);
void *round_memory(size_t size); /* zeroed */

uint32_t below(size_t bound);
bool one_in(size_t chances);
/* From 1 to "most", and about as often below 10 as between 100 and 1,000. */
size_t some_size(size_t most);

static inline struct nidsd_slice slice_of(struct text text)
{
    return nidsd_slice_of(text.data, text.length);
}

struct text text_of(struct nidsd_slice bytes);
struct text words(const char *string);
const char *string_of(struct text text);
/* These two keep the mark. */
struct text part_of(struct text text, size_t offset, size_t length);
void add(struct text *to, struct text more);
/* For a message that its reader acts on only once it is whole. */
struct text as_a_whole(struct text text);

void add_bytes(struct text *to, struct nidsd_slice bytes);
void add_string(struct text *to, const char *string);
__attribute__((format(printf, 2, 3))) void add_format(struct text *to, const char *format, ...);
void add_big_endian(struct text *to, uint64_t value, size_t width);
/* Letters from a to g, which no rule looks for. */
void add_filler(struct text *to, size_t length);
