/* The compiled rule set: how each rule comes to be evaluated. Immutable, and shared. */
#pragma once

#include "detect/groups.h"

enum nidsd_gate_flag {
    NIDSD_GATE_IN_PACKET = 0x01,
    NIDSD_GATE_IN_STREAM = 0x02,
    NIDSD_GATE_LOOKS_BACK = 0x04, /* it could complete a match that began in an earlier chunk */
    NIDSD_GATE_INEXACT = 0x08,    /* its header must still be tested exactly */
    NIDSD_GATE_HAS_BODY = 0x10,
    NIDSD_GATE_LITERAL_IN_BODY = 0x20,
    NIDSD_GATE_LITERAL_IN_PAYLOAD = 0x40,
};

/* All that is read of a rule until it is known to be worth evaluating. */
struct nidsd_gate {
    uint32_t headers[2];
    uint16_t payload_sizes[2];
    uint8_t needs; /* NIDSD_RULE_NEEDS */
    uint8_t tcp_flags_mask;
    uint8_t tcp_flags_value;
    uint8_t variable_bit;
    uint8_t phase;
    uint8_t flags; /* enum nidsd_gate_flag */
};

static inline bool nidsd_gate_fits(const struct nidsd_gate *gate, const uint64_t *headers)
{
    return nidsd_bit_test(headers, gate->headers[0]) || nidsd_bit_test(headers, gate->headers[1]);
}

struct nidsd_rule_list {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

/* The prefilter of one of a protocol's fields, with one row of transforms. */
struct nidsd_field_index {
    const struct nidsd_field *field;
    const struct nidsd_buffer *buffer;
    struct nidsd_index *index; /* one of the plan's */
    bool borrowed;             /* it is filled for another protocol, whose rules apply here too */
};

/* The rules on one direction of one protocol. */
struct nidsd_app_plan {
    NIDSD_VECTOR(struct nidsd_field_index) indexes;
    struct nidsd_rule_list direct;       /* they have no literal */
    struct nidsd_rule_list early_direct; /* like those of the plan's "early", with no literal */
    struct nidsd_rule_list on_event;
    struct nidsd_rule_list on_frame;
    uint64_t *field_headers;  /* a row for each field: the headers of the rules that read it */
    uint64_t *mixing_headers; /* of the rules that test the stream along with a body */
    uint64_t *pass_headers;   /* a row for each stage: of the pass rules that it decides */
    uint64_t body_fields;
    uint8_t early_stages; /* how many go by before all of both kinds are ready */
};

struct nidsd_plan {
    const struct nidsd_rules *rules;
    const struct nidsd_matcher_ops *matcher;
    struct nidsd_gate *gates;
    struct nidsd_classifier classifier;

    struct nidsd_index payload;
    struct nidsd_groups groups;
    uint64_t *stream_headers;       /* of the rules that look at a stream */
    uint64_t *content_pass_headers; /* of the pass rules that depend on what a flow carries */
    struct nidsd_rule_list inexact_passes; /* those with an inexact header, which are in no row */
    struct nidsd_rule_list direct;         /* IP-only and packet rules that have no literal */
    struct nidsd_address_index listed[2];  /* those that list their addresses, by phase */
    NIDSD_VECTOR(struct nidsd_index *) field_indexes;
    /*
     * One of those, or NULL. It has the transaction rules that test the stream but are found in
     * another way, for a chunk that goes by before they are ready.
     */
    struct nidsd_index *early;
    uint64_t families[NIDSD_APP_COUNT]; /* the protocols that answer to each one's name */
    struct nidsd_app_plan apps[NIDSD_APP_COUNT][2];
    struct nidsd_wanted wanted[NIDSD_APP_COUNT]; /* by any rule */
};

/* The rules must be finished, and outlive it. */
struct nidsd_plan *nidsd_plan_new(const struct nidsd_rules *rules, struct nidsd_error *err);
void nidsd_plan_free(struct nidsd_plan *plan);

/*
 * Whether a transaction rule can take a match from a chunk that goes by while it waits for its
 * buffers. Its payload must not depend on what they yield.
 */
bool nidsd_rule_matches_early(const struct nidsd_rule *rule);
/* How many stages must have been inspected to decide a pass rule; 0 if none is waited for. */
unsigned nidsd_plan_pass_stages(const struct nidsd_plan *plan, uint32_t index, unsigned app,
                                enum nidsd_direction direction);

typedef bool nidsd_pattern_visitor(void *user, const struct nidsd_pattern *pattern);

/*
 * Visits the patterns that a plan gives its matcher for payloads, or for all buffers. False if
 * memory ran out or the visitor returned false.
 */
bool nidsd_plan_visit_patterns(const struct nidsd_rules *rules, bool all_buffers,
                               nidsd_pattern_visitor *visit, void *user);
