/* The matchers' names, their memory, and what they refuse. */
#include "tests/support/test.h"

#include <stdlib.h>

#include "matchers/matcher.h"
#include "tests/support/random.h"

static const struct nidsd_pattern word = { (const uint8_t *)"word", 4, 0, UINT64_MAX };

static void assert_refused(const char *name, const struct nidsd_pattern *patterns, size_t count,
                           enum nidsd_error_code code, const char *reason)
{
    struct nidsd_error err;
    assert_null(nidsd_matcher_new(name, patterns, count, &err));
    assert_int_equal(err.code, code);
    assert_non_null(strstr(err.text, reason));
}

static void test_an_unknown_name_is_refused_with_the_known_ones(void **state)
{
    struct nidsd_error err;
    assert_null(nidsd_matcher_new("fast", &word, 1, &err));
    assert_int_equal(err.code, NIDSD_ERR_INVALID);
    for (size_t i = 0; nidsd_matchers[i]; i++) {
        struct nidsd_slice name = nidsd_matcher_name(nidsd_matchers[i]);
        assert_non_null(memmem(err.text, strlen(err.text), name.data, name.length));
    }
    assert_refused("", &word, 1, NIDSD_ERR_INVALID, "is not a matcher");
    assert_refused("hyperscan|hs", &word, 1, NIDSD_ERR_INVALID, "is not a matcher");
}

static void test_bad_patterns_are_refused(void **state)
{
    struct nidsd_pattern patterns[] = { word, word };
    patterns[1].length = 0;
    assert_refused("auto", patterns, 2, NIDSD_ERR_INVALID, "pattern 1 must have");
    patterns[1].length = NIDSD_MAX_PATTERN_LENGTH + 1;
    assert_refused("auto", patterns, 2, NIDSD_ERR_INVALID, "pattern 1 must have");
    patterns[1] = word;
    patterns[1].flags = NIDSD_PATTERN_NOCASE << 1;
    assert_refused("auto", patterns, 2, NIDSD_ERR_UNSUPPORTED, "unknown flag");
}

static void test_too_much_is_refused(void **state)
{
    static const uint8_t zeros[NIDSD_MAX_PATTERN_LENGTH];
    size_t count = NIDSD_MAX_PATTERN_BYTES / sizeof(zeros) + 1;
    struct nidsd_pattern *patterns = test_calloc(count, sizeof(*patterns));
    for (size_t i = 0; i < count; i++)
        patterns[i] = (struct nidsd_pattern){ zeros, sizeof(zeros), 0, 1 };
    assert_refused("auto", patterns, count, NIDSD_ERR_INVALID, "bytes in all");
    assert_refused("auto", patterns, NIDSD_MAX_PATTERNS + 1, NIDSD_ERR_INVALID, " patterns");
    test_free(patterns);
}

static void count_hit(void *user, uint32_t pattern, size_t end)
{
    ++*(size_t *)user;
}

static void test_a_group_beyond_the_last_is_empty(void **state)
{
    struct nidsd_error err;
    struct nidsd_matcher *matcher = nidsd_matcher_new("auto", &word, 1, &err);
    assert_non_null(matcher);
    struct nidsd_scanner *scanner = nidsd_scanner_new(matcher, &err);
    assert_non_null(scanner);
    size_t hits = 0;
    nidsd_scanner_scan(scanner, NIDSD_MATCHER_GROUPS, "a word", 6, count_hit, &hits);
    assert_int_equal(hits, 0);
    nidsd_scanner_scan(scanner, NIDSD_MATCHER_GROUPS - 1, "a word", 6, count_hit, &hits);
    assert_int_equal(hits, 1);
    nidsd_scanner_free(scanner);
    nidsd_matcher_free(matcher);
    nidsd_scanner_free(NULL);
    nidsd_matcher_free(NULL);
}

static void test_suricatas_names_choose_a_matcher(void **state)
{
    const char *pairs[][2] = {
        { "ac", "ac-full" }, { "ac-ks", "ac-full" }, { "ac-bs", "ac-bnfa" }, { "hs", "hyperscan" }
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(pairs); i++) {
        struct nidsd_error err;
        const struct nidsd_matcher_ops *ops = nidsd_matcher_find(pairs[i][0], &err);
        assert_non_null(ops);
        assert_true(nidsd_slice_is(nidsd_matcher_name(ops), pairs[i][1]));
    }
}

/* One block, with the bytes after the patterns. End it with test_free(). */
static struct nidsd_pattern *random_patterns(size_t count, size_t length, uint64_t groups)
{
    struct nidsd_pattern *patterns = test_calloc(count, sizeof(*patterns) + length);
    uint8_t *bytes = (uint8_t *)(patterns + count);
    uint64_t seed = 1;
    for (size_t i = 0; i < count * length; i++)
        bytes[i] = random_below(&seed, 256);
    for (size_t i = 0; i < count; i++)
        patterns[i] = (struct nidsd_pattern){ bytes + i * length, length, 0, groups };
    return patterns;
}

static size_t memory_of(const char *name, const struct nidsd_pattern *patterns, size_t count)
{
    struct nidsd_error err;
    struct nidsd_matcher *matcher = nidsd_matcher_new(name, patterns, count, &err);
    assert_non_null(matcher);
    size_t memory = nidsd_matcher_memory(matcher);
    nidsd_matcher_free(matcher);
    return memory;
}

static void test_a_huge_table_is_refused_for_a_matcher_that_fits(void **state)
{
    const size_t count = 160;
    struct nidsd_pattern *patterns = random_patterns(count, NIDSD_MAX_PATTERN_LENGTH, 1);
    assert_refused("ac-full", patterns, count, NIDSD_ERR_UNSUPPORTED, "use ac-bnfa");
    assert_refused("ac-q", patterns, count, NIDSD_ERR_UNSUPPORTED, "use ac-bnfa");
    assert_refused("ac-split", patterns, count, NIDSD_ERR_UNSUPPORTED, "use ac-bnfa");
    size_t bytes = count * NIDSD_MAX_PATTERN_LENGTH;
    assert_in_range(memory_of("ac-bnfa", patterns, count), bytes, 12 * bytes);
    test_free(patterns);
}

static void test_simd_refuses_patterns_that_it_would_multiply_too_far(void **state)
{
    const size_t count = 2000;
    struct nidsd_pattern *patterns = random_patterns(count, 1, UINT64_MAX);
    assert_refused("simd", patterns, count, NIDSD_ERR_UNSUPPORTED, "use ac-bnfa");
    assert_in_range(memory_of("ac-bnfa", patterns, count), count, 64 * count);
    test_free(patterns);
}

static void test_ac_split_keeps_shared_patterns_once(void **state)
{
    struct nidsd_pattern *patterns = random_patterns(100, 12, 0xf);
    size_t split = memory_of("ac-split", patterns, 100);
    assert_in_range(memory_of("ac-full", patterns, 100), 3 * split, 4 * split);
    assert_in_range(memory_of("ac-bnfa", patterns, 100), 100 * 12, split / 10);
    test_free(patterns);
}

static bool auto_picks_hyperscan(size_t count, uint32_t length, bool in_one_group)
{
    struct nidsd_pattern *patterns = calloc(count, sizeof(*patterns));
    uint8_t *bytes = malloc(count * length);
    uint64_t seed = 1;
    for (size_t i = 0; i < count * length; i++)
        bytes[i] = random_below(&seed, 256);
    for (size_t i = 0; i < count; i++)
        patterns[i] = (struct nidsd_pattern){ bytes + i * length, length, 0,
                                              1ULL << (in_one_group ? 0 : i % 8) };
    struct nidsd_error err;
    struct nidsd_matcher *matcher = nidsd_matcher_new("auto", patterns, count, &err);
    assert_non_null(matcher);
    bool is_hyperscan = matcher->ops == nidsd_matcher_find("hyperscan", &err);
    nidsd_matcher_free(matcher);
    free(patterns);
    free(bytes);
    return is_hyperscan;
}

static void test_auto_goes_by_the_fullest_group(void **state)
{
    struct nidsd_error err;
    if (!nidsd_matcher_find("simd-avx2", &err) || !nidsd_matcher_find("hyperscan", &err))
        skip();
    assert_true(auto_picks_hyperscan(1, 8, true));
    assert_false(auto_picks_hyperscan(400, 8, true));
    assert_true(auto_picks_hyperscan(400, 3, true));
    assert_false(auto_picks_hyperscan(400, 3, false));
    assert_false(auto_picks_hyperscan(21000, 8, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_an_unknown_name_is_refused_with_the_known_ones),
        cmocka_unit_test(test_bad_patterns_are_refused),
        cmocka_unit_test(test_too_much_is_refused),
        cmocka_unit_test(test_a_group_beyond_the_last_is_empty),
        cmocka_unit_test(test_suricatas_names_choose_a_matcher),
        cmocka_unit_test(test_a_huge_table_is_refused_for_a_matcher_that_fits),
        cmocka_unit_test(test_simd_refuses_patterns_that_it_would_multiply_too_far),
        cmocka_unit_test(test_auto_goes_by_the_fullest_group),
        cmocka_unit_test(test_ac_split_keeps_shared_patterns_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
