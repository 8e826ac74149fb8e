/*
 * The scripts of a rule set: their texts, and what all workers share about them. Each worker runs
 * each script in a Lua state of its own (runtime.h), so no script can reach another's variables.
 */
#pragma once

#include <stdatomic.h>

#include "base/settings.h"
#include "base/vector.h"

#define NIDSD_SCRIPT_SETTINGS "scripts.settings."

struct nidsd_datasets;
struct nidsd_script_log;

enum nidsd_script_role {
    NIDSD_SCRIPT_POLICY,    /* it subscribes to events */
    NIDSD_SCRIPT_CONDITION, /* a rule calls it */
};

/* A successor's script of the same name goes on with the same tally. */
struct nidsd_script_tally {
    _Atomic uint64_t calls; /* workers add theirs once a second, and when they finish */
    _Atomic uint64_t faults;
    _Atomic uint64_t skipped;
    _Atomic uint64_t notices;
};

struct nidsd_script {
    struct nidsd_scripts *scripts;
    size_t index;
    enum nidsd_script_role role;
    char *path; /* for messages */
    char *name; /* the file's, without folder and ".lua" */
    struct nidsd_slice text;
    struct nidsd_script_tally *tally;
    struct nidsd_script_state *state;
    const struct nidsd_rule *rule; /* of a condition, once that has loaded */
};

/* What the library cannot do itself. Both may be NULL, and any worker may call them. */
struct nidsd_script_services {
    uint64_t (*now)(void); /* a steady clock, in nanoseconds */
    void (*say)(bool is_fault, const char *line);
};

struct nidsd_scripts {
    const struct nidsd_settings *settings; /* these two are the rule set's */
    struct nidsd_datasets *datasets;
    bool *settings_read; /* by entry */
    unsigned digests;    /* that bindings want in rows of files: NIDSD_FILE_MD5 and its like */
    uint64_t hash_seed;
    struct nidsd_script_services services;
    const struct nidsd_scripts *predecessor; /* of a successor, until it is compiled */
    struct nidsd_script_lineage *lineage;    /* shared with predecessors and successors */
    NIDSD_VECTOR(struct nidsd_script *) list;
    NIDSD_VECTOR(struct nidsd_script_log *) logs;
};

/* The predecessor may be NULL. NULL for want of memory. */
struct nidsd_scripts *nidsd_scripts_new(const struct nidsd_settings *settings,
                                        struct nidsd_datasets *datasets, uint64_t hash_seed,
                                        const struct nidsd_scripts *predecessor);
/*
 * Copies the text. A policy gets its trial run, and is the same one if it is added again. The
 * trial of a condition is left to the caller.
 */
struct nidsd_script *nidsd_scripts_add(struct nidsd_scripts *scripts, enum nidsd_script_role role,
                                       const char *path, struct nidsd_slice text,
                                       struct nidsd_error *err);
/* Takes back the latest that was added, as when its rule turns out to be malformed. */
void nidsd_scripts_remove_last(struct nidsd_scripts *scripts);
/* When the rule set is compiled. */
void nidsd_scripts_finish(struct nidsd_scripts *scripts);
void nidsd_scripts_free(struct nidsd_scripts *scripts);

/* Its text is empty if there has been none. Any thread may ask. */
void nidsd_script_last_fault(const struct nidsd_script *script, struct nidsd_error *fault);
