/* The list of flowbits, flowints and texts that a flow or a packet has. */
#pragma once

#include "flow/flow.h"

static inline struct nidsd_variable *nidsd_variable_find(struct nidsd_variable *list, uint32_t id)
{
    while (list && list->id != id)
        list = list->next;
    return list;
}

/* One of 32 that stands for a variable, so that most tests for an absent one read no list. */
static inline unsigned nidsd_variable_bit(uint32_t id)
{
    return 1 + id % 31;
}

/* Finds a bit or number, or adds it as 0. NULL for want of memory. */
struct nidsd_variable *nidsd_variable_add(struct nidsd_pool *pool, struct nidsd_variable **list,
                                          uint32_t id, enum nidsd_variable_kind kind);
bool nidsd_variable_set_text(struct nidsd_pool *pool, struct nidsd_variable **list, uint32_t id,
                             struct nidsd_slice text);
/* Whether it was there. */
bool nidsd_variable_remove(struct nidsd_pool *pool, struct nidsd_variable **list, uint32_t id);
void nidsd_variables_release(struct nidsd_pool *pool, struct nidsd_variable **list);
