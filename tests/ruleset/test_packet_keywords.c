/* Keywords that test headers, on packets written out byte by byte. */
#include "tests/ruleset/cases.h"

/* From 10.0.0.1 to 10.0.0.2, with TOS 8, id 7, TTL 9 and no checksum. */
#define IPV4(length, fragment, protocol) \
    "\x45\x08\0" length "\0\7" fragment "\x09" protocol "\0\0\x0a\0\0\1\x0a\0\0\2"
/* From ::1 to itself, with hop limit 9. */
#define IPV6(length, protocol) \
    "\x60\0\0\0\0" length protocol "\x09" \
    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
/* With sequence number 3, acknowledgement 4, window 5, MSS 536 and window scale 7. */
#define TCP(flags) \
    IPV4("\x30", "\0\0", "\6") \
    "\0\1\0\2\0\0\0\3\0\0\0\4\x70" flags "\0\5\0\0\0\0\2\4\2\x18\1\3\3\7"
#define PING IPV4("\x1c", "\x40\0", "\1") "\x08\0\xf7\xfc\0\1\0\2"
#define FRAGMENT IPV4("\x1c", "\x20\2", "\x11") "12345678"
#define FRAGMENT6 \
    IPV6("\x10", "\x2c") \
    "\x11\0\0\x11\0\0\0\1" \
    "12345678"
#define TOO_BIG IPV6("\x08", "\x3a") "\2\0\0\0\0\0\4\0"
#define WITH_OPTIONS "\x46\0\0\x18\0\7\0\0\x09\x63\0\0\x0a\0\0\1\x0a\0\0\2\x83\3\4\0"
#define TAGGED "\0\0\0\0\0\0\0\0\0\0\0\0\x81\0\0\x05\x81\0\0\x06\x08\0" PING

static const char header[] = "alert ip any any -> any any";

static void send_link(struct engine_rig *rig, struct nidsd_slice bytes, uint16_t link_type)
{
    struct nidsd_frame frame = { bytes.data, bytes.length, bytes.length, rig->time_ns,
                                 .link_type = link_type };
    nidsd_worker_inspect(rig->worker, &frame, 1);
}

static void send_ip(struct engine_rig *rig, struct nidsd_slice bytes)
{
    send_link(rig, bytes, 101);
}

static void send_ethernet(struct engine_rig *rig, struct nidsd_slice bytes)
{
    send_link(rig, bytes, 1);
}

static void test_ip(void **state)
{
    static const struct rule_case cases[] = {
        { "ttl:9; tos:x08; id:7;", BYTES(PING), HIT },
        { "ttl:>9;", BYTES(PING), MISS },
        { "ttl:8-10;", BYTES(TOO_BIG), HIT },
        { "tos:!8;", BYTES(PING), MISS },
        { "id:!1;", BYTES(TOO_BIG), MISS },
        { "fragbits:D;", BYTES(PING), HIT },
        { "fragbits:+M;", BYTES(PING), MISS },
        { "fragbits:*MD;", BYTES(FRAGMENT), HIT },
        { "fragbits:!R;", BYTES(PING), HIT },
        { "fragoffset:2;", BYTES(FRAGMENT), HIT },
        { "fragoffset:16;", BYTES(FRAGMENT), MISS },
        { "fragoffset:16;", BYTES(FRAGMENT6), HIT },
        { "ipopts:lsrr;", BYTES(WITH_OPTIONS), HIT },
        { "ipopts:rr;", BYTES(WITH_OPTIONS), MISS },
        { "ipopts:any;", BYTES(PING), MISS },
        { "ip_proto:icmp;", BYTES(PING), HIT },
        { "ip_proto:!1;", BYTES(PING), MISS },
        { "ip_proto:>egp;", BYTES(WITH_OPTIONS), HIT },
        { "l3_proto:ipv6;", BYTES(PING), MISS },
        { "l3_proto:ipv6;", BYTES(TOO_BIG), HIT },
        { "sameip;", BYTES(TOO_BIG), HIT },
        { "sameip;", BYTES(PING), MISS },
        { "ipv4.hdr; bsize:24;", BYTES(WITH_OPTIONS), HIT },
        { "ipv6.hdr; content:\"|3a 09|\"; offset:6; depth:2;", BYTES(TOO_BIG), HIT },
        { "ip.src; content:\"|0a 00 00 01|\"; ip.dst; content:\"|02|\"; endswith;", BYTES(PING),
          HIT },
    };
    RUN_CASES(header, send_ip, cases);
}

static void test_tcp(void **state)
{
    static const struct rule_case cases[] = {
        { "seq:3; ack:4; window:5; tcp.mss:536; tcp.wscale:7;", BYTES(TCP("\x12")), HIT },
        { "tcp.mss:<536;", BYTES(TCP("\2")), MISS },
        { "window:!1;", BYTES(PING), MISS },
        { "flags:S;", BYTES(TCP("\2")), HIT },
        { "flags:S;", BYTES(TCP("\x12")), MISS },
        { "flags:S+;", BYTES(TCP("\x12")), HIT },
        { "flags:*SF;", BYTES(TCP("\x11")), HIT },
        { "flags:!SA;", BYTES(TCP("\x12")), MISS },
        { "flags:S,12;", BYTES(TCP("\xc2")), HIT },
        { "flags:\"SE\";", BYTES(TCP("\x42")), HIT },
        { "flags:0;", BYTES(TCP("\0")), HIT },
        { "tcp.hdr; bsize:28;", BYTES(TCP("\2")), HIT },
        { "udp.hdr; bsize:>0;", BYTES(TCP("\2")), MISS },
    };
    RUN_CASES(header, send_ip, cases);
}

static void test_icmp(void **state)
{
    static const struct rule_case cases[] = {
        { "itype:8; icode:0; icmp_id:1; icmp_seq:2;", BYTES(PING), HIT },
        { "icode:!0;", BYTES(PING), MISS },
        { "icmp_id:0;", BYTES(TOO_BIG), MISS },
        { "icmpv6.mtu:<1280;", BYTES(TOO_BIG), HIT },
        { "icmpv4.hdr; content:\"|08 00|\"; startswith;", BYTES(PING), HIT },
        { "icmpv6.hdr; content:\"|02 00|\"; startswith;", BYTES(TOO_BIG), HIT },
    };
    RUN_CASES(header, send_ip, cases);
}

static void test_checksums_and_events(void **state)
{
    static const struct rule_case cases[] = {
        { "ipv4-csum:invalid; icmpv4-csum:valid;", BYTES(PING), HIT },
        { "ipv4-csum:valid;", BYTES(PING), MISS },
        { "tcpv4-csum:invalid;", BYTES(TCP("\2")), HIT },
        { "tcpv6-csum:invalid;", BYTES(TCP("\2")), MISS },
        { "udpv4-csum:invalid;", BYTES(IPV4("\x1c", "\0\0", "\x11") "\0\1\0\2\0\x08\1\1"), HIT },
        { "udpv6-csum:invalid;", BYTES(IPV6("\x08", "\x11") "\0\1\0\2\0\x08\1\1"), HIT },
        { "icmpv6-csum:invalid;", BYTES(TOO_BIG), HIT },
        { "decode-event:ipv4.trunc_pkt;", BYTES(IPV4("\x40", "\0\0", "\1")), HIT },
        { "engine-event:decoder.ipv4.trunc_pkt;", BYTES(PING), MISS },
        { "stream-event:3whs_wrong_seq_wrong_ack;", BYTES(TCP("\2")), MISS },
    };
    RUN_CASES(header, send_ip, cases);
}

static void test_packets_without_a_flow(void **state)
{
    static const struct rule_case cases[] = {
        { "flow:to_server;", BYTES(FRAGMENT), HIT },
        { "flow:not_established;", BYTES(FRAGMENT), MISS },
        { "flow:stateless;", BYTES(FRAGMENT), MISS },
        { "flowint:seen,+,1;", BYTES(FRAGMENT), HIT },
        { "flowbits:set,seen;", BYTES(FRAGMENT), HIT },
        { "flow:no_frag;", BYTES(PING), HIT },
        { "flow:only_frag;", BYTES(PING), MISS },
    };
    RUN_CASES(header, send_ip, cases);
}

static void test_vlans(void **state)
{
    static const struct rule_case cases[] = {
        { "vlan.layers:2;", BYTES(TAGGED), HIT },   { "vlan.id:6;", BYTES(TAGGED), HIT },
        { "vlan.id:6,0;", BYTES(TAGGED), MISS },    { "vlan.id:6,-1;", BYTES(TAGGED), HIT },
        { "vlan.id:>5,all;", BYTES(TAGGED), MISS },
    };
    RUN_CASES(header, send_ethernet, cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ip),
        cmocka_unit_test(test_tcp),
        cmocka_unit_test(test_icmp),
        cmocka_unit_test(test_checksums_and_events),
        cmocka_unit_test(test_packets_without_a_flow),
        cmocka_unit_test(test_vlans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
