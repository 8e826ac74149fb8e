/* What the scripts of a rule set share with those of its successors, beside their own state. */
#pragma once

#include <pthread.h>

#include "script/clock.h"
#include "script/scripts.h"

/* How much of the daemon's log a script has used. */
struct nidsd_allowance {
    uint64_t spent_until_ns;
    bool was_refused;
};

/* One for each name that a script has had. */
struct nidsd_script_record {
    struct nidsd_script_tally tally;
    struct nidsd_script_record *next;
    /* These three are under the lineage's lock. */
    struct nidsd_allowance faults;
    struct nidsd_allowance prints;
    struct nidsd_error last_fault;
    char name[];
};

struct nidsd_script_lineage {
    atomic_uint holders;
    pthread_mutex_t lock;
    struct nidsd_script_record *records; /* under the lock */
    struct nidsd_script_clock clock;
};

/* NULL for want of memory. */
struct nidsd_script_lineage *nidsd_script_lineage_new(void);
void nidsd_script_lineage_leave(struct nidsd_script_lineage *lineage);
/* Makes one if the name is new. NULL for want of memory. */
struct nidsd_script_tally *nidsd_script_lineage_tally(struct nidsd_script_lineage *lineage,
                                                      const char *name);

/* These two write to the daemon's log, unless the script has done so too often. */
void nidsd_script_report_fault(const struct nidsd_script *script, const struct nidsd_error *fault);
void nidsd_script_print(const struct nidsd_script *script, const char *line);
