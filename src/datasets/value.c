#include "datasets/value.h"

#include "base/base64.h"
#include "base/digest.h"
#include "base/hex.h"

enum {
    IPV4_SIZE = 4,
    IPV6_SIZE = 16
};

static const struct {
    const char *name;
    const char *form;
    size_t size; /* 0 if it varies */
} types[] = {
    [NIDSD_TYPE_NONE] = { "", "", 0 },
    [NIDSD_TYPE_STRING] = { "string", "a string of up to 64 KiB in base64", 0 },
    [NIDSD_TYPE_MD5] = { "md5", "an MD5 digest in hexadecimal", NIDSD_MD5_SIZE },
    [NIDSD_TYPE_SHA256] = { "sha256", "a SHA-256 digest in hexadecimal", NIDSD_SHA256_SIZE },
    [NIDSD_TYPE_IPV4] = { "ipv4", "an IPv4 address", IPV4_SIZE },
    [NIDSD_TYPE_IP] = { "ip", "an IP address", 0 },
    [NIDSD_TYPE_SHA1] = { "sha1", "a SHA-1 digest in hexadecimal", NIDSD_SHA1_SIZE },
};

enum nidsd_value_type nidsd_value_type_named(struct nidsd_slice name)
{
    for (enum nidsd_value_type type = NIDSD_TYPE_STRING; type <= NIDSD_TYPE_IP; type++) {
        if (nidsd_slice_is_nocase(name, types[type].name))
            return type;
    }
    return nidsd_slice_is_nocase(name, "ipv6") ? NIDSD_TYPE_IP : NIDSD_TYPE_NONE;
}

const char *nidsd_value_type_name(enum nidsd_value_type type)
{
    return types[type].name;
}

const char *nidsd_value_type_form(enum nidsd_value_type type)
{
    return types[type].form;
}

bool nidsd_value_normalise(enum nidsd_value_type type, struct nidsd_slice *bytes)
{
    static const uint8_t mapped[IPV6_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };
    if (type == NIDSD_TYPE_STRING)
        return bytes->length && bytes->length <= NIDSD_MAX_VALUE;
    if (type != NIDSD_TYPE_IP)
        return bytes->length == types[type].size;
    if (bytes->length == IPV6_SIZE && memcmp(bytes->data, mapped, sizeof(mapped)) == 0)
        *bytes = nidsd_slice_after(*bytes, sizeof(mapped));
    return bytes->length == IPV4_SIZE || bytes->length == IPV6_SIZE;
}

/* These two return the value's length, or 0. */

static size_t parse_hex(struct nidsd_slice text, uint8_t *out)
{
    for (size_t i = 0; i + 1 < text.length; i += 2) {
        int high = nidsd_hex_value(text.data[i]);
        int low = nidsd_hex_value(text.data[i + 1]);
        if (high < 0 || low < 0)
            return 0;
        out[i / 2] = (uint8_t)(high << 4 | low);
    }
    return text.length % 2 ? 0 : text.length / 2;
}

static size_t parse_address(struct nidsd_slice text, uint8_t *out)
{
    struct nidsd_address address;
    unsigned version = nidsd_address_parse(text, &address);
    if (!version)
        return 0;
    size_t size = version == 4 ? IPV4_SIZE : IPV6_SIZE;
    memcpy(out, address.bytes + IPV6_SIZE - size, size);
    return size;
}

bool nidsd_value_parse(enum nidsd_value_type type, struct nidsd_slice text, uint8_t *room,
                       struct nidsd_slice *value)
{
    if (text.length > NIDSD_MAX_VALUE_TEXT)
        return false;
    value->data = room;
    if (type == NIDSD_TYPE_STRING)
        value->length = nidsd_base64_decode(room, text, NIDSD_BASE64_STRICT);
    else if (type == NIDSD_TYPE_IPV4 || type == NIDSD_TYPE_IP)
        value->length = parse_address(text, room);
    else
        value->length = parse_hex(text, room);
    return nidsd_value_normalise(type, value);
}

size_t nidsd_value_text(enum nidsd_value_type type, struct nidsd_slice value, char *out)
{
    if (type == NIDSD_TYPE_STRING)
        return nidsd_base64_encode(out, value);
    if (type != NIDSD_TYPE_IPV4 && type != NIDSD_TYPE_IP)
        return nidsd_hex_encode(out, value, NIDSD_HEX_PLAIN);
    bool is_v4 = value.length == IPV4_SIZE;
    struct nidsd_address address =
        is_v4 ? nidsd_address_v4(value.data) : nidsd_address_v6(value.data);
    return nidsd_address_text(out, &address, is_v4 ? 4 : 6);
}
