/* Tells the formats apart, and reads classic pcap. */
#include "capture/file/format.h"

#include <stdlib.h>

#include "base/error.h"

enum {
    PCAP_HEADER_SIZE = 24,
    PCAP_RECORD_SIZE = 16,
    PCAP_MAJOR_VERSION = 2,
    /* Some writers exceed the snap length that they declare, but not this one. */
    USUAL_SNAP_LENGTH = 262144,
};

static const struct pcap_variant {
    uint32_t magic;
    uint32_t ns_per_tick;
    uint32_t record_header_size;
} pcap_variants[] = {
    { 0xa1b2c3d4, 1000, PCAP_RECORD_SIZE },
    { 0xa1b23c4d, 1, PCAP_RECORD_SIZE },
    { 0xa1b2cd34, 1000, PCAP_RECORD_SIZE + 8 }, /* Kuznetzov's, with the interface and more */
};

static const struct {
    const char *magic;
    const char *advice;
} other_formats[] = {
    { "\xfd\x37zX", "it is compressed with xz; unpack it first" },
    { "BZh", "it is compressed with bzip2; unpack it first" },
    { "\x04\x22\x4d\x18", "it is compressed with lz4; unpack it first" },
    { "PK\x03\x04", "it is a zip archive; unpack it first" },
    { "snoo", "it is in snoop's format; convert it with editcap" },
    { "GMBU", "it is in Network Monitor's format; convert it with editcap" },
};

static const struct pcap_variant *find_variant(uint32_t magic)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(pcap_variants); i++) {
        if (pcap_variants[i].magic == magic)
            return &pcap_variants[i];
    }
    return NULL;
}

static enum nidsd_record refuse(struct nidsd_slice start, struct nidsd_error *err)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(other_formats); i++) {
        if (nidsd_slice_starts(start, other_formats[i].magic)) {
            nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "not a pcap or pcapng capture: %s",
                            other_formats[i].advice);
            return NIDSD_RECORD_BAD;
        }
    }
    nidsd_error_set(err, NIDSD_ERR_INVALID, "not a pcap or pcapng capture");
    return NIDSD_RECORD_BAD;
}

static enum nidsd_record read_pcap_header(struct nidsd_format *format, struct nidsd_cursor *bytes,
                                          struct nidsd_error *err)
{
    struct nidsd_cursor header = *bytes;
    uint32_t magic = nidsd_cursor_le32(&header);
    const struct pcap_variant *little = find_variant(magic);
    const struct pcap_variant *variant = little ? little : find_variant(__builtin_bswap32(magic));
    if (!variant)
        return refuse(nidsd_cursor_rest(bytes), err);
    if (bytes->left < PCAP_HEADER_SIZE)
        return NIDSD_RECORD_PARTIAL;

    format->big_endian = !little;
    uint16_t version = nidsd_format_u16(format, &header);
    if (version != PCAP_MAJOR_VERSION) {
        nidsd_error_set(err, NIDSD_ERR_UNSUPPORTED, "pcap version %u is not supported", version);
        return NIDSD_RECORD_BAD;
    }
    nidsd_cursor_skip(&header, 10); /* minor version, time zone, accuracy */
    uint32_t snap_length = nidsd_max(nidsd_format_u32(format, &header), USUAL_SNAP_LENGTH);
    format->link = (struct nidsd_format_interface){
        .link_type = (uint16_t)nidsd_format_u32(format, &header), /* the rest describes the FCS */
        .snap_length = nidsd_min(snap_length, NIDSD_FORMAT_MAX_RECORD),
        .ns_per_tick = variant->ns_per_tick,
    };
    format->record_header_size = variant->record_header_size;
    format->kind = NIDSD_FORMAT_PCAP;
    *bytes = header;
    return NIDSD_RECORD_OTHER;
}

static enum nidsd_record read_start(struct nidsd_format *format, struct nidsd_cursor *bytes,
                                    struct nidsd_frame *frame, struct nidsd_error *err)
{
    struct nidsd_cursor start = *bytes;
    uint32_t magic = nidsd_cursor_le32(&start);
    if (start.failed)
        return NIDSD_RECORD_PARTIAL;
    if (magic == NIDSD_PCAPNG_SECTION_BLOCK)
        return nidsd_pcapng_read(format, bytes, frame, err);
    return read_pcap_header(format, bytes, err);
}

static enum nidsd_record read_pcap_record(struct nidsd_format *format, struct nidsd_cursor *bytes,
                                          struct nidsd_frame *frame, struct nidsd_error *err)
{
    if (bytes->left < PCAP_RECORD_SIZE)
        return NIDSD_RECORD_PARTIAL;
    struct nidsd_cursor record = { .pos = bytes->pos, .left = PCAP_RECORD_SIZE };
    uint32_t seconds = nidsd_format_u32(format, &record);
    uint32_t ticks = nidsd_format_u32(format, &record);
    uint32_t captured = nidsd_format_u32(format, &record);
    uint32_t length = nidsd_format_u32(format, &record);

    /* Captures joined with cat: the next file's header reads as an empty packet. */
    if (captured == 0 && (find_variant(seconds) || find_variant(__builtin_bswap32(seconds))))
        return read_pcap_header(format, bytes, err);
    if (captured > format->link.snap_length) {
        nidsd_error_set(err, NIDSD_ERR_INVALID,
                        "a packet claims to hold %u bytes, and the limit is %u", captured,
                        format->link.snap_length);
        return NIDSD_RECORD_BAD;
    }
    size_t size = format->record_header_size + captured;
    if (bytes->left < size)
        return NIDSD_RECORD_PARTIAL;

    struct nidsd_slice data = nidsd_slice_of(bytes->pos + format->record_header_size, captured);
    uint64_t time_ns = seconds * 1000000000ULL + ticks * format->link.ns_per_tick;
    nidsd_format_frame(format, frame, data, length, time_ns, format->link.link_type);
    nidsd_cursor_skip(bytes, size);
    return NIDSD_RECORD_FRAME;
}

bool nidsd_format_read(struct nidsd_format *format, struct nidsd_cursor *bytes,
                       struct nidsd_frame *frames, size_t max, size_t *count,
                       struct nidsd_error *err)
{
    enum nidsd_record record = NIDSD_RECORD_OTHER;
    size_t found = 0;
    if (format->kind == NIDSD_FORMAT_UNKNOWN)
        record = read_start(format, bytes, frames, err);
    while (found < max && (record == NIDSD_RECORD_FRAME || record == NIDSD_RECORD_OTHER)) {
        if (format->kind == NIDSD_FORMAT_PCAP)
            record = read_pcap_record(format, bytes, &frames[found], err);
        else
            record = nidsd_pcapng_read(format, bytes, &frames[found], err);
        found += record == NIDSD_RECORD_FRAME;
    }
    *count = found;
    return record != NIDSD_RECORD_BAD;
}

void nidsd_format_release(struct nidsd_format *format)
{
    free(format->interfaces.items);
}
