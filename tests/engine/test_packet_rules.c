/* Headers, phases, order and actions. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"

static struct engine_rig rig;

static void datagram(enum nidsd_direction direction, const char *text)
{
    engine_rig_udp(&rig, direction, nidsd_slice_text(text));
}

static void finish(const char *expected)
{
    assert_string_equal(rig.messages, "");
    assert_string_equal(engine_rig_finish(&rig), expected);
    engine_rig_close(&rig);
}

static void test_headers_choose_the_rules(void **state)
{
    engine_rig_open(&rig,
                    "alert udp $HOME_NET any -> $EXTERNAL_NET 80 (content:\"x\"; sid:1;)\n"
                    "alert udp $EXTERNAL_NET any -> $HOME_NET any (content:\"x\"; sid:2;)\n"
                    "alert udp any any -> any !80 (content:\"x\"; sid:3;)\n"
                    "alert udp 198.51.100.1 80 <> any any (content:\"x\"; sid:4;)\n"
                    "alert tcp any any -> any any (content:\"x\"; sid:5;)\n"
                    "alert ipv6 any any -> any any (content:\"x\"; sid:6;)\n"
                    "alert udp any any -> 198.51.100.2 any (content:\"x\"; sid:7;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "x");
    assert_string_equal(engine_rig_alerts(&rig), "1 4");
    datagram(NIDSD_TO_CLIENT, "x");
    finish("1 4 2 3 4");
}

static void test_a_rule_with_ports_needs_a_packet_with_ports(void **state)
{
    engine_rig_open(&rig,
                    "alert ip any any -> any !80 (sid:1;)\nalert ip any any -> any any (sid:2;)\n",
                    NULL, NULL);
    engine_rig_ip(&rig, NIDSD_TO_SERVER, 253, nidsd_slice_text("data"));
    finish("2");
}

static void test_ip_only_rules_fire_once_in_each_direction(void **state)
{
    engine_rig_open(&rig,
                    "alert ip any any -> any any (sid:1;)\n"
                    "alert ip [198.51.100.0/30,192.0.2.1] any -> any any (sid:2;)\n"
                    "alert udp any any -> 198.51.100.1 any (flow:to_server; sid:3;)\n",
                    NULL, NULL);
    for (int i = 0; i < 2; i++) {
        datagram(NIDSD_TO_SERVER, "a");
        datagram(NIDSD_TO_CLIENT, "b");
    }
    finish("1 3 1 2 3");
}

/* More lists than get classes of their own, so that most headers are tested exactly. */
static void test_thousands_of_lists_stay_exact(void **state)
{
    enum {
        RULES = 3000
    };
    static char rules[RULES * 100];
    size_t used = 0;
    for (int i = 1; i <= RULES; i++)
        used += snprintf(rules + used, sizeof(rules) - used,
                         "alert udp any any -> 198.51.%d.0/24 %d:%d (%s sid:%d;)\n", i % 200, i,
                         i + 1, i % 2 ? "content:\"x\";" : "", i);
    engine_rig_open(&rig, rules, NULL, NULL);
    rig.ends[1].port = 2901;
    datagram(NIDSD_TO_SERVER, "x");
    rig.ends[1].address[2] = 101;
    datagram(NIDSD_TO_SERVER, "x");
    rig.ends[1].port = 2903;
    datagram(NIDSD_TO_SERVER, "x");
    finish("2900 2901");
}

static void test_a_bit_set_by_one_rule_reaches_the_next_in_the_same_packet(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (flowbits:isset,a; sid:1;)\n"
                    "alert udp any any -> any any (content:\"go\"; flowbits:set,a; sid:2;)\n"
                    "alert udp any any -> any any (content:\"go\"; flowbits:isset,b; sid:3;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "wait");
    datagram(NIDSD_TO_SERVER, "go");
    finish("2 1");
}

static void test_alerts_come_by_action_then_priority_then_sid(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; sid:2;)\n"
                    "alert udp any any -> any any (content:\"x\"; sid:1;)\n"
                    "alert udp any any -> any any (content:\"x\"; priority:1; sid:3;)\n"
                    "drop udp any any -> any any (content:\"x\"; sid:4;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "x");
    finish("4 3 1 2");
}

static void test_a_packet_pass_covers_one_packet(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; sid:1;)\n"
                    "pass udp any any -> any any (content:\"fine\"; sid:2;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "x fine");
    datagram(NIDSD_TO_SERVER, "x");
    finish("1");
}

static void test_an_ip_only_pass_covers_the_flow(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; sid:1;)\n"
                    "pass udp 10.0.0.1 any -> any any (sid:2;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "x");
    datagram(NIDSD_TO_CLIENT, "x");
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.flow.passed"), 1);
    finish("");
}

static void test_alerts_beyond_the_limit_are_counted(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; sid:1;)\n"
                    "alert udp any any -> any any (content:\"x\"; noalert; sid:2;)\n"
                    "alert udp any any -> any any (content:\"x\"; sid:3;)\n"
                    "alert udp any any -> any any (content:\"x\"; sid:4;)\n",
                    "packet-alert-max=2", NULL);
    datagram(NIDSD_TO_SERVER, "x");
    assert_int_equal(engine_rig_counter(&rig, "detect.alert_queue_overflow"), 1);
    finish("1 3");
}

static void test_thresholds_count_within_their_window(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; threshold:type limit, track "
                    "by_src, count 1, seconds 10; sid:1;)\n"
                    "alert udp any any -> any any (content:\"x\"; threshold:type threshold, track "
                    "by_dst, count 2, seconds 10; sid:2;)\n"
                    "alert udp any any -> any any (content:\"x\"; threshold:type both, track "
                    "by_rule, count 3, seconds 10; sid:3;)\n"
                    "alert udp any any -> any any (content:\"x\"; detection_filter:track by_both, "
                    "count 3, seconds 10; sid:4;)\n"
                    "alert udp any any -> any any (content:\"x\"; sid:5;)\n",
                    NULL, "suppress gen_id 1, sig_id 5, track by_src, ip 10.0.0.0/8\n");
    for (int i = 0; i < 4; i++)
        datagram(NIDSD_TO_SERVER, "x");
    rig.time_ns += 11 * NIDSD_NS_PER_SECOND;
    datagram(NIDSD_TO_SERVER, "x");
    finish("1 2 3 2 4 1");
}

static void test_a_rule_that_gives_up_is_counted(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"a\"; content:\"a\"; within:9; "
                    "content:\"b\"; within:1; sid:1;)\n",
                    "detect.inspection-recursion-limit=10", NULL);
    datagram(NIDSD_TO_SERVER, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab");
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.detect.limit"), 1);
    finish("");
}

static void test_an_event_rule_sees_a_bit_set_in_the_same_packet(void **state)
{
    engine_rig_open(&rig,
                    "alert tcp any any -> any any (flags:R+; flowbits:set,a; noalert; sid:1;)\n"
                    "alert tcp any any -> any any (stream-event:rst_but_no_session; "
                    "flowbits:isset,a; sid:2;)\n",
                    NULL, NULL);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_RST, nidsd_slice_text(""));
    finish("2");
}

static void test_a_pass_rule_alerts_when_told_to(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"x\"; sid:1;)\n"
                    "pass udp any any -> any any (content:\"x\"; alert; sid:2;)\n",
                    NULL, NULL);
    datagram(NIDSD_TO_SERVER, "x");
    finish("2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_pass_rule_alerts_when_told_to),
        cmocka_unit_test(test_an_event_rule_sees_a_bit_set_in_the_same_packet),
        cmocka_unit_test(test_headers_choose_the_rules),
        cmocka_unit_test(test_a_rule_with_ports_needs_a_packet_with_ports),
        cmocka_unit_test(test_ip_only_rules_fire_once_in_each_direction),
        cmocka_unit_test(test_thousands_of_lists_stay_exact),
        cmocka_unit_test(test_a_bit_set_by_one_rule_reaches_the_next_in_the_same_packet),
        cmocka_unit_test(test_alerts_come_by_action_then_priority_then_sid),
        cmocka_unit_test(test_a_packet_pass_covers_one_packet),
        cmocka_unit_test(test_an_ip_only_pass_covers_the_flow),
        cmocka_unit_test(test_alerts_beyond_the_limit_are_counted),
        cmocka_unit_test(test_thresholds_count_within_their_window),
        cmocka_unit_test(test_a_rule_that_gives_up_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
