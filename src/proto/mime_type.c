#include "proto/mime_type.h"

struct mark {
    const char *bytes;
    uint8_t length;
    uint16_t offset;
    const char *type;
};

#define MARK(offset, bytes, type) \
    { \
        bytes, sizeof(bytes) - 1, offset, type \
    }

static const struct mark binary_marks[] = {
    MARK(0, "\xff\xd8\xff", "image/jpeg"),
    MARK(0, "\x89PNG", "image/png"),
    MARK(0, "GIF8", "image/gif"),
    MARK(8, "WEBPVP8", "image/webp"),
    MARK(0, "\0\0\1\0", "image/x-icon"),
    MARK(0, "II*\0", "image/tiff"),
    MARK(0, "MM\0*", "image/tiff"),
    MARK(4, "ftypavif", "image/avif"),
    MARK(0, "MZ", "application/x-dosexec"),
    MARK(0, "\177ELF", "application/x-executable"),
    MARK(0, "\xcf\xfa\xed\xfe", "application/x-mach-o-executable"),
    MARK(0, "\xce\xfa\xed\xfe", "application/x-mach-o-executable"),
    MARK(0, "\xca\xfe\xba\xbe\0\0\0\2", "application/x-mach-o-executable"),
    MARK(0, "\xca\xfe\xba\xbe", "application/x-java-applet"),
    MARK(0, "L\0\0\0\1\x14\2\0", "application/x-ms-shortcut"),
    MARK(0, "\0asm", "application/wasm"),
    MARK(0, "%PDF-", "application/pdf"),
    MARK(0, "{\\rtf", "text/rtf"),
    MARK(0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "application/msword"),
    MARK(30, "[Content_Types].xml", "application/vnd.openxmlformats-officedocument"),
    MARK(30, "META-INF/", "application/java-archive"),
    MARK(0, "PK\3\4", "application/zip"),
    MARK(0, "\x1f\x8b", "application/x-gzip"),
    MARK(4, "1AY&SY", "application/x-bzip2"),
    MARK(0, "\3757zXZ\0", "application/x-xz"),
    MARK(0, "\x28\xb5\x2f\xfd", "application/zstd"),
    MARK(0, "7z\xbc\xaf\x27\x1c", "application/x-7z-compressed"),
    MARK(0, "Rar!\x1a", "application/x-rar"),
    MARK(0, "MSCF\0", "application/vnd.ms-cab-compressed"),
    MARK(0, "!<arch>\ndebian", "application/x-debian-package"),
    MARK(0, "\xed\xab\xee\xdb", "application/x-rpm"),
    MARK(257, "ustar", "application/x-tar"),
    MARK(0, "wOFF", "application/font-woff"),
    MARK(0, "wOF2", "application/font-woff2"),
    MARK(0, "\0\1\0\0\0", "application/x-font-ttf"),
    MARK(4, "ftyp", "video/mp4"),
    MARK(0, "\x1a\x45\xdf\xa3", "video/webm"),
    MARK(0, "FLV\1", "video/x-flv"),
    MARK(8, "AVI LIST", "video/x-msvideo"),
    MARK(8, "WAVEfmt", "audio/x-wav"),
    MARK(0, "ID3\3", "audio/mpeg"),
    MARK(0, "ID3\4", "audio/mpeg"),
    MARK(0, "OggS\0", "application/ogg"),
    MARK(0, "SQLite format 3", "application/x-sqlite3"),
    MARK(17, "\x2b\6\1\5\5\7\x30\1\1", "application/ocsp-response"),
};

/* These start a text, after any blanks, in any case. */
static const struct mark text_marks[] = {
    MARK(0, "<!doctype html", "text/html"),
    MARK(0, "<html", "text/html"),
    MARK(0, "<head", "text/html"),
    MARK(0, "<body", "text/html"),
    MARK(0, "<title", "text/html"),
    MARK(0, "<meta", "text/html"),
    MARK(0, "<script", "text/html"),
    MARK(0, "<iframe", "text/html"),
    MARK(0, "<div", "text/html"),
    MARK(0, "<h1", "text/html"),
    MARK(0, "<!--", "text/html"),
    MARK(0, "<svg", "image/svg+xml"),
    MARK(0, "<?xml", "application/xml"),
    MARK(0, "<?php", "text/x-php"),
    MARK(0, "@echo off", "text/x-msdos-batch"),
    MARK(0, "-----begin certificate", "application/x-pem"),
};

static bool has_mark(struct nidsd_slice head, const struct mark *mark)
{
    return head.length >= (size_t)mark->offset + mark->length &&
           head.data[mark->offset] == (uint8_t)mark->bytes[0] &&
           memcmp(head.data + mark->offset, mark->bytes, mark->length) == 0;
}

/* Without an early exit, so that it compiles to vector code. */
static bool is_text(struct nidsd_slice head)
{
    uint8_t controls = 0;
    for (size_t i = 0; i < head.length; i++)
        controls |= (head.data[i] < ' ') & ((uint8_t)(head.data[i] - '\t') > '\r' - '\t');
    return !controls;
}

static bool contains(struct nidsd_slice text, const char *word)
{
    return text.length && memmem(text.data, text.length, word, strlen(word));
}

static const char *script_type(struct nidsd_slice text)
{
    struct nidsd_slice line = nidsd_slice_split(&text, '\n');
    if (contains(line, "python"))
        return "text/x-python";
    if (contains(line, "perl"))
        return "text/x-perl";
    return contains(line, "sh") ? "text/x-shellscript" : "text/plain";
}

static bool is_json(struct nidsd_slice text)
{
    struct nidsd_slice inside = nidsd_slice_trim(nidsd_slice_after(text, 1));
    if (nidsd_slice_starts(text, "["))
        return nidsd_slice_starts(inside, "{") || nidsd_slice_starts(inside, "\"");
    return nidsd_slice_starts(text, "{") && nidsd_slice_starts(inside, "\"");
}

static const char *text_type(struct nidsd_slice text)
{
    if (nidsd_slice_starts(text, "\xef\xbb\xbf"))
        text = nidsd_slice_after(text, 3);
    if (nidsd_slice_starts(text, "#!"))
        return script_type(text);
    text = nidsd_slice_trim(text);
    for (size_t i = 0; i < NIDSD_COUNT_OF(text_marks); i++) {
        const struct mark *mark = &text_marks[i];
        if (nidsd_slice_equal_nocase(nidsd_slice_first(text, mark->length),
                                     nidsd_slice_of(mark->bytes, mark->length)))
            return mark->type;
    }
    return is_json(text) ? "text/json" : "text/plain";
}

const char *nidsd_mime_type(struct nidsd_slice head)
{
    head = nidsd_slice_first(head, NIDSD_MIME_TYPE_BYTES);
    for (size_t i = 0; i < NIDSD_COUNT_OF(binary_marks); i++) {
        if (has_mark(head, &binary_marks[i]))
            return binary_marks[i].type;
    }
    return head.length && is_text(head) ? text_type(head) : NULL;
}
