/* What libmagic makes of a file's first bytes. */
#pragma once

#include "base/settings.h"

enum {
    NIDSD_FILE_TYPE_BYTES = 4096
};

/* For one thread. libmagic reads its database now, and no file later. NULL fills *err. */
struct nidsd_file_types *nidsd_file_types_new(const struct nidsd_settings *settings,
                                              struct nidsd_error *err);
void nidsd_file_types_free(struct nidsd_file_types *types);

/* Valid until the next call. Empty if "types" is NULL, or libmagic fails. */
struct nidsd_slice nidsd_file_type(struct nidsd_file_types *types, struct nidsd_slice head);
