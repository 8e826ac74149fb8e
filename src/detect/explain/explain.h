/*
 * Follows one rule through one worker: what became of its matches, and where it came closest.
 *
 * The engine runs as ever, and alone says whether the rule matched. Wherever it could have, the
 * explainer then tries each condition by itself, with the rule's own checks and steps.
 */
#pragma once

#include "detect/detect.h"
#include "detect/explain/outline.h"

enum {
    NIDSD_EXPLAIN_FLOWS = 32,
    NIDSD_EXPLAIN_FINDINGS = 4,
    NIDSD_EXPLAIN_EXAMPLES = 3,
    NIDSD_EXPLAIN_EXCERPT = 192,
    NIDSD_EXPLAIN_TEXT = 768,
};

/* A packet, or the moment at which a part of its flow was inspected. */
struct nidsd_occasion {
    uint64_t flow_key;
    struct nidsd_tuple tuple; /* from the sender */
    bool has_ports;
    bool has_flow;
    enum nidsd_direction direction;
    uint8_t app;
    uint64_t time_ns;
};

/* A condition that failed. Its texts may hold any bytes of a rule, but only ASCII from traffic. */
struct nidsd_finding {
    const struct nidsd_condition *condition;
    char text[NIDSD_EXPLAIN_TEXT]; /* what was found instead: sentences, each with its newline */
    char buffer[96];               /* the name of what was inspected, or "" */
    uint64_t buffer_start;         /* in a body that is inspected in windows */
    size_t buffer_size;
    size_t excerpt_start; /* in the buffer */
    size_t excerpt_size;
    uint8_t excerpt[NIDSD_EXPLAIN_EXCERPT];
    const struct nidsd_needle *sought; /* a literal that has not been seen anywhere yet */
};

/* In order of weight. */
struct nidsd_closeness {
    unsigned missing;   /* conditions that do not hold; going the wrong way counts once */
    unsigned evidence;  /* bytes of the rule's literals that are there, in place or not */
    unsigned substance; /* whether there was anything to inspect, and more beyond a limit */
};

/* The closest that one flow came. */
struct nidsd_near_miss {
    struct nidsd_occasion occasion;
    struct nidsd_closeness closeness;
    unsigned later_evidence; /* as in the closeness, for literals that came afterwards */
    unsigned held, failed, untested;
    uint32_t skips;                  /* a bit for each enum nidsd_skip that its packets had */
    const struct nidsd_rule *passer; /* a pass rule that matched in it, or NULL */
    unsigned finding_count;
    struct nidsd_finding findings[NIDSD_EXPLAIN_FINDINGS];
};

/* What became of a match. */
enum nidsd_fate {
    NIDSD_FATE_ALERTED,
    NIDSD_FATE_PASSED,
    NIDSD_FATE_SUPPRESSED,
    NIDSD_FATE_LIMITED,
    NIDSD_FATE_OVERFLOWED,
    NIDSD_FATE_SILENT, /* the rule is not one that alerts */
    NIDSD_FATE_AWAITED_PASS,
    NIDSD_FATE_COUNT,
};

struct nidsd_fate_tally {
    uint64_t matches;
    unsigned example_count;
    struct nidsd_fate_example {
        struct nidsd_occasion occasion;
        const struct nidsd_limit *limit; /* or NULL */
        const struct nidsd_rule *passer; /* or NULL */
    } examples[NIDSD_EXPLAIN_EXAMPLES];
};

struct nidsd_explanation {
    const struct nidsd_rule *rule;
    const struct nidsd_outline *outline;
    struct nidsd_fate_tally fates[NIDSD_FATE_COUNT];
    size_t miss_count; /* of flows in which it never matched */
    struct nidsd_near_miss misses[NIDSD_EXPLAIN_FLOWS];
};

/* For the worker of a compiled set, which it makes parse every short field. NULL for want of
 * memory. */
struct nidsd_explainer *nidsd_explainer_new(struct nidsd_rules *rules,
                                            const struct nidsd_rule *rule,
                                            const struct nidsd_outline *outline);
void nidsd_explainer_free(struct nidsd_explainer *explainer);
/* Once the worker is flushed. The closest flow comes first. */
const struct nidsd_explanation *nidsd_explainer_finish(struct nidsd_explainer *explainer);

/* The engine calls these if detector->explainer is set. */

#define NIDSD_EXPLAINS __attribute__((cold))

/* After the packet's alerts are settled. "ran" says whether nidsd_detect() had it. */
NIDSD_EXPLAINS void nidsd_explain_packet(struct nidsd_detector *detector,
                                         const struct nidsd_inspection *inspection, bool ran);
/* After a pass over match.tx. */
NIDSD_EXPLAINS void nidsd_explain_transaction(struct nidsd_detector *detector, bool done);
NIDSD_EXPLAINS void nidsd_explain_frame(struct nidsd_detector *detector, unsigned type,
                                        const struct nidsd_view *view);
NIDSD_EXPLAINS void nidsd_explain_match(struct nidsd_detector *detector,
                                        const struct nidsd_rule *rule);
/* All else of the rule held, and this script did not. */
NIDSD_EXPLAINS void nidsd_explain_objection(struct nidsd_detector *detector,
                                            const struct nidsd_rule *rule,
                                            const struct nidsd_check *script);
/* The limit is the one that decided, or NULL. */
NIDSD_EXPLAINS void nidsd_explain_fate(struct nidsd_detector *detector,
                                       const struct nidsd_rule *rule, enum nidsd_fate fate,
                                       const struct nidsd_limit *limit);
NIDSD_EXPLAINS void nidsd_explain_pass(struct nidsd_detector *detector,
                                       const struct nidsd_rule *passer);
