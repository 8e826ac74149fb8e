#include "support/test.h"

#include "output/eve/eve.h"

static void check(const char *value, const char *first, const char *last)
{
    assert_true(nidsd_slice_is(nidsd_xff_address(nidsd_slice_text(value), true), first));
    assert_true(nidsd_slice_is(nidsd_xff_address(nidsd_slice_text(value), false), last));
}

static void the_first_or_the_last(void **state)
{
    check(" 1.1.1.1", "1.1.1.1", "1.1.1.1");
    check("1.1.1.1, 2.2.2.2,2001:db8::3", "1.1.1.1", "2001:db8::3");
}

static void ports_and_brackets_are_dropped(void **state)
{
    check("1.1.1.1:8080, [2001:db8::3]:443", "1.1.1.1", "2001:db8::3");
    check("[::1]", "::1", "::1");
}

static void only_an_address_is_taken(void **state)
{
    check("", "", "");
    check("unknown, 2.2.2.2", "", "2.2.2.2");
    check("1.1.1.1\", [", "", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_or_the_last),
        cmocka_unit_test(ports_and_brackets_are_dropped),
        cmocka_unit_test(only_an_address_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
