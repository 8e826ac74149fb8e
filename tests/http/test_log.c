#include <stdlib.h>

#include "tests/http/conversation.h"

#define BASICS \
    "\"http\":{\"hostname\":\"a\",\"http_port\":81,\"url\":\"/%41\\\"\"," \
    "\"http_user_agent\":\"u\",\"xff\":\"192.0.2.1\",\"http_content_type\":\"text/plain\"," \
    "\"content_range\":{\"raw\":\"bytes 1-2/5\",\"start\":1,\"end\":2,\"size\":5}"

static void converse(void)
{
    client_sends("GET /%%41\" HTTP/1.1\r\nHost: A:81\r\nUser-Agent: u\r\nReferer: r\r\n"
                 "X-Forwarded-For: 192.0.2.1\r\n\r\n");
    server_sends("HTTP/1.1 206 Part\r\nContent-Type: text/plain; a=b\r\nLocation: l\r\n"
                 "Content-Range: bytes 1-2/5\r\nContent-Length: 2\r\n\r\nhi");
}

static void *options_with(const char *key, const char *value, struct nidsd_error *err)
{
    assert_true(nidsd_settings_set(rig.settings, key, value, err));
    return nidsd_protocol_http.log_options(rig.settings, "log.", err);
}

static const char *record_with(const char *key, const char *value)
{
    struct nidsd_error err;
    void *options = options_with(key, value, &err);
    assert_non_null(options);
    const char *record = protocol_rig_describe(&rig, 0, options);
    free(options);
    return record;
}

static void writes_plain_and_extended_records(void **state)
{
    converse();
    assert_string_equal(protocol_rig_describe(&rig, 0, NULL), BASICS "}");
    assert_string_equal(record_with("log.extended", "yes"),
                        BASICS ",\"http_refer\":\"r\",\"http_method\":\"GET\","
                               "\"protocol\":\"HTTP/1.1\",\"status\":206,\"redirect\":\"l\","
                               "\"length\":2}");
}

static void writes_a_response_that_has_no_request(void **state)
{
    server_sends("HTTP/1.1 2xx\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n");
    assert_string_equal(record_with("log.extended", "yes"),
                        "\"http\":{\"url\":\"/libhtp::request_uri_not_seen\","
                        "\"status_string\":\"2xx\",\"length\":9}");
}

static void tells_an_alert_how_far_each_side_is(void **state)
{
    client_sends("GET /x HTTP/1.1\r\nHo");
    struct nidsd_describe how = { .for_alert = true };
    assert_true(nidsd_protocol_http.describe(&rig.parser, rig.app.first, &how, &rig.json));
    nidsd_json_raw(&rig.json, "", 1);
    assert_string_equal(rig.json.data,
                        "\"ts_progress\":\"request_headers\",\"tc_progress\":\"response_started\","
                        "\"http\":{\"url\":\"/x\",\"http_method\":\"GET\","
                        "\"protocol\":\"HTTP/1.1\",\"length\":0},");
}

static void leaves_out_what_is_empty_or_unsettled(void **state)
{
    client_sends("GET / HTTP/1.1\r\nHost: a\r\nUser-Agent:\r\n");
    both_finish();
    assert_string_equal(protocol_rig_describe(&rig, 0, NULL), "\"http\":{\"url\":\"/\"}");
}

static void writes_chosen_headers(void **state)
{
    converse();
    record_with("log.custom.0", "referer");
    assert_string_equal(record_with("log.custom.1", "LOCATION"),
                        BASICS ",\"request_headers\":[{\"name\":\"Referer\",\"value\":\"r\"}],"
                               "\"response_headers\":[{\"name\":\"Location\",\"value\":\"l\"}]}");
}

static void writes_all_headers_of_one_side(void **state)
{
    client_sends(GET);
    server_sends(OK);
    assert_string_equal(record_with("log.dump-all-headers", "response"),
                        "\"http\":{\"hostname\":\"a\",\"url\":\"/x\",\"response_headers\":"
                        "[{\"name\":\"Content-Length\",\"value\":\"2\"}]}");
}

static void names_a_bad_option(void **state)
{
    struct nidsd_error err;
    assert_null(options_with("log.dump-all-headers", "some", &err));
    assert_non_null(strstr(err.text, "log.dump-all-headers"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HTTP_TEST(writes_plain_and_extended_records),
        HTTP_TEST(writes_a_response_that_has_no_request),
        HTTP_TEST(tells_an_alert_how_far_each_side_is),
        HTTP_TEST(leaves_out_what_is_empty_or_unsettled),
        HTTP_TEST(writes_chosen_headers),
        HTTP_TEST(writes_all_headers_of_one_side),
        HTTP_TEST(names_a_bad_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
