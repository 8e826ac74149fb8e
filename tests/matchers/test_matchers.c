/* Every matcher finds what a naive search finds, each hit once, and reads only its buffer. */
#include "tests/support/test.h"

#include <stdlib.h>

#include "base/vector.h"
#include "tests/matchers/matcher_rig.h"
#include "tests/support/random.h"

enum {
    /* The simd matcher works in these units. */
    STEP = 64,
    BLOCK = 2048,
    LONGEST_TEXT = 3 * NIDSD_MAX_PATTERN_LENGTH,
};

/* Few letters make overlaps. The others differ from their neighbours only as cases do. */
static const char two_letters[] = "abAB";
static const char case_lookalikes[] = "aAzZ@`[{\x00 \xc1\xe1\xff\xdf";
static const char prose[] = "etaoinshrdlucmETAOIN /.=01";
#define ALPHABET(array) nidsd_slice_of(array, sizeof(array) - 1)
#define ANY_BYTE nidsd_slice_of(NULL, 0)

struct trial {
    uint64_t seed;
    struct nidsd_slice alphabet;
    NIDSD_VECTOR(struct nidsd_pattern) patterns;
    struct matcher_rig *rig;
    uint8_t text[LONGEST_TEXT];
};

static uint32_t between(struct trial *trial, uint32_t least, uint32_t most)
{
    return least + random_below(&trial->seed, most - least + 1);
}

static void fill(struct trial *trial, uint8_t *bytes, size_t length)
{
    struct nidsd_slice alphabet = trial->alphabet;
    for (size_t i = 0; i < length; i++)
        bytes[i] = alphabet.length ? alphabet.data[between(trial, 0, alphabet.length - 1)]
                                   : between(trial, 0, UINT8_MAX);
}

static void add(struct trial *trial, const void *bytes, size_t length, bool nocase, uint64_t groups)
{
    uint8_t *copy = test_malloc(length);
    struct nidsd_pattern pattern = { memcpy(copy, bytes, length), length,
                                     nocase ? NIDSD_PATTERN_NOCASE : 0, groups };
    assert_true(NIDSD_VECTOR_PUSH(&trial->patterns, &pattern));
}

static void add_random(struct trial *trial, size_t count, uint32_t shortest, uint32_t longest)
{
    uint8_t bytes[NIDSD_MAX_PATTERN_LENGTH];
    for (size_t i = 0; i < count; i++) {
        size_t length = between(trial, shortest, longest);
        fill(trial, bytes, length);
        add(trial, bytes, length, between(trial, 0, 1), 1);
    }
}

static void build(struct trial *trial)
{
    trial->rig = matcher_rig_new(trial->patterns.items, trial->patterns.count);
    assert_non_null(trial->rig);
}

static void check(struct trial *trial, unsigned group, size_t length)
{
    assert_true(matcher_rig_agrees(trial->rig, group, nidsd_slice_of(trial->text, length)));
}

/* Returns the number of hits that were checked. */
static size_t finish(struct trial *trial)
{
    size_t hits = matcher_rig_hits(trial->rig);
    matcher_rig_free(trial->rig);
    for (size_t i = 0; i < trial->patterns.count; i++)
        test_free((void *)trial->patterns.items[i].bytes);
    free(trial->patterns.items);
    return hits;
}

static void plant(struct trial *trial, const struct nidsd_pattern *pattern, size_t at)
{
    for (size_t i = 0; i < pattern->length; i++) {
        uint8_t byte = pattern->bytes[i];
        bool flips = nidsd_pattern_is_nocase(pattern) && nidsd_is_letter(byte);
        trial->text[at + i] = flips && between(trial, 0, 1) ? byte ^ 0x20 : byte;
    }
}

/* Noise with patterns in it, of which some are one bit off; and whole ones at both edges. */
static void write_text(struct trial *trial, size_t length)
{
    fill(trial, trial->text, length);
    size_t inner = length / 24;
    for (size_t i = 0; i < inner + 2; i++) {
        const struct nidsd_pattern *pattern =
            &trial->patterns.items[between(trial, 0, trial->patterns.count - 1)];
        if (pattern->length > length)
            continue;
        size_t last = length - pattern->length;
        size_t at = i < inner ? between(trial, 0, last) : (i - inner) * last;
        plant(trial, pattern, at);
        if (i < inner && i % 3 == 0)
            trial->text[at + between(trial, 0, pattern->length - 1)] ^= i % 2 ? 0x20 : 0x80;
    }
}

static void check_texts(struct trial *trial, unsigned group, size_t longest)
{
    size_t lengths[] = { between(trial, 1, 16), between(trial, 17, 300), longest };
    for (size_t i = 0; i < NIDSD_COUNT_OF(lengths); i++) {
        write_text(trial, lengths[i]);
        check(trial, group, lengths[i]);
    }
}

static void test_no_patterns_find_nothing(void **state)
{
    struct trial trial = { 1, ANY_BYTE };
    build(&trial);
    fill(&trial, trial.text, 300);
    check(&trial, 0, 300);
    check(&trial, NIDSD_MATCHER_GROUPS - 1, 0);
    assert_int_equal(finish(&trial), 0);
}

static void test_overlaps_and_duplicates_each_count(void **state)
{
    struct trial trial = { 2 };
    const char *words[] = { "he", "she", "his", "hers", "he", "e", "ers", "ushers" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(words); i++)
        add(&trial, words[i], strlen(words[i]), false, 1);
    add(&trial, "HE", 2, false, 1);
    add(&trial, "HE", 2, true, 1);
    build(&trial);
    assert_true(matcher_rig_agrees(trial.rig, 0, nidsd_slice_text("ushers")));
    assert_true(matcher_rig_agrees(trial.rig, 0, nidsd_slice_of(NULL, 0)));
    assert_int_equal(finish(&trial), 8);
}

static void test_only_letters_have_a_case(void **state)
{
    for (size_t length = 1; length <= 9; length += length < 4 ? 1 : 5) {
        struct trial trial = { 3 };
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
            uint8_t *word = trial.text + byte * length;
            memset(word, (int)byte, length);
            add(&trial, word, length, false, 1);
            add(&trial, word, length, true, 1);
        }
        build(&trial);
        check(&trial, 0, 256 * length);
        assert_int_equal(finish(&trial), 2 * 256 + 2 * 26);
    }
}

/* From 65 to 160, simd filters text in one way and random bytes in another. */
static void test_few_patterns(void **state)
{
    const struct nidsd_slice alphabets[] = { ALPHABET(two_letters), ALPHABET(case_lookalikes),
                                             ALPHABET(prose), ANY_BYTE };
    for (size_t count = 1; count <= 170; count += count < 66 ? 1 : 7) {
        struct trial trial = { count << 32, alphabets[count % NIDSD_COUNT_OF(alphabets)] };
        uint32_t shortest = between(&trial, 1, 12);
        add_random(&trial, count, shortest, shortest + between(&trial, 0, count % 3 ? 6 : 70));
        build(&trial);
        check_texts(&trial, 0, between(&trial, BLOCK - STEP, BLOCK + 4 * STEP));
        trial.alphabet = trial.alphabet.length ? ANY_BYTE : ALPHABET(prose);
        check_texts(&trial, 0, BLOCK + 1);
        assert_true(finish(&trial) > 0);
    }
}

/* The second set has more states than 16 bits can number. */
static void test_thousands_of_patterns(void **state)
{
    struct trial binary = { 4, ANY_BYTE };
    add_random(&binary, 1500, 2, 12);
    build(&binary);
    check_texts(&binary, 0, BLOCK + 1);
    assert_true(finish(&binary) > 30);

    struct trial words = { 5, ALPHABET(prose) };
    add_random(&words, 4000, 3, 40);
    build(&words);
    check_texts(&words, 0, BLOCK + 1);
    assert_true(finish(&words) > 30);
}

static void test_hundreds_of_short_patterns(void **state)
{
    const struct nidsd_slice alphabets[] = { ALPHABET(prose), ANY_BYTE };
    for (size_t i = 0; i < NIDSD_COUNT_OF(alphabets); i++) {
        struct trial trial = { 6, alphabets[i] };
        add_random(&trial, 30, 1, 1);
        add_random(&trial, 500, 2, 3);
        add_random(&trial, 20, 4, 30);
        build(&trial);
        check_texts(&trial, 0, BLOCK + 100);
        assert_true(finish(&trial) > 100);
    }
}

static void test_the_longest_patterns(void **state)
{
    const size_t longest = NIDSD_MAX_PATTERN_LENGTH;
    for (size_t short_ones = 0; short_ones <= 1; short_ones++) {
        struct trial trial = { 7, ALPHABET(prose) };
        fill(&trial, trial.text, longest);
        add(&trial, trial.text, longest, false, 1);
        add(&trial, trial.text, longest, true, 1);
        add(&trial, trial.text + 1, longest - 1, true, 1);
        add_random(&trial, short_ones, 1, 1);
        build(&trial);
        check(&trial, 0, longest - 1);
        check(&trial, 0, longest);
        plant(&trial, &trial.patterns.items[0], longest + 5);
        check(&trial, 0, 2 * longest + 5);
        trial.text[0] ^= 1;
        trial.text[longest + longest / 2] ^= 1;
        check(&trial, 0, 2 * longest + 5);
        assert_true(finish(&trial) >= 3 + 6 + 1);
    }
}

static void test_a_long_buffer_dense_with_hits(void **state)
{
    struct trial trial = { 15, ALPHABET(two_letters) };
    add_random(&trial, 2, 1, 1);
    add_random(&trial, 4, 4, 40);
    build(&trial);
    check_texts(&trial, 0, NIDSD_MAX_PATTERN_LENGTH + 100);
    assert_true(finish(&trial) > BLOCK);
}

static void test_a_scan_finds_only_its_groups_patterns(void **state)
{
    const unsigned groups[] = { 0, 1, 4, 31, 32, NIDSD_MATCHER_GROUPS - 1 };
    struct trial trial = { 8, ALPHABET(prose) };
    add_random(&trial, 120, 1, 14);
    for (size_t i = 0; i < trial.patterns.count; i++) {
        uint64_t *bits = &trial.patterns.items[i].groups;
        *bits = 0;
        /* Patterns of no group, one and several; the last group shares none. */
        for (size_t k = 0; k < i % 4; k++)
            *bits |= 1ULL << groups[between(&trial, 0, NIDSD_COUNT_OF(groups) - 2)];
        if (i % 8 == 0)
            *bits = 1ULL << (NIDSD_MATCHER_GROUPS - 1);
    }
    add(&trial, "at", 2, false, 1 << 0 | 1 << 5);
    build(&trial);
    for (unsigned group = 0; group < NIDSD_MATCHER_GROUPS; group++)
        check_texts(&trial, group, 400);
    assert_true(finish(&trial) > 100);
}

static void test_long_runs_of_one_byte(void **state)
{
    const uint8_t bytes[] = { 0, 'A', 0xa7 };
    const size_t lengths[] = { 1, 2, 3, 4, 7, 8, 9, 33 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(bytes); i++) {
        struct trial trial = { 9 };
        /* The first group has runs, and the second only what nearly is one. */
        for (size_t k = 0; k < NIDSD_COUNT_OF(lengths); k++) {
            uint8_t word[2 * STEP];
            memset(word, bytes[i], sizeof(word));
            add(&trial, word, lengths[k], k % 2, 1);
            word[lengths[k]] = 'x';
            add(&trial, word, lengths[k] + 1, k % 2, 2);
            add(&trial, word + lengths[k], lengths[k] + 1, k % 2, 2);
        }
        build(&trial);
        size_t length = BLOCK + 3 * STEP + i;
        memset(trial.text, bytes[i], length);
        check(&trial, 0, length);
        check(&trial, 1, length);
        for (size_t at = STEP - 1 + i; at < length; at += 5 * STEP - 1)
            trial.text[at] = at % 2 ? 'x' : bytes[i] ^ 0x20;
        trial.text[BLOCK] = 'x';
        check(&trial, 0, length);
        check(&trial, 1, length);
        assert_true(finish(&trial) > 8 * BLOCK);
    }
}

static void test_patterns_that_end_in_a_long_run(void **state)
{
    struct trial trial = { 14, ALPHABET(prose) };
    uint8_t word[120] = "head";
    for (size_t i = 4; i < sizeof(word); i++)
        word[i] = i < 70 || i % 2 ? 'x' : 'X';
    for (size_t length = 34; length <= sizeof(word); length += length < 40 ? 1 : 20) {
        add(&trial, word, length, false, 1);
        add(&trial, word, length, true, 1);
        add(&trial, word + 4, length - 4, length % 2, 1);
    }
    build(&trial);
    for (size_t length = 30; length <= sizeof(word); length++)
        assert_true(matcher_rig_agrees(trial.rig, 0, nidsd_slice_of(word, length)));
    check_texts(&trial, 0, 1000);
    assert_true(finish(&trial) > 1000);
}

/* The filters take these patterns for a run, which holds only those that come in later rounds. */
static void test_short_patterns_at_the_ends_of_runs(void **state)
{
    for (size_t live_length = 0; live_length <= 3; live_length++) {
        struct trial trial = { live_length + 1, ANY_BYTE };
        for (unsigned byte = 1; byte <= UINT8_MAX; byte++) {
            add(&trial, (uint8_t[]){ 0, 0, byte }, 3, false, 1);
            add(&trial, (uint8_t[]){ byte, 0, 0 }, 2 + byte % 2, false, 1);
        }
        if (live_length)
            add(&trial, trial.text, live_length, false, 1);
        for (size_t at = 0; at < 5000; at += 67)
            trial.text[at] = between(&trial, 1, UINT8_MAX);
        build(&trial);
        check(&trial, 0, 5000);
        assert_true(finish(&trial) > (live_length ? 4000 : 140));
    }
}

/* Steps that lie wholly in a run are skipped, which must not cost a hit that touches one. */
static void test_a_pattern_at_each_place_between_runs(void **state)
{
    for (size_t length = 2; length <= 12; length++) {
        struct trial trial = { length, ALPHABET(prose) };
        uint8_t word[12] = { 0 };
        word[length - 1] = 'x';
        add(&trial, word, length, false, 1);
        uint8_t reversed[12] = { 'x' };
        add(&trial, reversed, length, false, 1);
        for (size_t i = 0; length % 2 && i < 100; i++) {
            fill(&trial, word, sizeof(word));
            add(&trial, word, sizeof(word), false, 1);
        }
        build(&trial);
        for (size_t at = STEP; at <= 3 * STEP; at++) {
            memset(trial.text, 0, 5 * STEP);
            trial.text[at] = 'x';
            check(&trial, 0, 5 * STEP);
        }
        assert_true(finish(&trial) >= 4 * STEP);
    }
}

static void test_repeats_of_a_short_word(void **state)
{
    for (size_t period = 2; period <= 5; period++) {
        struct trial trial = { period << 32, ALPHABET(two_letters) };
        fill(&trial, trial.text, period);
        for (size_t i = period; i < 600; i++)
            trial.text[i] = trial.text[i - period];
        for (size_t i = 0; i < 12; i++)
            add(&trial, trial.text + i, between(&trial, 2, 40), i % 2, 1);
        for (size_t i = 0; i < 6; i++)
            fill(&trial, trial.text + between(&trial, 0, 599), 1);
        build(&trial);
        check(&trial, 0, 600);
        assert_true(finish(&trial) > 500);
    }
}

/* Pieces of one stem, each with a change or two, so that many have the same anchor. */
static void test_patterns_that_differ_in_little(void **state)
{
    static const uint32_t stem_lengths[] = { 3, 6, 14, 40, 300 };
    for (size_t round = 0; round < 2 * NIDSD_COUNT_OF(stem_lengths); round++) {
        struct trial trial = { round + 1, round % 2 ? ALPHABET(two_letters) : ALPHABET(prose) };
        uint32_t length = stem_lengths[round / 2];
        uint8_t stem[300];
        fill(&trial, stem, length);
        for (size_t i = 0; i < 150; i++) {
            uint8_t bytes[sizeof(stem)];
            memcpy(bytes, stem, length);
            fill(&trial, bytes + between(&trial, 0, length / 8), 1);
            fill(&trial, bytes + length - 1 - between(&trial, 0, length / 8), 1);
            uint32_t start = between(&trial, 0, length / 8);
            uint32_t end = length - between(&trial, 0, length / 8);
            add(&trial, bytes + start, end - start, i % 3 == 0, 1);
        }
        build(&trial);
        check_texts(&trial, 0, 3000);
        for (size_t i = 0; i < trial.patterns.count; i++) {
            plant(&trial, &trial.patterns.items[i], 0);
            check(&trial, 0, trial.patterns.items[i].length);
        }
        assert_true(finish(&trial) >= 150);
    }
}

static const uint32_t telling_lengths[] = { 1, 2, 3, 4, 5, 7, 8, 9, 10, 16, 17, 32, 70 };

static void add_one_of_each_length(struct trial *trial)
{
    for (size_t i = 0; i < NIDSD_COUNT_OF(telling_lengths); i++)
        add_random(trial, 1, telling_lengths[i], telling_lengths[i]);
}

static void test_hits_across_steps_and_blocks(void **state)
{
    const size_t borders[] = { 2 * STEP, BLOCK, 2 * BLOCK };
    const size_t length = 2 * BLOCK + 2 * STEP;
    struct trial trial = { 10, ANY_BYTE };
    add_one_of_each_length(&trial);
    build(&trial);
    size_t planted = 0;
    for (size_t i = 0; i < trial.patterns.count; i++) {
        const struct nidsd_pattern *pattern = &trial.patterns.items[i];
        fill(&trial, trial.text, length);
        for (size_t before = 0; before <= pattern->length; before++) {
            for (size_t k = 0; k < NIDSD_COUNT_OF(borders); k++, planted++)
                plant(&trial, pattern, borders[k] - before);
            check(&trial, 0, length);
        }
    }
    assert_true(finish(&trial) >= planted);
}

static void check_edges(struct trial *trial, size_t length)
{
    for (size_t i = 0; i < trial->patterns.count; i++) {
        const struct nidsd_pattern *pattern = &trial->patterns.items[i];
        fill(trial, trial->text, length);
        plant(trial, pattern, 0); /* cut short, if it is longer than the buffer */
        if (pattern->length <= length)
            plant(trial, pattern, length - pattern->length);
        check(trial, 0, length);
    }
}

static void test_hits_at_the_edges_of_buffers_of_every_length(void **state)
{
    struct trial trial = { 11, ANY_BYTE };
    add_one_of_each_length(&trial);
    build(&trial);
    for (size_t length = 0; length <= 2 * STEP + 10; length++)
        check_edges(&trial, length);
    for (size_t length = BLOCK - 1; length <= BLOCK + 9; length++)
        check_edges(&trial, length);
    assert_true(finish(&trial) > 2 * STEP * NIDSD_COUNT_OF(telling_lengths));
}

/* A matcher may cut a buffer anywhere, to work on the parts side by side. */
static void test_the_longest_pattern_at_every_place(void **state)
{
    const size_t length = 203;
    struct trial trial = { 12, ANY_BYTE };
    add_random(&trial, 1, 20, 20);
    build(&trial);
    for (size_t at = 0; at + 20 <= length; at++) {
        fill(&trial, trial.text, length);
        plant(&trial, &trial.patterns.items[0], at);
        check(&trial, 0, length);
    }
    assert_int_equal(finish(&trial), length - 19);
}

/* A matcher that pads its copy of the buffer must not take the padding for data. */
static void test_no_hit_reaches_beyond_the_buffer(void **state)
{
    struct trial trial = { 13 };
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        const uint8_t word[] = { byte, '1', '2', '3', '4', '5', '6', '7', '8', '9', byte };
        for (size_t length = 2; length < sizeof(word); length += 4) {
            add(&trial, word, length, false, 1);
            add(&trial, word + sizeof(word) - length, length, false, 1);
        }
    }
    build(&trial);
    assert_true(matcher_rig_agrees(trial.rig, 0, nidsd_slice_text("123456789")));
    assert_int_equal(finish(&trial), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_patterns_find_nothing),
        cmocka_unit_test(test_overlaps_and_duplicates_each_count),
        cmocka_unit_test(test_only_letters_have_a_case),
        cmocka_unit_test(test_few_patterns),
        cmocka_unit_test(test_thousands_of_patterns),
        cmocka_unit_test(test_hundreds_of_short_patterns),
        cmocka_unit_test(test_the_longest_patterns),
        cmocka_unit_test(test_a_long_buffer_dense_with_hits),
        cmocka_unit_test(test_a_scan_finds_only_its_groups_patterns),
        cmocka_unit_test(test_long_runs_of_one_byte),
        cmocka_unit_test(test_patterns_that_end_in_a_long_run),
        cmocka_unit_test(test_short_patterns_at_the_ends_of_runs),
        cmocka_unit_test(test_a_pattern_at_each_place_between_runs),
        cmocka_unit_test(test_repeats_of_a_short_word),
        cmocka_unit_test(test_patterns_that_differ_in_little),
        cmocka_unit_test(test_hits_across_steps_and_blocks),
        cmocka_unit_test(test_hits_at_the_edges_of_buffers_of_every_length),
        cmocka_unit_test(test_the_longest_pattern_at_every_place),
        cmocka_unit_test(test_no_hit_reaches_beyond_the_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
