/*
 * Appends JSON to a growing buffer. All zeros is an empty writer.
 *
 * A key is trusted text that needs no escaping, or NULL inside an array and for a whole record.
 * Values are hostile. Each is written with a comma after it, which closing takes back. When memory
 * runs out, "failed" is set and writes do nothing.
 */
#pragma once

#include "base/sanitizer.h"
#include "base/slice.h"

struct nidsd_json {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

bool nidsd_json_grow(struct nidsd_json *json, size_t extra);
void nidsd_json_release(struct nidsd_json *json);

static inline bool nidsd_json_reserve(struct nidsd_json *json, size_t extra)
{
    if (extra >= json->capacity - json->length && !nidsd_json_grow(json, extra))
        return false;
    nidsd_spare_expose(json->data, json->length, extra);
    return true;
}

/* Text that is JSON already, such as members rendered ahead, with their last comma. */
static inline void nidsd_json_raw(struct nidsd_json *json, const void *text, size_t length)
{
    if (length == 0 || !nidsd_json_reserve(json, length))
        return;
    memcpy(json->data + json->length, text, length);
    json->length += length;
}

static inline void nidsd_json_key(struct nidsd_json *json, const char *key)
{
    if (!key)
        return;
    size_t length = strlen(key);
    if (!nidsd_json_reserve(json, length + 3))
        return;
    char *out = json->data + json->length;
    out[0] = '"';
    memcpy(out + 1, key, length); /* NOLINT(bugprone-not-null-terminated-result) */
    out[length + 1] = '"';
    out[length + 2] = ':';
    json->length += length + 3;
}

/* For a key that is hostile too. Follow it with a value whose key is NULL. */
void nidsd_json_escaped_key(struct nidsd_json *json, struct nidsd_slice key);

void nidsd_json_bytes_value(struct nidsd_json *json, struct nidsd_slice bytes);
void nidsd_json_number_value(struct nidsd_json *json, uint64_t number);

static inline void nidsd_json_object(struct nidsd_json *json, const char *key)
{
    nidsd_json_key(json, key);
    nidsd_json_raw(json, "{", 1);
}

static inline void nidsd_json_array(struct nidsd_json *json, const char *key)
{
    nidsd_json_key(json, key);
    nidsd_json_raw(json, "[", 1);
}

static inline void nidsd_json_drop_comma(struct nidsd_json *json)
{
    if (json->length && json->data[json->length - 1] == ',')
        json->length--;
}

static inline void nidsd_json_end_object(struct nidsd_json *json)
{
    nidsd_json_drop_comma(json);
    nidsd_json_raw(json, "},", 2);
}

static inline void nidsd_json_end_array(struct nidsd_json *json)
{
    nidsd_json_drop_comma(json);
    nidsd_json_raw(json, "],", 2);
}

/* Closes the outermost object and its line. */
static inline void nidsd_json_end_record(struct nidsd_json *json)
{
    nidsd_json_drop_comma(json);
    nidsd_json_raw(json, "}\n", 2);
}

/* A string. If the bytes are not UTF-8, each high one reads as the four characters \xNN. */
static inline void nidsd_json_bytes(struct nidsd_json *json, const char *key,
                                    struct nidsd_slice bytes)
{
    nidsd_json_key(json, key);
    nidsd_json_bytes_value(json, bytes);
}

static inline void nidsd_json_text(struct nidsd_json *json, const char *key, const char *text)
{
    nidsd_json_bytes(json, key, nidsd_slice_text(text));
}

static inline void nidsd_json_number(struct nidsd_json *json, const char *key, uint64_t number)
{
    nidsd_json_key(json, key);
    nidsd_json_number_value(json, number);
}

static inline void nidsd_json_bool(struct nidsd_json *json, const char *key, bool value)
{
    nidsd_json_key(json, key);
    nidsd_json_raw(json, value ? "true," : "false,", value ? 5 : 6);
}

void nidsd_json_base64(struct nidsd_json *json, const char *key, struct nidsd_slice bytes);
/* A string in which every byte but printable ASCII, CR and LF is a dot. */
void nidsd_json_printable(struct nidsd_json *json, const char *key, struct nidsd_slice bytes);
