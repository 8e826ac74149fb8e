#include "tests/support/headers.h"

#include <netinet/in.h>

#include "decode/checksum.h"

struct path path_back(struct path path)
{
    struct path back = { path.ipv6, .ports = { path.ports[1], path.ports[0] } };
    for (size_t side = 0; side < 2; side++)
        memcpy(back.addresses[side], path.addresses[!side], sizeof(back.addresses[side]));
    return back;
}

uint8_t *put_big_endian(uint8_t *out, uint32_t value, size_t width)
{
    while (width--)
        *out++ = (uint8_t)(value >> (8 * width));
    return out;
}

uint8_t *put_bytes(uint8_t *out, struct nidsd_slice bytes)
{
    return mempcpy(out, nidsd_slice_chars(bytes), bytes.length);
}

static uint8_t *put_addresses(uint8_t *out, const struct path *path)
{
    for (size_t side = 0; side < 2; side++)
        out = mempcpy(out, path->addresses[side], path->ipv6 ? 16 : 4);
    return out;
}

static uint8_t *put_ports(uint8_t *out, const struct path *path)
{
    return put_big_endian(out, (uint32_t)path->ports[0] << 16 | path->ports[1], 4);
}

static void put_checksum(uint8_t *place, struct nidsd_slice covered)
{
    uint16_t checksum = ~nidsd_checksum_sum(covered);
    memcpy(place, &checksum, sizeof(checksum));
}

static void put_transport_checksum(uint8_t *place, const struct path *path, uint8_t protocol,
                                   struct nidsd_slice header, struct nidsd_slice payload)
{
    uint8_t covered[2 * HEADER_ROOM];
    uint8_t *out = put_addresses(covered, path);
    out = put_big_endian(out, protocol << 16 | (header.length + payload.length), 4);
    uint16_t payload_sum = payload.length ? nidsd_checksum_sum(payload) : 0;
    out = mempcpy(put_bytes(out, header), &payload_sum, sizeof(payload_sum));
    put_checksum(place, nidsd_slice_of(covered, out - covered));
}

static uint8_t *put_ipv6_header(uint8_t *out, const struct path *path, struct ip_header header,
                                size_t payload_length)
{
    out = put_big_endian(out, 0x60000000, 4);
    out = put_big_endian(out, payload_length + (header.fragment ? 8 : 0), 2);
    *out++ = header.fragment ? IPPROTO_FRAGMENT : header.protocol;
    *out++ = header.ttl;
    out = put_addresses(out, path);
    if (!header.fragment)
        return out;
    bool has_more = header.fragment & MORE_FRAGMENTS;
    out = put_big_endian(out, header.protocol << 8, 2);
    out = put_big_endian(out, header.fragment << 3 | has_more, 2);
    return put_big_endian(out, header.id, 4);
}

uint8_t *put_ip_header(uint8_t *out, const struct path *path, struct ip_header header,
                       size_t payload_length)
{
    if (path->ipv6)
        return put_ipv6_header(out, path, header, payload_length);
    uint8_t *start = out;
    out = put_big_endian(out, 0x45000000 | (20 + payload_length), 4);
    out = put_big_endian(out, header.id, 2);
    out = put_big_endian(out, header.fragment, 2);
    uint8_t *checksum = put_big_endian(out, header.ttl << 8 | header.protocol, 2);
    out = put_addresses(put_big_endian(checksum, 0, 2), path);
    put_checksum(checksum, nidsd_slice_of(start, out - start));
    return out;
}

uint8_t *put_tcp_header(uint8_t *out, const struct path *path, struct tcp_header header,
                        struct nidsd_slice payload)
{
    uint8_t *start = out;
    out = put_big_endian(put_ports(out, path), header.seq, 4);
    out = put_big_endian(out, header.ack, 4);
    out = put_big_endian(out, (5 + header.options.length / 4) << 12 | header.flags, 2);
    uint8_t *checksum = put_big_endian(out, header.window, 2);
    out = put_big_endian(put_big_endian(checksum, 0, 2), header.urgent, 2);
    out = put_bytes(out, header.options);
    put_transport_checksum(checksum, path, IPPROTO_TCP, nidsd_slice_of(start, out - start),
                           payload);
    return out;
}

uint8_t *put_udp_header(uint8_t *out, const struct path *path, struct nidsd_slice payload)
{
    uint8_t *start = out;
    uint8_t *checksum = put_big_endian(put_ports(out, path), 8 + payload.length, 2);
    out = put_big_endian(checksum, 0, 2);
    put_transport_checksum(checksum, path, IPPROTO_UDP, nidsd_slice_of(start, out - start),
                           payload);
    return out;
}
