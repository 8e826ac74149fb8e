/* --explain: why one rule did or did not alert on some captures. */
#pragma once

#include "daemon/flags/flags.h"

/* "SID" or "GID:SID". */
bool nidsd_explain_parse_id(struct nidsd_rule_id *id, const char *text, struct nidsd_error *err);
/* Prints the answer on standard output, and writes no log. */
bool nidsd_run_explain(const struct nidsd_flags *flags, const struct nidsd_settings *settings);
