/*
 * The packet log: classic pcap. tcpdump reads no file that has two link types, not even pcapng, so
 * other links become Ethernet.
 */
#include <net/ethernet.h>

#include "decode/decode.h"
#include "output/destinations/log_file.h"
#include "output/format.h"

enum {
    SNAP_LENGTH = 262144,
    ETHERTYPE_EXPERIMENTAL = 0x88b5,
};

/* Both are in this machine's byte order, which the magic number tells. */
static const struct {
    uint32_t magic;
    uint16_t version[2];
    uint32_t unused[2];
    uint32_t snap_length;
    uint32_t link_type;
} file_header = { 0xa1b2c3d4, { 2, 4 }, { 0 }, SNAP_LENGTH, NIDSD_LINK_ETHERNET };

struct record {
    uint32_t seconds;
    uint32_t microseconds;
    uint32_t captured;
    uint32_t length;
};

static void put_header(uint32_t variant, struct nidsd_json *out)
{
    nidsd_json_raw(out, &file_header, sizeof(file_header));
}

static size_t record_length(struct nidsd_slice records)
{
    struct record record;
    memcpy(&record, records.data, sizeof(record));
    return sizeof(record) + record.captured;
}

/* Where the last whole record ends; -1 if this is no packet log. */
static off_t whole_length(FILE *file, off_t size)
{
    uint8_t header[sizeof(file_header)];
    size_t length = fread(header, 1, sizeof(header), file);
    if (ferror(file) || memcmp(header, &file_header, length) != 0)
        return -1;
    if (length < sizeof(header))
        return 0;
    off_t end = sizeof(header);
    struct record record;
    while (fread(&record, sizeof(record), 1, file) == 1) {
        off_t next = end + (off_t)sizeof(record) + record.captured;
        if (record.captured > SNAP_LENGTH || fseeko(file, next, SEEK_SET) != 0)
            return -1;
        if (next > size)
            break;
        end = next;
    }
    return ferror(file) ? -1 : end;
}

static const struct nidsd_framing framing = {
    .record_length = record_length,
    .header = put_header,
    .whole_length = whole_length,
    .file_kind = "a packet log",
};

static bool shape_file(const struct nidsd_section *section, struct nidsd_log_file_spec *file,
                       struct nidsd_error *err)
{
    file->lazy = true;
    file->literal = true;
    file->size_limit = nidsd_option(section, NIDSD_OPTION_PACKET_LOG_LIMIT);
    file->size_limit_key = "packet-log.limit";
    return true;
}

static struct ether_header ethernet_for(const struct nidsd_event *event)
{
    struct ether_header header = { .ether_type = htons(ETHERTYPE_EXPERIMENTAL) };
    if (event->packet->ethernet)
        memcpy(&header, event->packet->ethernet, offsetof(struct ether_header, ether_type));
    if (event->logged.ip.length)
        header.ether_type =
            htons(event->logged.ip.data[0] >> 4 == 6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP);
    return header;
}

static bool pcap_write(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    if (event->type != NIDSD_EVENT_PACKET)
        return false;
    const struct nidsd_frame *frame = event->logged.frame;
    struct nidsd_slice bytes = nidsd_slice_of(frame->data, frame->captured);
    struct ether_header ethernet = ethernet_for(event);
    size_t added = frame->link_type == NIDSD_LINK_ETHERNET ? 0 : sizeof(ethernet);
    if (added && event->logged.ip.length)
        bytes = event->logged.ip;
    size_t uncaptured = nidsd_max(frame->length, frame->captured) - frame->captured;
    struct record record = {
        .seconds = frame->time_ns / NIDSD_NS_PER_SECOND,
        .microseconds = frame->time_ns % NIDSD_NS_PER_SECOND / 1000,
        .captured = nidsd_min(added + bytes.length, SNAP_LENGTH),
        .length = nidsd_min(added + bytes.length + uncaptured, UINT32_MAX),
    };
    nidsd_json_raw(out, &record, sizeof(record));
    nidsd_json_raw(out, &ethernet, added);
    nidsd_json_raw(out, bytes.data, record.captured - added);
    return true;
}

/* It has no state, so any pointer will do for an instance. */
static void *pcap_start(const struct nidsd_section *section, const struct nidsd_ruleset *ruleset,
                        struct nidsd_worker *worker, struct nidsd_error *err)
{
    nidsd_worker_subscribe(worker, NIDSD_EVENT_PACKET, NULL);
    return worker;
}

const struct nidsd_format nidsd_format_pcap = {
    .name = "packet-log",
    .filename = "logged.pcap",
    .framing = &framing,
    .shape_file = shape_file,
    .open = pcap_start,
    .write = pcap_write,
};
