/* The public rule set: the rules, their plan, and all else that the workers share. */
#pragma once

#include <stdatomic.h>

#include "decode/decode.h"
#include "detect/meter.h"
#include "detect/plan.h"
#include "engine/exceptions.h"
#include "engine/survey.h"
#include "flow/expectations.h"
#include "flow/host_table.h"
#include "flow/os_policy.h"
#include "flow/tags.h"
#include "proto/app.h"
#include "rows/shared.h"

/* What a rule set has in common with its successors, beside the four tables. */
struct nidsd_lineage {
    atomic_uint holders;
    _Atomic uint32_t generations;
    struct nidsd_known_certificates *certificates;
};

struct nidsd_ruleset {
    struct nidsd_settings *settings;
    struct nidsd_rules rules;
    struct nidsd_plan *plan; /* NULL until it is compiled */
    struct nidsd_decoder decoder;
    struct nidsd_os_policies policies;
    struct nidsd_app_config apps;
    struct nidsd_exceptions exceptions;
    struct nidsd_home_net home;
    uint64_t hash_seed;
    nidsd_clock_fn *rule_clock; /* NULL unless the workers time the rules */

    struct nidsd_lineage *lineage;
    const struct nidsd_ruleset *predecessor; /* of a successor, until it is compiled */
    uint32_t predecessor_generation;

    /* The only parts that workers write, under the tables' own locks. */
    struct nidsd_host_table *thresholds;
    struct nidsd_host_table *host_bits;
    struct nidsd_tags *tags;
    struct nidsd_expectations *expectations;
    struct nidsd_rows_shared rows;
    struct nidsd_datasets *datasets;
    struct nidsd_scripts *scripts;
};
