/* Finds eve.json and its rotated siblings in a folder, and reads them, plain or gzip. */
#pragma once

#include <nidsd/nidsd.h>
#include <sys/stat.h>

#include "daemon/report/findings.h"

struct nidsd_log_file {
    char *name;
    dev_t device;
    ino_t inode;
    double modified; /* in seconds */
    uint64_t size;
    bool opened;
    uint64_t alerts;
    struct nidsd_line_counts lines;
    char problem[96]; /* why it was not read to its end; empty if it was */
};

/* Start with a folder of -1, and release it even after a failure. */
struct nidsd_log_files {
    int folder;
    struct nidsd_log_file *items; /* the oldest first */
    size_t count;
    size_t capacity;
};

/* "eve", and then only numbers, dates and the usual extensions. */
bool nidsd_log_files_name_fits(const char *name);
bool nidsd_log_files_find(struct nidsd_log_files *files, const char *folder,
                          struct nidsd_error *err);
/* Fails only for want of memory: trouble with a file goes into its "problem". */
bool nidsd_log_files_read(struct nidsd_log_files *files, struct nidsd_findings *findings,
                          struct nidsd_error *err);
void nidsd_log_files_release(struct nidsd_log_files *files);
