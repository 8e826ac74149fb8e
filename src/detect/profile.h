/* What the rule set has to do for one class of packets. Each worker keeps the recent ones. */
#pragma once

#include "detect/plan.h"

/* The rules without a literal, by when they can match at all. */
enum nidsd_direct_list {
    NIDSD_DIRECT_FIRST_PACKET,
    NIDSD_DIRECT_ALWAYS,
    NIDSD_DIRECT_WITH_PAYLOAD,
    NIDSD_DIRECT_WITH_VARIABLE,
    NIDSD_DIRECT_WITH_EVENT,
    NIDSD_DIRECT_TX,
    NIDSD_DIRECT_LISTS,
};

/* A prefilter that has work for these packets. */
struct nidsd_live_index {
    const struct nidsd_field_index *field;
    uint64_t spots;
    bool scans;
    /* The field's, repeated here because each pass over a transaction reads them all. */
    bool is_body;
    uint8_t stage;
};

struct nidsd_profile {
    uint64_t key; /* 0 in an unused one */
    uint64_t *headers;
    uint64_t *headers_of_any_app;
    uint64_t payload_spots;
    bool scans_payload; /* for any protocol, as data may come before its protocol is known */
    bool scans_early;
    bool reads_stream;
    bool passes_by_content; /* for any protocol */
    bool mixes_stream_and_body;
    uint8_t payload_group;
    uint8_t pass_stages; /* how many must have been inspected to decide all its pass rules */
    uint64_t wanted_fields;
    struct nidsd_rule_list direct[NIDSD_DIRECT_LISTS];
    NIDSD_VECTOR(struct nidsd_live_index) indexes;
};

enum {
    NIDSD_PROFILE_SETS = 1024
};

struct nidsd_profiles {
    const struct nidsd_plan *plan;
    struct nidsd_profile sets[NIDSD_PROFILE_SETS][2];
    uint8_t last_used[NIDSD_PROFILE_SETS];
};

/* A bit of a flow's rule_class: one of its addresses is listed by a rule that runs on every packet.
 */
#define NIDSD_CLASS_LISTED (1ULL << 62)

enum nidsd_transport_kind nidsd_tuple_kind(const struct nidsd_tuple *tuple);
/* What rule headers can tell of a tuple; never 0. */
uint64_t nidsd_tuple_class(const struct nidsd_plan *plan, const struct nidsd_tuple *tuple,
                           bool has_ports);
/*
 * For packets that go in that direction of the tuple. Valid until the next call; NULL for want of
 * memory.
 */
const struct nidsd_profile *nidsd_profile_get(struct nidsd_profiles *profiles, uint64_t tuple_class,
                                              enum nidsd_direction direction, unsigned app);
void nidsd_profiles_release(struct nidsd_profiles *profiles);

static inline bool nidsd_gate_fits(const struct nidsd_gate *gate, const uint64_t *headers)
{
    return nidsd_bit_test(headers, gate->headers[0]) || nidsd_bit_test(headers, gate->headers[1]);
}
