/* nidsd --bench: which matcher suits these rules, this traffic and this machine. */
#pragma once

#include "daemon/flags/flags.h"

/* False if it could not run or write its results, or if the matchers disagree. */
bool nidsd_run_bench(const struct nidsd_flags *flags, struct nidsd_settings *settings);
