#include "daemon/control/named_set.h"

#include "datasets/datasets.h"
#include "engine/ruleset.h"

struct nidsd_dataset *nidsd_named_set(const struct nidsd_ruleset *ruleset, const char *name,
                                      bool *is_fixed)
{
    const struct nidsd_datasets *datasets = ruleset->datasets;
    for (size_t i = 0; i < datasets->declared.count; i++) {
        const struct nidsd_declared_dataset *declared = datasets->declared.items[i];
        if (strcmp(declared->spec.name, name) == 0) {
            *is_fixed = nidsd_format_is_json(declared->spec.layout.format);
            return declared->set;
        }
    }
    return NULL;
}
