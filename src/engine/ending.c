/* The end of a flow: its last inspection, its records, and its memory. */
#include "engine/follower.h"
#include "engine/recorder/recorder.h"
#include "engine/worker.h"

void nidsd_worker_end_parser(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    struct nidsd_parser *parser = nidsd_worker_parser(worker, flow);
    if (!parser)
        return;
    if (flow->app->follower)
        nidsd_follower_end(worker, flow);
    nidsd_app_free(parser, flow->app);
    flow->app = NULL;
    nidsd_worker_charge_parser(worker, flow);
}

static bool holds_anything(const struct nidsd_flow *flow)
{
    const struct nidsd_stream *streams = flow->tcp ? flow->tcp->streams : NULL;
    return flow->app || (streams && (streams[0].data.data || streams[0].islands.data ||
                                     streams[1].data.data || streams[1].islands.data));
}

/* Whether a flow that ends unrecognised has had its chance. */
static bool recognition_failed(const struct nidsd_flow *flow)
{
    if (!flow->tcp)
        return flow->tuple.protocol == IPPROTO_UDP;
    bool one_failed =
        flow->side_app_id[0] == NIDSD_APP_FAILED || flow->side_app_id[1] == NIDSD_APP_FAILED;
    return flow->earlier_app_id || (one_failed && !flow->tcp->roles_known);
}

void nidsd_worker_give_up_recognising(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    flow->app_id = NIDSD_APP_FAILED;
    flow->flags |= NIDSD_FLOW_APP_DONE;
    nidsd_count_app(worker, flow, NIDSD_APP_FLOWS, 1);
}

void nidsd_worker_end_flow(struct nidsd_worker *worker, struct nidsd_flow *flow,
                           enum nidsd_flow_end reason)
{
    if (holds_anything(flow)) {
        nidsd_worker_update_flow(worker, flow);
        nidsd_worker_drain(worker, flow, true);
    }
    if (flow->app_id == NIDSD_APP_UNKNOWN && recognition_failed(flow))
        nidsd_worker_give_up_recognising(worker, flow);
    nidsd_survey_ended_flow(&worker->survey, flow, reason);
    if (worker->logs_flows)
        nidsd_report_flow(worker, flow, reason);
    if (worker->rows.follows_flows || flow->has_annex)
        nidsd_rows_end_flow(&worker->rows, flow);
    if (worker->recorder)
        nidsd_recorder_end_flow(worker->recorder, flow);
    if (worker->blocked_by_script == flow)
        worker->blocked_by_script = NULL;
    nidsd_tcp_free(&worker->tracker, flow);
    nidsd_flow_remove(&worker->flows, flow);
}
