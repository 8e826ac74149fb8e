/* Shared by the detector's phases. */
#pragma once

#include "detect/detect.h"

/*
 * For timing, explaining and reviewing. Such a function gets its own copy of what it calls, so that
 * the packet path keeps that inlined.
 */
#define NIDSD_RARE __attribute__((cold, noinline, flatten))

static inline const struct nidsd_gate *nidsd_gate_of(const struct nidsd_detector *detector,
                                                     uint32_t rule)
{
    return &detector->plan->gates[rule];
}

/* Whether the packet has what the gate asks for. Its header is tested apart. */
static inline bool nidsd_gate_opens(const struct nidsd_detector *detector,
                                    const struct nidsd_gate *gate)
{
    return !(gate->needs & ~detector->has) &&
           (detector->variable_filter >> gate->variable_bit & 1) &&
           detector->payload_size >= gate->payload_sizes[0] &&
           detector->payload_size <= gate->payload_sizes[1] &&
           (detector->tcp_flags & gate->tcp_flags_mask) == gate->tcp_flags_value;
}

/* A nidsd_rule_visitor that makes the rule a candidate, if its header fits. */
static inline void nidsd_detect_consider(void *user, uint32_t rule)
{
    struct nidsd_detector *detector = user;
    if (nidsd_gate_fits(nidsd_gate_of(detector, rule), detector->profile->headers))
        nidsd_candidates_add(&detector->candidates, rule);
}

/* Appends to one of the detector's own lists, or counts that it could not. */
static inline void nidsd_detect_append(struct nidsd_detector *detector, struct nidsd_bytes *list,
                                       const void *item, size_t size)
{
    if (!nidsd_bytes_append(&detector->pool, list, nidsd_slice_of(item, size)))
        nidsd_match_gave_up(&detector->match, NIDSD_COUNTER_STATE_MEMCAP);
}

/* Fills detector->hits, one for each literal found. Those that end within "seen" are left out. */
void nidsd_detect_scan(struct nidsd_detector *detector, const struct nidsd_index *index,
                       unsigned group, struct nidsd_slice bytes, size_t seen);

/* Visits the rules that the latest scan, which was with this index, calls for. */
static inline void nidsd_detect_visit_found(struct nidsd_detector *detector,
                                            const struct nidsd_index *index,
                                            nidsd_rule_visitor *visit)
{
    for (size_t i = 0; i < detector->hit_count; i++)
        nidsd_index_visit(index, detector->hits[i].pattern, visit, detector);
}

/* Tests the exact header, the checks and the packet's own buffers, and readies the rest. */
bool nidsd_detect_begin_rule(struct nidsd_detector *detector, const struct nidsd_rule *rule);
/* A match in the chunk, or one that the earlier bytes alone did not complete. */
bool nidsd_detect_in_chunk(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                           const struct nidsd_section *section, const struct nidsd_chunk *chunk);
/* Unless a script of the rule objects: applies its effects, and queues its alert. */
bool nidsd_detect_matched(struct nidsd_detector *detector, struct nidsd_alert alert);

/* Whether a pass rule that depends on what the flow carries fits the packet's header. */
bool nidsd_detect_may_pass_by_content(const struct nidsd_detector *detector);
/* Whether a pass rule for that direction of the flow is decided at this stage or a later one. */
bool nidsd_detect_awaits_pass(struct nidsd_detector *detector, enum nidsd_direction direction,
                              unsigned next_stage);

/* Sets detector->chunk, and adds the candidates that the payload and the chunk call for. */
void nidsd_detect_prefilter_payload(struct nidsd_detector *detector);
/* Where there is no chunk: adds the rules on a message and its body that the ready bytes call for.
 */
void nidsd_detect_prefilter_pending(struct nidsd_detector *detector);
void nidsd_detect_finish_chunk(struct nidsd_detector *detector);
void nidsd_detect_frames(struct nidsd_detector *detector);
void nidsd_detect_transactions(struct nidsd_detector *detector);

/* The parts of nidsd_detect_convert() and nidsd_detect_review(). */

void nidsd_detect_forget_hits(const struct nidsd_detector *detector, struct nidsd_stream *stream,
                              enum nidsd_direction direction);
/* Makes all the inspected bytes that the stream holds the chunk, and adds their candidates. */
void nidsd_detect_prefilter_held(struct nidsd_detector *detector);
void nidsd_detect_review_transactions(struct nidsd_detector *detector, uint32_t since);

/* For the explainer. */

/* Makes it the packet in hand, and runs no rule. */
void nidsd_detect_take_up(struct nidsd_detector *detector,
                          const struct nidsd_inspection *inspection);
/* A field's values in match.tx, as the present pass sees them. */
const struct nidsd_view *nidsd_detect_values(struct nidsd_detector *detector,
                                             const struct nidsd_buffer *buffer,
                                             enum nidsd_direction direction, bool done,
                                             size_t *count);
