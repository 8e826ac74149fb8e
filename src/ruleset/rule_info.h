/* What an alert says about its rule. Matching never reads it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order in which rules run, unless action-order is given. */
enum nidsd_action {
    NIDSD_ACTION_PASS,
    NIDSD_ACTION_DROP,
    NIDSD_ACTION_REJECT,
    NIDSD_ACTION_ALERT,
    NIDSD_ACTION_CONFIG,
};

enum nidsd_target {
    NIDSD_TARGET_NONE,
    NIDSD_TARGET_SOURCE,
    NIDSD_TARGET_DESTINATION
};

struct nidsd_rule_info {
    uint32_t index;      /* below nidsd_ruleset_count(ruleset, NIDSD_LOAD_OK) */
    uint32_t generation; /* of its rule set, for which alone the index holds */
    uint32_t gid;
    uint32_t sid;
    uint32_t rev;
    uint32_t priority;
    enum nidsd_action action;
    uint8_t rejects;   /* whom a reject rule answers: enum nidsd_frame_request bits */
    uint16_t class_id; /* its classification's place among those given, from 1; else 0 */
    enum nidsd_target target;
    const char *message;  /* "" if it has none */
    const char *category; /* the classification's description, or "" */
    const char *metadata; /* as written, joined by commas: "created_at 2020_01_01, tag x"; or "" */
    const char *references; /* full URLs, each ended by a newline; or "" */
    const char *text;       /* the whole rule; "" once it is forgotten */
};

static inline bool nidsd_action_blocks(enum nidsd_action action)
{
    return action == NIDSD_ACTION_DROP || action == NIDSD_ACTION_REJECT;
}
