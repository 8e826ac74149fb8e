#include "engine/recorder/recorder.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "engine/recorder/backlog.h"
#include "engine/worker.h"

/* A key in the backlog is a flow's address, a datagram's digest, or one of these. */
enum {
    NO_KEY,
    COMPLETED, /* the earlier fragments of the datagrams that the frame in hand completes */
};

enum {
    CHOSEN_DATAGRAMS = 256
};

static const uint64_t datagram_bit = 1ULL << 63;

/* What the levels of the frame in hand have shown so far. */
struct findings {
    uint64_t owner; /* the innermost flow or unfinished datagram */
    bool chosen;
    bool excluded;
    bool after_datagram; /* the latest level was made from fragments */
    bool completes;
};

struct nidsd_recorder {
    const struct nidsd_worker *worker;
    struct nidsd_recording_wishes wishes;
    struct nidsd_backlog *backlog; /* NULL if all frames are recorded */
    uint64_t seed;
    uint64_t fragment_life_ns;
    struct findings frame;
    uint64_t chosen_datagrams[CHOSEN_DATAGRAMS]; /* unfinished ones, with a fragment that was */
};

bool nidsd_worker_wish_for_recording(struct nidsd_worker *worker,
                                     const struct nidsd_recording_wishes *wishes,
                                     struct nidsd_error *err)
{
    if (worker->recorder)
        return true;
    struct nidsd_recorder *recorder = malloc(sizeof(*recorder));
    if (!recorder)
        return nidsd_error_memory(err);
    *recorder = (struct nidsd_recorder){
        .worker = worker,
        .wishes = *wishes,
        .seed = worker->ruleset->hash_seed,
        .fragment_life_ns = nidsd_setting(worker->ruleset->settings, NIDSD_SETTING_DEFRAG_TIMEOUT) *
                            NIDSD_NS_PER_SECOND,
    };
    if (wishes->which != NIDSD_RECORD_ALL) {
        recorder->backlog =
            nidsd_backlog_new(wishes->memcap / worker->peers, wishes->flow_memcap, recorder->seed);
        if (!recorder->backlog) {
            free(recorder);
            return nidsd_error_memory(err);
        }
    }
    worker->logs_packets |= wishes->which == NIDSD_RECORD_TAGGED; /* or no tag would start */
    worker->recorder = recorder;
    return true;
}

void nidsd_recorder_free(struct nidsd_recorder *recorder)
{
    if (recorder)
        nidsd_backlog_free(recorder->backlog);
    free(recorder);
}

static void record(void *user, const struct nidsd_frame *frame)
{
    const struct nidsd_recorder *recorder = user;
    const struct nidsd_worker *worker = recorder->worker;
    struct nidsd_event event = {
        .type = NIDSD_EVENT_PACKET,
        .time_ns = frame->time_ns,
        .ruleset = worker->ruleset,
        .logged.frame = frame,
        .logged.audience = NIDSD_FOR_RECORDING,
        .logged.worker = recorder->wishes.worker % worker->peers,
        .logged.workers = worker->peers,
    };
    nidsd_emit(worker, &event);
}

static bool has_alerted(const struct nidsd_recorder *recorder, const struct nidsd_flow *flow)
{
    return recorder->wishes.which == NIDSD_RECORD_ALERTS && flow &&
           (flow->flags & NIDSD_FLOW_ALERTED);
}

void nidsd_recorder_tag_flow(struct nidsd_recorder *recorder, const struct nidsd_flow *flow)
{
    if (recorder->wishes.which == NIDSD_RECORD_TAGGED)
        nidsd_backlog_drain(recorder->backlog, (uintptr_t)flow, record, recorder);
}

/* What it still held may have raised an alert just now. */
void nidsd_recorder_end_flow(struct nidsd_recorder *recorder, const struct nidsd_flow *flow)
{
    if (recorder->frame.owner == (uintptr_t)flow) /* evicted for the tunnel that carries it */
        recorder->frame.owner = NO_KEY;
    if (recorder->backlog)
        nidsd_backlog_drain(recorder->backlog, (uintptr_t)flow,
                            has_alerted(recorder, flow) ? record : NULL, recorder);
}

static uint64_t datagram_key(const struct nidsd_recorder *recorder,
                             const struct nidsd_packet *fragment)
{
    const struct nidsd_tuple *tuple = &fragment->tuple;
    uint64_t protocol = tuple->ip_version == 4 ? tuple->protocol : 0;
    uint64_t hash = nidsd_hash_bytes(recorder->seed,
                                     nidsd_slice_of(tuple->addresses, sizeof(tuple->addresses)));
    return nidsd_hash_word(hash, protocol << 32 | fragment->ip_id) | datagram_bit;
}

static void take_fragment(struct nidsd_recorder *recorder, const struct nidsd_packet *fragment)
{
    struct findings *frame = &recorder->frame;
    uint64_t key = datagram_key(recorder, fragment);
    uint64_t *remembered = &recorder->chosen_datagrams[key % CHOSEN_DATAGRAMS];
    frame->chosen |= *remembered == key;
    /* Its number may have been used before, by a datagram that was given up. */
    if (fragment->time_ns > recorder->fragment_life_ns)
        nidsd_backlog_expire(recorder->backlog, key,
                             fragment->time_ns - recorder->fragment_life_ns);
    if (frame->after_datagram) {
        nidsd_backlog_move(recorder->backlog, key, COMPLETED);
        frame->completes = true;
        if (*remembered == key)
            *remembered = NO_KEY;
        return;
    }
    frame->owner = key;
    if (frame->chosen)
        *remembered = key;
}

static bool is_excluded(const struct nidsd_recorder *recorder, const struct nidsd_packet *packet,
                        const struct nidsd_flow *flow)
{
    if (!flow)
        return false;
    if (recorder->wishes.stops_at_pass && (flow->flags & NIDSD_FLOW_PASSED))
        return true;
    return recorder->wishes.stops_at_depth && flow->tcp && nidsd_packet_is(packet, IPPROTO_TCP) &&
           ((flow->tcp->sides[0].flags | flow->tcp->sides[1].flags) & NIDSD_SIDE_PAST_DEPTH);
}

static void weigh_level(struct nidsd_recorder *recorder, const struct nidsd_packet *packet,
                        const struct nidsd_flow *flow)
{
    struct findings *frame = &recorder->frame;
    unsigned mark =
        recorder->wishes.which == NIDSD_RECORD_ALERTS ? NIDSD_PACKET_ALERTED : NIDSD_PACKET_TAGGED;
    frame->chosen |= (packet->flags & mark) || has_alerted(recorder, flow);
    if (packet->flags & NIDSD_PACKET_FRAGMENT)
        take_fragment(recorder, packet);
    else if (flow && frame->owner == NO_KEY)
        frame->owner = (uintptr_t)flow;
    frame->after_datagram = packet->flags & NIDSD_PACKET_REASSEMBLED;
}

/* What has waited is written first, so that each flow's frames keep their order. */
static void settle_frame(struct nidsd_recorder *recorder, const struct nidsd_frame *frame)
{
    const struct findings *found = &recorder->frame;
    struct nidsd_backlog *backlog = recorder->backlog;
    uint64_t key = found->owner == NO_KEY ? COMPLETED : found->owner;
    if (found->completes && found->excluded)
        nidsd_backlog_drain(backlog, COMPLETED, NULL, NULL);
    else if (found->completes)
        nidsd_backlog_move(backlog, COMPLETED, key);
    if (found->chosen || key == COMPLETED)
        nidsd_backlog_drain(backlog, key, found->chosen ? record : NULL, recorder);
    else if (!found->excluded)
        nidsd_backlog_add(backlog, key, frame);
}

void nidsd_recorder_take(struct nidsd_recorder *recorder, const struct nidsd_packet *packet,
                         const struct nidsd_flow *flow)
{
    struct findings *found = &recorder->frame;
    found->excluded |= is_excluded(recorder, packet, flow);
    if (recorder->backlog)
        weigh_level(recorder, packet, flow);
    if (!nidsd_packet_is_frame(packet))
        return;
    if (recorder->backlog)
        settle_frame(recorder, packet->frame);
    if ((found->chosen || !recorder->backlog) && !found->excluded)
        record(recorder, packet->frame);
    *found = (struct findings){ 0 };
}
