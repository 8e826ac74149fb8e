/* Pools, arenas and maps. */
#include "tests/support/test.h"

#include "base/map.h"
#include "base/sanitizer.h"
#include "base/shelf.h"
#include "tests/support/random.h"

enum {
    BLOCKS = 200
};

static void assert_filled(const uint8_t *block, size_t size, uint8_t byte)
{
    size_t length = 0;
    while (length < size && block[length] == byte)
        length++;
    assert_int_equal(length, size);
}

static void test_a_pool_s_blocks_do_not_overlap(void **state)
{
    struct nidsd_pool pool = { 0 };
    uint8_t *blocks[BLOCKS] = { 0 };
    size_t sizes[BLOCKS] = { 0 };
    uint64_t seed = 1;
    for (size_t round = 0; round < 5000; round++) {
        size_t i = random_below(&seed, BLOCKS);
        assert_filled(blocks[i], sizes[i], i);
        nidsd_pool_give(&pool, blocks[i], sizes[i]);
        sizes[i] = random_below(&seed, 1U << random_below(&seed, 15));
        blocks[i] = memset(nidsd_pool_take(&pool, sizes[i]), (int)i, sizes[i]);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        nidsd_pool_give(&pool, blocks[i], sizes[i]);
    assert_int_equal(pool.used, 0);
    nidsd_pool_drain(&pool);
}

static void test_a_pool_wanes_by_one_block_of_each_size(void **state)
{
    struct nidsd_pool pool = { 0 };
    for (size_t size = 1; size < 1 << 20; size += 1 + size / 5) {
        void *first = nidsd_pool_take(&pool, size);
        void *second = nidsd_pool_take(&pool, size);
        nidsd_pool_give(&pool, first, size);
        nidsd_pool_give(&pool, second, size);
        size_t idle = pool.idle;
        nidsd_pool_wane(&pool);
        assert_int_equal(pool.idle, idle / 2);
        nidsd_pool_wane(&pool);
        assert_int_equal(pool.idle, 0);
    }
}

static void test_a_pool_keeps_to_its_cap(void **state)
{
    struct nidsd_pool pool = { .limit = nidsd_pool_cost(1000) };
    void *block = nidsd_pool_take(&pool, 1000);
    assert_non_null(block);
    assert_null(nidsd_pool_take(&pool, 1));
    assert_null(nidsd_pool_take(&pool, SIZE_MAX));
    nidsd_pool_give(&pool, block, 1000);
    block = nidsd_pool_take_zeroed(&pool, 500);
    assert_filled(block, 500, 0);
    assert_in_range(pool.used + pool.idle, 500, pool.limit);
    nidsd_pool_give(&pool, block, 500);
    nidsd_pool_drain(&pool);
}

static void test_a_cap_counts_what_malloc_adds_to_small_blocks(void **state)
{
    enum {

        HEAP_BYTES = 48 /* for a request of 32 */
    };
    struct nidsd_pool pool = { .limit = (size_t)BLOCKS * HEAP_BYTES };
    void *blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        assert_non_null(blocks[i] = nidsd_pool_take(&pool, 1));
    assert_null(nidsd_pool_take(&pool, 1));
    for (size_t i = 0; i < BLOCKS; i++)
        nidsd_pool_give(&pool, blocks[i], 1);
    nidsd_pool_drain(&pool);
}

static void test_bytes_survive_growth_and_its_failure(void **state)
{
    struct nidsd_pool pool = { .limit = 4096 };
    struct nidsd_bytes bytes = { 0 };
    size_t count = 0;
    while (nidsd_bytes_append(&pool, &bytes, nidsd_slice_text("abc")))
        count++;
    assert_int_equal(bytes.length, 3 * count);
    assert_false(nidsd_bytes_reserve(&pool, &bytes, SIZE_MAX));
    nidsd_bytes_drop_front(&bytes, bytes.length - 4);
    assert_true(nidsd_slice_is(nidsd_bytes_slice(&bytes), "cabc"));
    nidsd_bytes_release(&pool, &bytes);
    assert_int_equal(pool.used, 0);
    nidsd_pool_drain(&pool);
}

static void test_an_arena_s_blocks_are_aligned_and_apart(void **state)
{
    struct nidsd_arena arena = { 0 };
    uint64_t seed = 2;
    for (size_t round = 0; round < 3; round++) {
        uint8_t *blocks[BLOCKS];
        size_t sizes[BLOCKS];
        for (size_t i = 0; i < BLOCKS; i++) {
            sizes[i] = random_below(&seed, 1U << random_below(&seed, 20));
            blocks[i] = memset(nidsd_arena_take(&arena, sizes[i]), (int)i, sizes[i]);
            assert_int_equal((uintptr_t)blocks[i] % 8, 0);
        }
        for (size_t i = 0; i < BLOCKS; i++)
            assert_filled(blocks[i], sizes[i], i);
        nidsd_arena_reset(&arena);
    }
    assert_null(nidsd_arena_take(&arena, SIZE_MAX - 3));
    assert_string_equal(nidsd_arena_text(&arena, nidsd_slice_of("abc", 2)), "ab");
    nidsd_arena_release(&arena);
}

static void test_a_map_numbers_its_keys(void **state)
{
    struct nidsd_map map = { 0 };
    assert_int_equal(nidsd_map_find(&map, nidsd_slice_text("")), NIDSD_MAP_NONE);
    for (size_t round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < 1000; i++)
            assert_int_equal(nidsd_map_intern(&map, nidsd_slice_of(&i, sizeof(i))), i);
    }
    assert_int_equal(nidsd_map_intern(&map, nidsd_slice_of(NULL, 0)), 1000);
    assert_int_equal(nidsd_map_find(&map, nidsd_slice_text("")), 1000);
    assert_int_equal(nidsd_map_find(&map, nidsd_slice_text("a")), NIDSD_MAP_NONE);
    nidsd_map_release(&map);
}

static void test_a_shelf_keeps_objects_apart_and_under_the_cap(void **state)
{
    enum {
        SIZE = 180,
        STRIDE = 192,
        COUNT = 30000, /* many chunks */
    };
    static uint8_t *objects[COUNT];
    struct nidsd_pool pool = { .limit = (size_t)COUNT * STRIDE };
    struct nidsd_shelf shelf = { .size = SIZE };
    const void *chunks = NULL;
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            objects[i] = nidsd_shelf_take(&shelf, &pool);
            assert_true(NIDSD_SANITIZED || (uintptr_t)objects[i] % NIDSD_CACHE_LINE == 0);
            memset(objects[i], (uint8_t)i, SIZE);
        }
        assert_null(nidsd_shelf_take(&shelf, &pool));
        for (size_t i = 0; i < COUNT; i++) {
            assert_filled(objects[i], SIZE, (uint8_t)i);
            nidsd_shelf_give(&shelf, &pool, objects[i]);
        }
        assert_int_equal(pool.used, 0);
        assert_true(round == 0 || shelf.chunks == chunks);
        chunks = shelf.chunks;
    }
    nidsd_shelf_release(&shelf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_pool_s_blocks_do_not_overlap),
        cmocka_unit_test(test_a_pool_wanes_by_one_block_of_each_size),
        cmocka_unit_test(test_a_pool_keeps_to_its_cap),
        cmocka_unit_test(test_a_cap_counts_what_malloc_adds_to_small_blocks),
        cmocka_unit_test(test_a_shelf_keeps_objects_apart_and_under_the_cap),
        cmocka_unit_test(test_bytes_survive_growth_and_its_failure),
        cmocka_unit_test(test_an_arena_s_blocks_are_aligned_and_apart),
        cmocka_unit_test(test_a_map_numbers_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
