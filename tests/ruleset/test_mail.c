/* Snort's file_data in mail. */
#include "tests/ruleset/cases.h"

#define RULES \
    "alert smtp (file_data; pcre:\"/^MZ secret\\z/\"; sid:2;)\n" \
    "alert file (file_data; content:\".one=two\",depth 8; bufferlen:8; sid:1;)\n" \
    "alert smtp (file_data; content:\"preamble\"; sid:3;)\n"

#define MESSAGE(dot) \
    "Subject: x\r\nContent-Type: multipart/mixed;\r\n\tboundary=\"out\"\r\n\r\npreamble\r\n" \
    "--out\r\nContent-Type: multipart/alternative; boundary=in\r\n\r\n" \
    "--in\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n" dot "one=3D=\r\ntwo\r\n" \
    "--in--\r\n" \
    "--out\r\nContent-Transfer-Encoding: BASE64\r\n\r\nTVogc\r\n2VjcmV0\r\n--out--\r\n"

static struct engine_rig rig;

static void greet(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    rig.ends[1].port = 25;
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "220 mail\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "EHLO a\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "250 ok\r\n");
}

static void expect(const char *alerts)
{
    engine_rig_say(&rig, NIDSD_TO_SERVER, "QUIT\r\n");
    engine_rig_disconnect(&rig);
    assert_string_equal(engine_rig_finish(&rig), alerts);
    engine_rig_close(&rig);
}

static void send_data(const char *reply, const char *message, size_t segment_size)
{
    engine_rig_say(&rig, NIDSD_TO_SERVER, "DATA\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, reply);
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_text(message), segment_size);
}

static void test_each_part_is_decoded_however_it_is_cut(void **state)
{
    for (size_t size = 1; size < 1000; size *= 3) {
        greet(RULES, size > 9 ? "inline.enabled=yes" : NULL);
        send_data("354 go\r\n", MESSAGE("..") ".\r\n", size);
        expect("1 2");
    }
}

static void test_a_refused_data_command_hides_nothing(void **state)
{
    greet(RULES, NULL);
    send_data("503 no\r\n", "RCPT TO:<a>\r\n\r\n", 100);
    send_data("550 no\r\n354 go\r\n", MESSAGE("..") ".\r\n", 1400);
    send_data("354 go\r\n", "Subject: y\r\n\r\npreamble\r\n.\r\n", 1400);
    expect("1 2 3");
}

static void test_chunks(void **state)
{
    greet(RULES, NULL);
    engine_rig_say(&rig, NIDSD_TO_SERVER,
                   "BDAT 42\r\nContent-Transfer-Encoding: base64\r\n\r\nTVogc"
                   "BDAT 7 LAST\r\n2VjcmV0");
    expect("2");
}

static void test_suricatas_file_data_is_only_attachments(void **state)
{
    greet("alert tcp any any -> any any (file.data; content:\"secret\"; sid:1;)", NULL);
    send_data("354 go\r\n", MESSAGE("..") ".\r\n", 1400);
    expect("");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_part_is_decoded_however_it_is_cut),
        cmocka_unit_test(test_a_refused_data_command_hides_nothing),
        cmocka_unit_test(test_chunks),
        cmocka_unit_test(test_suricatas_file_data_is_only_attachments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
