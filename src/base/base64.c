#include "base/base64.h"

size_t nidsd_base64_encode(char *out, struct nidsd_slice bytes)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t written = 0;
    for (size_t at = 0; at < bytes.length; at += 3) {
        size_t count = nidsd_min(bytes.length - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            out[written++] = (char)(i <= count ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
    return written;
}

static int sextet_of(uint8_t byte)
{
    if (byte >= 'A' && byte <= 'Z')
        return byte - 'A';
    if (byte >= 'a' && byte <= 'z')
        return byte - 'a' + 26;
    if (nidsd_is_digit(byte))
        return byte - '0' + 52;
    if (byte == '+')
        return 62;
    return byte == '/' ? 63 : -1;
}

static bool is_well_formed(struct nidsd_slice text)
{
    if (text.length % 4)
        return false;
    for (int i = 0; i < 2 && text.length && text.data[text.length - 1] == '='; i++)
        text.length--;
    for (size_t i = 0; i < text.length; i++) {
        if (sextet_of(text.data[i]) < 0)
            return false;
    }
    return true;
}

size_t nidsd_base64_decode(uint8_t *out, struct nidsd_slice text, enum nidsd_base64_mode mode)
{
    if (mode == NIDSD_BASE64_STRICT && !is_well_formed(text))
        return 0;
    size_t written = 0;
    uint32_t group = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < text.length; i++) {
        int sextet = sextet_of(text.data[i]);
        /* Padding cannot follow the first character of a group. */
        if (text.data[i] == '=' && bits != 6) {
            bits = 0;
        } else if (sextet >= 0) {
            group = group << 6 | (uint32_t)sextet;
            bits += 6;
        } else if (mode != NIDSD_BASE64_RFC2045) {
            break;
        }
        if (bits >= 8) {
            bits -= 8;
            out[written++] = (uint8_t)(group >> bits);
        }
    }
    return written;
}
