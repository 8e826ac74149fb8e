/* A worker with its outputs, for one input. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

struct fuzz_sensor {
    const struct nidsd_ruleset *ruleset;
    struct nidsd_worker *worker;
    struct fuzz_outputs *outputs;
};

/* False if the settings are refused; there is then nothing to close. */
bool fuzz_sensor_open(struct fuzz_sensor *sensor, const struct nidsd_ruleset *ruleset,
                      bool with_rows, struct nidsd_error *err);
/* With the rule set of a profile, as the enum fuzz_choice bits have it. */
void fuzz_sensor_open_stock(struct fuzz_sensor *sensor, uint8_t choices);
/* In the form of forms.h. */
void fuzz_sensor_play(struct fuzz_sensor *sensor, struct nidsd_slice frames);
/* A few packets and exchanges, for an input that brings none. */
void fuzz_sensor_play_sample(struct fuzz_sensor *sensor);
/* Aborts unless the ledger adds up, and all memory for traffic has come back. */
void fuzz_sensor_close(struct fuzz_sensor *sensor);

/* stock_rules.c. It lasts for good. */
const struct nidsd_ruleset *fuzz_stock_rules(uint8_t choices);
