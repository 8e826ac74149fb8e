/* The disk's side of a store. For one thread. */
#pragma once

#include <limits.h>
#include <nidsd/nidsd.h>

#include "base/slice.h"

/* What a file counts for beside its bytes, so that many small ones meet the limit too. */
enum {
    NIDSD_STORE_OVERHEAD = 4096
};

struct nidsd_store_folder {
    int fd;
    uint64_t used; /* by finished and unfinished files */
};

/* Creates it if need be, and clears what processes that have ended left unfinished. */
bool nidsd_store_folder_open(struct nidsd_store_folder *folder, const char *path,
                             struct nidsd_error *err);
/* Counts again, as files may have been taken away. */
void nidsd_store_folder_measure(struct nidsd_store_folder *folder);

/* These two return 0 or an errno value. ENOENT says that the file was given up before. */
int nidsd_store_folder_append(struct nidsd_store_folder *folder, uint64_t id, uint64_t offset,
                              struct nidsd_slice bytes);
/* A file of that name that is there already is kept, and gets a new time. */
int nidsd_store_folder_keep(struct nidsd_store_folder *folder, uint64_t id, const char *name);
void nidsd_store_folder_discard(struct nidsd_store_folder *folder, uint64_t id);
