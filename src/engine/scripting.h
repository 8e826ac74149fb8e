/* What the caller of workers needs to know of scripts. */
#pragma once

#include <nidsd/nidsd.h>

bool nidsd_ruleset_has_scripts(const struct nidsd_ruleset *ruleset);
/* Whether any of them declares a log. */
bool nidsd_ruleset_has_script_logs(const struct nidsd_ruleset *ruleset);

/* Those that are due by the worker's clock. */
void nidsd_worker_run_timers(struct nidsd_worker *worker);
