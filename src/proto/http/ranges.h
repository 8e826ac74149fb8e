/*
 * Joins the parts of a file that a client fetches by range, also over several connections. The
 * whole becomes a second file of the transaction that completes it.
 */
#pragma once

#include "proto/http/transaction.h"

enum {
    NIDSD_HTTP_MAX_JOINED = 16 << 20
};

/* The protocol's local_new() and local_free(). */
void *nidsd_http_ranges_new(void);
void nidsd_http_ranges_free(void *ranges);

/* Whether the response is a part of a file that is small enough to be joined. */
bool nidsd_http_is_joinable_part(const struct nidsd_http_tx *tx);
/* With the whole body of such a response. */
void nidsd_http_join_part(struct nidsd_parser *parser, struct nidsd_http_tx *tx,
                          struct nidsd_slice body);
