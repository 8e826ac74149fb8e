/*
 * A worker's switch to the successor of its rule set. The switch touches no flow. Each flow knows
 * the generation that its state is for, and is converted when it is next needed.
 */
#include <stdlib.h>

#include "base/error.h"
#include "engine/worker.h"
#include "flow/variables.h"
#include "proto/file_type.h"
#include "script/runtime.h"

static bool is_successor(const struct nidsd_ruleset *successor, const struct nidsd_worker *worker)
{
    return successor->plan && successor->lineage == worker->ruleset->lineage &&
           successor->rules.generation > worker->generation &&
           successor->predecessor_generation == worker->generation;
}

static bool prepare(struct nidsd_switchover *switchover, struct nidsd_error *err)
{
    struct nidsd_worker *worker = switchover->worker;
    const struct nidsd_ruleset *successor = switchover->successor;
    switchover->detector = nidsd_worker_make_detector(worker, successor);
    if (!switchover->detector)
        return nidsd_error_memory(err);
    if (!nidsd_worker_make_scripts(worker, successor, &switchover->scripts, err))
        return false;
    if (worker->parser.file_types || !nidsd_worker_needs_file_types(worker, successor->plan))
        return true;
    switchover->file_types = nidsd_file_types_new(successor->settings, err);
    return switchover->file_types != NULL;
}

struct nidsd_switchover *nidsd_switchover_new(struct nidsd_worker *worker,
                                              const struct nidsd_ruleset *successor,
                                              struct nidsd_error *err)
{
    if (!is_successor(successor, worker)) {
        nidsd_error_set(err, NIDSD_ERR_INVALID,
                        "the rule set is no compiled successor of the worker's");
        return NULL;
    }
    struct nidsd_switchover *switchover = malloc(sizeof(*switchover));
    if (!switchover) {
        nidsd_error_memory(err);
        return NULL;
    }
    *switchover = (struct nidsd_switchover){ worker, successor };
    if (prepare(switchover, err))
        return switchover;
    nidsd_switchover_free(switchover);
    return NULL;
}

void nidsd_switchover_commit(struct nidsd_switchover *switchover)
{
    struct nidsd_worker *worker = switchover->worker;
    if (!worker)
        return;
    struct nidsd_detector *former = worker->detector;
    /* They are in the worker's pool, which the thread that frees the detector must not touch. */
    nidsd_variables_release(former->match.flow_pool, &former->match.packet_variables);
    worker->detector = switchover->detector;
    if (switchover->file_types)
        worker->parser.file_types = switchover->file_types;
    nidsd_worker_bind(worker, switchover->successor);
    struct nidsd_script_runtime *former_scripts = worker->scripts;
    nidsd_worker_use_scripts(worker, switchover->scripts);
    struct nidsd_error unused; /* it has nothing left to load */
    nidsd_worker_prepare_files(worker, &unused);
    *switchover = (struct nidsd_switchover){ .detector = former, .scripts = former_scripts };
}

void nidsd_switchover_free(struct nidsd_switchover *switchover)
{
    if (!switchover)
        return;
    nidsd_detector_free(switchover->detector);
    nidsd_script_runtime_free(switchover->scripts);
    nidsd_file_types_free(switchover->file_types);
    free(switchover);
}

/* Forgets the frames that no rule wants now, as no parser would close them. */
static void renew_frames(struct nidsd_parser *parser, const struct nidsd_flow *flow,
                         enum nidsd_direction direction)
{
    unsigned whole_stream = parser->protocol->frame_count;
    bool has_whole_stream = false;
    size_t count;
    size_t kept = 0;
    parser->frames = &flow->app->frames[direction];
    struct nidsd_app_frame *frames = nidsd_frames_of(parser->frames, &count);
    for (size_t i = 0; i < count; i++) {
        has_whole_stream |= frames[i].type == whole_stream;
        if (parser->wanted.frames >> frames[i].type & 1)
            frames[kept++] = frames[i];
    }
    parser->frames->length = kept * sizeof(*frames);
    if (flow->tcp && !has_whole_stream && !flow->tcp->streams[direction].closed &&
        !(flow->flags & (NIDSD_FLOW_APP_DONE | NIDSD_FLOW_PASSED)))
        nidsd_frame_mark(parser, whole_stream, flow->app->began[direction], NIDSD_FRAME_OPEN, NULL);
}

/* QUIC's parser leaves a flow when nothing wants it, and can start again at any datagram. */
static void resume_quic(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    const struct nidsd_ruleset *ruleset = worker->ruleset;
    if (flow->app || flow->tx_count || !ruleset->plan->wanted[NIDSD_APP_QUIC].rules ||
        (flow->flags & (NIDSD_FLOW_UNPARSED | NIDSD_FLOW_PASSED | NIDSD_FLOW_DECIDED)) ||
        ruleset->apps.modes[NIDSD_APP_QUIC][1] != NIDSD_APP_PARSED)
        return;
    flow->app = nidsd_app_new(&worker->app_pool, nidsd_protocols[NIDSD_APP_QUIC]);
    if (flow->app)
        flow->flags &= ~NIDSD_FLOW_APP_DONE;
}

static void renew_app(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    if (flow->app_id == NIDSD_APP_QUIC)
        resume_quic(worker, flow);
    if (!flow->app)
        return;
    flow->app->is_reported = false;
    nidsd_worker_note_wanted(worker, flow);
    for (size_t side = 0; side < 2; side++)
        renew_frames(nidsd_worker_parser(worker, flow), flow, side);
}

static bool is_open_to_review(const struct nidsd_flow *flow)
{
    return (flow->tcp || flow->tuple.protocol == IPPROTO_UDP) &&
           flow->state != NIDSD_FLOW_BYPASSED &&
           !(flow->flags & (NIDSD_FLOW_PASSED | NIDSD_FLOW_DROPPED | NIDSD_FLOW_TO_BYPASS));
}

/* The bytes that have yet to be inspected are left for all the rules, in their own time. */
static void review(struct nidsd_worker *worker, struct nidsd_flow *flow,
                   enum nidsd_direction direction, uint32_t since)
{
    if (!flow->tcp) {
        nidsd_worker_review_direction(worker, flow, direction, since);
        return;
    }
    struct nidsd_stream *stream = &flow->tcp->streams[direction];
    uint64_t acked = stream->acked;
    stream->acked = stream->inspected;
    nidsd_worker_review_direction(worker, flow, direction, since);
    stream->acked = acked;
}

void nidsd_worker_convert_flow(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    uint32_t since = flow->generation;
    flow->generation = worker->generation;
    nidsd_detect_convert(worker->detector, flow, since);
    renew_app(worker, flow);
    if (worker->ruleset->rules.last_change <= since)
        return;
    for (size_t side = 0; side < 2 && is_open_to_review(flow); side++)
        review(worker, flow, side, since);
}
