#include "tests/properties/plain/plain_plan.h"

#include <stdlib.h>

#include "proto/file.h"

/* The other needs only spare the detector a rule that would fail anyway. */
enum {
    CONDITIONS = NIDSD_RULE_FLOW | NIDSD_RULE_ESTABLISHED | NIDSD_RULE_NOT_ESTABLISHED |
                 NIDSD_RULE_REAL_PACKET | NIDSD_RULE_APP_DECIDED
};

static void *filled(size_t count, size_t size, int byte)
{
    void *memory = malloc(count * size);
    if (!memory)
        abort();
    return memset(memory, byte, count * size);
}

static void list_rule(struct nidsd_rule_list *list, const struct nidsd_rule *rule)
{
    if (!NIDSD_VECTOR_PUSH(list, &rule->info.index))
        abort();
}

static void make_one_class(struct nidsd_classes *classes, size_t row_size)
{
    __uint128_t start = 0;
    if (!NIDSD_VECTOR_PUSH(&classes->starts, &start))
        abort();
    classes->count = 1;
    classes->class_of_interval = filled(1, sizeof(uint16_t), 0);
    classes->class_of_port = filled(UINT16_MAX + 1, sizeof(uint16_t), 0);
    for (size_t side = 0; side < 2; side++)
        classes->rows[side] = filled(1, row_size, 0xff);
}

static void allocate_rows(struct nidsd_plan *plan)
{
    struct nidsd_classifier *classifier = &plan->classifier;
    classifier->words = NIDSD_BITSET_WORDS(nidsd_rules_count(plan->rules) + 1);
    size_t row_size = classifier->words * sizeof(uint64_t);
    make_one_class(&classifier->addresses, row_size);
    make_one_class(&classifier->ports, row_size);
    classifier->kind_rows = filled(2 * NIDSD_KIND_COUNT, row_size, 0);
    classifier->direction_rows = filled(2, row_size, 0);
    classifier->app_rows = filled(NIDSD_APP_COUNT, row_size, 0);
    classifier->service_rows = filled(NIDSD_APP_COUNT + 1, row_size, 0);
    plan->stream_headers = filled(1, row_size, 0xff);
    plan->content_pass_headers = filled(1, row_size, 0);
    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        struct nidsd_app_plan *app_plan = &plan->apps[i / 2][i % 2];
        app_plan->field_headers = filled(NIDSD_MAX_FIELDS, row_size, 0);
        app_plan->early_stages = NIDSD_MAX_STAGES;
        app_plan->mixing_headers = filled(1, row_size, 0xff);
        app_plan->pass_headers = filled(NIDSD_MAX_STAGES, row_size, 0);
    }
}

/* Each rule has a header bit of its own, which says nothing of addresses and ports. */
static void enter_header(struct nidsd_classifier *classifier, const struct nidsd_rule *rule)
{
    const struct nidsd_header *header = &rule->header;
    size_t words = classifier->words;
    for (size_t kind = 0; kind < NIDSD_KIND_COUNT; kind++) {
        if ((header->kinds >> kind & 1) && header->ip_version != 6)
            nidsd_bit_set(classifier->kind_rows + 2 * kind * words, rule->info.index);
        if ((header->kinds >> kind & 1) && header->ip_version != 4)
            nidsd_bit_set(classifier->kind_rows + (2 * kind + 1) * words, rule->info.index);
    }
    for (size_t direction = 0; direction < 2; direction++) {
        if (header->directions >> direction & 1)
            nidsd_bit_set(classifier->direction_rows + direction * words, rule->info.index);
    }
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if ((header->apps >> app & 1) && !(header->other_services >> app & 1))
            nidsd_bit_set(classifier->app_rows + app * words, rule->info.index);
    }
}

static struct nidsd_gate open_gate(const struct nidsd_rule *rule)
{
    return (struct nidsd_gate){
        .headers = { rule->info.index, rule->info.index },
        .payload_sizes = { nidsd_min(rule->payload_sizes[0], 1), UINT16_MAX },
        .needs = rule->flags & CONDITIONS,
        .phase = rule->phase,
        .flags = NIDSD_GATE_INEXACT | (nidsd_rule_has_body(rule) ? NIDSD_GATE_HAS_BODY : 0),
    };
}

static void place_in_app(struct nidsd_app_plan *app_plan, const struct nidsd_rule *rule)
{
    if (rule->phase == NIDSD_PHASE_FRAME) {
        list_rule(&app_plan->on_frame, rule);
        return;
    }
    list_rule(rule->flags & NIDSD_RULE_TX_EVENT ? &app_plan->on_event : &app_plan->direct, rule);
    if (nidsd_rule_section(rule, NIDSD_BUFFER_PAYLOAD))
        list_rule(&app_plan->early_direct, rule);
}

static void place_rule(struct nidsd_plan *plan, const struct nidsd_rule *rule)
{
    enter_header(&plan->classifier, rule);
    plan->gates[rule->info.index] = open_gate(rule);
    if (rule->info.action == NIDSD_ACTION_PASS &&
        (rule->section_count || rule->header.apps != UINT64_MAX))
        list_rule(&plan->inexact_passes, rule);
    if (rule->phase <= NIDSD_PHASE_PACKET) {
        list_rule(&plan->direct, rule);
        return;
    }
    for (size_t i = 0; i < 2 * NIDSD_APP_COUNT; i++) {
        if (nidsd_protocols[i / 2]->parse && rule->stages[i / 2][i % 2] != NIDSD_NEVER)
            place_in_app(&plan->apps[i / 2][i % 2], rule);
    }
}

/* But for file.magic, which takes libmagic a long time to load. */
static void want_everything(struct nidsd_plan *plan, struct nidsd_rules *rules, size_t app)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[app];
    struct nidsd_wanted *wanted = &rules->wanted[app];
    for (size_t i = 0; i < protocol->field_count; i++) {
        if (nidsd_protocol_has_files(protocol) && i == NIDSD_FILE_FIELD_MAGIC)
            continue;
        wanted->any_fields |= 1ULL << i;
        for (size_t direction = 0; direction < 2; direction++) {
            wanted->fields[direction] |= 1ULL << i;
            plan->apps[app][direction].body_fields |= (uint64_t) !!protocol->fields[i].body << i;
        }
    }
    wanted->rules = true;
    plan->wanted[app] = *wanted;
}

void plain_plan_install(struct nidsd_ruleset *ruleset)
{
    struct nidsd_rules *rules = &ruleset->rules;
    struct nidsd_plan *plan = filled(1, sizeof(*plan), 0);
    plan->rules = rules;
    plan->gates = filled(nidsd_rules_count(rules) + 1, sizeof(*plan->gates), 0);
    allocate_rows(plan);
    if (!nidsd_groups_init(&plan->groups, &plan->classifier))
        abort();
    for (size_t i = 0; i < nidsd_rules_count(rules); i++)
        place_rule(plan, nidsd_rules_at(rules, i));
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        rules->wanted[app] = ruleset->plan->wanted[app];
        want_everything(plan, rules, app);
    }
    nidsd_plan_free(ruleset->plan);
    ruleset->plan = plan;
}
