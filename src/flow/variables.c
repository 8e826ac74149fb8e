#include "flow/variables.h"

enum {
    MAX_TEXT = UINT16_MAX
};

static struct nidsd_variable **link_to(struct nidsd_variable **list, uint32_t id)
{
    while (*list && (*list)->id != id)
        list = &(*list)->next;
    return list;
}

static struct nidsd_variable *append(struct nidsd_pool *pool, struct nidsd_variable **end,
                                     const struct nidsd_variable *model)
{
    *end = nidsd_pool_take(pool, sizeof(*model) + model->number);
    if (*end)
        **end = *model;
    return *end;
}

struct nidsd_variable *nidsd_variable_add(struct nidsd_pool *pool, struct nidsd_variable **list,
                                          uint32_t id, enum nidsd_variable_kind kind)
{
    list = link_to(list, id);
    return *list ? *list : append(pool, list, &(struct nidsd_variable){ .id = id, .kind = kind });
}

bool nidsd_variable_set_text(struct nidsd_pool *pool, struct nidsd_variable **list, uint32_t id,
                             struct nidsd_slice text)
{
    text = nidsd_slice_first(text, MAX_TEXT);
    nidsd_variable_remove(pool, list, id);
    struct nidsd_variable model = { .id = id, .number = text.length, .kind = NIDSD_VARIABLE_TEXT };
    struct nidsd_variable *variable = append(pool, link_to(list, id), &model);
    if (variable)
        memcpy(variable->text, nidsd_slice_chars(text), text.length);
    return variable != NULL;
}

bool nidsd_variable_remove(struct nidsd_pool *pool, struct nidsd_variable **list, uint32_t id)
{
    list = link_to(list, id);
    struct nidsd_variable *variable = *list;
    if (!variable)
        return false;
    *list = variable->next;
    size_t text_length = variable->kind == NIDSD_VARIABLE_TEXT ? variable->number : 0;
    nidsd_pool_give(pool, variable, sizeof(*variable) + text_length);
    return true;
}

void nidsd_variables_release(struct nidsd_pool *pool, struct nidsd_variable **list)
{
    while (*list)
        nidsd_variable_remove(pool, list, (*list)->id);
}
