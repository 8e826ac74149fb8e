#include <stdio.h>

#include "proto/modbus/modbus.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define READ "03 0009 0002"
#define RESULT "03 04 41424344"

static struct protocol_rig rig;
static struct engine_rig engine;

/* For unit 10, from the function code on in hexadecimal. It lasts until the next call. */
static struct nidsd_slice message(uint16_t id, const char *hex)
{
    static uint8_t bytes[64];
    size_t length = 7;
    for (; *hex; hex += 2) {
        hex += *hex == ' ';
        bytes[length++] = nidsd_hex_value(hex[0]) * 16 + nidsd_hex_value(hex[1]);
    }
    memcpy(bytes, (uint8_t[]){ id >> 8, id & 0xff, 0, 0, 0, length - 6, 10 }, 7);
    return nidsd_slice_of(bytes, length);
}

static void open_rig(void)
{
    protocol_rig_open(&rig, &nidsd_protocol_modbus, IPPROTO_TCP);
}

static void ask(uint16_t id, const char *hex)
{
    protocol_rig_send(&rig, NIDSD_TO_SERVER, message(id, hex));
}

static void answer(uint16_t id, const char *hex)
{
    protocol_rig_send(&rig, NIDSD_TO_CLIENT, message(id, hex));
}

static void record_of_a_read_in_single_bytes(void **state)
{
    open_rig();
    for (struct nidsd_slice rest = message(1, READ); rest.length; rest = nidsd_slice_after(rest, 1))
        protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(rest, 1));
    answer(1, RESULT);
    assert_string_equal(
        protocol_rig_describe(&rig, 0, NULL),
        "\"modbus\":{\"id\":1,\"request\":{\"transaction_id\":1,\"protocol_id\":0,\"unit_id\":10,"
        "\"function_raw\":3,\"function_code\":\"RdHoldRegs\",\"access_type\":\"READ | HOLDING\","
        "\"category\":\"PUBLIC_ASSIGNED\",\"error_flags\":\"NONE\",\"read\":{\"address\":9,"
        "\"quantity\":2}},\"response\":{\"transaction_id\":1,\"protocol_id\":0,\"unit_id\":10,"
        "\"function_raw\":3,\"function_code\":\"RdHoldRegs\",\"access_type\":\"READ | HOLDING\","
        "\"category\":\"PUBLIC_ASSIGNED\",\"error_flags\":\"NONE\",\"read\":{\"data\":\"ABCD\"}}}");
    protocol_rig_close(&rig);
}

static void exchanges_and_their_events(void **state)
{
    static const struct {
        const char *request;
        const char *response;
        const char *event;
        const char *in_record;
    } cases[] = {
        { "05 0002 ff00", "05 0002 ff00", NULL, "WRITE | COILS | SINGLE | WRITE_SINGLE" },
        { "16 0004 00f2 0025", "16 0004 00f2 0025", NULL, "\"and_mask\":242,\"or_mask\":37" },
        { "17 0003 0001 000e 0001 02 4142", "17 02 0001", NULL, "\"quantity\":1,\"data\":\"AB\"" },
        { "08 0004 0000", "08 0004 0000", NULL, "\"code\":\"ForceListenOnlyMode\"" },
        { "2b 0e 0100", "2b 0e 01", NULL, "\"mei\":{\"raw\":14,\"code\":\"RdDevId\"" },
        { "5a 00", "5a 01", NULL, "\"category\":\"RESERVED\"" },
        { READ, "83 02", NULL, "\"exception\":{\"raw\":2,\"code\":\"IllegalDataAddr\"}" },
        { READ, "83 09", "invalid_exception_code", "EXC_CODE" },
        { READ, "03 02 0001", "value_mismatch", "DATA_VALUE" },
        { "06 0002 0005", "06 0002 0006", "value_mismatch", "\"data\":6" },
        { "10 0002 0001 02 0001", "10 0003 0001", "value_mismatch", "DATA_VALUE" },
        { "05 0002 1234", "05 0002 1234", "invalid_value", "DATA_VALUE" },
        { "03 0000 007e", "83 03", "invalid_value", "\"quantity\":126" },
        { "0f 0002 0009 01 03", "8f 03", "invalid_value", "DATA_VALUE" },
        { "03 0000 00", "83 03", "invalid_length", "DATA_LENGTH" },
        { "00", "80 01", "invalid_function_code", "FUNC_CODE" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        open_rig();
        ask(1, cases[i].request);
        answer(1, cases[i].response);
        assert_int_equal(rig.app.next_id, 1);
        assert_int_equal(__builtin_popcountll(rig.app.first->events[0]), cases[i].event != NULL);
        assert_true(!cases[i].event || protocol_rig_has_event(&rig, 0, cases[i].event));
        assert_non_null(strstr(protocol_rig_describe(&rig, 0, NULL), cases[i].in_record));
        protocol_rig_close(&rig);
    }
}

static void responses_find_their_requests(void **state)
{
    open_rig();
    ask(1, READ);
    ask(2, READ);
    answer(2, RESULT);
    answer(2, RESULT);
    answer(1, "04 04 00000000");
    assert_null(nidsd_modbus_message_of(protocol_rig_tx(&rig, 0), NIDSD_TO_CLIENT));
    assert_non_null(nidsd_modbus_message_of(protocol_rig_tx(&rig, 1), NIDSD_TO_CLIENT));
    assert_true(protocol_rig_has_event(&rig, 2, "unsolicited_response"));
    assert_true(protocol_rig_has_event(&rig, 3, "unsolicited_response"));
    protocol_rig_close(&rig);
}

static void parsing_resumes_after_gaps_and_impossible_lengths(void **state)
{
    open_rig();
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_first(message(1, READ), 7));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 2);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_after(message(1, READ), 9));
    ask(0x102, READ);
    protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of("\0\3\0\0\xff\xff\1\3junk", 12));
    ask(0x104, READ);
    assert_int_equal(rig.app.next_id, 3);
    assert_non_null(strstr(protocol_rig_describe(&rig, 0, NULL), "\"transaction_id\":258"));
    assert_true(protocol_rig_has_event(&rig, 1, "invalid_length"));
    assert_non_null(strstr(protocol_rig_describe(&rig, 2, NULL), "\"transaction_id\":260"));
    protocol_rig_close(&rig);
}

static enum nidsd_probe_result probe_on(uint16_t port, struct nidsd_slice data)
{
    struct nidsd_tuple tuple = { .ports = { 40000, port } };
    return nidsd_modbus_probe(&(struct nidsd_probe){ data, &tuple });
}

static void other_ports_need_a_flawless_message(void **state)
{
    assert_int_equal(probe_on(502, message(1, "41")), NIDSD_PROBE_EITHER);
    assert_int_equal(probe_on(502, nidsd_slice_text("GET /")), NIDSD_PROBE_NO);
    assert_int_equal(probe_on(1502, message(1, READ)), NIDSD_PROBE_EITHER);
    assert_int_equal(probe_on(1502, message(1, RESULT)), NIDSD_PROBE_SERVER);
    assert_int_equal(probe_on(1502, nidsd_slice_first(message(1, READ), 9)), NIDSD_PROBE_MAYBE);
    assert_int_equal(probe_on(1502, message(1, "41")), NIDSD_PROBE_NO);
    assert_int_equal(probe_on(1502, message(1, "0b")), NIDSD_PROBE_NO);
    assert_int_equal(probe_on(1502, message(1, "03 0009 0000")), NIDSD_PROBE_NO);
}

static void start(const char *options, const char *settings)
{
    char rule[256];
    snprintf(rule, sizeof(rule), "alert tcp any any -> any any (%s; sid:1;)\n", options);
    engine_rig_open(&engine, rule, settings, NULL);
    engine.ends[1].port = 502;
    engine_rig_connect(&engine);
}

static void keywords(void **state)
{
    static const struct {
        const char *options;
        const char *request;
        bool matches;
    } cases[] = {
        { "modbus:function 3", READ, true },
        { "modbus:function 4", READ, false },
        { "modbus:function 8, subfunction 4", "08 0004 0000", true },
        { "modbus:function 8, subfunction 4", "08 0001 0000", false },
        { "modbus:function reserved", "08 0005 0000", true },
        { "modbus:function public", "30", true },
        { "modbus:function !public", "30", false },
        { "modbus:function user", "41", true },
        { "modbus:unit 9<>11, access read holding", READ, true },
        { "modbus:unit >10", READ, false },
        { "modbus:access read input", READ, false },
        { "modbus:access write", READ, false },
        { "modbus:access read, address 9", READ, false },
        { "modbus:access read, address 11", READ, true },
        { "modbus:access read, address >11", READ, false },
        { "modbus:access read, address <11", READ, true },
        { "modbus:access write coils, address 10, value 1", "05 0009 ff00", true },
        { "modbus:access write coils, address 29, value 1", "0f 0013 000a 02 00 02", true },
        { "modbus:access write coils, address 28, value 1", "0f 0013 000a 02 00 02", false },
        { "modbus:access write holding, address 11, value >5", "10 0009 0002 04 0005 0006", true },
        { "modbus:access write holding, address 10, value >5", "10 0009 0002 04 0005 0006", false },
        { "modbus:access write, address 15, value 7", "17 0003 0001 000e 0001 02 0007", true },
        { "modbus_func:read_holding_registers; modbus_unit:10", READ, true },
        { "modbus_func:4", READ, false },
        { "modbus_data; content:\"|00 09|\"; depth:2", READ, true },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        start(cases[i].options, NULL);
        assert_string_equal(engine.messages, "");
        engine_rig_send(&engine, NIDSD_TO_SERVER, message(1, cases[i].request), 5);
        engine_rig_disconnect(&engine);
        if (strcmp(engine_rig_finish(&engine), cases[i].matches ? "1" : "") != 0)
            fail_msg("%s on %s", cases[i].options, cases[i].request);
        engine_rig_close(&engine);
    }
}

static void faulty_keywords_are_refused(void **state)
{
    static const char *const faults[] = {
        "modbus",
        "modbus:function 256",
        "modbus:function public, subfunction 1",
        "modbus:access write input",
        "modbus:access write, value 5",
        "modbus:unit 1, colour 2",
        "modbus_func:dance",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++) {
        start(faults[i], NULL);
        assert_non_null(strstr(engine.messages, "modbus"));
        engine_rig_close(&engine);
    }
}

static void a_flood_is_one_event_and_hides_nothing(void **state)
{
    engine_rig_open(&engine,
                    "alert modbus any any -> any any (flow:to_server; "
                    "app-layer-event:modbus.flooded; sid:1;)\n"
                    "drop modbus any any -> any any (modbus:access write; sid:2;)\n",
                    "app-layer.protocols.modbus.request-flood=3\ninline.enabled=yes", NULL);
    engine_rig_connect(&engine);
    for (uint16_t id = 0; id < 10; id++) {
        engine_rig_send(&engine, NIDSD_TO_SERVER, message(id, READ), 99);
        assert_string_equal(engine_rig_alerts(&engine), id < 3 ? "" : "1");
    }
    engine_rig_tcp(&engine, NIDSD_TO_SERVER, NIDSD_TCP_ACK, message(10, "06 0001 0001"));
    assert_true(engine.dropped);
    engine_rig_close(&engine);
}

static void one_side_alone_holds_bounded_memory(void **state)
{
    for (int side = 0; side < 2; side++) {
        start("modbus_unit:11",
              "app-layer.protocols.modbus.request-flood=20\napp-layer.memcap=64kb\n"
              "stream.inline=yes");
        for (uint16_t id = 0; id < 1000; id++)
            engine_rig_tcp(&engine, side, NIDSD_TCP_ACK, message(id, side ? RESULT : READ));
        engine_rig_finish(&engine);
        assert_int_equal(engine_rig_counter(&engine, "app_layer.tx.modbus"), 1000);
        engine_rig_close(&engine);
    }
}

static void detection_ports_are_obeyed(void **state)
{
    start("modbus:function 3", "app-layer.protocols.modbus.detection-ports.dp=503");
    engine_rig_send(&engine, NIDSD_TO_SERVER, message(1, READ), 99);
    assert_string_equal(engine_rig_finish(&engine), "");
    engine_rig_close(&engine);
}

/* The engine frees nothing within one delivery, and to walk it for each message takes minutes. */
static void a_long_delivery_is_not_walked_again_for_each_message(void **state)
{
    enum {
        COUNT = 100000
    };
    open_rig();
    for (size_t i = 0; i < COUNT; i++)
        ask(i, "07");
    answer((uint16_t)(COUNT - 1), "07 00");
    assert_int_equal(rig.app.next_id, COUNT);
    assert_non_null(nidsd_modbus_message_of(rig.app.last, NIDSD_TO_CLIENT));
    protocol_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(record_of_a_read_in_single_bytes),
        cmocka_unit_test(exchanges_and_their_events),
        cmocka_unit_test(responses_find_their_requests),
        cmocka_unit_test(parsing_resumes_after_gaps_and_impossible_lengths),
        cmocka_unit_test(other_ports_need_a_flawless_message),
        cmocka_unit_test(keywords),
        cmocka_unit_test(faulty_keywords_are_refused),
        cmocka_unit_test(a_flood_is_one_event_and_hides_nothing),
        cmocka_unit_test(one_side_alone_holds_bounded_memory),
        cmocka_unit_test(detection_ports_are_obeyed),
        cmocka_unit_test(a_long_delivery_is_not_walked_again_for_each_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
