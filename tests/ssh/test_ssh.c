#include "proto/ssh/ssh.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define RULE(options, sid) "alert ssh any any -> any any (" options " sid:" #sid ";)\n"
#define LIST(digit) "\0\0\0\2l" digit
#define ALGORITHMS \
    "0123456789abcdef" LIST("0") LIST("1") LIST("2") LIST("3") LIST("4") LIST("5") LIST("6") \
        LIST("7")
#define KEXINIT "\0\0\0\x57\4\x14" ALGORITHMS LIST("8") LIST("9") "\0\0\0\0\0pad."
#define EXCHANGE "\0\0\0\x0a\4\x1eMARKpad."
#define NEWKEYS "\0\0\0\6\4\x15pad."
#define CLIENT_BANNER "SSH-2.0-cli a comment\r\n"
#define SERVER_BANNER "SSH-1.99-srv-1\n"
#define CLIENT_HASSH "c76a87231273725a9013874b11885bbf"
#define SERVER_HASSH "247dcde3667f108730e29d6506babb5e"

static const enum nidsd_direction CLIENT = NIDSD_TO_SERVER;
static const enum nidsd_direction SERVER = NIDSD_TO_CLIENT;

static struct protocol_rig rig;
static struct engine_rig engine;

static void begin(void)
{
    protocol_rig_open(&rig, &nidsd_protocol_ssh, IPPROTO_TCP);
    rig.parser.wanted.any_fields = UINT64_MAX;
}

static void send_cut(enum nidsd_direction direction, struct nidsd_slice bytes, size_t size)
{
    for (; bytes.length; bytes = nidsd_slice_after(bytes, size))
        protocol_rig_send(&rig, direction, nidsd_slice_first(bytes, size));
}

static void send_filler(enum nidsd_direction direction, size_t count)
{
    static uint8_t filler[1 << 17];
    memset(filler, 'a', count);
    send_cut(direction, nidsd_slice_of(filler, count), 1000);
}

static const char *field(enum nidsd_direction direction, const char *name)
{
    const char *value = protocol_rig_field(&rig, 0, direction, name, 0);
    return value ? value : "(none)";
}

static void a_handshake_reads_the_same_however_it_is_cut(void **state)
{
    for (size_t size = 1; size < 170; size++) {
        begin();
        send_cut(CLIENT, BYTES(CLIENT_BANNER KEXINIT EXCHANGE NEWKEYS "\0\0\0\0secret"), size);
        assert_int_equal(rig.parser.requests, NIDSD_PARSER_MESSAGE_END);
        send_cut(SERVER, BYTES(SERVER_BANNER KEXINIT NEWKEYS), size);
        assert_true(rig.parser.requests & NIDSD_PARSER_ENCRYPTED);
        assert_int_equal(rig.app.first->events[0], 0);
        assert_string_equal(
            protocol_rig_describe(&rig, 0, NULL),
            "\"ssh\":{\"client\":{\"proto_version\":\"2.0\",\"software_version\":\"cli\","
            "\"hassh\":{\"hash\":\"" CLIENT_HASSH "\",\"string\":\"l0;l2;l4;l6\"}},"
            "\"server\":{\"proto_version\":\"1.99\",\"software_version\":\"srv-1\","
            "\"hassh\":{\"hash\":\"" SERVER_HASSH "\",\"string\":\"l0;l3;l5;l7\"}}}");
        protocol_rig_close(&rig);
    }
}

static void hassh_is_logged_only_when_asked_for(void **state)
{
    begin();
    rig.parser.wanted.any_fields = 1 << NIDSD_SSH_FIELD_SOFTWARE;
    protocol_rig_send(&rig, SERVER, BYTES("SSH-2.0-\r\n" KEXINIT));
    assert_string_equal(protocol_rig_describe(&rig, 0, NULL),
                        "\"ssh\":{\"server\":{\"proto_version\":\"2.0\"}}");
    protocol_rig_close(&rig);
}

static void a_line_may_end_with_carriage_returns(void **state)
{
    const struct nidsd_slice streams[] = { BYTES("SSH-2.0-a\r" KEXINIT),
                                           BYTES("SSH-2.0-a\r\r\n" KEXINIT) };
    for (size_t i = 0; i < NIDSD_COUNT_OF(streams); i++) {
        begin();
        send_cut(CLIENT, streams[i], 1);
        assert_string_equal(field(CLIENT, "ssh.hassh"), CLIENT_HASSH);
        protocol_rig_send(&rig, SERVER, BYTES("SSH-2.0-b\r"));
        protocol_rig_finish(&rig, SERVER);
        assert_string_equal(field(SERVER, "ssh.software"), "b");
        protocol_rig_close(&rig);
    }
}

static void a_malformed_banner_ends_parsing(void **state)
{
    static const char *const banners[] = { "SSH-2.0\r\n", "SSH--a\r\n", "ssh-2.0-a\r\n", "hi\n" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(banners); i++) {
        begin();
        protocol_rig_send(&rig, CLIENT, nidsd_slice_text(banners[i]));
        assert_true(protocol_rig_has_event(&rig, 0, "invalid_banner"));
        assert_true(rig.parser.requests & NIDSD_PARSER_FAILED);
        assert_null(protocol_rig_describe(&rig, 0, NULL));
        protocol_rig_close(&rig);
    }
}

static void a_server_may_send_some_lines_first(void **state)
{
    begin();
    protocol_rig_send(&rig, SERVER, BYTES("Welcome\r\n\r\n" SERVER_BANNER KEXINIT));
    assert_true(protocol_rig_has_event(&rig, 0, "invalid_banner"));
    assert_string_equal(field(SERVER, "ssh.hassh.server"), SERVER_HASSH);
    protocol_rig_close(&rig);

    begin();
    for (size_t i = 0; i < 10000; i++)
        protocol_rig_send(&rig, SERVER, BYTES("\n"));
    assert_true(rig.parser.requests & NIDSD_PARSER_FAILED);
    protocol_rig_close(&rig);
}

static void a_long_banner_is_reported_and_read_past(void **state)
{
    static const size_t lengths[] = { 247, 248, 300, 100000 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(lengths); i++) {
        begin();
        protocol_rig_send(&rig, CLIENT, BYTES("SSH-2.0-"));
        send_filler(CLIENT, lengths[i]);
        assert_int_equal(protocol_rig_has_event(&rig, 0, "long_banner"), i > 0);
        protocol_rig_send(&rig, CLIENT, BYTES("\r\n" KEXINIT));
        assert_int_equal(strlen(field(CLIENT, "ssh.software")), nidsd_min(lengths[i], 4088));
        assert_string_equal(field(CLIENT, "ssh.hassh"), CLIENT_HASSH);
        if (lengths[i] == 300)
            assert_non_null(
                strstr(protocol_rig_describe(&rig, 0, NULL), "a[truncated 44 additional bytes]"));
        protocol_rig_close(&rig);
    }
}

static void a_record_too_short_for_its_header_ends_parsing(void **state)
{
    begin();
    protocol_rig_send(&rig, CLIENT, BYTES(CLIENT_BANNER "\0\0\0\2\4\2"));
    assert_false(rig.parser.requests & NIDSD_PARSER_FAILED);
    protocol_rig_send(&rig, CLIENT, BYTES("\0\0\0\1\4\2"));
    assert_true(protocol_rig_has_event(&rig, 0, "invalid_record"));
    assert_true(rig.parser.requests & NIDSD_PARSER_FAILED);
    protocol_rig_close(&rig);
}

static void only_the_first_whole_kexinit_counts(void **state)
{
    begin();
    protocol_rig_send(&rig, CLIENT, BYTES(CLIENT_BANNER "\0\0\0\x42\0\x14" ALGORITHMS));
    assert_string_equal(field(CLIENT, "ssh.hassh.string"), "(none)");
    protocol_rig_send(&rig, CLIENT, BYTES(KEXINIT KEXINIT));
    assert_string_equal(field(CLIENT, "ssh.hassh.string"), "l0;l2;l4;l6");
    protocol_rig_close(&rig);
}

static void padding_a_kexinit_does_not_hide_it(void **state)
{
    begin();
    protocol_rig_send(&rig, CLIENT, BYTES(CLIENT_BANNER "\0\1\x80\x42\0\x14" ALGORITHMS));
    assert_true(protocol_rig_has_event(&rig, 0, "long_kex_record"));
    send_filler(CLIENT, 0x17fff);
    assert_int_equal(rig.unconsumed[CLIENT].length, 0);
    assert_string_equal(field(CLIENT, "ssh.hassh"), CLIENT_HASSH);
    protocol_rig_send(&rig, CLIENT, BYTES("a" NEWKEYS));
    assert_true(nidsd_ssh_side_of(rig.app.first, CLIENT)->encrypted);
    protocol_rig_close(&rig);
}

static void a_gap_within_a_record_is_crossed(void **state)
{
    begin();
    protocol_rig_send(&rig, CLIENT, BYTES(CLIENT_BANNER "\0\0\0\x0a\4\x14MA"));
    protocol_rig_gap(&rig, CLIENT, 6);
    protocol_rig_send(&rig, CLIENT, BYTES(NEWKEYS));
    assert_true(nidsd_ssh_side_of(rig.app.first, CLIENT)->encrypted);
    protocol_rig_close(&rig);
}

static void any_other_gap_costs_only_its_direction(void **state)
{
    begin();
    protocol_rig_send(&rig, CLIENT, BYTES(CLIENT_BANNER));
    protocol_rig_gap(&rig, CLIENT, 6);
    protocol_rig_send(&rig, CLIENT, BYTES(NEWKEYS));
    protocol_rig_send(&rig, SERVER, BYTES(SERVER_BANNER KEXINIT NEWKEYS));
    assert_string_equal(field(SERVER, "ssh.hassh.server"), SERVER_HASSH);
    assert_int_equal(rig.parser.requests, NIDSD_PARSER_MESSAGE_END | NIDSD_PARSER_DONE);
    protocol_rig_close(&rig);
}

static void assert_session_alerts(const char *rules, const char *settings, const char *sids)
{
    engine_rig_open(&engine, rules, settings, NULL);
    assert_string_equal(engine.messages, "");
    engine_rig_connect(&engine);
    engine_rig_say(&engine, CLIENT, CLIENT_BANNER);
    engine_rig_say(&engine, SERVER, SERVER_BANNER);
    engine_rig_send(&engine, CLIENT, BYTES(KEXINIT), 1000);
    engine_rig_send(&engine, SERVER, BYTES(KEXINIT EXCHANGE NEWKEYS), 1000);
    engine_rig_send(&engine, CLIENT, BYTES(NEWKEYS), 1000);
    engine_rig_say(&engine, CLIENT, "secret");
    engine_rig_disconnect(&engine);
    assert_string_equal(engine_rig_finish(&engine), sids);
    engine_rig_close(&engine);
}

static void each_keyword_alerts_once(void **state)
{
    assert_session_alerts(RULE("ssh_proto; content:\"2.0\";", 1), NULL, "1");
    assert_session_alerts(RULE("ssh.software; content:\"comment\";", 1), NULL, "");
    assert_session_alerts(RULE("ssh.protoversion:2_compat;", 1), NULL, "1 1");
    assert_session_alerts(RULE("ssh.protoversion:1.99;", 1), NULL, "1");
    assert_session_alerts(RULE("ssh.protoversion:1.9;", 1), NULL, "");
    assert_session_alerts(RULE("ssh.softwareversion:\"srv\";", 1), NULL, "1");
    assert_session_alerts(RULE("ssh.softwareversion:rv;", 1), NULL, "");
    assert_session_alerts(RULE("ssh-hassh-server; content:\"" SERVER_HASSH "\";", 1), NULL, "1");
    assert_session_alerts(RULE("ssh.hassh; content:\"C76A8723\";", 1), NULL, "1");
    assert_session_alerts(RULE("ssh.software; content:\"cli\";", 1)
                              RULE("ssh.software; content:\"cli\"; ssh.hassh.string; bsize:11;", 2),
                          NULL, "1 2");
}

static void frames_and_hooks_follow_the_records(void **state)
{
    assert_session_alerts(RULE("frame:ssh.record.hdr; content:\"|15|\"; endswith; bsize:6;", 1),
                          NULL, "1 1");
    assert_session_alerts(RULE("frame:ssh.record.data; content:\"MARK\"; startswith; bsize:8;", 1),
                          NULL, "1");
    assert_session_alerts(RULE("frame:ssh.record.pdu; content:\"|1e|MARK\"; bsize:14;", 1), NULL,
                          "1");
    assert_session_alerts("alert ssh:request_finished any any -> any any (sid:1;)\n"
                          "alert ssh:response_banner_done any any -> any any (sid:2;)\n",
                          NULL, "2 1");
}

static void payloads_are_scanned_up_to_the_new_keys(void **state)
{
    static const char rules[] = RULE("content:\"MARK\";", 1) RULE("content:\"secret\";", 2);
    assert_session_alerts(rules, NULL, "1");
    assert_session_alerts(rules, "app-layer.protocols.ssh.encryption-handling=bypass", "1");
    assert_session_alerts(RULE("content:\"secret\";", 2),
                          "app-layer.protocols.ssh.encryption-handling=full", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handshake_reads_the_same_however_it_is_cut),
        cmocka_unit_test(hassh_is_logged_only_when_asked_for),
        cmocka_unit_test(a_line_may_end_with_carriage_returns),
        cmocka_unit_test(a_malformed_banner_ends_parsing),
        cmocka_unit_test(a_server_may_send_some_lines_first),
        cmocka_unit_test(a_long_banner_is_reported_and_read_past),
        cmocka_unit_test(a_record_too_short_for_its_header_ends_parsing),
        cmocka_unit_test(only_the_first_whole_kexinit_counts),
        cmocka_unit_test(padding_a_kexinit_does_not_hide_it),
        cmocka_unit_test(a_gap_within_a_record_is_crossed),
        cmocka_unit_test(any_other_gap_costs_only_its_direction),
        cmocka_unit_test(each_keyword_alerts_once),
        cmocka_unit_test(frames_and_hooks_follow_the_records),
        cmocka_unit_test(payloads_are_scanned_up_to_the_new_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
