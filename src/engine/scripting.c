/* What a worker tells its scripts, and what they may do to it. */
#include "engine/scripting.h"

#include "engine/worker.h"
#include "script/lineage.h"
#include "script/runtime.h"

enum {
    GROWN_PACKETS = 256
};

void nidsd_ruleset_time_scripts(struct nidsd_ruleset *ruleset, nidsd_steady_clock *now)
{
    ruleset->scripts->services.now = now;
}

bool nidsd_ruleset_has_scripts(const struct nidsd_ruleset *ruleset)
{
    return ruleset->scripts->list.count > 0;
}

bool nidsd_ruleset_has_script_logs(const struct nidsd_ruleset *ruleset)
{
    return ruleset->scripts->logs.count > 0;
}

static void emit(void *user, const struct nidsd_script_event *event, const struct nidsd_row *row)
{
    struct nidsd_worker *worker = user;
    nidsd_rows_emit(&worker->rows, row);
}

/* Scripts only read the flow and the packet, which are this worker's to change. */
static bool block(void *user, const struct nidsd_script_event *event)
{
    struct nidsd_worker *worker = user;
    struct nidsd_flow *flow = (struct nidsd_flow *)event->flow;
    struct nidsd_packet *packet = (struct nidsd_packet *)event->packet;
    if (!worker->enforces || (!flow && !packet) || (flow && (flow->flags & NIDSD_FLOW_PASSED)))
        return false;
    if (!flow) {
        nidsd_packet_drop(packet, NIDSD_DROP_SCRIPT);
    } else if (!(flow->flags & NIDSD_FLOW_DROPPED)) {
        flow->flags |= NIDSD_FLOW_DROPPED;
        worker->blocked_by_script = flow;
    }
    return true;
}

bool nidsd_worker_make_scripts(struct nidsd_worker *worker, const struct nidsd_ruleset *ruleset,
                               struct nidsd_script_runtime **runtime, struct nidsd_error *err)
{
    if (!nidsd_ruleset_has_scripts(ruleset))
        return true;
    const struct nidsd_script_host host = { worker, worker->counters, emit, block };
    *runtime = nidsd_script_runtime_new(ruleset->scripts, &host, &worker->rows, err);
    return *runtime != NULL;
}

static void hear_row(void *user, const struct nidsd_row *row)
{
    const struct nidsd_worker *worker = user;
    const struct nidsd_script_event event = { worker->clock.now_ns, row->flow };
    nidsd_script_deliver(worker->scripts, (enum nidsd_topic)row->kind->id, &event, row);
}

/* All but the bodies, which are kept only as far as rules look. */
static uint64_t readable_fields(const struct nidsd_protocol *protocol)
{
    uint64_t fields = 0;
    for (size_t i = 0; i < protocol->field_count; i++)
        fields |= (uint64_t)!protocol->fields[i].body << i;
    return fields;
}

static struct nidsd_script_clock *clock_of(const struct nidsd_worker *worker)
{
    return &worker->ruleset->scripts->lineage->clock;
}

void nidsd_worker_use_scripts(struct nidsd_worker *worker, struct nidsd_script_runtime *runtime)
{
    struct nidsd_script_wishes wishes = { 0 };
    if (runtime)
        wishes = nidsd_script_runtime_wishes(runtime);
    if (worker->scripts)
        nidsd_script_runtime_tally(worker->scripts);
    else if (!runtime)
        return;
    worker->scripts = runtime;
    worker->detector->match.scripts = runtime;
    worker->scripts_hear_counts = wishes.packet_counts;
    worker->scripts_hear_alerts = wishes.alerts;
    worker->scripted_apps = wishes.protocols;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
        worker->scripted_fields[app] = readable_fields(nidsd_protocols[app]);
    /* The maker of conn's rows is the one that works out who the originator is. */
    wishes.rows.kinds |= (uint32_t)wishes.packet_counts << NIDSD_ROW_CONN;
    wishes.rows.sink = hear_row;
    wishes.rows.user = worker;
    nidsd_worker_want_rows(worker, NIDSD_ROWS_FOR_SCRIPTS, &wishes.rows);
    if (!runtime)
        nidsd_script_clock_tell(clock_of(worker), &worker->seat, 0);
}

void nidsd_worker_join_clock(struct nidsd_worker *worker)
{
    nidsd_script_clock_join(clock_of(worker), &worker->seat);
}

void nidsd_worker_drop_scripts(struct nidsd_worker *worker)
{
    struct nidsd_script_runtime *runtime = worker->scripts;
    nidsd_script_clock_leave(clock_of(worker), &worker->seat);
    nidsd_worker_use_scripts(worker, NULL);
    nidsd_script_runtime_free(runtime);
}

void nidsd_worker_run_timers(struct nidsd_worker *worker)
{
    if (!worker->scripts)
        return;
    nidsd_script_run_timers(worker->scripts,
                            nidsd_script_clock_tell(clock_of(worker), &worker->seat,
                                                    worker->clock.now_ns / NIDSD_NS_PER_SECOND));
    nidsd_script_runtime_tally(worker->scripts);
}

void nidsd_worker_finish_scripts(struct nidsd_worker *worker)
{
    if (!worker->scripts)
        return;
    if (nidsd_script_clock_finish(clock_of(worker), &worker->seat) && worker->clock.now_ns)
        nidsd_script_finish_timers(worker->scripts, worker->clock.now_ns);
    nidsd_script_runtime_tally(worker->scripts);
}

static struct nidsd_script_event event_of(const struct nidsd_worker *worker,
                                          const struct nidsd_inspection *inspection,
                                          struct nidsd_tx *tx)
{
    return (struct nidsd_script_event){
        .time_ns = worker->clock.now_ns,
        .flow = inspection->flow,
        .packet = inspection->packet,
        .direction = inspection->direction,
        .parser = tx ? inspection->parser : NULL,
        .tx = inspection->parser ? tx : NULL,
    };
}

void nidsd_scripts_hear_count(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection)
{
    uint64_t count = inspection->flow->packets[0] + inspection->flow->packets[1];
    if ((count & (count - 1)) || (count > 1 && count < GROWN_PACKETS))
        return;
    struct nidsd_script_event event = event_of(worker, inspection, NULL);
    if (count > 1)
        nidsd_script_deliver(worker->scripts, NIDSD_TOPIC_GROWN, &event, NULL);
    else if (worker->enforces)
        nidsd_script_deliver(worker->scripts, NIDSD_TOPIC_START, &event, NULL);
    else
        nidsd_script_defer_start(worker->scripts, &event);
}

void nidsd_scripts_hear_transaction(struct nidsd_worker *worker,
                                    const struct nidsd_inspection *inspection, struct nidsd_tx *tx)
{
    struct nidsd_script_event event = event_of(worker, inspection, tx);
    tx->scripted = true;
    nidsd_script_deliver(worker->scripts, NIDSD_TOPIC_TRANSACTION + inspection->flow->app_id,
                         &event, NULL);
}

void nidsd_scripts_hear_alert(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection,
                              const struct nidsd_event *alert)
{
    struct nidsd_script_event event = event_of(worker, inspection, alert->tx);
    struct nidsd_row row;
    nidsd_alert_row(&row, &event, alert->alert.rule, nidsd_event_label(alert, NIDSD_LABEL_ACTION),
                    alert->alert.blocked);
    nidsd_script_deliver(worker->scripts, NIDSD_TOPIC_ALERT, &event, &row);
}
