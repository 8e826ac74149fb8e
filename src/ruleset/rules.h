/* The rules that have been loaded, and what they share. */
#pragma once

#include "base/map.h"
#include "ruleset/dialect.h"
#include "ruleset/observer.h"
#include "ruleset/rule.h"

struct nidsd_classification {
    const char *description;
    uint32_t priority;
    uint16_t id; /* 0 for one that is built in */
};

/* A line of threshold.config. A gid or sid of 0 stands for all. */
struct nidsd_limit_line {
    uint32_t gid;
    uint32_t sid;
    struct nidsd_limit limit;
};

/* Things with names: the map gives a name's place in the vector. */
struct nidsd_named {
    struct nidsd_map names;
    NIDSD_VECTOR(void *) things;
};

/* What one name stands for. */
struct nidsd_keyword_entry {
    const struct nidsd_keyword *keyword;
    const struct nidsd_keyword *in_snort3;
    unsigned dialects;
};

struct nidsd_draft;

/* How the keyword lua reaches the scripts, which are above the rules. */
struct nidsd_rule_scripts {
    void *user;
    /* Loads a script, and adds its test to the draft. */
    bool (*add)(void *user, struct nidsd_draft *draft, const char *path, struct nidsd_slice text,
                bool negated);
    /* Says what became of the rule that the latest "count" scripts are for: NULL if it failed. */
    void (*settle)(void *user, size_t count, const struct nidsd_rule *rule);
};

struct nidsd_rules {
    const struct nidsd_settings *settings;
    nidsd_load_callback *callback;
    void *user;
    const struct nidsd_rule_observer *observer; /* or NULL */
    /* Optional: hears of each stretch of a long text that may now turn into zeros. */
    void (*done_with)(struct nidsd_slice text);
    struct nidsd_datasets *datasets;   /* not its own; set it before adding rules that need it */
    struct nidsd_rule_scripts scripts; /* all zeros if there are none */
    struct nidsd_arena arena;
    struct nidsd_arena texts; /* of whole rules, which are a third of their memory */

    struct nidsd_named rules; /* by gid and sid; in running order after nidsd_rules_finish() */
    struct nidsd_named sets;
    struct nidsd_named faulty_sets; /* why each list with a variable did not parse */
    size_t expansion;               /* of the variables in both */
    struct nidsd_named buffers;
    struct nidsd_named variables; /* their names, by kind and name */
    struct nidsd_named classifications;
    uint16_t last_class_id;
    struct nidsd_named references;
    struct nidsd_named regexes; /* by options and pattern */
    struct nidsd_map keyword_names;
    NIDSD_VECTOR(struct nidsd_keyword_entry) keywords;
    NIDSD_VECTOR(struct nidsd_limit_line) limit_lines;
    NIDSD_VECTOR(struct nidsd_sequel *) sequels;
    size_t wide_limit_lines;  /* those for more than one rule */
    struct nidsd_map remarks; /* warnings that were given, and are not repeated */

    /* What any rule asks of each protocol. */
    struct nidsd_wanted wanted[NIDSD_APP_COUNT];
    bool steers_logs;    /* some rule decides what becomes of a transaction's record */
    bool blocks_content; /* some rule may block a packet for more than its addresses */
    uint8_t action_ranks[NIDSD_ACTION_CONFIG + 1]; /* the highest comes first */
    bool finished;
    bool forgets_texts;
    size_t unsupported;
    size_t malformed;
    size_t lines_read; /* logical ones, in all texts */

    /* See succession.h. All zeros in a set that succeeds none. */
    const struct nidsd_rules *predecessor; /* until it is finished */
    uint32_t generation;
    uint32_t last_change;            /* the highest "changed" of its rules */
    struct nidsd_rule_place *places; /* one for each rule, by identity */

    /* The line being read. */
    const char *file;
    unsigned line;
    struct nidsd_slice refused; /* that line, while the callback hears that it is left out */
    enum nidsd_dialect dialect; /* of its file */
    bool dialect_given;         /* by the setting, so no rule can show another */
    bool mixed;                 /* the file has a Snort 3 rule among others */
    size_t fresh_scripts;       /* added for its rule so far */
    struct nidsd_arena scratch; /* lasts until the next line */
    uint64_t memory_failures;   /* after one, the set may lack anything, and is never finished */
};

/* Release it even after a failure. The settings must outlive it. */
bool nidsd_rules_init(struct nidsd_rules *rules, const struct nidsd_settings *settings,
                      nidsd_load_callback *callback, void *user, struct nidsd_error *err);
bool nidsd_rules_add(struct nidsd_rules *rules, enum nidsd_text_kind kind, const char *name,
                     struct nidsd_slice text, struct nidsd_error *err);
/* Attaches threshold.config, and sorts the rules. */
bool nidsd_rules_finish(struct nidsd_rules *rules, struct nidsd_error *err);
/* Before any worker starts. It holds for the rules that are yet to be added too. */
void nidsd_rules_forget_texts(struct nidsd_rules *rules);
void nidsd_rules_destroy(struct nidsd_rules *rules);

static inline size_t nidsd_rules_count(const struct nidsd_rules *rules)
{
    return rules->rules.things.count;
}

static inline const struct nidsd_rule *nidsd_rules_at(const struct nidsd_rules *rules, size_t index)
{
    return rules->rules.things.items[index];
}

/* NULL if the rule neither tags nor takes part in an activation. */
static inline struct nidsd_sequel *nidsd_rules_sequel(const struct nidsd_rules *rules,
                                                      const struct nidsd_rule *rule)
{
    return rule->sequel ? rules->sequels.items[rule->sequel - 1] : NULL;
}

/* For the parsers of rules and of the files beside them. */

void *nidsd_named_find(const struct nidsd_named *named, struct nidsd_slice name);
/* Adds a thing, or replaces the one with that name. */
bool nidsd_named_put(struct nidsd_named *named, struct nidsd_slice name, void *thing);

/* Two texts joined, in the scratch arena. False for want of memory, with *err filled in. */
bool nidsd_rules_key(struct nidsd_rules *rules, struct nidsd_slice head, struct nidsd_slice tail,
                     struct nidsd_slice *key, struct nidsd_error *err);
/* The same for one text, in lower case. */
bool nidsd_rules_lower_key(struct nidsd_rules *rules, struct nidsd_slice text,
                           struct nidsd_slice *key, struct nidsd_error *err);

const struct nidsd_set *nidsd_rules_set(struct nidsd_rules *rules, enum nidsd_range_kind kind,
                                        struct nidsd_slice text, struct nidsd_error *err);
/* Warns about the current line, unless the same warning was given before. */
__attribute__((format(printf, 2, 3))) void nidsd_rules_remark(struct nidsd_rules *rules,
                                                              const char *format, ...);

/* Each reads one logical line. */
struct nidsd_rule *nidsd_rule_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                                    struct nidsd_error *err);
bool nidsd_classification_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                                struct nidsd_error *err);
bool nidsd_reference_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                           struct nidsd_error *err);
bool nidsd_limit_line_parse(struct nidsd_rules *rules, struct nidsd_slice line,
                            struct nidsd_error *err);

bool nidsd_labels_add_built_in(struct nidsd_rules *rules, struct nidsd_error *err);
/* Warns of each dynamic rule that no rule wakes. */
bool nidsd_activations_check(struct nidsd_rules *rules, struct nidsd_error *err);
bool nidsd_limits_attach(struct nidsd_rules *rules, struct nidsd_error *err);
