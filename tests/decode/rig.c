#include "tests/decode/rig.h"

#include <stdio.h>
#include <stdlib.h>

static void append(struct wire *wire, const void *bytes, size_t length)
{
    assert_true(length <= sizeof(wire->bytes) - wire->length);
    memcpy(wire->bytes + wire->length, bytes, length);
    wire->length += length;
}

static void put_be16(struct wire *wire, size_t at, size_t value)
{
    wire->bytes[at] = (uint8_t)(value >> 8);
    wire->bytes[at + 1] = (uint8_t)value;
}

struct wire wire_text(const char *text)
{
    struct wire wire = { 0 };
    append(&wire, text, strlen(text));
    return wire;
}

struct wire wire_hex(const char *hex)
{
    struct wire wire = { 0 };
    for (; *hex; hex++) {
        if (*hex == ' ')
            continue;
        int high = nidsd_hex_value(*hex++);
        int low = nidsd_hex_value(*hex);
        assert_true(high >= 0 && low >= 0);
        uint8_t byte = high * 16 + low;
        append(&wire, &byte, 1);
    }
    return wire;
}

struct wire wire_after(const char *hex, struct wire inner)
{
    struct wire wire = wire_hex(hex);
    append(&wire, inner.bytes, inner.length);
    return wire;
}

struct wire wire_patch(struct wire wire, size_t at, const char *hex)
{
    struct wire patch = wire_hex(hex);
    assert_true(at + patch.length <= wire.length);
    memcpy(wire.bytes + at, patch.bytes, patch.length);
    return wire;
}

struct wire wire_cut(struct wire wire, size_t length)
{
    assert_true(length <= wire.length);
    wire.length = length;
    return wire;
}

struct wire wire_swap(struct wire wire, size_t at, size_t size)
{
    struct wire swapped = wire;
    memcpy(swapped.bytes + at, wire.bytes + at + size, size);
    memcpy(swapped.bytes + at + size, wire.bytes + at, size);
    return swapped;
}

struct wire wire_ethernet(uint16_t type, struct wire inner)
{
    struct wire wire = wire_after("020000000002 020000000001 0000", inner);
    put_be16(&wire, 12, type);
    return wire;
}

struct wire wire_ipv4_options(const char *options, uint8_t protocol, struct wire inner)
{
    struct wire wire =
        wire_after("4500 0000 1234 0000 4000 0000 0a000001 0a000002", wire_after(options, inner));
    wire.bytes[0] += wire_hex(options).length / 4;
    put_be16(&wire, 2, wire.length);
    wire.bytes[9] = protocol;
    return wire;
}

struct wire wire_ipv4(uint8_t protocol, struct wire inner)
{
    return wire_ipv4_options("", protocol, inner);
}

struct wire wire_ipv6(uint8_t protocol, struct wire inner)
{
    struct wire wire = wire_after("60000000 0000 00 40 20010db8000000000000000000000001"
                                  "20010db8000000000000000000000002",
                                  inner);
    put_be16(&wire, 4, inner.length);
    wire.bytes[6] = protocol;
    return wire;
}

struct wire wire_tcp(const char *options, struct wire inner)
{
    struct wire wire =
        wire_after("0457 0050 01020304 05060708 50 18 2000 0000 0007", wire_after(options, inner));
    wire.bytes[12] += wire_hex(options).length / 4 << 4;
    return wire;
}

struct wire wire_udp(uint16_t port, struct wire inner)
{
    struct wire wire = wire_after("0457 0000 0000 0000", inner);
    put_be16(&wire, 2, port);
    put_be16(&wire, 4, wire.length);
    return wire;
}

struct wire wire_frame4(uint8_t protocol, struct wire inner)
{
    return wire_ethernet(0x0800, wire_ipv4(protocol, inner));
}

struct wire wire_frame6(uint8_t protocol, struct wire inner)
{
    return wire_ethernet(0x86dd, wire_ipv6(protocol, inner));
}

struct wire wire_hello4(void)
{
    return wire_ipv4(IPPROTO_UDP, wire_udp(53, wire_text("hello")));
}

struct wire wire_hello6(void)
{
    return wire_ipv6(IPPROTO_UDP, wire_udp(53, wire_text("hello")));
}

int rig_setup(void **state)
{
    struct nidsd_error err;
    struct rig *rig = calloc(1, sizeof(*rig));
    if (!rig)
        return -1;
    *state = rig;
    rig->settings = nidsd_settings_new();
    return rig->settings && nidsd_decoder_init(&rig->decoder, rig->settings, &err) ? 0 : -1;
}

int rig_teardown(void **state)
{
    struct rig *rig = *state;
    nidsd_settings_free(rig->settings);
    free((void *)rig->frame.data);
    free(rig);
    return 0;
}

void rig_set(struct rig *rig, const char *key, const char *value)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig->settings, key, value, &err));
    assert_true(nidsd_decoder_init(&rig->decoder, rig->settings, &err));
}

struct nidsd_packet *rig_decode_as(struct rig *rig, uint16_t link_type, struct wire wire,
                                   size_t captured)
{
    captured = nidsd_min(captured, wire.length);
    free((void *)rig->frame.data);
    uint8_t *data = malloc(nidsd_max(captured, 1));
    if (!data)
        abort();
    rig->frame.data = memcpy(data, wire.bytes, captured);
    rig->frame.captured = captured;
    rig->frame.length = wire.length;
    rig->frame.link_type = link_type;

    /* The decoder must not count on a cleared packet. */
    memset(rig->levels, 0xa5, sizeof(rig->levels));
    struct nidsd_packet *packet = rig->levels;
    nidsd_decode_frame(&rig->decoder, &rig->frame, packet, rig->counters);
    while (nidsd_decode_tunnel(&rig->decoder, packet, packet + 1, rig->counters)) {
        packet++;
        assert_true(packet + 1 < rig->levels + RIG_LEVELS);
    }
    return packet;
}

struct nidsd_packet *rig_decode(struct rig *rig, struct wire wire)
{
    return rig_decode_as(rig, NIDSD_LINK_ETHERNET, wire, wire.length);
}

uint32_t rig_hash(struct rig *rig, struct wire wire)
{
    rig_decode(rig, wire);
    return nidsd_decode_dispatch_hash(&rig->decoder, &rig->frame);
}

void assert_events(const struct nidsd_packet *packet, const char *names)
{
    char found[512] = "";
    size_t length = 0;
    for (size_t i = 0; i < packet->event_count; i++)
        length += snprintf(found + length, sizeof(found) - length, "%s%s", i ? " " : "",
                           nidsd_decode_event_name(packet->events[i]));
    assert_string_equal(found, names);
}

void assert_payload(const struct nidsd_packet *packet, const char *text)
{
    char found[sizeof(struct wire)];
    snprintf(found, sizeof(found), "%.*s", (int)packet->payload.length,
             nidsd_slice_chars(packet->payload));
    assert_string_equal(found, text);
    assert_int_equal(packet->payload.length, strlen(text));
}
