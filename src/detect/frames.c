/* The frame phase. Frame rules are few, and have no prefilter. */
#include "detect/explain/explain.h"
#include "detect/phases.h"

/* An unfinished frame is inspected each time it has grown by this much. */
enum {
    FRAME_STEP = 2500
};

struct frame_view {
    struct nidsd_view view;
    size_t seen;
};

static bool sections_match(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                           struct nidsd_view view)
{
    struct nidsd_slice plain = view.bytes;
    for (size_t i = 0; i < rule->section_count; i++) {
        const struct nidsd_section *section = &rule->sections[i];
        view.bytes = plain;
        if (section->buffer->kind == NIDSD_BUFFER_FRAME &&
            !(nidsd_buffer_transform(section->buffer, &detector->match, &view.bytes) &&
              nidsd_section_match(section, &detector->match, &view)))
            return false;
    }
    return true;
}

static struct nidsd_tx *tx_of(const struct nidsd_app *app, const struct nidsd_app_frame *frame)
{
    struct nidsd_tx *tx = app->state.first;
    while (tx && tx->id != frame->tx_id)
        tx = tx->next;
    return tx;
}

static bool evaluate(struct nidsd_detector *detector, const struct nidsd_rule *rule,
                     const struct nidsd_app_frame *frame, const struct frame_view *window)
{
    struct nidsd_view earlier = { nidsd_slice_first(window->view.bytes, window->seen),
                                  window->view.offset, true };
    if (!nidsd_detect_begin_rule(detector, rule) || !sections_match(detector, rule, window->view) ||
        (window->seen && sections_match(detector, rule, earlier)))
        return false;
    struct nidsd_tx *tx = tx_of(detector->match.flow->app, frame);
    return nidsd_detect_matched(detector,
                                (struct nidsd_alert){ .rule = rule,
                                                      .tx = tx,
                                                      .in_stream = detector->stream != NULL,
                                                      .has_frame = true,
                                                      .frame = *frame,
                                                      .frame_bytes = window->view.bytes });
}

NIDSD_RARE static void evaluate_metered(struct nidsd_detector *detector,
                                        const struct nidsd_rule *rule,
                                        const struct nidsd_app_frame *frame,
                                        const struct frame_view *window)
{
    nidsd_meter_start(detector->meter);
    nidsd_meter_stop(detector->meter, rule->info.index, evaluate(detector, rule, frame, window));
}

static void run_rules(struct nidsd_detector *detector, const struct nidsd_app_frame *frame,
                      const struct frame_view *window)
{
    const struct nidsd_flow *flow = detector->match.flow;
    const struct nidsd_rule_list *rules =
        &detector->plan->apps[flow->app_id][detector->match.direction].on_frame;
    if (detector->explainer)
        nidsd_explain_frame(detector, frame->type, &window->view);
    for (size_t i = 0; i < rules->count; i++) {
        const struct nidsd_gate *gate = nidsd_gate_of(detector, rules->items[i]);
        const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, rules->items[i]);
        if (nidsd_rule_section(rule, NIDSD_BUFFER_FRAME)->buffer->frame_type != frame->type ||
            !nidsd_gate_fits(gate, detector->profile->headers) || !nidsd_gate_opens(detector, gate))
            continue;
        if (detector->meter)
            evaluate_metered(detector, rule, frame, window);
        else
            evaluate(detector, rule, frame, window);
    }
}

/* Returns whether the frame is done with. */
static bool inspect_in_stream(struct nidsd_detector *detector, struct nidsd_app_frame *frame)
{
    const struct nidsd_inspection *inspection = detector->inspection;
    const struct nidsd_stream *stream = &inspection->flow->tcp->streams[inspection->direction];
    uint64_t end = nidsd_min(frame->end, stream->offered);
    bool complete = end == frame->end || inspection->ended;
    bool due = complete || detector->inline_mode || inspection->flush ||
               end >= frame->inspected + FRAME_STEP;
    if (!due || end <= frame->inspected)
        return complete;
    uint64_t start =
        frame->inspected - nidsd_min(frame->inspected - frame->start, detector->look_back);
    start = nidsd_max(start, nidsd_stream_start(stream));
    struct frame_view window = {
        { nidsd_stream_bytes(stream, start, end), start - frame->start, !complete },
        nidsd_max(frame->inspected, start) - start,
    };
    if (window.view.bytes.length)
        run_rules(detector, frame, &window);
    frame->inspected = end;
    return complete;
}

static void inspect_in_datagram(struct nidsd_detector *detector,
                                const struct nidsd_app_frame *frame)
{
    struct nidsd_slice bytes = nidsd_slice_first(detector->match.packet->payload, frame->end);
    struct frame_view window = { { nidsd_slice_after(bytes, frame->start) } };
    run_rules(detector, frame, &window);
}

void nidsd_detect_frames(struct nidsd_detector *detector)
{
    const struct nidsd_flow *flow = detector->match.flow;
    struct nidsd_bytes *list = &flow->app->frames[detector->match.direction];
    size_t count;
    struct nidsd_app_frame *frames = nidsd_frames_of(list, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!flow->tcp)
            inspect_in_datagram(detector, &frames[i]);
        else if (!inspect_in_stream(detector, &frames[i]))
            frames[kept++] = frames[i];
    }
    list->length = kept * sizeof(*frames);
}
