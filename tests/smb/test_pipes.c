#include "tests/smb/wire.h"
#include "tests/support/test.h"

enum {
    FIRST = NIDSD_DCERPC_FIRST_FRAGMENT,
    LAST = NIDSD_DCERPC_LAST_FRAGMENT,
};

static struct wire wire;
static struct wire pdus;

static void transceive(enum nidsd_direction direction, uint64_t pipe)
{
    wire_ioctl(&wire, direction, WIRE_TRANSCEIVE, pipe, wire_slice(&pdus));
    wire_send(direction, &wire);
    pdus.length = 0;
}

static void bind_pipe(uint64_t pipe, uint8_t other)
{
    pdus.length = 0;
    wire_bind(&pdus, other);
    transceive(NIDSD_TO_SERVER, pipe);
    wire_bind_ack(&pdus);
    transceive(NIDSD_TO_CLIENT, pipe);
}

static void expect_stub(uint64_t id, enum nidsd_direction direction, const char *stub)
{
    const char *found = protocol_rig_field(&wire_rig, id, direction, "dcerpc.stub_data", 0);
    assert_string_equal(found ? found : "(none)", stub);
}

static void a_call_is_whole_however_writes_and_reads_cut_it(void **state)
{
    static const size_t sizes[] = { 1, 10, 30, 200 };
    for (size_t i = 0; i < NIDSD_COUNT_OF(sizes); i++) {
        wire_open(7);
        wire_connect_tree("\\\\s\\IPC$", WIRE_PIPE_SHARE);
        bind_pipe(9, 0);
        wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST, BYTES("one "));
        wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, 0, BYTES(""));
        wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, LAST, BYTES("two"));
        struct nidsd_slice rest = wire_slice(&pdus);
        for (; rest.length; rest = nidsd_slice_after(rest, sizes[i]))
            wire_send_write(9, 0, nidsd_slice_first(rest, sizes[i]));
        pdus.length = 0;
        wire_fragment(&pdus, NIDSD_DCERPC_RESPONSE, FIRST | LAST, BYTES("three"));
        for (rest = wire_slice(&pdus); rest.length; rest = nidsd_slice_after(rest, sizes[i]))
            wire_send_read(9, 0, nidsd_slice_first(rest, sizes[i]));

        wire_expect(1, "'dcerpc':{'request':'BIND','response':'BINDACK','interfaces':[{'uuid':"
                       "'" WIRE_INTERFACE "','version':'2.0','ack_result':0,'ack_reason':0}],"
                       "'call_id':2}");
        wire_expect(2, "'dcerpc':{'request':'REQUEST','response':'RESPONSE','opnum':12,'req':{"
                       "'frag_cnt':3,'stub_data_size':7},'interfaces':[{'uuid':'" WIRE_INTERFACE
                       "','version':'2.0'}],'res':{'frag_cnt':1,'stub_data_size':5},'call_id':2}");
        expect_stub(2, NIDSD_TO_SERVER, "one two");
        expect_stub(2, NIDSD_TO_CLIENT, "three");
        assert_int_equal(wire_rig.app.next_id, 3);
        protocol_rig_close(&wire_rig);
    }
}

static void each_pipe_has_its_own_interfaces(void **state)
{
    wire_open(WIRE_SIZE);
    bind_pipe(8, 0);
    bind_pipe(9, 0xff);
    for (uint64_t pipe = 8; pipe <= 9; pipe++) {
        wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST | LAST, BYTES("x"));
        transceive(NIDSD_TO_SERVER, pipe);
    }
    wire_fragment(&pdus, NIDSD_DCERPC_FAULT, FIRST | LAST, BYTES(""));
    transceive(NIDSD_TO_CLIENT, 8);
    wire_expect(2, WIRE_INTERFACE);
    wire_expect(2, "'response':'FAULT'");
    wire_expect(3, "'uuid':'030201ff-");
    wire_expect(3, "'response':'UNREPLIED'");
    protocol_rig_close(&wire_rig);
}

static void without_its_tree_a_pipe_is_known_by_its_data(void **state)
{
    wire_open(1);
    pdus.length = 0;
    wire_bind(&pdus, 0);
    wire_send_write(8, 0, wire_slice(&pdus));
    wire_send_write(9, 0, BYTES("just the start of a file"));
    wire_expect(0, "'request':'BIND'");
    assert_non_null(protocol_rig_field(&wire_rig, 1, NIDSD_TO_SERVER, "file.data", 0));
    protocol_rig_close(&wire_rig);
}

static void other_data_in_a_pipe_is_passed_over(void **state)
{
    wire_open(WIRE_SIZE);
    wire_connect_tree("\\\\s\\IPC$", WIRE_PIPE_SHARE);
    wire_send_write(8, 0, BYTES("the output of a remote shell"));
    assert_int_equal(wire_rig.app.next_id, 1);
    assert_false(protocol_rig_has_event(&wire_rig, 0, "malformed_data"));
    bind_pipe(9, 0);
    wire_send_write(9, 0, BYTES("not what was agreed on"));
    assert_true(protocol_rig_has_event(&wire_rig, 1, "malformed_data"));
    wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST | LAST, BYTES("next"));
    transceive(NIDSD_TO_SERVER, 9);
    expect_stub(2, NIDSD_TO_SERVER, "next");
    protocol_rig_close(&wire_rig);
}

static void a_gap_costs_one_call(void **state)
{
    wire_open(WIRE_SIZE);
    bind_pipe(9, 0);
    wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST | LAST, BYTES("cut off here"));
    pdus.length -= 5;
    transceive(NIDSD_TO_SERVER, 9);
    protocol_rig_gap(&wire_rig, NIDSD_TO_SERVER, 120);
    wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST | LAST, BYTES("whole"));
    transceive(NIDSD_TO_SERVER, 9);
    expect_stub(1, NIDSD_TO_SERVER, "cut off");
    expect_stub(2, NIDSD_TO_SERVER, "whole");
    protocol_rig_close(&wire_rig);
}

static void a_stub_is_kept_up_to_its_limit(void **state)
{
    struct nidsd_error err;
    wire_open(WIRE_SIZE);
    assert_true(nidsd_settings_set(wire_rig.settings,
                                   "app-layer.protocols.smb.dcerpc.max-stub-size", "4", &err));
    pdus.length = 0;
    wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, FIRST, BYTES("123456"));
    wire_fragment(&pdus, NIDSD_DCERPC_REQUEST, LAST, BYTES("789"));
    transceive(NIDSD_TO_SERVER, 9);
    expect_stub(0, NIDSD_TO_SERVER, "1234");
    wire_expect(0, "'stub_data_size':9");
    assert_int_equal(wire_rig.counters[NIDSD_COUNTER_APP_BODY_LIMIT], 1);
    protocol_rig_close(&wire_rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_is_whole_however_writes_and_reads_cut_it),
        cmocka_unit_test(each_pipe_has_its_own_interfaces),
        cmocka_unit_test(without_its_tree_a_pipe_is_known_by_its_data),
        cmocka_unit_test(other_data_in_a_pipe_is_passed_over),
        cmocka_unit_test(a_gap_costs_one_call),
        cmocka_unit_test(a_stub_is_kept_up_to_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
