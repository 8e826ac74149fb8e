/* Shared by the decoder's files. Each function decodes one header and calls that for the next. */
#pragma once

#include "base/cursor.h"
#include "decode/decode.h"
#include "decode/events.h"

enum {
    NIDSD_IPV4_WITHOUT_OPTIONS = 0x45, /* as its first byte */

    /* In IPv4's word of flags and fragment offset. */
    NIDSD_IPV4_RESERVED_BIT = 0x8000,
    NIDSD_IPV4_DONT_FRAGMENT = 0x4000,
    NIDSD_IPV4_MORE_FRAGMENTS = 0x2000,
    NIDSD_IPV4_OFFSET_MASK = 0x1fff,
};

enum nidsd_ethertype {
    NIDSD_ETHERTYPE_IPV4 = 0x0800,
    NIDSD_ETHERTYPE_ARP = 0x0806,
    NIDSD_ETHERTYPE_ERSPAN_3 = 0x22eb,
    NIDSD_ETHERTYPE_BRIDGED = 0x6558,
    NIDSD_ETHERTYPE_VLAN = 0x8100,
    NIDSD_ETHERTYPE_IPV6 = 0x86dd,
    NIDSD_ETHERTYPE_PPP = 0x880b,
    NIDSD_ETHERTYPE_MPLS = 0x8847,
    NIDSD_ETHERTYPE_MPLS_MULTICAST = 0x8848,
    NIDSD_ETHERTYPE_PPPOE_DISCOVERY = 0x8863,
    NIDSD_ETHERTYPE_PPPOE_SESSION = 0x8864,
    NIDSD_ETHERTYPE_8021AD = 0x88a8,
    NIDSD_ETHERTYPE_ERSPAN = 0x88be,
    NIDSD_ETHERTYPE_8021AH = 0x88e7,
    NIDSD_ETHERTYPE_FABRIC_PATH = 0x8903,
    NIDSD_ETHERTYPE_VNTAG = 0x8926,
    NIDSD_ETHERTYPE_NSH = 0x894f,
    NIDSD_ETHERTYPE_QINQ = 0x9100,
};

/* The decoding of one packet. */
struct nidsd_decoding {
    const struct nidsd_decoder *decoder;
    struct nidsd_packet *packet;
    uint64_t *counters;
    bool counted_invalid;
};

/* decode.c */

/* Raises the event and counts the packet as invalid, though decoding can go on. */
__attribute__((cold)) void nidsd_decode_flaw(struct nidsd_decoding *d,
                                             enum nidsd_decode_event event);
/* The same for a header past which nothing can be decoded. */
__attribute__((cold)) void nidsd_decode_reject(struct nidsd_decoding *d,
                                               enum nidsd_decode_event event);
/* The same for a header that needs more than these bytes, perhaps because of the snap length. */
__attribute__((cold)) void nidsd_decode_too_short(struct nidsd_decoding *d,
                                                  struct nidsd_slice bytes,
                                                  enum nidsd_decode_event event);
/* How many bytes after these were on the wire, and cut off by the snap length. */
size_t nidsd_decode_uncaptured(const struct nidsd_packet *packet, struct nidsd_slice bytes);
/*
 * For an IP packet of "length" bytes, of which these are too few. Raises the event, and returns
 * whether the snap length is the cause, so that what remains is worth decoding.
 */
__attribute__((cold)) bool nidsd_decode_truncated(struct nidsd_decoding *d,
                                                  struct nidsd_slice bytes, size_t length,
                                                  enum nidsd_decode_event event);

/* For an IP length of 0: segmentation offload leaves it for the card to fill in. */
size_t nidsd_decode_offloaded_length(struct nidsd_decoding *d, struct nidsd_slice bytes);

/* Counts one more header in the frame. False, with the packet rejected, if that is too many. */
static inline bool nidsd_decode_enter(struct nidsd_decoding *d)
{
    if (__builtin_expect(++d->packet->layers < d->decoder->max_layers, 1))
        return true;
    nidsd_decode_reject(d, NIDSD_DECODE_TOO_MANY_LAYERS);
    return false;
}

static inline unsigned nidsd_decode_ip_version(struct nidsd_slice bytes)
{
    return bytes.length ? bytes.data[0] >> 4 : 0;
}

/* link.c */
void nidsd_decode_link(struct nidsd_decoding *d, struct nidsd_slice bytes, uint16_t link_type);
void nidsd_decode_ethernet(struct nidsd_decoding *d, struct nidsd_slice bytes);
/* False if the type is unknown. */
bool nidsd_decode_ethertype(struct nidsd_decoding *d, struct nidsd_slice bytes, uint16_t type);
void nidsd_decode_erspan(struct nidsd_decoding *d, struct nidsd_slice bytes);

/* ppp.c */
void nidsd_decode_ppp(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_pppoe_session(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_pppoe_discovery(struct nidsd_decoding *d, struct nidsd_slice bytes);

/* ipv4.c and ipv6.c */
void nidsd_decode_ipv4(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_ipv6(struct nidsd_decoding *d, struct nidsd_slice bytes);

/* transport.c and icmp.c */
void nidsd_decode_tcp(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_udp(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_sctp(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_esp(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_icmpv4(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_icmpv6(struct nidsd_decoding *d, struct nidsd_slice bytes);

/* tunnel.c. These only find what the tunnel carries; nidsd_decode_tunnel() decodes it. */
void nidsd_decode_gre(struct nidsd_decoding *d, struct nidsd_slice bytes);
void nidsd_decode_udp_tunnel(struct nidsd_decoding *d);

/* For the protocols that are the same over both versions of IP. False for any other. */
static inline bool nidsd_decode_transport(struct nidsd_decoding *d, struct nidsd_slice bytes)
{
    switch (d->packet->tuple.protocol) {
    case IPPROTO_TCP:
        nidsd_decode_tcp(d, bytes);
        return true;
    case IPPROTO_UDP:
        nidsd_decode_udp(d, bytes);
        return true;
    case IPPROTO_SCTP:
        nidsd_decode_sctp(d, bytes);
        return true;
    case IPPROTO_ESP:
        nidsd_decode_esp(d, bytes);
        return true;
    case IPPROTO_GRE:
        nidsd_decode_gre(d, bytes);
        return true;
    default:
        return false;
    }
}

static inline void nidsd_decode_carries(struct nidsd_packet *packet, enum nidsd_tunnel tunnel,
                                        struct nidsd_slice inner)
{
    packet->tunnel = tunnel;
    packet->inner = inner;
}

static inline bool nidsd_decode_tunnel_ports(const struct nidsd_decoder *decoder, uint16_t source,
                                             uint16_t destination)
{
    return nidsd_bit_test(decoder->tunnel_ports.words, source) ||
           nidsd_bit_test(decoder->tunnel_ports.words, destination);
}
