/* Builds packets from the inside out, and decodes them. */
#pragma once

#include "decode/decode.h"
#include "decode/events.h"
#include "tests/support/test.h"

enum {
    RIG_SOURCE_PORT = 1111,
    RIG_LEVELS = 20,
};

struct wire {
    uint8_t bytes[2048];
    size_t length;
};

struct wire wire_text(const char *text);
/* Spaces between the digits are ignored. */
struct wire wire_hex(const char *hex);
struct wire wire_after(const char *hex, struct wire inner);
struct wire wire_patch(struct wire wire, size_t at, const char *hex);
struct wire wire_cut(struct wire wire, size_t length);
/* Exchanges two runs of bytes that follow each other, such as a pair of addresses. */
struct wire wire_swap(struct wire wire, size_t at, size_t size);

/* From 10.0.0.1 to 10.0.0.2, or from 2001:db8::1 to 2001:db8::2. Checksums are left at zero. */
struct wire wire_ethernet(uint16_t type, struct wire inner);
struct wire wire_ipv4(uint8_t protocol, struct wire inner);
struct wire wire_ipv4_options(const char *options, uint8_t protocol, struct wire inner);
struct wire wire_ipv6(uint8_t protocol, struct wire inner);
struct wire wire_tcp(const char *options, struct wire inner);
struct wire wire_udp(uint16_t port, struct wire inner);
/* An Ethernet frame around the IP packet. */
struct wire wire_frame4(uint8_t protocol, struct wire inner);
struct wire wire_frame6(uint8_t protocol, struct wire inner);
/* An IP packet with "hello" in a UDP datagram. */
struct wire wire_hello4(void);
struct wire wire_hello6(void);

struct rig {
    struct nidsd_settings *settings;
    struct nidsd_decoder decoder;
    uint64_t counters[NIDSD_COUNTER_COUNT];
    struct nidsd_frame frame; /* its bytes are a block of their own, so overruns are seen */
    struct nidsd_packet levels[RIG_LEVELS];
};

/* For cmocka. The state is a struct rig. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)

void rig_set(struct rig *rig, const char *key, const char *value);
/* Each returns the innermost packet. The first keeps only "captured" bytes, as a snap length does.
 */
struct nidsd_packet *rig_decode_as(struct rig *rig, uint16_t link_type, struct wire wire,
                                   size_t captured);
struct nidsd_packet *rig_decode(struct rig *rig, struct wire wire);
uint32_t rig_hash(struct rig *rig, struct wire wire);

/* The names of the packet's events, with spaces between them. */
void assert_events(const struct nidsd_packet *packet, const char *names);
void assert_payload(const struct nidsd_packet *packet, const char *text);
