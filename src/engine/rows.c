/* Who wants the worker's rows, and their way to the outputs. */
#include "engine/worker.h"

static void emit_row(void *user, const struct nidsd_row *row)
{
    const struct nidsd_worker *worker = user;
    nidsd_emit(worker, &(struct nidsd_event){
                           .type = NIDSD_EVENT_ROW,
                           .time_ns = worker->clock.now_ns,
                           .ruleset = worker->ruleset,
                           .flow = row->flow,
                           .row = row,
                       });
}

void nidsd_worker_want_rows(struct nidsd_worker *worker, enum nidsd_row_reader reader,
                            const struct nidsd_row_wishes *wishes)
{
    nidsd_rows_wish(&worker->rows, reader, wishes);
    worker->hears_anomalies =
        worker->logs_anomalies || nidsd_rows_want(&worker->rows, NIDSD_ROW_WEIRD);
    nidsd_worker_note_file_needs(worker);
    nidsd_worker_note_followed_apps(worker);
}

void nidsd_worker_note_followed_apps(struct nidsd_worker *worker)
{
    uint32_t apps = 0;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
        apps |= worker->rows.listeners[app] && nidsd_protocols[app]->copy_tx ? 1U << app : 0;
    worker->followed_apps = apps & ~worker->ruleset->apps.own_depths;
}

static void add_needs_of_rows(struct nidsd_worker *worker, enum nidsd_app_id app)
{
    const struct nidsd_row_needs *needs = &worker->rows.needs[app];
    struct nidsd_wanted *wanted = &worker->parser.wanted;
    if (worker->parser.flow->app->follower) {
        wanted->files &= ~worker->unlogged_file_needs[app];
        return;
    }
    wanted->rows = true;
    wanted->unlogged_files = worker->unlogged_file_needs[app];
    wanted->log |= needs->log;
    for (size_t side = 0; side < 2; side++)
        wanted->fields[side] |= needs->fields[side];
}

static void add_needs_of_scripts(struct nidsd_worker *worker, enum nidsd_app_id app)
{
    struct nidsd_wanted *wanted = &worker->parser.wanted;
    wanted->log = true;
    wanted->any_fields |= worker->scripted_fields[app];
    for (size_t side = 0; side < 2; side++)
        wanted->fields[side] |= worker->scripted_fields[app];
}

struct nidsd_parser *nidsd_worker_serve_listeners(struct nidsd_worker *worker)
{
    enum nidsd_app_id app = worker->parser.flow->app_id;
    if (worker->rows.listeners[app])
        add_needs_of_rows(worker, app);
    if (worker->scripted_apps >> app & 1)
        add_needs_of_scripts(worker, app);
    return &worker->parser;
}

void nidsd_worker_wish_for_rows(struct nidsd_worker *worker, uint32_t kinds, unsigned digests)
{
    const struct nidsd_row_wishes *earlier = &worker->rows.readers[NIDSD_ROWS_FOR_OUTPUTS];
    struct nidsd_row_wishes wishes = {
        .kinds = earlier->kinds | kinds,
        .digests = earlier->digests | digests,
        .sink = emit_row,
        .user = worker,
    };
    nidsd_worker_want_rows(worker, NIDSD_ROWS_FOR_OUTPUTS, &wishes);
}

void nidsd_worker_wish_for_uids(struct nidsd_worker *worker)
{
    worker->shows_uids = true;
}

bool nidsd_worker_shows_uids(const struct nidsd_worker *worker)
{
    return worker->shows_uids;
}
