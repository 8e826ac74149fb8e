/* Near app-layer.memcap, the parsers that matter least give way. */
#include "engine/worker.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

static const char rules[] =
    "alert http any any -> any any (http.uri; content:\"/attack\"; sid:1;)\n"
    "alert http any any -> any any (http.request_body; content:\"early\"; sid:2;)\n"
    "alert tcp any any -> any any (content:\"in the stream\"; sid:3;)\n";

struct client {
    struct engine_rig_end ends[2];
};

static struct engine_rig rig;
static uint16_t last_port = 1024;

static void say(struct client *client, const char *text)
{
    memcpy(rig.ends, client->ends, sizeof(rig.ends));
    engine_rig_say(&rig, NIDSD_TO_SERVER, text);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, nidsd_slice_text(""));
    memcpy(client->ends, rig.ends, sizeof(rig.ends));
}

static struct client connect_and_say(const char *text)
{
    struct client client;
    rig.ends[NIDSD_TO_SERVER].port = ++last_port;
    engine_rig_connect(&rig);
    memcpy(client.ends, rig.ends, sizeof(rig.ends));
    say(&client, text);
    return client;
}

/* It stops before its body is long enough to be inspected. */
static struct client stall_upload(const char *start)
{
    static char filler[20000];
    memset(filler, '.', sizeof(filler) - 1);
    struct client client = connect_and_say("POST / HTTP/1.1\r\nContent-Length: 99999\r\n\r\n");
    say(&client, start);
    say(&client, filler);
    return client;
}

static void stall_uploads(void)
{
    for (size_t i = 0; i < 30; i++)
        stall_upload(".");
    assert_true(engine_rig_counter(&rig, "app_layer.evicted") > 0);
}

static void greedy_flows_do_not_blind_the_others(void **state)
{
    engine_rig_open(&rig, rules, "app-layer.memcap=256 KiB", NULL);
    struct client modest = connect_and_say("GET /att");
    stall_uploads();
    say(&modest, "ack HTTP/1.1\r\n\r\n");
    connect_and_say("GET /attack HTTP/1.1\r\n\r\n");
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.app.memcap"), 0);
    assert_string_equal(engine_rig_finish(&rig), "1 1");
    engine_rig_close(&rig);
}

static struct client shed_one(const char *settings)
{
    static char filler[60000];
    memset(filler, 'a', sizeof(filler) - 1);
    engine_rig_open(&rig, rules, settings, NULL);
    struct client largest = connect_and_say("POST / HTTP/1.1\r\nContent-Length: 999\r\nX: ");
    say(&largest, filler);
    say(&largest, "\r\n\r\nearly");
    stall_uploads();
    return largest;
}

static void a_shed_flow_is_inspected_first_and_keeps_its_stream_rules(void **state)
{
    struct client shed = shed_one("app-layer.memcap=256 KiB");
    assert_string_equal(engine_rig_alerts(&rig), "2");
    say(&shed, "in the stream");
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.app.memcap"), 1);
    assert_string_equal(engine_rig_finish(&rig), "2 3");
    engine_rig_close(&rig);
}

static void a_shed_flow_meets_the_exception_policy(void **state)
{
    struct client shed =
        shed_one("app-layer.memcap=256 KiB\ninline.enabled=yes\napp-layer.error-policy=drop-flow");
    assert_int_equal(engine_rig_counter(&rig, "ips.drop_reason.applayer_error"), 0);
    say(&shed, "more");
    assert_int_equal(engine_rig_counter(&rig, "ips.drop_reason.applayer_error"), 1);
    assert_true(rig.dropped);
    engine_rig_close(&rig);
}

static void among_small_parsers_the_longest_idle_give_way(void **state)
{
    engine_rig_open(&rig, rules, "app-layer.memcap=128 KiB", NULL);
    struct client busy = connect_and_say("GET /attack");
    for (size_t i = 0; i < 300; i++) {
        connect_and_say("GET / HTTP/1.1\r\n");
        rig.time_ns += NIDSD_NS_PER_SECOND / 2;
        say(&busy, "s");
    }
    say(&busy, " HTTP/1.1\r\n\r\n");
    assert_true(engine_rig_counter(&rig, "app_layer.evicted") > 0);
    assert_int_equal(engine_rig_counter(&rig, "packets.skipped.app.memcap"), 0);
    assert_string_equal(engine_rig_finish(&rig), "1");
    engine_rig_close(&rig);
}

/* The arena keeps its blocks, so their number shows the most that was ever in use. */
static size_t count_scratch_blocks(void)
{
    struct nidsd_arena *scratch = &rig.worker->scratch;
    size_t count = 0;
    for (; scratch->spare; count++)
        nidsd_arena_take(scratch, 200 << 10);
    return count;
}

static void a_burst_of_messages_does_not_pile_up_their_buffers(void **state)
{
    enum {
        MESSAGES = 20,
        LABELS = 15,
        NAMES = 200,
        SIZE = 12 + LABELS * 64 - 1 + NAMES * 6
    };
    uint8_t message[2 + SIZE] = { SIZE >> 8, SIZE & 0xff, [7] = NAMES };
    uint8_t *next = message + 2 + 12;
    for (size_t i = 0; i < LABELS; i++, next += 64)
        *(uint8_t *)memset(next, 'a', 64) = 63;
    for (next += 5; next < message + sizeof(message); next += 6)
        memcpy(next, (uint8_t[]){ 0xc0, 12 }, 2);

    engine_rig_open(&rig, "alert dns any any -> any any (dns.query; content:\"aaa\"; sid:1;)", NULL,
                    NULL);
    rig.ends[NIDSD_TO_CLIENT].port = 53;
    engine_rig_connect(&rig);
    for (size_t i = 0; i < MESSAGES; i++)
        engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK,
                       nidsd_slice_of(message, sizeof(message)));
    engine_rig_finish(&rig);
    assert_int_equal(engine_rig_counter(&rig, "detect.alert") +
                         engine_rig_counter(&rig, "detect.alert_queue_overflow"),
                     MESSAGES);
    assert_true(count_scratch_blocks() <= 3);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greedy_flows_do_not_blind_the_others),
        cmocka_unit_test(a_shed_flow_is_inspected_first_and_keeps_its_stream_rules),
        cmocka_unit_test(a_shed_flow_meets_the_exception_policy),
        cmocka_unit_test(among_small_parsers_the_longest_idle_give_way),
        cmocka_unit_test(a_burst_of_messages_does_not_pile_up_their_buffers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
