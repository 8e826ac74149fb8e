/* Saves the sets that have "save" or "state". A file is replaced whole or not at all. */
#pragma once

#include "base/settings.h"

struct nidsd_state_files;

/* With "periodic", starts a thread that saves what has changed. NULL fills *err. */
struct nidsd_state_files *nidsd_state_files_open(const struct nidsd_ruleset *ruleset,
                                                 const struct nidsd_settings *settings,
                                                 bool periodic, struct nidsd_error *err);
/* Ends that thread and saves once more. Reports each failure, and returns whether there was none.
 */
bool nidsd_state_files_conclude(struct nidsd_state_files *files);
/* Saves nothing. */
void nidsd_state_files_free(struct nidsd_state_files *files);
