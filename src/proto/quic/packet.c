#include "proto/quic/packet.h"

#define GOOGLE(letter, tens, ones) ((uint32_t)(letter) << 24 | '0' << 16 | (tens) << 8 | (ones))
#define DRAFT(number) (0xff000000U | (number))

enum {
    PACKED = NIDSD_QUIC_PACKED_LENGTHS,
    LIKE_2 = NIDSD_QUIC_LIKE_VERSION_2,
    ALL_GOOGLE = NIDSD_QUIC_GOOGLE_FRAMES | NIDSD_QUIC_GOOGLE_HELLO,

    GOOGLE_ID_SIZE = 8,
    GOOGLE_INITIAL = 0xff, /* the whole first byte, before types had two bits */
    GOOGLE_TWO_BIT_TYPES = 46,
    GOOGLE_CRYPTO_FRAMES = 47,
};

enum long_type {
    TYPE_INITIAL,
    TYPE_EARLY_DATA,
    TYPE_HANDSHAKE,
    TYPE_RETRY,
};

/* clang-format off */
static const char salt_1[] = "\x38\x76\x2c\xf7\xf5\x59\x34\xb3\x4d\x17\x9a\xe6\xa4\xc8\x0c\xad\xcc\xbb\x7f\x0a";
static const char salt_2[] = "\x0d\xed\xe3\xde\xf7\x00\xa6\xdb\x81\x93\x81\xbe\x6e\x26\x9d\xcb\xf9\xbd\x2e\xd9";
static const char salt_2_draft[] = "\xa7\x07\xc2\x03\xa5\x9b\x47\x18\x4a\x1d\x62\xca\x57\x04\x06\xea\x7a\xe3\xe5\xd3";
static const char salt_draft_29[] = "\xaf\xbf\xec\x28\x99\x93\xd2\x4c\x9e\x97\x86\xf1\x9c\x61\x11\xe0\x43\x90\xa8\x99";
static const char salt_draft_23[] = "\xc3\xee\xf7\x12\xc7\x2e\xbb\x5a\x11\xa7\xd2\x43\x2b\xb4\x63\x65\xbe\xf9\xf5\x02";
static const char salt_draft_21[] = "\x7f\xbc\xdb\x0e\x7c\x66\xbb\xe9\x19\x3a\x96\xcd\x21\x51\x9e\xbd\x7a\x02\x64\x4a";
static const char salt_draft_17[] = "\xef\x4f\xb0\xab\xb4\x74\x70\xc4\x1b\xef\xcf\x80\x31\x33\x4f\xae\x48\x5e\x09\xa0";
static const char salt_q050[] = "\x50\x45\x74\xef\xd0\x66\xfe\x2f\x9d\x94\x5c\xfc\xdb\xd3\xa7\xf0\xd3\xb5\x6b\x45";
static const char salt_t050[] = "\x7f\xf5\x79\xe5\xac\xd0\x72\x91\x55\x80\x30\x4c\x43\xa2\x36\x7c\x60\x48\x83\x10";
static const char salt_t051[] = "\x7a\x4e\xde\xf4\xe7\xcc\xee\x5f\xa4\x50\x6c\x19\x12\x4f\xc8\xcc\xda\x6e\x03\x3d";

static const struct nidsd_quic_family families[] = {
    { 1, 1, 0, salt_1 },
    { NIDSD_QUIC_VERSION_2, NIDSD_QUIC_VERSION_2, LIKE_2, salt_2 },
    { 0x709a50c4, 0x709a50c4, LIKE_2, salt_2_draft },
    { DRAFT(33), DRAFT(34), 0, salt_1 },
    { DRAFT(29), DRAFT(32), 0, salt_draft_29 },
    { DRAFT(23), DRAFT(28), 0, salt_draft_23 },
    { DRAFT(22), DRAFT(22), 0, salt_draft_21 },
    { DRAFT(21), DRAFT(21), PACKED, salt_draft_21 },
    { DRAFT(17), DRAFT(20), PACKED, salt_draft_17 },
    { DRAFT(11), DRAFT(16), PACKED, NULL },
    /* Facebook's */
    { 0xfaceb001, 0xfaceb001, 0, salt_draft_21 },
    { 0xfaceb002, 0xfaceb002, 0, salt_draft_23 },
    { 0xfaceb00e, 0xfaceb00e, 0, salt_draft_23 },
    { GOOGLE('Q', '0', '1'), GOOGLE('Q', '4', '8'), PACKED | ALL_GOOGLE, NULL },
    { GOOGLE('Q', '5', '0'), GOOGLE('Q', '5', '0'), ALL_GOOGLE, salt_q050 },
    { GOOGLE('T', '5', '0'), GOOGLE('T', '5', '0'), NIDSD_QUIC_GOOGLE_FRAMES, salt_t050 },
    { GOOGLE('T', '5', '1'), GOOGLE('T', '5', '1'), NIDSD_QUIC_GOOGLE_FRAMES, salt_t051 },
};
/* clang-format on */

unsigned nidsd_quic_google_number(uint32_t version)
{
    uint8_t tens = version >> 8;
    uint8_t ones = version;
    bool fits = version >> 16 == ('Q' << 8 | '0') && nidsd_is_digit(tens) && nidsd_is_digit(ones);
    return fits ? 10 * (tens - '0') + (ones - '0') : 0;
}

static const struct nidsd_quic_family *family_of(uint32_t version)
{
    if (version >> 24 == 'Q' && !nidsd_quic_google_number(version))
        return NULL;
    for (size_t i = 0; i < NIDSD_COUNT_OF(families); i++) {
        if (version >= families[i].first && version <= families[i].last)
            return &families[i];
    }
    return NULL;
}

static bool read_google_header(struct nidsd_quic_packet *packet, uint8_t flags,
                               struct nidsd_cursor *cursor)
{
    static const uint8_t number_lengths[] = { 1, 2, 4, 6 };
    packet->destination_id = nidsd_cursor_take(cursor, GOOGLE_ID_SIZE);
    packet->version = nidsd_cursor_be32(cursor);
    unsigned number = nidsd_quic_google_number(packet->version);
    if (number == 0 || number >= GOOGLE_CRYPTO_FRAMES)
        return false;
    packet->family = family_of(packet->version);
    packet->type = NIDSD_QUIC_INITIAL; /* or encrypted: the header does not say */
    packet->number_at = packet->bytes.length - cursor->left;
    packet->number_length = number_lengths[flags >> 4 & 3];
    return true;
}

static size_t unpack_length(uint8_t nibble)
{
    return nibble ? nibble + 3 : 0;
}

static bool read_ids(struct nidsd_quic_packet *packet, struct nidsd_cursor *cursor)
{
    bool packed = packet->family && (packet->family->traits & PACKED);
    uint8_t first = nidsd_cursor_u8(cursor);
    packet->destination_id = nidsd_cursor_take(cursor, packed ? unpack_length(first >> 4) : first);
    size_t source_length = packed ? unpack_length(first & 15) : nidsd_cursor_u8(cursor);
    nidsd_cursor_skip(cursor, source_length);
    return !cursor->failed && packet->destination_id.length <= NIDSD_QUIC_LONGEST_ID &&
           source_length <= NIDSD_QUIC_LONGEST_ID;
}

/* Up to Q048 a packet has no token and no length, and its header is in the clear. */
static void read_google_type(struct nidsd_quic_packet *packet, uint8_t first)
{
    bool two_bits = nidsd_quic_google_number(packet->version) >= GOOGLE_TWO_BIT_TYPES;
    if (two_bits ? (first >> 4 & 3) == TYPE_INITIAL : first == GOOGLE_INITIAL)
        packet->type = NIDSD_QUIC_INITIAL;
    packet->number_length = (first & 3) + 1;
}

static bool read_type_and_length(struct nidsd_quic_packet *packet, uint8_t first,
                                 struct nidsd_cursor *cursor)
{
    /* Version 2 numbers the types one higher. */
    enum long_type type = ((first >> 4) - !!(packet->family->traits & LIKE_2)) & 3;
    if (type == TYPE_RETRY) {
        packet->type = NIDSD_QUIC_RESTART;
        return true;
    }
    if (type == TYPE_INITIAL) {
        packet->type = NIDSD_QUIC_INITIAL;
        nidsd_cursor_skip(cursor, nidsd_quic_varint(cursor)); /* the token */
    }
    uint64_t length = nidsd_quic_varint(cursor);
    packet->number_at = packet->bytes.length - cursor->left;
    nidsd_cursor_skip(cursor, length);
    packet->bytes.length -= cursor->left;
    return !cursor->failed;
}

bool nidsd_quic_packet_read(struct nidsd_quic_packet *packet, struct nidsd_slice bytes)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(bytes);
    uint8_t first = nidsd_cursor_u8(&cursor);
    *packet = (struct nidsd_quic_packet){ .type = NIDSD_QUIC_OPAQUE, .bytes = bytes };
    if (!(first & NIDSD_QUIC_LONG_HEADER))
        return nidsd_quic_may_name_version(first) && read_google_header(packet, first, &cursor);
    packet->version = nidsd_cursor_be32(&cursor);
    packet->family = family_of(packet->version);
    if (!read_ids(packet, &cursor))
        return false;
    packet->number_at = bytes.length - cursor.left;
    if (packet->version == 0)
        packet->type = NIDSD_QUIC_RESTART;
    else if (packet->family && packet->family->salt)
        return read_type_and_length(packet, first, &cursor);
    else if (packet->family && (packet->family->traits & NIDSD_QUIC_GOOGLE_FRAMES))
        read_google_type(packet, first);
    return true;
}
