/* The engine raises and blocks just what a plain evaluation of every rule does. */
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tests/properties/plain/world.h"
#include "tests/properties/rounds.h"

enum {
    USUAL_ROUNDS = 26,
    RULES = 300,
    CONVERSATIONS = 14,
};

/* What the rounds have covered between them. */
struct coverage {
    uint64_t rules;
    uint64_t loaded[NIDSD_PHASE_TX + 1];
    uint64_t fired[NIDSD_PHASE_TX + 1];
    uint64_t drops;
    uint64_t full_hit_lists;
};

struct round {
    struct twins twins;
    struct coverage *coverage;
};

/* They take turns. */
static const char *matcher_for(uint64_t seed)
{
    size_t count = 1;
    while (nidsd_matchers[count])
        count++;
    const struct nidsd_matcher_ops *ops = nidsd_matchers[seed % count];
    return !ops->is_available || ops->is_available() ? ops->names : "auto";
}

static void write_setting(struct world *world, FILE *out, const char *key, const char *choices)
{
    fprintf(out, "%s=", key);
    world_write_choice(world, out, choices);
    fputc('\n', out);
}

/* Small chunks and windows, so that short conversations cross many. */
static char *random_settings(struct world *world, uint64_t seed, enum nidsd_dialect dialect)
{
    static const char *const dialects[] = { "suricata", "snort2", "snort3" };
    static const char *const body_sizes[] = {
        "libhtp.default-config.request-body-minimal-inspect-size",
        "libhtp.default-config.response-body-minimal-inspect-size",
        "libhtp.default-config.request-body-inspect-window",
        "libhtp.default-config.response-body-inspect-window",
    };
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    const char *matcher = matcher_for(seed);
    fprintf(out, "mpm-algo=%.*s\n", (int)strcspn(matcher, "|"), matcher);
    fprintf(out, "rule-dialect=%s\n", dialects[dialect]);
    fprintf(out, "inline.enabled=%s\n", seed % 2 ? "yes" : "no");
    fputs("stream.checksum-validation=no\n", out);
    write_setting(world, out, "packet-alert-max", "1000|1000|1000|15");
    write_setting(world, out, "stream.reassembly.toserver-chunk-size", "40|200|2560");
    write_setting(world, out, "stream.reassembly.toclient-chunk-size", "40|200|2560");
    write_setting(world, out, "stream.reassembly.look-back", "0|24|300|2048");
    write_setting(world, out, "stream.reassembly.depth", "1mb|1mb|1mb|1500");
    for (size_t i = 0; i < NIDSD_COUNT_OF(body_sizes); i++) {
        char key[128];
        snprintf(key, sizeof(key), "app-layer.protocols.http.%s", body_sizes[i]);
        write_setting(world, out, key, "64|200|4096");
    }
    write_setting(world, out, "app-layer.protocols.smtp.inspected-tracker.content-inspect-min-size",
                  "64|4096");
    write_setting(world, out, "app-layer.protocols.smtp.inspected-tracker.content-inspect-window",
                  "64|4096");
    fclose(out);
    return text;
}

/* A scan falls behind its stream when it cannot keep all its hits. */
static void count_full_hit_list(void *user, struct nidsd_stream *stream)
{
    struct coverage *coverage = user;
    coverage->full_hit_lists += stream->hits.length / sizeof(struct nidsd_hit) >= 32;
}

static void take_frame(void *user, struct nidsd_frame frame)
{
    struct round *round = user;
    if (round->twins.differences)
        return;
    twins_inspect(&round->twins, frame);
    twin_visit_streams(&round->twins.optimised, count_full_hit_list, round->coverage);
}

static void note_coverage(const struct twins *twins, struct coverage *coverage)
{
    const struct nidsd_rules *rules = &twins->plain.ruleset->rules;
    for (size_t i = 0; i < nidsd_rules_count(rules); i++) {
        coverage->loaded[nidsd_rules_at(rules, i)->phase]++;
        coverage->fired[nidsd_rules_at(rules, i)->phase] += twins->fired[i];
    }
    coverage->rules += RULES;
    coverage->drops += twins->drops;
}

static bool run_round(uint64_t seed, struct coverage *coverage)
{
    struct world world;
    world_init(&world, seed);
    enum nidsd_dialect dialect = world_below(&world, 5);
    dialect = dialect < NIDSD_DIALECT_COUNT ? dialect : NIDSD_DIALECT_SURICATA;
    char *settings = random_settings(&world, seed, dialect);
    char *rules = random_rules(&world, dialect, RULES);
    struct round round = { .coverage = coverage };
    twins_open(&round.twins, rules, settings);
    for (unsigned number = 0; number < CONVERSATIONS; number++)
        random_conversation(&world, number, take_frame, &round);
    if (!round.twins.differences)
        twins_flush(&round.twins);
    bool agree = round.twins.differences == 0;
    if (!agree)
        fprintf(stderr, "with NIDSD_SEED=%" PRIu64 " NIDSD_ROUNDS=1, and the settings\n%s\n", seed,
                settings);
    note_coverage(&round.twins, coverage);
    twins_close(&round.twins);
    free(settings);
    free(rules);
    return agree;
}

static void test_the_engine_agrees_with_plain_evaluation(void **state)
{
    struct rounds rounds = rounds_from_environment(USUAL_ROUNDS);
    struct coverage coverage = { 0 };
    uint64_t failures = 0;
    for (uint64_t seed = rounds.first; seed < rounds.first + rounds.count; seed++)
        failures += !run_round(seed, &coverage);
    assert_int_equal(failures, 0);
    if (rounds.count < USUAL_ROUNDS)
        return;
    uint64_t loaded = 0;
    for (size_t phase = 0; phase <= NIDSD_PHASE_TX; phase++) {
        uint64_t count = coverage.loaded[phase];
        assert_in_range(coverage.fired[phase], 1 + count / 10, count * 9 / 10);
        loaded += count;
    }
    assert_in_range(loaded, coverage.rules * 4 / 5, coverage.rules);
    assert_in_range(coverage.drops, rounds.count, UINT64_MAX);
    assert_in_range(coverage.full_hit_lists, rounds.count, UINT64_MAX);
}

/* Few rounds have a rule whose only literal is in a chunk that came before its transaction. */
static void test_a_literal_in_the_history_of_a_transaction(void **state)
{
    struct coverage coverage = { 0 };
    assert_true(run_round(2286, &coverage));
}

/* Or a message that starts in the chunk in which a long one ends, and must not be given its bytes.
 */
static void test_a_literal_early_in_the_message_before(void **state)
{
    struct coverage coverage = { 0 };
    assert_true(run_round(5413, &coverage));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_engine_agrees_with_plain_evaluation),
        cmocka_unit_test(test_a_literal_in_the_history_of_a_transaction),
        cmocka_unit_test(test_a_literal_early_in_the_message_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
