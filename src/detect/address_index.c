#include "detect/address_index.h"

enum {
    BLOCK_SHIFT = 12
};

static bool is_ipv4(__uint128_t number)
{
    return number >> 32 == 0xffff;
}

bool nidsd_address_index_add(struct nidsd_address_index *index, const struct nidsd_set *set,
                             uint32_t rule)
{
    for (size_t i = 0; i < set->ranges.list.count; i++) {
        struct nidsd_listed_range listed = { set->ranges.list.items[i], .rule = rule };
        if (!NIDSD_VECTOR_PUSH(&index->ranges, &listed))
            return false;
        if (!is_ipv4(listed.range.low))
            continue;
        uint32_t last = is_ipv4(listed.range.high) ? (uint32_t)listed.range.high : UINT32_MAX;
        for (uint32_t block = (uint32_t)listed.range.low >> BLOCK_SHIFT;
             block <= last >> BLOCK_SHIFT; block++)
            nidsd_bit_set(index->ipv4_blocks, block);
    }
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
            visit(user, ranges[after - 1].rule);
    }
    return listed;
}
