#include "base/address.h"

#include <arpa/inet.h>

#include "base/hex.h"

static char *put_ipv4(char *out, const uint8_t *bytes)
{
    for (size_t i = 0; i < 4; i++) {
        unsigned byte = bytes[i];
        if (byte >= 100)
            *out++ = (char)('0' + byte / 100);
        if (byte >= 10)
            *out++ = (char)('0' + byte / 10 % 10);
        *out++ = (char)('0' + byte % 10);
        *out++ = '.';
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
