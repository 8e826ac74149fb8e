#include "support/test.h"

#include <pthread.h>

#include "base/slice.h"
#include "daemon/ring.h"

struct consumer {
    struct nidsd_ring *ring;
    uint64_t intact; /* frames that came in order, with their bytes */
};

static uint32_t size_of(uint64_t number)
{
    return number % 5000 == 4999 ? 300000 : number % 700;
}

static bool is_intact(const struct nidsd_frame *frame, uint64_t number)
{
    bool intact = frame->number == number && frame->captured == size_of(number);
    for (size_t i = 0; intact && i < frame->captured; i++)
        intact = frame->data[i] == (uint8_t)number;
    return intact;
}

static void *consume(void *argument)
{
    struct consumer *consumer = argument;
    for (bool last = false; !last;) {
        const struct nidsd_batch *batch = nidsd_ring_take(consumer->ring);
        for (size_t i = 0; i < batch->count; i++)
            consumer->intact += is_intact(&batch->frames[i], consumer->intact);
        last = batch->last;
        nidsd_ring_give_back(consumer->ring);
    }
    return NULL;
}

static void frames_of_any_size_arrive_in_order(void **state)
{
    static uint8_t bytes[300000];
    struct consumer consumer = { .ring = nidsd_ring_new() };
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, consume, &consumer), 0);
    for (uint64_t number = 0; number < 40000; number++) {
        struct nidsd_frame frame = { .data = bytes, .captured = size_of(number), .number = number };
        memset(bytes, (uint8_t)number, frame.captured);
        assert_true(nidsd_ring_push(consumer.ring, &frame));
        if (number % 12345 == 0) {
            nidsd_ring_await_empty(consumer.ring);
            assert_int_equal(consumer.intact, number + 1);
        }
    }
    nidsd_ring_close(consumer.ring);
    pthread_join(thread, NULL);
    assert_int_equal(consumer.intact, 40000);
    nidsd_ring_free(consumer.ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(frames_of_any_size_arrive_in_order) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
