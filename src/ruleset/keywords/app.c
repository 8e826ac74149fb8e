/* Keywords that serve every application protocol: its fields, events and frames. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "proto/app.h"
#include "ruleset/comparison.h"

struct number_test {
    const struct nidsd_buffer *buffer;
    struct nidsd_comparison comparison;
};

struct own_test {
    const struct nidsd_buffer *buffer;
    const void *test;
};

static struct nidsd_field_query query_of(const struct nidsd_field *field,
                                         const struct nidsd_match *match)
{
    struct nidsd_field_query query = { match->tx, match->direction, 0, field->argument };
    if (field->stage[query.direction] == NIDSD_NEVER) /* in a rule over both directions */
        query.direction = !query.direction;
    return query;
}

static bool match_number(const void *data, struct nidsd_match *match)
{
    const struct number_test *test = data;
    const struct nidsd_field *field = test->buffer->fields[match->flow->app_id];
    struct nidsd_field_query query = query_of(field, match);
    uint64_t value;
    for (; (field->multiple || !query.index) && field->number(match->parser, &query, &value);
         query.index++) {
        if (nidsd_comparison_holds(&test->comparison, value))
            return true;
    }
    return false;
}

static bool match_own_test(const void *data, struct nidsd_match *match)
{
    const struct own_test *own = data;
    const struct nidsd_field *field = own->buffer->fields[match->flow->app_id];
    struct nidsd_field_query query = query_of(field, match);
    return field->test(match->parser, &query, own->test);
}

static bool parse_number(struct nidsd_draft *draft, const struct nidsd_buffer *buffer,
                         const struct nidsd_field *field, struct nidsd_slice value)
{
    struct number_test test = { buffer };
    return nidsd_comparison_parse(draft, value, UINT64_MAX, field->number_named,
                                  &test.comparison) &&
           nidsd_draft_tests_field(draft, buffer) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_number, &test, sizeof(test));
}

static bool parse_own_test(struct nidsd_draft *draft, const struct nidsd_buffer *buffer,
                           const struct nidsd_test_syntax *syntax, struct nidsd_slice value)
{
    void *parsed = calloc(1, syntax->size + 1);
    if (!parsed)
        return nidsd_error_memory(draft->err);
    struct nidsd_error err = { 0 };
    struct own_test own = { buffer };
    if (syntax->parse(value, parsed, &err))
        own.test = nidsd_draft_keep(draft, parsed, syntax->size + 1);
    else if (err.code)
        *draft->err = err;
    else
        nidsd_draft_invalid(draft, "'%.*s' is not valid; an example is %s", NIDSD_SLICE_ARGS(value),
                            syntax->example);
    free(parsed);
    return own.test && nidsd_draft_tests_field(draft, buffer) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_own_test, &own, sizeof(own));
}

/* Snort's stub has no headers or trailers in it. Neither has that of a protocol with one kind. */
static const struct nidsd_buffer *snort_stub(struct nidsd_draft *draft)
{
    struct nidsd_buffer model = { NIDSD_BUFFER_FIELD, "Snort's dce_stub_data" };
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_protocol *protocol = nidsd_protocols[app];
        model.fields[app] = nidsd_field_find(protocol, nidsd_slice_text("dcerpc.bare_stub"));
        if (!model.fields[app])
            model.fields[app] = nidsd_field_find(protocol, draft->name);
    }
    return nidsd_draft_buffer(draft, &model);
}

static const struct nidsd_buffer *named_buffer(struct nidsd_draft *draft)
{
    bool in_snort = draft->dialect != NIDSD_DIALECT_SURICATA;
    if (in_snort && nidsd_slice_is(draft->name, "file_data"))
        return nidsd_draft_snort_files(draft);
    if (in_snort && nidsd_slice_is(draft->name, "dce_stub_data"))
        return snort_stub(draft);
    return nidsd_draft_field_buffer(draft, draft->name);
}

static bool parse_field(struct nidsd_draft *draft, struct nidsd_slice value)
{
    const struct nidsd_buffer *buffer = named_buffer(draft);
    if (!buffer)
        return false;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_field *field = buffer->fields[app];
        if (field && field->number)
            return parse_number(draft, buffer, field, value);
        if (field && field->test)
            return parse_own_test(draft, buffer, field->syntax, value);
    }
    int direction = nidsd_text_choice(value, "to_server|to_client");
    if (value.length && direction < 0)
        return nidsd_draft_invalid(draft, "takes no value; put a content after it");
    if (!nidsd_draft_stick(draft, buffer))
        return false;
    draft->sticky_direction = value.length ? direction : NIDSD_ANY_DIRECTION;
    return true;
}

const struct nidsd_keyword nidsd_keyword_field = {
    .names = "",
    .parse = parse_field,
    .value = NIDSD_VALUE_OPTIONAL,
};

/* In the order of their spellings below. */
enum protocol_view {
    OF_CLIENT,
    OF_SERVER,
    OF_DIRECTION,
    FINAL,
    ORIGINAL,
    OF_EITHER
};

struct protocol_test {
    uint64_t apps;
    enum protocol_view view;
    bool negated;
};

static unsigned viewed_app(const struct nidsd_match *match, enum protocol_view view)
{
    const struct nidsd_flow *flow = match->flow;
    if (view == ORIGINAL && flow->earlier_app_id)
        return flow->earlier_app_id;
    if (view == FINAL || view == ORIGINAL)
        return flow->app_id;
    return flow->side_app_id[view == OF_DIRECTION ? (int)match->direction : (int)view];
}

static bool match_protocol(const void *data, struct nidsd_match *match)
{
    const struct protocol_test *test = data;
    int apps[2] = {
        (int)viewed_app(match, test->view == OF_EITHER ? OF_CLIENT : test->view),
        (int)viewed_app(match, test->view == OF_EITHER ? OF_SERVER : test->view),
    };
    bool equal = test->apps & (1ULL << apps[0] | 1ULL << apps[1]);
    bool decided = apps[0] != NIDSD_APP_UNKNOWN || apps[1] != NIDSD_APP_UNKNOWN;
    return test->negated ? decided && !equal : equal;
}

static bool parse_protocol(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct protocol_test test = { .negated = nidsd_value_negated(&value), .view = OF_DIRECTION };
    struct nidsd_slice name = nidsd_value_item(&value);
    int app = nidsd_draft_app(draft, name);
    if (app < 0)
        return false;
    test.apps = nidsd_protocols_named(name);
    if (value.length) {
        int view = nidsd_text_choice(nidsd_slice_trim(value),
                                     "to_server|to_client|direction|final|original|either");
        if (view < 0)
            return nidsd_draft_bad_value(draft, value);
        test.view = view;
    }
    bool alone = (!draft->rule.checks || draft->only_tests_app) && app != NIDSD_APP_UNKNOWN;
    draft->rule.flags |= NIDSD_RULE_FLOW;
    if (!nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_protocol, &test, sizeof(test)))
        return false;
    draft->only_tests_app = alone;
    return true;
}

static int find_name(const char *const *names, size_t count, struct nidsd_slice name)
{
    for (size_t i = 0; i < count; i++) {
        if (nidsd_slice_is_nocase(name, names[i]))
            return (int)i;
    }
    return -1;
}

static bool match_detection_event(const void *data, struct nidsd_match *match)
{
    return match->detection_events >> *(const int *)data & 1;
}

static bool match_tx_event(const void *data, struct nidsd_match *match)
{
    return nidsd_bit_test(match->tx->events, *(const int *)data);
}

static bool parse_event(struct nidsd_draft *draft, struct nidsd_slice value)
{
    int event = find_name(nidsd_detection_event_names, NIDSD_DETECTION_EVENT_COUNT, value);
    if (event >= 0) {
        draft->rule.flags |= NIDSD_RULE_PACKET_EVENT;
        return nidsd_draft_check(draft, NIDSD_SCOPE_FLOW, match_detection_event, &event,
                                 sizeof(event));
    }
    struct nidsd_slice name = value;
    struct nidsd_slice prefix = nidsd_slice_split(&name, '.');
    int app = name.length ? nidsd_protocol_find(prefix) : -1;
    if (app >= NIDSD_APP_FIRST && !nidsd_protocol_is_parsed(nidsd_protocols[app]))
        return nidsd_draft_unsupported(draft, "%s is recognised but not parsed, and has no events",
                                       nidsd_protocols[app]->name);
    if (app >= 0)
        event = find_name(nidsd_protocols[app]->events, nidsd_protocols[app]->event_count, name);
    if (event < 0)
        return nidsd_draft_unsupported(draft, "the event %.*s is not supported",
                                       NIDSD_SLICE_ARGS(value));
    for (uint64_t rest = nidsd_protocol_variants(app); rest;)
        nidsd_bit_set(draft->rules->wanted[nidsd_bit_pop(&rest)].events, event);
    draft->rule.flags |= NIDSD_RULE_TX_EVENT;
    return nidsd_draft_stage(draft, app, 0, 0) &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_tx_event, &event, sizeof(event));
}

static bool parse_frame(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_header *header = &draft->rule.header;
    struct nidsd_slice name = value;
    int app = nidsd_protocol_find(nidsd_slice_split(&name, '.'));
    if (app < 0 && header->apps != UINT64_MAX) {
        app = __builtin_ctzll(header->apps);
        name = value;
    }
    const struct nidsd_protocol *protocol = nidsd_protocols[app < 0 ? NIDSD_APP_UNKNOWN : app];
    int type = nidsd_slice_is(name, "stream")
                   ? (int)protocol->frame_count
                   : find_name(protocol->frames, protocol->frame_count, name);
    if (type < 0 || !nidsd_protocol_is_parsed(protocol))
        return nidsd_draft_unsupported(draft, "the frame %.*s is not supported",
                                       NIDSD_SLICE_ARGS(value));
    if (!(header->apps >> app & 1))
        return nidsd_draft_invalid(draft, "the rule is for another protocol");

    char full_name[128];
    snprintf(full_name, sizeof(full_name), "frame:%s.%.*s", protocol->name, NIDSD_SLICE_ARGS(name));
    struct nidsd_buffer model = { NIDSD_BUFFER_FRAME, full_name, .frame_app = app,
                                  .frame_type = type };
    const struct nidsd_buffer *buffer = nidsd_draft_buffer(draft, &model);
    for (size_t i = 0; buffer && i < draft->section_count; i++) {
        const struct nidsd_buffer *other = draft->sections[i].buffer;
        if (other->kind == NIDSD_BUFFER_FRAME && other->plain != buffer)
            return nidsd_draft_invalid(draft, "a rule tests one kind of frame");
    }
    header->apps &= nidsd_protocol_variants(app);
    for (uint64_t rest = header->apps; rest;)
        draft->rules->wanted[nidsd_bit_pop(&rest)].frames |= 1U << type;
    return buffer && nidsd_draft_stick(draft, buffer);
}

static void apply_no_log(const void *data, struct nidsd_match *match)
{
    if (match->tx)
        match->tx->hidden = true;
    else if (match->flow && match->flow->app && match->flow->app->state.last)
        match->flow->app->state.last->hidden = true;
}

static bool parse_config(struct nidsd_draft *draft, struct nidsd_slice value)
{
    static const char *const parts[][2] = {
        { "logging", "disable" },
        { "type", "tx" },
        { "scope", "tx" },
    };
    struct nidsd_slice list = value;
    for (size_t i = 0; i < NIDSD_COUNT_OF(parts); i++) {
        struct nidsd_slice rest = nidsd_value_item(&list);
        if (!nidsd_slice_is(nidsd_value_word(&rest), parts[i][0]) ||
            !nidsd_slice_is(rest, parts[i][1]))
            return nidsd_draft_unsupported(draft, "only %s is supported", draft->keyword->example);
    }
    draft->rules->steers_logs = true;
    return nidsd_draft_effect(draft, apply_no_log, NULL, 0);
}

const struct nidsd_keyword nidsd_keywords_app[] = {
    { "app-layer-protocol", "Test what the flow was recognised as", "app-layer-protocol:!tls;",
      parse_protocol },
    { "app-layer-event", "Test for an event of a protocol's parser",
      "app-layer-event:http.missing_host_header;", parse_event },
    { "frame", "Test one of a protocol's frames", "frame:tls.pdu;", parse_frame },
    { "config", "Leave the transaction out of the logs",
      "config:logging disable, type tx, scope tx;", parse_config },
    { 0 },
};
