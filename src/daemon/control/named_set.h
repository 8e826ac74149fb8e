/* Finds a rule set's dataset, for code that cannot include the engine's headers. */
#pragma once

#include "datasets/dataset.h"

/* NULL if none of that name has loaded. Sets *is_fixed for one that may never be written. */
struct nidsd_dataset *nidsd_named_set(const struct nidsd_ruleset *ruleset, const char *name,
                                      bool *is_fixed);
