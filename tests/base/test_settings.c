/* The settings store. */
#include "tests/support/test.h"

#include "base/settings.h"

static void test_every_default_is_valid(void **state)
{
    for (size_t i = 0; i < NIDSD_SETTING_COUNT; i++) {
        const struct nidsd_setting_info *info = &nidsd_setting_info[i];
        struct nidsd_error err;
        uint64_t number;
        bool has_default = *info->fallback || !strchr(info->key, '*');
        if (has_default && !nidsd_setting_parse(info, info->fallback, &number, &err))
            fail_msg("%s: %s", info->key, err.text);
    }
}

static void test_values_are_read_by_type(void **state)
{
    static const struct {
        enum nidsd_setting_type type;
        const char *text;
        int64_t number; /* -1 if it is refused */
    } cases[] = {
        { NIDSD_SETTING_TYPE_BOOL, "True", 1 },
        { NIDSD_SETTING_TYPE_BOOL, " off ", 0 },
        { NIDSD_SETTING_TYPE_BOOL, "auto", -1 },
        { NIDSD_SETTING_TYPE_CHOICE, "auto", NIDSD_AUTO },
        { NIDSD_SETTING_TYPE_CHOICE, "on", NIDSD_YES },
        { NIDSD_SETTING_TYPE_NUMBER, "4294967295", UINT32_MAX },
        { NIDSD_SETTING_TYPE_NUMBER, "4294967296", -1 },
        { NIDSD_SETTING_TYPE_SIZE, "2 KiB", 2048 },
        { NIDSD_SETTING_TYPE_SIZE, "", -1 },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_setting_info info = { "key", cases[i].type, "", "no|yes|auto" };
        struct nidsd_error err;
        uint64_t number;
        bool ok = nidsd_setting_parse(&info, cases[i].text, &number, &err);
        assert_int_equal(ok ? (int64_t)number : -1, cases[i].number);
    }
}

static void test_a_star_stands_for_some_text(void **state)
{
    static const struct nidsd_setting_info table[] = { { "a.*.b" } };
    assert_non_null(nidsd_setting_find(table, 1, "a.x.y.b"));
    assert_null(nidsd_setting_find(table, 1, "a..b"));
    assert_null(nidsd_setting_find(table, 1, "a.b"));
}

static void test_the_last_good_value_stands(void **state)
{
    const char *key = nidsd_setting_info[NIDSD_SETTING_RECURSION_LIMIT].key;
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    assert_false(nidsd_setting_given(settings, NIDSD_SETTING_RECURSION_LIMIT));
    assert_true(nidsd_settings_set(settings, key, "5", &err));
    assert_true(nidsd_settings_set(settings, key, "6", &err));
    assert_true(nidsd_settings_set(settings, "unknown.key", "kept", &err));
    assert_false(nidsd_settings_set(settings, key, "many", &err));
    assert_non_null(strstr(err.text, key));

    struct nidsd_settings *copy = nidsd_settings_copy(settings);
    nidsd_settings_free(settings);
    assert_int_equal(nidsd_setting(copy, NIDSD_SETTING_RECURSION_LIMIT), 6);
    assert_string_equal(nidsd_setting_text(copy, NIDSD_SETTING_RECURSION_LIMIT), "6");
    assert_string_equal(nidsd_settings_lookup(copy, "unknown.key"), "kept");
    nidsd_settings_free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_default_is_valid),
        cmocka_unit_test(test_values_are_read_by_type),
        cmocka_unit_test(test_a_star_stands_for_some_text),
        cmocka_unit_test(test_the_last_good_value_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
