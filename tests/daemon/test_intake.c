/* The way of live frames from their queues to the workers and back, with a made-up back end. */
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/error.h"
#include "daemon/live/intake.h"
#include "daemon/live/relay.h"
#include "support/random.h"

enum {
    QUEUES = 3,
    WORKERS = 3,
    MAX_FRAMES = 20000,
    PACKET_SIZE = 29,
    SOURCE_AT = 15,
    PAYLOAD_AT = 28,
};

struct fake_queue {
    struct nidsd_queue head;
    struct nidsd_frame frames[MAX_FRAMES];
    uint8_t bytes[MAX_FRAMES][PACKET_SIZE];
    size_t arrived, lent, released;
    bool stopped, broken, crowded;
};

struct bench {
    struct nidsd_link link;
    struct nidsd_link_plan plan;
    struct nidsd_channel channel;
    struct fake_queue queues[QUEUES];
    struct nidsd_source sources[QUEUES];
    struct nidsd_intake *intake;
    int alarm;
};

static enum nidsd_capture_status receive(struct nidsd_queue *head, struct nidsd_frame *frames,
                                         size_t max, size_t *count, struct nidsd_error *err)
{
    struct fake_queue *queue = (struct fake_queue *)head;
    *count = nidsd_min(max, queue->arrived - queue->lent);
    memcpy(frames, queue->frames + queue->lent, *count * sizeof(*frames));
    queue->lent += *count;
    assert_in_range(queue->lent - queue->released, 0, NIDSD_MAX_LENT);
    if (*count)
        return NIDSD_CAPTURE_FRAMES;
    if (!queue->broken)
        return queue->stopped ? NIDSD_CAPTURE_END : NIDSD_CAPTURE_IDLE;
    nidsd_error_set(err, NIDSD_ERR_SYSTEM, "gone");
    return NIDSD_CAPTURE_FAILED;
}

static void release(struct nidsd_queue *head, const struct nidsd_frame *frames, size_t count)
{
    struct fake_queue *queue = (struct fake_queue *)head;
    for (size_t i = 0; i < count; i++) {
        assert_ptr_equal(frames[i].data, queue->frames[queue->released].data);
        queue->frames[queue->released++].verdict = frames[i].verdict;
    }
}

static bool is_crowded(struct nidsd_queue *head)
{
    return ((struct fake_queue *)head)->crowded;
}

static void stop(struct nidsd_queue *head)
{
    ((struct fake_queue *)head)->stopped = true;
}

static const struct nidsd_live_ops fake_ops = {
    .receive = receive, .release = release, .is_crowded = is_crowded, .stop = stop
};

static struct bench *open_bench(bool enforces)
{
    struct bench *bench = calloc(1, sizeof(*bench));
    assert_non_null(bench);
    bench->plan.config.enforces = enforces;
    bench->plan.blocks = enforces;
    bench->channel = (struct nidsd_channel){ &fake_ops, &bench->plan, &bench->link };
    struct nidsd_source *sources[QUEUES];
    for (unsigned i = 0; i < QUEUES; i++) {
        bench->sources[i] = (struct nidsd_source){ &bench->channel, &bench->queues[i].head, 0, i };
        sources[i] = &bench->sources[i];
    }
    bench->alarm = eventfd(0, EFD_NONBLOCK);
    bench->intake = nidsd_intake_new(sources, QUEUES, bench->alarm);
    return bench;
}

static void close_bench(struct bench *bench)
{
    nidsd_intake_free(bench->intake);
    close(bench->alarm);
    free(bench);
}

/* A datagram with one byte of payload. */
static void arrive(struct fake_queue *queue, uint64_t time_ns, uint8_t host, char payload)
{
    static const uint8_t udp[PACKET_SIZE] = {
        0x45, 0, 0, PACKET_SIZE, 0, 0, 0, 0, 64, 17, 0, 0, 10,
        0,    0, 1, 10,          1, 0, 1, 4, 0,  4,  1, 0, 9
    };
    uint8_t *bytes = memcpy(queue->bytes[queue->arrived], udp, sizeof(udp));
    bytes[SOURCE_AT] = host;
    bytes[PAYLOAD_AT] = payload;
    queue->frames[queue->arrived++] =
        (struct nidsd_frame){ bytes, PACKET_SIZE, PACKET_SIZE, time_ns,
                              .link_type = NIDSD_LINKTYPE_RAW_IP };
}

static void passive_queues_merge_by_arrival(void **state)
{
    struct bench *bench = open_bench(false);
    uint64_t seed = 1;
    for (uint64_t time = 1; time <= 5000; time++)
        arrive(&bench->queues[random_below(&seed, QUEUES)], time, 1, 'a');
    uint64_t last = 0;
    struct nidsd_burst burst;
    while (nidsd_intake_fill(bench->intake, &burst)) {
        for (size_t i = 0; i < burst.count; i++)
            assert_int_equal(burst.frames[i].time_ns, ++last);
        nidsd_burst_release(&burst, NULL, NULL);
    }
    assert_int_equal(last, 5000);
    close_bench(bench);
}

static void a_frame_waits_for_queues_that_may_hide_an_earlier_one(void **state)
{
    struct bench *bench = open_bench(false);
    struct nidsd_burst burst;
    uint64_t now = nidsd_clock_ns(CLOCK_REALTIME);
    bench->link.delay_ns = 3600 * NIDSD_SECOND;
    arrive(&bench->queues[0], now - 1, 1, 'a');
    assert_false(nidsd_intake_fill(bench->intake, &burst));

    arrive(&bench->queues[1], now - 2, 1, 'a');
    nidsd_intake_wind_down(bench->intake, true);
    for (uint64_t age = 2; age > 0; age--) {
        assert_false(nidsd_intake_is_spent(bench->intake));
        assert_true(nidsd_intake_fill(bench->intake, &burst));
        assert_int_equal(burst.frames[0].time_ns, now - age);
    }
    assert_false(nidsd_intake_fill(bench->intake, &burst));
    assert_true(nidsd_intake_is_spent(bench->intake));
    close_bench(bench);
}

static void a_clock_that_was_set_back_holds_no_frame(void **state)
{
    struct bench *bench = open_bench(false);
    struct nidsd_burst burst;
    arrive(&bench->queues[0], nidsd_clock_ns(CLOCK_REALTIME) + 3600 * NIDSD_SECOND, 1, 'a');
    assert_true(nidsd_intake_fill(bench->intake, &burst));
    close_bench(bench);
}

static void a_failed_queue_raises_the_alarm_and_the_others_are_drained(void **state)
{
    struct bench *bench = open_bench(true);
    struct nidsd_burst burst;
    bench->queues[1].broken = true;
    assert_false(nidsd_intake_fill(bench->intake, &burst));
    eventfd_t alarms;
    assert_int_equal(eventfd_read(bench->alarm, &alarms), 0);
    assert_string_equal(bench->channel.fault.text, "gone");

    arrive(&bench->queues[2], 1, 1, 'a');
    nidsd_intake_wind_down(bench->intake, false);
    while (!nidsd_intake_is_spent(bench->intake))
        nidsd_intake_fill(bench->intake, &burst);
    assert_int_equal(bench->sources[2].counters[NIDSD_PORT_RECEIVED], 1);
    close_bench(bench);
}

static void a_crowded_queue_passes_uninspected_only_on_request(void **state)
{
    struct bench *bench = open_bench(true);
    struct nidsd_burst burst;
    bench->queues[0].crowded = true;
    for (int fails_open = 0; fails_open <= 1; fails_open++) {
        bench->plan.config.fails_open = fails_open;
        arrive(&bench->queues[0], 1, 1, 'a');
        assert_true(nidsd_intake_fill(bench->intake, &burst));
        assert_int_equal(burst.workers[0], fails_open ? NIDSD_NO_WORKER : 0);
        assert_int_equal(bench->sources[0].counters[NIDSD_PORT_OVERLOAD_PASSED], fails_open);
    }
    close_bench(bench);
}

struct hand {
    struct nidsd_relay *relay;
    unsigned index;
    struct nidsd_worker *worker;
    pthread_t thread;
};

static void *work(void *argument)
{
    struct hand *hand = argument;
    struct nidsd_load load = { 0 };
    while (nidsd_relay_work(hand->relay, hand->index, hand->worker, &load,
                            nidsd_clock_steady() + NIDSD_SECOND) != NIDSD_RELAY_CLOSED)
        continue;
    return NULL;
}

static struct nidsd_ruleset *compile_inline(const char *rule)
{
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    assert_true(nidsd_settings_set(settings, "inline.enabled", "yes", &err));
    struct nidsd_ruleset *ruleset = nidsd_ruleset_new(settings, NULL, NULL, &err);
    nidsd_settings_free(settings);
    assert_true(nidsd_ruleset_add(ruleset, NIDSD_TEXT_RULES, "test", rule, strlen(rule), &err));
    assert_true(nidsd_ruleset_compile(ruleset, &err));
    return ruleset;
}

static void relay_all(struct bench *bench, struct nidsd_relay *relay)
{
    nidsd_intake_wind_down(bench->intake, true);
    while (!nidsd_intake_is_spent(bench->intake) || !nidsd_relay_is_empty(relay)) {
        struct nidsd_burst *burst = nidsd_relay_vacant(relay);
        if (burst && nidsd_intake_fill(bench->intake, burst))
            nidsd_relay_send(relay);
        else if ((burst = nidsd_relay_collect(relay)))
            nidsd_burst_release(burst, NULL, NULL);
        else
            nidsd_relay_await(relay, NIDSD_SECOND);
    }
    nidsd_relay_close(relay);
}

static void lent_frames_come_back_in_order_with_their_verdicts(void **state)
{
    struct nidsd_ruleset *ruleset =
        compile_inline("drop udp any any -> any any (content:\"x\"; sid:1;)");
    struct nidsd_relay *relay = nidsd_relay_new(ruleset, WORKERS);
    struct hand hands[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        struct nidsd_error err;
        hands[i] = (struct hand){ relay, i, nidsd_worker_new(ruleset, WORKERS, NULL, NULL, &err) };
        pthread_create(&hands[i].thread, NULL, work, &hands[i]);
    }
    struct bench *bench = open_bench(true);
    uint64_t seed = 2;
    for (size_t i = 0; i < MAX_FRAMES; i++) {
        uint8_t host = random_below(&seed, 200);
        arrive(&bench->queues[random_below(&seed, QUEUES)], i, host, host % 7 ? 'a' : 'x');
    }
    relay_all(bench, relay);

    for (const struct fake_queue *queue = bench->queues; queue < bench->queues + QUEUES; queue++) {
        assert_int_equal(queue->released, queue->arrived);
        for (size_t i = 0; i < queue->arrived; i++)
            assert_int_equal(queue->frames[i].verdict == NIDSD_VERDICT_DROP,
                             queue->bytes[i][PAYLOAD_AT] == 'x');
    }
    uint64_t packets = 0;
    for (unsigned i = 0; i < WORKERS; i++) {
        pthread_join(hands[i].thread, NULL);
        assert_true(nidsd_worker_counter(hands[i].worker, NIDSD_COUNTER_PACKETS) > 0);
        packets += nidsd_worker_counter(hands[i].worker, NIDSD_COUNTER_PACKETS);
        nidsd_worker_free(hands[i].worker);
    }
    assert_int_equal(packets, MAX_FRAMES);
    close_bench(bench);
    nidsd_relay_free(relay);
    nidsd_ruleset_free(ruleset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passive_queues_merge_by_arrival),
        cmocka_unit_test(a_frame_waits_for_queues_that_may_hide_an_earlier_one),
        cmocka_unit_test(a_clock_that_was_set_back_holds_no_frame),
        cmocka_unit_test(a_failed_queue_raises_the_alarm_and_the_others_are_drained),
        cmocka_unit_test(a_crowded_queue_passes_uninspected_only_on_request),
        cmocka_unit_test(lent_frames_come_back_in_order_with_their_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
