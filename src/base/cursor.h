/* Reads wire bytes. A short read yields zero and marks the cursor: test "failed" before acting. */
#pragma once

#include "base/slice.h"

struct nidsd_cursor {
    const uint8_t *pos;
    size_t left;
    bool failed;
};

static inline struct nidsd_cursor nidsd_cursor_of(struct nidsd_slice slice)
{
    return (struct nidsd_cursor){ .pos = slice.data, .left = slice.length };
}

static inline struct nidsd_slice nidsd_cursor_rest(const struct nidsd_cursor *cursor)
{
    return nidsd_slice_of(cursor->pos, cursor->left);
}

static inline struct nidsd_slice nidsd_cursor_take(struct nidsd_cursor *cursor, size_t count)
{
    if (__builtin_expect(cursor->left < count, 0)) {
        *cursor = (struct nidsd_cursor){ .pos = cursor->pos, .failed = true };
        return nidsd_slice_of(cursor->pos, 0);
    }
    struct nidsd_slice taken = nidsd_slice_of(cursor->pos, count);
    if (count)
        cursor->pos += count;
    cursor->left -= count;
    return taken;
}

static inline void nidsd_cursor_skip(struct nidsd_cursor *cursor, size_t count)
{
    nidsd_cursor_take(cursor, count);
}

static inline uint8_t nidsd_cursor_u8(struct nidsd_cursor *cursor)
{
    struct nidsd_slice bytes = nidsd_cursor_take(cursor, 1);
    return bytes.length ? bytes.data[0] : 0;
}

static inline uint16_t nidsd_cursor_be16(struct nidsd_cursor *cursor)
{
    struct nidsd_slice bytes = nidsd_cursor_take(cursor, 2);
    return bytes.length ? (uint16_t)(bytes.data[0] << 8 | bytes.data[1]) : 0;
}

static inline uint32_t nidsd_cursor_be24(struct nidsd_cursor *cursor)
{
    struct nidsd_slice bytes = nidsd_cursor_take(cursor, 3);
    return bytes.length ? (uint32_t)(bytes.data[0] << 16 | bytes.data[1] << 8 | bytes.data[2]) : 0;
}

static inline uint32_t nidsd_cursor_be32(struct nidsd_cursor *cursor)
{
    struct nidsd_slice bytes = nidsd_cursor_take(cursor, 4);
    if (!bytes.length)
        return 0;
    return (uint32_t)bytes.data[0] << 24 | bytes.data[1] << 16 | bytes.data[2] << 8 | bytes.data[3];
}

static inline uint16_t nidsd_cursor_le16(struct nidsd_cursor *cursor)
{
    return __builtin_bswap16(nidsd_cursor_be16(cursor));
}

static inline uint32_t nidsd_cursor_le32(struct nidsd_cursor *cursor)
{
    return __builtin_bswap32(nidsd_cursor_be32(cursor));
}
