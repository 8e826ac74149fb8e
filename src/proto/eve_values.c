#include "proto/eve_values.h"

#include "base/address.h"
#include "base/text.h"

void nidsd_json_code(struct nidsd_json *json, const char *key, const char *name, uint64_t number)
{
    char digits[NIDSD_DECIMAL_SIZE];
    if (name)
        nidsd_json_text(json, key, name);
    else
        nidsd_json_bytes(json, key,
                         nidsd_slice_of(digits, nidsd_text_decimal(digits, number) - digits));
}

void nidsd_json_hex(struct nidsd_json *json, const char *key, struct nidsd_slice bytes,
                    enum nidsd_hex_style style)
{
    nidsd_json_key(json, key);
    nidsd_json_raw(json, "\"", 1);
    if (nidsd_json_reserve(json, nidsd_hex_room(bytes.length)))
        json->length += nidsd_hex_encode(json->data + json->length, bytes, style);
    nidsd_json_raw(json, "\",", 2);
}

void nidsd_json_address(struct nidsd_json *json, const char *key, struct nidsd_slice bytes)
{
    char text[NIDSD_ADDRESS_TEXT_SIZE];
    size_t length = 0;
    struct nidsd_address address;
    if (bytes.length == 4) {
        address = nidsd_address_v4(bytes.data);
        length = nidsd_address_text(text, &address, 4);
    } else if (bytes.length == sizeof(address.bytes)) {
        address = nidsd_address_v6(bytes.data);
        length = nidsd_address_text(text, &address, 6);
    }
    nidsd_json_bytes(json, key, nidsd_slice_of(text, length));
}

/* As it is, if there is no memory. */
static struct nidsd_slice as_utf8(struct nidsd_arena *scratch, struct nidsd_slice text)
{
    struct nidsd_slice replacement = nidsd_slice_text("\xef\xbf\xbd");
    size_t ascii = 0;
    while (ascii < text.length && text.data[ascii] < 0x80)
        ascii++;
    if (ascii == text.length)
        return text;
    uint8_t *copy = nidsd_arena_take(scratch, replacement.length * text.length);
    if (!copy)
        return text;
    uint8_t *end = copy;
    while (text.length) {
        size_t valid = nidsd_text_utf8_length(text);
        struct nidsd_slice character = valid ? nidsd_slice_first(text, valid) : replacement;
        end = mempcpy(end, character.data, character.length);
        text = nidsd_slice_after(text, nidsd_max(valid, 1));
    }
    return nidsd_slice_of(copy, end - copy);
}

void nidsd_json_utf8(struct nidsd_parser *parser, struct nidsd_json *json, const char *key,
                     struct nidsd_slice text)
{
    nidsd_json_bytes(json, key, as_utf8(parser->scratch, text));
}

void nidsd_json_progress(const struct nidsd_parser *parser, struct nidsd_json *json,
                         const struct nidsd_tx *tx)
{
    for (size_t side = 0; side < 2; side++) {
        struct nidsd_slice names = nidsd_slice_text(parser->protocol->stage_names[side]);
        struct nidsd_slice name = nidsd_slice_split(&names, '|');
        for (unsigned stage = 0; stage < tx->stage[side] && names.length; stage++)
            name = nidsd_slice_split(&names, '|');
        nidsd_json_bytes(json, side == NIDSD_TO_SERVER ? "ts_progress" : "tc_progress", name);
    }
}
