/* Floods must be bounded, must be reported, and must not hide the request that follows them. */
#include <stdio.h>

#include "tests/http2/connection.h"

static char filler[1 << 17];

/* "name=" and that many letters. */
static const char *long_header(const char *name, size_t length)
{
    int start = snprintf(filler, sizeof(filler), "%s=", name);
    memset(filler + start, 'v', length);
    filler[start + length] = '\0';
    return filler;
}

static void assert_next_request_is_read(void)
{
    put_headers(1000001, END, GET);
    send_all(CLIENT);
    assert_string_equal(field(rig.app.last->id, CLIENT, "http.uri"), "/a");
    protocol_rig_close(&rig);
}

static size_t count_unfinished(void)
{
    size_t count = 0;
    for (const struct nidsd_tx *tx = rig.app.first; tx; tx = tx->next)
        count += tx->stage[CLIENT] < nidsd_protocol_http2.done_stage[CLIENT];
    return count;
}

static void rapid_resets_leave_few_streams_open(void **state)
{
    begin();
    for (uint32_t stream = 1; stream < 4000; stream += 2) {
        put_frame(NIDSD_HTTP2_HEADERS, END | NIDSD_HTTP2_END_HEADERS, stream, BYTES("\x82\x84"));
        put_frame(NIDSD_HTTP2_RST_STREAM, 0, stream, BYTES("\0\0\0\x08"));
    }
    send_all(CLIENT);
    assert_int_equal(count_unfinished(), 256);
    assert_true(has_event(0, "too_many_streams"));
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 2000 - 256);
    assert_next_request_is_read();
}

static void streams_without_messages_make_room_first_and_quietly(void **state)
{
    begin();
    put_headers(1, END, GET);
    for (uint32_t stream = 3; stream < 1000; stream += 2)
        put_frame(NIDSD_HTTP2_PRIORITY, 0, stream, BYTES("\0\0\0\0\1"));
    send_all(CLIENT);
    put_headers(1, END, OK);
    send_all(SERVER);
    assert_string_equal(field(0, SERVER, "http.stat_code"), "200");
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 0);
    assert_next_request_is_read();
}

static void a_stream_that_closes_among_waiting_ones_makes_room_first(void **state)
{
    begin();
    uint32_t stream = 1;
    for (; stream < 2 * 256; stream += 2)
        put_headers(stream, END, GET);
    send_all(CLIENT);
    for (; stream < 2000; stream += 2) {
        put_headers(stream - 200, END, OK);
        send_all(SERVER);
        put_headers(stream, END, GET);
        send_all(CLIENT);
    }
    assert_int_equal(rig.counters[NIDSD_COUNTER_APP_TX_LIMIT], 0);
    put_headers(1, END, OK);
    send_all(SERVER);
    assert_string_equal(field(0, SERVER, "http.stat_code"), "200");
    assert_next_request_is_read();
}

static void a_burst_of_pings_makes_a_bounded_number_of_transactions(void **state)
{
    begin();
    for (size_t i = 0; i < 10000; i++)
        put_frame(NIDSD_HTTP2_PING, 0, 0, BYTES("12345678"));
    send_all(CLIENT);
    assert_int_equal(rig.app.open, 8192);
    assert_next_request_is_read();
}

static void an_endless_block_is_decoded_in_parts(void **state)
{
    begin();
    put_frame(NIDSD_HTTP2_HEADERS, END, 1, BYTES("\x82"));
    for (size_t i = 0; i < 2000; i++) {
        put_frame(NIDSD_HTTP2_CONTINUATION, 0, 1, block_of(long_header("x", 1000)));
        send_all(CLIENT);
        assert_true(rig.pool.used < 1 << 20);
    }
    put_frame(NIDSD_HTTP2_CONTINUATION, NIDSD_HTTP2_END_HEADERS, 1, block_of(":path=/late"));
    send_all(CLIENT);
    assert_true(has_event(0, "reassembly_limit_reached"));
    assert_string_equal(field(0, CLIENT, "http.uri"), "/late");
    assert_next_request_is_read();
}

static void a_header_that_is_too_long_costs_only_its_block(void **state)
{
    static const size_t lengths[] = { 70000, 120000 };
    static const char *const events[] = { "invalid_header", "long_frame_data" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(lengths); i++) {
        begin();
        put_headers(1, END, long_header("x", lengths[i]));
        send_cut(CLIENT, 1460);
        assert_true(has_event(0, events[i]));
        assert_next_request_is_read();
    }
}

static void many_headers_do_not_hide_the_known_ones(void **state)
{
    begin();
    memset(filler, 0x86, 2000);
    put_frame(NIDSD_HTTP2_HEADERS, 0, 1, nidsd_slice_of(filler, 2000));
    put_frame(NIDSD_HTTP2_CONTINUATION, NIDSD_HTTP2_END_HEADERS, 1, block_of("user-agent=late"));
    send_all(CLIENT);
    assert_true(has_event(0, "too_many_headers"));
    assert_non_null(protocol_rig_field(&rig, 0, CLIENT, "http.request_header", 1024));
    assert_null(protocol_rig_field(&rig, 0, CLIENT, "http.request_header", 1025));
    assert_string_equal(field(0, CLIENT, "http.user_agent"), "late");
    assert_next_request_is_read();
}

static void an_hpack_bomb_gets_only_what_it_pays_for(void **state)
{
    begin();
    put_headers(1, END, long_header("x", 4000));
    memset(filler, 0xbe, 50);
    for (uint32_t stream = 3; stream < 500; stream += 2)
        put_frame(NIDSD_HTTP2_HEADERS, NIDSD_HTTP2_END_HEADERS, stream, nidsd_slice_of(filler, 50));
    send_all(CLIENT);
    assert_true(has_event(1, "too_long_repeated_headers"));
    assert_true(rig.pool.used < 8 << 20); /* of the 50 MB that it stands for */
    assert_next_request_is_read();
}

static void the_table_grows_only_to_its_limit(void **state)
{
    begin();
    put_frame(NIDSD_HTTP2_HEADERS, NIDSD_HTTP2_END_HEADERS, 1, BYTES("\x3f\xe1\xff\x7f"));
    put_headers(1, END, long_header("first", 30000));
    put_headers(3, END, long_header("second", 30000));
    put_frame(NIDSD_HTTP2_HEADERS, NIDSD_HTTP2_END_HEADERS, 5, BYTES("\xbf"));
    put_headers(7, END, long_header("third", 30000));
    send_all(CLIENT);
    assert_string_equal(field(2, CLIENT, "http2.header_name"), "first");
    assert_false(has_event(1, "header_table_overflow"));
    assert_true(has_event(3, "header_table_overflow"));
    assert_next_request_is_read();
}

static void a_compression_bomb_does_not_hide_the_next_body(void **state)
{
    static uint8_t zeros[4 << 20];
    begin();
    put_headers(1, MORE, OK "|content-encoding=deflate");
    put_data(1, END, deflated(nidsd_slice_of(zeros, sizeof(zeros))));
    put_headers(3, MORE, OK "|content-encoding=deflate");
    put_data(3, END, deflated(BYTES("plain")));
    send_all(SERVER);
    assert_true(has_event(0, "compression_bomb"));
    assert_int_equal(file_of(0, SERVER)->state, NIDSD_FILE_TRUNCATED);
    assert_true(file_of(0, SERVER)->size < 2 << 20);
    assert_string_equal(field(1, SERVER, "file.data"), "plain");
    assert_int_equal(file_of(1, SERVER)->state, NIDSD_FILE_CLOSED);
    protocol_rig_close(&rig);
}

static void long_dns_and_many_frames_are_events(void **state)
{
    begin();
    put_headers(1, MORE, POST DNS_TYPE);
    put_data(1, END, nidsd_slice_of(filler, 70000));
    for (size_t i = 0; i <= 65536; i++)
        put_data(3, MORE, BYTES(""));
    send_all(CLIENT);
    assert_true(has_event(0, "dns_request_too_long"));
    assert_int_equal(file_of(0, CLIENT)->size, 70000);
    assert_true(has_event(1, "too_many_frames"));
    assert_next_request_is_read();
}

static void want_of_memory_is_reported_and_leaks_nothing(void **state)
{
    for (size_t room = 0; room < 3000; room += 40) {
        begin();
        put_headers(1, MORE, POST DNS_TYPE);
        put_data(1, END, BYTES(DNS_QUERY));
        struct nidsd_slice bytes = wire();
        rig.pool.limit = rig.pool.used + room;
        rig.parser.direction = CLIENT;
        rig.parser.wanted.frames = 0;
        assert_int_equal(nidsd_protocol_doh2.parse(&rig.parser, bytes), bytes.length);
        assert_true(rig.parser.requests & NIDSD_PARSER_NO_MEMORY);
        protocol_rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rapid_resets_leave_few_streams_open),
        cmocka_unit_test(streams_without_messages_make_room_first_and_quietly),
        cmocka_unit_test(a_stream_that_closes_among_waiting_ones_makes_room_first),
        cmocka_unit_test(a_burst_of_pings_makes_a_bounded_number_of_transactions),
        cmocka_unit_test(an_endless_block_is_decoded_in_parts),
        cmocka_unit_test(a_header_that_is_too_long_costs_only_its_block),
        cmocka_unit_test(many_headers_do_not_hide_the_known_ones),
        cmocka_unit_test(an_hpack_bomb_gets_only_what_it_pays_for),
        cmocka_unit_test(the_table_grows_only_to_its_limit),
        cmocka_unit_test(a_compression_bomb_does_not_hide_the_next_body),
        cmocka_unit_test(long_dns_and_many_frames_are_events),
        cmocka_unit_test(want_of_memory_is_reported_and_leaks_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
