/* Which rows a worker makes, and for whom, as wishes change under open flows. */
#include "tests/support/test.h"

#include "engine/worker.h"
#include "rows/makers/conn/conn.h"
#include "tests/support/engine_rig.h"

static struct engine_rig rig;

struct heard {
    size_t counts[NIDSD_ROW_COUNT];
    size_t histories;
};

static void hear(void *user, const struct nidsd_row *row)
{
    struct heard *heard = user;
    heard->counts[row->kind->id]++;
    if (row->kind->id == NIDSD_ROW_CONN)
        heard->histories +=
            nidsd_row_has(row, nidsd_row_column_find(row->kind, nidsd_slice_text("history")));
}

static void wish(enum nidsd_row_reader reader, uint32_t kinds, struct heard *heard)
{
    struct nidsd_row_wishes wishes = { .kinds = kinds, .sink = hear, .user = heard };
    nidsd_worker_want_rows(rig.worker, reader, &wishes);
}

static void exchange(void)
{
    engine_rig_say(&rig, NIDSD_TO_SERVER, "GET / HTTP/1.1\r\n\r\n");
    engine_rig_say(&rig, NIDSD_TO_CLIENT, "HTTP/1.1 204 No Content\r\n\r\n");
}

static void test_nothing_is_kept_for_no_wish_or_for_notices(void **state)
{
    struct heard heard = { 0 };
    engine_rig_open(&rig, "", NULL, NULL);
    wish(NIDSD_ROWS_FOR_SCRIPTS, 1U << NIDSD_ROW_NOTICE | 1U << NIDSD_ROW_CUSTOM, &heard);
    engine_rig_connect(&rig);
    exchange();
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

static void test_each_reader_gets_its_own_kinds(void **state)
{
    struct heard outputs = { 0 };
    struct heard scripts = { 0 };
    engine_rig_open(&rig, "", NULL, NULL);
    wish(NIDSD_ROWS_FOR_OUTPUTS, 1U << NIDSD_ROW_CONN | 1U << NIDSD_ROW_WEIRD, &outputs);
    wish(NIDSD_ROWS_FOR_SCRIPTS, 1U << NIDSD_ROW_CONN | 1U << NIDSD_ROW_HTTP, &scripts);
    engine_rig_connect(&rig);
    exchange();
    engine_rig_finish(&rig);
    const struct heard for_outputs = { { [NIDSD_ROW_CONN] = 1, [NIDSD_ROW_WEIRD] = 1 }, 1 };
    const struct heard for_scripts = { { [NIDSD_ROW_CONN] = 1, [NIDSD_ROW_HTTP] = 1 }, 1 };
    assert_memory_equal(&outputs, &for_outputs, sizeof(outputs));
    assert_memory_equal(&scripts, &for_scripts, sizeof(scripts));
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

static void test_a_flow_that_was_not_followed_throughout_has_no_history(void **state)
{
    const uint32_t kinds = 1U << NIDSD_ROW_CONN | 1U << NIDSD_ROW_HTTP;
    const uint32_t earlier[] = { 0, 1U << NIDSD_ROW_WEIRD };
    for (size_t i = 0; i < NIDSD_COUNT_OF(earlier); i++) {
        struct heard heard = { 0 };
        engine_rig_open(&rig, "", NULL, NULL);
        wish(NIDSD_ROWS_FOR_SCRIPTS, earlier[i] ? kinds : 0, &heard);
        engine_rig_connect(&rig);
        wish(NIDSD_ROWS_FOR_SCRIPTS, earlier[i], &heard);
        exchange();
        engine_rig_tcp(&rig, NIDSD_TO_SERVER, NIDSD_TCP_ACK, nidsd_slice_of(NULL, 0));
        engine_rig_tcp(&rig, NIDSD_TO_CLIENT, NIDSD_TCP_ACK, nidsd_slice_of(NULL, 0));
        wish(NIDSD_ROWS_FOR_SCRIPTS, kinds, &heard);
        exchange();
        engine_rig_finish(&rig);
        assert_int_equal(heard.counts[NIDSD_ROW_HTTP], 1);
        assert_int_equal(heard.counts[NIDSD_ROW_CONN], 1);
        assert_int_equal(heard.histories, 0);
        engine_rig_close(&rig);
    }
}

static void test_state_is_freed_after_its_kind_is_given_up(void **state)
{
    struct heard heard = { 0 };
    engine_rig_open(&rig, "", NULL, NULL);
    wish(NIDSD_ROWS_FOR_SCRIPTS, (1U << NIDSD_ROW_COUNT) - 1, &heard);
    engine_rig_connect(&rig);
    exchange();
    engine_rig_ip(&rig, NIDSD_TO_SERVER, IPPROTO_PIM, nidsd_slice_text("hello"));
    engine_rig_reload(&rig, "", NULL, NULL);
    wish(NIDSD_ROWS_FOR_SCRIPTS, 0, &heard);
    engine_rig_finish(&rig);
    assert_int_equal(heard.counts[NIDSD_ROW_CONN], 0);
    assert_int_equal(rig.worker->rows.pool.used, 0);
    engine_rig_close(&rig);
}

/* How the hashes of two ICMP errors differ, if only the hosts that they quote do. */
static uint32_t hash_difference(uint64_t seed)
{
    struct nidsd_rows *rows = &rig.worker->rows;
    struct nidsd_strays *strays = NULL;
    struct nidsd_packet error = { .flags = NIDSD_PACKET_ICMP_ERROR };
    uint32_t difference = 0;
    rows->hash_seed = seed;
    for (uint8_t host = 1; host <= 2; host++) {
        enum nidsd_direction direction;
        error.quoted.addresses[0].bytes[15] = host;
        difference ^= nidsd_strays_flow(rows, &strays, &error, &direction)->hash;
    }
    nidsd_strays_free(rows, strays);
    return difference;
}

static void test_quotes_cannot_be_chosen_to_collide(void **state)
{
    engine_rig_open(&rig, "", NULL, NULL);
    assert_int_not_equal(hash_difference(1), hash_difference(2));
    engine_rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nothing_is_kept_for_no_wish_or_for_notices),
        cmocka_unit_test(test_each_reader_gets_its_own_kinds),
        cmocka_unit_test(test_a_flow_that_was_not_followed_throughout_has_no_history),
        cmocka_unit_test(test_state_is_freed_after_its_kind_is_given_up),
        cmocka_unit_test(test_quotes_cannot_be_chosen_to_collide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
