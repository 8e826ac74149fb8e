#include <stdlib.h>

#include "proto/dhcp/dhcp.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define BYTES(text) nidsd_slice_of(text, sizeof(text) - 1)
#define ACK "\x35\1\5"
#define LEASE "\x33\4\0\0\x0e\x10"
#define RENEWAL "\x3a\4\0\0\0\x3c"
#define END "\xff"

static struct protocol_rig rig;

static struct nidsd_slice message(uint8_t operation, struct nidsd_slice options)
{
    static uint8_t bytes[512] = {
        [1] = 1,  [2] = 6,      [7] = 9, [16] = 10, [19] = 7, [28] = 0xa0,
        [33] = 5, [236] = 0x63, 0x82,    0x53,      0x63,
    };
    bytes[0] = operation;
    memcpy(bytes + 240, options.data, options.length);
    return nidsd_slice_of(bytes, 240 + options.length);
}

static void receive(uint8_t operation, struct nidsd_slice options)
{
    protocol_rig_open(&rig, &nidsd_protocol_dhcp, IPPROTO_UDP);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, message(operation, options));
}

static const char *extended_record(void)
{
    struct nidsd_error err;
    assert_true(nidsd_settings_set(rig.settings, "log.extended", "yes", &err));
    void *options = nidsd_dhcp_log_options(rig.settings, "log.", &err);
    const char *record = protocol_rig_describe(&rig, 0, options);
    free(options);
    return record;
}

static void plain_and_extended_records(void **state)
{
    receive(NIDSD_DHCP_REPLY, BYTES(ACK "\0\1\4\xff\xff\xff\0"
                                        "\3\x08\x0a\0\0\1\x0a\0\0\2"
                                        "\x0c\2pc\x0c\2no" LEASE RENEWAL "\x37\3\1\2\3"
                                        "\x3d\3\1\xab\xcd" END));
    assert_string_equal(
        protocol_rig_describe(&rig, 0, NULL),
        "\"dhcp\":{\"type\":\"reply\",\"id\":9,\"client_mac\":\"a0:00:00:00:00:05\","
        "\"assigned_ip\":\"10.0.0.7\",\"dhcp_type\":\"ack\",\"hostname\":\"pc\","
        "\"renewal_time\":60,\"client_id\":\"ab:cd\"}");
    assert_string_equal(
        extended_record(),
        "\"dhcp\":{\"type\":\"reply\",\"id\":9,\"client_mac\":\"a0:00:00:00:00:05\","
        "\"assigned_ip\":\"10.0.0.7\",\"client_ip\":\"0.0.0.0\",\"relay_ip\":\"0.0.0.0\","
        "\"next_server_ip\":\"0.0.0.0\",\"dhcp_type\":\"ack\",\"subnet_mask\":\"255.255.255.0\","
        "\"routers\":[\"10.0.0.1\",\"10.0.0.2\"],\"hostname\":\"pc\",\"lease_time\":3600,"
        "\"renewal_time\":60,\"params\":[\"subnet_mask\",\"router\"],\"client_id\":\"ab:cd\"}");
    assert_int_equal(rig.app.first->events[0], 0);
    protocol_rig_close(&rig);
}

static void only_acknowledgements_have_a_plain_record(void **state)
{
    receive(NIDSD_DHCP_REQUEST, BYTES("\x35\1\1" END));
    assert_null(protocol_rig_describe(&rig, 0, NULL));
    assert_non_null(strstr(extended_record(), "\"dhcp_type\":\"discover\""));
    protocol_rig_close(&rig);
}

static void options_after_a_malformed_one_are_read(void **state)
{
    receive(NIDSD_DHCP_REPLY, BYTES("\x33\1\1\x3d\0" ACK LEASE END));
    assert_true(protocol_rig_has_event(&rig, 0, "malformed_options"));
    assert_false(protocol_rig_has_event(&rig, 0, "truncated_options"));
    assert_non_null(strstr(extended_record(), "\"lease_time\":3600"));
    protocol_rig_close(&rig);
}

static void every_cut_of_the_options_is_truncated(void **state)
{
    struct nidsd_slice options = BYTES(ACK "\0" LEASE END);
    for (size_t length = 0; length < options.length; length++) {
        receive(NIDSD_DHCP_REPLY, nidsd_slice_first(options, length));
        assert_true(protocol_rig_has_event(&rig, 0, "truncated_options"));
        assert_int_equal(protocol_rig_describe(&rig, 0, NULL) != NULL, length >= 3);
        protocol_rig_close(&rig);
    }
}

static void other_ports_need_the_cookie(void **state)
{
    static const uint8_t zeros[300];
    struct nidsd_tuple tuple = { .ports = { 4000, 4011 } };
    struct nidsd_probe probe = { message(NIDSD_DHCP_REQUEST, BYTES(END)), &tuple };
    assert_int_equal(nidsd_protocol_dhcp.probe(&probe), NIDSD_PROBE_EITHER);
    probe.data = nidsd_slice_of(zeros, sizeof(zeros));
    assert_int_equal(nidsd_protocol_dhcp.probe(&probe), NIDSD_PROBE_NO);
    tuple.ports[1] = 67;
    assert_int_equal(nidsd_protocol_dhcp.probe(&probe), NIDSD_PROBE_EITHER);
    probe.data.length = 239;
    assert_int_equal(nidsd_protocol_dhcp.probe(&probe), NIDSD_PROBE_NO);
}

static void rules_compare_times(void **state)
{
    static struct engine_rig engine;
    engine_rig_open(
        &engine,
        "alert dhcp any any -> any any (dhcp.leasetime:3600; sid:1;)\n"
        "alert dhcp any any -> any any (dhcp.renewal_time:<61; sid:2;)\n"
        "alert dhcp any any -> any any (dhcp.rebinding_time:<61; sid:3;)\n"
        "alert dhcp any any -> any any (app-layer-event:dhcp.truncated_options; sid:4;)\n",
        NULL, NULL);
    engine_rig_udp(&engine, NIDSD_TO_SERVER, message(NIDSD_DHCP_REQUEST, BYTES(ACK)));
    engine_rig_udp(&engine, NIDSD_TO_CLIENT, message(NIDSD_DHCP_REPLY, BYTES(LEASE RENEWAL END)));
    assert_string_equal(engine_rig_finish(&engine), "4 1 2");
    engine_rig_close(&engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_and_extended_records),
        cmocka_unit_test(only_acknowledgements_have_a_plain_record),
        cmocka_unit_test(options_after_a_malformed_one_are_read),
        cmocka_unit_test(every_cut_of_the_options_is_truncated),
        cmocka_unit_test(other_ports_need_the_cookie),
        cmocka_unit_test(rules_compare_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
