/*
 * Copies the fields of the commonest headers into a packet. The caller has checked their lengths.
 * They are inline, so that the short cut for plain frames and the full decoder share them.
 */
#pragma once

#include "decode/layers.h"

enum {
    NIDSD_TCP_SIZE = 20,
    NIDSD_TCP_WITH_TIMESTAMP_SIZE = 32,
};

static inline uint16_t nidsd_field_be16(const uint8_t *header, size_t at)
{
    struct nidsd_cursor field = { .pos = header + at, .left = 2 };
    return nidsd_cursor_be16(&field);
}

static inline size_t nidsd_ipv4_length(const uint8_t *header)
{
    return nidsd_field_be16(header, 2);
}

static inline size_t nidsd_udp_length(const uint8_t *header)
{
    return nidsd_field_be16(header, 4);
}

static inline size_t nidsd_tcp_header_size(const uint8_t *header)
{
    return (size_t)(header[12] >> 4) * 4;
}

static inline void nidsd_fields_ipv4(struct nidsd_packet *restrict packet, struct nidsd_slice bytes,
                                     size_t header_size)
{
    struct nidsd_cursor header = { .pos = bytes.data, .left = NIDSD_IPV4_SIZE };
    nidsd_cursor_skip(&header, 1);
    packet->tos = nidsd_cursor_u8(&header);
    nidsd_cursor_skip(&header, 2);
    packet->ip_id = nidsd_cursor_be16(&header);
    uint16_t fragment = nidsd_cursor_be16(&header);
    packet->ttl = nidsd_cursor_u8(&header);
    packet->tuple.protocol = nidsd_cursor_u8(&header);
    nidsd_cursor_skip(&header, 2);
    packet->tuple.addresses[0] = nidsd_address_v4(nidsd_cursor_take(&header, 4).data);
    packet->tuple.addresses[1] = nidsd_address_v4(nidsd_cursor_take(&header, 4).data);
    packet->tuple.ip_version = 4;
    packet->ip_header = nidsd_slice_of(bytes.data, header_size);
    packet->transport = nidsd_slice_of(bytes.data + header_size, bytes.length - header_size);

    _Static_assert(NIDSD_IPV4_MORE_FRAGMENTS >> 10 == NIDSD_PACKET_MORE_FRAGMENTS &&
                       NIDSD_IPV4_DONT_FRAGMENT >> 10 == NIDSD_PACKET_DONT_FRAGMENT &&
                       NIDSD_IPV4_RESERVED_BIT >> 10 == NIDSD_PACKET_RESERVED_BIT,
                   "the three flags move across in one shift");
    packet->flags |= (fragment & ~NIDSD_IPV4_OFFSET_MASK) >> 10;
    if (fragment & (NIDSD_IPV4_MORE_FRAGMENTS | NIDSD_IPV4_OFFSET_MASK)) {
        packet->flags |= NIDSD_PACKET_FRAGMENT;
        packet->fragment_offset = (fragment & NIDSD_IPV4_OFFSET_MASK) * 8;
    }
}

/* For TCP, UDP and SCTP. */
static inline void nidsd_fields_ports(struct nidsd_packet *restrict packet,
                                      struct nidsd_slice bytes, size_t header_size)
{
    packet->tuple.ports[0] = nidsd_field_be16(bytes.data, 0);
    packet->tuple.ports[1] = nidsd_field_be16(bytes.data, 2);
    packet->flags |= NIDSD_PACKET_TRANSPORT | NIDSD_PACKET_PORTS;
    packet->transport_header_length = header_size;
    packet->payload = nidsd_slice_of(bytes.data + header_size, bytes.length - header_size);
}

/* False if options remain to be decoded: any but the padded timestamp that most segments have. */
static inline bool nidsd_fields_tcp(struct nidsd_packet *restrict packet, struct nidsd_slice bytes,
                                    size_t header_size)
{
    nidsd_fields_ports(packet, bytes, header_size);
    struct nidsd_cursor header = { .pos = bytes.data, .left = NIDSD_TCP_WITH_TIMESTAMP_SIZE };
    nidsd_cursor_skip(&header, 4);
    packet->tcp.seq = nidsd_cursor_be32(&header);
    packet->tcp.ack = nidsd_cursor_be32(&header);
    nidsd_cursor_skip(&header, 1);
    packet->tcp.flags = nidsd_cursor_u8(&header);
    packet->tcp.window = nidsd_cursor_be16(&header);
    nidsd_cursor_skip(&header, 2);
    packet->tcp.urgent = nidsd_cursor_be16(&header);

    const uint32_t nop_nop_timestamp = 0x0101080a;
    if (header_size != NIDSD_TCP_WITH_TIMESTAMP_SIZE ||
        nidsd_cursor_be32(&header) != nop_nop_timestamp)
        return header_size == NIDSD_TCP_SIZE;
    packet->tcp.options = NIDSD_TCP_HAS_TIMESTAMP;
    packet->tcp.ts_value = nidsd_cursor_be32(&header);
    packet->tcp.ts_echo = nidsd_cursor_be32(&header);
    return true;
}
