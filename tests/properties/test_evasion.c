/*
 * However a conversation is encoded and delivered, each needle in it raises its alert. Inline, the
 * receiver never gets a needle that a rule drops, and gets all of a conversation that has none.
 *
 * With NIDSD_CAPTURE=FILE, the last round's packets are written there.
 */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/properties/rounds.h"
#include "tests/properties/traffic/delivery.h"
#include "tests/properties/traffic/packets.h"
#include "tests/support/engine_rig.h"

#define HTTP "app-layer.protocols.http.libhtp.default-config."
#define SMTP "app-layer.protocols.smtp.inspected-tracker."
#define COMMON "packet-alert-max=200\ndefrag.memcap=2 MiB\n"
/* These bring every boundary within a few packets. */
#define NARROW \
    COMMON "stream.reassembly.look-back=200\nstream.reassembly.depth=60000\n" \
           "stream.reassembly.toserver-chunk-size=300\n" \
           "stream.reassembly.toclient-chunk-size=100\n" HTTP "request-body-limit=5000\n" HTTP \
           "request-body-minimal-inspect-size=1000\n" HTTP \
           "request-body-inspect-window=400\n" HTTP "response-body-limit=6000\n" HTTP \
           "response-body-minimal-inspect-size=300\n" HTTP \
           "response-body-inspect-window=800\n" SMTP "content-limit=4000\n" SMTP \
           "content-inspect-min-size=700\n" SMTP "content-inspect-window=400\n"
#define INLINE "inline.enabled=yes\n"

static const struct limits usual = { 2048,
                                     { { 32 << 10, 4 << 10, 100 << 10 },
                                       { 40 << 10, 16 << 10, 100 << 10 } },
                                     { 32 << 10, 4 << 10, 100000 },
                                     1 << 20 };
static const struct limits narrow = {
    200, { { 1000, 400, 5000 }, { 300, 800, 6000 } }, { 700, 400, 4000 }, 60000
};

struct sensor {
    const char *action;
    const char *settings;
    const struct limits *limits;
    size_t rounds;
    bool has_one_rule; /* so that the engine parses and keeps as little as it can */
};

static struct engine_rig rig;
static uint32_t alerts[SIDS];
static FILE *capture;

static void on_event(void *user, const struct nidsd_event *event)
{
    alerts[nidsd_event_sid(event)]++;
}

static void begin_capture(void)
{
    static const uint32_t header[] = { 0xa1b23c4d, 0x00040002, 0, 0, 1 << 18, 1 };
    const char *path = getenv("NIDSD_CAPTURE");
    capture = path ? fopen(path, "we") : NULL;
    if (capture)
        fwrite(header, sizeof(header), 1, capture);
}

static bool show(struct text packet)
{
    struct text bytes = ethernet_frame(packet);
    rig.time_ns += below(3000000);
    if (capture) {
        const uint32_t header[] = { rig.time_ns / NIDSD_NS_PER_SECOND,
                                    rig.time_ns % NIDSD_NS_PER_SECOND, bytes.length, bytes.length };
        fwrite(header, sizeof(header), 1, capture);
        fwrite(bytes.data, bytes.length, 1, capture);
    }
    struct nidsd_frame frame = { bytes.data, bytes.length, bytes.length, rig.time_ns,
                                 .link_type = 1 };
    nidsd_worker_inspect(rig.worker, &frame, 1);
    return frame.verdict == NIDSD_VERDICT_PASS;
}

static void run(struct delivery *delivery, const struct conversation *conversation)
{
    static uint32_t clients;
    struct nidsd_error err;
    nidsd_worker_free(rig.worker);
    rig.worker = nidsd_worker_new(rig.ruleset, 1, on_event, NULL, &err);
    assert_non_null(rig.worker);
    for (int type = one_in(2) ? NIDSD_EVENT_FILE : 0; type; type--)
        nidsd_worker_subscribe(rig.worker, type, NULL);
    memset(alerts, 0, sizeof(alerts));
    begin_capture();
    delivery->client = ++clients;
    delivery->show = show;
    deliver(delivery, conversation);
    if (capture)
        fclose(capture);

    /* A connection that closes in good order must not wait for its time-out. */
    const struct habits *habits = &delivery->habits;
    if (habits->ending == ENDS_WITH_FIN && !habits->unseen[CLIENT] && !habits->unseen[SERVER] &&
        delivery->arrived && !conversation->over_udp)
        return;
    rig.time_ns += 601 * NIDSD_NS_PER_SECOND;
    if (one_in(2))
        nidsd_worker_tick(rig.worker, rig.time_ns);
    else
        nidsd_worker_flush(rig.worker);
}

static const char *describe(uint32_t sid, const char *fault)
{
    static char text[256];
    snprintf(text, sizeof(text), "sid %u %s (%s form %u)", sid, fault, place_name(place_of(sid)),
             (sid - 1) % FORMS);
    return text;
}

static const char *check_alerts(const struct habits *habits)
{
    for (uint32_t sid = 1; sid < SIDS; sid++) {
        bool is_due = true;
        for (size_t side = 0; side < 2; side++)
            is_due &= !habits->unseen[side] || is_understood_one_way(place_of(sid), !side);
        if (is_due && alerts[sid] < planting.counts[sid])
            return describe(sid, "is hidden");
        if (alerts[sid] && !planting.counts[sid])
            return describe(sid, "has no cause");
    }
    return NULL;
}

static const char *check_verdicts(const struct delivery *delivery)
{
    uint32_t sid = planting.target_sid;
    if (delivery->mark_arrived)
        return describe(sid, "let its needle arrive");
    if (delivery->needle_waited && planting.target <= IN_STREAM_TO_CLIENT)
        return describe(sid, "let its needle cross behind a hole");
    return alerts[sid] ? NULL : describe(sid, "did not alert");
}

static void load_rules(const struct sensor *sensor, uint32_t only_sid)
{
    char *rules = needle_rules(sensor->action, only_sid);
    engine_rig_close(&rig);
    engine_rig_open(&rig, rules, sensor->settings, NULL);
    free(rules);
    assert_string_equal(rig.messages, "");
}

/* Returns what went wrong, or NULL. */
static const char *play(const struct sensor *sensor, struct delivery *delivery)
{
    bool drops = strcmp(sensor->action, "drop") == 0;
    bool is_inline = strstr(sensor->settings, INLINE);
    planting = (struct planting){ *sensor->limits, below(PLACES),
                                  drops || sensor->has_one_rule || one_in(4) };
    if (drops && !sensor->has_one_rule && one_in(5))
        planting.target = PLACES;
    const struct conversation *conversation = make_conversation(one_in(8));
    if (sensor->has_one_rule)
        load_rules(sensor, planting.target_sid);

    struct habits *habits = &delivery->habits;
    if (!one_in(10))
        *habits = random_habits();
    if (!is_inline && !conversation->needs_both_ways && one_in(8))
        habits->unseen[below(2)] = true;
    /* Inline, the sensor sees every packet before its receiver does. */
    if (is_inline && habits->acks == ACKS_EARLY)
        habits->acks = ACKS_EACH;
    run(delivery, conversation);
    if (drops && planting.target_sid)
        return check_verdicts(delivery);
    if (!delivery->arrived || delivery->refused)
        return "a harmless packet was dropped";
    return check_alerts(habits);
}

static void test_sensor(void **state)
{
    const struct sensor *sensor = *state;
    if (!sensor->has_one_rule)
        load_rules(sensor, 0);
    struct rounds rounds = rounds_from_environment(sensor->rounds);
    size_t failures = 0;
    for (uint64_t seed = rounds.first; seed < rounds.first + rounds.count; seed++) {
        begin_round(seed);
        struct delivery delivery = { 0 };
        const char *fault = play(sensor, &delivery);
        const struct habits *h = &delivery.habits;
        if (fault)
            print_error("NIDSD_SEED=%llu: %s; acks %d, ending %d%s%s%s%s%s%s%s%s\n",
                        (unsigned long long)seed, fault, h->acks, h->ending,
                        h->cuts ? ", cuts" : "", h->reorders ? ", reorders" : "",
                        h->repeats ? ", repeats" : "", h->fragments ? ", fragments" : "",
                        h->chaff ? ", chaff" : "", h->timestamps ? ", timestamps" : "",
                        h->data_in_syn ? ", data in the SYN" : "",
                        h->unseen[CLIENT] || h->unseen[SERVER] ? ", one way" : "");
        failures += fault != NULL;
    }
    assert_int_equal(failures, 0);
}

static int clean_up(void **state)
{
    engine_rig_close(&rig);
    end_rounds();
    return 0;
}

int main(int argc, char **argv)
{
    static struct sensor sensors[] = {
        { "alert", COMMON, &usual, 50 },
        { "alert", NARROW, &narrow, 220 },
        { "alert", NARROW INLINE, &narrow, 60 },
        { "drop", COMMON INLINE, &usual, 50 },
        { "drop", NARROW INLINE, &narrow, 120 },
        { "alert", NARROW, &narrow, 30, true },
        { "drop", NARROW INLINE, &narrow, 20, true },
    };
    const struct CMUnitTest tests[] = {
        { "passive", test_sensor, .initial_state = &sensors[0] },
        { "passive_narrow", test_sensor, .initial_state = &sensors[1] },
        { "inline_narrow", test_sensor, .initial_state = &sensors[2] },
        { "dropping", test_sensor, .initial_state = &sensors[3] },
        { "dropping_narrow", test_sensor, .initial_state = &sensors[4] },
        { "passive_one_rule", test_sensor, .initial_state = &sensors[5] },
        { "dropping_one_rule", test_sensor, .initial_state = &sensors[6] },
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
