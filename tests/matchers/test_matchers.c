#include "tests/support/test.h"

#include "matchers/matcher.h"
#include "tests/support/random.h"

enum {
    PATTERNS = 60,
    LONGEST = 40,
    TEXT = 300
};

static void count_hit(void *user, uint32_t pattern, size_t end)
{
    ((uint8_t(*)[TEXT + 1]) user)[pattern][end]++;
}

static void fill(uint64_t *seed, uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        bytes[i] = "aaAb\0\xff"[random_below(seed, 6)];
}

static bool ends_at(const struct nidsd_pattern *pattern, const uint8_t *text, size_t end)
{
    if (end < pattern->bytes.length)
        return false;
    struct nidsd_slice there =
        nidsd_slice_of(text + end - pattern->bytes.length, pattern->bytes.length);
    return pattern->nocase ? nidsd_slice_equal_nocase(there, pattern->bytes)
                           : nidsd_slice_equal(there, pattern->bytes);
}

static void test_finds_what_a_naive_search_finds(void **state)
{
    struct nidsd_error err;
    const struct nidsd_matcher_ops *ops = nidsd_matcher_find("hs", &err);
    uint64_t seed = 1;
    uint8_t text[TEXT];
    fill(&seed, text, TEXT);
    struct nidsd_pattern patterns[PATTERNS];
    for (size_t i = 0; i < PATTERNS; i++) {
        size_t length = 1 + random_below(&seed, i % 2 ? 4 : LONGEST);
        size_t start = i < 4 ? i / 2 * (TEXT - length) : random_below(&seed, TEXT - length);
        patterns[i] = (struct nidsd_pattern){ nidsd_slice_of(text + start, length), i % 3 == 0,
                                              1 + random_below(&seed, 3) };
    }
    struct nidsd_matcher *matcher = ops->build(patterns, PATTERNS, &err);
    void *scratch = NULL;
    assert_true(matcher && ops->fit_scratch(matcher, &scratch));
    for (unsigned group = 0; group < 3; group++) {
        uint8_t hits[PATTERNS][TEXT + 1] = { 0 };
        ops->scan(matcher, scratch, group, nidsd_slice_of(text, TEXT), count_hit, hits);
        for (size_t i = 0; i < PATTERNS; i++) {
            for (size_t end = 0; end <= TEXT; end++)
                assert_int_equal(hits[i][end], (patterns[i].groups >> group & 1) &&
                                                   ends_at(&patterns[i], text, end));
        }
    }
    ops->free_scratch(scratch);
    ops->free(matcher);
}

static void test_an_unknown_name_is_refused(void **state)
{
    struct nidsd_error err;
    assert_null(nidsd_matcher_find("fast", &err));
    assert_non_null(strstr(err.text, "hyperscan"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_finds_what_a_naive_search_finds),
        cmocka_unit_test(test_an_unknown_name_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
