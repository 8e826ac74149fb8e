#include <stdlib.h>

#include "tests/http2/frames.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define RULE(protocol, options, sid) \
    "alert " protocol " any any -> any any (" options " sid:" #sid ";)\n"
#define URI "http.uri; content:\"/a\";"
#define INLINE "inline.enabled=yes\n"

static struct engine_rig rig;

static void send_all(enum nidsd_direction direction)
{
    engine_rig_send(&rig, direction, wire(), 1000);
}

static void connect_with(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    engine_rig_connect(&rig);
}

static void greet(void)
{
    put_preface();
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES("\0\1\0\0\x20\0"));
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES(""));
    send_all(SERVER);
}

static void exchange(uint32_t stream, const char *request, struct nidsd_slice upload,
                     const char *response, struct nidsd_slice download)
{
    put_headers(stream, MORE, request);
    put_data(stream, END, upload);
    send_all(CLIENT);
    put_headers(stream, MORE, response);
    put_data(stream, END, download);
    send_all(SERVER);
}

static int by_number(const void *a, const void *b)
{
    return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static void assert_alerts(const char *sids)
{
    engine_rig_disconnect(&rig);
    engine_rig_finish(&rig);
    qsort(rig.sids, rig.alert_count, sizeof(rig.sids[0]), by_number);
    assert_string_equal(engine_rig_alerts(&rig), sids);
    engine_rig_close(&rig);
}

static void assert_exchange_alerts(const char *rules, const char *settings, const char *sids)
{
    connect_with(rules, settings);
    greet();
    exchange(1, POST "|user-agent=tool", BYTES("up=1"), OK, BYTES("down"));
    assert_alerts(sids);
}

/* clang-format off */
static const char by_protocol[] =
    RULE("http", URI, 1)
    RULE("http1", URI, 2)
    RULE("http2", URI, 3)
    RULE("doh2", URI, 4)
    RULE("tcp", URI, 5)
    RULE("tcp", "app-layer-protocol:http; flow:to_server;", 6)
    RULE("tcp", "app-layer-protocol:http1; flow:to_server;", 7)
    RULE("tcp", "app-layer-protocol:!http;", 8)
    RULE("http", "app-layer-event:http.missing_host_header; flow:to_server;", 9)
    RULE("http", "frame:request; content:\"POST\";", 10)
    RULE("http", "frame:http2.pdu; content:\"POST\";", 11);

static const char by_keyword[] =
    RULE("http", "content:\"tool\"; http_user_agent; urilen:2;", 1)
    RULE("http", "http.request_body; content:\"up=\";", 2)
    RULE("http", "http.response_body; content:\"down\";", 3)
    RULE("http", "file.data; content:\"down\"; filesize:4;", 4)
    RULE("http", "pcre:\"/^host$/W\"; http.method; content:\"POST\";", 5)
    RULE("http", "http.host; content:\"other\";", 6)
    "alert http any any => any any (" URI " http.stat_code; content:\"200\"; sid:7;)\n"
    RULE("http2:response_complete", "http.stat_code; content:\"200\";", 8)
    RULE("http2", "http2.settings:SETTINGS_HEADER_TABLE_SIZE>8191;", 9)
    RULE("http2", "http2.settings:SETTINGS_HEADER_TABLE_SIZE<8192;", 10)
    RULE("http2", "http2.settings:SETTINGS_HEADER_TABLE_SIZE=8000-9000;", 11)
    RULE("http2", "http2.settings:SETTINGS_ENABLE_PUSH;", 12)
    RULE("http2", "http2.header_name; content:\"user-\";", 13);

static const char by_frame[] =
    RULE("http2", "http2.frametype:GOAWAY;", 1)
    RULE("http2", "http2.frametype:3; " URI, 2)
    RULE("http2", "http2.errorcode:CANCEL;", 3)
    RULE("http2", "http2.errorcode:HTTP_1_1_REQUIRED;", 4)
    RULE("http2", "http2.window:>4;", 5)
    RULE("http2", "http2.priority:9;", 6)
    RULE("http2", "http2.size_update:1;", 7)
    RULE("http2", "http2.errorcode:NO_ERROR;", 8)
    RULE("http2", "http.request_header; content:\"sum: 7\";", 9);

static const char in_snort3[] =
    "alert http (http_uri:path; content:\"/a\"; sid:1;)\n"
    "alert tcp any any -> any 1 (service:http; http_header:field user-agent; content:\"tool\"; sid:2;)\n"
    "alert http (flow:to_server; http_version_match:\"2.0\"; http_num_headers:1; sid:3;)\n"
    "alert http (http_version_match:\"1.1 other\"; sid:4;)\n"
    "alert http (http_param:\"up\"; content:\"1\"; sid:5;)\n"
    "alert file (file_data; content:\"down\"; sid:6;)\n";

static const char on_dns[] =
    RULE("dns", "dns.query; content:\"abc.com\";", 1)
    RULE("doh2", "dns.opcode:0; http.host; content:\"host\";", 2)
    RULE("dns", "dns.answers.rrname; content:\"abc\"; dns.rcode:NOERROR;", 3)
    RULE("http", URI, 4)
    RULE("dns", "dns.query; content:\"other\";", 5);
/* clang-format on */

static void each_name_fits_its_own_versions(void **state)
{
    assert_exchange_alerts(by_protocol, NULL, "1 3 4 5 6 11");
    assert_exchange_alerts(by_protocol, INLINE, "1 3 4 5 6 11");
    connect_with(by_protocol, NULL);
    engine_rig_say(&rig, CLIENT, "POST /a HTTP/1.1\r\n\r\n");
    assert_alerts("1 2 5 6 7 9 10");
}

static void keywords_fire(void **state)
{
    assert_exchange_alerts(by_keyword, NULL, "1 2 3 4 5 7 8 9 11 13");
    assert_exchange_alerts(by_keyword, INLINE, "1 2 3 4 5 7 8 9 11 13");
    assert_exchange_alerts(in_snort3, "rule-dialect=snort3\n", "1 2 3 5 6");
}

static void later_frames_of_a_stream_are_inspected_too(void **state)
{
    connect_with(by_frame, NULL);
    greet();
    put_headers(1, MORE, POST);
    put_data(1, MORE, BYTES("x"));
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_WINDOW_UPDATE, 0, 1, BYTES("\0\0\0\4"));
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_WINDOW_UPDATE, 0, 1, BYTES("\0\0\0\5"));
    put_frame(NIDSD_HTTP2_PRIORITY, 0, 1, BYTES("\0\0\0\0\x09"));
    put_frame(NIDSD_HTTP2_HEADERS, END | NIDSD_HTTP2_END_HEADERS, 1, BYTES("\x21\0\3sum\0017"));
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_RST_STREAM, 0, 1, BYTES("\0\0\0\x08"));
    put_frame(NIDSD_HTTP2_GOAWAY, 0, 0, BYTES("\0\0\0\0\0\0\0\x0d"));
    send_all(CLIENT);
    assert_alerts("1 2 3 4 5 6 7 9");
}

static void dns_rules_fire_and_http_rules_go_on(void **state)
{
    static const char *const settings[] = { NULL, INLINE, "app-layer.protocols.doh2.enabled=no\n" };
    static const char *const sids[] = { "1 2 3 4 4", "1 2 3 4 4", "4 4" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(settings); i++) {
        connect_with(on_dns, settings[i]);
        greet();
        exchange(1, POST DNS_TYPE, BYTES(DNS_QUERY), OK DNS_TYPE, BYTES(DNS_ANSWER));
        exchange(3, POST, BYTES(""), OK, BYTES(""));
        assert_alerts(sids[i]);
    }
}

static void raw_dns_rules_see_the_bytes_that_made_it_dns(void **state)
{
    /* clang-format off */
    static const char rules[] =
        RULE("dns", "flow:to_server; content:\"|03|abc|03|com\";", 1)
        RULE("tcp", "content:\"absent\";", 2);
    /* clang-format on */
    /* In small segments, rule 2 has the name scanned while the connection is plain HTTP/2. */
    static const size_t segment_sizes[] = { 1000, 1 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(segment_sizes); i++) {
        connect_with(rules, NULL);
        greet();
        put_headers(1, MORE, POST DNS_TYPE);
        put_data(1, END, BYTES(DNS_QUERY));
        engine_rig_send(&rig, CLIENT, wire(), segment_sizes[i]);
        assert_alerts("1");
    }
}

static void upgrade(const char *settings_header)
{
    engine_rig_say(&rig, CLIENT, "GET /a HTTP/1.1\r\nHost: h\r\nUpgrade: h2c\r\nHTTP2-Settings: ");
    engine_rig_say(&rig, CLIENT, settings_header);
    put(BYTES("HTTP/1.1 101 Switching Protocols\r\nUpgrade: h2c\r\n\r\n"));
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES(""));
    put_headers(1, END, ":status=404");
    send_all(SERVER);
    put_preface();
    send_all(CLIENT);
}

static void an_upgrade_moves_the_request_to_stream_1(void **state)
{
    /* clang-format off */
    static const char rules[] =
        RULE("http1", URI, 1)
        "alert http2 any any => any any (" URI " http.stat_code; content:\"404\"; sid:2;)\n"
        RULE("http2", "http2.settings:SETTINGS_MAX_CONCURRENT_STREAMS=255;", 3)
        RULE("http2", "app-layer-event:http2.invalid_http1_settings; flow:to_server;", 4);
    /* clang-format on */
    connect_with(rules, NULL);
    upgrade("AAMAAAD_\r\n\r\n");
    assert_alerts("1 2 3");
    connect_with(rules, INLINE);
    upgrade("!!!\r\n\r\n");
    assert_alerts("1 2 4");
    connect_with(rules, "app-layer.protocols.http2.enabled=no\n");
    upgrade("AAMAAAD_\r\n\r\n");
    assert_alerts("1");
}

static void a_tunnel_can_carry_it(void **state)
{
    connect_with(RULE("http", URI, 1), NULL);
    engine_rig_say(&rig, CLIENT, "CONNECT h:80 HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, SERVER, "HTTP/1.1 200 OK\r\n\r\n");
    greet();
    exchange(1, POST, BYTES(""), OK, BYTES(""));
    assert_alerts("1");
}

static void one_side_is_enough_in_mid_stream(void **state)
{
    engine_rig_open(&rig, RULE("http", URI, 1), NULL, NULL);
    for (uint32_t stream = 101; stream < 105; stream += 2) {
        put_frame(NIDSD_HTTP2_HEADERS, END | NIDSD_HTTP2_END_HEADERS, stream,
                  BYTES("\x82\xc3\x04\2/a"));
        engine_rig_tcp(&rig, CLIENT, NIDSD_TCP_ACK, wire());
    }
    assert_string_equal(engine_rig_finish(&rig), "1 1");
    engine_rig_close(&rig);
}

static void a_drop_for_the_protocol_waits_for_the_first_request(void **state)
{
    static const char *const requests[] = { GET, ":method=GET|:path=/b" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(requests); i++) {
        connect_with("pass http any any -> any any (" URI " sid:1;)\n"
                     "drop http any any -> any any (sid:2;)\n",
                     INLINE);
        greet();
        assert_false(rig.dropped);
        put_headers(1, END, requests[i]);
        engine_rig_tcp(&rig, CLIENT, NIDSD_TCP_ACK, wire());
        assert_int_equal(rig.dropped, i);
        engine_rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_name_fits_its_own_versions),
        cmocka_unit_test(keywords_fire),
        cmocka_unit_test(later_frames_of_a_stream_are_inspected_too),
        cmocka_unit_test(dns_rules_fire_and_http_rules_go_on),
        cmocka_unit_test(raw_dns_rules_see_the_bytes_that_made_it_dns),
        cmocka_unit_test(an_upgrade_moves_the_request_to_stream_1),
        cmocka_unit_test(a_tunnel_can_carry_it),
        cmocka_unit_test(one_side_is_enough_in_mid_stream),
        cmocka_unit_test(a_drop_for_the_protocol_waits_for_the_first_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
