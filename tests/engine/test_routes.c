/* How the plan finds a rule, and which other rules are loaded, must not change what it raises. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"

static struct engine_rig rig;

static int close_rig(void **state)
{
    engine_rig_close(&rig);
    return 0;
}

static void connect_with(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    engine_rig_connect(&rig);
}

static void test_a_list_that_runs_from_ipv6_into_ipv4(void **state)
{
    connect_with("alert ip [::/64,0.0.0.0/4] any -> any 80 (sid:1;)\n", NULL);
    assert_string_equal(engine_rig_finish(&rig), "1");
}

/* The first has its best literal in the payload, the second in the field, and the third none. */
static void test_padding_between_the_payload_and_a_field(void **state)
{
    connect_with("alert http any any -> any any (content:\"/Xq7kZw9\"; http.user_agent; "
                 "content:\"j\"; sid:1;)\n"
                 "alert http any any -> any any (content:\"Xq7k\"; http.user_agent; "
                 "content:\"jW4zQv8kY\"; sid:2;)\n"
                 "alert http any any -> any any (content:\"X\"; depth:6; http.user_agent; "
                 "content:\"jW4zQv8kY\"; sid:3;)\n",
                 NULL);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /Xq7kZw9 HTTP/1.1\r\n");
    for (int i = 0; i < 8; i++) {
        char padding[1100];
        snprintf(padding, sizeof(padding), "P%d: %01000d\r\n", i, 0);
        engine_rig_say(&rig, NIDSD_TO_SERVER, padding);
    }
    engine_rig_say(&rig, NIDSD_TO_SERVER, "User-Agent: jW4zQv8kY\r\n\r\n");
    assert_string_equal(engine_rig_finish(&rig), "1 2 3");
}

static void test_a_response_does_not_inherit_the_payload_of_the_one_before(void **state)
{
    connect_with("alert http any any -> any any (content:\"Xq7kZw9\"; http.stat_code; "
                 "content:\"404\"; sid:1;)\n",
                 NULL);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /a HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nXq7kZw9");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n");
    assert_string_equal(engine_rig_finish(&rig), "");
}

static void test_a_response_does_not_inherit_from_one_in_several_packets(void **state)
{
    connect_with("alert http any any -> any any (content:\"Xq7kZw9\"; http.stat_code; "
                 "content:\"404\"; sid:1;)\n",
                 "inline.enabled=yes");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /a HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 4007\r\n\r\nXq7kZw9");
    char padding[4001];
    snprintf(padding, sizeof(padding), "%04000d", 0);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, padding);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n");
    assert_string_equal(engine_rig_finish(&rig), "");
}

static void test_a_chunk_is_scanned_once_for_all_the_transactions_that_wait(void **state)
{
    engine_rig_open(&rig,
                    "alert ftp any any -> any any (content:\"Xq7k\"; ftp.reply; "
                    "content:\"jW4zQv8kY\"; sid:1;)\n",
                    "inline.enabled=yes", NULL);
    rig.ends[1].port = 21;
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "220 FTP\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "USER a\r\n");
    for (int i = 0; i < 100; i++)
        engine_rig_say(&rig, NIDSD_TO_SERVER, "NOOP\r\n");
    uint64_t before = engine_rig_counter(&rig, "detect.bytes_scanned");
    char reply[1024];
    snprintf(reply, sizeof(reply), "331 Xq7k%01000d", 0);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, reply);
    assert_in_range(engine_rig_counter(&rig, "detect.bytes_scanned") - before, 1000, 4000);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "jW4zQv8kY\r\n");
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static void test_a_trailer_after_the_literal_in_a_body(void **state)
{
    connect_with("alert http any any -> any any (http.request_body; content:\"Xq7kZw9\"; "
                 "http.header; content:\"Y\"; sid:1;)\n",
                 "inline.enabled=yes");
    engine_rig_say(&rig, NIDSD_TO_SERVER,
                   "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n7\r\nXq7kZw9\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "0\r\nY: 1\r\n\r\n");
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static void test_a_rule_about_files_gives_no_other_a_second_turn(void **state)
{
    connect_with("alert http any any -> any any (http.stat_code; content:\"200\"; "
                 "flowbits:isset,later; sid:1;)\n"
                 "alert tcp any any -> any any (content:\"Xq7k\"; dsize:4; flowbits:set,later; "
                 "sid:2;)\n"
                 "alert http any any -> any any (flow:to_client; filesize:5; sid:3;)\n",
                 "inline.enabled=yes");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "Xq7k");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, ".");
    assert_string_equal(engine_rig_finish(&rig), "2 3");
}

static bool drops_the_request_line(const char *passed_host)
{
    char rules[256];
    snprintf(rules, sizeof(rules),
             "pass http %s any -> any any (http.host; content:\"a\"; sid:1;)\n"
             "drop http any any -> any any (sid:2;)\n",
             passed_host);
    connect_with(rules, "inline.enabled=yes");
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, nidsd_slice_text("GET / HTTP/1.1\r\n"));
    engine_rig_close(&rig);
    return rig.dropped;
}

static void test_a_drop_waits_only_for_the_pass_rules_of_its_own_hosts(void **state)
{
    assert_false(drops_the_request_line("10.0.0.1"));
    assert_true(drops_the_request_line("10.0.0.2"));
}

static void test_quic_is_recognised_both_ways_though_nothing_parses_it(void **state)
{
    static const uint8_t initial[1200] = { 0xc0, 0, 0, 0, 1 };
    engine_rig_open(&rig, "alert udp any any -> any any (app-layer-protocol:!http; sid:1;)\n", NULL,
                    NULL);
    rig.ends[1].port = 443;
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_of(initial, sizeof(initial)));
    engine_rig_udp(&rig, NIDSD_TO_CLIENT, nidsd_slice_of(initial, sizeof(initial)));
    assert_string_equal(engine_rig_finish(&rig), "1 1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_a_list_that_runs_from_ipv6_into_ipv4, close_rig),
        cmocka_unit_test_teardown(test_padding_between_the_payload_and_a_field, close_rig),
        cmocka_unit_test_teardown(test_a_response_does_not_inherit_the_payload_of_the_one_before,
                                  close_rig),
        cmocka_unit_test_teardown(test_a_response_does_not_inherit_from_one_in_several_packets,
                                  close_rig),
        cmocka_unit_test_teardown(test_a_chunk_is_scanned_once_for_all_the_transactions_that_wait,
                                  close_rig),
        cmocka_unit_test_teardown(test_a_trailer_after_the_literal_in_a_body, close_rig),
        cmocka_unit_test_teardown(test_a_rule_about_files_gives_no_other_a_second_turn, close_rig),
        cmocka_unit_test(test_a_drop_waits_only_for_the_pass_rules_of_its_own_hosts),
        cmocka_unit_test_teardown(test_quic_is_recognised_both_ways_though_nothing_parses_it,
                                  close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
