/* Rules on application buffers: stages, bodies, both directions, frames. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"

static struct engine_rig rig;
static const char request[] = "GET /a HTTP/1.1\r\nHost: example.org\r\n\r\n";
static const char response[] = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello";

static void start(const char *rules)
{
    engine_rig_open(&rig, rules, NULL, NULL);
    assert_string_equal(rig.messages, "");
    engine_rig_connect(&rig);
}

static void finish(const char *expected)
{
    engine_rig_disconnect(&rig);
    assert_string_equal(engine_rig_finish(&rig), expected);
    engine_rig_close(&rig);
}

static void respond_with(struct nidsd_slice body, size_t segment)
{
    char head[128];
    snprintf(head, sizeof(head), "HTTP/1.1 200 OK\r\nServer: odd\r\nContent-Length: %zu\r\n\r\n",
             body.length);
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, head);
    engine_rig_send(&rig, NIDSD_TO_CLIENT, body, segment);
}

static void plant(uint8_t *place, const char *text)
{
    while (*text)
        *place++ = *text++;
}

static void test_a_rule_waits_for_its_last_buffer_and_fires_once_a_transaction(void **state)
{
    start("alert http any any -> any any (http.uri; content:\"/Xq7\"; http.request_body; "
          "content:\"e\"; sid:1;)\n"
          "alert http any any -> any any (http.uri; content:\"/Xq7\"; http.host; "
          "content:\"other\"; sid:2;)\n");
    for (int i = 0; i < 2; i++) {
        engine_rig_send(
            &rig, NIDSD_TO_SERVER,
            nidsd_slice_text("POST /Xq7 HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\neee"), 2);
        engine_rig_say(&rig, NIDSD_TO_CLIENT, response);
    }
    finish("1 1");
}

static void test_buffers_of_two_transactions_do_not_add_up(void **state)
{
    start("alert http any any -> any any (http.uri; content:\"/one\"; http.host; content:\"two\"; "
          "sid:1;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER,
                   "GET /one HTTP/1.1\r\nHost: one\r\n\r\nGET /two HTTP/1.1\r\nHost: two\r\n\r\n");
    finish("");
}

static void test_a_body_matches_across_its_windows(void **state)
{
    static uint8_t body[90000];
    for (size_t at = 40000; at < 48000; at += 701) {
        start("alert http any any -> any any (file.data; content:\"Xq7-rare\"; content:\"be\"; "
              "distance:3000; sid:1;)\n"
              "alert http any any -> any any (file.data; content:\"MZ\"; startswith; sid:2;)\n"
              "alert http any any -> any any (file.data; content:\"Xq7-rare\"; startswith; "
              "sid:3;)\n");
        memset(body, '.', sizeof(body));
        plant(body, "MZ");
        plant(body + at, "Xq7-rare");
        plant(body + at + 3100, "be");
        respond_with(nidsd_slice_of(body, sizeof(body)), 1460);
        finish("2 1");
    }
}

static void test_a_body_is_inspected_only_to_its_limit(void **state)
{
    static uint8_t body[120000];
    start("alert http any any -> any any (file.data; content:\"Xq7-rare\"; sid:1;)\n");
    plant(body + 110000, "Xq7-rare");
    respond_with(nidsd_slice_of(body, sizeof(body)), 1460);
    assert_int_equal(engine_rig_counter(&rig, "app_layer.body_limit"), 1);
    finish("");
}

static void test_a_rule_may_mix_the_stream_with_a_body(void **state)
{
    static uint8_t body[30000];
    start("alert http any any -> any any (content:\"Server: odd\"; file.data; "
          "content:\"Xq7-rare\"; sid:1;)\n"
          "alert http any any -> any any (content:\"Server: even\"; file.data; "
          "content:\"Xq7-rare\"; sid:2;)\n");
    plant(body + 29000, "Xq7-rare");
    respond_with(nidsd_slice_of(body, sizeof(body)), 1460);
    finish("1");
}

static void test_a_rule_may_span_both_directions(void **state)
{
    start("alert http 10.0.0.1 any => any 80 (http.uri; content:\"/a\"; http.stat_code; "
          "content:\"200\"; sid:1;)\n"
          "alert http any any => any any (http.uri; content:\"/b\"; http.stat_code; "
          "content:\"200\"; sid:2;)\n"
          "alert http any 80 => any any (http.uri; content:\"/a\"; http.stat_code; "
          "content:\"200\"; sid:3;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, response);
    finish("1");
}

static void test_absent_differs_from_a_negated_content(void **state)
{
    start("alert http any any -> any any (http.referer; absent; sid:1;)\n"
          "alert http any any -> any any (http.referer; content:!\"x\"; sid:2;)\n"
          "alert http any any -> any any (http.referer; absent:or_else; content:!\"x\"; sid:3;)\n"
          "alert http any any -> any any (http.host; absent; sid:4;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    finish("1 3");
}

static void test_a_frame_is_a_buffer(void **state)
{
    start("alert http any any -> any any (frame:http1.response; content:\"HTTP\"; startswith; "
          "content:\"hello\"; endswith; sid:1;)\n"
          "alert http any any -> any any (frame:http1.request; content:\"hello\"; sid:2;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    engine_rig_send(&rig, NIDSD_TO_CLIENT, nidsd_slice_text(response), 10);
    finish("1");
}

static void test_a_config_rule_hides_a_transaction(void **state)
{
    start("config http any any -> any any (http.uri; content:\"/a\"; config:logging disable, type "
          "tx, scope tx; sid:1;)\n");
    assert_true(nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_TRANSACTION, "http"));
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, response);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /b HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, response);
    finish("");
    assert_int_equal(rig.event_counts[NIDSD_EVENT_TRANSACTION], 1);
}

static void test_pipelining_does_not_hide_the_head_of_a_message(void **state)
{
    start("alert http any any -> any any (content:\"X-Mark\"; http.request_body; "
          "content:\"Xq7-rare\"; sid:1;)\n");
    engine_rig_say(
        &rig, NIDSD_TO_SERVER,
        "GET / HTTP/1.1\r\n\r\nPOST / HTTP/1.1\r\nX-Mark: 1\r\nContent-Length: 8\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "Xq7-rare");
    finish("1");
}

static void test_a_stream_match_is_remembered_until_the_buffer_comes(void **state)
{
    static uint8_t padding[8000];
    memset(padding, 'a', sizeof(padding));
    start("alert http any any -> any any (content:\"/Xq7-rare-Zk9\"; fast_pattern; http.header; "
          "content:\"e\"; sid:1;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /Xq7-rare-Zk9 HTTP/1.1\r\nPad: ");
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(padding, sizeof(padding)), 1400);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "e\r\n\r\n");
    finish("1");
}

static void test_the_stream_of_an_earlier_request_does_not_count(void **state)
{
    start("alert http any any -> any any (content:\"example\"; http.uri; content:\"/Xq7-rare\"; "
          "sid:1;)\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, request);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, response);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /Xq7-rare HTTP/1.1\r\n\r\n");
    finish("");
}

static void test_a_leading_within_counts_from_the_start_of_the_body(void **state)
{
    static uint8_t body[60000];
    start("alert http any any -> any any (file.data; content:\"MM\"; within:2; "
          "content:\"Xq7-rare-Zk9\"; sid:1;)\n");
    memset(body, 'M', sizeof(body));
    plant(body, "xx");
    plant(body + 55000, "Xq7-rare-Zk9");
    respond_with(nidsd_slice_of(body, sizeof(body)), 1460);
    finish("");
}

static size_t count_guesses(const char *settings, const char *requests)
{
    engine_rig_open(&rig, "alert tcp any any -> any any (content:\"Xq7-rare\"; sid:1;)\n", settings,
                    NULL);
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_SERVER, requests);
    finish("1");
    return rig.guessed_tx_count;
}

static void test_a_transaction_is_guessed_when_asked_and_only_one_is_open(void **state)
{
    static const char on[] = "detect.guess-applayer-tx=yes";
    static const char one[] = "GET /Xq7-rare HTTP/1.1\r\n\r\n";
    assert_int_equal(count_guesses(on, one), 1);
    assert_int_equal(count_guesses(NULL, one), 0);
    assert_int_equal(count_guesses(on, "GET /Xq7-rare HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\n\r\n"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_transaction_is_guessed_when_asked_and_only_one_is_open),
        cmocka_unit_test(test_a_leading_within_counts_from_the_start_of_the_body),
        cmocka_unit_test(test_the_stream_of_an_earlier_request_does_not_count),
        cmocka_unit_test(test_a_stream_match_is_remembered_until_the_buffer_comes),
        cmocka_unit_test(test_pipelining_does_not_hide_the_head_of_a_message),
        cmocka_unit_test(test_a_rule_waits_for_its_last_buffer_and_fires_once_a_transaction),
        cmocka_unit_test(test_buffers_of_two_transactions_do_not_add_up),
        cmocka_unit_test(test_a_body_matches_across_its_windows),
        cmocka_unit_test(test_a_body_is_inspected_only_to_its_limit),
        cmocka_unit_test(test_a_rule_may_mix_the_stream_with_a_body),
        cmocka_unit_test(test_a_rule_may_span_both_directions),
        cmocka_unit_test(test_absent_differs_from_a_negated_content),
        cmocka_unit_test(test_a_frame_is_a_buffer),
        cmocka_unit_test(test_a_config_rule_hides_a_transaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
