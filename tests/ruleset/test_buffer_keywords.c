/* Sticky buffers, the older modifiers and the transforms, on one HTTP exchange. */
#include "tests/ruleset/cases.h"

static const char header[] = "alert http any any -> any any";

static void test_older_modifiers(void **state)
{
    static const struct rule_case cases[] = {
        { "content:\"/b c\"; http_uri;", BYTES(""), HIT },
        { "content:\"POST\"; http_uri;", BYTES(""), MISS },
        { "uricontent:\"/B\"; nocase;", BYTES(""), HIT },
        { "content:\"/../\"; http_raw_uri;", BYTES(""), HIT },
        { "content:\"POST\"; http_method; content:\"k=v\"; http_cookie; "
          "content:\"probe\"; http_user_agent;",
          BYTES(""), HIT },
        { "content:\"example.com\"; http_host; content:\"Example\"; http_raw_host;", BYTES(""),
          HIT },
        { "content:\"Cookie\"; http_header;", BYTES(""), MISS },
        { "content:\"Cookie\"; http_raw_header; flow:to_server;", BYTES(""), HIT },
        { "content:\"x\"; http_client_body;", BYTES("x"), HIT },
        { "content:\"200\"; http_stat_code; content:\"Fine\"; http_stat_msg; "
          "content:\"reply\"; http_server_body;",
          BYTES(""), HIT },
        { "content:\"/b\"; http_uri; content:\"POST\"; http_method; content:\"c\"; "
          "distance:1; within:1; http_uri;",
          BYTES(""), HIT },
        { "content:\"/b\"; http_uri; pcre:\"/^ c/UR\";", BYTES(""), HIT },
        { "pcre:\"/POST/M\"; pcre:\"/k=v/C\"; pcre:\"/probe/V\"; pcre:\"/%20/I\"; "
          "pcre:\"/x/P\";",
          BYTES("x"), HIT },
        { "file_data; content:\"re\"; pcre:\"/^ply/QR\";", BYTES(""), HIT },
        /* A relative test belongs to the last content, whatever stands between them. */
        { "content:\"/b\"; http_uri; byte_test:1,=,32,0,relative;", BYTES(""), HIT },
        { "content:\"/b\"; http_uri; urilen:>1,raw; byte_test:1,=,32,0,relative;", BYTES(""), HIT },
        { "content:\"POST\"; urilen:>1; isdataat:30,relative;", BYTES(""), HIT },
    };
    RUN_CASES(header, send_post, cases);
}

static void test_sizes_and_absence(void **state)
{
    static const struct rule_case cases[] = {
        { "urilen:8;", BYTES(""), HIT },
        { "urilen:15,raw;", BYTES(""), HIT },
        { "urilen:8<>15;", BYTES(""), MISS },
        { "http.request_body; bsize:3;", BYTES("abc"), HIT },
        { "http.request_body; bsize:3;", BYTES("abcd"), MISS },
        { "http.request_body; bsize:>3; bsize:<5;", BYTES("abcd"), HIT },
        { "http.referer; absent;", BYTES(""), HIT },
        { "http.user_agent; absent;", BYTES(""), MISS },
        { "http.referer; absent:or_else; content:\"x\";", BYTES(""), HIT },
        { "http.user_agent; absent:or_else; content:\"x\";", BYTES(""), MISS },
        { "http.referer; content:!\"x\";", BYTES(""), MISS },
    };
    RUN_CASES(header, send_post, cases);
}

static void test_sticky_buffers(void **state)
{
    static const struct rule_case cases[] = {
        { "http.uri; content:\"/b\"; http.method; content:\"P\"; http.uri; "
          "content:\" c\"; within:2;",
          BYTES(""), HIT },
        { "http.request_header; content:\"Host\"; http.request_header; "
          "content:\"Cookie\";",
          BYTES(""), HIT },
        { "http.request_header; content:\"Host\"; content:\"Cookie\";", BYTES(""), MISS },
        { "http.uri; content:\"/b\"; pkt_data; content:\"%20\";", BYTES(""), HIT },
        { "http.method; byte_extract:1,0,n; http.request_body; byte_test:1,=,n,0;", BYTES("P"),
          HIT },
        { "frame:http1.response; content:\"Fine\";", BYTES(""), HIT },
        { "frame:request; content:\"Fine\";", BYTES(""), MISS },
        { "app-layer-protocol:http;", BYTES(""), HIT },
        { "app-layer-protocol:!http;", BYTES(""), MISS },
        { "app-layer-event:http.missing_host_header;", BYTES(""), MISS },
    };
    RUN_CASES(header, send_post, cases);
}

static void test_both_directions(void **state)
{
    static const struct rule_case cases[] = {
        { "http.uri; content:\"x=1\"; http.stat_code; content:\"200\";", BYTES(""), HIT },
        { "http.uri; content:\"x=2\"; http.stat_code; content:\"200\";", BYTES(""), MISS },
        { "http.uri; content:\"x=1\"; http.stat_code; content:\"404\";", BYTES(""), MISS },
        { "http.uri; content:\"x=1\"; file.data:to_client; content:\"reply\";", BYTES(""), HIT },
    };
    RUN_CASES("alert http any any => any 80", send_post, cases);
}

static void test_transforms(void **state)
{
    static const struct rule_case cases[] = {
        { "http.request_body; to_lowercase; content:\"ab[\";", BYTES("aB["), HIT },
        { "http.request_body; to_uppercase; content:\"AB{\";", BYTES("aB{"), HIT },
        { "http.request_body; header_lowercase; content:\"a-b: C|0a|d\";", BYTES("A-B: C\nD: e"),
          HIT },
        { "http.request_body; strip_pseudo_headers; content:\"a|0a|c\";", BYTES("a\n:b\nc"), HIT },
        { "http.request_body; strip_whitespace; content:\"ab\"; bsize:2;", BYTES(" a\t\r\n b"),
          HIT },
        { "http.request_body; compress_whitespace; content:\"a|09|b\";", BYTES("a\t  b"), HIT },
        { "http.request_body; dotprefix; content:\".a\"; startswith;", BYTES("a"), HIT },
        { "http.request_body; url_decode; content:\"A %zz%4\"; endswith;", BYTES("%41+%zz%4"),
          HIT },
        { "http.request_body; xor:\"0120\"; content:\"`B`\";", BYTES("aba"), HIT },
        { "http.request_body; from_base64; content:\"hello\";", BYTES("aGVsbG8="), HIT },
        { "http.request_body; from_base64:offset 1,bytes 4; content:\"hel\"; bsize:3;",
          BYTES("xaGVsbG8="), HIT },
        { "http.request_body; from_base64:bytes 99; content:\"aGVs\";", BYTES("aGVs"), HIT },
        { "http.request_body; from_base64:mode rfc2045; content:\"hello\";", BYTES("aGVs bG8="),
          HIT },
        { "http.request_body; from_base64:mode strict; content:\"hel\";", BYTES("aGVs bG8="),
          MISS },
        { "http.request_body; pcrexform:\"id=(\\d+)\"; content:\"42\"; bsize:2;",
          BYTES("x&id=42&y"), HIT },
        { "http.request_body; pcrexform:\"id=(\\d+)\"; content:\"other\";", BYTES("other"), HIT },
        { "http.request_body; strip_whitespace; to_uppercase; content:\"AB\";", BYTES("a b"), HIT },
        { "http.request_body; to_uppercase; content:\"A\"; http.request_body; "
          "content:\"a\";",
          BYTES("a"), HIT },
        { "http.request_body; domain; content:\"Example.co.uk\"; bsize:13;",
          BYTES("www.Example.co.uk"), HIT },
        { "http.request_body; domain; bsize:0;", BYTES("co.uk"), HIT },
        { "http.request_body; tld; content:\"co.uk\"; bsize:5;", BYTES("www.example.co.uk"), HIT },
        { "http.request_body; tld; bsize:0;", BYTES("localhost"), HIT },
        { "http.request_body; to_md5; content:\"|900150983cd24fb0|\";", BYTES("abc"), HIT },
        { "http.request_body; to_sha1; content:\"|a9993e364706816a|\";", BYTES("abc"), HIT },
        { "http.request_body; to_sha256; content:\"|ba7816bf8f01cfea|\";", BYTES("abc"), HIT },
        { "http.request_body; gunzip; content:\"hello\";",
          BYTES("\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xcb\x48\xcd"
                "\xc9\xc9\x07\x00\x86\xa6\x10\x36\x05\x00\x00\x00"),
          HIT },
        { "http.request_body; gunzip; content:\"hello\";", BYTES("hello"), MISS },
        { "http.request_body; zlib_deflate:max-size 2; content:\"he\"; bsize:2;",
          BYTES("\x78\x9c\xcb\x48\xcd\xc9\xc9\x07\x00\x06\x2c\x02\x15"), HIT },
    };
    RUN_CASES(header, send_post, cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_older_modifiers), cmocka_unit_test(test_sizes_and_absence),
        cmocka_unit_test(test_sticky_buffers),  cmocka_unit_test(test_both_directions),
        cmocka_unit_test(test_transforms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
