#include "support/test.h"

#include "daemon/run/shard.h"

static unsigned shard_of(const char *first, const char *second, unsigned count)
{
    struct nidsd_address addresses[2];
    assert_true(nidsd_address_parse(nidsd_slice_text(first), &addresses[0]));
    assert_true(nidsd_address_parse(nidsd_slice_text(second), &addresses[1]));
    return nidsd_shard_of(addresses, count);
}

/* A fleet is upgraded one sensor at a time, so these never change. */
static void the_shares_are_those_of_every_release(void **state)
{
    static const unsigned counts[] = { 2, 7, NIDSD_MAX_SHARDS };
    static const struct {
        const char *first, *second;
        unsigned shards[3];
    } cases[] = {
        { "192.168.1.10", "203.0.113.80", { 2, 4, 36926 } },
        { "10.0.0.1", "10.0.0.2", { 2, 4, 34634 } },
        { "10.0.0.1", "10.0.0.1", { 2, 7, 57229 } },
        { "2001:db8::1", "2001:db8:1::2", { 2, 7, 64653 } },
        { "::", "::", { 1, 1, 1 } },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(cases); i++) {
        for (size_t n = 0; n < NIDSD_COUNT_OF(counts); n++) {
            unsigned expected = cases[i].shards[n];
            assert_int_equal(shard_of(cases[i].first, cases[i].second, counts[n]), expected);
            assert_int_equal(shard_of(cases[i].second, cases[i].first, counts[n]), expected);
        }
    }
}

/* Consecutive clients of one server, which is the pattern that a weak hash would sort. */
static void every_worker_of_every_shard_gets_an_even_part(void **state)
{
    enum {
        SHARDS = 4,
        WORKERS = 4,
        CLIENTS = 1 << 16,
        EVEN = CLIENTS / SHARDS / WORKERS,
    };
    uint8_t packet[40] = { 0x45, 0, 0, sizeof(packet), [9] = 6, [12] = 10, [16] = 192, 0, 2, 1 };
    struct nidsd_frame frame = { packet, sizeof(packet), sizeof(packet),
                                 .link_type = NIDSD_LINK_RAW };
    struct nidsd_shard shard = { .count = SHARDS, .decoder.max_layers = 8 };
    unsigned loads[SHARDS][WORKERS] = { 0 };
    for (unsigned client = 0; client < CLIENTS; client++) {
        packet[14] = client >> 8;
        packet[15] = client & 0xff;
        uint64_t hash = nidsd_decode_dispatch_hash(&shard.decoder, &frame);
        for (shard.number = 1; shard.number <= SHARDS; shard.number++)
            loads[shard.number - 1][hash * WORKERS >> 32] += nidsd_shard_owns(&shard, &frame);
    }
    unsigned total = 0;
    for (unsigned i = 0; i < SHARDS * WORKERS; i++) {
        unsigned load = loads[i / WORKERS][i % WORKERS];
        assert_in_range(load, EVEN - EVEN / 20, EVEN + EVEN / 20);
        total += load;
    }
    assert_int_equal(total, CLIENTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shares_are_those_of_every_release),
        cmocka_unit_test(every_worker_of_every_shard_gets_an_even_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
