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

/* Where a buffer's values come from. It saves each pass from following a pointer for each. */
struct nidsd_value_source {
    const struct nidsd_field *field;
    const struct nidsd_buffer *transformed; /* the buffer, if it has transforms */
    uint32_t buffer_id;
    uint32_t needs;
    bool is_body;
    uint8_t stage;
};

static inline struct nidsd_value_source nidsd_value_source_of(const struct nidsd_buffer *buffer,
                                                              unsigned app,
                                                              enum nidsd_direction direction)
{
    const struct nidsd_field *field = buffer->fields[app];
    return (struct nidsd_value_source){
        .field = field,
        .transformed = buffer->transform_count ? buffer : NULL,
        .buffer_id = buffer->id,
        .needs = field->needs,
        .is_body = field->body != NULL,
        .stage = field->stage[direction],
    };
}

/* A prefilter that has work for these packets. */
struct nidsd_live_index {
    const struct nidsd_index *index;
    uint64_t spots;
    size_t shortest; /* the least buffer that is worth a scan; SIZE_MAX if none is */
    struct nidsd_value_source source;
};

/* What most packets read comes first. */
struct nidsd_profile {
    uint64_t *headers;
    uint64_t payload_spots;
    bool scans_payload; /* for any protocol, as data may come before its protocol is known */
    bool scans_early;
    bool reads_stream;
    bool passes_by_content; /* for any protocol */
    bool mixes_stream_and_body;
    uint8_t look_up_group; /* these two are of the payload's literals */
    uint8_t scan_group;
    uint8_t pass_stages; /* how many must have been inspected to decide all its pass rules */
    /* By direct list: the least and the greatest payload that any of its rules takes. */
    uint16_t direct_sizes[NIDSD_DIRECT_LISTS][2];
    uint64_t *headers_of_any_app;
    uint64_t wanted_fields;

    NIDSD_VECTOR(struct nidsd_live_index) indexes;
    unsigned field_stages; /* how many go by before all of those are ready, but for the bodies' */
    struct nidsd_rule_list direct[NIDSD_DIRECT_LISTS];
};

enum {
    NIDSD_PROFILE_SETS = 1024
};

/* Two keys that share a hash. */
struct nidsd_profile_set {
    uint64_t keys[2]; /* 0 for none */
    struct nidsd_profile *profiles[2];
};

struct nidsd_profiles {
    const struct nidsd_plan *plan;
    struct nidsd_profile_set sets[NIDSD_PROFILE_SETS]; /* in each, the one used last comes first */
    /* Taken in order, so that the few that traffic needs share pages. */
    struct nidsd_profile store[2 * NIDSD_PROFILE_SETS];
    size_t used;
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
