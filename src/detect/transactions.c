/*
 * The transaction phase. A field is prefiltered once, when its stage is reached, and a body at each
 * pass. A candidate waits in the transaction until all its buffers are there, and is then evaluated
 * as a whole.
 */
#include "detect/explain/explain.h"
#include "detect/noted.h"
#include "detect/phases.h"
#include "proto/file.h"

enum outcome {
    MATCHED,
    NOT_YET,
    NEVER
};

/* One pass over one direction of a transaction. */
struct pass {
    struct nidsd_detector *detector;
    struct nidsd_tx *tx;
    enum nidsd_direction direction;
    unsigned app;
    unsigned first_stage; /* the stages from here to the transaction's own are new */
    bool done;            /* this is the last pass */
    bool reviews;         /* it is for newer rules, on what earlier passes have covered */
    bool body_grew;
    uint64_t body_size;
    uint64_t body_window;
    uint64_t body_minimum;
};

static const struct nidsd_body *read_body(const struct pass *pass, const struct nidsd_field *field,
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
static bool read_value(const struct pass *pass, const struct nidsd_buffer *buffer,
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

/* Each value is read and transformed once in a pass, however many rules test it. */
static const struct nidsd_view *values_of(const struct pass *pass,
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
             query.index++) {
            if (!nidsd_bytes_append(&detector->pool, &cached->views,
                                    nidsd_slice_of(&view, sizeof(view))))
                nidsd_match_gave_up(&detector->match, NIDSD_COUNTER_STATE_MEMCAP);
        }
    }
    *count = cached->views.length / sizeof(struct nidsd_view);
    return (const struct nidsd_view *)cached->views.data;
}

NIDSD_METERED const struct nidsd_view *nidsd_detect_values(struct nidsd_detector *detector,
                                                           const struct nidsd_buffer *buffer,
                                                           enum nidsd_direction direction,
                                                           bool done, size_t *count)
{
    const struct nidsd_match *match = &detector->match;
    struct pass pass = { detector, match->tx, match->direction, match->flow->app_id, .done = done };
    return values_of(&pass, buffer, direction, count);
}

static void consider(void *user, uint32_t rule)
{
    struct nidsd_detector *detector = user;
    if (nidsd_gate_fits(nidsd_gate_of(detector, rule), detector->profile->headers))
        nidsd_candidates_add(&detector->candidates, rule);
}

static void prefilter_view(const struct pass *pass, const struct nidsd_live_index *live,
                           const struct nidsd_view *view, size_t seen)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_index *index = live->field->index;
    nidsd_index_look_up(index, 0, live->spots, view->bytes, view->offset, consider, detector);
    if (!live->scans || view->bytes.length <= seen)
        return;
    nidsd_detect_scan(detector, index, 0, view->bytes, seen);
    for (size_t i = 0; i < detector->hit_count; i++) {
        struct nidsd_rule_run run = index->runs[detector->hits[i].pattern];
        for (size_t j = 0; j < run.count; j++)
            consider(detector, index->rules[run.first + j]);
    }
}

static void prefilter_field(const struct pass *pass, const struct nidsd_live_index *live)
{
    const struct nidsd_field *field = live->field->field;
    const struct nidsd_buffer *buffer = live->field->buffer;
    size_t count;
    const struct nidsd_view *views = values_of(pass, buffer, pass->direction, &count);
    for (uint32_t index = 0; index < count; index++) {
        struct nidsd_field_query query = { pass->tx, pass->direction, index, field->argument };
        struct nidsd_body_view window = { 0 };
        bool due = true;
        if (field->body)
            read_body(pass, field, &query, &window, &due);
        if (due || pass->reviews)
            prefilter_view(pass, live, &views[index], buffer->transform_count ? 0 : window.seen);
    }
}

/* Looks for bodies that are due for a pass and, once it is over, marks them as inspected. */
static void visit_bodies(struct pass *pass, bool mark)
{
    struct nidsd_parser *parser = pass->detector->match.parser;
    uint64_t fields = pass->detector->plan->apps[pass->app][pass->direction].body_fields;
    while (fields) {
        const struct nidsd_field *field = &parser->protocol->fields[nidsd_bit_pop(&fields)];
        struct nidsd_field_query query = { pass->tx, pass->direction, 0, field->argument };
        if (field->stage[pass->direction] > pass->tx->stage[pass->direction])
            continue;
        struct nidsd_body *body;
        for (; (field->multiple || !query.index) && (body = field->body(parser, &query));
             query.index++) {
            struct nidsd_body_view view;
            if (!nidsd_body_view(body, pass->done, &view))
                continue;
            pass->body_grew = true;
            pass->body_size = nidsd_max(pass->body_size, body->size);
            pass->body_window = nidsd_max(pass->body_window, body->window);
            pass->body_minimum = nidsd_max(pass->body_minimum, body->minimum);
            if (mark)
                nidsd_body_mark_inspected(body, &view);
        }
    }
}

static void gather_candidates(const struct pass *pass)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_profile *profile = detector->profile;
    unsigned stage = pass->tx->stage[pass->direction];
    for (size_t i = 0; i < profile->indexes.count; i++) {
        const struct nidsd_field *field = profile->indexes.items[i].field->field;
        unsigned ready = field->stage[pass->direction];
        if (ready <= stage && (field->body ? pass->body_grew : ready >= pass->first_stage))
            prefilter_field(pass, &profile->indexes.items[i]);
    }
    const struct nidsd_rule_list *direct = &profile->direct[NIDSD_DIRECT_TX];
    for (size_t i = 0; i < direct->count; i++) {
        const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, direct->items[i]);
        unsigned ready = rule->stages[pass->app][pass->direction];
        if (ready <= stage && ready >= pass->first_stage)
            nidsd_candidates_add(&detector->candidates, direct->items[i]);
    }
    const struct nidsd_rule_list *on_event =
        &detector->plan->apps[pass->app][pass->direction].on_event;
    for (size_t i = 0; (pass->tx->events[0] | pass->tx->events[1]) && i < on_event->count; i++)
        consider(detector, on_event->items[i]);
    const uint32_t *carried = (const uint32_t *)detector->carried.data;
    for (size_t i = 0; i < detector->carried.length / sizeof(*carried); i++)
        nidsd_candidates_add(&detector->candidates, carried[i]);
}

static bool is_about_files(const struct pass *pass, const struct nidsd_section *section)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[pass->app];
    const struct nidsd_field *field = section->buffer->fields[pass->app];
    return field && nidsd_protocol_has_files(protocol) &&
           field < protocol->fields + NIDSD_FILE_FIELD_COUNT;
}

static enum outcome match_field(const struct pass *pass, const struct nidsd_section *section)
{
    enum nidsd_direction direction =
        section->direction == NIDSD_ANY_DIRECTION ? pass->direction : section->direction;
    bool may_grow = section->buffer->fields[pass->app]->body && !pass->done;
    size_t count;
    const struct nidsd_view *views = values_of(pass, section->buffer, direction, &count);
    struct nidsd_match *match = &pass->detector->match;
    size_t first = match->first_file;
    for (size_t i = first && is_about_files(pass, section) ? first : 0; i < count; i++) {
        if (section->absence == NIDSD_ABSENCE_REQUIRED)
            return NEVER;
        if ((views[i].bytes.length || !views[i].partial) &&
            nidsd_section_match(section, match, &views[i])) {
            if (is_about_files(pass, section))
                match->files_used = nidsd_max(match->files_used, i + 1);
            return MATCHED;
        }
    }
    if (may_grow)
        return NOT_YET;
    return count == 0 && section->absence != NIDSD_ABSENCE_FAILS ? MATCHED : NEVER;
}

/* The look-back stops at the start of the message: earlier bytes are another transaction's. */
static bool chunk_matches(const struct pass *pass, const struct nidsd_rule *rule,
                          const struct nidsd_section *section)
{
    struct nidsd_detector *detector = pass->detector;
    struct nidsd_chunk chunk = detector->chunk;
    if (chunk.bytes.length == 0)
        return false;
    uint64_t start = nidsd_stream_ready(detector->stream) - chunk.bytes.length;
    uint64_t message = detector->match.flow->app->message_start[pass->direction];
    size_t foreign = nidsd_min(nidsd_max(message, start) - start, chunk.history);
    chunk.bytes = nidsd_slice_after(chunk.bytes, foreign);
    chunk.history -= foreign;
    return nidsd_detect_in_chunk(detector, rule, section, &chunk);
}

/* For a rule that waits for its buffers. Its payload must not depend on what they yield. */
static bool chunk_matches_early(const struct pass *pass, const struct nidsd_rule *rule)
{
    const struct nidsd_section *section = nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
    if (!section || !(rule->flags & NIDSD_RULE_IN_STREAM))
        return false;
    for (size_t i = 0; i < section->step_count; i++) {
        unsigned flags = section->steps[i].flags;
        bool is_content = flags & NIDSD_STEP_CONTENT;
        if (is_content ? flags & NIDSD_STEP_JUMPS : !(flags & NIDSD_STEP_FINDS))
            return false;
    }
    return chunk_matches(pass, rule, section);
}

static bool payload_matches(const struct pass *pass, const struct nidsd_rule *rule,
                            const struct nidsd_section *section)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_stream *stream = detector->stream;
    struct nidsd_view view = { detector->payload };
    if (stream && (rule->flags & NIDSD_RULE_IN_STREAM)) {
        if (!(nidsd_gate_of(detector, rule->info.index)->flags & NIDSD_GATE_HAS_BODY))
            return chunk_matches(pass, rule, section);
        uint64_t start = detector->match.flow->app->message_start[pass->direction];
        view.bytes = nidsd_stream_bytes(stream, start, nidsd_stream_ready(stream));
    }
    return view.bytes.length && nidsd_section_match(section, &detector->match, &view);
}

static enum outcome after_failure(const struct nidsd_rule *rule, const struct nidsd_gate *gate)
{
    bool retried = (rule->flags & NIDSD_RULE_RETRIED) || (gate->flags & NIDSD_GATE_HAS_BODY);
    return retried ? NOT_YET : NEVER;
}

static enum outcome evaluate(const struct pass *pass, struct nidsd_noted_rule *noted)
{
    uint32_t index = noted->rule;
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_gate *gate = nidsd_gate_of(detector, index);
    const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, index);
    const uint8_t *stages = rule->stages[pass->app];
    if (stages[pass->direction] > pass->tx->stage[pass->direction] ||
        ((rule->flags & NIDSD_RULE_BOTH_DIRECTIONS) &&
         stages[NIDSD_TO_SERVER] > pass->tx->stage[NIDSD_TO_SERVER])) {
        noted->stream_matched = noted->stream_matched || chunk_matches_early(pass, rule);
        return NOT_YET;
    }
    if (!nidsd_gate_opens(detector, gate) || !nidsd_detect_begin_rule(detector, rule))
        return after_failure(rule, gate);
    /* The short buffers first, as a failure there is for good. */
    for (int bodies = 0; bodies <= !!(gate->flags & NIDSD_GATE_HAS_BODY); bodies++) {
        for (size_t i = 0; i < rule->section_count; i++) {
            const struct nidsd_field *field = rule->sections[i].buffer->fields[pass->app];
            enum outcome outcome = field && (field->body != NULL) == bodies
                                       ? match_field(pass, &rule->sections[i])
                                       : MATCHED;
            if (outcome != MATCHED)
                return outcome;
        }
    }
    const struct nidsd_section *payload = nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
    if (payload && !payload_matches(pass, rule, payload) && !noted->stream_matched)
        return NOT_YET;
    struct nidsd_alert alert = { rule, .tx = pass->tx, .in_stream = detector->stream != NULL };
    return nidsd_detect_matched(detector, alert) ? MATCHED : after_failure(rule, gate);
}

NIDSD_METERED static enum outcome evaluate_metered(const struct pass *pass,
                                                   struct nidsd_noted_rule *noted)
{
    nidsd_meter_start(pass->detector->meter);
    enum outcome outcome = evaluate(pass, noted);
    nidsd_meter_stop(pass->detector->meter, noted->rule, outcome == MATCHED);
    return outcome;
}

/* After a match. A later file that is still open may yet give the rule one of its own. */
static uint16_t files_done_with(const struct pass *pass, uint32_t index)
{
    const struct nidsd_rule *rule = nidsd_rules_at(pass->detector->plan->rules, index);
    uint16_t count = pass->detector->match.files_used;
    if (count == 0 || (rule->flags & NIDSD_RULE_BOTH_DIRECTIONS))
        return 0;
    while (count < nidsd_files_in(pass->tx, pass->direction) &&
           nidsd_file_at(pass->tx, pass->direction, count)->state != NIDSD_FILE_OPEN)
        count++;
    return count;
}

/*
 * Evaluates the rule unless it has fired, and notes it for the next pass or a review. A rule
 * that fired on a file gets another turn with later ones.
 */
static void advance(const struct pass *pass, struct nidsd_noted_rule noted)
{
    struct nidsd_detector *detector = pass->detector;
    if (!noted.fired || (noted.files && noted.files < nidsd_files_in(pass->tx, pass->direction))) {
        detector->match.first_file = noted.files;
        detector->match.files_used = 0;
        enum outcome outcome =
            detector->meter ? evaluate_metered(pass, &noted) : evaluate(pass, &noted);
        detector->match.first_file = 0;
        if (outcome == MATCHED) {
            noted.fired = true;
            noted.files = files_done_with(pass, noted.rule);
        } else if (!noted.fired && (outcome == NEVER || pass->body_size > noted.until)) {
            return;
        }
    }
    if (pass->done && !noted.fired)
        return;
    noted.identity = nidsd_rule_identity(nidsd_rules_at(detector->plan->rules, noted.rule));
    if (!nidsd_bytes_append(&detector->pool, &detector->next_rules,
                            nidsd_slice_of(&noted, sizeof(noted))))
        nidsd_match_gave_up(&detector->match, NIDSD_COUNTER_STATE_MEMCAP);
}

/* Goes through the fresh candidates and the noted rules together, in running order. */
static void run_rules(const struct pass *pass)
{
    struct nidsd_detector *detector = pass->detector;
    struct nidsd_bytes *list = &pass->tx->rules[pass->direction];
    const struct nidsd_noted_rule *noted = (const struct nidsd_noted_rule *)list->data;
    size_t count = list->length / sizeof(*noted);
    size_t next = 0;
    detector->next_rules.length = 0;
    while (detector->candidates.count) {
        struct nidsd_noted_rule fresh = { nidsd_candidates_pop(&detector->candidates) };
        for (; next < count && noted[next].rule < fresh.rule; next++)
            advance(pass, noted[next]);
        if (next < count && noted[next].rule == fresh.rule)
            fresh = noted[next++];
        fresh.until = UINT64_MAX;
        if (nidsd_gate_of(detector, fresh.rule)->flags & NIDSD_GATE_LITERAL_IN_BODY)
            fresh.until = nidsd_max(pass->body_size + pass->body_window, pass->body_minimum);
        advance(pass, fresh);
    }
    for (; next < count; next++)
        advance(pass, noted[next]);
    list->length = 0;
    if (!nidsd_bytes_append(detector->match.parser->pool, list,
                            nidsd_bytes_slice(&detector->next_rules)))
        nidsd_match_gave_up(&detector->match, NIDSD_COUNTER_STATE_MEMCAP);
}

static void inspect(struct nidsd_detector *detector, struct nidsd_tx *tx)
{
    enum nidsd_direction direction = detector->match.direction;
    unsigned stage = tx->stage[direction];
    unsigned done_stage = detector->match.parser->protocol->done_stage[direction];
    if ((tx->absent >> direction & 1) || tx->next_stage[direction] > done_stage)
        return;
    bool done = stage >= done_stage || detector->inspection->ended;
    if (done && tx->files)
        nidsd_files_end(detector->match.parser, tx, direction);
    bool revised = tx->revised >> direction & 1;
    struct pass pass = {
        .detector = detector,
        .tx = tx,
        .direction = direction,
        .app = detector->match.flow->app_id,
        .first_stage = revised ? 0 : tx->next_stage[direction],
        .done = done,
    };
    visit_bodies(&pass, false);
    bool waits_for_stream = detector->chunk.bytes.length && tx->rules[direction].length &&
                            detector->profile->reads_stream;
    if (pass.first_stage > stage && !pass.body_grew && !pass.done && !detector->carried.length &&
        !waits_for_stream)
        return;
    detector->tx_pass++;
    detector->match.tx = tx;
    gather_candidates(&pass);
    run_rules(&pass);
    if (detector->explainer)
        nidsd_explain_transaction(detector, pass.done);
    detector->match.tx = NULL;
    if (pass.body_grew)
        visit_bodies(&pass, true);
    tx->revised &= ~(1 << direction);
    tx->next_stage[direction] = (pass.done ? done_stage : stage) + 1;
}

void nidsd_detect_transactions(struct nidsd_detector *detector)
{
    struct nidsd_app *app = detector->match.flow->app;
    app->changed &= ~(1 << detector->match.direction);
    for (struct nidsd_tx *tx = app->state.first; tx; tx = tx->next)
        inspect(detector, tx);
}

/* Keeps the list as it is, but for the newer candidates that it does not have. */
static void run_newer_rules(const struct pass *pass, uint32_t since)
{
    struct nidsd_detector *detector = pass->detector;
    struct nidsd_bytes *list = &pass->tx->rules[pass->direction];
    detector->next_rules.length = 0;
    while (detector->candidates.count) {
        uint32_t index = nidsd_candidates_pop(&detector->candidates);
        if (nidsd_rules_at(detector->plan->rules, index)->changed > since &&
            !nidsd_noted_has(list, index))
            advance(pass, (struct nidsd_noted_rule){ .rule = index, .until = UINT64_MAX });
    }
    if (!nidsd_noted_merge(detector->match.parser->pool, list, &detector->next_rules))
        nidsd_match_gave_up(&detector->match, NIDSD_COUNTER_STATE_MEMCAP);
}

NIDSD_METERED void nidsd_detect_review_transactions(struct nidsd_detector *detector, uint32_t since)
{
    struct nidsd_match *match = &detector->match;
    enum nidsd_direction direction = match->direction;
    for (struct nidsd_tx *tx = match->flow->app->state.first; tx; tx = tx->next) {
        if ((tx->absent >> direction & 1) || tx->next_stage[direction] == 0)
            continue;
        struct pass pass = { detector,
                             tx,
                             direction,
                             match->flow->app_id,
                             .done = tx->next_stage[direction] >
                                     match->parser->protocol->done_stage[direction],
                             .reviews = true,
                             .body_grew = true };
        detector->tx_pass++;
        match->tx = tx;
        gather_candidates(&pass);
        run_newer_rules(&pass, since);
        match->tx = NULL;
    }
}
