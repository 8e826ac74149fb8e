/* The table of DHCP exchanges, with a second worker that acts while the first reads. */
#include "rows/makers/dhcp/dhcp_exchanges.h"
#include "tests/support/test.h"

enum {
    WORKERS = 2,
    ID_PLACE = 4,
};

struct workers {
    struct nidsd_dhcp_exchanges *table;
    struct nidsd_dhcp_clock clocks[WORKERS];
    unsigned reads[4]; /* by ID */
};

static void count_read(void *user, const struct nidsd_dhcp_message *first)
{
    struct workers *workers = user;
    workers->reads[first->fixed[ID_PLACE]]++;
}

static void add(struct workers *workers, uint8_t id, uint64_t second)
{
    struct nidsd_dhcp_message message = { .time_ns = second * NIDSD_NS_PER_SECOND };
    message.fixed[ID_PLACE] = id;
    assert_true(nidsd_dhcp_exchanges_add(workers->table, &message, nidsd_slice_of(NULL, 0),
                                         (struct nidsd_dhcp_reader){ count_read, workers }));
}

static void read_while_the_other_advances(void *user, const struct nidsd_dhcp_message *first)
{
    struct workers *workers = user;
    count_read(workers, first);
    nidsd_dhcp_exchanges_advance(workers->table, &workers->clocks[1], WORKERS,
                                 100 * NIDSD_NS_PER_SECOND,
                                 (struct nidsd_dhcp_reader){ count_read, workers });
}

static void each_is_read_once_after_a_jump_back(void **state)
{
    struct workers workers = { nidsd_dhcp_exchanges_new(1) };
    add(&workers, 0, 10);
    add(&workers, 1, 1000000);
    add(&workers, 2, 1000000);
    add(&workers, 3, 99);
    nidsd_dhcp_exchanges_advance(
        workers.table, &workers.clocks[0], WORKERS, 100 * NIDSD_NS_PER_SECOND,
        (struct nidsd_dhcp_reader){ read_while_the_other_advances, &workers });
    const unsigned expected[] = { 1, 1, 1, 0 };
    assert_memory_equal(workers.reads, expected, sizeof(expected));
    nidsd_dhcp_exchanges_free(workers.table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_read_once_after_a_jump_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
