/* Passes what the engine finds to the makers that are wanted, and their rows to the readers. */
#include <stdlib.h>

#include "decode/decode.h"
#include "rows/annex.h"
#include "rows/maker.h"
#include "rows/makers/conn/conn.h"
#include "rows/makers/conn/connection_failure.h"
#include "rows/makers/tls/certificates.h"

static const uint32_t not_from_traffic = 1U << NIDSD_ROW_NOTICE | 1U << NIDSD_ROW_CUSTOM;

_Static_assert(NIDSD_ROW_CUSTOM < 32 && NIDSD_APP_COUNT <= 32, "each has a bit in a uint32_t");

void nidsd_rows_emit_to(struct nidsd_rows *rows, enum nidsd_row_reader reader,
                        const struct nidsd_row *row)
{
    if (nidsd_rows_reader_wants(rows, reader, row->kind->id))
        rows->readers[reader].sink(rows->readers[reader].user, row);
}

void nidsd_rows_emit(struct nidsd_rows *rows, const struct nidsd_row *row)
{
    for (size_t reader = 0; reader < NIDSD_ROW_READER_COUNT; reader++)
        nidsd_rows_emit_to(rows, reader, row);
}

static bool has_local(struct nidsd_rows *rows, enum nidsd_row_id id)
{
    size_t size = nidsd_makers[id]->local_size;
    if (size && !rows->locals[id])
        rows->locals[id] = calloc(1, size);
    return !size || rows->locals[id];
}

static void enlist(struct nidsd_rows *rows, const struct nidsd_row_maker *maker)
{
    for (uint64_t protocols = maker->protocols; protocols;) {
        unsigned app = nidsd_bit_pop(&protocols);
        rows->listeners[app] |= 1U << maker->kind.id;
        if (maker->needs)
            maker->needs(rows, app, &rows->needs[app]);
    }
}

void nidsd_rows_wish(struct nidsd_rows *rows, enum nidsd_row_reader reader,
                     const struct nidsd_row_wishes *wishes)
{
    rows->readers[reader] = *wishes;
    rows->kinds = 0;
    for (size_t i = 0; i < NIDSD_ROW_READER_COUNT; i++)
        rows->kinds |= rows->readers[i].kinds;
    memset(rows->listeners, 0, sizeof(rows->listeners));
    memset(rows->needs, 0, sizeof(rows->needs));
    for (size_t id = 0; id < NIDSD_ROW_COUNT; id++) {
        if (!nidsd_rows_want(rows, id))
            continue;
        if (has_local(rows, id)) {
            enlist(rows, nidsd_makers[id]);
        } else {
            rows->kinds &= ~(1U << id);
            rows->counters[NIDSD_COUNTER_NO_MEMORY]++;
        }
    }
    rows->follows_flows = rows->kinds & ~not_from_traffic;
}

void nidsd_making_init(struct nidsd_making *making, struct nidsd_rows *rows, enum nidsd_row_id id,
                       struct nidsd_flow *flow, struct nidsd_parser *parser)
{
    making->rows = rows;
    making->maker = nidsd_makers[id];
    making->flow = flow;
    making->parser = parser;
    making->time_ns = flow ? flow->last_ns : rows->time_ns;
    making->local = rows->locals[id];
}

void nidsd_rows_release(struct nidsd_rows *rows)
{
    for (size_t id = 0; id < NIDSD_ROW_COUNT; id++) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, id, NULL, NULL);
        if (making.local && making.maker->release)
            making.maker->release(&making);
        free(making.local);
    }
    nidsd_certificate_cache_free(rows->certificates);
    nidsd_shelf_release(&rows->annexes);
    nidsd_pool_drain(&rows->pool);
}

void nidsd_rows_start_flow(struct nidsd_rows *rows, struct nidsd_flow *flow)
{
    struct nidsd_annex *annex = nidsd_annex_need(rows, flow);
    if (!annex)
        return;
    annex->awaits_first_packet = true;
    annex->has_history = nidsd_rows_want(rows, NIDSD_ROW_CONN);
    annex->may_fail = nidsd_rows_want(rows, NIDSD_ROW_CONNECTION_FAILURE);
}

static bool is_damaged_datagram(const struct nidsd_packet *packet)
{
    return nidsd_packet_is(packet, IPPROTO_UDP) && packet->skipped != NIDSD_SKIP_TRUNCATED &&
           nidsd_transport_checksum(packet) != NIDSD_CHECKSUM_VALID;
}

static void note_in_annex(struct nidsd_rows *rows, struct nidsd_flow *flow,
                          const struct nidsd_packet *packet, enum nidsd_direction direction)
{
    struct nidsd_annex *annex = nidsd_annex_of(flow);
    if (annex->awaits_first_packet) {
        annex->awaits_first_packet = false;
        nidsd_annex_guess_roles(annex, packet, direction);
    }
    if (!nidsd_rows_want(rows, NIDSD_ROW_CONN))
        annex->has_history = false;
    if (annex->may_fail)
        annex->may_fail = nidsd_failure_hear(rows, flow, packet, direction);
    if (packet->payload.length)
        annex->data_ns[nidsd_annex_end(annex, direction)] = packet->time_ns;
}

void nidsd_rows_packet(struct nidsd_rows *rows, struct nidsd_flow *flow,
                       const struct nidsd_packet *packet, enum nidsd_direction direction)
{
    rows->datagram_is_damaged = rows->checks_datagrams && is_damaged_datagram(packet);
    if (packet->flags & NIDSD_PACKET_ICMP_ERROR)
        return;
    if (flow->has_annex)
        note_in_annex(rows, flow, packet, direction);
    for (uint64_t ids = rows->listeners[flow->app_id]; ids;) {
        unsigned id = nidsd_bit_pop(&ids);
        if (!nidsd_makers[id]->packet)
            continue;
        struct nidsd_making making;
        nidsd_making_init(&making, rows, id, flow, NULL);
        making.maker->packet(&making, packet, direction);
    }
}

void nidsd_rows_datagram(struct nidsd_rows *rows, struct nidsd_flow *flow,
                         struct nidsd_slice payload)
{
    for (uint64_t ids = rows->listeners[NIDSD_APP_FAILED]; ids;) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, nidsd_bit_pop(&ids), flow, NULL);
        if (making.maker->datagram)
            making.maker->datagram(&making, payload);
    }
}

void nidsd_rows_end_flow(struct nidsd_rows *rows, struct nidsd_flow *flow)
{
    const struct nidsd_annex *annex = nidsd_annex_of(flow);
    while (annex && annex->states) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, annex->states->id, flow, NULL);
        if (making.maker->flow_end)
            making.maker->flow_end(&making, annex->states->own);
        nidsd_making_drop_state(&making);
    }
    if (nidsd_rows_want(rows, NIDSD_ROW_CONN))
        nidsd_conn_end(rows, flow);
    nidsd_annex_free(rows, flow);
}

void nidsd_rows_progress(struct nidsd_rows *rows, struct nidsd_flow *flow,
                         struct nidsd_parser *parser, struct nidsd_tx *tx)
{
    for (uint64_t ids = rows->listeners[flow->app_id]; ids;) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, nidsd_bit_pop(&ids), flow, parser);
        if (!tx->started_ns)
            tx->started_ns = nidsd_making_data_ns(&making, tx->absent >> NIDSD_TO_SERVER & 1);
        if (making.maker->progress)
            making.maker->progress(&making, tx);
    }
}

void nidsd_rows_transaction(struct nidsd_rows *rows, struct nidsd_flow *flow,
                            struct nidsd_parser *parser, struct nidsd_tx *tx, bool done)
{
    for (uint64_t ids = rows->listeners[flow->app_id]; ids;) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, nidsd_bit_pop(&ids), flow, parser);
        if (!tx->heard && making.maker->transaction)
            making.maker->transaction(&making, tx);
        if (done && making.maker->transaction_end)
            making.maker->transaction_end(&making, tx);
    }
    tx->heard = true;
}

void nidsd_rows_file(struct nidsd_rows *rows, struct nidsd_flow *flow, struct nidsd_parser *parser,
                     struct nidsd_tx *tx, struct nidsd_file *file, uint32_t number)
{
    for (uint64_t ids = rows->listeners[flow->app_id]; ids;) {
        struct nidsd_making making;
        nidsd_making_init(&making, rows, nidsd_bit_pop(&ids), flow, parser);
        if (making.maker->file)
            making.maker->file(&making, tx, file, number);
    }
}

void nidsd_rows_tick(struct nidsd_rows *rows, bool last)
{
    for (size_t id = 0; id < NIDSD_ROW_COUNT; id++) {
        bool has_work = nidsd_rows_want(rows, id) || rows->locals[id];
        if (!has_work || !nidsd_makers[id]->tick)
            continue;
        struct nidsd_making making;
        nidsd_making_init(&making, rows, id, NULL, NULL);
        making.maker->tick(&making, last);
    }
}
