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
static bool view_body(const struct nidsd_pass *pass, const struct nidsd_field *field,
                      const struct nidsd_field_query *query, struct nidsd_view *view)
{
    struct nidsd_body_view window = { .last = true };
    bool due;
    const struct nidsd_body *body = read_body(pass, field, query, &window, &due);
    if (!body)
        return false;
    *view = (struct nidsd_view){ window.bytes, window.offset, !window.last };
    if (body->at_once && view->partial && !(pass->tx->body_ended >> query->direction & 1)) {
        view->open_ended = true;
        view->provisional = body->size < body->minimum;
    }
    return true;
}

static inline bool read_value(const struct nidsd_pass *pass,
                              const struct nidsd_value_source *source,
                              const struct nidsd_field_query *query, struct nidsd_view *view)
{
    struct nidsd_match *match = &pass->detector->match;
    *view = (struct nidsd_view){ 0 };
    if (source->is_body ? !view_body(pass, source->field, query, view)
                        : !source->field->bytes(match->parser, query, &view->bytes))
        return false;
    if (source->transformed && !nidsd_buffer_transform(source->transformed, match, &view->bytes))
        view->bytes.length = 0;
    return true;
}

static void read_all_values(const struct nidsd_pass *pass, const struct nidsd_value_source *source,
                            struct nidsd_field_query query, struct nidsd_cached_value *cached)
{
    cached->list.length = 0;
    for (struct nidsd_view view; read_value(pass, source, &query, &view); query.index++)
        nidsd_detect_append(pass->detector, &cached->list, &view, sizeof(view));
    cached->views = (const struct nidsd_view *)cached->list.data;
    cached->count = cached->list.length / sizeof(struct nidsd_view);
}

static inline const struct nidsd_cached_value *values_of(const struct nidsd_pass *pass,
                                                         const struct nidsd_value_source *source,
                                                         enum nidsd_direction direction)
{
    struct nidsd_detector *detector = pass->detector;
    struct nidsd_cached_value *cached = &detector->values[2 * source->buffer_id + direction];
    if (cached->pass == detector->tx_pass)
        return cached;
    cached->pass = detector->tx_pass;
    struct nidsd_field_query query = { pass->tx, direction, 0, source->field->argument };
    if (source->field->multiple) {
        read_all_values(pass, source, query, cached);
    } else {
        cached->views = &cached->only;
        cached->count = read_value(pass, source, &query, &cached->only);
    }
    return cached;
}

const struct nidsd_view *nidsd_pass_values(const struct nidsd_pass *pass,
                                           const struct nidsd_buffer *buffer,
                                           enum nidsd_direction direction, size_t *count)
{
    struct nidsd_value_source source = nidsd_value_source_of(buffer, pass->app, direction);
    const struct nidsd_cached_value *values = values_of(pass, &source, direction);
    *count = values->count;
    return values->views;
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
    const struct nidsd_index *index = live->index;
    if (live->spots)
        nidsd_index_look_up(index, 0, live->spots, view->bytes, view->offset, visit, detector);
    if (view->bytes.length < live->shortest || view->bytes.length <= seen)
        return;
    nidsd_detect_scan(detector, index, 0, view->bytes, seen);
    nidsd_detect_visit_found(detector, index, visit);
}

/* Also tells how many of its bytes have been scanned before. */
static bool is_body_due(const struct nidsd_pass *pass, const struct nidsd_value_source *source,
                        uint32_t index, size_t *seen)
{
    struct nidsd_field_query query = { pass->tx, pass->direction, index, source->field->argument };
    struct nidsd_body_view window = { 0 };
    bool due = true;
    read_body(pass, source->field, &query, &window, &due);
    *seen = source->transformed ? 0 : window.seen;
    return due || pass->reviews;
}

static void prefilter_field(const struct nidsd_pass *pass, const struct nidsd_live_index *live,
                            nidsd_rule_visitor *visit)
{
    const struct nidsd_value_source *source = &live->source;
    const struct nidsd_cached_value *values = values_of(pass, source, pass->direction);
    for (uint32_t index = 0; index < values->count; index++) {
        size_t seen = 0;
        if (!source->is_body || is_body_due(pass, source, index, &seen))
            prefilter_view(pass, live, &values->views[index], seen, visit);
    }
}

static void prefilter_fields(const struct nidsd_pass *pass)
{
    const struct nidsd_profile *profile = pass->detector->profile;
    unsigned stage = pass->tx->stage[pass->direction];
    uint32_t parts = pass->tx->parts[pass->direction];
    for (size_t i = 0; i < profile->indexes.count; i++) {
        const struct nidsd_live_index *live = &profile->indexes.items[i];
        const struct nidsd_value_source *source = &live->source;
        if (source->stage > stage || nidsd_parts_lack(parts, source->needs))
            continue;
        if (source->is_body ? pass->body_grew : source->stage >= pass->first_stage)
            prefilter_field(pass, live, nidsd_detect_consider);
        else if (!source->is_body && pass->files_revised)
            prefilter_field(pass, live, consider_for_files);
    }
}

void nidsd_pass_gather(const struct nidsd_pass *pass)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_profile *profile = detector->profile;
    unsigned stage = pass->tx->stage[pass->direction];
    if (pass->first_stage < profile->field_stages || pass->body_grew || pass->files_revised)
        prefilter_fields(pass);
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
