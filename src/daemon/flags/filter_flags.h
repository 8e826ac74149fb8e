/* The BPF filter of the command line: its last words, or the file after -F. */
#pragma once

#include "daemon/flags/flags.h"

/* Makes it the "bpf-filter" setting, and checks that setting wherever it came from. */
bool nidsd_filter_flags_apply(const struct nidsd_flags *flags, struct nidsd_settings *settings,
                              struct nidsd_error *err);
/* Stores the filter in this file, as -F does. */
bool nidsd_filter_file_apply(const char *path, struct nidsd_settings *settings,
                             struct nidsd_error *err);
