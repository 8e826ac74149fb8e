/* An IP address in network order. IPv4 is held as ::ffff:a.b.c.d, so one code path serves both. */
#pragma once

#include "base/slice.h"

struct nidsd_address {
    union {
        uint8_t bytes[16];
        uint64_t words[2];
    };
};

enum {
    NIDSD_ADDRESS_TEXT_SIZE = 40
};

static inline struct nidsd_address nidsd_address_v4(const uint8_t bytes[4])
{
    struct nidsd_address address = { .bytes = { [10] = 0xff, [11] = 0xff } };
    memcpy(address.bytes + 12, bytes, 4);
    return address;
}

static inline struct nidsd_address nidsd_address_v6(const uint8_t bytes[16])
{
    struct nidsd_address address;
    memcpy(address.bytes, bytes, 16);
    return address;
}

static inline bool nidsd_address_equal(const struct nidsd_address *a, const struct nidsd_address *b)
{
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1])) == 0;
}

/* For comparing by order. */
static inline __uint128_t nidsd_address_number(const struct nidsd_address *address)
{
    return (__uint128_t)__builtin_bswap64(address->words[0]) << 64 |
           __builtin_bswap64(address->words[1]);
}

/* As Suricata's logs have it: IPv6 in full, with no "::". Ends with NUL; returns the length. */
size_t nidsd_address_text(char out[NIDSD_ADDRESS_TEXT_SIZE], const struct nidsd_address *address,
                          unsigned ip_version);
/* Returns the IP version, or 0 if the text is no address. */
unsigned nidsd_address_parse(struct nidsd_slice text, struct nidsd_address *address);
