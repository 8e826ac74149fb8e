/* All that rules look values up in. Rules point into it, and it knows nothing of them. */
#pragma once

#include "base/settings.h"
#include "base/vector.h"
#include "datasets/intel.h"
#include "datasets/load.h"
#include "datasets/reputation.h"

/* What a rule or the settings say of a set. A text is "" and a number 0 where they say nothing. */
struct nidsd_dataset_spec {
    const char *name;
    enum nidsd_value_type type;
    const char *load;
    const char *save;
    const char *state;
    uint64_t memcap;
    struct nidsd_dataset_layout layout;
    const char *rules_name; /* NULL for the settings, which alone are trusted with any path */
};

struct nidsd_declared_dataset {
    struct nidsd_dataset_spec spec; /* with "state" copied to "save" */
    struct nidsd_dataset *set;      /* NULL if its file did not load */
    const char *failure;            /* why not */
    enum nidsd_error_code failure_code;
    bool damaged; /* its file did not load in full */
};

struct nidsd_datasets {
    const struct nidsd_settings *settings;
    uint64_t seed;
    nidsd_data_reader *reader; /* NULL if there is none */
    void *reader_user;
    nidsd_remark_fn *remark;
    void *remark_user;
    bool started;
    const struct nidsd_datasets *predecessor; /* or NULL; it must last until this is finished */

    struct nidsd_map names; /* gives a place in the next */
    NIDSD_VECTOR(struct nidsd_declared_dataset *) declared;
    NIDSD_VECTOR(struct nidsd_declared_dataset *) saved;
    struct nidsd_arena arena;
    struct nidsd_reputation reputation;
    struct nidsd_intel intel;
    nidsd_country_finder *find_country; /* NULL if there is none */
    void *country_user;
};

/* The settings must outlive it. NULL for want of memory. */
struct nidsd_datasets *nidsd_datasets_new(const struct nidsd_settings *settings, uint64_t seed,
                                          nidsd_remark_fn *remark, void *user);
void nidsd_datasets_free(struct nidsd_datasets *datasets);
/* Loads the sets, reputation and indicators that the settings name, unless it has done so. */
bool nidsd_datasets_start(struct nidsd_datasets *datasets, struct nidsd_error *err);

/* One that says nothing. */
struct nidsd_dataset_spec nidsd_dataset_spec_empty(void);
/* Makes and loads the set, or checks the spec against the one that has its name. */
const struct nidsd_declared_dataset *nidsd_datasets_declare(struct nidsd_datasets *datasets,
                                                            const struct nidsd_dataset_spec *spec,
                                                            struct nidsd_error *err);
/* NULL if no set of that name has loaded. */
struct nidsd_dataset *nidsd_datasets_find(const struct nidsd_datasets *datasets,
                                          struct nidsd_slice name);
/* Once all are declared: lists those that are to be saved. */
bool nidsd_datasets_finish(struct nidsd_datasets *datasets, struct nidsd_error *err);
