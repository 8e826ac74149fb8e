/* What a worker keeps, and what it does anew, when it switches to another rule set. */
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/worker.h"
#include "tests/support/engine_rig.h"

#define TCP(options) "alert tcp any any -> any any (" options ")\n"
#define UDP(options) "alert udp any any -> any any (" options ")\n"
#define HTTP(options) "alert http any any -> any any (" options ")\n"
/* It comes first in running order and has the first variable, so it renumbers the others. */
#define INTRUDER HTTP("http.uri; content:\"never\"; flowbits:set,other; priority:1; sid:900;")
#define SETTINGS "mpm-algo=ac\n"
#define INLINE SETTINGS "inline.enabled=yes\n"

static struct engine_rig rig;

static int close_rig(void **state)
{
    assert_string_equal(rig.messages, "");
    engine_rig_close(&rig);
    return 0;
}

static void start(const char *rules)
{
    engine_rig_open(&rig, rules, SETTINGS, NULL);
}

static void reload(const char *rules)
{
    engine_rig_reload(&rig, rules, NULL, NULL);
}

static void datagram(enum nidsd_direction direction, const char *text)
{
    engine_rig_udp(&rig, direction, nidsd_slice_text(text));
}

static void ask(const char *text)
{
    engine_rig_say(&rig, NIDSD_TO_SERVER, text);
}

static void answer(const char *text)
{
    engine_rig_say(&rig, NIDSD_TO_CLIENT, text);
}

static void variables_carry_over_by_name(void **state)
{
    start(UDP(
        "content:\"a\"; flowbits:set,x; flowint:n,+,2; pcre:\"/(a+)/,flow:x\"; noalert; sid:1;"));
    datagram(NIDSD_TO_SERVER, "aaa");
    reload(INTRUDER); /* a set that does not know the names */
    datagram(NIDSD_TO_SERVER, "-");
    reload(INTRUDER UDP("flowbits:isset,other; sid:2;") UDP("flowbits:isset,x; sid:3;") UDP(
        "flowint:n,==,2; sid:4;") UDP("flowvar:x,\"aaa\"; sid:5;") UDP("flowbits:isset,n; sid:6;"));
    datagram(NIDSD_TO_SERVER, "-");
    assert_string_equal(engine_rig_finish(&rig), "3 4 5");
}

static void host_bits_carry_over(void **state)
{
    start(UDP("content:\"a\"; xbits:set,seen,track ip_src; noalert; sid:1;"));
    datagram(NIDSD_TO_SERVER, "a");
    reload(UDP("content:\"b\"; xbits:isset,seen,track ip_src; sid:2;"));
    rig.ends[0].port++;
    datagram(NIDSD_TO_SERVER, "b");
    assert_string_equal(engine_rig_finish(&rig), "2");
}

#define LIMITED(sid) \
    UDP("content:\"a\"; threshold:type limit,track by_src,count 1,seconds 60; sid:" #sid ";")
#define THIRD UDP("content:\"a\"; detection_filter:track by_src,count 2,seconds 60; sid:7;")

static void thresholds_carry_over_by_sid(void **state)
{
    start(LIMITED(5) THIRD);
    datagram(NIDSD_TO_SERVER, "a");
    datagram(NIDSD_TO_SERVER, "a");
    engine_rig_reload(&rig, LIMITED(4) LIMITED(5) THIRD, NULL,
                      "rate_filter gen_id 1, sig_id 5, track by_src, count 9, seconds 9, "
                      "new_action drop, timeout 9");
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_finish(&rig), "5 4 7");
}

#define BOTH(count) \
    UDP("content:\"a\"; threshold:type both,track by_src,count " #count ",seconds 60; sid:1;")

static void a_threshold_with_another_count_alerts_once_in_its_period(void **state)
{
    start(BOTH(9));
    for (size_t i = 0; i < 3; i++)
        datagram(NIDSD_TO_SERVER, "a");
    reload(BOTH(2));
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_alerts(&rig), "1");
    reload(BOTH(5));
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_finish(&rig), "1");
}

/* The bytes that are mapped for machine code made at run time. */
static size_t machine_code_size(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    size_t size = 0;
    for (char line[512]; fgets(line, sizeof(line), maps);) {
        char *rest;
        size_t start = strtoull(line, &rest, 16);
        if (strstr(line, " rwxp "))
            size += strtoull(rest + 1, NULL, 16) - start;
    }
    fclose(maps);
    return size;
}

static void machine_code_is_shared_and_given_back(void **state)
{
    static char rules[32 << 10];
    for (size_t sid = 1, length = 0; sid <= 300; sid++)
        length += snprintf(rules + length, sizeof(rules) - length,
                           UDP("pcre:\"/^(a|bc)+%zu$/\"; sid:%zu;"), sid, sid);
    start(INTRUDER);
    size_t without = machine_code_size();
    reload(rules);
    size_t with = machine_code_size();
    struct nidsd_error err;
    struct nidsd_ruleset *twin =
        nidsd_ruleset_new_successor(rig.ruleset, rig.ruleset->settings, NULL, NULL, &err);
    assert_true(nidsd_ruleset_add(twin, NIDSD_TEXT_RULES, "twin", rules, strlen(rules), &err));
    assert_int_equal(machine_code_size(), with);
    nidsd_ruleset_free(twin);

    reload(rules);
    datagram(NIDSD_TO_SERVER, "abc77");
    reload(INTRUDER);
    assert_int_equal(machine_code_size(), without);
    assert_string_equal(engine_rig_finish(&rig), "77");
}

static void a_written_dataset_keeps_its_entries(void **state)
{
    const char *rule = UDP("ip.src; dataset:set,hosts,type ipv4; sid:1;");
    start(rule);
    datagram(NIDSD_TO_SERVER, "a");
    reload(rule);
    reload(rule);
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_alerts(&rig), "1");
    rig.ends[0].address[3]++;
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_finish(&rig), "1 1");
}

static void a_dynamic_rule_stays_awake(void **state)
{
    const char *rules = "activate udp any any -> any any (content:\"a\"; activates:1; sid:1;)\n"
                        "dynamic udp any any -> any any (activated_by:1; count:2; sid:2;)\n";
    start(rules);
    nidsd_worker_subscribe(rig.worker, NIDSD_EVENT_PACKET, NULL);
    datagram(NIDSD_TO_SERVER, "a");
    datagram(NIDSD_TO_SERVER, "b");
    size_t logged = rig.event_counts[NIDSD_EVENT_PACKET];
    reload(rules);
    datagram(NIDSD_TO_SERVER, "c");
    datagram(NIDSD_TO_SERVER, "d");
    assert_int_equal(rig.event_counts[NIDSD_EVENT_PACKET], logged + 1);
}

#define FROM_HOME "alert ip $HOME_NET any -> any any (sid:2;)\n"
#define ANY_IP "alert ip any any -> any any (sid:1;)\n"

static void only_newer_ip_rules_run_on_an_open_flow(void **state)
{
    engine_rig_open(&rig, ANY_IP FROM_HOME, SETTINGS "vars.address-groups.HOME_NET=192.0.2.0/24",
                    NULL);
    datagram(NIDSD_TO_SERVER, "a");
    datagram(NIDSD_TO_CLIENT, "a");
    const char *home = "vars.address-groups.HOME_NET=198.51.100.0/24";
    for (size_t i = 0; i < 3; i++) {
        engine_rig_reload(&rig, ANY_IP FROM_HOME, home, NULL);
        datagram(NIDSD_TO_SERVER, "a");
    }
    assert_string_equal(engine_rig_alerts(&rig), "1 1");
    datagram(NIDSD_TO_CLIENT, "a");
    datagram(NIDSD_TO_CLIENT, "a");
    assert_string_equal(engine_rig_finish(&rig), "1 1 2");
}

static void a_new_rule_finds_an_attack_that_began_before_it(void **state)
{
    start(INTRUDER);
    engine_rig_connect(&rig);
    ask("....att");
    reload(TCP("content:\"attack\"; sid:1;"));
    ask("ack....");
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static void only_new_rules_look_back_at_the_stream(void **state)
{
    engine_rig_open(&rig, TCP("content:\"attack\"; sid:1;"),
                    SETTINGS "stream.reassembly.toserver-chunk-size=8", NULL);
    engine_rig_connect(&rig);
    ask("....attack....");
    ask(".");
    assert_string_equal(engine_rig_alerts(&rig), "1");
    reload(TCP("content:\"attack\"; rev:2; sid:1;") TCP("content:\"attack\"; sid:2;"));
    reload(TCP("content:\"attack\"; rev:2; sid:1;") TCP("content:\"attack\"; sid:2;"));
    ask("..............");
    assert_string_equal(engine_rig_finish(&rig), "1 2");
}

#define URI(rest) HTTP("http.uri; content:\"/evil\"; " rest)
#define EARLY URI("sid:1;")
#define LATE URI("http.request_body; content:\"attack\"; sid:2;")

static void an_open_transaction_meets_each_rule_once(void **state)
{
    engine_rig_open(&rig, EARLY LATE, INLINE, NULL);
    engine_rig_connect(&rig);
    ask("POST /evil HTTP/1.1\r\nHost: a\r\nContent-Length: 12\r\n\r\n...att");
    assert_string_equal(engine_rig_alerts(&rig), "1");
    reload(INTRUDER URI("rev:2; sid:1;") LATE URI("sid:3;"));
    ask("ack...");
    assert_string_equal(engine_rig_alerts(&rig), "1 3 2");
    /* The request is complete now, and still held. */
    reload(URI("rev:3; sid:1;") URI("rev:2; sid:3;")
               HTTP("http.request_body; content:\"attack\"; sid:4;"));
    answer("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
    assert_string_equal(engine_rig_finish(&rig), "1 3 2 4");
}

static void an_idle_flow_meets_new_rules_when_it_ends(void **state)
{
    engine_rig_open(&rig, INTRUDER, INLINE, NULL);
    engine_rig_connect(&rig);
    ask("GET /evil HTTP/1.1\r\nHost: a\r\n\r\n");
    reload(EARLY);
    reload(INTRUDER EARLY);
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static void a_removed_rule_stops_waiting(void **state)
{
    engine_rig_open(&rig, LATE, INLINE, NULL);
    engine_rig_connect(&rig);
    ask("POST /evil HTTP/1.1\r\nHost: a\r\nContent-Length: 12\r\n\r\n...att");
    reload(INTRUDER);
    ask("ack...");
    assert_string_equal(engine_rig_finish(&rig), "");
}

static void a_parser_keeps_what_new_rules_want(void **state)
{
    start(UDP("content:\"a\"; sid:1;"));
    engine_rig_connect(&rig);
    ask("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
    reload(HTTP("file.data; content:\"attack\"; sid:2;")
               HTTP("frame:http.stream; content:\"OK\"; sid:3;"));
    answer("HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nattack");
    assert_string_equal(engine_rig_finish(&rig), "2 3");
}

static void a_new_drop_rule_blocks_an_open_flow(void **state)
{
    engine_rig_open(&rig, INTRUDER, INLINE, NULL);
    engine_rig_connect(&rig);
    ask("GET /evil HTTP/1.1\r\nHost: a\r\n\r\n");
    assert_false(rig.worker->tracker.guards);
    reload("drop http any any -> any any (http.uri; content:\"/evil\"; sid:1;)");
    assert_true(rig.worker->tracker.guards);
    engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_ACK, nidsd_slice_text("HTTP/1.1 200 OK\r\n"));
    assert_true(rig.dropped);
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static void fragments_and_other_settings_outlast_a_reload(void **state)
{
    start(INTRUDER);
    rig.ends[0].fragment = 0x2000;
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_UDP,
                  nidsd_slice_of("\0\1\0\2\0\x14\0\0.....att", 16));
    engine_rig_reload(&rig, "drop udp any any -> any any (content:\"attack\"; sid:1;)", INLINE,
                      NULL);
    rig.ends[0].fragment = 2;
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_UDP, nidsd_slice_text("ack."));
    assert_false(rig.dropped);
    assert_string_equal(engine_rig_finish(&rig), "1");
}

static struct nidsd_ruleset *successor_of(const struct nidsd_ruleset *ruleset)
{
    struct nidsd_error err;
    return nidsd_ruleset_new_successor(ruleset, ruleset->settings, NULL, NULL, &err);
}

static void a_switch_needs_a_compiled_successor_and_may_be_given_up(void **state)
{
    struct nidsd_error err;
    start(UDP("content:\"a\"; sid:1;"));
    struct nidsd_ruleset *child = successor_of(rig.ruleset);
    assert_null(successor_of(child));
    assert_null(nidsd_switchover_new(rig.worker, child, &err));
    assert_true(nidsd_ruleset_compile(child, &err));
    struct nidsd_ruleset *grandchild = successor_of(child);
    assert_true(nidsd_ruleset_compile(grandchild, &err));
    assert_null(nidsd_switchover_new(rig.worker, grandchild, &err));
    assert_null(nidsd_switchover_new(rig.worker, rig.ruleset, &err));
    assert_int_equal(err.code, NIDSD_ERR_INVALID);

    struct nidsd_switchover *unused = nidsd_switchover_new(rig.worker, child, &err);
    assert_non_null(unused);
    nidsd_switchover_free(unused);
    nidsd_ruleset_free(child);
    nidsd_ruleset_free(grandchild);
    datagram(NIDSD_TO_SERVER, "a");
    assert_string_equal(engine_rig_finish(&rig), "1");
}

#define TEST(name) cmocka_unit_test_teardown(name, close_rig)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(variables_carry_over_by_name),
        TEST(host_bits_carry_over),
        TEST(thresholds_carry_over_by_sid),
        TEST(a_threshold_with_another_count_alerts_once_in_its_period),
        TEST(machine_code_is_shared_and_given_back),
        TEST(a_written_dataset_keeps_its_entries),
        TEST(a_dynamic_rule_stays_awake),
        TEST(only_newer_ip_rules_run_on_an_open_flow),
        TEST(a_new_rule_finds_an_attack_that_began_before_it),
        TEST(only_new_rules_look_back_at_the_stream),
        TEST(an_open_transaction_meets_each_rule_once),
        TEST(an_idle_flow_meets_new_rules_when_it_ends),
        TEST(a_removed_rule_stops_waiting),
        TEST(a_parser_keeps_what_new_rules_want),
        TEST(a_new_drop_rule_blocks_an_open_flow),
        TEST(fragments_and_other_settings_outlast_a_reload),
        TEST(a_switch_needs_a_compiled_successor_and_may_be_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
