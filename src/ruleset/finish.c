/* Checks a whole rule, and works out when and on what it runs. */
#include "base/bitset.h"
#include "base/error.h"
#include "proto/file.h"
#include "ruleset/keyword.h"

static unsigned content_step_flags(const struct nidsd_content *content, bool only_forwards)
{
    unsigned flags = NIDSD_STEP_CONTENT;
    bool negated = content->flags & NIDSD_CONTENT_NEGATED;
    bool variable = content->start.variable || content->span.variable;
    if (!negated)
        flags |= NIDSD_STEP_FINDS;
    if (content->flags & (NIDSD_CONTENT_ABSOLUTE | NIDSD_CONTENT_ENDS_WITH))
        flags |= NIDSD_STEP_ANCHORED;
    if (variable)
        return flags | NIDSD_STEP_RELATIVE | NIDSD_STEP_JUMPS;
    if (content->flags & NIDSD_CONTENT_RELATIVE)
        flags |= NIDSD_STEP_RELATIVE;
    if (only_forwards && !negated && !(content->flags & NIDSD_CONTENT_WITHIN))
        flags |= NIDSD_STEP_FINAL;
    return flags;
}

/* In a body, relative to nothing means from its start, not from the start of each window. */
static void anchor_to_start(struct nidsd_content *content)
{
    if (!(content->flags & NIDSD_CONTENT_WITHIN) || content->start.variable ||
        content->start.number < 0)
        return;
    content->flags = (content->flags & ~NIDSD_CONTENT_RELATIVE) | NIDSD_CONTENT_ABSOLUTE;
}

static bool rewind_cursor(const void *data, struct nidsd_match *match,
                          const struct nidsd_view *view, struct nidsd_position *position)
{
    position->cursor = 0;
    return true;
}

static bool gather_steps(struct nidsd_draft *draft, unsigned index)
{
    struct nidsd_step steps[2 * NIDSD_MAX_STEPS];
    size_t count = 0;
    bool only_forwards = true;
    bool has_cursor = false;
    for (size_t i = 0; i < draft->step_count; i++) {
        if (draft->steps[i].section != index)
            continue;
        struct nidsd_step step = draft->steps[i].step;
        if ((step.flags & NIDSD_STEP_CONTENT) && !has_cursor &&
            nidsd_buffer_is_body(draft->sections[index].buffer))
            anchor_to_start((struct nidsd_content *)step.data);
        if (step.flags & NIDSD_STEP_CONTENT)
            step.flags = content_step_flags(step.data, only_forwards);
        if (draft->steps[i].rewinds && has_cursor && (step.flags & NIDSD_STEP_RELATIVE))
            steps[count++] =
                (struct nidsd_step){ rewind_cursor, NULL, NIDSD_STEP_JUMPS | NIDSD_STEP_ANCHORED };
        /* Relative to nothing is relative to the start of the buffer. */
        if ((step.flags & NIDSD_STEP_RELATIVE) && !has_cursor)
            step.flags |= NIDSD_STEP_ANCHORED;
        has_cursor |= step.flags & (NIDSD_STEP_FINDS | NIDSD_STEP_JUMPS);
        only_forwards &= !(step.flags & NIDSD_STEP_JUMPS);
        steps[count++] = step;
    }
    draft->sections[index].step_count = count;
    draft->sections[index].steps = nidsd_draft_keep(draft, steps, count * sizeof(*steps));
    return draft->sections[index].steps != NULL;
}

/* The detector runs packet headers first, then short fields, then bodies, then the payload. */
static unsigned running_place(const struct nidsd_draft *draft, unsigned step)
{
    if (draft->sections[draft->steps[step].section].buffer->kind == NIDSD_BUFFER_DECODED)
        step = draft->decode_step;
    unsigned section = draft->steps[step].section;
    const struct nidsd_buffer *buffer = draft->sections[section].buffer;
    unsigned round = 1 + nidsd_buffer_is_body(buffer);
    if (buffer->kind == NIDSD_BUFFER_PACKET || buffer->kind == NIDSD_BUFFER_PAYLOAD)
        round = buffer->kind == NIDSD_BUFFER_PACKET ? 0 : 3;
    return (round * NIDSD_MAX_SECTIONS + section) * NIDSD_MAX_STEPS + step;
}

static bool check_values(struct nidsd_draft *draft)
{
    for (unsigned step = 0; step < draft->step_count; step++) {
        for (uint64_t slots = draft->steps[step].values_read; slots;) {
            unsigned slot = nidsd_bit_pop(&slots);
            if (running_place(draft, draft->value_steps[slot]) > running_place(draft, step))
                return nidsd_draft_unsupported(draft, "%.*s would be read before it is extracted",
                                               NIDSD_SLICE_ARGS(draft->value_names[slot]));
        }
    }
    return true;
}

/* A section is left empty when an older modifier such as http_uri has moved its content away. */
static bool gather_sections(struct nidsd_draft *draft)
{
    size_t kept = 0;
    for (unsigned i = 0; i < draft->section_count; i++) {
        if (!gather_steps(draft, i))
            return false;
        const struct nidsd_section *section = &draft->sections[i];
        if (section->absence == NIDSD_ABSENCE_REQUIRED && section->step_count)
            return nidsd_draft_invalid(draft, "%s must be absent, and is tested too",
                                       section->buffer->name);
        if (section->absence == NIDSD_ABSENCE_MATCHES && !section->step_count)
            return nidsd_draft_invalid(draft, "absent: or_else needs a test of %s after it",
                                       section->buffer->name);
        if (section->step_count || section->absence != NIDSD_ABSENCE_FAILS)
            draft->sections[kept++] = *section;
    }
    draft->section_count = kept;
    draft->rule.section_count = kept;
    draft->rule.sections = draft->sections;
    return true;
}

static bool settle_direction(struct nidsd_draft *draft, struct nidsd_section *section)
{
    if (section->direction != NIDSD_ANY_DIRECTION)
        return true;
    unsigned directions = 0;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_field *field = section->buffer->fields[app];
        if (field && (draft->rule.header.apps >> app & 1))
            directions |= (field->stage[0] != NIDSD_NEVER) | (field->stage[1] != NIDSD_NEVER) << 1;
    }
    if (directions == 3)
        return nidsd_draft_invalid(draft,
                                   "in a rule over both directions, write '%s: to_server' "
                                   "or '%s: to_client'",
                                   section->buffer->name, section->buffer->name);
    section->direction = directions == 1 ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    return true;
}

static bool is_fact_of_files(const struct nidsd_buffer *buffer)
{
    const struct nidsd_field *fields = nidsd_protocols[NIDSD_APP_HTTP]->fields;
    const struct nidsd_field *field = buffer->fields[NIDSD_APP_HTTP];
    return field == &fields[NIDSD_FILE_FIELD_NAME] || field == &fields[NIDSD_FILE_FIELD_MAGIC];
}

static bool apply_fields(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    for (size_t i = 0; i < draft->section_count; i++) {
        struct nidsd_section *section = &draft->sections[i];
        if (section->buffer->kind != NIDSD_BUFFER_FIELD)
            continue;
        if (rule->flags & NIDSD_RULE_BOTH_DIRECTIONS) {
            if (!settle_direction(draft, section))
                return false;
        } else if (section->direction != NIDSD_ANY_DIRECTION) {
            rule->header.directions &= 1 << section->direction;
            section->direction = NIDSD_ANY_DIRECTION;
        }
        rule->flags |= is_fact_of_files(section->buffer) ? NIDSD_RULE_TESTS_FILES : 0;
        uint64_t apps = rule->header.apps;
        nidsd_draft_field_stages(draft, section->buffer, section->direction);
        if (rule->header.apps & ((1ULL << NIDSD_APP_COUNT) - 1))
            continue;
        const struct nidsd_protocol *named = nidsd_protocols[__builtin_ctzll(apps)];
        if (named->probe && !nidsd_protocol_is_parsed(named))
            return nidsd_draft_unsupported(draft, "%s is not supported for %s",
                                           section->buffer->name, named->name);
        return nidsd_draft_invalid(draft,
                                   "%s belongs to another protocol than the rest of the rule",
                                   section->buffer->name);
    }
    return true;
}

static bool finish_tx_rule(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    bool both = rule->flags & NIDSD_RULE_BOTH_DIRECTIONS;
    if (both && rule->header.directions != 3)
        return nidsd_draft_invalid(draft, "a rule over both directions cannot name one in flow");
    if (both)
        rule->header.directions = 1 << NIDSD_TO_CLIENT;

    unsigned directions = 0;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        uint8_t *stages = rule->stages[app];
        bool applies = (rule->header.apps >> app & 1) && nidsd_protocols[app]->parse;
        if (!applies || (both && (stages[0] == NIDSD_NEVER || stages[1] == NIDSD_NEVER)))
            stages[0] = stages[1] = NIDSD_NEVER;
        directions |= (stages[0] != NIDSD_NEVER) | (stages[1] != NIDSD_NEVER) << 1;
    }
    rule->header.directions &= directions;
    if (!rule->header.directions)
        return nidsd_draft_invalid(draft, "its buffers and its flow do not share a direction");
    /* What a script reads may come after the rule's hook. */
    if (rule->scripts && !rule->section_count)
        rule->flags |= NIDSD_RULE_RETRIED;
    rule->phase = NIDSD_PHASE_TX;
    rule->flags |= NIDSD_RULE_COVERS_FLOW;
    return true;
}

static bool has_content_flag(const struct nidsd_section *section, unsigned flag)
{
    for (size_t i = 0; i < section->step_count; i++) {
        const struct nidsd_step *step = &section->steps[i];
        if ((step->flags & NIDSD_STEP_CONTENT) &&
            (((const struct nidsd_content *)step->data)->flags & flag))
            return true;
    }
    return false;
}

static void place_payload(struct nidsd_draft *draft, const struct nidsd_section *payload)
{
    struct nidsd_rule *rule = &draft->rule;
    if (draft->reads_packet_start)
        rule->flags &= ~(NIDSD_RULE_IN_STREAM | NIDSD_RULE_ONLY_STREAM);
    if (draft->scopes & 1 << NIDSD_SCOPE_PACKET)
        rule->flags |= NIDSD_RULE_IN_PACKET;
    if (!(rule->flags & (NIDSD_RULE_IN_PACKET | NIDSD_RULE_IN_STREAM))) {
        rule->flags |= NIDSD_RULE_IN_STREAM;
        if (draft->has_stream_size || has_content_flag(payload, NIDSD_CONTENT_ABSOLUTE))
            rule->flags |= NIDSD_RULE_IN_PACKET;
    }
    unsigned step_flags = 0;
    for (size_t i = 0; i < payload->step_count; i++)
        step_flags |= payload->steps[i].flags;
    if ((step_flags & (NIDSD_STEP_ANCHORED | NIDSD_STEP_FINDS)) == NIDSD_STEP_FINDS)
        rule->flags |= NIDSD_RULE_FLOATING;
    if (rule->phase == NIDSD_PHASE_TX)
        rule->flags |= NIDSD_RULE_RETRIED;
    else
        rule->flags |= NIDSD_RULE_PAYLOAD;
}

static bool awaits_pass(const struct nidsd_draft *draft)
{
    const struct nidsd_rule *rule = &draft->rule;
    const uint8_t *ranks = draft->rules->action_ranks;
    if (!nidsd_action_blocks(rule->info.action) ||
        ranks[rule->info.action] > ranks[NIDSD_ACTION_PASS] ||
        (draft->scopes & 1 << NIDSD_SCOPE_PACKET))
        return false;
    /* To wait, it must run on every packet. Only inline does its first match end the flow. */
    if (draft->only_tests_app)
        return nidsd_setting(draft->rules->settings, NIDSD_SETTING_INLINE);
    return rule->header.apps != UINT64_MAX;
}

static void finish_packet_rule(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    const struct nidsd_header *header = &rule->header;
    rule->phase = NIDSD_PHASE_PACKET;
    if (header->apps != UINT64_MAX && !(draft->scopes & 1 << NIDSD_SCOPE_PACKET))
        rule->flags |= NIDSD_RULE_COVERS_FLOW;
    if (rule->section_count)
        return;
    if (rule->scripts)
        rule->flags |= NIDSD_RULE_REAL_PACKET;
    else if (awaits_pass(draft))
        rule->flags |= NIDSD_RULE_AWAITS_PASS | NIDSD_RULE_COVERS_FLOW;
    else if (draft->only_tests_app)
        rule->flags |= NIDSD_RULE_APP_DECIDED | NIDSD_RULE_COVERS_FLOW;
    if ((draft->scopes & ~(1U << NIDSD_SCOPE_TUPLE)) || header->apps != UINT64_MAX ||
        header->services || header->directions != 3 || (rule->flags & NIDSD_RULE_NEEDS))
        return;
    rule->flags |= NIDSD_RULE_COVERS_FLOW | NIDSD_RULE_REAL_PACKET;
    if (!header->addresses[0]->ranges.negated && !header->addresses[1]->ranges.negated)
        rule->phase = NIDSD_PHASE_IP_ONLY;
}

/* For each kind of state, in turn: rules that set it, that set and test it, that test it, others.
 */
static uint32_t order_by_state(const struct nidsd_draft *draft)
{
    uint32_t order = 0;
    for (size_t kind = 0; kind < NIDSD_STATE_COUNT; kind++) {
        uint32_t rank = draft->writes[kind] ? 3 - draft->reads[kind] : draft->reads[kind];
        order |= rank << (2 * kind);
    }
    return order;
}

static bool choose_phase(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    const struct nidsd_section *payload = nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD);
    bool in_tx = draft->scopes & 1 << NIDSD_SCOPE_TX;
    if (draft->reads_message_start && !in_tx)
        nidsd_draft_read_packet_start(draft);
    if (nidsd_rule_section(rule, NIDSD_BUFFER_FRAME)) {
        if (in_tx || payload)
            return nidsd_draft_invalid(draft, "a frame cannot be mixed with other buffers");
        rule->phase = NIDSD_PHASE_FRAME;
    } else if (in_tx) {
        if (!finish_tx_rule(draft))
            return false;
    } else {
        finish_packet_rule(draft);
    }
    if ((rule->flags & NIDSD_RULE_BOTH_DIRECTIONS) && (!in_tx || payload))
        return nidsd_draft_invalid(draft, "a rule over both directions tests application buffers");
    if (payload)
        place_payload(draft, payload);
    if ((draft->scopes & 1 << NIDSD_SCOPE_PACKET) && !in_tx)
        rule->flags |= NIDSD_RULE_REAL_PACKET;
    return true;
}

struct nidsd_rule *nidsd_draft_finish(struct nidsd_draft *draft)
{
    struct nidsd_rule *rule = &draft->rule;
    /* Snort's manual writes these without one. */
    if (!draft->has_sid && !(rule->flags & (NIDSD_RULE_LOGS_ONLY | NIDSD_RULE_ACTIVATE))) {
        nidsd_draft_invalid(draft, "the rule has no sid");
        return NULL;
    }
    if (!nidsd_draft_stick(draft, NULL) || !check_values(draft) || !gather_sections(draft))
        return NULL;
    if (draft->dialect == NIDSD_DIALECT_SNORT3 && !nidsd_draft_finish_snort3(draft))
        return NULL;
    nidsd_draft_warn_of_unseen_files(draft);
    if (!apply_fields(draft) || !nidsd_draft_finish_action(draft) || !choose_phase(draft))
        return NULL;

    /* A rule that names an address, or asks for no event, is about IP packets. */
    if (!(rule->flags & NIDSD_RULE_PACKET_EVENT) || !rule->header.addresses[0]->any ||
        !rule->header.addresses[1]->any)
        rule->header.kinds &= ~(1 << NIDSD_KIND_NOT_IP);
    if (rule->info.action == NIDSD_ACTION_CONFIG)
        rule->flags |= NIDSD_RULE_NO_ALERT;
    rule->order = (uint32_t)draft->rules->action_ranks[rule->info.action]
                      << (2 * NIDSD_STATE_COUNT) |
                  order_by_state(draft);
    rule->sections =
        nidsd_draft_keep(draft, draft->sections, draft->section_count * sizeof(*rule->sections));
    return rule->sections ? nidsd_draft_keep(draft, rule, sizeof(*rule)) : NULL;
}
