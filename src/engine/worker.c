/* The worker's public face: its life, and bursts of frames. */
#include "engine/worker.h"

#include <stdlib.h>

#include "base/error.h"
#include "engine/prefetch.h"
#include "engine/recorder/recorder.h"
#include "engine/scripting.h"
#include "engine/timing.h"
#include "proto/file_type.h"
#include "rows/makers/conn/connection_failure.h"
#include "script/runtime.h"

enum {
    TOGETHER = 8 /* frames whose flows are asked for at once */
};

/* How many frames after its decoding each step is taken, so that its memory has time to come. */
enum {
    KEY_LAG = 1,
    FLOW_LAG = KEY_LAG + TOGETHER,
    STATE_LAG = FLOW_LAG + TOGETHER + 2,
    BUFFER_LAG = STATE_LAG + 3,
    INSPECTION_LAG = BUFFER_LAG + 2,
    UNDER_WAY = 32,
    HEADER_LEAD = 4,
};

_Static_assert(INSPECTION_LAG < UNDER_WAY, "a frame keeps its place until it is inspected");

struct arrival {
    struct nidsd_packet packet;
    struct nidsd_flow_key key;
};

struct nidsd_detector *nidsd_worker_make_detector(struct nidsd_worker *worker,
                                                  const struct nidsd_ruleset *ruleset)
{
    return nidsd_detector_new(&(struct nidsd_detector_config){
        .plan = ruleset->plan,
        .thresholds = ruleset->thresholds,
        .host_bits = ruleset->host_bits,
        .rule_clock = ruleset->rule_clock,
        .scratch = &worker->scratch,
        .flow_pool = &worker->flows.pool,
        .tracker = &worker->tracker,
        .clock = &worker->clock,
        .counters = worker->counters,
    });
}

void nidsd_worker_bind(struct nidsd_worker *worker, const struct nidsd_ruleset *ruleset)
{
    const struct nidsd_settings *settings = ruleset->settings;
    worker->ruleset = ruleset;
    worker->generation = ruleset->rules.generation;
    worker->tracker.policies = &ruleset->policies;
    worker->tracker.depths = ruleset->apps.depths;
    nidsd_worker_note_followed_apps(worker);
    worker->tracker.guards = worker->enforces && ruleset->rules.blocks_content &&
                             nidsd_setting(settings, NIDSD_SETTING_DROP_INVALID) != NIDSD_NO;
    worker->survey.home = &ruleset->home;
    worker->rows.home = &ruleset->home.ranges;
    worker->rows.settings = settings;
    worker->rows.shared = &ruleset->rows;
    worker->rows.checks_datagrams =
        nidsd_setting(settings, NIDSD_SETTING_CHECKSUM_CHECKS) == NIDSD_YES;
    worker->rows.known_certificates = ruleset->lineage->certificates;
    worker->parser.settings = settings;
    worker->flows.settings = settings;
    nidsd_defrag_renew(worker->defrag, &ruleset->policies, worker->tracker.guards);
}

static void count_memory_failures(struct nidsd_worker *worker)
{
    uint64_t *failures = &worker->counters[NIDSD_COUNTER_NO_MEMORY];
    worker->scratch.failures = worker->app_pool.failures = worker->rows.pool.failures = failures;
    worker->flows.pool.failures = failures;
    worker->tracker.sessions.failures = worker->tracker.data.failures = failures;
}

static bool set_up_stages(struct nidsd_worker *worker, unsigned workers)
{
    const struct nidsd_ruleset *ruleset = worker->ruleset;
    const struct nidsd_settings *settings = ruleset->settings;
    nidsd_packet_clock_init(&worker->clock);
    worker->believed_second = UINT64_MAX;
    nidsd_tcp_tracker_init(&worker->tracker, settings, workers);
    worker->tracker.counters = worker->counters;
    worker->app_pool.limit = nidsd_setting(settings, NIDSD_SETTING_APP_MEMCAP) / workers;
    worker->bypass_past_depth = nidsd_setting(settings, NIDSD_SETTING_STREAM_BYPASS);
    worker->logs_alert_packets = nidsd_setting(settings, NIDSD_SETTING_LOG_ALERT_PACKETS);
    worker->enforces = nidsd_setting(settings, NIDSD_SETTING_INLINE);
    worker->keeps_more = worker->enforces;
    worker->peers = workers;
    nidsd_copies_init(&worker->copies, settings, ruleset->hash_seed, &worker->flows.pool);
    worker->survey.counters = worker->counters;
    worker->rows.counters = worker->counters;
    worker->rows.hash_seed = ruleset->hash_seed;
    worker->rows.workers = workers;
    worker->rows.clock = &worker->clock;
    worker->rows.scratch = &worker->scratch;
    worker->rows.annexes.size = sizeof(struct nidsd_annex);
    worker->rows.pool.huge_pages = nidsd_setting(settings, NIDSD_SETTING_HUGE_PAGES);
    worker->rows.pool.limit = nidsd_setting(settings, NIDSD_SETTING_ROWS_MEMCAP) / workers;
    worker->parser = (struct nidsd_parser){
        .pool = &worker->app_pool,
        .scratch = &worker->scratch,
        .counters = worker->counters,
        .expectations = ruleset->expectations,
        .inline_mode = worker->tracker.inline_mode,
    };
    worker->defrag = nidsd_defrag_new(&(struct nidsd_defrag_config){
        .memcap = nidsd_setting(settings, NIDSD_SETTING_DEFRAG_MEMCAP) / workers,
        .timeout_ns = nidsd_setting(settings, NIDSD_SETTING_DEFRAG_TIMEOUT) * NIDSD_NS_PER_SECOND,
        .hash_seed = ruleset->hash_seed,
        .track_vlan = nidsd_setting(settings, NIDSD_SETTING_TRACK_VLAN) != NIDSD_NO,
        .join_tunnel_levels = !nidsd_setting(settings, NIDSD_SETTING_TRACK_TUNNEL_LEVEL),
        .checks_headers = worker->tracker.checksums != NIDSD_NO,
        .enforces = worker->enforces,
        .never_evicts =
            worker->enforces &&
            nidsd_policy_blocks(ruleset->exceptions.policies[NIDSD_EXCEPTION_DEFRAG_MEMCAP]),
        .clock = &worker->clock,
        .counters = worker->counters,
    });
    worker->detector = nidsd_worker_make_detector(worker, ruleset);
    size_t flow_memcap = nidsd_setting(settings, NIDSD_SETTING_FLOW_MEMCAP) / workers;
    bool ok = nidsd_flow_table_init(&worker->flows, settings, flow_memcap, ruleset->hash_seed);
    worker->flows.clock = &worker->clock;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if (nidsd_protocols[app]->local_new) {
            worker->locals[app] = nidsd_protocols[app]->local_new();
            ok = ok && worker->locals[app];
        }
    }
    if (!ok || !worker->defrag || !worker->detector)
        return false;
    count_memory_failures(worker);
    nidsd_worker_bind(worker, ruleset);
    return true;
}

static bool start_scripts(struct nidsd_worker *worker, struct nidsd_error *err)
{
    struct nidsd_script_runtime *scripts = NULL;
    if (!nidsd_worker_make_scripts(worker, worker->ruleset, &scripts, err))
        return false;
    nidsd_worker_use_scripts(worker, scripts);
    return true;
}

struct nidsd_worker *nidsd_worker_new(const struct nidsd_ruleset *ruleset, unsigned workers,
                                      nidsd_event_callback *callback, void *user,
                                      struct nidsd_error *err)
{
    if (!ruleset->plan) {
        nidsd_error_set(err, NIDSD_ERR_INVALID, "the rule set has not been compiled");
        return NULL;
    }
    struct nidsd_worker *worker = calloc(1, sizeof(*worker));
    if (worker) {
        worker->ruleset = ruleset;
        worker->callback = callback;
        worker->user = user;
        nidsd_worker_join_clock(worker);
    }
    if (!worker || !set_up_stages(worker, workers ? workers : 1))
        nidsd_error_memory(err);
    else if (nidsd_worker_prepare_files(worker, err) && start_scripts(worker, err))
        return worker;
    nidsd_worker_free(worker);
    return NULL;
}

bool nidsd_worker_subscribe(struct nidsd_worker *worker, enum nidsd_event_type type,
                            const char *protocol)
{
    int only = protocol ? nidsd_protocol_find(nidsd_slice_text(protocol)) : 0;
    if (only < 0 || type > NIDSD_EVENT_FILE)
        return false;
    worker->logs_flows |= type == NIDSD_EVENT_FLOW;
    worker->logs_anomalies |= type == NIDSD_EVENT_ANOMALY;
    worker->hears_anomalies |= worker->logs_anomalies;
    worker->logs_drops |= type == NIDSD_EVENT_DROP;
    worker->logs_packets |= type == NIDSD_EVENT_PACKET;
    worker->logs_files |= type == NIDSD_EVENT_FILE;
    if (type == NIDSD_EVENT_FILE) {
        struct nidsd_error err;
        return nidsd_worker_wish_for_files(worker, &(struct nidsd_file_wishes){ NIDSD_FILE_FACTS },
                                           &err);
    }
    for (int app = 0; type == NIDSD_EVENT_TRANSACTION && app < NIDSD_APP_COUNT; app++)
        worker->logs_app[app] |= !protocol || app == only;
    return true;
}

const struct nidsd_survey *nidsd_worker_survey(const struct nidsd_worker *worker)
{
    return &worker->survey;
}

static void tick_rows(struct nidsd_worker *worker, bool last)
{
    if (!worker->rows.follows_flows && !worker->rows.pool.used)
        return;
    worker->rows.time_ns = worker->clock.now_ns;
    nidsd_rows_tick(&worker->rows, last);
    nidsd_arena_reset(&worker->scratch);
}

/* Between packets, and one of many. */
static void end_resting_flow(struct nidsd_worker *worker, struct nidsd_flow *flow,
                             enum nidsd_flow_end reason)
{
    nidsd_prefetch_later_flows(flow);
    nidsd_worker_end_flow(worker, flow, reason);
    nidsd_arena_reset(&worker->scratch);
}

static void end_all_flows(struct nidsd_worker *worker, enum nidsd_flow_end reason)
{
    struct nidsd_flow_walk walk = { &worker->flows };
    for (struct nidsd_flow *flow; (flow = nidsd_flow_walk_next(&walk));)
        end_resting_flow(worker, flow, reason);
}

static void enter_second(struct nidsd_worker *worker)
{
    uint64_t time_ns = worker->clock.steady_ns;
    nidsd_worker_run_timers(worker);
    if (nidsd_is_far_ahead(worker->expired_second * NIDSD_NS_PER_SECOND, worker->clock.now_ns))
        nidsd_expectations_rewind(worker->ruleset->expectations, worker->clock.now_ns);
    bool scale_starts_again =
        (time_ns + 2 * NIDSD_JUMP_NS) / NIDSD_NS_PER_SECOND < worker->flows.second;
    if (scale_starts_again) {
        nidsd_defrag_expire(worker->defrag, UINT64_MAX);
        end_all_flows(worker, NIDSD_FLOW_END_TIMEOUT);
    }
    nidsd_defrag_expire(worker->defrag, time_ns);
    struct nidsd_flow *flow;
    while ((flow = nidsd_flow_next_expired(&worker->flows, time_ns)))
        end_resting_flow(worker, flow, NIDSD_FLOW_END_TIMEOUT);
    tick_rows(worker, false);
    nidsd_pool_wane(&worker->tracker.data);
    nidsd_pool_wane(&worker->app_pool);
}

static void keep_up_with_clock(struct nidsd_worker *worker)
{
    worker->believed_second = UINT64_MAX;
    if (worker->clock.stamp != NIDSD_STAMP_BELIEVED)
        return;
    uint64_t second = worker->clock.now_ns / NIDSD_NS_PER_SECOND;
    worker->believed_second = second < NIDSD_LAST_NS / NIDSD_NS_PER_SECOND ? second : UINT64_MAX;
    if (second != worker->expired_second)
        enter_second(worker);
    worker->expired_second = second;
}

/* What is put off for scripts is delivered while it is still its time. */
static void leave_moment(struct nidsd_worker *worker, uint64_t time_ns)
{
    if (worker->scripts && time_ns / NIDSD_NS_PER_SECOND != worker->expired_second)
        nidsd_script_catch_up(worker->scripts);
}

void nidsd_worker_tick(struct nidsd_worker *worker, uint64_t time_ns)
{
    leave_moment(worker, time_ns);
    nidsd_packet_clock_set(&worker->clock, time_ns);
    keep_up_with_clock(worker);
}

void nidsd_worker_expect_no_pauses(struct nidsd_worker *worker)
{
    worker->clock.never_pauses = true;
}

void nidsd_worker_adopt_clock(struct nidsd_worker *worker, const struct nidsd_packet_clock *clock)
{
    leave_moment(worker, clock->now_ns);
    worker->clock = *clock;
    worker->clock.is_led = true;
    nidsd_worker_run_timers(worker);
}

static __attribute__((noinline)) void read_stamp(struct nidsd_worker *worker,
                                                 const struct nidsd_frame *frames, size_t count)
{
    leave_moment(worker, frames->time_ns);
    nidsd_packet_clock_read(&worker->clock, frames, count);
    keep_up_with_clock(worker);
}

static void take_levels(struct nidsd_worker *worker, struct nidsd_packet *packet,
                        const struct nidsd_flow_key *key);

static void take_carried(struct nidsd_worker *worker, struct nidsd_packet *carrier,
                         struct nidsd_packet *carried)
{
    struct nidsd_flow_key key;
    nidsd_flow_key_of(&worker->flows, carried, &key);
    take_levels(worker, carried, &key);
    nidsd_packet_skip(carrier, carried->skipped);
    if (carried->dropped)
        nidsd_packet_drop(carrier, carrier->flags & NIDSD_PACKET_FRAGMENT ? carried->dropped
                                                                          : NIDSD_DROP_TUNNEL);
}

/* What a packet carries is inspected before it. The decoder's limit on layers bounds the depth. */
static void take_levels(struct nidsd_worker *worker, struct nidsd_packet *packet,
                        const struct nidsd_flow_key *key)
{
    const struct nidsd_decoder *decoder = &worker->ruleset->decoder;
    struct nidsd_packet carried;
    struct nidsd_slice datagram;
    bool is_held = false; /* the defragmenter counts on its reaching the receiver */
    if (packet->flags & NIDSD_PACKET_FRAGMENT) {
        bool completes = nidsd_defrag_add(worker->defrag, packet, &datagram);
        is_held = !packet->dropped && packet->skipped != NIDSD_SKIP_DEFRAG_MEMCAP;
        if (completes) {
            nidsd_decode_datagram(decoder, packet, datagram, &carried, worker->counters);
            take_carried(worker, packet, &carried);
            nidsd_defrag_give_back(worker->defrag, datagram);
        }
    } else if (packet->tunnel != NIDSD_TUNNEL_NONE &&
               nidsd_decode_tunnel(decoder, packet, &carried, worker->counters)) {
        take_carried(worker, packet, &carried);
        /* A payload that only looks like a tunnel must not hide from the rules. */
        if ((carried.flags & NIDSD_PACKET_TRANSPORT) || (carried.flags & NIDSD_PACKET_FRAGMENT))
            packet->flags |= NIDSD_PACKET_CARRIER;
    }
    for (size_t i = 0; i < packet->event_count; i++)
        worker->decode_events[packet->events[i]]++;
    nidsd_worker_take_packet(worker, packet, key);
    if (is_held && packet->dropped)
        nidsd_defrag_block(worker->defrag, packet);
}

static void give_verdict(struct nidsd_worker *worker, const struct nidsd_packet *packet,
                         struct nidsd_frame *frame)
{
    frame->verdict = NIDSD_VERDICT_PASS;
    frame->requests = packet->requests;
    if (!worker->enforces)
        return;
    if (!packet->dropped) {
        worker->counters[NIDSD_COUNTER_ACCEPTED]++;
        return;
    }
    frame->verdict = NIDSD_VERDICT_DROP;
    worker->counters[packet->requests ? NIDSD_COUNTER_REJECTED : NIDSD_COUNTER_BLOCKED]++;
    worker->dropped[packet->dropped]++;
}

static void take_frame(struct nidsd_worker *worker, struct nidsd_frame *frame,
                       const struct nidsd_frame *end, struct arrival *arrival)
{
    if (frame->time_ns / NIDSD_NS_PER_SECOND == worker->believed_second)
        nidsd_packet_clock_follow(&worker->clock, frame->time_ns);
    else
        read_stamp(worker, frame, (size_t)(end - frame));
    uint64_t failures = worker->counters[NIDSD_COUNTER_NO_MEMORY];
    take_levels(worker, &arrival->packet, &arrival->key);
    if (worker->counters[NIDSD_COUNTER_NO_MEMORY] != failures)
        nidsd_packet_skip(&arrival->packet, NIDSD_SKIP_NO_MEMORY);
    if (worker->scratch.blocks)
        nidsd_arena_reset(&worker->scratch);
    give_verdict(worker, &arrival->packet, frame);
    worker->counters[NIDSD_COUNTER_BYTES] += frame->captured;
    worker->skipped[arrival->packet.skipped]++;
}

/* NULL if that step has no frame of the burst at this time. */
static struct arrival *lagging(struct arrival *arrivals, size_t now, size_t lag, size_t count)
{
    return now - lag < count ? &arrivals[(now - lag) % UNDER_WAY] : NULL;
}

/* For several frames at once: a prefetch waits for the page tables, and these waits overlap. */
NIDSD_PREFETCHER void prefetch_flows(const struct nidsd_flow_table *flows, struct arrival *arrivals,
                                     size_t now, size_t count)
{
    for (size_t lag = KEY_LAG; lag < FLOW_LAG; lag++) {
        const struct arrival *at = lagging(arrivals, now, lag, count);
        if (at)
            nidsd_flow_prefetch_slots(flows, &at->key);
    }
    for (size_t lag = FLOW_LAG; lag < FLOW_LAG + TOGETHER; lag++) {
        struct arrival *at = lagging(arrivals, now, lag, count);
        if (!at)
            continue;
        nidsd_flow_guess(flows, &at->key);
        nidsd_prefetch_flow(nidsd_flow_guessed(flows, &at->key));
    }
}

/* A pipeline: while one frame is inspected, the memory for those behind it is on its way. */
void nidsd_worker_inspect(struct nidsd_worker *worker, struct nidsd_frame *frames, size_t count)
{
    const struct nidsd_flow_table *flows = &worker->flows;
    struct arrival arrivals[UNDER_WAY];
    worker->tags_live = count && worker->logs_packets &&
                        nidsd_tags_are_live(worker->ruleset->tags,
                                            nidsd_min(frames[0].time_ns, worker->clock.now_ns));
    worker->logs_after_packets = worker->tags_live || worker->recorder || worker->sniffs;
    worker->logged_frame = worker->logged_datagram = NULL;
    for (size_t now = 0; now < count + INSPECTION_LAG; now++) {
        if (now + HEADER_LEAD < count)
            nidsd_prefetch_header(&frames[now + HEADER_LEAD]);
        struct arrival *at = lagging(arrivals, now, 0, count);
        if (at)
            nidsd_decode_frame(&worker->ruleset->decoder, &frames[now], &at->packet,
                               worker->counters);
        if ((at = lagging(arrivals, now, KEY_LAG, count)))
            nidsd_flow_key_of(flows, &at->packet, &at->key);
        if (now % TOGETHER == 0)
            prefetch_flows(flows, arrivals, now, count);
        if ((at = lagging(arrivals, now, STATE_LAG, count))) {
            nidsd_prefetch_state(nidsd_flow_guessed(flows, &at->key));
            nidsd_prefetch_payload(&at->packet);
        }
        if ((at = lagging(arrivals, now, BUFFER_LAG, count)))
            nidsd_prefetch_buffers(nidsd_flow_guessed(flows, &at->key), &at->packet);
        if ((at = lagging(arrivals, now, INSPECTION_LAG, count)))
            take_frame(worker, &frames[now - INSPECTION_LAG], frames + count, at);
    }
    if (worker->scripts)
        nidsd_script_catch_up(worker->scripts);
    worker->counters[NIDSD_COUNTER_PACKETS] += count;
    worker->counters[NIDSD_COUNTER_INSPECTED] = worker->skipped[NIDSD_SKIP_NONE];
}

void nidsd_worker_flush(struct nidsd_worker *worker)
{
    if (worker->defrag)
        nidsd_defrag_expire(worker->defrag, UINT64_MAX);
    nidsd_failure_flush(&worker->rows);
    end_all_flows(worker, NIDSD_FLOW_END_SHUTDOWN);
    tick_rows(worker, true);
    nidsd_worker_finish_scripts(worker);
}

void nidsd_worker_free(struct nidsd_worker *worker)
{
    if (!worker)
        return;
    worker->callback = NULL;
    nidsd_worker_drop_scripts(worker);
    for (size_t reader = 0; reader < NIDSD_ROW_READER_COUNT; reader++)
        nidsd_rows_wish(&worker->rows, reader, &(struct nidsd_row_wishes){ 0 });
    nidsd_worker_flush(worker);
    nidsd_rows_release(&worker->rows);
    nidsd_recorder_free(worker->recorder);
    nidsd_detector_free(worker->detector);
    if (worker->defrag)
        nidsd_defrag_free(worker->defrag);
    nidsd_flow_table_release(&worker->flows);
    nidsd_tcp_tracker_release(&worker->tracker);
    nidsd_arena_release(&worker->scratch);
    nidsd_file_types_free(worker->parser.file_types);
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if (worker->locals[app])
            nidsd_protocols[app]->local_free(worker->locals[app]);
    }
    nidsd_pool_drain(&worker->app_pool);
    free(worker);
}
