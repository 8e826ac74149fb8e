/*
 * For rules and EVE, a 102 or 103 ends its HTTP/1 transaction, and the final response is one
 * without a request. This joins the two for their row.
 */
#pragma once

#include "proto/http/transaction.h"
#include "rows/maker.h"

/* The state of the http maker. Only a flow with such a response has one. */
struct nidsd_interim {
    struct nidsd_app *held; /* with a copy of the transaction that awaits its final response */
    uint64_t joined;        /* transactions that had no row of their own */
    uint64_t next_id;       /* of the one that can be that response */
};

/* "asked" and "answered" are the same transaction, unless they were joined. */
typedef void nidsd_exchange_sink(struct nidsd_making *making, const struct nidsd_http_tx *asked,
                                 const struct nidsd_http_tx *answered, uint64_t depth);

/* Passes on the exchanges that this transaction completes. */
void nidsd_interim_take(struct nidsd_making *making, const struct nidsd_http_tx *tx,
                        nidsd_exchange_sink *sink);
/* Passes on the one that is held, as it is. With a NULL sink, it is dropped. */
void nidsd_interim_flush(struct nidsd_making *making, struct nidsd_interim *interim,
                         nidsd_exchange_sink *sink);
