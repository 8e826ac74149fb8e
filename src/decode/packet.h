/* A decoded packet: one level of a frame. Its slices point into the frame's bytes. */
#pragma once

#include <netinet/in.h>
#include <nidsd/nidsd.h>

#include "base/address.h"
#include "base/counters.h"

#define NIDSD_NS_PER_SECOND 1000000000ULL

enum {
    NIDSD_MAX_VLANS = 3,
    NIDSD_MAX_DECODE_EVENTS = 12
};

enum nidsd_tcp_flag {
    NIDSD_TCP_FIN = 0x01,
    NIDSD_TCP_SYN = 0x02,
    NIDSD_TCP_RST = 0x04,
    NIDSD_TCP_PSH = 0x08,
    NIDSD_TCP_ACK = 0x10,
    NIDSD_TCP_URG = 0x20,
    NIDSD_TCP_ECE = 0x40,
    NIDSD_TCP_CWR = 0x80,
};

enum nidsd_tcp_option {
    NIDSD_TCP_HAS_MSS = 0x01,
    NIDSD_TCP_HAS_WSCALE = 0x02,
    NIDSD_TCP_HAS_TIMESTAMP = 0x04,
    NIDSD_TCP_HAS_SACK_OK = 0x08,
    NIDSD_TCP_HAS_SACK = 0x10,
    NIDSD_TCP_HAS_FAST_OPEN = 0x20,
    NIDSD_TCP_HAS_SIGNATURE = 0x40, /* MD5 or TCP-AO */
};

enum nidsd_ipv4_option {
    NIDSD_IPV4_OPTION_EOL = 0x001,
    NIDSD_IPV4_OPTION_NOP = 0x002,
    NIDSD_IPV4_OPTION_RR = 0x004,
    NIDSD_IPV4_OPTION_TS = 0x008,
    NIDSD_IPV4_OPTION_SEC = 0x010,
    NIDSD_IPV4_OPTION_ESEC = 0x020,
    NIDSD_IPV4_OPTION_LSRR = 0x040,
    NIDSD_IPV4_OPTION_SSRR = 0x080,
    NIDSD_IPV4_OPTION_SATID = 0x100,
    NIDSD_IPV4_OPTION_OTHER = 0x200,
};

enum nidsd_packet_flag {
    NIDSD_PACKET_TRANSPORT = 0x01, /* the transport header is decoded and sound */
    NIDSD_PACKET_PORTS = 0x02,     /* and is TCP, UDP or SCTP */
    NIDSD_PACKET_FRAGMENT = 0x04,  /* has no transport header and no payload, even if first */
    NIDSD_PACKET_MORE_FRAGMENTS = 0x08,
    NIDSD_PACKET_DONT_FRAGMENT = 0x10,
    NIDSD_PACKET_RESERVED_BIT = 0x20,
    NIDSD_PACKET_INVALID = 0x40,      /* a header is broken, and what follows it is not decoded */
    NIDSD_PACKET_ICMP_ERROR = 0x80,   /* "quoted" is filled in */
    NIDSD_PACKET_REASSEMBLED = 0x100, /* made from fragments */
    NIDSD_PACKET_PSEUDO = 0x200, /* made by the engine to flush a flow: only the tuple is real */
    NIDSD_PACKET_GENEVE = 0x400, /* its tunnel is Geneve, which "tunnel" does not tell from VXLAN */
    NIDSD_PACKET_CARRIER = 0x800,    /* its payload is inspected as the packet that it tunnels */
    NIDSD_PACKET_NO_LENGTH = 0x1000, /* its IP length was 0 */
    NIDSD_PACKET_MID_FLOW = 0x2000,  /* a pseudo-packet that a parser asked for */
    NIDSD_PACKET_ALERTED = 0x4000,
    NIDSD_PACKET_TAGGED = 0x8000, /* it starts a tag, or one covers it */
};

enum nidsd_tunnel {
    NIDSD_TUNNEL_NONE,
    NIDSD_TUNNEL_IPV4,
    NIDSD_TUNNEL_IPV6,
    NIDSD_TUNNEL_TEREDO,
    NIDSD_TUNNEL_ETHERNET,
    NIDSD_TUNNEL_VLAN,
    NIDSD_TUNNEL_PPP,
    NIDSD_TUNNEL_MPLS,
    NIDSD_TUNNEL_ERSPAN_1,
    NIDSD_TUNNEL_ERSPAN,
    NIDSD_TUNNEL_ARP,
};

/* Index 0 is the source and 1 the destination. */
struct nidsd_tuple {
    struct nidsd_address addresses[2];
    uint16_t ports[2];  /* 0 without NIDSD_PACKET_PORTS */
    uint8_t protocol;   /* what follows the IP header and its extensions */
    uint8_t ip_version; /* 4 or 6; 0 when there is no sound IP header */
};

struct nidsd_tcp_header {
    uint32_t seq;
    uint32_t ack;
    uint32_t ts_value;
    uint32_t ts_echo;
    uint16_t window;
    uint16_t urgent;
    uint16_t mss;
    uint8_t wscale;
    uint8_t flags;   /* enum nidsd_tcp_flag */
    uint8_t options; /* enum nidsd_tcp_option: which of the fields above were present */
};

struct nidsd_icmp_header {
    uint8_t type;
    uint8_t code;
    bool has_id; /* of a type that carries an id and a sequence number */
    uint16_t id;
    uint16_t seq;
    uint32_t mtu; /* of ICMPv6's "packet too big" */
};

struct nidsd_packet {
    struct nidsd_tuple tuple;
    uint64_t time_ns;
    const struct nidsd_frame *frame;   /* NULL for a pseudo-packet */
    const struct nidsd_packet *parent; /* the packet whose tunnel carried this one, or NULL */

    struct nidsd_slice bytes;     /* this level from its first header on */
    struct nidsd_slice ip_header; /* with options or extension headers */
    struct nidsd_slice transport; /* all that the IP packet, or the fragment, carries */
    struct nidsd_slice payload;   /* what content rules see */
    struct nidsd_slice inner;     /* what the tunnel carries; or what follows "ethertype" */
    const uint8_t *ethernet;      /* the two MAC addresses and the type, or NULL */

    uint16_t flags;   /* enum nidsd_packet_flag */
    uint8_t skipped;  /* enum nidsd_skip: the first reason that any stage had */
    uint8_t dropped;  /* enum nidsd_drop: the same; it counts only inline */
    uint8_t requests; /* enum nidsd_frame_request */
    uint8_t tunnel;   /* enum nidsd_tunnel */
    uint8_t depth;    /* tunnels around this packet */
    uint8_t layers;   /* headers decoded so far in the frame */
    uint8_t ttl;
    uint8_t tos;
    uint16_t ethertype;       /* of a link's payload that is not decoded, such as ARP; else 0 */
    uint32_t ip_id;           /* IPv4's, or that of IPv6's fragment header */
    uint16_t fragment_offset; /* in bytes */
    uint16_t ipv4_options;    /* enum nidsd_ipv4_option */
    uint16_t transport_header_length;
    uint16_t vlans[NIDSD_MAX_VLANS]; /* outermost first; unused ones are 0 */
    uint8_t vlan_count;
    uint8_t event_count;
    uint8_t events[NIDSD_MAX_DECODE_EVENTS]; /* enum nidsd_decode_event */
    uint16_t mpls_end;                       /* in "bytes", of the outermost MPLS label; or 0 */

    union {
        struct nidsd_tcp_header tcp;
        struct nidsd_icmp_header icmp;
        uint32_t esp_spi;
        uint32_t fragment_named_at; /* IPv6: the byte of ip_header that names the fragment header */
    };
    /* With NIDSD_PACKET_ICMP_ERROR: the TCP or UDP packet that an ICMPv4 "unreachable" is about. */
    struct nidsd_tuple quoted;
};

static inline bool nidsd_packet_is(const struct nidsd_packet *packet, uint8_t protocol)
{
    return (packet->flags & NIDSD_PACKET_TRANSPORT) && packet->tuple.protocol == protocol;
}

static inline bool nidsd_packet_is_icmp(const struct nidsd_packet *packet)
{
    return nidsd_packet_is(packet, IPPROTO_ICMP) || nidsd_packet_is(packet, IPPROTO_ICMPV6);
}

/* Whether it is the outermost level, which is the last to be inspected. */
static inline bool nidsd_packet_is_frame(const struct nidsd_packet *packet)
{
    return !packet->parent && !(packet->flags & NIDSD_PACKET_REASSEMBLED);
}

static inline void nidsd_packet_skip(struct nidsd_packet *packet, enum nidsd_skip reason)
{
    if (packet->skipped == NIDSD_SKIP_NONE)
        packet->skipped = reason;
}

static inline void nidsd_packet_drop(struct nidsd_packet *packet, enum nidsd_drop reason)
{
    if (packet->dropped == NIDSD_DROP_NONE)
        packet->dropped = reason;
}
