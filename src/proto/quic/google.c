#include "proto/quic/google.h"

#include "base/text.h"

enum {
    HASH_SIZE = 12,
    LAST_WITH_PRIVATE_FLAGS = 33,
    FIRST_BIG_ENDIAN = 39,
    HANDSHAKE_STREAM = 1,

    FRAME_PADDING = 0,
    FRAME_STOP_WAITING = 6,
    FRAME_PING = 7,
    FRAME_CRYPTO = 8,
    FRAME_ACK = 0x40,
    ACK_HAS_BLOCKS = 0x20,
    FRAME_STREAM = 0x80,
    STREAM_HAS_LENGTH = 0x20,

    TAG_SIZE = 4,
    ENTRY_SIZE = 8, /* a tag, and where its value ends */
};

struct nidsd_slice nidsd_gquic_clear_frames(const struct nidsd_quic_packet *packet)
{
    bool has_flags = nidsd_quic_google_number(packet->version) <= LAST_WITH_PRIVATE_FLAGS;
    return nidsd_slice_after(packet->bytes,
                             packet->number_at + packet->number_length + HASH_SIZE + has_flags);
}

static uint64_t read_number(struct nidsd_cursor *cursor, size_t length, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++) {
        uint64_t byte = nidsd_cursor_u8(cursor);
        value = big_endian ? value << 8 | byte : value | byte << (8 * i);
    }
    return value;
}

/* Its type is 01nullmm: more blocks follow, and the lengths of the largest number and of a block.
 */
static void skip_ack(struct nidsd_cursor *frames, uint8_t type)
{
    static const uint8_t lengths[] = { 1, 2, 4, 6 };
    size_t block_size = lengths[type & 3];
    nidsd_cursor_skip(frames, lengths[type >> 2 & 3] + sizeof(uint16_t));
    size_t more_blocks = type & ACK_HAS_BLOCKS ? nidsd_cursor_u8(frames) : 0;
    nidsd_cursor_skip(frames, block_size + more_blocks * (1 + block_size));
    size_t times = nidsd_cursor_u8(frames);
    nidsd_cursor_skip(frames, times ? 3 * times + 2 : 0);
}

/* Its type is 1fdoooss: FIN, a length follows, and the lengths of the offset and of the stream. */
static uint64_t read_stream(struct nidsd_cursor *frames, uint8_t type, uint32_t version,
                            uint64_t *offset, struct nidsd_slice *piece)
{
    unsigned number = nidsd_quic_google_number(version);
    bool big_endian = number == 0 || number >= FIRST_BIG_ENDIAN;
    size_t offset_bits = type >> 2 & 7;
    uint64_t stream = read_number(frames, (type & 3) + 1, big_endian);
    *offset = read_number(frames, offset_bits ? offset_bits + 1 : 0, big_endian);
    size_t length = type & STREAM_HAS_LENGTH ? read_number(frames, 2, big_endian) : frames->left;
    *piece = nidsd_cursor_take(frames, length);
    return stream;
}

bool nidsd_gquic_next_piece(struct nidsd_cursor *frames, const struct nidsd_quic_packet *packet,
                            uint64_t *offset, struct nidsd_slice *piece)
{
    while (frames->left) {
        uint8_t type = nidsd_cursor_u8(frames);
        if (type & FRAME_STREAM) {
            if (read_stream(frames, type, packet->version, offset, piece) == HANDSHAKE_STREAM)
                return !frames->failed;
        } else if (type & FRAME_ACK) {
            skip_ack(frames, type);
        } else if (type == FRAME_CRYPTO) {
            *offset = nidsd_quic_varint(frames);
            *piece = nidsd_cursor_take(frames, nidsd_quic_varint(frames));
            return !frames->failed;
        } else if (type == FRAME_STOP_WAITING) {
            nidsd_cursor_skip(frames, packet->number_length);
        } else if (type != FRAME_PADDING && type != FRAME_PING) {
            return false;
        }
    }
    return false;
}

/* Leaves the cursor at the values. */
static struct nidsd_cursor take_entries(struct nidsd_cursor *message)
{
    nidsd_cursor_skip(message, TAG_SIZE);
    size_t count = nidsd_cursor_le16(message);
    nidsd_cursor_le16(message);
    return nidsd_cursor_of(nidsd_cursor_take(message, count * ENTRY_SIZE));
}

/* A short tag is filled up with zeros. */
static struct nidsd_slice take_tag(struct nidsd_cursor *entries)
{
    struct nidsd_slice tag = nidsd_cursor_take(entries, TAG_SIZE);
    while (tag.length && tag.data[tag.length - 1] == 0)
        tag.length--;
    return tag;
}

struct nidsd_slice nidsd_gquic_hello(struct nidsd_slice bytes)
{
    struct nidsd_slice none = { 0 };
    if (!nidsd_slice_starts(bytes, "CHLO"))
        return none;
    struct nidsd_cursor message = nidsd_cursor_of(bytes);
    uint32_t start = 0;
    for (struct nidsd_cursor entries = take_entries(&message); entries.left;) {
        take_tag(&entries);
        uint32_t end = nidsd_cursor_le32(&entries);
        if (end < start)
            return none;
        start = end;
    }
    nidsd_cursor_skip(&message, start);
    return message.failed ? none : nidsd_slice_first(bytes, bytes.length - message.left);
}

bool nidsd_gquic_tag_value(struct nidsd_slice hello, const char *tag, struct nidsd_slice *value)
{
    struct nidsd_cursor message = nidsd_cursor_of(hello);
    uint32_t start = 0;
    for (struct nidsd_cursor entries = take_entries(&message); entries.left;) {
        bool found = nidsd_slice_is(take_tag(&entries), tag);
        uint32_t end = nidsd_cursor_le32(&entries);
        *value = nidsd_cursor_take(&message, end - start);
        if (found)
            return true;
        start = end;
    }
    return false;
}

bool nidsd_gquic_cyu_string(struct nidsd_slice hello, unsigned version, struct nidsd_arena *arena,
                            struct nidsd_slice *text)
{
    struct nidsd_cursor message = nidsd_cursor_of(hello);
    struct nidsd_cursor entries = take_entries(&message);
    char *start = nidsd_arena_take(arena, NIDSD_DECIMAL_SIZE + 1 + entries.left);
    if (!start)
        return false;
    char *out = nidsd_text_decimal(start, version);
    *out++ = ',';
    while (entries.left) {
        struct nidsd_slice tag = take_tag(&entries);
        nidsd_cursor_le32(&entries);
        out = mempcpy(out, tag.data, tag.length);
        if (entries.left)
            *out++ = '-';
    }
    *text = nidsd_slice_of(start, out - start);
    return true;
}
