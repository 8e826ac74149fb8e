/* What rules and exception policies do to packets and flows. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"
#include "tests/tls/builder.h"

#define INLINE "inline.enabled=yes\n"
#define ANY " any any -> any any "

static struct engine_rig rig;

static void start(const char *rules, const char *settings, const char *thresholds)
{
    engine_rig_open(&rig, rules, settings, thresholds);
    assert_string_equal(rig.messages, "");
}

static void finish(const char *alerts)
{
    assert_string_equal(engine_rig_finish(&rig), alerts);
    engine_rig_close(&rig);
}

static bool passes(enum nidsd_direction direction, struct nidsd_slice payload)
{
    engine_rig_tcp(&rig, direction, NIDSD_TCP_ACK, payload);
    return !rig.dropped;
}

static bool datagram_passes(const char *text)
{
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text(text));
    return !rig.dropped;
}

static void test_a_drop_covers_the_flow_unless_it_is_about_one_packet(void **state)
{
    static const struct {
        const char *rule;
        bool covers;
    } cases[] = {
        { "drop tcp" ANY "(content:\"GET\"; sid:1;)", true },
        { "drop tcp" ANY "(content:\"GET\"; depth:3; sid:1;)", true },
        { "drop http" ANY "(sid:1;)", true },
        { "drop http" ANY "(http.method; content:\"GET\"; sid:1;)", true },
        { "drop tcp-pkt" ANY "(content:\"GET\"; sid:1;)", false },
        { "drop http" ANY "(dsize:>0; sid:1;)", false },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        start(cases[i].rule, INLINE, NULL);
        engine_rig_connect(&rig);
        assert_false(passes(NIDSD_TO_SERVER, BYTES("GET / HTTP/1.1\r\n\r\n")));
        assert_int_equal(passes(NIDSD_TO_CLIENT, BYTES("")), !cases[i].covers);
        assert_int_equal(engine_rig_counter(&rig, "ips.accepted"), 4 - cases[i].covers);
        assert_int_equal(engine_rig_counter(&rig, "ips.drop_reason.rules"), 1);
        assert_int_equal(engine_rig_counter(&rig, "ips.drop_reason.flow_drop"), cases[i].covers);
        finish("1");
    }
}

static void test_a_passive_sensor_blocks_nothing_and_goes_on_inspecting(void **state)
{
    start("drop udp" ANY "(sid:1;)\nalert udp" ANY "(content:\"b\"; sid:2;)", NULL, NULL);
    assert_true(datagram_passes("a"));
    assert_true(datagram_passes("b"));
    finish("1 2");
}

static void test_rejects_are_requested_inline_or_not(void **state)
{
    static const char *const actions[] = { "drop", "reject", "rejectsrc", "rejectdst",
                                           "rejectboth" };
    static const uint8_t requests[] = { 0, 1, 1, 2, 3 };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(actions); i++) {
        char rule[100];
        snprintf(rule, sizeof(rule), "%s udp" ANY "(content:\"a\"; sid:1;)", actions[i / 2]);
        start(rule, i % 2 ? INLINE : NULL, NULL);
        assert_int_equal(datagram_passes("a"), i % 2 == 0);
        assert_int_equal(rig.requests, requests[i / 2]);
        assert_true(datagram_passes("b"));
        assert_int_equal(rig.requests, 0);
        assert_int_equal(engine_rig_counter(&rig, "ips.rejected"), i % 2 && requests[i / 2]);
        finish("1");
    }
}

static void test_the_order_of_actions_decides_between_pass_and_drop(void **state)
{
    const char *rules = "pass udp" ANY "(content:\"a\"; sid:1;)\n"
                        "drop udp" ANY "(content:\"a\"; sid:2;)\n"
                        "alert udp" ANY "(content:\"a\"; sid:3;)\n";
    start(rules, INLINE, NULL);
    assert_true(datagram_passes("a"));
    finish("");
    start(rules, INLINE "action-order.0=alert\naction-order.1=drop", NULL);
    assert_false(datagram_passes("a"));
    finish("3 2");
}

static void test_a_drop_holds_when_its_alert_is_hidden(void **state)
{
    start("drop udp" ANY "(content:\"a\"; noalert; sid:1;)\n"
          "drop udp" ANY "(content:\"b\"; sid:2;)\n"
          "drop udp" ANY
          "(content:\"c\"; detection_filter:track by_src, count 1, seconds 9; sid:3;)",
          INLINE, "suppress gen_id 1, sig_id 2");
    assert_false(datagram_passes("a"));
    assert_false(datagram_passes("b"));
    assert_true(datagram_passes("c"));
    assert_false(datagram_passes("c"));
    finish("3");
}

static void test_a_rate_filter_changes_the_action_for_a_time(void **state)
{
    start("alert udp" ANY
          "(content:\"a\"; threshold:type limit, track by_src, count 1, seconds 999; sid:1;)",
          INLINE,
          "rate_filter gen_id 1, sig_id 1, track by_src, count 2, seconds 5, new_action drop, "
          "timeout 20");
    assert_true(datagram_passes("a"));
    assert_true(datagram_passes("a"));
    rig.time_ns += 6 * NIDSD_NS_PER_SECOND;
    assert_true(datagram_passes("a"));
    assert_true(datagram_passes("a"));
    assert_false(datagram_passes("a"));
    rig.time_ns += 19 * NIDSD_NS_PER_SECOND;
    assert_false(datagram_passes("a"));
    rig.time_ns += 2 * NIDSD_NS_PER_SECOND;
    assert_true(datagram_passes("a"));
    assert_int_equal(engine_rig_counter(&rig, "ips.drop_reason.threshold_detection_filter"), 2);
    finish("1");
}

static void test_a_drop_of_a_whole_protocol_waits_for_the_pass_rules(void **state)
{
    static const char *const drops[] = {
        "drop tls" ANY "(sid:2;)",
        "drop tcp" ANY "(app-layer-protocol:tls; sid:2;)",
        "drop tls:client_hello_done" ANY "(sid:2;)",
    };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(drops); i++) {
        char rules[200];
        snprintf(rules, sizeof(rules), "pass tls" ANY "(tls.sni; content:\"good\"; sid:1;)\n%s",
                 drops[i / 2]);
        start(rules, INLINE, NULL);
        engine_rig_connect(&rig);
        struct nidsd_slice hello =
            tls_record(22, tls_client_hello("", tls_server_name(i % 2 ? "good" : "other")));
        assert_true(passes(NIDSD_TO_SERVER, nidsd_slice_first(hello, 20)));
        assert_true(passes(NIDSD_TO_CLIENT, BYTES("")));
        assert_int_equal(passes(NIDSD_TO_SERVER, nidsd_slice_after(hello, 20)), i % 2);
        finish(i % 2 ? "" : "2");
    }
}

static void test_other_drops_do_not_wait(void **state)
{
    static const char *const cases[] = {
        "pass http" ANY "(http.host; content:\"a\"; sid:1;)\ndrop http" ANY
        "(content:\"GET\"; sid:2;)",
        "pass http any any -> any 81 (http.host; content:\"a\"; sid:1;)\ndrop http" ANY "(sid:2;)",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        start(cases[i], INLINE, NULL);
        engine_rig_connect(&rig);
        assert_false(passes(NIDSD_TO_SERVER, BYTES("GET / HTTP/1.1\r\n")));
        finish("2");
    }
}

static void test_hooks_and_states_follow_the_stages(void **state)
{
    start("alert http1:request_line" ANY "(sid:1;)\n"
          "alert http:request_headers" ANY "(http.uri; content:\"/\"; sid:2;)\n"
          "alert http:response_complete" ANY "(sid:3;)\n"
          "alert http" ANY "(app-layer-state:<request_headers; sid:4;)\n"
          "alert http" ANY "(app-layer-state:>request_line; sid:5;)\n"
          "alert http" ANY "(app-layer-state:request_line; http.host; content:\"a\"; sid:6;)\n",
          INLINE, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n");
    assert_string_equal(engine_rig_alerts(&rig), "1 4");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "Host: a\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na");
    assert_string_equal(engine_rig_alerts(&rig), "1 4 2 5");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "b");
    finish("1 4 2 5 3");
}

static void test_stages_that_do_not_exist_are_refused(void **state)
{
    engine_rig_open(&rig,
                    "drop tls:request_line" ANY "(sid:1;)\n"
                    "drop tls:client_hello_done" ANY "(flow:to_client; sid:2;)\n"
                    "drop tcp" ANY "(app-layer-state:client_hello_done; sid:3;)\n"
                    "drop tls" ANY "(app-layer-state:<client_in_progress; sid:4;)\n"
                    "drop ike:request_started" ANY "(sid:5;)\n"
                    "drop tcp:all" ANY "(sid:6;)\n",
                    NULL, NULL);
    assert_int_equal(nidsd_ruleset_count(rig.ruleset, NIDSD_LOAD_MALFORMED), 4);
    assert_int_equal(nidsd_ruleset_count(rig.ruleset, NIDSD_LOAD_UNSUPPORTED), 2);
    finish("");
}

static void test_an_answer_that_reveals_a_forbidden_request_is_dropped(void **state)
{
    start("drop http" ANY "(http.uri; content:\"secret\"; sid:1;)", INLINE, NULL);
    engine_rig_connect(&rig);
    assert_true(passes(NIDSD_TO_SERVER, BYTES("\1\1 /secret HTTP/1.1\r\n\r\n")));
    assert_false(passes(NIDSD_TO_CLIENT, BYTES("HTTP/1.1 200 OK\r\n\r\n")));
    finish("1");
}

static void test_policies_for_a_connection_without_its_handshake(void **state)
{
    static const struct {
        const char *settings;
        bool passes;
        uint8_t requests;
        const char *alerts;
    } cases[] = {
        { INLINE, true, 0, "1" },
        { INLINE "stream.midstream=no", true, 0, "1" },
        { INLINE "exception-policy=auto", true, 0, "1" },
        { INLINE "exception-policy=auto\nstream.midstream=no", false, 0, "" },
        { "exception-policy=auto\nstream.midstream=no", true, 0, "1" },
        { INLINE "exception-policy=auto\nstream.midstream=no\nstream.midstream-policy=ignore", true,
          0, "1" },
        { INLINE "stream.midstream-policy=drop-flow", false, 0, "" },
        { INLINE "stream.midstream-policy=reject-both", false, 3, "" },
        { INLINE "exception-policy=pass-flow", true, 0, "" },
        { "exception-policy=bypass", true, NIDSD_REQUEST_BYPASS, "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        start("alert tcp-pkt" ANY "(content:\"a\"; sid:1;)", cases[i].settings, NULL);
        assert_int_equal(passes(NIDSD_TO_SERVER, BYTES("a")), cases[i].passes);
        assert_int_equal(rig.requests, cases[i].requests);
        assert_int_equal(passes(NIDSD_TO_CLIENT, BYTES("b")), cases[i].passes);
        finish(cases[i].alerts);
    }
}

static void test_policies_at_the_caps_and_for_parser_errors(void **state)
{
    static const char *const cases[][2] = {
        { "stream.memcap=1", "ips.drop_reason.stream_memcap" },
        { "stream.reassembly.memcap=1", "ips.drop_reason.stream_reassembly" },
        { "flow.memcap=1", "ips.drop_reason.flow_memcap" },
        { "defrag.memcap=1", "ips.drop_reason.defrag_memcap" },
        { "app-layer.memcap=1", "ips.drop_reason.applayer_error" },
    };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(cases); i++) {
        char settings[200];
        snprintf(settings, sizeof(settings), INLINE "%s%s", i % 2 ? "exception-policy=auto\n" : "",
                 cases[i / 2][0]);
        start("", settings, NULL);
        engine_rig_connect(&rig);
        engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n\r\n");
        rig.ends[0].fragment = 1;
        engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_UDP, BYTES("fragment"));
        assert_int_equal(engine_rig_counter(&rig, cases[i / 2][1]) != 0, i % 2);
        assert_int_equal(engine_rig_counter(&rig, "ips.blocked") != 0, i % 2);
        finish("");
    }
}

static void test_a_bypass_is_requested_and_counted_unless_the_flow_is_dropped(void **state)
{
    start("alert udp" ANY "(content:\"a\"; bypass; sid:1;)\n"
          "drop ip 10.0.0.2 any -> any any (sid:2;)",
          INLINE, NULL);
    for (size_t i = 0; i < 3; i++) {
        assert_true(datagram_passes("a"));
        assert_int_equal(rig.requests, NIDSD_REQUEST_BYPASS);
    }
    rig.ends[0].address[3] = 2;
    assert_false(datagram_passes("a"));
    assert_int_equal(rig.requests, 0);
    assert_int_equal(engine_rig_counter(&rig, "flow_bypassed.flows"), 1);
    assert_int_equal(engine_rig_counter(&rig, "flow_bypassed.local_pkts"), 2);
    finish("1 2 1");
}

static void test_a_new_connection_on_bypassed_ports_is_inspected(void **state)
{
    start("alert tcp" ANY "(content:\"skip\"; bypass; sid:1;)\n"
          "drop tcp" ANY "(content:\"ab\"; sid:2;)",
          INLINE, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "skip");
    assert_true(passes(NIDSD_TO_SERVER, BYTES("ab")));
    engine_rig_connect(&rig);
    assert_false(passes(NIDSD_TO_SERVER, BYTES("ab")));
    finish("1 2");
}

static void test_a_stray_syn_costs_a_bypassed_connection_one_segment_at_most(void **state)
{
    start("alert tcp" ANY "(content:\"skip\"; bypass; sid:1;)\n"
          "drop tcp" ANY "(content:\"ab\"; sid:2;)",
          INLINE, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "skip");
    engine_rig_segment(&rig,
                       (struct engine_rig_segment){ NIDSD_TO_SERVER, NIDSD_TCP_SYN, 1 << 30 });
    passes(NIDSD_TO_SERVER, BYTES("more"));
    rig.ends[0].seq -= 4;
    assert_true(passes(NIDSD_TO_SERVER, BYTES("more")));
    finish("1");
}

static void test_a_new_syn_does_not_free_a_dropped_flow(void **state)
{
    start("drop tcp" ANY "(content:\"ab\"; sid:1;)", INLINE, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "ab");
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_RST, BYTES(""));
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_SYN, BYTES(""));
    assert_true(rig.dropped);
    finish("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_drop_covers_the_flow_unless_it_is_about_one_packet),
        cmocka_unit_test(test_a_passive_sensor_blocks_nothing_and_goes_on_inspecting),
        cmocka_unit_test(test_rejects_are_requested_inline_or_not),
        cmocka_unit_test(test_the_order_of_actions_decides_between_pass_and_drop),
        cmocka_unit_test(test_a_drop_holds_when_its_alert_is_hidden),
        cmocka_unit_test(test_a_rate_filter_changes_the_action_for_a_time),
        cmocka_unit_test(test_a_drop_of_a_whole_protocol_waits_for_the_pass_rules),
        cmocka_unit_test(test_other_drops_do_not_wait),
        cmocka_unit_test(test_hooks_and_states_follow_the_stages),
        cmocka_unit_test(test_stages_that_do_not_exist_are_refused),
        cmocka_unit_test(test_an_answer_that_reveals_a_forbidden_request_is_dropped),
        cmocka_unit_test(test_policies_for_a_connection_without_its_handshake),
        cmocka_unit_test(test_policies_at_the_caps_and_for_parser_errors),
        cmocka_unit_test(test_a_bypass_is_requested_and_counted_unless_the_flow_is_dropped),
        cmocka_unit_test(test_a_new_connection_on_bypassed_ports_is_inspected),
        cmocka_unit_test(test_a_stray_syn_costs_a_bypassed_connection_one_segment_at_most),
        cmocka_unit_test(test_a_new_syn_does_not_free_a_dropped_flow),
    };
    return cmocka_run_group_tests(tests, NULL, tls_builder_release);
}
