/* What a sensor shows of itself: its load, its latest alerts, and the parts of its endpoint. */
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>

#include "daemon/live/vitals.h"
#include "daemon/monitor/exposition.h"
#include "daemon/monitor/listener.h"
#include "daemon/monitor/scrape.h"
#include "daemon/sensor/watch.h"
#include "daemon/text/console.h"

static void wait_for_a_tick(void)
{
    uint64_t start = nidsd_clock_ns(CLOCK_MONOTONIC);
    while (nidsd_clock_ns(CLOCK_MONOTONIC) == start)
        continue;
}

static void load_grows_only_during_work(void **state)
{
    struct nidsd_load load = { 0 };
    nidsd_load_rest(&load);
    assert_int_equal(nidsd_load_busy_ns(&load), 0);

    uint64_t start = nidsd_clock_ns(CLOCK_MONOTONIC);
    nidsd_load_work(&load);
    wait_for_a_tick();
    uint64_t in_hand = nidsd_load_busy_ns(&load);
    assert_true(in_hand > 0);
    nidsd_load_work(&load);
    nidsd_load_rest(&load);
    uint64_t busy = nidsd_load_busy_ns(&load);
    assert_in_range(busy, in_hand, nidsd_clock_ns(CLOCK_MONOTONIC) - start);

    wait_for_a_tick();
    nidsd_load_rest(&load);
    assert_int_equal(nidsd_load_busy_ns(&load), busy);
}

/* The rule and the packet are gone when this returns. */
static void add_alert(struct nidsd_recent_alerts *recent, uint32_t sid, uint64_t time_ns,
                      const char *message)
{
    struct nidsd_rule_info rule = { .gid = 1, .sid = sid, .message = message };
    struct nidsd_packet packet = { .tuple.ports = { (uint16_t)time_ns } };
    struct nidsd_event event = { .time_ns = time_ns, .packet = &packet, .alert.rule = &rule };
    nidsd_recent_alerts_add(recent, &event);
}

static void a_storm_of_one_rule_takes_one_entry_a_second(void **state)
{
    static struct nidsd_recent_alerts recent;
    struct nidsd_recent_alert alerts[NIDSD_RECENT_ALERTS];
    assert_int_equal(nidsd_recent_alerts_read(&recent, alerts), 0);
    add_alert(&recent, 1, 0, "rare");
    for (uint64_t i = 0; i < 1500; i++)
        add_alert(&recent, 2, i * NIDSD_MILLISECOND, "storm");
    assert_int_equal(nidsd_recent_alerts_read(&recent, alerts), 3);
    assert_string_equal(alerts[0].message, "rare");
    assert_string_equal(alerts[1].message, "storm");
    assert_int_equal(alerts[1].count, 1000);
    assert_int_equal(alerts[2].count, 500);
    assert_int_equal(alerts[2].time_ns, 1499 * NIDSD_MILLISECOND);
}

static void a_long_message_is_cut_between_characters(void **state)
{
    static struct nidsd_recent_alerts recent;
    struct nidsd_recent_alert alerts[NIDSD_RECENT_ALERTS];
    char message[256];
    snprintf(message, sizeof(message), "%0*d€uro", NIDSD_RECENT_MESSAGE_SIZE - 3, 0);
    add_alert(&recent, 1, 0, message);
    assert_int_equal(nidsd_recent_alerts_read(&recent, alerts), 1);
    assert_int_equal(strlen(alerts[0].message), NIDSD_RECENT_MESSAGE_SIZE - 3);
}

struct storm {
    struct nidsd_recent_alerts recent;
    atomic_bool over;
};

static void *raise_storm(void *argument)
{
    struct storm *storm = argument;
    for (uint32_t sid = 1; sid <= 50000; sid++) {
        char message[16];
        snprintf(message, sizeof(message), "%u", sid);
        add_alert(&storm->recent, sid, sid, message);
    }
    storm->over = true;
    return NULL;
}

static void a_reader_never_sees_half_an_alert(void **state)
{
    static struct storm storm;
    struct nidsd_recent_alert alerts[NIDSD_RECENT_ALERTS];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, raise_storm, &storm), 0);
    size_t count = 0;
    for (bool is_last = false; !is_last;) {
        is_last = storm.over;
        count = nidsd_recent_alerts_read(&storm.recent, alerts);
        for (size_t i = 0; i < count; i++) {
            assert_int_equal(alerts[i].time_ns, alerts[i].sid);
            assert_int_equal(alerts[i].tuple.ports[0], alerts[i].sid);
            assert_int_equal(strtoul(alerts[i].message, NULL, 10), alerts[i].sid);
        }
    }
    pthread_join(thread, NULL);
    assert_int_equal(count, NIDSD_RECENT_ALERTS);
    for (size_t i = 0; i < count; i++)
        assert_true(alerts[i].sid > 50000 - NIDSD_RECENT_ALERTS);
}

static void addresses_default_to_loopback(void **state)
{
    static const char *const good[][2] = {
        { "9100", "127.0.0.1:9100" },     { ":9100", "127.0.0.1:9100" },
        { "localhost:1", "127.0.0.1:1" }, { "0.0.0.0:65535", "0.0.0.0:65535" },
        { "[::]:80", "[::]:80" },         { "[2001:db8:0::1]:80", "[2001:db8::1]:80" },
    };
    static const char *const bad[] = { "",      ":",     "65536",          "192.0.2.1", "::1:80",
                                       "[::1]", "[]:80", "[192.0.2.1]:80", "host:80",   "-1" };
    struct nidsd_listen_address address;
    struct nidsd_error err;
    for (size_t i = 0; i < NIDSD_COUNT_OF(good); i++) {
        assert_true(nidsd_listen_parse(good[i][0], &address, &err));
        assert_string_equal(nidsd_listen_describe(&address).text, good[i][1]);
    }
    for (size_t i = 0; i < NIDSD_COUNT_OF(bad); i++)
        assert_false(nidsd_listen_parse(bad[i], &address, &err));
}

static void requests_get_their_status(void **state)
{
    static const struct {
        const char *text;
        enum nidsd_scrape_status status;
    } cases[] = {
        { "GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n", NIDSD_SCRAPE_OK },
        { "\r\nHEAD /metrics?a=b HTTP/1.0\n\n", NIDSD_SCRAPE_OK },
        { "GET http://a:1/metrics HTTP/1.1\r\n\r\n", NIDSD_SCRAPE_OK },
        { "GET /metrics/ HTTP/1.1\r\n\r\n", NIDSD_SCRAPE_NOT_FOUND },
        { "get /metrics HTTP/1.1\r\n\r\n", NIDSD_SCRAPE_BAD_METHOD },
        { "GET /metrics\r\n\r\n", NIDSD_SCRAPE_BAD_REQUEST },
        { "PRI * HTTP/2.0\r\n\r\n", NIDSD_SCRAPE_BAD_VERSION },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        struct nidsd_slice request = nidsd_slice_text(cases[i].text);
        for (size_t length = 0; length < request.length; length++)
            assert_int_equal(nidsd_scrape_measure(nidsd_slice_first(request, length)), 0);
        assert_int_equal(nidsd_scrape_measure(request), request.length);
        assert_int_equal(nidsd_scrape_parse(request).status, cases[i].status);
    }
}

static void label_values_are_escaped(void **state)
{
    char text[256] = "";
    struct nidsd_exposition page = { fmemopen(text, sizeof(text) - 1, "w") };
    nidsd_expose_family(&page, "nidsd_", "a.b_total", "Help");
    nidsd_expose_seconds(&page, NIDSD_LABELS({ "x", "\"é\\\n\xff" }, { NULL }, { "y", "" }),
                         1000002);
    fclose(page.out);
    assert_string_equal(text, "# HELP nidsd_a_b_total Help\n"
                              "# TYPE nidsd_a_b_total counter\n"
                              "nidsd_a_b_total{x=\"\\\"é\\\\\\\\x0a\\\\xff\",y=\"\"} 1.000002\n");
}

static void evicted_parsers_bring_a_warning(void **state)
{
    struct nidsd_watch watch = { 0 };
    struct nidsd_totals totals = { 0 };
    assert_true(nidsd_counts_init(&totals.all));
    nidsd_watch_losses(&watch, &totals);
    assert_false(nidsd_warned());

    for (size_t i = 0; i < totals.all.engine_count; i++)
        totals.all.engine[i] = strcmp(nidsd_counter_name(i), "app_layer.evicted") == 0;
    nidsd_watch_losses(&watch, &totals);
    assert_true(nidsd_warned());
    nidsd_counts_release(&totals.all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(load_grows_only_during_work),
        cmocka_unit_test(a_storm_of_one_rule_takes_one_entry_a_second),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(a_reader_never_sees_half_an_alert),
        cmocka_unit_test(addresses_default_to_loopback),
        cmocka_unit_test(requests_get_their_status),
        cmocka_unit_test(label_values_are_escaped),
        cmocka_unit_test(evicted_parsers_bring_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
