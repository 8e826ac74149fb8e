/* Reads Snort's settings files into settings and rule texts. */
#pragma once

#include "base/map.h"
#include "base/ranges.h"
#include "daemon/settings/settings_texts.h"

enum nidsd_snort_type {
    NIDSD_SNORT_ADDRESSES = 1 << NIDSD_RANGE_ADDRESSES,
    NIDSD_SNORT_PORTS = 1 << NIDSD_RANGE_PORTS,
    NIDSD_SNORT_TEXT = 0,
    NIDSD_SNORT_UNTYPED = 4, /* as "var" declares it: whatever the value is */
};

struct nidsd_snort_variable {
    const char *name;
    const char *value; /* may name other lists, so that --set can still change those */
    unsigned types;
};

/* Fill in the first part, and leave the rest zero. */
struct nidsd_snort_import {
    const char *path;
    struct nidsd_settings *settings;
    struct nidsd_settings_texts *texts;
    bool without_files; /* the text may include nothing */
    bool without_rules; /* others replace them, so their files may be missing */
    struct nidsd_error *err;

    struct nidsd_arena arena;
    struct nidsd_map variable_names;
    NIDSD_VECTOR(struct nidsd_snort_variable) variables;
    struct nidsd_map ignored_names;
    NIDSD_VECTOR(const char *) ignored; /* likely slips first */
    NIDSD_VECTOR(const char *) actions; /* each name of a ruletype, and then its action */
    size_t definitions;
    size_t files_read;
    size_t bytes_spent;
    size_t expansion;  /* of the variables in the lists that were checked */
    bool error_placed; /* the error names its file and line */
    size_t rule_paths;
    unsigned nesting;
};

/* An error reads "PATH:LINE: cause". The name is the text's, for messages and includes. */
bool nidsd_snort_read_conf(struct nidsd_snort_import *import, const char *name,
                           struct nidsd_slice text);
bool nidsd_snort_read_lua(struct nidsd_snort_import *import, struct nidsd_slice text);
bool nidsd_snort_is_directive(struct nidsd_slice word);
/* Names what has no meaning here, in one line. */
void nidsd_snort_warn(const struct nidsd_snort_import *import, bool list_all);
void nidsd_snort_release(struct nidsd_snort_import *import);

/* For the two readers. All fill import->err when they fail. */

const char *nidsd_snort_keep(struct nidsd_snort_import *import, struct nidsd_slice text);
/* Counts bytes that were read or made, so that includes and variables cannot multiply them. */
bool nidsd_snort_spend(struct nidsd_snort_import *import, size_t bytes);
/* "meant" may be NULL. */
bool nidsd_snort_ignore(struct nidsd_snort_import *import, const char *name, const char *meant);
/* Looks beside the file "from", beside the main file, and in the current folder. */
const char *nidsd_snort_locate(struct nidsd_snort_import *import, const char *from,
                               struct nidsd_slice name);
/* End the text with free(). */
char *nidsd_snort_read_file(struct nidsd_snort_import *import, const char *path, size_t *length);
/* Reads a file in the language of snort.conf, which a rule file is too. */
bool nidsd_snort_include(struct nidsd_snort_import *import, const char *from,
                         struct nidsd_slice name);
/* Applies an option such as "config logdir" or "network.checksum_eval", or notes it as ignored. */
bool nidsd_snort_option(struct nidsd_snort_import *import, const char *from, const char *name,
                        struct nidsd_slice value);

enum nidsd_snort_output_kind {
    NIDSD_SNORT_NO_OUTPUT, /* that nidsd has */
    NIDSD_SNORT_ALERT_TEXT,
    NIDSD_SNORT_PCAP,
    NIDSD_SNORT_UNIFIED2,
};

struct nidsd_snort_unified2 {
    struct nidsd_slice file;
    struct nidsd_slice megabytes;
    bool nostamp;
};

/* By a name such as alert_fast. */
enum nidsd_snort_output_kind nidsd_snort_output_kind(struct nidsd_slice name);
/* For text and pcap. In both of these, an empty name for the file stands for its usual one. */
bool nidsd_snort_add_output(struct nidsd_snort_import *import, struct nidsd_slice name,
                            struct nidsd_slice file);
bool nidsd_snort_add_unified2(struct nidsd_snort_import *import, struct nidsd_slice name,
                              const struct nidsd_snort_unified2 *options);
/* The words are those of alert_syslog: a facility, a level and options, with or without LOG_. */
bool nidsd_snort_add_syslog(struct nidsd_snort_import *import, struct nidsd_slice words);

const struct nidsd_snort_variable *nidsd_snort_variable(const struct nidsd_snort_import *import,
                                                        struct nidsd_slice name);
/* The value is expanded already. A list is not checked, as it may name one that comes later. */
bool nidsd_snort_define(struct nidsd_snort_import *import, struct nidsd_slice name,
                        struct nidsd_slice value, enum nidsd_snort_type type);
bool nidsd_snort_check(struct nidsd_snort_import *import,
                       const struct nidsd_snort_variable *variable);
/* Appends a list in which spaces may separate the items, in the form that rules have. */
void nidsd_snort_write_list(struct nidsd_slice list, struct nidsd_json *out);
/*
 * Appends the text with $NAME, $(NAME), $(NAME:-default) and $(NAME:?message) replaced. In a rule
 * or a list, quoted text and the names of lists stay; in a path, every name must be defined.
 */
bool nidsd_snort_expand(struct nidsd_snort_import *import, struct nidsd_slice text, bool is_path,
                        struct nidsd_json *out);
