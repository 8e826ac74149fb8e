#include "tests/properties/traffic/packets.h"

enum {
    TTL = 64,
    IPV4_CHECKSUM = 10,
};

static struct text joined(const uint8_t *header, const uint8_t *end, struct text payload)
{
    struct text text = text_of(nidsd_slice_of(header, end - header));
    add(&text, payload);
    return text;
}

struct text tcp_segment(const struct path *path, struct tcp_fields fields, struct text payload)
{
    uint8_t bytes[HEADER_ROOM];
    struct tcp_header header = { fields.flags, fields.seq, fields.ack, fields.window,
                                 .options = slice_of(fields.options) };
    return joined(bytes, put_tcp_header(bytes, path, header, slice_of(payload)), payload);
}

struct text udp_datagram(const struct path *path, struct text payload)
{
    uint8_t bytes[HEADER_ROOM];
    return joined(bytes, put_udp_header(bytes, path, slice_of(payload)), payload);
}

struct text ip_packet(const struct path *path, struct ip_fields fields, struct text payload)
{
    struct text part = part_of(payload, fields.offset, fields.length);
    bool has_more = fields.offset + part.length < payload.length;
    uint16_t fragment = (has_more ? MORE_FRAGMENTS : 0) | fields.offset / 8;
    struct ip_header header = { fields.protocol, TTL, fields.id, fragment };
    uint8_t bytes[HEADER_ROOM];
    uint8_t *end = put_ip_header(bytes, path, header, part.length);
    if (!path->ipv6)
        bytes[IPV4_CHECKSUM] ^= fields.wrong_checksum;
    return joined(bytes, end, part);
}

struct text ethernet_frame(struct text packet)
{
    struct text frame = { 0 };
    add_big_endian(&frame, packet.data[0] >> 4 == 6 ? 0x86dd : 0x0800, 14);
    add(&frame, packet);
    return frame;
}
