/* The state that scripts share, below its bindings. */
#include <pthread.h>

#include "script/state/state.h"
#include "script/state/suppression.h"
#include "script/state/table.h"
#include "script/state/window.h"
#include "tests/support/test.h"

#define SECOND 1000000000ULL

static const uint64_t epoch = 1700000000 * SECOND;
static struct nidsd_state_store *store;
static struct nidsd_moment now;

static void open_store(struct nidsd_state_store_shape shape)
{
    nidsd_state_store_free(store);
    store = nidsd_state_store_new(&shape, 7);
    now = (struct nidsd_moment){ epoch };
}

static int close_store(void **state)
{
    nidsd_state_store_free(store);
    store = NULL;
    return 0;
}

static uint64_t key(uint64_t number)
{
    return nidsd_state_store_hash_word(store, 0, number);
}

static struct nidsd_moment *at(uint64_t second)
{
    now.time_ns = epoch + second * SECOND;
    return &now;
}

static int add(uint64_t number, uint64_t second)
{
    return (int)nidsd_total_add(store, key(number), 1, at(second));
}

static int total(uint64_t number, uint64_t second)
{
    return (int)nidsd_total_get(store, key(number), at(second)->time_ns);
}

static size_t see(uint8_t value, uint64_t second)
{
    return nidsd_distinct_add(store, key(1), key(value), nidsd_slice_of(&value, 1), at(second));
}

static uint32_t roll(uint64_t *dice, uint32_t sides)
{
    *dice = nidsd_hash_word(*dice, 1);
    return *dice % sides;
}

static void a_window_slides(void **state)
{
    open_store(nidsd_total_shape(100, 10 * SECOND));
    for (int second = 0; second < 30; second++)
        assert_int_equal(add(1, second), nidsd_min(second + 1, 10));
    assert_int_equal(total(1, 35), 4);
    assert_int_equal(total(1, 39), 0);
    assert_int_equal(total(2, 29), 0);
    assert_int_equal(add(1, 1000), 1);
    nidsd_window_remove(store, key(1));
    assert_int_equal(total(1, 1000), 0);
}

static void a_late_addition_lands_in_its_own_step(void **state)
{
    open_store(nidsd_total_shape(100, 10 * SECOND));
    add(1, 20);
    assert_int_equal(add(1, 10), 1);
    assert_int_equal(add(1, 12), 2);
    assert_int_equal(total(1, 21), 2);
    assert_int_equal(total(1, 22), 1);
}

static void time_that_jumps_back_counts_apart(void **state)
{
    open_store(nidsd_total_shape(100, 10 * SECOND));
    for (int i = 1; i <= 5; i++) {
        assert_int_equal(add(1, 5000 + i), i);
        assert_int_equal(add(1, 100 + i), i);
    }
    assert_int_equal(add(1, 0), 1);
    now.time_ns = UINT64_MAX;
    assert_int_equal(nidsd_total_add(store, key(1), 1, &now), 1);
}

enum {
    EVENTS = 40
};

struct event {
    uint32_t second;
    uint8_t value;
};

static size_t peak_of(const struct event *events, bool distinct)
{
    open_store(distinct ? nidsd_distinct_shape(10, 10 * SECOND, EVENTS)
                        : nidsd_total_shape(10, 10 * SECOND));
    size_t peak = 0;
    for (const struct event *event = events; event < events + EVENTS; event++)
        peak = nidsd_max(peak, distinct ? see(event->value, event->second)
                                        : (size_t)add(1, event->second));
    return peak;
}

static size_t true_peak(const struct event *events, bool distinct)
{
    size_t peak = 0;
    for (size_t first = 0; first < EVENTS; first++) {
        uint64_t seen = 0;
        for (size_t i = 0; i < EVENTS; i++) {
            if (events[i].second - events[first].second < 10)
                seen |= 1ULL << (distinct ? events[i].value : i);
        }
        peak = nidsd_max(peak, __builtin_popcountll(seen));
    }
    return peak;
}

static void the_peak_does_not_depend_on_the_order(void **state)
{
    uint64_t dice = 1;
    for (int round = 0; round < 200; round++) {
        struct event events[EVENTS];
        uint32_t clock = 10;
        for (size_t i = 0; i < EVENTS; i++) {
            clock += roll(&dice, 3);
            events[i] = (struct event){ clock - roll(&dice, 11), roll(&dice, 20) };
        }
        assert_int_equal(peak_of(events, false), true_peak(events, false));
        assert_int_equal(peak_of(events, true), true_peak(events, true));
    }
}

static void distinct_values_stop_at_the_most_and_give_samples(void **state)
{
    open_store(nidsd_distinct_shape(10, 10 * SECOND, 8));
    for (uint8_t value = 0; value < 20; value++) {
        see(value, 0);
        assert_int_equal(see(value, 0), nidsd_min(value + 1, 8));
    }
    see(50, 9);
    assert_int_equal(see(51, 12), 2);
    assert_int_equal(nidsd_distinct_get(store, key(1), at(19)->time_ns), 1);
    struct nidsd_value_sample samples[NIDSD_WINDOW_SAMPLES];
    assert_int_equal(nidsd_distinct_samples(store, key(1), now.time_ns, samples), 1);
    assert_int_equal(samples[0].bytes[0], 51);
}

/* The key comes back less often than the flood turns the store over. */
static void outlast_flood(int repeats)
{
    open_store(nidsd_total_shape(256, 10 * SECOND));
    int count = 0;
    for (int spoofed = 0; spoofed < 30000; spoofed++) {
        for (int i = 0; i < repeats; i++)
            add(100 + spoofed, 0);
        if (spoofed % 300 == 0)
            count = add(1, 0);
    }
    assert_in_range(count, 70, 100);
    assert_in_range(now.evictions, 30000 - 256, 30000);
}

static void a_growing_count_outlasts_spoofed_keys(void **state)
{
    outlast_flood(1);
    outlast_flood(2);
}

static void a_store_full_of_high_counts_takes_new_keys(void **state)
{
    open_store(nidsd_total_shape(64, 10 * SECOND));
    for (int i = 0; i < 64 * 200; i++)
        add(100 + i % 64, 0);
    int count = 0;
    for (int i = 0; i < 100; i++) {
        add(1000 + i, 0);
        count = add(1, 0);
    }
    assert_in_range(count, 90, 100);
}

static void expired_keys_make_room_without_evictions(void **state)
{
    open_store(nidsd_total_shape(4096, 10 * SECOND));
    for (int i = 0; i < 30000; i++)
        add(i, i / 250);
    assert_int_equal(now.evictions, 0);
}

static struct nidsd_packed *packed(struct nidsd_packed *room, const char *text)
{
    room->length = strlen(text);
    memcpy(room->bytes, text, room->length);
    return room;
}

static enum nidsd_table_outcome set(uint64_t number, const char *value, const char *expected)
{
    struct nidsd_packed rooms[3];
    return nidsd_table_set(store, (struct nidsd_table_key){ key(number), packed(rooms, "key:") },
                           packed(rooms + 1, value), expected ? packed(rooms + 2, expected) : NULL,
                           &now);
}

static size_t count_entries(uint64_t second)
{
    struct nidsd_packed entry;
    size_t count = 0;
    for (uint64_t cursor = 0; nidsd_table_next(store, &cursor, at(second)->time_ns, &entry);)
        count++;
    return count;
}

static void a_table_keeps_values_until_they_expire(void **state)
{
    open_store(nidsd_table_shape(8192, 10 * SECOND, 16));
    assert_int_equal(set(1, "twelve bytes", ""), NIDSD_TABLE_DONE);
    assert_int_equal(set(1, "thirteen byte", NULL), NIDSD_TABLE_OVERSIZED);
    assert_int_equal(set(1, "b", ""), NIDSD_TABLE_MISMATCH);
    assert_int_equal(set(1, "b", "twelve bytes"), NIDSD_TABLE_DONE);
    at(5);
    for (int i = 2; i <= 1000; i++)
        set(i, "c", NULL);
    set(2, "", NULL);
    struct nidsd_packed value;
    nidsd_table_take(store, key(3), now.time_ns, &value);
    assert_int_equal(value.bytes[0], 'c');
    assert_int_equal(count_entries(9), 998);
    assert_int_equal(count_entries(10), 997);
    assert_int_equal(set(1, "d", ""), NIDSD_TABLE_DONE);
    assert_int_equal(count_entries(15), 1);
}

static void *add_many(void *unused)
{
    struct nidsd_moment moment = { epoch };
    struct nidsd_packed parts = { 0 };
    for (int i = 0; i < 5000; i++) {
        double one = 1;
        nidsd_table_add(store, (struct nidsd_table_key){ key(1), &parts }, &one, &moment);
    }
    return NULL;
}

static void workers_lose_no_addition(void **state)
{
    open_store(nidsd_table_shape(16, SECOND, 16));
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, add_many, NULL), 0);
    add_many(NULL);
    pthread_join(other, NULL);
    double sum = 0;
    nidsd_table_add(store, (struct nidsd_table_key){ key(1), &(struct nidsd_packed){ 0 } }, &sum,
                    &now);
    assert_int_equal(sum, 10000);
}

static bool raises(uint64_t second)
{
    return nidsd_suppression_raise(store, key(1), 100 * SECOND, at(second));
}

static void a_notice_is_not_repeated_while_it_lasts(void **state)
{
    open_store(nidsd_suppression_shape(16));
    assert_false(nidsd_suppression_extend(store, key(1), at(1000)));
    assert_true(raises(1000));
    assert_false(raises(1099));
    assert_true(nidsd_suppression_extend(store, key(1), at(1198)));
    assert_false(raises(950));
    assert_false(raises(1297));
    assert_true(raises(1397));
    assert_true(raises(10));
    assert_false(raises(20));
    assert_false(raises(1400));
}

static void a_successor_inherits_what_is_declared_alike(void **state)
{
    struct nidsd_error err;
    struct nidsd_shared_spec spec = { "a", NIDSD_SHARED_COUNTER, 1, nidsd_total_shape(9, SECOND) };
    struct nidsd_script_state *first = nidsd_script_state_new(NULL, 1 << 20, 1);
    struct nidsd_state_store *kept = nidsd_script_state_declare(first, &spec, &err)->store;
    assert_null(nidsd_script_state_declare(first, &spec, &err));
    struct nidsd_script_state *second = nidsd_script_state_new(first, 1 << 20, 2);
    struct nidsd_script_state *third = nidsd_script_state_new(first, 1 << 20, 3);
    assert_ptr_equal(nidsd_script_state_declare(second, &spec, &err)->store, kept);
    spec.parts = 2;
    assert_ptr_not_equal(nidsd_script_state_declare(third, &spec, &err)->store, kept);
    spec.name = "large";
    spec.shape.limit = 1 << 20;
    assert_null(nidsd_script_state_declare(third, &spec, &err));
    assert_non_null(strstr(err.text, "scripts.limits.shared-memory"));
    nidsd_script_state_free(first);
    assert_int_equal(nidsd_total_add(kept, 1, 3, &now), 3);
    nidsd_script_state_free(second);
    nidsd_script_state_free(third);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_slides),
        cmocka_unit_test(a_late_addition_lands_in_its_own_step),
        cmocka_unit_test(time_that_jumps_back_counts_apart),
        cmocka_unit_test(the_peak_does_not_depend_on_the_order),
        cmocka_unit_test(distinct_values_stop_at_the_most_and_give_samples),
        cmocka_unit_test(a_growing_count_outlasts_spoofed_keys),
        cmocka_unit_test(a_store_full_of_high_counts_takes_new_keys),
        cmocka_unit_test(expired_keys_make_room_without_evictions),
        cmocka_unit_test(a_table_keeps_values_until_they_expire),
        cmocka_unit_test(workers_lose_no_addition),
        cmocka_unit_test(a_notice_is_not_repeated_while_it_lasts),
        cmocka_unit_test(a_successor_inherits_what_is_declared_alike),
    };
    return cmocka_run_group_tests(tests, NULL, close_store);
}
