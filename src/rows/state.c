/* What makers keep, under rows.memcap. */
#include "rows/annex.h"
#include "rows/maker.h"

void *nidsd_making_take(struct nidsd_making *making, size_t size)
{
    void *block = nidsd_pool_take_zeroed(&making->rows->pool, size);
    making->rows->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !block;
    return block;
}

bool nidsd_making_keep(struct nidsd_making *making, struct nidsd_bytes *kept,
                       struct nidsd_slice bytes)
{
    kept->length = 0;
    bool ok = nidsd_bytes_append(&making->rows->pool, kept, bytes);
    making->rows->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !ok;
    return ok;
}

/* The link that holds that state, or the NULL at the end of the list. */
static struct nidsd_maker_state **link_to(struct nidsd_annex *annex, enum nidsd_row_id id)
{
    struct nidsd_maker_state **link = &annex->states;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

void *nidsd_making_find_state(const struct nidsd_making *making, enum nidsd_row_id id)
{
    struct nidsd_annex *annex = nidsd_annex_of(making->flow);
    struct nidsd_maker_state *state = annex ? *link_to(annex, id) : NULL;
    return state ? state->own : NULL;
}

void *nidsd_making_state(struct nidsd_making *making)
{
    const struct nidsd_row_maker *maker = making->maker;
    struct nidsd_annex *annex = nidsd_annex_need(making->rows, making->flow);
    if (!annex)
        return NULL;
    struct nidsd_maker_state **link = link_to(annex, maker->kind.id);
    if (!*link) {
        *link = nidsd_making_take(making, sizeof(**link) + maker->state_size);
        if (!*link)
            return NULL;
        (*link)->id = maker->kind.id;
    }
    return (*link)->own;
}

void nidsd_making_drop_state(struct nidsd_making *making)
{
    struct nidsd_annex *annex = nidsd_annex_of(making->flow);
    if (!annex)
        return;
    struct nidsd_maker_state **link = link_to(annex, making->maker->kind.id);
    struct nidsd_maker_state *state = *link;
    if (!state)
        return;
    *link = state->next;
    nidsd_pool_give(&making->rows->pool, state, sizeof(*state) + making->maker->state_size);
}

void nidsd_making_found(struct nidsd_making *making, enum nidsd_app_id app)
{
    struct nidsd_annex *annex = nidsd_annex_of(making->flow);
    if (annex)
        annex->found_app = app;
}

uint64_t nidsd_making_data_ns(const struct nidsd_making *making, enum nidsd_direction direction)
{
    const struct nidsd_annex *annex = nidsd_annex_of(making->flow);
    uint64_t time_ns = annex ? annex->data_ns[nidsd_annex_end(annex, direction)] : 0;
    return time_ns ? time_ns : making->time_ns;
}

struct nidsd_annex *nidsd_annex_need(struct nidsd_rows *rows, struct nidsd_flow *flow)
{
    if (flow->has_annex)
        return nidsd_annex_of(flow);
    struct nidsd_annex *annex = nidsd_shelf_take(&rows->annexes, &rows->pool);
    if (!annex) {
        rows->counters[NIDSD_COUNTER_ROWS_MEMCAP]++;
        return NULL;
    }
    *annex = (struct nidsd_annex){ .base.flow_id = nidsd_flow_id(flow) };
    flow->annex = &annex->base;
    flow->has_annex = true;
    return annex;
}

void nidsd_annex_free(struct nidsd_rows *rows, struct nidsd_flow *flow)
{
    struct nidsd_annex *annex = nidsd_annex_of(flow);
    if (!annex)
        return;
    if (annex->history.extras)
        nidsd_history_clear(rows, &annex->history);
    flow->has_annex = false;
    flow->own_id = annex->base.flow_id;
    nidsd_shelf_give(&rows->annexes, &rows->pool, annex);
}
