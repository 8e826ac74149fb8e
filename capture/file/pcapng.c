/* pcapng: sections of blocks, with each packet on one of the section's interfaces. */
#include "base/error.h"
#include "capture/file/format.h"

enum {
    INTERFACE_BLOCK = 1,
    OBSOLETE_PACKET_BLOCK = 2,
    SIMPLE_PACKET_BLOCK = 3,
    ENHANCED_PACKET_BLOCK = 6,

    BLOCK_FRAMING_SIZE = 12, /* the type, and the length at both ends */
    BYTE_ORDER_MAGIC = 0x1a2b3c4d,
    MAJOR_VERSION = 1,
    MAX_INTERFACES = 65536,

    OPTION_END = 0,
    OPTION_TIME_RESOLUTION = 9,
    OPTION_TIME_OFFSET = 14,
    RESOLUTION_IS_BINARY = 0x80,

    NS_PER_SECOND = 1000000000,
};

static enum nidsd_record bad(struct nidsd_error *err, const char *cause)
{
    nidsd_error_set(err, NIDSD_ERR_INVALID, "%s", cause);
    return NIDSD_RECORD_BAD;
}

static enum nidsd_record read_section(struct nidsd_format *format, struct nidsd_cursor body,
                                      struct nidsd_error *err)
{
    nidsd_cursor_skip(&body, 4);
    uint16_t version = nidsd_format_u16(format, &body);
    if (version != MAJOR_VERSION) {
        nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "pcapng version %u is not supported", version);
        return NIDSD_RECORD_BAD;
    }
    format->kind = NIDSD_FORMAT_PCAPNG;
    format->interfaces.count = 0;
    return NIDSD_RECORD_OTHER;
}

/* 0 if 64 bits cannot count one second. */
static uint64_t ticks_per_second(uint8_t resolution)
{
    uint64_t base = resolution & RESOLUTION_IS_BINARY ? 2 : 10;
    uint64_t ticks = 1;
    for (unsigned power = resolution & ~RESOLUTION_IS_BINARY; power; power--) {
        if (__builtin_mul_overflow(ticks, base, &ticks))
            return 0;
    }
    return ticks;
}

static int64_t read_i64(const struct nidsd_format *format, struct nidsd_cursor *cursor)
{
    uint64_t first = nidsd_format_u32(format, cursor);
    uint64_t second = nidsd_format_u32(format, cursor);
    return (int64_t)(format->big_endian ? first << 32 | second : second << 32 | first);
}

static void read_interface_options(const struct nidsd_format *format, struct nidsd_cursor options,
                                   struct nidsd_format_interface *interface)
{
    while (options.left) {
        uint16_t code = nidsd_format_u16(format, &options);
        uint16_t length = nidsd_format_u16(format, &options);
        struct nidsd_cursor value = nidsd_cursor_of(nidsd_cursor_take(&options, length));
        if (code == OPTION_END)
            return;
        if (code == OPTION_TIME_RESOLUTION && value.left == 1)
            interface->ticks_per_second = ticks_per_second(nidsd_cursor_u8(&value));
        else if (code == OPTION_TIME_OFFSET && value.left == 8)
            interface->offset_seconds = read_i64(format, &value);
        nidsd_cursor_skip(&options, (4 - length % 4) % 4);
    }
}

static enum nidsd_record read_interface(struct nidsd_format *format, struct nidsd_cursor body,
                                        struct nidsd_error *err)
{
    struct nidsd_format_interface interface = { .ticks_per_second = 1000000 };
    interface.link_type = nidsd_format_u16(format, &body);
    nidsd_cursor_skip(&body, 2);
    interface.snap_length = nidsd_format_u32(format, &body);
    if (body.failed)
        return bad(err, "an interface block is too short");
    read_interface_options(format, body, &interface);
    if (interface.ticks_per_second == 0)
        return bad(err, "an interface has an impossible time resolution");
    if (NS_PER_SECOND % interface.ticks_per_second == 0)
        interface.ns_per_tick = NS_PER_SECOND / interface.ticks_per_second;

    if (format->interfaces.count == MAX_INTERFACES)
        return bad(err, "a section has more than 65536 interfaces");
    if (!NIDSD_VECTOR_PUSH(&format->interfaces, &interface)) {
        nidsd_error_memory(err);
        return NIDSD_RECORD_BAD;
    }
    return NIDSD_RECORD_OTHER;
}

/* Kept between 1970 and 2262, so that adding a time-out to it cannot overflow. */
static uint64_t time_of(const struct nidsd_format_interface *interface, uint64_t ticks)
{
    __int128_t ns = interface->ns_per_tick
                        ? (__int128_t)ticks * interface->ns_per_tick
                        : (__int128_t)ticks * NS_PER_SECOND / interface->ticks_per_second;
    ns += (__int128_t)interface->offset_seconds * NS_PER_SECOND;
    if (ns < 0)
        return 0;
    return ns > INT64_MAX ? INT64_MAX : (uint64_t)ns;
}

static enum nidsd_record read_packet(struct nidsd_format *format, uint32_t interface_id,
                                     struct nidsd_cursor body, struct nidsd_frame *frame,
                                     struct nidsd_error *err)
{
    uint64_t ticks = (uint64_t)nidsd_format_u32(format, &body) << 32;
    ticks |= nidsd_format_u32(format, &body);
    uint32_t captured = nidsd_format_u32(format, &body);
    uint32_t length = nidsd_format_u32(format, &body);
    struct nidsd_slice data = nidsd_cursor_take(&body, captured);
    if (body.failed)
        return bad(err, "a packet is longer than its block");
    if (interface_id >= format->interfaces.count)
        return bad(err, "a packet is on an interface that was not described");

    const struct nidsd_format_interface *interface = &format->interfaces.items[interface_id];
    format->last_time_ns = time_of(interface, ticks);
    nidsd_format_frame(format, frame, data, length, format->last_time_ns, interface->link_type);
    return NIDSD_RECORD_FRAME;
}

/* It has no time of its own, and so takes that of the packet before it. */
static enum nidsd_record read_simple_packet(struct nidsd_format *format, struct nidsd_cursor body,
                                            struct nidsd_frame *frame, struct nidsd_error *err)
{
    uint32_t length = nidsd_format_u32(format, &body);
    if (body.failed)
        return bad(err, "a packet block is too short");
    if (format->interfaces.count == 0)
        return bad(err, "a packet is on an interface that was not described");

    const struct nidsd_format_interface *interface = &format->interfaces.items[0];
    struct nidsd_slice data = nidsd_slice_first(nidsd_cursor_rest(&body), length);
    if (interface->snap_length)
        data = nidsd_slice_first(data, interface->snap_length);
    nidsd_format_frame(format, frame, data, length, format->last_time_ns, interface->link_type);
    return NIDSD_RECORD_FRAME;
}

static enum nidsd_record read_body(struct nidsd_format *format, uint32_t type,
                                   struct nidsd_cursor body, struct nidsd_frame *frame,
                                   struct nidsd_error *err)
{
    uint32_t interface_id;
    switch (type) {
    case ENHANCED_PACKET_BLOCK:
        interface_id = nidsd_format_u32(format, &body);
        return read_packet(format, interface_id, body, frame, err);
    case OBSOLETE_PACKET_BLOCK:
        interface_id = nidsd_format_u16(format, &body);
        nidsd_cursor_skip(&body, 2); /* a count of drops */
        return read_packet(format, interface_id, body, frame, err);
    case SIMPLE_PACKET_BLOCK:
        return read_simple_packet(format, body, frame, err);
    case INTERFACE_BLOCK:
        return read_interface(format, body, err);
    case NIDSD_PCAPNG_SECTION_BLOCK:
        return read_section(format, body, err);
    default:
        return NIDSD_RECORD_OTHER;
    }
}

/* A section's byte order is given after the first field that depends on it. */
static bool learn_byte_order(struct nidsd_format *format, struct nidsd_cursor after_type)
{
    nidsd_cursor_skip(&after_type, 4);
    uint32_t magic = nidsd_cursor_be32(&after_type);
    format->big_endian = magic == BYTE_ORDER_MAGIC;
    return format->big_endian || __builtin_bswap32(magic) == BYTE_ORDER_MAGIC;
}

enum nidsd_record nidsd_pcapng_read(struct nidsd_format *format, struct nidsd_cursor *bytes,
                                    struct nidsd_frame *frame, struct nidsd_error *err)
{
    if (bytes->left < BLOCK_FRAMING_SIZE)
        return NIDSD_RECORD_PARTIAL;
    struct nidsd_cursor block = *bytes;
    uint32_t type = nidsd_format_u32(format, &block);
    if (type == NIDSD_PCAPNG_SECTION_BLOCK && !learn_byte_order(format, block))
        return bad(err, "not a pcapng section header");

    uint32_t size = nidsd_format_u32(format, &block);
    if (size > NIDSD_FORMAT_MAX_RECORD) {
        nidsd_error_set(err, NIDSD_ERR_INVALID,
                        "a block claims to hold %u bytes, and the limit is %d", size,
                        NIDSD_FORMAT_MAX_RECORD);
        return NIDSD_RECORD_BAD;
    }
    if (size < BLOCK_FRAMING_SIZE || size % 4) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "a block claims to hold %u bytes", size);
        return NIDSD_RECORD_BAD;
    }
    if (bytes->left < size)
        return NIDSD_RECORD_PARTIAL;
    struct nidsd_slice body = nidsd_cursor_take(&block, size - BLOCK_FRAMING_SIZE);
    if (nidsd_format_u32(format, &block) != size)
        return bad(err, "the lengths at a block's two ends differ");

    enum nidsd_record record = read_body(format, type, nidsd_cursor_of(body), frame, err);
    if (record != NIDSD_RECORD_BAD)
        *bytes = block;
    return record;
}
