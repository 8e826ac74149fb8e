/* The files that a source names: itself, or what it holds if it is a folder. */
#pragma once

#include <nidsd/nidsd.h>
#include <time.h>

#include "base/vector.h"

struct nidsd_listed_file {
    char *path;
    uint64_t size; /* 0 unless it is regular */
    struct timespec modified;
    bool special; /* a folder, pipe or device */
};

struct nidsd_listing {
    NIDSD_VECTOR(struct nidsd_listed_file) files; /* by modification time, then by name */
    bool is_folder;
};

/* Errors do not name the source. Release the listing even after a failure. */
bool nidsd_listing_init(struct nidsd_listing *listing, const char *source, struct nidsd_error *err);
void nidsd_listing_release(struct nidsd_listing *listing);
