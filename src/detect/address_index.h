/* Finds the rules that list an address, as block lists do by the thousand. */
#pragma once

#include "base/map.h"
#include "ruleset/rule.h"

struct nidsd_listed_range {
    struct nidsd_range range;
    __uint128_t reach; /* the highest address of this range and all before it */
    uint32_t listing;  /* the first of its list */
};

/* A rule that has some list. Those with one list are chained, so that its ranges stand once. */
struct nidsd_listing_rule {
    uint32_t rule;
    uint32_t next; /* 0 after the last */
};

struct nidsd_address_index {
    NIDSD_VECTOR(struct nidsd_listing_rule) listings;
    /* Until it is finished: the lists by their ids, and the first listing of each. */
    struct nidsd_map lists;
    NIDSD_VECTOR(uint32_t) firsts;

    NIDSD_VECTOR(struct nidsd_listed_range) ranges;    /* by their low ends */
    uint64_t ipv4_blocks[NIDSD_BITSET_WORDS(1 << 20)]; /* the /20 networks that any touches */
};

bool nidsd_address_index_add(struct nidsd_address_index *index, const struct nidsd_set *set,
                             uint32_t rule);
void nidsd_address_index_finish(struct nidsd_address_index *index);
void nidsd_address_index_release(struct nidsd_address_index *index);

typedef void nidsd_rule_visitor(void *user, uint32_t rule);

/* Whether any rule lists it. The visitor may be NULL. */
bool nidsd_address_index_find(const struct nidsd_address_index *index,
                              const struct nidsd_address *address, nidsd_rule_visitor *visit,
                              void *user);
