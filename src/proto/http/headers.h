/* Header blocks, and the values of the headers that have a syntax of their own. */
#pragma once

#include "proto/http/transaction.h"

/*
 * Parses the lines that this direction's message has gained since the last call, up to "end" in
 * its text. False if there are more headers than the settings or the memory allow.
 */
bool nidsd_http_parse_headers(struct nidsd_parser *parser, struct nidsd_http_tx *tx, uint32_t end);

/* Inlined for each known name, in lower case, so that all but one or two fail on a constant. */
static inline bool nidsd_http_is_named(struct nidsd_slice name, const char *known, size_t length)
{
    return name.length == length && (name.data[0] | 0x20) == known[0] &&
           (memcmp(name.data, known, length) == 0 ||
            nidsd_slice_equal_nocase(name, nidsd_slice_of(known, length)));
}

/* The first run of digits in a Content-Length. */
bool nidsd_http_content_length(struct nidsd_slice value, uint64_t *length);

/* The value of a "; name=value" parameter, without its quotes but with their backslashes. */
bool nidsd_http_parameter(struct nidsd_slice value, const char *name, struct nidsd_slice *found);

struct nidsd_http_range {
    bool has_bounds;
    bool has_size;
    uint64_t start;
    uint64_t end;
    uint64_t size;
};

bool nidsd_http_content_range(struct nidsd_slice value, struct nidsd_http_range *range);
