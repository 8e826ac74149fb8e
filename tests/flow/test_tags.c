#include "flow/tags.h"
#include "tests/support/test.h"

static struct nidsd_packet packet_of(uint64_t source, uint64_t destination, uint64_t second)
{
    return (struct nidsd_packet){
        .tuple = { .addresses = { { .words = { 0, source } }, { .words = { 0, destination } } } },
        .time_ns = second * NIDSD_NS_PER_SECOND,
    };
}

static bool start(struct nidsd_tags *tags, struct nidsd_tag tag, uint64_t host, uint64_t second)
{
    struct nidsd_packet packet = packet_of(host, 0, second);
    return nidsd_tags_start(tags, &tag, &packet, packet.time_ns);
}

static bool take(struct nidsd_tags *tags, uint64_t host, uint64_t second)
{
    struct nidsd_packet packet = packet_of(0, host, second);
    return nidsd_tags_take(tags, &packet, packet.time_ns);
}

static bool are_live(const struct nidsd_tags *tags, uint64_t second)
{
    return nidsd_tags_are_live(tags, second * NIDSD_NS_PER_SECOND);
}

static void nothing_is_live_once_the_last_tag_ends(void **state)
{
    struct nidsd_tags *tags = nidsd_tags_new(1);
    assert_false(are_live(tags, 0));
    start(tags, (struct nidsd_tag){ .seconds = 5 }, 1, 10);
    start(tags, (struct nidsd_tag){ .packets = 1 }, 2, 10);
    assert_true(are_live(tags, 20));
    assert_true(take(tags, 2, 11));
    assert_true(are_live(tags, 14));
    assert_false(are_live(tags, 15));
    nidsd_tags_free(tags);
}

static void a_tag_covers_nothing_before_its_start_or_after_a_long_silence(void **state)
{
    struct nidsd_tags *tags = nidsd_tags_new(1);
    start(tags, (struct nidsd_tag){ .packets = 100 }, 1, 10);
    assert_false(take(tags, 1, 9));
    assert_true(take(tags, 1, 300));
    assert_true(take(tags, 1, 599));
    assert_false(take(tags, 1, 599 + NIDSD_TAG_IDLE_SECONDS));
    nidsd_tags_free(tags);
}

static void a_flood_of_tags_is_bounded_and_accounted_for(void **state)
{
    struct nidsd_tags *tags = nidsd_tags_new(1);
    size_t placed = 0;
    size_t covered = 0;
    for (uint64_t host = 1; host <= 2 * NIDSD_MAX_TAGS; host++)
        placed += start(tags, (struct nidsd_tag){ .packets = 1 }, host, 10);
    for (uint64_t host = 1; host <= 2 * NIDSD_MAX_TAGS; host++)
        covered += take(tags, host, 10);
    assert_in_range(placed, NIDSD_MAX_TAGS / 2, NIDSD_MAX_TAGS);
    assert_int_equal(covered, placed);
    assert_false(are_live(tags, 10));
    nidsd_tags_free(tags);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_live_once_the_last_tag_ends),
        cmocka_unit_test(a_tag_covers_nothing_before_its_start_or_after_a_long_silence),
        cmocka_unit_test(a_flood_of_tags_is_bounded_and_accounted_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
