/* Which protocol a flow is taken for, which end is its client, and the hand-over to the next. */
#include <stdio.h>

#include "tests/flow/talk.h"

static const char request[] = "GET /attack HTTP/1.1\r\nHost: a\r\n\r\n";
static const char response[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
static const char query[] = "\0\1\1\0\0\1\0\0\0\0\0\0\1a\0\0\1\0\1";
static const char rules[] =
    "alert http any any -> any any (http.uri; content:\"/attack\"; sid:1;)\n"
    "alert ip any any -> any any "
    "(app-layer-event:applayer_detect_protocol_only_one_direction; sid:2;)\n"
    "alert ip any any -> any any "
    "(app-layer-event:applayer_mismatch_protocol_both_directions; sid:3;)\n"
    "alert ip any any -> any any (app-layer-event:applayer_wrong_direction_first_data; sid:4;)\n"
    "alert ip any any -> any any (app-layer-event:applayer_proto_detection_skipped; sid:5;)\n";

static void begin(struct engine_rig *rig)
{
    engine_rig_open(rig, rules, NULL, NULL);
    engine_rig_connect(rig);
}

static void assert_flows(struct engine_rig *rig, const char *protocol, uint64_t count)
{
    char name[64];
    snprintf(name, sizeof(name), "app_layer.flow.%s", protocol);
    engine_rig_finish(rig);
    assert_counter(rig, name, count);
}

static void first_bytes_decide_however_they_are_cut(void **state)
{
    static const struct {
        const char *protocol;
        const char *text;
    } openings[] = {
        { "http", request },
        { "ssh", "SSH-2.0-x\r\n" },
        { "smtp", "EHLO a\r\n" },
        { "ftp", "USER a\r\n" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(openings); i++) {
        struct engine_rig rig;
        begin(&rig);
        engine_rig_send(&rig, CLIENT, nidsd_slice_text(openings[i].text), 1);
        assert_flows(&rig, openings[i].protocol, 1);
        engine_rig_close(&rig);
    }
}

static void a_cut_response_is_no_second_protocol(void **state)
{
    for (size_t size = 1; size < 12; size++) {
        struct engine_rig rig;
        begin(&rig);
        engine_rig_say(&rig, CLIENT, request);
        engine_rig_send(&rig, SERVER, nidsd_slice_text(response), size);
        assert_ends_with(&rig, "1");
    }
}

static void the_other_direction_may_disagree(void **state)
{
    struct engine_rig rig;
    begin(&rig);
    engine_rig_say(&rig, CLIENT, request);
    engine_rig_say(&rig, SERVER, "SSH-2.0-x\r\n");
    assert_ends_with(&rig, "1 3");

    begin(&rig);
    engine_rig_say(&rig, CLIENT, request);
    engine_rig_say(&rig, SERVER, "\x7f\x7f no protocol at all \x7f\x7f\x7f\x7f");
    assert_ends_with(&rig, "1 2");
}

static void a_flow_picked_up_backwards_is_turned_round(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rules, NULL, NULL);
    rig.ends[SERVER].port = 8080;
    engine_rig_say(&rig, SERVER, response);
    engine_rig_say(&rig, CLIENT, request);
    assert_ends_with(&rig, "1");
}

static void a_second_syn_does_not_let_the_client_turn_the_flow(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rules, NULL, NULL);
    talk_aside(&rig, (struct aside){ CLIENT, SYN, .seq = 99 });
    engine_rig_connect(&rig);
    engine_rig_say(&rig, CLIENT, response);
    assert_ends_with(&rig, "4");
}

static void a_monologue_is_not_kept_for_ever(void **state)
{
    static const uint8_t zeros[40000];
    struct engine_rig rig;
    begin(&rig);
    engine_rig_send(&rig, CLIENT, nidsd_slice_of(zeros, sizeof(zeros)), 1000);
    assert_counter(&rig, "app_layer.flow.failed_tcp", 1);
    assert_ends_with(&rig, "5");
}

static void an_empty_datagram_hides_nothing(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rules, NULL, NULL);
    rig.ends[SERVER].port = 53;
    engine_rig_udp(&rig, CLIENT, nidsd_slice_text(""));
    engine_rig_udp(&rig, CLIENT, nidsd_slice_of(query, sizeof(query) - 1));
    rig.ends[CLIENT].port++;
    engine_rig_udp(&rig, CLIENT, nidsd_slice_text(""));
    assert_flows(&rig, "dns_udp", 1);
    assert_flows(&rig, "failed_udp", 1);
    engine_rig_close(&rig);
}

static void garbage_hides_no_later_datagram_on_a_known_port(void **state)
{
    static const char query_rules[] =
        "alert dns any any -> any any (dns.query; content:\"a\"; sid:1;)\n";
    static const struct {
        uint16_t port;
        const char *settings;
        bool is_answered;
        const char *alerts;
    } cases[] = {
        { 53, NULL, false, "1" },
        { 53, NULL, true, "1" },
        { 999, "app-layer.protocols.dns.udp.detection-ports.dp=999", true, "1" },
        { 999, NULL, false, "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct engine_rig rig;
        engine_rig_open(&rig, query_rules, cases[i].settings, NULL);
        rig.ends[SERVER].port = cases[i].port;
        for (size_t round = 0; round < 20; round++) {
            engine_rig_udp(&rig, CLIENT, nidsd_slice_text("garbage"));
            if (cases[i].is_answered)
                engine_rig_udp(&rig, SERVER, nidsd_slice_text("garbage"));
        }
        engine_rig_udp(&rig, CLIENT, nidsd_slice_of(query, sizeof(query) - 1));
        assert_string_equal(engine_rig_alerts(&rig), cases[i].alerts);
        engine_rig_close(&rig);
    }
}

static void a_later_datagram_is_not_guessed_to_be_quic(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, rules, NULL, NULL);
    rig.ends[SERVER].port = 443;
    engine_rig_udp(&rig, CLIENT, nidsd_slice_text("\xff"));
    engine_rig_udp(&rig, CLIENT, nidsd_slice_text("like a short header"));
    assert_flows(&rig, "failed_udp", 1);
    engine_rig_close(&rig);
}

static void open_tunnel(struct engine_rig *rig)
{
    engine_rig_say(rig, CLIENT, "CONNECT a:80 HTTP/1.1\r\nHost: a:80\r\n\r\n");
    engine_rig_say(rig, SERVER, "HTTP/1.1 200 OK\r\n\r\n");
}

static void tunnels_are_looked_into(void **state)
{
    struct engine_rig rig;
    begin(&rig);
    open_tunnel(&rig);
    open_tunnel(&rig);
    engine_rig_say(&rig, CLIENT, request);
    assert_flows(&rig, "http", 3);
    assert_ends_with(&rig, "1");
}

static void a_tunnel_may_be_used_before_it_is_granted(void **state)
{
    struct engine_rig rig;
    begin(&rig);
    talk(&rig, CLIENT, ACK, "CONNECT a:80 HTTP/1.1\r\nHost: a:80\r\n\r\n");
    talk(&rig, CLIENT, ACK, request);
    talk(&rig, SERVER, ACK, "HTTP/1.1 200 OK\r\n\r\n");
    assert_ends_with(&rig, "1");
}

static void an_unused_tunnel_has_no_protocol(void **state)
{
    struct engine_rig rig;
    begin(&rig);
    open_tunnel(&rig);
    assert_flows(&rig, "failed_tcp", 1);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_bytes_decide_however_they_are_cut),
        cmocka_unit_test(a_cut_response_is_no_second_protocol),
        cmocka_unit_test(the_other_direction_may_disagree),
        cmocka_unit_test(a_flow_picked_up_backwards_is_turned_round),
        cmocka_unit_test(a_second_syn_does_not_let_the_client_turn_the_flow),
        cmocka_unit_test(a_monologue_is_not_kept_for_ever),
        cmocka_unit_test(an_empty_datagram_hides_nothing),
        cmocka_unit_test(garbage_hides_no_later_datagram_on_a_known_port),
        cmocka_unit_test(a_later_datagram_is_not_guessed_to_be_quic),
        cmocka_unit_test(tunnels_are_looked_into),
        cmocka_unit_test(a_tunnel_may_be_used_before_it_is_granted),
        cmocka_unit_test(an_unused_tunnel_has_no_protocol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
