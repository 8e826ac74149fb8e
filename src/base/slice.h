/* A run of bytes that someone else owns. All wire data and rule text travel as slices. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct nidsd_slice {
    const uint8_t *data; /* may be NULL when the length is 0 */
    size_t length;
};

#define NIDSD_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* For printf's "%.*s", cut short so that a message keeps room for its cause. */
#define NIDSD_SLICE_ARGS(slice) (int)nidsd_min((slice).length, 80), nidsd_slice_chars(slice)

static inline uint64_t nidsd_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t nidsd_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint8_t nidsd_lower(uint8_t byte)
{
    return (uint8_t)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

static inline bool nidsd_is_digit(uint8_t byte)
{
    return (uint8_t)(byte - '0') < 10;
}

static inline bool nidsd_is_letter(uint8_t byte)
{
    return (uint8_t)((byte | 0x20) - 'a') < 26;
}

static inline bool nidsd_is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* -1 if the byte is no hexadecimal digit. */
static inline int nidsd_hex_value(uint8_t byte)
{
    if (nidsd_is_digit(byte))
        return byte - '0';
    uint8_t letter = (byte | 0x20) - 'a';
    return letter < 6 ? letter + 10 : -1;
}

static inline struct nidsd_slice nidsd_slice_of(const void *data, size_t length)
{
    return (struct nidsd_slice){ data, length };
}

static inline struct nidsd_slice nidsd_slice_text(const char *text)
{
    return nidsd_slice_of(text, strlen(text));
}

static inline const char *nidsd_slice_chars(struct nidsd_slice slice)
{
    return slice.data ? (const char *)slice.data : "";
}

/* The first "count" bytes, or all if there are fewer. */
static inline struct nidsd_slice nidsd_slice_first(struct nidsd_slice slice, size_t count)
{
    return nidsd_slice_of(slice.data, nidsd_min(count, slice.length));
}

/* What follows the first "count" bytes, which may be nothing. */
static inline struct nidsd_slice nidsd_slice_after(struct nidsd_slice slice, size_t count)
{
    count = nidsd_min(count, slice.length);
    return count ? nidsd_slice_of(slice.data + count, slice.length - count) : slice;
}

static inline bool nidsd_slice_equal(struct nidsd_slice a, struct nidsd_slice b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool nidsd_slice_equal_nocase(struct nidsd_slice a, struct nidsd_slice b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++) {
        if (nidsd_lower(a.data[i]) != nidsd_lower(b.data[i]))
            return false;
    }
    return true;
}

static inline bool nidsd_slice_is(struct nidsd_slice slice, const char *text)
{
    return nidsd_slice_equal(slice, nidsd_slice_text(text));
}

static inline bool nidsd_slice_is_nocase(struct nidsd_slice slice, const char *text)
{
    return nidsd_slice_equal_nocase(slice, nidsd_slice_text(text));
}

static inline bool nidsd_slice_starts(struct nidsd_slice slice, const char *text)
{
    return nidsd_slice_is(nidsd_slice_first(slice, strlen(text)), text);
}

static inline bool nidsd_slice_starts_nocase(struct nidsd_slice slice, const char *text)
{
    return nidsd_slice_is_nocase(nidsd_slice_first(slice, strlen(text)), text);
}

/* The index of the first such byte, or the slice's length. */
static inline size_t nidsd_slice_find(struct nidsd_slice slice, uint8_t byte)
{
    const uint8_t *found = slice.length ? memchr(slice.data, byte, slice.length) : NULL;
    return found ? (size_t)(found - slice.data) : slice.length;
}

/* Returns what precedes the separator, and leaves in *rest what follows it. */
static inline struct nidsd_slice nidsd_slice_split(struct nidsd_slice *rest, uint8_t separator)
{
    struct nidsd_slice head = nidsd_slice_first(*rest, nidsd_slice_find(*rest, separator));
    *rest = nidsd_slice_after(*rest, head.length + 1);
    return head;
}

static inline struct nidsd_slice nidsd_slice_trim(struct nidsd_slice slice)
{
    while (slice.length && nidsd_is_space(slice.data[0]))
        slice = nidsd_slice_after(slice, 1);
    while (slice.length && nidsd_is_space(slice.data[slice.length - 1]))
        slice.length--;
    return slice;
}
