/* Fills the error that a failing function hands to its caller. */
#pragma once

#include <nidsd/nidsd.h>

/* All return false, so that a caller can fail in one statement. */

__attribute__((format(printf, 3, 4))) bool
nidsd_error_set(struct nidsd_error *err, enum nidsd_error_code code, const char *format, ...);

/* Puts "context: " before the text. */
__attribute__((format(printf, 2, 3))) bool nidsd_error_prefix(struct nidsd_error *err,
                                                              const char *format, ...);

bool nidsd_error_memory(struct nidsd_error *err);
