#include <stdio.h>

#include "tests/dcerpc/builder.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define PLAN(...) ((struct pdu_plan){ __VA_ARGS__ })
#define TO_SERVER "alert tcp any any -> any any (flow:to_server; "

static struct engine_rig rig;

static void say(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    engine_rig_send(&rig, direction, bytes, 1000);
}

/* Context 0 is rejected, and context 1 is interface 2. */
static void open_bound(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    engine_rig_connect(&rig);
    say(NIDSD_TO_SERVER, build_bind(PLAN(NIDSD_DCERPC_BIND, WHOLE), BYTES("\1\2")));
    say(NIDSD_TO_CLIENT, build_answer(PLAN(NIDSD_DCERPC_BIND_ACK, WHOLE), BYTES("\2\0")));
}

static void assert_alerts(const char *expected)
{
    assert_string_equal(engine_rig_finish(&rig), expected);
    engine_rig_close(&rig);
}

static void interfaces_versions_and_operations(void **state)
{
    static const struct {
        const char *options;
        bool matches;
    } cases[] = {
        { "dcerpc.iface:" INTERFACE "02;", true },
        { "dcerpc.iface:" INTERFACE "01;", false },
        { "dce_iface:" INTERFACE "02,=1,any_frag;", true },
        { "dce_iface:" INTERFACE "02, <2;", true },
        { "dcerpc.iface:" INTERFACE "02,>1;", false },
        { "dcerpc.iface:" INTERFACE "02,!1;", false },
        { "dce_iface:uuid " INTERFACE "02, version 0<>2, any_frag;", true },
        { "dce_iface:uuid " INTERFACE "02, version >=2;", false },
        { "dcerpc.opnum:15;", true },
        { "dcerpc.opnum:1, 12-15;", true },
        { "dcerpc.opnum:14,16-20;", false },
        { "dce_opnum:\"3 15-17\";", true },
        { "dcerpc.byte_order:little;", true },
        { "dcerpc.byte_order:big;", false },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        char rule[256];
        snprintf(rule, sizeof(rule), TO_SERVER "%s sid:1;)", cases[i].options);
        open_bound(rule, NULL);
        say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, .context = 1, .opnum = 15), BYTES("a")));
        if ((*engine_rig_finish(&rig) != '\0') != cases[i].matches)
            fail_msg("%s", rule);
        engine_rig_close(&rig);
    }
}

static void faulty_values_are_refused(void **state)
{
    static const char *const options[] = {
        "dcerpc.iface:" INTERFACE ";",
        "dcerpc.iface:" INTERFACE "02,1,2;",
        "dcerpc.iface:any_frag;",
        "dcerpc.opnum:65536;",
        "dcerpc.opnum:5-3;",
        "dcerpc.opnum:1,;",
        "dcerpc.stub_data; byte_test:2,=,1,0,dce,little;",
        "http.uri; byte_test:2,=,1,0,dce;",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(options); i++) {
        char rule[256];
        snprintf(rule, sizeof(rule), TO_SERVER "%s sid:1;)", options[i]);
        engine_rig_open(&rig, rule, NULL, NULL);
        assert_string_not_equal(rig.messages, "");
        engine_rig_close(&rig);
    }
}

static void a_call_in_a_rejected_context_has_no_interface(void **state)
{
    open_bound(TO_SERVER "dcerpc.iface:" INTERFACE "01; sid:1;)\n" TO_SERVER
                         "dcerpc.opnum:0; sid:2;)",
               NULL);
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE), BYTES("a")));
    assert_alerts("2");
}

static void a_call_need_not_wait_for_its_context_to_be_accepted(void **state)
{
    open_bound(TO_SERVER "dcerpc.iface:" INTERFACE "03; sid:1;)", NULL);
    struct pdu_plan plan = { NIDSD_DCERPC_ALTER_CONTEXT, WHOLE, .context = 5 };
    say(NIDSD_TO_SERVER, build_bind(plan, BYTES("\3")));
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, .context = 5), BYTES("a")));
    assert_alerts("1");
}

static void a_rule_fires_once_over_many_fragments(void **state)
{
    open_bound(TO_SERVER "dcerpc.opnum:1; dcerpc.stub_data; content:\"xy\"; sid:1;)\n" TO_SERVER
                         "dcerpc.opnum:2; dcerpc.stub_data; content:\"yz\"; sid:2;)",
               NULL);
    say(NIDSD_TO_SERVER, build_call(PLAN(0, FIRST, .opnum = 1), BYTES("x")));
    for (size_t i = 0; i < 50; i++)
        say(NIDSD_TO_SERVER, build_call(PLAN(.opnum = 3), BYTES("y")));
    say(NIDSD_TO_SERVER, build_call(PLAN(0, LAST, .opnum = 2), BYTES("z")));
    assert_alerts("1 2");
}

static void dce_follows_the_byte_order_of_the_call(void **state)
{
    open_bound(TO_SERVER "dcerpc.stub_data; byte_jump:2,0,dce; byte_extract:2,0,n,relative,dce; "
                         "byte_test:2,=,n,0,relative,big; sid:1;)",
               NULL);
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, false, 1), BYTES("\1\0.\7\0\0\7")));
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, true, 2), BYTES("\0\1.\0\7\0\7")));
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, true, 3), BYTES("\1\0.\7\0\0\7")));
    assert_alerts("1 1");
}

static void each_dialect_has_its_own_start_of_the_stub(void **state)
{
    static const char *const rules[][2] = {
        { TO_SERVER "dce_stub_data; content:\"args\"; offset:16; depth:4; sid:1;)", NULL },
        { TO_SERVER "dce_stub_data; content:\"args\"; depth:4; sid:1;)", "rule-dialect=snort2" },
        { "alert tcp any any -> any 135 (dce_stub_data; content:\"args\",depth 4; "
          "service:netbios-ssn; sid:1;)",
          NULL },
        { "alert dcerpc (dce_opnum:\"0\"; dce_stub_data; content:\"args\",depth 4; sid:1;)", NULL },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(rules); i++) {
        open_bound(rules[i][0], rules[i][1]);
        say(NIDSD_TO_SERVER,
            build_call(PLAN(0, WHOLE | NIDSD_DCERPC_HAS_OBJECT), BYTES("an object's UUIDargs")));
        assert_alerts("1");
    }
}

static void a_response_is_matched_with_its_request(void **state)
{
    open_bound("alert dcerpc any any -> any any (flow:to_client; dcerpc.opnum:4; dcerpc.stub_data; "
               "content:\"ok\"; offset:8; depth:2; sid:1;)",
               NULL);
    for (uint16_t id = 4; id <= 5; id++) {
        say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE, .call_id = id, .opnum = id), BYTES("a")));
        say(NIDSD_TO_CLIENT,
            build_call(PLAN(NIDSD_DCERPC_RESPONSE, WHOLE, .call_id = id), BYTES("ok")));
    }
    assert_alerts("1");
}

static void frames(void **state)
{
    open_bound(TO_SERVER "frame:dcerpc.hdr; content:\"|05 00 00|\"; bsize:16; sid:1;)\n" TO_SERVER
                         "frame:dcerpc.pdu; bsize:26; sid:2;)\n" TO_SERVER
                         "frame:dcerpc.data; content:\"ab\"; offset:8; depth:2; sid:3;)",
               NULL);
    say(NIDSD_TO_SERVER, build_call(PLAN(0, WHOLE), BYTES("ab")));
    assert_alerts("1 2 3");
}

static void inline_the_segment_that_ends_a_request_is_dropped(void **state)
{
    open_bound("drop dcerpc any any -> any any (dcerpc.iface:" INTERFACE "02; sid:1;)",
               "inline.enabled=yes");
    assert_false(rig.dropped);
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK,
                   build_call(PLAN(0, WHOLE, .context = 1), BYTES("a")));
    assert_true(rig.dropped);
    assert_alerts("1");
}

static void a_datagram_names_its_own_interface(void **state)
{
    engine_rig_open(&rig,
                    "alert udp any any -> any any (dce_iface:" INTERFACE "01,=1; dce_opnum:9; "
                    "dce_stub_data; byte_test:2,=,258,0,dce; sid:1;)\n"
                    "alert udp any any -> any any (dce_opnum:8; sid:2;)",
                    NULL, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER,
                   build_datagram(PLAN(0, WHOLE, true, 1, .opnum = 9), BYTES("\1\2")));
    engine_rig_udp(&rig, NIDSD_TO_SERVER,
                   build_datagram(PLAN(0, WHOLE, false, 2, .opnum = 9), BYTES("\2\1")));
    engine_rig_udp(&rig, NIDSD_TO_SERVER,
                   build_datagram(PLAN(0, WHOLE, false, 3, .opnum = 8), BYTES("\2\1")));
    assert_alerts("1 1 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interfaces_versions_and_operations),
        cmocka_unit_test(faulty_values_are_refused),
        cmocka_unit_test(a_call_in_a_rejected_context_has_no_interface),
        cmocka_unit_test(a_call_need_not_wait_for_its_context_to_be_accepted),
        cmocka_unit_test(a_rule_fires_once_over_many_fragments),
        cmocka_unit_test(dce_follows_the_byte_order_of_the_call),
        cmocka_unit_test(each_dialect_has_its_own_start_of_the_stub),
        cmocka_unit_test(a_response_is_matched_with_its_request),
        cmocka_unit_test(frames),
        cmocka_unit_test(inline_the_segment_that_ends_a_request_is_dropped),
        cmocka_unit_test(a_datagram_names_its_own_interface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
