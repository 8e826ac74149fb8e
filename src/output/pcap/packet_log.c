/*
 * The packet log: classic pcap. tcpdump reads no file that has two link types, not even pcapng, so
 * other links become Ethernet.
 */
#include <net/ethernet.h>

#include "decode/decode.h"
#include "output/common/calendar.h"
#include "output/destinations/log_file.h"
#include "output/format.h"
#include "output/pcap/pcap_file.h"

enum {
    ETHERTYPE_EXPERIMENTAL = 0x88b5
};

static void put_header(uint32_t variant, struct nidsd_json *out)
{
    struct nidsd_pcap_header header = nidsd_pcap_header(NIDSD_LINK_ETHERNET, false);
    nidsd_json_raw(out, &header, sizeof(header));
}

static off_t whole_length(FILE *file, off_t size)
{
    return nidsd_pcap_whole_length(file, size, nidsd_pcap_header(NIDSD_LINK_ETHERNET, false),
                                   false);
}

static const struct nidsd_framing framing = {
    .record_length = nidsd_pcap_record_length,
    .header = put_header,
    .whole_length = whole_length,
    .file_kind = "a packet log",
};

static bool shape_file(const struct nidsd_list_item *section, struct nidsd_log_file_spec *file,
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
    if (event->logged.audience != NIDSD_FOR_PACKET_LOG)
        return false;
    const struct nidsd_frame *frame = event->logged.frame;
    struct nidsd_slice bytes = nidsd_slice_of(frame->data, frame->captured);
    struct ether_header ethernet = ethernet_for(event);
    size_t added = frame->link_type == NIDSD_LINK_ETHERNET ? 0 : sizeof(ethernet);
    if (added && event->logged.ip.length)
        bytes = event->logged.ip;
    size_t uncaptured = nidsd_max(frame->length, frame->captured) - frame->captured;
    struct nidsd_pcap_record record = {
        .seconds = nidsd_seconds_in_32_bits(frame->time_ns),
        .fraction = frame->time_ns % NIDSD_NS_PER_SECOND / 1000,
        .captured = nidsd_min(added + bytes.length, NIDSD_PCAP_SNAP_LENGTH),
        .length = nidsd_min(added + bytes.length + uncaptured, UINT32_MAX),
    };
    nidsd_json_raw(out, &record, sizeof(record));
    nidsd_json_raw(out, &ethernet, added);
    nidsd_json_raw(out, bytes.data, record.captured - added);
    return true;
}

/* It has no state, so any pointer will do for an instance. */
static void *pcap_start(const struct nidsd_list_item *section, const struct nidsd_ruleset *ruleset,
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
    .hears_packets = true,
    .open = pcap_start,
    .write = pcap_write,
};
