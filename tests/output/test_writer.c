#include "support/test.h"

#include <sched.h>
#include <stdlib.h>

#include "base/error.h"
#include "output/writer.h"

enum {
    QUEUE_LIMIT = 8000,
    RECORD_SIZE = 10,
    PER_BUFFER = 100,
    BUFFERS_IN_QUEUE = 8,
    SHORT_MS = 30,
    LONG_MS = 60000,
};

/* A destination that does as the test says. */
static struct fake {
    struct nidsd_account *account;
    atomic_int outcome;
    atomic_bool hangs;
    atomic_bool confirms_later;
    atomic_bool forgets;
    atomic_uint calls;
    atomic_uint taken;
    atomic_uint unconfirmed;
    atomic_bool closed;
    atomic_uint news[NIDSD_LOG_NOTE + 1];
} fake;

static void *fake_create(const struct nidsd_destination_spec *spec, struct nidsd_error *err)
{
    fake.account = spec->account;
    return &fake;
}

static enum nidsd_delivery fake_open(void *state, struct nidsd_error *err)
{
    return NIDSD_DELIVERY_OK;
}

static enum nidsd_delivery fake_write(void *state, struct nidsd_parcel *parcel,
                                      struct nidsd_error *err)
{
    enum nidsd_delivery outcome = fake.outcome;
    fake.calls++;
    while (fake.hangs)
        sched_yield();
    if (outcome != NIDSD_DELIVERY_OK) {
        nidsd_error_set(err, NIDSD_ERR_SYSTEM, "cannot write");
        return outcome;
    }
    uint64_t count = nidsd_parcel_take(parcel, nidsd_parcel_fit(parcel, (uint64_t)7 * RECORD_SIZE));
    fake.taken += count;
    if (fake.confirms_later)
        fake.unconfirmed += count;
    else if (!fake.forgets)
        nidsd_account_written(fake.account, count);
    return NIDSD_DELIVERY_OK;
}

static void fake_poll(void *state)
{
    unsigned count = atomic_exchange(&fake.unconfirmed, 0);
    if (count) {
        nidsd_account_written(fake.account, count - 1);
        nidsd_account_failed(fake.account, 1, "refused by the broker");
    }
}

static void fake_close(void *state)
{
    fake.closed = true;
}

static const struct nidsd_destination fake_destination = {
    .create = fake_create,
    .open = fake_open,
    .write = fake_write,
    .poll = fake_poll,
    .close = fake_close,
};

static void hear(void *user, enum nidsd_log_news news, const char *message)
{
    fake.news[news]++;
}

static struct nidsd_writer *start(bool live, uint64_t timeout_ms)
{
    fake = (struct fake){ 0 };
    struct nidsd_writer_spec spec = {
        &fake_destination, &nidsd_framing_lines, "fake", QUEUE_LIMIT, timeout_ms, hear,
    };
    struct nidsd_destination_spec destination = { .path = "nowhere", .live = live };
    struct nidsd_error err;
    struct nidsd_writer *writer = nidsd_writer_new(&spec, &destination, &err);
    assert_non_null(writer);
    assert_true(nidsd_writer_start(writer, &err));
    assert_true(nidsd_writer_await_open(writer, &err));
    return writer;
}

/* As a logger does. */
static bool submit_variant(struct nidsd_writer *writer, unsigned count, uint32_t variant)
{
    struct nidsd_records records = { .count = count, .variant = variant };
    for (unsigned i = 0; i < count; i++)
        nidsd_json_raw(&records.bytes, "a record!\n", RECORD_SIZE);
    bool taken = nidsd_writer_submit(writer, &records);
    if (!taken)
        nidsd_writer_shed(writer, count);
    nidsd_json_release(&records.bytes);
    return taken;
}

static bool submit(struct nidsd_writer *writer, unsigned count)
{
    return submit_variant(writer, count, 0);
}

static void close_and_expect(struct nidsd_writer *writer, unsigned written, unsigned lost,
                             unsigned shed)
{
    struct nidsd_output_figures figures;
    nidsd_writer_close(writer, &figures);
    assert_int_equal(figures.written, written);
    assert_int_equal(figures.lost, lost);
    assert_int_equal(figures.shed, shed);
    assert_int_equal(figures.waiting, 0);
}

static void a_run_on_files_waits_for_room(void **state)
{
    struct nidsd_writer *writer = start(false, SHORT_MS);
    for (unsigned i = 0; i < 100; i++)
        assert_true(submit(writer, PER_BUFFER));
    close_and_expect(writer, 100 * PER_BUFFER, 0, 0);
    assert_int_equal(fake.news[NIDSD_LOG_WARNING] + fake.news[NIDSD_LOG_ERROR], 0);
}

static void a_live_queue_holds_its_limit_and_no_more(void **state)
{
    struct nidsd_writer *writer = start(true, LONG_MS);
    fake.hangs = true;
    for (unsigned i = 1; i <= 2 * BUFFERS_IN_QUEUE; i++) {
        assert_int_equal(submit(writer, PER_BUFFER), i <= BUFFERS_IN_QUEUE);
        assert_int_equal(nidsd_writer_is_crowded(writer), i > BUFFERS_IN_QUEUE / 4 * 3);
        nidsd_writer_review(writer);
    }
    struct nidsd_output_figures figures;
    nidsd_writer_figures(writer, &figures);
    assert_int_equal(figures.waiting, QUEUE_LIMIT / RECORD_SIZE);
    assert_true(figures.in_trouble);
    fake.hangs = false;
    unsigned half = BUFFERS_IN_QUEUE * PER_BUFFER;
    close_and_expect(writer, half, half, half);
    assert_int_equal(fake.news[NIDSD_LOG_WARNING], 1);
}

static void small_flushes_share_a_place(void **state)
{
    struct nidsd_writer *writer = start(true, LONG_MS);
    fake.hangs = true;
    for (unsigned i = 0; i < 5 * PER_BUFFER; i++)
        assert_true(submit_variant(writer, 1, i % 3));
    fake.hangs = false;
    close_and_expect(writer, 5 * PER_BUFFER, 0, 0);
}

static void a_live_sensor_keeps_records_through_a_failure(void **state)
{
    struct nidsd_writer *writer = start(true, LONG_MS);
    fake.outcome = NIDSD_DELIVERY_FAILED;
    submit(writer, PER_BUFFER);
    while (!fake.news[NIDSD_LOG_ERROR])
        sched_yield();
    fake.outcome = NIDSD_DELIVERY_OK;
    nidsd_writer_wait(writer);
    close_and_expect(writer, PER_BUFFER, 0, 0);
    assert_int_equal(fake.news[NIDSD_LOG_ERROR], 1);
}

static void a_run_on_files_outlasts_a_failure_and_an_absence(void **state)
{
    for (int outcome = NIDSD_DELIVERY_ABSENT; outcome <= NIDSD_DELIVERY_FAILED; outcome++) {
        struct nidsd_writer *writer = start(false, SHORT_MS);
        fake.outcome = outcome;
        for (unsigned i = 0; i < 50; i++)
            assert_true(submit(writer, PER_BUFFER));
        nidsd_writer_wait(writer);
        fake.outcome = NIDSD_DELIVERY_OK;
        submit(writer, 3);
        close_and_expect(writer, 3, 50 * PER_BUFFER, 0);
        assert_int_equal(fake.news[NIDSD_LOG_ERROR], 1);
    }
}

static void late_receipts_are_waited_for(void **state)
{
    struct nidsd_writer *writer = start(true, LONG_MS);
    fake.confirms_later = true;
    submit(writer, PER_BUFFER);
    close_and_expect(writer, PER_BUFFER - 1, 1, 0);
}

static void receipts_that_never_come_are_losses(void **state)
{
    struct nidsd_writer *writer = start(false, SHORT_MS);
    fake.forgets = true;
    submit(writer, PER_BUFFER);
    close_and_expect(writer, 0, PER_BUFFER, 0);
    assert_int_equal(fake.taken, PER_BUFFER);
    assert_int_equal(fake.news[NIDSD_LOG_ERROR], 1);
}

static void a_call_that_hangs_does_not_hold_up_the_exit(void **state)
{
    struct nidsd_writer *writer = start(true, SHORT_MS);
    fake.hangs = true;
    submit(writer, PER_BUFFER);
    while (!fake.calls)
        sched_yield();
    nidsd_writer_reopen(writer);
    nidsd_writer_stop_shedding(writer);
    for (unsigned i = 1; i < 20; i++)
        submit(writer, PER_BUFFER);
    close_and_expect(writer, 0, 20 * PER_BUFFER, 20 * PER_BUFFER);
    assert_false(fake.closed);
    fake.hangs = false;
    while (!fake.closed)
        sched_yield();
    assert_int_equal(fake.news[NIDSD_LOG_WARNING], 1);
}

static void flapping_does_not_flood_the_console(void **state)
{
    fake = (struct fake){ 0 };
    struct nidsd_account account;
    nidsd_account_init(&account, "fake", "nowhere", hear, NULL);
    uint64_t now = 0;
    for (unsigned second = 0; second < 24 * 3600; second++) {
        account.crowded_out += second % 10 == 0;
        account.written++;
        nidsd_account_review(&account, now += 1000);
    }
    assert_in_range(fake.news[NIDSD_LOG_WARNING], 2, 4);
    assert_int_equal(fake.news[NIDSD_LOG_NOTE], fake.news[NIDSD_LOG_WARNING] - 1);
    nidsd_account_review(&account, now + LONG_MS);
    assert_int_equal(fake.news[NIDSD_LOG_NOTE], fake.news[NIDSD_LOG_WARNING]);
}

static void a_stall_is_not_over_while_records_wait_and_hides_no_error(void **state)
{
    fake = (struct fake){ 0 };
    struct nidsd_account account;
    nidsd_account_init(&account, "fake", "nowhere", hear, NULL);
    account.made = 3;
    account.crowded_out = 1;
    nidsd_account_review(&account, 0);
    account.written = 1;
    nidsd_account_review(&account, LONG_MS);
    assert_int_equal(fake.news[NIDSD_LOG_NOTE], 0);
    nidsd_account_failed(&account, 1, "the disk is full");
    nidsd_account_failed(&account, 0, "the disk is full");
    assert_int_equal(fake.news[NIDSD_LOG_WARNING], 1);
    assert_int_equal(fake.news[NIDSD_LOG_ERROR], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flapping_does_not_flood_the_console),
        cmocka_unit_test(a_stall_is_not_over_while_records_wait_and_hides_no_error),
        cmocka_unit_test(a_run_on_files_waits_for_room),
        cmocka_unit_test(a_live_queue_holds_its_limit_and_no_more),
        cmocka_unit_test(small_flushes_share_a_place),
        cmocka_unit_test(a_live_sensor_keeps_records_through_a_failure),
        cmocka_unit_test(a_run_on_files_outlasts_a_failure_and_an_absence),
        cmocka_unit_test(late_receipts_are_waited_for),
        cmocka_unit_test(receipts_that_never_come_are_losses),
        cmocka_unit_test(a_call_that_hangs_does_not_hold_up_the_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
