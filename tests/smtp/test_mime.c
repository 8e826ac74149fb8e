/* The parts, names and URLs of a message. */
#include <stdio.h>

#include "tests/smtp/talk.h"

#define NAMED "Content-Disposition: attachment; filename=f\r\n"
#define BASE64 "Content-Transfer-Encoding: base64\r\n"
#define QUOTED "Content-Transfer-Encoding: Quoted-Printable\r\n"
#define MULTIPART(boundary) "Content-Type: multipart/mixed;\r\n\tboundary=" boundary "\r\n\r\n"
#define ONE_PART(text) MULTIPART("B") "--B\r\n" text "--B--\r\n"

static const char *all_values(const char *name)
{
    static char text[1024];
    size_t length = 0;
    text[0] = '\0';
    for (uint32_t i = 0; strcmp(field(0, name, i), "(none)") != 0; i++)
        length += snprintf(text + length, sizeof(text) - length, "[%s]", field(0, name, i));
    return text;
}

/* However the message is cut. */
static void expect(const char *message, const char *name, const char *values)
{
    for (size_t size = 1; size < 1000; size += 1 + size / 2) {
        talk_begin(size);
        talk_mail(message);
        assert_string_equal(all_values(name), values);
        protocol_rig_close(&rig);
    }
}

static void repeat(const char *text, int count)
{
    while (count--)
        client(text);
}

static void expect_event(const char *head, const char *text, int most, const char *tail,
                         const char *event)
{
    for (int extra = 0; extra < 2; extra++) {
        talk_begin(1000);
        talk_envelope();
        client(head);
        repeat(text, most + extra);
        client(tail);
        client("\r\n.\r\n");
        assert_int_equal(has_event(0, event), extra);
        protocol_rig_close(&rig);
    }
}

static void test_encodings(void **state)
{
    expect(ONE_PART(NAMED "\r\na\r\n..b\r\n-c\r\r\n\r\n"), "file.data", "[a\r\n.b\r\n-c\r\r\n]");
    expect(ONE_PART(NAMED BASE64 "\r\nYW*J\r\njZA==\r\nYQ==YWJj\r\n"), "file.data", "[abcdaabc]");
    expect(ONE_PART(NAMED QUOTED "\r\na=3D=3d=\r\nb=zz=4=41= \r\nc\r\n"), "file.data",
           "[a==b=zz=4Ac\r\n]");
    expect(ONE_PART(NAMED QUOTED "\r\na=\r\n"), "file.data", "[a]");
    expect(ONE_PART(NAMED QUOTED "\r\na\r\n\r\n"), "file.data", "[a\r\n]");
    expect(ONE_PART(QUOTED "\r\na=41\r\n"), "smtp.part", "[aA]");
    expect(NAMED "\r\none\r\n", "file.data", "[one]");
    expect(NAMED "\r\none\r\n", "smtp.part", "[one\r\n]");
}

static void test_nesting(void **state)
{
    static const char message[] = MULTIPART("\"B\"") "preamble\r\n--B\r\n" MULTIPART(
        "B2") "--B2\r\n\r\ntext\r\n--B2 \r\n" NAMED "\r\nunclosed\r\n"
              "--B\r\nContent-Type: message/rfc822\r\n\r\nFrom: inner\r\n" MULTIPART(
                  "C") "--C\r\n" NAMED "\r\n--B2x\r\n\r\nlast\r\n--B--\r\nepilogue\r\n";
    expect(message, "smtp.part", "[text][unclosed][last]");
    expect(message, "file.data", "[unclosed][]");
    expect(message, "email.from", "");
}

static void test_lines_that_are_no_headers(void **state)
{
    expect("just text\r\nkey: value\r\n\r\nmore\r\n", "smtp.part",
           "[just text\r\nkey: value\r\n\r\nmore\r\n]");
    expect("stray\r\n" NAMED BASE64 "\r\nYWJj\r\n", "file.data", "[abc]");
    expect(NAMED BASE64 "YWJj\r\n", "file.data", "[abc]");
    expect("Content-Type: multipart/x; boundary= B\r\n--B\r\n" NAMED "\r\nx\r\n", "file.data",
           "[x]");
}

static void test_file_names(void **state)
{
    static const char *const cases[][2] = {
        { "FileName= a b.c ; x=y", "[a b.c]" },
        { "x=\"; filename=no\"; filename=\"a\\\"b;c\\\\d\"", "[a\"b;c\\d]" },
        { "filename*=utf-8'en'a%20b%zz", "[a b%zz]" },
        { "filename*1=\"b%20\";\r\n filename*0*=''%61; filename*2*=%63", "[ab%20c]" },
        { "filename*=x; filename=plain", "[plain]" },
        { "filename=\"unclosed\\", "[unclosed\\]" },
        { "xfilename=no; filename*x=no; filename*999=no", "" },
        { "size=1\r\nContent-Type: a/b; name=n", "[n]" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        char message[256];
        snprintf(message, sizeof(message), "Content-Disposition: inline; %s\r\n\r\nx\r\n",
                 cases[i][0]);
        expect(message, "file.name", cases[i][1]);
    }
}

static void test_headers(void **state)
{
    static const char message[] = "Received: a\r\nSUBJECT:\t one \r\n\ttwo\r\nReceived: b\r\n";
    expect(message, "email.subject", "[one two]");
    expect(message, "email.received", "[a][b]");
    expect(message, "email.date", "");
}

static void test_urls(void **state)
{
    expect("\r\nHTTP://A.b/c?d, <http://e>x https://no http:// :// a/http://f\r\n", "email.url",
           "[A.b/c?d,][e][f]");
    expect(QUOTED "Content-Type: text/html\r\n\r\n<a href=3D\"ht=\r\ntp://a=2Eb\">\r\n",
           "email.url", "[a.b]");
    expect(BASE64 "\r\naHR0cDovL2EueA==\r\n", "email.url", "[a.x]");
    expect("Content-Type: image/png\r\n\r\nhttp://a\r\n", "email.url", "");
    expect("Content-Type: image/png; name=n\r\n\r\nhttp://a\r\n", "email.url", "[a]");

    talk_begin(4);
    talk_set("mime.extract-urls-schemes.0", "https");
    talk_set("mime.extract-urls-schemes.1", "ftp");
    talk_set("mime.log-url-scheme", "yes");
    talk_mail("\r\nhttp://a https://b ftp://c\r\n");
    assert_string_equal(all_values("email.url"), "[https://b][ftp://c]");
    protocol_rig_close(&rig);
}

static void test_limits_are_events(void **state)
{
    expect_event("\r\n", "a", 998, "", "MIME_LONG_LINE");
    expect_event(BASE64 "\r\n", "a", 76, "", "MIME_LONG_ENC_LINE");
    expect_event(QUOTED "\r\n", "=z", 0, "", "MIME_INVALID_QP");
    expect_event("", "n", 75, ": x", "MIME_LONG_HEADER_NAME");
    expect_event("To: ", "v", 2000, "", "MIME_LONG_HEADER_VALUE");
    expect_event("Content-Type: ", "v", 2000, "", "MIME_TRUNCATED_HEADER_VALUE");
    expect_event("Content-Type: multipart/x; boundary=", "b", 254, "", "MIME_LONG_BOUNDARY");
    expect_event("Content-Type: a/b; name=", "n", 255, "", "MIME_LONG_FILENAME");
    expect_event("", "X: y\r\n", 100, "", "MIME_MAX_HEADERS");
    expect_event("\r\n", "http://a ", 1000, "", "MIME_MAX_URLS");
    expect_event("", MULTIPART("B") "--B\r\n", 100, "", "MIME_MAX_BOUNDARIES");
    expect_event(MULTIPART("B"), "--B\r\n" NAMED "\r\n", 100, "", "MIME_MAX_ATTACHMENTS");
}

static void test_padding_and_many_parts_hide_nothing(void **state)
{
    talk_begin(1000);
    talk_envelope();
    client("Content-Type: multipart/mixed;");
    repeat(" a=b;", 2000);
    client(" boundary=B\r\n\r\n");
    repeat("--B\r\n" NAMED "\r\nx\r\n", 257);
    client("--B\r\n" NAMED "\r\nevil\r\n.\r\n");
    assert_string_equal(field(0, "file.data", 255), "xxevil");
    assert_string_equal(field(0, "smtp.part", 255), "xxevil\r\n");
    protocol_rig_close(&rig);
}

static void test_decoding_can_be_turned_off(void **state)
{
    talk_begin(100);
    talk_set("mime.decode-base64", "no");
    talk_set("mime.extract-urls", "no");
    talk_set("inspected-tracker.content-limit", "4");
    talk_mail(NAMED BASE64 "\r\nYWJj http://a\r\n");
    assert_string_equal(all_values("file.data"), "[YWJj]");
    assert_string_equal(all_values("email.url"), "");
    protocol_rig_close(&rig);
}

static void test_lines_that_only_start_like_a_boundary(void **state)
{
    expect(ONE_PART("\r\na\r\n--B--x\r\nb\r\n"), "smtp.part", "[a][b]");
    expect(ONE_PART(NAMED BASE64 "\r\nYWJj\r\n--B--x\r\nZGVm\r\n"), "smtp.part", "[abc][def]");
    expect(ONE_PART(NAMED BASE64 "\r\nYWJj\r\n--B--x\r\nZGVm\r\n"), "file.data", "[abc]");
    expect(ONE_PART("\r\na\r\n--Bx\r\nb: c\r\n"), "smtp.part", "[a][b: c\r\n]");
    expect(ONE_PART(BASE64 "\r\nYWJj\r\n--B!\r\nZGVm\r\n"), "smtp.part", "[abc][def]");
    expect(ONE_PART(BASE64 "\r\nYWJj\r\n--B!\r\n" NAMED "\r\nplain\r\n"), "file.data", "[plain]");
}

static bool raises(const char *message, const char *event, bool event_rules)
{
    talk_begin(3);
    rig.parser.wanted.event_rules = event_rules;
    talk_mail(message);
    bool raised = has_event(0, event);
    protocol_rig_close(&rig);
    return raised;
}

static void test_malformed_messages_are_events(void **state)
{
    assert_false(raises(ONE_PART(BASE64 "\r\nYW+/ \r\nYQ==\r\n"), "MIME_INVALID_BASE64", true));
    assert_true(raises(BASE64 "\r\nYW*Jj\r\n", "MIME_INVALID_BASE64", true));
    assert_false(raises(BASE64 "\r\nYW*Jj\r\n", "MIME_INVALID_BASE64", false));
    assert_false(raises(ONE_PART("\r\n--B \r\n\r\n"), "MIME_MALFORMED_MSG", true));
    assert_true(raises(ONE_PART("\r\n--Bx\r\n\r\n"), "MIME_MALFORMED_MSG", true));
    assert_false(raises(ONE_PART("\r\n"), "MIME_PARSE_FAILED", true));
    assert_true(raises("Content-Type: multipart/mixed\r\n\r\n", "MIME_PARSE_FAILED", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_encodings),
        cmocka_unit_test(test_nesting),
        cmocka_unit_test(test_lines_that_are_no_headers),
        cmocka_unit_test(test_file_names),
        cmocka_unit_test(test_headers),
        cmocka_unit_test(test_urls),
        cmocka_unit_test(test_limits_are_events),
        cmocka_unit_test(test_padding_and_many_parts_hide_nothing),
        cmocka_unit_test(test_decoding_can_be_turned_off),
        cmocka_unit_test(test_lines_that_only_start_like_a_boundary),
        cmocka_unit_test(test_malformed_messages_are_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
