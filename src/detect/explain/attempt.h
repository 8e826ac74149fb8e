/* One try of every condition of the explained rule. Shared by the explainer's files. */
#pragma once

#include "detect/explain/explain.h"
#include "detect/phases.h"

enum nidsd_trial_result {
    NIDSD_TRIAL_HOLDS,
    NIDSD_TRIAL_FAILS,
    NIDSD_TRIAL_UNTESTED,
    NIDSD_TRIAL_LIKELY, /* it has no buffer to be tested in, but the raw bytes are promising */
};

/* A value of a buffer, and where it is from. */
struct nidsd_sample {
    struct nidsd_view view;
    const char *origin; /* for the payload: the packet or the stream; else NULL */
    size_t index;
    size_t count; /* of the buffer's values; with 0 there is no view */
};

struct nidsd_trial {
    enum nidsd_trial_result result;
    const struct nidsd_section *section; /* these four for a step or an absence */
    const struct nidsd_step *step;
    struct nidsd_sample sample;
    size_t cursor;
};

struct nidsd_attempt {
    struct nidsd_detector *detector;
    const struct nidsd_rule *rule;
    const struct nidsd_outline *outline;
    struct nidsd_trial *trials; /* one for each condition, and a spare */

    bool ran;    /* the engine ran the rules on this packet */
    bool done;   /* the transaction, if match.tx is set, will get no further */
    bool joined; /* the packet is made up, with a chunk of the stream as its payload */
    const struct nidsd_view *frame;     /* or NULL */
    const struct nidsd_check *objector; /* the script that the rule failed at, or NULL */

    /* The results. */
    bool turned;    /* the header of a "<>" rule fits better the other way round */
    bool wrong_way; /* the header would fit a packet in the opposite direction */
    struct nidsd_closeness closeness;
};

/* explain_attempt.c. False if the rule is not about this kind of occasion at all. */
bool nidsd_attempt_run(struct nidsd_attempt *attempt);
bool nidsd_attempt_app_fits(const struct nidsd_attempt *attempt);
bool nidsd_attempt_transport_fits(const struct nidsd_attempt *attempt);

/* explain_sections.c. Tries the steps, and adds to the closeness's evidence and substance. */
void nidsd_attempt_sections(struct nidsd_attempt *attempt);
/* The body of a section, if it was cut at its limit. */
const struct nidsd_body *nidsd_attempt_cut_body(const struct nidsd_attempt *attempt,
                                                const struct nidsd_trial *trial);

/* explain_finding.c. For a condition that failed in the attempt that was run last. */
void nidsd_finding_make(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                        size_t condition);
/* Adds a sentence, if there is room. */
__attribute__((format(printf, 2, 3))) void nidsd_finding_say(struct nidsd_finding *finding,
                                                             const char *format, ...);

/* Keeps the part of a buffer that is round the focus. */
void nidsd_finding_show(struct nidsd_finding *finding, const char *name, struct nidsd_slice bytes,
                        size_t focus);

/* explain_steps.c. */
void nidsd_finding_of_step(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                           const struct nidsd_trial *trial);
/* How many of the needle's bytes stand at the place most like it, in any case; 0 if none is. */
size_t nidsd_needle_resemblance(const struct nidsd_needle *needle, struct nidsd_slice bytes,
                                size_t *place);

/* A bit for each enum nidsd_app_id that the rule fits. */
static inline uint64_t nidsd_apps_of(const struct nidsd_rule *rule)
{
    return rule->header.apps & ~(uint64_t)rule->header.other_services;
}

/* NULL unless the step is a content that must be there. */
static inline const struct nidsd_content *nidsd_step_wanted_content(const struct nidsd_step *step)
{
    const struct nidsd_content *content = step->flags & NIDSD_STEP_CONTENT ? step->data : NULL;
    return content && !(content->flags & NIDSD_CONTENT_NEGATED) ? content : NULL;
}

static inline const char *nidsd_sender_name(enum nidsd_direction direction)
{
    return direction == NIDSD_TO_SERVER ? "client" : "server";
}
