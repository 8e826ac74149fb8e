/* What keywords see, and may change, while a rule is evaluated. One belongs to one worker. */
#pragma once

#include "flow/host_table.h"
#include "flow/packet_clock.h"
#include "ruleset/rule.h"

enum {
    NIDSD_MAX_VALUES = 32,
    NIDSD_MAX_CAPTURES = 16,
    NIDSD_MAX_SET_FINDINGS = 32,
};

/* The bytes that a section is run on. */
struct nidsd_view {
    struct nidsd_slice bytes;
    uint64_t offset; /* of the first of them in a body or frame that is inspected in windows */
    bool partial;    /* more of the buffer is to come */
    /* Inline, where a view may end with any segment. */
    bool open_ended;  /* its end is not the buffer's */
    bool provisional; /* what it lacks may yet come, and the rule will be tried again then */
};

/* A regular expression's group, kept until the rule is known to match. */
struct nidsd_capture {
    uint32_t variable;
    bool for_flow;
    struct nidsd_slice text;
};

struct nidsd_match {
    struct nidsd_packet *packet;
    struct nidsd_flow *flow; /* may be NULL */
    enum nidsd_direction direction;
    uint64_t stream_events;   /* a bit for each enum nidsd_stream_event */
    uint8_t detection_events; /* a bit for each enum nidsd_detection_event */
    bool bypass;              /* a rule asks for the flow to be bypassed */
    struct nidsd_variable *packet_variables;

    struct nidsd_parser *parser; /* these two in the transaction phase */
    struct nidsd_tx *tx;

    /* Of the rule in hand. */
    uint32_t sid;        /* for its effects */
    uint16_t first_file; /* it has had its turn with the earlier ones */
    uint16_t files_used; /* its conditions held without the later ones */
    uint64_t values[NIDSD_MAX_VALUES];
    const struct nidsd_section *decoded_section; /* what base64_decode runs on its output */
    struct nidsd_capture captures[NIDSD_MAX_CAPTURES];
    unsigned capture_count;
    uint32_t set_findings_left; /* a bit for each of those below that a test has filled */
    const char *alert_context;  /* what its effects give its alert: JSON members, or NULL */

    struct nidsd_arena *scratch; /* lasts for the packet, or for a transaction's pass */
    struct nidsd_pool *flow_pool;
    struct nidsd_host_table *host_bits;
    const struct nidsd_packet_clock *clock; /* may be NULL */
    struct nidsd_regex_scratch *regex;
    struct nidsd_script_runtime *scripts; /* NULL if the rule set has none */
    uint64_t *counters;
    uint64_t step_limit;
    struct nidsd_slice set_findings[NIDSD_MAX_SET_FINDINGS];
    uint8_t decode_space[UINT16_MAX];
};

/* For state that spans flows. */
static inline uint64_t nidsd_match_time(const struct nidsd_match *match)
{
    return nidsd_packet_time(match->clock, match->packet, match->flow);
}

static inline int64_t nidsd_operand_value(struct nidsd_operand operand,
                                          const struct nidsd_match *match)
{
    return operand.variable ? (int64_t)match->values[operand.variable - 1] : operand.number;
}

/* The same, cut to a range in which sums of offsets cannot overflow. */
static inline int64_t nidsd_operand_offset(struct nidsd_operand operand,
                                           const struct nidsd_match *match)
{
    if (!operand.variable)
        return operand.number;
    return (int64_t)nidsd_min(match->values[operand.variable - 1], UINT32_MAX);
}

/* Runs a section's steps, trying later matches of earlier steps where that can help. */
bool nidsd_section_match(const struct nidsd_section *section, struct nidsd_match *match,
                         const struct nidsd_view *view);

/* False if a transform yields nothing. */
bool nidsd_buffer_transform(const struct nidsd_buffer *buffer, struct nidsd_match *match,
                            struct nidsd_slice *bytes);

/* Counts a rule that gave up at a work limit. */
void nidsd_match_gave_up(struct nidsd_match *match, enum nidsd_counter counter);
