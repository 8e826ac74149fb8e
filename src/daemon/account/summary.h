/* The account of a finished run: for programs in summary.json, and for a person. */
#pragma once

#include "base/json.h"
#include "daemon/account/totals.h"
#include "daemon/rules/rule_files.h"

/* The totals' rules are ranked. The file appears whole or not at all. */
bool nidsd_summary_write(const char *folder, const struct nidsd_totals *totals,
                         const struct nidsd_rule_files *rules, struct nidsd_error *err);
/* The members of that file that a running sensor knows too. */
void nidsd_summary_figures(const struct nidsd_totals *totals, const struct nidsd_rule_files *rules,
                           struct nidsd_json *json);
void nidsd_summary_print(const char *folder, const struct nidsd_totals *totals, FILE *out);
