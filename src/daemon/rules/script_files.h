/* Reads the policy scripts that the flags and the settings name. */
#pragma once

#include "daemon/flags/flags.h"

/* Before any rule is added, as a rule may name a script: gives scripts the clock and the log. */
void nidsd_script_files_serve(struct nidsd_ruleset *ruleset);
/* After the rules, whose datasets a script may read. A script that does not load is a failure. */
bool nidsd_script_files_add(struct nidsd_ruleset *ruleset, const struct nidsd_settings *settings,
                            const struct nidsd_flags *flags, struct nidsd_error *err);
