/* Reads a whole file of rules or settings, plain or gzip, as any editor may have saved it. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/json.h"

/* UTF-8 with line feeds, to be ended with free(). NULL fills *err, with the path in it. */
char *nidsd_read_text_file(const char *path, size_t limit, size_t *length, struct nidsd_error *err);

/* Its two halves, for a file that may be an archive. Release the bytes even after a failure. */
bool nidsd_read_file(const char *path, size_t limit, struct nidsd_json *bytes,
                     struct nidsd_error *err);
bool nidsd_decode_file(const char *name, struct nidsd_json *bytes, struct nidsd_error *err);

/*
 * The readers above take a pipe or a terminal, and wait for its end. These two refuse one, for a
 * reload and for a path that the user did not give as such: an include, or a file that was found.
 */
bool nidsd_check_rereadable(const char *path, struct nidsd_error *err);
bool nidsd_check_stored(const char *path, struct nidsd_error *err);
