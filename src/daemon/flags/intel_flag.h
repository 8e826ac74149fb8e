/* --intel, which adds to the files that the settings name. */
#pragma once

#include "daemon/flags/flags.h"

bool nidsd_intel_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                            struct nidsd_error *err);
