#include "flow/host_table.h"
#include "tests/support/test.h"

/* Returns the entry's count after adding one. */
static uint32_t touch(struct nidsd_host_table *table, uint64_t owner, uint64_t now,
                      uint64_t expires, bool *evicted)
{
    struct nidsd_host_key key = { .owner = owner };
    struct nidsd_host_entry *entry = nidsd_host_table_lock(table, &key, now, evicted);
    uint32_t count = ++entry->count;
    entry->expires_ns = expires;
    nidsd_host_table_unlock(table, entry);
    return count;
}

static bool has(struct nidsd_host_table *table, uint64_t owner, uint64_t now)
{
    return nidsd_host_table_has(table, &(struct nidsd_host_key){ .owner = owner }, now);
}

static void an_entry_lasts_until_it_expires(void **state)
{
    struct nidsd_host_table *table = nidsd_host_table_new(1 << 16, 1);
    bool evicted;
    assert_false(has(table, 0, 0));
    assert_int_equal(touch(table, 1, 10, 20, &evicted), 1);
    assert_int_equal(touch(table, 2, 10, 20, &evicted), 1);
    assert_int_equal(touch(table, 1, 20, 20, &evicted), 2);
    assert_true(has(table, 1, 20));
    assert_false(has(table, 1, 21));
    assert_int_equal(touch(table, 1, 21, 30, &evicted), 1);
    assert_false(evicted);
    nidsd_host_table_free(table);
}

static void a_full_bucket_gives_up_what_expires_first(void **state)
{
    struct nidsd_host_table *table = nidsd_host_table_new(1, 1);
    bool evicted;
    for (uint64_t owner = 1; owner <= 8; owner++) {
        touch(table, owner, 0, owner == 5 ? 50 : 100, &evicted);
        assert_false(evicted);
    }
    touch(table, 9, 0, 100, &evicted);
    assert_true(evicted);
    for (uint64_t owner = 1; owner <= 9; owner++)
        assert_int_equal(has(table, owner, 0), owner != 5);
    nidsd_host_table_free(table);
}

static uint32_t knock(struct nidsd_host_table *table, uint64_t owner, uint64_t host, uint64_t now)
{
    struct nidsd_host_key key = { { { .words = { host } } }, owner };
    bool evicted;
    struct nidsd_host_entry *entry = nidsd_host_table_lock(table, &key, now, &evicted);
    uint32_t count = ++entry->count;
    entry->expires_ns = now + 1000;
    nidsd_host_table_unlock(table, entry);
    return count;
}

static void a_flood_spares_other_owners_and_higher_counts(void **state)
{
    struct nidsd_host_table *table = nidsd_host_table_new(1, 1);
    knock(table, 1, 0, 0);
    knock(table, 2, 0, 0);
    knock(table, 2, 0, 0);
    for (uint64_t host = 1; host < 100; host++)
        knock(table, 2, host, host);
    assert_int_equal(knock(table, 1, 0, 100), 2);
    assert_int_equal(knock(table, 2, 0, 100), 3);
    assert_int_equal(knock(table, 2, 98, 100), 2);
    nidsd_host_table_free(table);
}

static void a_pair_has_one_key(void **state)
{
    const struct nidsd_address hosts[] = { { .words = { 1, 2 } },
                                           { .words = { 2, 1 } },
                                           { .words = { 1, 2 } } };
    struct nidsd_host_key there = nidsd_host_pair_key(hosts, 7);
    struct nidsd_host_key back = nidsd_host_pair_key(hosts + 1, 7);
    assert_memory_equal(&there, &back, sizeof(there));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_lasts_until_it_expires),
        cmocka_unit_test(a_full_bucket_gives_up_what_expires_first),
        cmocka_unit_test(a_flood_spares_other_owners_and_higher_counts),
        cmocka_unit_test(a_pair_has_one_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
