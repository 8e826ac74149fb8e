#include "proto/dcerpc/call.h"
#include "tests/dcerpc/builder.h"
#include "tests/support/protocol_rig.h"
#include "tests/support/test.h"

#define PLAN(...) ((struct pdu_plan){ __VA_ARGS__ })

static struct protocol_rig rig;
static size_t segment_size;

static void open_rig(uint8_t transport)
{
    protocol_rig_open(&rig, &nidsd_protocol_dcerpc, transport);
    segment_size = SIZE_MAX;
}

static void deliver(enum nidsd_direction direction, struct nidsd_slice bytes)
{
    for (; bytes.length; bytes = nidsd_slice_after(bytes, segment_size))
        protocol_rig_send(&rig, direction, nidsd_slice_first(bytes, segment_size));
}

static void request(uint32_t id, uint8_t flags, struct nidsd_slice data)
{
    deliver(NIDSD_TO_SERVER, build_call(PLAN(.flags = flags, .call_id = id, .opnum = 7), data));
}

static void respond(uint32_t id, uint8_t flags, struct nidsd_slice data)
{
    deliver(NIDSD_TO_CLIENT, build_call(PLAN(NIDSD_DCERPC_RESPONSE, flags, .call_id = id), data));
}

static void send_fragment(uint16_t number, uint8_t flags, struct nidsd_slice body)
{
    deliver(NIDSD_TO_SERVER, build_datagram(PLAN(.flags = flags, .fragment = number), body));
}

static const char *stub_of(uint64_t id)
{
    return protocol_rig_field(&rig, id, NIDSD_TO_SERVER, "dcerpc.stub_data", 0);
}

static void assert_record_has(uint64_t id, const char *part)
{
    const char *record = protocol_rig_describe(&rig, id, NULL);
    assert_non_null(record);
    if (!strstr(record, part))
        fail_msg("%s lacks %s", record, part);
}

static void converse(bool big)
{
    deliver(NIDSD_TO_SERVER, build_bind(PLAN(NIDSD_DCERPC_BIND, WHOLE, big, 1), BYTES("\1\2")));
    deliver(NIDSD_TO_CLIENT,
            build_answer(PLAN(NIDSD_DCERPC_BIND_ACK, WHOLE, big, 1), BYTES("\2\0")));
    deliver(NIDSD_TO_SERVER, build_call(PLAN(0, FIRST, big, 2, 1, 300), BYTES("ab")));
    deliver(NIDSD_TO_SERVER, build_call(PLAN(0, LAST, big, 2, 1, 300), BYTES("cd")));
    deliver(NIDSD_TO_CLIENT, build_call(PLAN(NIDSD_DCERPC_RESPONSE, WHOLE, big, 2), BYTES("efgh")));
}

static void records_are_the_same_in_either_byte_order_however_cut(void **state)
{
    static const size_t sizes[] = { 1, 7, 16, 25, SIZE_MAX };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(sizes); i++) {
        open_rig(IPPROTO_TCP);
        segment_size = sizes[i / 2];
        converse(i % 2);
        assert_record_has(0, "\"dcerpc\":{\"request\":\"BIND\",\"interfaces\":["
                             "{\"uuid\":\"" INTERFACE "01\",\"version\":\"1.2\",\"ack_result\":2},"
                             "{\"uuid\":\"" INTERFACE "02\",\"version\":\"1.2\",\"ack_result\":0}],"
                             "\"response\":\"BINDACK\",\"call_id\":1,\"rpc_version\":\"5.0\"}");
        assert_record_has(1, "\"dcerpc\":{\"request\":\"REQUEST\","
                             "\"req\":{\"opnum\":300,\"frag_cnt\":2,\"stub_data_size\":4},"
                             "\"interfaces\":[{\"uuid\":\"" INTERFACE "02\",\"version\":\"1.2\","
                             "\"ack_result\":0}],\"response\":\"RESPONSE\","
                             "\"res\":{\"frag_cnt\":1,\"stub_data_size\":12},"
                             "\"call_id\":2,\"rpc_version\":\"5.0\"}");
        assert_string_equal(stub_of(1), "abcd");
        assert_string_equal(protocol_rig_field(&rig, 1, NIDSD_TO_CLIENT, "dcerpc.bare_stub", 0),
                            "efgh");
        protocol_rig_close(&rig);
    }
}

static void the_bare_stub_has_no_object_or_trailer(void **state)
{
    open_rig(IPPROTO_TCP);
    struct pdu_plan plan = { .flags = FIRST | NIDSD_DCERPC_HAS_OBJECT, .auth_length = 4 };
    deliver(NIDSD_TO_SERVER, build_call(plan, BYTES("an object's UUIDabPP\n\5\2\1....sign")));
    plan.flags = 0;
    deliver(NIDSD_TO_SERVER, build_call(plan, BYTES("cdPPP\n\5\3\1....sign")));
    plan = PLAN(.flags = LAST, .auth_length = 100);
    deliver(NIDSD_TO_SERVER, build_call(plan, BYTES("ef")));
    assert_string_equal(protocol_rig_field(&rig, 0, NIDSD_TO_SERVER, "dcerpc.bare_stub", 0),
                        "abcdef");
    assert_string_equal(stub_of(0), "an object's UUIDabPP\n\5\2\1....signcdPPP\n\5\3\1....signef");
    protocol_rig_close(&rig);
}

static void answers_find_their_calls(void **state)
{
    open_rig(IPPROTO_TCP);
    request(1, FIRST, BYTES("a"));
    request(2, WHOLE, BYTES("b"));
    request(1, LAST, BYTES("c"));
    respond(2, WHOLE, BYTES(""));
    deliver(NIDSD_TO_CLIENT, build_call(PLAN(NIDSD_DCERPC_FAULT, WHOLE, .call_id = 1), BYTES("")));
    respond(1, WHOLE, BYTES(""));
    assert_string_equal(stub_of(0), "ac");
    assert_record_has(0, "\"response\":\"UNREPLIED\",\"call_id\":1");
    assert_record_has(1, "\"stub_data_size\":8},\"call_id\":2");
    assert_record_has(2, "{\"request\":\"REQUEST_LOST\",\"response\":\"RESPONSE\"");
    protocol_rig_close(&rig);
}

static void a_second_first_fragment_starts_the_call_again(void **state)
{
    open_rig(IPPROTO_TCP);
    request(1, FIRST, BYTES("decoy"));
    request(1, WHOLE, BYTES("real"));
    respond(1, WHOLE, BYTES(""));
    assert_string_equal(stub_of(1), "real");
    assert_record_has(0, "\"REQUEST_LOST\",\"response\":\"UNREPLIED\"");
    assert_record_has(1, "\"response\":\"RESPONSE\"");
    protocol_rig_close(&rig);
}

static void a_gap_within_a_pdu_costs_only_its_rest(void **state)
{
    open_rig(IPPROTO_TCP);
    struct nidsd_slice pdu = build_call(PLAN(.flags = WHOLE), BYTES("seen, lost, passed over"));
    deliver(NIDSD_TO_SERVER, nidsd_slice_first(pdu, NIDSD_DCERPC_CALL_HEADER_SIZE + 4));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 6);
    deliver(NIDSD_TO_SERVER, nidsd_slice_after(pdu, NIDSD_DCERPC_CALL_HEADER_SIZE + 10));
    request(9, LAST, BYTES("next"));
    assert_string_equal(stub_of(0), "seen");
    assert_string_equal(stub_of(1), "next");
    protocol_rig_close(&rig);
}

static void a_header_is_sought_after_a_gap_or_nonsense(void **state)
{
    open_rig(IPPROTO_TCP);
    segment_size = 5;
    request(1, WHOLE, BYTES("a"));
    protocol_rig_gap(&rig, NIDSD_TO_SERVER, 100);
    /* The numbers 5, 16, 4096 and 9 are no header. */
    deliver(NIDSD_TO_SERVER, BYTES("\5\0\0\0\x10\0\0\0\0\x10\0\0\x09\0\0\0"));
    request(2, WHOLE, BYTES("b"));
    deliver(NIDSD_TO_SERVER, BYTES("this is not DCERPC, nor is what follows it"));
    request(3, WHOLE, BYTES("c"));
    assert_string_equal(stub_of(1), "b");
    assert_true(protocol_rig_has_event(&rig, 2, "malformed_data"));
    assert_null(protocol_rig_describe(&rig, 2, NULL));
    assert_string_equal(stub_of(3), "c");
    protocol_rig_close(&rig);
}

static void the_oldest_unanswered_call_makes_room(void **state)
{
    open_rig(IPPROTO_TCP);
    for (uint32_t id = 0; id <= 1024; id++)
        request(id, WHOLE, BYTES("a"));
    assert_false(protocol_rig_has_event(&rig, 1023, "too_many_transactions"));
    assert_true(protocol_rig_has_event(&rig, 1024, "too_many_transactions"));
    assert_int_equal(protocol_rig_tx(&rig, 0)->stage[NIDSD_TO_CLIENT], NIDSD_DCERPC_STAGE_DONE);
    assert_int_equal(protocol_rig_tx(&rig, 1)->stage[NIDSD_TO_CLIENT], 0);
    protocol_rig_close(&rig);
}

static void rejected_contexts_make_room_before_accepted_ones(void **state)
{
    uint8_t rejections[200];
    memset(rejections, 2, sizeof(rejections));
    struct nidsd_slice many = nidsd_slice_of(rejections, sizeof(rejections));
    open_rig(IPPROTO_TCP);
    converse(false);
    for (uint16_t round = 1; round <= 5; round++) {
        struct pdu_plan plan = { NIDSD_DCERPC_ALTER_CONTEXT, WHOLE, .context = 200 * round };
        deliver(NIDSD_TO_SERVER, build_bind(plan, many));
        plan.type = NIDSD_DCERPC_ALTER_CONTEXT_RESP;
        deliver(NIDSD_TO_CLIENT, build_answer(plan, many));
    }
    deliver(NIDSD_TO_SERVER, build_call(PLAN(.flags = WHOLE, .context = 1), BYTES("a")));
    assert_false(protocol_rig_has_event(&rig, 6, "too_many_contexts"));
    assert_record_has(7, INTERFACE "02");
    for (size_t i = 0; i < 3; i++)
        deliver(NIDSD_TO_SERVER, build_bind(PLAN(NIDSD_DCERPC_ALTER_CONTEXT, WHOLE), many));
    assert_true(protocol_rig_has_event(&rig, 10, "too_many_contexts"));
    protocol_rig_close(&rig);
}

static void a_long_stub_is_capped_and_shown_ever_more_rarely(void **state)
{
    static const uint8_t zeros[1000];
    open_rig(IPPROTO_TCP);
    request(1, FIRST, BYTES("a"));
    struct nidsd_tx *tx = protocol_rig_tx(&rig, 0);
    size_t showings = 0;
    for (size_t i = 0; i < 1100; i++) {
        tx->revised = 0;
        request(1, 0, nidsd_slice_of(zeros, sizeof(zeros)));
        showings += tx->revised;
    }
    assert_in_range(showings, 8, 40);
    request(1, LAST, BYTES("z"));
    assert_true(tx->revised);
    assert_true(protocol_rig_has_event(&rig, 0, "stub_too_large"));
    assert_record_has(0, "\"frag_cnt\":1102,\"stub_data_size\":1048576");
    protocol_rig_close(&rig);
}

static void datagrams_are_put_in_order(void **state)
{
    open_rig(IPPROTO_UDP);
    send_fragment(3, LAST, BYTES("d"));
    send_fragment(1, 0, BYTES("b"));
    send_fragment(0, 0, BYTES("a"));
    send_fragment(1, 0, BYTES("again"));
    assert_string_equal(stub_of(0), "ab");
    send_fragment(2, 0, BYTES("c"));
    deliver(NIDSD_TO_CLIENT, build_datagram(PLAN(NIDSD_DCERPC_RESPONSE, WHOLE), BYTES("ok")));
    assert_string_equal(stub_of(0), "abcd");
    assert_record_has(0, "\"stub_data_size\":4},\"response\":\"RESPONSE\","
                         "\"res\":{\"frag_cnt\":1,\"stub_data_size\":2},"
                         "\"activityuuid\":\"" INTERFACE "ac\",\"seqnum\":0,"
                         "\"rpc_version\":\"4.0\"}");
    protocol_rig_close(&rig);
}

static void a_missing_datagram_does_not_hide_the_rest(void **state)
{
    open_rig(IPPROTO_UDP);
    send_fragment(1, LAST, BYTES("b"));
    assert_null(stub_of(0));
    deliver(NIDSD_TO_CLIENT, build_datagram(PLAN(NIDSD_DCERPC_RESPONSE, WHOLE), BYTES("")));
    assert_string_equal(stub_of(0), "b");
    assert_true(protocol_rig_has_event(&rig, 0, "missing_fragment"));
    protocol_rig_close(&rig);

    open_rig(IPPROTO_UDP);
    for (uint16_t number = 1; number <= 70; number++)
        send_fragment(number, 0, BYTES("x"));
    assert_int_equal(strlen(stub_of(0)), 70);
    protocol_rig_close(&rig);
}

static void probes(void **state)
{
    static const uint8_t four_and_zeros[100] = { 4 };
    struct nidsd_slice bind = build_bind(PLAN(NIDSD_DCERPC_BIND, WHOLE), BYTES("\1"));
    for (size_t length = 1; length <= bind.length; length++)
        assert_int_equal(nidsd_dcerpc_probe_stream(nidsd_slice_first(bind, length)),
                         length < 16 ? NIDSD_PROBE_MAYBE : NIDSD_PROBE_CLIENT);
    assert_int_equal(nidsd_dcerpc_probe_stream(build_call(PLAN(NIDSD_DCERPC_FAULT), BYTES(""))),
                     NIDSD_PROBE_SERVER);
    /* The two sides of SOCKS 5. */
    assert_int_equal(nidsd_dcerpc_probe_stream(BYTES("\5\1\0\5\1\0\1\x0a")), NIDSD_PROBE_NO);
    assert_int_equal(nidsd_dcerpc_probe_stream(BYTES("\5\0\5\0")), NIDSD_PROBE_NO);

    struct nidsd_slice datagram = build_datagram(PLAN(.flags = WHOLE), BYTES("ab"));
    assert_int_equal(nidsd_dcerpc_probe_datagram(datagram), NIDSD_PROBE_CLIENT);
    datagram.length--;
    assert_int_equal(nidsd_dcerpc_probe_datagram(datagram), NIDSD_PROBE_NO);
    assert_int_equal(nidsd_dcerpc_probe_datagram(nidsd_slice_of(four_and_zeros, 100)),
                     NIDSD_PROBE_NO);
}

static void a_request_goes_on_under_another_call_id(void **state)
{
    open_rig(IPPROTO_TCP);
    request(1, FIRST, BYTES("a"));
    request(2, FIRST, BYTES("x"));
    request(1, 0, BYTES("b"));
    request(3, 0, BYTES("c"));
    request(4, LAST, BYTES("d"));
    request(5, LAST, BYTES("alone"));
    assert_string_equal(stub_of(0), "abcd");
    assert_string_equal(stub_of(1), "x");
    assert_string_equal(stub_of(2), "alone");
    protocol_rig_close(&rig);
}

static void a_repeated_datagram_takes_no_room(void **state)
{
    open_rig(IPPROTO_UDP);
    for (size_t i = 0; i < 70; i++)
        send_fragment(1, LAST, BYTES("b"));
    send_fragment(0, 0, BYTES("a"));
    assert_string_equal(stub_of(0), "ab");
    protocol_rig_close(&rig);
}

static void a_datagram_that_was_given_up_is_still_inspected(void **state)
{
    open_rig(IPPROTO_UDP);
    for (uint16_t number = 1; number <= 70; number++)
        send_fragment(number, 0, BYTES(""));
    deliver(NIDSD_TO_SERVER, build_datagram(PLAN(.flags = FIRST, .opnum = 9), BYTES("late")));
    assert_non_null(stub_of(0));
    assert_string_equal(stub_of(0), "late");
    protocol_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_are_the_same_in_either_byte_order_however_cut),
        cmocka_unit_test(the_bare_stub_has_no_object_or_trailer),
        cmocka_unit_test(answers_find_their_calls),
        cmocka_unit_test(a_second_first_fragment_starts_the_call_again),
        cmocka_unit_test(a_gap_within_a_pdu_costs_only_its_rest),
        cmocka_unit_test(a_header_is_sought_after_a_gap_or_nonsense),
        cmocka_unit_test(the_oldest_unanswered_call_makes_room),
        cmocka_unit_test(rejected_contexts_make_room_before_accepted_ones),
        cmocka_unit_test(a_long_stub_is_capped_and_shown_ever_more_rarely),
        cmocka_unit_test(datagrams_are_put_in_order),
        cmocka_unit_test(a_missing_datagram_does_not_hide_the_rest),
        cmocka_unit_test(probes),
        cmocka_unit_test(a_request_goes_on_under_another_call_id),
        cmocka_unit_test(a_repeated_datagram_takes_no_room),
        cmocka_unit_test(a_datagram_that_was_given_up_is_still_inspected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
