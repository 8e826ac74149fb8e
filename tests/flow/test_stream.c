#include "flow/stream.h"
#include "tests/support/random.h"
#include "tests/support/test.h"

enum {
    SIZE = 3000
};

static const uint32_t first_seq = UINT32_MAX - 1000;

struct rig {
    struct nidsd_pool pool;
    struct nidsd_stream stream;
    const struct nidsd_os_policies *policies;
};

static bool add(struct rig *rig, size_t offset, struct nidsd_slice bytes)
{
    static const struct nidsd_address receiver;
    struct nidsd_segment segment = { first_seq + offset, bytes, rig->policies, &receiver };
    return nidsd_stream_add(&rig->pool, &rig->stream, &segment);
}

static void release(struct rig *rig)
{
    nidsd_stream_release(&rig->pool, &rig->stream);
    assert_int_equal(rig->pool.used, 0);
    nidsd_pool_drain(&rig->pool);
}

/* The first copy of each byte, and how far they run without a hole. */
struct model {
    uint8_t bytes[SIZE];
    bool present[SIZE + 1];
    size_t end;
};

static void advance(struct model *model)
{
    while (model->present[model->end])
        model->end++;
}

static void add_at_random(struct rig *rig, struct model *model, uint64_t *seed)
{
    uint8_t bytes[100];
    size_t offset = model->end + (random_below(seed, 3) ? random_below(seed, 400) : 100);
    offset = nidsd_min(offset - nidsd_min(offset, 100), SIZE - 1);
    size_t length = 1 + random_below(seed, nidsd_min(sizeof(bytes), SIZE - offset));
    for (size_t i = 0; i < length; i++) {
        bytes[i] = random_below(seed, 256);
        if (!model->present[offset + i])
            model->bytes[offset + i] = bytes[i];
        model->present[offset + i] = true;
    }
    advance(model);
    assert_true(add(rig, offset, nidsd_slice_of(bytes, length)));
}

static void skip_a_hole(struct rig *rig, struct model *model)
{
    size_t resumes = model->end;
    while (resumes < SIZE && !model->present[resumes])
        resumes++;
    if (resumes == SIZE)
        return;
    nidsd_stream_acknowledge(&rig->stream, first_seq + resumes - 1);
    assert_int_equal(nidsd_stream_gap(&rig->stream), 0);
    nidsd_stream_acknowledge(&rig->stream, first_seq + resumes);
    assert_int_equal(nidsd_stream_gap(&rig->stream), resumes - model->end);
    assert_true(nidsd_stream_skip_gap(&rig->pool, &rig->stream));
    model->end = resumes;
    advance(model);
}

static void it_agrees_with_a_plain_array(void **state)
{
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round << 32;
        struct rig rig = { .stream.end_seq = first_seq };
        struct nidsd_stream *stream = &rig.stream;
        struct model model = { 0 };
        while (model.end < SIZE) {
            uint32_t action = random_below(&seed, 20);
            if (action == 0)
                skip_a_hole(&rig, &model);
            else if (action == 1)
                nidsd_stream_shrink(&rig.pool, stream);
            else if (action < 5)
                stream->keep_from += random_below(&seed, stream->end - stream->keep_from + 1);
            else
                add_at_random(&rig, &model, &seed);
            struct nidsd_slice held = nidsd_stream_bytes(stream, stream->keep_from, UINT32_MAX);
            assert_int_equal(stream->end, model.end);
            assert_true(nidsd_slice_equal(held, nidsd_slice_of(model.bytes + stream->keep_from,
                                                               model.end - stream->keep_from)));
        }
        release(&rig);
    }
}

static void scatter(struct rig *rig, const uint8_t *bytes, size_t step, uint64_t *seed)
{
    for (size_t i = 0; i < 2 * SIZE; i++) {
        size_t offset = 1 + step * random_below(seed, (SIZE - 1) / step);
        assert_true(add(rig, offset, nidsd_slice_of(bytes + offset, 1)));
    }
}

static void assert_completes(struct rig *rig, const uint8_t *bytes)
{
    struct nidsd_slice all = nidsd_slice_of(bytes, SIZE);
    assert_false(nidsd_stream_differs(&rig->stream, 0, first_seq, all));
    assert_true(add(rig, 0, all));
    assert_true(nidsd_slice_equal(nidsd_stream_bytes(&rig->stream, 0, UINT32_MAX), all));
    release(rig);
}

/* The work for a segment is bounded by the pieces that it meets. */
static void small_pieces_do_not_stay_apart(void **state)
{
    static const struct nidsd_os_policies defaults;
    uint64_t seed = 1;
    uint8_t bytes[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = random_below(&seed, 256);

    struct rig covered = { .stream.end_seq = first_seq, .policies = &defaults };
    scatter(&covered, bytes, 2, &seed);
    assert_true(covered.stream.islands.length > SIZE / 3);
    assert_true(add(&covered, 10, nidsd_slice_of(bytes + 10, SIZE - 20)));
    assert_in_range(covered.stream.islands.length, 1, 11);
    assert_completes(&covered, bytes);

    struct rig touching = { .stream.end_seq = first_seq };
    for (size_t round = 0; round < 5; round++)
        scatter(&touching, bytes, 1, &seed);
    assert_in_range(touching.stream.islands.length, 1, SIZE / 100);
    assert_completes(&touching, bytes);
}

/* Which copy of bytes 4 and 5 stays, when bytes 3 to 6 came first. */
static char survivor(enum nidsd_os_policy policy, size_t start, size_t end, bool in_order)
{
    struct nidsd_os_network network = { { 0, ~(__uint128_t)0 }, policy };
    struct nidsd_os_policies policies = { .networks = { .items = &network, .count = 1 } };
    struct rig rig = { .stream.end_seq = first_seq, .policies = &policies };
    if (in_order)
        add(&rig, 0, nidsd_slice_text("..."));
    add(&rig, 3, nidsd_slice_text("oooo"));
    add(&rig, start, nidsd_slice_of("NNNNNN", end - start));
    add(&rig, 0, nidsd_slice_text("..."));
    struct nidsd_slice middle = nidsd_stream_bytes(&rig.stream, 4, 6);
    assert_int_equal(middle.data[0], middle.data[1]);
    char kept = (char)middle.data[0];
    release(&rig);
    return kept;
}

static void each_system_keeps_its_own_copy(void **state)
{
    /* The newer starts before, with or after the older; for each it ends before, with or after. */
    static const char *const expected[] = {
        [NIDSD_OS_BSD] = "NNNoooooo",         [NIDSD_OS_BSD_RIGHT] = "NNNoooooo",
        [NIDSD_OS_OLD_LINUX] = "NNNoNNooo",   [NIDSD_OS_LINUX] = "NNNooNooo",
        [NIDSD_OS_OLD_SOLARIS] = "ooNoNNooN", [NIDSD_OS_SOLARIS] = "ooNoNNooN",
        [NIDSD_OS_HPUX10] = "NNNoooooo",      [NIDSD_OS_HPUX11] = "ooNoNNooN",
        [NIDSD_OS_IRIX] = "NNNoooooo",        [NIDSD_OS_MACOS] = "NNNoooooo",
        [NIDSD_OS_WINDOWS] = "NNNoooooo",     [NIDSD_OS_VISTA] = "ooooooooo",
        [NIDSD_OS_WINDOWS2K3] = "NNNoooooo",  [NIDSD_OS_FIRST] = "ooooooooo",
        [NIDSD_OS_LAST] = "NNNNNNNNN",
    };
    for (size_t i = 0; i < 2 * NIDSD_COUNT_OF(expected); i++) {
        char kept[10] = "";
        for (size_t shape = 0; shape < 9; shape++)
            kept[shape] = survivor(i / 2, 2 + shape / 3, 6 + shape % 3, i % 2);
        assert_string_equal(kept, expected[i / 2]);
    }
}

static void acknowledged_bytes_never_change(void **state)
{
    struct nidsd_os_network network = { { 0, ~(__uint128_t)0 }, NIDSD_OS_LAST };
    struct nidsd_os_policies policies = { .networks = { .items = &network, .count = 1 } };
    struct rig rig = { .stream.end_seq = first_seq, .policies = &policies };
    add(&rig, 0, nidsd_slice_text("oooo"));
    nidsd_stream_acknowledge(&rig.stream, first_seq + 2);
    add(&rig, 0, nidsd_slice_text("NNNNN"));
    assert_true(nidsd_slice_is(nidsd_stream_bytes(&rig.stream, 0, 5), "ooNNN"));
    release(&rig);
}

static void near_the_cap_it_does_without_spare_room(void **state)
{
    static const uint8_t zeros[1000];
    struct rig rig = { .pool.limit = nidsd_pool_cost(1000), .stream.end_seq = first_seq };
    assert_true(add(&rig, 0, nidsd_slice_of(zeros, sizeof(zeros))));
    assert_false(add(&rig, 1000, nidsd_slice_of(zeros, sizeof(zeros))));
    assert_int_equal(rig.stream.end, 1000);
    release(&rig);
}

static void the_size_of_islands_is_what_their_pool_counts(void **state)
{
    static const uint8_t bytes[300];
    struct nidsd_pool pool = { 0 };
    struct nidsd_islands islands = { 0 };
    for (uint32_t i = 0; i < 40; i++) {
        assert_true(nidsd_islands_insert(&pool, &islands, i, i * sizeof(bytes),
                                         nidsd_slice_of(bytes, sizeof(bytes))));
        assert_int_equal(nidsd_islands_size(&islands), pool.used);
    }
    nidsd_islands_merge(&pool, &islands, 10, 20);
    while (islands.length) {
        assert_int_equal(nidsd_islands_size(&islands), pool.used);
        nidsd_islands_drop_front(&pool, &islands, 1);
    }
    assert_int_equal(nidsd_islands_size(&islands), 0);
    nidsd_pool_drain(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_plain_array),
        cmocka_unit_test(small_pieces_do_not_stay_apart),
        cmocka_unit_test(each_system_keeps_its_own_copy),
        cmocka_unit_test(acknowledged_bytes_never_change),
        cmocka_unit_test(near_the_cap_it_does_without_spare_room),
        cmocka_unit_test(the_size_of_islands_is_what_their_pool_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
