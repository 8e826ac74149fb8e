/* The formats of lists, and the library's functions for them. */
#include <stdlib.h>

#include "datasets/datasets.h"
#include "tests/datasets/memory_files.h"
#include "tests/support/test.h"

static const struct nidsd_dataset_layout csv = { NIDSD_FORMAT_CSV, "", "" };
static struct memory_file file;
static struct nidsd_source source;
static struct nidsd_error err;
static struct nidsd_dataset *set;

static struct nidsd_source *open_text(const char *text, size_t piece)
{
    file = (struct memory_file){ nidsd_slice_text(text), piece };
    source =
        (struct nidsd_source){ memory_file_read, &file, .name = "list", .size_limit = 1 << 20 };
    return &source;
}

static bool load(enum nidsd_value_type type, struct nidsd_dataset_layout layout, const char *text,
                 size_t piece)
{
    nidsd_dataset_free(set);
    set = nidsd_dataset_new(type, 1);
    return nidsd_dataset_load(set, &layout, open_text(text, piece), &err);
}

static bool has(const char *value)
{
    return nidsd_dataset_find(set, nidsd_slice_text(value), NULL);
}

static void expect_bytes(struct nidsd_slice bytes, const char *text)
{
    assert_int_equal(bytes.length, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.length);
}

static void expect_context(const char *value, const char *context)
{
    struct nidsd_dataset_note note;
    assert_true(nidsd_dataset_find(set, nidsd_slice_text(value), &note));
    expect_bytes(note.context, context);
}

/* Users have files in this form. It must never change. */
static void test_version_1_of_the_saved_format(void **state)
{
    static const struct {
        enum nidsd_value_type type;
        const char *value;
        const char *line;
    } samples[] = {
        { NIDSD_TYPE_STRING, "a,\n\xff\xfe", "YSwK//4=\n" },
        { NIDSD_TYPE_STRING, "a", "YQ==,65535\n" },
        { NIDSD_TYPE_MD5, "0123456789:;<=>?", "303132333435363738393a3b3c3d3e3f\n" },
        { NIDSD_TYPE_SHA256, "0123456789:;<=>?0123456789:;<=>?",
          "303132333435363738393a3b3c3d3e3f303132333435363738393a3b3c3d3e3f\n" },
        { NIDSD_TYPE_IPV4, "\xc0\x01\x02\x63", "192.1.2.99\n" },
        { NIDSD_TYPE_IP, "\xc0\x01\x02\x63", "192.1.2.99,0\n" },
        { NIDSD_TYPE_IP, " \x01\r\xb8zzzzzzzzzzzz", "2001:0db8:7a7a:7a7a:7a7a:7a7a:7a7a:7a7a\n" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(samples); i++) {
        assert_true(load(samples[i].type, csv, samples[i].line, SIZE_MAX));
        assert_true(has(samples[i].value));
        struct nidsd_json saved = { 0 };
        assert_true(nidsd_dataset_write(set, memory_file_append, &saved, &err));
        expect_bytes(nidsd_slice_of(saved.data, saved.length), samples[i].line);
        nidsd_json_release(&saved);
    }
}

static void test_a_list_is_the_same_however_it_is_cut(void **state)
{
    static const char text[] =
        "\xef\xbb\xbfYQ==\r\n\n# note\n  Yg== , 7\nYg==,8\nb\nYQ==,65536\nYw==";
    for (size_t piece = 1; piece <= sizeof(text); piece++) {
        assert_true(load(NIDSD_TYPE_STRING, csv, text, piece));
        struct nidsd_dataset_note note = { 0 };
        assert_true(has("a") && has("c") && nidsd_dataset_find(set, nidsd_slice_text("b"), &note));
        assert_int_equal(note.score, 7);
        assert_string_equal(source.remark.text, "list:6: expected a string of up to 64 KiB in "
                                                "base64; 2 of 6 entries left out");
    }
}

static void test_a_list_is_read_as_editors_and_spreadsheets_save_it(void **state)
{
    static const char *const texts[] = {
        "# note\rYQ==,7\rYg==\r",
        "# note\rYQ==,7\nYg==\r\n",
        "# note\r\r\nYQ==,7\r\r\nYg==",
        "Yg==\n\xef\xbb\xbfYQ==,7\n",
        "\"YQ==\",\"7\"\n\"Yg==\",\"\"\n",
        "YQ==;7;\n;;\nYg==;;\n",
        "YQ==\t7\nYg==\t\n",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(texts); i++) {
        for (size_t piece = 1; piece <= strlen(texts[i]); piece++) {
            assert_true(load(NIDSD_TYPE_STRING, csv, texts[i], piece));
            struct nidsd_dataset_note note = { 0 };
            assert_true(has("b") && nidsd_dataset_find(set, nidsd_slice_text("a"), &note));
            assert_int_equal(note.score, 7);
            assert_int_equal(source.bad, 0);
        }
    }
    assert_false(load(NIDSD_TYPE_STRING, csv, "\xff\xfeY", 1));
    assert_string_equal(err.text, "list:1: the file is in UTF-16; save it as UTF-8");
}

static void test_an_ipv4_address_is_one_value_in_either_form(void **state)
{
    assert_true(load(NIDSD_TYPE_IP, csv, "::ffff:1.2.3.4\n5.6.7.8\n", SIZE_MAX));
    assert_true(has("\1\2\3\4"));
    assert_true(
        nidsd_dataset_find(set, nidsd_slice_of("\0\0\0\0\0\0\0\0\0\0\xff\xff\5\6\7\10", 16), NULL));
    assert_false(
        nidsd_dataset_find(set, nidsd_slice_of("\5\6\7\10\0\0\0\0\0\0\0\0\0\0\0\0", 16), NULL));
    assert_false(load(NIDSD_TYPE_IPV4, csv, "::1\n", SIZE_MAX));
    assert_string_equal(err.text, "list:1: expected an IPv4 address; the file has no valid entry");
}

static void test_lines_and_files_are_bounded(void **state)
{
    enum {
        LONG = 3 * NIDSD_MAX_DATA_LINE
    };
    char *text = test_malloc(LONG + sizeof("\nYQ=="));
    memcpy((char *)memset(text, 'A', LONG) + LONG, "\nYQ==", sizeof("\nYQ=="));
    for (size_t piece = 1000; piece <= 1000000; piece *= 1000) {
        assert_true(load(NIDSD_TYPE_STRING, csv, text, piece));
        assert_true(has("a"));
        assert_non_null(strstr(source.remark.text, "list:1: expected a line of at most 128 KiB"));
    }
    open_text(text, 1000)->size_limit = 5000;
    assert_false(nidsd_dataset_load(set, &csv, &source, &err));
    assert_string_equal(err.text, "list: the file is larger than 5000 bytes");
    test_free(text);
}

static void test_json(void **state)
{
    struct nidsd_dataset_layout layout = { NIDSD_FORMAT_JSON, "ioc.name", "feed.items" };
    static const char text[] =
        "{\"feed\": {\"items\": [{\"z\": \"\\n\", \"ioc\": {\"name\": \"a\"}},"
        "{\"ioc\": {\"name\": \"a\"}}, {\"ioc\": {\"name\": 1}}, 7]}}";
    assert_true(load(NIDSD_TYPE_STRING, layout, text, 5));
    expect_context("a", "{\"z\":\"\\n\",\"ioc\":{\"name\":\"a\"}}");
    assert_string_equal(source.remark.text, "list: item 3: expected an object whose ioc.name is a "
                                            "string; 2 of 4 entries left out");
    layout.remove_key = true;
    assert_true(load(NIDSD_TYPE_STRING, layout, text, 5));
    expect_context("a", "{\"z\":\"\\n\",\"ioc\":{}}");
    assert_false(load(NIDSD_TYPE_STRING, layout, "{\"feed\": []}", 5));
    assert_string_equal(err.text, "list: there is no array at feed.items");
    assert_false(load(NIDSD_TYPE_STRING, layout, "[\n{},\n]", 5));
    assert_string_equal(err.text, "list:3: invalid JSON at column 1");

    layout = (struct nidsd_dataset_layout){ NIDSD_FORMAT_NDJSON, "ip", "", true };
    assert_true(load(NIDSD_TYPE_IP, layout, "{\"ip\": \"1.2.3.4\"}\n{\"ip\"\n", 5));
    expect_context("\1\2\3\4", "{}");
    assert_int_equal(source.bad, 1);
}

static int score_of(const struct nidsd_reputation *reputation, uint8_t category, const char *text)
{
    struct nidsd_address address;
    unsigned version = nidsd_address_parse(nidsd_slice_text(text), &address);
    return nidsd_reputation_score(reputation, category, &address, version);
}

static void test_the_smallest_network_gives_the_score(void **state)
{
    struct nidsd_reputation reputation = { 0 };
    assert_int_equal(score_of(&reputation, 1, "10.0.0.1"), -1);
    assert_true(nidsd_reputation_load_categories(
        &reputation, open_text("1,Bad,Known, and bad\n60,Good\n256,Far,\n", 3), &err));
    assert_int_equal(nidsd_reputation_category(&reputation, nidsd_slice_text("Good")), 60);
    assert_int_equal(nidsd_reputation_category(&reputation, nidsd_slice_text("Far")), -1);
    assert_true(nidsd_reputation_load_scores(
        &reputation,
        open_text("10.0.0.0/8,1,8\n10.1.2.3,1,5\n10.1.2.3,1,0\n10.1.130.9/17,1,17\n"
                  "10.0.0.0/8,1,9\n0.0.0.0/0,60,1\n2001:db8::/33,1,33\n2001:db8::1,1,127\n"
                  "10.0.0.0/33,1,1\n10.0.0.0/,1,1\n10.9.9.9,1,128\n10.9.9.9,1\n",
                  3),
        &err));
    assert_int_equal(source.bad, 4);
    assert_int_equal(score_of(&reputation, 1, "10.1.2.3"), 0);
    assert_int_equal(score_of(&reputation, 1, "10.1.128.0"), 17);
    assert_int_equal(score_of(&reputation, 1, "10.1.127.255"), 8);
    assert_int_equal(score_of(&reputation, 1, "11.0.0.0"), -1);
    assert_int_equal(score_of(&reputation, 60, "10.1.2.3"), 1);
    assert_int_equal(score_of(&reputation, 60, "2001:db8::1"), -1);
    assert_int_equal(score_of(&reputation, 1, "2001:db8::1"), 127);
    assert_int_equal(score_of(&reputation, 1, "2001:db8:7fff::"), 33);
    assert_int_equal(score_of(&reputation, 1, "2001:db8:8000::"), -1);
    nidsd_reputation_release(&reputation);
}

static struct nidsd_ruleset *compile(nidsd_data_reader *reader)
{
    static const char rule[] =
        "alert ip any any -> any any (ip.src; dataset:set,a,type ip,state a.lst; sid:1;)";
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, NULL, NULL, &err);
    nidsd_settings_free(settings);
    open_text("1.2.3.4\n", 2);
    assert_true(!reader || nidsd_ruleset_read_data(ruleset, reader, &file, &err));
    assert_true(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "rules", rule, strlen(rule), &err));
    assert_false(nidsd_ruleset_read_data(ruleset, reader, &file, &err));
    assert_true(nidsd_ruleset_compile(ruleset, &err));
    return ruleset;
}

static void test_a_library_user_reads_and_saves(void **state)
{
    struct nidsd_ruleset *ruleset = compile(NULL);
    assert_int_equal(nidsd_ruleset_count(ruleset, NIDSD_LOAD_UNSUPPORTED), 1);
    assert_null(nidsd_ruleset_state(ruleset, 0, NULL));
    nidsd_ruleset_free(ruleset);

    ruleset = compile(memory_file_read);
    uint64_t changes;
    assert_string_equal(nidsd_ruleset_state(ruleset, 0, &changes), "a.lst");
    assert_int_equal(changes, 0);
    struct nidsd_json saved = { 0 };
    assert_true(nidsd_ruleset_write_state(ruleset, 0, memory_file_append, &saved, &err));
    expect_bytes(nidsd_slice_of(saved.data, saved.length), "1.2.3.4\n");
    assert_false(nidsd_ruleset_write_state(ruleset, 1, memory_file_append, &saved, &err));
    nidsd_json_release(&saved);
    nidsd_ruleset_free(ruleset);
}

static int release(void **state)
{
    nidsd_dataset_free(set);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_version_1_of_the_saved_format),
        cmocka_unit_test(test_a_list_is_the_same_however_it_is_cut),
        cmocka_unit_test(test_a_list_is_read_as_editors_and_spreadsheets_save_it),
        cmocka_unit_test(test_an_ipv4_address_is_one_value_in_either_form),
        cmocka_unit_test(test_lines_and_files_are_bounded),
        cmocka_unit_test(test_json),
        cmocka_unit_test(test_the_smallest_network_gives_the_score),
        cmocka_unit_test(test_a_library_user_reads_and_saves),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
