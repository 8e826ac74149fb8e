/* Chooses a frame's worker by a pair of addresses, which fragments share with flows. */
#include "base/hash.h"
#include "decode/layers.h"

static inline uint64_t hash_address(const struct nidsd_address *address)
{
    return nidsd_hash_word(nidsd_hash_word(1, address->words[0]), address->words[1]);
}

static inline uint32_t hash_pair(const struct nidsd_address addresses[2])
{
    uint64_t either_way = hash_address(&addresses[0]) + hash_address(&addresses[1]);
    return nidsd_hash_word(0, either_way) >> 32;
}

/* Plain TCP or UDP over IPv4 and Ethernet needs no decoding. False for any other frame. */
static inline __attribute__((always_inline)) bool
read_plain_pair(const struct nidsd_decoder *decoder, const struct nidsd_frame *frame,
                struct nidsd_address addresses[2])
{
    const size_t size = NIDSD_ETHERNET_SIZE + NIDSD_VLAN_SIZE + NIDSD_IPV4_SIZE + 4;
    if (frame->link_type != NIDSD_LINK_ETHERNET || frame->captured < size)
        return false;
    struct nidsd_cursor cursor = { .pos = frame->data, .left = size };
    nidsd_cursor_skip(&cursor, NIDSD_ETHERNET_SIZE - 2);
    uint16_t type = nidsd_cursor_be16(&cursor);
    if (type == NIDSD_ETHERTYPE_VLAN)
        type = (uint16_t)nidsd_cursor_be32(&cursor);
    if (type != NIDSD_ETHERTYPE_IPV4)
        return false;

    cursor.left = NIDSD_IPV4_SIZE + 4;
    if (nidsd_cursor_u8(&cursor) != NIDSD_IPV4_WITHOUT_OPTIONS)
        return false;
    nidsd_cursor_skip(&cursor, 8);
    uint8_t protocol = nidsd_cursor_u8(&cursor);
    nidsd_cursor_skip(&cursor, 2);
    addresses[0] = nidsd_address_v4(nidsd_cursor_take(&cursor, 4).data);
    addresses[1] = nidsd_address_v4(nidsd_cursor_take(&cursor, 4).data);
    uint16_t source = nidsd_cursor_be16(&cursor);
    uint16_t destination = nidsd_cursor_be16(&cursor);
    return protocol == IPPROTO_TCP ||
           (protocol == IPPROTO_UDP && !nidsd_decode_tunnel_ports(decoder, source, destination));
}

static void decode_pair(const struct nidsd_decoder *decoder, const struct nidsd_frame *frame,
                        struct nidsd_address addresses[2])
{
    uint64_t unused_counters[NIDSD_COUNTER_COUNT] = { 0 };
    struct nidsd_packet levels[2];
    struct nidsd_packet *packet = &levels[0];
    nidsd_decode_frame(decoder, frame, packet, unused_counters);
    while (packet->tunnel != NIDSD_TUNNEL_NONE && !decoder->dispatches_by_outer) {
        struct nidsd_packet *inner = packet == &levels[0] ? &levels[1] : &levels[0];
        if (!nidsd_decode_tunnel(decoder, packet, inner, unused_counters) ||
            inner->tuple.ip_version == 0)
            break;
        packet = inner;
    }
    bool quotes = packet->flags & NIDSD_PACKET_ICMP_ERROR;
    memcpy(addresses, quotes ? packet->quoted.addresses : packet->tuple.addresses,
           2 * sizeof(*addresses));
}

static __attribute__((noinline)) uint32_t hash_decoded_frame(const struct nidsd_decoder *decoder,
                                                             const struct nidsd_frame *frame)
{
    struct nidsd_address addresses[2];
    decode_pair(decoder, frame, addresses);
    return hash_pair(addresses);
}

uint32_t nidsd_decode_dispatch_hash(const struct nidsd_decoder *decoder,
                                    const struct nidsd_frame *frame)
{
    struct nidsd_address addresses[2];
    return read_plain_pair(decoder, frame, addresses) ? hash_pair(addresses)
                                                      : hash_decoded_frame(decoder, frame);
}

void nidsd_decode_dispatch_pair(const struct nidsd_decoder *decoder,
                                const struct nidsd_frame *frame, struct nidsd_address addresses[2])
{
    if (!read_plain_pair(decoder, frame, addresses))
        decode_pair(decoder, frame, addresses);
}
