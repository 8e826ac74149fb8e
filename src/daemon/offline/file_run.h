/* A run over capture files. */
#pragma once

#include "daemon/flags/flags.h"

/* Both report their own errors, and return whether all went well. */
bool nidsd_run_files(const struct nidsd_flags *flags, const struct nidsd_settings *settings);
/* Does the set-up of a run, but touches no capture and no log. */
bool nidsd_check(const struct nidsd_flags *flags, const struct nidsd_settings *settings);
