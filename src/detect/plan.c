#include "detect/plan.h"

#include <stdlib.h>

#include "base/error.h"
#include "detect/prefetch.h"

static void note_headers(uint64_t *row, const struct nidsd_gate *gate)
{
    nidsd_bit_set(row, gate->headers[0]);
    nidsd_bit_set(row, gate->headers[1]);
}

static struct nidsd_gate gate_of(const struct nidsd_plan *plan, const struct nidsd_rule *rule)
{
    const struct nidsd_rule_headers *headers = &plan->classifier.of_rule[rule->info.index];
    const struct nidsd_section *payload = nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
    unsigned flags = headers->inexact ? NIDSD_GATE_INEXACT : 0;
    flags |= rule->flags & NIDSD_RULE_IN_PACKET ? NIDSD_GATE_IN_PACKET : 0;
    flags |= rule->flags & NIDSD_RULE_IN_STREAM ? NIDSD_GATE_IN_STREAM : 0;
    flags |= nidsd_rule_has_body(rule) ? NIDSD_GATE_HAS_BODY : 0;
    if (payload && (rule->flags & NIDSD_RULE_FLOATING)) {
        const struct nidsd_step *first = &payload->steps[0];
        const struct nidsd_content *content =
            first->flags & NIDSD_STEP_CONTENT ? first->data : NULL;
        /* A transaction may begin, or be recognised, after the chunk that had its first bytes. */
        if (payload->step_count > 1 || !content || content->needle.length > NIDSD_MAX_LITERAL ||
            rule->phase == NIDSD_PHASE_TX)
            flags |= NIDSD_GATE_LOOKS_BACK;
    }
    return (struct nidsd_gate){
        .headers = { headers->ids[0], headers->ids[1] },
        .payload_sizes = { rule->payload_sizes[0], rule->payload_sizes[1] },
        .needs = rule->flags & NIDSD_RULE_NEEDS,
        .tcp_flags_mask = rule->tcp_flags_mask,
        .tcp_flags_value = rule->tcp_flags_value,
        .variable_bit = rule->variable_bit,
        .phase = rule->phase,
        .flags = flags,
    };
}

static bool is_same_buffer(const struct nidsd_field_index *index, const struct nidsd_field *field,
                           const struct nidsd_buffer *buffer, size_t direction)
{
    return index->field->bytes == field->bytes && index->field->body == field->body &&
           index->field->argument == field->argument && index->field->multiple == field->multiple &&
           index->field->stage[direction] == field->stage[direction] &&
           strcmp(index->buffer->transforms_text, buffer->transforms_text) == 0;
}

static struct nidsd_index *add_index(struct nidsd_plan *plan)
{
    struct nidsd_index *index = calloc(1, sizeof(*index));
    if (!index || !NIDSD_VECTOR_PUSH(&plan->field_indexes, &index)) {
        free(index);
        return NULL;
    }
    index->header_words = plan->classifier.words;
    return index;
}

/* The index that the protocol fills for this buffer. */
static struct nidsd_index *own_index(struct nidsd_plan *plan, size_t app, size_t direction,
                                     const struct nidsd_buffer *buffer)
{
    struct nidsd_app_plan *app_plan = &plan->apps[app][direction];
    for (size_t i = 0; i < app_plan->indexes.count; i++) {
        const struct nidsd_field_index *known = &app_plan->indexes.items[i];
        if (!known->borrowed && is_same_buffer(known, buffer->fields[app], buffer, direction))
            return known->index;
    }
    struct nidsd_field_index fresh = { buffer->fields[app], buffer, add_index(plan) };
    return fresh.index && NIDSD_VECTOR_PUSH(&app_plan->indexes, &fresh) ? fresh.index : NULL;
}

/* The index may hold rules that are not for this protocol: their gates keep them out. */
static bool borrow_index(struct nidsd_plan *plan, size_t app, size_t direction,
                         const struct nidsd_buffer *buffer, struct nidsd_index *index)
{
    struct nidsd_app_plan *app_plan = &plan->apps[app][direction];
    for (size_t i = 0; i < app_plan->indexes.count; i++) {
        const struct nidsd_field_index *known = &app_plan->indexes.items[i];
        if (known->index == index && is_same_buffer(known, buffer->fields[app], buffer, direction))
            return true;
    }
    struct nidsd_field_index fresh = { buffer->fields[app], buffer, index, .borrowed = true };
    return NIDSD_VECTOR_PUSH(&app_plan->indexes, &fresh);
}

static bool applies(const struct nidsd_rule *rule, size_t app, size_t direction)
{
    return (rule->header.apps >> app & 1) && (rule->header.directions >> direction & 1) &&
           nidsd_protocols[app]->parse && rule->stages[app][direction] != NIDSD_NEVER;
}

static void note_fields(struct nidsd_plan *plan, const struct nidsd_rule *rule, size_t app,
                        size_t direction)
{
    const struct nidsd_gate *gate = &plan->gates[rule->info.index];
    struct nidsd_app_plan *app_plan = &plan->apps[app][direction];
    for (size_t i = 0; i < rule->section_count; i++) {
        const struct nidsd_section *section = &rule->sections[i];
        const struct nidsd_field *field = section->buffer->fields[app];
        if (section->buffer->kind == NIDSD_BUFFER_PAYLOAD && (gate->flags & NIDSD_GATE_HAS_BODY))
            note_headers(app_plan->mixing_headers, gate);
        if (!field)
            continue;
        size_t number = field - nidsd_protocols[app]->fields;
        size_t read_in = section->direction == NIDSD_ANY_DIRECTION ? direction : section->direction;
        plan->wanted[app].fields[read_in] |= 1ULL << number;
        plan->wanted[app].any_fields |= 1ULL << number;
        if (field->body)
            plan->apps[app][read_in].body_fields |= 1ULL << number;
        /* Its headers are those of the other direction, so every flow keeps the field. */
        if (read_in != direction)
            memset(plan->apps[app][read_in].field_headers + number * plan->classifier.words, 0xff,
                   plan->classifier.words * sizeof(uint64_t));
        else
            note_headers(app_plan->field_headers + number * plan->classifier.words, gate);
    }
}

unsigned nidsd_plan_pass_stages(const struct nidsd_plan *plan, uint32_t index, unsigned app,
                                enum nidsd_direction direction)
{
    const struct nidsd_rule *rule = nidsd_rules_at(plan->rules, index);
    if (rule->phase != NIDSD_PHASE_TX || (rule->flags & NIDSD_RULE_TX_EVENT) ||
        !applies(rule, app, direction))
        return 0;
    bool has_body = plan->gates[index].flags & NIDSD_GATE_HAS_BODY;
    return 1 +
           (has_body ? nidsd_protocols[app]->done_stage[direction] : rule->stages[app][direction]);
}

static bool note_pass_rule(struct nidsd_plan *plan, const struct nidsd_rule *rule)
{
    const struct nidsd_gate *gate = &plan->gates[rule->info.index];
    if (rule->section_count == 0 && rule->header.apps == UINT64_MAX)
        return true;
    if (gate->flags & NIDSD_GATE_INEXACT)
        return NIDSD_VECTOR_PUSH(&plan->inexact_passes, &rule->info.index);
    note_headers(plan->content_pass_headers, gate);
    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        uint64_t *rows = plan->apps[i / 2][i % 2].pass_headers;
        size_t stages = nidsd_plan_pass_stages(plan, rule->info.index, i / 2, i % 2);
        if (stages)
            note_headers(rows + (stages - 1) * plan->classifier.words, gate);
    }
    return true;
}

/*
 * The rule's first protocol shares its index with those that answer to its name, whose rules are
 * nearly the same. Any others, as for file.data, have far fewer, and share a second index.
 */
static bool find_field_indexes(struct nidsd_plan *plan, const struct nidsd_rule *rule,
                               const struct nidsd_buffer *buffer, size_t direction,
                               struct nidsd_index **indexes, size_t *count)
{
    struct nidsd_index *shared[2] = { 0 };
    uint64_t family = 0;
    for (uint64_t rest = rule->header.apps & ((1ULL << NIDSD_APP_COUNT) - 1); rest;) {
        size_t app = nidsd_bit_pop(&rest);
        if (!applies(rule, app, direction))
            continue;
        family = family ? family : plan->families[app];
        struct nidsd_index **index = &shared[family >> app & 1];
        if (*index) {
            if (!borrow_index(plan, app, direction, buffer, *index))
                return false;
            continue;
        }
        *index = own_index(plan, app, direction, buffer);
        if (!*index)
            return false;
        indexes[(*count)++] = *index;
    }
    return true;
}

/* The indexes that a literal goes into: the payload's, or at most two for each direction. */
static bool find_indexes(struct nidsd_plan *plan, const struct nidsd_rule *rule,
                         const struct nidsd_literal *literal, struct nidsd_index **indexes,
                         size_t *count)
{
    *count = 0;
    if (literal->use == NIDSD_LITERAL_NONE)
        return true;
    const struct nidsd_buffer *buffer = literal->section->buffer;
    if (buffer->kind == NIDSD_BUFFER_PAYLOAD) {
        indexes[(*count)++] = &plan->payload;
        return true;
    }
    return find_field_indexes(plan, rule, buffer, NIDSD_TO_SERVER, indexes, count) &&
           find_field_indexes(plan, rule, buffer, NIDSD_TO_CLIENT, indexes, count);
}

/* Sets *indexed if the rule has a literal. */
static bool index_rule(struct nidsd_plan *plan, const struct nidsd_literal_chooser *chooser,
                       const struct nidsd_rule *rule, bool *indexed)
{
    struct nidsd_index *indexes[4];
    size_t count;
    struct nidsd_literal literal = nidsd_literal_choose(chooser, rule, true);
    if (!find_indexes(plan, rule, &literal, indexes, &count))
        return false;
    bool has_room = true;
    for (size_t i = 0; i < count && literal.use == NIDSD_LITERAL_LOOKUP; i++)
        has_room &= nidsd_index_has_room(indexes[i], &literal);
    if (!has_room) {
        literal = nidsd_literal_choose(chooser, rule, false);
        if (!find_indexes(plan, rule, &literal, indexes, &count))
            return false;
    }
    struct nidsd_gate *gate = &plan->gates[rule->info.index];
    *indexed = count != 0;
    if (count && nidsd_buffer_is_body(literal.section->buffer))
        gate->flags |= NIDSD_GATE_LITERAL_IN_BODY;
    if (count && indexes[0] == &plan->payload)
        gate->flags |= NIDSD_GATE_LITERAL_IN_PAYLOAD;
    for (size_t i = 0; i < count; i++) {
        uint64_t groups =
            indexes[i] == &plan->payload ? nidsd_groups_of(&plan->groups, rule, literal.use) : 1;
        if (!nidsd_index_add(indexes[i], &literal, rule->info.index, gate->headers, groups))
            return false;
    }
    return true;
}

bool nidsd_rule_matches_early(const struct nidsd_rule *rule)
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
    return true;
}

static bool place_early(struct nidsd_plan *plan, const struct nidsd_literal_chooser *chooser,
                        const struct nidsd_rule *rule)
{
    const struct nidsd_gate *gate = &plan->gates[rule->info.index];
    if (gate->flags & NIDSD_GATE_LITERAL_IN_PAYLOAD)
        return true;
    struct nidsd_literal literal =
        nidsd_literal_to_scan(chooser, nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD));
    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        struct nidsd_app_plan *app_plan = &plan->apps[i / 2][i % 2];
        if (!applies(rule, i / 2, i % 2))
            continue;
        app_plan->early_stages = nidsd_max(app_plan->early_stages, rule->stages[i / 2][i % 2]);
        if (literal.use == NIDSD_LITERAL_NONE &&
            !NIDSD_VECTOR_PUSH(&app_plan->early_direct, &rule->info.index))
            return false;
    }
    if (literal.use == NIDSD_LITERAL_NONE)
        return true;
    plan->early = plan->early ? plan->early : add_index(plan);
    return plan->early &&
           nidsd_index_add(plan->early, &literal, rule->info.index, gate->headers, 1);
}

static __uint128_t size_of(const struct nidsd_set *set)
{
    if (!nidsd_set_is_narrow(set))
        return ~(__uint128_t)0;
    __uint128_t size = 0;
    for (size_t i = 0; i < set->ranges.list.count; i++)
        size += set->ranges.list.items[i].high - set->ranges.list.items[i].low + 1;
    return size;
}

static bool list_packet_rule(struct nidsd_plan *plan, const struct nidsd_rule *rule)
{
    const struct nidsd_set *const *sides = rule->header.addresses;
    const struct nidsd_set *smaller = sides[size_of(sides[1]) < size_of(sides[0])];
    if ((plan->gates[rule->info.index].flags & NIDSD_GATE_INEXACT) && nidsd_set_is_narrow(smaller))
        return nidsd_address_index_add(&plan->listed[rule->phase], smaller, rule->info.index);
    return NIDSD_VECTOR_PUSH(&plan->direct, &rule->info.index);
}

static bool place_rule(struct nidsd_plan *plan, const struct nidsd_literal_chooser *chooser,
                       const struct nidsd_rule *rule)
{
    plan->gates[rule->info.index] = gate_of(plan, rule);
    if ((rule->flags & NIDSD_RULE_IN_STREAM) && nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD))
        note_headers(plan->stream_headers, &plan->gates[rule->info.index]);
    if (rule->info.action == NIDSD_ACTION_PASS && !note_pass_rule(plan, rule))
        return false;
    for (size_t app = 0; rule->header.apps != UINT64_MAX && app < NIDSD_APP_COUNT; app++)
        plan->wanted[app].rules |= rule->header.apps >> app & 1;
    bool on_event = rule->flags & NIDSD_RULE_TX_EVENT;
    bool indexed = false;
    if (!on_event && !index_rule(plan, chooser, rule, &indexed))
        return false;
    if (rule->phase <= NIDSD_PHASE_PACKET)
        return indexed || list_packet_rule(plan, rule);
    if (nidsd_rule_matches_early(rule) && !place_early(plan, chooser, rule))
        return false;

    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        if (!applies(rule, i / 2, i % 2))
            continue;
        struct nidsd_app_plan *app_plan = &plan->apps[i / 2][i % 2];
        struct nidsd_rule_list *list = on_event ? &app_plan->on_event : &app_plan->direct;
        if (rule->phase == NIDSD_PHASE_FRAME)
            list = &app_plan->on_frame;
        plan->wanted[i / 2].rules = true;
        plan->wanted[i / 2].event_rules |= on_event;
        note_fields(plan, rule, i / 2, i % 2);
        if (!indexed && !NIDSD_VECTOR_PUSH(list, &rule->info.index))
            return false;
    }
    return true;
}

static bool allocate_rows(struct nidsd_plan *plan)
{
    size_t row_size = plan->classifier.words * sizeof(uint64_t);
    plan->payload.header_words = plan->classifier.words;
    plan->gates = calloc(nidsd_rules_count(plan->rules) + 1, sizeof(*plan->gates));
    plan->stream_headers = calloc(1, row_size);
    plan->content_pass_headers = calloc(1, row_size);
    bool ok = plan->gates && plan->stream_headers && plan->content_pass_headers;
    for (size_t i = 0; ok && i < 2 * NIDSD_APP_COUNT; i++) {
        struct nidsd_app_plan *app_plan = &plan->apps[i / 2][i % 2];
        app_plan->field_headers = calloc(NIDSD_MAX_FIELDS, row_size);
        app_plan->mixing_headers = calloc(1, row_size);
        app_plan->pass_headers = calloc(NIDSD_MAX_STAGES, row_size);
        ok = app_plan->field_headers && app_plan->mixing_headers && app_plan->pass_headers;
    }
    return ok;
}

static bool place_rules(struct nidsd_plan *plan)
{
    struct nidsd_literal_chooser *chooser = nidsd_literal_chooser_new(plan->rules);
    bool ok = chooser && nidsd_classifier_build(&plan->classifier, plan->rules) &&
              allocate_rows(plan) && nidsd_groups_init(&plan->groups, &plan->classifier);
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
        plan->families[app] = nidsd_protocols_named(nidsd_slice_text(nidsd_protocols[app]->name));
    for (size_t i = 0; ok && i < nidsd_rules_count(plan->rules); i++) {
        nidsd_prefetch_rule(plan->rules, i);
        ok = place_rule(plan, chooser, nidsd_rules_at(plan->rules, i));
    }
    free(chooser);
    nidsd_address_index_finish(&plan->listed[NIDSD_PHASE_IP_ONLY]);
    nidsd_address_index_finish(&plan->listed[NIDSD_PHASE_PACKET]);
    return ok;
}

static bool build_indexes(struct nidsd_plan *plan, struct nidsd_error *err)
{
    for (size_t i = 0; i < plan->field_indexes.count; i++) {
        if (!nidsd_index_build(plan->field_indexes.items[i], plan->matcher, err))
            return false;
    }
    nidsd_groups_prune(&plan->groups, &plan->payload);
    return nidsd_index_build(&plan->payload, plan->matcher, err);
}

struct nidsd_plan *nidsd_plan_new(const struct nidsd_rules *rules, struct nidsd_error *err)
{
    const struct nidsd_matcher_ops *matcher =
        nidsd_matcher_find(nidsd_setting_text(rules->settings, NIDSD_SETTING_MATCHER), err);
    if (!matcher)
        return NULL;
    struct nidsd_plan *plan = calloc(1, sizeof(*plan));
    if (!plan) {
        nidsd_error_memory(err);
        return NULL;
    }
    plan->rules = rules;
    plan->matcher = matcher;
    memcpy(plan->wanted, rules->wanted, sizeof(plan->wanted));
    if ((place_rules(plan) || nidsd_error_memory(err)) && build_indexes(plan, err))
        return plan;
    nidsd_plan_free(plan);
    return NULL;
}

void nidsd_plan_free(struct nidsd_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        struct nidsd_app_plan *app_plan = &plan->apps[i / 2][i % 2];
        free(app_plan->indexes.items);
        free(app_plan->direct.items);
        free(app_plan->early_direct.items);
        free(app_plan->on_event.items);
        free(app_plan->on_frame.items);
        free(app_plan->field_headers);
        free(app_plan->mixing_headers);
        free(app_plan->pass_headers);
    }
    for (size_t i = 0; i < plan->field_indexes.count; i++) {
        nidsd_index_release(plan->field_indexes.items[i]);
        free(plan->field_indexes.items[i]);
    }
    free(plan->field_indexes.items);
    nidsd_index_release(&plan->payload);
    nidsd_groups_release(&plan->groups);
    nidsd_classifier_release(&plan->classifier);
    nidsd_address_index_release(&plan->listed[NIDSD_PHASE_IP_ONLY]);
    nidsd_address_index_release(&plan->listed[NIDSD_PHASE_PACKET]);
    free(plan->direct.items);
    free(plan->inexact_passes.items);
    free(plan->stream_headers);
    free(plan->content_pass_headers);
    free(plan->gates);
    free(plan);
}

static bool visit_index(const struct nidsd_index *index, nidsd_pattern_visitor *visit, void *user)
{
    for (size_t i = 0; i < index->patterns.count; i++) {
        if (!visit(user, &index->patterns.items[i]))
            return false;
    }
    return true;
}

/* A built index keeps no patterns, so this drafts a plan of its own. */
bool nidsd_plan_visit_patterns(const struct nidsd_rules *rules, bool all_buffers,
                               nidsd_pattern_visitor *visit, void *user)
{
    struct nidsd_plan *plan = calloc(1, sizeof(*plan));
    if (!plan)
        return false;
    plan->rules = rules;
    bool ok = place_rules(plan) && visit_index(&plan->payload, visit, user);
    for (size_t i = 0; ok && all_buffers && i < plan->field_indexes.count; i++)
        ok = visit_index(plan->field_indexes.items[i], visit, user);
    nidsd_plan_free(plan);
    return ok;
}
