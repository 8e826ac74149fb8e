/* The clock that a user of the library lends to scripts. */
#include "tests/datasets/memory_files.h"
#include "tests/support/test.h"

static uint64_t hasty_clock(void)
{
    static uint64_t now;
    return now += 1000000000;
}

/* Whether a rule loads whose script stays well within its instructions. Frees the rule set. */
static bool loads(struct nidsd_ruleset *ruleset)
{
    static const char rule[] = "alert ip any any -> any any (lua:slow.lua; sid:1;)";
    static const char script[] = "local text = ('9'):rep(1000)\n"
                                 "for _ = 1, 10000 do text:reverse() end\n"
                                 "function init() return {} end\n"
                                 "function match() return 1 end\n";
    struct nidsd_error err;
    struct memory_file file = { nidsd_slice_text(script), SIZE_MAX };
    assert_true(nidsd_ruleset_read_data(ruleset, memory_file_read, &file, &err));
    assert_true(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "rules", rule, strlen(rule), &err));
    size_t loaded = nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK);
    nidsd_ruleset_free(ruleset);
    return loaded == 1;
}

static void test_a_lent_clock_stops_a_slow_script(void **state)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    assert_true(loads(nidsd_ruleset_new(settings, NULL, NULL, &err)));

    struct nidsd_ruleset *timed = nidsd_ruleset_new(settings, NULL, NULL, &err);
    nidsd_ruleset_time_scripts(timed, hasty_clock);
    assert_false(loads(timed));
    nidsd_settings_free(settings);
}

static void test_a_successor_keeps_the_clock(void **state)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_ruleset *first = nidsd_ruleset_new(settings, NULL, NULL, &err);
    nidsd_ruleset_time_scripts(first, hasty_clock);
    assert_true(nidsd_ruleset_compile(first, &err));
    assert_false(loads(nidsd_ruleset_new_successor(first, settings, NULL, NULL, &err)));
    nidsd_ruleset_free(first);
    nidsd_settings_free(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_lent_clock_stops_a_slow_script),
        cmocka_unit_test(test_a_successor_keeps_the_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
