#include "support/test.h"

#include <math.h>
#include <stdio.h>

#include "output/zeek/render.h"
#include "rows/notice.h"

static void expect_line(const struct nidsd_row *row, bool is_json, const char *expected)
{
    struct nidsd_zeek_sheet sheet;
    struct nidsd_json line = { 0 };
    assert_true(nidsd_zeek_sheet_init(&sheet, row->kind));
    (is_json ? nidsd_zeek_render_json : nidsd_zeek_render_tsv)(&sheet, row, &line);
    assert_int_equal(line.data[line.length - 1], '\n');
    line.data[line.length - 1] = '\0';
    assert_string_equal(line.data, expected);
    nidsd_json_release(&line);
}

static void expect_cell(enum nidsd_cell_type type, enum nidsd_column_shape shape,
                        struct nidsd_cell cell, const char *tsv, const char *json)
{
    struct nidsd_column column = { "v", type, shape };
    struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "test", &column, 1 };
    struct nidsd_row row;
    nidsd_row_start(&row, &kind, NULL);
    *nidsd_row_set(&row, 0) = cell;
    expect_line(&row, false, tsv);
    char object[256];
    snprintf(object, sizeof(object), "{\"v\":%s}", json ? json : tsv);
    expect_line(&row, true, object);
}

static struct nidsd_cell text(const char *value)
{
    return (struct nidsd_cell){ .text = nidsd_slice_text(value) };
}

static void expect_text(const char *value, const char *tsv, const char *json)
{
    expect_cell(NIDSD_CELL_STRING, NIDSD_SINGLE, text(value), tsv, json);
}

static void test_text_that_looks_like_syntax(void **state)
{
    expect_text("", "(empty)", "\"\"");
    expect_text("-", "\\x2d", "\"-\"");
    expect_text("--", "--", "\"--\"");
    expect_text("(empty)", "\\x28empty)", "\"(empty)\"");
    expect_text("#close", "\\x23close", "\"#close\"");
    expect_text("a#,\"b\"", "a#,\"b\"", "\"a#,\\\"b\\\"\"");
    expect_text("\\x09", "\\\\x09", "\"\\\\x09\"");
}

static void test_odd_bytes(void **state)
{
    expect_text("a\tb\r\n", "a\\x09b\\x0d\\x0a", "\"a\\tb\\r\\n\"");
    expect_text("\x1b\x7f", "\\x1b\\x7f", "\"\\\\x1b\\\\x7f\"");
    expect_text("é€\xff", "é€\\xff", "\"é€\\\\xff\"");
    expect_text("\xc2\x9b", "\\xc2\\x9b", "\"\\\\xc2\\\\x9b\"");
    expect_text("\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\\\xed\\\\xa0\\\\x80\"");
    expect_text("\xe2\x82", "\\xe2\\x82", "\"\\\\xe2\\\\x82\"");
    expect_cell(NIDSD_CELL_STRING, NIDSD_SINGLE,
                (struct nidsd_cell){ .text = nidsd_slice_of("a\0b", 3) }, "a\\x00b",
                "\"a\\\\x00b\"");
}

static size_t line_length(enum nidsd_column_shape shape, bool is_json, struct nidsd_slice value)
{
    struct nidsd_column column = { "v", NIDSD_CELL_STRING, shape };
    struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "test", &column, 1 };
    struct nidsd_zeek_sheet sheet;
    struct nidsd_cell item = { .text = value };
    struct nidsd_row row;
    nidsd_zeek_sheet_init(&sheet, &kind);
    nidsd_row_start(&row, &kind, NULL);
    if (shape == NIDSD_SINGLE)
        nidsd_row_bytes(&row, 0, value);
    else
        nidsd_row_list(&row, 0, &item, 1);
    struct nidsd_json line = { 0 };
    (is_json ? nidsd_zeek_render_json : nidsd_zeek_render_tsv)(&sheet, &row, &line);
    size_t length = line.length;
    nidsd_json_release(&line);
    return length;
}

/* Long texts are tested a word at a time, and short ones by a table. */
static void test_every_byte_at_every_place_of_a_long_text(void **state)
{
    for (unsigned way = 0; way < 3; way++) {
        enum nidsd_column_shape shape = way == 1 ? NIDSD_SET : NIDSD_SINGLE;
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            uint8_t pair[] = { 'a', byte };
            size_t alone = line_length(shape, way == 2, nidsd_slice_of(pair, sizeof(pair)));
            uint8_t bytes[19];
            for (size_t at = 1; at < sizeof(bytes); at++) {
                memset(bytes, 'a', sizeof(bytes));
                bytes[at] = byte;
                assert_int_equal(line_length(shape, way == 2, nidsd_slice_of(bytes, sizeof(bytes))),
                                 alone + sizeof(bytes) - sizeof(pair));
            }
        }
    }
}

static void test_lists(void **state)
{
    struct nidsd_cell words[] = { text("a,b"), text(""), text("-"), text("c\td") };
    expect_cell(NIDSD_CELL_STRING, NIDSD_VECTOR, (struct nidsd_cell){ .list = { words, 4 } },
                "a\\x2cb,(empty),\\x2d,c\\x09d", "[\"a,b\",\"\",\"-\",\"c\\td\"]");
    expect_cell(NIDSD_CELL_STRING, NIDSD_SET, (struct nidsd_cell){ .list = { NULL, 0 } }, "(empty)",
                "[]");
    struct nidsd_cell truths[] = { { .truth = true }, { .truth = false } };
    expect_cell(NIDSD_CELL_BOOL, NIDSD_VECTOR, (struct nidsd_cell){ .list = { truths, 2 } }, "T,F",
                "[true,false]");
}

static void test_numbers(void **state)
{
    static const struct {
        enum nidsd_cell_type type;
        struct nidsd_cell cell;
        const char *tsv;
        const char *json; /* if it differs */
    } cases[] = {
        { NIDSD_CELL_COUNT, { .count = 0 }, "0" },
        { NIDSD_CELL_COUNT, { .count = UINT64_MAX }, "18446744073709551615" },
        { NIDSD_CELL_INT, { .integer = INT64_MIN }, "-9223372036854775808" },
        { NIDSD_CELL_TIME, { .time_ns = 1700000000000102999 }, "1700000000.000102" },
        { NIDSD_CELL_INTERVAL, { .interval_ns = 0 }, "0.000000" },
        { NIDSD_CELL_INTERVAL, { .interval_ns = -1999999500 }, "-2.000000" },
        { NIDSD_CELL_DOUBLE, { .real = 3 }, "3.0" },
        { NIDSD_CELL_DOUBLE, { .real = 100 }, "100.0" },
        { NIDSD_CELL_DOUBLE, { .real = -0.14 }, "-0.14" },
        { NIDSD_CELL_DOUBLE, { .real = 0.9999999 }, "1.0" },
        { NIDSD_CELL_DOUBLE, { .real = 1e300 }, "1e+300" },
        { NIDSD_CELL_DOUBLE, { .real = 1e-9 }, "1e-09" },
        { NIDSD_CELL_DOUBLE, { .real = -INFINITY }, "-inf", "null" },
        { NIDSD_CELL_DOUBLE, { .real = NAN }, "nan", "null" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++)
        expect_cell(cases[i].type, NIDSD_SINGLE, cases[i].cell, cases[i].tsv, cases[i].json);
}

static void test_addresses(void **state)
{
    static const char *const addresses[] = {
        "0.9.10.99",       "100.105.200.255",  "::", "::1", "fe80::", "1::2:0:0:3:4", "1:0:0:2::3",
        "1:0:2:3:4:5:6:7", "2001:db8::a0:f00",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(addresses); i++) {
        struct nidsd_cell cell;
        char quoted[64];
        assert_true(nidsd_address_parse(nidsd_slice_text(addresses[i]), &cell.address));
        snprintf(quoted, sizeof(quoted), "\"%s\"", addresses[i]);
        expect_cell(NIDSD_CELL_ADDR, NIDSD_SINGLE, cell, addresses[i], quoted);
    }
}

static void test_unset_and_unlogged_columns(void **state)
{
    static const struct nidsd_column columns[] = {
        { "a", NIDSD_CELL_COUNT },
        { "b", NIDSD_CELL_STRING, NIDSD_SET },
        { "c", NIDSD_CELL_COUNT },
    };
    struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "test", columns, 3, .unlogged_count = 1 };
    struct nidsd_row row;
    nidsd_row_start(&row, &kind, NULL);
    nidsd_row_count(&row, 2, 7);
    expect_line(&row, false, "-\t-");
    expect_line(&row, true, "{}");
}

static void test_a_long_key(void **state)
{
    struct nidsd_column column = { "a_name.that_is_longer_than_most_are", NIDSD_CELL_COUNT };
    struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "test", &column, 1 };
    struct nidsd_row row;
    nidsd_row_start(&row, &kind, NULL);
    nidsd_row_count(&row, 0, 7);
    expect_line(&row, true, "{\"a_name.that_is_longer_than_most_are\":7}");
}

static void test_names_that_could_escape(void **state)
{
    struct nidsd_zeek_sheet sheet;
    struct nidsd_column column = { "v", NIDSD_CELL_COUNT };
    struct nidsd_row_kind kind = { NIDSD_ROW_CUSTOM, "../up", &column, 1 };
    assert_false(nidsd_zeek_sheet_init(&sheet, &kind));
    kind.name = "test";
    column.name = "a\tb";
    assert_false(nidsd_zeek_sheet_init(&sheet, &kind));
}

static void test_a_notice_with_evidence(void **state)
{
    static struct nidsd_notice notice;
    struct nidsd_cell ports[] = { { .count = 22 }, { .count = 23 } };
    struct nidsd_evidence evidence[] = {
        { { "ports", NIDSD_CELL_COUNT, NIDSD_VECTOR }, { .list = { ports, 2 } } },
        { { "name", NIDSD_CELL_STRING }, text("a,b") },
    };
    nidsd_notice_start(&notice, 5000000000, NULL, nidsd_slice_text("Test::Note"));
    nidsd_notice_give_evidence(&notice, evidence, 2);
    expect_line(&notice.row, false,
                "5.000000\t-\t-\t-\t-\t-\t-\t-\t-\t-\tTest::Note\t-\t-\t-\t-\t-\t-\t-\t"
                "Notice::ACTION_LOG\t(empty)\t-\t-\t-\t-\t-\t-\tports=22 23,name=a\\x2cb");

    static const uint8_t long_name[2 * NIDSD_EVIDENCE_TEXT_SIZE];
    evidence[1].cell.text = nidsd_slice_of(long_name, sizeof(long_name));
    nidsd_notice_give_evidence(&notice, evidence, 2);
    assert_int_equal(notice.items[1].text.length, NIDSD_EVIDENCE_TEXT_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_that_looks_like_syntax),
        cmocka_unit_test(test_odd_bytes),
        cmocka_unit_test(test_every_byte_at_every_place_of_a_long_text),
        cmocka_unit_test(test_lists),
        cmocka_unit_test(test_numbers),
        cmocka_unit_test(test_addresses),
        cmocka_unit_test(test_unset_and_unlogged_columns),
        cmocka_unit_test(test_a_long_key),
        cmocka_unit_test(test_names_that_could_escape),
        cmocka_unit_test(test_a_notice_with_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
