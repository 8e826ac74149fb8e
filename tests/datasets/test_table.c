/* A set's storage: against a model, at its memcap, and between threads. */
#include "datasets/dataset.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    KEYS = 3000,
    THREADS = 4
};

/* Of lengths on both sides of 128, where a record's length takes a second byte. */
static struct nidsd_slice key_of(uint32_t number, uint8_t room[256])
{
    memset(room, 'k', 256);
    memcpy(room, &number, sizeof(number));
    return nidsd_slice_of(room, sizeof(number) + number % 200);
}

static size_t allocated(const struct nidsd_dataset *set)
{
    size_t size = 0;
    for (size_t i = 0; i < NIDSD_DATASET_SHARDS; i++)
        size += set->shards[i].table.size + set->shards[i].table.slot_count * sizeof(uint64_t);
    return size;
}

static void test_a_set_agrees_with_a_model(void **state)
{
    struct nidsd_dataset *set = nidsd_dataset_new(NIDSD_TYPE_STRING, 1);
    bool present[KEYS] = { 0 };
    uint64_t random = 1;
    uint8_t room[256];
    for (size_t round = 0; round < 60000; round++) {
        uint32_t number = random_below(&random, KEYS);
        struct nidsd_slice key = key_of(number, room);
        struct nidsd_dataset_note note = { true, number };
        assert_int_equal(nidsd_dataset_find(set, key, &note), present[number]);
        assert_int_equal(note.score, number);
        bool adds = random_below(&random, 4) < (round / 10000 % 2 ? 1U : 3U);
        if (adds)
            assert_int_equal(nidsd_dataset_add(set, key, &note),
                             present[number] ? NIDSD_DATASET_PRESENT : NIDSD_DATASET_ADDED);
        else
            assert_int_equal(nidsd_dataset_remove(set, key), present[number]);
        present[number] = adds;
        if (round % 1000 == 999)
            assert_true(allocated(set) <= set->memory);
    }
    for (uint32_t number = 0; number < KEYS; number++)
        assert_int_equal(nidsd_dataset_remove(set, key_of(number, room)), present[number]);
    assert_int_equal(set->memory, 0);
    assert_int_equal(allocated(set), 0);
    nidsd_dataset_free(set);
}

static void test_keys_with_one_hash_stay_apart_where_the_slots_wrap(void **state)
{
    struct nidsd_packed_table table = { 0 };
    uint8_t room[256];
    for (uint32_t number = 0; number < 50; number++)
        assert_true(nidsd_packed_add(&table, UINT32_MAX,
                                     (struct nidsd_packed_entry){ key_of(number, room) }));
    for (uint32_t removed = 0; removed < 50; removed++) {
        assert_true(nidsd_packed_remove(&table, UINT32_MAX, key_of(removed, room)));
        for (uint32_t number = 0; number < 50; number++) {
            struct nidsd_slice note;
            assert_int_equal(nidsd_packed_find(&table, UINT32_MAX, key_of(number, room), &note),
                             number > removed);
        }
    }
}

static void test_a_full_set_takes_more_once_a_value_has_gone(void **state)
{
    struct nidsd_dataset *set = nidsd_dataset_new(NIDSD_TYPE_IPV4, 2);
    set->memcap = 25000;
    uint32_t number = 0;
    struct nidsd_slice value = nidsd_slice_of(&number, sizeof(number));
    while (nidsd_dataset_add(set, value, NULL) == NIDSD_DATASET_ADDED)
        number++;
    assert_int_equal(number, 1000);
    assert_int_equal(nidsd_dataset_foresee(set, value), NIDSD_DATASET_FULL);
    assert_false(nidsd_dataset_find(set, value, NULL));
    assert_true(allocated(set) <= set->memcap);
    assert_true(nidsd_dataset_remove(set, nidsd_slice_of("\0\0\0\0", 4)));
    assert_int_equal(nidsd_dataset_foresee(set, value), NIDSD_DATASET_ADDED);
    assert_int_equal(nidsd_dataset_add(set, value, NULL), NIDSD_DATASET_ADDED);
    assert_int_equal(nidsd_dataset_add(set, nidsd_slice_text("abc"), NULL), NIDSD_DATASET_MISFIT);
    nidsd_dataset_free(set);
}

struct race {
    struct nidsd_dataset *set;
    _Atomic size_t added;
    size_t lines;
};

static void *add_all(void *user)
{
    struct race *race = user;
    uint8_t room[256];
    for (uint32_t number = 0; number < KEYS; number++)
        race->added +=
            nidsd_dataset_add(race->set, key_of(number, room), NULL) == NIDSD_DATASET_ADDED;
    return NULL;
}

static bool count_lines(void *user, const void *bytes, size_t length)
{
    struct race *race = user;
    for (size_t i = 0; i < length; i++)
        race->lines += ((const char *)bytes)[i] == '\n';
    return true;
}

static void test_threads_add_each_value_once_while_the_set_is_written_out(void **state)
{
    struct race race = { nidsd_dataset_new(NIDSD_TYPE_STRING, 3) };
    race.set->written = true;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_all, &race), 0);
    struct nidsd_error err;
    while (race.lines < KEYS) {
        size_t before = race.added;
        race.lines = 0;
        assert_true(nidsd_dataset_write(race.set, count_lines, &race, &err));
        assert_in_range(race.lines, before, KEYS);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(race.added, KEYS);
    assert_int_equal(race.set->changes, KEYS);
    nidsd_dataset_free(race.set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_set_agrees_with_a_model),
        cmocka_unit_test(test_keys_with_one_hash_stay_apart_where_the_slots_wrap),
        cmocka_unit_test(test_a_full_set_takes_more_once_a_value_has_gone),
        cmocka_unit_test(test_threads_add_each_value_once_while_the_set_is_written_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
