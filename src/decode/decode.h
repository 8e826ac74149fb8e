/* Turns a frame into packets, one level at a time. Decoding keeps no state between frames. */
#pragma once

#include "base/bitset.h"
#include "base/settings.h"
#include "decode/packet.h"

struct nidsd_decoder {
    unsigned max_layers;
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
/* False if the tunnel holds no packet after all; an event on the outer one may then say why. */
bool nidsd_decode_tunnel(const struct nidsd_decoder *decoder, struct nidsd_packet *outer,
                         struct nidsd_packet *packet, uint64_t *counters);
/* A whole IP datagram that "fragment" completed. It takes over the fragment's link and depth. */
void nidsd_decode_datagram(const struct nidsd_decoder *decoder, const struct nidsd_packet *fragment,
                           struct nidsd_slice datagram, struct nidsd_packet *packet,
                           uint64_t *counters);

/* The same for both directions of a flow, its fragments, its tunnels and ICMP errors about it. */
uint32_t nidsd_decode_dispatch_hash(const struct nidsd_decoder *decoder,
                                    const struct nidsd_frame *frame);

/* Decoder events, by the name that follows "decoder." in logs: "ipv4.trunc_pkt". */
const char *nidsd_decode_event_name(unsigned event);
int nidsd_decode_event_find(struct nidsd_slice name); /* -1 if unknown */

enum nidsd_checksum {
    NIDSD_CHECKSUM_VALID,   /* or absent, as UDP's may be */
    NIDSD_CHECKSUM_PARTIAL, /* only the pseudo-header's sum, as offload leaves it */
    NIDSD_CHECKSUM_WRONG,
};

/* Computed on demand. For a packet with NIDSD_PACKET_TRANSPORT: TCP, UDP, ICMP or ICMPv6. */
enum nidsd_checksum nidsd_transport_checksum(const struct nidsd_packet *packet);
bool nidsd_ipv4_checksum_valid(const struct nidsd_packet *packet);
