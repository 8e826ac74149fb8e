#include "daemon/text/encoding.h"

#include <iconv.h>

#include "base/error.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SAMPLE_SIZE = 1024,
    UTF8_GROWTH = 3, /* the most bytes that one byte of another encoding becomes */
    TAR_MAGIC_OFFSET = 257,
    DOS_END_OF_FILE = 0x1a,
};

static struct nidsd_slice slice_of(const struct nidsd_json *text)
{
    return nidsd_slice_of(text->data, text->length);
}

bool nidsd_is_tar(struct nidsd_slice bytes)
{
    return nidsd_slice_starts(nidsd_slice_after(bytes, TAR_MAGIC_OFFSET), "ustar") &&
           nidsd_slice_find(bytes, 0) < TAR_MAGIC_OFFSET;
}

static const char *binary_format(struct nidsd_slice text)
{
    static const char *const formats[][2] = {
        { "PK\3\4", "a zip archive or an office document; unpack it, or save it as plain text" },
        { "\3757zXZ", "compressed with xz; unpack it, or use gzip" },
        { "BZh91AY", "compressed with bzip2; unpack it, or use gzip" },
        { "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip" },
        { "\x1f\x8b\x08", "compressed twice; unpack it once" },
        { "{\\rtf", "rich text (RTF); save it as plain text" },
        { "\xd4\xc3\xb2\xa1", "a capture, which goes after -r" },
        { "\x4d\x3c\xb2\xa1", "a capture, which goes after -r" },
        { "<!DOCTYPE html", "a web page; download the raw file" },
        { "<html", "a web page; download the raw file" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(formats); i++) {
        if (nidsd_slice_starts_nocase(text, formats[i][0]))
            return formats[i][1];
    }
    return NULL;
}

/* Without a mark, UTF-16 shows in the zero half of each ASCII character. NULL for narrow text. */
static const char *wide_encoding(struct nidsd_slice text)
{
    struct nidsd_slice start = nidsd_slice_first(text, 4);
    if (nidsd_slice_equal(start, nidsd_slice_of("\xff\xfe\0\0", 4)) ||
        nidsd_slice_equal(start, nidsd_slice_of("\0\0\xfe\xff", 4)))
        return "UTF-32";
    if (nidsd_slice_starts(text, "\xff\xfe") || nidsd_slice_starts(text, "\xfe\xff"))
        return "UTF-16";
    size_t zeros[2] = { 0 };
    size_t length = nidsd_min(text.length, SAMPLE_SIZE);
    for (size_t i = 0; i < length; i++)
        zeros[i % 2] += text.data[i] == 0;
    if (nidsd_max(zeros[0], zeros[1]) <= length / 8 + 4 * nidsd_min(zeros[0], zeros[1]))
        return NULL;
    return zeros[0] > zeros[1] ? "UTF-16BE" : "UTF-16LE";
}

static bool open_converter(iconv_t *converter, const char *encoding, struct nidsd_error *err)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1 ||
           nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED,
                           "this system cannot read %s; save the file as UTF-8", encoding);
}

/* Appends as much as is valid, and returns how many bytes are left. */
static size_t convert(iconv_t converter, struct nidsd_slice text, struct nidsd_json *out)
{
    size_t room = text.length * UTF8_GROWTH;
    if (!nidsd_json_reserve(out, room))
        return 0;
    char *from = (char *)text.data;
    char *to = out->data + out->length;
    iconv(converter, &from, &text.length, &to, &room);
    out->length = to - out->data;
    return text.length;
}

static bool replace(struct nidsd_json *text, struct nidsd_json *with, struct nidsd_error *err)
{
    nidsd_json_release(text);
    *text = *with;
    return nidsd_json_reserve(text, 1) && !text->failed ? true : nidsd_error_memory(err);
}

static bool narrow(struct nidsd_json *text, const char *encoding, struct nidsd_error *err)
{
    iconv_t converter;
    if (!open_converter(&converter, encoding, err))
        return false;
    struct nidsd_json out = { 0 };
    size_t left = convert(converter, slice_of(text), &out);
    iconv_close(converter);
    if (!replace(text, &out, err))
        return false;
    return left == 0 ||
           nidsd_error_set(err, NIDSD_ERR_INVALID, "the %s text is damaged or cut off in line %zu",
                           encoding, nidsd_text_line_at(slice_of(text), text->length));
}

/* A file that was converted twice has several returns before each line feed. */
static void unify_line_ends(struct nidsd_json *text)
{
    size_t kept = nidsd_slice_find(slice_of(text), '\r');
    for (size_t next = kept; next < text->length;) {
        size_t returns = 0;
        while (next + returns < text->length && text->data[next + returns] == '\r')
            returns++;
        next += returns;
        if (next == text->length || text->data[next] != '\n') {
            memset(text->data + kept, '\n', returns);
            kept += returns;
        }
        size_t length = nidsd_slice_find(nidsd_slice_after(slice_of(text), next), '\r');
        memmove(text->data + kept, text->data + next, length);
        kept += length;
        next += length;
    }
    text->length = kept;
}

/* The length of the start that is UTF-8 without a byte-order mark. */
static size_t clean_length(struct nidsd_slice text)
{
    size_t length = 0;
    while (length < text.length) {
        uint64_t words[4];
        if (text.length - length >= sizeof(words)) {
            memcpy(words, text.data + length, sizeof(words));
            if (!((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080)) {
                length += sizeof(words);
                continue;
            }
        }
        struct nidsd_slice rest = nidsd_slice_after(text, length);
        size_t character = nidsd_text_utf8_length(rest);
        if (character == 0 || nidsd_slice_starts(rest, BYTE_ORDER_MARK))
            break;
        length += character;
    }
    return length;
}

/* Whether a quote after this text opens the pattern of a rule's option. */
static bool opens_pattern(struct nidsd_slice before)
{
    static const char *const options[] = { "content", "pcre", "regex", "replace" };
    bool colon = false;
    while (before.length && strchr(" \t!:", before.data[before.length - 1]))
        colon |= before.data[--before.length] == ':';
    for (size_t i = 0; colon && i < NIDSD_COUNT_OF(options); i++) {
        size_t length = nidsd_min(strlen(options[i]), before.length);
        if (nidsd_slice_is_nocase(nidsd_slice_after(before, before.length - length), options[i]))
            return true;
    }
    return false;
}

/* Returns whether a pattern kept bytes that are not ASCII. */
static bool convert_line(iconv_t converter, struct nidsd_slice line, struct nidsd_json *out)
{
    bool comment = nidsd_slice_starts(nidsd_slice_trim(line), "#");
    bool in_pattern = false;
    bool escaped = false;
    bool kept = false;
    for (size_t i = 0; i < line.length; i++) {
        uint8_t byte = line.data[i];
        if (byte == '"' && !escaped && !comment)
            in_pattern = !in_pattern && opens_pattern(nidsd_slice_first(line, i));
        escaped = !escaped && byte == '\\';
        kept |= in_pattern && byte >= 0x80;
        if (in_pattern || byte < 0x80)
            nidsd_json_raw(out, &byte, 1);
        else if (convert(converter, nidsd_slice_of(&byte, 1), out))
            nidsd_json_raw(out, "\xef\xbf\xbd", 3);
    }
    return kept;
}

static bool is_utf8(struct nidsd_slice text)
{
    for (size_t length = 1; length; text = nidsd_slice_after(text, length))
        length = nidsd_text_utf8_length(text);
    return text.length == 0;
}

/* Line by line, because files that were joined have several encodings and marks. */
static bool mend_lines(struct nidsd_json *text, size_t *raw_line, struct nidsd_error *err)
{
    iconv_t converter;
    if (!open_converter(&converter, "WINDOWS-1252", err))
        return false;
    struct nidsd_json out = { 0 };
    struct nidsd_slice rest = slice_of(text);
    for (size_t number = 1; rest.length; number++) {
        struct nidsd_slice line = nidsd_slice_split(&rest, '\n');
        while (nidsd_slice_starts(line, BYTE_ORDER_MARK))
            line = nidsd_slice_after(line, strlen(BYTE_ORDER_MARK));
        if (is_utf8(line))
            nidsd_json_raw(&out, line.data, line.length);
        else if (convert_line(converter, line, &out) && !*raw_line)
            *raw_line = number;
        nidsd_json_raw(&out, "\n", 1);
    }
    iconv_close(converter);
    return replace(text, &out, err);
}

bool nidsd_encoding_normalise(struct nidsd_json *text, size_t *raw_line, struct nidsd_error *err)
{
    *raw_line = 0;
    const char *format = binary_format(slice_of(text));
    if (format)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "the file is %s", format);
    const char *encoding = wide_encoding(slice_of(text));
    if (encoding && !narrow(text, encoding, err))
        return false;
    if (text->length && text->data[text->length - 1] == DOS_END_OF_FILE)
        text->length--;
    unify_line_ends(text);
    return clean_length(slice_of(text)) == text->length || mend_lines(text, raw_line, err);
}
