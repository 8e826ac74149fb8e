#include "proto/tls/plain_name.h"

#include "base/der.h"

enum {
    UTF8_STRING = 0x0c,
    PRINTABLE_STRING = 0x13,
    T61_STRING = 0x14,
    IA5_STRING = 0x16,
    SHORT_HEADER = 2,
};

/* Takes an element with exactly this tag, whose length is in the short form. */
static bool enter(struct nidsd_cursor *cursor, uint8_t tag, struct nidsd_cursor *inside)
{
    size_t before = cursor->left;
    struct nidsd_der element;
    if (!nidsd_der_next(cursor, &element) || element.tag != tag)
        return false;
    *inside = nidsd_cursor_of(element.content);
    return before - cursor->left == SHORT_HEADER + element.content.length;
}

/* Of the attributes under 2.5.4. */
static const char *label_of(struct nidsd_slice oid)
{
    static const char *const labels[] = {
        [3] = "CN=", [5] = "serialNumber=", [6] = "C=",  [7] = "L=",
        [8] = "ST=", [9] = "street=",       [10] = "O=", [11] = "OU=",
    };
    if (oid.length != 3 || !nidsd_slice_starts(oid, "\x55\x04"))
        return NULL;
    return oid.data[2] < NIDSD_COUNT_OF(labels) ? labels[oid.data[2]] : NULL;
}

static bool is_plain(const struct nidsd_der *value)
{
    struct nidsd_slice text = value->content;
    if (value->tag != UTF8_STRING && value->tag != PRINTABLE_STRING && value->tag != T61_STRING &&
        value->tag != IA5_STRING)
        return false;
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~')
            return false;
    }
    return text.length && text.data[0] != ' ' && text.data[0] != '#' &&
           text.data[text.length - 1] != ' ';
}

static bool needs_backslash(uint8_t byte)
{
    return byte == ',' || byte == '+' || byte == '"' || byte == '\\' || byte == '<' ||
           byte == '>' || byte == ';';
}

/* Writes the next part before "end". Returns where it starts, or NULL if it is not plain. */
static char *prepend_part(struct nidsd_cursor *parts, char *end)
{
    struct nidsd_cursor set, attribute, oid;
    struct nidsd_der value;
    if (!enter(parts, NIDSD_DER_SET, &set) || !enter(&set, NIDSD_DER_SEQUENCE, &attribute) ||
        !enter(&attribute, NIDSD_DER_OID, &oid))
        return NULL;
    size_t value_size = attribute.left;
    const char *label = label_of(nidsd_cursor_rest(&oid));
    if (set.left || !label || !nidsd_der_next(&attribute, &value) ||
        value_size != SHORT_HEADER + value.content.length || !is_plain(&value))
        return NULL;
    for (size_t i = value.content.length; i--;) {
        *--end = (char)value.content.data[i];
        if (needs_backslash(value.content.data[i]))
            *--end = '\\';
    }
    for (size_t i = strlen(label); i--;)
        *--end = label[i];
    return end;
}

/* The last part comes first. None takes more than twice as many bytes as it does in DER. */
struct nidsd_slice nidsd_plain_name(struct nidsd_slice name, char space[NIDSD_PLAIN_NAME_SIZE])
{
    char *end = space + NIDSD_PLAIN_NAME_SIZE;
    char *start = name.length <= NIDSD_PLAIN_NAME_SIZE / 2 ? end : NULL;
    for (struct nidsd_cursor parts = nidsd_cursor_of(name); start && parts.left;) {
        if (start != end)
            *--start = ',';
        start = prepend_part(&parts, start);
    }
    return nidsd_slice_of(start, start ? end - start : 0);
}
