/* Payload rules on TCP: chunks, the look-back, and which rules see packets. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"

static struct engine_rig rig;

static void finish(const char *expected)
{
    engine_rig_disconnect(&rig);
    assert_string_equal(rig.messages, "");
    assert_string_equal(engine_rig_finish(&rig), expected);
    engine_rig_close(&rig);
}

static void check_every_cut(const char *rule, const char *text, const char *settings)
{
    static const size_t sizes[] = { 1, 7, 536, 1280, 1460 };
    static uint8_t data[8000];
    engine_rig_open(&rig, rule, settings, NULL);
    for (size_t i = 0; i < NIDSD_COUNT_OF(sizes); i++) {
        for (size_t at = 2480; at < 3000; at += sizes[i] < 100 ? 97 : 13) {
            memset(data, '.', sizeof(data));
            memcpy(data + at, text, strlen(text)); /* NOLINT(bugprone-not-null-terminated-result) */
            rig.ends[0].port++;
            rig.alert_count = 0;
            engine_rig_connect(&rig);
            engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(data, sizeof(data)), sizes[i]);
            engine_rig_disconnect(&rig);
            if (settings)
                assert_int_not_equal(rig.alert_count, 0); /* inline, windows overlap */
            else
                assert_int_equal(rig.alert_count, 1);
        }
    }
    engine_rig_close(&rig);
}

static void test_a_rule_without_an_anchor_matches_however_the_stream_is_cut(void **state)
{
    static const char *const cases[][2] = {
        { "content:\"needle-42\";", "needle-42" },
        { "content:\"a-literal-that-is-longer-than-any-that-the-matcher-gets\";",
          "a-literal-that-is-longer-than-any-that-the-matcher-gets" },
        { "content:\"Xq7-rare\"; content:\"be\"; distance:50;",
          "Xq7-rare                                                            be" },
        { "content:\"be\"; content:\"Xq7-rare\"; within:80;",
          "be                                                            Xq7-rare" },
        { "pcre:\"/id=[0-9]{40}/\";", "id=0123456789012345678901234567890123456789" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        char rule[256];
        snprintf(rule, sizeof(rule), "alert tcp any any -> any any (%s sid:1;)", cases[i][0]);
        check_every_cut(rule, cases[i][1], NULL);
        check_every_cut(rule, cases[i][1], "stream.inline=yes");
    }
}

static void test_a_match_that_raised_nothing_does_not_hide_the_next(void **state)
{
    engine_rig_open(&rig,
                    "alert tcp any any -> any any (content:\"open\"; flowbits:set,a; sid:1;)\n"
                    "alert tcp any any -> any any (content:\"needle\"; flowbits:isset,a; sid:2;)\n"
                    "alert tcp any any -> any any (content:\"needle\"; "
                    "detection_filter:track by_src, count 1, seconds 9; sid:3;)\n",
                    "stream.reassembly.toserver-chunk-size=1", NULL);
    engine_rig_connect(&rig);
    static const char *const pieces[] = { "needle", "open", "nee", "dle", "more" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(pieces); i++)
        engine_rig_say(&rig, NIDSD_TO_SERVER, pieces[i]);
    finish("1 2 3");
}

#define NEEDLE_RULE \
    "alert http any any -> any any (flow:established; http.uri; content:\"/needle\"; sid:1;)"

static void test_data_in_a_syn_is_established_once_it_is_acknowledged(void **state)
{
    engine_rig_open(&rig, NEEDLE_RULE, NULL, NULL);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_SYN,
                   nidsd_slice_text("GET /needle HTTP/1.1\r\n\r\n"));
    engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_SYN | NIDSD_TCP_ACK, nidsd_slice_text(""));
    finish("1");
}

static void send_astray(enum nidsd_direction direction, uint8_t flags, uint32_t ahead, uint32_t ack,
                        const char *text)
{
    engine_rig_segment(&rig, (struct engine_rig_segment){ direction, flags,
                                                          rig.ends[direction].seq + ahead, ack,
                                                          .payload = nidsd_slice_text(text) });
}

/* It names the second byte to come. Its numbers may be so far behind the right ones. */
static void send_bare_urgent(uint8_t flags, uint32_t seq_behind, uint32_t ack_behind)
{
    engine_rig_segment(&rig, (struct engine_rig_segment){ NIDSD_TO_SERVER, NIDSD_TCP_URG | flags,
                                                          rig.ends[0].seq - seq_behind,
                                                          rig.ends[1].seq - ack_behind,
                                                          .urgent = 2 + seq_behind });
}

static void test_an_empty_segment_names_an_urgent_byte_if_a_host_would_take_it(void **state)
{
    static const struct {
        uint8_t flags;
        uint32_t seq_behind;
        uint32_t ack_behind;
        const char *rest;
    } cases[] = {
        { NIDSD_TCP_ACK, 0, 0, "d!le" },
        { NIDSD_TCP_ACK, 1, 0, "dle" },
        { NIDSD_TCP_ACK, 0, 1 << 28, "dle" },
        { 0, 0, 0, "dle" },
    };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(cases); i++) {
        engine_rig_open(&rig, NEEDLE_RULE, i % 2 ? "inline.enabled=yes" : NULL, NULL);
        engine_rig_connect(&rig);
        engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /nee");
        send_bare_urgent(cases[i / 2].flags, cases[i / 2].seq_behind, cases[i / 2].ack_behind);
        engine_rig_say(&rig, NIDSD_TO_SERVER, cases[i / 2].rest);
        engine_rig_say(&rig, NIDSD_TO_SERVER, " HTTP/1.1\r\n\r\n");
        finish("1");
    }
}

static void test_inline_an_empty_urgent_segment_is_guarded(void **state)
{
    static const char rule[] = "drop tcp any any -> any any (content:\"Xq7-rare\"; sid:1;)";
    engine_rig_open(&rig, rule, "inline.enabled=yes\nstream.reassembly.urgent.policy=drop", NULL);
    engine_rig_connect(&rig);
    send_bare_urgent(NIDSD_TCP_ACK, 0, 0);
    assert_true(rig.dropped);
    finish("");

    engine_rig_open(&rig, rule, "inline.enabled=yes", NULL);
    engine_rig_connect(&rig);
    send_bare_urgent(NIDSD_TCP_ACK, 0, 0);
    assert_false(rig.dropped);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, nidsd_slice_text("a!bc"));
    send_bare_urgent(NIDSD_TCP_ACK, 0, 0);
    assert_true(rig.dropped); /* the first has not been acknowledged */
    finish("");
}

static void test_a_syn_after_a_fin_behind_a_hole_ends_nothing(void **state)
{
    engine_rig_open(&rig, NEEDLE_RULE, NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /nee");
    send_astray(NIDSD_TO_SERVER, NIDSD_TCP_FIN | NIDSD_TCP_ACK, 999, rig.ends[1].seq, "");
    send_astray(NIDSD_TO_SERVER, NIDSD_TCP_SYN, 5, 0, "");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "dle HTTP/1.1\r\n\r\n");
    finish("1");
}

static void test_bytes_that_came_again_are_no_sign_of_a_lost_track(void **state)
{
    engine_rig_open(&rig, NEEDLE_RULE, NULL, NULL);
    engine_rig_connect(&rig);
    send_astray(NIDSD_TO_SERVER, NIDSD_TCP_PSH, 0, 0, "GET /nee");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /nee");
    send_astray(NIDSD_TO_CLIENT, NIDSD_TCP_ACK, 1 << 30, rig.ends[0].seq, "");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "dle HTTP/1.1\r\n\r\n");
    finish("1");
}

static void test_packet_rules_do_not_see_across_segments(void **state)
{
    engine_rig_open(&rig,
                    "alert tcp-pkt any any -> any any (content:\"abcdef\"; sid:1;)\n"
                    "alert tcp any any -> any any (content:\"abcdef\"; dsize:>0; sid:2;)\n"
                    "alert tcp any any -> any any (content:\"abcdef\"; sid:3;)\n"
                    "alert tcp-pkt any any -> any any (content:\"def\"; startswith; sid:4;)\n",
                    NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text("abcdef"), 3);
    finish("4 3");
}

static void test_an_anchored_rule_tries_the_packet_and_the_chunk(void **state)
{
    engine_rig_open(
        &rig,
        "alert tcp any any -> any any (content:\"one\"; depth:3; sid:1;)\n"
        "alert tcp any any -> any any (content:\"two\"; depth:3; sid:2;)\n"
        "alert tcp any any -> any any (flow:only_stream; content:\"two\"; depth:3; sid:3;)\n",
        NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text("onetwo"), 3);
    finish("1 2 1");
}

static void test_more_hits_than_are_kept_lose_no_alert(void **state)
{
    enum {
        RULES = 100
    };
    static char rules[RULES * 80];
    char text[RULES * 12] = "";
    for (size_t i = 1, used = 0; i <= RULES; i++) {
        used +=
            snprintf(rules + used, sizeof(rules) - used,
                     "alert tcp any any -> any any (content:\"<WORD%03zu>\"; sid:%zu;)\n", i, i);
        snprintf(text + strlen(text), sizeof(text) - strlen(text), "<WORD%03zu>", i);
    }
    engine_rig_open(&rig, rules, "packet-alert-max=1000", NULL);
    engine_rig_connect(&rig);
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text(text), 500);
    engine_rig_finish(&rig);
    assert_int_equal(rig.alert_count, RULES);
    engine_rig_close(&rig);
}

static void test_a_segment_in_order_is_scanned_once(void **state)
{
    static uint8_t data[100000];
    engine_rig_open(&rig,
                    "alert tcp any any -> any any (content:\"Xq7-rare\"; sid:1;)\n"
                    "alert tcp-pkt any any -> any any (content:\"Zk9-rare\"; sid:2;)\n",
                    NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(data, sizeof(data)), 1460);
    assert_in_range(engine_rig_counter(&rig, "detect.bytes_scanned"), sizeof(data),
                    sizeof(data) * 103 / 100);
    finish("");
}

static void test_a_rule_for_a_protocol_sees_bytes_from_before_it_was_recognised(void **state)
{
    engine_rig_open(&rig,
                    "alert http any any -> any any (content:\"/Xq7-rare\"; sid:1;)\n"
                    "alert tls any any -> any any (content:\"/Xq7-rare\"; sid:2;)\n",
                    NULL, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /Xq7-rare HTTP/1.1\r\nHost: a\r\n\r\n");
    finish("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rule_without_an_anchor_matches_however_the_stream_is_cut),
        cmocka_unit_test(test_a_match_that_raised_nothing_does_not_hide_the_next),
        cmocka_unit_test(test_data_in_a_syn_is_established_once_it_is_acknowledged),
        cmocka_unit_test(test_an_empty_segment_names_an_urgent_byte_if_a_host_would_take_it),
        cmocka_unit_test(test_inline_an_empty_urgent_segment_is_guarded),
        cmocka_unit_test(test_a_syn_after_a_fin_behind_a_hole_ends_nothing),
        cmocka_unit_test(test_bytes_that_came_again_are_no_sign_of_a_lost_track),
        cmocka_unit_test(test_packet_rules_do_not_see_across_segments),
        cmocka_unit_test(test_an_anchored_rule_tries_the_packet_and_the_chunk),
        cmocka_unit_test(test_more_hits_than_are_kept_lose_no_alert),
        cmocka_unit_test(test_a_segment_in_order_is_scanned_once),
        cmocka_unit_test(test_a_rule_for_a_protocol_sees_bytes_from_before_it_was_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
