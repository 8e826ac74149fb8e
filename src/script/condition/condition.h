/* A script as a rule's condition, written as for Suricata 8. */
#pragma once

#include "ruleset/rules.h"
#include "script/scripts.h"

/* For the rules of the same rule set. */
struct nidsd_rule_scripts nidsd_conditions_of(struct nidsd_scripts *scripts);
