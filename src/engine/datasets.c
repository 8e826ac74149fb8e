/* The public functions for the lists that rules look values up in. */
#include "datasets/datasets.h"

#include "base/error.h"
#include "engine/ruleset.h"

bool nidsd_ruleset_read_data(struct nidsd_ruleset *ruleset, nidsd_data_reader *reader, void *user,
                             struct nidsd_error *err)
{
    struct nidsd_datasets *datasets = ruleset->datasets;
    if (datasets->started || ruleset->rules.finished)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "give the reader once, before any text");
    datasets->reader = reader;
    datasets->reader_user = user;
    return nidsd_datasets_start(datasets, err);
}

void nidsd_ruleset_find_countries(struct nidsd_ruleset *ruleset, nidsd_country_finder *finder,
                                  void *user)
{
    ruleset->datasets->find_country = finder;
    ruleset->datasets->country_user = user;
}

const char *nidsd_ruleset_state(const struct nidsd_ruleset *ruleset, size_t index,
                                uint64_t *changes)
{
    if (index >= ruleset->datasets->saved.count)
        return NULL;
    const struct nidsd_declared_dataset *declared = ruleset->datasets->saved.items[index];
    /* Only a state starts as its file is. */
    if (changes)
        *changes = declared->set->changes + !*declared->spec.state;
    return declared->spec.save;
}

bool nidsd_ruleset_write_state(const struct nidsd_ruleset *ruleset, size_t index,
                               nidsd_data_sink *sink, void *user, struct nidsd_error *err)
{
    if (index >= ruleset->datasets->saved.count)
        return nidsd_error_set(err, NIDSD_ERR_INVALID, "there is no state %zu", index);
    return nidsd_dataset_write(ruleset->datasets->saved.items[index]->set, sink, user, err);
}
