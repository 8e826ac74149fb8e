/* Keywords that remember: flow state, bits, numbers and thresholds. */
#include <stdio.h>

#include "tests/ruleset/cases.h"

struct state_case {
    const char *options[3]; /* of rules with sids from 1 */
    const char *packets;    /* those on which the last rule alerts */
    const char *thresholds;
};

/* Six datagrams, "p1" to "p6", a second apart. The server sends the third. */
static void run_case(const struct state_case *test)
{
    static struct engine_rig rig;
    char rules[1024];
    size_t length = 0;
    uint32_t sid = 0;
    for (; sid < NIDSD_COUNT_OF(test->options) && test->options[sid]; sid++)
        length += snprintf(rules + length, sizeof(rules) - length,
                           "alert udp any any -> any any (content:\"p\"; %s sid:%u;)\n",
                           test->options[sid], sid + 1);
    engine_rig_open(&rig, rules, NULL, test->thresholds);
    char packets[16] = "";
    for (int number = '1'; number <= '6'; number++) {
        const char payload[] = { 'p', (char)number };
        rig.alert_count = 0;
        engine_rig_udp(&rig, number == '3' ? NIDSD_TO_CLIENT : NIDSD_TO_SERVER,
                       nidsd_slice_of(payload, sizeof(payload)));
        rig.time_ns += 1000000000;
        for (size_t i = 0; i < rig.alert_count; i++) {
            if (rig.sids[i] == sid)
                packets[strlen(packets)] = (char)number;
        }
    }
    if (*rig.messages || strcmp(packets, test->packets) != 0)
        fail_msg("%s%salerted on '%s', not '%s'", rules, rig.messages, packets, test->packets);
    engine_rig_close(&rig);
}

static void run(const struct state_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        run_case(&cases[i]);
}

static void test_flow(void **state)
{
    static const struct state_case cases[] = {
        { { "flow:to_server;" }, "12456" },
        { { "flow:from_server;" }, "3" },
        { { "flow:established;" }, "3456" },
        { { "flow:not_established;" }, "12" },
        { { "flow:stateless,no_stream;" }, "123456" },
        { { "flow:only_stream;" }, "" },
        { { "flow.age:>3;" }, "56" },
        { { "flow.pkts_toserver:2;" }, "23" },
        { { "flow.pkts_toclient:0;" }, "12" },
        { { "flow.pkts:both,>0;" }, "3456" },
        { { "flow.bytes:either,>100;" }, "456" },
        { { "flow.bytes_toclient:>0; flow.bytes_toserver:<1kb;" }, "3456" },
        { { "stream_size:either,>,0;" }, "" },
        { { "content:\"2\"; bypass;", "rev:1;" }, "12" },
        { { "noalert;" }, "" },
        { { "flowbits:noalert; alert;" }, "123456" },
    };
    run(cases, NIDSD_COUNT_OF(cases));
}

static void test_flow_variables(void **state)
{
    static const struct state_case cases[] = {
        { { "content:\"2\"; flowbits:set,a;", "flowbits:isset,a;" }, "23456" },
        { { "content:\"2\"; flowbits:set,a;", "flowbits:isnotset,a;" }, "1" },
        { { "content:\"2\"; flowbits:set,a;", "content:\"5\"; flowbits:unset,a;",
            "flowbits:isset,b|a;" },
          "234" },
        { { "flowbits:toggle,a;", "flowbits:isset,a;" }, "135" },
        { { "flowbits:set,a;", "flowint:a,isset;" }, "" },
        { { "flowint:n,+,2;", "flowint:n,>,6;" }, "456" },
        { { "content:\"2\"; flowint:n,=,5;", "flowint:n,notset;" }, "1" },
        { { "content:\"1\"; flowint:n,=,5;", "content:!\"1\"; flowint:n,-,1;", "flowint:n,<=,2;" },
          "456" },
        { { "flowint:n,-,1;", "flowint:n,isset;" }, "" },
        { { "flowint:n,+,1;", "flowint:m,=,3;", "flowint:n,==,m;" }, "3" },
        { { "flowint:n,!=,1;" }, "" },
        { { "pcre:\"/p([24])/,flow:last\";", "flowvar:last,\"2\";" }, "23" },
        { { "pcre:\"/p(?P<pkt_last>[24])/\";", "pktvar:last,\"2\";" }, "2" },
    };
    run(cases, NIDSD_COUNT_OF(cases));
}

static void test_host_bits(void **state)
{
    static const struct state_case cases[] = {
        { { "content:\"1\"; xbits:set,a,track ip_src,expire 4;", "xbits:isset,a,track ip_src;" },
          "124" },
        { { "content:\"1\"; xbits:set,a,track ip_src;", "xbits:isset,a,track ip_dst;" }, "3" },
        { { "content:\"2\"; xbits:set,a,track ip_pair;", "xbits:isnotset,a,track ip_pair;" }, "1" },
        { { "content:\"1\"; hostbits:set,a;", "content:\"5\"; hostbits:unset,a;",
            "hostbits:isset,a,src;" },
          "124" },
        { { "hostbits:toggle,a;", "hostbits:isset,a;" }, "1346" },
    };
    run(cases, NIDSD_COUNT_OF(cases));
}

static void test_thresholds(void **state)
{
    static const struct state_case cases[] = {
        { { "threshold:type limit,track by_rule,count 1,seconds 3;" }, "14" },
        { { "threshold:type limit,track by_src,count 1,seconds 60;" }, "13" },
        { { "threshold:type limit,track by_rule,count 1,seconds 0;" }, "123456" },
        { { "threshold:type threshold,track by_flow,count 3,seconds 60;" }, "36" },
        { { "threshold:seconds 60,count 2,track by_both,type both;" }, "2" },
        { { "threshold:type backoff,track by_flow,count 1,multiplier 2;" }, "124" },
        { { "detection_filter:track by_dst,count 3,seconds 60;" }, "56" },
    };
    run(cases, NIDSD_COUNT_OF(cases));
}

static void test_threshold_config(void **state)
{
    static const struct state_case cases[] = {
        { { "rev:1;" }, "", "suppress gen_id 1, sig_id 1 # noisy\n" },
        { { "rev:1;" }, "123456", "suppress gen_id 2, sig_id 1\n" },
        { { "rev:1;" },
          "3",
          "suppress gen_id 1, sig_id 1, track by_src, ip [10.0.0.1,10.9.9.9]\n" },
        { { "rev:1;" }, "", "suppress gen_id 0, sig_id 0, track by_either, ip $HOME_NET\n" },
        { { "threshold:type limit,track by_rule,count 1,seconds 9;" },
          "12",
          "event_filter gen_id 1, sig_id 1, type limit, track by_rule, count 2, seconds 9\n" },
        { { "rev:1;", "threshold:type limit,track by_rule,count 1,seconds 9;" },
          "1",
          "threshold gen_id 1, sig_id 0, type limit, track by_rule, count 2, seconds 9\n" },
        { { "rev:1;", "rev:1;" },
          "12",
          "threshold gen_id 1, sig_id 0, type limit, track by_rule, count 2, seconds 9\n" },
        { { "rev:1;", "rev:1;" },
          "12456",
          "suppress gen_id 1, sig_id 0, track by_dst, ip 10.0.0.1\n"
          "suppress gen_id 1, sig_id 1\n" },
    };
    run(cases, NIDSD_COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flow),
        cmocka_unit_test(test_flow_variables),
        cmocka_unit_test(test_host_bits),
        cmocka_unit_test(test_thresholds),
        cmocka_unit_test(test_threshold_config),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
