#include "support/test.h"

#include <stdio.h>

#include "base/settings.h"
#include "daemon/settings/yaml_loader.h"

/* The outcome is "key=value " for each setting, or the error. */
static void check(const char *yaml, const char *expected)
{
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_error outcome = { 0 };
    if (nidsd_yaml_load_text(settings, "t", nidsd_slice_text(yaml), &outcome)) {
        for (size_t i = 0; i < settings->count; i++) {
            size_t used = strlen(outcome.text);
            snprintf(outcome.text + used, sizeof(outcome.text) - used, "%s=%s ",
                     settings->entries[i].key, settings->entries[i].value);
        }
    }
    nidsd_settings_free(settings);
    assert_string_equal(outcome.text, expected);
}

static void keys_are_joined_by_dots(void **state)
{
    check("%YAML 1.1\n---\na:\n  b: 1\n  c.d: 'x y'\n", "a.b=1 a.c.d=x y ");
    check("\xef\xbb\xbf"
          "a: 1\r\nb: 2",
          "a=1 b=2 ");
    check("", "");
    check("# nothing\n---\n", "");
}

static void items_are_keyed_by_position(void **state)
{
    check("l:\n  - a\n  - b: {c: 1}\n  - d:\n", "l.0=a l.1=b l.1.b.c=1 l.2=d ");
}

static void an_empty_value_leaves_the_default(void **state)
{
    check("flow: {memcap: }\na: ~\nb: ''\n", "b= ");
}

static void a_key_that_comes_again_replaces_its_section(void **state)
{
    check("a: [1, 2]\nab: 3\na: [4]\n", "ab=3 a.0=4 ");
}

static void anchors_and_merges(void **state)
{
    check("a: &x {k: 1}\nb: *x\n", "a.k=1 b.k=1 ");
    check("a: &x {k: 1, l: 2}\nb: {k: 3, <<: *x}\n", "a.k=1 a.l=2 b.l=2 b.k=3 ");
    check("a: {<<: [{k: 1}, {k: 2}]}\n", "a.k=1 ");
}

static void variables_need_no_quotes(void **state)
{
    check("vars:\n  p:\n    A: [80, '!81']\n    B: !$A\n", "vars.p.A=[80,!81] vars.p.B=!$A ");
    check("vars: {p: {A: [[80]]}}", "t:1: put this variable's value in quotes");
}

static void errors_name_the_line(void **state)
{
    check("a: 1\nb: *x\n", "t:2: found undefined alias");
    check("a: 1\n# caf\xe9\n\n", "t:2: not UTF-8 text: invalid trailing UTF-8 octet");
    check("\nstats: {interval: often}", "t:2: stats.interval: 'often' is not a number from 0 to "
                                        "4294967295");
    check(
        "z: 0\nk:\xc2\xa0v\nl: 2\n",
        "t:3: could not find expected ':'; line 2 has a no-break space, which YAML takes for text");
    check("just words", "t:1: expected \"key: value\"");
    check("- a", "t:1: expected \"key: value\", not a list");
    check("[a]: 1", "t:1: a key must be a word");
    check("include: other.yaml", "t:1: this text may not include files");
}

static void work_is_bounded(void **state)
{
    static char brackets[1 << 20];
    memset(brackets, '[', sizeof(brackets) - 1);
    check(brackets, "t:1: more than 32 levels of nesting");
    check("a: &x [*x]", "t:1: more than 32 levels of nesting, or something is inside itself");
    check("{a: &a [~,~,~,~,~,~,~,~], b: &b [*a,*a,*a,*a,*a,*a,*a,*a], "
          "c: &c [*b,*b,*b,*b,*b,*b,*b,*b], d: &d [*c,*c,*c,*c,*c,*c,*c,*c], "
          "e: &e [*d,*d,*d,*d,*d,*d,*d,*d]}",
          "t:1: more than 20000 values, lists and mappings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_joined_by_dots),
        cmocka_unit_test(items_are_keyed_by_position),
        cmocka_unit_test(an_empty_value_leaves_the_default),
        cmocka_unit_test(a_key_that_comes_again_replaces_its_section),
        cmocka_unit_test(anchors_and_merges),
        cmocka_unit_test(variables_need_no_quotes),
        cmocka_unit_test(errors_name_the_line),
        cmocka_unit_test(work_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
