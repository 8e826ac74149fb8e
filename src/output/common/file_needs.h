/* The options by which an output asks for more about every file. */
#pragma once

#include "base/digest.h"
#include "output/section.h"

/* As settings and EVE spell them: "md5". */
extern const char *const nidsd_digest_names[NIDSD_DIGEST_KINDS];

/* Reads force-hash and force-magic, as enum nidsd_file_need bits. */
bool nidsd_read_file_needs(const struct nidsd_list_item *section, unsigned *needs,
                           struct nidsd_error *err);
