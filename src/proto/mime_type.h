/* A file's media type, by its first bytes alone, under the names that Zeek's logs use. */
#pragma once

#include "base/slice.h"

enum {
    NIDSD_MIME_TYPE_BYTES = 264 /* a tar archive's mark is the last */
};

/* A constant, or NULL if the bytes are of no known type. */
const char *nidsd_mime_type(struct nidsd_slice head);
