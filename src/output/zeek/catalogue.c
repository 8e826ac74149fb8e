#include "output/zeek/catalogue.h"

#include <stdlib.h>
#include <string.h>

static bool find_or_add(struct nidsd_zeek_catalogue *catalogue, const char *name,
                        const char *columns, uint32_t *number)
{
    for (*number = 0; *number < catalogue->layouts.count; ++*number) {
        const struct nidsd_zeek_layout *known = &catalogue->layouts.items[*number];
        if (strcmp(known->name, name) == 0 && strcmp(known->columns, columns) == 0)
            return true;
    }
    struct nidsd_zeek_layout layout = { strdup(name), strdup(columns) };
    if (layout.name && layout.columns && NIDSD_VECTOR_PUSH(&catalogue->layouts, &layout))
        return true;
    free(layout.name);
    free(layout.columns);
    return false;
}

bool nidsd_zeek_catalogue_enter(struct nidsd_zeek_catalogue *catalogue, const char *name,
                                const char *columns, uint32_t *number)
{
    pthread_mutex_lock(&catalogue->lock);
    bool entered = find_or_add(catalogue, name, columns, number);
    pthread_mutex_unlock(&catalogue->lock);
    return entered;
}

struct nidsd_zeek_layout nidsd_zeek_catalogue_get(struct nidsd_zeek_catalogue *catalogue,
                                                  uint32_t number)
{
    pthread_mutex_lock(&catalogue->lock);
    struct nidsd_zeek_layout layout = catalogue->layouts.items[number];
    pthread_mutex_unlock(&catalogue->lock);
    return layout;
}

void nidsd_zeek_catalogue_release(struct nidsd_zeek_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->layouts.count; i++) {
        free(catalogue->layouts.items[i].name);
        free(catalogue->layouts.items[i].columns);
    }
    free(catalogue->layouts.items);
}
