/* Whatever is done to the sensor, the bytes that the host gets reach the rules and the parser. */
#include "tests/flow/talk.h"

static const char stream_rule[] = "alert tcp any any -> any any (content:\"attack\"; sid:1;)";
static const char http_rule[] =
    "alert http any any -> any any (http.uri; content:\"/attack\"; sid:1;)";
static const char no_pick_up[] = "stream.midstream=no\nstream.async-oneside=no";

static void begin(struct engine_rig *rig, const char *rules, const char *settings)
{
    engine_rig_open(rig, rules, settings, NULL);
    engine_rig_connect(rig);
}

/* In two segments, so that only the stream can match. */
static void attack(struct engine_rig *rig, enum nidsd_direction from)
{
    engine_rig_send(rig, from, nidsd_slice_text("attack"), 3);
}

static void sequence_numbers_wrap(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    rig.ends[CLIENT].seq = UINT32_MAX - 3;
    engine_rig_connect(&rig);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "tack", .seq = 2 });
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "at" });
    talk_acknowledge(&rig, CLIENT, 6);
    assert_counter(&rig, "packets.inspected", 6);
    assert_ends_with(&rig, "1");
}

static void segments_that_a_host_drops_are_left_out(void **state)
{
    static const struct aside insertions[] = {
        { CLIENT, ACK, "xxx", .bad_checksum = true },
        { CLIENT, 0, "xxx" },
        { CLIENT, ACK, "xxx", .ack = 1 << 20 },
        { CLIENT, ACK, "xxx", .ack = -(1 << 20) },
        { CLIENT, SYN, "xxx" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(insertions); i++) {
        struct engine_rig rig;
        begin(&rig, stream_rule, NULL);
        talk_aside(&rig, insertions[i]);
        attack(&rig, CLIENT);
        assert_counter(&rig, "packets.skipped.stream.bad_checksum", i == 0);
        assert_counter(&rig, "packets.skipped.stream.invalid", i != 0);
        assert_ends_with(&rig, "1");
    }
}

static void connect_with_timestamps(struct engine_rig *rig)
{
    engine_rig_open(rig, stream_rule, no_pick_up, NULL);
    talk_aside(rig, (struct aside){ CLIENT, SYN, .seq = -1, .timestamp = 100 });
    talk_aside(rig, (struct aside){ SERVER, SYN | ACK, .seq = -1, .timestamp = 100 });
    talk_aside(rig, (struct aside){ CLIENT, ACK, .timestamp = 100 });
}

static void an_old_timestamp_is_left_out(void **state)
{
    struct engine_rig rig;
    connect_with_timestamps(&rig);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "xxx", .timestamp = 50 });
    attack(&rig, CLIENT);
    assert_ends_with(&rig, "1");
}

static void a_forged_timestamp_does_not_blind(void **state)
{
    struct engine_rig rig;
    connect_with_timestamps(&rig);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, .timestamp = 1000000 });
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "lost", .timestamp = 101 });
    talk_acknowledge(&rig, CLIENT, 4);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "att", .timestamp = 102 });
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "ack", .seq = 3, .timestamp = 102 });
    assert_counter(&rig, "packets.skipped.stream.invalid", 1);
    assert_ends_with(&rig, "1");
}

static void a_request_goes_on_after_a_forged_end(void **state)
{
    static const uint8_t endings[] = { RST, RST | ACK, FIN | ACK };
    for (size_t i = 0; i < NIDSD_COUNT_OF(endings); i++) {
        struct engine_rig rig;
        begin(&rig, http_rule, no_pick_up);
        engine_rig_say(&rig, CLIENT, "GET /att");
        talk_aside(&rig, (struct aside){ CLIENT, endings[i] });
        engine_rig_say(&rig, CLIENT, "ack HTTP/1.1\r\n\r\n");
        assert_counter(&rig, "packets.skipped.stream.invalid", 0);
        assert_ends_with(&rig, "1");
    }
}

static void data_after_the_parser_has_finished_is_counted(void **state)
{
    struct engine_rig rig;
    begin(&rig, http_rule, "stream.inline=yes");
    engine_rig_say(&rig, CLIENT, "GET /att");
    talk_aside(&rig, (struct aside){ CLIENT, FIN | ACK });
    engine_rig_say(&rig, CLIENT, "more");
    assert_counter(&rig, "packets.skipped.stream.invalid", 1);
    engine_rig_close(&rig);
}

static void a_handshake_goes_on_after_a_forged_reset(void **state)
{
    static const struct aside resets[] = { { CLIENT, RST },
                                           { SERVER, RST | ACK },
                                           { SERVER, RST } };
    for (size_t i = 0; i < NIDSD_COUNT_OF(resets); i++) {
        struct engine_rig rig;
        engine_rig_open(&rig, stream_rule, no_pick_up, NULL);
        talk(&rig, CLIENT, SYN, "");
        talk_aside(&rig, resets[i]);
        talk(&rig, SERVER, SYN | ACK, "");
        attack(&rig, CLIENT);
        assert_ends_with(&rig, "1");
    }
}

static void a_forged_new_connection_is_recovered_from(void **state)
{
    struct engine_rig rig;
    begin(&rig, "alert tcp any any -> any any (flow:to_server; content:\"attack\"; sid:1;)",
          "stream.midstream=yes");
    talk_aside(&rig, (struct aside){ CLIENT, RST });
    talk_aside(&rig, (struct aside){ CLIENT, SYN, .seq = 1 << 28 });
    engine_rig_say(&rig, CLIENT, "lost");
    engine_rig_say(&rig, SERVER, "the server is still the server");
    attack(&rig, CLIENT);
    assert_counter(&rig, "packets.skipped.stream.no_session", 1);
    assert_ends_with(&rig, "1");
}

static void a_new_connection_replaces_one_whose_end_was_missed(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, NULL);
    rig.ends[CLIENT].seq -= 1 << 28;
    rig.ends[SERVER].seq += 1 << 28;
    engine_rig_connect(&rig);
    attack(&rig, CLIENT);
    assert_counter(&rig, "flow.tcp_reuse", 1);
    assert_ends_with(&rig, "1");
}

static void a_retransmission_after_the_close_starts_nothing(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, NULL);
    attack(&rig, CLIENT);
    engine_rig_disconnect(&rig);
    for (size_t i = 0; i < 2; i++) {
        talk_aside(&rig, (struct aside){ CLIENT, ACK, "ack", .seq = -4 });
        talk_aside(&rig, (struct aside){ SERVER, ACK, .ack = -1 });
    }
    assert_counter(&rig, "flow.total", 1);
    assert_ends_with(&rig, "1");
}

static void a_forged_packet_before_the_handshake_does_not_count(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, .seq = 1 << 20 });
    engine_rig_connect(&rig);
    attack(&rig, CLIENT);
    assert_ends_with(&rig, "1");
}

static void a_forged_ack_does_not_misplace_the_server(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    talk(&rig, CLIENT, SYN, "");
    talk_aside(&rig, (struct aside){ CLIENT, ACK, .ack = 1 << 20 });
    talk(&rig, SERVER, SYN | ACK, "");
    attack(&rig, SERVER);
    assert_ends_with(&rig, "1");

    engine_rig_open(&rig, stream_rule, NULL, NULL);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, .ack = 1 << 28 });
    attack(&rig, SERVER);
    assert_ends_with(&rig, "1");
}

static void fast_open_data_counts_only_if_acknowledged(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    talk(&rig, CLIENT, SYN, "att");
    talk(&rig, SERVER, SYN | ACK, "");
    engine_rig_say(&rig, CLIENT, "ack");
    assert_ends_with(&rig, "1");

    engine_rig_open(&rig, stream_rule, NULL, NULL);
    talk_aside(&rig, (struct aside){ CLIENT, SYN, "harmless", .seq = -1 });
    talk(&rig, SERVER, SYN | ACK, "");
    attack(&rig, CLIENT);
    assert_ends_with(&rig, "1");
}

static void a_split_handshake_keeps_the_roles(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig,
                    "alert tcp any any -> any any "
                    "(flow:established,to_client; content:\"attack\"; sid:1;)",
                    no_pick_up, NULL);
    talk(&rig, CLIENT, SYN, "");
    talk(&rig, SERVER, SYN, "");
    talk_aside(&rig, (struct aside){ CLIENT, SYN | ACK, .seq = -1 });
    talk(&rig, SERVER, ACK, "");
    attack(&rig, SERVER);
    assert_ends_with(&rig, "1");
}

static void the_urgent_byte_is_taken_out_wherever_it_is(void **state)
{
    static const struct aside ways[][3] = {
        { { CLIENT, ACK | URG, "att!", .urgent = 4 }, { CLIENT, ACK, "ack", .seq = 4 } },
        { { CLIENT, ACK | URG, "t!ack", .seq = 2, .urgent = 2 }, { CLIENT, ACK, "at" } },
        { { CLIENT, ACK | URG, "at", .urgent = 4 }, { CLIENT, ACK, "t!ack", .seq = 2 } },
        { { CLIENT, ACK, "ack", .seq = 4 }, { CLIENT, ACK | URG, "att!", .urgent = 4 } },
        { { CLIENT, ACK | URG, "att!a", .urgent = 4 },
          { CLIENT, ACK | URG, "att!ack", .urgent = 4 } },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(ways); i++) {
        struct engine_rig rig;
        begin(&rig, stream_rule, NULL);
        talk_aside(&rig, ways[i][0]);
        talk_aside(&rig, ways[i][1]);
        talk_acknowledge(&rig, CLIENT, 7);
        assert_counter(&rig, "tcp.urgent_oob_data", 1);
        assert_counter(&rig, "tcp.overlap_diff_data", 0);
        assert_ends_with(&rig, "1");
    }
}

static void an_ack_may_overtake_its_data(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, NULL);
    talk_acknowledge(&rig, CLIENT, 6);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "ack", .seq = -3 });
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "att", .seq = -6 });
    assert_counter(&rig, "tcp.reassembly_gap", 0);
    assert_ends_with(&rig, "1");
}

static void data_for_a_gap_is_inspected_alone_and_counted(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, NULL);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "att", .seq = 6 });
    talk_acknowledge(&rig, CLIENT, 9);
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "attack", .seq = -9 });
    assert_string_equal(engine_rig_alerts(&rig), "1");
    engine_rig_say(&rig, CLIENT, "ack");
    assert_counter(&rig, "tcp.reassembly_gap", 1);
    assert_counter(&rig, "packets.skipped.stream.invalid", 1);
    assert_ends_with(&rig, "1 1");
}

static void bytes_up_to_the_depth_count_in_any_order(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, "stream.reassembly.depth=8");
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "ack.....", .seq = 3 });
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "att" });
    talk_acknowledge(&rig, CLIENT, 11);
    attack(&rig, CLIENT);
    assert_counter(&rig, "tcp.stream_depth_reached", 1);
    assert_counter(&rig, "packets.skipped.stream.depth", 3);
    assert_ends_with(&rig, "1");
}

static void one_direction_is_enough(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, http_rule, NULL, NULL);
    talk(&rig, CLIENT, SYN, "");
    talk(&rig, CLIENT, ACK, "GET /att");
    talk(&rig, CLIENT, ACK, "ack HTTP/1.1\r\n\r\n");
    assert_string_equal(engine_rig_alerts(&rig), "1");
    engine_rig_close(&rig);
}

static void a_flow_is_resumed_after_its_time_out(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, NULL);
    rig.time_ns += 601 * NIDSD_NS_PER_SECOND;
    attack(&rig, CLIENT);
    assert_counter(&rig, "tcp.midstream_pickups", 1);
    assert_ends_with(&rig, "1");
}

static void time_may_go_backwards(void **state)
{
    struct engine_rig rig;
    begin(&rig, stream_rule, no_pick_up);
    engine_rig_say(&rig, CLIENT, "att");
    rig.time_ns -= 5000 * NIDSD_NS_PER_SECOND;
    engine_rig_say(&rig, CLIENT, "ack");
    assert_ends_with(&rig, "1");
}

static void a_handshake_that_the_card_has_checked_rules_offload_out(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    rig.ends[CLIENT].hints = NIDSD_HINT_CHECKSUM_GOOD;
    engine_rig_connect(&rig);
    rig.ends[CLIENT].hints = 0;
    talk_aside(&rig, (struct aside){ CLIENT, ACK, "xxx", .bad_checksum = true });
    attack(&rig, CLIENT);
    assert_counter(&rig, "packets.skipped.stream.bad_checksum", 1);
    assert_ends_with(&rig, "1");
}

/* Returns whether the client's data, whose checksum is wrong, is taken. */
static bool connect_offloading(struct engine_rig *rig, bool syn_is_right, bool is_answered)
{
    uint64_t refused = engine_rig_counter(rig, "packets.skipped.stream.bad_checksum");
    rig->ends[CLIENT].port++;
    talk_aside(rig, (struct aside){ CLIENT, SYN, .seq = -1, .bad_checksum = !syn_is_right });
    if (is_answered)
        talk_aside(rig, (struct aside){ SERVER, SYN | ACK, .seq = -1 });
    talk_aside(rig, (struct aside){ CLIENT, ACK, "data", .bad_checksum = true });
    return engine_rig_counter(rig, "packets.skipped.stream.bad_checksum") == refused;
}

static void an_answer_to_a_wrong_syn_excuses_one_right_one(void **state)
{
    struct engine_rig rig;
    engine_rig_open(&rig, stream_rule, NULL, NULL);
    assert_true(connect_offloading(&rig, false, false));
    assert_false(connect_offloading(&rig, true, true));

    assert_true(connect_offloading(&rig, false, true));
    rig.ends[SERVER].address[3]++;
    assert_false(connect_offloading(&rig, true, true));
    rig.ends[SERVER].address[3]--;
    assert_true(connect_offloading(&rig, true, true));
    assert_false(connect_offloading(&rig, true, true));
    assert_ends_with(&rig, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sequence_numbers_wrap),
        cmocka_unit_test(segments_that_a_host_drops_are_left_out),
        cmocka_unit_test(an_old_timestamp_is_left_out),
        cmocka_unit_test(a_forged_timestamp_does_not_blind),
        cmocka_unit_test(a_request_goes_on_after_a_forged_end),
        cmocka_unit_test(data_after_the_parser_has_finished_is_counted),
        cmocka_unit_test(a_handshake_goes_on_after_a_forged_reset),
        cmocka_unit_test(a_forged_new_connection_is_recovered_from),
        cmocka_unit_test(a_new_connection_replaces_one_whose_end_was_missed),
        cmocka_unit_test(a_retransmission_after_the_close_starts_nothing),
        cmocka_unit_test(a_forged_packet_before_the_handshake_does_not_count),
        cmocka_unit_test(a_forged_ack_does_not_misplace_the_server),
        cmocka_unit_test(fast_open_data_counts_only_if_acknowledged),
        cmocka_unit_test(a_split_handshake_keeps_the_roles),
        cmocka_unit_test(the_urgent_byte_is_taken_out_wherever_it_is),
        cmocka_unit_test(an_ack_may_overtake_its_data),
        cmocka_unit_test(data_for_a_gap_is_inspected_alone_and_counted),
        cmocka_unit_test(bytes_up_to_the_depth_count_in_any_order),
        cmocka_unit_test(one_direction_is_enough),
        cmocka_unit_test(a_flow_is_resumed_after_its_time_out),
        cmocka_unit_test(time_may_go_backwards),
        cmocka_unit_test(a_handshake_that_the_card_has_checked_rules_offload_out),
        cmocka_unit_test(an_answer_to_a_wrong_syn_excuses_one_right_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
