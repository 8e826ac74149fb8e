/* Turns a frame into packets, one level at a time. Decoding keeps no state between frames. */
#pragma once

#include "base/bitset.h"
#include "base/settings.h"
#include "decode/packet.h"

/* The LINKTYPE_ values that are decoded. */
enum nidsd_link_type {
    NIDSD_LINK_NULL = 0,
    NIDSD_LINK_ETHERNET = 1,
    NIDSD_LINK_PPP = 9,
    NIDSD_LINK_RAW_BSD = 12,
    NIDSD_LINK_RAW_OPENBSD = 14,
    NIDSD_LINK_PPP_HDLC = 50,
    NIDSD_LINK_PPPOE = 51,
    NIDSD_LINK_RAW = 101,
    NIDSD_LINK_CISCO_HDLC = 104,
    NIDSD_LINK_LOOP = 108,
    NIDSD_LINK_LINUX_SLL = 113,
    NIDSD_LINK_IPV4 = 228,
    NIDSD_LINK_IPV6 = 229,
    NIDSD_LINK_LINUX_SLL2 = 276,
};

/* Of headers, without options. */
enum {
    NIDSD_ETHERNET_SIZE = 14,
    NIDSD_VLAN_SIZE = 4,
    NIDSD_IPV4_SIZE = 20,
    NIDSD_IPV6_SIZE = 40,
    NIDSD_UDP_SIZE = 8,
};

struct nidsd_decoder {
    unsigned max_layers;
    /* That keeps a tunnel's fragmented packets with its whole ones, on one worker. */
    bool dispatches_by_outer;
    struct nidsd_port_map tunnel_ports; /* the three below together */
    /* Empty for a tunnel that is switched off. */
    struct nidsd_port_map teredo_ports;
    struct nidsd_port_map vxlan_ports;
    struct nidsd_port_map geneve_ports;
};

bool nidsd_decoder_init(struct nidsd_decoder *decoder, const struct nidsd_settings *settings,
                        struct nidsd_error *err);

/*
 * Each fills in *packet, which need not be cleared first, and adds to the counters (indexed by enum
 * nidsd_counter). Decoding stops at a tunnel, with "tunnel" and "inner" set, and at a fragment.
 */
void nidsd_decode_frame(const struct nidsd_decoder *decoder, const struct nidsd_frame *frame,
                        struct nidsd_packet *packet, uint64_t *counters);
/* False if the tunnel holds no packet after all; the outer one may then get a skip reason. */
bool nidsd_decode_tunnel(const struct nidsd_decoder *decoder, struct nidsd_packet *outer,
                         struct nidsd_packet *packet, uint64_t *counters);
/* A whole IP datagram that "fragment" completed. It takes over the fragment's link and depth. */
void nidsd_decode_datagram(const struct nidsd_decoder *decoder, const struct nidsd_packet *fragment,
                           struct nidsd_slice datagram, struct nidsd_packet *packet,
                           uint64_t *counters);

/* Its outermost stack of MPLS labels, of four bytes each; or nothing. */
struct nidsd_slice nidsd_packet_mpls(const struct nidsd_packet *packet);

/* The same for both directions of a flow, its fragments, its tunnels and ICMP errors about it. */
uint32_t nidsd_decode_dispatch_hash(const struct nidsd_decoder *decoder,
                                    const struct nidsd_frame *frame);
/* The addresses that it hashes, in the packet's order; all zeros for a frame that has none. */
void nidsd_decode_dispatch_pair(const struct nidsd_decoder *decoder,
                                const struct nidsd_frame *frame, struct nidsd_address addresses[2]);

/* Decoder events, by the name that follows "decoder." in logs: "ipv4.trunc_pkt". */
const char *nidsd_decode_event_name(unsigned event);  /* NULL past the last */
int nidsd_decode_event_find(struct nidsd_slice name); /* -1 if unknown */

enum nidsd_checksum {
    NIDSD_CHECKSUM_VALID,   /* or absent, as UDP's may be over IPv4 */
    NIDSD_CHECKSUM_PARTIAL, /* only the pseudo-header's sum, as offload leaves it */
    NIDSD_CHECKSUM_WRONG,
};

/*
 * Computed on demand. For a packet with NIDSD_PACKET_TRANSPORT: TCP, UDP, ICMP or ICMPv6. One that
 * the snap length cut short cannot be checked, and counts as valid.
 */
enum nidsd_checksum nidsd_transport_checksum(const struct nidsd_packet *packet);
bool nidsd_ipv4_checksum_valid(const struct nidsd_packet *packet);
