/* One alert database file, through its being moved or removed. One thread at a time uses it. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

struct nidsd_database;

struct nidsd_retention {
    uint64_t alerts; /* 0 for no limit, as is the next */
    uint64_t days;
};

/* Touches no file yet. */
struct nidsd_database *nidsd_database_new(const char *path, struct nidsd_retention retention,
                                          struct nidsd_error *err);
/*
 * Opens what the path leads to now, or creates it, after completing an open file that has moved.
 * A file that is refused is left as it was.
 */
bool nidsd_database_open(struct nidsd_database *database, struct nidsd_error *err);
/*
 * Takes lines of EVE alerts, in one transaction; on false it has taken none. *refused counts those
 * that SQLite could never store, which are left out.
 */
bool nidsd_database_insert(struct nidsd_database *database, struct nidsd_slice lines,
                           size_t *refused, struct nidsd_error *err);
void nidsd_database_free(struct nidsd_database *database);
