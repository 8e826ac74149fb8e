/* What the caller of workers needs to know of scripts. */
#pragma once

#include <nidsd/nidsd.h>

bool nidsd_ruleset_has_scripts(const struct nidsd_ruleset *ruleset);
/* Whether any of them declares a log. */
bool nidsd_ruleset_has_script_logs(const struct nidsd_ruleset *ruleset);

/*
 * The first thing that a tick does. A caller that keeps its workers in step calls it for all of
 * them before it ticks any, so that scripts' timers come before every flow that ends at that time.
 */
void nidsd_worker_run_timers(struct nidsd_worker *worker, uint64_t time_ns);
