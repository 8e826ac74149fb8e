/* The public API as a library user meets it. */
#include "tests/support/test.h"

#include "tests/support/engine_rig.h"

static struct engine_rig rig;

static void test_events_come_only_when_asked_for(void **state)
{
    for (size_t asked = 0; asked < 2; asked++) {
        engine_rig_open(&rig, "", NULL, NULL);
        if (asked) {
            assert_true(nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_FLOW, NULL));
            assert_true(nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_TRANSACTION, NULL));
            assert_false(nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_TRANSACTION, "gopher"));
        }
        engine_rig_connect(&rig);
        engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n\r\n");
        engine_rig_finish(&rig);
        assert_int_equal(rig.event_counts[NIDSD_EVENT_FLOW], asked);
        assert_int_equal(rig.event_counts[NIDSD_EVENT_TRANSACTION], asked);
        engine_rig_close(&rig);
    }
}

static void test_a_tick_ends_idle_flows(void **state)
{
    engine_rig_open(&rig, "", NULL, NULL);
    nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_FLOW, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("x"));
    nidsd_worker_tick(rig.worker, rig.time_ns + 29 * NIDSD_NS_PER_SECOND);
    assert_int_equal(rig.event_counts[NIDSD_EVENT_FLOW], 0);
    nidsd_worker_tick(rig.worker, rig.time_ns + 32 * NIDSD_NS_PER_SECOND);
    assert_int_equal(rig.event_counts[NIDSD_EVENT_FLOW], 1);
    engine_rig_close(&rig);
}

static void test_each_frame_counts_once(void **state)
{
    engine_rig_open(&rig, "", NULL, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("x"));
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_TCP, nidsd_slice_text("short"));
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_IPIP,
                  nidsd_slice_text("no packet, though long enough"));
    assert_int_equal(engine_rig_counter(&rig, "decoder.pkts"), 3);
    assert_int_equal(engine_rig_counter(&rig, "packets.inspected"), 1);
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.decode.malformed"), 2);
    engine_rig_close(&rig);
}

static void test_counter_names_are_distinct(void **state)
{
    for (size_t i = 0; nidsd_counter_name(i); i++) {
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(nidsd_counter_name(i), nidsd_counter_name(j));
    }
}

static void test_calls_out_of_order_are_refused(void **state)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, NULL, NULL, &err);
    assert_null(nidsd_worker_new(ruleset, 1, NULL, NULL, &err));
    assert_true(nidsd_ruleset_compile(ruleset, &err));
    assert_false(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "late", "", 0, &err));
    assert_int_equal(err.code, NIDSD_ERR_INVALID);
    nidsd_ruleset_free(ruleset);
    nidsd_settings_free(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_events_come_only_when_asked_for),
        cmocka_unit_test(test_a_tick_ends_idle_flows),
        cmocka_unit_test(test_each_frame_counts_once),
        cmocka_unit_test(test_counter_names_are_distinct),
        cmocka_unit_test(test_calls_out_of_order_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
