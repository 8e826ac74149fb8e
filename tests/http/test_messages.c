/* Where messages start and end, and how requests are paired with responses. */
#include "proto/http/transaction.h"
#include "tests/http/conversation.h"

#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

static unsigned stage(uint64_t tx, enum nidsd_direction direction)
{
    return protocol_rig_tx(&rig, tx)->stage[direction];
}

static bool requested(unsigned request)
{
    return rig.parser.requests & request;
}

static void recognises_http_by_its_first_bytes(void **state)
{
    static const struct {
        const char *bytes;
        enum nidsd_probe_result result;
    } cases[] = {
        { "GET /", NIDSD_PROBE_CLIENT },        { "post\t/", NIDSD_PROBE_CLIENT },
        { "PROPFIND /", NIDSD_PROBE_CLIENT },   { "OPTIONS * ", NIDSD_PROBE_CLIENT },
        { "HTTP/1.1 200", NIDSD_PROBE_SERVER }, { "GE", NIDSD_PROBE_MAYBE },
        { "GET", NIDSD_PROBE_MAYBE },           { "HTTP/1", NIDSD_PROBE_MAYBE },
        { "GETS /", NIDSD_PROBE_NO },           { "PRI * HTTP/2.0\r\n", NIDSD_PROBE_NO },
        { "OPTIONS sip:a", NIDSD_PROBE_NO },    { "\x16\x03\x01", NIDSD_PROBE_NO },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_probe probe = { nidsd_slice_text(cases[i].bytes), &rig.flow.tuple };
        assert_int_equal(nidsd_protocol_http.probe(&probe), cases[i].result);
    }
}

static void raises_a_stage_when_its_part_is_whole(void **state)
{
    client_sends("POST / HTTP/1.1\r");
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_NOT_STARTED);
    client_sends("\nTransfer-Encoding: chunked\r\n");
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_LINE);
    client_sends("\r\n1\r\na\r\n");
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_BODY);
    client_sends("0\r\n");
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_TRAILER);
    assert_false(requested(NIDSD_PARSER_MESSAGE_END));
    client_sends("\r\n");
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_COMPLETE);
    assert_true(requested(NIDSD_PARSER_MESSAGE_END));
}

static void pairs_pipelined_messages(void **state)
{
    client_sends(GET "\r\nHEAD /1 HTTP/1.1\r\n\r\nBREW /2 HTTP/1.1\r\n\r\n" GET GET);
    server_sends(OK "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"
                    "HTTP/1.1 204 No Content\r\n\r\n"
                    "HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n" OK);
    assert_int_equal(rig.app.open, 5);
    assert_string_equal(request_field(2, "http.method"), "BREW");
    assert_string_equal(response_field(2, "http.stat_code"), "204");
    assert_false(raised(2, "response_body_unexpected"));
    assert_true(raised(3, "response_body_unexpected"));
    for (int tx = 0; tx < 5; tx++) {
        assert_string_equal(response_field(tx, "file.data"), tx % 4 ? ABSENT : "hi");
        assert_int_equal(stage(tx, NIDSD_TO_CLIENT), NIDSD_HTTP_COMPLETE);
    }
}

static void marks_a_frame_for_each_message(void **state)
{
    client_sends(GET GET "GET");
    size_t count;
    const struct nidsd_app_frame *frames = nidsd_frames_of(&rig.frames[NIDSD_TO_SERVER], &count);
    assert_int_equal(count, 2);
    assert_int_equal(frames[0].end, strlen(GET));
    assert_int_equal(frames[1].start, strlen(GET));
    assert_int_equal(frames[1].tx_id, 1);
    assert_int_equal(frames[1].end, NIDSD_FRAME_OPEN);
}

static void replaces_an_interim_response(void **state)
{
    client_sends("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    server_sends("HTTP/1.1 100 Continue\r\nServer: a\r\n\r\n");
    assert_string_equal(response_field(0, "http.stat_code"), "100");
    assert_int_equal(stage(0, NIDSD_TO_CLIENT), NIDSD_HTTP_LINE);
    client_sends("ab");
    rig.app.first->revised = 0;
    server_sends(OK);
    assert_int_equal(rig.app.first->revised, 1 << NIDSD_TO_CLIENT);
    assert_string_equal(response_field(0, "http.stat_code"), "200");
    assert_string_equal(response_field(0, "http.header"), "Content-Length: 2\r\n");
    assert_string_equal(request_field(0, "http.request_body"), "ab");
}

static void expects_no_body_after_a_refusal(void **state)
{
    client_sends("PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n");
    server_sends("HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n");
    client_sends(GET);
    assert_int_equal(stage(0, NIDSD_TO_SERVER), NIDSD_HTTP_COMPLETE);
    assert_string_equal(request_field(1, "http.uri"), "/x");
}

static void reads_http_0_9(void **state)
{
    client_sends("GET /old\r\n");
    server_sends("just\r\n\r\ntext");
    assert_string_equal(request_field(0, "http.uri"), "/old");
    assert_string_equal(response_field(0, "file.data"), "just\r\n\r\ntext");
    assert_string_equal(response_field(0, "http.stat_code"), ABSENT);
}

static void reads_chunks_and_trailers(void **state)
{
    client_sends(GET);
    server_sends(CHUNKED "2;e=1\r\nab\r\n\r\n 0A \ncdefghijkl\n0\r\n");
    rig.app.first->revised = 0;
    server_sends("Server: late\r\n\r\n");
    assert_string_equal(response_field(0, "file.data"), "abcdefghijkl");
    assert_string_equal(response_field(0, "http.server"), "late");
    assert_int_equal(rig.app.first->revised, 1 << NIDSD_TO_CLIENT);
    assert_true(raised(0, "response_chunk_extension"));
}

static void keeps_a_response_that_is_not_in_chunks_after_all(void **state)
{
    server_sends(CHUNKED "2\r\nab\r\nzz\r\nrest");
    assert_string_equal(response_field(0, "file.data"), "abzz\r\nrest");
    assert_true(raised(0, "invalid_response_chunk_len"));
}

static void gives_up_on_a_request_without_a_known_end(void **state)
{
    static const char *const cases[][2] = {
        { "Content-Length: x\r\n\r\n", "invalid_content_length_field_in_request" },
        { "Transfer-Encoding: x\r\n\r\n", "invalid_transfer_encoding_value_in_request" },
        { "Transfer-Encoding: chunked\r\n\r\nfffffffff\r\n", "invalid_request_chunk_len" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        reconnect();
        client_sends("POST / HTTP/1.1\r\nHost: a\r\n%s", cases[i][0]);
        assert_true(requested(NIDSD_PARSER_FAILED));
        assert_true(raised(0, cases[i][1]));
        assert_string_equal(request_field(0, "http.host"), "a");
    }
}

static void counts_excess_bytes_as_body(void **state)
{
    client_sends("POST / HTTP/1.1\r\n\r\na=1\r\nb=2\r\n" GET);
    server_sends(OK "\r\nmore\r\n" OK "\r\n");
    assert_string_equal(request_field(0, "http.request_body"), "a=1\r\nb=2\r\n");
    assert_true(raised(0, "request_body_unexpected"));
    assert_string_equal(response_field(0, "file.data"), "hi\r\nmore\r\n");
    assert_string_equal(response_field(1, "file.data"), "hi");
}

static void looks_past_stray_lines_for_a_status_line(void **state)
{
    client_sends(GET GET);
    server_sends("stray\r\n" OK);
    server_sends("ICY 200 OK\r\n\r\nmusic");
    both_finish();
    assert_string_equal(response_field(0, "file.data"), "hi");
    assert_string_equal(response_field(1, "file.data"), "ICY 200 OK\r\n\r\nmusic");
}

static void parses_what_there_is_at_the_end(void **state)
{
    client_sends("GET /a HTTP/1.1\r\nHost: a\r\nUser-Ag");
    server_sends("HTTP/1.0 200 OK\r\n\r\nuntil close");
    assert_int_equal(stage(0, NIDSD_TO_CLIENT), NIDSD_HTTP_BODY);
    both_finish();
    assert_string_equal(request_field(0, "http.header"), "Host: a\r\n");
    assert_string_equal(response_field(0, "file.data"), "until close");
    assert_int_equal(stage(0, NIDSD_TO_CLIENT), NIDSD_HTTP_COMPLETE);
}

static void follows_responses_alone(void **state)
{
    server_sends(OK OK);
    assert_int_equal(protocol_rig_tx(&rig, 1)->absent, 1 << NIDSD_TO_SERVER);
    assert_true(raised(1, "unable_to_match_response_to_request"));
    client_sends(GET);
    server_sends(OK);
    assert_string_equal(response_field(2, "http.stat_code"), "200");
}

static void ends_the_oldest_of_too_many_unanswered_requests(void **state)
{
    configure("max-tx", "2");
    client_sends(GET GET GET);
    assert_int_equal(stage(0, NIDSD_TO_CLIENT), NIDSD_HTTP_COMPLETE);
    assert_int_equal(stage(1, NIDSD_TO_CLIENT), NIDSD_HTTP_NOT_STARTED);
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 1);
}

static void keeps_its_place_over_a_gap_in_a_body(void **state)
{
    client_sends(GET GET);
    server_sends("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nab");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 2);
    server_sends("ef" CHUNKED "4\r\ng");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 2);
    server_sends("j\r\n0\r\n\r\n");
    assert_string_equal(response_field(0, "file.data"), "abef");
    assert_string_equal(response_field(1, "file.data"), "gj");
    assert_int_equal(stage(1, NIDSD_TO_CLIENT), NIDSD_HTTP_COMPLETE);
}

static void finds_the_next_message_after_a_longer_gap(void **state)
{
    client_sends("POST / HTTP/1.1\r\nContent-Length: 6\r\n\r\nab");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 50);
    client_sends("cept: a\r\n\r\n" GET);
    assert_string_equal(request_field(1, "http.uri"), "/x");

    server_sends(CHUNKED "4\r\na");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 50);
    server_sends("z\r\n" OK);
    assert_string_equal(response_field(0, "file.data"), "az\r\n");
    assert_string_equal(response_field(1, "file.data"), "hi");
}

static void hands_a_tunnel_over(void **state)
{
    client_sends("CONNECT a.example:443 HTTP/1.1\r\n\r\n\x16\x03\x01");
    assert_false(requested(NIDSD_PARSER_HAND_OVER));
    server_sends("HTTP/1.1 200 OK\r\n\r\n\x16\x03");
    assert_true(requested(NIDSD_PARSER_HAND_OVER));
    assert_int_equal(rig.unconsumed[NIDSD_TO_SERVER].length, 3);
    assert_int_equal(rig.unconsumed[NIDSD_TO_CLIENT].length, 2);
    assert_string_equal(request_field(0, "http.host"), "a.example");

    reconnect();
    client_sends(GET);
    server_sends("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n\x81");
    assert_true(requested(NIDSD_PARSER_HAND_OVER));
    assert_int_equal(rig.unconsumed[NIDSD_TO_CLIENT].length, 1);
}

static void leaves_no_stray_line_end_to_a_tunnel(void **state)
{
    client_sends("CONNECT a:1 HTTP/1.1\r\n\r\n\n");
    server_sends("HTTP/1.1 200 OK\r\n\r\n\n");
    assert_true(requested(NIDSD_PARSER_HAND_OVER));
    assert_int_equal(rig.unconsumed[NIDSD_TO_SERVER].length, 0);
    assert_int_equal(rig.unconsumed[NIDSD_TO_CLIENT].length, 0);
}

static void goes_on_after_a_refused_tunnel(void **state)
{
    client_sends("CONNECT a:1 HTTP/1.1\r\n\r\n");
    server_sends("HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n");
    client_sends(GET);
    assert_false(requested(NIDSD_PARSER_HAND_OVER));
    assert_string_equal(request_field(1, "http.uri"), "/x");
}

static void bounds_a_head(void **state)
{
    configure("meta-field-limit", "40");
    client_sends("GET / HTTP/1.1\r\nReferer: %040d\r\nHost: a\r\n\r\n", 0);
    assert_true(raised(0, "request_field_too_long"));
    assert_string_equal(request_field(0, "http.host"), "a");
    assert_false(requested(NIDSD_PARSER_FAILED));
    client_sends("GET /%0400d", 0);
    assert_true(requested(NIDSD_PARSER_FAILED));

    reconnect();
    configure("headers-limit", "2");
    server_sends("HTTP/1.1 200 OK\r\nA: 1\r\nB: 2\r\nC: 3\r\n\r\n");
    assert_true(raised(0, "response_too_many_headers"));
    assert_string_equal(response_field(0, "http.header"), "A: 1\r\nB: 2\r\n");
    assert_true(requested(NIDSD_PARSER_FAILED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HTTP_TEST(recognises_http_by_its_first_bytes),
        HTTP_TEST(raises_a_stage_when_its_part_is_whole),
        HTTP_TEST(pairs_pipelined_messages),
        HTTP_TEST(marks_a_frame_for_each_message),
        HTTP_TEST(replaces_an_interim_response),
        HTTP_TEST(expects_no_body_after_a_refusal),
        HTTP_TEST(reads_http_0_9),
        HTTP_TEST(reads_chunks_and_trailers),
        HTTP_TEST(keeps_a_response_that_is_not_in_chunks_after_all),
        HTTP_TEST(gives_up_on_a_request_without_a_known_end),
        HTTP_TEST(counts_excess_bytes_as_body),
        HTTP_TEST(looks_past_stray_lines_for_a_status_line),
        HTTP_TEST(parses_what_there_is_at_the_end),
        HTTP_TEST(follows_responses_alone),
        HTTP_TEST(ends_the_oldest_of_too_many_unanswered_requests),
        HTTP_TEST(keeps_its_place_over_a_gap_in_a_body),
        HTTP_TEST(finds_the_next_message_after_a_longer_gap),
        HTTP_TEST(hands_a_tunnel_over),
        HTTP_TEST(leaves_no_stray_line_end_to_a_tunnel),
        HTTP_TEST(goes_on_after_a_refused_tunnel),
        HTTP_TEST(bounds_a_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
