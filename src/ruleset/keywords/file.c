/* Keywords on the files of every protocol, beside the fields of proto/file.h. */
#include "ruleset/keywords/file.h"

#include "base/error.h"
#include "base/text.h"
#include "ruleset/comparison.h"

/* One test, and through "earlier" those before it in its rule. */
struct file_test {
    nidsd_file_test_fn *holds;
    const void *data;
    const struct file_test *earlier;
    const struct nidsd_file_tests *all;
};

struct nidsd_file_tests {
    const struct file_test *last;
    uint8_t direction; /* in a rule over both; else NIDSD_ANY_DIRECTION */
};

static enum nidsd_direction direction_of(const struct nidsd_file_tests *tests,
                                         const struct nidsd_match *match)
{
    return tests->direction == NIDSD_ANY_DIRECTION ? match->direction : tests->direction;
}

static bool passes(const struct file_test *test, const struct nidsd_file *file)
{
    for (; test; test = test->earlier) {
        if (!test->holds(test->data, file))
            return false;
    }
    return true;
}

static bool match_file(const void *data, struct nidsd_match *match)
{
    const struct file_test *test = *(const struct file_test *const *)data;
    enum nidsd_direction direction = direction_of(test->all, match);
    for (uint32_t i = match->first_file; i < nidsd_files_in(match->tx, direction); i++) {
        if (passes(test, nidsd_file_at(match->tx, direction, i))) {
            match->files_used = nidsd_max(match->files_used, i + 1);
            return true;
        }
    }
    return false;
}

static struct nidsd_file_tests *tests_of(struct nidsd_draft *draft)
{
    static const struct nidsd_file_tests none = { NULL, NIDSD_ANY_DIRECTION };
    if (!draft->file_tests)
        draft->file_tests = nidsd_draft_keep(draft, &none, sizeof(none));
    return draft->file_tests;
}

bool nidsd_draft_file_direction(struct nidsd_draft *draft, struct nidsd_slice *value)
{
    struct nidsd_slice rest = *value;
    int direction = nidsd_text_choice(nidsd_value_item(&rest), "to_server|to_client");
    if (direction < 0)
        return true;
    *value = nidsd_slice_trim(rest);
    if (!(draft->rule.flags & NIDSD_RULE_BOTH_DIRECTIONS)) {
        draft->rule.header.directions &= 1 << direction;
        return true;
    }
    struct nidsd_file_tests *tests = tests_of(draft);
    if (!tests)
        return false;
    if (tests->direction == !direction)
        return nidsd_draft_unsupported(draft, "a rule tests the files of one direction");
    tests->direction = direction;
    return true;
}

static void need_in_rules_protocols(struct nidsd_draft *draft, unsigned needs)
{
    for (size_t app = 0; app < NIDSD_APP_COUNT; app++) {
        if ((draft->rule.header.apps >> app & 1) && nidsd_protocol_has_files(nidsd_protocols[app]))
            draft->rules->wanted[app].files |= needs;
    }
}

bool nidsd_draft_file_test(struct nidsd_draft *draft, unsigned needs, nidsd_file_test_fn *holds,
                           const void *data, size_t size)
{
    struct nidsd_file_tests *tests = tests_of(draft);
    const struct nidsd_buffer *names =
        tests ? nidsd_draft_field_buffer(draft, nidsd_slice_text("file.name")) : NULL;
    if (!names || !nidsd_draft_tests_field(draft, names))
        return false;
    if ((draft->rule.flags & NIDSD_RULE_BOTH_DIRECTIONS) && tests->direction == NIDSD_ANY_DIRECTION)
        return nidsd_draft_invalid(draft, "in a rule over both directions, its value starts with "
                                          "to_server or to_client");
    struct file_test test = { holds, nidsd_draft_keep(draft, data, size), tests->last, tests };
    tests->last = test.data ? nidsd_draft_keep(draft, &test, sizeof(test)) : NULL;
    need_in_rules_protocols(draft, needs | NIDSD_FILE_FACTS | NIDSD_FILE_RULES);
    draft->rule.flags |= NIDSD_RULE_TESTS_FILES;
    return tests->last &&
           nidsd_draft_check(draft, NIDSD_SCOPE_TX, match_file, &tests->last, sizeof(void *));
}

static bool has_no_upper_bound(const struct nidsd_comparison *test)
{
    return !test->negated && test->high == UINT64_MAX && test->mask == UINT64_MAX;
}

/* Of a file whose end was not seen, only the least size is known. */
static bool size_holds(const void *data, const struct nidsd_file *file)
{
    return (file->state == NIDSD_FILE_CLOSED || has_no_upper_bound(data)) &&
           nidsd_comparison_holds(data, file->size);
}

static bool parse_filesize(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct nidsd_comparison test;
    return nidsd_draft_file_direction(draft, &value) &&
           nidsd_comparison_parse(draft, value, UINT64_MAX, nidsd_text_size, &test) &&
           nidsd_draft_file_test(draft, has_no_upper_bound(&test) ? NIDSD_FILE_GROWTH : 0,
                                 size_holds, &test, sizeof(test));
}

enum store_scope {
    STORE_FILE,
    STORE_TX,
    STORE_FLOW
};

struct store {
    enum store_scope scope;
    unsigned directions; /* 0 for that of the match */
    const struct nidsd_file_tests *tests;
};

static void choose(struct nidsd_file *file, uint32_t sid)
{
    struct nidsd_file_extras *extras = file->extras;
    file->to_store = true;
    if (!extras || !file->lists_sids || extras->sid_count == NIDSD_MAX_FILE_SIDS)
        return;
    for (size_t i = 0; i < extras->sid_count; i++) {
        if (extras->sids[i] == sid)
            return;
    }
    extras->sids[extras->sid_count++] = sid;
}

static void apply_store(const void *data, struct nidsd_match *match)
{
    const struct store *store = data;
    enum nidsd_direction direction = direction_of(store->tests, match);
    unsigned directions = store->directions ? store->directions : 1U << direction;
    if (store->scope == STORE_FLOW)
        match->parser->app->to_store |= directions;
    if (store->scope != STORE_FILE)
        match->tx->to_store |= directions;
    if (store->scope != STORE_FILE || !(directions >> direction & 1))
        return;
    for (uint32_t i = match->first_file; i < nidsd_files_in(match->tx, direction); i++) {
        struct nidsd_file *file = nidsd_file_at(match->tx, direction, i);
        if (passes(store->tests->last, file))
            choose(file, match->sid);
    }
}

static bool is_any_file(const void *data, const struct nidsd_file *file)
{
    return true;
}

static bool read_store(struct nidsd_slice value, struct store *store)
{
    static const unsigned directions[] = { 1, 1, 1, 2, 2, 2, 3 };
    static const enum store_scope scopes[] = { STORE_FILE, STORE_TX, STORE_FLOW, STORE_FLOW };
    if (value.length == 0)
        return true;
    int direction = nidsd_text_choice(
        nidsd_value_item(&value), "request|to_server|toserver|response|to_client|toclient|both");
    value = nidsd_slice_trim(value);
    int scope = value.length ? nidsd_text_choice(value, "file|tx|ssn|flow") : 0;
    if (direction < 0 || scope < 0)
        return false;
    store->directions = directions[direction];
    store->scope = scopes[scope];
    return true;
}

/* Whatever its scope, it also demands that there is a file. */
static bool parse_filestore(struct nidsd_draft *draft, struct nidsd_slice value)
{
    struct store store = { .tests = tests_of(draft) };
    if (!store.tests)
        return false;
    if (!read_store(value, &store))
        return nidsd_draft_bad_value(draft, value);
    if ((draft->rule.flags & NIDSD_RULE_BOTH_DIRECTIONS) &&
        store.tests->direction == NIDSD_ANY_DIRECTION)
        draft->file_tests->direction = store.directions == 1 ? NIDSD_TO_SERVER : NIDSD_TO_CLIENT;
    return nidsd_draft_file_test(draft, NIDSD_FILE_HOLD, is_any_file, "", 1) &&
           nidsd_draft_effect(draft, apply_store, &store, sizeof(store));
}

/* filename, fileext and filemagic stand for a content in a buffer, in any case. */
struct shorthand {
    const char *buffer;
    const char *prefix;
    unsigned flags;
};

static bool parse_shorthand(struct nidsd_draft *draft, struct nidsd_slice value)
{
    const struct shorthand *shorthand = draft->keyword->argument;
    struct nidsd_content content = { .flags = shorthand->flags };
    if (nidsd_value_negated(&value))
        content.flags |= NIDSD_CONTENT_NEGATED;
    struct nidsd_needle written;
    if (!nidsd_value_unquote(&value))
        return nidsd_draft_bad_value(draft, value);
    if (!nidsd_draft_needle(draft, value, &written))
        return false;
    size_t prefix = strlen(shorthand->prefix);
    uint8_t *bytes = nidsd_arena_take(&draft->rules->arena, prefix + written.length);
    if (!bytes)
        return nidsd_error_memory(draft->err);
    memcpy(mempcpy(bytes, shorthand->prefix, prefix), written.bytes, written.length);
    content.needle = nidsd_needle_of(bytes, prefix + written.length, true);
    return nidsd_draft_content(draft, shorthand->buffer, &content);
}

const struct nidsd_keyword nidsd_keywords_file[] = {
    { "filename", "Find this in a file's name, in any case", "filename:\"invoice\";",
      parse_shorthand, NIDSD_VALUE_REQUIRED, &(const struct shorthand){ "file.name", "" } },
    { "fileext", "Test a file's extension, in any case", "fileext:\"exe\";", parse_shorthand,
      NIDSD_VALUE_REQUIRED,
      &(const struct shorthand){ "file.name", ".", NIDSD_CONTENT_ENDS_WITH } },
    { "filemagic", "Find this in a file's type, in any case", "filemagic:\"PDF document\";",
      parse_shorthand, NIDSD_VALUE_REQUIRED, &(const struct shorthand){ "file.magic", "" } },
    { "filesize", "Compare a file's size", "filesize:>1MB;", parse_filesize },
    { "filestore", "Store the file, or those of its transaction or flow", "filestore:both,tx;",
      parse_filestore, NIDSD_VALUE_OPTIONAL },
    { 0 },
};
