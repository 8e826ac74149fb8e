/* The heap of a Lua state. Only a build without AddressSanitizer uses its region. */
#include "base/hash.h"
#include "base/sanitizer.h"
#include "script/heap.h"
#include "tests/support/test.h"

enum {
    BLOCKS = 4096, /* together more than the region holds */
    LARGEST = 300,
};

struct block {
    uint8_t *bytes;
    size_t size;
    uint8_t mark;
};

static void resize(struct nidsd_lua_heap *heap, struct block *block, size_t size, uint8_t mark)
{
    uint8_t expected[LARGEST];
    memset(expected, block->mark, sizeof(expected));
    if (block->size)
        assert_memory_equal(block->bytes, expected, block->size);
    uint8_t *bytes = nidsd_lua_heap_resize(heap, block->bytes, block->size, size);
    assert_int_equal(bytes == NULL, size == 0);
    assert_int_equal((uintptr_t)bytes % 8, 0);
    if (bytes) {
        assert_memory_equal(bytes, expected, nidsd_min(size, block->size));
        memset(bytes, mark, size);
    }
    *block = (struct block){ bytes, size, mark };
}

static void test_blocks_keep_their_bytes_as_others_come_and_go(void **state)
{
    static struct block blocks[BLOCKS];
    struct nidsd_lua_heap heap = { 0 };
    for (uint64_t turn = 0; turn < 50000; turn++) {
        uint64_t dice = nidsd_hash_word(nidsd_hash_word(1, turn), 2);
        size_t size = dice >> 62 ? (dice >> 16) % LARGEST : 0;
        resize(&heap, &blocks[dice % BLOCKS], size, (uint8_t)turn);
    }
    assert_int_equal(heap.region_used > 0, !NIDSD_SANITIZED);
    for (size_t i = 0; i < BLOCKS; i++)
        resize(&heap, &blocks[i], 0, 0);
    nidsd_lua_heap_release(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_blocks_keep_their_bytes_as_others_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
