#include "output/pcap/pcap_file.h"

struct nidsd_pcap_header nidsd_pcap_header(uint16_t link_type, bool nanoseconds)
{
    return (struct nidsd_pcap_header){
        .magic = nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4,
        .version = { 2, 4 },
        .snap_length = NIDSD_PCAP_SNAP_LENGTH,
        .link_type = link_type,
    };
}

size_t nidsd_pcap_record_length(struct nidsd_slice records)
{
    struct nidsd_pcap_record record;
    memcpy(&record, records.data, sizeof(record));
    return sizeof(record) + record.captured;
}

off_t nidsd_pcap_whole_length(FILE *file, off_t size, struct nidsd_pcap_header expected,
                              bool any_link)
{
    uint8_t header[sizeof(expected)];
    size_t length = fread(header, 1, sizeof(header), file);
    size_t compared = any_link ? offsetof(struct nidsd_pcap_header, link_type) : sizeof(header);
    if (ferror(file) || memcmp(header, &expected, nidsd_min(length, compared)) != 0)
        return -1;
    if (length < sizeof(header))
        return 0;
    off_t end = sizeof(header);
    struct nidsd_pcap_record record;
    while (fread(&record, sizeof(record), 1, file) == 1) {
        off_t next = end + (off_t)sizeof(record) + record.captured;
        if (record.captured > NIDSD_PCAP_SNAP_LENGTH || fseeko(file, next, SEEK_SET) != 0)
            return -1;
        if (next > size)
            break;
        end = next;
    }
    return ferror(file) ? -1 : end;
}
