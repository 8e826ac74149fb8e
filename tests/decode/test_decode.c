/* Sound packets: their fields, their payloads, and the links that carry them. */
#include "tests/decode/rig.h"

static void assert_hello(const struct nidsd_packet *packet)
{
    assert_events(packet, "");
    assert_payload(packet, "hello");
    assert_int_equal(packet->skipped, NIDSD_SKIP_NONE);
    assert_int_equal(packet->depth, 0);
}

static void assert_address(const struct nidsd_address *address, const char *text)
{
    struct nidsd_address expected;
    assert_true(nidsd_address_parse(nidsd_slice_text(text), &expected));
    assert_true(nidsd_address_equal(address, &expected));
}

static void assert_segment(const struct nidsd_packet *packet)
{
    assert_hello(packet);
    assert_address(&packet->tuple.addresses[0], "10.0.0.1");
    assert_address(&packet->tuple.addresses[1], "10.0.0.2");
    assert_int_equal(packet->tuple.ports[0], RIG_SOURCE_PORT);
    assert_int_equal(packet->tuple.ports[1], 80);
    assert_int_equal(packet->flags,
                     NIDSD_PACKET_TRANSPORT | NIDSD_PACKET_PORTS | NIDSD_PACKET_DONT_FRAGMENT);
    assert_int_equal(packet->ttl, 64);
    assert_int_equal(packet->ip_id, 0x1234);
    assert_int_equal(packet->ip_header.length, 20);
    assert_int_equal(packet->transport_header_length, 32);
    assert_int_equal(packet->tcp.seq, 0x01020304);
    assert_int_equal(packet->tcp.ack, 0x05060708);
    assert_int_equal(packet->tcp.flags, NIDSD_TCP_PSH | NIDSD_TCP_ACK);
    assert_int_equal(packet->tcp.window, 0x2000);
    assert_int_equal(packet->tcp.urgent, 7);
    assert_int_equal(packet->tcp.options, NIDSD_TCP_HAS_TIMESTAMP);
    assert_int_equal(packet->tcp.ts_value, 9);
    assert_int_equal(packet->tcp.ts_echo, 10);
}

static void segment_is_the_same_by_the_short_cut_and_the_long_way(void **state)
{
    struct rig *rig = *state;
    struct wire segment = wire_tcp("0101 080a 00000009 0000000a", wire_text("hello"));
    struct wire ip = wire_patch(wire_ipv4(IPPROTO_TCP, segment), 6, "4000");
    assert_segment(rig_decode(rig, wire_ethernet(0x0800, ip)));
    assert_segment(rig_decode_as(rig, NIDSD_LINK_RAW, ip, SIZE_MAX));
    ip = wire_patch(ip, 40, "080a 00000009 0000000a 0101");
    assert_segment(rig_decode(rig, wire_ethernet(0x0800, ip)));

    assert_int_equal(rig->counters[NIDSD_COUNTER_ETHERNET], 2);
    assert_int_equal(rig->counters[NIDSD_COUNTER_IPV4], 3);
    assert_int_equal(rig->counters[NIDSD_COUNTER_TCP], 3);
}

static void syn_options_are_read(void **state)
{
    struct wire syn = wire_tcp("020405b4 0402 01 030307 2202", wire_text(""));
    const struct nidsd_packet *packet = rig_decode(*state, wire_frame6(IPPROTO_TCP, syn));
    assert_events(packet, "");
    assert_address(&packet->tuple.addresses[1], "2001:db8::2");
    assert_int_equal(packet->tcp.options, NIDSD_TCP_HAS_MSS | NIDSD_TCP_HAS_SACK_OK |
                                              NIDSD_TCP_HAS_WSCALE | NIDSD_TCP_HAS_FAST_OPEN);
    assert_int_equal(packet->tcp.mss, 1460);
    assert_int_equal(packet->tcp.wscale, 7);
}

static void every_link_leads_to_ip(void **state)
{
    static const struct {
        uint16_t link_type;
        unsigned ip_version;
        const char *header;
    } links[] = {
        { NIDSD_LINK_NULL, 4, "02000000" },
        { NIDSD_LINK_NULL, 6, "1e000000" },
        { NIDSD_LINK_LOOP, 4, "00000002" },
        { NIDSD_LINK_LOOP, 6, "00000018" },
        { NIDSD_LINK_RAW, 6, "" },
        { NIDSD_LINK_IPV4, 4, "" },
        { NIDSD_LINK_IPV6, 6, "" },
        { NIDSD_LINK_PPP, 4, "ff03 0021" },
        { NIDSD_LINK_PPP, 6, "57" },
        { NIDSD_LINK_PPPOE, 4, "1100 0001 0023 0021" },
        { NIDSD_LINK_CISCO_HDLC, 4, "0f00 0800" },
        { NIDSD_LINK_LINUX_SLL, 6, "0000 0001 0006 0200000000010000 86dd" },
        { NIDSD_LINK_LINUX_SLL2, 4, "0800 0000 00000002 0001 00 06 0200000000010000" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(links); i++) {
        struct wire ip = links[i].ip_version == 4 ? wire_hello4() : wire_hello6();
        assert_hello(
            rig_decode_as(*state, links[i].link_type, wire_after(links[i].header, ip), SIZE_MAX));
    }
}

static void every_tag_and_label_leads_to_ip(void **state)
{
    static const struct {
        uint16_t type;
        const char *headers;
    } shims[] = {
        { 0x8100, "0005 0800" },
        { 0x8847, "000640ff 000651ff" },
        { 0x8847, "000001ff" },
        { 0x8847, "000641ff 00000000 020000000002 020000000001 0800" },
        { 0x8864, "1100 0001 0023 0021" },
        { 0x8864, "1100 0001 0022 21" },
        { 0x8926, "00000000 0800" },
        { 0x88e7, "00000000 020000000002 020000000001 0800" },
        { 0x8903, "0000 020000000002 020000000001 0800" },
        { 0x894f, "0002 02 01 00000000" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(shims); i++) {
        struct wire inner = wire_after(shims[i].headers, wire_hello4());
        assert_hello(rig_decode(*state, wire_ethernet(shims[i].type, inner)));
    }
}

static void vlans_are_listed_outermost_first(void **state)
{
    struct rig *rig = *state;
    struct wire tags = wire_after("e001 9100 0002 8100 0fff 0800", wire_hello4());
    const struct nidsd_packet *packet = rig_decode(rig, wire_ethernet(0x88a8, tags));
    assert_hello(packet);
    assert_int_equal(packet->vlan_count, 3);
    assert_memory_equal(packet->vlans, ((uint16_t[]){ 1, 2, 4095 }), sizeof(packet->vlans));
    assert_int_equal(rig->counters[NIDSD_COUNTER_VLAN], 1);
    assert_int_equal(rig->counters[NIDSD_COUNTER_QINQ], 1);
    assert_int_equal(rig->counters[NIDSD_COUNTER_QINQINQ], 1);
}

static void padding_and_trailing_bytes_are_no_payload(void **state)
{
    struct wire padded = wire_frame4(IPPROTO_TCP, wire_tcp("", wire_text("hello")));
    padded.length += 6;
    assert_hello(rig_decode(*state, padded));

    struct wire trailing = wire_udp(53, wire_text("hello"));
    trailing.length += 3;
    assert_hello(rig_decode(*state, wire_frame4(IPPROTO_UDP, trailing)));
}

static void options_and_extensions_belong_to_the_ip_header(void **state)
{
    struct wire udp = wire_udp(53, wire_text("hello"));
    struct wire ip = wire_ipv4_options("01 83070400000000", IPPROTO_UDP, udp);
    const struct nidsd_packet *packet = rig_decode(*state, wire_ethernet(0x0800, ip));
    assert_hello(packet);
    assert_int_equal(packet->ip_header.length, 28);
    assert_int_equal(packet->ipv4_options, NIDSD_IPV4_OPTION_NOP | NIDSD_IPV4_OPTION_LSRR);

    const char *chain = "2b00 05020000 0000  3300 020000000000  1101 0000 00000001 00000001";
    packet = rig_decode(*state, wire_frame6(IPPROTO_HOPOPTS, wire_after(chain, udp)));
    assert_hello(packet);
    assert_int_equal(packet->ip_header.length, 40 + 28);
    assert_int_equal(packet->tuple.protocol, IPPROTO_UDP);
}

static void other_protocols_have_suricatas_payloads(void **state)
{
    static const struct {
        unsigned ip_version;
        uint8_t protocol;
        const char *header;
        const char *payload;
    } cases[] = {
        { 4, IPPROTO_SCTP, "0001 0002 00000000 00000000", "hello, all the world" },
        { 4, IPPROTO_ESP, "00000001 00000001", "hello, all the world" },
        { 4, IPPROTO_AH, "0101 0000 00000001 00000001 0800 0000 0001 0002",
          "hello, all the world" },
        { 4, IPPROTO_ICMP, "0800 0000 0001 0002", "hello, all the world" },
        { 4, IPPROTO_ICMP, "0d00 0000 0001 0002", "he world" },
        { 4, IPPROTO_ICMP, "0900 0000 0102 0000", "ll the world" },
        { 6, IPPROTO_ICMPV6, "8000 0000 0001 0002", "hello, all the world" },
        { 6, IPPROTO_ICMPV6, "8700 0000", "hello, all t" },
        { 4, IPPROTO_IGMP, "", "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct wire inner = wire_after(cases[i].header, wire_text("hello, all the world"));
        struct wire frame = cases[i].ip_version == 4 ? wire_frame4(cases[i].protocol, inner)
                                                     : wire_frame6(cases[i].protocol, inner);
        const struct nidsd_packet *packet = rig_decode(*state, frame);
        assert_events(packet, "");
        assert_payload(packet, cases[i].payload);
    }
}

static void icmp_fields_are_read(void **state)
{
    const struct nidsd_packet *packet =
        rig_decode(*state, wire_frame4(IPPROTO_ICMP, wire_hex("0800 0000 0102 0304")));
    assert_true(packet->icmp.has_id);
    assert_int_equal(packet->icmp.type, 8);
    assert_int_equal(packet->icmp.id, 0x0102);
    assert_int_equal(packet->icmp.seq, 0x0304);

    struct wire too_big = wire_after("0200 0000 00000500", wire_hello6());
    packet = rig_decode(*state, wire_frame6(IPPROTO_ICMPV6, too_big));
    assert_false(packet->icmp.has_id);
    assert_int_equal(packet->icmp.mtu, 1280);
}

static void unreachable_names_the_quoted_flow(void **state)
{
    struct wire quoted = wire_ipv4_options("01010101", IPPROTO_UDP, wire_udp(53, wire_text("")));
    struct wire frame = wire_frame4(IPPROTO_ICMP, wire_after("0303 0000 00000000", quoted));
    const struct nidsd_packet *packet = rig_decode(*state, frame);
    assert_true(packet->flags & NIDSD_PACKET_ICMP_ERROR);
    assert_int_equal(packet->quoted.protocol, IPPROTO_UDP);
    assert_int_equal(packet->quoted.ports[1], 53);
    assert_address(&packet->quoted.addresses[1], "10.0.0.2");

    packet = rig_decode(*state, wire_patch(frame, 34, "0b00"));
    assert_false(packet->flags & NIDSD_PACKET_ICMP_ERROR);
}

static void offloaded_length_means_the_rest_of_the_frame(void **state)
{
    struct wire segment = wire_tcp("", wire_text("hello"));
    assert_hello(rig_decode(*state, wire_patch(wire_frame4(IPPROTO_TCP, segment), 16, "0000")));
    assert_hello(rig_decode(*state, wire_patch(wire_frame6(IPPROTO_TCP, segment), 18, "0000")));
}

static void snap_length_leaves_what_remains(void **state)
{
    struct wire text = wire_text("hello, world");
    const struct wire frames[] = {
        wire_frame4(IPPROTO_TCP, wire_tcp("", text)),
        wire_frame4(IPPROTO_UDP, wire_udp(53, text)),
        wire_frame6(IPPROTO_UDP, wire_udp(53, text)),
        wire_frame4(IPPROTO_IPIP, wire_ipv4(IPPROTO_UDP, wire_udp(53, text))),
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(frames); i++) {
        const struct nidsd_packet *packet =
            rig_decode_as(*state, NIDSD_LINK_ETHERNET, frames[i], frames[i].length - 7);
        assert_payload(packet, "hello");
        assert_events(packet, packet->tuple.ip_version == 4 ? "ipv4.trunc_pkt" : "ipv6.trunc_pkt");
        assert_int_equal(packet->skipped, NIDSD_SKIP_TRUNCATED);
        assert_false(packet->flags & NIDSD_PACKET_INVALID);
    }
}

static void a_cut_anywhere_is_put_down_to_the_snap_length(void **state)
{
    struct wire ip = wire_ipv4_options("0101010101010101", IPPROTO_TCP,
                                       wire_tcp("020405b4", wire_text("hello")));
    struct wire frame = wire_ethernet(0x8100, wire_after("0005 0800", ip));
    for (size_t captured = 0; captured < frame.length; captured++) {
        const struct nidsd_packet *packet =
            rig_decode_as(*state, NIDSD_LINK_ETHERNET, frame, captured);
        assert_int_equal(packet->skipped, NIDSD_SKIP_TRUNCATED);
        assert_int_equal(packet->event_count, 1);
    }
    frame.length += 4;
    assert_hello(rig_decode_as(*state, NIDSD_LINK_ETHERNET, frame, frame.length - 4));
}

static void what_is_not_ip_is_counted_as_such(void **state)
{
    struct wire arp = wire_ethernet(0x0806, wire_hex("0001 0800 06 04 0001"));
    assert_int_equal(rig_decode(*state, arp)->skipped, NIDSD_SKIP_NOT_IP);
    struct wire lcp = wire_ethernet(0x8864, wire_hex("1100 0001 0006 c021 09010004"));
    assert_int_equal(rig_decode(*state, lcp)->skipped, NIDSD_SKIP_NOT_IP);
    const uint16_t wireless = 105;
    assert_int_equal(rig_decode_as(*state, wireless, arp, SIZE_MAX)->skipped,
                     NIDSD_SKIP_UNKNOWN_LINK);
}

static void bad_settings_are_named(void **state)
{
    struct rig *rig = *state;
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig->settings, "decoder.vxlan.ports", "70000", &err));
    assert_false(nidsd_decoder_init(&rig->decoder, rig->settings, &err));
    assert_non_null(strstr(err.text, "decoder.vxlan.ports"));
    assert_true(nidsd_settings_set(rig->settings, "decoder.max-layers", "256", &err));
    assert_false(nidsd_decoder_init(&rig->decoder, rig->settings, &err));
    assert_non_null(strstr(err.text, "decoder.max-layers"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(segment_is_the_same_by_the_short_cut_and_the_long_way),
        RIG_TEST(syn_options_are_read),
        RIG_TEST(every_link_leads_to_ip),
        RIG_TEST(every_tag_and_label_leads_to_ip),
        RIG_TEST(vlans_are_listed_outermost_first),
        RIG_TEST(padding_and_trailing_bytes_are_no_payload),
        RIG_TEST(options_and_extensions_belong_to_the_ip_header),
        RIG_TEST(other_protocols_have_suricatas_payloads),
        RIG_TEST(icmp_fields_are_read),
        RIG_TEST(unreachable_names_the_quoted_flow),
        RIG_TEST(offloaded_length_means_the_rest_of_the_frame),
        RIG_TEST(snap_length_leaves_what_remains),
        RIG_TEST(a_cut_anywhere_is_put_down_to_the_snap_length),
        RIG_TEST(what_is_not_ip_is_counted_as_such),
        RIG_TEST(bad_settings_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
