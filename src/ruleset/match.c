#include "ruleset/match.h"

enum outcome {
    MATCHED,
    FAILED_HERE,
    FAILED_FOR_GOOD
};

enum {
    PLAIN_RETRIES = 8, /* after these, a walk keeps floors */
    MAX_FLOORS = 64,
};

/*
 * Until a step jumps, each content is tried at ever later places, and what follows depends on
 * nothing but that place. So each has a "floor", before which no match of it can lead anywhere.
 * With floors the work is linear, and repeats of one content cannot use up the steps.
 */
struct walk {
    const struct nidsd_step *first;
    const struct nidsd_step *end;
    struct nidsd_match *match;
    const struct nidsd_view *view;
    uint64_t steps_left;
    uint64_t retries;
    size_t floor_count;
    size_t *floors; /* by step */
};

void nidsd_match_gave_up(struct nidsd_match *match, enum nidsd_counter counter)
{
    match->counters[counter]++;
    nidsd_packet_skip(match->packet, NIDSD_SKIP_DETECT_LIMIT);
}

static void begin_floors(struct walk *walk)
{
    size_t most = nidsd_min(walk->end - walk->first, MAX_FLOORS);
    while (walk->floor_count < most && !(walk->first[walk->floor_count].flags & NIDSD_STEP_JUMPS))
        walk->floors[walk->floor_count++] = 0;
}

/* NULL for a step that has none. */
static size_t *floor_of(const struct walk *walk, const struct nidsd_step *step)
{
    const unsigned flags = NIDSD_STEP_CONTENT | NIDSD_STEP_FINDS;
    size_t index = step - walk->first;
    return index < walk->floor_count && (step->flags & flags) == flags ? &walk->floors[index]
                                                                       : NULL;
}

/* The content was not within reach. The one before it must come near to its next occurrence. */
static enum outcome leap(const struct walk *walk, const struct nidsd_step *step, size_t cursor)
{
    const struct nidsd_content *content = step->data;
    if (!(content->flags & NIDSD_CONTENT_WITHIN))
        return FAILED_FOR_GOOD;
    size_t *floor = floor_of(walk, step);
    int64_t start = (int64_t)cursor + content->start.number;
    struct nidsd_slice bytes = walk->view->bytes;
    const uint8_t *next = nidsd_needle_find(
        &content->needle, nidsd_slice_after(bytes, nidsd_max(*floor, start < 0 ? 0 : start)));
    if (!next)
        return FAILED_FOR_GOOD;
    *floor = next - bytes.data;

    int64_t least_cursor =
        (int64_t)*floor + content->needle.length - content->start.number - content->span.number;
    while (step > walk->first) {
        size_t *earlier = floor_of(walk, --step);
        if (!earlier)
            continue;
        int64_t least = least_cursor - ((const struct nidsd_content *)step->data)->needle.length;
        *earlier = nidsd_max(*earlier, least < 0 ? 0 : least);
        break;
    }
    return FAILED_HERE;
}

/* Recursion is as deep as the section has steps, which the parser bounds. */
static enum outcome walk_from(struct walk *walk, const struct nidsd_step *step, size_t cursor)
{
    if (step == walk->end)
        return MATCHED;
    if (walk->steps_left-- == 0) {
        nidsd_match_gave_up(walk->match, NIDSD_COUNTER_RECURSION_LIMIT);
        return FAILED_FOR_GOOD;
    }
    size_t *floor = floor_of(walk, step);
    struct nidsd_position position = { cursor, floor ? *floor : 0 };
    while (step->match(step->data, walk->match, walk->view, &position)) {
        enum outcome rest = walk_from(walk, step + 1, position.cursor);
        if (rest != FAILED_HERE || !position.resume)
            return rest;
        if (++walk->retries == PLAIN_RETRIES)
            begin_floors(walk);
        floor = floor_of(walk, step);
        if (floor)
            position.resume = *floor = nidsd_max(*floor, position.resume);
        position.cursor = cursor;
    }
    if ((step->flags & (NIDSD_STEP_RELATIVE | NIDSD_STEP_FINAL)) != NIDSD_STEP_RELATIVE)
        return FAILED_FOR_GOOD;
    return floor ? leap(walk, step, cursor) : FAILED_HERE;
}

bool nidsd_section_match(const struct nidsd_section *section, struct nidsd_match *match,
                         const struct nidsd_view *view)
{
    size_t floors[MAX_FLOORS];
    struct walk walk = {
        .first = section->steps,
        .end = section->steps + section->step_count,
        .match = match,
        .view = view,
        .steps_left = match->step_limit,
        .floors = floors,
    };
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
