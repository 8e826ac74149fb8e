/* A plan without short cuts, to compare the real one with. */
#pragma once

#include "engine/ruleset.h"

/*
 * Replaces the plan of a compiled rule set that has no worker yet. No rule is then in an index or a
 * class of addresses or ports, gates hold only what is a condition of the rule, and parsers are
 * asked for every field.
 */
void plain_plan_install(struct nidsd_ruleset *ruleset);
