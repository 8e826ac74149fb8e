#include "detect/address_index.h"

#include <stdlib.h>

enum {
    BLOCK_SHIFT = 12
};

static bool is_ipv4(__uint128_t number)
{
    return number >> 32 == 0xffff;
}

/* A range can start among the IPv6 addresses below IPv4, and run on into it. */
static void note_ipv4_blocks(struct nidsd_address_index *index, struct nidsd_range range)
{
    if (range.low >> 32 > 0xffff || range.high >> 32 < 0xffff)
        return;
    uint32_t first = is_ipv4(range.low) ? (uint32_t)range.low : 0;
    uint32_t last = is_ipv4(range.high) ? (uint32_t)range.high : UINT32_MAX;
    for (uint32_t block = first >> BLOCK_SHIFT; block <= last >> BLOCK_SHIFT; block++)
        nidsd_bit_set(index->ipv4_blocks, block);
}

static bool add_ranges(struct nidsd_address_index *index, const struct nidsd_set *set,
                       uint32_t listing)
{
    for (size_t i = 0; i < set->ranges.list.count; i++) {
        struct nidsd_listed_range listed = { set->ranges.list.items[i], .listing = listing };
        if (!NIDSD_VECTOR_PUSH(&index->ranges, &listed))
            return false;
        note_ipv4_blocks(index, listed.range);
    }
    return true;
}

bool nidsd_address_index_add(struct nidsd_address_index *index, const struct nidsd_set *set,
                             uint32_t rule)
{
    uint32_t place = index->listings.count;
    struct nidsd_listing_rule listing = { rule };
    uint32_t list = nidsd_map_intern(&index->lists, nidsd_slice_of(&set->id, sizeof(set->id)));
    if (list == NIDSD_MAP_NONE || !NIDSD_VECTOR_PUSH(&index->listings, &listing))
        return false;
    if (list == index->firsts.count)
        return NIDSD_VECTOR_PUSH(&index->firsts, &place) && add_ranges(index, set, place);
    struct nidsd_listing_rule *first = &index->listings.items[index->firsts.items[list]];
    index->listings.items[place].next = first->next;
    first->next = place;
    return true;
}

static int compare_lows(const void *a, const void *b)
{
    const struct nidsd_listed_range *left = a;
    const struct nidsd_listed_range *right = b;
    return NIDSD_COMPARE(left->range.low, right->range.low);
}

void nidsd_address_index_finish(struct nidsd_address_index *index)
{
    nidsd_sort(index->ranges.items, index->ranges.count, sizeof(*index->ranges.items),
               compare_lows);
    __uint128_t reach = 0;
    for (size_t i = 0; i < index->ranges.count; i++) {
        struct nidsd_listed_range *listed = &index->ranges.items[i];
        reach = listed->range.high > reach ? listed->range.high : reach;
        listed->reach = reach;
    }
    nidsd_map_release(&index->lists);
}

void nidsd_address_index_release(struct nidsd_address_index *index)
{
    nidsd_map_release(&index->lists);
    free(index->firsts.items);
    free(index->listings.items);
    free(index->ranges.items);
}

static void visit_chain(const struct nidsd_address_index *index, uint32_t place,
                        nidsd_rule_visitor *visit, void *user)
{
    do {
        visit(user, index->listings.items[place].rule);
        place = index->listings.items[place].next;
    } while (place);
}

bool nidsd_address_index_find(const struct nidsd_address_index *index,
                              const struct nidsd_address *address, nidsd_rule_visitor *visit,
                              void *user)
{
    __uint128_t number = nidsd_address_number(address);
    if (is_ipv4(number) && !nidsd_bit_test(index->ipv4_blocks, (uint32_t)number >> BLOCK_SHIFT))
        return false;
    const struct nidsd_listed_range *ranges = index->ranges.items;
    size_t after = 0;
    for (size_t high = index->ranges.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        if (ranges[middle].range.low <= number)
            after = middle + 1;
        else
            high = middle;
    }
    bool listed = after && ranges[after - 1].reach >= number;
    for (; visit && after && ranges[after - 1].reach >= number; after--) {
        if (ranges[after - 1].range.high >= number)
            visit_chain(index, ranges[after - 1].listing, visit, user);
    }
    return listed;
}
