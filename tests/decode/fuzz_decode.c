/*
 * One frame through the decoder and the sniffer, after its link type in two bytes, and a byte that
 * says how much was not captured.
 */
#include <assert.h>

#include "decode/decode.h"
#include "output/sniffer/packet_text.h"
#include "tests/support/fuzz.h"

static const struct nidsd_decoder *stock_decoder(void)
{
    static struct nidsd_decoder decoder;
    if (!decoder.max_layers) {
        struct nidsd_error err;
        struct nidsd_settings *settings = nidsd_settings_new();
        if (!settings || !nidsd_decoder_init(&decoder, settings, &err))
            abort();
        nidsd_settings_free(settings);
    }
    return &decoder;
}

static void check_inside(const struct nidsd_frame *frame, struct nidsd_slice part)
{
    assert(part.length == 0 || (part.data >= frame->data && part.length <= frame->captured &&
                                part.data + part.length <= frame->data + frame->captured));
}

static void check(const struct nidsd_packet *packet)
{
    check_inside(packet->frame, packet->ip_header);
    check_inside(packet->frame, packet->transport);
    check_inside(packet->frame, packet->payload);
    check_inside(packet->frame, packet->inner);
    check_inside(packet->frame, nidsd_slice_of(packet->ethernet, packet->ethernet ? 14 : 0));
    assert(packet->transport_header_length <= packet->transport.length);
    /* Whatever cannot be inspected says why. */
    assert(packet->skipped || packet->tuple.ip_version);
    assert(packet->skipped || !(packet->flags & NIDSD_PACKET_INVALID));
    for (size_t i = 0; i < packet->event_count; i++)
        assert(nidsd_decode_event_name(packet->events[i]));

    if (packet->tuple.ip_version == 4)
        nidsd_ipv4_checksum_valid(packet);
    if (nidsd_packet_is(packet, IPPROTO_TCP) || nidsd_packet_is(packet, IPPROTO_UDP) ||
        nidsd_packet_is_icmp(packet))
        nidsd_transport_checksum(packet);
}

static void check_text(const struct nidsd_frame *frame, bool with_payload)
{
    static struct nidsd_calendar calendar;
    struct nidsd_json text = { 0 };
    nidsd_packet_text(&text, stock_decoder(), &calendar, frame, with_payload);
    for (size_t i = 0; i < text.length; i++)
        assert(text.data[i] == '\n' || (text.data[i] >= ' ' && text.data[i] <= '~'));
    assert(memmem(text.data, text.length, "\n\n", 2) == text.data + text.length - 2);
    nidsd_json_release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    const struct nidsd_decoder *decoder = stock_decoder();
    struct nidsd_frame frame = {
        .data = data + 3,
        .captured = size - 3,
        .length = size - 3 + (data[2] & 0xf8),
        .link_type = data[0] << 8 | data[1],
    };
    uint64_t counters[NIDSD_COUNTER_COUNT] = { 0 };
    struct nidsd_packet levels[17];
    struct nidsd_packet *packet = levels;
    nidsd_decode_frame(decoder, &frame, packet, counters);
    check(packet);
    while (nidsd_decode_tunnel(decoder, packet, packet + 1, counters))
        check(++packet);
    nidsd_decode_dispatch_hash(decoder, &frame);
    check_text(&frame, data[2] & 1);
    return 0;
}
