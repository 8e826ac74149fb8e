/* What one connection can cost past the stream's depth. */
#include "tests/support/test.h"

#include <stdio.h>

#include "engine/worker.h"
#include "tests/support/engine_rig.h"

enum {
    SEGMENT = 60000,
    MOST_HELD = 9 << 20,
};

static struct engine_rig rig;
static const uint8_t zeros[SEGMENT];
static size_t rows;

static void count_row(void *user, const struct nidsd_row *row)
{
    rows++;
}

static void send_syn(enum nidsd_direction direction, uint8_t flags)
{
    struct engine_rig_segment syn = { direction, flags, rig.ends[direction].seq++,
                                      direction ? rig.ends[!direction].seq : 0,
                                      .options = nidsd_slice_text("\x01\x03\x03\x0e") };
    engine_rig_segment(&rig, syn);
}

static void follow(unsigned kind)
{
    engine_rig_open(&rig, "", "stream.reassembly.depth=1000\nstream.checksum-validation=no", NULL);
    struct nidsd_row_wishes wishes = { .kinds = 1U << kind, .sink = count_row };
    nidsd_worker_want_rows(rig.worker, NIDSD_ROWS_FOR_OUTPUTS, &wishes);
    rows = 0;
}

static void connect_with_large_windows(void)
{
    send_syn(NIDSD_TO_SERVER, NIDSD_TCP_SYN);
    send_syn(NIDSD_TO_CLIENT, NIDSD_TCP_SYN | NIDSD_TCP_ACK);
}

/* With "length" bytes of a body to come. */
static void begin_download(size_t length)
{
    follow(NIDSD_ROW_HTTP);
    connect_with_large_windows();
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n\r\n");
    char head[64];
    snprintf(head, sizeof(head), "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", length);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, head);
}

static void send_unacknowledged(size_t length)
{
    engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_ACK, nidsd_slice_of(zeros, length));
}

static void test_what_waits_behind_a_hole_is_bounded(void **state)
{
    const size_t segments = MOST_HELD / SEGMENT + 2;
    begin_download(segments * SEGMENT);
    rig.ends[NIDSD_TO_CLIENT].seq += SEGMENT;
    for (size_t i = 1; i < segments; i++) {
        send_unacknowledged(SEGMENT);
        assert_true(rig.worker->rows.pool.used < MOST_HELD);
    }
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /next HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 204 No Content\r\n\r\n");
    engine_rig_finish(&rig);
    assert_int_equal(rows, 2);
    assert_int_equal(engine_rig_counter(&rig, "rows.memcap"), 0);
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

static void test_a_copy_that_fails_is_not_tried_again(void **state)
{
    begin_download(SEGMENT);
    rig.worker->rows.pool.limit = rig.worker->rows.pool.used + 1;
    rig.ends[NIDSD_TO_CLIENT].seq += 2000;
    for (size_t i = 0; i < 10; i++)
        send_unacknowledged(1);
    assert_int_equal(engine_rig_counter(&rig, "rows.memcap"), 1);
    engine_rig_finish(&rig);
    assert_int_equal(rows, 1);
    engine_rig_close(&rig);
}

/* FTP's data parser consumes nothing in a direction whose first bytes the probes never got. */
static void test_a_parser_that_leaves_too_much_unread_is_stopped(void **state)
{
    follow(NIDSD_ROW_FILES);
    rig.ends[NIDSD_TO_CLIENT].port = 21;
    engine_rig_connect(&rig);
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "220 Ready\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "USER a\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "230 Welcome\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "PASV\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "227 Passive (198,51,100,1,8,0)\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "RETR file\r\n");
    rig.ends[NIDSD_TO_CLIENT].port = 8 << 8;
    connect_with_large_windows();
    engine_rig_send(&rig, NIDSD_TO_SERVER, nidsd_slice_of(zeros, 500), 500);

    rig.ends[NIDSD_TO_CLIENT].seq += SEGMENT;
    for (size_t sent = 0; sent < MOST_HELD; sent += SEGMENT)
        send_unacknowledged(SEGMENT);
    assert_int_equal(engine_rig_counter(&rig, "rows.memcap"), 1);
    assert_true(rig.worker->rows.pool.used < SEGMENT);
    engine_rig_finish(&rig);
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

static void test_following_ends_where_another_protocol_begins(void **state)
{
    begin_download(SEGMENT);
    send_unacknowledged(SEGMENT);
    engine_rig_say(&rig, NIDSD_TO_SERVER, "CONNECT example.org:80 HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 200 OK\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET /inside HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 204 No Content\r\n\r\n");
    assert_int_equal(rows, 2);
    engine_rig_finish(&rig);
    assert_int_equal(rows, 2);
    assert_int_equal(engine_rig_counter(&rig, "rows.memcap"), 0);
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_waits_behind_a_hole_is_bounded),
        cmocka_unit_test(test_a_copy_that_fails_is_not_tried_again),
        cmocka_unit_test(test_a_parser_that_leaves_too_much_unread_is_stopped),
        cmocka_unit_test(test_following_ends_where_another_protocol_begins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
