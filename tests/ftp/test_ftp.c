#include <stdio.h>

#include "proto/ftp/endpoints.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define RECORD(members, received) \
    "\"ftp\":{" members "\"reply_received\":\"" received "\",\"reply_truncated\":false}"

static struct protocol_rig rig;

static int open_rig(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_ftp, IPPROTO_TCP);
    return 0;
}

static int close_rig(void **state)
{
    protocol_rig_close(&rig);
    return 0;
}

static void set(const char *name, const char *value)
{
    char key[128];
    struct nidsd_error err;
    snprintf(key, sizeof(key), "app-layer.protocols.ftp.%s", name);
    assert_true(nidsd_settings_set(rig.settings, key, value, &err));
}

static void send_cut(enum nidsd_direction direction, const char *text, size_t size)
{
    for (struct nidsd_slice rest = nidsd_slice_text(text); rest.length;) {
        protocol_rig_send(&rig, direction, nidsd_slice_first(rest, size));
        rest = nidsd_slice_after(rest, size);
    }
}

static void exchange(const char *commands, const char *replies)
{
    send_cut(NIDSD_TO_SERVER, commands, SIZE_MAX);
    send_cut(NIDSD_TO_CLIENT, replies, SIZE_MAX);
}

static void assert_values(uint64_t id, const char *field, const char *expected)
{
    enum nidsd_direction direction =
        strstr(field, "ftp.command") ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    char joined[256] = "";
    const char *value;
    for (uint32_t i = 0; (value = protocol_rig_field(&rig, id, direction, field, i)); i++)
        snprintf(joined + strlen(joined), sizeof(joined) - strlen(joined), "<%s>", value);
    assert_string_equal(joined, expected);
}

static void assert_record(uint64_t id, const char *expected)
{
    assert_string_equal(protocol_rig_describe(&rig, id, NULL), expected);
}

static void records_of_a_session(void **state)
{
    exchange("", "220 Hall\xe5\r\n");
    exchange("user alice \r\n", "331 Password?\r\n");
    exchange("EPSV\r\n", "229 Go (|||6000|)\r\n");
    exchange("LIST\r\n", "150 Here\r\n226 Done\r\n");
    exchange("FEAT\r\n", "500\r\n");
    exchange("QUIT\r\n", "");
    assert_record(0,
                  RECORD("\"completion_code\":[\"220\"],\"reply\":[\"Hall\xef\xbf\xbd\"],", "yes"));
    assert_record(1, RECORD("\"command\":\"USER\",\"command_data\":\"alice\","
                            "\"command_truncated\":false,\"completion_code\":[\"331\"],"
                            "\"reply\":[\"Password?\"],",
                            "yes"));
    assert_record(2, RECORD("\"command\":\"EPSV\",\"completion_code\":[\"229\"],"
                            "\"reply\":[\"Go (|||6000|)\"],\"dynamic_port\":6000,"
                            "\"mode\":\"passive\",",
                            "yes"));
    assert_record(3, RECORD("\"command\":\"LIST\",\"completion_code\":[\"150\",\"226\"],"
                            "\"reply\":[\"Here\",\"Done\"],",
                            "yes"));
    assert_record(4, RECORD("\"completion_code\":[\"500\"],", "yes"));
    assert_record(5, RECORD("\"command\":\"QUIT\",", "no"));
}

static void any_cutting_pairs_commands_and_replies_alike(void **state)
{
    for (size_t size = 1; size < 50; size++) {
        send_cut(NIDSD_TO_SERVER, "HELP\r\nCWD a b\nPWD\r\n", size);
        send_cut(NIDSD_TO_CLIENT, "214-One\r\n two\r\n\r\n214 End\r\n250 In\n257 \"/\"\r\n", size);
        uint64_t first = 3 * (size - 1);
        assert_values(first, "ftp.reply", "<214-One>< two><End>");
        assert_values(first, "ftp.completion_code", "<214>");
        assert_values(first + 1, "ftp.command_data", "<a b>");
        assert_values(first + 1, "ftp.reply", "<In>");
        assert_values(first + 2, "ftp.completion_code", "<257>");
    }
}

static void a_greeting_is_logged_as_it_comes(void **state)
{
    exchange("", "220-One\r\n");
    exchange("USER a\r\n", "220 Two\r\n331 Three\r\n");
    assert_record(0, RECORD("\"reply\":[\"220-One\"],", "yes"));
    assert_values(1, "ftp.reply", "<Three>");
    assert_record(2, RECORD("\"completion_code\":[\"220\"],\"reply\":[\"Two\"],", "yes"));
}

static void another_code_ends_a_reply_once_the_client_goes_on(void **state)
{
    exchange("STAT\r\n", "211-One\r\n200 inside\r\n");
    assert_values(0, "ftp.reply", "");
    exchange("NOOP\r\n", "212 End\r\n200 Ok\r\n");
    assert_values(0, "ftp.completion_code", "<200><212>");
    assert_values(1, "ftp.reply", "<Ok>");
}

static void the_result_after_a_long_preliminary_reply_stands_alone(void **state)
{
    exchange("RETR a\r\nNOOP\r\n", "150-One\r\n150 Two\r\n226 Done\r\n200 Ok\r\n");
    assert_values(0, "ftp.completion_code", "<150>");
    assert_values(1, "ftp.completion_code", "<200>");
    assert_record(2, RECORD("\"completion_code\":[\"226\"],\"reply\":[\"Done\"],", "yes"));
}

static void telnet_codes_do_not_hide_a_command(void **state)
{
    exchange("\xff\xf4\xff\xf2"
             "abor\r\n"
             "SI\xff\xfb\x01TE x\r\n"
             "XMKD d\r\n"
             "RETRY x\r\n",
             "");
    assert_values(0, "ftp.command", "<ABOR>");
    assert_values(1, "ftp.command", "<SITE>");
    assert_values(2, "ftp.command", "<MKD>");
    assert_values(3, "ftp.command", "");
}

static void long_lines_are_cut_however_they_come(void **state)
{
    set("max-line-length", "32");
    for (size_t size = 1; size < 60; size++) {
        send_cut(NIDSD_TO_SERVER, "CWD 0123456789012345678901234567 PASS x\r\nPWD\r\n", size);
        send_cut(NIDSD_TO_CLIENT, "250 Ok\r\n257 0123456789012345678901234567 200 x\r\n", size);
        uint64_t first = 2 * (size - 1);
        assert_values(first, "ftp.command_data", "<0123456789012345678901234567>");
        assert_true(protocol_rig_has_event(&rig, first, "request_command_too_long"));
        assert_false(protocol_rig_has_event(&rig, first, "response_command_too_long"));
        assert_values(first + 1, "ftp.reply", "<0123456789012345678901234567>");
        assert_true(protocol_rig_has_event(&rig, first + 1, "response_command_too_long"));
    }
    assert_non_null(strstr(protocol_rig_describe(&rig, 0, NULL), "\"command_truncated\":true"));
    assert_non_null(strstr(protocol_rig_describe(&rig, 1, NULL), "\"reply_truncated\":true"));
}

static void transfers_need_a_port_and_a_name(void **state)
{
    exchange("RETR a\r\nPORT 1,2,3,4,5,6\r\nSTOR\r\nSTOR b\r\nLIST\r\n", "");
    assert_true(protocol_rig_has_event(&rig, 0, "file_before_port"));
    assert_true(protocol_rig_has_event(&rig, 2, "file_without_name"));
    assert_false(protocol_rig_has_event(&rig, 3, "file_before_port"));
    assert_true(protocol_rig_has_event(&rig, 4, "file_before_port"));
}

static void limits_raise_events_and_parsing_goes_on(void **state)
{
    set("max-tx", "2");
    set("max-preliminary-responses", "1");
    exchange("NOOP\r\nLIST\r\nPWD\r\n", "150 a\r\n150 b\r\n226 c\r\n257 d\r\n");
    assert_true(protocol_rig_has_event(&rig, 0, "too_many_transactions"));
    assert_true(protocol_rig_has_event(&rig, 1, "too_many_preliminary_responses"));
    assert_values(1, "ftp.reply", "<a><c>");
    assert_values(2, "ftp.reply", "<d>");
}

static void floods_are_bounded(void **state)
{
    exchange("HELP\r\n", "214-\r\n");
    for (size_t i = 0; i < 3000; i++)
        exchange("", " a line of a reply that never ends\r\n");
    assert_in_range(strlen(protocol_rig_describe(&rig, 0, NULL)), 64 << 10, 80 << 10);
    for (size_t i = 0; i < 12000; i++)
        exchange("\n", "");
    assert_in_range(rig.app.open, 1024, 10000);
    assert_true(protocol_rig_has_event(&rig, rig.app.last->id, "too_many_transactions"));
}

static void the_memcap_is_counted(void **state)
{
    set("memcap", "8");
    exchange("CWD 12345\r\n", "");
    assert_int_equal(rig.parser.requests, 0);
    exchange("CWD 67890\r\n", "");
    assert_int_equal(rig.parser.requests, NIDSD_PARSER_NO_MEMORY);
    assert_values(1, "ftp.command", "<CWD>");
}

static void parsing_resumes_after_gaps(void **state)
{
    exchange("CWD lo", "");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 5);
    exchange("st\r\nHELP\r\nPWD\r\n", "214-One\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 20);
    exchange("", "nd\r\n257 Here\r\n");
    assert_record(0, RECORD("\"command\":\"HELP\",\"reply\":[\"214-One\"],", "no"));
    assert_values(1, "ftp.reply", "<Here>");
}

static void only_an_accepted_auth_tls_hands_over(void **state)
{
    exchange("AUTH TLS\r\n", "502 No\r\n");
    exchange("AUTH GSSAPI\r\n", "234 Ok\r\n");
    exchange("NOOP\r\n", "234 Ok\r\n");
    assert_int_equal(rig.parser.requests, 0);
    exchange("auth ssl\r\n", "234 Ok\r\n\x16\x03\n");
    assert_int_equal(rig.parser.requests, NIDSD_PARSER_HAND_OVER | NIDSD_PARSER_EXPECT_TLS);
    assert_int_equal(rig.unconsumed[NIDSD_TO_CLIENT].length, 3);
}

static void a_client_alone_goes_on_as_tls(void **state)
{
    exchange("NOOP\r\n\x16\r\nAUTH TLS\r\n", "");
    assert_int_equal(rig.parser.requests, 0);
    exchange("\x16\x03\n", "");
    assert_true(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
    assert_int_equal(rig.unconsumed[NIDSD_TO_SERVER].length, 3);
}

static void a_server_alone_goes_on_as_tls(void **state)
{
    exchange("", "220 Hello\r\n234 Ok\r\n");
    assert_true(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
}

static void a_late_greeting_answers_no_command(void **state)
{
    exchange("USER a\r\nEPSV\r\nAUTH TLS\r\n", "220-Hello\r\n220 there\r\n230 In\r\n");
    exchange("", "229 Go (|||6000|)\r\n234 Ok\r\n");
    assert_values(0, "ftp.completion_code", "<230>");
    assert_values(1, "ftp.completion_code", "<229>");
    assert_true(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
}

static void ports_and_bounces(void **state)
{
    assert_int_equal(nidsd_ftp_passive_port(nidsd_slice_text("Mode 2 (1,2,3,4,4,1)."), false),
                     1025);
    assert_int_equal(nidsd_ftp_passive_port(nidsd_slice_text("=1,2,3,4,4,2"), false), 1026);
    assert_int_equal(nidsd_ftp_passive_port(nidsd_slice_text("(1,2,3,4,256,1)"), false), 0);
    assert_int_equal(nidsd_ftp_passive_port(nidsd_slice_text("(!!!65535!)"), true), 65535);
    assert_int_equal(nidsd_ftp_passive_port(nidsd_slice_text("(|||65536|)"), true), 0);
    const struct nidsd_address own = nidsd_address_v4((const uint8_t[]){ 10, 0, 0, 1 });
    assert_false(nidsd_ftp_has_bounce(nidsd_slice_text("PORT 10,0,0,1,4,1\r\n"), &own));
    assert_false(nidsd_ftp_has_bounce(nidsd_slice_text("EPRT |1|10.0.0.1|99|\r\n"), &own));
    assert_false(nidsd_ftp_has_bounce(nidsd_slice_text("PORT 10,0,0"), &own));
    assert_true(nidsd_ftp_has_bounce(nidsd_slice_text("PWD\nport  10, 0,0,2,0,25\r\n"), &own));
    assert_true(nidsd_ftp_has_bounce(nidsd_slice_text("EPRT |2|::1|25|\r\n"), &own));
}

static enum nidsd_probe_result probe(const char *text, enum nidsd_direction direction,
                                     uint16_t port, bool midstream)
{
    struct nidsd_tuple tuple = { .ports = { 40000, port } };
    return nidsd_protocol_ftp.probe(
        &(struct nidsd_probe){ nidsd_slice_text(text), &tuple, direction, .midstream = midstream });
}

static void the_probe_leaves_mail_alone(void **state)
{
    assert_int_equal(probe("220 Hello\r\n", NIDSD_TO_CLIENT, 21, false), NIDSD_PROBE_SERVER);
    assert_int_equal(probe("220 Hello\r\n", NIDSD_TO_CLIENT, 25, false), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe("USER a\r\n", NIDSD_TO_SERVER, 2121, false), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe("USER a\r\n", NIDSD_TO_SERVER, 110, false), NIDSD_PROBE_NO);
    assert_int_equal(probe("AUTH PLAIN\r\n", NIDSD_TO_SERVER, 587, true), NIDSD_PROBE_NO);
    assert_int_equal(probe("CWD a\r\n", NIDSD_TO_SERVER, 21, false), NIDSD_PROBE_NO);
    assert_int_equal(probe("CWD a\r\n", NIDSD_TO_SERVER, 21, true), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe("226 Done\r\n", NIDSD_TO_CLIENT, 21, true), NIDSD_PROBE_SERVER);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_rig, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(records_of_a_session),
        TEST(any_cutting_pairs_commands_and_replies_alike),
        TEST(a_greeting_is_logged_as_it_comes),
        TEST(another_code_ends_a_reply_once_the_client_goes_on),
        TEST(the_result_after_a_long_preliminary_reply_stands_alone),
        TEST(telnet_codes_do_not_hide_a_command),
        TEST(long_lines_are_cut_however_they_come),
        TEST(transfers_need_a_port_and_a_name),
        TEST(limits_raise_events_and_parsing_goes_on),
        TEST(floods_are_bounded),
        TEST(the_memcap_is_counted),
        TEST(parsing_resumes_after_gaps),
        TEST(only_an_accepted_auth_tls_hands_over),
        TEST(a_client_alone_goes_on_as_tls),
        TEST(a_server_alone_goes_on_as_tls),
        TEST(a_late_greeting_answers_no_command),
        TEST(ports_and_bounces),
        TEST(the_probe_leaves_mail_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
