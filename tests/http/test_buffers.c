/* What rules see of a message's head. The expected values are those that Suricata 8 gives. */
#include "tests/http/conversation.h"

static void normalises_uris(void **state)
{
    static const char *const cases[][2] = {
        { "/plain/path.html?a=b+c", "/plain/path.html?a=b+c" },
        { "/a/./b/../c//d\\e%2fF%41+g?x=%41+b%2f/../%u0041&%zz#f%41",
          "/a/c/d/e/FA+g?x=A+b//../A&%zz#fA" },
        { "/%u0041%u1234%uff21/%zz%4/%", "/A?A/%zz%4/%" },
        { "/a/%2e%2e/b/%252e?%2541", "/b/%2e?%41" },
        { "/%%41%4%41", "/%A%4A" },
        { "/a/%u002f%u2215b%uff0fc%U005cd", "/a/b/c/d" },
        { "/%c0%af%c3%a9%ef%bc%a1\xff?%c3%a9", "//\351A??\xc3\xa9" },
        { "/%c3/%e2%82/%80%f0%9f%98%80%ed%a0%80%c3", "/?/?/?????" },
        { "/a%c0%ae%c0%ae/b/%c0%ae%c0%ae/c", "/a../c" },
        { "/../../a/..", "" },
        { "/a/b/.", "/a/b" },
        { "/a/b/../", "/a" },
        { "/a/../b/", "/b/" },
        { "/a/.../.b", "/a/.../.b" },
        { "a/../b", "/b" },
        { "../a", "a" },
        { "//a//b//", "/a/b/" },
        { "/a#b?c/../%41", "/a#b?c/../A" },
        { "/a b c", "/a b c" },
        { "*", "*" },
        { "http://u:p@example.com:8080/a/../b?q#f", "/b?q#f" },
        { "http://a?x", "?x" },
        { "http:/a", "/a" },
        { "http://a", "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        client_sends("GET %s HTTP/1.1\r\n\r\n", cases[i][0]);
        assert_string_equal(request_field(i, "http.uri"), cases[i][1]);
        assert_string_equal(request_field(i, "http.uri.raw"), cases[i][0]);
    }
}

static void decodes_twice_when_told_to(void **state)
{
    configure("double-decode-path", "yes");
    client_sends("GET /%%2541?%%2542 HTTP/1.1\r\n\r\nGET /%%41?%%2542 HTTP/1.1\r\n\r\n");
    assert_string_equal(request_field(0, "http.uri"), "/A?%42");
    assert_true(raised(0, "double_encoded_uri"));
    assert_false(raised(1, "double_encoded_uri"));
    configure("double-decode-query", "yes");
    assert_string_equal(request_field(0, "http.uri"), "/A?B");
}

static void normalises_hosts(void **state)
{
    static const struct {
        const char *target, *header, *host, *raw, *event;
    } cases[] = {
        { "/", "WWW.Example.com:81", "www.example.com", "WWW.Example.com:81", NULL },
        { "/", "a.", "a.", "a.", NULL },
        { "/", "[::1]:80", "[::1]", "[::1]:80", NULL },
        { "/", "", ABSENT, "", NULL },
        { "/", "a:x", "a", "a:x", "request_header_host_invalid" },
        { "/", "a/b", "a", "a/b", "request_header_host_invalid" },
        { "/", "a..b", "a..b", "a..b", "request_header_host_invalid" },
        { "/", "[zz]", "[zz]", "[zz]", "request_header_host_invalid" },
        { "http://u@B%41.:80/", "ba", "ba", "ba", NULL },
        { "http://b/", "a", "b", "b", "host_header_ambiguous" },
        { "http://a:1/", "a:2", "a", "a", "host_header_ambiguous" },
        { "http://a:x/", "a", "a", "a", "request_uri_host_invalid" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        client_sends("GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", cases[i].target, cases[i].header);
        assert_string_equal(request_field(i, "http.host"), cases[i].host);
        assert_string_equal(request_field(i, "http.host.raw"), cases[i].raw);
        if (cases[i].event)
            assert_true(raised(i, cases[i].event));
        else
            assert_int_equal(protocol_rig_tx(&rig, i)->events[0], 0);
    }
}

static void splits_request_lines(void **state)
{
    client_sends("  get\t/a b  HTTP/1.0 \r\n\r\n");
    assert_string_equal(request_field(0, "http.request_line"), "  get\t/a b  HTTP/1.0 ");
    assert_string_equal(request_field(0, "http.method"), "get");
    assert_string_equal(request_field(0, "http.uri.raw"), "/a b");
    assert_string_equal(request_field(0, "http.protocol"), "HTTP/1.0");
    assert_true(raised(0, "request_line_leading_whitespace"));
    assert_true(raised(0, "method_delim_non_compliant"));
    assert_false(raised(0, "uri_delim_non_compliant"));

    client_sends("GET /b\r\nHost: a\r\n\r\n");
    assert_string_equal(request_field(1, "http.protocol"), ABSENT);
    assert_string_equal(request_field(1, "http.host"), "a");
    assert_true(raised(1, "request_line_missing_protocol"));
}

static void splits_status_lines(void **state)
{
    server_sends("HTTP/1.1  404  Not Found \r\nContent-Length: 0\r\n\r\n"
                 "HTTP/1.0 2xx\rContent-Length: 0\r\n\r\n");
    assert_string_equal(response_field(0, "http.response_line"), "HTTP/1.1  404  Not Found \r\n");
    assert_string_equal(response_field(0, "http.stat_code"), "404");
    assert_string_equal(response_field(0, "http.stat_msg"), "Not Found ");
    assert_string_equal(response_field(1, "http.protocol"), "HTTP/1.0");
    assert_string_equal(response_field(1, "http.stat_code"), "2xx");
    assert_string_equal(response_field(1, "http.stat_msg"), ABSENT);
    assert_string_equal(response_field(1, "http.content_len"), "0");
}

static void offers_each_known_header(void **state)
{
    client_sends("GET / HTTP/1.1\r\nuser-agent: 1\r\nACCEPT: 2\r\nAccept-Encoding: 3\r\n"
                 "Accept-Language: 4\r\nReferer: 5\r\nConnection: 6\r\nContent-Type: 7\r\n"
                 "Cookie:\r\n\r\n");
    server_sends("HTTP/1.1 302 Found\r\nServer: 8\r\nLocation: 9\r\n\r\n");
    static const char *const names[] = {
        "http.user_agent", "http.accept",     "http.accept_enc",   "http_accept_lang",
        "http.referer",    "http.connection", "http.content_type",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++)
        assert_int_equal(request_field(0, names[i])[0], '1' + i);
    assert_string_equal(request_field(0, "http.cookie"), "");
    assert_string_equal(request_field(0, "http.content_len"), ABSENT);
    assert_string_equal(response_field(0, "http.server"), "8");
    assert_string_equal(response_field(0, "http.location"), "9");
}

#define UNTIDY "A:  b  \nCookie: c\r\nSet-Cookie: s\r\na : d\r\nCookie: e\r\nE:\r\n\r\n"

static void joins_repeated_headers(void **state)
{
    client_sends("GET / HTTP/1.0\n" UNTIDY);
    assert_string_equal(request_field(0, "http.header"), "A: b, d\r\nSet-Cookie: s\r\nE: \r\n");
    assert_string_equal(request_field(0, "http.header.raw"), UNTIDY);
    assert_string_equal(request_field(0, "http.header_names"),
                        "\r\nA\r\nCookie\r\nSet-Cookie\r\nE\r\n\r\n");
    assert_string_equal(
        request_field(0, "http.start"),
        "GET / HTTP/1.0\r\nA: b, d\r\nCookie: c, e\r\nSet-Cookie: s\r\nE: \r\n\r\n");
    assert_string_equal(request_field(0, "http.cookie"), "c, e");
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "http.request_header", 1),
                        "Cookie: c, e");
    assert_null(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "http.request_header", 4));
    assert_true(raised(0, "request_header_repetition"));

    server_sends("HTTP/1.1 200 OK\r\n" UNTIDY);
    assert_string_equal(response_field(0, "http.header"), "A: b, d\r\nCookie: c, e\r\nE: \r\n");
    assert_string_equal(response_field(0, "http.cookie"), "s");
}

static void keeps_the_first_content_length(void **state)
{
    client_sends("POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nx");
    assert_string_equal(request_field(0, "http.content_len"), "1");
    assert_string_equal(request_field(0, "http.request_body"), "x");
    assert_true(raised(0, "duplicate_content_length_field_in_request"));
}

#define FOLDED "A: b\r\n  c\r\n\td: e\r\nF:\r\n g\rH: i\r\nlone\r\n\r\n"

static void unfolds_headers_as_each_side_does(void **state)
{
    client_sends("GET / HTTP/1.0\r\n" FOLDED);
    server_sends("HTTP/1.1 200 OK\r\n" FOLDED);
    assert_string_equal(request_field(0, "http.header"),
                        "A: b  c\td: e\r\nF: g\rH: i\r\n: lone\r\n");
    assert_string_equal(response_field(0, "http.header"),
                        "A: b  c\r\nd: e\r\nF: g\r\nH: i\r\n: lone\r\n");
    assert_true(raised(0, "request_field_missing_colon"));
    assert_true(raised(0, "response_field_missing_colon"));
}

static void has_no_header_buffers_without_headers(void **state)
{
    client_sends("GET / HTTP/1.0\r\n\r\n");
    assert_string_equal(request_field(0, "http.header"), ABSENT);
    assert_string_equal(request_field(0, "http.header_names"), ABSENT);
    assert_string_equal(request_field(0, "http.header.raw"), "\r\n");
    assert_string_equal(request_field(0, "http.start"), "GET / HTTP/1.0\r\n");
    assert_string_equal(request_field(0, "http.request_body"), ABSENT);
}

static void copies_nothing_from_a_tidy_request(void **state)
{
    client_sends("GET /a/b.c?d=e HTTP/1.1\r\nHost: a\r\nAccept: b\r\n\r\n");
    static const char *const names[] = { "http.uri", "http.host", "http.header", "http.start",
                                         "http.request_header" };
    const uint8_t *untouched = rig.scratch.next;
    for (size_t i = 0; i < NIDSD_COUNT_OF(names); i++) {
        struct nidsd_slice value;
        assert_true(
            nidsd_field_read(&rig.parser, rig.app.first, NIDSD_TO_SERVER, names[i], 0, &value));
        assert_ptr_equal(rig.scratch.next, untouched);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HTTP_TEST(normalises_uris),
        HTTP_TEST(decodes_twice_when_told_to),
        HTTP_TEST(normalises_hosts),
        HTTP_TEST(splits_request_lines),
        HTTP_TEST(splits_status_lines),
        HTTP_TEST(offers_each_known_header),
        HTTP_TEST(joins_repeated_headers),
        HTTP_TEST(keeps_the_first_content_length),
        HTTP_TEST(unfolds_headers_as_each_side_does),
        HTTP_TEST(has_no_header_buffers_without_headers),
        HTTP_TEST(copies_nothing_from_a_tidy_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
