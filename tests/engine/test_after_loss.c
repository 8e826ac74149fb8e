/* Stream rules on segments that wait beyond a hole, which are scanned as they arrive. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"

#define RULE "alert tcp any any -> any any (content:\"Xq7-rare\"; sid:1;)\n"
#define OTHER_RULE "alert tcp any any -> any any (content:\"Ab1-rare\"; sid:2;)\n"

static struct engine_rig rig;

static void start(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "nothing that a parser knows\n");
}

static void lose(size_t length)
{
    rig.ends[NIDSD_TO_SERVER].seq += length;
}

static void send_bytes(struct nidsd_slice bytes)
{
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, bytes);
}

static void send_text(const char *text)
{
    send_bytes(nidsd_slice_text(text));
}

/* Out of turn: it starts so many bytes before the next. */
static void send_earlier(uint32_t distance, const char *text)
{
    uint32_t next = rig.ends[NIDSD_TO_SERVER].seq;
    rig.ends[NIDSD_TO_SERVER].seq -= distance;
    send_text(text);
    rig.ends[NIDSD_TO_SERVER].seq = next;
}

static void acknowledge(void)
{
    engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_ACK, nidsd_slice_text(""));
}

static void finish(const char *expected)
{
    acknowledge();
    engine_rig_disconnect(&rig);
    assert_string_equal(rig.messages, "");
    assert_string_equal(engine_rig_finish(&rig), expected);
    engine_rig_close(&rig);
}

static void test_they_are_scanned_once(void **state)
{
    enum {
        SEGMENTS = 60
    };
    static const uint8_t zeros[1000];
    start(RULE, NULL);
    for (size_t i = 0; i < SEGMENTS; i++) {
        if (i % 7 == 0)
            lose(sizeof(zeros));
        send_bytes(nidsd_slice_of(zeros, sizeof(zeros)));
        if (i % 20 == 19)
            acknowledge();
    }
    engine_rig_disconnect(&rig);
    size_t sent = SEGMENTS * sizeof(zeros);
    assert_in_range(engine_rig_counter(&rig, "detect.bytes_scanned"), sent, sent * 105 / 100);
    finish("");
}

static void test_a_literal_is_found_at_any_cut_after_any_hole(void **state)
{
    struct nidsd_slice text = nidsd_slice_text("..Xq7-rare..");
    for (size_t holes = 0; holes < 3; holes++) {
        for (size_t size = 1; size <= text.length; size++) {
            start(RULE, NULL);
            for (size_t i = 0; i < holes; i++) {
                lose(100);
                send_text("between");
            }
            lose(100);
            for (size_t at = 0; at < text.length; at += size)
                send_bytes(nidsd_slice_first(nidsd_slice_after(text, at), size));
            finish("1");
        }
    }
}

static void test_a_hole_joins_nothing(void **state)
{
    start(RULE, NULL);
    lose(100);
    send_text("..Xq7-");
    lose(1);
    send_text("rare..");
    finish("");
}

static void test_a_late_segment_completes_a_literal(void **state)
{
    start(RULE, NULL);
    lose(100);
    send_text("..Xq");
    lose(2);
    send_text("rare..");
    send_earlier(8, "7-");
    send_text("more");
    finish("1");
}

static void test_a_copy_that_wins_is_scanned(void **state)
{
    start(RULE, "host-os-policy.last=[0.0.0.0/0]");
    lose(100);
    send_text("..Xq");
    send_text("??");
    send_text("rare..");
    send_earlier(8, "7-");
    finish("1");
}

static void test_an_urgent_byte_is_taken_out_of_a_literal(void **state)
{
    start(RULE, "stream.reassembly.urgent.policy=oob");
    lose(100);
    send_text("..Xq7");
    send_text("!-rare..");
    engine_rig_segment(
        &rig, (struct engine_rig_segment){ NIDSD_TO_SERVER, NIDSD_TCP_ACK | NIDSD_TCP_URG,
                                           rig.ends[0].seq - 8, rig.ends[1].seq, .urgent = 1 });
    finish("1");
}

static void test_a_reload_has_them_scanned_for_the_new_rules(void **state)
{
    start(OTHER_RULE, NULL);
    lose(100);
    send_text("..Xq7-");
    send_text("rare..");
    engine_rig_reload(&rig, OTHER_RULE RULE, NULL, NULL);
    send_text("more");
    finish("1");
}

static void test_more_hits_than_are_kept_lose_no_alert(void **state)
{
    enum {
        RULES = 100
    };
    static char rules[RULES * 80];
    for (size_t sid = 1, used = 0; sid <= RULES; sid++)
        used += snprintf(rules + used, sizeof(rules) - used,
                         "alert tcp any any -> any any (content:\"<WORD%03zu>\"; sid:%zu;)\n", sid,
                         sid);
    start(rules, "packet-alert-max=1000");
    lose(100);
    for (size_t sid = 1; sid <= RULES; sid++) {
        char word[16];
        snprintf(word, sizeof(word), "<WORD%03zu>", sid);
        send_text(word);
    }
    acknowledge();
    engine_rig_finish(&rig);
    assert_int_equal(rig.alert_count, RULES);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_they_are_scanned_once),
        cmocka_unit_test(test_a_literal_is_found_at_any_cut_after_any_hole),
        cmocka_unit_test(test_a_hole_joins_nothing),
        cmocka_unit_test(test_a_late_segment_completes_a_literal),
        cmocka_unit_test(test_a_copy_that_wins_is_scanned),
        cmocka_unit_test(test_an_urgent_byte_is_taken_out_of_a_literal),
        cmocka_unit_test(test_a_reload_has_them_scanned_for_the_new_rules),
        cmocka_unit_test(test_more_hits_than_are_kept_lose_no_alert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
