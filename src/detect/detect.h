/* Runs the rules on one packet, with whatever its stream and transactions have ready. */
#pragma once

#include "detect/candidates.h"
#include "detect/meter.h"
#include "detect/profile.h"
#include "flow/tcp.h"
#include "proto/app.h"
#include "proto/frame.h"
#include "ruleset/match.h"

struct nidsd_alert {
    const struct nidsd_rule *rule;
    struct nidsd_tx *tx; /* or NULL */
    uint8_t action;      /* once settled: the rule's, or its rate filter's */
    bool only_logs;      /* once settled: it raises no alert, but has its packet logged */
    bool tx_guessed;
    bool in_stream;
    bool has_frame;
    struct nidsd_app_frame frame;
    struct nidsd_slice frame_bytes;
    const char *context; /* from datasets: JSON members, or NULL */
    uint32_t sequence;
};

/* What the earlier stages made of the packet. */
struct nidsd_inspection {
    struct nidsd_packet *packet;
    struct nidsd_flow *flow; /* may be NULL */
    enum nidsd_direction direction;
    struct nidsd_parser *parser; /* set up for the flow, if it has one */
    uint64_t stream_events;
    uint8_t detection_events;
    bool established;
    bool app_decided;
    bool in_stream; /* these two as in struct nidsd_tcp_step */
    bool appended;
    bool opens;   /* a first SYN with data: if it is blocked, the connection is forgotten */
    bool passed;  /* by an exception policy: no rule runs */
    bool refused; /* its payload will not pass, and is not what the stream holds */
    struct nidsd_slice island; /* if it lies beyond a hole: it, with the bytes next to it */
    bool flush;                /* inspect the stream's pending bytes, however few */
    bool flush_both;           /* and, after this packet, those of both streams */
    bool ended;                /* no more will come in this direction */
};

/* Stream bytes that are due for inspection, with some that came before. */
struct nidsd_chunk {
    struct nidsd_slice bytes;
    size_t history; /* how many of them precede the chunk itself */
    size_t seen;    /* how many of them an earlier chunk had */
    size_t message; /* inline: how many of the last are of a message that began within them */
};

/* A literal that was found, and where it first and last ended. */
struct nidsd_hit {
    uint64_t first;
    uint64_t last;
    uint32_t pattern;
};

/* A field's values, kept while one transaction is inspected. */
struct nidsd_cached_value {
    uint64_t pass;
    const struct nidsd_view *views; /* one of the two below */
    size_t count;
    struct nidsd_view only;
    struct nidsd_bytes list; /* of a field with multiple values */
};

/* One worker's. */
struct nidsd_detector {
    const struct nidsd_plan *plan;
    struct nidsd_host_table *thresholds; /* shared */
    struct nidsd_pool pool;              /* of the lists below */
    struct nidsd_pool *stream_pool;
    size_t max_alerts;
    size_t chunk_sizes[2];
    size_t look_back;
    bool inline_mode;
    bool enforces;
    bool guess_tx;
    struct nidsd_meter *meter; /* NULL unless rules are timed */

    /* Of the packet in hand. */
    const struct nidsd_inspection *inspection;
    const struct nidsd_profile *profile;
    unsigned has;             /* NIDSD_RULE_NEEDS */
    uint64_t variable_filter; /* the flow's, with bit 0 set */
    uint16_t payload_size;
    uint8_t tcp_flags;
    struct nidsd_slice payload; /* empty if it is not to be inspected */
    struct nidsd_stream *stream;
    struct nidsd_chunk chunk;
    struct nidsd_candidates candidates;
    struct nidsd_bytes carried; /* transaction rules whose literal was in the payload */
    struct nidsd_bytes early;   /* those that the plan's "early" finds in the chunk */
    bool has_early;             /* that list is this chunk's */
    struct nidsd_bytes alerts;
    const struct nidsd_rule *blocker; /* once settled: the first that blocked it; else unchanged */

    /* Of the latest scan. */
    struct nidsd_scratch matcher_scratch;
    struct nidsd_hit *hits;
    size_t hit_count;
    uint32_t *hit_of_pattern; /* valid if that hit names the pattern */

    uint64_t tx_pass;
    struct nidsd_cached_value *values; /* by buffer and direction */
    struct nidsd_bytes next_rules;
    struct nidsd_profiles profiles;
    struct nidsd_explainer *explainer; /* NULL unless a rule is explained */
    struct nidsd_match match;
};

struct nidsd_detector_config {
    const struct nidsd_plan *plan;
    struct nidsd_host_table *thresholds;
    struct nidsd_host_table *host_bits;
    struct nidsd_arena *scratch;
    struct nidsd_pool *flow_pool;
    struct nidsd_tcp_tracker *tracker;
    const struct nidsd_packet_clock *clock; /* may be NULL */
    uint64_t *counters;
    nidsd_clock_fn *rule_clock; /* may be NULL */
};

struct nidsd_detector *nidsd_detector_new(const struct nidsd_detector_config *config);
void nidsd_detector_free(struct nidsd_detector *detector);

/* Leaves the matches in detector->alerts. */
void nidsd_detect(struct nidsd_detector *detector, const struct nidsd_inspection *inspection);
/* Orders them, applies thresholds and actions, and returns those that alert or log. */
struct nidsd_alert *nidsd_detect_settle(struct nidsd_detector *detector, size_t *count);

/* After a reload. "since" is the generation of the rules that the flow has met. */

/* Makes what the flow has cached of rules fit this detector's. */
void nidsd_detect_convert(const struct nidsd_detector *detector, struct nidsd_flow *flow,
                          uint32_t since);
/*
 * As nidsd_detect(), for a pseudo-packet and only the newer rules, on what has been inspected and
 * is still held. The stream must have no more ready than that.
 */
void nidsd_detect_review(struct nidsd_detector *detector, const struct nidsd_inspection *inspection,
                         uint32_t since);

/* For one direction of a flow; valid until the next call. NULL for want of memory. */
const struct nidsd_profile *nidsd_detect_profile(struct nidsd_detector *detector,
                                                 struct nidsd_flow *flow,
                                                 enum nidsd_direction direction);
/* The first byte of the stream that rules may still read. */
uint64_t nidsd_detect_keep_from(const struct nidsd_detector *detector,
                                const struct nidsd_flow *flow, enum nidsd_direction direction);
