/* Indicator files, and look-ups in what they list. */
#include <stdio.h>

#include "datasets/intel.h"
#include "tests/datasets/memory_files.h"
#include "tests/support/test.h"

#define HEADER "#fields\tindicator\tindicator_type\tmeta.source\n"
#define MD5 "0123456789abcdef0123456789abcdef"

static struct nidsd_intel intel;
static struct nidsd_intel_hits hits;
static struct nidsd_error err;
static struct nidsd_json remarks;

static void hear_remark(void *user, const char *text)
{
    nidsd_json_raw(&remarks, text, strlen(text));
    nidsd_json_raw(&remarks, "\n", 1);
}

static int forget(void **state)
{
    nidsd_intel_release(&intel);
    nidsd_json_release(&remarks);
    intel = (struct nidsd_intel){ .seed = 1 };
    remarks = (struct nidsd_json){ 0 };
    return 0;
}

static bool load_in_pieces(const char *text, size_t piece)
{
    struct memory_file file = { nidsd_slice_text(text), piece };
    struct nidsd_source source = { memory_file_read, &file, .name = "feed", .size_limit = 1 << 20 };
    forget(NULL);
    bool loaded = nidsd_intel_load(&intel, &source, hear_remark, NULL, &err);
    nidsd_json_raw(&remarks, "", 1);
    return loaded;
}

static bool load(const char *text)
{
    return load_in_pieces(text, SIZE_MAX);
}

static size_t find(enum nidsd_intel_type type, const char *value)
{
    nidsd_intel_find(&intel, type, nidsd_slice_text(value), &hits);
    return hits.count;
}

static void test_columns_come_in_any_order(void **state)
{
    static const char text[] =
        "\xef\xbb\xbf# a comment\r\n"
        "#fields\tmeta.desc\tindicator_type\tmeta.other\tindicator\tmeta.do_notice\tmeta.url\r\n"
        "\r\n"
        "\tIntel::DOMAIN\tx\tone.example\tF\t-\r\n"
        "a\\x09b\tIntel::DOMAIN\t\ttwo.example\t-\thttp://why.example\r\n"
        "#fields\tindicator\tindicator_type\tmeta.whitelist\tmeta.if_in\n"
        "three.example\tDOMAIN\tT\tDNS::IN_REQUEST";
    for (size_t piece = 1; piece < sizeof(text); piece *= 3) {
        assert_true(load_in_pieces(text, piece));
        assert_string_equal(remarks.data, "");
        assert_int_equal(find(NIDSD_INTEL_DOMAIN, "one.example"), 1);
        assert_false(hits.items[0]->do_notice || hits.items[0]->description || hits.items[0]->url);
        assert_int_equal(find(NIDSD_INTEL_DOMAIN, "two.example"), 1);
        assert_true(hits.items[0]->do_notice && !hits.items[0]->whitelist);
        assert_string_equal(hits.items[0]->description, "a\tb");
        assert_string_equal(hits.items[0]->url, "http://why.example");
        assert_int_equal(find(NIDSD_INTEL_DOMAIN, "three.example"), 1);
        assert_true(hits.items[0]->whitelist && !hits.items[0]->url);
        assert_string_equal(hits.items[0]->if_in, "DNS::IN_REQUEST");
    }
}

static void test_a_value_fits_in_any_spelling(void **state)
{
    static const struct {
        enum nidsd_intel_type type;
        const char *listed;
        const char *fitting;
        const char *other;
    } samples[] = {
        { NIDSD_INTEL_ADDR, "192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2" },
        { NIDSD_INTEL_ADDR, "[2001:DB8::1]", "2001:0db8:0:0:0:0:0:1", "2001:db8::" },
        { NIDSD_INTEL_SUBNET, "192.0.2.130/25", "192.0.2.255", "192.0.2.127" },
        { NIDSD_INTEL_SUBNET, "0.0.0.0/0", "192.0.2.1", "::1" },
        { NIDSD_INTEL_SUBNET, "[::]/0", "::1", "192.0.2.1" },
        { NIDSD_INTEL_DOMAIN, "Bad.example.", "bad.EXAMPLE", "www.bad.example" },
        { NIDSD_INTEL_URL, "https://bad.example/A?b", "bad.example/a?b", "bad.example/a" },
        { NIDSD_INTEL_URL, "bad.example", "http://bad.example/", "bad.example//" },
        { NIDSD_INTEL_FILE_HASH, MD5, "0123456789ABCDEF0123456789ABCDEF", MD5 "00000000" },
        { NIDSD_INTEL_CERT_HASH, MD5 "aabbccdd", MD5 ":aa:bb:cc:dd", MD5 MD5 MD5 },
        { NIDSD_INTEL_FILE_NAME, "a\\b\\x20c\\x2", "A\\b c\\x2", "" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(samples); i++) {
        char text[256];
        snprintf(text, sizeof(text), HEADER "%s\t%s\tfeed\n", samples[i].listed,
                 nidsd_intel_type_name(samples[i].type));
        assert_true(load(text));
        assert_true(nidsd_intel_has(&intel, samples[i].type));
        assert_false(nidsd_intel_has(&intel, NIDSD_INTEL_EMAIL));
        assert_int_equal(intel.digests, samples[i].type == NIDSD_INTEL_FILE_HASH);
        assert_int_equal(find(samples[i].type, samples[i].fitting), 1);
        assert_int_equal(find(samples[i].type, samples[i].other), 0);
    }
}

static void test_an_address_fits_every_network_that_has_it(void **state)
{
    char text[8192] = HEADER "::1\tIntel::ADDR\n";
    for (int length = 0; length <= NIDSD_INTEL_ADDRESS_BITS; length++)
        snprintf(text + strlen(text), 64, "::1/%d\tIntel::SUBNET\t%d\n", length, length);
    assert_true(load(text));
    assert_int_equal(find(NIDSD_INTEL_ADDR, "::1"), NIDSD_MAX_INTEL_HITS);
    assert_int_equal(hits.items[0]->type, NIDSD_INTEL_ADDR);
    assert_int_equal(find(NIDSD_INTEL_ADDR, "4000::"), 2);
    assert_string_equal(hits.items[0]->source, "1");
}

static void test_each_source_has_its_last_word(void **state)
{
    char text[2048] = "indicator\tindicator_type\tmeta.source\tmeta.desc\n";
    for (int source = 0; source <= NIDSD_MAX_INTEL_SOURCES; source++)
        snprintf(text + strlen(text), 64, "root\tUSER_NAME\t%d\told\n", source);
    snprintf(text + strlen(text), 64, "ROOT\tUSER_NAME\t0\tnew\n");
    assert_true(load(text));
    assert_string_equal(remarks.data, "feed:34: expected at most 32 sources for one indicator\n");
    assert_int_equal(find(NIDSD_INTEL_USER_NAME, "root"), 1);
    assert_string_equal(hits.items[0]->description, "new");
    assert_string_equal(hits.items[0]->next->description, "old");
}

static void test_bad_lines_are_named_and_left_out(void **state)
{
    assert_true(load(HEADER "192.0.2.256\tIntel::ADDR\tfeed\n"
                            "192.0.2.0/33\tIntel::SUBNET\tfeed\n"
                            "a.example Intel::DOMAIN feed\n"
                            "b.example\tIntel::DOMAIN\tfeed\n"
                            "c.example\tIntel::DOMAIN\tfeed\tmore\n"
                            "abc\tIntel::FILE_HASH\tfeed\n"
                            "-\tIntel::URL\tfeed\n"));
    assert_string_equal(remarks.data,
                        "feed:2: expected an IP address\n"
                        "feed:3: expected a network, as in 192.0.2.0/24\n"
                        "feed:4: expected a known indicator_type, and tabs between the fields\n"
                        "feed:6: expected no more fields than #fields names\n"
                        "feed:7: expected an MD5, SHA-1 or SHA-256 in hexadecimal\n"
                        "feed:8: expected a URL\n");
    assert_int_equal(find(NIDSD_INTEL_DOMAIN, "b.example"), 1);
    assert_int_equal(find(NIDSD_INTEL_DOMAIN, "c.example"), 0);

    assert_true(load(HEADER "x\nx\nx\nx\nx\nx\nx\nx\nx\nx\nx\nx\nb.example\tDOMAIN\n"));
    assert_null(strstr(remarks.data, "feed:12:"));
    assert_non_null(strstr(remarks.data, "12 of 13 entries left out"));
}

static void test_a_file_of_another_format_is_refused(void **state)
{
    assert_false(load("#fields indicator indicator_type\na.example Intel::DOMAIN\n"));
    assert_string_equal(err.text, "feed:2: expected #fields, indicator and indicator_type, with "
                                  "tabs between them");
    assert_false(load(HEADER "a.example\n"));
    assert_non_null(strstr(err.text, "the file has no valid entry"));
    assert_true(load(HEADER));
    assert_true(load(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_columns_come_in_any_order),
        cmocka_unit_test(test_a_value_fits_in_any_spelling),
        cmocka_unit_test(test_an_address_fits_every_network_that_has_it),
        cmocka_unit_test(test_each_source_has_its_last_word),
        cmocka_unit_test(test_bad_lines_are_named_and_left_out),
        cmocka_unit_test(test_a_file_of_another_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, forget);
}
