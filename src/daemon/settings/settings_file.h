/* Reads the file after -c, which is YAML, a snort.conf or a snort.lua. */
#pragma once

#include "daemon/flags/flags.h"

/* What Snort's files hold besides settings goes to flags->settings_texts. */
bool nidsd_settings_file_load(struct nidsd_settings *settings, const struct nidsd_flags *flags,
                              struct nidsd_error *err);
