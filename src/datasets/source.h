/*
 * Reads a file through the caller's reader, by lines or whole. No message quotes the file: a rule
 * may name any file on the machine.
 */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

enum {
    NIDSD_MAX_DATA_LINE = 128 << 10
};

typedef void nidsd_remark_fn(void *user, const char *text);

struct nidsd_source {
    nidsd_data_reader *reader; /* NULL if there is none */
    void *user;
    enum nidsd_data_place place;
    const char *name;
    const char *rules_name; /* or NULL */
    uint64_t size_limit;
    bool verbatim; /* every line is passed on as it is, even a comment */

    /* Filled in by reading. */
    size_t lines;
    size_t good;
    size_t bad;
    struct nidsd_error remark; /* about the bad ones, if there are any */
};

enum nidsd_entry_outcome {
    NIDSD_ENTRY_GOOD,
    NIDSD_ENTRY_BAD,   /* it is left out, and reading goes on */
    NIDSD_ENTRY_FATAL, /* reading ends */
    NIDSD_ENTRY_NONE,  /* the line is no entry */
};

/* Unless verbatim, the line is trimmed, and neither empty nor a comment. Fills *cause on a fault.
 */
typedef enum nidsd_entry_outcome nidsd_line_fn(void *user, struct nidsd_slice line,
                                               struct nidsd_error *cause);

/* Fails too if there are bad lines and no good one. */
bool nidsd_source_lines(struct nidsd_source *source, nidsd_line_fn *take, void *user,
                        struct nidsd_error *err);
/* Release the bytes even after a failure. */
bool nidsd_source_whole(struct nidsd_source *source, struct nidsd_json *bytes,
                        struct nidsd_error *err);

/*
 * For a file whose entries are not lines. "unit" follows the name in a message, as in "NAME" ":" 7.
 * False after a fatal outcome, whose cause then says where it was.
 */
bool nidsd_source_count(struct nidsd_source *source, const char *unit, size_t number,
                        enum nidsd_entry_outcome outcome, struct nidsd_error *cause);
bool nidsd_source_conclude(struct nidsd_source *source, struct nidsd_error *err);

/* Fills *cause, for a bad entry. */
enum nidsd_entry_outcome nidsd_entry_lacks(struct nidsd_error *cause, const char *expected);

/* Fails on text in UTF-16, which PowerShell writes. */
bool nidsd_source_check_narrow(struct nidsd_slice start, struct nidsd_error *cause);

/* What parts a line's cells: a comma if it has one, and else what a spreadsheet may have used. */
uint8_t nidsd_cell_separator(struct nidsd_slice line);
/* Takes the next cell, trimmed and without quotes around it. */
struct nidsd_slice nidsd_cell_next(struct nidsd_slice *rest, uint8_t separator);

/* Without the byte order mark that some editors put first. */
static inline struct nidsd_slice nidsd_source_unmarked(struct nidsd_slice text)
{
    return nidsd_slice_after(text, nidsd_slice_starts(text, "\xef\xbb\xbf") ? 3 : 0);
}
