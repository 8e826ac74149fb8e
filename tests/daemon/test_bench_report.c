/* How --bench checks hits, advises and reports, with matchers that are wrong on purpose. */
#include "support/test.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "daemon/bench/measure.h"
#include "daemon/bench/render.h"

enum {
    PACKETS = 4,
    ODD_PACKET = 2 /* each packet is one byte: its number */
};

enum fault {
    NONE,
    REVERSED,
    SLOW,
    WRONG_END,
    WRONG_PATTERN,
    MISSING,
    THRICE,
    NO_BUILD,
    FAULT_COUNT
};

static const uint64_t time_ns = 100 * NIDSD_MILLISECOND;
static struct nidsd_matcher_ops fakes[FAULT_COUNT];
static enum fault being_built;

static struct nidsd_matcher *build_fake(const struct nidsd_pattern *patterns, size_t count,
                                        struct nidsd_error *err)
{
    if (being_built == NO_BUILD) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "too \"big\"");
        return NULL;
    }
    struct nidsd_matcher *matcher = malloc(sizeof(*matcher));
    *matcher = (struct nidsd_matcher){ &fakes[being_built], 1234 };
    return matcher;
}

static struct nidsd_matcher *build_sound(const struct nidsd_pattern *patterns, size_t count,
                                         struct nidsd_error *err)
{
    struct nidsd_matcher *matcher = malloc(sizeof(*matcher));
    *matcher = (struct nidsd_matcher){ &fakes[NONE], 1234 };
    return matcher;
}

static void free_fake(struct nidsd_matcher *matcher)
{
    free(matcher);
}

static void scan_fake(const struct nidsd_matcher *matcher, struct nidsd_scratch *scratch,
                      unsigned group, struct nidsd_slice data, nidsd_hit_callback *callback,
                      void *user)
{
    enum fault fault = data.data[0] == ODD_PACKET ? matcher->ops - fakes : NONE;
    if (fault == SLOW) {
        struct timespec pause = nidsd_timespec(time_ns / 2);
        nanosleep(&pause, NULL);
    }
    if (fault != REVERSED)
        callback(user, 0, 1);
    for (int left = fault == THRICE ? 3 : fault != MISSING; left; left--)
        callback(user, 1 + (fault == WRONG_PATTERN), 1 + (fault == WRONG_END));
    if (fault == REVERSED)
        callback(user, 0, 1);
}

struct rig {
    struct nidsd_bench_options options;
    struct nidsd_bench_lineup lineup;
    struct nidsd_bench_case cases[2];
    struct nidsd_bench_report report;
    char *text;
};

static int set_up(void **state)
{
    for (size_t i = 0; i < FAULT_COUNT; i++) {
        fakes[i] = (struct nidsd_matcher_ops){ .names = i == NONE ? "hyperscan|hs" : "odd",
                                               .build = i == NONE ? build_sound : build_fake,
                                               .free = free_fake,
                                               .scan = scan_fake };
    }
    struct rig *rig = calloc(1, sizeof(*rig));
    rig->options = (struct nidsd_bench_options){
        .matchers = { &fakes[REVERSED], &fakes[NONE] },
        .matcher_count = 2,
        .repeats = 3,
        .time_ns = time_ns,
    };
    rig->lineup.options = &rig->options;
    rig->cases[0] = (struct nidsd_bench_case){ 3, NIDSD_BENCH_TEXT, .size = 1 };
    rig->report = (struct nidsd_bench_report){ &rig->options, .cases = { rig->cases, 1 } };
    *state = rig;
    return 0;
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    nidsd_bench_lineup_release(&rig->lineup);
    free(rig->text);
    free(rig);
    return 0;
}

/* Runs the odd matcher beside the sound one. */
static const struct nidsd_bench_result *measure_once(struct rig *rig, enum fault fault)
{
    static const uint8_t numbers[PACKETS] = { 0, 1, 2, 3 };
    struct nidsd_slice items[PACKETS];
    for (size_t i = 0; i < PACKETS; i++)
        items[i] = nidsd_slice_of(&numbers[i], 1);
    struct nidsd_bench_payloads payloads = { items, PACKETS, PACKETS };
    being_built = fault;
    rig->options.matchers[0] = &fakes[fault];
    nidsd_bench_lineup_build(&rig->lineup, NULL, 0);
    assert_true(nidsd_bench_lineup_measure(&rig->lineup, &payloads, &rig->cases[0]));
    return &rig->cases[0].results[0];
}

/* Again, if the machine stalled so that a matcher was cut short before its time. */
static const struct nidsd_bench_result *measure(struct rig *rig, enum fault fault)
{
    size_t due = fault == NO_BUILD ? 0 : fault == SLOW ? ODD_PACKET + 1 : PACKETS;
    const struct nidsd_bench_result *odd = measure_once(rig, fault);
    for (int left = 20; left && (odd->covered < due || odd[1].covered < PACKETS); left--)
        odd = measure_once(rig, fault);
    return odd;
}

static bool write_table(const struct nidsd_bench_report *report, FILE *out)
{
    nidsd_bench_print_head(report, out);
    for (size_t i = 0; i < report->cases.count; i++)
        nidsd_bench_print_case(report, &report->cases.items[i], out);
    nidsd_bench_print_verdict(report, out);
    return true;
}

static void assert_shows(struct rig *rig, bool (*write)(const struct nidsd_bench_report *, FILE *),
                         const char *expected)
{
    free(rig->text);
    size_t length;
    FILE *out = open_memstream(&rig->text, &length);
    assert_true(write(&rig->report, out));
    fclose(out);
    if (!strstr(rig->text, expected))
        fail_msg("no '%s' in:\n%s", expected, rig->text);
}

static void the_order_of_hits_does_not_matter(void **state)
{
    const struct nidsd_bench_result *result = measure(*state, REVERSED);
    assert_int_equal(result->check, NIDSD_BENCH_SAME);
    assert_int_equal(result->hits, 2 * PACKETS);
    assert_int_equal(result->memory, 1234);
    assert_shows(*state, write_table, "found the same hits");
}

static void each_kind_of_wrong_hit_is_found(void **state)
{
    for (enum fault fault = WRONG_END; fault <= THRICE; fault++) {
        assert_int_equal(measure(*state, fault)->check, NIDSD_BENCH_DIFFERENT);
        assert_shows(*state, write_table, "DIFFERS from hyperscan at packet 2");
        assert_shows(*state, write_table, "Recommendation: none");
        assert_shows(*state, nidsd_bench_write_json, "\"same_hits\":false,\"recommended\":null");
    }
}

static void a_slow_matcher_is_compared_as_far_as_it_came(void **state)
{
    const struct nidsd_bench_result *result = measure(*state, SLOW);
    assert_int_equal(result->check, NIDSD_BENCH_SAME);
    assert_int_equal(result->covered, ODD_PACKET + 1);
    assert_shows(*state, write_table, " 6 * in 75%");
    assert_shows(*state, nidsd_bench_write_json, "\"packets_checked\":3,\"cut_short\":true");
}

static void a_failed_build_is_shown_and_the_rest_run(void **state)
{
    const struct nidsd_bench_result *result = measure(*state, NO_BUILD);
    assert_int_equal(result[0].check, NIDSD_BENCH_FAILED);
    assert_int_equal(result[1].check, NIDSD_BENCH_UNCOMPARED);
    assert_shows(*state, write_table, "failed to build: too \"big\"");
    assert_shows(*state, write_table, "--matcher hyperscan");
    assert_shows(*state, nidsd_bench_write_json, "\"gbps\":null");
    assert_shows(*state, nidsd_bench_write_csv, ",,\"failed\",\"too \"\"big\"\"\"\n");
    assert_shows(*state, nidsd_bench_write_plot, "</svg>");
    assert_null(strstr(((struct rig *)*state)->text, "nan"));
}

static void set_speeds(struct nidsd_bench_case *bench_case, double odd, double sound)
{
    bench_case->packets = 10;
    bench_case->bytes = 10000;
    for (size_t i = 0; i < 2; i++) {
        double gbps = i ? sound : odd;
        bench_case->results[i] = (struct nidsd_bench_result){
            .check = NIDSD_BENCH_SAME,
            .built_as = &fakes[i ? NONE : REVERSED],
            .build_ms = { 2.5, 2, 3 },
            .memory = 1500000,
            .gbps = { gbps, gbps - 1, gbps + 1 },
            .covered = 10,
            .hits = 4321,
        };
    }
}

static void figures_follow_from_the_speeds(void **state)
{
    struct rig *rig = *state;
    set_speeds(&rig->cases[0], 20, 8);
    assert_shows(
        rig, write_table,
        "odd                2.50    1.5 MB      20.0    10%         400   2.50x      4,321");
    assert_shows(rig, nidsd_bench_write_json, "\"ns_per_packet\":400,\"vs_hyperscan\":2.5");
    set_speeds(&rig->cases[0], 9, 8);
    assert_shows(rig, write_table, "spreads overlap");

    double values[] = { 9, 1, 4, 2 };
    struct nidsd_bench_spread spread = nidsd_bench_spread_of(values, 4);
    assert_true(spread.median == 3 && spread.low == 1 && spread.high == 9);
}

static void captures_decide_the_recommendation(void **state)
{
    struct rig *rig = *state;
    struct nidsd_bench_sample sample = { "a.pcap" };
    rig->report.cases.count = 2;
    rig->cases[1] = (struct nidsd_bench_case){ 3, NIDSD_BENCH_NEAR_MISS, .size = 1 };
    set_speeds(&rig->cases[0], 80, 10);
    set_speeds(&rig->cases[1], 5, 10);
    assert_shows(rig, write_table, "--matcher odd\n  It is 2.00 times as fast");
    assert_shows(rig, write_table, "furthest behind on near-miss");
    rig->cases[1].data = NIDSD_BENCH_CAPTURE;
    rig->cases[1].sample = &sample;
    assert_shows(rig, write_table, "--matcher hyperscan\n  It is 2.00 times as fast");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_order_of_hits_does_not_matter, set_up, tear_down),
        cmocka_unit_test_setup_teardown(each_kind_of_wrong_hit_is_found, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_slow_matcher_is_compared_as_far_as_it_came, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_failed_build_is_shown_and_the_rest_run, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(figures_follow_from_the_speeds, set_up, tear_down),
        cmocka_unit_test_setup_teardown(captures_decide_the_recommendation, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
