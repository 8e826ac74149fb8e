/* PCRE2, compiled just in time, under work limits. */
#pragma once

#include "ruleset/keyword.h"

enum {
    NIDSD_REGEX_GROUPS = NIDSD_MAX_CAPTURES + 1
};

enum nidsd_regex_option {
    NIDSD_REGEX_CASELESS = 0x01,
    NIDSD_REGEX_DOTALL = 0x02,
    NIDSD_REGEX_MULTILINE = 0x04,
    NIDSD_REGEX_EXTENDED = 0x08,
    NIDSD_REGEX_ANCHORED = 0x10,
    NIDSD_REGEX_DOLLAR_ENDONLY = 0x20,
    NIDSD_REGEX_UNGREEDY = 0x40,
    NIDSD_REGEX_HIGH_LIMIT = 0x80,
    NIDSD_REGEX_CAPTURES = 0x100,
};

struct nidsd_regex;

/* The rules hold the result. Like their successors, they share it where pattern and options agree.
 */
const struct nidsd_regex *nidsd_regex_compile(struct nidsd_draft *draft, struct nidsd_slice pattern,
                                              unsigned options);
void nidsd_regex_release(struct nidsd_regex *regex);
/* After many have been released: PCRE2 would keep the pages of their machine code. */
void nidsd_regex_trim(void);

/* Whether it can match only where the search starts. */
bool nidsd_regex_is_anchored(const struct nidsd_regex *regex);
unsigned nidsd_regex_group_count(const struct nidsd_regex *regex);
/* NULL if the group has no name. */
const char *nidsd_regex_group_name(const struct nidsd_regex *regex, unsigned group);

enum nidsd_regex_result {
    NIDSD_REGEX_MATCH,
    NIDSD_REGEX_NO_MATCH,
    NIDSD_REGEX_GAVE_UP
};

enum nidsd_regex_result nidsd_regex_run(const struct nidsd_regex *regex, struct nidsd_match *match,
                                        struct nidsd_slice subject, size_t start);
/* Of the last match; group 0 is all of it. False if the group took no part. */
bool nidsd_regex_group(const struct nidsd_match *match, unsigned group, size_t *start, size_t *end);

/* One for each worker. */
struct nidsd_regex_scratch *nidsd_regex_scratch_new(const struct nidsd_settings *settings);
void nidsd_regex_scratch_free(struct nidsd_regex_scratch *scratch);
