/* Finds the frames in a capture's bytes, which may arrive in pieces of any size. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/cursor.h"
#include "base/vector.h"

enum {
    /* A longer packet or block is taken for corruption. */
    NIDSD_FORMAT_MAX_RECORD = 64 << 20,
    NIDSD_PCAPNG_SECTION_BLOCK = 0x0a0d0d0a,
};

enum nidsd_format_kind {
    NIDSD_FORMAT_UNKNOWN,
    NIDSD_FORMAT_PCAP,
    NIDSD_FORMAT_PCAPNG,
};

struct nidsd_format_interface {
    uint16_t link_type;
    uint32_t snap_length;
    uint64_t ns_per_tick; /* 0 unless a tick is a whole number of nanoseconds */
    uint64_t ticks_per_second;
    int64_t offset_seconds;
};

/* All zeros is the state at the start of a file. */
struct nidsd_format {
    enum nidsd_format_kind kind;
    bool big_endian;
    uint64_t frames;
    /* pcap */
    struct nidsd_format_interface link;
    size_t record_header_size;
    /* pcapng */
    NIDSD_VECTOR(struct nidsd_format_interface) interfaces; /* of this section */
    uint64_t last_time_ns;
};

enum nidsd_record {
    NIDSD_RECORD_FRAME,
    NIDSD_RECORD_OTHER,
    NIDSD_RECORD_PARTIAL,
    NIDSD_RECORD_BAD,
};

/*
 * Reads up to max frames, which point into the cursor's bytes, and leaves the cursor at the first
 * record that is partial or bad. False for a bad one; *count is set even so.
 */
bool nidsd_format_read(struct nidsd_format *format, struct nidsd_cursor *bytes,
                       struct nidsd_frame *frames, size_t max, size_t *count,
                       struct nidsd_error *err);
void nidsd_format_release(struct nidsd_format *format);

/* One block, for nidsd_format_read(). */
enum nidsd_record nidsd_pcapng_read(struct nidsd_format *format, struct nidsd_cursor *bytes,
                                    struct nidsd_frame *frame, struct nidsd_error *err);

static inline uint16_t nidsd_format_u16(const struct nidsd_format *format,
                                        struct nidsd_cursor *cursor)
{
    uint16_t value = nidsd_cursor_le16(cursor);
    return format->big_endian ? __builtin_bswap16(value) : value;
}

static inline uint32_t nidsd_format_u32(const struct nidsd_format *format,
                                        struct nidsd_cursor *cursor)
{
    uint32_t value = nidsd_cursor_le32(cursor);
    return format->big_endian ? __builtin_bswap32(value) : value;
}

static inline void nidsd_format_frame(struct nidsd_format *format, struct nidsd_frame *frame,
                                      struct nidsd_slice data, uint32_t length, uint64_t time_ns,
                                      uint16_t link_type)
{
    *frame = (struct nidsd_frame){
        .data = data.data,
        .captured = data.length,
        .length = nidsd_max(length, data.length),
        .time_ns = time_ns,
        .number = ++format->frames,
        .link_type = link_type,
    };
}
