/* --zeek-logs, which stands for an item of "outputs". */
#pragma once

#include "base/settings.h"
#include "daemon/flags/flags.h"

/* The format may be NULL. */
bool nidsd_zeek_flag_parse(struct nidsd_flags *flags, const char *format, struct nidsd_error *err);
bool nidsd_zeek_flag_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                           struct nidsd_error *err);
