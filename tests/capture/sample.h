/* Writes capture files in memory. */
#pragma once

#include "base/pool.h"

/* All zeros is an empty, little-endian one. */
struct sample {
    struct nidsd_pool pool;
    struct nidsd_bytes bytes;
    bool big_endian;
};

void sample_release(struct sample *sample);
void sample_bytes(struct sample *sample, const void *bytes, size_t length);
void sample_number(struct sample *sample, uint64_t value, size_t size);

void sample_pcap_header(struct sample *sample, uint32_t magic, uint32_t link_type);
/* The packet was ten bytes longer on the wire. "extra" bytes follow its record's usual fields. */
void sample_pcap_packet(struct sample *sample, uint32_t seconds, uint32_t ticks, size_t extra,
                        const char *text);

/* A pcapng block is begun, filled, and ended with what sample_begin_block() returned. */
size_t sample_begin_block(struct sample *sample, uint32_t type);
void sample_end_block(struct sample *sample, size_t start);
void sample_section(struct sample *sample);
/* A resolution or an offset of 0 is left out. */
void sample_interface(struct sample *sample, uint16_t link_type, uint32_t snap_length,
                      uint8_t resolution, int64_t offset);
void sample_enhanced_packet(struct sample *sample, uint32_t interface, uint64_t ticks,
                            const char *text);

/* Each adds one compressed member. */
void sample_gzip(struct sample *sample, struct nidsd_slice plain);
void sample_zstd(struct sample *sample, struct nidsd_slice plain);
