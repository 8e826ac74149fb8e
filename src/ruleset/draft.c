/* What keywords call to add checks, steps, buffers and effects to a rule's draft. */
#include <stdarg.h>
#include <stdio.h>

#include "base/bitset.h"
#include "base/error.h"
#include "base/text.h"
#include "ruleset/keyword.h"

__attribute__((format(printf, 3, 0))) static void
fail(struct nidsd_draft *draft, enum nidsd_error_code code, const char *format, va_list args)
{
    char text[sizeof(draft->err->text)];
    vsnprintf(text, sizeof(text), format, args);
    nidsd_error_set(draft->err, code, "%s", text);
}

bool nidsd_draft_invalid(struct nidsd_draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail(draft, NIDSD_ERR_INVALID, format, args);
    va_end(args);
    return false;
}

bool nidsd_draft_unsupported(struct nidsd_draft *draft, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fail(draft, NIDSD_ERR_UNSUPPORTED, format, args);
    va_end(args);
    return false;
}

bool nidsd_draft_bad_value(struct nidsd_draft *draft, struct nidsd_slice value)
{
    if (!draft->keyword || !draft->keyword->example)
        return nidsd_draft_invalid(draft, "'%.*s' is not valid", NIDSD_SLICE_ARGS(value));
    return nidsd_draft_invalid(draft, "'%.*s' is not valid; an example is %s",
                               NIDSD_SLICE_ARGS(value), draft->keyword->example);
}

bool nidsd_draft_snort3(struct nidsd_draft *draft, const char *part)
{
    return nidsd_draft_invalid(draft, "%s is Snort 3's syntax, and the rule is read as %s's", part,
                               nidsd_dialect_names[draft->dialect]);
}

void *nidsd_draft_keep(struct nidsd_draft *draft, const void *data, size_t size)
{
    void *copy = nidsd_arena_copy(&draft->rules->arena, data, size);
    if (!copy)
        nidsd_error_memory(draft->err);
    return copy;
}

char *nidsd_draft_text(struct nidsd_draft *draft, struct nidsd_slice text)
{
    char *copy = nidsd_arena_text(&draft->rules->arena, text);
    if (!copy)
        nidsd_error_memory(draft->err);
    return copy;
}

bool nidsd_draft_check(struct nidsd_draft *draft, enum nidsd_scope scope, nidsd_check_fn *match,
                       const void *data, size_t size)
{
    struct nidsd_check check = { match, nidsd_draft_keep(draft, data, size) };
    struct nidsd_check *kept = check.data ? nidsd_draft_keep(draft, &check, sizeof(check)) : NULL;
    if (!kept)
        return false;
    if (draft->last_check)
        draft->last_check->next = kept;
    else
        draft->rule.checks = kept;
    draft->last_check = kept;
    draft->last_check_scope = scope;
    draft->scopes |= 1U << scope;
    draft->only_tests_app = false;
    return true;
}

bool nidsd_draft_script(struct nidsd_draft *draft, nidsd_check_fn *match, const void *data,
                        size_t size)
{
    struct nidsd_check check = { match, nidsd_draft_keep(draft, data, size) };
    struct nidsd_check *kept = check.data ? nidsd_draft_keep(draft, &check, sizeof(check)) : NULL;
    if (!kept)
        return false;
    if (draft->last_script)
        draft->last_script->next = kept;
    else
        draft->rule.scripts = kept;
    draft->last_script = kept;
    draft->scopes |= 1U << NIDSD_SCOPE_FLOW;
    draft->only_tests_app = false;
    return true;
}

bool nidsd_draft_effect(struct nidsd_draft *draft, nidsd_effect_fn *apply, const void *data,
                        size_t size)
{
    struct nidsd_effect effect = { apply, nidsd_draft_keep(draft, data, size) };
    struct nidsd_effect *kept =
        effect.data ? nidsd_draft_keep(draft, &effect, sizeof(effect)) : NULL;
    if (!kept)
        return false;
    if (draft->last_effect)
        draft->last_effect->next = kept;
    else
        draft->rule.effects = kept;
    draft->last_effect = kept;
    return true;
}

const struct nidsd_buffer *nidsd_draft_buffer(struct nidsd_draft *draft,
                                              const struct nidsd_buffer *model)
{
    const char *transforms = model->transforms_text ? model->transforms_text : "";
    struct nidsd_slice key;
    if (!nidsd_rules_key(draft->rules, nidsd_slice_text(model->name), nidsd_slice_text(transforms),
                         &key, draft->err))
        return NULL;
    struct nidsd_buffer *buffer = nidsd_named_find(&draft->rules->buffers, key);
    if (!buffer) {
        struct nidsd_buffer fresh = *model;
        fresh.name = nidsd_draft_text(draft, nidsd_slice_text(model->name));
        fresh.transforms_text = transforms;
        fresh.id = draft->rules->buffers.things.count;
        buffer = fresh.name ? nidsd_draft_keep(draft, &fresh, sizeof(fresh)) : NULL;
        if (buffer && !buffer->plain)
            buffer->plain = buffer;
        if (buffer && !nidsd_named_put(&draft->rules->buffers, key, buffer)) {
            nidsd_error_memory(draft->err);
            buffer = NULL;
        }
    }
    return buffer;
}

const struct nidsd_buffer *nidsd_draft_field_buffer(struct nidsd_draft *draft,
                                                    struct nidsd_slice name)
{
    const struct nidsd_buffer *known = nidsd_named_find(&draft->rules->buffers, name);
    if (known)
        return known;
    char canonical[64] = "";
    struct nidsd_buffer model = { .kind = NIDSD_BUFFER_FIELD, .name = canonical };
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_field *field = nidsd_field_find(nidsd_protocols[app], name);
        if (!field)
            continue;
        model.fields[app] = field;
        model.multiple |= field->multiple;
        snprintf(canonical, sizeof(canonical), "%.*s", (int)strcspn(field->names, "|"),
                 field->names);
    }
    if (*canonical)
        return nidsd_draft_buffer(draft, &model);
    nidsd_draft_unsupported(draft, "no protocol has the buffer %.*s", NIDSD_SLICE_ARGS(name));
    return NULL;
}

static bool match_presence(const void *data, struct nidsd_match *match,
                           const struct nidsd_view *view, struct nidsd_position *position)
{
    return view->bytes.length != 0;
}

bool nidsd_draft_presence(struct nidsd_draft *draft)
{
    bool rewinds = draft->rewinds;
    bool ok = nidsd_draft_step(draft, NULL, false, (struct nidsd_step){ match_presence, "" }, 1);
    draft->rewinds = rewinds;
    return ok;
}

void nidsd_draft_read_packet_start(struct nidsd_draft *draft)
{
    draft->rule.payload_sizes[0] = nidsd_max(draft->rule.payload_sizes[0], 1);
    draft->reads_packet_start = true;
    draft->scopes |= 1U << NIDSD_SCOPE_PACKET;
}

bool nidsd_draft_stick(struct nidsd_draft *draft, const struct nidsd_buffer *buffer)
{
    bool in_snort3 = draft->dialect == NIDSD_DIALECT_SNORT3;
    if (in_snort3 && draft->sticky && draft->sticky_section < 0 && !nidsd_draft_presence(draft))
        return false;
    draft->rewinds = in_snort3;
    bool unused = draft->sticky && draft->sticky_section < 0;
    if (unused && draft->sticky->transform_count)
        return nidsd_draft_unsupported(draft, "a transform of %s must come before what it serves",
                                       draft->sticky->name);
    if (unused)
        return nidsd_draft_invalid(draft, "nothing is tested in %s", draft->sticky->name);
    draft->last_content = NULL;
    draft->leading_step = -1;
    draft->sticky = buffer;
    draft->sticky_section = -1;
    draft->sticky_direction = NIDSD_ANY_DIRECTION;
    return true;
}

/* A buffer that has one value continues its section; one that has several starts another. */
static int find_section(struct nidsd_draft *draft, const struct nidsd_buffer *buffer,
                        unsigned direction, bool fresh)
{
    for (int i = (int)draft->section_count - 1; !fresh && i >= 0; i--) {
        if (draft->sections[i].buffer == buffer && draft->sections[i].direction == direction)
            return i;
    }
    if (draft->section_count == NIDSD_MAX_SECTIONS) {
        nidsd_draft_unsupported(draft, "the rule has more than %d buffers", NIDSD_MAX_SECTIONS);
        return -1;
    }
    draft->sections[draft->section_count] =
        (struct nidsd_section){ .buffer = buffer, .direction = direction, .exact_size = -1 };
    return (int)draft->section_count++;
}

/* Whether one name is another for the same bytes, as http.response_body is for file.data. */
static bool is_covered_by(const struct nidsd_buffer *buffer, const struct nidsd_buffer *sticky)
{
    if (!sticky || sticky->transform_count)
        return buffer == sticky;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_field *named = buffer->fields[app];
        const struct nidsd_field *stuck = sticky->fields[app];
        if (named && stuck && named->body && named->body == stuck->body &&
            named->argument == stuck->argument)
            return true;
    }
    return buffer == sticky;
}

int nidsd_draft_section(struct nidsd_draft *draft, const struct nidsd_buffer *buffer)
{
    static const struct nidsd_buffer payload = { .kind = NIDSD_BUFFER_PAYLOAD, .name = "pkt_data" };
    if (!buffer && !draft->sticky) {
        buffer = nidsd_draft_buffer(draft, &payload);
        if (!buffer)
            return -1;
    }
    if (buffer && !is_covered_by(buffer, draft->sticky))
        return find_section(draft, buffer, NIDSD_ANY_DIRECTION, false);
    if (draft->sticky_section < 0)
        draft->sticky_section =
            find_section(draft, draft->sticky, draft->sticky_direction, draft->sticky->multiple);
    return draft->sticky_section;
}

void *nidsd_draft_step(struct nidsd_draft *draft, const char *buffer_name, bool follows,
                       struct nidsd_step step, size_t size)
{
    if (draft->step_count == NIDSD_MAX_STEPS) {
        nidsd_draft_unsupported(draft, "the rule has more than %d tests", NIDSD_MAX_STEPS);
        return NULL;
    }
    const struct nidsd_buffer *buffer = NULL;
    if (buffer_name) {
        buffer = nidsd_draft_field_buffer(draft, nidsd_slice_text(buffer_name));
        if (!buffer)
            return NULL;
    }
    int section = -1;
    if (follows && !buffer && !draft->sticky && draft->leading_step >= 0)
        section = (int)draft->steps[draft->leading_step].section;
    else
        section = nidsd_draft_section(draft, buffer);
    void *data = section < 0 ? NULL : nidsd_draft_keep(draft, step.data, size);
    if (!data)
        return NULL;
    step.data = data;
    if (step.flags & (NIDSD_STEP_CONTENT | NIDSD_STEP_JUMPS))
        draft->leading_step = (int)draft->step_count;
    draft->steps[draft->step_count++] =
        (struct nidsd_draft_step){ step, section, draft->values_read, draft->rewinds };
    draft->rewinds = false;
    draft->values_read = 0;
    return data;
}

static void raise_stages(struct nidsd_draft *draft, size_t app, uint8_t to_server,
                         uint8_t to_client)
{
    uint8_t *stages = draft->rule.stages[app];
    stages[NIDSD_TO_SERVER] = nidsd_max(stages[NIDSD_TO_SERVER], to_server);
    stages[NIDSD_TO_CLIENT] = nidsd_max(stages[NIDSD_TO_CLIENT], to_client);
}

bool nidsd_draft_stage(struct nidsd_draft *draft, enum nidsd_app_id app, uint8_t to_server,
                       uint8_t to_client)
{
    if (!(draft->rule.header.apps >> app & 1))
        return nidsd_draft_invalid(draft, "it is for %s, and the rule is for another protocol",
                                   nidsd_protocols[app]->name);
    /* In a rule over both directions, a test of one does not rule the other out. */
    if (draft->rule.flags & NIDSD_RULE_BOTH_DIRECTIONS) {
        to_server = to_server == NIDSD_NEVER ? 0 : to_server;
        to_client = to_client == NIDSD_NEVER ? 0 : to_client;
    }
    draft->rule.header.apps &= nidsd_protocol_variants(app);
    draft->scopes |= 1U << NIDSD_SCOPE_TX;
    for (uint64_t rest = draft->rule.header.apps; rest;)
        raise_stages(draft, nidsd_bit_pop(&rest), to_server, to_client);
    return true;
}

void nidsd_draft_field_stages(struct nidsd_draft *draft, const struct nidsd_buffer *buffer,
                              unsigned direction)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        const struct nidsd_field *field = buffer->fields[app];
        if (!field) {
            draft->rule.header.apps &= ~(1ULL << app);
            continue;
        }
        raise_stages(draft, app, direction == NIDSD_TO_CLIENT ? 0 : field->stage[0],
                     direction == NIDSD_TO_SERVER ? 0 : field->stage[1]);
    }
    draft->scopes |= 1U << NIDSD_SCOPE_TX;
}

bool nidsd_draft_tests_field(struct nidsd_draft *draft, const struct nidsd_buffer *buffer)
{
    uint64_t apps = 0;
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++)
        apps |= (uint64_t)(buffer->fields[app] != NULL) << app;
    uint64_t shared = apps & draft->rule.header.apps;
    /* With none in common, the first gives the error. */
    for (uint64_t rest = shared ? shared : apps; rest;) {
        size_t app = nidsd_bit_pop(&rest);
        const uint8_t *stages = buffer->fields[app]->stage;
        if (!nidsd_draft_stage(draft, app, stages[0], stages[1]))
            return false;
        nidsd_draft_want_field(draft, app, buffer->name);
        draft->rule.header.apps = shared;
    }
    return true;
}

void nidsd_draft_want_field(struct nidsd_draft *draft, enum nidsd_app_id app, const char *name)
{
    const struct nidsd_protocol *protocol = nidsd_protocols[app];
    const struct nidsd_field *field = nidsd_field_find(protocol, nidsd_slice_text(name));
    for (size_t direction = 0; field && direction < 2; direction++)
        draft->rules->wanted[app].fields[direction] |= 1ULL << (field - protocol->fields);
}

enum {
    MAX_NAME = 255
};

static struct nidsd_slice variable_key(uint8_t bytes[1 + MAX_NAME], enum nidsd_state_kind kind,
                                       struct nidsd_slice name)
{
    bytes[0] = kind;
    memcpy(bytes + 1, name.data, name.length);
    return nidsd_slice_of(bytes, 1 + name.length);
}

uint32_t nidsd_rules_variable(const struct nidsd_rules *rules, enum nidsd_state_kind kind,
                              struct nidsd_slice name)
{
    uint8_t bytes[1 + MAX_NAME];
    if (name.length == 0 || name.length > MAX_NAME)
        return NIDSD_MAP_NONE;
    return nidsd_map_find(&rules->variables.names, variable_key(bytes, kind, name));
}

int64_t nidsd_draft_variable(struct nidsd_draft *draft, enum nidsd_state_kind kind,
                             struct nidsd_slice name, bool writes)
{
    if (name.length == 0 || name.length > MAX_NAME) {
        nidsd_draft_invalid(draft, "a name must have from 1 to %d characters", MAX_NAME);
        return -1;
    }
    (writes ? draft->writes : draft->reads)[kind] = 1;

    uint8_t bytes[1 + MAX_NAME];
    struct nidsd_slice key = variable_key(bytes, kind, name);
    struct nidsd_named *variables = &draft->rules->variables;
    if (!nidsd_named_find(variables, key)) {
        char *copy = nidsd_draft_text(draft, name);
        if (!copy || !nidsd_named_put(variables, key, copy)) {
            nidsd_error_memory(draft->err);
            return -1;
        }
    }
    return nidsd_map_find(&variables->names, key);
}

int nidsd_draft_declare_value(struct nidsd_draft *draft, struct nidsd_slice name)
{
    if (name.length == 0 || nidsd_is_digit(name.data[0])) {
        nidsd_draft_invalid(draft, "'%.*s' is no name for a value", NIDSD_SLICE_ARGS(name));
        return -1;
    }
    if (draft->value_count == NIDSD_MAX_VALUES) {
        nidsd_draft_unsupported(draft, "the rule extracts more than %d values", NIDSD_MAX_VALUES);
        return -1;
    }
    draft->value_names[draft->value_count] = name;
    draft->value_steps[draft->value_count] = draft->step_count;
    return (int)draft->value_count++;
}

bool nidsd_draft_operand(struct nidsd_draft *draft, struct nidsd_slice text, int64_t least,
                         int64_t most, struct nidsd_operand *operand)
{
    *operand = (struct nidsd_operand){ 0 };
    for (unsigned slot = 0; slot < draft->value_count; slot++) {
        if (nidsd_slice_equal(draft->value_names[slot], text)) {
            operand->variable = slot + 1;
            draft->values_read |= 1U << slot;
            return true;
        }
    }
    nidsd_value_unquote(&text);
    if (nidsd_text_signed(text, &operand->number) && operand->number >= least &&
        operand->number <= most)
        return true;
    return nidsd_draft_invalid(
        draft, "'%.*s' is neither a number from %lld to %lld nor an extracted value",
        NIDSD_SLICE_ARGS(text), (long long)least, (long long)most);
}

bool nidsd_draft_number(struct nidsd_draft *draft, struct nidsd_slice text, uint64_t most,
                        uint64_t *number)
{
    nidsd_value_unquote(&text);
    if (nidsd_text_unsigned(nidsd_slice_trim(text), 0, number) && *number <= most)
        return true;
    return nidsd_draft_invalid(draft, "'%.*s' is not a number from 0 to %llu",
                               NIDSD_SLICE_ARGS(text), (unsigned long long)most);
}

struct nidsd_slice nidsd_value_word(struct nidsd_slice *rest)
{
    struct nidsd_slice text = nidsd_slice_trim(*rest);
    size_t length = 0;
    while (length < text.length && !nidsd_is_space(text.data[length]))
        length++;
    *rest = nidsd_slice_trim(nidsd_slice_after(text, length));
    return nidsd_slice_first(text, length);
}

bool nidsd_value_negated(struct nidsd_slice *value)
{
    if (!nidsd_slice_starts(*value, "!"))
        return false;
    *value = nidsd_slice_trim(nidsd_slice_after(*value, 1));
    return true;
}

bool nidsd_value_unquote(struct nidsd_slice *value)
{
    if (value->length < 2 || value->data[0] != '"' || value->data[value->length - 1] != '"')
        return false;
    *value = nidsd_slice_of(value->data + 1, value->length - 2);
    return true;
}

struct nidsd_slice nidsd_value_take_modifiers(struct nidsd_slice *value)
{
    const uint8_t *quote = value->length ? memrchr(value->data, '"', value->length) : NULL;
    size_t length = quote && quote != value->data ? (size_t)(quote + 1 - value->data) : SIZE_MAX;
    struct nidsd_slice rest = nidsd_slice_trim(nidsd_slice_after(*value, length));
    if (!nidsd_slice_starts(rest, ","))
        return nidsd_slice_first(rest, 0);
    value->length = length;
    return nidsd_slice_trim(nidsd_slice_after(rest, 1));
}
