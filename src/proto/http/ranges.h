/*
 * Joins the parts of a file that a client fetches by range, also over several connections. The
 * whole becomes a second file of the transaction that completes it.
 */
#pragma once

#include "proto/http/headers.h"

enum {
    NIDSD_HTTP_MAX_JOINED = 16 << 20
};

/* The protocol's local_new() and local_free(). */
void *nidsd_http_ranges_new(void);
void nidsd_http_ranges_free(void *local);

/* A whole response of any version that is a part of a file. Its transaction has it as a file. */
struct nidsd_http_part {
    struct nidsd_slice host;
    struct nidsd_slice target;
    struct nidsd_slice name; /* for the whole */
    struct nidsd_http_range range;
    struct nidsd_slice body;
};

void nidsd_http_join(struct nidsd_parser *parser, struct nidsd_tx *tx,
                     const struct nidsd_http_part *part);

/* The rest is HTTP/1's. */

/* Whether the response is a part of a file that is small enough to be joined. */
bool nidsd_http_is_joinable_part(const struct nidsd_http_tx *tx);
/* With the whole body of such a response. */
void nidsd_http_join_part(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                          struct nidsd_slice body);
