/* The classic pcap file, in this machine's byte order, which its magic number tells. */
#pragma once

#include "output/framing.h"

enum {
    NIDSD_PCAP_SNAP_LENGTH = 262144
};

struct nidsd_pcap_header {
    uint32_t magic;
    uint16_t version[2];
    uint32_t unused[2];
    uint32_t snap_length;
    uint32_t link_type;
};

struct nidsd_pcap_record {
    uint32_t seconds;
    uint32_t fraction;
    uint32_t captured;
    uint32_t length;
};

struct nidsd_pcap_header nidsd_pcap_header(uint16_t link_type, bool nanoseconds);
/* Of the first of these records. */
size_t nidsd_pcap_record_length(struct nidsd_slice records);
/*
 * Where the last whole record ends. -1 if the file has another header, or with "any_link" if it
 * differs in more than the link type.
 */
off_t nidsd_pcap_whole_length(FILE *file, off_t size, struct nidsd_pcap_header expected,
                              bool any_link);
