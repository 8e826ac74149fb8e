/* A worker with its outputs. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

struct fuzz_sensor {
    const struct nidsd_ruleset *ruleset;
    const struct nidsd_ruleset *successor; /* optional: takes over halfway through the traffic */
    struct nidsd_worker *worker;
    struct fuzz_outputs *outputs;
    uint64_t time_ns; /* the latest so far */
    unsigned uses;
};

/* False if the settings are refused; there is then nothing to close. */
bool fuzz_sensor_open(struct fuzz_sensor *sensor, const struct nidsd_ruleset *ruleset,
                      bool with_rows, struct nidsd_error *err);
/* In the form of forms.h. */
void fuzz_sensor_play(struct fuzz_sensor *sensor, struct nidsd_slice frames);
/* A few packets and exchanges, for an input that brings none. */
void fuzz_sensor_play_sample(struct fuzz_sensor *sensor);
/* Aborts unless the ledger adds up, and all memory for traffic has come back. */
void fuzz_sensor_close(struct fuzz_sensor *sensor);

/*
 * Instead of opening and closing, which take ten times as long as an input's traffic: one with the
 * stock rules for these enum fuzz_choice bits, and no flow.
 */
struct fuzz_sensor *fuzz_sensor_borrow(uint8_t choices);
void fuzz_sensor_give_back(struct fuzz_sensor *sensor);

/* stock_rules.c. It lasts for good. */
const struct nidsd_ruleset *fuzz_stock_rules(uint8_t choices);
