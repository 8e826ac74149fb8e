#include "tests/smb/wire.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

#define RULE(options) "alert smb any any -> any any (" options ")\n"

static struct engine_rig rig;
static struct wire wire;
static struct wire more;
static size_t segment_size;

static void send_to_engine(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    engine_rig_send(&rig, direction, bytes, segment_size);
}

static void start(const char *rules, const char *settings)
{
    engine_rig_open(&rig, rules, settings, NULL);
    assert_string_equal(rig.messages, "");
    rig.ends[1].port = 445;
    engine_rig_connect(&rig);
    wire_sink = send_to_engine;
    segment_size = 50;
    more.length = 0;
}

static void expect_alerts(const char *sids)
{
    engine_rig_disconnect(&rig);
    assert_string_equal(engine_rig_finish(&rig), sids);
    engine_rig_close(&rig);
}

static void users_shares_and_pipes(void **state)
{
    /* clang-format off */
    start(RULE("smb.ntlmssp_user; content:\"ann\"; bsize:3; sid:1;")
          RULE("smb.ntlmssp_domain; content:\"OFFICE\"; sid:2;")
          RULE("smb.share; content:\"\\\\s\"; sid:3;")
          RULE("smb_named_pipe; content:\"\\\\s\"; sid:4;")
          RULE("smb.version:1; sid:5;")
          RULE("smb.version:2; smb.share; content:\"docs\"; endswith; sid:6;"), NULL);
    /* clang-format on */
    segment_size = WIRE_SIZE; /* so that each response is parsed before rules see its request */
    wire_ntlmssp(&more, "OFFICE", "ann");
    wire_session_setup(&wire, wire_slice(&more));
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_connect_tree("\\\\s\\docs", WIRE_FILE_SHARE);
    wire_connect_tree("\\\\s\\IPC$", WIRE_PIPE_SHARE);
    expect_alerts("1 2 3 6 4");
}

static void files_also_where_a_hole_is_left(void **state)
{
    /* clang-format off */
    start(RULE("file.name; content:\".exe\"; sid:1;")
          RULE("file.data; content:\"one two\"; sid:2;")
          RULE("file.data; content:\"beyond\"; sid:3;")
          RULE("file.data; content:\"MZ\"; startswith; sid:4;")
          RULE("flow:to_client; file.data; content:\"one\"; sid:5;"), NULL);
    /* clang-format on */
    wire_open_file("a.exe", 9);
    wire_send_write(9, 0, BYTES("one "));
    wire_send_write(9, 4, BYTES("two"));
    wire_send_write(9, 1000, BYTES("MZ beyond a hole"));
    wire_close_file(9);
    expect_alerts("1 2 3");
}

static void files_are_followed_past_the_usual_depth(void **state)
{
    start(RULE("file.data; content:\"the end\"; sid:1;"), "stream.reassembly.depth=1000");
    wire_number(&more, 0, 2000);
    wire_send_write(9, 0, wire_slice(&more));
    wire_send_write(9, 2000, BYTES("the end"));
    expect_alerts("1");
}

static void call(struct nidsd_slice stub)
{
    wire_connect_tree("\\\\s\\IPC$", WIRE_PIPE_SHARE);
    wire_bind(&more, 0);
    wire_send_write(9, 0, wire_slice(&more));
    more.length = 0;
    wire_bind_ack(&more);
    wire_send_read(9, 0, wire_slice(&more));
    more.length = 0;
    wire_fragment(&more, NIDSD_DCERPC_REQUEST, 3, stub);
    wire_send_write(9, 0, wire_slice(&more));
}

static void calls_in_a_pipe(void **state)
{
    /* clang-format off */
    start(RULE("flow:to_server; dcerpc.iface:" WIRE_INTERFACE "; dcerpc.opnum:12; sid:1;")
          RULE("dcerpc.opnum:13; sid:2;")
          "alert dcerpc any any -> any any (dcerpc.stub_data; content:\"segments\"; sid:3;)\n"
          "alert tcp any any -> any 445 (dce_stub_data; byte_test:2,=,1,0,dce; sid:4;)\n"
          RULE("dcerpc.stub_data; bsize:<40; sid:5;"), NULL);
    /* clang-format on */
    call(BYTES("\1\0 and a stub that is long enough for several segments"));
    expect_alerts("1 3 4");
}

static void snort_rules_see_calls(void **state)
{
    start(
        "alert tcp any any -> any any ( flow:to_server,established; dce_iface:uuid " WIRE_INTERFACE
        "; dce_opnum:\"12\"; dce_stub_data; content:\"stub\",depth 6; service:dcerpc; sid:1; )\n",
        NULL);
    call(BYTES("a stub"));
    expect_alerts("1");
}

static void snort_rules_see_files(void **state)
{
    start("alert tcp any any -> any 445 ( file_data; content:\"MZ\",depth 2; "
          "service:netbios-ssn; sid:1; )\n",
          NULL);
    wire_send_write(9, 0, BYTES("MZ and so on"));
    expect_alerts("1");
}

static void frames_and_events(void **state)
{
    /* clang-format off */
    start(RULE("flow:to_server; frame:smb2.data; content:\"|18 00|\"; startswith; bsize:24; sid:1;")
          RULE("frame:smb3.hdr; content:\"|fd|SMB\"; bsize:52; sid:2;")
          RULE("frame:nbss.hdr; content:\"|85|\"; sid:3;")
          RULE("app-layer-event:smb.malformed_data; sid:4;"), NULL);
    /* clang-format on */
    wire_close_file(9);
    wire_close(&wire, 9);
    wire.data[0] = 0xfd;
    wire_send(NIDSD_TO_SERVER, &wire);
    wire_sink(NIDSD_TO_SERVER, BYTES("\x85\0\0\0"));
    wire_sink(NIDSD_TO_SERVER, BYTES("no transaction is open for this"));
    expect_alerts("1 2 3 4");
}

static void inline_a_write_is_dropped_before_its_file_ends(void **state)
{
    start("drop smb any any -> any any (file.data; content:\"forbidden\"; sid:1;)\n"
          "alert smb any any -> any any (smb.named_pipe; content:\"IPC$\"; sid:2;)\n",
          "inline.enabled=yes");
    wire_connect_tree("\\\\s\\IPC$", WIRE_PIPE_SHARE);
    wire_connect_tree("\\\\s\\docs", WIRE_FILE_SHARE);
    wire_send_write(9, 0, BYTES("harmless, "));
    assert_string_equal(engine_rig_alerts(&rig), "2");
    wire_write(&wire, 9, 10, BYTES("forbidden"));
    engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, wire_record(&wire));
    assert_string_equal(engine_rig_alerts(&rig), "2 1");
    assert_true(rig.dropped);
    engine_rig_close(&rig);
}

static void a_netbios_session_may_start_on_any_port(void **state)
{
#define NETBIOS_NAME \
    "\x20" \
    "CKFDENECFDEFFCFGEFFCCACACACACACA" \
    "\0"
    for (size_t size = 1; size <= 100; size *= 10) {
        start(RULE("file.data; content:\"MZ\"; sid:1;"), NULL);
        segment_size = size;
        wire_sink(NIDSD_TO_SERVER, BYTES("\x81\0\0\x44" NETBIOS_NAME NETBIOS_NAME));
        wire_sink(NIDSD_TO_CLIENT, BYTES("\x82\0\0\0"));
        wire_send_write(9, 0, BYTES("MZ and so on"));
        expect_alerts("1");
    }
}

static void the_first_and_the_latest_fragment_name_the_call(void **state)
{
    enum {
        OPNUM_PLACE = 22
    };
    /* clang-format off */
    start(RULE("flow:to_server; dcerpc.opnum:12; dcerpc.stub_data; content:\"one two\"; sid:1;")
          RULE("flow:to_server; dcerpc.opnum:13; dcerpc.stub_data; content:\"one two\"; sid:2;")
          RULE("flow:to_server; dcerpc.opnum:14; sid:3;"), NULL);
    /* clang-format on */
    wire_fragment(&more, NIDSD_DCERPC_REQUEST, NIDSD_DCERPC_FIRST_FRAGMENT, BYTES("one "));
    size_t last = more.length;
    wire_fragment(&more, NIDSD_DCERPC_REQUEST, NIDSD_DCERPC_LAST_FRAGMENT, BYTES("two"));
    more.data[last + OPNUM_PLACE] = 13;
    wire_send_write(9, 0, wire_slice(&more));
    expect_alerts("1 2");
}

static void snort_rules_see_a_stub_without_objects_and_trailers(void **state)
{
    enum {
        AUTH_LENGTH_PLACE = 10
    };
    for (size_t size = 1; size <= 1000; size *= 10) {
        start("alert tcp any any -> any any ( dce_stub_data; content:\"one two\",depth 7; "
              "service:dcerpc; sid:1; )\n",
              NULL);
        segment_size = size;
        wire_fragment(&more, NIDSD_DCERPC_REQUEST,
                      NIDSD_DCERPC_FIRST_FRAGMENT | NIDSD_DCERPC_HAS_OBJECT,
                      BYTES("an object's UUIDone pad\x0a\5\3\0\0\0\0\0sign"));
        more.data[AUTH_LENGTH_PLACE] = 4;
        wire_fragment(&more, NIDSD_DCERPC_REQUEST, NIDSD_DCERPC_LAST_FRAGMENT, BYTES("two"));
        wire_send_write(9, 0, wire_slice(&more));
        expect_alerts("1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_shares_and_pipes),
        cmocka_unit_test(files_also_where_a_hole_is_left),
        cmocka_unit_test(files_are_followed_past_the_usual_depth),
        cmocka_unit_test(calls_in_a_pipe),
        cmocka_unit_test(snort_rules_see_calls),
        cmocka_unit_test(snort_rules_see_files),
        cmocka_unit_test(frames_and_events),
        cmocka_unit_test(inline_a_write_is_dropped_before_its_file_ends),
        cmocka_unit_test(a_netbios_session_may_start_on_any_port),
        cmocka_unit_test(the_first_and_the_latest_fragment_name_the_call),
        cmocka_unit_test(snort_rules_see_a_stub_without_objects_and_trailers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
