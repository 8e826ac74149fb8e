#include "support/test.h"

#include <stdlib.h>
#include <time.h>

#include "output/common/calendar.h"

static void use_zone(const char *zone)
{
    setenv("TZ", zone, 1);
    tzset();
}

static void check(struct nidsd_calendar *calendar, uint64_t time_ns, const char *expected)
{
    struct nidsd_time_text text;
    nidsd_calendar_text(calendar, time_ns, &text);
    assert_memory_equal(&text, expected, sizeof(text));
}

static void the_ends_of_time(void **state)
{
    struct nidsd_calendar calendar = { 0 };
    use_zone("UTC");
    check(&calendar, 0, "1970-01-01T00:00:00.000000+0000");
    check(&calendar, 59987654321, "1970-01-01T00:00:59.987654+0000");
    check(&calendar, UINT64_MAX, "2554-07-21T23:34:33.709551+0000");
}

static void minutes_that_share_a_place(void **state)
{
    struct nidsd_calendar calendar = { 0 };
    use_zone("UTC");
    check(&calendar, 0, "1970-01-01T00:00:00.000000+0000");
    check(&calendar, 64 * 60000000000, "1970-01-01T01:04:00.000000+0000");
    check(&calendar, 1000, "1970-01-01T00:00:00.000001+0000");
}

static void summer_time_ends(void **state)
{
    struct nidsd_calendar calendar = { 0 };
    use_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    check(&calendar, 1698541199000000000, "2023-10-29T02:59:59.000000+0200");
    check(&calendar, 1698541200000000000, "2023-10-29T02:00:00.000000+0100");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ends_of_time),
        cmocka_unit_test(minutes_that_share_a_place),
        cmocka_unit_test(summer_time_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
