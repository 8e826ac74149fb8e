/*
 * A folder of whole files within a disk limit, written by a thread of its own, so that it holds up
 * neither a worker nor the logs. A file grows in tmp/, and gets its name only once it is whole.
 */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"
#include "output/account.h"

struct nidsd_store;

enum {
    NIDSD_STORE_NAME_SIZE = 128
};

struct nidsd_store_spec {
    const char *name;
    const char *folder;
    uint64_t limit;      /* 0 for none */
    bool sheds;          /* refuse a piece, and do not wait, while the disk is behind */
    uint64_t timeout_ms; /* how long one that sheds waits at exit for a disk that takes nothing */
    nidsd_log_listener *listener;
    void *user;
};

struct nidsd_store *nidsd_store_open(const struct nidsd_store_spec *spec, struct nidsd_error *err);
/* These are as in writer.h, with files for records. */
void nidsd_store_review(struct nidsd_store *store);
void nidsd_store_figures(struct nidsd_store *store, struct nidsd_output_figures *figures);
void nidsd_store_end(struct nidsd_store *store);
void nidsd_store_close(struct nidsd_store *store, struct nidsd_output_figures *figures);

/* Any thread may call the rest, but all pieces of a file come from one. */

uint64_t nidsd_store_new_id(struct nidsd_store *store);
/*
 * Adds bytes at the end of a file, which is at "offset". A name, of one folder at most and never
 * from the wire, makes them the last. False if there is no room; the file is then given up.
 */
bool nidsd_store_put(struct nidsd_store *store, uint64_t id, uint64_t offset,
                     struct nidsd_slice bytes, const char *name);
void nidsd_store_give_up(struct nidsd_store *store, uint64_t id);
/* Counts a file that was lost for want of memory. */
void nidsd_store_lose(struct nidsd_store *store);
/* A whole file at once. */
bool nidsd_store_put_whole(struct nidsd_store *store, struct nidsd_slice bytes, const char *name);
