/* A narrow group of literals is used where it can be, and hides no rule where it cannot. */
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/worker.h"
#include "tests/support/engine_rig.h"

static struct engine_rig rig;

/* The others, for a port that nothing here uses, make the narrow groups worth having. */
static void open_with(const char *rules, unsigned others, uint16_t server_port)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(rules, out);
    for (unsigned i = 0; i < others; i++)
        fprintf(out, "alert %s any any <> any 7 (flow:established; content:\"other%u\"; sid:%u;)\n",
                i % 2 ? "tcp" : "udp", i, 100 + i);
    fclose(out);
    engine_rig_open(&rig, text, "stream.midstream=no", NULL);
    free(text);
    rig.ends[1].port = server_port;
}

static bool last_group_was_narrow(void)
{
    const struct nidsd_profile *profile = rig.worker->detector->profile;
    return profile->scan_group != profile->look_up_group;
}

static void test_a_datagram_meets_the_rules_for_its_own_port(void **state)
{
    static const char rules[] = "alert udp any any -> any any (content:\"Xq7k\"; sid:1;)\n"
                                "alert udp any any -> any 999 (content:\"Zk9w\"; sid:2;)\n";
    static const struct {
        unsigned others;
        uint16_t port;
        bool is_narrow;
        const char *alerts;
    } cases[] = { { 20, 5000, true, "1" }, { 20, 999, false, "1 2" }, { 0, 999, false, "1 2" } };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        open_with(rules, cases[i].others, cases[i].port);
        engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("..Xq7k..Zk9w.."));
        assert_int_equal(last_group_was_narrow(), cases[i].is_narrow);
        assert_string_equal(engine_rig_finish(&rig), cases[i].alerts);
        engine_rig_close(&rig);
    }
}

static void test_a_group_that_is_hardly_narrower_is_not_built(void **state)
{
    open_with("alert udp any any -> any any (content:\"Xq7k\"; sid:1;)\n", 0, 5000);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("..Xq7k.."));
    assert_false(last_group_was_narrow());
    assert_string_equal(engine_rig_finish(&rig), "1");
    engine_rig_close(&rig);
}

static void test_a_stream_meets_the_rules_of_the_protocol_that_it_turns_out_to_be(void **state)
{
    static const char rules[] = "alert http any any -> any any (content:\"Xq7k\"; sid:1;)\n"
                                "alert tls any any -> any any (content:\"Zk9w\"; sid:2;)\n"
                                "alert tcp any any -> any 8081 (content:\"Zk9w\"; sid:3;)\n";
    static const uint16_t ports[] = { 80, 443, 5000, 8081 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(ports); i++) {
        open_with(rules, 20, ports[i]);
        engine_rig_connect(&rig);
        engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /Xq7k HTTP/1.1\r\nHost: a\r\n\r\n");
        engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK,
                       nidsd_slice_text("GET /Zk9w HTTP/1.1\r\nHost: a\r\n\r\n"));
        assert_int_equal(last_group_was_narrow(), ports[i] != 8081);
        assert_string_equal(engine_rig_finish(&rig), ports[i] == 8081 ? "1 3" : "1");
        engine_rig_close(&rig);
    }
}

static void test_a_segment_without_a_handshake_meets_the_rules_that_need_none(void **state)
{
    static const char rules[] =
        "alert tcp any any -> any any (content:\"Xq7k\"; sid:1;)\n"
        "alert tcp any any -> any 8081 (flow:not_established; content:\"Zk9w\"; sid:2;)\n"
        "alert tcp any any -> any any (flow:established; content:\"Xq7k\"; sid:3;)\n";
    for (unsigned others = 0; others <= 20; others += 20) {
        open_with(rules, others, 8081);
        engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, nidsd_slice_text("..Xq7k..Zk9w.."));
        assert_string_equal(engine_rig_finish(&rig), "1 2");
        engine_rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_datagram_meets_the_rules_for_its_own_port),
        cmocka_unit_test(test_a_group_that_is_hardly_narrower_is_not_built),
        cmocka_unit_test(test_a_stream_meets_the_rules_of_the_protocol_that_it_turns_out_to_be),
        cmocka_unit_test(test_a_segment_without_a_handshake_meets_the_rules_that_need_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
