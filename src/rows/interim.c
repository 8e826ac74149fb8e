#include "rows/interim.h"

#include "proto/app.h"
#include "proto/copy.h"

enum {
    PROCESSING = 102,
    EARLY_HINTS = 103,
};

static bool is_interim(const struct nidsd_http_tx *tx)
{
    return tx->status == PROCESSING || tx->status == EARLY_HINTS;
}

static struct nidsd_parser keeper_of(const struct nidsd_making *making)
{
    return (struct nidsd_parser){ .protocol = nidsd_protocols[NIDSD_APP_HTTP],
                                  .pool = &making->rows->pool };
}

static bool hold(struct nidsd_making *making, const struct nidsd_http_tx *tx)
{
    struct nidsd_interim *interim = nidsd_making_state(making);
    if (!interim)
        return false;
    struct nidsd_parser keeper = keeper_of(making);
    interim->held = nidsd_app_copy_one(&keeper, &tx->base);
    interim->next_id = tx->base.id + 1;
    making->rows->counters[NIDSD_COUNTER_ROWS_MEMCAP] += !interim->held;
    return interim->held;
}

static void let_go(struct nidsd_making *making, struct nidsd_interim *interim,
                   const struct nidsd_http_tx *answered, nidsd_exchange_sink *sink)
{
    const struct nidsd_http_tx *asked = nidsd_http_tx_of(interim->held->state.first);
    if (sink)
        sink(making, asked, answered ? answered : asked, asked->base.id + 1 - interim->joined);
    interim->joined += interim->next_id - asked->base.id - 1;
    struct nidsd_parser keeper = keeper_of(making);
    keeper.app = &interim->held->state;
    nidsd_app_free(&keeper, interim->held);
    interim->held = NULL;
}

void nidsd_interim_flush(struct nidsd_making *making, struct nidsd_interim *interim,
                         nidsd_exchange_sink *sink)
{
    if (interim->held)
        let_go(making, interim, NULL, sink);
}

void nidsd_interim_take(struct nidsd_making *making, const struct nidsd_http_tx *tx,
                        nidsd_exchange_sink *sink)
{
    struct nidsd_interim *interim = nidsd_making_find_state(making, NIDSD_ROW_HTTP);
    if (interim && interim->held && tx->base.id == interim->next_id &&
        (tx->base.absent >> NIDSD_TO_SERVER & 1)) {
        interim->next_id++;
        if (!is_interim(tx))
            let_go(making, interim, tx, sink);
        return;
    }
    if (interim)
        nidsd_interim_flush(making, interim, sink);
    uint64_t joined = interim ? nidsd_min(interim->joined, tx->base.id) : 0;
    if (!is_interim(tx) || !hold(making, tx))
        sink(making, tx, tx, tx->base.id + 1 - joined);
}
