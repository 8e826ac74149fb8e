/* Gives the same frames to the engine as it ships and to one with a plain plan, and compares. */
#pragma once

#include "engine/worker.h"

struct twin_alert {
    const struct nidsd_rule_info *rule;
    struct {
        uint64_t sid;
        uint64_t flow_start_ns;
        uint64_t direction;
        uint64_t tx;    /* its id plus one, or 0 */
        uint64_t frame; /* its start plus one, or 0 */
        uint64_t in_stream;
        uint64_t blocked;
    } key; /* compared as bytes */
};

struct twin {
    struct nidsd_ruleset *ruleset;
    struct nidsd_worker *worker;
    NIDSD_VECTOR(struct twin_alert) alerts; /* of the latest frame */
};

struct twins {
    struct twin optimised;
    struct twin plain;
    bool *fired; /* by the rule's index */
    uint64_t frames;
    uint64_t alerts;
    uint64_t drops;
    uint64_t differences; /* each has been described on stderr */
};

/* The settings are lines of KEY=VALUE. Aborts if set-up fails. */
void twins_open(struct twins *twins, const char *rules, const char *settings);
void twins_inspect(struct twins *twins, struct nidsd_frame frame);
/* Ends every flow. */
void twins_flush(struct twins *twins);
void twins_close(struct twins *twins);

typedef void twin_stream_visitor(void *user, struct nidsd_stream *stream);
void twin_visit_streams(struct twin *twin, twin_stream_visitor *visit, void *user);
