/* IPv4 and IPv6 packets, and their fragments. */
#pragma once

#include "tests/properties/traffic/text.h"
#include "tests/support/headers.h"

struct tcp_fields {
    uint8_t flags;
    uint32_t seq;
    uint32_t ack;
    uint16_t window;
    struct text options;
};

/* A fragment is a range of the payload. For a whole packet, the range covers all of it. */
struct ip_fields {
    uint8_t protocol;
    uint16_t id;
    size_t offset;
    size_t length;
    bool wrong_checksum; /* of IPv4's header */
};

struct text tcp_segment(const struct path *path, struct tcp_fields fields, struct text payload);
struct text udp_datagram(const struct path *path, struct text payload);
struct text ip_packet(const struct path *path, struct ip_fields fields, struct text payload);
struct text ethernet_frame(struct text packet);
