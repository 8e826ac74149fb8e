/* Removes the protection of Initial packets (RFC 9001), whose keys come from a connection ID. */
#pragma once

#include "proto/quic/packet.h"

struct nidsd_quic_opening {
    struct nidsd_slice id; /* the destination of the client's first packet */
    bool from_server;
    uint64_t next_number;      /* one more than the sender's highest so far; raised on success */
    uint8_t *room;             /* as many bytes as the packet has */
    struct nidsd_slice frames; /* the result, in that room */
};

/* For one thread. NULL for want of memory, or if libcrypto lacks AES. */
struct nidsd_quic_ciphers *nidsd_quic_ciphers_new(void);
void nidsd_quic_ciphers_free(struct nidsd_quic_ciphers *ciphers);

/* The packet's family has a salt. False if the packet is not authentic under these keys. */
bool nidsd_quic_open(struct nidsd_quic_ciphers *ciphers, const struct nidsd_quic_packet *packet,
                     struct nidsd_quic_opening *opening);
