#include "base/address.h"

#include <arpa/inet.h>

static char *put_decimal(char *out, unsigned byte)
{
    if (byte >= 100)
        *out++ = (char)('0' + byte / 100);
    if (byte >= 10)
        *out++ = (char)('0' + byte / 10 % 10);
    *out++ = (char)('0' + byte % 10);
    return out;
}

size_t nidsd_address_text(char out[NIDSD_ADDRESS_TEXT_SIZE], const struct nidsd_address *address,
                          unsigned ip_version)
{
    static const char hex[] = "0123456789abcdef";
    char *end = out;
    if (ip_version == 4) {
        for (size_t i = 12; i < 16; i++) {
            end = put_decimal(end, address->bytes[i]);
            *end++ = '.';
        }
    } else {
        for (size_t i = 0; i < 16; i++) {
            *end++ = hex[address->bytes[i] >> 4];
            *end++ = hex[address->bytes[i] & 15];
            if (i % 2)
                *end++ = ':';
        }
    }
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
