/* The rule model: what every dialect of rule text is parsed into. Immutable once compiled. */
#pragma once

#include "base/ranges.h"
#include "base/search.h"
#include "proto/protocol.h"
#include "ruleset/rule_info.h"

struct nidsd_match;
struct nidsd_view;

/* A condition on the packet, the flow or the transaction. */
typedef bool nidsd_check_fn(const void *data, struct nidsd_match *match);
/* What a rule does once it has matched, whether or not it alerts. */
typedef void nidsd_effect_fn(const void *data, struct nidsd_match *match);
/* The output may be the input, or be in the scratch arena. False if there is none. */
typedef bool nidsd_transform_fn(const void *data, struct nidsd_match *match,
                                struct nidsd_slice input, struct nidsd_slice *output);

struct nidsd_position {
    size_t cursor; /* where the last step ended; a step that matches may move it */
    size_t resume; /* 0 at first; a step that could match again says where, for a next try */
};

/* A condition on a buffer. */
typedef bool nidsd_step_fn(const void *data, struct nidsd_match *match,
                           const struct nidsd_view *view, struct nidsd_position *position);

struct nidsd_check {
    nidsd_check_fn *match;
    const void *data;
    struct nidsd_check *next;
};

struct nidsd_effect {
    nidsd_effect_fn *apply;
    const void *data;
    struct nidsd_effect *next;
};

enum nidsd_step_flag {
    NIDSD_STEP_RELATIVE = 0x01, /* another match of an earlier step could change its result */
    NIDSD_STEP_ANCHORED = 0x02, /* depends on where the buffer starts or ends */
    NIDSD_STEP_JUMPS = 0x04,    /* may move the cursor to anywhere */
    NIDSD_STEP_FINAL = 0x08,    /* relative, but a later cursor cannot help it */
    NIDSD_STEP_CONTENT = 0x10,  /* its data is a struct nidsd_content */
    NIDSD_STEP_FINDS = 0x20,    /* needs certain bytes to be present */
    NIDSD_STEP_AT_END = 0x40,   /* demands that the cursor is at the buffer's end */
    NIDSD_STEP_ROAMS = 0x80,    /* a regular expression that is tried at every offset */
};

struct nidsd_step {
    nidsd_step_fn *match;
    const void *data;
    unsigned flags;
};

/* A number in a rule, or a value that an earlier step extracted. */
struct nidsd_operand {
    int64_t number;
    uint8_t variable; /* its slot plus one, or 0 */
};

enum nidsd_content_flag {
    NIDSD_CONTENT_NEGATED = 0x01,
    NIDSD_CONTENT_OFFSET = 0x02,
    NIDSD_CONTENT_DEPTH = 0x04,
    NIDSD_CONTENT_DISTANCE = 0x08,
    NIDSD_CONTENT_WITHIN = 0x10,
    NIDSD_CONTENT_ENDS_WITH = 0x20,
    NIDSD_CONTENT_FAST_PATTERN = 0x40,
    NIDSD_CONTENT_ABSOLUTE = NIDSD_CONTENT_OFFSET | NIDSD_CONTENT_DEPTH,
    NIDSD_CONTENT_RELATIVE = NIDSD_CONTENT_DISTANCE | NIDSD_CONTENT_WITHIN,
};

struct nidsd_content {
    struct nidsd_needle needle;
    unsigned flags;
    struct nidsd_operand start; /* offset or distance */
    struct nidsd_operand span;  /* depth or within */
};

enum nidsd_buffer_kind {
    NIDSD_BUFFER_PAYLOAD, /* the packet's or the stream's */
    NIDSD_BUFFER_PACKET,  /* a header */
    NIDSD_BUFFER_FIELD,
    NIDSD_BUFFER_FRAME,
    NIDSD_BUFFER_DECODED, /* what base64_decode made */
};

enum {
    NIDSD_MAX_TRANSFORMS = 16
};

struct nidsd_transform {
    nidsd_transform_fn *apply;
    const void *data;
};

/* Something to inspect. Rules that name the same buffer and transforms share one. */
struct nidsd_buffer {
    enum nidsd_buffer_kind kind;
    const char *name;
    const char *transforms_text;
    const struct nidsd_buffer *plain; /* without the transforms; itself if it has none */
    const struct nidsd_field *fields[NIDSD_APP_COUNT];
    bool (*read_packet)(const struct nidsd_packet *packet, struct nidsd_slice *bytes);
    uint8_t frame_app;
    uint8_t frame_type;
    uint32_t id;
    bool multiple;
    uint8_t transform_count;
    struct nidsd_transform transforms[NIDSD_MAX_TRANSFORMS];
};

static inline bool nidsd_buffer_is_body(const struct nidsd_buffer *buffer)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if (buffer->fields[app] && buffer->fields[app]->body)
            return true;
    }
    return false;
}

enum nidsd_absence {
    NIDSD_ABSENCE_FAILS,
    NIDSD_ABSENCE_MATCHES, /* absent: or_else */
    NIDSD_ABSENCE_REQUIRED,
};

enum {
    NIDSD_ANY_DIRECTION = 2
};

/* The steps that one value of a buffer must pass, in order. */
struct nidsd_section {
    const struct nidsd_buffer *buffer;
    const struct nidsd_step *steps;
    uint16_t step_count;
    uint8_t absence;    /* enum nidsd_absence */
    uint8_t direction;  /* set only in a rule over both directions */
    int32_t exact_size; /* if a step demands one; else -1 */
};

enum nidsd_transport_kind {
    NIDSD_KIND_TCP,
    NIDSD_KIND_UDP,
    NIDSD_KIND_ICMPV4,
    NIDSD_KIND_ICMPV6,
    NIDSD_KIND_SCTP,
    NIDSD_KIND_OTHER,
    NIDSD_KIND_NOT_IP,
    NIDSD_KIND_COUNT,
};

/* An address or port list. Rules with the same text share one. */
struct nidsd_set {
    struct nidsd_ranges ranges;
    uint32_t id;
    enum nidsd_range_kind kind;
    bool any;
};

/* Index 0 is the source and 1 the destination. */
struct nidsd_header {
    const struct nidsd_set *addresses[2];
    const struct nidsd_set *ports[2];
    uint64_t apps;           /* a bit for each enum nidsd_app_id */
    uint8_t kinds;           /* a bit for each enum nidsd_transport_kind */
    uint8_t ip_version;      /* 0 for either */
    uint8_t directions;      /* a bit for each enum nidsd_direction */
    bool either_way;         /* "<>" */
    uint32_t services;       /* the apps for which the ports do not count */
    uint32_t other_services; /* the apps that it does not fit, on any port */
};

_Static_assert(NIDSD_APP_COUNT < 32, "a header's services have a bit for each");

enum nidsd_limit_type {
    NIDSD_LIMIT_LIMIT,
    NIDSD_LIMIT_THRESHOLD,
    NIDSD_LIMIT_BOTH,
    NIDSD_LIMIT_BACKOFF,
    NIDSD_LIMIT_DETECTION_FILTER,
    NIDSD_LIMIT_RATE_FILTER,
    NIDSD_LIMIT_SUPPRESS,
};

enum nidsd_track {
    NIDSD_TRACK_SOURCE,
    NIDSD_TRACK_DESTINATION,
    NIDSD_TRACK_BOTH,
    NIDSD_TRACK_RULE,
    NIDSD_TRACK_FLOW,
    NIDSD_TRACK_EITHER,
};

/* A threshold, a rate filter or a suppression. */
struct nidsd_limit {
    enum nidsd_limit_type type;
    enum nidsd_track track;
    uint32_t count;
    uint32_t seconds;
    uint32_t multiplier;
    const struct nidsd_set *addresses; /* of a suppression or a rate filter; NULL for all */
    enum nidsd_action new_action;      /* of a rate filter, and for how many seconds */
    uint32_t timeout;
    const struct nidsd_limit *next;
};

enum nidsd_phase {
    NIDSD_PHASE_IP_ONLY, /* once in each direction of a flow */
    NIDSD_PHASE_PACKET,
    NIDSD_PHASE_FRAME,
    NIDSD_PHASE_TX,
};

enum nidsd_rule_flag {
    /* What a packet must have. The detector tests these before it touches the rule. */
    NIDSD_RULE_FLOW = 0x0001,
    NIDSD_RULE_ESTABLISHED = 0x0002,
    NIDSD_RULE_NOT_ESTABLISHED = 0x0004,
    NIDSD_RULE_REAL_PACKET = 0x0008,
    NIDSD_RULE_PACKET_EVENT = 0x0010,
    NIDSD_RULE_FLOW_VARIABLE = 0x0020,
    NIDSD_RULE_PAYLOAD = 0x0040,
    NIDSD_RULE_APP_DECIDED = 0x0080, /* the flow's protocol was settled for this packet */
    NIDSD_RULE_NEEDS = 0x00ff,

    /* Where a payload section looks in a TCP flow. */
    NIDSD_RULE_IN_PACKET = 0x0100,
    NIDSD_RULE_IN_STREAM = 0x0200,
    NIDSD_RULE_ONLY_STREAM = 0x0400,
    NIDSD_RULE_FLOATING = 0x0800, /* it has no anchor, so it may match across chunks */

    NIDSD_RULE_NO_ALERT = 0x1000,
    NIDSD_RULE_BOTH_DIRECTIONS = 0x2000, /* "=>"; it runs to the client, with its header turned */
    NIDSD_RULE_TX_EVENT = 0x4000,        /* cannot match a transaction that has no event */
    NIDSD_RULE_RETRIED = 0x8000,         /* may match later in a transaction after failing */
    NIDSD_RULE_COVERS_FLOW = 0x10000,    /* its pass or drop holds for the whole flow */
    NIDSD_RULE_READS_HEADERS = 0x20000,  /* it has a section such as tcp.hdr */
    NIDSD_RULE_DECODES = 0x40000,        /* it has a base64_data section */
    NIDSD_RULE_PASS_ALERTS = 0x80000,
    NIDSD_RULE_AWAITS_PASS = 0x100000, /* it blocks a whole protocol, but for what a rule passes */
    NIDSD_RULE_TESTS_FILES = 0x200000, /* for more than their data: a name, a size, a digest */

    /* Snort's actions, and tags. */
    NIDSD_RULE_LOGS = 0x4000000,      /* the packet that it matches goes to the packet log */
    NIDSD_RULE_LOGS_ONLY = 0x8000000, /* log and dynamic */
    NIDSD_RULE_DYNAMIC = 0x10000000,
    NIDSD_RULE_ACTIVATE = 0x20000000,
    NIDSD_RULE_SILENT = 0x40000000, /* what it blocks gets no drop record */
};

struct nidsd_rule {
    uint32_t flags;
    uint8_t phase; /* enum nidsd_phase */
    uint8_t section_count;
    uint8_t variable_bit;   /* of a variable that the flow must have, or 0 */
    uint8_t tcp_flags_mask; /* the packet's flags under the mask equal the value */
    uint8_t tcp_flags_value;
    uint16_t payload_sizes[2]; /* the least and the most */
    uint16_t sequel;           /* its place among the rules' sequels plus one, or 0 */
    uint32_t order;            /* the highest runs first: by action, then by use of variables */
    const struct nidsd_check *checks;
    const struct nidsd_section *sections;
    const struct nidsd_effect *effects;
    /* The stage from which a transaction rule can be decided, or NIDSD_NEVER. */
    uint8_t stages[NIDSD_APP_COUNT][2];

    struct nidsd_header header;
    const struct nidsd_check *scripts; /* they may have effects, so they run when all else holds */
    const struct nidsd_limit *limits;
    struct nidsd_rule_info info;

    uint64_t digest;  /* of its text, and its scripts' */
    uint32_t added;   /* the generation since which there has been a rule with its identity */
    uint32_t changed; /* and the one since which it has had this text and this header */
};

/* What makes it the same rule in another rule set. */
static inline uint64_t nidsd_rule_identity(const struct nidsd_rule *rule)
{
    return rule->info.sid ? (uint64_t)rule->info.gid << 32 | rule->info.sid : rule->digest;
}

/* NULL if the rule has no section of that kind. */
static inline const struct nidsd_section *nidsd_rule_section(const struct nidsd_rule *rule,
                                                             enum nidsd_buffer_kind kind)
{
    for (size_t i = 0; i < rule->section_count; i++) {
        if (rule->sections[i].buffer->kind == kind)
            return &rule->sections[i];
    }
    return NULL;
}
