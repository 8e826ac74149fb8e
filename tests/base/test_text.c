/* Slices, cursors, and numbers and words in text. */
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/address.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "tests/support/random.h"

#define TEXT nidsd_slice_text

static void test_slices_stay_within_their_bytes(void **state)
{
    struct nidsd_slice rest = TEXT(" a ,,b");
    assert_true(nidsd_slice_is(nidsd_slice_trim(nidsd_slice_split(&rest, ',')), "a"));
    assert_int_equal(nidsd_slice_split(&rest, ',').length, 0);
    assert_true(nidsd_slice_is(nidsd_slice_first(rest, SIZE_MAX), "b"));
    assert_int_equal(nidsd_slice_after(rest, SIZE_MAX).length, 0);
    assert_true(nidsd_slice_is(nidsd_slice_split(&rest, ','), "b"));
    assert_int_equal(rest.length, 0);

    struct nidsd_slice none = { 0 };
    assert_true(nidsd_slice_is(nidsd_slice_trim(nidsd_slice_split(&none, ',')), ""));
    assert_false(nidsd_slice_starts(none, "a"));
    assert_true(nidsd_slice_starts_nocase(TEXT("GET /"), "get"));
    assert_false(nidsd_slice_is_nocase(TEXT("["), "{"));
}

static void test_a_cursor_remembers_a_short_read(void **state)
{
    struct nidsd_cursor cursor = nidsd_cursor_of(TEXT("\1\2\3\4\xff\6\7\10\11"));
    assert_int_equal(nidsd_cursor_be16(&cursor), 0x0102);
    assert_int_equal(nidsd_cursor_le16(&cursor), 0x0403);
    assert_int_equal(nidsd_cursor_be32(&cursor), 0xff060708);
    assert_false(cursor.failed);
    assert_int_equal(nidsd_cursor_be24(&cursor), 0);
    assert_int_equal(nidsd_cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

static void test_reading_numbers(void **state)
{
    uint64_t value;
    assert_true(nidsd_text_unsigned(TEXT("18446744073709551615"), 10, &value));
    assert_int_equal(value, UINT64_MAX);
    assert_true(nidsd_text_unsigned(TEXT("0X1f"), 0, &value) && value == 31);
    assert_true(nidsd_text_unsigned(TEXT("010"), 0, &value) && value == 10);
    static const char *const bad[] = { "", "0x", "1a", " 1", "-1", "18446744073709551616" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(bad); i++)
        assert_false(nidsd_text_unsigned(TEXT(bad[i]), 0, &value));

    int64_t number;
    assert_true(nidsd_text_signed(TEXT("-0x10"), &number) && number == -16);
    assert_false(nidsd_text_signed(TEXT("-9223372036854775808"), &number));
    assert_false(nidsd_text_signed(TEXT("-"), &number));
}

static void test_sizes(void **state)
{
    uint64_t value;
    assert_true(nidsd_text_size(TEXT(" 100kb "), &value) && value == 102400);
    assert_true(nidsd_text_size(TEXT("1.5 MiB"), &value) && value == 3 << 19);
    assert_true(nidsd_text_size(TEXT("8G"), &value) && value == 8ULL << 30);
    assert_true(nidsd_text_size(TEXT("7b"), &value) && value == 7);
    static const char *const bad[] = { "", "kb", "1.5", "1.2.3kb", "1tb", "99999999999gb" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(bad); i++)
        assert_false(nidsd_text_size(TEXT(bad[i]), &value));
}

static void check_decimal(uint64_t number)
{
    char expected[32];
    char digits[NIDSD_DECIMAL_SIZE];
    int length = snprintf(expected, sizeof(expected), "%" PRIu64, number);
    assert_int_equal(nidsd_text_decimal(digits, number) - digits, length);
    assert_memory_equal(digits, expected, length);
}

static void test_writing_numbers(void **state)
{
    uint64_t seed = 1;
    for (uint64_t i = 0; i < 10000; i++) {
        check_decimal(i * 10001);
        check_decimal(i);
        check_decimal(nidsd_hash_word(0, i) >> random_below(&seed, 64));
    }
    for (uint64_t power = 10; power < UINT64_MAX / 10; power *= 10) {
        check_decimal(power * 10 - 1);
        check_decimal(power * 10);
    }
    check_decimal(UINT64_MAX);
}

static void test_choices_and_near_misses(void **state)
{
    assert_int_equal(nidsd_text_choice(TEXT("Bc"), "b|bc|bcd"), 1);
    assert_int_equal(nidsd_text_choice(TEXT("b|bc"), "b|bc"), -1);
    assert_int_equal(nidsd_text_choice(TEXT(""), "b|bc"), -1);

    struct nidsd_nearest nearest = { .word = TEXT("dept") };
    nidsd_nearest_offer(&nearest, "debut");
    assert_null(nearest.best);
    nidsd_nearest_offer(&nearest, "depth");
    assert_string_equal(nearest.best, "depth");
}

static void test_text_is_made_safe_to_show(void **state)
{
    static const char *const cases[][2] = {
        { "caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80" },
        { "\x1b[2J\n", "\\x1b[2J\\x0a" },
        { "\xc2\x9b", "\\xc2\\x9b" },
        { "\xc0\xaf", "\\xc0\\xaf" },
        { "\xed\xa0\x80", "\\xed\\xa0\\x80" },
        { "\xe2\x82", "\\xe2\\x82" },
        { "0123456789abc\n", "0123456789abc" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        char out[16];
        nidsd_text_printable(out, sizeof(out), TEXT(cases[i][0]));
        assert_string_equal(out, cases[i][1]);
    }
    struct nidsd_error err;
    nidsd_error_set(&err, NIDSD_ERR_UNSUPPORTED, "a\nb");
    nidsd_error_prefix(&err, "line %d", 2);
    assert_string_equal(err.text, "line 2: a\\x0ab");
    assert_int_equal(err.code, NIDSD_ERR_UNSUPPORTED);
}

static void test_addresses(void **state)
{
    static const char *const cases[][2] = {
        { "0.9.10.255", "0.9.10.255" },
        { "100.99.101.200", "100.99.101.200" },
        { "2001:DB8::1", "2001:0db8:0000:0000:0000:0000:0000:0001" },
    };
    struct nidsd_address address;
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        char out[NIDSD_ADDRESS_TEXT_SIZE];
        unsigned version = nidsd_address_parse(TEXT(cases[i][0]), &address);
        assert_int_equal(nidsd_address_text(out, &address, version), strlen(cases[i][1]));
        assert_string_equal(out, cases[i][1]);
    }
    assert_int_equal(nidsd_address_parse(TEXT("1.2.3"), &address), 0);
    assert_int_equal(nidsd_address_parse(nidsd_slice_of("1.2.3.4\0a", 9), &address), 0);
}

static void test_every_number_in_an_ipv4_address(void **state)
{
    for (unsigned value = 0; value <= UINT8_MAX; value++) {
        const uint8_t bytes[4] = { value, UINT8_MAX - value, value / 2, value };
        struct nidsd_address address = nidsd_address_v4(bytes);
        char expected[NIDSD_ADDRESS_TEXT_SIZE];
        char out[NIDSD_ADDRESS_TEXT_SIZE];
        snprintf(expected, sizeof(expected), "%u.%u.%u.%u", bytes[0], bytes[1], bytes[2], bytes[3]);
        assert_int_equal(nidsd_address_text(out, &address, 4), strlen(expected));
        assert_string_equal(out, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slices_stay_within_their_bytes),
        cmocka_unit_test(test_a_cursor_remembers_a_short_read),
        cmocka_unit_test(test_every_number_in_an_ipv4_address),
        cmocka_unit_test(test_reading_numbers),
        cmocka_unit_test(test_sizes),
        cmocka_unit_test(test_writing_numbers),
        cmocka_unit_test(test_choices_and_near_misses),
        cmocka_unit_test(test_text_is_made_safe_to_show),
        cmocka_unit_test(test_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
