#include "base/address.h"

#include <arpa/inet.h>
#include <endian.h>

#include "base/hex.h"

/* Without a branch on a number's length, which cannot be predicted. */
static char *put_ipv4(char *out, const uint8_t *bytes)
{
    for (size_t i = 0; i < 4; i++) {
        unsigned byte = bytes[i];
        unsigned tens = byte * 205 >> 11;
        unsigned hundreds = byte * 41 >> 12;
        uint32_t digits = hundreds | (tens - 10 * hundreds) << 8 | (byte - 10 * tens) << 16;
        unsigned zeros = __builtin_ctz(digits | 1 << 16) / 8;
        uint32_t text = htole32((digits | '.' << 24 | 0x303030) >> 8 * zeros);
        memcpy(out, &text, sizeof(text));
        out += sizeof(text) - zeros;
    }
    return out;
}

static char *put_ipv6(char *out, const uint8_t *bytes)
{
    for (size_t i = 0; i < 16; i += 2) {
        out += nidsd_hex_encode(out, nidsd_slice_of(bytes + i, 2), NIDSD_HEX_PLAIN);
        *out++ = ':';
    }
    return out;
}

size_t nidsd_address_text(char out[NIDSD_ADDRESS_TEXT_SIZE], const struct nidsd_address *address,
                          unsigned ip_version)
{
    char *end =
        ip_version == 4 ? put_ipv4(out, address->bytes + 12) : put_ipv6(out, address->bytes);
    *--end = '\0';
    return end - out;
}

unsigned nidsd_address_parse(struct nidsd_slice text, struct nidsd_address *address)
{
    char copy[INET6_ADDRSTRLEN] = { 0 };
    if (text.length == 0 || text.length >= sizeof(copy) || nidsd_slice_find(text, 0) < text.length)
        return 0;
    memcpy(copy, text.data, text.length);
    uint8_t v4[4];
    if (inet_pton(AF_INET, copy, v4) == 1) {
        *address = nidsd_address_v4(v4);
        return 4;
    }
    return inet_pton(AF_INET6, copy, address->bytes) == 1 ? 6 : 0;
}
