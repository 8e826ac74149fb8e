#include "ruleset/match.h"

enum outcome {
    MATCHED,
    FAILED_HERE,
    FAILED_FOR_GOOD
};

struct walk {
    const struct nidsd_step *end;
    struct nidsd_match *match;
    const struct nidsd_view *view;
    uint64_t steps_left;
};

void nidsd_match_gave_up(struct nidsd_match *match, enum nidsd_counter counter)
{
    match->counters[counter]++;
    nidsd_packet_skip(match->packet, NIDSD_SKIP_DETECT_LIMIT);
}

/* Recursion is as deep as the section has steps, which the parser bounds. */
static enum outcome walk_from(struct walk *walk, const struct nidsd_step *step, size_t cursor)
{
    if (step == walk->end)
        return MATCHED;
    struct nidsd_position position = { 0 };
    do {
        if (walk->steps_left-- == 0) {
            nidsd_match_gave_up(walk->match, NIDSD_COUNTER_RECURSION_LIMIT);
            return FAILED_FOR_GOOD;
        }
        position.cursor = cursor;
        if (!step->match(step->data, walk->match, walk->view, &position))
            break;
        enum outcome rest = walk_from(walk, step + 1, position.cursor);
        if (rest != FAILED_HERE)
            return rest;
        if (!position.resume)
            return FAILED_HERE;
    } while (true);
    unsigned dependence = step->flags & (NIDSD_STEP_RELATIVE | NIDSD_STEP_FINAL);
    return dependence == NIDSD_STEP_RELATIVE ? FAILED_HERE : FAILED_FOR_GOOD;
}

bool nidsd_section_match(const struct nidsd_section *section, struct nidsd_match *match,
                         const struct nidsd_view *view)
{
    struct walk walk = { section->steps + section->step_count, match, view, match->step_limit };
    return walk_from(&walk, section->steps, 0) == MATCHED;
}

bool nidsd_buffer_transform(const struct nidsd_buffer *buffer, struct nidsd_match *match,
                            struct nidsd_slice *bytes)
{
    for (size_t i = 0; i < buffer->transform_count; i++) {
        const struct nidsd_transform *transform = &buffer->transforms[i];
        if (!transform->apply(transform->data, match, *bytes, bytes))
            return false;
    }
    return true;
}
