/* A rule as a list of conditions, each with the text that its author wrote. */
#pragma once

#include "ruleset/rules.h"

enum nidsd_condition_kind {
    NIDSD_CONDITION_INSPECTION, /* no part of the rule: that the engine looks at these bytes */
    NIDSD_CONDITION_PROTOCOL,
    NIDSD_CONDITION_ADDRESS,
    NIDSD_CONDITION_PORT,
    NIDSD_CONDITION_OPTION, /* on the packet, the flow or the transaction */
    NIDSD_CONDITION_STEP,
    NIDSD_CONDITION_ABSENCE,
};

struct nidsd_condition {
    enum nidsd_condition_kind kind;
    const char *text;    /* with its buffer and its modifiers */
    const char *keyword; /* of an option; else "" */
    bool is_destination; /* as it was written */
    unsigned side;       /* of an address or port: its index in the rule's header */

    /* Of an option. */
    uint8_t directions;
    unsigned needs; /* NIDSD_RULE_NEEDS */
    const struct nidsd_check *checks;
    unsigned check_count;
    const struct nidsd_check *script;
    bool reads_packet;
    bool reads_tx;

    const void *subject; /* a step's data, or the buffer that must be absent */
};

/* All zeros is an empty one. */
struct nidsd_outline {
    NIDSD_VECTOR(struct nidsd_condition) conditions;
    struct nidsd_arena texts;
    struct nidsd_rule_info id; /* only its numbers are valid */
    bool incomplete;           /* memory ran out */

    /* The draft as the option before left it. */
    struct nidsd_draft_mark {
        const struct nidsd_check *check;
        const struct nidsd_check *script;
        unsigned step_count;
        unsigned flags;
        uint8_t directions;
        const struct nidsd_buffer *sticky;
        struct nidsd_content content;
        unsigned content_section;
    } mark;
    const char *sticky_text;
};

/* What a rule observer passes on. A header starts the outline afresh. */
void nidsd_outline_header(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                          struct nidsd_slice text);
void nidsd_outline_option(struct nidsd_outline *outline, const struct nidsd_draft *draft,
                          struct nidsd_slice name, struct nidsd_slice value);
void nidsd_outline_release(struct nidsd_outline *outline);
