/* JSON and base64. */
#include "tests/support/test.h"

#include "base/base64.h"
#include "base/json.h"

#define TEXT nidsd_slice_text

static void expect_json(struct nidsd_json *json, const char *expected)
{
    nidsd_json_raw(json, "", 1);
    assert_string_equal(json->data, expected);
    nidsd_json_release(json);
}

static void test_json_structure(void **state)
{
    struct nidsd_json json = { 0 };
    nidsd_json_object(&json, NULL);
    nidsd_json_array(&json, "a");
    nidsd_json_number(&json, NULL, 0);
    nidsd_json_number(&json, NULL, UINT64_MAX);
    nidsd_json_end_array(&json);
    nidsd_json_object(&json, "b");
    nidsd_json_end_object(&json);
    nidsd_json_escaped_key(&json, TEXT("\""));
    nidsd_json_bool(&json, NULL, false);
    nidsd_json_base64(&json, "c", TEXT("a"));
    nidsd_json_printable(&json, "d", TEXT("a\t\r\n\xff\\"));
    nidsd_json_end_record(&json);
    expect_json(&json, "{\"a\":[0,18446744073709551615],\"b\":{},\"\\\"\":false,\"c\":\"YQ==\","
                       "\"d\":\"a.\\r\\n.\\\\\"}\n");
}

static void test_json_strings(void **state)
{
    static const char *const cases[][2] = {
        { "", "\"\"," },
        { "\"\\\n\t\1\x7f", "\"\\\"\\\\\\n\\t\\u0001\\u007f\"," },
        { "caf\xc3\xa9", "\"caf\xc3\xa9\"," },
        { "\xc2\x9bH\xc2\xa0\xc2\x80", "\"\\u009bH\xc2\xa0\\u0080\"," },
        { "\xc3\xa9\xff", "\"\\\\xc3\\\\xa9\\\\xff\"," },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_json json = { 0 };
        nidsd_json_text(&json, NULL, cases[i][0]);
        expect_json(&json, cases[i][1]);
    }
}

static void test_json_has_room_for_the_longest_escapes(void **state)
{
    static const uint8_t zeros[10000];
    struct nidsd_json json = { 0 };
    nidsd_json_bytes(&json, NULL, nidsd_slice_of(zeros, sizeof(zeros)));
    assert_int_equal(json.length, 6 * sizeof(zeros) + 3);
    assert_true(json.length <= json.capacity);
    nidsd_json_release(&json);
}

static void test_json_escapes_a_byte_alike_at_every_place(void **state)
{
    static const char filler[] = "aaaaaaaaaaaaaaaaaaaa";
    struct nidsd_json alone = { 0 };
    struct nidsd_json among = { 0 };
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        for (size_t place = 0; place < strlen(filler); place++) {
            uint8_t text[sizeof(filler)];
            memcpy(text, filler, sizeof(text));
            text[place] = value;
            alone.length = among.length = 0;
            nidsd_json_bytes(&alone, NULL, nidsd_slice_of(text + place, 1));
            nidsd_json_bytes(&among, NULL, nidsd_slice_of(text, strlen(filler)));
            assert_int_equal(among.length, alone.length + strlen(filler) - 1);
            assert_memory_equal(among.data + 1 + place, alone.data + 1, alone.length - 3);
        }
    }
    nidsd_json_release(&alone);
    nidsd_json_release(&among);
}

static void test_base64_round_trip(void **state)
{
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = 255 - i;
    for (size_t length = 0; length <= sizeof(bytes); length++) {
        char text[2 * sizeof(bytes)];
        uint8_t decoded[sizeof(text)];
        size_t written = nidsd_base64_encode(text, nidsd_slice_of(bytes, length));
        assert_int_equal(written, nidsd_base64_encoded_length(length));
        assert_int_equal(
            nidsd_base64_decode(decoded, nidsd_slice_of(text, written), NIDSD_BASE64_STRICT),
            length);
        assert_memory_equal(decoded, bytes, length);
    }
}

/* Pieces of one byte never reach the code for whole groups. */
static void test_base64_with_any_byte_anywhere(void **state)
{
    for (size_t i = 0; i < (size_t)40 * 256; i++) {
        uint8_t text[] = "AZaz09+/Tm8gZ3JvdXAgb2YgdGhlc2UgaXMgbG9zdA";
        uint8_t whole[sizeof(text)];
        uint8_t cut[sizeof(text)];
        text[i / 256] = i % 256;
        struct nidsd_base64_stream stream = { 0 };
        size_t length = 0;
        for (size_t at = 0; at < sizeof(text); at++)
            length += nidsd_base64_decode_more(&stream, cut + length, nidsd_slice_of(text + at, 1));
        assert_int_equal(
            nidsd_base64_decode(whole, nidsd_slice_of(text, sizeof(text)), NIDSD_BASE64_RFC2045),
            length);
        assert_memory_equal(whole, cut, length);
    }
}

static void test_base64_modes(void **state)
{
    /* The input, and what each enum nidsd_base64_mode makes of it. */
    static const char *const cases[][4] = {
        { "Zm9vYg==", "foob", "foob", "foob" },
        { "Zm9vYg", "foob", "foob", "" },
        { "Zm 9v\r\nYg=", "f", "foob", "" },
        { "Zg==Zg==", "ff", "ff", "" },
        { "Z=g", "", "f", "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        for (int mode = 0; mode < 3; mode++) {
            uint8_t out[16];
            out[nidsd_base64_decode(out, TEXT(cases[i][0]), mode)] = '\0';
            assert_string_equal((char *)out, cases[i][1 + mode]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_json_structure),
        cmocka_unit_test(test_json_strings),
        cmocka_unit_test(test_json_has_room_for_the_longest_escapes),
        cmocka_unit_test(test_json_escapes_a_byte_alike_at_every_place),
        cmocka_unit_test(test_base64_round_trip),
        cmocka_unit_test(test_base64_with_any_byte_anywhere),
        cmocka_unit_test(test_base64_modes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
