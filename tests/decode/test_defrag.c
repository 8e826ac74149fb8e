/* Fragments here are made of eight-byte blocks of one letter, and datagrams read as one a block. */
#include <stdio.h>
#include <stdlib.h>

#include "flow/defrag/defrag.h"
#include "flow/defrag/pieces.h"
#include "tests/decode/rig.h"

enum {
    EXPERIMENT = 253, /* an IP protocol whose bytes the decoder leaves alone */
    BLOCK = 8,
    TIMEOUT_SECONDS = 60,
    MAX_BLOCKS = 8192,
};

enum place {
    LAST,
    MORE
};

struct bench {
    struct rig *rig;
    struct nidsd_os_policies policies;
    struct nidsd_defrag *defrag;
    unsigned ip_version;
    uint16_t id;
    struct nidsd_packet *fragment;
    char letters[MAX_BLOCKS + 1];
};

static void bench_open(struct bench *bench, struct rig *rig, size_t memcap)
{
    struct nidsd_error err;
    *bench = (struct bench){ .rig = rig, .ip_version = 4 };
    assert_true(nidsd_os_policies_init(&bench->policies, rig->settings, &err));
    bench->defrag = nidsd_defrag_new(&(struct nidsd_defrag_config){
        .memcap = memcap,
        .timeout_ns = TIMEOUT_SECONDS * NIDSD_NS_PER_SECOND,
        .track_vlan = true,
        .policies = &bench->policies,
        .counters = rig->counters,
    });
    assert_non_null(bench->defrag);
}

static void bench_close(struct bench *bench)
{
    nidsd_defrag_free(bench->defrag);
    nidsd_os_policies_release(&bench->policies);
}

static struct wire fragment_of(const struct bench *bench, unsigned start, unsigned end, char letter,
                               enum place place)
{
    struct wire data = { .length = (size_t)(end - start) * BLOCK };
    memset(data.bytes, letter, data.length);
    char fields[64];
    if (bench->ip_version == 4) {
        snprintf(fields, sizeof(fields), "%04x %04x", bench->id, place << 13 | start);
        return wire_patch(wire_frame4(EXPERIMENT, data), 18, fields);
    }
    snprintf(fields, sizeof(fields), "2c00 05020000 0000  %02x00 %04x %08x", EXPERIMENT,
             start << 3 | place, bench->id);
    return wire_frame6(IPPROTO_HOPOPTS, wire_after(fields, data));
}

/* Returns the datagram's letters if the packet completes one, and otherwise "". */
static const char *add_packet(struct bench *bench, struct nidsd_packet *fragment)
{
    bench->fragment = fragment;
    assert_true(fragment->flags & NIDSD_PACKET_FRAGMENT);
    assert_payload(fragment, "");
    struct nidsd_slice datagram;
    if (!nidsd_defrag_add(bench->defrag, fragment, &datagram))
        return "";

    struct nidsd_packet whole;
    nidsd_decode_datagram(&bench->rig->decoder, fragment, datagram, &whole, bench->rig->counters);
    assert_int_equal(whole.flags, NIDSD_PACKET_REASSEMBLED);
    assert_int_equal(whole.tuple.protocol, EXPERIMENT);
    assert_int_equal(whole.ip_header.length + whole.transport.length, datagram.length);
    assert_int_equal(whole.vlans[0], fragment->vlans[0]);
    assert_true(whole.tuple.ip_version == 6 || nidsd_ipv4_checksum_valid(&whole));
    size_t blocks = whole.transport.length / BLOCK;
    for (size_t i = 0; i < blocks; i++)
        bench->letters[i] = (char)whole.transport.data[i * BLOCK + i % BLOCK];
    bench->letters[blocks] = '\0';
    nidsd_defrag_give_back(bench->defrag, datagram);
    return bench->letters;
}

static const char *add_frame(struct bench *bench, struct wire frame)
{
    return add_packet(bench, rig_decode(bench->rig, frame));
}

static const char *add(struct bench *bench, unsigned start, unsigned end, char letter,
                       enum place place)
{
    return add_frame(bench, fragment_of(bench, start, end, letter, place));
}

static void any_order_gives_the_datagram(void **state)
{
    static const char *const orders[] = { "012", "021", "102", "120", "201", "210" };
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    for (bench.ip_version = 4; bench.ip_version <= 6; bench.ip_version += 2) {
        for (size_t i = 0; i < NIDSD_COUNT_OF(orders); i++) {
            for (const char *digit = orders[i]; *digit; digit++) {
                unsigned n = *digit - '0';
                assert_string_equal(add(&bench, 2 * n, 2 * n + 2, *digit, n < 2 ? MORE : LAST),
                                    digit[1] ? "" : "001122");
                assert_events(bench.fragment, "");
            }
        }
    }
    assert_int_equal(bench.rig->counters[NIDSD_COUNTER_IPV4_FRAGMENTS], 18);
    assert_int_equal(bench.rig->counters[NIDSD_COUNTER_IPV6_REASSEMBLED], 6);
    bench_close(&bench);
}

/* The pattern of Shankar and Paxson, with Novak's additions. */
static void overlaps_follow_the_receivers_system(void **state)
{
    static const uint8_t spans[][2] = {
        { 0, 3 },   { 4, 6 },   { 6, 9 },   { 1, 5 },   { 6, 9 },   { 9, 12 },
        { 14, 16 }, { 12, 15 }, { 15, 16 }, { 17, 19 }, { 16, 19 }, { 19, 20 },
        { 19, 21 }, { 21, 23 }, { 22, 23 }, { 22, 24 },
    };
    static const struct {
        const char *key;
        const char *letters;
    } systems[] = {
        { "host-os-policy.bsd", "AAADDBCCCFFFHHHGKKKLMNNPQ" },
        { "host-os-policy.bsd-right", "ADDDBBEEEFFFHHGIKJJMMNPPQ" },
        { "host-os-policy.linux", "AAADDBEEEFFFHHHIKKKMMNNPQ" },
        { "host-os-policy.windows", "AAADBBCCCFFFHHGGKJJLMNNPQ" },
        { "host-os-policy.solaris", "AAADBBCCCFFFHHGGKKKLMNNPQ" },
        { "host-os-policy.macos", "AAADBBCCCFFFHHGGKJJLMNNPQ" },
        { "host-os-policy.last", "ADDDDBEEEFFFHHHIKKKMMNPPQ" },
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(systems); i++) {
        struct bench bench;
        rig_set(*state, systems[i].key, "10.0.0.2");
        bench_open(&bench, *state, 1 << 20);
        for (size_t n = 0; n < NIDSD_COUNT_OF(spans); n++)
            assert_string_equal(add(&bench, spans[n][0], spans[n][1], (char)('A' + n), MORE), "");
        assert_events(bench.fragment, "ipv4.frag_overlap");
        assert_string_equal(add(&bench, 24, 25, 'Q', LAST), systems[i].letters);
        bench_close(&bench);
        rig_set(*state, systems[i].key, "10.9.9.9");
    }
}

static void windows_yields_only_to_a_fragment_that_surrounds(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    add(&bench, 1, 2, 'A', MORE);
    add(&bench, 4, 5, 'B', MORE);
    add(&bench, 0, 5, 'C', MORE);
    assert_string_equal(add(&bench, 5, 6, 'D', LAST), "CCCCBD");
    bench_close(&bench);
}

static void the_fragment_with_the_last_byte_sets_the_end(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    add(&bench, 1, 3, 'A', LAST);
    add(&bench, 1, 2, 'B', LAST);
    assert_string_equal(add(&bench, 0, 1, 'C', MORE), "CAA");
    add(&bench, 0, 2, 'A', MORE);
    assert_string_equal(add(&bench, 2, 2, 'B', LAST), "AA");
    bench_close(&bench);
}

static void only_fragments_of_one_datagram_are_joined(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    add(&bench, 0, 1, 'A', MORE);
    struct wire last = fragment_of(&bench, 1, 2, 'B', LAST);
    assert_string_equal(add_frame(&bench, wire_patch(last, 18, "0009")), "");
    assert_string_equal(add_frame(&bench, wire_patch(last, 23, "fe")), "");
    assert_string_equal(add_frame(&bench, wire_swap(last, 26, 4)), "");
    struct nidsd_packet *tagged = rig_decode(bench.rig, last);
    tagged->vlans[0] = 5;
    assert_string_equal(add_packet(&bench, tagged), "");
    struct nidsd_packet *tunnelled = rig_decode(bench.rig, last);
    tunnelled->depth = 1;
    assert_string_equal(add_packet(&bench, tunnelled), "");
    assert_string_equal(add_frame(&bench, last), "AB");
    bench_close(&bench);
}

static void time_out_is_exact_without_expiry(void **state)
{
    const uint64_t timeout_ns = TIMEOUT_SECONDS * NIDSD_NS_PER_SECOND;
    struct rig *rig = *state;
    struct bench bench;
    bench_open(&bench, rig, 1 << 20);
    add(&bench, 0, 1, 'A', MORE);
    rig->frame.time_ns += timeout_ns;
    add(&bench, 1, 2, 'B', MORE);
    rig->frame.time_ns += timeout_ns;
    nidsd_defrag_expire(bench.defrag, rig->frame.time_ns);
    assert_string_equal(add(&bench, 2, 3, 'C', LAST), "ABC");

    add(&bench, 0, 1, 'A', MORE);
    rig->frame.time_ns += timeout_ns + 1;
    assert_string_equal(add(&bench, 1, 2, 'B', LAST), "");
    assert_int_equal(rig->counters[NIDSD_COUNTER_DEFRAG_TIMEOUT], 1);
    rig->frame.time_ns = 0;
    assert_string_equal(add(&bench, 0, 1, 'C', MORE), "CB");

    add(&bench, 0, 1, 'A', MORE);
    nidsd_defrag_expire(bench.defrag, UINT64_MAX);
    assert_int_equal(rig->counters[NIDSD_COUNTER_DEFRAG_TIMEOUT], 2);
    bench_close(&bench);
}

static void a_flood_evicts_the_oldest(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 64 << 10);
    for (bench.id = 0; bench.id < 1000; bench.id++) {
        add(&bench, 0, 1, 'A', MORE);
        add(&bench, 8000, 8001, 'Z', MORE);
        assert_int_equal(bench.fragment->skipped, NIDSD_SKIP_NONE);
    }
    assert_in_range(bench.rig->counters[NIDSD_COUNTER_DEFRAG_EVICTED], 700, 900);
    bench.id = 900;
    assert_string_equal(add(&bench, 1, 2, 'B', LAST), "AB");
    bench.id = 0;
    assert_string_equal(add(&bench, 1, 2, 'B', LAST), "");
    bench_close(&bench);
}

static void a_datagram_beyond_the_memcap_is_counted(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 1024);
    add(&bench, 0, 150, 'A', MORE);
    assert_events(bench.fragment, "ipv4.frag_ignored");
    assert_int_equal(bench.fragment->skipped, NIDSD_SKIP_DEFRAG_MEMCAP);
    bench_close(&bench);
}

static void the_largest_datagram_fits_and_no_larger(void **state)
{
    const unsigned blocks = (65535 - 20) / BLOCK;
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    add(&bench, blocks, blocks + 1, 'A', LAST);
    assert_events(bench.fragment, "ipv4.frag_pkt_too_large");
    assert_int_equal(bench.fragment->skipped, NIDSD_SKIP_DEFRAG_INVALID);

    for (unsigned block = blocks - 1; block > 0; block--)
        add(&bench, block, block + 1, (char)('a' + block % 26), block == blocks - 1 ? LAST : MORE);
    const char *letters = add(&bench, 0, 1, 'a', MORE);
    assert_int_equal(strlen(letters), blocks);
    for (unsigned block = 0; block < blocks; block++)
        assert_int_equal(letters[block], 'a' + block % 26);
    bench_close(&bench);
}

static void a_cut_fragment_completes_nothing(void **state)
{
    struct bench bench;
    bench_open(&bench, *state, 1 << 20);
    add(&bench, 0, 1, 'A', MORE);
    struct wire last = fragment_of(&bench, 1, 3, 'B', LAST);
    assert_string_equal(add_packet(&bench, rig_decode_as(bench.rig, NIDSD_LINK_ETHERNET, last,
                                                         last.length - BLOCK)),
                        "");
    assert_int_equal(bench.fragment->skipped, NIDSD_SKIP_TRUNCATED);
    bench_close(&bench);
}

static void many_pieces_stay_in_order_however_they_come(void **state)
{
    enum {
        COUNT = 1000
    };
    static const size_t strides[] = { COUNT - 1, 333, 7 }; /* each visits every piece */
    uint8_t data[8 * COUNT];
    uint8_t copy[sizeof(data)];
    for (size_t i = 0; i < sizeof(data); i++)
        data[i] = i % 251;
    for (size_t order = 0; order < NIDSD_COUNT_OF(strides); order++) {
        struct nidsd_pool pool = { 0 };
        struct nidsd_pieces pieces = { 0 };
        for (size_t turn = 1; turn <= COUNT; turn++) {
            size_t start = 8 * (turn * strides[order] % COUNT);
            struct nidsd_span span = { start, start + 8 };
            assert_true(nidsd_pieces_reserve(&pieces, &pool, span, 0));
            nidsd_pieces_add(&pieces, span, data + start, NIDSD_OS_FIRST);
        }
        assert_int_equal(pieces.unbroken, sizeof(data));
        nidsd_pieces_copy(&pieces, copy, sizeof(copy));
        assert_memory_equal(copy, data, sizeof(data));
        nidsd_pieces_release(&pieces, &pool);
        nidsd_pool_drain(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(any_order_gives_the_datagram),
        RIG_TEST(overlaps_follow_the_receivers_system),
        RIG_TEST(windows_yields_only_to_a_fragment_that_surrounds),
        RIG_TEST(the_fragment_with_the_last_byte_sets_the_end),
        RIG_TEST(only_fragments_of_one_datagram_are_joined),
        RIG_TEST(time_out_is_exact_without_expiry),
        RIG_TEST(a_flood_evicts_the_oldest),
        RIG_TEST(a_datagram_beyond_the_memcap_is_counted),
        RIG_TEST(the_largest_datagram_fits_and_no_larger),
        RIG_TEST(a_cut_fragment_completes_nothing),
        cmocka_unit_test(many_pieces_stay_in_order_however_they_come),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
