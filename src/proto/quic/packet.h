/* The versions of QUIC, and the headers of those of its packets that name their version. */
#pragma once

#include "base/cursor.h"

enum {
    NIDSD_QUIC_LONG_HEADER = 0x80,
    NIDSD_QUIC_LONGEST_ID = 20,
    NIDSD_QUIC_SALT_SIZE = 20,
    NIDSD_QUIC_VERSION_2 = 0x6b3343cf,
};

enum nidsd_quic_trait {
    NIDSD_QUIC_PACKED_LENGTHS = 0x01, /* the lengths of the connection IDs share one byte */
    NIDSD_QUIC_LIKE_VERSION_2 = 0x02, /* other packet types, and other labels for its keys */
    NIDSD_QUIC_GOOGLE_FRAMES = 0x04,
    NIDSD_QUIC_GOOGLE_HELLO = 0x08, /* a list of tags in place of TLS */
};

/* What a range of versions has in common. */
struct nidsd_quic_family {
    uint32_t first;
    uint32_t last;
    unsigned traits;
    const char *salt; /* NULL if Initial packets are in the clear, or cannot be read */
};

enum nidsd_quic_packet_type {
    NIDSD_QUIC_INITIAL,
    NIDSD_QUIC_RESTART, /* Retry, or Version Negotiation */
    NIDSD_QUIC_OPAQUE,
};

struct nidsd_quic_packet {
    uint32_t version;
    const struct nidsd_quic_family *family; /* NULL for an unknown version */
    enum nidsd_quic_packet_type type;
    struct nidsd_slice destination_id;
    struct nidsd_slice bytes; /* all of it */
    size_t number_at;
    size_t number_length; /* 0 if the header is protected */
};

static inline uint64_t nidsd_quic_varint(struct nidsd_cursor *cursor)
{
    uint8_t first = nidsd_cursor_u8(cursor);
    uint64_t value = first & 0x3f;
    for (unsigned more = (1U << (first >> 6)) - 1; more; more--)
        value = value << 8 | nidsd_cursor_u8(cursor);
    return value;
}

/* Google's first header has no long form, but flags: these two, for an ID and a version. */
static inline bool nidsd_quic_may_name_version(uint8_t first_byte)
{
    return (first_byte & NIDSD_QUIC_LONG_HEADER) || (first_byte & 0x49) == 0x09;
}

/* 46 for "Q046"; 0 for a version that is not of that form. */
unsigned nidsd_quic_google_number(uint32_t version);
/* Reads the first packet of these bytes. False if it names no version, or is malformed. */
bool nidsd_quic_packet_read(struct nidsd_quic_packet *packet, struct nidsd_slice bytes);
