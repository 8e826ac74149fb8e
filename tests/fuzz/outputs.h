/*
 * The formats that a worker's settings ask for, and Zeek's for any row. Records are rendered,
 * checked and dropped: no destination is opened.
 */
#pragma once

#include <nidsd/nidsd.h>

struct fuzz_outputs *fuzz_outputs_new(void);
/* Subscribes the worker. False if the settings are refused. */
bool fuzz_outputs_open(struct fuzz_outputs *outputs, const struct nidsd_settings *settings,
                       const struct nidsd_ruleset *ruleset, struct nidsd_worker *worker,
                       struct nidsd_error *err);
/* Its user is the outputs. */
nidsd_event_callback fuzz_outputs_hear;
/* After the worker. */
void fuzz_outputs_free(struct fuzz_outputs *outputs);
