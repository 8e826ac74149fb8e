/* How a rule's dialect is settled, and what Snort's own syntax means. */
#include "tests/ruleset/cases.h"

#define TCP "alert tcp any any -> any any "
/* As Suricata's, it wants "/b" in the URI; as Snort 3's, it wants "Host" there. */
#define TWOFOLD TCP "(content:\"/b\"; http_uri; content:\"Host\"; sid:1;)\n"
#define SNORT3 TCP "(http_method; content:\"post\",nocase; sid:2;)\n"
#define SURICATA TCP "(http.method; content:\"POST\"; sid:3;)\n"

static struct engine_rig rig;

static void expect_on_post(const char *rules, const char *settings, const char *alerts,
                           const char *message)
{
    engine_rig_open(&rig, rules, settings, NULL);
    send_post(&rig, nidsd_slice_text("a=1"));
    if (message)
        assert_non_null(strstr(rig.messages, message));
    else
        assert_string_equal(rig.messages, "");
    assert_string_equal(engine_rig_finish(&rig), alerts);
    engine_rig_close(&rig);
}

static void test_the_file_settles_a_rule_that_fits_two_dialects(void **state)
{
    expect_on_post(TWOFOLD, NULL, "1", NULL);
    expect_on_post(TWOFOLD SNORT3 TCP "(service:dns; dsize:1; sid:4;)", NULL, "2", NULL);
    expect_on_post(SNORT3 SURICATA, NULL, "2 3", NULL);
    expect_on_post(TWOFOLD SNORT3 SURICATA, NULL, "2 3 1", "line 1 fits two");
}

static void test_one_rule_does_not_change_the_others_unnoticed(void **state)
{
#define SNORT2 TCP "(content:\"zz\"; metadata:service http; sid:2;)\n"
    expect_on_post(TWOFOLD SNORT3, NULL, "2", "as Snort 3's because of line 2");
    expect_on_post(SNORT3 "alert http any any -> any 99 (content:\"zz\"; sid:1;)", NULL, "2",
                   "the rule on line 2 would mean");
    expect_on_post(SNORT2 TCP "(urilen:8; sid:1;)", NULL, "", "as Snort 2's because of line 1");
    expect_on_post(SNORT2 TCP "(content:\"zz\"; isdataat:!1,relative; sid:1;)", NULL, "", "line 2");
    expect_on_post(SNORT2 TCP "(urilen:8,norm; sid:1;)", NULL, "1", NULL);
}

static void test_a_header_may_lack_its_ports(void **state)
{
    expect_on_post("alert http any -> 198.51.100.1 (http_method; content:\"POST\"; sid:1;)\n"
                   "alert tcp [9.9.9.9, 8.8.8.8] <> any (content:\"POST\"; sid:2;)\n",
                   NULL, "1", NULL);
    expect_on_post("alert tcp any -> any (content:\"POST\"; sid:1;)", NULL, "", "not of the form");
}

static void test_the_setting_overrides(void **state)
{
    expect_on_post(TWOFOLD, "rule-dialect=snort3", "", NULL);
    expect_on_post(TWOFOLD SNORT3, "rule-dialect=snort2", "1", "is read as Snort 2's");
    expect_on_post(TCP "(service:http; sid:1;)", "rule-dialect=suricata", "", "Snort's keyword");
}

static void test_lines_and_comments(void **state)
{
    expect_on_post("/* " SURICATA "*/\n"
                   "alert http # short (very)\n"
                   "(\n"
                   "    msg:\"a; # /* b\"; # \"c\n"
                   "\n"
                   "    # content:\"absent\";\n"
                   "    http_uri; /* content:\"absent\";\n"
                   "    */ content:\"/B\",\n"
                   "        nocase;\n"
                   "    sid:1;\n"
                   ") # done\n"
                   "#begin\n" TCP "(sid:4;)\n#end\n" TCP
                   "(http_uri; /* bufferlen:1; */ content:!\"/*\"; sid:2;)",
                   NULL, "1 2", NULL);
    expect_on_post(TCP "(sid:1;\n" SURICATA, NULL, "3", ":1: a rule ends with its options");
    expect_on_post("/* never closed\n" SURICATA, NULL, "3", ":1: ");
    expect_on_post("/*\n\n*/\n" TCP "(\nbogus;\n)", NULL, "", ":4: 'bogus'");
    expect_on_post("#begin\n" SURICATA "#end\n", NULL, "3", NULL);
}

static void test_a_service_replaces_the_ports(void **state)
{
    expect_on_post("alert tcp any any -> any 99 (content:\"POST\"; service:http; sid:1;)\n"
                   "alert tcp any any -> any 80 (content:\"POST\"; service:ssl; sid:2;)\n"
                   "alert tcp any any -> any 80 (content:\"POST\"; service:irc; sid:3;)\n"
                   "alert tcp any any -> any 99 (content:\"POST\"; service:irc; sid:4;)\n"
                   "alert tcp any any -> 9.9.9.9 99 (content:\"POST\"; service:http; sid:5;)\n"
                   "alert tcp any any -> 198.51.100.1 99 (content:\"POST\"; service:http; sid:6;)\n"
                   "alert http any any -> any 99 (content:\"POST\"; sid:7;)\n",
                   NULL, "1 3 6 7", NULL);
    expect_on_post("alert http any any -> any 99 (content:\"POST\"; sid:7;)", NULL, "", NULL);

    static const struct rule_case unknown[] = { { "content:\"a\"; service:dns;", BYTES("a"),
                                                  HIT } };
    static const struct rule_case elsewhere[] = { { "content:\"a\"; service:dns;", BYTES("a") } };
    RUN_CASES("alert udp any any -> any 80", send_datagram, unknown);
    RUN_CASES("alert udp any any -> any 99", send_datagram, elsewhere);
}

static void test_files_that_cannot_be_seen_get_a_warning(void **state)
{
#define FILES(ports, more) "alert tcp any any -> any " ports " (file_data; content:\"z\"; " more ")"
    expect_on_post(FILES("[80,110]", "metadata:service pop3; sid:1;"), NULL, "", "POP3");
    expect_on_post(FILES("20:21", "sid:1;"), NULL, "", NULL);
    expect_on_post(FILES("25", "sid:1;"), NULL, "", NULL);
    expect_on_post(FILES("25", "metadata:service smtp; sid:1;"), NULL, "", NULL);
    expect_on_post(FILES("!80", "sid:1;"), NULL, "", NULL);
}

static void test_snort3_payload_options(void **state)
{
    static const struct rule_case cases[] = {
        { "content:\"B\",nocase,offset 1,depth 1;", BYTES("ab"), HIT },
        { "content:\"b\", depth 1;", BYTES("ab"), MISS },
        { "content:\"a;\"; content:\",\",distance 1,within 1,fast_pattern;", BYTES("a;x,"), HIT },
        { "content:\"ab\",fast_pattern,fast_pattern_offset 1,fast_pattern_length 1;", BYTES("b") },
        { "bufferlen:2<=>3;", BYTES("abc"), HIT },
        { "bufferlen:1<>3;", BYTES("abc"), MISS },
        { "content:\"a\"; bufferlen:1,relative;", BYTES("aab"), HIT },
        { "content:\"a\"; bufferlen:>2,relative;", BYTES("aab"), MISS },
        { "content:\"a\"; isdataat:1,relative;", BYTES("ab"), MISS },
        { "content:\"a\"; isdataat:!0,relative;", BYTES("aba"), HIT },
        { "content:\"b\"; raw_data; content:\"a\",within 1;", BYTES("ab"), HIT },
        { "content:\"b\"; content:\"a\",within 1;", BYTES("ab"), MISS },
        { "content:\"a\"; regex:\"/^B./\",nocase,dotall,relative;", BYTES("ab\n"), HIT },
        { "regex:\"/^b/\",fast_pattern;", BYTES("ab"), MISS },
        { "rem:\"any\"; enable:yes;", BYTES("a"), HIT },
        { "enable:no;", BYTES("a"), MISS },
        { "ber_data:0x30; ber_skip:0x01,optional; ber_skip:0x02; content:\"z\",within 1;",
          BYTES("\x30\x81\x04\x02\x01yz"), HIT },
        { "ber_skip:0x02;", BYTES("\x02\x7fy"), MISS },
        { "ber_data:0x30;", BYTES("\x31\x00"), MISS },
        { "md5:\"|900150983cd24fb0d6963f7d28e17f72|\",length 3,offset 1;", BYTES("xabc"), HIT },
        { "md5:\"|900150983cd24fb0d6963f7d28e17f72|\",length 3;", BYTES("xabc"), MISS },
        { "rpc:7,*,3;", BYTES("call\0\0\0\0\0\0\0\2\0\0\0\7\0\0\0\1\0\0\0\3"), HIT },
        { "rpc:7,2;", BYTES("call\0\0\0\0\0\0\0\2\0\0\0\7\0\0\0\1\0\0\0\3"), MISS },
        { "sip_method:bye,invite;", BYTES("INVITE sip:a SIP/2.0\r\n"), HIT },
        { "sip_method:!invite;", BYTES("INVITE sip:a SIP/2.0\r\n"), MISS },
        { "sip_method:options;", BYTES("OPTIONS / HTTP/1.0\r\n"), MISS },
        { "sip_stat_code:200,4;", BYTES("SIP/2.0 486 Busy\r\n"), HIT },
        { "sip_stat_code:404;", BYTES("SIP/2.0 486 Busy\r\n"), MISS },
    };
    RUN_CASES("alert udp", send_datagram, cases);
}

static void send_form(struct engine_rig *to, struct nidsd_slice unused)
{
    engine_rig_connect(to);
    engine_rig_say(to, NIDSD_TO_SERVER,
                   "POST http://h.example:81/a/../%62?q=%41+1&q=2#top HTTP/1.1\r\n"
                   "X-One: %41\r\nx-one: b\r\nCookie: k=%76\r\n"
                   "X-Forwarded-For: 1.1.1.1, 2.2.2.2\r\nContent-Length: 8\r\n\r\nx=1&Id=7");
    engine_rig_say(to, NIDSD_TO_CLIENT,
                   "HTTP/1.1 200 Fine\r\nX-Two: c\r\nContent-Length: 5\r\n\r\nreply");
    engine_rig_disconnect(to);
}

#define IS(buffer, text) \
    { \
        buffer "; pcre:\"/^" text "\\z/\";", BYTES(""), HIT \
    }

static void test_snort3_http_buffers(void **state)
{
    static const struct rule_case cases[] = {
        IS("http_uri:scheme", "http"),
        IS("http_uri:host", "h.example"),
        IS("http_uri:port", "81"),
        IS("http_uri:path", "\\/b"),
        IS("http_uri:query", "q=A 1&q=2"),
        IS("http_uri:fragment,with_header", "top"),
        IS("http_raw_uri:path", "\\/a\\/\\.\\.\\/%62"),
        IS("http_header:field X-ONE", "A, b"),
        IS("http_raw_header:field x-one", "%41,b"),
        IS("http_cookie", "k=v"),
        IS("http_raw_cookie", "k=%76"),
        IS("http_true_ip", "2.2.2.2"),
        IS("http_version", "HTTP\\/1.1"),
        IS("http_raw_status", "HTTP\\/1.1 200 Fine"),
        IS("http_param:\"q\"", "A 1"),
        IS("http_param:\"q\"", "2"),
        IS("http_param:\"id\",nocase", "7"),
        IS("http_client_body", "x=1&Id=7"),
        IS("flow:to_client; http_raw_body", "reply"),
        IS("flow:to_client; http_header:field x-one,request", "A, b"),
        IS("http_method; content:\"POST\"; http_stat_code", "200"),
        IS("http_uri; content:\"/b\"; flow:to_client; file_data", "reply"),
        { "http_uri; content:\"/z\"; flow:to_client; file_data; content:\"reply\";", BYTES("") },
        { "http_param:\"id\"; content:\"7\";", BYTES(""), MISS },
        { "http_header:field x-two;", BYTES(""), HIT },
        { "http_header:field x-two; flow:to_server;", BYTES(""), MISS },
        { "http_header:field x-none; content:!\"a\";", BYTES(""), MISS },
        { "flow:to_server; http_num_headers:5;", BYTES(""), HIT },
        { "flow:to_client; http_num_headers:5;", BYTES(""), MISS },
        { "flow:to_client; http_num_cookies:1,request;", BYTES(""), HIT },
        { "flow:to_client; http_num_cookies:1;", BYTES(""), MISS },
        { "http_version_match:\"1.0 1.1\";", BYTES(""), HIT },
        { "http_version_match:\"1.0 other 2.0\";", BYTES(""), MISS },
        { "stream_size:>100,to_server; http_method;", BYTES(""), HIT },
        { "stream_size:>1000; http_method;", BYTES(""), MISS },
    };
    RUN_CASES("alert http", send_form, cases);
}

static void test_snort2_differs_from_suricata(void **state)
{
    static const struct rule_case sizes[] = {
        { "dsize:1<>3;", BYTES("abc"), MISS },
        { "dsize:1<>3; metadata:service dns;", BYTES("abc"), HIT },
        { "content:\"a\"; isdataat:1,relative;", BYTES("ab"), HIT },
        { "content:\"a\"; isdataat:1,relative; metadata:service dns;", BYTES("ab"), MISS },
    };
    static const struct rule_case requests[] = {
        { "urilen:8;", BYTES(""), HIT },
        { "urilen:15; metadata:service http;", BYTES(""), HIT },
        { "content:\"k=v\"; http_raw_cookie;", BYTES(""), HIT },
        { "pcre:\"/^k=v/K\";", BYTES(""), HIT },
    };
    RUN_CASES("alert udp any any -> any any", send_datagram, sizes);
    RUN_CASES("alert tcp any any -> any any", send_post, requests);
}

static void test_joined_flowbits(void **state)
{
    engine_rig_open(&rig,
                    "alert udp (flowbits:set,a&b; sid:1;)\n"
                    "alert udp (flowbits:isset,a&b; sid:2;)\n"
                    "alert udp (flowbits:isset,a&c; sid:3;)\n"
                    "alert udp (flowbits:isnotset,a&c; sid:4;)\n"
                    "alert udp (flowbits:isnotset,a|c; sid:5;)\n",
                    NULL, NULL);
    send_datagram(&rig, nidsd_slice_text("x"));
    assert_string_equal(engine_rig_finish(&rig), "1 2 4");
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_file_settles_a_rule_that_fits_two_dialects),
        cmocka_unit_test(test_one_rule_does_not_change_the_others_unnoticed),
        cmocka_unit_test(test_a_header_may_lack_its_ports),
        cmocka_unit_test(test_the_setting_overrides),
        cmocka_unit_test(test_lines_and_comments),
        cmocka_unit_test(test_a_service_replaces_the_ports),
        cmocka_unit_test(test_files_that_cannot_be_seen_get_a_warning),
        cmocka_unit_test(test_snort3_payload_options),
        cmocka_unit_test(test_snort3_http_buffers),
        cmocka_unit_test(test_snort2_differs_from_suricata),
        cmocka_unit_test(test_joined_flowbits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
