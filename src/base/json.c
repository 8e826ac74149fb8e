#include "base/json.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/hex.h"
#include "base/text.h"

enum {
    LONGEST_ESCAPE = 6
};

bool nidsd_json_grow(struct nidsd_json *json, size_t extra)
{
    size_t capacity = nidsd_max(2 * (json->length + extra), 4096);
    char *data = json->failed ? NULL : realloc(json->data, capacity);
    if (!data) {
        json->failed = true;
        return false;
    }
    json->data = data;
    json->capacity = capacity;
    nidsd_spare_hide(data, json->length, capacity - json->length);
    return true;
}

void nidsd_json_release(struct nidsd_json *json)
{
    free(json->data);
    *json = (struct nidsd_json){ 0 };
}

static bool is_utf8(struct nidsd_slice text)
{
    while (text.length) {
        size_t length = nidsd_text_utf8_length(text);
        if (length == 0)
            return false;
        text = nidsd_slice_after(text, length);
    }
    return true;
}

static bool is_plain(uint8_t byte)
{
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
}

/* The same for eight at once. A borrow or a carry reaches a byte only from one that fails. */
static bool are_plain(uint64_t bytes)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t controls = (bytes - 0x20 * each) | (bytes + each) | bytes;
    uint64_t quotes = ((bytes ^ '"' * each) - each) | ((bytes ^ '\\' * each) - each);
    return !((controls | quotes) & 0x80 * each);
}

static char *put_hex(char *out, const char *prefix, uint8_t byte)
{
    out = stpcpy(out, prefix);
    return out + nidsd_hex_encode(out, nidsd_slice_of(&byte, 1), NIDSD_HEX_PLAIN);
}

static char *put_escape(char *out, uint8_t byte)
{
    static const char special[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    const char *found = byte ? strchr(special, byte) : NULL;
    if (!found)
        return put_hex(out, byte < 0x80 ? "\\u00" : "\\\\x", byte);
    *out++ = '\\';
    *out++ = letters[found - special];
    return out;
}

/* Makes room for a string and opens it. NULL if there is none. */
static char *open_string(struct nidsd_json *json, size_t longest)
{
    if (!nidsd_json_reserve(json, longest + 3))
        return NULL;
    json->data[json->length] = '"';
    return json->data + json->length + 1;
}

static void close_string(struct nidsd_json *json, char *out)
{
    *out++ = '"';
    *out++ = ',';
    json->length = out - json->data;
}

void nidsd_json_bytes_value(struct nidsd_json *json, struct nidsd_slice bytes)
{
    char *out = open_string(json, LONGEST_ESCAPE * bytes.length);
    if (!out)
        return;
    size_t at = 0;
    for (uint64_t word; at + sizeof(word) <= bytes.length; at += sizeof(word)) {
        memcpy(&word, bytes.data + at, sizeof(word));
        if (!are_plain(word))
            break;
        out = mempcpy(out, &word, sizeof(word));
    }
    while (at < bytes.length && is_plain(bytes.data[at]))
        *out++ = (char)bytes.data[at++];
    bool keep_high = at < bytes.length && is_utf8(nidsd_slice_after(bytes, at));
    for (; at < bytes.length; at++) {
        uint8_t byte = bytes.data[at];
        if (keep_high && byte == 0xc2 && bytes.data[at + 1] < 0xa0) /* terminals obey these too */
            out = put_hex(out, "\\u00", bytes.data[++at]);
        else if (is_plain(byte) || (byte >= 0x80 && keep_high))
            *out++ = (char)byte;
        else
            out = put_escape(out, byte);
    }
    close_string(json, out);
}

void nidsd_json_escaped_key(struct nidsd_json *json, struct nidsd_slice key)
{
    nidsd_json_bytes_value(json, key);
    nidsd_json_drop_comma(json);
    nidsd_json_raw(json, ":", 1);
}

void nidsd_json_number_value(struct nidsd_json *json, uint64_t number)
{
    if (!nidsd_json_reserve(json, NIDSD_DECIMAL_SIZE + 1))
        return;
    char *end = nidsd_text_decimal(json->data + json->length, number);
    *end++ = ',';
    json->length = end - json->data;
}

void nidsd_json_base64(struct nidsd_json *json, const char *key, struct nidsd_slice bytes)
{
    nidsd_json_key(json, key);
    char *out = open_string(json, nidsd_base64_encoded_length(bytes.length));
    if (out)
        close_string(json, out + nidsd_base64_encode(out, bytes));
}

void nidsd_json_printable(struct nidsd_json *json, const char *key, struct nidsd_slice bytes)
{
    nidsd_json_key(json, key);
    char *out = open_string(json, 2 * bytes.length);
    if (!out)
        return;
    for (size_t at = 0; at < bytes.length; at++) {
        uint8_t byte = bytes.data[at];
        if (is_plain(byte))
            *out++ = (char)byte;
        else if (byte == '"' || byte == '\\' || byte == '\r' || byte == '\n')
            out = put_escape(out, byte);
        else
            *out++ = '.';
    }
    close_string(json, out);
}
