/* What each script has done in a run. */
#pragma once

#include <nidsd/nidsd.h>
#include <stdio.h>

#include "base/json.h"

/* For the summary on the console. */
void nidsd_script_tallies_print(const struct nidsd_ruleset *ruleset, FILE *out);
/* Writes the member "scripts" of summary.json. */
void nidsd_script_tallies_write(const struct nidsd_ruleset *ruleset, struct nidsd_json *json);
