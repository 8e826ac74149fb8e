/* Cuts a text into logical lines: continued ones are joined, and comments are left out. */
#pragma once

#include "base/pool.h"

enum {
    NIDSD_MAX_LINE = 1 << 20
};

struct nidsd_lines {
    struct nidsd_slice text; /* what is left */
    uint8_t line_end;
    bool of_rules;       /* a rule goes on to its closing parenthesis, and may hold comments */
    bool begin_and_end;  /* "#begin" and "#end" enclose a comment */
    bool keeps_comments; /* a line that starts with "#" is returned too */
    bool unclosed;       /* a search for the end of a comment has failed, and would again */
    bool failed;         /* for want of memory */
    unsigned read;
    unsigned first; /* the number of the line on which the latest began */
    struct nidsd_pool pool;
    struct nidsd_bytes joined;
};

struct nidsd_lines nidsd_lines_of(struct nidsd_slice text, bool of_rules);
/* A quick test: false only if it has no more than that many. */
bool nidsd_lines_may_exceed(const struct nidsd_lines *lines, size_t count);
/*
 * The line is trimmed, is not empty, and lasts until the next call. One that is too long is cut,
 * but not to NIDSD_MAX_LINE or less. False at the end, or with "failed" set.
 */
bool nidsd_lines_next(struct nidsd_lines *lines, struct nidsd_slice *line);
void nidsd_lines_release(struct nidsd_lines *lines);
