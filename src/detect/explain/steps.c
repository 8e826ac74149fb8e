/* Says why a step failed: where its literal is instead, or what the buffer has in its place. */
#include <inttypes.h>
#include <stdio.h>

#include "detect/explain/attempt.h"
#include "proto/body.h"
#include "ruleset/keyword.h"

enum {
    MAX_QUOTED = 48,
    MAX_DIFFERENCES = 4,
    TELLING_LENGTH = 3, /* a shorter literal is anywhere by chance */
    MAX_COMPARED = 256,
};

struct quote {
    char text[5 * MAX_QUOTED + sizeof("\"\"...")];
};

/* As a content is written. */
static struct quote quote(struct nidsd_slice bytes)
{
    struct quote quoted;
    char *out = stpcpy(quoted.text, "\"");
    bool in_hex = false;
    for (size_t i = 0; i < nidsd_min(bytes.length, MAX_QUOTED); i++) {
        uint8_t byte = bytes.data[i];
        bool plain = byte >= ' ' && byte <= '~' && !strchr("\"|;\\", byte);
        if (plain)
            out += sprintf(out, "%s%c", in_hex ? "|" : "", byte);
        else
            out += sprintf(out, "%c%02x", in_hex ? ' ' : '|', byte);
        in_hex = !plain;
    }
    sprintf(out, "%s\"%s", in_hex ? "|" : "", bytes.length > MAX_QUOTED ? "..." : "");
    return quoted;
}

static struct quote quote_at(struct nidsd_slice bytes, size_t start, size_t length)
{
    return quote(nidsd_slice_first(nidsd_slice_after(bytes, start), length));
}

size_t nidsd_needle_resemblance(const struct nidsd_needle *needle, struct nidsd_slice bytes,
                                size_t *place)
{
    size_t compared = nidsd_min(needle->length, MAX_COMPARED);
    size_t too_many = 1 + nidsd_min(needle->length / 4, MAX_DIFFERENCES);
    size_t fewest = too_many;
    for (size_t at = 0; fewest && at + needle->length <= bytes.length; at++) {
        size_t differences = 0;
        for (size_t i = 0; i < compared && differences < fewest; i++)
            differences += nidsd_lower(bytes.data[at + i]) != nidsd_lower(needle->bytes[i]);
        if (differences < fewest) {
            fewest = differences;
            *place = at;
        }
    }
    return fewest < too_many ? needle->length - fewest : 0;
}

/* Runs the step on a changed copy of its content. Returns where that is, or -1. */
static int64_t find_variant(const struct nidsd_attempt *attempt, const struct nidsd_trial *trial,
                            const struct nidsd_content *variant)
{
    struct nidsd_position position = { trial->cursor };
    if (!trial->step->match(variant, &attempt->detector->match, &trial->sample.view, &position))
        return -1;
    return (int64_t)(position.cursor - variant->needle.length);
}

static int64_t find_in_any_case(const struct nidsd_attempt *attempt,
                                const struct nidsd_trial *trial)
{
    struct nidsd_content variant = *(const struct nidsd_content *)trial->step->data;
    uint8_t *bytes = nidsd_arena_copy(attempt->detector->match.scratch, variant.needle.bytes,
                                      variant.needle.length);
    if (!bytes)
        return -1;
    variant.needle = nidsd_needle_of(bytes, variant.needle.length, true);
    return find_variant(attempt, trial, &variant);
}

/* The offsets in the view at which the content may start, the first and the last. */
static void allowed_starts(const struct nidsd_attempt *attempt, const struct nidsd_trial *trial,
                           int64_t starts[2])
{
    const struct nidsd_content *content = trial->step->data;
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_view *view = &trial->sample.view;
    starts[0] = nidsd_operand_offset(content->start, match);
    starts[0] += content->flags & NIDSD_CONTENT_RELATIVE ? (int64_t)trial->cursor : 0;
    starts[0] -= content->flags & NIDSD_CONTENT_ABSOLUTE ? (int64_t)view->offset : 0;
    starts[1] = INT64_MAX;
    if (content->flags & (NIDSD_CONTENT_DEPTH | NIDSD_CONTENT_WITHIN))
        starts[1] = starts[0] + nidsd_operand_offset(content->span, match) - content->needle.length;
}

/* The first place from "wanted" on, or else the last before it; -1 if there is none. */
static int64_t find_near(const struct nidsd_needle *needle, struct nidsd_slice bytes,
                         int64_t wanted)
{
    int64_t place = -1;
    while (place < wanted || place < 0) {
        const uint8_t *next = nidsd_needle_find(needle, nidsd_slice_after(bytes, place + 1));
        if (!next)
            break;
        place = next - bytes.data;
    }
    return place;
}

static void describe_misplaced(struct nidsd_finding *finding, const struct nidsd_trial *trial,
                               const int64_t starts[2], int64_t place)
{
    const struct nidsd_content *content = trial->step->data;
    const struct nidsd_view *view = &trial->sample.view;
    int64_t base = (int64_t)view->offset;
    size_t length = content->needle.length;
    char demand[96];
    if (place >= starts[0] && place <= starts[1])
        snprintf(demand, sizeof(demand), "end the buffer, which has %zu more",
                 view->bytes.length - place - length);
    else if (starts[1] == INT64_MAX)
        snprintf(demand, sizeof(demand), "start at %" PRId64 " or later", base + starts[0]);
    else if (starts[0] == starts[1])
        snprintf(demand, sizeof(demand), "start at %" PRId64, base + starts[0]);
    else
        snprintf(demand, sizeof(demand), "start between %" PRId64 " and %" PRId64, base + starts[0],
                 base + starts[1]);
    nidsd_finding_say(finding, "It is at offset %" PRId64 ", but must %s.", base + place, demand);
}

/* The fault may lie with the content before, if that matched elsewhere by chance. */
static void describe_forerunner(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                                const struct nidsd_trial *trial, int64_t place)
{
    const struct nidsd_content *content = trial->step->data;
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_content *before =
        trial->step > trial->section->steps ? nidsd_step_wanted_content(trial->step - 1) : NULL;
    int64_t end = place - nidsd_operand_offset(content->start, match);
    if (!before || !(content->flags & NIDSD_CONTENT_WITHIN) || end < 0)
        return;
    uint64_t slack = nidsd_operand_offset(content->span, match) - content->needle.length;
    size_t start = end - nidsd_min(end, slack + before->needle.length);
    struct nidsd_slice window =
        nidsd_slice_after(nidsd_slice_first(trial->sample.view.bytes, end), start);
    size_t near;
    size_t alike = nidsd_needle_resemblance(&before->needle, window, &near);
    if (!alike || nidsd_needle_find(&before->needle, window))
        return;
    nidsd_finding_say(finding, "The content before it is %s at offset %" PRIu64 ": %s.",
                      alike == before->needle.length ? "in another case" : "nearly matched",
                      trial->sample.view.offset + start + near,
                      quote_at(window, near, before->needle.length).text);
}

static bool find_in_fields(struct nidsd_finding *finding, const struct nidsd_match *match,
                           const struct nidsd_needle *needle)
{
    enum {
        MAX_VALUES = 256
    };
    const struct nidsd_protocol *protocol = match->parser->protocol;
    const struct nidsd_field *tightest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < protocol->field_count; i++) {
        const struct nidsd_field *field = &protocol->fields[i];
        if (!field->bytes || field->stage[match->direction] > match->tx->stage[match->direction])
            continue;
        struct nidsd_field_query query = { match->tx, match->direction, 0, field->argument };
        struct nidsd_slice value;
        for (; query.index < (field->multiple ? MAX_VALUES : 1) &&
               field->bytes(match->parser, &query, &value);
             query.index++) {
            if (value.length < least && nidsd_needle_find(needle, value)) {
                least = value.length;
                tightest = field;
            }
        }
    }
    if (tightest)
        nidsd_finding_say(finding, "It is in %.*s instead.", (int)strcspn(tightest->names, "|"),
                          tightest->names);
    return tightest != NULL;
}

static void look_elsewhere(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                           const struct nidsd_needle *needle)
{
    const struct nidsd_detector *detector = attempt->detector;
    const struct nidsd_match *match = &detector->match;
    if (needle->length < TELLING_LENGTH || (match->tx && find_in_fields(finding, match, needle)))
        return;
    const struct nidsd_stream *stream = detector->stream;
    if (nidsd_needle_find(needle, match->packet->payload) ||
        (stream && nidsd_needle_find(needle, nidsd_stream_bytes(stream, 0, stream->end))))
        nidsd_finding_say(finding, "It is in the raw %s instead.", stream ? "stream" : "packet");
    else
        finding->sought = needle;
}

/* Returns the place to show. */
static size_t describe_lacking(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                               const struct nidsd_trial *trial)
{
    const struct nidsd_content *content = trial->step->data;
    const struct nidsd_needle *needle = &content->needle;
    struct nidsd_slice bytes = trial->sample.view.bytes;
    uint64_t base = trial->sample.view.offset;
    int64_t place = find_in_any_case(attempt, trial);
    if (place >= 0) {
        nidsd_finding_say(finding, "It is at offset %" PRIu64 " in another case: %s.", base + place,
                          quote_at(bytes, place, needle->length).text);
        return place;
    }
    int64_t starts[2];
    allowed_starts(attempt, trial, starts);
    bool at_end = content->flags & NIDSD_CONTENT_ENDS_WITH;
    place = find_near(needle, bytes, at_end ? INT64_MAX : starts[0]);
    size_t near = 0;
    size_t alike = place < 0 ? nidsd_needle_resemblance(needle, bytes, &near) : 0;
    if (place >= 0) {
        describe_misplaced(finding, trial, starts, place);
        describe_forerunner(finding, attempt, trial, place);
    } else {
        nidsd_finding_say(finding, "It is not in this buffer.");
    }
    size_t focus = place < 0 ? trial->cursor : (size_t)place;
    if (alike) {
        focus = near;
        nidsd_finding_say(finding, "The nearest is at offset %" PRIu64 "%s: %s.", base + near,
                          alike == needle->length ? ", in another case" : "",
                          quote_at(bytes, near, needle->length).text);
    } else if (starts[0] == starts[1] && starts[0] >= 0 && starts[0] < (int64_t)bytes.length) {
        focus = starts[0];
        nidsd_finding_say(finding, "Offset %" PRIu64 " has %s.", base + focus,
                          quote_at(bytes, focus, needle->length).text);
    }
    if (place < 0)
        look_elsewhere(finding, attempt, needle);
    return focus;
}

static size_t describe_unwanted(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                                const struct nidsd_trial *trial)
{
    struct nidsd_content variant = *(const struct nidsd_content *)trial->step->data;
    variant.flags &= ~NIDSD_CONTENT_NEGATED;
    int64_t place = find_variant(attempt, trial, &variant);
    if (place < 0) {
        nidsd_finding_say(finding, "It could still come, in bytes that were not yet there.");
        return trial->cursor;
    }
    nidsd_finding_say(finding, "It must not be there, and is at offset %" PRIu64 ".",
                      trial->sample.view.offset + place);
    return place;
}

static size_t describe_other(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                             const struct nidsd_trial *trial)
{
    const struct nidsd_view *view = &trial->sample.view;
    struct nidsd_slice keyword = nidsd_slice_text(finding->condition->keyword);
    bool relative = trial->step->flags & NIDSD_STEP_RELATIVE;
    uint64_t value;
    size_t end;
    if (nidsd_step_read_number(trial->step, &attempt->detector->match, view, trial->cursor, &value,
                               &end)) {
        nidsd_finding_say(
            finding, "The value is %" PRIu64 " (0x%" PRIx64 "), and ends at offset %" PRIu64 ".",
            value, value, view->offset + end - (end != 0));
        if (nidsd_slice_is_nocase(keyword, "byte_jump"))
            nidsd_finding_say(finding, "The jump leads out of the buffer.");
        return end;
    }
    int score;
    const char *lack = nidsd_step_dataset_lack(trial->step, view, &score);
    if (lack && score >= 0)
        nidsd_finding_say(finding, "%s, with the score %d.", lack, score);
    else if (lack)
        nidsd_finding_say(finding, "%s.", lack);
    else if (nidsd_slice_starts_nocase(keyword, "byte_"))
        nidsd_finding_say(finding, "There is no number to read at that place.");
    else if (nidsd_slice_is_nocase(keyword, "pcre") || nidsd_slice_is_nocase(keyword, "regex"))
        nidsd_finding_say(finding, strstr(finding->condition->text, ":!")
                                       ? "The expression must not match, and does."
                                       : "The expression does not match.");
    else if (view->offset + view->bytes.length == 0)
        nidsd_finding_say(finding, "The buffer is absent or empty.");
    else
        nidsd_finding_say(finding, "The buffer has %" PRIu64 " bytes%s.",
                          view->offset + view->bytes.length, view->partial ? " so far" : "");
    if (relative)
        nidsd_finding_say(finding, "It counts from offset %" PRIu64 ", which leaves %zu.",
                          view->offset + trial->cursor,
                          nidsd_slice_after(view->bytes, trial->cursor).length);
    return relative ? trial->cursor : 0;
}

static void describe_no_buffer(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                               const struct nidsd_trial *trial)
{
    const struct nidsd_match *match = &attempt->detector->match;
    const struct nidsd_buffer *buffer = trial->section->buffer;
    const struct nidsd_content *content =
        trial->step ? nidsd_step_wanted_content(trial->step) : NULL;
    if (buffer->kind == NIDSD_BUFFER_PAYLOAD)
        nidsd_finding_say(finding, "There was no payload to inspect.");
    else if (match->tx)
        nidsd_finding_say(finding, "The message has no %s.", buffer->name);
    else
        nidsd_finding_say(finding, "Nothing from the %s was parsed as far as %s.",
                          nidsd_sender_name(match->direction), buffer->name);
    if (content)
        look_elsewhere(finding, attempt, &content->needle);
}

static void show_sample(struct nidsd_finding *finding, const struct nidsd_trial *trial,
                        size_t focus)
{
    const struct nidsd_sample *sample = &trial->sample;
    const struct nidsd_buffer *buffer = trial->section->buffer;
    const char *state = buffer->transform_count ? ", transformed" : "";
    char name[sizeof(finding->buffer)];
    if (sample->origin)
        snprintf(name, sizeof(name), "%s", sample->origin);
    else if (sample->count > 1)
        snprintf(name, sizeof(name), "%s (%zu of %zu)%s", buffer->name, sample->index + 1,
                 sample->count, state);
    else
        snprintf(name, sizeof(name), "%s%s", buffer->name, state);
    nidsd_finding_show(finding, name, sample->view.bytes, focus);
    finding->buffer_start = sample->view.offset;
}

void nidsd_finding_of_step(struct nidsd_finding *finding, const struct nidsd_attempt *attempt,
                           const struct nidsd_trial *trial)
{
    if (!trial->sample.count) {
        describe_no_buffer(finding, attempt, trial);
        return;
    }
    size_t focus = 0;
    if (!trial->step)
        nidsd_finding_say(finding, "The message has it.");
    else if (nidsd_step_wanted_content(trial->step))
        focus = describe_lacking(finding, attempt, trial);
    else if (trial->step->flags & NIDSD_STEP_CONTENT)
        focus = describe_unwanted(finding, attempt, trial);
    else
        focus = describe_other(finding, attempt, trial);
    const struct nidsd_body *body = nidsd_attempt_cut_body(attempt, trial);
    if (body)
        nidsd_finding_say(
            finding, "Only the body's first %" PRIu64 " bytes were inspected; see %s-body-limit.",
            body->limit, attempt->detector->match.direction ? "response" : "request");
    show_sample(finding, trial, focus);
}
