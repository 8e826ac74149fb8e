#include "output/sniffer/packet_text.h"

#include <net/ethernet.h>

#include "output/sniffer/headers.h"

enum {
    DUMP_WIDTH = 16
};

/* Goes through a frame's levels, outermost first. */
struct levels {
    const struct nidsd_decoder *decoder;
    struct nidsd_packet packets[2];
    struct nidsd_packet *packet;
    uint64_t counters[NIDSD_COUNTER_COUNT]; /* which nobody reads */
};

static void first_level(struct levels *levels, const struct nidsd_frame *frame)
{
    levels->packet = &levels->packets[0];
    nidsd_decode_frame(levels->decoder, frame, levels->packet, levels->counters);
}

static bool next_level(struct levels *levels)
{
    struct nidsd_packet *inner = &levels->packets[levels->packet == levels->packets];
    if (!nidsd_decode_tunnel(levels->decoder, levels->packet, inner, levels->counters))
        return false;
    levels->packet = inner;
    return true;
}

static void print_end(struct nidsd_json *out, const struct nidsd_packet *packet, unsigned side)
{
    bool has_port = packet->flags & NIDSD_PACKET_PORTS;
    bool in_brackets = has_port && packet->tuple.ip_version == 6;
    nidsd_json_raw(out, "[", in_brackets);
    nidsd_sniff_address(out, &packet->tuple, side);
    nidsd_json_raw(out, "]", in_brackets);
    if (has_port)
        nidsd_snort_print(out, ":%u", packet->tuple.ports[side]);
}

static void print_subject(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    if (packet->tuple.ip_version) {
        nidsd_snort_protocol(out, &packet->tuple);
        nidsd_snort_print(out, "%s ", packet->flags & NIDSD_PACKET_FRAGMENT ? " fragment" : "");
        print_end(out, packet, 0);
        nidsd_snort_print(out, " -> ");
        print_end(out, packet, 1);
    } else if (packet->flags & NIDSD_PACKET_INVALID) {
        nidsd_snort_print(out, "not decoded");
    } else {
        nidsd_snort_print(out, "%s", packet->ethertype == ETHERTYPE_ARP ? "ARP" : "not IP");
    }
}

/* It is about the innermost IP packet, as rules are. */
static void print_headline(struct nidsd_json *out, struct levels *levels,
                           const struct nidsd_frame *frame)
{
    first_level(levels, frame);
    struct nidsd_packet subject = *levels->packet;
    while (next_level(levels)) {
        if (levels->packet->tuple.ip_version)
            subject = *levels->packet;
    }
    print_subject(out, &subject);
    nidsd_snort_print(out, ", %u bytes", (unsigned)nidsd_max(frame->length, frame->captured));
    if (frame->captured < frame->length)
        nidsd_snort_print(out, " (%u captured)", frame->captured);
    if (frame->number)
        nidsd_snort_print(out, ", packet %llu", (unsigned long long)frame->number);
    nidsd_sniff_end_line(out);
}

static void print_faults(struct nidsd_json *out, const struct nidsd_packet *packet)
{
    if (packet->event_count == 0)
        return;
    bool is_malformed =
        (packet->flags & NIDSD_PACKET_INVALID) && packet->skipped != NIDSD_SKIP_TRUNCATED;
    nidsd_sniff_label(out, is_malformed ? "Broken" : "Note");
    for (size_t i = 0; i < packet->event_count; i++)
        nidsd_snort_print(out, " %s", nidsd_decode_event_name(packet->events[i]));
    nidsd_sniff_end_line(out);
}

static void print_dump_line(struct nidsd_json *out, size_t offset, struct nidsd_slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    char hex[3 * DUMP_WIDTH + 3];
    char text[DUMP_WIDTH];
    memset(hex, ' ', sizeof(hex));
    for (size_t i = 0; i < bytes.length; i++) {
        uint8_t byte = bytes.data[i];
        char *pair = hex + 3 * i + (i >= DUMP_WIDTH / 2);
        pair[0] = digits[byte >> 4];
        pair[1] = digits[byte & 0xf];
        text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
    }
    nidsd_snort_print(out, "  %04zx  ", offset);
    nidsd_json_raw(out, hex, sizeof(hex) - 1);
    nidsd_json_raw(out, text, bytes.length);
    nidsd_sniff_end_line(out);
}

void nidsd_packet_text(struct nidsd_json *out, const struct nidsd_decoder *decoder,
                       struct nidsd_calendar *calendar, const struct nidsd_frame *frame, bool dumps)
{
    struct levels levels = { .decoder = decoder };
    nidsd_snort_time(out, calendar, frame->time_ns);
    nidsd_json_raw(out, " ", 1);
    print_headline(out, &levels, frame);
    first_level(&levels, frame);
    do {
        nidsd_sniff_link(out, levels.packet);
        nidsd_sniff_network(out, levels.packet);
        nidsd_sniff_transport(out, levels.packet);
        nidsd_sniff_tunnel(out, levels.packet);
        print_faults(out, levels.packet);
    } while (next_level(&levels));

    struct nidsd_slice bytes = nidsd_slice_of(frame->data, frame->captured);
    for (size_t at = 0; dumps && at < bytes.length; at += DUMP_WIDTH)
        print_dump_line(out, at, nidsd_slice_first(nidsd_slice_after(bytes, at), DUMP_WIDTH));
    nidsd_sniff_end_line(out);
}
