/* Broken and odd packets, and the events that they raise. */
#include "tests/decode/rig.h"

enum outcome {
    GOES_ON,
    REJECTED
};

struct example {
    unsigned type; /* of what the bytes are: an Ethernet type or an IP protocol */
    const char *bytes;
    const char *events;
    enum outcome outcome;
};

static void check(struct rig *rig, struct wire frame, const char *events, enum outcome outcome)
{
    rig_decode(rig, frame);
    const struct nidsd_packet *packet = &rig->levels[0];
    assert_events(packet, events);
    assert_int_equal(!!(packet->flags & NIDSD_PACKET_INVALID), outcome == REJECTED);
    assert_int_equal(packet->skipped == NIDSD_SKIP_MALFORMED, outcome == REJECTED);
    if (outcome == REJECTED) {
        assert_false(packet->flags & NIDSD_PACKET_TRANSPORT);
        assert_payload(packet, "");
    }
}

static void link_headers(void **state)
{
    static const struct example examples[] = {
        { 0x1234, "", "ethernet.unknown_ethertype", GOES_ON },
        { 0x8100, "0005 08", "vlan.header_too_small", REJECTED },
        { 0x8100, "0005 1234", "ethernet.unknown_ethertype vlan.unknown_type", GOES_ON },
        { 0x8100, "0001 8100 0002 8100 0003 8100 0004 0800", "vlan.too_many_layers", REJECTED },
        { 0x8926, "00000000", "vntag.header_too_small", REJECTED },
        { 0x88e7, "00000000", "ieee8021ah.header_too_small", REJECTED },
        { 0x8903, "0000", "dce.pkt_too_small", REJECTED },
        { 0x8847, "000640ff", "mpls.header_too_small", REJECTED },
        { 0x8847, "000641ff 45", "mpls.pkt_too_small", REJECTED },
        { 0x8847, "000011ff", "mpls.bad_label_router_alert", REJECTED },
        { 0x8847, "000031ff", "mpls.bad_label_implicit_null", REJECTED },
        { 0x8847, "000041ff", "mpls.bad_label_reserved", REJECTED },
        { 0x8847, "000641ff 70000000", "mpls.unknown_payload_type", REJECTED },
        { 0x8863, "1101 0000 0000", "pppoe.wrong_code", REJECTED },
        { 0x8863, "1109 0000 0008 0101", "pppoe.malformed_tags", REJECTED },
        { 0x8864, "1100 0001", "pppoe.pkt_too_small", REJECTED },
        { 0x8864, "1100 0001 0003 0021 45", "ppp.ip4_pkt_too_small", REJECTED },
        { 0x8864, "1100 0001 0003 0057 60", "ppp.ip6_pkt_too_small", REJECTED },
        { 0x8864, "1100 0001 0002 002b", "ppp.unsup_proto", GOES_ON },
        { 0x8864, "1100 0001 0002 1235", "ppp.wrong_type", REJECTED },
        { 0x894f, "4002 0201 00000000 45", "nsh.unsupported_version", REJECTED },
        { 0x894f, "0002 0101 00000000 45", "nsh.bad_header_length", REJECTED },
        { 0x894f, "0002 0209 00000000 45", "nsh.unknown_payload", REJECTED },
    };
    for (const struct example *e = examples; e < examples + NIDSD_COUNT_OF(examples); e++)
        check(*state, wire_ethernet(e->type, wire_hex(e->bytes)), e->events, e->outcome);
    check(*state, wire_hex("020000000002"), "ethernet.pkt_too_small", REJECTED);
}

static void ip_headers(void **state)
{
    struct rig *rig = *state;
    struct wire v4 = wire_ethernet(0x0800, wire_hello4());
    check(rig, wire_cut(v4, 33), "ipv4.pkt_too_small", REJECTED);
    check(rig, wire_patch(v4, 14, "55"), "ipv4.wrong_ip_version", REJECTED);
    check(rig, wire_patch(v4, 14, "44"), "ipv4.hlen_too_small", REJECTED);
    check(rig, wire_patch(v4, 16, "0013"), "ipv4.iplen_smaller_than_hlen", REJECTED);
    check(rig, wire_cut(v4, v4.length - 1), "ipv4.trunc_pkt", REJECTED);
    struct wire v6 = wire_ethernet(0x86dd, wire_hello6());
    check(rig, wire_cut(v6, 53), "", REJECTED);
    check(rig, wire_patch(v6, 14, "40"), "ipv6.wrong_ip_version", REJECTED);
    check(rig, wire_cut(v6, v6.length - 1), "ipv6.trunc_pkt", REJECTED);
    assert_int_equal(rig->levels[0].tuple.ip_version, 0);
    assert_int_equal(rig->counters[NIDSD_COUNTER_INVALID], 8);
}

static void ipv4_options(void **state)
{
    static const struct example examples[] = {
        { 0, "94040000", "ipv4.opt_pad_required", GOES_ON },
        { 0, "94040000 94040000", "ipv4.opt_duplicate", GOES_ON },
        { 0, "63040000 63040000", "ipv4.opt_invalid", GOES_ON },
        { 0, "07070300 00000000", "ipv4.opt_malformed", GOES_ON },
        { 0, "44080601 00000000", "ipv4.opt_malformed", GOES_ON },
        { 0, "88030000 00000000", "ipv4.opt_invalid_len", GOES_ON },
        { 0, "01010101 01010107", "ipv4.opt_eol_required", GOES_ON },
        { 0, "07090400 00000000", "ipv4.opt_invalid_len", REJECTED },
        { 0, "07000400 00000000", "ipv4.opt_invalid_len", REJECTED },
    };
    for (const struct example *e = examples; e < examples + NIDSD_COUNT_OF(examples); e++) {
        struct wire ip = wire_ipv4_options(e->bytes, IPPROTO_UDP, wire_udp(53, wire_text("hi")));
        check(*state, wire_ethernet(0x0800, ip), e->events, e->outcome);
    }
}

static void broken_tcp_options_do_not_hide_the_payload(void **state)
{
    static const struct example examples[] = {
        { 0, "02030501", "tcp.opt_invalid_len" },     { 0, "02080000", "tcp.opt_invalid_len" },
        { 0, "08000000", "tcp.opt_invalid_len" },     { 0, "04020402", "tcp.opt_duplicate" },
        { 0, "03030f00", "tcp.opt_wscale_over_max" },
    };
    struct rig *rig = *state;
    for (const struct example *e = examples; e < examples + NIDSD_COUNT_OF(examples); e++) {
        check(rig, wire_frame4(IPPROTO_TCP, wire_tcp(e->bytes, wire_text("hi"))), e->events,
              GOES_ON);
        assert_payload(&rig->levels[0], "hi");
    }
}

static void headers_over_ipv4(void **state)
{
    static const struct example examples[] = {
        { 6, "0001 0002", "tcp.pkt_too_small", REJECTED },
        { 6, "0001 0002 00000000 00000000 4002 0000 00000000", "tcp.invalid_optlen", REJECTED },
        { 6, "0001 0002 00000000 00000000 8002 0000 00000000", "tcp.hlen_too_small", REJECTED },
        { 17, "0001 0002", "udp.hlen_too_small", REJECTED },
        { 17, "0001 0002 0009 0000", "udp.pkt_too_small", REJECTED },
        { 17, "0001 0002 0007 0000", "udp.len_invalid", REJECTED },
        { 132, "0001 0002", "sctp.pkt_too_small", REJECTED },
        { 50, "00000001", "esp.pkt_too_small", REJECTED },
        { 58, "8000 0000 00000000", "ipv4.icmpv6", REJECTED },
        { 1, "0800 0000", "icmpv4.pkt_too_small", REJECTED },
        { 1, "6400 0000 00000000", "icmpv4.unknown_type", GOES_ON },
        { 1, "0801 0000 00000000", "icmpv4.unknown_code", GOES_ON },
        { 1, "0303 0000 00000000 45", "icmpv4.ipv4_trunc_pkt", GOES_ON },
        { 47, "0000", "gre.pkt_too_small", REJECTED },
        { 47, "0002 0800", "gre.wrong_version", REJECTED },
        { 47, "0100 0800", "gre.version0_recur", REJECTED },
        { 47, "0008 0800", "gre.version0_flags", REJECTED },
        { 47, "2000 0800", "gre.version0_hdr_too_big", REJECTED },
        { 47, "4000 0800 00000000 08000004", "gre.version0_malformed_sre_hdr", REJECTED },
        { 47, "a001 880b 00000000", "gre.version1_chksum", REJECTED },
        { 47, "2001 0800 00000000", "gre.version1_wrong_protocol", REJECTED },
        { 47, "0001 880b", "gre.version1_no_key", REJECTED },
        { 47, "3081 880b 00000000", "gre.version1_hdr_too_big", REJECTED },
    };
    for (const struct example *e = examples; e < examples + NIDSD_COUNT_OF(examples); e++)
        check(*state, wire_frame4(e->type, wire_hex(e->bytes)), e->events, e->outcome);
}

static void headers_over_ipv6(void **state)
{
    static const struct example examples[] = {
        { 0, "3b01 05020000 0100", "ipv6.trunc_exthdr", REJECTED },
        { 0, "1100 05020000 0000", "ipv6.trunc_exthdr", REJECTED },
        { 0, "3b00 010400000000", "ipv6.hopopts_only_padding", GOES_ON },
        { 0, "3b00 070400000000", "ipv6.hopopts_unknown_opt", GOES_ON },
        { 0, "3b00 05020000 0100", "ipv6.zero_len_padn", GOES_ON },
        { 0, "3b00 050900000000", "ipv6.exthdr_invalid_optlen", GOES_ON },
        { 0, "0000 05020000 0000 3b00 05020000 0000", "ipv6.exthdr_dupl_hh", GOES_ON },
        { 60, "3b00 000000000000", "ipv6.dstopts_only_padding", GOES_ON },
        { 43, "3b00 000000000000", "ipv6.rh_type_0", GOES_ON },
        { 43, "2b00 020000000000 3b00 020000000000", "ipv6.exthdr_dupl_rh", GOES_ON },
        { 44, "3b00 0000 00000001", "ipv6.exthdr_useless_fh", GOES_ON },
        { 44, "3b01 0001 00000001", "ipv6.fh_non_zero_reserved_field", GOES_ON },
        { 51, "3b01 0001 00000001 00000001", "ipv6.exthdr_ah_res_not_null", GOES_ON },
        { 59, "00", "ipv6.data_after_none_header", GOES_ON },
        { 99, "", "ipv6.unknown_next_header", GOES_ON },
        { 1, "0800 0000 00000000", "ipv6.icmpv4", GOES_ON },
        { 4, "45", "ipv6.ipv4_in_ipv6_too_small", REJECTED },
        { 41, "60", "ipv6.ipv6_in_ipv6_too_small", REJECTED },
        { 58, "8000 0000", "icmpv6.pkt_too_small", REJECTED },
        { 58, "0000 0000 00000000", "icmpv6.unknown_type", GOES_ON },
        { 58, "0500 0000 00000000", "icmpv6.unassigned_type", GOES_ON },
        { 58, "6400 0000 00000000", "icmpv6.experimentation_type", GOES_ON },
        { 58, "8001 0000 00000000", "icmpv6.unknown_code", GOES_ON },
        { 58, "0100 0000 00000000 60", "icmpv6.ipv6_trunc_pkt", GOES_ON },
        { 58, "8200 0000 00000000", "icmpv6.mld_message_with_invalid_hl", GOES_ON },
    };
    for (const struct example *e = examples; e < examples + NIDSD_COUNT_OF(examples); e++)
        check(*state, wire_frame6(e->type, wire_hex(e->bytes)), e->events, e->outcome);
}

static void names_lead_back_to_their_events(void **state)
{
    for (int event = 0; event < NIDSD_DECODE_EVENT_COUNT; event++)
        assert_int_equal(nidsd_decode_event_find(nidsd_slice_text(nidsd_decode_event_name(event))),
                         event);
    assert_int_equal(nidsd_decode_event_find(nidsd_slice_text("ipv4")), -1);
    assert_null(nidsd_decode_event_name(NIDSD_DECODE_EVENT_COUNT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(link_headers),
        RIG_TEST(ip_headers),
        RIG_TEST(ipv4_options),
        RIG_TEST(broken_tcp_options_do_not_hide_the_payload),
        RIG_TEST(headers_over_ipv4),
        RIG_TEST(headers_over_ipv6),
        RIG_TEST(names_lead_back_to_their_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
