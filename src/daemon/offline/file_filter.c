#include "daemon/offline/file_filter.h"

#include <stdlib.h>

#include "daemon/text/console.h"

enum {
    MAX_LINK_TYPES = 32
};

static const struct nidsd_filter *filter_for(struct nidsd_file_filter *filter, uint16_t link_type)
{
    for (size_t i = 0; i < filter->by_type.count; i++) {
        if (filter->by_type.items[i].link_type == link_type)
            return filter->by_type.items[i].filter;
    }
    if (filter->by_type.count == MAX_LINK_TYPES)
        return NULL;
    struct nidsd_error err;
    struct nidsd_typed_filter typed = { link_type,
                                        nidsd_filter_new(filter->expression, link_type, &err) };
    if (!typed.filter)
        nidsd_warn("%s; all frames of link type %u are inspected", err.text, link_type);
    if (NIDSD_VECTOR_PUSH(&filter->by_type, &typed))
        return typed.filter;
    nidsd_filter_free(typed.filter);
    return NULL;
}

size_t nidsd_file_filter_apply(struct nidsd_file_filter *filter, struct nidsd_frame *frames,
                               size_t count)
{
    size_t matched = 0;
    for (size_t i = 0; i < count; i++) {
        const struct nidsd_filter *compiled = filter_for(filter, frames[i].link_type);
        if (!compiled || nidsd_filter_matches(compiled, &frames[i]))
            frames[matched++] = frames[i];
    }
    return matched;
}

void nidsd_file_filter_release(struct nidsd_file_filter *filter)
{
    for (size_t i = 0; i < filter->by_type.count; i++)
        nidsd_filter_free(filter->by_type.items[i].filter);
    free(filter->by_type.items);
}
