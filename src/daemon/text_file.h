/* Reads a whole file of rules or settings, plain or gzip. */
#pragma once

#include <nidsd/nidsd.h>

#include "base/slice.h"

/* The caller ends the result with free(). NULL fills *err, with the path in it. */
char *nidsd_read_text_file(const char *path, size_t limit, size_t *length, struct nidsd_error *err);
