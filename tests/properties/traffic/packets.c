#include "tests/properties/traffic/packets.h"

#include <netinet/in.h>

#include "decode/checksum.h"

struct path path_back(struct path path)
{
    struct path back = { path.ipv6, .ports = { path.ports[1], path.ports[0] } };
    for (size_t side = 0; side < 2; side++)
        memcpy(back.addresses[side], path.addresses[!side], sizeof(back.addresses[side]));
    return back;
}

static void add_addresses(struct text *to, const struct path *path)
{
    for (size_t side = 0; side < 2; side++)
        add_bytes(to, nidsd_slice_of(path->addresses[side], path->ipv6 ? 16 : 4));
}

static void put_checksum(uint8_t *place, struct text covered)
{
    uint16_t checksum = ~nidsd_checksum_sum(slice_of(covered));
    memcpy(place, &checksum, sizeof(checksum));
}

static struct text with_checksum(const struct path *path, uint8_t protocol, struct text bytes,
                                 size_t at)
{
    struct text covered = { 0 };
    add_addresses(&covered, path);
    add_big_endian(&covered, protocol << 16 | bytes.length, 4);
    add(&covered, bytes);
    put_checksum(bytes.data + at, covered);
    return bytes;
}

struct text tcp_segment(const struct path *path, struct tcp_fields fields, struct text payload)
{
    struct text segment = { 0 };
    add_big_endian(&segment, path->ports[0], 2);
    add_big_endian(&segment, path->ports[1], 2);
    add_big_endian(&segment, (uint64_t)fields.seq << 32 | fields.ack, 8);
    add_big_endian(&segment, (5 + fields.options.length / 4) << 12 | fields.flags, 2);
    add_big_endian(&segment, (uint64_t)fields.window << 32, 6);
    add(&segment, fields.options);
    add(&segment, payload);
    return with_checksum(path, IPPROTO_TCP, segment, 16);
}

struct text udp_datagram(const struct path *path, struct text payload)
{
    struct text datagram = { 0 };
    add_big_endian(&datagram, path->ports[0], 2);
    add_big_endian(&datagram, path->ports[1], 2);
    add_big_endian(&datagram, (8 + payload.length) << 16, 4);
    add(&datagram, payload);
    return with_checksum(path, IPPROTO_UDP, datagram, 6);
}

struct text ip_packet(const struct path *path, struct ip_fields fields, struct text payload)
{
    struct text part = part_of(payload, fields.offset, fields.length);
    bool has_more = fields.offset + part.length < payload.length;
    bool is_fragment = has_more || fields.offset;
    struct text packet = { 0 };
    if (path->ipv6) {
        add_big_endian(&packet, 0x60000000, 4);
        add_big_endian(&packet, part.length + (is_fragment ? 8 : 0), 2);
        add_big_endian(&packet, (is_fragment ? IPPROTO_FRAGMENT : fields.protocol) << 8 | 64, 2);
        add_addresses(&packet, path);
        if (is_fragment) {
            add_big_endian(&packet, (uint32_t)fields.protocol << 24 | fields.offset | has_more, 4);
            add_big_endian(&packet, fields.id, 4);
        }
    } else {
        add_big_endian(&packet, 0x45000000 | (20 + part.length), 4);
        add_big_endian(&packet, fields.id, 2);
        add_big_endian(&packet, has_more << 13 | fields.offset / 8, 2);
        add_big_endian(&packet, 64 << 24 | fields.protocol << 16, 4);
        add_addresses(&packet, path);
        put_checksum(packet.data + 10, packet);
        packet.data[10] ^= fields.wrong_checksum;
    }
    add(&packet, part);
    return packet;
}

struct text ethernet_frame(struct text packet)
{
    struct text frame = { 0 };
    add_big_endian(&frame, packet.data[0] >> 4 == 6 ? 0x86dd : 0x0800, 14);
    add(&frame, packet);
    return frame;
}
