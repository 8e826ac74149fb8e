/* All that a user of the library does, from settings to a reload, with the files of a folder. */
#pragma once

#include <nidsd/nidsd.h>

/* What a run came to. Two runs have the same digest if they loaded and raised the same. */
struct outcome {
    uint64_t digest;
    uint64_t alerts;
    uint64_t losses; /* of all counters that stand for memory, a limit or a fault */
    bool was_told;   /* of a want of memory, by an error or a remark */
    bool ledger_adds_up;
    struct nidsd_error
        flaw; /* the first error that did not speak of memory; or its text is empty */
};

/*
 * Reads the files. Each NAME.rules, NAME.config and NAME.lua is added, in the order given;
 * "settings" has lines of KEY=VALUE; NAME.pcap is the traffic; and any other is there for the
 * rules to name.
 */
void scenario_read(char **paths, size_t count);
struct outcome scenario_run(void);
