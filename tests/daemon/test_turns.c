#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>

#include "daemon/offline/turns.h"

enum {
    WORKERS = 3,
    BATCHES = 20000,
    BETWEEN_RESTS = 1234,
};

struct input {
    struct nidsd_turns *turns;
    uint64_t read;
    uint64_t seen_in_order[WORKERS];
    uint64_t rests_with_work_left;
};

struct worker {
    struct input *input;
    unsigned index;
};

static bool inspect(const struct worker *worker)
{
    const struct nidsd_batch *batch = nidsd_turns_pending(worker->input->turns, worker->index);
    if (!batch)
        return false;
    uint64_t *seen = &worker->input->seen_in_order[worker->index];
    *seen += batch->frames[0].number == *seen;
    nidsd_turns_finish_batch(worker->input->turns, worker->index);
    return true;
}

static void rest(const struct worker *worker)
{
    struct input *input = worker->input;
    while (inspect(worker))
        continue;
    nidsd_turns_await_rest(input->turns);
    for (size_t i = 0; i < WORKERS; i++)
        input->rests_with_work_left += input->seen_in_order[i] != input->read;
}

static void read_batch(const struct worker *worker)
{
    struct input *input = worker->input;
    if (input->read % BETWEEN_RESTS == 0)
        rest(worker);
    nidsd_turns_vacant(input->turns)->frames[0].number = input->read++;
    nidsd_turns_publish(input->turns);
    if (input->read % BETWEEN_RESTS == 1)
        rest(worker);
    if (input->read == BATCHES)
        nidsd_turns_close(input->turns);
    nidsd_turns_end_reading(input->turns);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    enum nidsd_turn turn;
    while ((turn = nidsd_turns_next(worker->input->turns, worker->index)) != NIDSD_TURN_END) {
        if (turn == NIDSD_TURN_READ)
            read_batch(worker);
        else
            inspect(worker);
    }
    return NULL;
}

static struct input run_workers(void (*begin)(struct nidsd_turns *turns))
{
    struct input input = { nidsd_turns_new(WORKERS) };
    struct worker workers[WORKERS];
    pthread_t threads[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        workers[i] = (struct worker){ &input, i };
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    begin(input.turns);
    for (size_t i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    nidsd_turns_free(input.turns);
    return input;
}

static void every_worker_sees_every_batch_in_order(void **state)
{
    struct input input = run_workers(nidsd_turns_open);
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(input.seen_in_order[i], BATCHES);
    assert_int_equal(input.rests_with_work_left, 0);
}

static void nothing_is_read_unless_it_is_opened(void **state)
{
    assert_int_equal(run_workers(nidsd_turns_close).read, 0);
}

/* The second worker is behind. Its turn comes when the first may read no more. */
static void long_records_do_not_pile_up(void **state)
{
    const size_t size = NIDSD_TURN_BYTES / 2;
    struct nidsd_turns *turns = nidsd_turns_new(2);
    nidsd_turns_open(turns);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(nidsd_turns_next(turns, 0), NIDSD_TURN_READ);
        nidsd_turns_vacant(turns)->block = (struct nidsd_capture_block){ malloc(size), size };
        nidsd_turns_publish(turns);
        nidsd_turns_end_reading(turns);
        if (i == 0)
            nidsd_turns_finish_batch(turns, 0);
    }
    assert_int_equal(nidsd_turns_next(turns, 0), NIDSD_TURN_INSPECT);

    nidsd_turns_finish_batch(turns, 1);
    assert_int_equal(nidsd_turns_next(turns, 0), NIDSD_TURN_READ);
    assert_null(nidsd_turns_vacant(turns)->block.bytes);
    nidsd_turns_end_reading(turns);
    nidsd_turns_finish_batch(turns, 0);
    nidsd_turns_finish_batch(turns, 1);
    nidsd_turns_free(turns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_worker_sees_every_batch_in_order),
        cmocka_unit_test(nothing_is_read_unless_it_is_opened),
        cmocka_unit_test(long_records_do_not_pile_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
