/* Gives the captures to the one worker that --explain uses. */
#pragma once

#include "daemon/flags/flags.h"

/* Applies the BPF filter, and flushes the worker. A signal ends the reading early. */
bool nidsd_explain_read_inputs(struct nidsd_worker *worker, const struct nidsd_flags *flags,
                               const struct nidsd_settings *settings, struct nidsd_error *err);
