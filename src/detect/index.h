/* The prefilter of one buffer: from the literals found in it to the rules that need them. */
#pragma once

#include "detect/address_index.h"
#include "detect/literal.h"
#include "matchers/matcher.h"

enum {
    NIDSD_MAX_SPOTS = 64,
    NIDSD_INDEX_GROUPS = 5, /* for look-ups; scans may have more */
    NIDSD_SHORT_BUFFER = 128,
};

/* A place in the buffer at which some literals must stand. */
struct nidsd_spot {
    int32_t place; /* from the end if negative */
    uint32_t width;
    uint64_t neighbours; /* a bit for each spot with this place */
};

/* Tells by two bytes at each place which spots are worth a look, for one group of rules. */
struct nidsd_sieve {
    uint64_t spots_by_byte[2][256];
};

/* A run of index->rules, or of index->looked_up. */
struct nidsd_rule_run {
    uint32_t first;
    uint32_t count;
};

struct nidsd_spot_slot {
    uint32_t tag; /* 0 in a free slot */
    struct nidsd_rule_run run;
};

struct nidsd_index_entry {
    uint64_t key; /* a pattern's number, or the hash of a spot and its bytes */
    uint32_t rule;
    int32_t place; /* these two for a look-up, whose key may cover only a part */
    struct nidsd_needle needle;
};

struct nidsd_index {
    size_t header_words;

    struct nidsd_matcher *matcher; /* NULL if nothing is scanned for */
    uint32_t *rules;
    struct nidsd_rule_run *runs; /* by pattern */
    size_t pattern_count;
    size_t shortest; /* of the patterns */
    uint64_t *scan_headers;

    struct nidsd_spot spots[NIDSD_MAX_SPOTS];
    uint64_t *spot_headers[NIDSD_MAX_SPOTS]; /* of each one's rules */
    size_t spot_count;
    uint64_t spots_within[NIDSD_SHORT_BUFFER]; /* by the length of a buffer: those that fit in it */
    struct nidsd_sieve *sieves[NIDSD_INDEX_GROUPS];   /* NULL for a group with no look-up */
    NIDSD_VECTOR(struct nidsd_index_entry) looked_up; /* by key, once it is built */
    struct nidsd_spot_slot *slots;
    uint64_t *filter; /* eight bits for each slot, so that most misses stay in the cache */
    size_t slot_mask;

    /* Until it is built. */
    struct nidsd_map pattern_ids;
    NIDSD_VECTOR(struct nidsd_pattern) patterns;
    NIDSD_VECTOR(struct nidsd_index_entry) scanned;
};

/* Start from all zeros, with header_words set. Whether a look-up would find a spot to use. */
bool nidsd_index_has_room(const struct nidsd_index *index, const struct nidsd_literal *literal);
bool nidsd_index_add(struct nidsd_index *index, const struct nidsd_literal *literal, uint32_t rule,
                     const uint32_t headers[2], uint64_t groups);
bool nidsd_index_build(struct nidsd_index *index, const struct nidsd_matcher_ops *ops,
                       struct nidsd_error *err);
void nidsd_index_release(struct nidsd_index *index);

/* Visits the rules whose literal stands at one of these spots. The bytes start at "offset". */
void nidsd_index_look_up(const struct nidsd_index *index, unsigned group, uint64_t spots,
                         struct nidsd_slice bytes, uint64_t offset, nidsd_rule_visitor *visit,
                         void *user);

/* Visits the rules that one of the matcher's patterns stands for. */
static inline void nidsd_index_visit(const struct nidsd_index *index, uint32_t pattern,
                                     nidsd_rule_visitor *visit, void *user)
{
    struct nidsd_rule_run run = index->runs[pattern];
    for (size_t i = 0; i < run.count; i++)
        visit(user, index->rules[run.first + i]);
}
