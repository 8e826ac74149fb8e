/*
 * The transaction phase. A field is prefiltered once, when its stage is reached, and a body at each
 * pass. A candidate waits in the transaction until all its buffers are there, and is then evaluated
 * as a whole.
 */
#include "detect/explain/explain.h"
#include "detect/fields.h"
#include "detect/noted.h"
#include "proto/file.h"

enum outcome {
    MATCHED,
    NOT_YET,
    NEVER
};

static void visit_field(struct nidsd_pass *pass, const struct nidsd_field *field, bool mark)
{
    struct nidsd_parser *parser = pass->detector->match.parser;
    struct nidsd_field_query query = { pass->tx, pass->direction, 0, field->argument };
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

/* Looks for bodies that are due for a pass and, once it is over, marks them as inspected. */
static inline void visit_bodies(struct nidsd_pass *pass, bool mark)
{
    struct nidsd_parser *parser = pass->detector->match.parser;
    uint64_t fields = pass->detector->plan->apps[pass->app][pass->direction].body_fields;
    while (fields) {
        const struct nidsd_field *field = &parser->protocol->fields[nidsd_bit_pop(&fields)];
        if (field->stage[pass->direction] <= pass->tx->stage[pass->direction] &&
            !nidsd_parts_lack(pass->tx->parts[pass->direction], field->needs))
            visit_field(pass, field, mark);
    }
}

static bool is_about_files(const struct nidsd_pass *pass, const struct nidsd_section *section)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[pass->app];
    const struct nidsd_field *field = section->buffer->fields[pass->app];
    return field && nidsd_protocol_has_files(protocol) &&
           field < protocol->fields + NIDSD_FILE_FIELD_COUNT;
}

static enum outcome match_field(const struct nidsd_pass *pass, const struct nidsd_section *section)
{
    enum nidsd_direction direction =
        section->direction == NIDSD_ANY_DIRECTION ? pass->direction : section->direction;
    bool may_grow = section->buffer->fields[pass->app]->body && !pass->done;
    size_t count;
    const struct nidsd_view *views = nidsd_pass_values(pass, section->buffer, direction, &count);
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
static bool chunk_matches(const struct nidsd_pass *pass, const struct nidsd_rule *rule,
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

static bool chunk_matches_early(const struct nidsd_pass *pass, const struct nidsd_rule *rule)
{
    return pass->owns_chunk && nidsd_rule_matches_early(rule) &&
           chunk_matches(pass, rule, nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD));
}

static bool payload_matches(const struct nidsd_pass *pass, const struct nidsd_rule *rule,
                            const struct nidsd_section *section)
{
    struct nidsd_detector *detector = pass->detector;
    const struct nidsd_stream *stream = detector->stream;
    struct nidsd_view view = { detector->payload };
    if (stream && (rule->flags & NIDSD_RULE_IN_STREAM)) {
        if (!(nidsd_gate_of(detector, rule->info.index)->flags & NIDSD_GATE_HAS_BODY))
            return chunk_matches(pass, rule, section);
        uint64_t start = detector->match.flow->app->message_start[pass->direction];
        if (pass->follows_message)
            start = nidsd_max(start, nidsd_stream_ready(stream) - detector->chunk.bytes.length);
        view.bytes = nidsd_stream_bytes(stream, start, nidsd_stream_ready(stream));
    }
    return view.bytes.length && nidsd_section_match(section, &detector->match, &view);
}

static enum outcome after_failure(const struct nidsd_rule *rule, const struct nidsd_gate *gate)
{
    bool retried = (rule->flags & NIDSD_RULE_RETRIED) || (gate->flags & NIDSD_GATE_HAS_BODY);
    return retried ? NOT_YET : NEVER;
}

static enum outcome evaluate(const struct nidsd_pass *pass, struct nidsd_noted_rule *noted)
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

NIDSD_RARE static enum outcome evaluate_metered(const struct nidsd_pass *pass,
                                                struct nidsd_noted_rule *noted)
{
    nidsd_meter_start(pass->detector->meter);
    enum outcome outcome = evaluate(pass, noted);
    nidsd_meter_stop(pass->detector->meter, noted->rule, outcome == MATCHED);
    return outcome;
}

/* After a match. A later file that is still open may yet give the rule one of its own. */
static uint16_t files_done_with(const struct nidsd_pass *pass, uint32_t index)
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

/* Whether the pass has something new for this rule, and not just for others. */
static bool is_due(const struct nidsd_pass *pass, const struct nidsd_noted_rule *noted)
{
    const struct nidsd_detector *detector = pass->detector;
    if (noted->fired &&
        (!noted->files || noted->files >= nidsd_files_in(pass->tx, pass->direction)))
        return false;
    if (pass->moved)
        return true;
    const struct nidsd_rule *rule = nidsd_rules_at(detector->plan->rules, noted->rule);
    if (pass->files_revised && (rule->flags & NIDSD_RULE_TESTS_FILES))
        return true;
    if (pass->body_grew &&
        (rule->scripts || (nidsd_gate_of(detector, noted->rule)->flags & NIDSD_GATE_HAS_BODY)))
        return true;
    bool in_stream = detector->stream && (rule->flags & NIDSD_RULE_IN_STREAM);
    return (in_stream ? detector->chunk.bytes.length : detector->payload.length) &&
           nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
}

static bool has_due_rule(const struct nidsd_pass *pass)
{
    const struct nidsd_bytes *list = &pass->tx->rules[pass->direction];
    const struct nidsd_noted_rule *noted = (const struct nidsd_noted_rule *)list->data;
    for (size_t i = 0; i < list->length / sizeof(*noted); i++) {
        if (is_due(pass, &noted[i]))
            return true;
    }
    return false;
}

/* A revision brings back rules that have failed, but scans no body again to find them. */
static bool is_hopeless(const struct nidsd_pass *pass, const struct nidsd_noted_rule *noted,
                        enum outcome outcome)
{
    if (noted->until == UINT64_MAX)
        return outcome == NEVER;
    return pass->body_size > noted->until && (outcome == NEVER || !noted->stream_matched);
}

/*
 * Evaluates the rule unless it has fired, and notes it for the next pass or a review. A rule
 * that fired on a file gets another turn with later ones.
 */
static void advance(const struct nidsd_pass *pass, struct nidsd_noted_rule noted)
{
    struct nidsd_detector *detector = pass->detector;
    if (is_due(pass, &noted)) {
        detector->match.first_file = noted.files;
        detector->match.files_used = 0;
        enum outcome outcome =
            detector->meter ? evaluate_metered(pass, &noted) : evaluate(pass, &noted);
        detector->match.first_file = 0;
        if (outcome == MATCHED) {
            noted.fired = true;
            noted.files = files_done_with(pass, noted.rule);
        } else if (!noted.fired && is_hopeless(pass, &noted, outcome)) {
            return;
        }
    }
    if (pass->done && !noted.fired)
        return;
    noted.identity = nidsd_rule_identity(nidsd_rules_at(detector->plan->rules, noted.rule));
    nidsd_detect_append(detector, &detector->next_rules, &noted, sizeof(noted));
}

/* Goes through the fresh candidates and the noted rules together, in running order. */
static void run_rules(const struct nidsd_pass *pass)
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

/* Returns whether it was the transaction's last pass. */
static bool inspect(struct nidsd_detector *detector, struct nidsd_tx *tx, bool owns_chunk,
                    bool follows_message)
{
    enum nidsd_direction direction = detector->match.direction;
    unsigned stage = tx->stage[direction];
    unsigned done_stage = detector->match.parser->protocol->done_stage[direction];
    if ((tx->absent >> direction & 1) || tx->next_stage[direction] > done_stage)
        return false;
    bool done = stage >= done_stage || detector->inspection->ended;
    if (done && tx->files)
        nidsd_files_end(detector->match.parser, tx, direction);
    bool revised = tx->revised >> direction & 1;
    struct nidsd_pass pass = {
        .detector = detector,
        .tx = tx,
        .direction = direction,
        .app = detector->match.flow->app_id,
        .first_stage = revised ? 0 : tx->next_stage[direction],
        .done = done,
        .owns_chunk = owns_chunk,
        .follows_message = follows_message,
        .files_revised = tx->files_revised >> direction & 1,
    };
    pass.moved = done || pass.first_stage <= stage;
    visit_bodies(&pass, false);
    nidsd_pass_gather_early(&pass);
    if (!pass.moved && !pass.files_revised && !pass.body_grew && !detector->carried.length &&
        !detector->candidates.count && !has_due_rule(&pass))
        return false;
    if (detector->profile->mixes_stream_and_body && detector->stream &&
        !detector->chunk.bytes.length)
        nidsd_detect_prefilter_pending(detector);
    detector->tx_pass++;
    detector->match.tx = tx;
    nidsd_pass_gather(&pass);
    run_rules(&pass);
    if (detector->explainer)
        nidsd_explain_transaction(detector, pass.done);
    detector->match.tx = NULL;
    if (pass.body_grew)
        visit_bodies(&pass, true);
    tx->revised &= ~(1 << direction);
    tx->files_revised &= ~(1 << direction);
    tx->next_stage[direction] = (pass.done ? done_stage : stage) + 1;
    return done;
}

/* Whether something outlives the pass that made it in the scratch arena. */
static bool keeps_scratch(const struct nidsd_detector *detector, size_t earlier_alerts)
{
    const struct nidsd_alert *alerts = (const struct nidsd_alert *)detector->alerts.data;
    for (size_t i = earlier_alerts / sizeof(*alerts); i < detector->alerts.length / sizeof(*alerts);
         i++) {
        if (alerts[i].context)
            return true;
    }
    return detector->explainer;
}

/* Whether some of the chunk may be a later transaction's. HTTP/1 sends one message at a time. */
static bool shares_chunk(const struct nidsd_detector *detector, const struct nidsd_tx *tx,
                         bool just_done)
{
    const struct nidsd_match *match = &detector->match;
    enum nidsd_direction direction = match->direction;
    if (just_done)
        return nidsd_stream_ready(detector->stream) > match->flow->app->message_end[direction];
    return match->flow->app_id != NIDSD_APP_HTTP || (tx->absent >> direction & 1) ||
           tx->stage[direction] >= match->parser->protocol->done_stage[direction];
}

/* One ACK can release a megabyte of messages whose buffers are a hundred times as long. */
void nidsd_detect_transactions(struct nidsd_detector *detector)
{
    struct nidsd_arena *scratch = detector->match.scratch;
    struct nidsd_app *app = detector->match.flow->app;
    app->changed &= ~(1 << detector->match.direction);
    app->is_reported = false;
    detector->has_early = false;
    bool owns_chunk = detector->chunk.bytes.length;
    bool follows_message = false;
    for (struct nidsd_tx *tx = app->state.first; tx; tx = tx->next) {
        const struct nidsd_arena_block *mark = scratch->blocks;
        size_t alerts = detector->alerts.length;
        bool just_done = inspect(detector, tx, owns_chunk, follows_message);
        follows_message |=
            just_done && owns_chunk && detector->match.flow->app_id == NIDSD_APP_HTTP;
        owns_chunk = owns_chunk && shares_chunk(detector, tx, just_done);
        if (tx->next && scratch->blocks != mark && !keeps_scratch(detector, alerts))
            nidsd_arena_rewind(scratch, mark);
    }
}

/* Keeps the list as it is, but for the newer candidates that it does not have. */
static void run_newer_rules(const struct nidsd_pass *pass, uint32_t since)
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

NIDSD_RARE void nidsd_detect_review_transactions(struct nidsd_detector *detector, uint32_t since)
{
    struct nidsd_match *match = &detector->match;
    enum nidsd_direction direction = match->direction;
    for (struct nidsd_tx *tx = match->flow->app->state.first; tx; tx = tx->next) {
        if ((tx->absent >> direction & 1) || tx->next_stage[direction] == 0)
            continue;
        struct nidsd_pass pass = { detector,
                                   tx,
                                   direction,
                                   match->flow->app_id,
                                   .done = tx->next_stage[direction] >
                                           match->parser->protocol->done_stage[direction],
                                   .reviews = true,
                                   .owns_chunk = true,
                                   .moved = true,
                                   .body_grew = true };
        detector->tx_pass++;
        match->tx = tx;
        nidsd_pass_gather(&pass);
        run_newer_rules(&pass, since);
        match->tx = NULL;
    }
}
