/* Relative contents are retried until every place is ruled out, in few steps. */
#include <stdio.h>

#include "tests/properties/rounds.h"
#include "tests/support/engine_rig.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    RULES = 40,
    LINKS = 4,
    TEXTS = 10,
    TEXT_LENGTH = 120,
};

struct link {
    char text[3];
    bool negated;
    int distance;
    int within; /* 0 for none */
};

static struct engine_rig rig;

static bool chain_holds(const struct link *link, size_t count, const char *text, int cursor)
{
    if (count == 0)
        return true;
    int length = (int)strlen(link->text);
    int start = cursor + link->distance;
    int end =
        link->within && start + link->within < TEXT_LENGTH ? start + link->within : TEXT_LENGTH;
    for (int at = start < 0 ? 0 : start; at + length <= end; at++) {
        if (memcmp(text + at, link->text, length) != 0)
            continue;
        if (link->negated)
            return false;
        if (chain_holds(link + 1, count - 1, text, at + length))
            return true;
    }
    return link->negated && chain_holds(link + 1, count - 1, text, cursor);
}

static char random_letter(uint64_t *random)
{
    return "aaaaaaaaabbbbbcd"[random_below(random, 16)];
}

static void write_chain(uint64_t *random, struct link *chain, unsigned sid, FILE *rules)
{
    fprintf(rules, "alert udp any any -> any any (content:\"a\"; ");
    chain[0] = (struct link){ "a" };
    for (struct link *link = chain + 1; link < chain + LINKS; link++) {
        *link = (struct link){ { (char)('a' + random_below(random, 4)) } };
        if (random_below(random, 2))
            link->text[1] = random_letter(random);
        link->negated = random_below(random, 6) == 0;
        link->distance = (int)random_below(random, 12) - 5;
        link->within = random_below(random, 6) ? 2 + (int)random_below(random, 5) : 0;
        fprintf(rules, "content:%s\"%s\"; distance:%d; ", link->negated ? "!" : "", link->text,
                link->distance);
        if (link->within)
            fprintf(rules, "within:%d; ", link->within);
    }
    fprintf(rules, "sid:%u;)\n", sid);
}

static void run_round(uint64_t seed)
{
    uint64_t random = seed << 32;
    struct link chains[RULES][LINKS];
    char *rules;
    size_t size;
    FILE *file = open_memstream(&rules, &size);
    for (unsigned i = 0; i < RULES; i++)
        write_chain(&random, chains[i], i + 1, file);
    fclose(file);
    engine_rig_open(&rig, rules, "packet-alert-max=100", NULL);
    for (size_t turn = 0; turn < TEXTS; turn++) {
        char text[TEXT_LENGTH];
        for (size_t i = 0; i < TEXT_LENGTH; i++)
            text[i] = random_letter(&random);
        rig.alert_count = 0;
        engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_of(text, TEXT_LENGTH));
        bool alerted[RULES] = { 0 };
        for (size_t i = 0; i < rig.alert_count; i++)
            alerted[rig.sids[i] - 1] = true;
        for (size_t i = 0; i < RULES; i++) {
            if (alerted[i] != chain_holds(chains[i], LINKS, text, 0))
                fail_msg("NIDSD_SEED=%llu: sid %zu", (unsigned long long)seed, i + 1);
        }
    }
    engine_rig_close(&rig);
    free(rules);
}

static void leaps_find_what_trying_every_place_finds(void **state)
{
    struct rounds rounds = rounds_from_environment(10);
    for (uint64_t round = 0; round < rounds.count; round++)
        run_round(rounds.first + round);
}

static const char *alerts_behind(const char *unit, size_t times)
{
    static char text[60000];
    char *end = text;
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, unit);
    stpcpy(end, "abc");
    engine_rig_open(&rig,
                    "alert udp any any -> any any (content:\"a\"; content:\"b\"; within:2; "
                    "content:\"c\"; within:1; sid:1;)",
                    NULL, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text(text));
    return engine_rig_finish(&rig);
}

static void false_starts_do_not_use_up_the_steps(void **state)
{
    static const char *const units[] = { "a", "ab", "aab.", "ac" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(units); i++) {
        assert_string_equal(alerts_behind(units[i], 10000), "1");
        assert_int_equal(engine_rig_counter(&rig, "detect.recursion_limit"), 0);
        engine_rig_close(&rig);
    }
}

static void near_misses_of_every_content_reach_the_limit_and_are_counted(void **state)
{
    assert_string_equal(alerts_behind("a..bc", 1400), "1");
    engine_rig_close(&rig);
    assert_string_equal(alerts_behind("a..bc", 3100), "");
    assert_int_equal(engine_rig_counter(&rig, "detect.recursion_limit"), 1);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaps_find_what_trying_every_place_finds),
        cmocka_unit_test(false_starts_do_not_use_up_the_steps),
        cmocka_unit_test(near_misses_of_every_content_reach_the_limit_and_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
