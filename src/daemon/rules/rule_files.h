/* Finds and reads the rule files, and reports what does not load. */
#pragma once

#include "base/arena.h"
#include "daemon/flags/flags.h"
#include "daemon/rules/data_files.h"
#include "daemon/rules/geoip.h"

struct nidsd_rule_problem {
    enum nidsd_load_outcome outcome;
    const char *message;
    const char *rule; /* the line that was left out, or NULL */
};

struct nidsd_rule_files {
    struct nidsd_ruleset *ruleset;
    NIDSD_VECTOR(struct nidsd_rule_problem) problems; /* the first, printed or not */
    size_t problem_counts[NIDSD_LOAD_MALFORMED + 1];  /* by outcome */
    struct nidsd_arena messages;
    struct nidsd_data_files data;
    struct nidsd_geoip *geoip; /* or NULL */
    bool print_all;
    const struct nidsd_rule_observer *observer; /* may be set before loading */
    const struct nidsd_ruleset *predecessor;    /* the same */
    bool forgets_texts;                         /* the same: no log quotes the rules */
};

/* Start from all zeros. Compiles the set. After a failure, release the rules all the same. */
bool nidsd_rule_files_load(struct nidsd_rule_files *rules, const struct nidsd_settings *settings,
                           const struct nidsd_flags *flags, struct nidsd_error *err);
void nidsd_rule_files_release(struct nidsd_rule_files *rules);

/* The files of rules/, which tools/embed_rules.py turns into C. The last has no name. */
struct nidsd_starter_file {
    const char *name;
    const char *text;
};

extern const struct nidsd_starter_file nidsd_starter_files[];
extern const struct nidsd_starter_file nidsd_shipped_scripts[];
