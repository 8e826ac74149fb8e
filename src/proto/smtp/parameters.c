/* The parameters of a MIME header: RFC 2045, with the sections and escapes of RFC 2231. */
#include "base/text.h"
#include "proto/smtp/mime.h"

enum {
    MAX_SECTIONS = 256
};

struct piece {
    struct nidsd_slice text; /* without its quotes */
    bool is_there;
    bool is_quoted;
    bool is_extended; /* it has percent escapes and, if it is the first, a character set */
};

/* Takes the value at the start of *rest, and the semicolon after it. */
static struct piece take_value(struct nidsd_slice *rest)
{
    while (rest->length && nidsd_is_space(rest->data[0]))
        *rest = nidsd_slice_after(*rest, 1);
    if (!nidsd_slice_starts(*rest, "\""))
        return (struct piece){ nidsd_slice_trim(nidsd_slice_split(rest, ';')), .is_there = true };
    struct nidsd_slice text = nidsd_slice_after(*rest, 1);
    size_t length = 0;
    while (length < text.length && text.data[length] != '"')
        length += text.data[length] == '\\' ? 2 : 1;
    *rest = nidsd_slice_after(text, length + 1);
    return (struct piece){ nidsd_slice_first(text, length), .is_there = true, .is_quoted = true };
}

/* Takes the next parameter's name, which is the last word before an equals sign. */
static bool take_name(struct nidsd_slice *rest, struct nidsd_slice *name)
{
    if (nidsd_slice_find(*rest, '=') == rest->length)
        return false;
    struct nidsd_slice text = nidsd_slice_trim(nidsd_slice_split(rest, '='));
    size_t start = text.length;
    while (start && text.data[start - 1] != ';' && !nidsd_is_space(text.data[start - 1]))
        start--;
    *name = nidsd_slice_after(text, start);
    return true;
}

/* "utf-8'en'text" */
static struct nidsd_slice without_character_set(struct nidsd_slice text)
{
    struct nidsd_slice rest = text;
    nidsd_slice_split(&rest, '\'');
    size_t quote = nidsd_slice_find(rest, '\'');
    return quote < rest.length ? nidsd_slice_after(rest, quote + 1) : text;
}

static void append_piece(struct nidsd_parser *parser, const struct piece *piece, bool is_first,
                         struct nidsd_bytes *value)
{
    struct nidsd_slice text = piece->text;
    if (piece->is_extended && is_first)
        text = without_character_set(text);
    /* It is decoded where it lands, as it only shrinks. */
    size_t length = value->length;
    if (!nidsd_parser_append(parser, value, text))
        return;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = text.data[i];
        if (piece->is_quoted && byte == '\\' && i + 1 < text.length) {
            byte = text.data[++i];
        } else if (piece->is_extended && byte == '%' && i + 2 < text.length) {
            int high = nidsd_hex_value(text.data[i + 1]);
            int low = nidsd_hex_value(text.data[i + 2]);
            if (high >= 0 && low >= 0) {
                byte = high << 4 | low;
                i += 2;
            }
        }
        value->data[length++] = byte;
    }
    value->length = length;
}

/* Of what follows "name*": nothing, "N" or "N*". False for anything else. */
static bool read_section(struct nidsd_slice suffix, uint64_t *number, bool *is_extended)
{
    *number = 0;
    *is_extended = suffix.length == 0 || suffix.data[suffix.length - 1] == '*';
    if (suffix.length == 0)
        return true;
    suffix.length -= *is_extended;
    return nidsd_text_unsigned(suffix, 10, number) && *number < MAX_SECTIONS;
}

bool nidsd_mime_parameter(struct nidsd_parser *parser, struct nidsd_slice header, const char *name,
                          struct nidsd_bytes *value)
{
    struct piece sections[MAX_SECTIONS];
    size_t count = 0;
    struct nidsd_slice key;
    while (take_name(&header, &key)) {
        struct piece piece = take_value(&header);
        if (nidsd_slice_is_nocase(key, name)) {
            append_piece(parser, &piece, true, value);
            return true;
        }
        uint64_t number;
        if (!nidsd_slice_is_nocase(nidsd_slice_split(&key, '*'), name) ||
            !read_section(key, &number, &piece.is_extended))
            continue;
        for (; count <= number; count++)
            sections[count].is_there = false;
        if (!sections[number].is_there)
            sections[number] = piece;
    }
    for (size_t i = 0; i < count; i++) {
        if (sections[i].is_there)
            append_piece(parser, &sections[i], i == 0, value);
    }
    return count > 0;
}
