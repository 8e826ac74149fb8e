/* Reads DER, one level at a time. */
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
    NIDSD_DER_BMP_STRING = 0x1e,
    NIDSD_DER_SEQUENCE = 0x30,
    NIDSD_DER_SET = 0x31,
    NIDSD_DER_NUMBER_MASK = 0x1f, /* a tag's number, without its class and form */
    NIDSD_DER_CONSTRUCTED = 0x20,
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
