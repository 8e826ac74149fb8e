#include "output/zeek/escape.h"

#include "base/text.h"

/* Where a text goes. */
enum place {
    FIELD = 1,
    ELEMENT = 2,
    JSON = 4,
    ANYWHERE = FIELD | ELEMENT | JSON,
};

/* The places in which a byte cannot simply be copied. */
static const uint8_t is_odd_in[256] = {
    [0 ... 0x1f] = ANYWHERE,    ['"'] = JSON, [','] = ELEMENT, ['\\'] = ANYWHERE,
    [0x7f ... 0xff] = ANYWHERE,
};

/* What follows the backslash, for the bytes that JSON has a short escape for. */
static const char json_letters[128] = {
    ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
    ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
};

static const char empty_field[] = "(empty)";

/* The same as the table, for eight bytes at once. */
static inline bool has_odd_byte(uint64_t word, enum place place)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t odd = word | (word + ones) | (word - ones * ' ') | ((word ^ ones * '\\') - ones);
    if (place != FIELD)
        odd |= (word ^ ones * (place == JSON ? '"' : ',')) - ones;
    return (odd & ones * 0x80) != 0;
}

static inline bool copy_word(char *out, const uint8_t *bytes, enum place place)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof(word));
    memcpy(out, &word, sizeof(word));
    return !has_odd_byte(word, place);
}

/* Returns how many bytes at the start needed no escape. It may copy a few more. */
static inline size_t copy_plain(char *out, struct nidsd_slice text, enum place place)
{
    const size_t word = sizeof(uint64_t);
    size_t at = 0;
    if (text.length >= word) {
        size_t last = text.length - word;
        while (at < last && copy_word(out + at, text.data + at, place))
            at += word;
        if (at >= last && copy_word(out + last, text.data + last, place))
            return text.length;
    }
    for (; at < text.length && !(is_odd_in[text.data[at]] & place); at++)
        out[at] = (char)text.data[at];
    return at;
}

char *nidsd_zeek_put_hex(char *out, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";
    out[0] = '\\';
    out[1] = 'x';
    out[2] = digits[byte >> 4];
    out[3] = digits[byte & 15];
    return out + 4;
}

static char *put_escape(char *out, uint8_t byte, enum place place)
{
    if (byte == '\\' || (place == JSON && byte < sizeof(json_letters) && json_letters[byte])) {
        *out++ = '\\';
        *out++ = json_letters[byte];
        return out;
    }
    if (place == JSON)
        *out++ = '\\';
    return nidsd_zeek_put_hex(out, byte);
}

/* U+0080 to U+009F are controls too, and terminals obey them. */
static size_t printable_character(struct nidsd_slice text)
{
    size_t length = text.data[0] < 0x80 ? 0 : nidsd_text_utf8_length(text);
    return length && text.data[0] == 0xc2 && text.data[1] < 0xa0 ? 0 : length;
}

static char *put_mixed(char *out, struct nidsd_slice text, enum place place)
{
    while (text.length) {
        size_t length = is_odd_in[text.data[0]] & place ? printable_character(text) : 1;
        for (size_t i = 0; i < length; i++)
            *out++ = (char)text.data[i];
        if (length == 0)
            out = put_escape(out, text.data[0], place);
        text = nidsd_slice_after(text, nidsd_max(length, 1));
    }
    return out;
}

static inline char *put_text(char *out, struct nidsd_slice text, enum place place)
{
    size_t plain = copy_plain(out, text, place);
    out += plain;
    return plain == text.length ? out : put_mixed(out, nidsd_slice_after(text, plain), place);
}

/* A text that looks like the marker for unset or empty has its first byte escaped. */
static inline char *put_tsv(char *out, struct nidsd_slice text, enum place place)
{
    if (text.length == 0)
        return mempcpy(out, empty_field, strlen(empty_field));
    if (nidsd_slice_is(text, "-") || nidsd_slice_is(text, empty_field)) {
        out = nidsd_zeek_put_hex(out, text.data[0]);
        text = nidsd_slice_after(text, 1);
    }
    return put_text(out, text, place);
}

char *nidsd_zeek_put_field(char *out, struct nidsd_slice text)
{
    return put_tsv(out, text, FIELD);
}

char *nidsd_zeek_put_element(char *out, struct nidsd_slice text)
{
    return put_tsv(out, text, ELEMENT);
}

char *nidsd_zeek_put_json_string(char *out, struct nidsd_slice text)
{
    *out++ = '"';
    out = put_text(out, text, JSON);
    *out++ = '"';
    return out;
}
