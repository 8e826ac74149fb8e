/* Builds and protects Initial packets, with none of the parser's code. */
#pragma once

#include "base/slice.h"

struct quic_bytes {
    size_t length;
    uint8_t data[8192];
};

struct quic_initial {
    uint32_t version; /* 1, 2 or a draft from 29 on, as on the wire, or Q050 */
    bool from_server;
    const char *key_id;      /* what the keys come from */
    const char *destination; /* NULL for the same */
    uint32_t number;         /* only its last byte is sent */
};

void quic_put(struct quic_bytes *bytes, struct nidsd_slice more);
void quic_put_number(struct quic_bytes *bytes, uint64_t number, size_t size);
void quic_put_crypto(struct quic_bytes *frames, uint32_t offset, struct nidsd_slice piece);
/* Appends a packet. It has four bytes of padding after the frames. */
void quic_put_initial(struct quic_bytes *datagram, struct quic_initial initial,
                      struct nidsd_slice frames);
/* Of the payload: 16 bytes. */
void quic_initial_key(struct quic_initial initial, uint8_t key[32]);

static inline struct nidsd_slice quic_slice(const struct quic_bytes *bytes)
{
    return nidsd_slice_of(bytes->data, bytes->length);
}
