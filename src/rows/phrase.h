/* The text of a cell, put together in a buffer or the arena. What does not fit is left out. */
#pragma once

#include "base/arena.h"
#include "base/hex.h"
#include "base/text.h"

struct nidsd_phrase {
    uint8_t *data;
    size_t length;
    size_t room; /* 0 for want of memory */
};

static inline struct nidsd_phrase nidsd_phrase_new(struct nidsd_arena *arena, size_t room)
{
    uint8_t *data = nidsd_arena_take(arena, room);
    return (struct nidsd_phrase){ data, 0, data ? room : 0 };
}

static inline void nidsd_phrase_add(struct nidsd_phrase *text, struct nidsd_slice bytes)
{
    bytes = nidsd_slice_first(bytes, text->room - text->length);
    if (bytes.data && bytes.length)
        memcpy(text->data + text->length, bytes.data, bytes.length);
    text->length += bytes.length;
}

static inline void nidsd_phrase_put(struct nidsd_phrase *text, const char *words)
{
    nidsd_phrase_add(text, nidsd_slice_text(words));
}

static inline void nidsd_phrase_number(struct nidsd_phrase *text, const char *prefix,
                                       uint64_t number)
{
    char digits[NIDSD_DECIMAL_SIZE];
    nidsd_phrase_put(text, prefix);
    nidsd_phrase_add(text, nidsd_slice_of(digits, nidsd_text_decimal(digits, number) - digits));
}

static inline struct nidsd_slice nidsd_phrase_slice(const struct nidsd_phrase *text)
{
    return nidsd_slice_of(text->data, text->length);
}

/* The name, or if that is NULL the prefix and the number: "unknown-7". */
static inline struct nidsd_slice nidsd_name_or_number(const char *name, const char *prefix,
                                                      uint64_t number, struct nidsd_arena *arena)
{
    if (name)
        return nidsd_slice_text(name);
    struct nidsd_phrase text = nidsd_phrase_new(arena, strlen(prefix) + NIDSD_DECIMAL_SIZE);
    nidsd_phrase_number(&text, prefix, number);
    return nidsd_phrase_slice(&text);
}

static inline struct nidsd_slice nidsd_hex_text(struct nidsd_slice bytes, unsigned style,
                                                struct nidsd_arena *arena)
{
    char *text = bytes.length ? nidsd_arena_take(arena, nidsd_hex_room(bytes.length)) : NULL;
    return nidsd_slice_of(text, text ? nidsd_hex_encode(text, bytes, style) : 0);
}
