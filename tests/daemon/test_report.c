#include "support/test.h"

#include "daemon/report/log_files.h"
#include "daemon/report/time_steps.h"

static int64_t utc_of(const char *text)
{
    int64_t utc;
    int64_t zone;
    assert_true(nidsd_moment_parse(nidsd_slice_text(text), &utc, &zone));
    return utc;
}

static void times_are_read_with_their_zones(void **state)
{
    static const char *const refused[] = {
        "",
        "yesterday",
        "2023-13-14T22:13:20",
        "2023-11-14T22:13",
        "9999-11-14T22:13:20",
        "2023-11-14T22:13:20+1",
        "2023-11-14T22:13:20 0100",
    };
    assert_int_equal(utc_of("2023-11-14T22:13:20.006000+0000"), 1700000000006000);
    assert_int_equal(utc_of("2023-11-14T18:43:20.006000123-03:30"), 1700000000006000);
    assert_int_equal(utc_of("1969-12-31T19:00:00.000000-0500"), 0);
    for (size_t i = 0; i < NIDSD_COUNT_OF(refused); i++) {
        int64_t utc;
        int64_t zone;
        assert_false(nidsd_moment_parse(nidsd_slice_text(refused[i]), &utc, &zone));
    }
}

static void steps_follow_the_calendar(void **state)
{
    static const struct {
        int64_t span;
        const char *name;
        const char *start;
    } cases[] = {
        { NIDSD_SECOND_US, "20 milliseconds", "2023-11-14 22:13:20.120" },
        { NIDSD_HOUR_US, "1 minute", "2023-11-14 22:13" },
        { 7 * NIDSD_DAY_US, "2 hours", "2023-11-14 22:00" },
        { 365 * NIDSD_DAY_US, "7 days", "2023-11-13" },
        { 2000 * NIDSD_DAY_US, "1 month", "2023-11-01" },
        { 60000 * NIDSD_DAY_US, "2 years", "2022-01-01" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_time_step step = nidsd_time_step_for(cases[i].span, 90, 1000);
        int64_t start = nidsd_time_step_floor(step, utc_of("2023-11-14T22:13:20.125Z"));
        assert_string_equal(nidsd_time_step_name(step).text, cases[i].name);
        assert_string_equal(nidsd_time_step_start(step, start).text, cases[i].start);
    }
}

static void a_full_timeline_widens_its_cells_and_loses_nothing(void **state)
{
    enum {
        ALERTS = 2000
    };
    struct nidsd_timeline timeline;
    assert_true(nidsd_timeline_init(&timeline));
    timeline.room = 256;
    nidsd_timeline_add(&timeline, 0, 0);
    for (int64_t i = 0; i < ALERTS; i++)
        nidsd_timeline_add(&timeline, 19000 * NIDSD_DAY_US + i * 7919 % ALERTS * NIDSD_SECOND_US,
                           1);
    nidsd_timeline_finish(&timeline);
    assert_int_equal(timeline.width, NIDSD_MINUTE_US);
    struct nidsd_cell_range bulk = nidsd_timeline_bulk(&timeline);
    assert_int_equal(bulk.begin, 1);
    assert_int_equal(nidsd_timeline_sum(&timeline, bulk), ALERTS);
    assert_int_equal(timeline.cells[1].counts[1], 60);
    nidsd_timeline_release(&timeline);
}

static void a_quiet_year_around_a_burst_is_no_outlier(void **state)
{
    struct nidsd_timeline timeline;
    assert_true(nidsd_timeline_init(&timeline));
    for (int64_t i = 0; i < 5000; i++)
        nidsd_timeline_add(&timeline, 100 * NIDSD_DAY_US + i, 0);
    for (int64_t day = 0; day < 365; day += 6)
        nidsd_timeline_add(&timeline, day * NIDSD_DAY_US, 0);
    nidsd_timeline_finish(&timeline);
    struct nidsd_cell_range bulk = nidsd_timeline_bulk(&timeline);
    assert_int_equal(bulk.end - bulk.begin, timeline.count);
    nidsd_timeline_release(&timeline);
}

static void a_flood_of_keys_hides_no_frequent_one(void **state)
{
    enum {
        ROOM = 64,
        ALERTS = 6000
    };
    struct nidsd_ranking ranking;
    struct nidsd_logged_alert alert = { 0 };
    assert_true(nidsd_ranking_init(&ranking, ROOM));
    for (uint64_t i = 0; i < ALERTS; i++) {
        struct nidsd_address key = { .words = { 100 + i } };
        if (i % 10 == 0)
            key.words[0] = 1;
        else if (i % 10 == 1 && i > ALERTS / 2)
            key.words[0] = 2;
        nidsd_ranking_add(&ranking, key, &alert);
    }
    nidsd_ranking_finish(&ranking);
    assert_in_range(ranking.forgotten, 1, 2 * ALERTS / ROOM);
    assert_int_equal(ranking.items[0].key.words[0], 1);
    assert_int_equal(ranking.items[0].count, ALERTS / 10);
    assert_int_equal(ranking.items[0].maybe_missed, 0);
    const struct nidsd_ranked *late = &ranking.items[1];
    assert_int_equal(late->key.words[0], 2);
    assert_in_range(ALERTS / 20, late->count, late->count + late->maybe_missed);
    nidsd_ranking_release(&ranking);
}

static void only_dated_and_numbered_logs_are_taken(void **state)
{
    static const char *const taken[] = {
        "eve.json",
        "eve.json.1700000000",
        "eve.json.2.gz",
        "eve.json-20231114.gz",
        "eve.3.json",
        "eve-2023-11-14-22:13.json",
        "eve.json.20231114T221320Z",
    };
    static const char *const left[] = {
        "ev", "events.json", "eve.json.bak", "eve.sock", "eve.db", "eve-alerts.json", "fast.log",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(taken); i++)
        assert_true(nidsd_log_files_name_fits(taken[i]));
    for (size_t i = 0; i < NIDSD_COUNT_OF(left); i++)
        assert_false(nidsd_log_files_name_fits(left[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_read_with_their_zones),
        cmocka_unit_test(steps_follow_the_calendar),
        cmocka_unit_test(a_full_timeline_widens_its_cells_and_loses_nothing),
        cmocka_unit_test(a_quiet_year_around_a_burst_is_no_outlier),
        cmocka_unit_test(a_flood_of_keys_hides_no_frequent_one),
        cmocka_unit_test(only_dated_and_numbered_logs_are_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
