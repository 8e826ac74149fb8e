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

/* Fails on a pipe, which would be empty the second time, or keep its reader waiting for ever. */
bool nidsd_check_rereadable(const char *path, struct nidsd_error *err);
