#include <brotli/encode.h>

#include "tests/http2/connection.h"

static void put_awkward_request(void)
{
    put_preface();
    put_frame(NIDSD_HTTP2_SETTINGS, 0, 0, BYTES("\0\2\0\0\0\0\x0a\x0a\0\0\0\1"));
    /* Padding, a priority, a size update, and a Huffman code that CONTINUATION cuts in two. */
    put_frame(NIDSD_HTTP2_HEADERS, NIDSD_HTTP2_PADDED | NIDSD_HTTP2_HAS_PRIORITY, 1,
              BYTES("\2\0\0\0\0\x10\x3f\x01\x83\x84\x41\x8c\xf1\xe3\xc2\0\0"));
    put_frame(NIDSD_HTTP2_CONTINUATION, 0, 1, BYTES(""));
    put_frame(NIDSD_HTTP2_CONTINUATION, NIDSD_HTTP2_END_HEADERS, 1,
              BYTES("\xe5\xf2\x3a\x6b\xa0\xab\x90\xf4\xff"));
    put_data(1, NIDSD_HTTP2_PADDED, BYTES("\3one..."));
    put_data(1, MORE, BYTES("two"));
    put_headers(1, END, "sum=7");
}

static void a_stream_reads_the_same_however_it_is_cut(void **state)
{
    for (size_t size = 1; size < 160; size++) {
        protocol_rig_open(&rig, &nidsd_protocol_http2, IPPROTO_TCP);
        put_awkward_request();
        send_cut(CLIENT, size);
        put_headers(1, MORE, OK "|content-length=2");
        put_data(1, END, BYTES("hi"));
        send_cut(SERVER, size);
        assert_string_equal(protocol_rig_describe(&rig, 0, NULL),
                            "\"http\":{\"version\":\"2\",\"http2\":{\"stream_id\":0,\"request\":{"
                            "\"settings\":[{\"settings_id\":\"SETTINGSENABLEPUSH\","
                            "\"settings_value\":0}]}}}");
        assert_string_equal(
            protocol_rig_describe(&rig, 1, NULL),
            "\"http\":{\"version\":\"2\",\"request_headers\":[{\"table_size_update\":32},"
            "{\"name\":\":method\",\"value\":\"POST\"},{\"name\":\":path\",\"value\":\"/\"},"
            "{\"name\":\":authority\",\"value\":\"www.example.com\"},"
            "{\"name\":\"sum\",\"value\":\"7\"}],\"response_headers\":["
            "{\"name\":\":status\",\"value\":\"200\"},{\"name\":\"content-length\",\"value\":\"2\"}"
            "],\"hostname\":\"www.example.com\",\"url\":\"/\",\"http_method\":\"POST\","
            "\"status\":200,\"length\":2,\"http2\":{\"stream_id\":1,\"request\":{\"priority\":16}}"
            "}");
        assert_string_equal(field(1, CLIENT, "http.request_body"), "onetwo");
        assert_string_equal(field(1, SERVER, "file.data"), "hi");
        assert_int_equal(file_of(1, CLIENT)->state, NIDSD_FILE_CLOSED);
        assert_int_equal(protocol_rig_tx(&rig, 1)->events[0], 0);
        assert_int_equal(rig.app.next_id, 2);
        protocol_rig_close(&rig);
    }
}

static void buffers_are_made_from_the_headers(void **state)
{
    static const struct {
        enum nidsd_direction direction;
        const char *name;
        const char *value;
    } cases[] = {
        { CLIENT, "http.uri", "/bA?x=A" },
        { CLIENT, "http.uri.raw", "/a/../b%41?x=%41" },
        { CLIENT, "http.host", "h.example" },
        { CLIENT, "http.host.raw", "me@H.Example:81" },
        { CLIENT, "http.cookie", "a=1, b=2" },
        { CLIENT, "http.request_line", "GET /a/../b%41?x=%41 HTTP/2\r\n" },
        { CLIENT, "http.request_header", ":method: GET" },
        { CLIENT, "http.parameter", "x=%41" },
        { CLIENT, "http.user_agent", "(none)" },
        { CLIENT, "http.header",
          ":method: GET\r\n:path: /a/../b%41?x=%41\r\n:authority: me@H.Example:81\r\nx: y\r\n" },
        { SERVER, "http.header.raw", ":status: 100\r\n:status: 200\r\nset-cookie: s\r\n" },
        { SERVER, "http.header_names", "\r\n:status\r\n:status\r\nset-cookie\r\n\r\n" },
        { SERVER, "http.response_line", "HTTP/2 200\r\n" },
        { SERVER, "http.stat_code", "200" },
        { SERVER, "http.stat_msg", "" },
        { SERVER, "http.cookie", "s" },
        { SERVER, "http.protocol", "HTTP/2" },
    };
    begin();
    put_headers(1, END,
                ":method=GET|:path=/a/../b%41?x=%41|:authority=me@H.Example:81|cookie=a=1|x= y |"
                "cookie=b=2");
    send_all(CLIENT);
    put_headers(1, MORE, ":status=100");
    put_headers(1, END, OK "|set-cookie=s");
    send_all(SERVER);
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++)
        assert_string_equal(field(0, cases[i].direction, cases[i].name), cases[i].value);
    assert_true(has_event(0, "userinfo_in_uri"));
    protocol_rig_close(&rig);
}

static void a_promise_belongs_to_the_promised_stream(void **state)
{
    begin();
    put_headers(1, END, GET);
    send_all(CLIENT);
    put_frame(NIDSD_HTTP2_PUSH_PROMISE, NIDSD_HTTP2_END_HEADERS, 1, BYTES("\0\0\0\2\x82\x85"));
    put_headers(1, MORE, OK);
    put_headers(2, MORE, OK);
    put_data(2, MORE, BYTES("pus"));
    put_data(1, END, BYTES("asked"));
    put_data(2, END, BYTES("hed"));
    send_all(SERVER);
    assert_string_equal(field(0, SERVER, "file.data"), "asked");
    assert_string_equal(field(1, SERVER, "file.data"), "pushed");
    assert_string_equal(field(1, SERVER, "http.header"),
                        ":method: GET\r\n:path: /index.html\r\n:status: 200\r\n");
    protocol_rig_close(&rig);
}

static void bodies_are_decompressed(void **state)
{
    uint8_t brotli[64];
    size_t length = sizeof(brotli);
    assert_true(BrotliEncoderCompress(5, 16, BROTLI_MODE_TEXT, 5, (const uint8_t *)"broth", &length,
                                      brotli));
    begin();
    put_headers(1, MORE, OK "|content-encoding=deflate");
    put_data(1, END, deflated(BYTES("squeezed")));
    put_headers(3, MORE, OK "|content-encoding=br");
    put_data(3, END, nidsd_slice_of(brotli, length));
    put_headers(5, MORE, OK "|content-encoding=gzip");
    put_data(5, END, BYTES("not compressed at all"));
    send_cut(SERVER, 3);
    assert_string_equal(field(0, SERVER, "file.data"), "squeezed");
    assert_string_equal(field(1, SERVER, "file.data"), "broth");
    assert_string_equal(field(2, SERVER, "file.data"), "not compressed at all");
    assert_false(has_event(1, "failed_decompression"));
    assert_true(has_event(2, "failed_decompression"));
    protocol_rig_close(&rig);
}

static void ranges_are_joined(void **state)
{
    begin();
    put_headers(1, END, ":path=/dir/f.bin?x");
    put_headers(3, END, ":path=/dir/f.bin?x");
    send_all(CLIENT);
    put_headers(1, MORE, ":status=206|content-range=bytes 5-9/10");
    put_data(1, END, BYTES("world"));
    put_headers(3, MORE, ":status=206|content-range=bytes 0-4/10");
    put_data(3, END, BYTES("hello"));
    send_cut(SERVER, 2);
    assert_null(protocol_rig_field(&rig, 0, SERVER, "file.data", 1));
    assert_string_equal(protocol_rig_field(&rig, 1, SERVER, "file.data", 1), "helloworld");
    assert_string_equal(protocol_rig_field(&rig, 1, SERVER, "file.name", 1), "/f.bin");
    protocol_rig_close(&rig);
}

static void faults_raise_events_and_parsing_goes_on(void **state)
{
    const struct {
        uint8_t type;
        uint8_t flags;
        uint32_t stream;
        struct nidsd_slice payload;
        const char *event;
    } cases[] = {
        { NIDSD_HTTP2_DATA, 0, 0, BYTES("x"), "data_stream_zero" },
        { NIDSD_HTTP2_DATA, NIDSD_HTTP2_PADDED, 1, BYTES("\7x"), "invalid_frame_data" },
        { NIDSD_HTTP2_RST_STREAM, 0, 1, BYTES("abc"), "invalid_frame_length" },
        { NIDSD_HTTP2_WINDOW_UPDATE, 0, 0, BYTES("abcde"), "invalid_frame_length" },
        { NIDSD_HTTP2_GOAWAY, 0, 0, BYTES("abc"), "invalid_frame_length" },
        { NIDSD_HTTP2_CONTINUATION, 4, 1, BYTES("\x82"), "continuation_without_headers" },
        { NIDSD_HTTP2_HEADERS, 0, 1, BYTES("\x82"), "extra_header_data" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\x80"), "invalid_header" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\xc5"), "invalid_header" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\x04\x84\xff\xff\xff\xff"), "invalid_header" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\0\7ab"), "invalid_frame_data" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\xff\xff\xff\xff\xff\xff\xff\1"),
          "header_integer_overflow" },
        { NIDSD_HTTP2_HEADERS, 4, 1, BYTES("\x01\1x\x0f\x17\1y"), "authority_host_mismatch" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        begin();
        put_frame(cases[i].type, cases[i].flags, cases[i].stream, cases[i].payload);
        put_headers(3, END, GET);
        send_all(CLIENT);
        assert_true(has_event(0, cases[i].event));
        assert_string_equal(field(1, CLIENT, "http.uri"), "/a");
        assert_int_equal(protocol_rig_tx(&rig, 1)->events[0], 0);
        protocol_rig_close(&rig);
    }
}

static void a_closed_stream_that_is_used_again_is_a_new_transaction(void **state)
{
    begin();
    put_headers(1, END, GET);
    send_all(CLIENT);
    put_headers(1, END, OK);
    put_headers(1, MORE, ":status=206|content-range=bytes 9-5/20");
    put_data(1, END, BYTES("x"));
    send_all(SERVER);
    assert_true(has_event(1, "stream_id_reuse"));
    assert_true(has_event(1, "invalid_range"));
    assert_string_equal(field(1, SERVER, "http.stat_code"), "206");
    protocol_rig_close(&rig);
}

static void resets_and_goodbyes_are_logged_with_their_codes(void **state)
{
    begin();
    put_frame(NIDSD_HTTP2_RST_STREAM, 0, 1, BYTES("\0\0\0\7"));
    put_frame(NIDSD_HTTP2_GOAWAY, 0, 0, BYTES("\0\0\0\1\0\0\0\x0dwhy"));
    put_frame(NIDSD_HTTP2_PING, 0, 0, BYTES("12345678"));
    send_all(SERVER);
    assert_non_null(strstr(protocol_rig_describe(&rig, 0, NULL),
                           "\"response\":{\"error_code\":\"RefusedStream\"}"));
    assert_non_null(strstr(protocol_rig_describe(&rig, 1, NULL), "\"HTTP11REQUIRED\""));
    assert_null(protocol_rig_describe(&rig, 2, NULL));
    protocol_rig_close(&rig);
}

static void a_gap_within_a_body_costs_only_its_bytes(void **state)
{
    begin();
    put_headers(1, MORE, OK);
    put(BYTES("\0\0\x0a\0\1\0\0\0\1abc"));
    send_all(SERVER);
    protocol_rig_gap(&rig, SERVER, 5);
    put(BYTES("yz"));
    put_frame(NIDSD_HTTP2_HEADERS, END | NIDSD_HTTP2_END_HEADERS, 3, BYTES("\xbe"));
    send_all(SERVER);
    assert_string_equal(field(0, SERVER, "file.data"), "abcyz");
    assert_int_equal(file_of(0, SERVER)->size, 10);
    assert_int_equal(file_of(0, SERVER)->state, NIDSD_FILE_TRUNCATED);
    assert_string_equal(field(1, SERVER, "http.stat_code"), "200");
    protocol_rig_close(&rig);
}

static void after_lost_frames_old_entries_are_unknown_and_new_ones_right(void **state)
{
    begin();
    put_headers(1, MORE, POST);
    put_data(1, MORE, BYTES("before"));
    send_all(CLIENT);
    protocol_rig_gap(&rig, CLIENT, 500);
    put(BYTES("\0\0\0\0\0\0\0\0\0\0\0the rest of some frame"));
    put_data(1, END, BYTES("after"));
    /* An old entry, a new one, one that takes its name from an old one, and the new one again. */
    put_frame(NIDSD_HTTP2_HEADERS, NIDSD_HTTP2_END_HEADERS, 5, BYTES("\xbe\x44\2/n\x7f\5\1v\xbf"));
    send_cut(CLIENT, 4);
    assert_string_equal(field(0, CLIENT, "file.data"), "beforeafter");
    assert_int_equal(file_of(0, CLIENT)->state, NIDSD_FILE_TRUNCATED);
    assert_string_equal(field(1, CLIENT, "http.header"), ":path: /n\r\n:path: /n\r\n");
    assert_true(has_event(1, "invalid_header"));
    protocol_rig_close(&rig);
}

static void a_wrong_preface_is_an_event(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_http2, IPPROTO_TCP);
    put(BYTES("PRI * HTTP/2.0\r\n\r\nXX\r\n\r\n"));
    put_headers(1, END, GET);
    send_cut(CLIENT, 5);
    assert_true(has_event(0, "invalid_client_magic"));
    assert_string_equal(field(1, CLIENT, "http.host"), "host");
    protocol_rig_close(&rig);
}

static void dns_is_read_from_paths_and_bodies(void **state)
{
    begin();
    put_headers(1, END, ":path=/dns-query?x&dns=AAcBAAABAAAAAAAAA2FiYwNjb20AAAEAAQ");
    put_headers(3, MORE, POST DNS_TYPE);
    put_data(3, END, BYTES(DNS_QUERY));
    put_headers(5, MORE, POST DNS_TYPE);
    put_data(5, END, BYTES("no message"));
    send_cut(CLIENT, 7);
    put_headers(3, MORE, OK DNS_TYPE);
    put_data(3, END, BYTES(DNS_ANSWER));
    send_all(SERVER);
    assert_int_equal(rig.parser.variant, NIDSD_APP_DOH2);
    assert_string_equal(field(0, CLIENT, "dns.query"), "abc.com");
    assert_string_equal(field(1, CLIENT, "dns.query"), "abc.com");
    assert_string_equal(field(2, CLIENT, "dns.query"), "(none)");
    assert_non_null(strstr(protocol_rig_describe(&rig, 0, NULL), "\"type\":\"request\""));
    assert_non_null(strstr(protocol_rig_describe(&rig, 1, NULL), "\"rdata\":\"1.2.3.4\""));
    assert_string_equal(nidsd_protocol_doh2.record_type(&rig.parser, rig.app.first), "dns");
    assert_string_equal(nidsd_protocol_doh2.record_type(&rig.parser, rig.app.last), "http");
    protocol_rig_close(&rig);
}

static void the_body_of_a_get_does_not_hide_its_query(void **state)
{
    begin();
    put_headers(1, MORE,
                ":method=GET|:path=/dns-query?dns=AAcBAAABAAAAAAAAA2FiYwNjb20AAAEAAQ" DNS_TYPE);
    put_data(1, END, BYTES("no message"));
    send_all(CLIENT);
    assert_string_equal(field(0, CLIENT, "dns.query"), "abc.com");
    protocol_rig_close(&rig);
}

static void every_keyword_of_dns_leads_to_its_own_field(void **state)
{
    const struct nidsd_protocol *dns = &nidsd_protocol_dns;
    for (size_t i = 0; i < dns->field_count; i++) {
        const struct nidsd_field *field =
            &nidsd_protocol_doh2.fields[nidsd_protocol_http2.field_count + i];
        assert_string_equal(field->names, dns->fields[i].names);
        assert_int_equal(field->argument, i);
        assert_int_equal(field->multiple, dns->fields[i].multiple);
    }
}

static enum nidsd_probe_result probe(struct nidsd_slice data)
{
    return nidsd_protocol_http2.probe(&(struct nidsd_probe){ .data = data });
}

static void the_probe_takes_only_its_own(void **state)
{
    assert_int_equal(probe(BYTES(NIDSD_HTTP2_PREFACE)), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(BYTES("PRI * ")), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe(BYTES("PRIVMSG")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\0\0\6\4\0\0\0\0\0")), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(BYTES("\0\0\7\4\0\0\0\0\0")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\0\0\6\4\0")), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe(BYTES("\0\0\0\x2f\xffSMB")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\0\0\x20\1\5\0\0\0\x15\x82")), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe(BYTES("\0\0\x20\1\4\0\0\0\x15\x88")), NIDSD_PROBE_SERVER);
    assert_int_equal(probe(BYTES("\0\0\x20\1\4\0\0\0\x15\x00")), NIDSD_PROBE_NO);
    assert_int_equal(probe(BYTES("\0\0\0\0\0\0\0\0\0\0")), NIDSD_PROBE_NO);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_reads_the_same_however_it_is_cut),
        cmocka_unit_test(buffers_are_made_from_the_headers),
        cmocka_unit_test(a_promise_belongs_to_the_promised_stream),
        cmocka_unit_test(bodies_are_decompressed),
        cmocka_unit_test(ranges_are_joined),
        cmocka_unit_test(faults_raise_events_and_parsing_goes_on),
        cmocka_unit_test(a_closed_stream_that_is_used_again_is_a_new_transaction),
        cmocka_unit_test(resets_and_goodbyes_are_logged_with_their_codes),
        cmocka_unit_test(a_gap_within_a_body_costs_only_its_bytes),
        cmocka_unit_test(after_lost_frames_old_entries_are_unknown_and_new_ones_right),
        cmocka_unit_test(a_wrong_preface_is_an_event),
        cmocka_unit_test(dns_is_read_from_paths_and_bodies),
        cmocka_unit_test(the_body_of_a_get_does_not_hide_its_query),
        cmocka_unit_test(every_keyword_of_dns_leads_to_its_own_field),
        cmocka_unit_test(the_probe_takes_only_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
