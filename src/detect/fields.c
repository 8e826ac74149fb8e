/* The values of a transaction's fields, and the candidates that they call for. */
#include "detect/fields.h"

#include "proto/body.h"

static const struct nidsd_body *read_body(const struct nidsd_pass *pass,
                                          const struct nidsd_field *field,
                                          const struct nidsd_field_query *query,
                                          struct nidsd_body_view *view, bool *due)
{
    const struct nidsd_body *body = field->body(pass->detector->match.parser, query);
    if (!body)
        return NULL;
    *due = !pass->reviews &&
           nidsd_body_view(body, pass->done || query->direction != pass->direction, view);
    if (!*due) {
        /* What the last pass left, for a rule that became ready since. */
        uint64_t start = body->size - body->bytes.length;
        *view = (struct nidsd_body_view){
            .bytes = nidsd_slice_first(nidsd_bytes_slice(&body->bytes), body->inspected - start),
            .offset = start,
            .last = body->finished,
        };
    }
    return body;
}

/* A body that is there but has had no pass yet reads as partial and empty. */
static bool read_value(const struct nidsd_pass *pass, const struct nidsd_buffer *buffer,
                       const struct nidsd_field_query *query, struct nidsd_view *view)
{
    struct nidsd_match *match = &pass->detector->match;
    const struct nidsd_field *field = buffer->fields[pass->app];
    struct nidsd_body_view window = { .last = true };
    bool due;
    const struct nidsd_body *body =
        field->body ? read_body(pass, field, query, &window, &due) : NULL;
    if (field->body ? !body : !field->bytes(match->parser, query, &window.bytes))
        return false;
    *view = (struct nidsd_view){ window.bytes, window.offset, !window.last };
    if (body && body->at_once && view->partial && !(pass->tx->body_ended >> query->direction & 1)) {
        view->open_ended = true;
        view->provisional = body->size < body->minimum;
    }
    if (!nidsd_buffer_transform(buffer, match, &view->bytes))
        view->bytes.length = 0;
    return true;
}

const struct nidsd_view *nidsd_pass_values(const struct nidsd_pass *pass,
                                           const struct nidsd_buffer *buffer,
                                           enum nidsd_direction direction, size_t *count)
{
    struct nidsd_detector *detector = pass->detector;
    struct nidsd_cached_value *cached = &detector->values[2 * buffer->id + direction];
    if (cached->pass != detector->tx_pass) {
        const struct nidsd_field *field = buffer->fields[pass->app];
        struct nidsd_field_query query = { pass->tx, direction, 0, field->argument };
        struct nidsd_view view;
        cached->pass = detector->tx_pass;
        cached->views.length = 0;
        for (; (field->multiple || !query.index) && read_value(pass, buffer, &query, &view);
             query.index++)
            nidsd_detect_append(detector, &cached->views, &view, sizeof(view));
    }
    *count = cached->views.length / sizeof(struct nidsd_view);
    return (const struct nidsd_view *)cached->views.data;
}

NIDSD_RARE const struct nidsd_view *nidsd_detect_values(struct nidsd_detector *detector,
                                                        const struct nidsd_buffer *buffer,
                                                        enum nidsd_direction direction, bool done,
                                                        size_t *count)
{
    const struct nidsd_match *match = &detector->match;
    struct nidsd_pass pass = { detector, match->tx, match->direction, match->flow->app_id,
                               .done = done };
    return nidsd_pass_values(&pass, buffer, direction, count);
}

/* Which files are tracked depends on other rules and on the logs, so no other rule may notice. */
static void consider_for_files(void *user, uint32_t rule)
{
    const struct nidsd_detector *detector = user;
    if (nidsd_rules_at(detector->plan->rules, rule)->flags & NIDSD_RULE_TESTS_FILES)
        nidsd_detect_consider(user, rule);
}

static void prefilter_view(const struct nidsd_pass *pass, const struct nidsd_live_index *live,
                           const struct nidsd_view *view, size_t seen, nidsd_rule_visitor *visit)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_index *index = live->field->index;
    nidsd_index_look_up(index, 0, live->spots, view->bytes, view->offset, visit, detector);
    if (!live->scans || view->bytes.length <= seen)
        return;
    nidsd_detect_scan(detector, index, 0, view->bytes, seen);
    nidsd_detect_visit_found(detector, index, visit);
}

static void prefilter_field(const struct nidsd_pass *pass, const struct nidsd_live_index *live,
                            nidsd_rule_visitor *visit)
{
    const struct nidsd_field *field = live->field->field;
    const struct nidsd_buffer *buffer = live->field->buffer;
    size_t count;
    const struct nidsd_view *views = nidsd_pass_values(pass, buffer, pass->direction, &count);
    for (uint32_t index = 0; index < count; index++) {
        struct nidsd_field_query query = { pass->tx, pass->direction, index, field->argument };
        struct nidsd_body_view window = { 0 };
        bool due = true;
        if (field->body)
            read_body(pass, field, &query, &window, &due);
        if (due || pass->reviews)
            prefilter_view(pass, live, &views[index], buffer->transform_count ? 0 : window.seen,
                           visit);
    }
}

void nidsd_pass_gather(const struct nidsd_pass *pass)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_profile *profile = detector->profile;
    unsigned stage = pass->tx->stage[pass->direction];
    for (size_t i = 0; i < profile->indexes.count; i++) {
        const struct nidsd_live_index *live = &profile->indexes.items[i];
        if (live->stage > stage)
            continue;
        if (live->is_body ? pass->body_grew : live->stage >= pass->first_stage)
            prefilter_field(pass, live, nidsd_detect_consider);
        else if (!live->is_body && pass->files_revised)
            prefilter_field(pass, live, consider_for_files);
    }
    const struct nidsd_rule_list *direct = &profile->direct[NIDSD_DIRECT_TX];
    for (size_t i = 0; i < direct->count; i++) {
        const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, direct->items[i]);
        unsigned ready = rule->stages[pass->app][pass->direction];
        if (ready <= stage && ready >= pass->first_stage)
            nidsd_candidates_add(&detector->candidates, direct->items[i]);
        else if (ready <= stage && pass->files_revised)
            consider_for_files(detector, direct->items[i]);
    }
    const struct nidsd_rule_list *on_event =
        &detector->plan->apps[pass->app][pass->direction].on_event;
    bool has_events = pass->moved && (pass->tx->events[0] | pass->tx->events[1]);
    for (size_t i = 0; has_events && i < on_event->count; i++)
        nidsd_detect_consider(detector, on_event->items[i]);
    const uint32_t *carried = (const uint32_t *)detector->carried.data;
    for (size_t i = 0; i < detector->carried.length / sizeof(*carried); i++)
        nidsd_candidates_add(&detector->candidates, carried[i]);
}

static void consider_early(const struct nidsd_pass *pass, uint32_t index)
{
    const struct nidsd_rule *rule = nidsd_rules_at(pass->detector->plan->rules, index);
    unsigned ready = rule->stages[pass->app][pass->direction];
    if (ready != NIDSD_NEVER && ready > pass->tx->stage[pass->direction])
        nidsd_detect_consider(pass->detector, index);
}

static void note_early(void *user, uint32_t rule)
{
    struct nidsd_detector *detector = user;
    if (nidsd_gate_fits(nidsd_gate_of(detector, rule), detector->profile->headers))
        nidsd_detect_append(detector, &detector->early, &rule, sizeof(rule));
}

/* Once for a chunk, for which a thousand transactions may be waiting. */
static void scan_early(struct nidsd_detector *detector)
{
    if (detector->has_early)
        return;
    detector->has_early = true;
    detector->early.length = 0;
    nidsd_detect_scan(detector, detector->plan->early, 0, detector->chunk.bytes, 0);
    nidsd_detect_visit_found(detector, detector->plan->early, note_early);
}

void nidsd_pass_gather_early(const struct nidsd_pass *pass)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_app_plan *app_plan = &detector->plan->apps[pass->app][pass->direction];
    if (!pass->owns_chunk || pass->tx->stage[pass->direction] >= app_plan->early_stages)
        return;
    for (size_t i = 0; i < app_plan->early_direct.count; i++)
        consider_early(pass, app_plan->early_direct.items[i]);
    if (!detector->profile->scans_early)
        return;
    scan_early(detector);
    const uint32_t *found = (const uint32_t *)detector->early.data;
    for (size_t i = 0; i < detector->early.length / sizeof(*found); i++)
        consider_early(pass, found[i]);
}
