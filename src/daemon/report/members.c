#include "daemon/report/members.h"

#include "base/text.h"
#include "datasets/json_reading.h"

enum {
    /* A value of two bytes can take over 200 in memory. */
    MOST_VALUES = 1000000
};

static bool has_too_many_values(struct nidsd_slice text)
{
    if (text.length <= MOST_VALUES)
        return false;
    size_t marks = 0;
    for (size_t i = 0; i < text.length; i++)
        marks += text.data[i] == ',' || text.data[i] == '{' || text.data[i] == '[';
    return marks > MOST_VALUES;
}

json_t *nidsd_members_parse(struct nidsd_slice text, bool *out_of_memory)
{
    if (has_too_many_values(text))
        return NULL;
    /* Numbers become doubles, because jansson refuses a record with an integer above 2^63. */
    json_error_t error;
    json_t *value = nidsd_json_read(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    *out_of_memory |= !value && json_error_code(&error) == json_error_out_of_memory;
    return value;
}

json_t *nidsd_member(json_t *value, const char *path)
{
    struct nidsd_slice rest = nidsd_slice_text(path);
    while (rest.length && value) {
        struct nidsd_slice key = nidsd_slice_split(&rest, '.');
        if (json_is_array(value))
            value = json_array_get(value, 0);
        value = json_object_getn(value, nidsd_slice_chars(key), key.length);
    }
    return value;
}

struct nidsd_slice nidsd_member_text(json_t *value, const char *path)
{
    json_t *member = nidsd_member(value, path);
    return nidsd_slice_of(json_string_value(member), json_string_length(member));
}

uint64_t nidsd_member_count(json_t *value, const char *path)
{
    double number = json_number_value(nidsd_member(value, path));
    return number >= 0 && number <= 0x1p56 ? (uint64_t)number : 0;
}

void nidsd_member_copy(char *out, size_t size, struct nidsd_slice text)
{
    static const char ellipsis[] = "\u2026";
    const size_t longest_piece = strlen("\\xNN");
    nidsd_text_printable(out, size, text);
    if (strlen(out) + longest_piece < size)
        return;
    nidsd_text_printable(out, size - longest_piece, text);
    memcpy(out + strlen(out), ellipsis, sizeof(ellipsis));
}
