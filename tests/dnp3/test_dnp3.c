#include <stdio.h>

#include "proto/dnp3/dnp3.h"
#include "tests/dnp3/frames.h"
#include "tests/support/engine_rig.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

/* Segments, from their transport byte on. */
#define POLL "c0 c1 01 3c0206"
#define STATUS "c0 c1 81 8001 010200 0404 81"

static struct protocol_rig rig;
static struct engine_rig engine;
static uint8_t wire[DNP3_MAX_FRAME];

/* In "wire". */
static struct nidsd_slice frame(uint8_t control, uint8_t source, const char *hex)
{
    uint8_t segment[NIDSD_DNP3_MAX_DATA];
    size_t length = 0;
    for (; *hex; hex += 2) {
        hex += *hex == ' ';
        segment[length++] = nidsd_hex_value(hex[0]) * 16 + nidsd_hex_value(hex[1]);
    }
    return nidsd_slice_of(wire, dnp3_frame(wire, control, source, nidsd_slice_of(segment, length)));
}

static void open_rig(void)
{
    protocol_rig_open(&rig, &nidsd_protocol_dnp3, IPPROTO_TCP);
}

static void ask(uint8_t source, const char *hex)
{
    protocol_rig_send(&rig, NIDSD_TO_SERVER, frame(DNP3_FROM_MASTER, source, hex));
}

static void assert_record_has(uint64_t id, const char *part)
{
    const char *record = protocol_rig_describe(&rig, id, NULL);
    if (!record || !strstr(record, part))
        fail_msg("%s lacks %s", record ? record : "nothing", part);
}

static void the_crc_has_its_check_value(void **state)
{
    assert_int_equal(nidsd_dnp3_crc(nidsd_slice_text("123456789")), 0xea82);
}

static void record_of_a_response_in_single_bytes(void **state)
{
    open_rig();
    for (struct nidsd_slice rest = frame(DNP3_FROM_OUTSTATION, 3, STATUS); rest.length;
         rest = nidsd_slice_after(rest, 1))
        protocol_rig_send(&rig, NIDSD_TO_CLIENT, nidsd_slice_first(rest, 1));
    assert_string_equal(
        protocol_rig_describe(&rig, 0, NULL),
        "\"dnp3\":{\"type\":\"response\",\"control\":{\"dir\":false,\"pri\":true,\"fcb\":false,"
        "\"fcv\":false,\"function_code\":4},\"src\":3,\"dst\":2,\"application\":{\"control\":{"
        "\"fir\":true,\"fin\":true,\"con\":false,\"uns\":false,\"sequence\":1},"
        "\"function_code\":129,\"objects\":[{\"group\":1,\"variation\":2,\"qualifier\":0,"
        "\"prefix_code\":0,\"range_code\":0,\"start\":4,\"stop\":4,\"count\":1,\"points\":[{"
        "\"prefix\":0,\"index\":4,\"online\":1,\"restart\":0,\"comm_lost\":0,\"remote_forced\":0,"
        "\"local_forced\":0,\"chatter_filter\":0,\"reserved\":0,\"state\":1}]}],\"complete\":true},"
        "\"iin\":{\"indicators\":[\"device_restart\",\"no_func_code_support\"]}}");
    protocol_rig_close(&rig);
}

static void objects_and_their_events(void **state)
{
    static const struct {
        const char *segment;
        const char *in_record;
        const char *event;
    } cases[] = {
        { "c0c102 030100 0004 e402",
          "{\"prefix\":0,\"index\":4,\"state\":2}]}],\"complete\":true" },
        { "c0c103 0c0117 01 05 41 02 64000000 00000000 00",
          "\"index\":5,\"op_type\":1,\"qu\":0,\"cr\":0,\"tcc\":1,\"count\":2,\"ontime\":100" },
        { "c0c102 1e0407 01 feff", "\"value\":-2}" },
        { "c0c102 290307 01 00002041 00", "\"value\":10,\"control_status\":0" },
        { "c0c102 220307 01 0000c07f", "\"deadband_value\":null" },
        { "c0c102 320107 01 010000000001", "\"timestamp\":1099511627777" },
        { "c0c11d 46025b 01 1100 0c00 0200 0e00 0300 00000000 6162 636465",
          "\"username\":\"ab\",\"password\":\"cde\"" },
        { "c0c120 78025b 01 0900 01000000 0200 616263", "\"usr\":2,\"data->mac_value\":\"YWJj\"" },
        { "c0c101 010200 0009 1e0017 02 0506 3c0106", "\"group\":60" },
        { "c0c102 0102", "\"complete\":false" },
        { "c0c102 ee0107 01 00", "\"count\":1}],\"complete\":false", "unknown_object" },
        { "c0c102 010207 02 81", "\"count\":2}],\"complete\":false", "unknown_object" },
        { "c0c102 46055b 01 0700 0000000000000000", "\"complete\":false", "unknown_object" },
        { "c0c102 010200 0501 81", "\"count\":4294967293}", "too_many_points" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        open_rig();
        ask(3, cases[i].segment);
        assert_record_has(0, cases[i].in_record);
        assert_int_equal(rig.app.first->events[0] != 0, cases[i].event != NULL);
        assert_true(!cases[i].event || protocol_rig_has_event(&rig, 0, cases[i].event));
        protocol_rig_close(&rig);
    }
}

static void every_layout_is_whole_bytes_and_fits_a_point(void **state)
{
    size_t known = 0;
    for (unsigned key = 0; key <= UINT16_MAX; key++) {
        const struct nidsd_dnp3_layout *layout = nidsd_dnp3_layout_of(key >> 8, key & 0xff);
        size_t members = 0;
        size_t bits = 0;
        for (size_t run = 0; layout && run < NIDSD_DNP3_MAX_RUNS && layout->runs[run]; run++) {
            for (const struct nidsd_dnp3_member *member = layout->runs[run]; member->name;
                 member++) {
                members++;
                bits += member->bits == NIDSD_DNP3_REST ? 0 : member->bits;
            }
        }
        known += layout != NULL;
        assert_true(members <= NIDSD_DNP3_MAX_MEMBERS);
        assert_true(!layout || layout->packed || bits % 8 == 0);
    }
    assert_int_equal(known, 151); /* fewer would mean that the table is out of order */
}

static void segments_of_two_stations_are_joined(void **state)
{
    open_rig();
    ask(3, "7f c1");
    ask(4, "45 c1 0d");
    ask(3, "00 01 3c");
    ask(3, "85 ffff"); /* out of sequence */
    assert_null(protocol_rig_describe(&rig, 0, NULL));
    ask(4, "86 3c0306");
    ask(3, "81 0206");
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "dnp3_data", 0),
                        "\xc1\x01\x3c\x02\x06");
    assert_record_has(1, "\"function_code\":13,\"objects\":[{\"group\":60,\"variation\":3");
    protocol_rig_close(&rig);
}

static void parsing_resumes_after_bad_frames_and_gaps(void **state)
{
    static const struct {
        size_t position;
        const char *event;
    } faults[] = { { 0, "malformed" }, { 8, "bad_link_crc" }, { 12, "bad_transport_crc" } };
    for (size_t i = 0; i < NIDSD_COUNT_OF(faults); i++) {
        open_rig();
        ask(3, POLL);
        struct nidsd_slice bad = frame(DNP3_FROM_MASTER, 4, POLL);
        wire[faults[i].position] ^= 1;
        protocol_rig_send(&rig, NIDSD_TO_SERVER, bad);
        ask(5, POLL);
        protocol_rig_gap(&rig, NIDSD_TO_SERVER, 3);
        protocol_rig_send(&rig, NIDSD_TO_SERVER,
                          nidsd_slice_after(frame(DNP3_FROM_MASTER, 6, POLL), 3));
        ask(7, POLL);
        assert_true(protocol_rig_has_event(&rig, 0, faults[i].event));
        assert_record_has(1, "\"src\":5");
        assert_int_equal(protocol_rig_tx(&rig, 1)->events[0], 0);
        assert_record_has(2, "\"src\":7");
        protocol_rig_close(&rig);
    }
}

static void fragments_are_capped_in_size_and_number(void **state)
{
    open_rig();
    uint8_t segment[NIDSD_DNP3_MAX_DATA] = { 0x40, 0xc1, 2 };
    for (uint8_t i = 0; i < 70; i++, segment[0] = i % 64) {
        assert_int_equal(protocol_rig_has_event(&rig, 0, "too_long_reassembly"), i > 64);
        size_t size =
            dnp3_frame(wire, DNP3_FROM_MASTER, 3, nidsd_slice_of(segment, sizeof(segment)));
        protocol_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(wire, size));
    }
    assert_record_has(0, "\"complete\":false");
    for (size_t i = 0; i < 100; i++)
        ask(3, "40 c1 01");
    size_t unfinished = 0;
    for (const struct nidsd_tx *tx = rig.app.first; tx; tx = tx->next) {
        unfinished += tx->stage[NIDSD_TO_SERVER] != NIDSD_DNP3_STAGE_DONE;
        assert_int_equal(protocol_rig_has_event(&rig, tx->id, "flooded"), tx->id == 32);
    }
    assert_int_equal(unfinished, 64);
    protocol_rig_close(&rig);
}

static void other_ports_need_the_crc(void **state)
{
    struct nidsd_tuple tuple = { .ports = { 4000, 4001 } };
    struct nidsd_probe probe = { frame(DNP3_FROM_OUTSTATION, 3, STATUS), &tuple };
    assert_int_equal(nidsd_protocol_dnp3.probe(&probe), NIDSD_PROBE_SERVER);
    wire[8] ^= 1;
    assert_int_equal(nidsd_protocol_dnp3.probe(&probe), NIDSD_PROBE_NO);
    tuple.ports[1] = 20000;
    assert_int_equal(nidsd_protocol_dnp3.probe(&probe), NIDSD_PROBE_EITHER);
    probe.data.length = 9;
    assert_int_equal(nidsd_protocol_dnp3.probe(&probe), NIDSD_PROBE_MAYBE);
}

static void keywords(void **state)
{
    static const struct {
        const char *options;
        const char *alerts;
        const char *settings;
    } cases[] = {
        { "dnp3_func:read", "1" },
        { "dnp3.func:129", "1" },
        { "dnp3_func:cold_restart", "" },
        { "dnp3_ind:need_time,device_restart", "1" },
        { "dnp3.ind:need_time", "" },
        { "dnp3_ind:\"need_time no_func_code_support\"", "1", "rule-dialect=snort3" },
        { "dnp3_obj:60,2", "1", "rule-dialect=snort2" },
        { "dnp3.obj:60,1", "" },
        { "dnp3_obj:group 1, var 2", "1" },
        { "dnp3_data; content:\"|c1|\"; depth:1", "1 1" },
        { "dnp3.data; content:\"|05 64|\"", "" },
        { "app-layer-event:dnp3.too_many_objects", "1 1",
          "app-layer.protocols.dnp3.max-objects=0" },
    };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(cases); i++) {
        char rule[256];
        snprintf(rule, sizeof(rule), "alert %s any any -> any any (%s; sid:1;)\n",
                 i % 2 ? "udp" : "tcp", cases[i / 2].options);
        engine_rig_open(&engine, rule, cases[i / 2].settings, NULL);
        assert_string_equal(engine.messages, "");
        if (i % 2) {
            engine_rig_udp(&engine, NIDSD_TO_SERVER, frame(DNP3_FROM_MASTER, 3, POLL));
            engine_rig_udp(&engine, NIDSD_TO_CLIENT, frame(DNP3_FROM_OUTSTATION, 3, STATUS));
        } else {
            engine_rig_connect(&engine);
            engine_rig_send(&engine, NIDSD_TO_SERVER, frame(DNP3_FROM_MASTER, 3, POLL), 3);
            engine_rig_send(&engine, NIDSD_TO_CLIENT, frame(DNP3_FROM_OUTSTATION, 3, STATUS), 3);
            engine_rig_disconnect(&engine);
        }
        if (strcmp(engine_rig_finish(&engine), cases[i / 2].alerts) != 0)
            fail_msg("%s", rule);
        engine_rig_close(&engine);
    }
}

static void an_empty_segment_does_not_break_its_fragment(void **state)
{
    open_rig();
    ask(1, "40 c1");
    ask(1, "01");
    ask(1, "82 01 3c0206");
    assert_true(protocol_rig_has_event(&rig, 0, "len_too_small"));
    assert_record_has(0, "\"group\":60");
    protocol_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crc_has_its_check_value),
        cmocka_unit_test(record_of_a_response_in_single_bytes),
        cmocka_unit_test(objects_and_their_events),
        cmocka_unit_test(every_layout_is_whole_bytes_and_fits_a_point),
        cmocka_unit_test(segments_of_two_stations_are_joined),
        cmocka_unit_test(parsing_resumes_after_bad_frames_and_gaps),
        cmocka_unit_test(fragments_are_capped_in_size_and_number),
        cmocka_unit_test(other_ports_need_the_crc),
        cmocka_unit_test(keywords),
        cmocka_unit_test(an_empty_segment_does_not_break_its_fragment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
