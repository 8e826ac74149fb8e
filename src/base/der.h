/* Reads DER, and BER with definite lengths, one level at a time. */
#pragma once

#include "base/cursor.h"

enum nidsd_der_tag {
    NIDSD_DER_BOOLEAN = 0x01,
    NIDSD_DER_INTEGER = 0x02,
    NIDSD_DER_BITS = 0x03,
    NIDSD_DER_OCTETS = 0x04,
    NIDSD_DER_OID = 0x06,
    NIDSD_DER_UTC_TIME = 0x17,
    NIDSD_DER_GENERALIZED_TIME = 0x18,
    NIDSD_DER_GENERAL_STRING = 0x1b,
    NIDSD_DER_BMP_STRING = 0x1e,
    NIDSD_DER_SEQUENCE = 0x30,
    NIDSD_DER_SET = 0x31,
    NIDSD_DER_NUMBER_MASK = 0x1f, /* a tag's number, without its class and form */
    NIDSD_DER_CONSTRUCTED = 0x20,
    NIDSD_DER_APPLICATION = 0x40,
    NIDSD_DER_CONTEXT = 0x80,
};

struct nidsd_der {
    uint8_t tag;
    struct nidsd_slice content;
};

/* False, with the cursor failed, if the element is cut short or has no definite length. */
static inline bool nidsd_der_next(struct nidsd_cursor *cursor, struct nidsd_der *element)
{
    element->tag = nidsd_cursor_u8(cursor);
    size_t length = nidsd_cursor_u8(cursor);
    if (length & 0x80) {
        struct nidsd_slice digits = nidsd_cursor_take(cursor, length & 0x7f);
        length = digits.length ? 0 : SIZE_MAX;
        for (size_t i = 0; i < digits.length && length <= cursor->left; i++)
            length = length << 8 | digits.data[i];
    }
    element->content = nidsd_cursor_take(cursor, length);
    return !cursor->failed;
}

/* Takes the next element only if it is whole and has this tag's number. */
static inline bool nidsd_der_take(struct nidsd_cursor *cursor, uint8_t tag,
                                  struct nidsd_slice *content)
{
    struct nidsd_cursor ahead = *cursor;
    struct nidsd_der element;
    if (!nidsd_der_next(&ahead, &element) || ((element.tag ^ tag) & NIDSD_DER_NUMBER_MASK))
        return false;
    *cursor = ahead;
    *content = element.content;
    return true;
}

/* The same, with a cursor over its content. */
static inline bool nidsd_der_enter(struct nidsd_cursor *cursor, uint8_t tag,
                                   struct nidsd_cursor *inside)
{
    struct nidsd_slice content;
    if (!nidsd_der_take(cursor, tag, &content))
        return false;
    *inside = nidsd_cursor_of(content);
    return true;
}

/* Takes the next element only if it is the explicit tag [number], and gives what that wraps. */
static inline bool nidsd_der_field(struct nidsd_cursor *cursor, unsigned number,
                                   struct nidsd_der *wrapped)
{
    struct nidsd_cursor ahead = *cursor;
    struct nidsd_der element;
    if (!nidsd_der_next(&ahead, &element) ||
        element.tag != (NIDSD_DER_CONTEXT | NIDSD_DER_CONSTRUCTED | number))
        return false;
    struct nidsd_cursor inside = nidsd_cursor_of(element.content);
    if (!nidsd_der_next(&inside, wrapped))
        return false;
    *cursor = ahead;
    return true;
}

/* False unless the element is an INTEGER of at most 64 bits. */
static inline bool nidsd_der_integer(const struct nidsd_der *element, int64_t *value)
{
    struct nidsd_slice digits = element->content;
    if (element->tag != NIDSD_DER_INTEGER || digits.length == 0 || digits.length > sizeof(*value))
        return false;
    uint64_t bits = digits.data[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < digits.length; i++)
        bits = bits << 8 | digits.data[i];
    *value = (int64_t)bits;
    return true;
}

/* Seconds since 1970. False unless the element is a sound UTCTime or GeneralizedTime. */
bool nidsd_der_time(const struct nidsd_der *element, int64_t *time);
