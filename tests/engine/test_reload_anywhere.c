/* Reloading the same rules, at any points of any conversation, changes no alert and no verdict. */
#include "tests/support/test.h"

#include <stdio.h>

#include "tests/support/engine_rig.h"
#include "tests/support/random.h"
#include "tests/tls/builder.h"

#define TCP "alert tcp any any -> any any "
#define HTTP "alert http any any -> any any "

/* clang-format off */
static const char rules[] =
    "alert ip any any -> any any (sid:1;)\n"
    "alert tls any any -> any any (sid:2;)\n"
    "alert tls any any -> any any (tls.sni; content:\"alpha\"; sid:3;)\n"
    "drop tcp any any -> any any "
        "(content:\"omega\"; content:\"omega\"; distance:0; within:40; sid:4;)\n"
    TCP "(content:\"alpha\"; flowbits:set,a; flowint:n,+,1; sid:5;)\n"
    TCP "(content:\"gamma\"; flowbits:isset,a; flowint:n,>,1; sid:6;)\n"
    TCP "(content:\"alpha\"; content:\"beta\"; distance:0; sid:7;)\n"
    TCP "(content:\"POST\"; depth:4; sid:8;)\n"
    TCP "(content:\"beta\"; threshold:type threshold,track by_src,count 3,seconds 999; sid:9;)\n"
    HTTP "(http.uri; content:\"alpha\"; sid:10;)\n"
    HTTP "(http.uri; content:\"beta\"; flowbits:isset,a; sid:11;)\n"
    HTTP "(http.method; content:\"POST\"; http.request_body; content:\"gamma\"; sid:12;)\n"
    HTTP "(content:\"gamma\"; http.header; content:\"beta\"; sid:13;)\n"
    HTTP "(content:\"POST\"; http.request_body; content:\"alpha\"; sid:14;)\n"
    HTTP "(file.data; content:\"alpha\"; content:\"gamma\"; sid:15;)\n"
    HTTP "(http.request_body; content:!\"beta\"; sid:16;)\n"
    HTTP "(frame:http.stream; content:\"gamma\"; sid:17;)\n";
/* clang-format on */

/* It never matches. It comes and goes, so the others change places, and flows are reviewed. */
static const char intruder[] =
    HTTP "(content:\"alpha\"; http.uri; content:\"never\"; flowbits:set,b; priority:1; sid:99;)\n";

enum {
    CONVERSATIONS = 24,
    RELOAD_ONE_IN = 12,
    MAX_TEXT = 8192,
};

static struct engine_rig rig;
static struct {
    uint64_t traffic_seed;
    uint64_t reload_seed; /* 0 for no reloads */
    size_t reloads;
    uint64_t history; /* a digest of each packet's verdict, and of when the alerts came */
} run;

static uint32_t below(size_t bound)
{
    return random_below(&run.traffic_seed, bound);
}

static void send_segment(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    if (run.reload_seed && random_below(&run.reload_seed, RELOAD_ONE_IN) == 0) {
        char text[sizeof(rules) + sizeof(intruder)];
        snprintf(text, sizeof(text), "%s%s", rules, run.reloads++ % 3 ? intruder : "");
        engine_rig_reload(&rig, text, NULL, NULL);
    }
    engine_rig_tcp(&rig, direction, NIDSD_TCP_ACK, bytes);
    run.history = nidsd_hash_word(run.history, 2 * rig.alert_count + rig.dropped);
}

static void send_in_pieces(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    while (bytes.length) {
        size_t size = 1 + below(below(2) ? 60 : 1400);
        send_segment(direction, nidsd_slice_first(bytes, size));
        bytes = nidsd_slice_after(bytes, size);
        if (below(3) || bytes.length == 0)
            send_segment(!direction, BYTES(""));
    }
}

static struct nidsd_slice words(size_t most_words, size_t most_padding)
{
    static const char *const choices[] = { "alpha", "beta",  "gamma", "alpha",
                                           "beta",  "gamma", "omega" };
    static uint8_t dots[MAX_TEXT];
    memset(dots, '.', sizeof(dots));
    struct nidsd_slice text = BYTES("x");
    for (size_t count = below(most_words + 1); count; count--) {
        struct nidsd_slice padding = nidsd_slice_of(dots, below(most_padding));
        text = JOIN(text, padding, nidsd_slice_text(choices[below(NIDSD_COUNT_OF(choices))]));
    }
    return text;
}

static void send_message(enum nidsd_direction direction, struct nidsd_slice first_line)
{
    struct nidsd_slice header = words(2, 20);
    struct nidsd_slice body = words(4, 1500);
    char length[64];
    snprintf(length, sizeof(length), "\r\nContent-Length: %zu\r\n\r\n", body.length);
    send_in_pieces(direction, JOIN(first_line, BYTES("\r\nHost: a\r\nX: "), header,
                                   nidsd_slice_text(length), body));
}

static void converse(size_t kind)
{
    rig.ends[0].port++;
    engine_rig_connect(&rig);
    for (size_t turn = 0; turn < 2; turn++) {
        if (kind == 0) {
            send_in_pieces(turn, words(8, 1000));
        } else if (kind == 1) {
            send_in_pieces(turn, tls_record(22, turn ? tls_server_hello("", BYTES(""))
                                                     : tls_client_hello(
                                                           "", tls_server_name("alpha.example"))));
        } else {
            send_message(NIDSD_TO_SERVER, JOIN(BYTES("POST /"), words(3, 20), BYTES(" HTTP/1.1")));
            send_message(NIDSD_TO_CLIENT, BYTES("HTTP/1.1 200 OK"));
        }
    }
    if (below(2))
        engine_rig_disconnect(&rig);
    tls_builder_release(NULL);
}

static void play(const char *settings, uint64_t reload_seed)
{
    memset(&run, 0, sizeof(run));
    run.reload_seed = reload_seed;
    engine_rig_open(&rig, rules, settings, NULL);
    for (size_t i = 0; i < CONVERSATIONS; i++)
        converse(i % 4);
    engine_rig_finish(&rig);
    engine_rig_close(&rig);
    assert_string_equal(rig.messages, "");
}

static void compare_runs(const char *settings)
{
    static struct engine_rig undisturbed;
    play(settings, 0);
    undisturbed = rig;
    uint64_t history = run.history;
    assert_in_range(rig.alert_count, 200, ENGINE_RIG_MAX_ALERTS - 1);
    play(settings, 1);
    assert_true(run.reloads > 25);
    assert_int_equal(rig.alert_count, undisturbed.alert_count);
    assert_memory_equal(rig.sids, undisturbed.sids, sizeof(rig.sids));
    assert_int_equal(run.history, history);
}

static void passive(void **state)
{
    compare_runs("mpm-algo=ac");
}

static void enforcing(void **state)
{
    compare_runs("mpm-algo=ac\ninline.enabled=yes");
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(passive), cmocka_unit_test(enforcing) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
