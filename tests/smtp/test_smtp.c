/* Commands, replies and the record. */
#include <stdlib.h>

#include "tests/smtp/talk.h"

#define ATTACHMENT "Content-Disposition: attachment; filename=f\r\n\r\n"
#define ENVELOPE "\"smtp\":{\"helo\":\"pc\",\"mail_from\":\"<a@x>\",\"rcpt_to\":[\"<b@y>\"]}"

static int close_rig(void **state)
{
    protocol_rig_close(&rig);
    return 0;
}

static enum nidsd_probe_result probe(const char *text, enum nidsd_direction direction,
                                     uint16_t port)
{
    struct nidsd_tuple tuple = { .ports = { 40000, port } };
    return nidsd_protocol_smtp.probe(
        &(struct nidsd_probe){ nidsd_slice_text(text), &tuple, direction });
}

static const struct nidsd_file *first_file(uint64_t id)
{
    return nidsd_file_at(protocol_rig_tx(&rig, id), NIDSD_TO_SERVER, 0);
}

static void test_probe(void **state)
{
    assert_int_equal(probe("ehlo a", NIDSD_TO_SERVER, 9), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe("MAIL FROM:<", NIDSD_TO_SERVER, 9), NIDSD_PROBE_CLIENT);
    assert_int_equal(probe("HE", NIDSD_TO_SERVER, 9), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe("HEAD /", NIDSD_TO_SERVER, 25), NIDSD_PROBE_NO);
    assert_int_equal(probe("QUIT", NIDSD_TO_SERVER, 21), NIDSD_PROBE_NO);
    assert_int_equal(probe("220 mail", NIDSD_TO_CLIENT, 587), NIDSD_PROBE_SERVER);
    assert_int_equal(probe("220 mail", NIDSD_TO_CLIENT, 21), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe("2200", NIDSD_TO_CLIENT, 25), NIDSD_PROBE_NO);
}

static void test_pipelined_messages_however_they_are_cut(void **state)
{
    for (size_t size = 1; size < 200; size += 1 + size / 4) {
        talk_begin(size);
        talk_envelope();
        client("From: one\r\n\r\n.\r\nmail from: <c@x> SIZE=9\r\nRCPT TO:<d>\r\nRCPT TO:<e>\r\n"
               "DATA\r\n");
        assert_false(is_complete(0));
        server("250 ok\r\n250 ok\r\n550 no\r\n250 ok\r\n354 go\r\n");
        assert_true(is_complete(0));
        client("From: two\n\n.\nQUIT\r\n");
        server("250 ok\r\n221 bye\r\n");
        assert_true(is_complete(1));
        assert_int_equal(rig.app.next_id, 2);
        assert_int_equal(rig.app.first->events[0] | rig.app.last->events[0], 0);
        assert_string_equal(protocol_rig_describe(&rig, 0, NULL),
                            "\"tx_id\":0," ENVELOPE
                            ",\"email\":{\"from\":\"one\",\"status\":\"PARSE_DONE\"}");
        assert_string_equal(field(1, "smtp.helo", 0), "pc");
        assert_string_equal(field(1, "smtp.mail_from", 0), "<c@x>");
        assert_string_equal(field(1, "smtp.rcpt_to", 1), "<e>");
        assert_string_equal(field(1, "email.from", 0), "two");
        protocol_rig_close(&rig);
    }
}

static void test_rset_ends_a_transaction_and_opens_none(void **state)
{
    talk_begin(100);
    client("MAIL FROM:<a>\r\nMAIL FROM:<b>\r\nRSET\r\nRSET\r\n");
    server("250 ok\r\n503 no\r\n");
    assert_false(is_complete(0));
    server("250 ok\r\n");
    assert_true(is_complete(0));
    assert_true(has_event(0, "DUPLICATE_FIELDS"));
    assert_string_equal(field(0, "smtp.mail_from", 0), "<a>");
    assert_int_equal(rig.app.next_id, 1);
}

static void test_a_refused_data_command_hides_no_message(void **state)
{
    talk_begin(100);
    client("DATA\r\nRCPT TO:<b>\r\nDATA\r\n");
    server("503 no\r\n250 ok\r\n354 go\r\n");
    client(ATTACHMENT "x\r\n.\r\n");
    assert_true(has_event(0, "DATA_COMMAND_REJECTED"));
    assert_string_equal(field(0, "file.data", 0), "x");
}

static void test_chunks_split_lines_and_keep_their_dots(void **state)
{
    talk_begin(7);
    client("BDAT x\r\nBDAT 20\r\nContent-Disposition:");
    client("BDAT 35\r\n attachment; filename=f\r\n\r\n.\r\n..b\r\nBDAT 0 last\r\n");
    server("501 no\r\n250 ok\r\n250 ok\r\n");
    assert_false(is_complete(0));
    server("250 ok\r\n");
    assert_true(is_complete(0));
    assert_true(has_event(0, "INVALID_BDAT"));
    assert_string_equal(field(0, "file.data", 0), ".\r\n..b");
    assert_int_equal(first_file(0)->state, NIDSD_FILE_CLOSED);
}

static void test_credentials_are_no_commands(void **state)
{
    talk_begin(100);
    client("AUTH LOGIN\r\n");
    server("334 a\r\n");
    client("DATA\r\n");
    server("334 b\r\n");
    client("RSET\r\n");
    server("235 ok\r\n");
    talk_mail("\r\n");
    assert_true(is_complete(0));
    assert_string_equal(field(0, "smtp.mail_from", 0), "<a@x>");
}

static void test_starttls_waits_for_consent(void **state)
{
    talk_begin(100);
    client("STARTTLS\r\n");
    server("454 later\r\n");
    assert_true(has_event(0, "TLS_REJECTED"));
    client("STARTTLS\r\n\x16\x03\x01\n");
    assert_false(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
    server("220 go\r\n\x16\x03\n");
    assert_true(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
    assert_int_equal(rig.unconsumed[NIDSD_TO_SERVER].length, 4);
    assert_int_equal(rig.unconsumed[NIDSD_TO_CLIENT].length, 3);
    assert_true(is_complete(0));
}

static void test_a_long_hello_without_consent_hides_no_message(void **state)
{
    talk_begin(1000);
    client("STARTTLS\r\n");
    for (int i = 0; i < 1000; i++)
        client("\x16\x03\x01\x02\x01");
    client("\r\n");
    server("454 later\r\n500 what\r\n");
    talk_mail(ATTACHMENT "x\r\n");
    assert_string_equal(field(0, "file.data", 0), "x");
}

static void test_a_client_alone(void **state)
{
    protocol_rig_open(&rig, &nidsd_protocol_smtp, IPPROTO_TCP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER,
                      nidsd_slice_text("HELO pc\r\nDATA\r\nTo: b\r\n\r\n.\r\nSTARTTLS\r\n"));
    assert_true(has_event(0, "NO_SERVER_WELCOME_MESSAGE"));
    assert_true(is_complete(0));
    assert_string_equal(field(0, "email.to", 0), "b");
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text("\x16\x03"));
    assert_true(rig.parser.requests & NIDSD_PARSER_HAND_OVER);
}

static void test_long_lines_and_bad_replies_end_nothing(void **state)
{
    talk_begin(1000);
    client("RCPT TO:");
    for (int i = 0; i < 1000; i++)
        client("0123456789");
    assert_true(rig.unconsumed[NIDSD_TO_SERVER].length < 4096);
    client("RSET\r\n");
    server("nonsense\r\n472 odd\r\n");
    talk_mail(ATTACHMENT "x\r\n");
    assert_true(has_event(0, "TRUNCATED_LINE"));
    assert_true(has_event(0, "INVALID_REPLY"));
    assert_int_equal(strlen(field(0, "smtp.rcpt_to", 0)), 4088);
    assert_string_equal(field(0, "file.data", 0), "x");
    assert_true(is_complete(0));
}

static void test_caps(void **state)
{
    talk_begin(100);
    talk_set("max-rcpt", "2");
    talk_set("max-rcpt-size", "8");
    talk_set("max-tx", "2");
    client("RCPT TO:<a>\r\nRCPT TO:<long>\r\nRCPT TO:<b>\r\nRCPT TO:c\r\nRSET\r\n");
    assert_true(has_event(0, "MAX_RCPT_SIZE_EXCEEDED"));
    assert_true(has_event(0, "TOO_MANY_RECIPIENTS"));
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_WORK_LIMIT], 1);
    assert_string_equal(field(0, "smtp.rcpt_to", 1), "<b>");
    assert_string_equal(field(0, "smtp.rcpt_to", 2), "(none)");
    client("NOOP\r\nRSET\r\nNOOP\r\n");
    assert_true(is_complete(0));
    assert_false(is_complete(1));
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 1);
}

static void test_base64_is_in_step_again_after_a_gap(void **state)
{
    talk_begin(100);
    talk_envelope();
    client("Content-Transfer-Encoding: base64\r\n" ATTACHMENT "YWJjZ");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 10);
    client("jZ\r\neHl6\r\n.\r\n");
    assert_string_equal(field(0, "file.data", 0), "abcxyz");
    assert_int_equal(first_file(0)->state, NIDSD_FILE_TRUNCATED);
}

static void test_gaps_that_take_a_dot_a_command_or_a_reply(void **state)
{
    talk_begin(100);
    talk_envelope();
    client("From: one\r\n\r\n");
    server("250 ok\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 10);
    assert_true(is_complete(0));
    client("MAIL FROM:<c>\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 6);
    server("250 ok\r\n354 go\r\n");
    client("From: two\r\n\r\n.\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 8);
    assert_true(is_complete(1));
    assert_string_equal(field(1, "smtp.mail_from", 0), "<c>");
    assert_string_equal(field(1, "email.from", 0), "two");
}

static void test_a_gap_counts_towards_its_chunk(void **state)
{
    talk_begin(100);
    client("BDAT 12 LAST\r\n\r\nab");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 6);
    client("cdMAIL FROM:<c>\r\n");
    assert_string_equal(field(0, "smtp.part", 0), "abcd");
    assert_string_equal(field(1, "smtp.mail_from", 0), "<c>");
}

static void test_raw_extraction(void **state)
{
    talk_begin(3);
    talk_set("mime.decode-mime", "no");
    talk_set("raw-extraction", "yes");
    talk_mail("To: b\r\n\r\n..x\r\n");
    assert_string_equal(field(0, "file.name", 0), "rawmsg");
    assert_string_equal(field(0, "file.data", 0), "To: b\r\n\r\n..x\r\n");
    assert_string_equal(field(0, "smtp.part", 0), ".x\r\n");
    assert_string_equal(protocol_rig_describe(&rig, 0, NULL), "\"tx_id\":0," ENVELOPE);
}

static void test_log_options(void **state)
{
    talk_begin(5);
    rig.parser.wanted.log = true;
    talk_set("mime.body-md5", "yes");
    talk_set("log.extended", "yes");
    talk_set("log.custom", "[received, relays]");
    talk_set("log.md5", "[body, subject]");
    talk_mail("To: a, \"x, y\" <b>\r\nSubject: one\r\n two\r\nSubject: again\r\nBcc: p,q\r\n"
              "Received: 1\r\nDate: d\r\nReceived: 2\r\n\r\nbody\r\n");
    struct nidsd_error err;
    void *options = nidsd_protocol_smtp.log_options(rig.settings, NIDSD_APP_KEY("smtp.log."), &err);
    assert_string_equal(
        protocol_rig_describe(&rig, 0, options),
        "\"tx_id\":0," ENVELOPE ",\"email\":{\"to\":[\"a\",\"\\\"x, y\\\" <b>\"],"
        "\"status\":\"PARSE_DONE\",\"bcc\":[\"p\",\"q\"],\"subject\":\"onetwo\","
        "\"received\":[\"1\",\"2\"],\"subject_md5\":\"5b9164ad6f496d9dee12ec7634ce253f\","
        "\"body_md5\":\"89dd3590116a70b579661a2d8593bb2f\"}");
    free(options);
    talk_set("log.md5", "header");
    assert_null(nidsd_protocol_smtp.log_options(rig.settings, NIDSD_APP_KEY("smtp.log."), &err));
}

static void test_a_message_that_nobody_reads_is_passed_over(void **state)
{
    talk_begin(100);
    rig.parser.wanted = (struct nidsd_wanted){ 0 };
    talk_mail("From: a\r\n" ATTACHMENT "x\r\n");
    assert_true(is_complete(0));
    assert_string_equal(field(0, "email.from", 0), "(none)");
    assert_null(first_file(0));
}

static void test_blanks_before_a_command_hide_nothing(void **state)
{
    talk_begin(100);
    client(" MAIL FROM:<a@x>\r\n\tBDAT 9 LAST\r\nFrom: b\r\n");
    assert_string_equal(field(0, "smtp.mail_from", 0), "<a@x>");
    assert_string_equal(field(0, "email.from", 0), "b");
}

static void test_a_lost_refusal_of_starttls_is_not_waited_for(void **state)
{
    talk_begin(100);
    client("STARTTLS\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_CLIENT, 8);
    client("NOOP\r\n");
    server("250 ok\r\n");
    talk_mail("From: a\r\n");
    assert_false(has_event(0, "INVALID_PIPELINED_SEQUENCE"));
}

static void test_replies_that_answer_nothing(void **state)
{
    static const char event[] = "UNABLE_TO_MATCH_REPLY_WITH_REQUEST";
    talk_begin(100);
    rig.parser.wanted.event_rules = true;
    server("421 timeout\r\n");
    assert_false(has_event(0, event));
    server("250 ok\r\n");
    assert_true(has_event(0, event));
    talk_mail("\r\n");
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 6);
    client("NOOP\r\n");
    server("250 ok\r\n250 ok\r\n");
    assert_false(has_event(1, event));
}

static void send_line(void (*sender)(const char *), const char *start, size_t length)
{
    sender(start);
    for (size_t i = strlen(start) + strlen("\r\n"); i < length; i++)
        sender("x");
    sender("\r\n");
}

static void test_lines_longer_than_the_standard_allows(void **state)
{
    talk_begin(100);
    rig.parser.wanted.event_rules = true;
    send_line(client, "AUTH GSSAPI ", 2000);
    send_line(server, "334 ", 2000);
    send_line(client, "", 2000);
    send_line(server, "235 ", 512);
    send_line(client, "NOOP ", 1000);
    assert_int_equal(rig.app.first->events[0], 0);
    send_line(server, "250 ", 513);
    assert_true(has_event(0, "MAX_REPLY_LINE_LEN_EXCEEDED"));
    send_line(client, "NOOP ", 1001);
    assert_true(has_event(0, "MAX_COMMAND_LINE_LEN_EXCEEDED"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_probe),
        cmocka_unit_test(test_pipelined_messages_however_they_are_cut),
        cmocka_unit_test_teardown(test_rset_ends_a_transaction_and_opens_none, close_rig),
        cmocka_unit_test_teardown(test_a_refused_data_command_hides_no_message, close_rig),
        cmocka_unit_test_teardown(test_chunks_split_lines_and_keep_their_dots, close_rig),
        cmocka_unit_test_teardown(test_credentials_are_no_commands, close_rig),
        cmocka_unit_test_teardown(test_starttls_waits_for_consent, close_rig),
        cmocka_unit_test_teardown(test_a_long_hello_without_consent_hides_no_message, close_rig),
        cmocka_unit_test_teardown(test_a_client_alone, close_rig),
        cmocka_unit_test_teardown(test_long_lines_and_bad_replies_end_nothing, close_rig),
        cmocka_unit_test_teardown(test_caps, close_rig),
        cmocka_unit_test_teardown(test_base64_is_in_step_again_after_a_gap, close_rig),
        cmocka_unit_test_teardown(test_gaps_that_take_a_dot_a_command_or_a_reply, close_rig),
        cmocka_unit_test_teardown(test_a_gap_counts_towards_its_chunk, close_rig),
        cmocka_unit_test_teardown(test_raw_extraction, close_rig),
        cmocka_unit_test_teardown(test_log_options, close_rig),
        cmocka_unit_test_teardown(test_blanks_before_a_command_hide_nothing, close_rig),
        cmocka_unit_test_teardown(test_a_lost_refusal_of_starttls_is_not_waited_for, close_rig),
        cmocka_unit_test_teardown(test_replies_that_answer_nothing, close_rig),
        cmocka_unit_test_teardown(test_lines_longer_than_the_standard_allows, close_rig),
        cmocka_unit_test_teardown(test_a_message_that_nobody_reads_is_passed_over, close_rig),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
