/* Turns the files of transactions into events: pieces for the store, and a report at the end. */
#include "base/error.h"
#include "engine/worker.h"
#include "proto/file_type.h"

static unsigned needs_of(const struct nidsd_file_wishes *wishes, const struct nidsd_plan *plan,
                         size_t app)
{
    if (!nidsd_protocol_has_files(nidsd_protocols[app]))
        return 0;
    unsigned needs = plan->wanted[app].files | wishes->needs;
    if (wishes->stores && (wishes->stores_all || (needs & NIDSD_FILE_HOLD)))
        return needs | NIDSD_FILE_HOLD | NIDSD_FILE_SHA256;
    return needs & ~NIDSD_FILE_HOLD;
}

bool nidsd_worker_needs_file_types(const struct nidsd_worker *worker, const struct nidsd_plan *plan)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const uint64_t *fields = plan->wanted[app].fields;
        if (nidsd_protocol_has_files(nidsd_protocols[app]) &&
            ((needs_of(&worker->file_wishes, plan, app) & NIDSD_FILE_MAGIC) ||
             ((fields[0] | fields[1]) >> NIDSD_FILE_FIELD_MAGIC & 1)))
            return true;
    }
    return false;
}

void nidsd_worker_note_file_needs(struct nidsd_worker *worker)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        unsigned needs = needs_of(&worker->file_wishes, worker->ruleset->plan, app);
        worker->file_needs[app] = needs | worker->rows.needs[app].files;
        worker->unlogged_file_needs[app] = worker->file_needs[app] & ~needs;
    }
}

bool nidsd_worker_prepare_files(struct nidsd_worker *worker, struct nidsd_error *err)
{
    const struct nidsd_file_wishes *wishes = &worker->file_wishes;
    const struct nidsd_plan *plan = worker->ruleset->plan;
    nidsd_worker_note_file_needs(worker);
    worker->parser.file_hold = wishes->hold;
    worker->tracker.stored_depth = wishes->depth;
    if (!worker->parser.file_types && nidsd_worker_needs_file_types(worker, plan)) {
        worker->parser.file_types = nidsd_file_types_new(worker->ruleset->settings, err);
        return worker->parser.file_types;
    }
    return true;
}

bool nidsd_worker_wish_for_files(struct nidsd_worker *worker,
                                 const struct nidsd_file_wishes *wishes, struct nidsd_error *err)
{
    unsigned needs = worker->file_wishes.needs | wishes->needs;
    if (wishes->stores)
        worker->file_wishes = *wishes;
    worker->file_wishes.needs = needs;
    return nidsd_worker_prepare_files(worker, err);
}

static void emit_file(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                      enum nidsd_event_type type, struct nidsd_tx *tx, struct nidsd_file *file)
{
    struct nidsd_event event = nidsd_event_about(worker, type, inspection, tx);
    event.file = file;
    nidsd_emit(worker, &event);
}

static void store(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                  struct nidsd_tx *tx, struct nidsd_file *file, bool ended)
{
    struct nidsd_file_extras *extras = file->extras;
    if (!extras || extras->store == NIDSD_STORE_FAILED)
        return;
    if (!(file->needs & NIDSD_FILE_HOLD)) {
        extras->store = NIDSD_STORE_FAILED;
    } else if (ended || extras->held.length) {
        inspection->flow->flags |= NIDSD_FLOW_STORES_FILES;
        extras->store = ended ? NIDSD_STORE_DONE : NIDSD_STORE_BUSY;
    } else {
        return;
    }
    emit_file(worker, inspection, NIDSD_EVENT_STORE, tx, file);
    extras->handed_over += extras->held.length;
    extras->held.length = 0;
    if (extras->store != NIDSD_STORE_BUSY) {
        file->needs &= ~NIDSD_FILE_HOLD;
        nidsd_bytes_release(&worker->app_pool, &extras->held);
        worker->counters[extras->store == NIDSD_STORE_DONE ? NIDSD_COUNTER_FILES_STORED
                                                           : NIDSD_COUNTER_FILES_NOT_STORED]++;
    }
}

void nidsd_report_files_to_rows(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                struct nidsd_parser *parser, struct nidsd_tx *tx,
                                enum nidsd_direction direction, uint32_t most)
{
    uint16_t *heard = &tx->files->heard[direction];
    for (; *heard < nidsd_min(most, nidsd_row_files_in(tx, direction)); ++*heard) {
        struct nidsd_file *file = nidsd_row_file_at(tx, direction, *heard);
        if (file->state == NIDSD_FILE_OPEN)
            return;
        nidsd_rows_file(&worker->rows, flow, parser, tx, file, *heard);
    }
}

void nidsd_report_files(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                        struct nidsd_tx *tx, bool done)
{
    const struct nidsd_flow *flow = inspection->flow;
    const struct nidsd_file_wishes *wishes = &worker->file_wishes;
    unsigned to_store = tx->to_store | flow->app->state.to_store;
    bool inspects = !(flow->flags & NIDSD_FLOW_PASSED);
    /* Until its transaction is done, a rule may still ask for any of its files. */
    bool may_wait = !done && (worker->file_needs[flow->app_id] & NIDSD_FILE_HOLD);
    for (size_t direction = 0; direction < 2; direction++) {
        bool rules_are_behind = !done && inspects && (flow->app->changed >> direction & 1);
        uint16_t *reported = &tx->files->reported[direction];
        if (done)
            nidsd_files_end(inspection->parser, tx, direction);
        for (uint32_t i = *reported; i < nidsd_files_in(tx, direction); i++) {
            struct nidsd_file *file = nidsd_file_at(tx, direction, i);
            file->to_store = wishes->stores && (file->to_store || (to_store >> direction & 1));
            bool ended = file->state != NIDSD_FILE_OPEN && !rules_are_behind && i == *reported &&
                         (file->to_store || !may_wait);
            if (file->to_store)
                store(worker, inspection, tx, file, ended);
            if (ended && worker->logs_files)
                emit_file(worker, inspection, NIDSD_EVENT_FILE, tx, file);
            *reported += ended;
        }
        if (inspection->parser->wanted.rows)
            nidsd_report_files_to_rows(worker, inspection->flow, inspection->parser, tx, direction,
                                       *reported < nidsd_files_in(tx, direction) ? *reported
                                                                                 : UINT32_MAX);
    }
}
