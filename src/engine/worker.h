/* The worker, and the stages that it runs. Everything here belongs to one thread. */
#pragma once

#include "decode/events.h"
#include "detect/detect.h"
#include "engine/event.h"
#include "engine/ruleset.h"
#include "flow/copies.h"
#include "flow/defrag/defrag.h"
#include "flow/table.h"
#include "rows/rows.h"
#include "script/clock.h"

enum nidsd_app_counter {
    NIDSD_APP_FLOWS,
    NIDSD_APP_TRANSACTIONS,
    NIDSD_APP_GAP_ERRORS,
    NIDSD_APP_PARSER_ERRORS,
    NIDSD_APP_MEMORY_ERRORS,
    NIDSD_APP_COUNTER_COUNT,
};

struct nidsd_worker {
    const struct nidsd_ruleset *ruleset;
    nidsd_event_callback *callback;
    void *user;
    bool logs_flows;
    bool logs_anomalies;
    bool hears_anomalies; /* for that, or for weird rows */
    bool logs_drops;
    bool logs_packets;
    bool logs_files;
    bool logs_alert_packets;
    bool logs_app[NIDSD_APP_COUNT];
    bool bypass_past_depth;
    bool enforces;
    bool sniffs;
    bool shows_uids;
    bool scripts_hear_counts;
    bool scripts_hear_alerts;
    uint32_t followed_apps;          /* a bit for each protocol whose rows go on past the depth */
    uint32_t scripted_apps;          /* a bit for each protocol whose transactions they hear */
    bool keeps_parsed;               /* see nidsd_worker_wish_for_segments() */
    bool keeps_more;                 /* than the readers of a stream want: for that, or inline */
    struct nidsd_recorder *recorder; /* or NULL */
    unsigned peers;                  /* the workers that share the memory caps */
    uint32_t generation;             /* the rule set's */

    /* Of the burst in hand. */
    bool tags_live;
    bool logs_after_packets;                   /* for those tags, the recorder or the sniffer */
    const struct nidsd_frame *logged_frame;    /* the latest in the packet log */
    const struct nidsd_frame *logged_datagram; /* the frame that completed the latest there */

    struct nidsd_packet_clock clock;
    uint64_t believed_second; /* of the last stamp, if it was believed */
    uint64_t expired_second;
    struct nidsd_arena scratch;
    struct nidsd_defrag *defrag;
    struct nidsd_tcp_tracker tracker;
    struct nidsd_pool app_pool;
    size_t app_charged;     /* how much of it has been put down to flows */
    uint64_t next_app_shed; /* the count of packets before which no parser is shed again */
    struct nidsd_parser parser;
    void *locals[NIDSD_APP_COUNT];
    struct nidsd_file_wishes file_wishes;
    uint16_t file_needs[NIDSD_APP_COUNT];          /* of rules, outputs and rows together */
    uint16_t unlogged_file_needs[NIDSD_APP_COUNT]; /* those that only rows have */
    struct nidsd_detector *detector;
    struct nidsd_rows rows;

    uint64_t counters[NIDSD_COUNTER_COUNT];
    uint64_t skipped[NIDSD_SKIP_COUNT];
    uint64_t dropped[NIDSD_DROP_COUNT];
    uint64_t decode_events[NIDSD_DECODE_EVENT_COUNT];
    uint64_t app_counters[NIDSD_APP_COUNTER_COUNT][NIDSD_APP_COUNT][2]; /* over TCP, over UDP */
    struct nidsd_flow_table flows;
    struct nidsd_copies copies;
    struct nidsd_survey survey;

    struct nidsd_script_runtime *scripts; /* NULL if the rule set has none */
    uint64_t scripted_fields[NIDSD_APP_COUNT];
    const struct nidsd_flow *blocked_by_script; /* until a packet of it is dropped for that */
    struct nidsd_clock_seat seat;
    uint64_t unreported[NIDSD_COUNTER_COUNT]; /* what the parsers of followers count */
};

static inline void nidsd_count_app(struct nidsd_worker *worker, const struct nidsd_flow *flow,
                                   enum nidsd_app_counter counter, uint64_t amount)
{
    worker->app_counters[counter][flow->app_id][flow->tuple.protocol == IPPROTO_UDP] += amount;
}

static inline void nidsd_worker_except(struct nidsd_worker *worker, enum nidsd_exception exception,
                                       struct nidsd_inspection *inspection)
{
    nidsd_exception_apply(&worker->ruleset->exceptions, exception, inspection, worker->counters);
}

/* The explainer must outlive the worker, which must not log anomalies. */
static inline void nidsd_worker_explain(struct nidsd_worker *worker,
                                        struct nidsd_explainer *explainer)
{
    worker->detector->explainer = explainer;
}

/* worker.c: the parts of a worker that depend on its rule set. */

/* Any thread may call it while the worker runs. NULL for want of memory. */
struct nidsd_detector *nidsd_worker_make_detector(struct nidsd_worker *worker,
                                                  const struct nidsd_ruleset *ruleset);
/* Replaces every pointer into the rule set but the detector's. */
void nidsd_worker_bind(struct nidsd_worker *worker, const struct nidsd_ruleset *ruleset);

/* switchover.c: going on with other rules. */

struct nidsd_switchover {
    struct nidsd_worker *worker; /* NULL once it is committed */
    const struct nidsd_ruleset *successor;
    struct nidsd_detector *detector;      /* the successor's; once committed, the former one */
    struct nidsd_script_runtime *scripts; /* the same */
    struct nidsd_file_types *file_types;  /* if the successor is the first to need them */
};

void nidsd_worker_convert_flow(struct nidsd_worker *worker, struct nidsd_flow *flow);

/* Call it before any rule or parser is run on a flow that may have been open during a reload. */
static inline void nidsd_worker_update_flow(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    if (__builtin_expect(flow->generation != worker->generation, false))
        nidsd_worker_convert_flow(worker, flow);
}

/* flows.c: a packet's way through its flow. */

void nidsd_worker_take_packet(struct nidsd_worker *worker, struct nidsd_packet *packet,
                              const struct nidsd_flow_key *key);
/* Runs the rules on what one direction has ready, with a pseudo-packet. */
void nidsd_worker_flush_direction(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                  enum nidsd_direction direction, bool ended);
/* The same for the rules that are newer than that generation, on what has been inspected. */
void nidsd_worker_review_direction(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                   enum nidsd_direction direction, uint32_t since);
/* Hands all that the streams hold to the parser and the rules, acknowledged or not. */
void nidsd_worker_drain(struct nidsd_worker *worker, struct nidsd_flow *flow, bool for_good);
/* Gives the open transactions their last inspection and their records. The streams go on. */
void nidsd_worker_stop_parsing(struct nidsd_worker *worker, struct nidsd_flow *flow);

/* starting.c */

/* NULL if the packet gets none. Sets *direction, unless "keeps_roles" says that it is right. */
struct nidsd_flow *nidsd_worker_start_flow(struct nidsd_worker *worker, struct nidsd_packet *packet,
                                           const struct nidsd_flow_key *key, bool keeps_roles,
                                           enum nidsd_direction *direction);

/* ending.c */

void nidsd_worker_end_flow(struct nidsd_worker *worker, struct nidsd_flow *flow,
                           enum nidsd_flow_end reason);
void nidsd_worker_end_parser(struct nidsd_worker *worker, struct nidsd_flow *flow);
void nidsd_worker_give_up_recognising(struct nidsd_worker *worker, struct nidsd_flow *flow);

/* A pool past three quarters of its cap is brought down to five eighths. */

static inline bool nidsd_pool_is_near_cap(const struct nidsd_pool *pool)
{
    return pool->limit && pool->used > pool->limit / 4 * 3;
}

static inline size_t nidsd_pool_goal(const struct nidsd_pool *pool)
{
    return pool->limit / 8 * 5;
}

/* If that has failed, the next walk through all flows waits for so many packets. */
static inline uint64_t nidsd_worker_respite(const struct nidsd_worker *worker)
{
    const size_t visits_per_packet = 16;
    return (NIDSD_WHEEL_SECONDS + worker->flows.count) / visits_per_packet;
}

/* squeeze.c: the memory of streams. */

/* After a segment: notes which bytes are still wanted, and ends streams that nothing will read. */
void nidsd_worker_retire_streams(struct nidsd_worker *worker, struct nidsd_flow *flow);
/* Loses nothing: frees only bytes that no reader wants. */
void nidsd_worker_shrink(struct nidsd_worker *worker, struct nidsd_flow *flow);
/* Near the reassembly cap, flows that hold more than their share of half of it are emptied. */
void nidsd_worker_squeeze(struct nidsd_worker *worker);

/* parser_memory.c: the memory of parsers. */

/* After work on a flow: puts what the parsers' pool has gained or lost down to it. */
static inline void nidsd_worker_charge_parser(struct nidsd_worker *worker, struct nidsd_flow *flow)
{
    if (worker->app_pool.used == worker->app_charged)
        return;
    if (flow->app)
        flow->app->held += (int64_t)(worker->app_pool.used - worker->app_charged);
    worker->app_charged = worker->app_pool.used;
}

/* Ends the parsers that hold most, and then those that have been idle longest. */
void nidsd_worker_shed_parsers(struct nidsd_worker *worker);

/* verdict.c: what becomes of a packet, beyond what its own rules say. */

/* For a packet that has no flow, before the rules run. */
void nidsd_worker_judge_flowless(struct nidsd_worker *worker, struct nidsd_inspection *inspection);
/* Returns whether its flow is blocked or bypassed, which leaves nothing to inspect. */
bool nidsd_worker_follow_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection);
/* Carries out what this packet's inspection has decided for its flow. */
void nidsd_worker_settle_flow(struct nidsd_worker *worker, struct nidsd_inspection *inspection);

/* recognition.c: finding a flow's protocol. The first two may turn the flow round. */

/* For a flow, or a direction, whose protocol is not known. */
void nidsd_worker_recognise_datagram(struct nidsd_worker *worker,
                                     struct nidsd_inspection *inspection);
/* By the bytes on offer. Returns that direction, which turning the flow changes. */
enum nidsd_direction nidsd_worker_recognise_stream(struct nidsd_worker *worker,
                                                   struct nidsd_inspection *inspection,
                                                   enum nidsd_direction direction);
/*
 * Takes an unrecognised connection for what another flow announced. The probes still have their say
 * on each direction, and its parser hands it over if one finds another protocol.
 */
bool nidsd_worker_adopt_if_expected(struct nidsd_worker *worker,
                                    struct nidsd_inspection *inspection,
                                    enum nidsd_direction direction);

/* apps.c: feeding the protocol parsers. Each may turn the flow round, and update the inspection. */

void nidsd_worker_parse_datagram(struct nidsd_worker *worker, struct nidsd_inspection *inspection);
/* Delivers what has become ready in one direction, which need not be the packet's. */
void nidsd_worker_parse_stream(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                               enum nidsd_direction direction);
void nidsd_worker_finish_stream(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                                enum nidsd_direction direction);
/* Makes it the flow's protocol, and starts its parser unless that is off. */
void nidsd_worker_adopt_app(struct nidsd_worker *worker, struct nidsd_inspection *inspection,
                            enum nidsd_app_id id);
/* The worker's parser, set up for the flow; NULL if nothing parses it. */
struct nidsd_parser *nidsd_worker_parser(struct nidsd_worker *worker, struct nidsd_flow *flow);
/* Tells the flow's parser which fields its rules want. */
void nidsd_worker_note_wanted(struct nidsd_worker *worker, struct nidsd_flow *flow);

/* packet_log.c: the packets that rules and tags ask for. None is logged twice. */

/* Also starts the rules' tags and activations. */
void nidsd_worker_log_matches(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection,
                              const struct nidsd_alert *alerts, size_t count);
/* After the packet's rules have run. */
void nidsd_worker_log_after_packet(struct nidsd_worker *worker,
                                   const struct nidsd_inspection *inspection);

/* reject.c: packets that the engine makes. */

enum {
    NIDSD_SEGMENT_HEADERS = 60,
    NIDSD_SEGMENT_BYTES = NIDSD_LONGEST_SEGMENT - NIDSD_SEGMENT_HEADERS,
};

/* An IP packet with these bytes of a TCP stream, going the way that "like" goes. */
struct nidsd_slice nidsd_build_segment(const struct nidsd_packet *like, uint32_t seq, uint32_t ack,
                                       struct nidsd_slice bytes, uint8_t *space);

/* files.c */

/* Whether the rules or the outputs need libmagic. Any thread may ask. */
bool nidsd_worker_needs_file_types(const struct nidsd_worker *worker,
                                   const struct nidsd_plan *plan);
/* Works out what the rules and the outputs need of files. */
bool nidsd_worker_prepare_files(struct nidsd_worker *worker, struct nidsd_error *err);
void nidsd_worker_note_file_needs(struct nidsd_worker *worker);
/* "done" if the transaction is about to be freed. */
void nidsd_report_files(struct nidsd_worker *worker, const struct nidsd_inspection *inspection,
                        struct nidsd_tx *tx, bool done);

/* rows.c */

/* Adds what rows and scripts need of its flow to the wishes of the parser, and returns it. */
struct nidsd_parser *nidsd_worker_serve_listeners(struct nidsd_worker *worker);
/* Gives the makers the files that have ended, up to this many in that direction. */
void nidsd_report_files_to_rows(struct nidsd_worker *worker, struct nidsd_flow *flow,
                                struct nidsd_parser *parser, struct nidsd_tx *tx,
                                enum nidsd_direction direction, uint32_t most);
/* As nidsd_report_transactions(), for a parser that nothing inspects or logs. */
void nidsd_report_rows_alone(struct nidsd_worker *worker, struct nidsd_flow *flow,
                             struct nidsd_parser *parser, bool all);

void nidsd_worker_note_followed_apps(struct nidsd_worker *worker);
/* Replaces that reader's wishes. On the worker's thread, between packets; it cannot fail. */
void nidsd_worker_want_rows(struct nidsd_worker *worker, enum nidsd_row_reader reader,
                            const struct nidsd_row_wishes *wishes);

/* scripting.c */

/* Any thread may call it while the worker runs. Without scripts, it leaves *runtime alone. */
bool nidsd_worker_make_scripts(struct nidsd_worker *worker, const struct nidsd_ruleset *ruleset,
                               struct nidsd_script_runtime **runtime, struct nidsd_error *err);
/* In place of the former, which the caller frees. NULL for none. */
void nidsd_worker_use_scripts(struct nidsd_worker *worker, struct nidsd_script_runtime *runtime);
/* From now on, no timer fires before this worker has reached its time. */
void nidsd_worker_join_clock(struct nidsd_worker *worker);
/* After the last flow has ended. */
void nidsd_worker_finish_scripts(struct nidsd_worker *worker);
void nidsd_worker_drop_scripts(struct nidsd_worker *worker);
/* After the packet has been counted in its flow. */
void nidsd_scripts_hear_count(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection);
void nidsd_scripts_hear_transaction(struct nidsd_worker *worker,
                                    const struct nidsd_inspection *inspection, struct nidsd_tx *tx);
void nidsd_scripts_hear_alert(struct nidsd_worker *worker,
                              const struct nidsd_inspection *inspection,
                              const struct nidsd_event *alert);

/* report.c: events. */

static inline void nidsd_emit(const struct nidsd_worker *worker, const struct nidsd_event *event)
{
    if (worker->callback)
        worker->callback(worker->user, event);
}

static inline struct nidsd_event nidsd_event_about(const struct nidsd_worker *worker,
                                                   enum nidsd_event_type type,
                                                   const struct nidsd_inspection *inspection,
                                                   struct nidsd_tx *tx)
{
    return (struct nidsd_event){
        .type = type,
        .time_ns = inspection->packet->time_ns,
        .ruleset = worker->ruleset,
        .packet = inspection->packet,
        .flow = inspection->flow,
        .direction = inspection->direction,
        .packet_variables = worker->detector->match.packet_variables,
        .parser = tx ? inspection->parser : NULL,
        .tx = inspection->parser ? tx : NULL,
    };
}

/* What a match in the stream, or in a transaction on it, was about. */
struct nidsd_slice nidsd_report_stream_bytes(const struct nidsd_detector *detector);
void nidsd_report_alerts(struct nidsd_worker *worker, const struct nidsd_inspection *inspection);
void nidsd_report_drop(struct nidsd_worker *worker, const struct nidsd_inspection *inspection);
void nidsd_report_anomalies(struct nidsd_worker *worker, const struct nidsd_inspection *inspection);
/* Logs the transactions that are ready, or all of them, and frees those that are done with. */
void nidsd_report_transactions(struct nidsd_worker *worker,
                               const struct nidsd_inspection *inspection, bool all);
void nidsd_report_flow(struct nidsd_worker *worker, const struct nidsd_flow *flow,
                       enum nidsd_flow_end reason);
