/*
 * unified2, as barnyard2 and idstools read it. A record is its type, its length and its body, all
 * big-endian. An alert is an event record and a packet record, which are written or lost together.
 */
#include <net/ethernet.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/error.h"
#include "decode/decode.h"
#include "output/common/calendar.h"
#include "output/destinations/log_file.h"
#include "output/format.h"

enum record_type {
    PACKET = 2,
    IPV4_EVENT = 104,
    IPV6_EVENT = 105,
};

enum {
    RECORD_HEADER_SIZE = 8,
    EVENT_SIZE_WITHOUT_ADDRESSES = 52,
    PACKET_HEADER_SIZE = 28,
    LONGEST_PACKET = 65535 + ETH_HLEN,
    LONGEST_RECORD = 1 << 20, /* of any writer: a longer one is damage, and not the file's end */
    IMPACT_BLOCKED = 0x20,
};

enum blocked {
    NOT_BLOCKED,
    BLOCKED,
    WOULD_HAVE_BLOCKED,
};

struct unified2 {
    uint32_t sensor_id;
    bool writes_events;
    bool writes_packets;
    uint8_t segment[NIDSD_LONGEST_SEGMENT];
};

static void put(struct nidsd_json *out, uint32_t number, size_t size)
{
    uint32_t big_endian = htonl(number);
    nidsd_json_raw(out, (const uint8_t *)&big_endian + sizeof(big_endian) - size, size);
}

static void put_time(struct nidsd_json *out, uint64_t time_ns)
{
    put(out, nidsd_seconds_in_32_bits(time_ns), 4);
    put(out, time_ns % NIDSD_NS_PER_SECOND / 1000, 4);
}

static void begin_record(const struct unified2 *unified2, const struct nidsd_event *event,
                         enum record_type type, size_t size, struct nidsd_json *out)
{
    put(out, type, 4);
    put(out, size, 4);
    put(out, unified2->sensor_id, 4);
    put(out, event->alert.number, 4);
}

static enum blocked blocked_of(const struct nidsd_event *event)
{
    if (!nidsd_action_blocks(event->alert.action))
        return NOT_BLOCKED;
    return nidsd_event_is_inline(event) ? BLOCKED : WOULD_HAVE_BLOCKED;
}

/* A datagram made from fragments has no link of its own, so its last frame is asked. */
static uint32_t mpls_label(const struct nidsd_event *event)
{
    struct nidsd_slice labels = nidsd_packet_mpls(event->packet);
    if (labels.length == 0 && event->packet->frame && !nidsd_packet_is_frame(event->packet)) {
        uint64_t counters[NIDSD_COUNTER_COUNT] = { 0 };
        struct nidsd_packet outermost;
        nidsd_decode_frame(nidsd_event_decoder(event), event->packet->frame, &outermost, counters);
        labels = nidsd_packet_mpls(&outermost);
    }
    struct nidsd_cursor cursor = nidsd_cursor_of(labels);
    return nidsd_cursor_be32(&cursor) >> 12;
}

static void put_event(const struct unified2 *unified2, const struct nidsd_event *event,
                      struct nidsd_json *out)
{
    const struct nidsd_rule_info *rule = event->alert.rule;
    const struct nidsd_packet *packet = event->packet;
    const struct nidsd_tuple *tuple = &packet->tuple;
    bool is_ipv6 = tuple->ip_version == 6;
    size_t address_size = is_ipv6 ? sizeof(struct in6_addr) : sizeof(struct in_addr);
    begin_record(unified2, event, is_ipv6 ? IPV6_EVENT : IPV4_EVENT,
                 EVENT_SIZE_WITHOUT_ADDRESSES + 2 * address_size, out);
    put_time(out, event->time_ns);
    put(out, rule->sid, 4);
    put(out, rule->gid, 4);
    put(out, rule->rev, 4);
    put(out, rule->class_id, 4);
    put(out, rule->priority, 4);
    for (size_t side = 0; side < 2; side++) {
        const uint8_t *end = tuple->addresses[side].bytes + sizeof(struct in6_addr);
        nidsd_json_raw(out, end - address_size, address_size);
    }
    bool is_icmp = nidsd_packet_is_icmp(packet);
    put(out, is_icmp ? packet->icmp.type : tuple->ports[0], 2);
    put(out, is_icmp ? packet->icmp.code : tuple->ports[1], 2);
    put(out, tuple->protocol, 1);
    enum blocked blocked = blocked_of(event);
    put(out, blocked == BLOCKED ? IMPACT_BLOCKED : 0, 1);
    put(out, 0, 1); /* the impact, which only Sourcefire's products gave */
    put(out, blocked, 1);
    put(out, mpls_label(event), 4);
    put(out, packet->vlans[0], 2);
    put(out, 0, 2); /* the policy */
}

static void put_packet(const struct unified2 *unified2, const struct nidsd_event *event,
                       uint16_t link_type, struct nidsd_slice link, struct nidsd_slice rest,
                       struct nidsd_json *out)
{
    rest = nidsd_slice_first(rest, LONGEST_PACKET - link.length);
    size_t length = link.length + rest.length;
    begin_record(unified2, event, PACKET, PACKET_HEADER_SIZE + length, out);
    put(out, nidsd_seconds_in_32_bits(event->time_ns), 4);
    put_time(out, event->time_ns);
    put(out, link_type, 4);
    put(out, length, 4);
    nidsd_json_raw(out, link.data, link.length);
    nidsd_json_raw(out, rest.data, rest.length);
}

/* Readers disagree on the number of the link type for raw IP, so it gets an Ethernet header. */
static void put_ip_packet(const struct unified2 *unified2, const struct nidsd_event *event,
                          struct nidsd_slice ip, struct nidsd_json *out)
{
    struct ether_header header = {
        .ether_type = htons(ip.length && ip.data[0] >> 4 == 6 ? ETHERTYPE_IPV6 : ETHERTYPE_IP)
    };
    if (event->packet->ethernet)
        memcpy(&header, event->packet->ethernet, offsetof(struct ether_header, ether_type));
    put_packet(unified2, event, NIDSD_LINK_ETHERNET, nidsd_slice_of(&header, sizeof(header)), ip,
               out);
}

static void put_evidence(struct unified2 *unified2, const struct nidsd_event *event,
                         struct nidsd_json *out)
{
    const struct nidsd_packet *outer = event->packet;
    while (outer->parent && !(outer->flags & NIDSD_PACKET_REASSEMBLED))
        outer = outer->parent;
    const struct nidsd_frame *frame = outer->frame;
    struct nidsd_slice segment = nidsd_alert_segment(event, unified2->segment);
    if (segment.length)
        put_ip_packet(unified2, event, segment, out);
    else if (frame && ((outer->flags & NIDSD_PACKET_REASSEMBLED) ||
                       (outer->tuple.ip_version && outer->ip_header.data == frame->data)))
        put_ip_packet(unified2, event, outer->bytes, out);
    else if (frame)
        put_packet(unified2, event, frame->link_type, nidsd_slice_of(NULL, 0),
                   nidsd_slice_of(frame->data, frame->captured), out);
}

static bool write_alert(void *instance, const struct nidsd_event *event, struct nidsd_json *out)
{
    struct unified2 *unified2 = instance;
    if (event->type != NIDSD_EVENT_ALERT)
        return false;
    size_t start = out->length;
    if (unified2->writes_events)
        put_event(unified2, event, out);
    if (unified2->writes_packets)
        put_evidence(unified2, event, out);
    return out->length > start;
}

/* Returns the record's type, or 0 if there is none. */
static uint32_t skip_record(struct nidsd_cursor *cursor)
{
    uint32_t type = nidsd_cursor_be32(cursor);
    nidsd_cursor_skip(cursor, nidsd_cursor_be32(cursor));
    return cursor->failed ? 0 : type;
}

/* To a destination, an event and its packet are one record. */
static size_t alert_length(struct nidsd_slice records)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(records);
    uint32_t first = skip_record(&cursor);
    size_t length = records.length - cursor.left;
    if (first != PACKET && skip_record(&cursor) == PACKET)
        return records.length - cursor.left;
    return length;
}

/* Where the last whole record ends; -1 if this is no unified2 file. */
static off_t whole_length(FILE *file, off_t size)
{
    off_t end = 0;
    uint8_t header[RECORD_HEADER_SIZE];
    while (fread(header, sizeof(header), 1, file) == 1) {
        struct nidsd_cursor cursor = nidsd_cursor_of(nidsd_slice_of(header, sizeof(header)));
        uint32_t type = nidsd_cursor_be32(&cursor);
        uint32_t length = nidsd_cursor_be32(&cursor);
        off_t next = end + RECORD_HEADER_SIZE + length;
        if (type == 0 || type > UINT8_MAX || length > LONGEST_RECORD ||
            fseeko(file, next, SEEK_SET) != 0)
            return -1;
        if (next > size)
            break;
        end = next;
    }
    return ferror(file) ? -1 : end;
}

static const struct nidsd_framing framing = {
    .record_length = alert_length,
    .whole_length = whole_length,
    .file_kind = "unified2 records",
};

static bool shape_file(const struct nidsd_list_item *section, struct nidsd_log_file_spec *file,
                       struct nidsd_error *err)
{
    file->literal = true;
    file->stamped = !nidsd_option(section, NIDSD_OPTION_UNIFIED2_NOSTAMP);
    if (!file->rotate_size)
        file->rotate_size = nidsd_option(section, NIDSD_OPTION_UNIFIED2_LIMIT);
    return true;
}

static void *open_unified2(const struct nidsd_list_item *section,
                           const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                           struct nidsd_error *err)
{
    uint64_t sensor_id = nidsd_option(section, NIDSD_OPTION_UNIFIED2_SENSOR);
    if (sensor_id > UINT32_MAX) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "%ssensor-id is above %u", section->prefix,
                        UINT32_MAX);
        return NULL;
    }
    struct unified2 *unified2 = malloc(sizeof(*unified2));
    if (!unified2) {
        nidsd_error_memory(err);
        return NULL;
    }
    unified2->sensor_id = sensor_id;
    unified2->writes_events = nidsd_option(section, NIDSD_OPTION_UNIFIED2_EVENTS);
    unified2->writes_packets = nidsd_option(section, NIDSD_OPTION_UNIFIED2_PAYLOAD);
    if (unified2->writes_packets)
        nidsd_worker_wish_for_segments(worker);
    return unified2;
}

const struct nidsd_format nidsd_format_unified2 = {
    .name = "unified2-alert",
    .filename = "unified2.alert",
    .framing = &framing,
    .shape_file = shape_file,
    .numbers_alerts = true,
    .open = open_unified2,
    .write = write_alert,
    .close = free,
};
