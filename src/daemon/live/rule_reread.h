/* Reads the rules of a running sensor again, with the settings that name them and their variables.
 */
#pragma once

#include "daemon/run/run.h"

/*
 * Loads a successor of the run's rules, and changes nothing in the run. Start *rules from all
 * zeros, and release them even after a failure. Ending up with no rules is a failure.
 */
bool nidsd_rules_reread(struct nidsd_rule_files *rules, const struct nidsd_run *run,
                        struct nidsd_error *err);
