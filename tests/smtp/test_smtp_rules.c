/* Rules on mail, through the whole engine. */
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define RULE(options) "alert smtp any any -> any any (" options ")\n"

static struct engine_rig rig;

static void exchange(const char *command, const char *reply)
{
    engine_rig_say(&rig, NIDSD_TO_SERVER, command);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, reply);
}

static void greet(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    rig.ends[1].port = 2525;
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "220 mail\r\n");
    exchange("EHLO pc\r\n", "250 ok\r\n");
}

static void send_mail(size_t segment_size)
{
    static const char message[] =
        "Subject: bill\r\nContent-Type: multipart/mixed; boundary=B\r\n\r\n"
        "--B\r\n\r\nsee http://bad.example/x\r\n"
        "--B\r\nContent-Type: a/b; name=a.exe\r\nContent-Transfer-Encoding: base64\r\n\r\n"
        "TVogc2VjcmV0\r\n--B--\r\n.\r\n";
    exchange("MAIL FROM:<a@x>\r\n", "250 ok\r\n");
    exchange("RCPT TO:<b@y>\r\n", "250 ok\r\n");
    exchange("RCPT TO:<c@y>\r\n", "250 ok\r\n");
    exchange("DATA\r\n", "354 go\r\n");
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text(message), segment_size);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "250 queued\r\n");
}

static void expect(const char *alerts)
{
    engine_rig_disconnect(&rig);
    assert_string_equal(engine_rig_finish(&rig), alerts);
    engine_rig_close(&rig);
}

static void expect_of_each_mail(const char *rule, bool fires)
{
    for (int i = 0; i < 4; i++) {
        greet(rule, i & 1 ? "inline.enabled=yes" : NULL);
        send_mail(i & 2 ? 5 : 1400);
        send_mail(i & 2 ? 5 : 1400);
        expect(fires ? "1 1" : "");
    }
}

static void test_keywords(void **state)
{
    expect_of_each_mail(RULE("smtp.helo; content:\"pc\"; bsize:2; sid:1;"), true);
    expect_of_each_mail(RULE("smtp.rcpt_to; content:\"<c@\"; sid:1;"), true);
    expect_of_each_mail(RULE("smtp.mail_from; content:!\"@x\"; sid:1;"), false);
    expect_of_each_mail(RULE("email.url; content:\"bad.example/x\"; bsize:13; sid:1;"), true);
    expect_of_each_mail(RULE("file.name; content:\".exe\"; endswith; sid:1;"), true);
    expect_of_each_mail(RULE("file.data; content:\"MZ secret\"; startswith; sid:1;"), true);
    expect_of_each_mail(RULE("file.data; content:\"see http\"; sid:1;"), false);
    expect_of_each_mail(RULE("smtp.part; content:\"see http\"; sid:1;"), true);
}

static void test_buffers_that_come_at_different_times(void **state)
{
    expect_of_each_mail(RULE("smtp.mail_from; content:\"<a@x>\"; fast_pattern; email.subject; "
                             "content:\"bill\"; file.data; content:\"MZ\"; sid:1;"),
                        true);
    expect_of_each_mail(RULE("content:\"Subject: bill\"; file.data; content:\"MZ\"; sid:1;"), true);
}

static void test_frames_and_hooks(void **state)
{
    expect_of_each_mail(RULE("frame:smtp.data; content:\"Subject\"; startswith; sid:1;"), true);
    expect_of_each_mail(RULE("frame:smtp.response_line; content:\"354\"; sid:1;"), true);
    expect_of_each_mail(RULE("frame:smtp.command_line; content:\"x>\"; endswith; sid:1;"), true);
    expect_of_each_mail(RULE("frame:smtp.command_line; content:\"x>|0d 0a|\"; sid:1;"), true);
    expect_of_each_mail("alert smtp:response_complete any any -> any any (sid:1;)", true);
}

static void test_a_late_recipient_of_many(void **state)
{
    greet(RULE("smtp.rcpt_to; content:\"<c@\"; sid:1;"), NULL);
    for (int i = 0; i < 40; i++)
        exchange("RCPT TO:<other>\r\n", "250 ok\r\n");
    send_mail(1400);
    expect("1");
}

static void test_events(void **state)
{
    greet(RULE("flow:to_client; app-layer-event:smtp.tls_rejected; sid:1;")
              RULE("flow:to_server; app-layer-event:smtp.duplicate_fields; sid:2;")
                  RULE("app-layer-event:applayer_detect_protocol_only_one_direction; sid:3;"),
          NULL);
    exchange("STARTTLS\r\n", "454 no\r\n");
    exchange("NOOP\r\n", "250 ok\r\n");
    exchange("EHLO again\r\n", "250 ok\r\n");
    expect("1 2");
}

static void test_what_follows_starttls(void **state)
{
    static const char *const next[] = { "\x16\x03\x01\x01\x01\x01", "EHLO pc\r\n" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(next); i++) {
        greet("alert tcp any any -> any any (app-layer-event:applayer_no_tls_after_starttls; "
              "sid:1;)\n"
              "alert tls any any -> any any (flow:to_server; content:\"|16 03|\"; sid:2;)",
              NULL);
        exchange("STARTTLS\r\n", "220 go\r\n");
        engine_rig_say(&rig, NIDSD_TO_SERVER, next[i]);
        expect(i ? "1" : "2");
    }
}

static void test_inline_an_attachment_is_stopped_before_its_message_ends(void **state)
{
    greet("drop smtp any any -> any any (file.data; content:\"MZ\"; sid:1;)", "inline.enabled=yes");
    exchange("DATA\r\n", "354 go\r\n");
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK,
                   nidsd_slice_text("Content-Type: a/b; name=a\r\n\r\nMZ"));
    assert_true(rig.dropped);
    expect("1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keywords),
        cmocka_unit_test(test_buffers_that_come_at_different_times),
        cmocka_unit_test(test_frames_and_hooks),
        cmocka_unit_test(test_a_late_recipient_of_many),
        cmocka_unit_test(test_events),
        cmocka_unit_test(test_what_follows_starttls),
        cmocka_unit_test(test_inline_an_attachment_is_stopped_before_its_message_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
