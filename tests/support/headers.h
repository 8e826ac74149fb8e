/* Writes the headers of IP, TCP and UDP with right checksums. Each returns where it ended. */
#pragma once

#include "base/slice.h"

enum {
    HEADER_ROOM = 60, /* is enough for any one of them */
    MORE_FRAGMENTS = 0x2000,
};

struct path {
    bool ipv6;
    uint8_t addresses[2][16]; /* the source's and the destination's */
    uint16_t ports[2];
};

struct ip_header {
    uint8_t protocol;
    uint8_t ttl;
    uint16_t id;
    uint16_t fragment; /* IPv4's flags and offset; for IPv6, any but 0 makes a fragment header */
};

struct tcp_header {
    uint8_t flags;
    uint32_t seq;
    uint32_t ack;
    uint16_t window;
    uint16_t urgent;
    struct nidsd_slice options; /* a multiple of four bytes */
};

struct path path_back(struct path path);

uint8_t *put_big_endian(uint8_t *out, uint32_t value, size_t width);
uint8_t *put_bytes(uint8_t *out, struct nidsd_slice bytes);

/* The caller puts the payload after the header. */
uint8_t *put_ip_header(uint8_t *out, const struct path *path, struct ip_header header,
                       size_t payload_length);
uint8_t *put_tcp_header(uint8_t *out, const struct path *path, struct tcp_header header,
                        struct nidsd_slice payload);
uint8_t *put_udp_header(uint8_t *out, const struct path *path, struct nidsd_slice payload);
