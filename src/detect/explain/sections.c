/* Finds the steps that fail, by giving the engine's own walk more and more of a section. */
#include "detect/explain/attempt.h"
#include "proto/body.h"
#include "ruleset/keyword.h"

enum {
    MOVES_CURSOR = NIDSD_STEP_FINDS | NIDSD_STEP_JUMPS,
    OTHER_EVIDENCE = 4, /* the worth, in bytes, of a regular expression that matches */
    MAX_VALUES_TRIED = 256,
    ROUNDS = 5,
};

enum substance {
    SOME_BYTES = 1,
    MORE_BEYOND_A_LIMIT
};

struct glimpse {
    struct nidsd_view view;
    size_t cursor;
    bool seen;
};

/* A step that always holds, and tells where the walk has got to. */
static bool take_glimpse(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                         struct nidsd_position *position)
{
    *(struct glimpse *)data = (struct glimpse){ *view, position->cursor, true };
    return true;
}

static struct nidsd_trial *trial_of(const struct nidsd_attempt *attempt, const void *subject)
{
    size_t i = 0;
    while (i < attempt->outline->conditions.count &&
           attempt->outline->conditions.items[i].subject != subject)
        i++;
    return &attempt->trials[i];
}

static unsigned evidence_of(const struct nidsd_trial *trial)
{
    const struct nidsd_content *content = nidsd_step_wanted_content(trial->step);
    if (!content)
        return trial->result == NIDSD_TRIAL_HOLDS && (trial->step->flags & NIDSD_STEP_FINDS)
                   ? OTHER_EVIDENCE
                   : 0;
    size_t place;
    if (trial->result == NIDSD_TRIAL_HOLDS)
        return content->needle.length;
    return nidsd_needle_resemblance(&content->needle, trial->sample.view.bytes, &place);
}

struct hunt {
    const struct nidsd_content *content;
    size_t cursor;
    size_t resemblance;
};

/* A step that always fails, so that the walk offers it every cursor. */
static bool weigh_cursor(const void *data, struct nidsd_match *match, const struct nidsd_view *view,
                         struct nidsd_position *position)
{
    struct hunt *hunt = (struct hunt *)data;
    int64_t start = (int64_t)position->cursor + nidsd_operand_offset(hunt->content->start, match);
    struct nidsd_slice window = nidsd_slice_after(view->bytes, start < 0 ? 0 : start);
    window = nidsd_slice_first(window, nidsd_operand_offset(hunt->content->span, match) + 1);
    size_t place;
    size_t resemblance = nidsd_needle_resemblance(&hunt->content->needle, window, &place);
    if (resemblance > hunt->resemblance)
        *hunt = (struct hunt){ hunt->content, position->cursor, resemblance };
    return false;
}

/* The steps before a failed "within" may match in many places; this finds the one that was meant.
 */
static void choose_cursor(const struct nidsd_attempt *attempt, struct nidsd_trial *trial,
                          struct nidsd_step *kept, size_t count)
{
    struct hunt hunt = { nidsd_step_wanted_content(trial->step), trial->cursor };
    if (!hunt.content || !(hunt.content->flags & NIDSD_CONTENT_WITHIN))
        return;
    kept[count] = (struct nidsd_step){ weigh_cursor, &hunt, NIDSD_STEP_RELATIVE };
    const struct nidsd_section part = { trial->section->buffer, kept, count + 1 };
    nidsd_section_match(&part, &attempt->detector->match, &trial->sample.view);
    trial->cursor = hunt.cursor;
}

/* A step that fails is left out, and so are those that start from where it would have ended. */
static struct nidsd_closeness try_sample(const struct nidsd_attempt *attempt,
                                         const struct nidsd_section *section,
                                         const struct nidsd_sample *sample)
{
    struct nidsd_step kept[NIDSD_MAX_STEPS + 1];
    struct nidsd_section part = { section->buffer, kept };
    struct nidsd_closeness closeness = { .substance = sample->view.bytes.length != 0 };
    struct glimpse glimpse = { 0 };
    size_t count = 0;
    bool adrift = false;
    for (size_t i = 0; i < section->step_count; i++) {
        const struct nidsd_step *step = &section->steps[i];
        struct nidsd_trial *trial = trial_of(attempt, step->data);
        *trial =
            (struct nidsd_trial){ NIDSD_TRIAL_UNTESTED, section, step, *sample, glimpse.cursor };
        if (!adrift || !(step->flags & NIDSD_STEP_RELATIVE)) {
            kept[count] = *step;
            kept[count + 1] = (struct nidsd_step){ take_glimpse, &glimpse };
            part.step_count = count + 2;
            bool holds = nidsd_section_match(&part, &attempt->detector->match, &sample->view);
            trial->result = holds ? NIDSD_TRIAL_HOLDS : NIDSD_TRIAL_FAILS;
            if (!holds)
                choose_cursor(attempt, trial, kept, count);
            count += holds;
            adrift = step->flags & MOVES_CURSOR ? !holds : adrift;
        }
        closeness.missing += trial->result != NIDSD_TRIAL_HOLDS;
        closeness.evidence += evidence_of(trial);
    }
    return closeness;
}

static void set_results(const struct nidsd_attempt *attempt, const struct nidsd_section *section,
                        enum nidsd_trial_result first, enum nidsd_trial_result others)
{
    for (size_t i = 0; i < section->step_count; i++) {
        *trial_of(attempt, section->steps[i].data) =
            (struct nidsd_trial){ i ? others : first, section, &section->steps[i] };
    }
}

/* The origins may be NULL. */
static void try_views(struct nidsd_attempt *attempt, const struct nidsd_section *section,
                      const struct nidsd_view *views, const char *const *origins, size_t count)
{
    struct nidsd_sample best = { 0 };
    struct nidsd_closeness closest = { UINT32_MAX };
    for (size_t i = 0; i < nidsd_min(count, MAX_VALUES_TRIED) && closest.missing; i++) {
        struct nidsd_sample sample = { views[i], origins ? origins[i] : NULL, i, count };
        if (views[i].partial && !views[i].bytes.length)
            continue;
        struct nidsd_closeness closeness = try_sample(attempt, section, &sample);
        if (closeness.missing < closest.missing ||
            (closeness.missing == closest.missing && closeness.evidence > closest.evidence)) {
            closest = closeness;
            best = sample;
        }
    }
    if (!best.count) {
        set_results(attempt, section, NIDSD_TRIAL_FAILS, NIDSD_TRIAL_UNTESTED);
        return;
    }
    if (count > 1)
        try_sample(attempt, section, &best);
    attempt->closeness.evidence += closest.evidence;
    attempt->closeness.substance += closest.substance;
}

static void try_payload(struct nidsd_attempt *attempt, const struct nidsd_section *section)
{
    const struct nidsd_detector *detector = attempt->detector;
    const struct nidsd_match *match = &detector->match;
    const struct nidsd_chunk *chunk = &detector->chunk;
    unsigned flags = attempt->rule->flags;
    bool hidden = attempt->trials[0].result == NIDSD_TRIAL_FAILS;
    bool reads_stream = detector->stream && (flags & NIDSD_RULE_IN_STREAM) && !hidden;
    struct nidsd_view views[3];
    const char *origins[3];
    size_t count = 0;
    if (reads_stream && match->tx &&
        (nidsd_gate_of(detector, attempt->rule->info.index)->flags & NIDSD_GATE_HAS_BODY)) {
        origins[count] = "the stream";
        views[count] = (struct nidsd_view){ nidsd_stream_bytes(
            detector->stream, match->flow->app->message_start[match->direction],
            nidsd_stream_ready(detector->stream)) };
        count += views[count].bytes.length != 0;
    } else if (reads_stream && chunk->bytes.length) {
        origins[count] = "the stream";
        views[count++] = (struct nidsd_view){ nidsd_slice_after(chunk->bytes, chunk->history) };
        origins[count] = "the stream";
        views[count] = (struct nidsd_view){ chunk->bytes };
        count += chunk->history && (flags & NIDSD_RULE_FLOATING) && !match->tx;
    }
    bool is_tcp = match->packet->tuple.protocol == IPPROTO_TCP;
    bool only_stream = (is_tcp && (flags & NIDSD_RULE_ONLY_STREAM)) ||
                       (reads_stream && match->tx) ||
                       (detector->inspection->in_stream && !(flags & NIDSD_RULE_IN_PACKET));
    origins[count] = attempt->joined ? "the stream" : "the packet's payload";
    views[count] = (struct nidsd_view){ hidden ? match->packet->payload : detector->payload };
    count += views[count].bytes.length && (hidden || !only_stream);
    try_views(attempt, section, views, origins, count);
}

/* With no parser to make the buffer, the raw bytes still tell which flow was meant. */
static void guess_from_raw_bytes(struct nidsd_attempt *attempt, const struct nidsd_section *section)
{
    const struct nidsd_detector *detector = attempt->detector;
    bool hidden = attempt->trials[0].result == NIDSD_TRIAL_FAILS;
    if (!hidden && nidsd_attempt_app_fits(attempt)) {
        set_results(attempt, section, NIDSD_TRIAL_FAILS, NIDSD_TRIAL_UNTESTED);
        return;
    }
    struct nidsd_slice raw =
        !hidden && (detector->inspection->in_stream || detector->chunk.bytes.length)
            ? detector->chunk.bytes
            : detector->match.packet->payload;
    set_results(attempt, section, NIDSD_TRIAL_UNTESTED, NIDSD_TRIAL_UNTESTED);
    for (size_t i = 0; i < section->step_count; i++) {
        const struct nidsd_content *content = nidsd_step_wanted_content(&section->steps[i]);
        if (content && nidsd_needle_find(&content->needle, raw)) {
            trial_of(attempt, content)->result = NIDSD_TRIAL_LIKELY;
            attempt->closeness.evidence += content->needle.length;
        }
    }
    attempt->closeness.substance += raw.length != 0;
}

static enum nidsd_direction direction_of(const struct nidsd_attempt *attempt,
                                         const struct nidsd_section *section)
{
    return section->direction == NIDSD_ANY_DIRECTION ? attempt->detector->match.direction
                                                     : section->direction;
}

const struct nidsd_body *nidsd_attempt_cut_body(const struct nidsd_attempt *attempt,
                                                const struct nidsd_trial *trial)
{
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_field *field =
        match->tx ? trial->section->buffer->fields[match->flow->app_id] : NULL;
    if (!field || !field->body || !trial->sample.count)
        return NULL;
    struct nidsd_field_query query = { match->tx, direction_of(attempt, trial->section),
                                       trial->sample.index, field->argument };
    const struct nidsd_body *body = field->body(match->parser, &query);
    return body && nidsd_body_full(body) ? body : NULL;
}

/* Of a flow's messages, the one that has the literals in some other part is the closest. */
static void weigh_message(struct nidsd_attempt *attempt, const struct nidsd_section *section)
{
    const struct nidsd_detector *detector = attempt->detector;
    const struct nidsd_match *match = &detector->match;
    struct nidsd_slice message = match->packet->payload;
    if (detector->stream)
        message =
            nidsd_stream_bytes(detector->stream, match->flow->app->message_start[match->direction],
                               nidsd_stream_ready(detector->stream));
    for (size_t i = 0; i < section->step_count; i++) {
        const struct nidsd_content *content = nidsd_step_wanted_content(&section->steps[i]);
        if (content && !evidence_of(trial_of(attempt, content)) &&
            nidsd_needle_find(&content->needle, message))
            attempt->closeness.evidence += content->needle.length / 2;
    }
    attempt->closeness.substance += SOME_BYTES;
}

static void try_field(struct nidsd_attempt *attempt, const struct nidsd_section *section)
{
    struct nidsd_detector *detector = attempt->detector;
    const struct nidsd_match *match = &detector->match;
    enum nidsd_direction direction = direction_of(attempt, section);
    const struct nidsd_field *field = section->buffer->fields[match->flow->app_id];
    bool ready = field && field->stage[direction] <= match->tx->stage[direction];
    size_t count = 0;
    const struct nidsd_view *views =
        ready ? nidsd_detect_values(detector, section->buffer, direction,
                                    attempt->done || !attempt->ran, &count)
              : NULL;
    if (section->absence == NIDSD_ABSENCE_REQUIRED && (count || !ready)) {
        struct nidsd_trial *trial = trial_of(attempt, section->buffer);
        *trial = (struct nidsd_trial){ NIDSD_TRIAL_FAILS, section, .sample.count = count };
        trial->sample.view = count ? views[0] : trial->sample.view;
        attempt->closeness.substance += SOME_BYTES;
    }
    if (!section->step_count || (ready && !count && section->absence == NIDSD_ABSENCE_MATCHES))
        return;
    try_views(attempt, section, views, NULL, count);
    weigh_message(attempt, section);
    if (nidsd_attempt_cut_body(attempt, trial_of(attempt, section->steps[0].data)))
        attempt->closeness.substance += MORE_BEYOND_A_LIMIT;
}

/* For a header of the packet, or a frame. */
static void try_transformed(struct nidsd_attempt *attempt, const struct nidsd_section *section,
                            struct nidsd_view view)
{
    bool exists = nidsd_buffer_transform(section->buffer, &attempt->detector->match, &view.bytes);
    try_views(attempt, section, &view, NULL, exists);
}

static void try_section(struct nidsd_attempt *attempt, const struct nidsd_section *section,
                        const struct glimpse *decoded)
{
    const struct nidsd_match *match = &attempt->detector->match;
    struct nidsd_view view = { 0 };
    enum nidsd_buffer_kind kind = section->buffer->kind;
    if (kind == NIDSD_BUFFER_PAYLOAD) {
        try_payload(attempt, section);
    } else if (kind == NIDSD_BUFFER_FIELD && match->tx) {
        try_field(attempt, section);
    } else if (kind == NIDSD_BUFFER_FRAME && attempt->frame) {
        try_transformed(attempt, section, *attempt->frame);
    } else if (kind == NIDSD_BUFFER_FIELD || kind == NIDSD_BUFFER_FRAME) {
        guess_from_raw_bytes(attempt, section);
        if (section->absence == NIDSD_ABSENCE_REQUIRED)
            trial_of(attempt, section->buffer)->result = NIDSD_TRIAL_UNTESTED;
    } else if (kind == NIDSD_BUFFER_DECODED && decoded->seen) {
        try_views(attempt, section, &decoded->view, NULL, 1);
    } else if (kind == NIDSD_BUFFER_PACKET && nidsd_attempt_transport_fits(attempt) &&
               section->buffer->read_packet(match->packet, &view.bytes)) {
        try_transformed(attempt, section, view);
    } else {
        set_results(attempt, section, NIDSD_TRIAL_UNTESTED, NIDSD_TRIAL_UNTESTED);
    }
}

/* The engine's order, in which a value is extracted before it is read. */
static unsigned round_of(const struct nidsd_buffer *buffer)
{
    switch (buffer->kind) {
    case NIDSD_BUFFER_PACKET:
        return 0;
    case NIDSD_BUFFER_PAYLOAD:
        return 3;
    case NIDSD_BUFFER_DECODED:
        return 4;
    default:
        return 1 + nidsd_buffer_is_body(buffer);
    }
}

void nidsd_attempt_sections(struct nidsd_attempt *attempt)
{
    const struct nidsd_rule *rule = attempt->rule;
    struct nidsd_match *match = &attempt->detector->match;
    /* base64_decode runs the section on its output. Here it only hands that output over. */
    struct glimpse decoded = { 0 };
    const struct nidsd_step step = { take_glimpse, &decoded };
    const struct nidsd_section stand_in = { .steps = &step, .step_count = 1 };
    match->decoded_section = &stand_in;
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < rule->section_count; i++) {
            match->capture_count = 0;
            if (round_of(rule->sections[i].buffer) == round)
                try_section(attempt, &rule->sections[i], &decoded);
        }
    }
    match->decoded_section = NULL;
}
