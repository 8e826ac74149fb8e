/* The lists in tx->rules: the rules that have fired on a transaction, and those that wait. */
#pragma once

#include "base/pool.h"
#include "ruleset/rules.h"

/* A list is in running order. */
struct nidsd_noted_rule {
    uint32_t rule;
    bool fired;
    bool stream_matched; /* in a chunk that went by while it waited */
    uint16_t files;      /* how many it is done with, if it has fired on one */
    uint64_t until;      /* the size of the body at which its literal has left the window */
    uint64_t identity;   /* to find it in a later rule set */
};

/* Makes a list of the generation "since" one of these rules. */
void nidsd_noted_renumber(struct nidsd_bytes *list, const struct nidsd_rules *rules,
                          uint32_t since);
bool nidsd_noted_has(const struct nidsd_bytes *list, uint32_t rule);
/* False for want of memory. */
bool nidsd_noted_merge(struct nidsd_pool *pool, struct nidsd_bytes *list,
                       const struct nidsd_bytes *more);
