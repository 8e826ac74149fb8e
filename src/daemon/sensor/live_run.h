/* A run on live interfaces, until a signal ends it. */
#pragma once

#include "daemon/flags/flags.h"

/* Reports its own errors, and returns whether all went well. It adds to the settings. */
bool nidsd_run_live(const struct nidsd_flags *flags, struct nidsd_settings *settings);
